"""A curve that is given by exact polynomials. Every question about it is decided by algebra."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from operator import mul

from flint import arb, arb_poly, fmpq, fmpq_poly, fmpz_poly

from analytic.algebra.balls import precision
from analytic.algebra.convert import over_one_denominator, to_fmpq, to_fraction
from analytic.algebra.real import Real
from analytic.algebra.roots import image, real_roots
from analytic.systems.line.curve import Crossing, Crossings, Curve, Jet

_X, _ONE_MINUS_X = fmpz_poly([0, 1]), fmpz_poly([1, -1])


@dataclass(frozen=True, eq=False)
class Quotient(Curve):
    """top / bottom, where bottom is positive on [0, 1]."""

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
        with precision(max(p.height_bits() for p in polynomials) + 64):
            return [arb_poly(p) for p in polynomials]

    def near_zero(self, y: arb) -> Jet:
        top, rest, bottom, rise, run = (p(y) for p in self._balls)
        return Jet(top / bottom, rest / bottom, rise / run)

    def _mirrored(self) -> Quotient:
        top, bottom = (self.bottom - self.top)(_ONE_MINUS_X), self.bottom(_ONE_MINUS_X)
        return Quotient(top, bottom, self.known_direction)

    @cached_property
    def direction(self) -> int | None:
        rise = self.slope[0]
        if self.known_direction or rise.is_zero():
            return self.known_direction or 1
        if any(times % 2 and 0 < root < 1 for root, times in real_roots(rise, 0, 1)):
            return None
        return order_at(Real.of(0), rise)[1]

    @property
    def size(self) -> tuple[int, int]:
        return max(self.top.degree(), self.bottom.degree()), self.excess.height_bits()

    @cached_property
    def exact(self) -> Quotient:
        return self

    def _expand(self) -> Quotient:
        return self

    def known_value(self, x: Fraction) -> Fraction:
        point = to_fmpq(x)
        return to_fraction(self.top(point) / self.bottom(point))

    def slope_at(self, point: Real) -> Real:
        return image(point, *self.slope)

    def crossings(self) -> Crossings:
        side, points = order_at(Real.of(0), self.excess)[1], []
        for root, times in real_roots(self.excess, 0, 1):
            flip = (-1) ** times
            left = side * flip if root.rational == 0 else side
            side = left * flip
            multiplier = Real.of(1) if times > 1 else self.slope_at(root)
            points.append(Crossing(root, times, multiplier, left, side))
        return Crossings(points)

    def after(self, inner: Quotient) -> Quotient:
        """x -> self(inner(x))."""
        degree, powers = self.size[0], [fmpz_poly([1])]
        if inner.bottom.degree() == 0:
            argument = fmpq_poly(inner.top) / inner.bottom[0]
            return Quotient.of(fmpq_poly(self.top)(argument), fmpq_poly(self.bottom)(argument))
        for _ in range(degree):
            powers.append(powers[-1] * inner.bottom)
        top = bottom = fmpz_poly()
        for k in range(degree, -1, -1):
            top = top * inner.top + self.top[k] * powers[degree - k]
            bottom = bottom * inner.top + self.bottom[k] * powers[degree - k]
        return Quotient.of(fmpq_poly(top), fmpq_poly(bottom))


def order_at(point: Real, polynomial: fmpz_poly) -> tuple[int, int]:
    """How often a polynomial other than 0 vanishes at `point`, and its sign just to the right."""
    if point.rational == 0:
        order = next(k for k in range(polynomial.length()) if polynomial[k])
        return order, 1 if polynomial[order] > 0 else -1
    order = 0
    while not (side := point.sign_of(polynomial)):
        polynomial, order = polynomial.derivative(), order + 1
    return order, side


def from_bernstein(coefficients: Sequence[fmpq]) -> fmpq_poly:
    """The sum of coefficients[j]·C(n, j)·x^j·(1 - x)^(n - j).

    It is x^n·h(1/x - 1), where h has the weighted coefficients in reverse: one Taylor shift.
    """
    n = len(coefficients) - 1
    binomials = (fmpz_poly([1, 1]) ** n).coeffs()
    weighted, denominator = over_one_denominator(list(map(mul, coefficients[::-1], binomials)))
    shifted = fmpz_poly(weighted)(fmpz_poly([-1, 1])).coeffs()
    return fmpq_poly(fmpz_poly(shifted[::-1]).left_shift(n + 1 - len(shifted))) / denominator
