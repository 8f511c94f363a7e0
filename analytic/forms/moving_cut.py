"""Learners whose choices change outright with the parameters, so that the map jumps."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import fmpq_mpoly

from analytic.algebra.cells_points import Point
from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.errors import LimitError
from analytic.models.count_learner import CountLearner, Posterior, as_tally, mapped
from analytic.models.count_vectors import Counts, count_vectors, data_sets
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.models.learners import Learner, TallyLearner
from analytic.models.model import Model
from analytic.models.polynomials import quotient
from analytic.models.rules import Logistic, Step

#: The most totals that a moving cut may pass: where nothing else moves, and where more does.
MAX_JUMPS, MAX_FAMILIES = 2_500, 64


@dataclass(frozen=True)
class MovingCut:
    """A step rule or a MAP learner, at a finite K. Polynomials are in x and the free parameters."""

    model: Model
    learner: TallyLearner

    @classmethod
    def of(cls, model: Description) -> MovingCut | MovingChoice | None:
        if isinstance(model, Model) and isinstance(model.learner, CountLearner):
            return MovingChoice.of(model)
        if not isinstance(model, Model) or not isinstance(model.learner, TallyLearner):
            return None
        rule = model.learner.rule
        is_map = isinstance(rule, Logistic) and rule.exponent is None
        entries = [rule.cut] if isinstance(rule, Step) else list(rule.entries()) * is_map
        moves = any(model.resolve(side).names for entry in entries for side in entry.ratio())
        return cls(model, model.learner) if moves and isinstance(model.K, int) else None

    @cached_property
    def _parts(self) -> list[fmpq_mpoly]:
        """The two sides of the cut, or of the odds and of the ratio."""
        rule, model = self.learner.rule, self.model
        entries = [rule.cut] if isinstance(rule, Step) else rule.entries()
        sides = (model.resolve(side) for entry in entries for side in entry.ratio())
        pairs = [quotient(side, ("x", *model.free)) for side in sides]
        return [
            part
            for (a, b), (c, d) in zip(pairs[::2], pairs[1::2], strict=True)
            for part in (a * d, b * c)
        ]

    @property
    def names(self) -> list[str]:
        """The parameters with which the cut moves."""
        free = enumerate(self.model.free, 1)
        return [name for k, name in free if any(p.degrees()[k] > 0 for p in self._parts)]

    def _lean(self, total: int, signs: tuple[int, ...] = (1, 1, 1, 1)) -> fmpq_mpoly:
        """Positive where this total gives grammar 1, given the signs of the parts."""
        if isinstance(self.learner.rule, Step):
            top, bottom = self._parts
            return (total * bottom - top) * signs[1]
        favour, against, *ratio = (p * sign for p, sign in zip(self._parts, signs, strict=True))
        up, down = ratio if total >= 0 else ratio[::-1]
        return favour * up ** abs(total) - against * down ** abs(total)

    def borders(self) -> Iterator[fmpq_mpoly]:
        """Polynomials between whose zeros the rule does not change."""
        totals = self.learner.totals(self.model.finite_K())
        if isinstance(self.learner.rule, Step):
            totals = self._within_reach(totals)
        else:
            yield from (*self._parts, self._parts[2] - self._parts[3])
            if self._parts[0] == self._parts[1]:
                return
        most = _most_jumps(self.model, self._parts[2:])
        if len(totals) > most:
            raise LimitError(
                f"the cut of {self.model} passes {len(totals):,} totals, and the limit is "
                f"{most:,}. Use a narrower range or a smaller K."
            )
        yield from map(self._lean, totals)

    def _within_reach(self, totals: range) -> range:
        """A linear cut is at its least and greatest in corners of the range."""
        top, bottom = self._parts
        if top.total_degree() > 1 or not bottom.is_constant():
            return totals
        ranges, (scale,) = list(self.model.free.values()), bottom.coeffs()
        terms = [
            [to_fraction(c / scale) * end for end in ranges[powers.index(1) - 1]]
            if any(powers)
            else [to_fraction(c / scale)]
            for powers, c in top.terms()
        ]
        least, most = sum(map(min, terms)), sum(map(max, terms))
        return totals[bisect_left(totals, least) : bisect_right(totals, most)]

    def frozen(self, point: Point) -> Model:
        """The model with the rule that it has at `point`. What else varies is still free."""
        model, weights, rule = self.model, self.learner.weights, self.learner.rule
        totals, signs = self.learner.totals(model.finite_K()), tuple(map(point.sign, self._parts))
        tie: Expr | Fraction = model.resolve(rule.tie) if isinstance(rule, Step) else Fraction(1, 2)
        side = 1
        if isinstance(rule, Logistic):
            side = point.sign(self._parts[2] * signs[2] - self._parts[3] * signs[3])
            if not (side and signs[0] and signs[1]):
                even = to_fraction(to_fmpq(1 + point.sign(self._lean(0, signs))) / 2)
                return _with(model, TallyLearner([0] * len(weights), Step(0, even)))
            totals = totals[::side]

        def lean(total: int) -> int:
            if isinstance(rule, Logistic) and self._parts[0] == self._parts[1]:
                return side * ((total > 0) - (total < 0))
            return point.sign(self._lean(total, signs))

        first = bisect_left(totals, 0, key=lean)
        if first == len(totals) or lean(totals[first]):
            first, tie = min(first, len(totals) - 1), Fraction(first < len(totals))
        return _with(
            model, TallyLearner([side * w for w in weights], Step(side * totals[first], tie))
        )


@dataclass(frozen=True)
class MovingChoice:
    """A MAP learner that no single total describes, at a finite K. It is used as a `MovingCut`."""

    model: Model
    rule: Posterior

    @classmethod
    def of(cls, model: Model) -> MovingChoice | None:
        rule = getattr(model.learner, "rule", None)
        if not (isinstance(rule, Posterior) and rule.exponent is None and isinstance(model.K, int)):
            return None
        return moving if (moving := cls(model, rule)).names else None

    @cached_property
    def _beliefs(self) -> list[list[Expr]]:
        """For the two grammars: the prior, and then the likelihood of each utterance type."""
        columns = zip(*self.rule.believed(self.model), strict=True)
        return mapped(self.model.resolve, [self.rule.prior, *columns])

    @property
    def names(self) -> list[str]:
        """The parameters with which the choices change."""
        used = {name for pair in self._beliefs for entry in pair for name in entry.names}
        return [name for name in self.model.free if name in used]

    @cached_property
    def _odds(self) -> list[tuple[fmpq_mpoly, fmpq_mpoly]]:
        """The beliefs, each pair multiplied by something positive that clears its fractions."""
        found = []
        for pair in self._beliefs:
            (a, b), (c, d) = (quotient(entry, ("x", *self.model.free)) for entry in pair)
            scale = b if b == d else b * d
            found.append((a * (scale / b) * scale, c * (scale / d) * scale))
        return found

    @cached_property
    def _leans(self) -> dict[Counts, fmpq_mpoly]:
        """For each count vector, a polynomial that is positive where it gives grammar 1."""
        (prior, *odds), K = self._odds, self.model.finite_K()
        most = _most_jumps(self.model, [side for pair in odds for side in pair])
        if (count := data_sets(K, len(odds))) > most:
            raise LimitError(
                f"the choice of {self.model} can change at {count:,} count vectors, and the limit "
                f"is {most:,}. Use a smaller K."
            )

        def weight(g: int, counts: Counts) -> fmpq_mpoly:
            factors = (pair[g] ** n for pair, n in zip(odds, counts, strict=True))
            return math.prod(factors, start=prior[g])

        return {n: weight(0, n) - weight(1, n) for n in count_vectors(K, len(odds))}

    def borders(self) -> Iterator[fmpq_mpoly]:
        """Polynomials between whose zeros the rule does not change."""
        return (lean for lean in self._leans.values() if not lean.is_zero())

    def frozen(self, point: Point) -> Model:
        """The model with the rule that it has at `point`. What else varies is still free."""
        firsts = {n: Fraction(1 + point.sign(lean), 2) for n, lean in self._leans.items()}
        model = _with(self.model, CountLearner({n: [c, 1 - c] for n, c in firsts.items()}))
        return as_tally(model) or model


def _most_jumps(model: Model, ratios: Iterable[fmpq_mpoly]) -> int:
    emitted = (model.resolve(entry) for line in model.emissions for entry in line)
    is_alone = not any(entry.names for entry in emitted) and all(p.is_constant() for p in ratios)
    return MAX_JUMPS if is_alone else MAX_FAMILIES


def _with(model: Model, learner: Learner) -> Model:
    emissions = [list(map(model.resolve, line)) for line in model.emissions]
    entries = (*(entry for line in emissions for entry in line), *learner.entries())
    used = {name for entry in entries for name in entry.names}
    ranges: dict[str, Any] = {name: ends for name, ends in model.free.items() if name in used}
    return Model(emissions, learner, name=model.name, K=model.K, teachers=model.teachers, **ranges)
