"""The trigger learner on a user's table of grammars, and on Gibson and Wexler's."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from analytic.errors import InputError
from analytic.models.expression import Expr
from analytic.models.language_rows import read_languages
from analytic.models.languages import Languages
from analytic.models.model import Model
from analytic.models.parse import flag
from analytic.models.trigger_learner import TriggerLearner
from analytic.models.word_order import word_orders

_OPTIONS = {**Model.options, "greedy": True, "single_value": True}


class Triggers(Model):
    """The trigger learner on any finite set of grammars.

    The first guess is uniform. On a sentence that it cannot parse, the learner flips one of its
    parameters at random, and stays if no grammar has that setting. Without `single_value`, or
    without parameters in the table, it picks one of the other grammars. If `greedy`, it keeps
    the change only when that parses the sentence.

    `languages` is a CSV or TSV file with the columns grammar, sentence, parameters and weight
    (the last two optional), such rows in Python, or a mapping from each grammar to its sentences.

    >>> Triggers({"VO": ["V O", "V"], "OV": ["O V", "V"]}, K=4).emissions[0]
    (1/2, 0, 1/2)
    """

    name = "triggers"
    options: ClassVar[Mapping[str, Any]] = {"languages": None, **_OPTIONS}

    emissions: Languages
    learner: TriggerLearner

    def __init__(self, languages: Any = None, **settings: Any) -> None:
        self._apply({"languages": languages, **settings})

    def entries(self) -> Iterable[Expr]:
        return ()

    def _languages(self, given: Any) -> Languages:
        if given is None:
            raise InputError(
                "triggers needs a table of grammars. Add languages=FILE, a CSV or TSV file with "
                "the columns grammar, sentence and parameters."
            )
        languages = read_languages(given)
        # `subs` starts from the settings, and the file may have changed or gone by then.
        self._set(settings={**self.settings, "languages": languages})
        return languages

    def _configure(self, options: Mapping[str, Any]) -> dict[str, Expr]:
        flags = {name: flag(options[name], name) for name in ("greedy", "single_value")}
        languages = self._languages(options.get("languages"))
        learner = TriggerLearner(languages, **flags)
        self._set(emissions=languages, learner=learner, grammars=languages.grammars)
        return super()._configure(options)

    def _check(self) -> None:
        """A table is checked as it is read."""


class GibsonWexler(Triggers):
    """The trigger learner on Gibson and Wexler's eight word orders.

    A grammar's sentences are equally likely. `greedy` and `single_value` are as for `Triggers`.

    >>> GibsonWexler().grammars
    ('VOS-V2', 'VOS+V2', 'OVS-V2', 'OVS+V2', 'SVO-V2', 'SVO+V2', 'SOV-V2', 'SOV+V2')
    """

    name = "gibson-wexler"
    options: ClassVar[Mapping[str, Any]] = _OPTIONS

    def __init__(self, **settings: Any) -> None:
        self._apply(settings)

    def _languages(self, given: Any) -> Languages:
        if "languages" in self.settings:
            raise InputError(f"{self.name} has its own languages. For your table, use triggers.")
        return word_orders()
