"""The fixed points of a curve whose f - x is a positive multiple of Q + L·λ^K, at any K.

Q and L are polynomials, and λ is a ratio of two. The slope of Q / (L·λ^K) has the numerator
W = (Q'L - QL')·λ - K·Q·L·λ'. So between neighbouring roots of Q, L, λ and W that quotient is
strictly monotone, and there is at most one fixed point, a simple one.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from flint import fmpq_poly

from analytic.algebra import balls
from analytic.algebra.brackets import Bracket
from analytic.algebra.convert import to_fraction
from analytic.algebra.dyadic import Dyadic
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.algebra.roots import order_at, real_roots
from analytic.algebra.sources import Root
from analytic.errors import Undecided
from analytic.systems.line.curve import Crossing, Crossings, Curve


class Fading(NamedTuple):
    """λ is `memory` over `bottom`, which is positive on [0, 1]."""

    Q: fmpq_poly
    L: fmpq_poly
    memory: fmpq_poly
    bottom: fmpq_poly
    K: int


class FadingCurve(Curve):
    @property
    @abstractmethod
    def fading(self) -> Fading: ...

    @property
    @abstractmethod
    def mirrored(self) -> FadingCurve: ...

    @property
    def _most_bits(self) -> int:
        """Fixed points may be as close as λ^K is small."""
        return min(max(1 << 13, 8 * self.fading.K), 1 << 17)

    def crossings(self) -> Crossings:
        try:
            return Crossings(self._crossings())
        except Undecided:
            return Crossings([], (Interval(Real.of(0), Real.of(1)),))

    def _crossings(self) -> list[Crossing]:
        Q, L, memory, bottom, K = self.fading
        cross = Q.derivative() * L - Q * L.derivative()
        drift = memory.derivative() * bottom - memory * bottom.derivative()
        W = cross * memory * bottom - K * Q * L * drift
        marks = [Real.of(Fraction(k, 2)) for k in range(3)]
        for polynomial in filter(None, (L, memory, Q, W)):
            marks += [root for root, _ in real_roots(polynomial, 0, 1) if root not in marks]
        marks.sort()
        sides = [self._sides(mark) for mark in marks]
        count = sum(before[1] != after[0] for before, after in pairwise(sides))
        on_marks = [
            self.simple_crossing(mark, left, right)
            if times == 1
            else Crossing(mark, times, Real.of(1), left, right)
            for mark, (left, right, times) in zip(marks, sides, strict=True)
            if times
        ]
        # Any `count` sign changes between other points isolate the remaining fixed points.
        fixed = {share: own for own in on_marks if (share := own.value.rational) is not None}
        if len(fixed) < len(on_marks):
            raise Undecided("a fixed point is an irrational zero of both terms.")
        known = {Fraction(k, 2): sides[marks.index(Real(Fraction(k, 2)))][0] for k in range(3)}
        known |= dict.fromkeys(fixed, 0)
        for bits in (0, *(2 << k for k in range(2, self._most_bits.bit_length() - 2, 2))):
            near = {end for mark in marks if bits for end in _around(mark, bits) if 0 <= end <= 1}
            known |= {point: self._side(Real(point)) for point in near - known.keys()}
            signs = sorted(known.items())
            brackets = [(a, b) for a, b in pairwise(signs) if a[1] * b[1] < 0]
            if len(brackets) == count:
                found = fixed | {a[0]: self._between(*a, *b) for a, b in brackets}
                return [found[share] for share in sorted(found)]
        raise Undecided("the fixed points are too close together.")

    def _between(self, low: Fraction, left: int, high: Fraction, right: int) -> Crossing:
        origin, direction = (0, 1) if 2 * high <= 1 else (1, -1)
        ends = (_dyadic(end) for end in sorted(abs(origin - end) for end in (low, high)))
        bracket = Bracket(next(ends), next(ends), rising=right > 0)
        root = Root(self.mirrored if origin else self, bracket, origin, direction)
        return self.simple_crossing(self.root(root), left, right)

    def _side(self, point: Real, part: int = 0) -> int:
        """The sign of f - x, or with part=1 of its slope."""
        if point.rational == 1:
            # A polynomial that vanishes at 0 gives an exact zero, and at 1 only a ball around it.
            return self.mirrored._side(Real.of(0), part) * (1 if part else -1)
        if part == 0:
            # Where one of the two terms vanishes, the other may be too small for a ball to see.
            Q, L, memory, _, K = self.fading
            first, second = point.sign_of(Q), point.sign_of(L) * point.sign_of(memory) ** K
            if first * second >= 0:
                return first or second
        for bits in balls.rising(32, self._most_bits):
            with balls.precision(bits):
                if side := balls.sign(self.residual(point.ball(bits))[part]):
                    return side
            if part == 0 and (x := point.rational) is not None and self.known_value(x) == x:
                return 0
        raise Undecided("a fixed point may be a double one.")

    def _sides(self, mark: Real) -> tuple[int, int, int]:
        """The signs of f - x just left and right of a mark, and how many times it vanishes there.
        If one term vanishes fewer times than the other, it gives all three."""
        if side := self._side(mark):
            return side, side, 0
        Q, L, memory, _, K = self.fading
        terms = [order_at(Q, mark)] if Q else []
        if L and memory:
            (own, sign), (each, other) = order_at(L, mark), order_at(memory, mark)
            terms.append((own + K * each, sign * other**K))
        is_plain = bool(terms) and len(dict(terms)) == len(terms)
        times, right = min(terms) if is_plain else (1, self._side(mark, part=1))
        return right * (-1) ** times, right, times


def _around(mark: Real, bits: int) -> list[Fraction]:
    """Dyadic fractions on both sides of a mark."""
    scaled = math.floor(to_fraction(mark.ball(bits + 8).mid().fmpq()) * 2**bits)
    return [Fraction(scaled - 1, 2**bits), Fraction(scaled + 2, 2**bits)]


def _dyadic(value: Fraction) -> Dyadic:
    return Dyadic(value.numerator, 1 - value.denominator.bit_length())
