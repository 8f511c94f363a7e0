"""A family of maps f = x + G/D, where G and D are polynomials in x and the free parameters."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce

from flint import fmpq_mpoly

from analytic.algebra.cells_projection import coefficients
from analytic.algebra.convert import to_fmpq
from analytic.errors import LimitError
from analytic.forms.reading import form_of
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.models.polynomials import quotient
from analytic.systems.expansion import rational_map

#: The limit on `expansion_work`: a few seconds.
MAX_EXPANSION = 1e10


@dataclass(frozen=True)
class Family:
    """x is the first variable of the ring."""

    excess: fmpq_mpoly
    denominator: fmpq_mpoly

    @classmethod
    def of(cls, model: Description) -> Family:
        if expansion_work(model) > MAX_EXPANSION:
            raise LimitError(
                f"{model} is too large to expand as a polynomial, which this needs. "
                "Use a smaller K or fewer teachers."
            )
        exact = rational_map(model)
        return cls.of_ratio(exact.top, exact.bottom)

    @classmethod
    def of_formula(cls, f: Expr, names: Iterable[str]) -> Family:
        top, bottom = quotient(f, ("x", *names))
        common = top.gcd(bottom)
        return cls.of_ratio(top / common, bottom / common)

    @classmethod
    def of_ratio(cls, top: fmpq_mpoly, bottom: fmpq_mpoly) -> Family:
        return cls(top - top.context().gen(0) * bottom, bottom)

    @cached_property
    def content(self) -> fmpq_mpoly:
        """The factor of G without x. Where it vanishes, every point is fixed."""
        return reduce(fmpq_mpoly.gcd, coefficients(self.excess, 0))

    @cached_property
    def distinct(self) -> fmpq_mpoly:
        """The product of the distinct factors of G that hold x."""
        return self.excess / self.excess.gcd(self.excess.derivative(0))

    @cached_property
    def lines(self) -> list[Fraction]:
        """Those of 0, 1/2 and 1 that are fixed at every value of the parameters."""
        shares = (Fraction(k, 2) for k in range(3))
        return [c for c in shares if self.excess.subs({0: to_fmpq(c)}).is_zero()]

    @cached_property
    def branches(self) -> fmpq_mpoly:
        """`distinct` without the `lines`."""
        x = self.excess.context().gen(0)
        return reduce(lambda rest, c: rest / (x - to_fmpq(c)), self.lines, self.distinct)

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether f(1 - x) = 1 - f(x)."""
        x, *others = self.excess.context().gens()
        G, D = (p.compose(1 - x, *others) for p in (self.excess, self.denominator))
        return bool(G == -self.excess and D == self.denominator)

    @cached_property
    def flip(self) -> fmpq_mpoly:
        """(f' + 1)·D at a fixed point."""
        return self.excess.derivative(0) + 2 * self.denominator

    @cached_property
    def rise(self) -> fmpq_mpoly:
        """f'·D²."""
        G, D = self.excess, self.denominator
        return D * (D + G.derivative(0)) - G * D.derivative(0)

    @cached_property
    def flip_strength(self) -> fmpq_mpoly:
        """(2f''' + 3f''²)·D² at a fixed point where f' = -1. Where it is positive, it attracts."""
        D, D_x = self.denominator, self.denominator.derivative(0)
        G_xx = self.excess.derivative(0).derivative(0)
        bend = G_xx + 4 * D_x
        return 2 * D * (G_xx.derivative(0) + 6 * D_x.derivative(0)) + 3 * bend * (bend - 2 * D_x)


def expansion_work(model: Description) -> float:
    """About how many bit operations the exact map takes. It is known without expanding."""
    return form_of(model).expansion_work()
