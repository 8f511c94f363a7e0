"""The trigger learner on a user's table of grammars, and on Gibson and Wexler's eight."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any, ClassVar

from analytic.errors import InputError, quoted
from analytic.models.conditions import ModelCondition
from analytic.models.expression import Expr
from analytic.models.model import Model
from analytic.models.parse import flag
from analytic.models.trigger_learner import Languages, TriggerLearner
from analytic.tables.cells import as_text

LEARNER_OPTIONS = {**Model.options, "greedy": True, "single_value": True}
#: The settings that say how a table is read.
_READING = ("grammar", "sentence", "parameters", "weight", "ignore")
_FLAGS = ("exact_spelling", "empty_grammars")
_OBJECTS = ((), ("O",), ("O1", "O2"))


class Triggers(Model):
    """The trigger learner on any finite set of grammars.

    The first guess is uniform. On a sentence that it cannot parse, the learner flips one of its
    parameters at random, and stays if no grammar has that setting. Without `single_value`, or
    without parameters in the table, it picks one of the other grammars. If `greedy`, it keeps
    the change only when that parses the sentence.

    `languages` is a table with the columns grammar, sentence, parameters and weight (the last two
    optional): a CSV or TSV file, or in Python rows or a data frame. It may also be a mapping from
    each grammar to its sentences.

    A setting such as `weight=frequency` gives your own heading for a column, and `ignore` lists
    the columns to drop. `exact_spelling` lets names in a file differ in letter case alone.
    `empty_grammars` lets a row without a sentence state a grammar that has none.

    >>> Triggers({"VO": ["V O", "V"], "OV": ["O V", "V"]}, K=4).emissions[0]
    (1/2, 0, 1/2)
    """

    name = "triggers"
    options: ClassVar[Mapping[str, Any]] = {
        "languages": None,
        **LEARNER_OPTIONS,
        **dict.fromkeys(_READING),
        **dict.fromkeys(_FLAGS, False),
    }

    emissions: Languages
    learner: TriggerLearner
    #: How the table was read.
    _reading: Mapping[str, Any] = {}

    def __init__(self, languages: Any = None, **settings: Any) -> None:
        self._apply({"languages": languages, **settings})

    def entries(self) -> Iterable[Expr]:
        return ()

    def _languages(self, options: Mapping[str, Any]) -> Languages:
        given, reading = options["languages"], _reading_of(options)
        if given is None:
            raise InputError(
                "triggers needs a table of grammars. Add languages=FILE, a CSV or TSV file with "
                "the columns grammar, sentence and parameters."
            )
        if isinstance(given, Languages):
            if reading != self._reading:
                raise InputError(
                    f"the table {quoted(given)} has been read, and cannot be read in another way. "
                    "Give languages= again."
                )
            return given
        languages = _read(given, **reading)
        # `subs` starts from the settings, and the file may have changed or gone by then.
        settings = {**self.settings, "languages": languages}
        if not any("," in word for word in reading.get("ignore", ())):
            settings["ignore"] = ",".join(reading.get("ignore", ())) or None
        self._set(settings={n: v for n, v in settings.items() if v is not None}, _reading=reading)
        return languages

    def _configure(self, options: Mapping[str, Any]) -> dict[str, Expr]:
        if not self._has_own_learner:
            flags = {name: flag(options[name], name) for name in ("greedy", "single_value")}
            languages = self._languages(options)
            learner = TriggerLearner(languages, **flags)
            self._set(emissions=languages, learner=learner, grammars=languages.grammars)
        return super()._configure(options)

    def _entry_conditions(self) -> Iterable[ModelCondition]:
        return ()  # The table was checked as it was read, and has no parameters.

    def _check(self) -> None:
        """A table is checked as it is read."""


def _reading_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """The settings for reading that differ from their defaults, each written in one way."""
    reading = {name: options[name] for name in _READING if options[name] is not None}
    if not isinstance(words := reading.pop("ignore", ()), tuple | list | set):
        words = str(words).split(",")
    reading |= {"ignore": sorted(map(as_text, words))} if words else {}
    return reading | {name: True for name in _FLAGS if flag(options[name], name)}


def _read(given: Any, **reading: Any) -> Languages:
    # The reader loads NumPy, which would slow the commands for every other model.
    from analytic.models.language_rows import read_languages

    return read_languages(given, **reading)


def sentences(subject_last: bool, complement_last: bool, verb_second: bool) -> Iterator[str]:
    """Every sentence without embedding, in one of Gibson and Wexler's grammars.

    Their parameters are, in order: the subject comes last; complements follow their heads; and the
    finite verb comes second, after one other constituent.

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
    languages = {}
    for values in product((True, False), (True, False), (False, True)):
        subject_last, complement_last, verb_second = values
        predicate = "VO" if complement_last else "OV"
        name = (f"{predicate}S" if subject_last else f"S{predicate}") + "-+"[verb_second] + "V2"
        languages[name, "".join(str(int(value)) for value in values)] = sentences(*values)
    return _read(languages)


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
