"""The boundaries of an exact decomposition as the result lists them, with arcs for drawing."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

from flint import fmpq_mpoly

from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.models.polynomials import as_expression
from analytic.proofs.bifurcations.findings import Kind
from analytic.proofs.regimes.plane_regions import Decomposition, Strip
from analytic.results.regimes import Boundary, BoundaryPoint, Polyline

#: The points of a polyline across the whole range.
_RESOLUTION = 100


def boundary_points(cells: Decomposition) -> Iterator[BoundaryPoint]:
    """The bifurcations on the lines that were surveyed."""
    for strip in cells.strips:
        first = Real(strip.sample).refine(cells.digits)
        for event in (event for events in strip.events.values() for event in events):
            yield BoundaryPoint((first, event.value), event.kind, event.at)
    for height, event in {(k, h, e.kind): (h, e) for k, h, e in cells.upright}.values():
        yield BoundaryPoint((event.value, Real(height).refine(cells.digits)), event.kind, event.at)


def boundaries(cells: Decomposition) -> Iterator[Boundary]:
    """Each curve on which something happens."""
    arcs = [*(arc for strip in cells.strips for arc in _arcs(cells, strip)), *_segments(cells)]
    for curve in cells.plane.curves:
        own = [(kind, line) for on, kind, line in arcs if on == curve]
        if own:
            kinds = tuple(dict.fromkeys(kind for kind, _ in own))
            polynomial = as_expression(curve, ("x", *cells.plane.model.free))
            yield Boundary(kinds, polynomial, tuple(dict.fromkeys(n for _, n in own)))


def _arcs(cells: Decomposition, strip: Strip) -> Iterator[tuple[fmpq_mpoly, Kind, Polyline]]:
    if not any(strip.events.values()):
        return
    low, high = strip.low.bounds[1], strip.high.bounds[0]
    first, last = cells.plane.box[1]
    steps = 4 + int(_RESOLUTION * (high - low) / (last - first))
    # Arcs bend most at their ends, where Chebyshev's points crowd.
    shares = (math.sin(math.pi / 2 * (k + 0.02) / (steps + 0.04)) ** 2 for k in range(steps + 1))
    places = [low + (high - low) * Fraction(share) for share in shares]
    places = [fraction_between(Real(p), Real(p + min(p - low, high - p) / 8)) for p in places]
    lines = [cells.plane.walls(1, place) for place in places]
    for k, events in strip.events.items():
        line = tuple((float(p), float(w[k].value)) for p, w in zip(places, lines, strict=True))
        yield from ((strip.walls[k].curves[0], event.kind, line) for event in events)


def _segments(cells: Decomposition) -> Iterator[tuple[fmpq_mpoly, Kind, Polyline]]:
    for k, height, event in cells.upright:
        line, (bottom, top) = cells.strips[k].high, cells.plane.box[2]
        marks: list[float | Fraction] = [
            bottom,
            *(float(wall.value) for wall in cells.plane.walls(1, line)),
            top,
        ]
        below, above = max(m for m in marks if m < height), min(m for m in marks if m > height)
        ends = tuple((float(line), float(end)) for end in (below, above))
        yield from ((curve, event.kind, ends) for curve in cells.upright_curves(k))
