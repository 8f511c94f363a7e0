"""A tally learner's map: its shape, its exact polynomial, and that in balls for few teachers.

A tally whose values are all numbers has far quicker routes to its polynomial than the general one
in `systems.expansion`. `forms.places` defines the places in which a tally is counted.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise
from operator import mul
from typing import Any, NamedTuple, Self

from flint import arb, arb_poly, ctx, fmpq, fmpq_poly, fmpz, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.apart import LONG_BITS, apart
from analytic.algebra.bernstein import (
    bernstein_basis,
    bernstein_signs,
    from_bernstein,
    most_changes,
)
from analytic.algebra.convert import over_one_denominator, to_ball, to_polynomial
from analytic.algebra.dyadic import HALF, Dyadic
from analytic.forms.places import Tally
from analytic.progress import counted
from analytic.systems.line.curve import Jet, Quotient
from analytic.systems.line.subdivision import SubdividedCurve
from analytic.systems.line.walk import masses


@dataclass(frozen=True)
class TallyCurve(SubdividedCurve):
    """The map of a tally learner. Its subclasses differ in how they sum over the data."""

    tally: Tally

    @cached_property
    def mirrored(self) -> Self:
        return type(self)(self.tally.mirrored())

    @cached_property
    def push(self) -> list[Fraction]:
        """How much likelier grammar 1 is than grammar 2 to move more than 0, 1, ... places."""
        tally = self.tally
        return list(accumulate(b - a for a, b in zip(tally.first, tally.second, strict=True)))[:-1]

    @cached_property
    def direction(self) -> int | None:
        """A monotone rule gives a monotone map if one grammar's moves are stochastically longer."""
        parts = self.push, self.tally.rule.changes
        signs = [{1 if value > 0 else -1 for value in part if value} for part in parts]
        if not all(signs):
            return 1
        return math.prod(s.pop() for s in signs) if max(map(len, signs)) == 1 else None

    @cached_property
    def is_balanced(self) -> bool:
        """Whether exchanging the grammars changes nothing, so that 1/2 is fixed."""
        tally = self.tally
        return tally.first == tally.second[::-1] and tally.rule.is_balanced(tally.last)

    def known_value(self, x: Fraction) -> Fraction | None:
        tally = self.tally
        if x in (0, 1):
            # The speakers of one grammar may be unable to reach the other side of a cut.
            made = [s for s, chance in enumerate(tally.first if x else tally.second) if chance]
            return tally.rule.flat_between(tally.K * made[0], tally.K * made[-1])
        return x if (2 * x == 1 and self.is_balanced) or x == self._kept_prior else None

    @cached_property
    def _kept_prior(self) -> Fraction | None:
        """The prior of a true posterior is fixed, because it is the mean of that posterior."""
        return self.tally.rule.prior_share(self.tally) if self.tally.teachers == 1 else None

    @cached_property
    def size(self) -> tuple[int, int]:
        tally, degree = self.tally, self.tally.teachers or self.tally.K
        per_utterance = (_scale(tally) - 1).bit_length()
        return degree, 2 * degree + tally.K * per_utterance + tally.rule.bits(tally.last)

    def fits(self, bounds: tuple[int, int]) -> bool:
        degree, bits = self.size
        products = degree * self.tally.last * bits if _route(self.tally) is _by_teachers else 0
        return super().fits(bounds) and products <= 40 * bounds[1]

    def _expand(self) -> Quotient:
        return Quotient.of(_route(self.tally)(self.tally), direction=self.direction)


def _route(tally: Tally) -> Callable[[Tally], fmpq_poly]:
    """The function that expands this tally most quickly."""
    if tally.teachers is None and tally.span == 1:
        return _binomial
    if tally.teachers is None and tally.span == 2 and len(tally.rule.varying(tally.last)) == 1:
        return _from_slope
    return _by_teachers


def _chances(tally: Tally) -> list[fmpq]:
    return [tally.rule.chance(place) for place in range(tally.last + 1)]


def _scale(tally: Tally) -> int:
    return math.lcm(*(chance.denominator for chance in tally.first + tally.second))


def _binomial(tally: Tally) -> fmpq_poly:
    """The rule's values are the Bernstein coefficients in the chance of a move."""
    move = to_polynomial([tally.second[1], tally.first[1] - tally.second[1]])
    return from_bernstein(_chances(tally))(move)


def _by_teachers(tally: Tally) -> fmpq_poly:
    """The j-th Bernstein coefficient is the rule's mean when j teachers speak grammar 1."""
    (weights, denominator), scale = over_one_denominator(_chances(tally)), _scale(tally)
    first, second = ([int(c * scale) for c in law] for law in (tally.first, tally.second))
    (sums,) = taught_means(tally, fmpz_poly, first, second, [weights])
    return from_bernstein([*map(fmpq, sums)]) / (denominator * fmpz(scale) ** tally.K)


def taught_means(
    tally: Tally, polynomial: Any, first: list[Any], second: list[Any], rules: list[list[Any]]
) -> Iterator[list[Any]]:
    """Each rule's mean when 0, 1, 2, ... teachers speak grammar 1, in balls or in integers.

    The teachers of grammar 1 are folded into the rule one at a time, so that one factor of
    every product is short.
    """
    teachers = tally.teachers or tally.K
    one, two = (polynomial(law) ** (tally.K // teachers) for law in (first, second))
    laws, block = [two**0], tally.last // teachers
    for _ in range(teachers):
        laws.append(laws[-1] * two)
    for rule in rules:
        backwards, means = polynomial(rule[::-1]), []
        for others in counted("summing over the teachers", range(teachers, -1, -1)):
            last = others * block
            ahead = (backwards[last - place] for place in range(last + 1))
            means.append(sum(map(mul, laws[others].coeffs(), ahead), 0 * backwards[0]))
            if others == 1:  # Only one coefficient of this product is needed.
                ahead = (backwards[block - place] for place in range(block + 1))
                backwards = polynomial([sum(map(mul, one.coeffs(), ahead), 0 * backwards[0])])
            elif others:
                backwards = (backwards * one).truncate(last + 1).right_shift(block)
        yield means


def _from_slope(tally: Tally) -> fmpq_poly:
    """A step's slope has three terms: the first K - 1 moves must end next to the cut."""
    rule, n, scale = tally.rule, tally.K - 1, _scale(tally)
    (cut,) = rule.varying(tally.last)
    law = [
        fmpz_poly([int(b * scale), int((a - b) * scale)])
        for a, b in zip(tally.first, tally.second, strict=True)
    ]
    slope = fmpq_poly()
    for place in range(max(0, cut - 2), min(2 * n, cut) + 1):
        if weight := sum(q[1] * rule.chance(place + s) for s, q in enumerate(law)):
            slope += fmpq_poly(_mass(n, law, place)) * weight
    at_zero = (fmpz_poly([q[0] for q in law]) ** tally.K).right_shift(cut)
    start = at_zero(1) - (1 - rule.chance(cut)) * at_zero[0]
    return ((tally.K * slope).integral() + start) / fmpz(scale) ** tally.K


def _mass(n: int, law: Sequence[fmpz_poly], place: int) -> fmpz_poly:
    """The chance of `place` after n moves: a sum over k double moves, each paired with a stay."""
    if place > n:
        law, place = law[::-1], 2 * n - place
    paired, single, spare = law[0] * law[2], law[1] * law[1], n - place
    total, power, ways = fmpz_poly(), fmpz_poly([1]), fmpz.bin_uiui(n, place)
    for k in range(place // 2 + 1):
        total = total * single + power * ways
        power *= paired
        ways = ways * ((place - 2 * k) * (place - 2 * k - 1)) // ((k + 1) * (spare + k + 1))
    return total * law[1] ** (place % 2) * law[0] ** spare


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
    """With c teachers the map is a polynomial of degree c, whose coefficients are kept as balls.

    Its j-th Bernstein coefficient is the chance of grammar 1 when j of the teachers speak it. This
    curve serves any rule and any moves. Fresh teachers count as K teachers.
    """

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
                    is_long = self.tally.last * bits > LONG_BITS and not self._is_one_sided
                    values, rests = apart(self._sums, is_long)
            with balls.precision(bits + 32):
                self._cache[bits] = values, rests, self._polynomials(values, rests)
        return self._cache[bits]

    @property
    def _is_one_sided(self) -> bool:
        return self.tally.span == 1 and 0 in (*self.tally.first, *self.tally.second)

    def _sums(self) -> tuple[list[arb], list[arb]]:
        tally, places = self.tally, range(self.tally.last + 1)
        favour = tally.rule.balls(places)
        against = tally.rule.opposite(tally.last).balls(places)[::-1]
        if self._is_one_sided:
            return _one_sided_means(tally, favour, against)
        first, second = ([*map(to_ball, law)] for law in (tally.first, tally.second))
        values, rests = taught_means(tally, arb_poly, first, second, [favour, against])
        return values, rests

    def _polynomials(self, values: Sequence[arb], rests: Sequence[arb]) -> _Polynomials:
        c = self.size[0]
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
        parts, c = self._coefficients(ctx.prec)[2], self.size[0]
        return Jet(_at(parts.value, c, y), _at(parts.rest, c, y), _at(parts.slope, c - 1, y))

    def residual(self, y: arb) -> tuple[arb, arb]:
        parts, c = self._coefficients(ctx.prec)[2], self.size[0]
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
        c, whole, tiny = self.size[0], -y, arb(0)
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


def _one_sided_means(
    tally: Tally, favour: Sequence[arb], against: Sequence[arb]
) -> tuple[list[arb], list[arb]]:
    """`taught_means` where one grammar always makes the same move, of 0 or 1 place. The moves of
    the other are then binomial, so no long polynomials need be multiplied."""
    teachers, is_first = tally.teachers or tally.K, 0 in tally.second
    own, steady = (tally.first, tally.second) if is_first else (tally.second, tally.first)
    values, rests = [], []
    for speakers in counted("summing over the teachers", range(teachers + 1)):
        n = speakers * (tally.K // teachers)
        start, law = (tally.K - n) * int(steady[1]), [arb(1)]
        if 0 in own:
            start += n * int(own[1])
        else:
            law = masses(n, list(map(to_ball, own)), 0, n)
        values.append(sum(map(mul, law, favour[start:]), arb(0)))
        rests.append(sum(map(mul, law, against[start:]), arb(0)))
    return (values, rests) if is_first else (values[::-1], rests[::-1])


def _weighted(coefficients: Sequence[arb]) -> arb_poly:
    n = len(coefficients) - 1
    return arb_poly([math.comb(n, j) * c for j, c in enumerate(coefficients)])


def _at(polynomial: arb_poly, degree: int, y: arb) -> arb:
    rest = 1 - y
    return polynomial(y / rest) * balls.power(rest, degree)
