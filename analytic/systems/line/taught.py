"""A tally learner with c teachers: a polynomial of degree c whose coefficients are balls.

Its j-th Bernstein coefficient is the chance of grammar 1 when j of the teachers speak it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from flint import arb, arb_poly, ctx, fmpq

from analytic.algebra import balls
from analytic.algebra.apart import LONG_BITS, apart
from analytic.algebra.bernstein import bernstein_basis, bernstein_signs, most_changes
from analytic.algebra.convert import to_ball
from analytic.algebra.dyadic import HALF, Dyadic
from analytic.systems.line.curve import Jet
from analytic.systems.line.tallied import TallyCurve, taught_means

#: The limits on the number of teachers, on that number times the places, and on the places.
MAX_TEACHERS = 500
MAX_PRODUCTS = 2_000_000
MAX_PLACES = 25_000
_LEAST_BITS = 384
#: The longest point at which a sum is taken partly in fractions.
_SHORT_BITS = 16


class _Polynomials(NamedTuple):
    """Polynomials in t = y/(1 - y): f, 1 - f, f - y, and the slopes of f and of f - y."""

    value: arb_poly
    rest: arb_poly
    excess: arb_poly
    slope: arb_poly
    excess_slope: arb_poly


@dataclass(frozen=True)
class TaughtTally(TallyCurve):
    """This curve serves any rule and any moves. Fresh teachers count as K teachers."""

    @property
    def _teachers(self) -> int:
        return self.tally.teachers or self.tally.K

    @cached_property
    def mirrored(self) -> TaughtTally:
        """The mirror image shares the coefficients, which are the costly part."""
        mirror = TaughtTally(self.tally.mirrored())
        vars(mirror)["_original"] = self
        return mirror

    @cached_property
    def _cache(self) -> dict[int, tuple[list[arb], list[arb], _Polynomials]]:
        return {}

    def _coefficients(self, wanted: int) -> tuple[list[arb], list[arb], _Polynomials]:
        """The Bernstein coefficients of f and of 1 - f, and their polynomials, to `wanted` bits."""
        bits = min((have for have in self._cache if have >= wanted), default=None)
        if bits is None:
            bits = max(_LEAST_BITS, wanted + wanted // 2)
            original: TaughtTally | None = vars(self).get("_original")
            with balls.precision(bits + 32):
                if original is not None:
                    rests, values = (part[::-1] for part in original._coefficients(wanted)[:2])
                    bits = min(have for have in original._cache if have >= wanted)
                else:
                    values, rests = apart(self._sums, self.tally.last * bits > LONG_BITS)
            with balls.precision(bits + 32):
                self._cache[bits] = values, rests, self._polynomials(values, rests)
        return self._cache[bits]

    def _sums(self) -> tuple[list[arb], list[arb]]:
        tally, places = self.tally, range(self.tally.last + 1)
        favour = tally.rule.balls(places)
        against = tally.rule.opposite(tally.last).balls(places)[::-1]
        first, second = ([*map(to_ball, law)] for law in (tally.first, tally.second))
        values, rests = taught_means(tally, arb_poly, first, second, [favour, against])
        return values, rests

    def _polynomials(self, values: Sequence[arb], rests: Sequence[arb]) -> _Polynomials:
        c = self._teachers
        excess = [((c - j) * values[j] - j * rests[j]) / c for j in range(c + 1)]
        if self.is_balanced and c % 2 == 0:
            excess[c // 2] = arb(0)
        rises = [
            c * (values[j + 1] - values[j] if values[j] < 0.5 else rests[j] - rests[j + 1])
            for j in range(c)
        ]
        excess_rises = [c * (after - before) for before, after in pairwise(excess)]
        return _Polynomials(*map(_weighted, (values, rests, excess, rises, excess_rises)))

    def near_zero(self, y: arb) -> Jet:
        parts, c = self._coefficients(ctx.prec)[2], self._teachers
        return Jet(_at(parts.value, c, y), _at(parts.rest, c, y), _at(parts.slope, c - 1, y))

    def residual(self, y: arb) -> tuple[arb, arb]:
        parts, c = self._coefficients(ctx.prec)[2], self._teachers
        return _at(parts.excess, c, y), _at(parts.excess_slope, c - 1, y)

    def side_at(self, point: Dyadic) -> int | None:
        if point == HALF and self.is_balanced:
            return 0
        with balls.precision(_LEAST_BITS):
            side = balls.sign(self.residual(point.ball)[0])
        is_short = -point.exponent <= _SHORT_BITS
        return self._fine_side(point.exact) if side is None and is_short else side

    def _fine_side(self, y: fmpq) -> int | None:
        """The sign of f(y) - y, where y may be fixed in the limit of large K.

        The coefficients are then 0 or 1 but for tiny amounts. The whole parts are summed exactly,
        so that where they cancel the tiny amounts still decide.
        """
        c, whole, tiny = self._teachers, -y, arb(0)
        values, rests, _ = self._coefficients(_LEAST_BITS)
        with balls.precision(_LEAST_BITS):
            for value, rest, weight in zip(values, rests, bernstein_basis(c, y), strict=True):
                if value < rest:
                    tiny += value * weight
                else:
                    whole, tiny = whole + weight, tiny - rest * weight
            return balls.sign(tiny + whole)

    def is_settled(self, low: Dyadic, high: Dyadic) -> bool:
        """Descartes' rule on the piece. All multipliers are positive, so the balls stay tight."""
        with balls.precision(_LEAST_BITS):
            excess = self._coefficients(_LEAST_BITS)[2].excess
            start, stop = (end.ball / (1 - end.ball) for end in (low, high))
            signs = bernstein_signs(excess, start, stop)
        if len(signs) < 2:
            return bool(signs) and bool(signs[0])
        signs[0], signs[-1] = self.side_at(low), self.side_at(high)
        if None in signs or not any(signs):
            return False
        changes = most_changes(signs)
        return changes == 0 or (changes == 1 and bool(signs[0] and signs[-1]))


def _weighted(coefficients: Sequence[arb]) -> arb_poly:
    n = len(coefficients) - 1
    return arb_poly([math.comb(n, j) * c for j, c in enumerate(coefficients)])


def _at(polynomial: arb_poly, degree: int, y: arb) -> arb:
    rest = 1 - y
    return polynomial(y / rest) * balls.power(rest, degree)
