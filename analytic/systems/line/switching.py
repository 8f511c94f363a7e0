"""An online learner with two states and fresh teachers, at any K.

It leaves grammar 1 with chance A(x) and enters it with chance B(x), both linear. With σ = A + B,
λ = 1 - σ and a first guess s,

    f = B/σ + (s - B/σ)·λ^K,    so    σ·(f - x) = Q + L·λ^K,

where Q = B - xσ and L = sσ - B. The slope of Q / (L·λ^K) has the numerator
W = (Q'L - QL')·λ - K·Q·L·λ'. So between neighbouring roots of Q, L, λ and W that quotient is
strictly monotone, and there is at most one fixed point, a simple one.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from flint import arb, arb_poly, ctx, fmpq_poly

from analytic.algebra import balls
from analytic.algebra.brackets import Bracket
from analytic.algebra.convert import height_bits, to_ball, to_fmpq, to_fraction, to_polynomial
from analytic.algebra.dyadic import Dyadic
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.algebra.roots import real_roots
from analytic.algebra.sources import Root
from analytic.errors import Undecided
from analytic.systems.line.curve import Crossing, Crossings, Curve, Jet, Quotient

_MAX_POWER_BITS = 100_000


class _Factors(NamedTuple):
    A: fmpq_poly
    B: fmpq_poly
    total: fmpq_poly
    memory: fmpq_poly
    Q: fmpq_poly
    L: fmpq_poly


@dataclass(frozen=True)
class Switching(Curve):
    """`leave` and `enter` are A and B at x = 0 and at x = 1."""

    cheap = (128, 120_000)

    guess: Fraction
    leave: tuple[Fraction, Fraction]
    enter: tuple[Fraction, Fraction]
    K: int

    @cached_property
    def parts(self) -> _Factors:
        """Where σ vanishes at an end, A, B and σ are given without that common factor."""
        A, B = (to_polynomial([at_0, at_1 - at_0]) for at_0, at_1 in (self.leave, self.enter))
        memory, guess = 1 - A - B, to_fmpq(self.guess)
        if A.is_zero() and B.is_zero():
            A, B = fmpq_poly([1 - guess]), fmpq_poly([guess])
        common = A.gcd(B)
        common *= ((A + B) // common)(0)
        A, B = A // common, B // common
        return _Factors(A, B, A + B, memory, B - (A + B).left_shift(1), guess * (A + B) - B)

    @cached_property
    def mirrored(self) -> Switching:
        return Switching(1 - self.guess, self.enter[::-1], self.leave[::-1], self.K)

    @property
    def direction(self) -> int | None:
        """Couple two learners: while λ >= 0, the one in grammar 1 is never behind the other."""
        if min(self.parts.memory(0), self.parts.memory(1)) < 0:
            return None
        gain, loss = self.enter[1] - self.enter[0], self.leave[1] - self.leave[0]
        return 1 if gain >= 0 >= loss else -1 if gain <= 0 <= loss else None

    @property
    def bends_one_way(self) -> bool:
        """The second derivative of L·λ^K is λ^(K - 2) times a line. The constant Q'' may outweigh
        it, and the size of a line is greatest at an end."""
        K, (_, _, _, memory, Q, L) = self.K, self.parts
        line = K * memory[1] * (2 * L[1] * memory + (K - 1) * memory[1] * L)
        with balls.precision(64):
            size, kept = (arb(max(abs(p(0)), abs(p(1)))) for p in (line, memory))
            return K > 2 and bool(size * balls.power(kept, K - 2) < arb(2 * abs(Q[2])))

    @cached_property
    def size(self) -> tuple[int, int]:
        memory = self.parts.memory
        bits = max(memory.numer().height_bits(), memory.denom().bit_length())
        return (self.K, self.K * bits + 1) if memory.degree() == 1 else (1, self.K * (bits - 1) + 1)

    def _expand(self) -> Quotient:
        parts = self.parts
        f = (parts.B + parts.L * parts.memory**self.K) // parts.total
        return Quotient.of(f, direction=self.direction)

    @cached_property
    def _ball_parts(self) -> dict[int, list[arb_poly]]:
        return {}

    def _terms(self, y: arb) -> tuple[arb, ...]:
        """A, B, Q and L over σ; λ^K and 1 - λ^K; the slopes of B/σ and Q/σ; the slope of λ^K."""
        parts = self.parts
        if ctx.prec not in self._ball_parts:
            cross = parts.B.derivative() * parts.total - parts.B * parts.total.derivative()
            more = [cross, cross - parts.total**2, 1 - parts.memory, parts.memory.derivative()]
            self._ball_parts[ctx.prec] = [arb_poly(p) for p in (*parts, *more)]
        A, B, total, memory, Q, L, rise, surplus, loss, drift = (
            p(y) for p in self._ball_parts[ctx.prec]
        )
        almost = balls.power(memory, self.K - 1)
        kept = almost * memory
        lost = -(self.K * (-loss).log1p()).expm1() if loss < 0.5 else 1 - kept
        slopes = rise / (total * total), surplus / (total * total), self.K * almost * drift
        return A / total, B / total, Q / total, L / total, kept, lost, *slopes

    def near_zero(self, y: arb) -> Jet:
        with balls.precision(ctx.prec + self.K.bit_length()):
            A, B, _, L, kept, lost, rise, _, fading = self._terms(y)
            guess, other = to_ball(self.guess), to_ball(1 - self.guess)
            return Jet(guess * kept + B * lost, other * kept + A * lost, rise * lost + L * fading)

    def residual(self, y: arb) -> tuple[arb, arb]:
        with balls.precision(ctx.prec + self.K.bit_length()):
            _, _, Q, L, kept, _, rise, surplus, fading = self._terms(y)
            return Q + L * kept, surplus - rise * kept + L * fading

    def known_value(self, x: Fraction) -> Fraction | None:
        _, B, total, memory, _, L = (p(to_fmpq(x)) for p in self.parts)
        if L and (height_bits(to_fraction(memory)) - 1) * self.K > _MAX_POWER_BITS:
            return None
        return to_fraction((B + (L and L * memory**self.K)) / total)

    def crossings(self) -> Crossings:
        try:
            return Crossings(self._crossings())
        except Undecided:
            return Crossings([], (Interval(Real.of(0), Real.of(1)),))

    def _crossings(self) -> list[Crossing]:
        _, _, _, memory, Q, L = self.parts
        cross = Q.derivative() * L - Q * L.derivative()
        W = cross * memory - self.K * Q * L * memory.derivative()
        marks = [Real.of(Fraction(k, 2)) for k in range(3)]
        for polynomial in filter(None, (L, memory, Q, W)):
            marks += [root for root, _ in real_roots(polynomial, 0, 1) if root not in marks]
        marks.sort()
        sides = [self._sides(mark) for mark in marks]
        count = sum(before[1] != after[0] for before, after in pairwise(sides))
        on_marks = [
            self.simple_crossing(mark, *side)
            for mark, side in zip(marks, sides, strict=True)
            if side[0] != side[1]
        ]
        # A fixed mark is 0, 1/2, 1 or a root of L or λ, and so rational. Any `count` sign
        # changes between other points then isolate the remaining fixed points.
        fixed = {share for point in on_marks if (share := point.value.rational) is not None}
        known = {Fraction(k, 2): sides[marks.index(Real(Fraction(k, 2)))][0] for k in range(3)}
        known |= dict.fromkeys(fixed, 0)
        for bits in (0, 8, 32, 128, 512, 2048):
            near = {end for mark in marks if bits for end in _around(mark, bits) if 0 <= end <= 1}
            known |= {point: self._side(Real(point)) for point in near - known.keys()}
            signs = sorted(known.items())
            found = [self._between(*a, *b) for a, b in pairwise(signs) if a[1] * b[1] < 0]
            if len(found) == count:
                return sorted(on_marks + found, key=lambda point: point.value)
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
            _, _, _, memory, Q, L = self.parts
            first, second = point.sign_of(Q), point.sign_of(L) * point.sign_of(memory) ** self.K
            if first * second >= 0:
                return first or second
        for bits in balls.rising(32, 1 << 13):
            with balls.precision(bits):
                if side := balls.sign(self.residual(point.ball(bits))[part]):
                    return side
            if part == 0 and (x := point.rational) is not None and self.known_value(x) == x:
                return 0
        raise Undecided("a fixed point may be a double one.")

    def _sides(self, mark: Real) -> tuple[int, int]:
        """The signs of f - x just left and right of a mark."""
        if side := self._side(mark):
            return side, side
        right = self._side(mark, part=1)
        return -right, right


def _around(mark: Real, bits: int) -> list[Fraction]:
    """Dyadic fractions on both sides of a mark."""
    scaled = math.floor(to_fraction(mark.ball(bits + 8).mid().fmpq()) * 2**bits)
    return [Fraction(scaled - 1, 2**bits), Fraction(scaled + 2, 2**bits)]


def _dyadic(value: Fraction) -> Dyadic:
    return Dyadic(value.numerator, 1 - value.denominator.bit_length())
