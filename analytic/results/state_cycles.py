"""The result of `cycles` in several variables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from analytic.algebra.real import Real
from analytic.document import Block, Grid, Inline
from analytic.models.description import Description
from analytic.proofs.fixed_points.records import Stability
from analytic.results.result import Listing, ModelResult, counted, decimal, status_rows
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
class StateCycles(ModelResult, Listing[StateCycle]):
    """Cycles of one least period. If `complete`, it is proved that there are no others."""

    model: Description
    period: int
    cycles: tuple[StateCycle, ...]
    #: Any further cycle has a point in one of these.
    unresolved: tuple[Region, ...]

    @property
    def items(self) -> Sequence[StateCycle]:
        return self.cycles

    @property
    def complete(self) -> bool:
        return not self.unresolved

    @property
    def exit_status(self) -> int:
        return 0 if self.complete and all(c.stability != Stability.UNDECIDED for c in self) else 3

    def _status(self) -> dict[str, Any]:
        return {"period": self.period, "complete": self.complete, "continuum": False}

    def fields(self) -> dict[str, Any]:
        cycles = [{"points": [p.fields() for p in c.points]} | c.verdict() for c in self]
        lists = {"unresolved": region_fields(self.model, self.unresolved), "cycles": cycles}
        return {"model": str(self.model)} | self._status() | lists

    def records(self) -> list[dict[str, Any]]:
        rows = [
            {"cycle": number, **point.record(), **cycle.verdict()}
            for number, cycle in enumerate(self, 1)
            for point in cycle.points
        ]
        return status_rows(rows, self._status(), ("cycle", "spectral_radius", "stability"))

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
