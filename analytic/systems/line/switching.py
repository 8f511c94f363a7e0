"""An online learner with two states and fresh teachers, at any K.

It leaves grammar 1 with chance A(x) and enters it with chance B(x), both linear. With σ = A + B,
λ = 1 - σ and a first guess s,

    f = B/σ + (s - B/σ)·λ^K,    so    σ·(f - x) = Q + L·λ^K,

where Q = B - xσ and L = sσ - B. `fading.py` finds the zeros of such a sum.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, cast

from flint import arb, arb_poly, ctx, fmpq_poly

from analytic.algebra import balls
from analytic.algebra.convert import height_bits, to_ball, to_fmpq, to_fraction, to_polynomial
from analytic.systems.line.composed import Composed
from analytic.systems.line.curve import Crossings, Jet, Quotient
from analytic.systems.line.fading import Fading, FadingCurve

_MAX_POWER_BITS = 100_000


class _Factors(NamedTuple):
    A: fmpq_poly
    B: fmpq_poly
    total: fmpq_poly
    memory: fmpq_poly
    Q: fmpq_poly
    L: fmpq_poly


@dataclass(frozen=True)
class Switching(FadingCurve):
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

    @property
    def fading(self) -> Fading:
        return Fading(self.parts.Q, self.parts.L, self.parts.memory, fmpq_poly([1]), self.K)


@dataclass(frozen=True)
class FavouredSwitching(FadingCurve, Composed):
    """A ratio of polynomials, and then a `Switching`. It can be all but the identity.

    The learner's lines are multiplied by the ratio's denominator, which leaves the same form."""

    @cached_property
    def mirrored(self) -> FavouredSwitching:
        return FavouredSwitching(tuple(curve.mirrored for curve in self.curves))

    @cached_property
    def _heard(self) -> tuple[Fading, fmpq_poly]:
        """The terms of σ·(f - x), and σ."""
        teaching, learner = cast(tuple[Quotient, Switching], self.curves)
        top, bottom, parts = fmpq_poly(teaching.top), fmpq_poly(teaching.bottom), learner.parts
        lines = parts.B, parts.total, parts.memory, parts.L
        B, total, memory, L = (line[0] * bottom + line[1] * top for line in lines)
        return Fading(B - total.left_shift(1), L, memory, bottom, learner.K), total

    @property
    def fading(self) -> Fading:
        return self._heard[0]

    def residual(self, y: arb) -> tuple[arb, arb]:
        (*polynomials, K), divisor = self._heard
        with balls.precision(ctx.prec + K.bit_length()):
            (Q, dQ), (L, dL), (top, dtop), (bottom, dbottom), (total, dtotal) = (
                (arb_poly(p)(y), arb_poly(p.derivative())(y)) for p in (*polynomials, divisor)
            )
            memory = top / bottom
            almost, drift = balls.power(memory, K - 1), (dtop - memory * dbottom) / bottom
            excess = (Q + L * almost * memory) / total
            return excess, (dQ + (dL * memory + K * L * drift) * almost - excess * dtotal) / total

    def crossings(self) -> Crossings:
        found = super().crossings()
        return Composed(self.curves).crossings() if found.unresolved else found
