"""`System`: the map from one generation to the next, when every parameter has a value.

A *state* lists all the shares of one or more simplices, one simplex after another. The shares of
each simplex sum to 1. None is left implicit, so each keeps its own significant digits. The interval
[0, 1] is the simplex of (x, 1 - x), and a box is several such simplices.

The map is f(x) = F(x·signal). The *signal* is a fixed matrix that reduces a state to what learners
hear, which may have far fewer entries than the state. By default it is the identity, and F is f.

A subclass must give `simplices`, `image` and `partials`. Orbits, limits and the stability of fixed
points need nothing more. Everything else has a default that claims nothing.

A *point* is a state that is known exactly, as a tuple of fractions, or else is `Enclosed`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

from flint import arb, fmpq_mat

from analytic.algebra import balls
from analytic.algebra.convert import FieldsOnly, to_ball, to_fmpq, to_fraction
from analytic.algebra.real import Real
from analytic.algebra.sources import Source
from analytic.models.states import State
from analytic.systems.rings import Scalar, Vector, identity, times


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
class Given(Enclosed):
    """The state that has these shares."""

    shares: tuple[Real, ...]

    def balls(self, bits: int) -> Sequence[arb]:
        return [share.ball(bits) for share in self.shares]


@dataclass(eq=False)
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


@dataclass(frozen=True, eq=False)
class _Gathered(Enclosed):
    point: Enclosed
    places: tuple[int, ...]

    def balls(self, bits: int) -> Sequence[arb]:
        shares = self.point.balls(bits)
        return [shares[place] for place in self.places]


def gathered(point: Point, places: Sequence[int]) -> Point:
    """The state that has the shares of `point` at these places, which may repeat."""
    if isinstance(point, Enclosed):
        return _Gathered(point, tuple(places))
    return tuple(point[place] for place in places)


def separated(points: Sequence[Point]) -> list[list[int]]:
    """A label for each share of each point. Shares with different labels are proved to differ."""
    with balls.precision(128):
        enclosures = [enclosure(point, 128) for point in points]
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


class System(FieldsOnly, ABC):
    """Results keep their system and must pickle, so a subclass is best a frozen dataclass."""

    #: The most bits that are worth spending on a fraction, and on all those of an orbit.
    exact_bits: ClassVar[tuple[int, int]] = (10_000, 1_000_000)

    @property
    @abstractmethod
    def simplices(self) -> tuple[int, ...]:
        """The domain: how many shares each simplex has."""

    @abstractmethod
    def image(self, heard: Vector) -> list[Scalar]:
        """Balls that hold F throughout the balls `heard`, at the working precision.

        Proofs also evaluate F a little outside the domain. There it must be smooth and give shares
        that sum to 1, or else give balls that are not finite.
        """

    @abstractmethod
    def partials(self, heard: Vector) -> list[list[Scalar]]:
        """The same for the Jacobian of F, with a row for each entry of the argument."""

    @cached_property
    def signal(self) -> fmpq_mat:
        return identity(sum(self.simplices))

    @property
    def distributions(self) -> tuple[int, ...]:
        """The lengths of the runs of entries of x·signal that each sum to 1."""
        return self.simplices

    def step(self, shares: Vector) -> list[Scalar]:
        """The next state, f(shares)."""
        return self.image(times(shares, self.signal))

    def is_short(self, argument: Sequence[Fraction], most: int) -> bool:
        """Whether a generation from these fractions gives fractions of about `most` bits or
        fewer. If so, `image` and `partials` must also take them, and answer exactly."""
        return False

    def in_fractions(self, shares: Sequence[Fraction]) -> State:
        return tuple(map(to_fraction, self.step([to_fmpq(share) for share in shares])))

    def exactly(self, point: Point, most: int) -> State | None:
        """The next state in fractions, unless they would be longer than about `most` bits."""
        if isinstance(point, Enclosed) or not self.is_short(point, most):
            return None
        return self.in_fractions(point)

    # Facts. Each is true only where it is proved.

    @property
    def is_affine(self) -> bool:
        """Whether f is a matrix acting on the shares."""
        return False

    def symmetries(self) -> Sequence[Any]:
        """Permutations of the shares that commute with f."""
        return ()

    # Estimates. They choose a precision or refuse a job, and no proof rests on them.

    @property
    def spread(self) -> int:
        """About how many times wider than it need be `step` makes a ball."""
        return 2

    @property
    def lost_bits(self) -> int:
        """About the most bits of the Jacobian that are lost where its terms cancel."""
        return 0

    def work(self, bits: int) -> float:
        """The multiplications in one generation, counted at 256 bits."""
        return float(3_000 * max(1, bits / 256) ** 1.2)
