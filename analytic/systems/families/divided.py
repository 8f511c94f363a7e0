"""Divided differences of formulas: quotients (f(z) - f(z'))/(z - z') that stay smooth at z = z'.

Sums, products and whole powers are divided by algebra. Any other function gives the integral of its
slope from z' to z. When that is divided again, the segment grows to a triangle, and so on, by the
formula of Hermite and Genocchi. So one kind of part, a `Spread`, holds them all.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache, reduce
from itertools import chain
from typing import Any

from flint import fmpq_mpoly

from analytic.models.expression import (
    ONE,
    ZERO,
    Expr,
    Number,
    Power,
    Product,
    Sum,
    Symbol,
    product,
    rebuilt,
    total,
)
from analytic.models.polynomials import as_expression, quotient
from analytic.models.shared_parts import SharedParts
from analytic.systems.families.terms import Opaque

#: A higher power is treated as a function.
_MAX_POWER = 6
Corner = tuple[Expr, ...]


@dataclass(frozen=True, repr=False)
class Spread(Opaque):
    """The mean of `entry` over the simplex with k + 1 `corners`, divided by k!. The entry is in the
    symbols $0, $1, ..., and a corner gives a value to each."""

    entry: Expr
    corners: tuple[Corner, ...]

    @classmethod
    def of(cls, node: Expr) -> Spread:
        """The value of a function, as a mean over one point."""
        names = sorted(node.names)
        own = node.substitute({name: Symbol(f"${k}") for k, name in enumerate(names)})
        return cls(own, (tuple(map(Symbol, names)),))

    @property
    def parts(self) -> tuple[Expr, ...]:
        return tuple(chain(*self.corners))

    def __str__(self) -> str:
        return f"spread{id(self.entry), self.corners}"

    def hidden(self) -> Expr:
        return Symbol(f"spread{id(self)}")

    def _over(self, entry: Expr, corners: Sequence[Corner]) -> Expr:
        own = tuple(sorted(corners, key=str))
        return ZERO if entry == ZERO else replace(self, entry=entry, corners=own)

    def substitute(self, values: Mapping[str, Expr]) -> Expr:
        moved = [tuple(collected(c.substitute(values)) for c in own) for own in self.corners]
        return self._over(self.entry, moved)

    def derivative(self, name: str) -> Expr:
        return self.change(self.corners, lambda entry: entry.derivative(name))

    def change(self, before: Sequence[Corner], rate: Callable[[Expr], Expr]) -> Expr:
        """Its rate of change from other corners to these, if `rate` gives that of a coordinate.
        The corners are moved one at a time."""
        terms = []
        for k, column in enumerate(zip(*self.corners, strict=True)):
            slope = _slope(self.entry, k)
            if k and len(set(column)) == 1 and before == self.corners:
                terms.append(rate(column[0]) * self._over(slope, self.corners))
                continue
            for j, own in enumerate(column):
                terms.append(rate(own) * self._over(slope, [*before[: j + 1], *self.corners[j:]]))
        return total(terms)

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        columns = [
            [c.evaluate(values, number) for c in own] for own in zip(*self.corners, strict=True)
        ]
        return self.bounded(columns, number)

    def bounded(self, columns: Sequence[Sequence[Any]], number: Callable[[Any], Any]) -> Any:
        """From float intervals around each coordinate at each corner."""
        hulls = {f"${k}": reduce(lambda a, b: a.hull(b), own) for k, own in enumerate(columns)}
        (value,) = self._shared.evaluate(hulls, number)
        return value * number(Fraction(1, math.factorial(len(self.corners) - 1)))

    @cached_property
    def _shared(self) -> SharedParts:
        return SharedParts([self.entry])


@lru_cache(maxsize=1024)
def _slope(entry: Expr, k: int) -> Expr:
    return entry.derivative(f"${k}")


def _is_plain(node: Expr) -> bool:
    if isinstance(node, Power):
        return node.whole is not None and abs(node.whole) <= _MAX_POWER
    return isinstance(node, Number | Symbol | Sum | Product)


def spread_out(entry: Expr, spread: Callable[[Expr], Expr] = Spread.of) -> Expr:
    """The same value, with each function written as a `Spread`."""
    if _is_plain(entry):
        return rebuilt(entry, lambda part: spread_out(part, spread))
    return spread(entry)


def multiplied_out(
    entries: Sequence[Expr], last: Sequence[str] = ()
) -> tuple[list[fmpq_mpoly], Callable[[fmpq_mpoly], Expr]]:
    """The entries as polynomials in their symbols, functions and inverses, and the way back. The
    ring's variables end with the symbols in `last`."""
    atoms: dict[Expr, Expr] = {}

    def named(node: Expr) -> Expr:
        if isinstance(node, Power) and (times := node.whole or 0) < 0:
            return atoms.setdefault(node.base**-1, Symbol(f"#{len(atoms)}")) ** -times
        if _is_plain(node):
            return rebuilt(node, named)
        return atoms.setdefault(node, Symbol(f"#{len(atoms)}"))

    plain = list(map(named, entries))
    names = [*sorted({"#"}.union(*(own.names for own in plain)) - set(last)), *last]
    back = {str(name): node for node, name in atoms.items()}
    polynomials = [quotient(own, names)[0] for own in plain]
    return polynomials, lambda own: as_expression(own, names).substitute(back)


def collected(entry: Expr) -> Expr:
    """The same value, multiplied out so that like terms cancel."""
    (polynomial,), back = multiplied_out([entry])
    return back(polynomial)


def divided(entry: Expr, name: str, start: Expr) -> Expr:
    """The change of an entry as a symbol goes from `start` to its own value, over the change of
    the symbol. The entry's functions must be `spread_out`."""
    back = {name: start}

    @cache
    def before(node: Expr) -> Expr:
        return node.substitute(back)

    @cache
    def rate(node: Expr) -> Expr:
        if name not in node.names:
            return ZERO
        if isinstance(node, Spread):
            corners = [tuple(collected(before(c)) for c in own) for own in node.corners]
            return node.change(corners, rate)
        if isinstance(node, Sum):
            return total(map(rate, node.terms))
        if isinstance(node, Power) and node.whole == -1:
            return -rate(node.base) * node * before(node)
        assert _is_plain(node)
        factors = node.parts
        if isinstance(node, Power):
            times = node.whole or 0
            factors = (node.base if times > 0 else node.base**-1,) * abs(times)
        if isinstance(node, Symbol):
            return ONE
        return total(
            product([*map(before, factors[:k]), rate(own), *factors[k + 1 :]])
            for k, own in enumerate(factors)
            if rate(own) != ZERO
        )

    return collected(rate(entry))
