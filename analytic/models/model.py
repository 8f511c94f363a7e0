"""`Model`: grammars that emit utterances, and a learner who hears K of them."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, ClassVar, Self

from analytic.errors import InputError, LimitError, listing, quoted
from analytic.models.conditions import ModelCondition
from analytic.models.description import NeedsNumbers
from analytic.models.distributions import check_distribution, matrix
from analytic.models.expression import Expr, mapped
from analytic.models.learners import Learner
from analytic.models.parse import expression, is_infinite, shown, whole
from analytic.models.ranges import UNIT, Domain
from analytic.models.speech import Speech
from analytic.size_limits import MAX_K


class Model(Speech):
    """A population of speakers, and how each learner comes by its grammar.

    `emissions[g][u]` is the chance that grammar g emits an utterance of type u. A learner hears
    `K` utterances, from `teachers` speakers in turn or by default from a fresh speaker each time.
    Further keywords give values to parameters.
    """

    options: ClassVar[Mapping[str, Any]] = {"K": None, "teachers": None}
    _keywords = ("total", "name", "grammars")

    learner: Learner
    #: Whether `with_learner` has replaced the learner that the options describe.
    _has_own_learner = False

    def __init__(
        self,
        emissions: Sequence[Sequence[Any]],
        learner: Learner,
        *,
        name: str = "model",
        grammars: Sequence[str] | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(learner, Learner):
            raise InputError(
                f"{quoted(learner)} is not a learner. "
                "Use an OnlineLearner, a TallyLearner or a CountLearner."
            )
        rows = matrix(emissions, "emissions")
        names = [f"L{g + 1}" for g in range(len(rows))] if grammars is None else grammars
        if len(rows) < 2 or not len(rows) == len(names) == len(set(names)):
            raise InputError(
                f"emissions has {len(rows)} rows for the grammars {quoted(names)}. "
                "Give two or more grammars, each with one row and a name of its own."
            )
        self._set(emissions=rows, learner=learner, name=name, grammars=tuple(map(str, names)))
        self._apply(settings)

    def entries(self) -> Iterable[Expr]:
        return (*(entry for line in self.emissions for entry in line), *self.learner.entries())

    @property
    def is_algebraic(self) -> bool:
        return super().is_algebraic and self.learner.has_whole_exponents(self)

    def number(self, entry: Expr) -> Fraction:
        try:
            return super().number(entry)
        except NeedsNumbers:
            for chance in (chance for line in self.emissions for chance in line):
                if not (value := self.resolve(chance)).names and not value.is_algebraic():
                    raise NeedsNumbers(
                        f"an utterance has the chance {value if chance.is_algebraic() else chance}"
                        ", and certified results need rational emissions. Give that chance as a "
                        "decimal or a symbol, or use floats, as sweep does."
                    ) from None
            raise

    def bounded_entries(self) -> Iterable[tuple[Expr, Domain]]:
        emitted = [(entry, UNIT) for line in self.emissions for entry in line]
        if self.learner.has_function and not isinstance(self.K, int):
            return emitted  # What the function last gave was for one K only.
        return [*emitted, *self.learner.bounded_entries()]

    def _entry_conditions(self) -> Iterable[ModelCondition]:
        names = (f"an entry of the emission of {grammar}" for grammar in self.grammars)
        yield from self.as_chances(zip(names, self.emissions, strict=True))
        yield from self.learner.conditions(self)

    def with_learner(self, learner: Learner) -> Self:
        """A model like this one, but with another learner, whose entries have the values put in.

        It keeps every option, and loses the parameters that it no longer uses.
        """
        model = copy.copy(self)
        emissions = tuple(map(tuple, mapped(self.resolve, self.emissions)))
        model._set(emissions=emissions, learner=learner, _has_own_learner=True)
        used = {name for entry in model.entries() for name in entry.names}
        values = {name: self.values[name] for name in used & self.values.keys() - {"K"}}
        used.update(*(value.names for value in values.values()))
        ranges = {name: ends for name, ends in self.free.items() if name in used}
        options = {name: value for name, value in self.settings.items() if name in self.options}
        model._apply(options | values | ranges)
        return model

    @property
    def step_of_K(self) -> int:
        return self.teachers or 1

    def ranges(self) -> dict[str, Domain]:
        sizes: Domain = Fraction(self.step_of_K), math.inf
        return super().ranges() | ({"K": sizes} if self.K is None else {})

    def _is_bound(self, name: str, entry: Expr) -> bool:
        return name == "K" or self.learner.binds(name, entry)

    def _configure(self, options: Mapping[str, Any]) -> dict[str, Expr]:
        K = _utterances(options["K"])
        teachers = None if options["teachers"] is None else whole(options["teachers"], "teachers")
        if not isinstance(K, int):
            self._set(K=K, teachers=teachers)
            return {}
        if teachers is not None and K % teachers:
            raise InputError(
                f"teachers={shown(teachers)} does not divide K={K}. Each teacher gives K/teachers "
                f"utterances: use teachers={listing(_divisors(K)[:12], 'or')}."
            )
        self._set(
            K=K,
            teachers=None if teachers == K else teachers,
            learner=self.learner.tabulated(K, len(self.emissions[0])),
        )
        return {"K": expression(K)}

    def _check(self) -> None:
        for grammar, line in zip(self.grammars, self.emissions, strict=True):
            check_distribution(self, line, f"the emission of {grammar}")
        self.learner.check(self)

    def _identity(self) -> tuple[Any, ...]:
        return (*super()._identity(), self.learner, self.K, self.teachers, self.grammars)


class NamedModel(Model):
    """A model of the literature: a recipe from its options to emissions and a learner."""

    #: The options from which the emissions and the learner were made.
    _options: Mapping[str, Any] = {}

    def __init__(self, **settings: Any) -> None:
        self._apply(settings)

    def describe(self, options: Mapping[str, Any]) -> tuple[Sequence[Sequence[Any]], Learner]:
        raise NotImplementedError

    def _configure(self, options: Mapping[str, Any]) -> dict[str, Expr]:
        is_same = self._options and all(options[name] is self._options[name] for name in options)
        if not (self._has_own_learner or is_same):
            emissions, learner = self.describe(options)
            self._set(emissions=matrix(emissions, "emissions"), learner=learner, _options=options)
        return super()._configure(options)


def _utterances(value: Any) -> int | float | None:
    if value is None or (not isinstance(value, int) and str(value) == "K"):
        return None
    if is_infinite(value):
        return math.inf
    K = whole(value, "K")
    if K > MAX_K:
        raise LimitError(f"K={shown(value)} is past the limit of {MAX_K:,}. Use less, or K=inf.")
    return K


def _divisors(number: int) -> list[int]:
    small = [d for d in range(1, math.isqrt(number) + 1) if number % d == 0]
    return sorted({*small, *(number // d for d in small)})
