"""Isolating fixed points by cutting [0, 1] until each piece is shown to hold none or one."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

from analytic.algebra import balls
from analytic.algebra.convert import to_fraction
from analytic.algebra.dyadic import HALF, ZERO, Dyadic, between
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.algebra.refine import Bracket
from analytic.algebra.sources import Root
from analytic.systems.line.curve import Crossing, Crossings, Curve

#: Fixed points closer than 2^-MAX_DEPTH of their distance from an end are left unresolved.
MAX_DEPTH = 256
MAX_PIECES = 3_000


class SubdividedCurve(Curve):
    """A curve that can examine a piece of [0, 1/2] in ball arithmetic."""

    @abstractmethod
    def is_settled(self, low: Dyadic, high: Dyadic) -> bool:
        """True only if the open piece has no fixed point, or else has one, a simple one, and
        neither end is fixed. The signs at the ends then tell which."""

    @abstractmethod
    def side_at(self, point: Dyadic) -> int | None:
        """The sign of f(x) - x."""

    @abstractmethod
    def crossing_at(self, point: Dyadic) -> Crossing:
        """The details of a fixed point at 0 or 1/2."""

    @cached_property
    def _lower_half(self) -> tuple[list[Bracket], list[tuple[Dyadic, Dyadic]]]:
        brackets, unresolved, pending, examined = [], [], [(ZERO, HALF)], 0
        while pending:
            low, high = pending.pop()
            left, right = self.side_at(low), self.side_at(high)
            examined += 1
            if left is not None and right is not None and self.is_settled(low, high):
                if left * right < 0:
                    brackets.append(Bracket(low, high, rising=right > 0))
                continue
            middle = next((m for m in _middles(low, high) if self.side_at(m)), None)
            if middle is None or examined > MAX_PIECES:
                unresolved.append((low, high))
            else:
                pending += [(middle, high), (low, middle)]
        return brackets, unresolved

    def crossings(self) -> Crossings:
        upper = self.mirrored
        assert isinstance(upper, SubdividedCurve)
        halves, unresolved = [], []
        for half, origin, direction in ((self, 0, 1), (upper, 1, -1)):
            brackets, pieces = half._lower_half
            points = [half.crossing_at(ZERO)] if half.side_at(ZERO) == 0 else []
            if points and origin:
                end = points[0]
                points = [end._replace(value=Real.of(1), left=-end.right, right=-end.left)]
            for bracket in brackets:
                root, right = Root(half, bracket, origin, direction), 1 if bracket.rising else -1
                points.append(self.simple_crossing(self.root(root), -right, right))
            halves.append(points)
            for piece in pieces:
                ends = sorted(origin + direction * to_fraction(end.exact) for end in piece)
                unresolved.append((ends[0], ends[1]))
        middle = [self.crossing_at(HALF)] if self.side_at(HALF) == 0 else []
        return Crossings([*halves[0], *middle, *halves[1][::-1]], tuple(_joined(unresolved)))

    def plain_crossing_at(self, point: Dyadic) -> Crossing:
        """`crossing_at` from the slope alone."""
        share = Real(to_fraction(point.exact))
        for bits in balls.rising(64, 1 << 11):
            with balls.precision(bits):
                if right := balls.sign(self.residual(point.ball)[1]):
                    return self.simple_crossing(share, -right, right)
        return Crossing(share, None, None, 0, 0)


def _middles(low: Dyadic, high: Dyadic) -> Iterator[Dyadic]:
    """Places to cut. The second serves where the first is too close to a fixed point."""
    middle = between(low, high)
    if middle.mantissa.bit_length() <= MAX_DEPTH and middle.magnitude > -(1 << 20):
        yield middle
        yield between(middle, high)


def _joined(pieces: list[tuple[Fraction, Fraction]]) -> Iterator[Interval]:
    merged: list[tuple[Fraction, Fraction]] = []
    for low, high in sorted(pieces):
        merged.append((merged.pop()[0] if merged and merged[-1][1] == low else low, high))
    return (Interval(Real(low), Real(high)) for low, high in merged)
