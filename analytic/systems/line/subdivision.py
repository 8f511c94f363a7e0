"""Isolating fixed points by cutting [0, 1] until each piece is shown to hold none or one.

Only [0, 1/2] is ever cut. The upper half is the lower half of the mirrored curve, in which the two
grammars are exchanged, so that a share next to 1 keeps as many digits as a share next to 0.
"""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property

from flint import arb

from analytic.algebra import balls
from analytic.algebra.brackets import Bracket, Piece
from analytic.algebra.convert import to_fraction
from analytic.algebra.dyadic import HALF, ZERO, Dyadic, between
from analytic.algebra.intervals import Interval, united
from analytic.algebra.real import Real
from analytic.algebra.sources import Root
from analytic.algebra.subdivide import subdivide
from analytic.systems.line.curve import Crossing, Crossings, Curve

#: Fixed points closer than 2^-MAX_DEPTH of their distance from an end are left unresolved.
MAX_DEPTH = 256
MAX_CUTS = 1_500


class SubdividedCurve(Curve):
    """A curve that can examine a piece of [0, 1/2] in ball arithmetic."""

    @abstractmethod
    def is_settled(self, low: Dyadic, high: Dyadic) -> bool:
        """True only if the open piece has no fixed point, or else has one, a simple one, and
        neither end is fixed. The signs at the ends then tell which."""

    @abstractmethod
    def side_at(self, point: Dyadic) -> int | None:
        """The sign of f(x) - x."""

    @cached_property
    def _lower_half(self) -> tuple[list[Bracket], list[Piece]]:
        """The brackets of the fixed points in (0, 1/2), and the pieces that are left in doubt."""
        brackets = []

        def prune(piece: Piece) -> Piece | None:
            left, right = map(self.side_at, piece)
            if left is None or right is None or not self.is_settled(*piece):
                return piece
            if left * right < 0:
                brackets.append(Bracket(*piece, rising=right > 0))
            return None

        def cut(piece: Piece) -> list[Piece]:
            middle = next(filter(self.side_at, _middles(*piece)), None)
            return [] if middle is None else [(piece[0], middle), (middle, piece[1])]

        return brackets, subdivide([(ZERO, HALF)], prune, cut, budget=MAX_CUTS)

    def crossings(self) -> Crossings:
        return self.bracketed(finds_fractions=True)

    def bracketed(self, finds_fractions: bool) -> Crossings:
        """The fixed points. To see whether one is a simple fraction takes some 60 digits of it."""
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
                value = self.root(root) if finds_fractions else Real(source=root)
                points.append(self.simple_crossing(value, -right, right))
            halves.append(points)
            for piece in pieces:
                ends = sorted(origin + direction * to_fraction(end.exact) for end in piece)
                unresolved.append(Interval(Real(ends[0]), Real(ends[1])))
        middle = [self.crossing_at(HALF)] if self.side_at(HALF) == 0 else []
        return Crossings([*halves[0], *middle, *halves[1][::-1]], tuple(united(unresolved)))

    def crossing_at(self, point: Dyadic) -> Crossing:
        """The details of a fixed point at 0 or 1/2, as far as its slope shows them."""
        share = Real(to_fraction(point.exact))
        for bits in balls.rising(64, 1 << 11):
            with balls.precision(bits):
                if (excess := self.residual(point.ball)[1]) == arb.pos_inf() and not share:
                    return Crossing(share, None, None, -1, 1)
                if excess.is_finite() and (right := balls.sign(excess)):
                    return self.simple_crossing(share, -right, right)
        return Crossing(share, None, None, 0, 0)


def _middles(low: Dyadic, high: Dyadic) -> Iterator[Dyadic]:
    """Places to cut. The second serves where the first is too close to a fixed point."""
    middle = between(low, high)
    if middle.mantissa.bit_length() <= MAX_DEPTH and middle.magnitude > -(1 << 20):
        yield middle
        yield between(middle, high)
