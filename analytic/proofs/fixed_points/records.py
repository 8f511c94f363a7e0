"""Plain records of what has been proved about fixed points."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.proofs.words import Word
from analytic.systems.line.interval import Jump


class Stability(Word):
    """|f'| is below 1, above 1, exactly 1, or could not be compared with 1."""

    STABLE = "stable"
    UNSTABLE = "unstable"
    MARGINAL = "marginal"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Basin(Interval):
    """The largest interval around a fixed point from which every orbit tends to it.

    Unless `whole`, orbits from elsewhere may tend to it too.
    """

    whole: bool = True


@dataclass(frozen=True)
class FixedPoint:
    """A solution of f(x) = x. A field is None where it is undefined or could not be shown."""

    value: Real
    multiplicity: int | None
    multiplier: Real | None
    stability: Stability
    #: "left", "right", both or neither: where in [0, 1] neighbouring orbits come in from.
    attracts_from: tuple[str, ...] | None
    basin: Basin | None

    @property
    def rational(self) -> Fraction | None:
        return self.value.rational

    @property
    def complement(self) -> Real:
        return self.value.complement

    def __float__(self) -> float:
        return float(self.value)

    def _as_number_(self) -> Real:
        return self.value

    def _repr_markdown_(self) -> str:
        slope = self.multiplier
        rate = "" if slope is None else f", with multiplier {slope._repr_latex_()}"
        return f"Fixed point {self.value._repr_latex_()} ({self.behaviour}){rate}."

    @property
    def behaviour(self) -> str:
        """The stability in words, with the sides from which a marginal point attracts."""
        if self.stability != Stability.MARGINAL or self.attracts_from is None:
            return self.stability.value
        sides = ["neither side", f"the {''.join(self.attracts_from)}", "both sides"]
        return f"marginal, attracts from {sides[len(self.attracts_from)]}"


@dataclass(frozen=True)
class Portrait:
    """The fixed points of a map of [0, 1], in ascending order.

    If `continuum`, every point is fixed and none is listed.
    """

    points: tuple[FixedPoint, ...]
    continuum: bool = False
    jumps: tuple[Jump, ...] = ()
    #: The only places where further fixed points could be.
    unresolved: tuple[Interval, ...] = ()

    @property
    def complete(self) -> bool:
        """Whether it is proved that there are no other fixed points."""
        return not self.unresolved

    def __iter__(self) -> Iterator[FixedPoint]:
        return iter(self.points)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, index: int) -> FixedPoint:
        return self.points[index]
