"""SymPy expressions as ratios of FLINT polynomials, in which elimination is fast and bounded.

Whatever is not a rational function, such as a**K, is treated as one more symbol.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add, mul
from typing import Any, Self

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from analytic.algebra.ratio import Ratio
from analytic.errors import LimitError

#: The most products of two terms in one piece of work, and the most terms in its answers.
MAX_PRODUCTS = 1_000_000
MAX_TERMS = 4_000


def too_long() -> LimitError:
    return LimitError(
        f"the formulas pass the limit of {MAX_TERMS:,} terms. Give more of the symbols a value."
    )


class FunctionField:
    """The rational functions in the symbols of some expressions, with a budget for work."""

    def __init__(self, symbols: Sequence[Any]) -> None:
        self.symbols = list(symbols) or [sympy.Dummy()]
        self._ring = fmpq_mpoly_ctx.get(("s", len(self.symbols)))
        self._generators = dict(zip(self.symbols, self._ring.gens(), strict=True))
        self._known: dict[Any, FieldElement] = {}
        self._products, self.terms_left = MAX_PRODUCTS, MAX_TERMS

    @classmethod
    def of(cls, expressions: Iterable[Any]) -> FunctionField:
        found = {leaf for expression in set(expressions) for leaf in _leaves(expression)}
        return cls(sorted(found, key=sympy.default_sort_key))

    def times(self, first: fmpq_mpoly, second: fmpq_mpoly) -> fmpq_mpoly:
        self._products -= len(first) * len(second) + 10
        # The length is capped too, since a gcd follows and cannot be interrupted.
        if self._products < 0 or len(result := first * second) > MAX_TERMS:
            raise too_long()
        return result

    def polynomial(self, top: fmpq_mpoly) -> FieldElement:
        return FieldElement(top, self._ring.constant(1), self)

    def number(self, value: int | fmpq) -> FieldElement:
        return self.polynomial(self._ring.constant(value))

    def total(self, ratios: Iterable[FieldElement]) -> FieldElement:
        return reduce(add, ratios, self.number(0))

    def adopted(self, ratio: FieldElement) -> FieldElement:
        """A ratio from a field whose symbols are all among this one's."""
        images = [self._generators[symbol] for symbol in ratio.field.symbols]
        top, bottom = (p.compose(*images, ctx=self._ring) for p in (ratio.top, ratio.bottom))
        return self.polynomial(top) / self.polynomial(bottom)

    def read(self, expression: Any) -> FieldElement:
        if expression not in self._known:
            self._known[expression] = self._read(expression)
        return self._known[expression]

    def _read(self, node: Any) -> FieldElement:
        if node.is_Rational:
            return self.number(fmpq(node.p, node.q))
        if node in self._generators:
            return self.polynomial(self._generators[node])
        if not node.is_Pow:
            return reduce(add if node.is_Add else mul, map(self.read, node.args))
        base, power = self.read(node.base), self.number(1)
        for _ in range(abs(int(node.exp))):
            power = power * base if node.exp > 0 else power / base
        return power

    def write(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> Any:
        """A ratio in factors, each of which starts with a positive term, as in 1 - a."""
        constant, factors = sympy.Integer(1), []
        common = top.gcd(bottom)
        for polynomial, side in ((top / common, 1), (bottom / common, -1)):
            if len(polynomial) > self.terms_left + MAX_TERMS:
                raise too_long()
            content, parts = polynomial.factor()
            constant *= sympy.Rational(int(content.p), int(content.q)) ** side
            for part, times in parts:
                sign = 1 if part.coeffs()[-1] > 0 else -1
                constant *= sign**times
                factors.append(self._expanded(sign * part) ** (side * int(times)))
        return sympy.Mul(constant, *factors)

    def _expanded(self, polynomial: fmpq_mpoly) -> Any:
        self.terms_left -= len(polynomial)
        if self.terms_left < 0:
            raise too_long()
        return sympy.Add(
            *(
                sympy.Mul(
                    sympy.Rational(int(c.p), int(c.q)),
                    *(s ** int(k) for s, k in zip(self.symbols, powers, strict=True) if k),
                )
                for powers, c in polynomial.terms()
            )
        )


@dataclass(frozen=True, eq=False)
class FieldElement(Ratio):
    """A ratio in lowest terms, whose products count against the budget of its `field`."""

    field: FunctionField

    def _like(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> Self:
        return type(self)(top, bottom, self.field)

    def _times(self, first: fmpq_mpoly, second: fmpq_mpoly) -> fmpq_mpoly:
        return self.field.times(first, second)

    def written(self) -> Any:
        return self.field.write(self.top, self.bottom)


def _leaves(node: Any) -> Iterator[Any]:
    if node.is_Add or node.is_Mul:
        for part in node.args:
            yield from _leaves(part)
    elif node.is_Pow and node.exp.is_Integer:
        yield from _leaves(node.base)
    elif not node.is_Rational:
        yield node
