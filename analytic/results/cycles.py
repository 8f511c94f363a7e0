"""The result of `cycles`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from analytic.algebra.intervals import Interval
from analytic.document import Block, Grid, Inline, Paragraph
from analytic.models.description import Description
from analytic.proofs.fixed_points.records import Stability
from analytic.proofs.orbits.cycles import Cycle
from analytic.results.fixed_points import share_symbol
from analytic.results.result import (
    ModelResult,
    Search,
    brief,
    counted,
    decimal,
    interval_fields,
    number_fields,
    status_rows,
)


@dataclass(frozen=True, repr=False)
class Cycles(ModelResult, Search[Cycle]):
    """Cycles of one least period. If `complete`, it is proved that there are no others.

    If `continuum`, all points have this period, but for a fixed point, and none is listed.
    """

    model: Description
    period: int
    cycles: tuple[Cycle, ...] = ()
    continuum: bool = False
    #: Any further cycle has a point in one of these.
    unresolved: tuple[Interval, ...] = ()

    @property
    def items(self) -> Sequence[Cycle]:
        return self.cycles

    @property
    def exit_status(self) -> int:
        return 0 if self.complete and all(c.stability != Stability.UNDECIDED for c in self) else 3

    def _status(self) -> dict[str, Any]:
        return {"period": self.period, "complete": self.complete, "continuum": self.continuum}

    def fields(self) -> dict[str, Any]:
        cycles = [{"points": list(map(number_fields, c.points))} | _verdict(c) for c in self]
        lists = {"unresolved": list(map(interval_fields, self.unresolved)), "cycles": cycles}
        return {"model": str(self.model)} | self._status() | lists

    def records(self) -> list[dict[str, Any]]:
        rows = [
            {"cycle": number, **number_fields(point), **_verdict(cycle)}
            for number, cycle in enumerate(self, 1)
            for point in cycle.points
        ]
        columns = ("cycle", *number_fields(None), "multiplier", "stability")
        return status_rows(rows, self._status(), columns)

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
        for doubt in self.unresolved:
            span = Interval(brief(doubt.low), brief(doubt.high))
            yield Paragraph(("Undecided: further cycles may pass through ", span, "."))


def _verdict(cycle: Cycle) -> dict[str, Any]:
    return {"multiplier": decimal(cycle.multiplier), "stability": cycle.stability.value}
