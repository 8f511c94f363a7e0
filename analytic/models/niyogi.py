"""Niyogi's three learners of two languages."""

from collections.abc import Mapping
from typing import Any, ClassVar

from analytic.models.learners import Learner, OnlineLearner, TallyLearner
from analytic.models.model import NamedModel
from analytic.models.parameter import K, Parameter
from analytic.models.parse import flag
from analytic.models.rules import Step

_a, _b = Parameter("a"), Parameter("b")
#: The types: parsed by language 1 alone, by both, and by language 2 alone.
_OVERLAPPING = [[1 - _a, _a, 0], [0, _b, 1 - _b]]
_TRIGGERED = OnlineLearner(
    first_guess=["1/2", "1/2"], moves=[[[1, 0], [1, 0]], [[1, 0], [0, 1]], [[0, 1], [0, 1]]]
)


class TLA(NamedModel):
    """The trigger learner: it switches language whenever it cannot parse a sentence.

    `a` and `b` are the chances that a speaker of language 1 or 2 says something ambiguous.
    """

    name = "tla"

    def describe(self, options: Mapping[str, Any]) -> tuple[Any, Learner]:
        return _OVERLAPPING, _TRIGGERED


class Batch(NamedModel):
    """The batch learner: it picks the language that parses more of the K sentences.

    `a` and `b` are as for `TLA`. `ties` is the chance that a tie goes to language 1.
    """

    name = "batch"

    def describe(self, options: Mapping[str, Any]) -> tuple[Any, Learner]:
        ties = Parameter("ties", default=1, latex=r"\tau")
        return _OVERLAPPING, TallyLearner([1, 0, -1], Step(cut=0, tie=ties))


class Cue(NamedModel):
    """The cue learner: it picks language 1 if it hears at least K·threshold cues.

    `p` is the chance that a speaker of language 1 gives a cue. `strict` asks for more than
    K·threshold cues.
    """

    name = "cue"
    options: ClassVar[Mapping[str, Any]] = {**NamedModel.options, "strict": False}
    hints: ClassVar[Mapping[str, str]] = {"t": "The slides' t is threshold."}

    def describe(self, options: Mapping[str, Any]) -> tuple[Any, Learner]:
        p, threshold = Parameter("p"), Parameter("threshold", latex="t")
        rule = Step(cut=K * threshold, tie=0 if flag(options["strict"], "strict") else 1)
        return [[p, 1 - p], [0, 1]], TallyLearner([1, 0], rule)
