"""How a formula in x behaves just above x = 0, where it may vanish or have an infinite slope.

Its *germ* on (0, h] is a statement that it equals start + x^order·s, for some s in a span. The
start and the order are exact. So sqrt(x)·(1 - x) is seen to be positive there, however small x is,
and to outgrow x. Germs of sums and products follow by algebra, and those of functions by the mean
value theorem.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce
from typing import NamedTuple

from flint import arb, ctx

from analytic.errors import InputError, LimitError
from analytic.models.constants import ball_of, sign_of, simplified
from analytic.models.expression import (
    ONE,
    ZERO,
    Call,
    Expr,
    Number,
    Power,
    Sum,
    Symbol,
    call,
    total,
)
from analytic.models.polynomials import is_zero, slope_of
from analytic.models.spans import UNITY, Span, span

#: The highest derivative that is consulted where the lower ones vanish.
MAX_DERIVATIVE = 5
#: An order that depends on another symbol is rounded to a multiple of one over this prime.
_GRID = 1_021
_U, _NOTHING = Symbol("#u"), Span(arb(0), arb(0))
_Term = tuple[Expr, Span]


class Germ(NamedTuple):
    """The order is a constant. Unless it is shown to be positive, the start is `ZERO`."""

    start: Expr
    order: Expr
    factor: Span

    @property
    def order_sign(self) -> int:
        """The sign of the order, or 0 if none is shown."""
        return sign_of(self.order) or 0


@dataclass(frozen=True)
class Beside:
    """The interval (0, `width`] of x, with a range for each other symbol."""

    width: arb
    ranges: Mapping[str, Span]

    def sign(self, entry: Expr) -> int:
        """The sign that a continuous `entry` has throughout, or 0 if none is shown."""
        for _ in range(MAX_DERIVATIVE + 1):
            germ = self.germ(entry)
            if germ.start != ZERO:
                return self.bounds(germ).sign
            if germ.factor.sign or germ.order_sign <= 0 or not germ.factor.is_finite:
                return germ.factor.sign
            # A rounded order shows a sign only in a derivative that makes it negative.
            order = germ.order.value if isinstance(germ.order, Number) else 0
            if order > 1 and order.denominator % _GRID == 0:
                break
            entry = slope_of(entry)  # What starts from 0 takes the sign of its slope.
        return 0

    def bounds(self, germ: Germ) -> Span:
        return span(germ.start, self.ranges) + self._reach(germ.order) * germ.factor

    def germ(self, entry: Expr) -> Germ:
        if "x" not in entry.names:
            return self._joined(entry, [])
        if isinstance(entry, Symbol):
            return Germ(ZERO, ONE, UNITY)
        if isinstance(entry, Power | Call):
            with suppress(InputError):
                if found := self._function(entry):
                    return found
            whole = Span.of(arb(0), self.width)
            return Germ(ZERO, ZERO, span(entry, {**self.ranges, "x": whole}))
        parts = list(map(self.germ, entry.parts))
        if isinstance(entry, Sum):
            return self._joined(total(p.start for p in parts), [(p.order, p.factor) for p in parts])
        return reduce(self._product, parts)

    def _reach(self, order: Expr) -> Span:
        """The values of x^order."""
        return UNITY if order == ZERO else Span.of(arb(0), self.width).power(span(order, {}))

    def _joined(self, start: Expr, terms: Iterable[_Term]) -> Germ:
        terms = [term for term in terms if term[1] != _NOTHING]
        if not isinstance(start, Number) and not span(start, self.ranges).sign:
            with suppress(LimitError):
                start = ZERO if is_zero(start) else start
        # Any order would give a true germ, and the least gives the best.
        order = min((own for own, _ in terms), key=_size, default=ONE)
        if start != ZERO and sign_of(order) != 1:
            start, terms = ZERO, [*terms, (ZERO, span(start, self.ranges))]
        factors = (self._reach(_less(own, order)) * factor for own, factor in terms)
        return Germ(start, order, sum(factors, _NOTHING))

    def _product(self, a: Germ, b: Germ) -> Germ:
        terms = [(p.order, p.factor * span(q.start, self.ranges)) for p, q in ((a, b), (b, a))]
        start = ZERO if ZERO in (a.start, b.start) else a.start * b.start
        return self._joined(start, [*terms, (simplified(a.order + b.order), a.factor * b.factor)])

    def _function(self, entry: Power | Call) -> Germ | None:
        inner = self.germ(entry.parts[0])
        if isinstance(entry, Call):
            outer: Expr = Call(entry.function, _U)
            exponent: Expr | None = ONE / 2 if entry.function == "sqrt" else None
        elif "x" in entry.exponent.names:
            is_positive = self.bounds(inner).sign > 0
            logarithm = entry.exponent * Call("log", entry.base)
            return self.germ(call("exp", logarithm)) if is_positive else None
        else:
            outer = Power(_U, entry.exponent)
            exponent = None if entry.exponent.names else entry.exponent
        if inner.start == ZERO and exponent is not None:
            factor = span(outer, {_U.name: inner.factor})
            return Germ(ZERO, simplified(inner.order * exponent), factor)
        if inner.start == ZERO and isinstance(entry, Power):
            return self._varying_power(inner, span(entry.exponent, self.ranges))
        if inner.order_sign <= 0:
            return None
        slope = span(outer.partial(0), {**self.ranges, _U.name: self.bounds(inner)})
        if not slope.is_finite:
            return None
        start = outer.substitute({_U.name: inner.start})
        return self._joined(start, [(inner.order, inner.factor * slope)])

    def _varying_power(self, inner: Germ, exponent: Span) -> Germ | None:
        """The order is rounded towards 0, and the factor takes the rest of it."""
        order = exponent * span(inner.order, {})
        if not (order.is_finite and order.sign):
            return None
        near = Fraction(int(float(order.ball.abs_lower()) * _GRID), _GRID) * order.sign
        rest = Span.of(arb(0), self.width).power(order - Span.of(near))
        return Germ(ZERO, Number(near), inner.factor.power(exponent) * rest)


def _size(order: Expr) -> Fraction | float:
    return order.value if isinstance(order, Number) else float(ball_of(order))


@lru_cache(maxsize=512)
def _less(order: Expr, other: Expr) -> Expr:
    """The difference of two orders, which is `ZERO` where they are shown to be equal."""
    return ZERO if order == other else simplified(order - other)


def slope_at_zero(entry: Expr) -> arb:
    """The slope from the right of a formula in x alone. It may be infinite, or nan if unknown."""
    beside = Beside(arb((1, -16 * ctx.prec)), {})
    start, _, factor = germ = beside.germ(slope_of(entry))
    if germ.order_sign < 0:
        return factor.sign * arb.pos_inf() if factor.sign else arb.nan()
    return ball_of(start) if germ.order_sign and factor.is_finite else beside.bounds(germ).ball
