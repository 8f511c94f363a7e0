"""The map of one community with two grammars, composed from its learner's map F.

Learners hear the share T(x), which rises strictly from T(0) = 0 to T(1) = 1, and a share τ of the
speakers is replaced in a step. So f = (1 - τ)·x + τ·F(T(x)), and f - x = τ·(F(T(x)) - x). F is only
evaluated and bounded, so f is as quick as F at any K.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from flint import arb, fmpq_poly

from analytic.algebra import balls
from analytic.algebra.convert import height_bits, to_ball, to_fmpq, to_fraction
from analytic.algebra.dyadic import Dyadic
from analytic.algebra.real import Real
from analytic.algebra.roots import real_roots
from analytic.models.constants import real_of
from analytic.models.expression import Expr
from analytic.systems.line.curve import Crossing, Crossings, Curve, Jet, Quotient
from analytic.systems.line.interval import Jump
from analytic.systems.line.subdivision import SubdividedCurve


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
    curve = Renewed(learner, teaching, turnover)
    if turnover == 1 and curve._is_neutral:
        return learner
    return (curve.exact or curve) if isinstance(learner, Quotient) else curve


@dataclass(frozen=True)
class Renewed(SubdividedCurve):
    """`learner` is F, `teaching` is T, and `turnover` is τ."""

    learner: Curve
    teaching: Curve
    turnover: Fraction

    @cached_property
    def _is_neutral(self) -> bool:
        """Whether T(x) = x, so that the fixed points are the learner's."""
        return isinstance(self.teaching, Quotient) and bool(self.teaching.excess.is_zero())

    @cached_property
    def mirrored(self) -> Renewed:
        return Renewed(self.learner.mirrored, self.teaching.mirrored, self.turnover)

    @property
    def direction(self) -> int | None:
        """The speakers who remain can make f rise where F falls."""
        own = self.learner.direction
        return own if own == 1 or self.turnover == 1 else None

    @property
    def size(self) -> tuple[int, int]:
        if not isinstance(self.teaching, Quotient):
            return self.teaching.size
        (degree, bits), (times, more) = self.learner.size, self.teaching.size
        if not self._is_neutral:
            bits += degree * (max(more, self.teaching.bottom.height_bits()) + 2)
        return degree * times + (self.turnover < 1), bits + height_bits(self.turnover)

    def fits(self, bounds: tuple[int, int]) -> bool:
        return self.learner.fits(bounds) and super().fits(bounds)

    def _expand(self) -> Quotient:
        own, turnover = self.learner.exact, to_fmpq(self.turnover)
        assert own is not None and isinstance(self.teaching, Quotient)
        own = own if self._is_neutral else own.after(self.teaching)
        top = fmpq_poly(own.top) * turnover + fmpq_poly(own.bottom).left_shift(1) * (1 - turnover)
        return Quotient.of(top, fmpq_poly(own.bottom), self.direction)

    def _mixed(self, old: arb | int, new: arb) -> arb:
        return to_ball(1 - self.turnover) * old + to_ball(self.turnover) * new

    def _learned(self, y: arb) -> Jet:
        """The jet of F(T(y))."""
        if self._is_neutral:
            return self.learner.near_zero(y)
        return self.learner.following(self.teaching.near_zero(y))

    def near_zero(self, y: arb) -> Jet:
        return Jet(*map(self._mixed, (y, 1 - y, arb(1)), self._learned(y)))

    def residual(self, y: arb) -> tuple[arb, arb]:
        if self._is_neutral:
            value, slope = self.learner.residual(y)
        else:
            jet = self._learned(y)
            value, slope = jet.value - y, jet.slope - 1
        return value * to_ball(self.turnover), slope * to_ball(self.turnover)

    def known_value(self, x: Fraction) -> Fraction | None:
        heard = self.teaching.known_value(x)
        new = None if heard is None else self.learner.known_value(heard)
        return None if new is None else x + self.turnover * (new - x)

    def slopes(self, low: arb, high: arb) -> arb:
        teaching = self.teaching
        least, most = teaching.near_zero(low), teaching.near_zero(high)
        # T rises, so what is heard lies between its values at the ends.
        curve, start, stop = self.learner, least.value, most.value
        if start > 0.5:
            curve, start, stop = curve.mirrored, most.rest, least.rest
        if not (start.is_finite() and stop.is_finite()):
            return arb.nan()
        own = curve.slopes(max(start.lower(), arb(0)), min(stop.upper(), arb(1)))
        return self._mixed(1, own * teaching.slopes(low, high))

    def crossings(self) -> Crossings:
        if not self._is_neutral:
            return super().crossings()
        points, unresolved = self.learner.crossings()
        return Crossings(
            [p._replace(multiplier=self._multiplier(p.value, p.multiplier)) for p in points],
            unresolved,
        )

    def _multiplier(self, point: Real, own: Real | None) -> Real | None:
        """f' at a point, given F' at what is heard there."""
        if own is None:
            return None
        rise: Fraction | None = Fraction(1) if self._is_neutral else None
        if not rise and isinstance(self.teaching, Quotient):
            rise = self.teaching.slope_at(point).rational
        if own.rational is None or rise is None:
            return self.simple_crossing(point, 0, 0).multiplier
        return Real(1 + self.turnover * (own.rational * rise - 1))

    def crossing_at(self, point: Dyadic) -> Crossing:
        share, learner = to_fraction(point.exact), self.learner
        if isinstance(learner, SubdividedCurve) and self.teaching.known_value(share) == share:
            slope = self._multiplier(Real(share), learner.crossing_at(point).multiplier)
            if slope is not None and slope.rational not in (None, 1):
                right = slope.compare(1)
                return Crossing(Real(share), 1, slope, -right, right)
        return super().crossing_at(point)

    @cached_property
    def _samples(self) -> dict[Dyadic, tuple[arb, int | None]]:
        return {}

    def _sample(self, point: Dyadic) -> tuple[arb, int | None]:
        """F(T(x)), and the sign of f(x) - x."""
        if point not in self._samples:
            for bits in balls.rising(64 + 2 * point.mantissa.bit_length(), 1 << 9):
                with balls.precision(bits):
                    value = self._learned(point.ball).value
                    side = balls.sign(value - point.ball)
                if side is not None:
                    break
            else:
                share = to_fraction(point.exact)
                if (known := self.known_value(share)) is not None:
                    side = (known > share) - (known < share)
            self._samples[point] = value, side
        return self._samples[point]

    def side_at(self, point: Dyadic) -> int | None:
        return self._sample(point)[1]

    def is_settled(self, low: Dyadic, high: Dyadic) -> bool:
        left, right = self._sample(low)[0], self._sample(high)[0]
        if self.learner.direction == -1:
            return True
        if self.learner.direction == 1 and (left > high.ball or right < low.ball):
            return True
        with balls.precision(64 + 2 * max(low.mantissa, high.mantissa).bit_length()):
            slope = (self.slopes(low.ball, high.ball) - 1) / to_ball(self.turnover)
            # The mean value theorem, on the half of the piece next to each end.
            change = slope * ((high.ball - low.ball) / 2).union(arb(0))
            sides = {balls.sign(left - low.ball + change), balls.sign(right - high.ball - change)}
            return bool(balls.sign(slope)) or sides in ({1}, {-1})
