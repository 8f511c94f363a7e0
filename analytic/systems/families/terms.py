"""Formulas that are never multiplied out, in the place of polynomials.

A `Term` answers what the proofs about branches ask of a polynomial, so they serve both. Every term
but 0 can be divided by, so in a `Ratio` of terms the bottom is always 1. A term is false only if
algebra shows that it is 0, and nothing may be concluded from its being true.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from flint import arb, ctx, fmpq

from analytic.algebra.convert import FieldsOnly, to_fraction
from analytic.algebra.real import Real
from analytic.errors import LimitError
from analytic.models.expression import (
    ONE,
    ZERO,
    Call,
    Expr,
    Number,
    Power,
    Product,
    Sum,
    Symbol,
    call,
    expression,
    may_be_function,
    rebuilt,
)
from analytic.models.polynomials import as_expression, is_zero, quotient, tidied
from analytic.models.shared_parts import SharedParts

#: A higher power is not multiplied out in the test for zero.
_MAX_POWER = 12
_RATIONAL = Number, Symbol, Sum, Product, Power


class BallKey:
    """A ball as a key, which equals only the very same ball."""

    def __init__(self, ball: arb) -> None:
        self.ball = ball
        self._key = ball.is_finite() and (ball.mid().man_exp(), ball.rad().man_exp())

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BallKey) and self._key == other._key


@lru_cache(maxsize=1024)
def _ball(number: Any, bits: int) -> arb:
    return Real.of(number).ball(bits)


class Opaque(Expr):
    """A function of its `parts` that has no formula."""

    @property
    def cost(self) -> float:
        """About how many microseconds its bounds take for each box, if that is many."""
        return 0

    def hidden(self) -> Expr:
        """The same value, with a symbol for the function. Equal symbols have equal values."""
        raise NotImplementedError

    def exactly(self) -> Expr:
        """The same value, as a number if that can be had."""
        return self


def exactly(entry: Expr) -> Expr:
    return entry.exactly() if isinstance(entry, Opaque) else rebuilt(entry, exactly)


def shortened(entry: Expr) -> Expr:
    """The same value, tidied if that makes it shorter."""
    if any(isinstance(node, Opaque) for node in entry.nodes()):
        return entry
    return min(tidied(entry), entry, key=lambda own: sum(1 for _ in own.nodes()))


def hidden(entry: Expr) -> Expr:
    """The same value, written so that `is_zero` sees the symmetries of its functions."""
    if isinstance(entry, Opaque):
        return entry.hidden()
    entry = rebuilt(entry, hidden)
    if isinstance(entry, Power) and (entry.whole or 0) > _MAX_POWER:
        base = tidied(entry.base)
        return Symbol(f"({base})**{entry.whole}") if base.names else base**entry.whole
    if isinstance(entry, Call) and entry.function in ("exp", "tanh"):
        opposite = tidied(-entry.argument)
        if str(opposite) > str(tidied(entry.argument)):
            mirror = call(entry.function, opposite)
            return 1 / mirror if entry.function == "exp" else -mirror
    return entry


@dataclass(frozen=True, repr=False)
class Mean(Opaque):
    """The integral of s^weight·entry over s in [0, 1], with the symbol `name` multiplied by s.

    It lies between the entry's extremes from 0 to that symbol, over weight + 1."""

    entry: Expr
    name: str
    weight: int = 0

    @property
    def parts(self) -> tuple[Expr, ...]:
        return (self.entry,)

    def hidden(self) -> Expr:
        return Symbol(f"mean{id(self)}")

    def derivative(self, name: str) -> Expr:
        slope = self.entry.derivative(name)
        return ZERO if slope == ZERO else Mean(slope, self.name, self.weight + (name == self.name))

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        end, zero = values[self.name], number(ZERO.value)
        span = end.union(zero) if isinstance(end, arb) else end.hull(zero)
        (value,) = self._shared.evaluate({**values, self.name: span}, number)
        return value * number(ONE.value / (self.weight + 1))

    @cached_property
    def _shared(self) -> SharedParts:
        return SharedParts([self.entry])


@dataclass(frozen=True)
class Terms:
    """The terms in some variables."""

    variables: tuple[str, ...]

    def names(self) -> tuple[str, ...]:
        return self.variables

    def gen(self, k: int) -> Term:
        return Term(Symbol(self.variables[k]), self)

    def gens(self) -> list[Term]:
        return list(map(self.gen, range(len(self.variables))))

    def constant(self, value: Any) -> Term:
        return Term(_entry(value), self)


def _entry(value: Any) -> Expr:
    if isinstance(value, Term):
        return value.entry
    return expression(to_fraction(value) if isinstance(value, fmpq) else value)


@dataclass(frozen=True)
class Term(FieldsOnly):
    """Where the map has no value, as at a pole, a term may have one."""

    entry: Expr
    space: Terms

    def context(self) -> Terms:
        return self.space

    def __add__(self, other: Any) -> Term:
        return replace(self, entry=self.entry + _entry(other))

    def __mul__(self, other: Any) -> Term:
        own, other = self.entry, _entry(other)
        return replace(self, entry=ZERO if ZERO in (own, other) else own * other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Term:
        return self * -1

    def __sub__(self, other: Any) -> Term:
        return self + -_entry(other)

    def __truediv__(self, other: Any) -> Term:
        return self.space.constant(1) if other == self else self * _entry(other) ** -1

    def __bool__(self) -> bool:
        return not self.is_zero()

    def __len__(self) -> int:
        return sum(1 for _ in self.entry.nodes())

    def is_zero(self) -> bool:
        with suppress(LimitError):
            return is_zero(hidden(self.entry))
        return False

    def is_constant(self) -> bool:
        """For the purpose of `lowest_terms`, which then divides by the whole bottom."""
        return True

    def leading_coefficient(self) -> Term:
        return self

    def gcd(self, other: Term) -> Term:
        return self.space.constant(1)

    def derivative(self, k: int) -> Term:
        return replace(self, entry=self.entry.derivative(self.space.variables[k]))

    def compose(self, *values: Any, ctx: Terms | None = None) -> Term:
        named = dict(zip(self.space.variables, map(_entry, values), strict=True))
        return Term(self.entry.substitute(named), ctx or self.space)

    def __call__(self, *values: Any) -> Term:
        return replace(self, entry=exactly(self.compose(*values).entry))

    def over(self, k: int) -> Term:
        """The quotient by a variable at whose zero the term vanishes."""
        return replace(self, entry=Mean(self.derivative(k).entry, self.space.variables[k]))

    def at_zero(self, k: int) -> Term:
        """The value where a variable is 0. A `Mean` over it is then a plain formula."""
        name = self.space.variables[k]

        def plain(entry: Expr) -> Expr:
            if isinstance(entry, Mean) and entry.name == name:
                return plain(entry.entry) / (entry.weight + 1)
            return entry if isinstance(entry, Opaque) else rebuilt(entry, plain)

        return replace(self, entry=plain(self.entry).substitute({name: ZERO}))

    def factors(self) -> list[Term]:
        """Terms of which one vanishes wherever this one does."""
        is_plain = not any(isinstance(node, Opaque) for node in self.entry.nodes())
        found = _vanishing(tidied(self.entry) if is_plain else self.entry)
        return [replace(self, entry=own) for own in dict.fromkeys(found)]

    def in_balls(self, point: Sequence[arb]) -> arb:
        named = dict(zip(self.space.variables, point, strict=True))
        (value,) = self._shared.evaluate(named, lambda number: _ball(number, ctx.prec))
        return arb(value)

    @cached_property
    def _shared(self) -> SharedParts:
        return SharedParts([self.entry])


def _vanishing(entry: Expr) -> Iterator[Expr]:
    if isinstance(entry, Product):
        yield from (own for factor in entry.factors for own in _vanishing(factor))
    elif isinstance(entry, Power):
        yield from () if (entry.whole or 0) < 0 else _vanishing(entry.base)
    elif isinstance(entry, Call) and entry.function != "log":
        yield from () if entry.function == "exp" else _vanishing(entry.argument)
    elif isinstance(entry, Sum) and all(
        isinstance(node, _RATIONAL) and not may_be_function(node) for node in entry.nodes()
    ):
        top = quotient(entry, names := sorted(entry.names))[0]
        yield from [as_expression(own, names) for own, _ in top.factor()[1]] if top else [ZERO]
    elif not isinstance(entry, Number) or not entry.value:
        yield entry
