"""Smith's Bayesian learners: of two grammars, and of many that differ in how regular they are."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, ClassVar

from analytic.errors import InputError, LimitError
from analytic.models.count_learner import CountLearner, Posterior
from analytic.models.expression import Expr, Number, distinct, product
from analytic.models.learners import Learner, TallyLearner
from analytic.models.model import NamedModel
from analytic.models.parameter import Parameter
from analytic.models.parse import shown, whole
from analytic.models.rules import Logistic, selection_exponent

MAX_GRAMMARS = 4_096
MAX_CLASSES = 256

CONCENTRATION = Parameter("concentration", domain="0..inf", latex=r"\alpha")
NOISE = Parameter("noise", latex=r"\varepsilon")
ASSUMED_NOISE = Parameter("assumed_noise", default=NOISE, latex=r"\hat{\varepsilon}")
NOTATION = {"x": "p", "K": "b", "teachers": "c"}
HINTS = {
    "b": "The number of utterances (Smith's b) is K.",
    "c": "The number of models (Smith's c) is teachers.",
    "epsilon": "Smith's epsilon is noise.",
    "eps": "Smith's epsilon is noise.",
}

Shape = tuple[int, ...]


class Bayes(NamedModel):
    """The Bayesian learner: it chooses between two grammars by their posterior.

    `prior` is that of grammar 1 (Smith's h0). A speaker makes the other grammar's utterance with
    chance `noise`, which the learner takes to be `assumed_noise`. `select` is "sample", "map" or
    a positive exponent on the posterior.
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


class Regularity(NamedModel):
    """Bayesian learners of grammars that give each of `meanings` meanings one of `classes` classes.

    The prior favours grammars that use few classes, and the more so the lower `concentration`
    (Smith's α) is. A speaker uses a wrong class with chance `noise`, which the learner takes to
    be `assumed_noise`. `select` is "sample", "map" or a positive exponent on the posterior.

    A grammar is named by its class for each meaning, so `aab` gives the third meaning class b.
    Utterance type meaning·classes + class is that meaning said in that class.

    >>> Regularity(meanings=2, classes=2).groups
    {'H': (0, 3), 'L': (1, 2)}
    """

    name = "regularity"
    notation = NOTATION
    hints: ClassVar[Mapping[str, str]] = {
        **HINTS,
        "alpha": "Smith's alpha is concentration.",
        "m": "Smith's m is meanings.",
        "k": "Smith's k is classes, and the number of utterances is K.",
    }
    options: ClassVar[Mapping[str, Any]] = {
        "meanings": 3,
        "classes": 3,
        **NamedModel.options,
        "select": "sample",
    }

    meanings: int
    classes: int
    #: The indices of the grammars of each type, from the most regular to the least.
    groups: Mapping[str, tuple[int, ...]]

    def describe(self, options: Mapping[str, Any]) -> tuple[Any, Learner]:
        meanings = whole(options["meanings"], "meanings")
        classes = whole(options["classes"], "classes", 2)
        if classes > MAX_CLASSES or classes ** min(meanings, 64) > MAX_GRAMMARS:
            size = f"{shown(classes)}^{shown(meanings)}"
            if meanings * classes.bit_length() < 100:
                size += f" = {classes**meanings:,}"
            raise LimitError(
                f"meanings={shown(meanings)} and classes={shown(classes)} give {size} grammars, "
                f"past the limits of {MAX_GRAMMARS:,} grammars and {MAX_CLASSES} classes. "
                "Use fewer meanings or classes."
            )
        grammars = list(itertools.product(range(classes), repeat=meanings))
        shapes = [tuple(sorted(Counter(grammar).values(), reverse=True)) for grammar in grammars]
        self._set(grammars=tuple(_name(g, classes) for g in grammars), groups=_groups(shapes))
        self._set(meanings=meanings, classes=classes)
        priors = {shape: _prior(shape, classes) for shape in set(shapes)}

        def speech(noise: Expr) -> list[list[Expr]]:
            right, wrong = (1 - noise) / meanings, noise / (meanings * (classes - 1))
            return [
                [right if said == own else wrong for own in grammar for said in range(classes)]
                for grammar in grammars
            ]

        select = selection_exponent(options["select"]) or "map"
        rule = Posterior([priors[s] for s in shapes], speech(ASSUMED_NOISE), select)
        return speech(NOISE), CountLearner(rule)

    def entries(self) -> Iterable[Expr]:
        return CONCENTRATION, *distinct(self.emissions[0]), *self.learner.entries()

    def _defined_values(self) -> Iterable[Expr]:
        # The prior is 0/0 at a concentration of 0.
        return *super()._defined_values(), 1 / self.resolve(CONCENTRATION)

    def _check_domains(self, ranges: Any) -> None:
        value = self.values.get("concentration")
        if isinstance(value, Number) and value.value <= 0:
            raise InputError(
                f"concentration={shown(self.settings['concentration'])} is not positive. "
                "Use a value above 0, such as concentration=1."
            )
        super()._check_domains(ranges)

    def _check(self) -> None:
        """The rows sum to 1 by construction, and there can be thousands of them."""


def _prior(shape: Shape, classes: int) -> Expr:
    """Smith's equation 5 as rising factorials, with one factor α cancelled."""
    above = [CONCENTRATION + i for n in shape for i in range(n)][1:]
    below = [classes * CONCENTRATION + i for i in range(1, sum(shape))]
    return Fraction(1, classes) * product(above) / product(below)


def _name(grammar: Shape, classes: int) -> str:
    if classes <= 26:
        return "".join(chr(ord("a") + own) for own in grammar)
    return "".join(f"c{own}" for own in grammar)


def _groups(shapes: list[Shape]) -> dict[str, tuple[int, ...]]:
    """H is regular and L least so. Those between are M, with their class sizes if they differ."""
    ranked = sorted(set(shapes), reverse=True)
    names = {
        shape: "M" if len(ranked) == 3 else f"M({'+'.join(map(str, shape))})" for shape in ranked
    }
    names |= {ranked[-1]: "L", ranked[0]: "H"}
    return {names[kind]: tuple(g for g, s in enumerate(shapes) if s == kind) for kind in ranked}
