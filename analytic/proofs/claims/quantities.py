"""The polynomials whose signs make up a condition, and how a person writes those signs."""

import math
from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import Any

import sympy
from flint import fmpq_mpoly

from analytic.algebra.cells_projection import evident_sign
from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.algebra.intervals import along_range
from analytic.algebra.polynomials import coefficients, irreducible_factors, variables
from analytic.algebra.ratio import Ratio
from analytic.models.description import Description
from analytic.models.expression import ZERO, Expr, Power, Symbol
from analytic.models.polynomials import ring
from analytic.signs.sign_oracle import EXPANDED
from analytic.signs.syntax import Unsettled
from analytic.signs.terms import Applied, Evaluator, Unknown, raised

#: The most opaque quantities that one condition may have.
_OPAQUE = 60
_RELATIONS = {(0,): "==", (1,): ">", (-1,): "<", (0, 1): ">=", (-1, 0): "<=", (-1, 1): "!="}


class Quantities(Evaluator):
    """Polynomials in x, the free parameters and K.

    Whatever is no polynomial in those, such as a**K, is *opaque*: it gets a variable of its own,
    and is put back when the condition is written down.
    """

    def __init__(self, model: Description) -> None:
        K = getattr(model, "K", None)
        self._K = {"K": Fraction(K)} if isinstance(K, int) else {}
        self._free = model.free
        self._names = ("x", *model.free, "K")
        self.ring = ring(f"v{index}" for index in range(len(self._names) + _OPAQUE))
        self.definitions = {name: value for name, value in model.values.items() if name != "K"}
        self.compositions = {}
        self._pinned: Mapping[str, Fraction] = {}
        self._opaque: dict[Hashable, Expr] = {}

    def ratio(self, term: Expr, pinned: Mapping[str, Fraction] | None = None) -> Ratio:
        self._pinned = {**self._K, **(pinned or {})}
        return self.value(term)

    def factors(self, term: Expr, pinned: Mapping[str, Fraction]) -> list[fmpq_mpoly]:
        """The factors of the term's numerator and denominator that have a closed form."""
        value = self.ratio(term, pinned)
        return [f for f in irreducible_factors([value.top, value.bottom]) if self.is_known(f)]

    def is_known(self, polynomial: fmpq_mpoly) -> bool:
        return not any(isinstance(node, Unknown) for node in self.term(polynomial).nodes())

    def term(self, polynomial: fmpq_mpoly) -> Applied:
        unused = [ZERO] * (_OPAQUE - len(self._opaque))
        return Applied(polynomial, (*map(Symbol, self._names), *self._opaque.values(), *unused))

    def leaf(self, term: Symbol | Unknown) -> Ratio:
        if isinstance(term, Unknown):
            return self._variable(term, term)
        if term.name in self._pinned:
            return self.number(self._pinned[term.name])
        return Ratio.of(self.ring.gen(self._names.index(term.name)))

    def power(self, term: Power) -> Ratio:
        base, exponent = self.value(term.base), self.value(term.exponent)
        whole = exponent.constant
        if whole is not None and (abs(whole) <= EXPANDED or "K" not in term.exponent.names):
            return raised(base, int(whole))
        if base.constant in (0, 1):
            return base
        plain = self.term(base.top) / self.term(base.bottom)
        key = f"{base.top}/{base.bottom}", f"{exponent.top}"
        return self._variable(key, Power(plain, term.exponent))

    def _variable(self, key: Hashable, meaning: Expr) -> Ratio:
        if key not in self._opaque and len(self._opaque) == _OPAQUE:
            raise Unsettled("too many quantities are not algebraic")
        self._opaque.setdefault(key, meaning)
        return Ratio.of(self.ring.gen(len(self._names) + list(self._opaque).index(key)))

    def expanded(self, polynomial: fmpq_mpoly) -> Any:
        """The polynomial in SymPy, multiplied out."""
        known = {sympy.Symbol(name): sympy.Integer(K) for name, K in self._K.items()}
        return sympy.powsimp(self.term(polynomial).to_sympy().xreplace(known), combine="exp")

    def factored(self, polynomial: fmpq_mpoly) -> tuple[Any, list[Any]]:
        """A number and factors, each of which is positive in the middle of the domain."""
        content, factors = polynomial.factor()
        middle = [
            along_range(span, Fraction(4 if span[0] == -math.inf else 3, 7))
            for span in self._free.values()
        ]
        point = [Fraction(1, 2), *middle, Fraction(8), *[Fraction(1, 2)] * _OPAQUE]
        parts = []
        for factor, times in factors:
            side = -1 if factor(*map(to_fmpq, point)) < 0 else 1
            content *= side**times
            parts.append(self.expanded(factor * side) ** times)
        return sympy.Rational(to_fraction(content)), parts

    def product(self, polynomial: fmpq_mpoly) -> Any:
        """The polynomial in SymPy, as a product of its factors."""
        content, parts = self.factored(polynomial)
        if content < 0 and (sums := [k for k, part in enumerate(parts) if part.is_Add]):
            content, parts[sums[-1]] = -content, -parts[sums[-1]]
        return sympy.Mul(content, *parts)

    def square_root(self, polynomial: fmpq_mpoly) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        """u and v such that the root is u·√v, with as much in u as has one sign on the domain."""
        content, factors = polynomial.factor()
        box = dict(enumerate(self._free.values(), 1))
        number = sympy.sqrt(abs(sympy.Rational(to_fraction(content)))).as_coeff_Mul()[0]
        outside = self.ring.constant(to_fmpq(Fraction(number.p, number.q)))
        for factor, times in factors:
            if times > 1 and set(variables(factor)) <= box.keys():
                outside *= (factor * (evident_sign(factor, box) or 0) or factor**0) ** (times // 2)
        return outside, polynomial / outside**2

    def relation(self, polynomial: fmpq_mpoly, signs: tuple[int, ...]) -> Any:
        """The SymPy relation which says that `polynomial` has one of `signs`."""
        left, right, side = self._sides(polynomial)
        mark = _RELATIONS[tuple(sorted(sign * side for sign in signs))]
        return sympy.Rel(left, right, mark, evaluate=False)

    def _sides(self, polynomial: fmpq_mpoly) -> tuple[Any, Any, int]:
        """Left, right, and the sign by which left - right differs from the polynomial's."""
        K, used = len(self._names) - 1, variables(polynomial)
        if len(used) > 1 and all(c > 0 and any(powers) for powers, c in polynomial.terms()):
            return self.expanded(polynomial), sympy.S.Zero, 1
        for index in used if used[-1] <= K and len(polynomial) <= 4 else ():
            rest, *slope = coefficients(polynomial, index)
            # A multiple of a power of K is never zero, so one may divide by it.
            if len(slope) == len(slope[0]) == 1 and set(variables(slope[0])) <= {K}:
                bound = sympy.expand(-self.expanded(rest) / self.expanded(slope[0]))
                side = 1 if slope[0].leading_coefficient() > 0 else -1
                return sympy.Symbol(self._names[index]), bound, side
        constant = polynomial[(0,) * self.ring.nvars()]
        content, parts = self.factored(polynomial - constant)
        if constant and (len(polynomial) == 2 or len(parts) > 1):
            side = 1 if content > 0 else -1
            right = sympy.Rational(to_fraction(-constant * side))
            return sympy.powsimp(sympy.Mul(abs(content), *parts), combine="exp"), right, side
        above = self.ring.from_dict({powers: c for powers, c in polynomial.terms() if c > 0})
        if len(above) == 1 and above.is_constant():
            return self.expanded(above - polynomial), self.expanded(above), -1
        return self.expanded(above), self.expanded(above - polynomial), 1
