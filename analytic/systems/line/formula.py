"""A typed map with functions or real exponents, which is bounded piece by piece."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from flint import arb, ctx

from analytic.algebra import balls
from analytic.algebra.convert import height_bits, to_fraction
from analytic.algebra.dyadic import HALF, ZERO, Dyadic
from analytic.algebra.real import Real
from analytic.models.constants import ball_of, exactly_at, fraction_of, real_of, sign_of, simplified
from analytic.models.expression import Expr, Number
from analytic.models.germs import MAX_DERIVATIVE, Beside, slope_at_zero
from analytic.models.polynomials import slope_of, tidied
from analytic.models.positivity import Margin, X, fault
from analytic.models.spans import UNITY, Span, span
from analytic.size_limits import NO_POLYNOMIAL
from analytic.systems.line.curve import Crossing, Jet, Quotient
from analytic.systems.line.subdivision import SubdividedCurve

_HALF = Fraction(1, 2)
#: The longest share at which an exact value is looked for.
_EXACT_BITS = 2_000


@dataclass(frozen=True)
class FormulaCurve(SubdividedCurve):
    """`f` is a formula in x alone, which is known to take [0, 1] into itself."""

    f: Expr

    @cached_property
    def _parts(self) -> tuple[Expr, Expr, Expr]:
        """f, 1 - f and f', each written so that it keeps its digits near 0."""
        return tidied(self.f), tidied(1 - self.f), slope_of(tidied(self.f))

    @cached_property
    def _gap(self) -> Expr:
        return tidied(self.f - X)

    @cached_property
    def mirrored(self) -> FormulaCurve:
        return FormulaCurve(1 - self.f.substitute({"x": 1 - X}))

    @property
    def size(self) -> tuple[int, int]:
        return NO_POLYNOMIAL, NO_POLYNOMIAL

    def _expand(self) -> Quotient:
        raise AssertionError("no bound on size admits this curve")

    @cached_property
    def direction(self) -> int | None:
        slope = self._parts[2]
        return next((s for s in (1, -1) if not fault(Margin(s * slope, False), None, 200)), None)

    def known_value(self, x: Fraction) -> Fraction | None:
        value = exactly_at(self.f, x=x) if height_bits(x) <= _EXACT_BITS else None
        return None if value is None else fraction_of(value)

    def near_zero(self, y: arb) -> Jet:
        if y.is_zero():
            start = exactly_at(self.f, x=Fraction(0))
            assert start is not None
            start = simplified(start)
            return Jet(ball_of(start), ball_of(1 - start), slope_at_zero(self._parts[0]))
        jet = Jet(*(ball_of(part, x=y) for part in self._parts))
        if all(part.is_finite() for part in jet) or not (y.mid() >= 0 and y < 1):
            return jet
        values, slopes = self.over(y.lower().max(arb(0)), y.upper())
        if y > 0:
            return Jet(values.ball, (UNITY - values).ball, slopes.ball)
        # Below 0, where the formula has no value, its tangent stands in for it.
        value, rest, _ = self.near_zero(arb(0))
        return Jet(value + slopes.ball * y, rest - slopes.ball * y, slopes.ball)

    def over(self, low: arb, high: arb) -> tuple[Span, Span]:
        """Bounds on f and on f' between two shares."""
        shares = Span.of(low, high) & Span(arb(0), arb(1))
        value, rest, slopes = (span(part, {"x": shares}) for part in self._parts)
        values = value & (UNITY - rest) & Span(arb(0), arb(1))
        if shares.low.is_zero():
            beside = Beside(shares.high, {})
            slopes &= beside.bounds(beside.germ(self._parts[2]))
        elif shares.low == shares.high:
            # A span holds only the slopes that exist. At a corner it must take in both sides.
            slopes = span(self._parts[2], {"x": Span.of(shares.low * arb(1, (1, -ctx.prec)))})
        ends = [span(self._parts[0], {"x": Span.of(end)}) for end in (shares.low, shares.high)]
        if slopes.sign:
            return values & Span.of(*(e.low for e in ends), *(e.high for e in ends)), slopes
        return values & (ends[0] + slopes * (shares - Span.of(shares.low))), slopes

    def slopes(self, low: arb, high: arb) -> arb:
        return self.over(low, high)[1].ball

    def heights(self, low: arb, high: arb) -> tuple[arb, arb]:
        values = self.over(low, high)[0]
        return max(values.low, arb(0)), min(values.high, arb(1))

    def moves_one_way(self, high: arb) -> bool:
        return self.side_at(ZERO) == 0 and bool(self.side_beside(Fraction(0), 1, high))

    def side_at(self, point: Dyadic) -> int | None:
        if point in (ZERO, HALF):
            return self._sides[point == HALF]
        for bits in balls.rising(_bits(point), 1 << 9):
            with balls.precision(bits):
                if side := balls.sign(ball_of(self._gap, x=point.ball)):
                    return side
        return None

    @cached_property
    def _sides(self) -> list[int | None]:
        gaps = (exactly_at(self.f - X, x=share) for share in (Fraction(0), _HALF))
        return [None if gap is None else sign_of(gap) for gap in gaps]

    def is_settled(self, low: Dyadic, high: Dyadic) -> bool:
        with balls.precision(max(_bits(low), _bits(high))):
            if low == ZERO and self.side_at(low) == 0:
                return self.moves_one_way(high.ball)
            shares, (values, slopes) = Span.of(low.ball, high.ball), self.over(low.ball, high.ball)
            if (values - shares).sign or (slopes - UNITY).sign:
                return True
            width = (shares - Span.of(low.ball)).high
            if high == HALF and self.side_at(high) == 0:
                return bool(self.side_beside(_HALF, -1, width))
            middle = shares.ball.mid()
            offsets, centre = shares - Span.of(middle), {"x": Span.of(middle)}
            # Taylor's theorem, which needs far fewer pieces where f stays near the diagonal.
            slope = slope_of(self._gap)
            excess = slopes - UNITY
            if slopes.is_finite and (bend := span(slope_of(slope), {"x": shares})).is_finite:
                excess &= span(slope, centre) + bend * offsets
            return bool(excess.sign or (span(self._gap, centre) + excess * offsets).sign)

    def side_beside(self, share: Fraction, way: int, width: arb) -> int:
        """The sign of f(x) - x from just beside a share to `width` from it, or 0 if unknown."""
        gap = tidied(self._gap.substitute({"x": Number(share) + way * X}))
        with balls.precision(256):
            return Beside(width, {}).sign(gap)

    def simple_crossing(self, point: Real, left: int, right: int) -> Crossing:
        slope = None if point.rational is None else exactly_at(self._parts[2], x=point.rational)
        if slope is None or sign_of(slope - 1) not in (1, -1):
            return super().simple_crossing(point, left, right)
        return Crossing(point, 1, real_of(slope), left, right)

    def crossing_at(self, point: Dyadic) -> Crossing:
        share = to_fraction(point.exact)
        with balls.precision(256):
            beside = Beside(arb((1, -64)), {})
            ways = (1, -1) if share else (1,)
            shifted = (tidied(self._parts[2].substitute({"x": share + way * X})) for way in ways)
            germs = list(map(beside.germ, shifted))
            sides = [self.side_beside(share, way, beside.width) for way in ways]
        right, left = sides[0], sides[1] if share else -sides[0]
        if all(germ.order_sign < 0 < germ.factor.sign for germ in germs) and right > 0 > left:
            return Crossing(Real(share), None, None, left, right)
        slope = germs[0].start
        has_limits = all(germ.order_sign > 0 and germ.factor.is_finite for germ in germs)
        if not has_limits or sign_of(germs[-1].start - slope) != 0:
            # At 1/2 the two sides may have different slopes.
            return Crossing(Real(share), None, None, 0, 0) if share else super().crossing_at(point)
        if side := sign_of(slope - 1):
            return Crossing(Real(share), 1, real_of(slope), -side, side)
        if side is None or not (left and right):
            return Crossing(Real(share), None, None, 0, 0)
        return Crossing(Real(share), self._multiplicity(share), Real.of(1), left, right)

    def _multiplicity(self, share: Fraction) -> int | None:
        """The order of the first derivative of f(x) - x that does not vanish at a share."""
        derivative = self._gap
        for order in range(1, MAX_DERIVATIVE + 1):
            derivative = slope_of(derivative)
            value = exactly_at(derivative, x=share)
            if value is None or (side := sign_of(value)) is None:
                return None
            if side:
                return order
        return None


def _bits(point: Dyadic) -> int:
    """Enough for a formula in which a few orders cancel."""
    return 96 + 2 * point.mantissa.bit_length() + min(4 * abs(point.magnitude), 8_192)
