"""Intervals, their unions, and points inside them.

An `Interval` has `Real` ends. A `Range`, such as a parameter's, has rational or infinite ones.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from flint import fmpq_poly

from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between, real_roots

#: An end of a range. The only floats are the two infinities.
End = Fraction | float
#: The open range of each variable, by its number in the ring. A high end of None is infinite too.
Range = tuple[End, End | None]
Box = Mapping[int, Range]

#: Two numbers are computed to at most so many digits, for a sample well between them.
_SAMPLE_DIGITS = 8_192


@dataclass(frozen=True)
class Interval:
    """The real numbers between two ends, each of which may be included or not."""

    low: Real
    high: Real
    includes_low: bool = True
    includes_high: bool = True

    def __contains__(self, value: Real | Fraction | int) -> bool:
        above, below = -self.low.compare(value), self.high.compare(value)
        return above + self.includes_low > 0 and below + self.includes_high > 0


def open_interval(low: Real | Fraction, high: Real | Fraction) -> Interval:
    return Interval(Real.of(low), Real.of(high), False, False)


def hull(span: Interval) -> tuple[Fraction, Fraction]:
    """Fractions just outside an interval, or its own ends where they are rational."""
    return span.low.bounds[0], span.high.bounds[1]


def roots_in(span: Interval, polynomials: Iterable[fmpq_poly]) -> list[Real]:
    """The distinct roots in the interval, ascending. A zero polynomial counts for nothing."""
    low, high = hull(span)
    found = (r for p in polynomials if p.degree() > 0 for r, _ in real_roots(p, low, high))
    return ascending(root for root in found if root in span)


def ascending(numbers: Iterable[Real]) -> list[Real]:
    """Each number once."""
    kept: list[Real] = []
    for number in sorted(numbers):
        if not kept or kept[-1] != number:
            kept.append(number)
    return kept


def united(intervals: Iterable[Interval]) -> list[Interval]:
    """Intervals that cover these and do not meet, ascending."""
    kept: list[Interval] = []
    for interval in sorted(intervals, key=lambda each: (each.low, not each.includes_low)):
        if not kept or kept[-1].high < interval.low:
            kept.append(interval)
        elif (kept[-1].high, kept[-1].includes_high) < (interval.high, interval.includes_high):
            kept[-1] = replace(kept[-1], high=interval.high, includes_high=interval.includes_high)
    return kept


def inner_ends(span: Interval) -> tuple[Fraction, Fraction]:
    """Fractions just inside an interval, or its own ends where they are rational."""
    return span.low.bounds[1], span.high.bounds[0]


def sample_between(low: Real, high: Real) -> Fraction:
    """A short fraction strictly between two numbers, and well away from both."""
    digits = 16
    while low.bounds[1] >= high.bounds[0] and (digits := 2 * digits) <= _SAMPLE_DIGITS:
        low, high = low.refine(digits), high.refine(digits)
    start, stop = low.bounds[1], high.bounds[0]
    if start >= stop:
        return fraction_between(low, high)
    return fraction_between(Real((3 * start + stop) / 4), Real((start + 3 * stop) / 4))


def finite_ends(span: Range) -> tuple[Fraction | None, Fraction | None]:
    """The two ends, with None for one that is infinite."""
    low, high = (None if end is None or isinstance(end, float) else end for end in span)
    return low, high


def along_range(span: Range, share: Fraction) -> Fraction:
    """The point that lies a `share` of the way along a range. Towards an infinite end the steps
    grow without bound, and the end itself is replaced by a point far out."""
    low, high = finite_ends(span)
    if low is not None and high is not None:
        return low + (high - low) * share
    up, down = (part / (1 - part) if part < 1 else Fraction(1000) for part in (share, 1 - share))
    return low + up if low is not None else up - down if high is None else high - down
