"""Gibson and Wexler's eight grammars, generated from their three parameters.

The parameters are, in order: the subject comes last; complements follow their heads; and the
finite verb comes second, after one other constituent.
"""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, ClassVar

from analytic.errors import InputError
from analytic.models.languages import Languages
from analytic.models.triggers import LEARNER_OPTIONS, Triggers

_OBJECTS = ((), ("O",), ("O1", "O2"))


def sentences(subject_last: bool, complement_last: bool, verb_second: bool) -> Iterator[str]:
    """Every sentence without embedding.

    >>> sorted(s for s in sentences(False, True, True) if len(s.split()) == 3)
    ['Adv V S', 'O V S', 'S Aux V', 'S V O']
    """
    for adverb, auxiliary, objects in product(((), ("Adv",)), ((), ("Aux",)), _OBJECTS):
        predicate = (*auxiliary, "V", *objects)[:: 1 if complement_last else -1]
        clause = (*predicate, "S") if subject_last else ("S", *predicate)
        if not verb_second:
            yield " ".join((*adverb, *clause))
            continue
        finite = "Aux" if auxiliary else "V"
        # An adverb always takes the first place.
        for first in adverb or ("S", *objects):
            yield " ".join((first, finite, *(w for w in clause if w not in (first, finite))))


def word_orders() -> Languages:
    """The eight grammars in Gibson and Wexler's order, each with equally likely sentences."""
    languages, settings = {}, {}
    for values in product((True, False), (True, False), (False, True)):
        subject_last, complement_last, verb_second = values
        predicate = "VO" if complement_last else "OV"
        name = (f"{predicate}S" if subject_last else f"S{predicate}") + "-+"[verb_second] + "V2"
        languages[name] = dict.fromkeys(sentences(*values), 1)
        settings[name] = "".join(str(int(value)) for value in values)
    return Languages.of(languages, settings)


class GibsonWexler(Triggers):
    """The trigger learner on Gibson and Wexler's eight word orders.

    A grammar's sentences are equally likely. `greedy` and `single_value` are as for `Triggers`.

    >>> GibsonWexler().grammars
    ('VOS-V2', 'VOS+V2', 'OVS-V2', 'OVS+V2', 'SVO-V2', 'SVO+V2', 'SOV-V2', 'SOV+V2')
    """

    name = "gibson-wexler"
    options: ClassVar[Mapping[str, Any]] = LEARNER_OPTIONS

    def __init__(self, **settings: Any) -> None:
        self._apply(settings)

    def _languages(self, options: Mapping[str, Any]) -> Languages:
        if "languages" in self.settings:
            raise InputError(f"{self.name} has its own languages. For your table, use triggers.")
        return word_orders()
