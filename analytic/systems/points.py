"""States that are known exactly, or can be enclosed as tightly as one likes.

A *point* is either kind of state: a tuple of fractions, or an `Enclosed`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from flint import arb

from analytic.algebra import balls
from analytic.algebra.convert import FieldsOnly, to_ball
from analytic.algebra.sources import Source
from analytic.models.states import State


class Enclosed(FieldsOnly, ABC):
    """A state that is defined by a computation. Subclasses are dataclasses, so that they pickle."""

    @abstractmethod
    def balls(self, bits: int) -> Sequence[arb]:
        """The shares, with errors of about 2^-bits. A share of zero is an exact zero."""


Point = State | Enclosed


def enclosure(point: Point, bits: int) -> list[arb]:
    """Balls for either kind of state. Fractions are rounded to the working precision."""
    return list(point.balls(bits) if isinstance(point, Enclosed) else map(to_ball, point))


@dataclass(frozen=True, eq=False)
class ShareOf(Source):
    """One share of a state. The others of its `simplex` add up to its complement."""

    point: Enclosed
    place: int
    simplex: range

    def _sum(self, places: Sequence[int], bits: int) -> arb:
        def total(working: int) -> arb:
            shares = self.point.balls(working)
            return sum((shares[g] for g in places), arb(0))

        # A whole orbit is followed again if one state is asked for more bits than it has.
        with balls.precision(bits + 32):
            first = total(bits + 2)
        return first if balls.is_accurate(first, bits) else balls.accurately(total, bits)

    def ball(self, bits: int) -> arb:
        share = self.point.balls(bits + 2)[self.place]
        return share if balls.is_accurate(share, bits) else self._sum([self.place], bits)

    def complement(self, bits: int) -> arb:
        return self._sum([g for g in self.simplex if g != self.place], bits)


def separated(points: Sequence[Point], bits: int = 128) -> list[list[int]]:
    """A label for each share of each point. Shares with different labels are proved to differ."""
    with balls.precision(bits):
        enclosures = [enclosure(point, bits) for point in points]
        spans = [
            (ball.lower(), ball.upper(), k, g)
            for k, shares in enumerate(enclosures)
            for g, ball in enumerate(shares)
        ]
    labels, label, reach = [[0] * len(shares) for shares in enclosures], -1, arb(-1)
    for low, high, k, g in sorted(spans):
        label += low > reach
        labels[k][g], reach = label, max(reach, high)
    return labels


def are_distinct(first: Point, second: Point) -> bool:
    """Whether balls prove that two states differ."""
    own, other = separated([first, second])
    return own != other
