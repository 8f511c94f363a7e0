"""The result of `cycles`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.document import Block, Exact, Grid, Inline, Paragraph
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
    exactly,
    interval_fields,
    number_fields,
    status_rows,
)

Each = TypeVar("Each", bound=Any)
#: Gives the fields of a point, or those that say how stable a cycle is.
Writer = Callable[[Any], dict[str, Any]]


@dataclass(frozen=True, repr=False)
class CycleList(ModelResult, Search[Each]):
    """Cycles of one least period. If `complete`, it is proved that there are no others.

    If `continuum`, all points have this period, but for a fixed point, and none is listed.
    """

    model: Description
    period: int
    cycles: tuple[Each, ...] = ()
    continuum: bool = False

    @property
    def items(self) -> Sequence[Each]:
        return self.cycles

    @property
    def exit_status(self) -> int:
        return 0 if self.complete and all(c.stability != Stability.UNDECIDED for c in self) else 3

    def _status(self) -> dict[str, Any]:
        return {"period": self.period, "complete": self.complete, "continuum": self.continuum}

    def _fields(self, point: Writer, verdict: Writer, doubts: list[Any]) -> dict[str, Any]:
        cycles = [{"points": list(map(point, c.points))} | verdict(c) for c in self]
        return {"model": str(self.model), **self._status(), "unresolved": doubts, "cycles": cycles}

    def _records(self, point: Writer, verdict: Writer, *columns: str) -> list[dict[str, Any]]:
        rows = [
            {"cycle": number, **point(state), **verdict(cycle)}
            for number, cycle in enumerate(self, 1)
            for state in cycle.points
        ]
        return status_rows(rows, self._status(), ("cycle", *columns, "stability"))


@dataclass(frozen=True, repr=False)
class Cycles(CycleList[Cycle]):
    """Cycles of one share. Any further one has a point in one of the `unresolved` intervals."""

    unresolved: tuple[Interval, ...] = ()
    #: Whether every format gives each point by radicals or its equation.
    is_spelt_out: bool = False

    def _point(self, point: Real) -> dict[str, Any]:
        return {**number_fields(point), **({"exact": Exact(point)} if self.is_spelt_out else {})}

    def fields(self) -> dict[str, Any]:
        return self._fields(self._point, _verdict, list(map(interval_fields, self.unresolved)))

    def records(self) -> list[dict[str, Any]]:
        return self._records(self._point, _verdict, *number_fields(None), "multiplier")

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
            yield from (exactly(x) for cycle in self for x in cycle.points if x.rational is None)
        for doubt in self.unresolved:
            span = Interval(brief(doubt.low), brief(doubt.high))
            yield Paragraph(("Undecided: further cycles may pass through ", span, "."))


def _verdict(cycle: Cycle) -> dict[str, Any]:
    return {"multiplier": decimal(cycle.multiplier), "stability": cycle.stability.value}
