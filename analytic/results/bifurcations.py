"""The result of `bifurcations`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from analytic.algebra.convert import rational_text
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.document import Block, Digits, Grid, Inline, Paragraph
from analytic.models.description import Description
from analytic.proofs.bifurcations.findings import Bifurcation, Kind, Postponed, RangeSurvey
from analytic.proofs.fixed_points.records import Portrait, Stability
from analytic.results.domains import domain_fields
from analytic.results.fixed_points import FixedPoints, point_fields, share_symbol
from analytic.results.result import (
    ModelResult,
    Search,
    brief,
    counted,
    exactly,
    interval_fields,
    is_hidden_fraction,
    number_fields,
    status_rows,
    symbol,
)

#: The longest equation, in bits of all its coefficients, that is written out beside a table.
_READABLE_BITS = 600


@dataclass(frozen=True)
class Phase:
    """A range of the parameter with one portrait, which is shown at the value `sample`."""

    interval: Interval
    sample: Real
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
        return interval_fields(self.interval) | sample | self._portrait_fields()

    def _portrait_fields(self) -> dict[str, Any]:
        return portrait_fields(self.portrait)

    def summary(self) -> Inline:
        """The portrait in one line."""
        return summary(self.portrait)


@dataclass(frozen=True, repr=False)
class Bifurcations(ModelResult, Search[Bifurcation]):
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
        columns = bifurcation_fields(Bifurcation(Real.of(0), Kind.JUMP))
        status = {"parameter": self.parameter, "complete": self.complete}
        return status_rows(map(bifurcation_fields, self), status, columns)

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
        rows = [[_span(p.interval), brief(p.sample), p.summary()] for p in self.phases]
        caption = ("The ranges of ", name, f", with the {what} at one value in each.")
        if rows:
            yield Grid((name, "sample", f"{what} at the sample"), rows, caption)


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


def _place(point: Bifurcation) -> Inline:
    return "every point" if point.at is None and point.kind != Kind.JUMP else point.at


def _span(interval: Interval) -> Inline:
    low, high = interval.low, interval.high
    if low is high:
        return brief(low)
    return Interval(brief(low), brief(high), interval.includes_low, interval.includes_high)


def _where(interval: Interval) -> tuple[Inline, ...]:
    if interval.low is interval.high:
        return (" = ", interval.low, ".")
    # Where a search stops is a long fraction of no interest.
    low, high = (
        end.decimal(min(end.digits, 12))
        if end.rational and end.rational.denominator > 10**6
        else end.text()
        for end in (interval.low, interval.high)
    )
    ends = f"{'(['[interval.includes_low]}{low}, {high}{')]'[interval.includes_high]}"
    return (" in ", Digits(ends), ".")


def _is_readable(polynomial: Sequence[int] | None) -> bool:
    return polynomial is not None and sum(c.bit_length() + 8 for c in polynomial) <= _READABLE_BITS
