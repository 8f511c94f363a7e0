"""The result of `bifurcations`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from analytic.algebra.convert import rational_text
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.document import Block, Document, Exact, Grid, Inline, Notation, Paragraph, Verbatim
from analytic.models.description import Description
from analytic.proofs.bifurcations.findings import Bifurcation, Kind
from analytic.proofs.fixed_points.records import Stability
from analytic.results.domains import domain_fields
from analytic.results.fixed_points import FixedPoints, point_fields, share_symbol
from analytic.results.result import Search, interval_fields, number_fields

#: The longest equation, in bits of all its coefficients, that is written out beside a table.
_READABLE_BITS = 600


@dataclass(frozen=True)
class Phase:
    """A range of the parameter with one portrait, which is shown at the value `sample`."""

    interval: Interval
    sample: Real
    portrait: FixedPoints

    def fields(self) -> dict[str, Any]:
        sample = {f"sample_{name}": text for name, text in number_fields(self.sample).items()}
        return interval_fields(self.interval) | sample | portrait_fields(self.portrait)


@dataclass(frozen=True, repr=False)
class Bifurcations(Search[Bifurcation]):
    """Bifurcations in ascending order. If `complete`, it is proved that there are no others."""

    model: Description
    parameter: str
    range: Interval
    points: tuple[Bifurcation, ...]
    phases: tuple[Phase, ...]
    #: The values and stretches at which the description is no model.
    excluded: tuple[Interval, ...] = ()
    #: The only places where further bifurcations could be.
    unresolved: tuple[Interval, ...] = ()

    @property
    def items(self) -> Sequence[Bifurcation]:
        return self.points

    @property
    def exit_status(self) -> int:
        return 0 if self.complete and not any(p.portrait.exit_status for p in self.phases) else 3

    def fields(self) -> dict[str, Any]:
        return {
            "model": str(self.model),
            "parameter": self.parameter,
            "range": interval_fields(self.range),
            "domain": domain_fields(
                {self.parameter: (self.range.low.bounds[0], self.range.high.bounds[1])}
            ),
            "complete": self.complete,
            "bifurcations": list(map(bifurcation_fields, self.points)),
            "phases": [phase.fields() for phase in self.phases],
            "excluded": [interval_fields(interval) for interval in self.excluded],
            "unresolved": [interval_fields(interval) for interval in self.unresolved],
        }

    def records(self) -> list[dict[str, Any]]:
        empty = dict.fromkeys(bifurcation_fields(Bifurcation(Real.of(0), Kind.JUMP)))
        status = {"parameter": self.parameter, "complete": self.complete}
        return [row | status for row in list(map(bifurcation_fields, self)) or [empty]]

    def document(self) -> Document:
        name = symbol(self.parameter)
        count = f"{len(self) or 'no'} bifurcation{'' if len(self) == 1 else 's'}"
        status = ", certified and complete." if self.complete else ", not complete."
        headline = (Verbatim(str(self.model)), f": {count} for ", name, " in ", self.range, status)
        blocks: list[Block] = [Paragraph(headline)]
        if self.points:
            rows = [[point.value, point.kind.value, _place(point)] for point in self.points]
            width = 3 if any(point.kind != Kind.JUMP for point in self.points) else 2
            blocks.append(
                Grid(
                    (name, "kind", ("at ", share_symbol(self.model)))[:width],
                    [r[:width] for r in rows],
                )
            )
        for point in self.points:
            if point.rational is None and _is_readable(point.polynomial):
                blocks.append(Paragraph((brief(point.value), " is ", Exact(point.value), ".")))
        phases = [[_span(p.interval), brief(p.sample), summary(p.portrait)] for p in self.phases]
        blocks.append(Grid((name, "sample", "fixed points at the sample"), phases))
        for interval in self.excluded:
            blocks.append(Paragraph(("Left out, as no model: ", name, *_where(interval))))
        for interval in self.unresolved:
            blocks.append(Paragraph(("Undecided: there may be more for ", name, *_where(interval))))
        return Document(blocks, self.model.latex_names())


def signature(portrait: FixedPoints) -> tuple[Any, ...]:
    """What two portraits share if they are the same: the stabilities, from left to right."""
    return portrait.continuum, *(point.stability for point in portrait)


def bifurcation_fields(event: Bifurcation) -> dict[str, Any]:
    at, polynomial = number_fields(event.at), event.polynomial
    return number_fields(event.value) | {
        "kind": event.kind.value,
        "at": at["value"],
        "at_complement": at["complement"],
        "at_rational": at["rational"],
        "polynomial": polynomial and " ".join(map(rational_text, polynomial)),
    }


def portrait_fields(portrait: FixedPoints) -> dict[str, Any]:
    return {
        "continuum": portrait.continuum,
        "count": None if portrait.continuum else len(portrait),
        "stable_count": sum(point.stability == Stability.STABLE for point in portrait),
        "fixed_points": [point_fields(point) for point in portrait],
    }


def summary(portrait: FixedPoints) -> Inline:
    """A portrait in one line."""
    if portrait.continuum or not portrait:
        return "every point" if portrait.continuum else "none"
    points = [(", ", brief(point.value), f" {point.stability}") for point in portrait]
    return (points[0][1:], *points[1:], "" if portrait.complete else ", perhaps more")


def symbol(name: str) -> Notation:
    return Notation(name, f"<{name}>")


def brief(number: Real) -> Real:
    return number.refine(min(number.digits, 6))


def _place(point: Bifurcation) -> Inline:
    return "every point" if point.at is None and point.kind != Kind.JUMP else point.at


def _span(interval: Interval) -> Inline:
    low, high = interval.low, interval.high
    if low is high:
        return brief(low)
    return Interval(brief(low), brief(high), interval.includes_low, interval.includes_high)


def _where(interval: Interval) -> tuple[Inline, ...]:
    return (" = ", interval.low, ".") if interval.low is interval.high else (" in ", interval, ".")


def _is_readable(polynomial: Sequence[int] | None) -> bool:
    return polynomial is not None and sum(c.bit_length() + 8 for c in polynomial) <= _READABLE_BITS
