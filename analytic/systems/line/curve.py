"""`Curve`: a continuous map of [0, 1] into itself whose parameters all have values.

Whatever happens near 1 is computed near 0 on the mirrored curve, y -> 1 - f(1 - y), so that a
share keeps its significant digits at both ends.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import ClassVar, NamedTuple

from flint import arb, arb_poly, ctx, fmpq_poly, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.apart import LONG_BITS, apart
from analytic.algebra.bernstein import at_ratio
from analytic.algebra.convert import height_bits, to_ball, to_fmpq, to_fraction
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.algebra.roots import image, nonzero_root, order_at, real_roots, simple_fraction
from analytic.algebra.sources import Root, Source
from analytic.errors import Undecided
from analytic.systems.line.interval import IntervalMap
from analytic.systems.rings import Vector

#: Bounds on degree and on degree × coefficient bits, within which the polynomial can be had.
AFFORDABLE = (2_000, 60_000_000)
_UNIT_BALL = arb(0, 1)
#: A slope is expanded about at least so many points of [0, 1] for each degree.
_CENTRES = 4
_X, _ONE_MINUS_X = fmpz_poly([0, 1]), fmpz_poly([1, -1])


class Jet(NamedTuple):
    """f, 1 - f and f' on a ball."""

    value: arb
    rest: arb
    slope: arb


class Crossing(NamedTuple):
    """A fixed point, with the signs of f(x) - x just left and right of it.

    `multiplicity` and `multiplier` are None where they could not be shown.
    """

    value: Real
    multiplicity: int | None
    multiplier: Real | None
    left: int
    right: int


class Crossings(NamedTuple):
    """Fixed points, ascending, and the stretches that may hide others."""

    points: list[Crossing]
    unresolved: tuple[Interval, ...] = ()


class Curve(IntervalMap):
    """A smooth map of [0, 1]. Subclasses are frozen dataclasses of plain numbers.

    Its *jet* at a share is f, 1 - f and f' there.
    """

    #: Bounds like `AFFORDABLE`, within which the polynomial is the quickest route.
    cheap: ClassVar[tuple[int, int]] = (128, 400_000)

    @abstractmethod
    def near_zero(self, y: arb) -> Jet:
        """The jet at the working precision. It is valid anywhere, and tight for y up to 1/2."""

    @property
    @abstractmethod
    def mirrored(self) -> Curve: ...

    @abstractmethod
    def crossings(self) -> Crossings:
        """The solutions of f(x) = x. The curve must not be the identity."""

    @property
    @abstractmethod
    def direction(self) -> int | None:
        """1 if f is known never to fall, -1 if never to rise, else None."""

    @property
    def bends_one_way(self) -> bool:
        """True only if f - x, times some positive function, is convex or concave on [0, 1]."""
        return False

    @property
    @abstractmethod
    def size(self) -> tuple[int, int]:
        """The degree of the exact polynomial, and about how many bits its coefficients have."""

    @abstractmethod
    def _expand(self) -> Quotient: ...

    def advance(self, shares: Vector) -> tuple[list[arb], arb]:
        """The mean value theorem keeps the ball from growing faster than the map stretches it."""
        end = shares[0] > 0.5
        half, y = self.mirrored if end else self, shares[end]
        near, far, slope = half.near_zero(y.mid())
        error: arb | int = 0
        if not y.is_exact():
            slope = half.near_zero(y).slope
            error = slope * y.rad() * _UNIT_BALL
        value, rest = (far, near) if end else (near, far)
        is_high = value > 0.5
        least = (rest if is_high else value) + error
        return [1 - least, least] if is_high else [least, 1 - least], slope

    def exact_value(self, x: Real, most: int) -> Fraction | None:
        return None if x.rational is None else self.known_value(x.rational)

    def fits(self, bounds: tuple[int, int]) -> bool:
        degree, bits = self.size
        return degree <= bounds[0] and degree * bits <= bounds[1]

    @cached_property
    def exact(self) -> Quotient | None:
        """The same curve as exact polynomials, where that is affordable."""
        is_long = not self.fits((AFFORDABLE[0], LONG_BITS))
        return apart(self._expand, is_long) if self.fits(AFFORDABLE) else None

    def expanded(self) -> fmpz_poly | None:
        return None if self.exact is None else self.exact.excess

    def residual(self, y: arb) -> tuple[arb, arb]:
        """f(y) - y and f'(y) - 1. Curves that can lie next to the diagonal have a better form."""
        jet = self.near_zero(y)
        return jet.value - y, jet.slope - 1

    def following(self, inner: Jet) -> Jet:
        """The jet of this curve after another, from the jet of that one."""
        if inner.value > 0.5:
            rest, value, slope = self.mirrored.near_zero(inner.rest)
        else:
            value, rest, slope = self.near_zero(inner.value)
        return Jet(value, rest, inner.slope * slope)

    def slopes(self, low: arb, high: arb) -> arb:
        """An enclosure of f' between two exact points of [0, 1]."""
        span = low.union(high)
        return self.following(Jet(span, 1 - span, arb(1))).slope

    def heights(self, low: arb, high: arb) -> tuple[arb, arb]:
        """Bounds on f between two exact points, for where its slope has none."""
        return arb(0), arb(1)

    def moves_one_way(self, high: arb) -> bool:
        """True only if 0 is fixed, and f(x) - x has one sign on (0, high]."""
        return False

    def known_value(self, x: Fraction) -> Fraction | None:
        """f(x), where the structure gives it at no cost."""
        return None

    def is_fixed(self, x: Fraction) -> bool | None:
        """Whether f(x) = x, or None if that is too costly to settle."""
        if (value := self.known_value(x)) is not None:
            return value == x
        curve, y = (self, x) if 2 * x <= 1 else (self.mirrored, 1 - x)
        with balls.precision(512):
            side = balls.sign(curve.residual(to_ball(y))[0])
        if side is not None:
            return side == 0
        return None if self.exact is None else self.exact.known_value(x) == x

    def jet(self, x: Real, bits: int) -> Jet:
        """The jet at `x`, with `bits` of working precision."""
        with balls.precision(bits):
            if not x.ball(16) > 0.5:
                return self.near_zero(x.ball(bits))
            rest, value, slope = self.mirrored.near_zero(x.complement.ball(bits))
            return Jet(value, rest, slope)

    def enclose(self, x: Fraction | Real, bits: int) -> Jet:
        """The jet at `x`, each part with relative error under 2^-bits where it is not zero."""
        for working in balls.rising(bits, 1 << 13):
            jet = self.jet(Real.of(x), working)
            if all(balls.is_accurate(part, bits) for part in jet):
                return jet
        # A part that stays a ball around zero is at least tiny.
        # A formula's slope may be infinite, or have no value.
        if jet.value.is_finite() and jet.rest.is_finite():
            return jet
        raise Undecided(f"the map could not be evaluated at {Real.of(x).text(10)}.")

    def simple_crossing(self, point: Real, left: int, right: int) -> Crossing:
        """A fixed point at which f' is known not to be 1."""
        return Crossing(point, 1, Real(source=Slope(self, point)), left, right)

    def root(self, root: Root) -> Real:
        """A fixed point from its bracket, as a fraction if it turns out to be a simple one."""
        if (guess := simple_fraction(root)) is not None:
            share = root.origin + root.direction * guess
            if self.is_fixed(share):
                return Real(share)
        return Real(source=root)


@dataclass(frozen=True)
class Slope(Source):
    """f' at a point."""

    curve: Curve
    point: Real

    def ball(self, bits: int) -> arb:
        try:
            return balls.accurately(lambda b: self.curve.jet(self.point, b).slope, bits, 1 << 13)
        except Undecided:
            # Terms that cancel exactly leave a ball around zero at any precision.
            if self._exact is None:
                raise
            return self._exact.ball(bits)

    def complement(self, bits: int) -> arb:
        upper = self.point.ball(16) > 0.5
        curve = self.curve.mirrored if upper else self.curve
        y = self.point.complement if upper else self.point
        return balls.accurately(lambda b: -curve.residual(y.ball(b))[1], bits, 1 << 13)

    def as_root(self) -> Root | None:
        return nonzero_root(self._exact) if self._exact else None

    @cached_property
    def _exact(self) -> Real | None:
        exact = self.curve.exact
        return None if exact is None else exact.slope_at(self.point)


@dataclass(frozen=True, eq=False)
class Quotient(Curve):
    """The curve top / bottom, where bottom is positive on [0, 1].

    Its polynomials are exact, so algebra decides every question about it.
    """

    top: fmpz_poly
    bottom: fmpz_poly
    #: The direction, where the model's structure has already shown it.
    known_direction: int | None = None

    @classmethod
    def of(
        cls, top: fmpq_poly, bottom: fmpq_poly | None = None, direction: int | None = None
    ) -> Quotient:
        bottom = fmpq_poly([1]) if bottom is None else bottom
        if not bottom.is_one():
            common = top.gcd(bottom)
            common *= (bottom // common)(0)
            top, bottom = top // common, bottom // common
        return cls(top.numer() * bottom.denom(), bottom.numer() * top.denom(), direction)

    @cached_property
    def excess(self) -> fmpz_poly:
        """The numerator of f(x) - x."""
        return self.top - _X * self.bottom

    @cached_property
    def slope(self) -> tuple[fmpz_poly, fmpz_poly]:
        """The numerator and denominator of f'."""
        top, bottom = self.top, self.bottom
        if bottom.degree() == 0:
            return top.derivative(), bottom
        return top.derivative() * bottom - top * bottom.derivative(), bottom * bottom

    @cached_property
    def _balls(self) -> list[arb_poly]:
        polynomials = [self.top, self.bottom - self.top, self.bottom, *self.slope]
        with balls.precision(max(p.height_bits() for p in polynomials) + 64):
            return [arb_poly(p) for p in polynomials]

    def near_zero(self, y: arb) -> Jet:
        top, rest, bottom, rise, run = (p(y) for p in self._balls)
        return Jet(top / bottom, rest / bottom, rise / run)

    def slopes(self, low: arb, high: arb) -> arb:
        """Expanded about a point near the middle, a polynomial of high degree keeps a ball tight.
        Neighbouring stretches share that point, and so the expansion."""
        steps = _CENTRES << self.size[0].bit_length()
        step = (float(low + high) * steps + 1) // 2
        middle, key = arb(step / steps), (step, ctx.prec)
        if key not in self._expansions:
            self._expansions[key] = [p(arb_poly([middle, 1])) for p in self._balls[3:]]
        (rise, run), offsets = self._expansions[key], (low - middle).union(high - middle)
        return rise(offsets) / run(offsets)

    @cached_property
    def _expansions(self) -> dict[tuple[float, int], list[arb_poly]]:
        return {}

    @cached_property
    def mirrored(self) -> Quotient:
        top, bottom = (self.bottom - self.top)(_ONE_MINUS_X), self.bottom(_ONE_MINUS_X)
        return Quotient(top, bottom, self.known_direction)

    @cached_property
    def direction(self) -> int | None:
        rise = self.slope[0]
        if self.known_direction or rise.is_zero():
            return self.known_direction or 1
        if any(times % 2 and 0 < root < 1 for root, times in real_roots(rise, 0, 1)):
            return None
        return order_at(rise, Real.of(0))[1]

    @property
    def size(self) -> tuple[int, int]:
        return max(self.top.degree(), self.bottom.degree()), self.excess.height_bits()

    @property
    def lost_bits(self) -> int:
        """Up to 1/2, the terms of (1 - y)^n can be 3^n times as large as their sum."""
        return 2 * self.slope[0].length()

    @cached_property
    def exact(self) -> Quotient:
        return self

    def _expand(self) -> Quotient:
        return self

    def known_value(self, x: Fraction) -> Fraction:
        point = to_fmpq(x)
        return to_fraction(self.top(point) / self.bottom(point))

    def exact_value(self, x: Real, most: int) -> Fraction | None:
        if x.rational is None:
            # No ball could show that an algebraic share is taken to exactly 0 or 1.
            is_cheap = self.fits(self.cheap) and x.as_root() is not None
            return image(x, self.top, self.bottom).rational if is_cheap else None
        degree, bits = self.size
        is_short = degree * height_bits(x.rational) + bits <= most
        return self.known_value(x.rational) if is_short else None

    def slope_at(self, point: Real) -> Real:
        return image(point, *self.slope)

    def crossings(self) -> Crossings:
        side = order_at(self.excess, Real.of(0))[1]
        return Crossings(crossings_at(real_roots(self.excess, 0, 1), side, self.slope_at))

    def after(self, inner: Quotient) -> Quotient:
        """x -> self(inner(x))."""
        if inner.bottom.degree() == 0:
            argument = fmpq_poly(inner.top) / inner.bottom[0]
            return Quotient.of(fmpq_poly(self.top)(argument), fmpq_poly(self.bottom)(argument))
        parts = ([p[k] for k in range(self.size[0] + 1)] for p in (self.top, self.bottom))
        top, bottom = (fmpq_poly(at_ratio(part, inner.top, inner.bottom)) for part in parts)
        return Quotient.of(top, bottom)


def crossings_at(
    roots: Iterable[tuple[Real, int]], side: int, slope_at: Callable[[Real], Real]
) -> list[Crossing]:
    """All the roots of f(x) - x, given with their multiplicities and its sign just right of 0."""
    points = []
    for root, times in roots:
        left = side * (-1) ** times if root.rational == 0 else side
        side = left * (-1) ** times
        slope = Real.of(1) if times > 1 else slope_at(root)
        points.append(Crossing(root, times, slope, left, side))
    return points
