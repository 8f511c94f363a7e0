"""The map of one community with two grammars, composed from its learner's map F.

Learners hear the share T(x), which rises strictly from T(0) = 0 to T(1) = 1, and a share τ of the
speakers is replaced in a step. So f = (1 - τ)·x + τ·F(T(x)), and f - x = τ·(F(T(x)) - x). The fixed
points are therefore those of F(T(x)).
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from flint import arb, fmpq_poly

from analytic.algebra.convert import height_bits, to_ball, to_fmpq
from analytic.algebra.real import Real
from analytic.algebra.roots import real_roots
from analytic.models.constants import real_of
from analytic.models.expression import Expr
from analytic.systems.line.composed import Composed
from analytic.systems.line.curve import Crossing, Crossings, Curve, Jet, Quotient, Slope
from analytic.systems.line.interval import Jump
from analytic.systems.line.switching import FavouredSwitching, Switching


def renewed(
    learner: Curve | Jump, teaching: Curve, turnover: Fraction, inverse: Callable[[Fraction], Expr]
) -> Curve | Jump:
    """The map f, from F, T, τ and the inverse of T."""
    if isinstance(learner, Jump):
        assert isinstance(learner.at, Fraction)
        if isinstance(teaching, Quotient):
            at = to_fmpq(learner.at)
            ((root, _),) = real_roots(teaching.top * at.q - teaching.bottom * at.p, 0, 1)
        else:
            root = real_of(inverse(learner.at))
        return replace(
            learner, at=root if root.rational is None else root.rational, kept=1 - turnover
        )
    is_neutral = isinstance(teaching, Quotient) and teaching.excess.is_zero()
    is_switching = isinstance(learner, Switching) and isinstance(teaching, Quotient)
    kind = FavouredSwitching if is_switching else Composed
    learned = learner if is_neutral else kind((teaching, learner))
    curve = learned if turnover == 1 else Renewed(learned, turnover)
    return (curve.exact or curve) if isinstance(learner, Quotient) else curve


@dataclass(frozen=True)
class Renewed(Curve):
    """`learned` is F(T(x)), and `turnover` is τ, which is below 1."""

    learned: Curve
    turnover: Fraction

    @cached_property
    def mirrored(self) -> Renewed:
        return Renewed(self.learned.mirrored, self.turnover)

    @property
    def direction(self) -> int | None:
        """The speakers who remain can make f rise where F falls."""
        return 1 if self.learned.direction == 1 else None

    @property
    def size(self) -> tuple[int, int]:
        degree, bits = self.learned.size
        return degree + 1, bits + height_bits(self.turnover)

    def fits(self, bounds: tuple[int, int]) -> bool:
        return self.learned.fits(bounds) and super().fits(bounds)

    def _expand(self) -> Quotient:
        own, turnover = self.learned.exact, to_fmpq(self.turnover)
        assert own is not None
        top = fmpq_poly(own.top) * turnover + fmpq_poly(own.bottom).left_shift(1) * (1 - turnover)
        return Quotient.of(top, fmpq_poly(own.bottom), self.direction)

    def _mixed(self, old: arb | int, new: arb) -> arb:
        return to_ball(1 - self.turnover) * old + to_ball(self.turnover) * new

    def near_zero(self, y: arb) -> Jet:
        return Jet(*map(self._mixed, (y, 1 - y, arb(1)), self.learned.near_zero(y)))

    def residual(self, y: arb) -> tuple[arb, arb]:
        value, slope = self.learned.residual(y)
        return value * to_ball(self.turnover), slope * to_ball(self.turnover)

    def known_value(self, x: Fraction) -> Fraction | None:
        new = self.learned.known_value(x)
        return None if new is None else x + self.turnover * (new - x)

    def slopes(self, low: arb, high: arb) -> arb:
        return self._mixed(1, self.learned.slopes(low, high))

    def crossings(self) -> Crossings:
        points, unresolved = self.learned.crossings()
        return Crossings([p._replace(multiplier=self._multiplier(p)) for p in points], unresolved)

    def _multiplier(self, point: Crossing) -> Real | None:
        """f' at a fixed point of F(T(x))."""
        if (own := point.multiplier) is None:
            return None
        if own.rational is None:
            return Real(source=Slope(self, point.value))
        return Real(1 + self.turnover * (own.rational - 1))
