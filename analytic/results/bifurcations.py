"""The results of `bifurcations` along a range: in one share, in several, and for cycles."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from analytic.algebra.convert import rational_text
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.document import Block, Digits, Grid, Inline, Paragraph, interval_text
from analytic.errors import listing
from analytic.models.description import Description
from analytic.proofs.bifurcations.findings import Bifurcation, Kind, Postponed, RangeSurvey
from analytic.proofs.fixed_points.records import Portrait
from analytic.results.domains import domain_fields
from analytic.results.fixed_points import FixedPoints
from analytic.results.result import (
    Search,
    brief,
    counted,
    exactly,
    interval_fields,
    is_hidden_fraction,
    number_fields,
    share_headings,
    share_symbol,
    status_rows,
    symbol,
)
from analytic.results.shares import Shares

#: The longest equation, in bits of all its coefficients, that is written out beside a table.
_READABLE_BITS = 600
#: With more columns of shares than this, each state gets rows of its own.
_MAX_COLUMNS = 6


@dataclass(frozen=True)
class Phase:
    """A range of the parameter with one portrait, which is shown at the value `sample`."""

    interval: Interval
    sample: Real
    #: With several variables or a period, it is whatever `fixed_points` or `cycles` returns.
    _found: FixedPoints | Postponed

    @cached_property
    def portrait(self) -> FixedPoints:
        if not isinstance(found := self._found, Postponed):
            return found
        return FixedPoints.of(found.model.subs(**{found.name: found.value}), found())

    def outline(self) -> FixedPoints | Portrait:
        """The same points and stabilities sooner. Only 0, 1/2 and 1 are sure to be fractions."""
        return self._found(is_rough=True) if isinstance(self._found, Postponed) else self._found

    def fields(self) -> dict[str, Any]:
        sample = {f"sample_{name}": text for name, text in number_fields(self.sample).items()}
        return interval_fields(self.interval) | sample | self.portrait.phase_fields()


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
    #: Above 1, it is the cycles of this period that bifurcate, and not the fixed points.
    period: int = 1

    @classmethod
    def of(cls, model: Description, name: str, whole: Interval, found: RangeSurvey) -> Bifurcations:
        phases = tuple(
            Phase(s.interval, s.sample, s.found)
            if isinstance(s.found, Postponed)
            else Phase(
                s.interval, s.sample, FixedPoints.of(model.subs(**{name: s.sample}), s.found)
            )
            for s in found.stretches
        )
        events, excluded = tuple(found.events), tuple(found.excluded)
        return cls(model, name, whole, events, phases, excluded, tuple(found.unresolved))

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
        return event_rows(self, map(bifurcation_fields, self))

    def blocks(self, whole: bool) -> Iterator[Block]:
        name = symbol(self.parameter)
        subject = f" of cycles of period {self.period}" * (self.period > 1)
        status = ", certified and complete." if self.complete else ", not complete."
        yield self.headline(
            counted(len(self), "bifurcation") + subject,
            # Unlike K, `select` has values between those that were tried.
            " for whole " if self.parameter == "select" and self.range.includes_low else " for ",
            name,
            " in ",
            self.range,
            status,
        )
        if self.points:
            yield from self.point_blocks()
        noted: list[Real] = []
        for point in self.points:
            is_given = point.rational is None and _is_readable(point.polynomial)
            is_hidden = is_hidden_fraction(point.value, (p.value for p in self.points))
            if (is_given or is_hidden) and point.value not in noted[-1:]:
                noted.append(point.value)
                yield exactly(point.value)
        yield from self.phase_blocks()
        for interval in self.excluded:
            yield Paragraph(("Left out, as no model: ", name, *_where(interval)))
        for interval in self.unresolved:
            yield Paragraph(("Undecided: there may be more for ", name, *_where(interval)))

    def point_blocks(self) -> Iterator[Block]:
        name = symbol(self.parameter)
        width = 3 if any(point.kind != Kind.JUMP for point in self.points) else 2
        rows = [[point.value, point.kind.value, _place(point)][:width] for point in self.points]
        header = (name, "kind", ("at ", share_symbol(self.model)))[:width]
        yield Grid(header, rows, ("The bifurcations in ", name, "."))

    def phase_blocks(self) -> Iterator[Block]:
        name, what = symbol(self.parameter), "cycles" if self.period > 1 else "fixed points"
        rows = [[_span(p.interval), brief(p.sample), p.portrait.summary()] for p in self.phases]
        caption = ("The ranges of ", name, f", with the {what} at one value in each.")
        if rows:
            yield Grid((name, "sample", f"{what} at the sample"), rows, caption)


@dataclass(frozen=True)
class StateBifurcation(Bifurcation):
    """A bifurcation with its state. Copies under a symmetry, and the other points of a cycle,
    bifurcate at the same value and are not listed."""

    #: None for a jump, which moves every state at once.
    state: Shares | None = None
    #: How many fixed points it stands for. It is given only where the list is complete.
    copies: int | None = None
    #: The smooth family and the certified zero, from which `verify` counts the branches that meet.
    certificate: Any = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, repr=False)
class StateBifurcations(Bifurcations):
    """Bifurcations in several variables, or of cycles. A phase that is one value stands in a
    stretch that is not cleared, and claims nothing about its neighbours."""

    points: tuple[StateBifurcation, ...]
    #: The values near which floats suggest further bifurcations, which could not be certified.
    uncertified: tuple[float, ...] = ()

    def fields(self) -> dict[str, Any]:
        fields = super().fields()
        for event, point in zip(fields["bifurcations"], self.points, strict=True):
            event |= {"state": point.state and point.state.fields(), "copies": point.copies}
        return fields | {"period": self.period, "uncertified": list(self.uncertified)}

    def records(self) -> list[dict[str, Any]]:
        blank = {key: None for p in self.points if p.state for key in p.state.record()}
        rows = (
            bifurcation_fields(p) | (p.state.record() if p.state else blank) for p in self.points
        )
        return event_rows(self, rows, period=self.period)

    def point_blocks(self) -> Iterator[Block]:
        name, states = symbol(self.parameter), [(p, p.state) for p in self.points if p.state]
        if not states:
            yield from super().point_blocks()
            return
        shown = list(states[0][1].columns())
        shown = shown if len(shown) <= _MAX_COLUMNS else []
        rows: list[list[Inline]] = [
            [p.value, p.kind.value, *(brief(own[share]) if own else None for share in shown)]
            for p in self.points
            for own in [p.state.columns() if p.state else {}]
        ]
        header = (name, "kind", *share_headings(self.model, shown))
        yield Grid(header, rows, ("The bifurcations in ", name, ", with one state for each."))
        if not shown:
            rows = [[brief(p.value), *row] for p, state in states for row in state.rows()]
            yield Grid((name, "grammars", "share of each"), rows, "One state of each bifurcation.")

    def phase_blocks(self) -> Iterator[Block]:
        yield from super().phase_blocks()
        if self.uncertified:
            values = listing(f"{value:.3g}" for value in self.uncertified)
            near = (symbol(self.parameter), f" = {values}.")
            yield Paragraph(("Not certified: floats suggest more near ", *near))


def bifurcation_fields(event: Bifurcation) -> dict[str, Any]:
    at, polynomial = number_fields(event.at), event.polynomial
    return number_fields(event.value) | {
        "kind": event.kind.value,
        "at": at["value"],
        "at_complement": at["complement"],
        "at_rational": at["rational"],
        "polynomial": polynomial and " ".join(map(rational_text, polynomial)),
    }


def event_rows(found: Any, rows: Iterable[dict[str, Any]], **more: Any) -> list[dict[str, Any]]:
    """The CSV rows of a result of `bifurcations`, each with what holds for the whole list."""
    status = {"parameter": found.parameter, **more, "complete": found.complete}
    return status_rows(rows, status, bifurcation_fields(Bifurcation(Real.of(0), Kind.JUMP)))


def _place(point: Bifurcation) -> Inline:
    return "every point" if point.at is None and point.kind != Kind.JUMP else point.at


def _span(interval: Interval) -> Inline:
    low, high = interval.low, interval.high
    if low is high:
        return brief(low)
    return replace(interval, low=brief(low), high=brief(high))


def _where(interval: Interval) -> tuple[Inline, ...]:
    if interval.low is interval.high:
        return (" = ", interval.low, ".")

    def end(value: Real) -> str:
        # Where a search stops is a long fraction of no interest.
        is_long = value.rational and value.rational.denominator > 10**6
        return value.decimal(min(value.digits, 12)) if is_long else value.text()

    return (" in ", Digits(interval_text(interval, end)), ".")


def _is_readable(polynomial: Sequence[int] | None) -> bool:
    return polynomial is not None and sum(c.bit_length() + 8 for c in polynomial) <= _READABLE_BITS
