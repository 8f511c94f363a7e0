"""Showing where polynomials in x and one parameter have no zero, by cutting rectangles.

On a rectangle, a polynomial lies between the least and the greatest of its Bernstein coefficients,
which are kept here as balls. On an edge or at a corner of the rectangle only the coefficients there
count, each with a positive weight.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from itertools import pairwise
from typing import NamedTuple

from flint import arb, arb_mat, fmpq_mpoly, fmpq_poly

from analytic.algebra import balls
from analytic.algebra.bernstein import to_bernstein
from analytic.algebra.convert import over_one_denominator, to_ball, to_fmpq, to_fraction
from analytic.algebra.dyadic import Dyadic, between
from analytic.algebra.intervals import Interval, hull, united
from analytic.algebra.polynomials import coefficients_in
from analytic.algebra.real import Real
from analytic.algebra.subdivide import subdivide

BITS = 128
_MAX_DEPTH = 240
_UNIT = (Fraction(0), Fraction(1))


class Rectangle(NamedTuple):
    """Ranges of x and of the parameter, the second as fractions of the whole range.

    It holds its edges, except those at the ends of the whole range.
    """

    x: tuple[Fraction, Fraction]
    t: tuple[Fraction, Fraction]


WHOLE = Rectangle(_UNIT, _UNIT)


@dataclass(frozen=True)
class Patch:
    """The Bernstein coefficients of one polynomial on one rectangle. x runs down the rows."""

    matrix: arb_mat

    @classmethod
    def of(cls, polynomial: fmpq_mpoly, low: Fraction, high: Fraction) -> Patch:
        if polynomial.is_zero():
            return cls(arb_mat(1, 1))
        line = fmpq_poly([to_fmpq(low), to_fmpq(high - low)])
        n, m = map(int, polynomial.degrees()[:2])
        rows = [to_bernstein(row(line), m) for row in coefficients_in(polynomial, 0, 1)]
        columns = (fmpq_poly(*over_one_denominator(column)) for column in zip(*rows, strict=True))
        return cls(arb_mat([to_bernstein(column, n) for column in columns]).transpose())

    @cached_property
    def rows(self) -> list[list[arb]]:
        entries, width = self.matrix.entries(), self.matrix.ncols()
        return [entries[k : k + width] for k in range(0, len(entries), width)]

    def is_nonzero(self, rectangle: Rectangle) -> bool:
        """True only if the polynomial has no zero in the rectangle or on an edge that it holds."""
        held = [k for k, end in zip((0, -1), rectangle.t, strict=True) if 0 < end < 1]
        for above, strictly in ((arb.__ge__, arb.__gt__), (arb.__le__, arb.__lt__)):
            edges, zero = (self.rows[0], self.rows[-1]), arb(0)
            if (
                all(strictly(edge[k], zero) for edge in edges for k in held)
                and all(any(strictly(c, zero) for c in edge) for edge in edges)
                and all(above(c, zero) for row in self.rows for c in row)
            ):
                return True
        return False

    @cached_property
    def values(self) -> arb:
        return _hull(c for row in self.rows for c in row)

    def slope(self, axis: int) -> arb:
        """The derivative in x or the parameter, times the rectangle's width in that direction."""
        lines = self.rows if axis else list(zip(*self.rows, strict=True))
        return _hull(b - a for line in lines for a, b in pairwise(line)) * (len(lines[0]) - 1)

    def split(self, axis: int, ratio: Fraction) -> list[Patch]:
        if axis:
            halves = _de_casteljau(self.matrix.ncols() - 1, ratio)
            return [Patch(self.matrix * half.transpose()) for half in halves]
        return [Patch(half * self.matrix) for half in _de_casteljau(self.matrix.nrows() - 1, ratio)]


class _Level(NamedTuple):
    """All rectangles of one depth are cut together, so that no hard spot takes the whole budget."""

    parts: list[tuple[Rectangle, list[Patch]]]
    depth: int


def uncleared(
    polynomials: Sequence[fmpq_mpoly],
    span: Interval,
    is_clear: Callable[[Rectangle, Sequence[Patch]], bool],
    budget: int,
) -> list[Interval]:
    """Cut [0, 1] × span until `is_clear` holds. Returns the parameters at which it never did."""
    low, high = hull(span)

    def prune(level: _Level) -> _Level | None:
        parts = [part for part in level.parts if not is_clear(*part)]
        return _Level(parts, level.depth) if parts else None

    def cut(level: _Level) -> list[_Level]:
        parts, depth = level
        if depth == _MAX_DEPTH:
            return []
        halves = [half for part in parts for half in _halves(*part, _axis(part[1], depth))]
        return [_Level(halves, depth + 1)]

    with balls.precision(BITS):
        whole = _Level([(WHOLE, [Patch.of(p, low, high) for p in polynomials])], 0)
        levels = subdivide([whole], prune, cut, budget=budget, size=lambda own: 2 * len(own.parts))
    left: list[Interval] = []
    for rectangle, _ in (part for level in levels for part in level.parts):
        start, stop = (Real(low + (high - low) * end) for end in rectangle.t)
        if start < span.high and stop > span.low:
            left.append(Interval(max(start, span.low), min(stop, span.high)))
    return united(left)


def _axis(patches: Sequence[Patch], depth: int) -> int:
    """A guess at the better cut: across the lines of coefficients that are clear on their own."""

    def clear(axis: int) -> int:
        tables = [list(zip(*p.rows, strict=True)) if axis else p.rows for p in patches[:2]]
        return sum(
            any(_has_one_sign(table[(len(table) - 1) * k // 4]) for table in tables)
            for k in range(5)
        )

    across, along = clear(0), clear(1)
    return depth % 2 if across == along or depth % 12 > 9 else int(along > across)


def _has_one_sign(line: Sequence[arb]) -> bool:
    return all(c >= 0 for c in line) or all(c <= 0 for c in line)


def _halves(
    rectangle: Rectangle, patches: Sequence[Patch], axis: int
) -> list[tuple[Rectangle, list[Patch]]]:
    low, high = rectangle[axis]
    middle = _middle(low, high)
    parts = [patch.split(axis, (middle - low) / (high - low)) for patch in patches]
    return [
        (rectangle._replace(**{"xt"[axis]: ends}), [part[k] for part in parts])
        for k, ends in enumerate([(low, middle), (middle, high)])
    ]


def _middle(low: Fraction, high: Fraction) -> Fraction:
    """Near an end of [0, 1] it halves the exponent, as thresholds can be as small as 1e-100."""
    if high - low == 1:
        return Fraction(1, 2)
    if 2 * low >= 1:
        return 1 - _middle(1 - high, 1 - low)
    ends = (Dyadic(end.numerator, 1 - end.denominator.bit_length()) for end in (low, high))
    return to_fraction(between(*ends).exact)


def _hull(values: Iterable[arb]) -> arb:
    return reduce(arb.union, list(values) or [arb(0)])


@lru_cache(maxsize=32)
def _de_casteljau(n: int, ratio: Fraction) -> tuple[arb_mat, arb_mat]:
    """The matrices that give the coefficients before and after `ratio`."""
    part, rest, rows = to_ball(ratio), to_ball(1 - ratio), [[arb(1)]]
    for _ in range(n):
        rows.append([a * part + b * rest for a, b in pairwise([arb(0), *rows[-1], arb(0)])])
    before = [row + [0] * (n + 1 - len(row)) for row in rows]
    after = [[0] * (n + 1 - len(row)) + row for row in reversed(rows)]
    return arb_mat(before), arb_mat(after)
