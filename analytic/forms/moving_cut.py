"""Learners whose choices change outright with the parameters, so that the map jumps.

A *border* is a polynomial in the free parameters at whose zeros a choice can change. Between the
borders the learner is *frozen*: it is replaced by one that makes the same choices and never jumps.
The polynomials have x as their first variable, though it never occurs in them.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, cmp_to_key, reduce
from itertools import chain, combinations
from operator import mul
from typing import TYPE_CHECKING, Any

from flint import fmpq_mpoly

from analytic.algebra.balls import precision, sign
from analytic.algebra.convert import to_ball, to_fraction
from analytic.algebra.intervals import along_range
from analytic.errors import LimitError
from analytic.models.count_learner import CountLearner, Posterior
from analytic.models.count_vectors import Counts, count_vectors, data_sets
from analytic.models.description import Description
from analytic.models.expression import ZERO, Expr, Number, distinct
from analytic.models.learners import TallyLearner
from analytic.models.model import Model
from analytic.models.polynomials import quotient
from analytic.models.rules import Step
from analytic.size_limits import MAX_TABLE_ENTRIES

if TYPE_CHECKING:
    from analytic.algebra.cells_points import Point

#: The most totals that a moving cut may pass: where nothing else moves, and where more does.
MAX_JUMPS, MAX_FAMILIES = 2_500, 64
#: The most count vectors times grammars at which posteriors are compared.
MAX_CHOICES = 2_000_000


@dataclass(frozen=True, eq=False)
class MovingCut(ABC):
    """The choices of a learner, at a finite K, as the parameters move them."""

    model: Model
    #: The expressions that decide the choices, with the model's values put in.
    deciding: Sequence[Expr]

    @property
    def names(self) -> list[str]:
        """The parameters with which the choices change."""
        return [name for name in self.model.free if any(name in e.names for e in self.deciding)]

    @cached_property
    def emitting(self) -> set[str]:
        """The parameters with which the chances of the utterances change."""
        return {name for e in chain(*self.model.emissions) for name in self.model.resolve(e).names}

    @abstractmethod
    def borders(self) -> Iterator[fmpq_mpoly]:
        """Polynomials between whose zeros no choice changes."""

    @abstractmethod
    def frozen(self, point: Point, tied: int | None = None) -> Description:
        """The model with the choices that it has at `point`, but that a tally is on its cut at
        the total `tied`. What else varies is still free."""

    def choices(self, point: Point) -> Hashable:
        """What two points share only if the learner is frozen alike at both."""
        return self.frozen(point)

    @property
    def tally(self) -> MovingTally | None:
        """The cut of a tally, if that is the only one that moves."""
        return None

    @cached_property
    def _quotients(self) -> list[tuple[fmpq_mpoly, fmpq_mpoly]]:
        return [quotient(entry, ("x", *self.model.free)) for entry in self.deciding]


@dataclass(frozen=True, eq=False)
class MovingTally(MovingCut):
    """A tally that gives grammar 1 on one side of some total, and grammar 2 on the other."""

    learner: TallyLearner

    @property
    def tally(self) -> MovingTally:
        return self

    @property
    def _totals(self) -> range:
        return self.learner.totals(self.model.finite_K())

    @abstractmethod
    def frozen(self, point: Point, tied: int | None = None) -> Model: ...

    @abstractmethod
    def within_reach(self) -> Sequence[int]:
        """The totals that the cut may pass."""

    @abstractmethod
    def margin(self, total: int) -> fmpq_mpoly:
        """The border at which the cut passes this total."""

    def turning_borders(self) -> list[fmpq_mpoly]:
        """The other borders, at which the choice can change at many totals at once."""
        return []

    @property
    def pairs(self) -> list[tuple[fmpq_mpoly, fmpq_mpoly]]:
        """For a rule of odds: the two sides of its first odds, and those of their multiplier."""
        return []

    def borders(self) -> Iterator[fmpq_mpoly]:
        yield from self.turning_borders()
        self.check_count(totals := self.within_reach())
        yield from map(self.margin, totals)

    def _extremes(self, linear: fmpq_mpoly) -> tuple[Fraction | float, Fraction | float]:
        """The extremes of a linear polynomial, which are in corners of the range."""
        ranges = list(self.model.free.values())
        terms = [
            [to_fraction(c) * end for end in ranges[powers.index(1) - 1]]
            if any(powers)
            else [to_fraction(c)]
            for powers, c in linear.terms()
        ]
        return sum(map(min, terms)), sum(map(max, terms))

    def check_count(self, totals: Sequence[int]) -> None:
        """Refuse to examine the jumps at so many totals one by one."""
        is_alone = not self.emitting and all(p.is_constant() for p in chain(*self.pairs[1:]))
        if len(totals) > (most := MAX_JUMPS if is_alone else MAX_FAMILIES):
            raise LimitError(
                f"the cut of {self.model} passes {len(totals):,} totals, and the limit is "
                f"{most:,}. Use a narrower range or a smaller K."
            )

    def _stepped(self, side: int, lean: Callable[[int], int], tie: Expr | Fraction) -> Model:
        """The model with a step rule. `lean` is positive at the totals that give grammar 1, and 0
        at a tie. It rises with the total if `side` is 1, and falls if that is -1."""
        totals = self._totals[::side]
        first = bisect_left(totals, 0, key=lean)
        if first == len(totals) or lean(totals[first]):
            first, tie = min(first, len(totals) - 1), Fraction(first < len(totals))
        weights = [side * weight for weight in self.learner.weights]
        return self.model.with_learner(TallyLearner(weights, Step(side * totals[first], tie)))


@dataclass(frozen=True, eq=False)
class MovingStep(MovingTally):
    """A step rule. Its cut is all that is `deciding`."""

    tie: Expr

    def margin(self, total: int) -> fmpq_mpoly:
        ((top, bottom),) = self._quotients
        return total * bottom - top

    def within_reach(self) -> range:
        ((top, bottom),), totals = self._quotients, self._totals
        if top.total_degree() > 1 or not bottom.is_constant():
            return totals
        least, most = self._extremes(top / bottom)
        return totals[bisect_left(totals, least) : bisect_right(totals, most)]

    def frozen(self, point: Point, tied: int | None = None) -> Model:
        side = point.sign(self._quotients[0][1])

        def lean(total: int) -> int:
            return side * point.sign(self.margin(total)) if tied is None else total - tied

        return self._stepped(1, lean, self.tie)


class MovingOdds(MovingTally):
    """A logistic rule that takes the likelier grammar. The two sides of its first odds, and the
    two of the ratio that multiplies them, are `deciding`."""

    @cached_property
    def _sides(self) -> list[fmpq_mpoly]:
        """The four sides, with the fractions of each pair cleared."""
        pairs = zip(self._quotients[::2], self._quotients[1::2], strict=True)
        return [side for (a, b), (c, d) in pairs for side in (a * d, b * c)]

    @property
    def pairs(self) -> list[tuple[fmpq_mpoly, fmpq_mpoly]]:
        return list(zip(self._sides[::2], self._sides[1::2], strict=True))

    def margin(self, total: int) -> fmpq_mpoly:
        return _margin(self._sides, total)

    def turning_borders(self) -> list[fmpq_mpoly]:
        favour, against, up, down = self._sides
        return [*self._sides, favour - against if up == down else up - down]

    def within_reach(self) -> Sequence[int]:
        """At the others, one grammar leads even when each side is at the extreme worst for it."""
        if any(first == second for first, second in self.pairs):
            return []
        if any(side.total_degree() > 1 for side in self._sides):
            return self._totals
        ends = list(map(self._extremes, self._sides))
        if any(a < 0 < b or b - a == math.inf for a, b in ends):
            return self._totals
        with precision(64):
            sizes = [[*map(to_ball, sorted(abs(Fraction(end)) for end in pair))] for pair in ends]

            def is_steady(total: int) -> bool:
                favour, against, *ratio = sizes
                up, down = ratio if total >= 0 else ratio[::-1]
                one, two = (
                    [a * b ** abs(total) for a, b in zip(*pair, strict=True)]
                    for pair in ((favour, up), (against, down))
                )
                return bool(one[0] > two[1] or two[0] > one[1])

            return [total for total in self._totals if not is_steady(total)]

    def frozen(self, point: Point, tied: int | None = None) -> Model:
        favour, against, up, down = sizes = [p * point.sign(p) for p in self._sides]
        side = point.sign(up - down)
        if not side or favour.is_zero() or against.is_zero():
            chance = Fraction(1 + point.sign(favour - against), 2)
            return self.model.with_learner(
                TallyLearner([0] * len(self.learner.weights), Step(0, chance))
            )

        with precision(128):
            logs = [point.ball(size, 128).log() for size in sizes]

        def lean(total: int) -> int:
            if tied is not None:
                return side * (total - tied)
            if favour == against:
                return side * ((total > 0) - (total < 0))
            with precision(128):
                clear = sign(logs[0] - logs[1] + total * (logs[2] - logs[3]))
            return clear or point.sign(_margin(sizes, total))

        return self._stepped(side, lean, Fraction(1, 2))


def _margin(sides: Sequence[fmpq_mpoly], total: int) -> fmpq_mpoly:
    """With sides that are not negative, this is positive where the total gives grammar 1."""
    favour, against, *ratio = sides
    up, down = ratio if total >= 0 else ratio[::-1]
    return favour * up ** abs(total) - against * down ** abs(total)


class MovingChoice(MovingCut):
    """A learner that takes the likeliest grammar, and that no single total describes. The prior of
    each grammar is `deciding`, and after those the likelihoods of each utterance type in turn.

    A grammar's *weight* at a count vector is a positive multiple of its posterior. Among many
    grammars the same few weights recur, so each is worked out and compared only once.
    """

    def _lines(self, entries: Sequence[Any]) -> list[Sequence[Any]]:
        size = len(self.model.grammars)
        return [entries[start : start + size] for start in range(0, len(entries), size)]

    def _cleared(self, entries: Sequence[Expr]) -> list[fmpq_mpoly]:
        """These entries, all times one square that clears their fractions."""
        quotients = [quotient(entry, ("x", *self.model.free)) for entry in entries]
        scale = reduce(lambda a, b: a * (b / a.gcd(b)), (bottom for _, bottom in quotients))
        return [top * (scale / bottom) * scale for top, bottom in quotients]

    @cached_property
    def _weights(self) -> tuple[list[fmpq_mpoly], dict[Counts, tuple[int, ...]]]:
        """The different weights, and for each count vector the number of each grammar's."""
        (prior, *columns), K = self._lines(self.deciding), self.model.finite_K()
        if (count := data_sets(K, len(columns))) * len(prior) > MAX_CHOICES:
            raise self._refusal(f"{count:,} count vectors", MAX_CHOICES // len(prior))
        firsts, beliefs = (list(dict.fromkeys(own)) for own in (prior, chain(*columns)))
        # A weight is known by its prior and its power of each likelihood: the digits of a number.
        starts = [firsts.index(entry) for entry in prior]
        digits = [len(firsts) * (K + 1) ** place for place in range(len(beliefs))]
        rows = [[digits[beliefs.index(entry)] for entry in own] for own in zip(*columns)]  # noqa: B905
        numbers: dict[int, int] = {}
        table = {
            counts: tuple(
                numbers.setdefault(start + sum(map(mul, row, counts)), len(numbers))
                for start, row in zip(starts, rows, strict=True)
            )
            for counts in count_vectors(K, len(columns))
        }
        priors, factors = self._cleared(firsts), list(zip(self._cleared(beliefs), digits))  # noqa: B905
        weights = [
            math.prod(
                (factor ** (code // digit % (K + 1)) for factor, digit in factors),
                start=priors[code % len(firsts)],
            )
            for code in numbers
        ]
        return weights, table

    @cached_property
    def _rivals(self) -> list[frozenset[int]]:
        """Each set of weights among which some count vector makes the learner choose."""
        return list(dict.fromkeys(map(frozenset, self._weights[1].values())))

    def _refusal(self, what: str, most: int) -> LimitError:
        return LimitError(
            f"the choice of {self.model} can change at {what}, and the limit is {most:,}. "
            "Use a smaller K."
        )

    def borders(self) -> Iterator[fmpq_mpoly]:
        pairs = sorted({pair for own in self._rivals for pair in combinations(sorted(own), 2)})
        if len(pairs) > MAX_JUMPS:
            raise self._refusal(f"{len(pairs):,} ties between grammars", MAX_JUMPS)
        weights = self._weights[0]
        return (weights[a] - weights[b] for a, b in pairs if weights[a] != weights[b])

    def choices(self, point: Point) -> tuple[frozenset[int], ...]:
        """The greatest weights in each set of rivals."""
        weights = self._weights[0]
        compare = cache(lambda a, b: point.sign(weights[a] - weights[b]))
        bests = (max(sorted(own), key=cmp_to_key(compare)) for own in self._rivals)
        pairs = zip(self._rivals, bests, strict=True)
        return tuple(frozenset(a for a in own if not compare(a, best)) for own, best in pairs)

    def frozen(self, point: Point, tied: int | None = None) -> Model:
        model = self.model.with_learner(CountLearner(self._believed(point) or self._table(point)))
        # A named model may keep a parameter that no longer matters.
        idle = model.free.keys() - self.emitting
        return model.subs(**{n: along_range(model.free[n], Fraction(1, 2)) for n in idle})

    def _believed(self, point: Point) -> Posterior | None:
        """Bayes' rule with the beliefs at a rational point. It is far shorter than a table for many
        grammars, and can stand for one if it rules out no more data than the learner does."""
        values = {name: point.values[k].rational for k, name in enumerate(self.model.free, 1)}
        if not point.is_rational or len(self.model.grammars) == 2:
            return None
        held = {entry: entry.evaluate(values, Fraction) for entry in distinct(self.deciding)}
        if any(entry.names and not value for entry, value in held.items()):
            return None
        prior, *columns = self._lines([held[entry] for entry in self.deciding])
        return Posterior(prior, list(zip(*columns, strict=True)), "map")

    def _table(self, point: Point) -> dict[Counts, Sequence[Expr]]:
        if (size := len(self._weights[1])) * len(self.model.grammars) > MAX_TABLE_ENTRIES:
            raise self._refusal(
                f"{size:,} count vectors", MAX_TABLE_ENTRIES // len(self.model.grammars)
            )
        bests = dict(zip(self._rivals, self.choices(point), strict=True))

        @cache
        def line(own: tuple[int, ...]) -> list[Expr]:
            best = bests[frozenset(own)]
            share = Number(Fraction(1, sum(number in best for number in own)))
            return [share if number in best else ZERO for number in own]

        return {counts: line(own) for counts, own in self._weights[1].items()}
