"""The result of `bifurcations` in several variables, and for cycles."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from analytic.algebra.real import Real
from analytic.document import Block, Grid, Inline, Paragraph
from analytic.errors import listing
from analytic.proofs.bifurcations.findings import Bifurcation, Kind
from analytic.proofs.fixed_points.records import Stability
from analytic.results.bifurcations import Bifurcations, Phase, bifurcation_fields
from analytic.results.result import (
    brief,
    share_headings,
    status_rows,
    symbol,
)
from analytic.results.shares import Shares, share_rows

#: With more columns of shares than this, each state gets rows of its own.
_MAX_COLUMNS = 6


@dataclass(frozen=True)
class StateBifurcation(Bifurcation):
    """A bifurcation with its state. Copies under a symmetry, and the other points of a cycle,
    bifurcate at the same value and are not listed."""

    state: Shares = None  # type: ignore[assignment]
    #: How many fixed points it stands for. It is given only where the list is complete.
    copies: int | None = None
    #: Where branches meet, the side of the value (-1 or 1) on which the first can be stable, or 0.
    calm_side: int = 0


@dataclass(frozen=True)
class StatePhase(Phase):
    """Its `portrait` is a result of `fixed_points` or of `cycles`."""

    def _portrait_fields(self) -> dict[str, Any]:
        own = self.portrait.fields()
        counts = {
            "count": None if own["continuum"] else len(self.portrait),
            "stable_count": sum(item.stability == Stability.STABLE for item in self.portrait),
        }
        kept = ("continuum", "complete", "fixed_points", "cycles")
        return counts | {key: own[key] for key in kept if key in own}

    def summary(self) -> str:
        if self.portrait.continuum:
            return "a continuum"
        counts = Counter(item.stability for item in self.portrait)
        words = [f"{counts[kind]} {kind}" for kind in Stability if counts[kind]] or ["none"]
        return ", ".join(words + ["perhaps more"] * (not self.portrait.complete))


@dataclass(frozen=True, repr=False)
class StateBifurcations(Bifurcations):
    """A phase that is one value stands in a stretch that is not cleared, and claims nothing
    about its neighbours."""

    points: tuple[StateBifurcation, ...]
    phases: tuple[StatePhase, ...]
    #: The values near which floats suggest further bifurcations, which could not be certified.
    uncertified: tuple[float, ...] = ()

    def fields(self) -> dict[str, Any]:
        events = [
            bifurcation_fields(p) | {"state": p.state.fields(), "copies": p.copies}
            for p in self.points
        ]
        return super().fields() | {
            "period": self.period,
            "bifurcations": events,
            "uncertified": list(self.uncertified),
        }

    def records(self) -> list[dict[str, Any]]:
        columns = bifurcation_fields(Bifurcation(Real.of(0), Kind.JUMP))
        status = {"parameter": self.parameter, "period": self.period, "complete": self.complete}
        rows = (bifurcation_fields(p) | p.state.record() for p in self.points)
        return status_rows(rows, status, columns)

    def point_blocks(self) -> Iterator[Block]:
        name, columns = symbol(self.parameter), [p.state.columns() for p in self.points]
        is_wide = len(columns[0]) > _MAX_COLUMNS
        rows: list[list[Inline]] = [
            [p.value, p.kind.value, *map(brief, () if is_wide else own.values())]
            for p, own in zip(self.points, columns, strict=True)
        ]
        header: list[Inline] = [
            name,
            "kind",
            *share_headings(self.model, () if is_wide else columns[0]),
        ]
        yield Grid(header, rows, ("The bifurcations in ", name, ", with one state for each."))
        if is_wide:
            rows = [[brief(p.value), *row] for p in self.points for row in share_rows(p.state)]
            yield Grid((name, "grammars", "share of each"), rows, "One state of each bifurcation.")

    def phase_blocks(self) -> Iterator[Block]:
        yield from super().phase_blocks()
        if self.uncertified:
            values = listing([f"{value:.3g}" for value in self.uncertified])
            yield Paragraph(
                (
                    "Not certified: floats suggest more near ",
                    symbol(self.parameter),
                    f" = {values}.",
                )
            )
