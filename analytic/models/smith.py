"""Smith's Bayesian learner of two grammars."""

from collections.abc import Mapping
from typing import Any, ClassVar

from analytic.models.learners import Learner, TallyLearner
from analytic.models.model import NamedModel
from analytic.models.parameter import Parameter
from analytic.models.rules import Logistic

NOISE = Parameter("noise", latex=r"\varepsilon")
ASSUMED_NOISE = Parameter("assumed_noise", default=NOISE, latex=r"\hat{\varepsilon}")
NOTATION = {"x": "p", "K": "b", "teachers": "c"}
HINTS = {
    "b": "The number of utterances (Smith's b) is K.",
    "c": "The number of models (Smith's c) is teachers.",
    "epsilon": "Smith's epsilon is noise.",
    "eps": "Smith's epsilon is noise.",
}


class Bayes(NamedModel):
    """The Bayesian learner: it chooses between two grammars by their posterior.

    `prior` is that of grammar 1 (Smith's h0). A speaker makes the other grammar's utterance with
    chance `noise`, which the learner takes to be `assumed_noise`. `select` is "sample", "map" or
    a whole exponent on the posterior.
    """

    name = "bayes"
    grammars = ("h0", "h1")
    notation = NOTATION
    hints: ClassVar[Mapping[str, str]] = HINTS
    options: ClassVar[Mapping[str, Any]] = {**NamedModel.options, "select": "sample"}

    def describe(self, options: Mapping[str, Any]) -> tuple[Any, Learner]:
        prior = Parameter("prior", latex=r"\pi")
        rule = Logistic(prior / (1 - prior), (1 - ASSUMED_NOISE) / ASSUMED_NOISE, options["select"])
        return [[1 - NOISE, NOISE], [NOISE, 1 - NOISE]], TallyLearner([1, -1], rule)
