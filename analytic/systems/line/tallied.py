"""What is known exactly about a tally learner's map: its shape, and its polynomial.

A tally whose values are all numbers has far quicker routes to its polynomial than the general one
in `systems.expansion`. `forms.places` defines the places in which a tally is counted.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from operator import mul
from typing import Any, Self

from flint import fmpq, fmpq_poly, fmpz, fmpz_poly

from analytic.algebra.bernstein import from_bernstein
from analytic.algebra.convert import over_one_denominator, to_polynomial
from analytic.forms.places import Tally
from analytic.progress import counted
from analytic.systems.line.curve import Quotient
from analytic.systems.line.subdivision import SubdividedCurve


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
