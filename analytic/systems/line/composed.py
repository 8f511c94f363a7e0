"""Several curves one after another, whose fixed points are found without expanding them.

Each curve is only evaluated and bounded, so the whole is as quick as its parts at any K.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce

from flint import arb

from analytic.algebra import balls
from analytic.algebra.convert import height_bits, to_fraction
from analytic.algebra.dyadic import ZERO, Dyadic
from analytic.algebra.real import Real
from analytic.systems.line.curve import AFFORDABLE, Crossing, Curve, Jet, Quotient
from analytic.systems.line.subdivision import SubdividedCurve
from analytic.systems.line.tallied import TallyCurve

#: An exact orbit is given up at this length, or at four times that of its start.
_ORBIT_BITS = 512


@dataclass(frozen=True)
class Composed(SubdividedCurve):
    """The first of `curves` is applied first."""

    curves: tuple[Curve, ...]
    #: The highest degree that is expanded.
    max_degree: int = AFFORDABLE[0]

    def near_zero(self, y: arb) -> Jet:
        return reduce(lambda jet, curve: curve.following(jet), self.curves, Jet(y, 1 - y, arb(1)))

    @cached_property
    def mirrored(self) -> Composed:
        return Composed(tuple(curve.mirrored for curve in self.curves), self.max_degree)

    @cached_property
    def direction(self) -> int | None:
        return math.prod(curve.direction or 0 for curve in self.curves) or None

    @cached_property
    def size(self) -> tuple[int, int]:
        degree, bits = self.curves[0].size
        for own, more in (curve.size for curve in self.curves[1:]):
            degree, bits = degree * own, more + own * (bits + 1)
        return degree, bits

    def fits(self, bounds: tuple[int, int]) -> bool:
        is_small = self.size[0] <= self.max_degree and super().fits(bounds)
        return is_small and all(curve.fits(bounds) for curve in self.curves)

    def _expand(self) -> Quotient:
        exact = [own for curve in self.curves if (own := curve.exact) is not None]
        assert len(exact) == len(self.curves)
        whole = reduce(lambda inner, outer: outer.after(inner), exact)
        return replace(whole, known_direction=self.direction)

    def _orbit(self, x: Fraction) -> list[Fraction] | None:
        orbit, most = [x], max(_ORBIT_BITS, 4 * height_bits(x))
        for curve in self.curves:
            if height_bits(orbit[-1]) > most or (image := curve.known_value(orbit[-1])) is None:
                return None
            orbit.append(image)
        return orbit

    def known_value(self, x: Fraction) -> Fraction | None:
        orbit = self._orbit(x)
        return orbit[-1] if orbit else None

    def simple_crossing(self, point: Real, left: int, right: int) -> Crossing:
        # A falling map has one fixed point whatever its slope, so that may lie at a corner.
        jets = (self.jet(point, bits) for bits in (128, 8192))
        if self.direction == -1 and not any(jet.slope.is_finite() for jet in jets):
            return Crossing(point, None, None, left, right)
        orbit = None if point.rational is None else self._orbit(point.rational)
        exact = [curve for curve in self.curves if isinstance(curve, Quotient)]
        if orbit is None or len(exact) < len(self.curves):
            return super().simple_crossing(point, left, right)
        slopes = (c.slope_at(Real(x)).rational or 0 for c, x in zip(exact, orbit, strict=False))
        return Crossing(point, 1, Real.of(math.prod(slopes)), left, right)

    def crossing_at(self, point: Dyadic) -> Crossing:
        """Where every curve fixes the point, the multiplier is the product of their own."""
        share = to_fraction(point.exact)
        if all(curve.known_value(share) == share for curve in self.curves[:-1]):
            slopes = [_rational_slope(curve, point) for curve in self.curves]
            if None not in slopes and (slope := math.prod(s or 0 for s in slopes)) != 1:
                right = 1 if slope > 1 else -1
                return Crossing(Real(share), 1, Real.of(slope), -right, right)
        return super().crossing_at(point)

    def _bits(self, *points: Dyadic) -> int:
        """A tally sums positive terms. Other curves may lose bits as their terms cancel."""
        degrees = [curve.size[0] for curve in self.curves if not isinstance(curve, TallyCurve)]
        lost = 2 * min(max(degrees, default=0), 200) + 3 * len(self.curves)
        return 64 + lost + 2 * max(point.mantissa.bit_length() for point in points)

    @cached_property
    def _samples(self) -> dict[Dyadic, tuple[arb, int | None]]:
        return {}

    def _sample(self, point: Dyadic) -> tuple[arb, int | None]:
        """f(x), and the sign of f(x) - x."""
        if point not in self._samples:
            for bits in balls.rising(self._bits(point), 1 << 9):
                with balls.precision(bits):
                    value = self.near_zero(point.ball).value
                    if (side := balls.sign(value - point.ball)) is not None:
                        break
            else:
                share = to_fraction(point.exact)
                if (known := self.known_value(share)) is not None:
                    side = (known > share) - (known < share)
            self._samples[point] = value, side
        return self._samples[point]

    def side_at(self, point: Dyadic) -> int | None:
        return self._sample(point)[1]

    def _through(self, low: arb, high: arb) -> list[tuple[arb, arb, arb]]:
        """For each curve, bounds on its argument and a ball around its slope there."""
        found: list[tuple[arb, arb, arb]] = []
        for place, curve in enumerate(self.curves):
            if place:
                low, high = _heights(self.curves[place - 1], *found[-1])
            slope = (
                curve.mirrored.slopes(1 - high, 1 - low) if low > 0.5 else curve.slopes(low, high)
            )
            found.append((low, high, slope))
        return found

    def slopes(self, low: arb, high: arb) -> arb:
        return math.prod((slope for _, _, slope in self._through(low, high)), start=arb(1))

    def is_settled(self, low: Dyadic, high: Dyadic) -> bool:
        left, right = self._sample(low)[0], self._sample(high)[0]
        if self.direction == -1 or (self.direction and (left > high.ball or right < low.ball)):
            return True
        with balls.precision(self._bits(low, high)):
            steps, last = self._through(low.ball, high.ball), self.curves[-1]
            is_iterate = all(curve is last for curve in self.curves)
            if low == ZERO and is_iterate and last.moves_one_way(max(top for _, top, _ in steps)):
                return True
            slope = math.prod((slope for _, _, slope in steps), start=arb(1)) - 1
            # The mean value theorem, on the half of the piece next to each end.
            change = slope * ((high.ball - low.ball) / 2).union(arb(0))
            sides = {balls.sign(left - low.ball + change), balls.sign(right - high.ball - change)}
            if balls.sign(slope) or sides in ({1}, {-1}):
                return True
            least, most = (left, right) if self.direction else _heights(last, *steps[-1])
            return least > high.ball or most < low.ball


def _heights(curve: Curve, low: arb, high: arb, slope: arb) -> tuple[arb, arb]:
    """Exact bounds on a curve between two points, given a ball around its slope there."""
    if curve.direction or balls.sign(slope):
        values = [curve.near_zero(end).value for end in (low, high)]
    else:
        middle = ((low + high) / 2).mid()
        values = [curve.near_zero(middle).value + slope * (low - middle).union(high - middle)]
    if not all(value.is_finite() for value in values):
        return curve.heights(low, high)
    least, most = min(v.lower() for v in values), max(v.upper() for v in values)
    return max(least, arb(0)), min(most, arb(1))


def _rational_slope(curve: Curve, point: Dyadic) -> Fraction | None:
    """The slope at 0 or 1/2, which the curve fixes, if it is known to be a fraction."""
    if isinstance(curve, Quotient):
        return curve.slope_at(Real(to_fraction(point.exact))).rational
    slope = curve.crossing_at(point).multiplier if isinstance(curve, SubdividedCurve) else None
    return None if slope is None else slope.rational
