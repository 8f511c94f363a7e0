"""The definitions that can stand behind a `Real` that is not known to be rational.

Such a definition is called a *source*. It yields as many correct digits as are asked of it. The
commonest is a `Root`, the only zero of a function within a given interval.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar, Protocol

from flint import arb, arb_poly, fmpz_poly

from analytic.algebra.apart import apart, is_large
from analytic.algebra.balls import accurately, precision
from analytic.algebra.brackets import Bracket, isolate, refine, root_bound
from analytic.algebra.convert import FieldsOnly
from analytic.algebra.dyadic import ZERO


class Source(ABC):
    """A real number that can be enclosed as tightly as one likes. It pickles."""

    @property
    def close_bits(self) -> int:
        """How many binary places a different number is expected to share with it, if any are."""
        return 0

    @abstractmethod
    def ball(self, bits: int) -> arb:
        """An enclosure with relative error under 2^-bits."""

    def complement(self, bits: int) -> arb:
        """The same for one minus the number."""
        return accurately(lambda working: 1 - self.ball(working), bits)

    def as_root(self) -> Root | None:
        """The same number as a root of a `Coefficients` equation, where that is affordable."""
        return None


class Computed(Source):
    """A source whose formula is tried at rising precisions, until the ball is tight enough."""

    #: How far the precision may rise beyond the bits that were asked for.
    extra_bits: ClassVar[int] = 1 << 12

    @abstractmethod
    def compute(self, complement: bool, working: int) -> arb:
        """The number, or one minus it, at the working precision."""

    def ball(self, bits: int) -> arb:
        return accurately(partial(self.compute, False), bits, self.extra_bits)

    def complement(self, bits: int) -> arb:
        return accurately(partial(self.compute, True), bits, self.extra_bits)


class Function(Protocol):
    """A function of y > 0 whose roots are wanted."""

    def residual(self, y: arb) -> tuple[arb, arb]:
        """Its value and slope, at the working precision."""

    def expanded(self) -> fmpz_poly | None:
        """A polynomial with the same roots in every bracket, where that is affordable."""
        return None


@dataclass(frozen=True, eq=False)
class Coefficients(FieldsOnly):
    """A square-free integer polynomial as an equation."""

    polynomial: fmpz_poly

    @cached_property
    def _with_derivative(self) -> tuple[arb_poly, arb_poly]:
        with precision(self.polynomial.height_bits() + 64):
            return arb_poly(self.polynomial), arb_poly(self.polynomial.derivative())

    def residual(self, y: arb) -> tuple[arb, arb]:
        value, slope = self._with_derivative
        return value(y), slope(y)

    def expanded(self) -> fmpz_poly:
        return self.polynomial


@dataclass(eq=False)
class Root(FieldsOnly, Source):
    """origin + direction·y, where y > 0 is the only root of `equation` in `bracket`.

    The origin is 0 or 1, whichever is nearer, so that a share keeps its digits at both ends.
    """

    equation: Function
    bracket: Bracket
    origin: int = 0
    direction: int = 1

    _best = (-1, arb.nan())

    def distance(self, bits: int) -> arb:
        """An enclosure of y."""
        have, ball = self._best
        if have < bits:
            with precision(bits + 32):
                self.bracket = bracket = refine(self.equation.residual, self.bracket, bits + 3)
                ball = bracket.low.ball.union(bracket.high.ball)
                self._best = bits, ball
        return ball

    def ball(self, bits: int) -> arb:
        return self._shifted(self.origin, self.direction, bits)

    def complement(self, bits: int) -> arb:
        return self._shifted(1 - self.origin, -self.direction, bits)

    def _shifted(self, origin: int, direction: int, bits: int) -> arb:
        with precision(bits + 32):
            return origin + direction * self.distance(bits + 2)

    def as_root(self) -> Root | None:
        if isinstance(self.equation, Coefficients):
            return self
        polynomial = self.equation.expanded()
        if polynomial is None:
            return None
        factor = apart(
            lambda: polynomial // polynomial.gcd(polynomial.derivative()), is_large(polynomial)
        )
        bracket = self.bracket._replace(rising=factor(self.bracket.high.exact) > 0)
        return Root(Coefficients(factor), bracket, self.origin, self.direction)

    def coincides(self, other: Source | None) -> bool:
        """Whether `other` has the same equation, and a bracket that shares a change of sign."""
        if not isinstance(other, Root):
            return False
        ours, theirs = self.bracket, other.bracket
        return (
            (self.origin, self.direction, ours.rising)
            == (other.origin, other.direction, theirs.rising)
            and ours.low.ball < theirs.high.ball
            and theirs.low.ball < ours.high.ball
            and self.equation == other.equation
        )

    def in_distance(self, polynomial: fmpz_poly) -> fmpz_poly:
        """A polynomial in the number, rewritten in y."""
        return polynomial(fmpz_poly([self.origin, self.direction]))

    def in_number(self, polynomial: fmpz_poly) -> fmpz_poly:
        """A polynomial in y, rewritten in the number."""
        return polynomial(fmpz_poly([-self.origin * self.direction, self.direction]))

    @property
    def polynomial(self) -> fmpz_poly:
        """The equation in y. Only for the result of `as_root`."""
        assert isinstance(self.equation, Coefficients)
        return self.equation.polynomial

    def roots_below(self, minimal: fmpz_poly) -> int:
        """How many real roots of the number's minimal polynomial are less than the number."""
        local, (low, high, _) = self.in_distance(minimal), self.bracket
        bound = root_bound(local)
        if self.direction < 0:
            return len(isolate(local, high, bound)) if high.ball < bound.ball else 0
        nearer = [] if low == ZERO else isolate(local, ZERO, low)
        return len(nearer) + len(isolate(local(fmpz_poly([0, -1])), ZERO, bound))

    def is_root_of(self, divisor: fmpz_poly) -> bool:
        """Whether a divisor of the square-free equation vanishes here: it then changes sign."""
        low, high, _ = self.bracket
        return bool(divisor(low.exact) * divisor(high.exact) < 0)
