"""The results of `cycles`, in one variable and in several."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.document import Block, Grid, Inline, Paragraph
from analytic.proofs.fixed_points.records import Stability
from analytic.proofs.orbits.cycles import Cycle
from analytic.results.result import (
    Equilibria,
    Item,
    brief,
    counted,
    decimal,
    interval_fields,
    number_fields,
    share_symbol,
    status_rows,
)
from analytic.results.shares import Shares, exact_fields, exact_forms, state_fields, state_record
from analytic.results.simplex_points import Region, region_blocks, region_fields


@dataclass(frozen=True, repr=False)
class CycleList(Equilibria[Item]):
    """Cycles of one least period. If `complete`, it is proved that there are no others.

    If `continuum`, all points have this period, but for a fixed point, and none is listed.
    """

    period: int
    cycles: tuple[Item, ...] = ()
    _listed = "cycles"
    #: The attribute of a cycle that says how fast its neighbours move away.
    _rate: ClassVar[str]

    @abstractmethod
    def _doubts(self) -> list[dict[str, Any]]:
        """What is unresolved, in JSON."""

    def _status(self) -> dict[str, Any]:
        return {"period": self.period} | super()._status()

    def _verdict(self, cycle: Item) -> dict[str, Any]:
        return {self._rate: decimal(getattr(cycle, self._rate)), "stability": cycle.stability.value}

    def _exact(self, point: Real | Shares) -> dict[str, Any]:
        return exact_fields(point) if self.is_spelt_out else {}

    def _entries(self) -> dict[str, Any]:
        cycles = [
            {"points": [state_fields(p) | self._exact(p) for p in c.points]} | self._verdict(c)
            for c in self
        ]
        return {"cycles": cycles}

    def fields(self) -> dict[str, Any]:
        return self._status() | {"unresolved": self._doubts()} | self._entries()

    def records(self) -> list[dict[str, Any]]:
        rows = (
            {"cycle": number} | state_record(point) | self._exact(point) | self._verdict(cycle)
            for number, cycle in enumerate(self, 1)
            for point in cycle.points
        )
        share = number_fields(None) if self.model.dimension == 1 else ()
        return status_rows(rows, self._status(), ("cycle", *share, self._rate, "stability"))


@dataclass(frozen=True, repr=False)
class Cycles(CycleList[Cycle]):
    """Cycles of one share. Any further one has a point in one of the `unresolved` intervals."""

    unresolved: tuple[Interval, ...] = ()
    _rate = "multiplier"

    def _doubts(self) -> list[dict[str, Any]]:
        return list(map(interval_fields, self.unresolved))

    def blocks(self, whole: bool) -> Iterator[Block]:
        count = "a continuum of cycles" if self.continuum else counted(len(self), "cycle")
        status = "certified and complete" if self.complete else "not complete"
        yield self.headline(f"{count} of period {self.period}, {status}.")
        rows: list[list[Inline]] = []
        for number, cycle in enumerate(self, 1):
            rows.append([number, cycle.points[0], cycle.multiplier, cycle.stability.value])
            rows += [[None, point, None, None] for point in cycle.points[1:]]
        if rows:
            header = ("cycle", share_symbol(self.model), "multiplier", "stability")
            yield Grid(header, rows, "The cycles.")
        if self.is_spelt_out:
            yield from exact_forms(point for cycle in self for point in cycle.points)
        for doubt in self.unresolved:
            span = Interval(brief(doubt.low), brief(doubt.high))
            yield Paragraph(("Undecided: further cycles may pass through ", span, "."))


@dataclass(frozen=True)
class StateCycle:
    """States that follow one another, and then repeat."""

    points: tuple[Shares, ...]
    #: That of the Jacobian of a whole period, or None if it was not told from 0.
    spectral_radius: Real | None
    stability: Stability

    def _repr_markdown_(self) -> str:
        states = (state._repr_markdown_() for state in self.points)
        return "\n\n".join([f"Cycle ({self.stability}) of these states:", *states])


@dataclass(frozen=True, repr=False)
class StateCycles(CycleList[StateCycle]):
    """Cycles of states. Any further one has a point in one of the regions that are `unresolved`."""

    unresolved: tuple[Region, ...] = ()
    _rate = "spectral_radius"

    def _doubts(self) -> list[dict[str, Any]]:
        return region_fields(self.model, self.unresolved)

    def blocks(self, whole: bool) -> Iterator[Block]:
        status = "certified and complete" if self.complete else "certified. There may be others"
        yield self.headline(f"{counted(len(self), 'cycle')} of period {self.period}, {status}.")
        verdicts: list[list[Inline]] = []
        states: list[list[Inline]] = []
        for number, cycle in enumerate(self, 1):
            radius = None if cycle.spectral_radius is None else brief(cycle.spectral_radius)
            verdicts.append([number, cycle.stability.value, radius])
            states += ([number, t, *row] for t, p in enumerate(cycle.points) for row in p.rows())
        if self.cycles:
            yield Grid(("cycle", "stability", "spectral radius"), verdicts, "The cycles.")
            yield Grid(("cycle", "generation", "of", "share"), states, "The states of each cycle.")
        if self.is_spelt_out:
            yield from exact_forms(point for cycle in self for point in cycle.points)
        yield from region_blocks(self.model, self.unresolved, "cycles may pass through")
