"""Bounds on a formula while its symbols run over intervals.

A *span* is an interval with exact ends, which may be infinite. Unlike a ball it can end exactly at
0, as the argument of a root must. It holds the formula's values wherever the formula has one, and
does not show that it has. All work is at the precision in force.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from flint import arb, ctx, fmpq

from analytic.algebra.convert import to_ball
from analytic.models.expression import Algebraic, Call, Expr, Number, Power, Sum, Symbol

_ZERO, _ONE, _INFINITY = arb(0), arb(1), arb.pos_inf()
#: No end that is written as a fraction is larger than this, or nearer to 0 than its inverse.
_LARGEST = arb(2) ** (1 << 14)


@dataclass(frozen=True, slots=True)
class Span:
    low: arb
    high: arb

    @classmethod
    def of(cls, *values: arb | Fraction) -> Span:
        """A span that holds all of these."""
        held = [value if isinstance(value, arb) else to_ball(value) for value in values]
        if not all(ball.is_finite() or ball.is_exact() for ball in held):
            return ANY
        if any(ball.is_nan() for ball in held):
            return ANY
        lows = (ball if ball.is_exact() else ball.lower() for ball in held)
        return cls(min(lows), max(ball if ball.is_exact() else ball.upper() for ball in held))

    @property
    def sign(self) -> int:
        """1 or -1 if all its numbers have that sign, and otherwise 0."""
        return (self.low > 0) - (self.high < 0)

    @property
    def is_finite(self) -> bool:
        return self.low.is_finite() and self.high.is_finite()

    @property
    def ball(self) -> arb:
        return self.low.union(self.high) if self.is_finite else arb.nan()

    def fractions(self) -> tuple[fmpq, fmpq] | None:
        """Fractions on either side, unless the span is too large. An end such as exp(-10^10) is
        moved outwards, since its digits would fill the memory."""
        if not (abs(self.low) < _LARGEST and abs(self.high) < _LARGEST):
            return None
        least = 1 / _LARGEST
        low, high = (
            (way * least if way * end > 0 else _ZERO) if abs(end) < least else end
            for way, end in ((-1, self.low), (1, self.high))
        )
        return low.fmpq(), high.fmpq()

    def __and__(self, other: Span) -> Span:
        """What the two have in common. If that is nothing, there is no value to bound."""
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Span(low, high) if low <= high else ANY

    def __neg__(self) -> Span:
        return Span(self.high.neg(exact=True), self.low.neg(exact=True))

    def __add__(self, other: Span) -> Span:
        return Span.of(self.low + other.low, self.high + other.high)

    def __sub__(self, other: Span) -> Span:
        return self + -other

    def __mul__(self, other: Span) -> Span:
        pairs = ((a, b) for a in (self.low, self.high) for b in (other.low, other.high))
        return Span.of(*(_ZERO if a.is_zero() or b.is_zero() else a * b for a, b in pairs))

    def whole_power(self, n: int) -> Span:
        if n < 0:
            low, high = self.low, self.high
            if low < 0 < high or low == high == 0:
                return ANY.whole_power(-n)
            ends = ((low, _INFINITY), (high, -_INFINITY))
            return Span.of(*(pole if e.is_zero() else 1 / e for e, pole in ends)).whole_power(-n)
        if n == 0:
            return UNITY
        ends_ = [
            e**n if e.is_finite() else e if n % 2 else _INFINITY for e in (self.low, self.high)
        ]
        return Span.of(*ends_, *[_ZERO] * (self.low < 0 < self.high))

    def power(self, exponent: Span) -> Span:
        """A real power. One of a negative number has a value if the exponent may be whole."""
        if self.low < 0 and not (exponent.is_finite and not exponent.ball.contains_integer()):
            size = Span(_ZERO, max(self.high, (-self).high)).power(exponent)
            return Span((-size).low, size.high)
        return (self.applied("log") * exponent).applied("exp")

    def applied(self, function: str) -> Span:
        """One of the `FUNCTIONS`, all of which rise."""
        least, most = _RANGES[function]

        def at(end: arb) -> arb:
            if end <= 0 if function in ("log", "sqrt") else end == -_INFINITY:
                return least
            value: arb = getattr(end, function)() if end.is_finite() else most
            return value

        ends = (Span.of(at(end)) for end in (self.low, self.high))
        low, high = next(ends).low, next(ends).high
        return Span(low, high) & Span(least, most) if high > -_INFINITY else ANY


ANY, UNITY = Span(-_INFINITY, _INFINITY), Span(_ONE, _ONE)
_RANGES = {
    "exp": (_ZERO, _INFINITY),
    "log": (-_INFINITY, _INFINITY),
    "sqrt": (_ZERO, _INFINITY),
    "tanh": (-_ONE, _ONE),
}


def span(entry: Expr, ranges: Mapping[str, Span]) -> Span:
    """Bounds on `entry` while each of its symbols stays in its range."""
    if isinstance(entry, Number):
        return Span.of(entry.value)
    if isinstance(entry, Algebraic):
        return Span.of(entry.value.ball(ctx.prec))
    if isinstance(entry, Symbol):
        return ranges[entry.name]
    if isinstance(entry, Power) and entry.whole is not None:
        return span(entry.base, ranges).whole_power(entry.whole)
    parts = [span(part, ranges) for part in entry.parts]
    if isinstance(entry, Power):
        return parts[0].power(parts[1])
    if isinstance(entry, Call):
        return parts[0].applied(entry.function)
    return reduce(operator.add if isinstance(entry, Sum) else operator.mul, parts)
