"""A ratio of two polynomials in any number of variables, with rational coefficients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from typing import Self

from flint import fmpq_mpoly

from analytic.algebra.bernstein import at_ratio
from analytic.algebra.convert import in_one_variable, to_fraction
from analytic.algebra.polynomials import coefficients


def lowest_terms(top: fmpq_mpoly, bottom: fmpq_mpoly) -> tuple[fmpq_mpoly, fmpq_mpoly]:
    """The same ratio with no common factor, and with 1 as the leading coefficient below."""
    if not bottom.is_constant():
        common = top.gcd(bottom)
        top, bottom = top / common, bottom / common
    scale = bottom.leading_coefficient()
    return top / scale, bottom / scale


@dataclass(frozen=True, eq=False)
class Ratio:
    """top / bottom. `of` and the arithmetic give lowest terms, and the constructor cancels nothing.

    Where the ratio is a map f, its first variable is the share x, and the others are parameters.
    """

    top: fmpq_mpoly
    bottom: fmpq_mpoly

    @classmethod
    def of(cls, top: fmpq_mpoly, bottom: fmpq_mpoly | None = None) -> Self:
        if bottom is None:
            return cls(top, top.context().constant(1))
        return cls(*lowest_terms(top, bottom))

    def _like(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> Self:
        return type(self)(top, bottom)

    def _times(self, first: fmpq_mpoly, second: fmpq_mpoly) -> fmpq_mpoly:
        """The arithmetic multiplies only here, so that a subclass can limit its work."""
        return first * second

    def __add__(self, other: Ratio) -> Self:
        common = self.bottom.gcd(other.bottom)
        mine, theirs = self.bottom / common, other.bottom / common
        top = self._times(self.top, theirs) + self._times(other.top, mine)
        return self._like(*lowest_terms(top, self._times(mine, other.bottom)))

    def __sub__(self, other: Ratio) -> Self:
        return self + Ratio(-other.top, other.bottom)

    def __mul__(self, other: Ratio) -> Self:
        top, bottom = self._times(self.top, other.top), self._times(self.bottom, other.bottom)
        return self._like(*lowest_terms(top, bottom))

    def __truediv__(self, other: Ratio) -> Self:
        return self * Ratio(other.bottom, other.top)

    def __bool__(self) -> bool:
        return not self.top.is_zero()

    @property
    def constant(self) -> Fraction | None:
        """The value, if no variable occurs."""
        if self.top.is_constant() and self.bottom.is_constant():
            return to_fraction(in_one_variable(self.top)[0] / self.bottom.leading_coefficient())
        return None

    @cached_property
    def excess(self) -> fmpq_mpoly:
        """f(x) - x, times `bottom`."""
        return self.top - self.top.context().gen(0) * self.bottom

    @cached_property
    def rise(self) -> fmpq_mpoly:
        """f', times the square of `bottom`."""
        return self.top.derivative(0) * self.bottom - self.top * self.bottom.derivative(0)

    @cached_property
    def flip(self) -> fmpq_mpoly:
        """At a fixed point this is f' + 1 times `bottom`, as the slope of `excess` is of f' - 1."""
        return self.excess.derivative(0) + 2 * self.bottom

    @cached_property
    def twice(self) -> Self:
        """f(f(x)), with nothing cancelled."""
        return self.after(self)

    def after(self, inner: Ratio) -> Self:
        """f(inner(x)), with nothing cancelled."""
        parts = [coefficients(part, 0) for part in (self.top, self.bottom)]
        length, zero = max(map(len, parts)), self.top * 0
        padded = (part + [zero] * (length - len(part)) for part in parts)
        return self._like(*(at_ratio(part, inner.top, inner.bottom) for part in padded))


def cleared(ratios: Sequence[Ratio]) -> tuple[list[fmpq_mpoly], fmpq_mpoly]:
    """The numerators over the least common denominator, and that."""
    common = reduce(lambda a, b: a * (b / a.gcd(b)), (ratio.bottom for ratio in ratios))
    return [ratio.top * (common / ratio.bottom) for ratio in ratios], common
