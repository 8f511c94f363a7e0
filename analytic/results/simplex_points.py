"""The result of `fixed_points` with more than two grammars."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self

from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.document import Block, Grid, Inline, Paragraph
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.models.states import State
from analytic.proofs.fixed_points.records import Stability
from analytic.results.result import (
    Equilibria,
    brief,
    decimal,
    share_headings,
    status_rows,
)
from analytic.results.shares import Shares, exact_fields, exact_forms

if TYPE_CHECKING:
    from analytic.algebra.float_intervals import Intervals
    from analytic.proofs.fixed_points.spectrum import Spectrum

#: With more rows of shares than this, a table gives those of the stable points only.
_MAX_ROWS = 60
#: Up to this many communities of two grammars, or variables, each get a column.
_MAX_COLUMNS = 8
#: A region in which no share has a longer range is put down to a degenerate point.
_SMALL = 0.02
#: A part of the domain: the range of each share in it.
Region = tuple[Interval, ...]


@dataclass(frozen=True)
class SimplexPoint:
    """A solution of f(x) = x."""

    shares: Shares
    stability: Stability
    #: The largest modulus of the Jacobian's eigenvalues, or None if it was not told from 0 or 1.
    spectral_radius: Real | None
    spectral_bounds: tuple[Fraction, Fraction | float]
    #: Whether it is proved that some neighbourhood holds no other fixed point.
    isolated: bool
    #: Points of one family are the same but for a renaming of the grammars.
    family: int

    @classmethod
    def of(cls, shares: Shares, found: Spectrum, family: int) -> Self:
        radius = None if found.radius is None else found.radius.refine(shares[0].digits)
        return cls(shares, found.stability, radius, found.bounds, found.is_isolated, family)

    @property
    def rational(self) -> State | None:
        return self.shares.rational

    @property
    def groups(self) -> dict[str, Real]:
        """The total share of each type of grammar, where the model has types."""
        return self.shares.grouped()

    def _repr_markdown_(self) -> str:
        radius = self.spectral_radius
        rate = "" if radius is None else f", with spectral radius {brief(radius)}"
        return f"Fixed point ({self.stability.value}){rate}:\n\n{self.shares._repr_markdown_()}"

    def verdict(self) -> dict[str, Any]:
        return {
            "spectral_radius": decimal(self.spectral_radius),
            "stability": self.stability.value,
            "isolated": self.isolated,
            "family": self.family,
        }

    def fields(self) -> dict[str, Any]:
        is_simple = self.isolated and self.stability != "marginal"
        rest = {"multiplicity": 1 if is_simple else None, "attracts_from": None, "basin": None}
        return self.shares.fields() | self.verdict() | rest


@dataclass(frozen=True, repr=False)
class SimplexPoints(Equilibria[SimplexPoint]):
    """Certified fixed points. Unless `complete`, there may be others.

    If `continuum`, the fixed points are all the mixtures of those listed. Where none is listed,
    every state is fixed.
    """

    points: tuple[SimplexPoint, ...]
    complete: bool = False
    #: How many further families floats suggest, which were not certified and are not listed.
    uncertified: int = 0
    #: Where a search has left any, every fixed point that is not listed is in one of these.
    unresolved: tuple[Region, ...] = ()
    #: Whether floats find a whole curve or surface of fixed points there. That is not proved.
    seems_a_curve: bool = False

    @property
    def families(self) -> list[list[SimplexPoint]]:
        """The points by family, the most stable first."""
        numbers = sorted({point.family for point in self})
        return [[point for point in self if point.family == number] for number in numbers]

    @property
    def exit_status(self) -> int:
        # One population of many grammars is only promised that each listed point is certified.
        is_open = self.unresolved and not isinstance(self.model, Model)
        return 0 if self.is_decided and not is_open and (self.points or self.complete) else 3

    def _entries(self) -> dict[str, Any]:
        points = [point.fields() | self._exact(point) for point in self]
        return {"fixed_points": points}

    def _exact(self, point: SimplexPoint) -> dict[str, Any]:
        return exact_fields(point.shares) if self.is_spelt_out else {}

    def fields(self) -> dict[str, Any]:
        return {
            **self._status(),
            "jumps": [],
            "uncertified": self.uncertified,
            "unresolved": region_fields(self.model, self.unresolved),
            "seems_a_curve": self.seems_a_curve,
            "grammars": list(self.model.grammars),
        } | self._entries()

    def records(self) -> list[dict[str, Any]]:
        rows = (p.shares.record() | p.verdict() | self._exact(p) for p in self)
        return status_rows(rows, self._status())

    def blocks(self, whole: bool) -> Iterator[Block]:
        yield self.headline(self._count())
        if self.points:
            yield from self._tables(whole)
        if self.uncertified:
            more = f"Floats suggest {self.uncertified} more families, which were not certified."
            yield Paragraph(more)
        doubt = "fixed points may lie in"
        yield from region_blocks(self.model, self.unresolved, doubt, self.seems_a_curve)

    @property
    def unit(self) -> str:
        """What a row of the table stands for."""
        return "family" if len(self.families) < len(self) else "point"

    def _tables(self, whole: bool) -> Iterator[Block]:
        families, unit = self.families, self.unit
        is_wide = max(self.model.simplices) == 2 and self.model.dimension <= _MAX_COLUMNS
        is_numbered = len(self) > 1
        each = ", one of each family." if unit == "family" else "."
        stable = [family for family in families if family[-1].stability == Stability.STABLE]
        listed = families if whole or len(families) <= _MAX_ROWS or not stable else stable
        header: list[Inline] = [*[unit] * is_numbered, *["points"] * (unit == "family")]
        lines = [
            [*[own[-1].family, len(own)][: len(header)], *_summary(own[-1], is_wide)]
            for own in listed
        ]
        header += ["stability", "spectral radius", *self[0].groups]
        header += share_headings(self.model, self[0].shares.columns()) if is_wide else ()
        yield Grid(header, lines, f"The {'stable ' * (listed is stable)}fixed points{each}")
        if not is_wide:
            rows = [
                (point, [*[point.family] * is_numbered, *row])
                for *_, point in listed
                for row in point.shares.rows()
            ]
            kept = [row for point, row in rows if point.stability == Stability.STABLE]
            if whole or len(rows) <= _MAX_ROWS or not kept:
                kept = [row for _, row in rows]
            titles = [*[unit] * is_numbered, "grammars", "share of each"]
            yield Grid(titles, kept, f"The shares at the fixed points{each}")
            if len(kept) < len(rows):
                yield Paragraph("The shares of the other families are in JSON and CSV.")
        if self.is_spelt_out:
            yield from exact_forms(family[-1].shares for family in listed)
        if listed is stable:
            yield Paragraph("These are the stable ones. JSON and CSV have them all.")

    def _count(self) -> str:
        if self.continuum:
            fixed = f"mixture of these {len(self)} points" if self.points else "state"
            return f"every {fixed} is fixed (a continuum)."
        count = f"{len(self)} fixed point{'' if len(self) == 1 else 's'}"
        if len(self.families) < len(self):
            count += f" in {len(self.families)} families that differ by more than names"
        ending = " and complete." if self.complete else ". There may be others."
        if self.seems_a_curve:
            ending += " They seem to form a whole curve or surface."
        return f"{count}, certified{ending}"


def regions_of(shares: Intervals) -> tuple[Region, ...]:
    """The range of every share in each box, rounded outwards to nine places."""

    def side(low: float, high: float) -> Interval:
        ends = math.floor(Fraction(low) * 10**9), math.ceil(Fraction(high) * 10**9)
        first, last = (Real(Fraction(min(max(end, 0), 10**9), 10**9), digits=9) for end in ends)
        return Interval(first, last)

    return tuple(tuple(map(side, *ends)) for ends in zip(*shares.ends, strict=True))


def region_fields(model: Description, regions: Sequence[Region]) -> list[dict[str, list[str]]]:
    """For each region, the least and the greatest value of each share."""
    return [
        {
            name: [side.low.decimal(), side.high.decimal()]
            for name, side in zip(model.share_names, region, strict=True)
        }
        for region in regions
    ]


def region_blocks(
    model: Description, regions: Sequence[Region], doubt: str, is_curve: bool = False
) -> Iterator[Block]:
    """What a search has left open and its likely cause, for a reader."""
    if regions:
        cause = (
            "A large region is left where the search ran out of its budget, as it does on a whole "
            "curve of solutions."
        )
        if is_curve:
            cause = (
                "Floats find a whole curve or surface of them there, which is not proved. Of such "
                "points, only a few with simple fractions are listed."
            )
        elif all(float(side.high) - float(side.low) < _SMALL for own in regions for side in own):
            cause = (
                "So small a region is usually left around one degenerate solution, at which the "
                "map has an eigenvalue of 1 or no derivative, as at a bifurcation."
            )
        yield Paragraph(f"Undecided: further {doubt} the regions below, and nowhere else. {cause}")
        # The second of two shares is 1 less the first.
        step = 2 if max(model.simplices) == 2 else 1
        rows: list[list[Inline]] = [
            [number, name, *ends]
            for number, ranges in enumerate(region_fields(model, regions), 1)
            for name, ends in list(ranges.items())[::step]
        ]
        yield Grid(["region", "share", "from", "to"], rows[:_MAX_ROWS], "The undecided regions.")
        if len(rows) > _MAX_ROWS:
            yield Paragraph("The other ranges are in JSON.")


def _summary(point: SimplexPoint, is_wide: bool) -> list[Inline]:
    most = point.spectral_bounds[1]
    radius: Inline = None
    if isinstance(most, Fraction):
        # Two digits may round down by 5%.
        radius = ("below ", Real(most * Fraction(11, 10), digits=2))
    if point.spectral_radius is not None:
        radius = brief(point.spectral_radius)
    shares = point.shares.columns().values() if is_wide else ()
    return [point.stability.value, radius, *map(brief, point.groups.values()), *shares]
