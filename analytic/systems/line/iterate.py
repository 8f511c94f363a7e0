"""The n-th iterate of a curve, whose fixed points are found without expanding it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce

from flint import arb

from analytic.algebra import balls
from analytic.algebra.convert import height_bits, to_fraction
from analytic.algebra.dyadic import ZERO, Dyadic
from analytic.algebra.real import Real
from analytic.systems.line.curve import Crossing, Curve, Jet, Quotient
from analytic.systems.line.subdivision import SubdividedCurve

#: An exact orbit is given up at this length, or at four times that of its start.
_ORBIT_BITS = 512
#: The highest degree of an iterate that is expanded.
MAX_DEGREE = 520


@dataclass(frozen=True)
class Iterate(SubdividedCurve):
    curve: Curve
    times: int

    def near_zero(self, y: arb) -> Jet:
        jet = Jet(y, 1 - y, arb(1))
        for _ in range(self.times):
            jet = self.curve.following(jet)
        return jet

    @cached_property
    def mirrored(self) -> Iterate:
        return Iterate(self.curve.mirrored, self.times)

    @property
    def direction(self) -> int | None:
        return self.curve.direction and self.curve.direction**self.times

    @property
    def size(self) -> tuple[int, int]:
        degree, bits = self.curve.size
        return degree**self.times, (bits + 1) * sum(degree**k for k in range(self.times))

    def fits(self, bounds: tuple[int, int]) -> bool:
        return self.size[0] <= MAX_DEGREE and super().fits(bounds) and self.curve.exact is not None

    def _expand(self) -> Quotient:
        once = self.curve.exact
        assert once is not None
        return reduce(lambda inner, _: once.after(inner), range(self.times - 1), once)

    def _orbit(self, x: Fraction) -> list[Fraction] | None:
        orbit, most = [x], max(_ORBIT_BITS, 4 * height_bits(x))
        for _ in range(self.times):
            image = self.curve.known_value(orbit[-1])
            if image is None or height_bits(image) > most:
                return None
            orbit.append(image)
        return orbit

    def known_value(self, x: Fraction) -> Fraction | None:
        orbit = self._orbit(x)
        return orbit[-1] if orbit else None

    def simple_crossing(self, point: Real, left: int, right: int) -> Crossing:
        orbit = None if point.rational is None else self._orbit(point.rational)
        if orbit is None or not isinstance(self.curve, Quotient):
            return super().simple_crossing(point, left, right)
        slopes = (self.curve.slope_at(Real(share)).rational or 0 for share in orbit[:-1])
        return Crossing(point, 1, Real.of(math.prod(slopes)), left, right)

    def _bits(self, *points: Dyadic) -> int:
        lost = min(self.curve.size[0], 200) * 2 + 3 * self.times
        return 64 + lost + 2 * max(point.mantissa.bit_length() for point in points)

    def side_at(self, point: Dyadic) -> int | None:
        for bits in balls.rising(self._bits(point), 1 << 9):
            with balls.precision(bits):
                if (side := balls.sign(self.residual(point.ball)[0])) is not None:
                    return side
        share = to_fraction(point.exact)
        return 0 if self.known_value(share) == share else None

    def is_settled(self, low: Dyadic, high: Dyadic) -> bool:
        with balls.precision(self._bits(low, high)):
            ends, slope = (low.ball, high.ball), arb(1)
            highest = high.ball
            for _ in range(self.times):
                highest = max(highest, ends[1])
                ends, factor = self._image(*ends)
                slope *= factor
            if low == ZERO and self.curve.moves_one_way(highest):
                return True
            if ends[0] > high.ball or ends[1] < low.ball or balls.sign(slope - 1):
                return True
            middle = (low.ball + high.ball) / 2
            spread = (slope - 1) * (high.ball - low.ball) * arb(0, 0.5)
            return bool(balls.sign(self.residual(middle)[0] + spread))

    def _image(self, low: arb, high: arb) -> tuple[tuple[arb, arb], arb]:
        """Bounds on f, and an enclosure of f', between two points."""
        curve, middle = self.curve, ((low + high) / 2).mid()
        offsets = (low - middle).union(high - middle)
        slope = curve.slopes(low, high)
        if curve.direction or balls.sign(slope):
            values = [curve.near_zero(end).value for end in (low, high)]
        else:
            values = [curve.near_zero(middle).value + slope * offsets]
        if not all(value.is_finite() for value in values):
            return curve.heights(low, high), slope
        least, most = min(v.lower() for v in values), max(v.upper() for v in values)
        return (max(least, arb(0)), min(most, arb(1))), slope
