"""The result of `cycles` in several variables."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from analytic.algebra.real import Real
from analytic.document import Block, Grid, Inline
from analytic.proofs.fixed_points.records import Stability
from analytic.results.cycles import CycleList
from analytic.results.result import counted, decimal
from analytic.results.shares import Shares, brief, share_rows
from analytic.results.simplex_points import Region, region_blocks, region_fields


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

    def verdict(self) -> dict[str, Any]:
        return {"spectral_radius": decimal(self.spectral_radius), "stability": self.stability.value}


@dataclass(frozen=True, repr=False)
class StateCycles(CycleList[StateCycle]):
    """Cycles of states. Any further one has a point in one of the regions that are `unresolved`."""

    unresolved: tuple[Region, ...] = ()

    def fields(self) -> dict[str, Any]:
        doubts = region_fields(self.model, self.unresolved)
        return self._fields(Shares.fields, StateCycle.verdict, doubts)

    def records(self) -> list[dict[str, Any]]:
        return self._records(Shares.record, StateCycle.verdict, "spectral_radius")

    def blocks(self, whole: bool) -> Iterator[Block]:
        status = "certified and complete" if self.complete else "certified. There may be others"
        yield self.headline(f"{counted(len(self), 'cycle')} of period {self.period}, {status}.")
        if self.cycles:
            verdicts: list[list[Inline]] = [
                [
                    n,
                    c.stability.value,
                    None if c.spectral_radius is None else brief(c.spectral_radius),
                ]
                for n, c in enumerate(self, 1)
            ]
            yield Grid(("cycle", "stability", "spectral radius"), verdicts, "The cycles.")
            rows: list[list[Inline]] = [
                [number, step, *row]
                for number, cycle in enumerate(self, 1)
                for step, point in enumerate(cycle.points)
                for row in share_rows(point)
            ]
            yield Grid(("cycle", "generation", "of", "share"), rows, "The states of each cycle.")
        yield from region_blocks(self.model, self.unresolved, "cycles may pass through")
