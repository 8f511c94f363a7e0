"""Divided differences of formulas: quotients (f(z) - f(z'))/(z - z') that stay smooth at z = z'.

Sums, products and whole powers are divided by algebra. That leaves the divided differences of a
tally's map, which `near_share.py` bounds near one share, to any order and however large K is.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from flint import fmpq_mpoly

from analytic.algebra.float_intervals import Intervals
from analytic.errors import LimitError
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
from analytic.systems.families.enclosures import constant
from analytic.systems.families.learned import Learned
from analytic.systems.families.near_share import NearMap, ThreeWeights, TwoWeights
from analytic.systems.families.terms import Opaque

#: A higher power is treated as a function.
_MAX_POWER = 6
#: The most terms that a divided formula may have.
_MAX_TERMS = 1_000


@dataclass(frozen=True, repr=False)
class _Divided(Opaque):
    """A map divided at some nodes, at a value of the parameter. With one, it is its value."""

    map: NearMap
    shares: tuple[Expr, ...]
    value: Expr

    @property
    def parts(self) -> tuple[Expr, ...]:
        return *self.shares, self.value

    def hidden(self) -> Expr:
        return Symbol(f"divided{id(self)}")

    def at(self, *shares: Expr) -> _Divided:
        return replace(self, shares=tuple(sorted(map(collected, shares), key=str)))

    def substitute(self, values: Mapping[str, Expr]) -> Expr:
        own = self.at(*(share.substitute(values) for share in self.shares))
        return replace(own, value=self.value.substitute(values))

    def partial(self, place: int) -> Expr:
        if place < len(self.shares):
            return self.at(*self.shares, self.shares[place])
        return replace(self, map=replace(self.map, in_t=self.map.in_t + 1))

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        """In float intervals only."""
        every = Intervals.stacked([part.evaluate(values, number) for part in self.parts], 0)
        *nodes, t = (every[k].reshaped(-1) for k in range(len(every)))
        return self.map.divided(nodes, t)


def _is_plain(node: Expr) -> bool:
    if isinstance(node, Power):
        return node.whole is not None and abs(node.whole) <= _MAX_POWER
    return isinstance(node, Number | Symbol | Sum | Product)


def divisible(point: Mapping[str, float], entry: Expr) -> Expr:
    """The same value, written so that each tally's map in it can be divided near the point."""
    if _is_plain(entry):
        return rebuilt(entry, partial(divisible, point))
    if not isinstance(entry, Learned) or any(entry.order):
        return entry

    family, place = entry.learner.bounds, {name: Intervals.of(v) for name, v in point.items()}
    own = {"x": entry.share, entry.learner.name: entry.value}
    law = [chance.substitute(own) for chance in family.law]
    # Shares that are equal at the point must have one centre, so that their terms cancel.
    share, *near = (
        round(float(own.evaluate(place, constant).middle.item()), 5) for own in (entry.share, *law)
    )
    if len(law) == 2:
        return _Divided(TwoWeights(entry.learner, near[1]), (), entry.value).at(law[1])

    def with_tie(chance: Expr) -> Expr:
        assert isinstance(chance, Number)
        walk = ThreeWeights(entry.learner, share, centre=(near[0], near[2]), tie=chance.value)
        return _Divided(walk, (), entry.value).at(entry.share)

    tie: Expr = family.rule.tie.substitute(own)
    if isinstance(tie, Number):
        return with_tie(tie)
    return (1 - tie) * with_tie(ZERO) + tie * with_tie(ONE)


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
    if len(polynomial) > _MAX_TERMS:
        raise LimitError(f"a formula has more than {_MAX_TERMS} terms. Use a simpler model.")
    return back(polynomial)


def divided(entry: Expr, name: str, start: Expr) -> Expr:
    """The change of an entry as a symbol goes from `start` to its own value, over the change of
    the symbol. It is refused if the symbol is in a function that is not `divisible`."""
    back = {name: start}

    @cache
    def before(node: Expr) -> Expr:
        return node.substitute(back)

    @cache
    def rate(node: Expr) -> Expr:
        if name not in node.names:
            return ZERO
        if isinstance(node, _Divided) and name not in node.value.names:
            # The nodes are moved one at a time.
            old, new = list(map(before, node.shares)), node.shares
            return total(rate(q) * node.at(*old[: j + 1], *new[j:]) for j, q in enumerate(new))
        if not _is_plain(node):
            raise LimitError("a function cannot be divided. Use a model without it.")
        if isinstance(node, Sum):
            return total(map(rate, node.terms))
        if isinstance(node, Power) and node.whole == -1:
            return -rate(node.base) * node * before(node)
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
