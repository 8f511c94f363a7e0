"""The result of `regimes`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from analytic.algebra.real import Real
from analytic.document import Block, Equation, Grid, Inline, Math, Notation, Paragraph
from analytic.errors import listing
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.proofs.bifurcations.findings import Kind
from analytic.results.domains import domain_fields, stated_ranges
from analytic.results.fixed_points import FixedPoints
from analytic.results.result import (
    Listing,
    brief,
    exactly,
    number_fields,
    share_symbol,
    symbol,
)

Polyline = tuple[tuple[float, float], ...]

#: The most terms of a curve that is written out for a reader.
_READABLE_TERMS = 60


@dataclass(frozen=True)
class Region:
    """An open set of parameters with one portrait, which is shown at the point `sample`."""

    sample: tuple[Fraction, Fraction]
    #: None where the description is no model.
    portrait: FixedPoints | None


@dataclass(frozen=True)
class Boundary:
    """The arcs of one curve on which bifurcations happen."""

    kinds: tuple[Kind, ...]
    #: An irreducible polynomial that vanishes on them. None where only points are known.
    polynomial: Expr | None
    #: The arcs in floats, for drawing.
    polylines: tuple[Polyline, ...]


@dataclass(frozen=True)
class BoundaryPoint:
    """A certified bifurcation. One of its coordinates was chosen, and is rational."""

    values: tuple[Real, Real]
    kind: Kind
    at: Real | None


@dataclass(frozen=True)
class Cusp:
    """Where three fixed points merge, at the share `at`."""

    values: tuple[Real, Real]
    at: Real


@dataclass(frozen=True, repr=False)
class Regimes(Listing[Region]):
    """A plane of two parameters, divided by the portraits that the model has in it.

    If `complete`, the regions are all the connected pieces that the boundaries leave.

    Otherwise only the `points` of the boundaries are certified. There is then one region for each
    portrait that was met, and cusps are not sought.
    """

    model: Description
    parameters: tuple[str, str]
    ranges: tuple[tuple[Fraction, Fraction], ...]
    complete: bool
    regions: tuple[Region, ...]
    boundaries: tuple[Boundary, ...]
    points: tuple[BoundaryPoint, ...]
    cusps: tuple[Cusp, ...] = ()
    _listed = "regions"

    @property
    def method(self) -> str:
        return "exact" if self.complete else "certified points"

    def _place(self, values: Sequence[Real | Fraction]) -> dict[str, Any]:
        pairs = zip(self.parameters, values, strict=True)
        return {name: number_fields(Real.of(value)) for name, value in pairs}

    def _region_fields(self, region: Region) -> dict[str, Any]:
        portrait = {} if region.portrait is None else region.portrait.phase_fields()
        return {"sample": self._place(region.sample), "defined": bool(portrait)} | portrait

    def fields(self) -> dict[str, Any]:
        return {
            "domain": domain_fields(self.model.ranges()),
            "parameters": list(self.parameters),
            "complete": self.complete,
            "method": self.method,
            "regions": [self._region_fields(region) for region in self],
            "boundaries": [
                {
                    "kinds": [kind.value for kind in boundary.kinds],
                    "expression": boundary.polynomial and Math(boundary.polynomial),
                    "polylines": boundary.polylines,
                }
                for boundary in self.boundaries
            ],
            "boundary_points": [
                {"point": self._place(p.values), "kind": p.kind.value, "at": p.at}
                for p in self.points
            ],
            "cusps": [{"point": self._place(cusp.values), "at": cusp.at} for cusp in self.cusps],
        }

    def records(self) -> list[dict[str, Any]]:
        """A row for each region, cusp and boundary point."""
        rows: list[tuple[str, Sequence[Real | Fraction], Real | None, str | None]] = [
            *(("region", r.sample, None, _stabilities(r.portrait)) for r in self),
            *(("cusp", cusp.values, cusp.at, None) for cusp in self.cusps),
            *((point.kind.value, point.values, point.at, None) for point in self.points),
        ]
        return [
            {"kind": kind, "point": self._place(values), "at": at, "portrait": portrait}
            | {"method": self.method}
            for kind, values, at, portrait in rows
        ]

    def blocks(self, whole: bool) -> Iterator[Block]:
        first, second = map(symbol, self.parameters)
        count = f"{len(self)} {'region' if self.complete else 'portrait'}{'s' * (len(self) != 1)}"
        status = (
            ", exact and complete."
            if self.complete
            else ". Not complete: the boundaries are given by certified points, not exact curves."
        )
        yield self.headline(f"{count} in ", first, " and ", second, status)
        regions: list[list[Inline]] = [
            [*map(_short, r.sample), "no model" if r.portrait is None else r.portrait.summary()]
            for r in self
        ]
        yield from stated_ranges(self.model.free)
        yield Grid((first, second, "fixed points"), regions, "The regimes, by a point in each.")
        for boundary in self.boundaries:
            yield from _curve_blocks(boundary)
        if self.cusps:
            cusps = [[*cusp.values, cusp.at] for cusp in self.cusps]
            header = (("cusp ", first), second, ("at ", share_symbol(self.model)))
            yield Grid(header, cusps, "The cusps.")
        for value in (v for cusp in self.cusps for v in cusp.values if v.rational is None):
            root = value.as_root()
            if root is not None and root.polynomial.degree() <= 4:
                yield exactly(value)
        if not self.complete and self.points:
            points: list[list[Inline]] = [[*p.values, p.kind.value] for p in self.points]
            yield Grid((first, second, "certified boundary point"), points, "The boundaries.")


def _short(value: Fraction) -> Real:
    return brief(Real(value))


def _stabilities(portrait: FixedPoints | None) -> str:
    if portrait is None or portrait.continuum:
        return "no model" if portrait is None else "continuum"
    return " ".join(point.stability for point in portrait)


def _curve_blocks(boundary: Boundary) -> list[Block]:
    curve, what = boundary.polynomial, f"The {listing(boundary.kinds)} boundary lies on"
    if curve is None:
        return []
    if len(curve.parts) > _READABLE_TERMS:
        size = f"degree {curve.degree()} with {len(curve.parts)} terms"
        return [Paragraph(f"{what} a curve of {size}, which the JSON form gives in full.")]
    return [Paragraph(f"{what} the curve"), Equation(Notation("0", "0"), Math(curve))]
