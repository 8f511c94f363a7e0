"""Proving that a formula with functions keeps its sign on [0, 1], or finding where it does not."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

from analytic.algebra.balls import precision
from analytic.algebra.subdivide import subdivide
from analytic.models.constants import exactly_at, sign_of
from analytic.models.expression import Call, Expr, Number, Power, Symbol, is_function
from analytic.models.germs import Beside
from analytic.models.polynomials import is_zero, slope_of, tidied
from analytic.models.spans import Span, span

X = Symbol("x")
MAX_CUTS = 1_000
_BITS, _NARROWEST = 192, Fraction(1, 1 << 50)
Piece = tuple[Fraction, Fraction]


class Margin(NamedTuple):
    """A term that must not be negative or, if it is `strict`, must not be zero."""

    term: Expr
    strict: bool
    #: The sign that it must have, or 0 for either.
    side: int = 1


class Fault(NamedTuple):
    """A share at which a margin fails, or else one near which nothing could be shown."""

    share: Fraction
    is_sure: bool


def domain_margins(entry: Expr, shares: Iterable[str] = ("x",)) -> Iterator[Margin]:
    """What must hold for `entry` to have a value, the innermost first."""
    for node in reversed(list(entry.nodes())):
        if isinstance(node, Call) and node.function in ("log", "sqrt"):
            yield Margin(node.argument, node.function == "log")
        elif isinstance(node, Power) and node.whole is not None:
            yield from [Margin(node.base, True, 0)] * (node.whole < 0)
        elif isinstance(node, Power) and is_function(node, shares):
            with precision(_BITS):
                ranges = dict.fromkeys(node.exponent.names, Span.of(Fraction(0), Fraction(1)))
                may_divide = node.exponent.names - {*shares} or span(node.exponent, ranges).low < 0
            yield Margin(node.base, bool(may_divide))


def fault(
    margin: Margin, box: Mapping[str, Piece] | None = None, budget: int = MAX_CUTS
) -> Fault | None:
    """None if the margin is proved to hold on [0, 1], with the other symbols anywhere in `box`.

    Its term must have a value but at finitely many shares, and everywhere if it is strict.
    """
    with precision(_BITS):
        return _SignProof(margin, {n: Span.of(*ends) for n, ends in (box or {}).items()}).run(
            budget
        )


class _SignProof:
    def __init__(self, margin: Margin, ranges: Mapping[str, Span]) -> None:
        self.term, self.strict, self.ranges = margin.term, margin.strict, ranges
        self.failures: list[Fraction] = []
        if not margin.side and self._sign(Fraction(0)) == -1:
            self.term = -self.term
        self.sign = cache(self._sign)
        self.seen_from = cache(self._seen_from)

    def run(self, budget: int) -> Fault | None:
        halves = [(Fraction(0), Fraction(1, 2)), (Fraction(1, 2), Fraction(1))]
        if not self.strict and is_zero(self.term):
            return None
        self.failures += filter(self._fails, (Fraction(k, 4) for k in (0, 4, 2, 1, 3)))
        doubts = subdivide(halves, self._prune, self._cut, budget=budget)
        if self.failures:
            return Fault(self._zero_before(self.failures[0]), True)
        return Fault(doubts[0][0], False) if doubts else None

    def _sign(self, share: Fraction) -> int | None:
        if (value := exactly_at(self.term, x=share)) is None:
            return None
        if not value.names:
            return sign_of(value)
        # Over a box of values, 0 also stands for zero or more.
        bounds = span(tidied(value), self.ranges)
        return bounds.sign or (0 if bounds.low >= 0 or is_zero(value) else None)

    def _fails(self, share: Fraction) -> bool:
        return self.sign(share) in ((-1, 0) if self.strict else (-1,))

    def _zero_before(self, share: Fraction) -> Fraction:
        """A strict margin fails first where it is zero, which is the place to report."""
        low = Fraction(0)
        while self.strict and self.sign(share) == -1 and share - low > _NARROWEST:
            middle = _simple_middle(low, share)
            low, share = (low, middle) if self._fails(middle) else (middle, share)
        return (low + share) / 2 if self.strict and self.sign(share) else share

    def _seen_from(self, end: Fraction, way: int) -> Expr:
        return tidied(self.term.substitute({"x": Number(end) + way * X}))

    def _prune(self, piece: Piece) -> Piece | None:
        self.failures += filter(self._fails, piece)
        return None if self.failures or self._holds(*piece) else piece

    def _holds(self, low: Fraction, high: Fraction) -> bool:
        origin = Fraction(2 * low >= 1)
        term, ends = self.seen_from(origin, 1 - 2 * int(origin)), (low - origin, high - origin)
        over = partial(_over, self.ranges, abs(ends[0]), abs(ends[1]))
        bounds = over(term) & _over(self.ranges, low, high, self.term)
        if bounds.low > 0 or (bounds.low >= 0 and not self.strict):
            return True
        if bounds.is_finite and (slope := over(slope_of(term))).is_finite:
            if slope.sign and None not in (self.sign(low), self.sign(high)):
                return True
            middle, half = abs(sum(ends, Fraction(0))) / 2, (high - low) / 2
            centre = _over(self.ranges, middle, middle, term)
            if (centre + slope * Span.of(-half, half)).sign > 0:
                return True
        beside = Beside(Span.of(high - low).high, self.ranges)
        return not self.strict and any(
            self.sign(end) != 1 and beside.sign(self.seen_from(end, way)) > 0
            for end, way in ((low, 1), (high, -1))
        )

    def _cut(self, piece: Piece) -> list[Piece]:
        low, high = piece
        middle = _simple_middle(low, high)
        return [(low, middle), (middle, high)] if high - low > _NARROWEST else []


def _over(ranges: Mapping[str, Span], low: Fraction, high: Fraction, term: Expr) -> Span:
    return span(term, {**ranges, "x": Span.of(low, high)})


def _simple_middle(low: Fraction, high: Fraction) -> Fraction:
    """A short fraction well inside. So a zero at a short fraction comes to be an end."""
    middle, most = (low + high) / 2, 2
    while abs((near := middle.limit_denominator(most)) - middle) > (high - low) / 4:
        most *= 2
    return near
