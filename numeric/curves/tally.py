"""Tally learners: f is the mean of the rule over the total of K steps.

Where no shorter sum serves, the law of the total is found by convolution. Every term is positive.
At K=inf the learner goes by the sign of the drift of its total past the cut, so its map can jump.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from numeric.curves import binomial
from numeric.curves.curve import Curve, Loop, Pair
from numeric.curves.polynomial import MAX_LOOP_DEGREE, Polynomial, are_rising, polynomial_loop
from numeric.curves.rules import Chances, Cut, Odds, Rule, cut_means, odds_means
from numeric.curves.sparing import spend
from numeric.doubled import ROUNDING
from numeric.errors import LimitError
from numeric.iteration import blocks
from numeric.programs import Inputs, Program
from numeric.protocols import Floats, Ints, Mask
from numeric.reading import meant

MAX_TOTALS = 500_000
#: Chances are held at this multiple, so that none that matters is subnormal.
_SCALE = 2.0**500
#: What may be dropped for a result above 1e-20, and for one above 1e-300.
DEPTHS = (2.0**-140, 2.0**-1070)
#: By the number of step lengths: up to this K, adding every term beats looking for the large ones.
_WALKED = {2: 400, 3: 20_000}
#: The most places for which Bernstein coefficients are worked out in compiled code.
_COMPILED_PLACES = 2400


class Law(NamedTuple):
    """The chances of start, start + 1, ..., without the ends that are below `depth`."""

    start: int
    scaled: Floats
    depth: float

    @classmethod
    def of(cls, steps: Ints, chances: Floats, depth: float) -> Law:
        return cls(0, np.bincount(steps, chances * _SCALE).astype(float), depth)

    @property
    def places(self) -> Ints:
        return np.arange(self.start, self.start + len(self.scaled))

    def mean(self, values: Floats) -> float:
        return float(self.scaled @ values) / _SCALE

    def plus(self, other: Law) -> Law:
        """The law of the sum of two independent draws."""
        if len(self.scaled) + len(other.scaled) > MAX_TOTALS:
            raise LimitError(
                f"this tally spreads over more than {MAX_TOTALS:,} totals, which is the limit. "
                "Use a smaller K or smaller weights."
            )
        product = np.convolve(self.scaled, other.scaled)
        # Without this, the rounding of the total mass would double with each squaring.
        product *= _SCALE / product.sum()
        first, last = np.flatnonzero(product > self.depth * _SCALE)[[0, -1]]
        return Law(self.start + other.start + int(first), product[first : last + 1], self.depth)

    def times(self, count: int) -> Law:
        """The law of the sum of `count` independent draws."""
        total = Law(0, np.array([_SCALE]), self.depth)
        for bit in bin(count)[2:]:
            total = total.plus(total)
            if bit == "1":
                total = total.plus(self)
        return total


@dataclass(frozen=True)
class Tally(Curve):
    """`first[point, s]` is the chance that grammar 1 moves the tally by `steps[s]` places."""

    steps: Ints
    first: Floats
    second: Floats
    K: int
    rule: Rule

    @property
    def last(self) -> int:
        return self.K * int(self.steps[-1])

    @property
    def draws(self) -> int:
        return self.K

    @property
    def cost(self) -> float:
        if self.K <= MAX_LOOP_DEGREE and self.last <= _COMPILED_PLACES:
            return 0.01 + self.last / 2000
        if isinstance(self.rule, Cut) and len(self.steps) <= 3:
            return 1 if len(self.steps) == 2 else 300
        return 100 if isinstance(self.rule, Odds) and len(self.steps) == 2 else self.last / 10

    @property
    def turns(self) -> int:
        return min(self.K, 4 * math.isqrt(self.K)) if isinstance(self.rule, Chances) else 4

    @property
    def accuracy(self) -> float:
        return 64 * ROUNDING * (1 + math.sqrt(self.K))

    @cached_property
    def rising(self) -> Mask:
        """Grammar 1 moves the tally further the way in which the rule rises."""
        rule, lead = self.rule, (self.second - self.first).cumsum(axis=1)
        further, shorter = ((side * lead >= -4 * ROUNDING).all(axis=1) for side in (1, -1))
        if isinstance(rule, Chances):
            up, down = are_rising(rule.table), are_rising(rule.table[..., ::-1])
        elif isinstance(rule, Odds):
            up, down = rule.gain >= 0, rule.gain <= 0
        else:
            up, down = rule.rising, ~rule.rising
        return np.asarray(further & (up | shorter) | down & (shorter | up))

    @property
    def is_plain(self) -> bool:
        return not isinstance(self.rule, Chances)

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        f, g = self._means(at, self.mixed(at, x, y), self.K, np.zeros(1, int))[0]
        return f, g

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        # f' = K·Σ (first - second)[s]·(the mean after step s). It is taken from the rarer
        # grammar's means, in which less cancels.
        means = self._means(at, self.mixed(at, x, y), self.K - 1, self.steps)
        f, g = means.swapaxes(0, 1)
        rarer = np.where(f.sum(axis=0) < g.sum(axis=0), f, -g)
        change = (self.first[at] - self.second[at]).T
        return np.asarray(self.K * (change * (rarer - rarer[0])).sum(axis=0))

    def leaks(self, at: Ints, end: int) -> Mask:
        heard = (self.first if end else self.second)[at] > 0
        # After K equal steps, a logistic rule's chance can be above zero and yet underflow.
        if isinstance(self.rule, Odds):
            repeated = self.rule.logit(at[:, None], self.K * self.steps) != (-np.inf, np.inf)[end]
        else:
            repeated = self.rule.chances(at[:, None], self.K * self.steps)[end] > 0
        return np.asarray((heard & repeated).any(axis=1) | super().leaks(at, end))

    def is_identity(self, point: int) -> bool:
        if self.draws == 1:
            return not any(self.leaks(np.array([point]), end)[0] for end in (0, 1))
        return super().is_identity(point)

    def for_work(self, steps: int) -> Curve:
        pointwise = len(self.steps) > 3 or not isinstance(self.rule, Cut)
        worth = steps > (2_000 if pointwise else max(30_000, len(self.first) * self.last / 20))
        # At K=1 a map can hug the diagonal, and the Bernstein form has a drift of its own.
        if self.K == 1 or (worth and len(self.steps) != 2 and self.last <= _COMPILED_PLACES):
            return self._by_utterance
        return self

    @cached_property
    def _by_utterance(self) -> TaughtTally:
        return self.taught_by(self.K)

    def taught_by(self, teachers: int) -> TaughtTally:
        """The maps when each of so many teachers gives an equal part of the utterances."""
        parts = self.steps, self.first, self.second, self.K, self.rule
        return TaughtTally(*parts, teachers, referee=self.referee)

    def loop(self) -> Loop | None:
        if len(self.steps) != 2 or self.K > MAX_LOOP_DEGREE:
            return None
        return polynomial_loop(self.table(), self.first[:, ::-1], self.second[:, ::-1])

    def table(self, points: slice = slice(None)) -> Floats:
        """[point, grammar, place]: the chances that the rule gives."""
        at = np.arange(len(self.first))[points, None]
        return np.stack(self.rule.chances(at, np.arange(self.last + 1)), axis=1)

    def mixed(self, at: Ints, x: Floats, y: Floats) -> Floats:
        """The chance of each step."""
        return self.first[at] * x[:, None] + self.second[at] * y[:, None]

    def _means(self, at: Ints, chances: Floats, K: int, shifts: Ints) -> Floats:
        """[s, g, row]: the chance of grammar g after K steps, for a tally begun at `shifts[s]`."""
        rule, means = self.rule, np.empty((len(shifts), 2, len(at)))
        if isinstance(rule, Cut) and len(self.steps) in (2, 3):
            for s, shift in enumerate(shifts):
                means[s] = cut_means(rule, at, self.steps, chances, K, int(shift))
        elif isinstance(rule, Odds) and K > _WALKED.get(len(self.steps), math.inf):
            for s, shift in enumerate(shifts):
                means[s] = odds_means(rule, at, self.steps, chances, K, int(shift))
        elif len(self.steps) == 2:
            for rows in blocks(len(at), K + 1):
                terms = binomial.weights(K, chances[rows, 1], chances[rows, 0])
                table = np.array(rule.chances(at[rows, None], np.arange(self.K + 1)))
                for s, shift in enumerate(shifts):
                    window = table[:, :, shift : shift + K + 1]
                    means[s, :, rows] = np.einsum("grk,rk->gr", window, terms)
        else:
            for row, point in enumerate(at):
                for depth in DEPTHS:
                    law = Law.of(self.steps, chances[row], depth).times(K)
                    means[:, :, row] = [self._rule_means(point, law, shift) for shift in shifts]
                    if means[:, :, row].min() > 1e-20:
                        break
        return np.asarray(means / means.sum(axis=1, keepdims=True))

    def _rule_means(self, point: int, law: Law, shift: int = 0) -> list[float]:
        return list(map(law.mean, self.rule.chances(np.asarray(point), law.places + shift)))


@dataclass(frozen=True)
class TaughtTally(Tally):
    """With c teachers, f is a polynomial of degree c. Its k-th Bernstein coefficient is the
    chance of grammar 1 when k of them speak it."""

    teachers: int

    @property
    def draws(self) -> int:
        return self.teachers

    @property
    def cost(self) -> float:
        return 0.01 + self.last * self.teachers / 1e5

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        return self._polynomial.values(at, x, y)

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        return self._polynomial.slope(at, x, y)

    def drift(self, at: Ints, x: Floats, y: Floats) -> Pair:
        value, noise = self._polynomial.drift(at, x, y)
        return value, noise * (self.accuracy / self._polynomial.accuracy)

    def for_work(self, steps: int) -> Curve:
        return self

    def loop(self) -> Loop | None:
        return self._polynomial.loop()

    @cached_property
    def _polynomial(self) -> Polynomial:
        points, c, each = len(self.first), self.teachers, self.K // self.teachers
        coefficients = np.empty((points, 2, c + 1))
        if self.last <= _COMPILED_PLACES and points * (c + 20) * (1 + self.last / 200) > 10_000:
            spend(np.inf)
            from numeric.curves.compiled import teacher_coefficients

            for rows in blocks(points, self.last + 1):
                first, second = (np.ascontiguousarray(m[rows]) for m in (self.first, self.second))
                table = self.table(rows)
                teacher_coefficients(self.steps, first, second, each, table, coefficients[rows])
            return Polynomial(coefficients)
        for point in range(points):
            ones, others = (self._laws(moves[point], each) for moves in (self.first, self.second))
            for k in range(c + 1):
                coefficients[point, :, k] = self._rule_means(point, ones[k].plus(others[c - k]))
        return Polynomial(coefficients)

    def _laws(self, chances: Floats, each: int) -> list[Law]:
        """What 0, 1, 2, ... teachers of one grammar add to the tally."""
        one = Law.of(self.steps, chances, DEPTHS[-1]).times(each)
        laws = [one.times(0)]
        for _ in range(self.teachers):
            laws.append(laws[-1].plus(one))
        return laws


@dataclass(frozen=True)
class Jump(Curve):
    """The map of a tally learner at K=inf has finitely many values.

    `levels[point, i]` holds f and 1 - f: for i = 0 where `gap` is negative, for i = 1 where it is
    positive, and for i = 2, 3 and 4 where it is zero at x = 0, inside and at x = 1.
    """

    #: Linear in x.
    gap: Program
    inputs: Inputs
    levels: Floats

    @property
    def rising(self) -> Mask:
        return np.zeros(len(self.levels), bool)

    def image(self, point: int, share: Fraction) -> Fraction:
        x = np.array([share])
        f, g = (level.item() for level in self.values(np.array([point]), x, 1 - x))
        return meant(f) if f <= g else 1 - meant(g)

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        side = self._side(at, x)
        if (high := (y > 0) & (y < 1e-12)).any():  # x has lost these digits.
            side[high] = self._side(at[high], 1 - np.array([*map(meant, y[high].tolist())]))
        f, g = self._level(at, side, 3 - (x == 0) + (y == 0)).T
        return f, g

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        own, on_jump = self.values(at, x, y)[0], self._side(at, x) == 0
        left, right = (self._level(at, self._side(at, x * 0 + end), 3)[:, 0] for end in (0, 1))
        return np.where(on_jump & ((x > 0) & (left != own) | (y > 0) & (right != own)), np.nan, 0)

    def is_beside_jump(self, point: int, x: float) -> bool:
        """Whether a share that rounds to x could be on either side of the jump."""
        sides = self._side(np.full(2, point), x + np.array([-1e-14, 1e-14]))
        return bool(sides[0] != sides[1])

    def _side(self, at: Ints, x: Floats) -> Floats:
        return np.sign(self.inputs.take(at, x=x).run(self.gap))

    def _level(self, at: Ints, side: Floats, even: Ints | int) -> Floats:
        return self.levels[at, np.where(side == 0, even, side > 0)]
