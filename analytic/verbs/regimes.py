"""`regimes`: exact curves or certified points, with arcs for drawing."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import groupby
from typing import Any

from flint import fmpq_mpoly

from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.errors import InputError, LimitError
from analytic.forms.reading import form_of
from analytic.models.description import Description, checked_model
from analytic.models.polynomials import as_expression
from analytic.models.rounding import held_digits
from analytic.proofs.bifurcations.findings import Kind, signature
from analytic.proofs.bifurcations.stretches import along_line
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.proofs.fixed_points.records import Portrait, Stability
from analytic.proofs.regimes.cusps import cusps_of
from analytic.proofs.regimes.plane import Plane, TooLarge
from analytic.proofs.regimes.plane_regions import Decomposition, Sample, Strip
from analytic.results.fixed_points import FixedPoints
from analytic.results.regimes import Boundary, BoundaryPoint, Cusp, Polyline, Regimes, Region
from analytic.size_limits import check_count
from analytic.systems.line.curves import check_work, require_two_languages
from analytic.verbs.bifurcations.one_variable import smooth_findings
from analytic.verbs.bifurcations.varied import is_option, read_varied, with_free

MAX_K = 10_000
MAX_LINES = 1_000
#: Where more than the cut moves along a line, the stretch after each jump has to be searched.
_MAX_JUMPS, _MAX_SEARCHED_JUMPS = 1_200, 200
#: The share of the usual limits that each of the many lines may use.
_EFFORT = 0.01
#: The points of a polyline across the whole range.
_RESOLUTION = 100


def regimes(
    model: Description, first: Any, second: Any, *, digits: int = 30, lines: int = 19
) -> Regimes:
    """The plane of two parameters, divided into regions that have one portrait each.

    Each parameter is a name, or a name with a range such as "r=0..4". Where exact curves cost too
    much, the boundaries are certified points at `lines` values of the first parameter.

    >>> from analytic import Batch
    >>> [len(region.portrait) for region in regimes(Batch(K=3), "a", "b")]
    [3, 1, 2]
    """
    digits = held_digits(checked_model(model), digits)
    require_two_languages(model, "regimes")
    varied = dict(read_varied(model, parameter) for parameter in (first, second))
    if len(varied) < 2:
        raise InputError(f"{next(iter(varied))} is named twice. Use two different parameters.")
    for name in (name for name in varied if is_option(model, name)):
        raise InputError(
            f"{name} is a whole number, so it spans no plane. Use bifurcations in {name}."
        )
    general, lines = with_free(model, varied), check_count("lines", lines, 1, MAX_LINES)
    check_work(general, digits)
    names = tuple(general.free)
    chart = Regimes(general, (names[0], names[1]), tuple(general.box.values()), True, (), (), ())
    try:
        chart = _exact(chart, digits)
    except TooLarge:
        chart = _by_lines(chart, names.index(next(iter(varied))), digits, lines)
    if all(region.portrait is None for region in chart):
        raise InputError(
            f"{general} is no model anywhere in these ranges: a share or a chance leaves [0, 1], "
            "or has a pole. Use other ranges."
        )
    return chart if names == tuple(varied) else _transposed(chart)


def _exact(chart: Regimes, digits: int) -> Regimes:
    plane = Plane(chart.model)
    cells = Decomposition(plane, digits, smooth_findings)
    curves = tuple(_boundaries(cells))
    collides = any(set(curve.kinds) - {Kind.JUMP, Kind.FLIP} for curve in curves)
    cusps = (
        Cusp((first.refine(digits), second.refine(digits)), share.refine(digits))
        for first, second, share in (cusps_of(plane) if collides else ())
    )
    return replace(
        chart,
        regions=tuple(_region(chart, sample) for sample in cells.regions()),
        boundaries=curves,
        points=tuple(_boundary_points(cells)),
        cusps=tuple(cusps),
    )


def _boundary_points(cells: Decomposition) -> Iterator[BoundaryPoint]:
    """The bifurcations on the lines that were surveyed."""
    for strip in cells.strips:
        first = Real(strip.sample).refine(cells.digits)
        for event in (event for events in strip.events.values() for event in events):
            yield BoundaryPoint((first, event.value), event.kind, event.at)
    for height, event in {(k, h, e.kind): (h, e) for k, h, e in cells.upright}.values():
        yield BoundaryPoint((event.value, Real(height).refine(cells.digits)), event.kind, event.at)


def _boundaries(cells: Decomposition) -> Iterator[Boundary]:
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
        crossings = (float(wall.value) for wall in cells.plane.walls(1, line))
        marks: list[float | Fraction] = [bottom, *crossings, top]
        below, above = max(m for m in marks if m < height), min(m for m in marks if m > height)
        ends = tuple((float(line), float(end)) for end in (below, above))
        yield from ((curve, event.kind, ends) for curve in cells.upright_curves(k))


def _region(chart: Regimes, sample: Sample) -> Region:
    point, portrait = sample
    return Region(point, None if portrait is None else FixedPoints.of(_at(chart, point), portrait))


def _at(chart: Regimes, point: Sequence[Fraction]) -> Description:
    return chart.model.subs(**dict(zip(chart.parameters, point, strict=True)))


def _by_lines(chart: Regimes, held: int, digits: int, lines: int) -> Regimes:
    """The bifurcations on evenly spaced lines, on which parameter number `held` is constant."""
    K = getattr(chart.model.sole_learner, "K", 0)
    if isinstance(K, int) and K > MAX_K:
        raise LimitError(
            f"K={K} is past the limit of {MAX_K:,} for regimes. Use bifurcations along one line."
        )
    if isinstance(K, int) and K * lines > _most_jumps(chart, held):
        held = 1 - held
        if K * lines > (most := _most_jumps(chart, held)):
            raise LimitError(
                f"{lines} lines cross up to {K * lines:,} jumps, and the limit is {most:,}. "
                "Use a smaller K or fewer lines."
            )
    (low, high), order = chart.ranges[held], slice(None, None, -1 if held else 1)
    regions: dict[Any, Region] = {}
    points: list[BoundaryPoint] = []
    arcs: dict[tuple[Kind, Any, Any], list[tuple[int, Any]]] = {}
    method = partial(smooth_findings, may_scan=True)
    for k in range(1, lines + 1):
        value = low + (high - low) * Fraction(k, lines + 1)
        line = along_line(chart.model, held, value, digits, method, _EFFORT)
        # Where a line is in doubt, a phase is known at its sample alone.
        phases = [
            s
            for s in line.stretches
            if s.interval.low is not s.interval.high
            or any(s.sample in own for own in line.unresolved if own.low < own.high)
        ]
        for phase in phases:
            sample: Any = (value, phase.sample.rational)[order]
            own = signature(phase.portrait)
            if own not in regions and _has_room(chart, held, sample, phase.portrait):
                regions[own] = _region(chart, Sample(sample, phase.portrait))
        for event in line.events:
            values: Any = (Real(value).refine(digits), event.value)[order]
            points.append(BoundaryPoint(values, event.kind, event.at))
            before = [signature(p.portrait) for p in phases if p.interval.high <= event.value]
            side = event.at is not None and event.at > Fraction(1, 2)
            key = event.kind, before[-1] if before else None, side
            arcs.setdefault(key, []).append((k, tuple(map(float, values))))
    # Points of one kind on neighbouring lines are drawn as one arc. That is a guess.
    curves = (
        Boundary((kind,), None, tuple(tuple(p for _, (_, p) in run) for _, run in runs))
        for (kind, *_), found in arcs.items()
        for runs in [groupby(enumerate(found), lambda item: item[1][0] - item[0])]
    )
    return replace(
        chart,
        complete=False,
        regions=tuple(regions.values()),
        boundaries=tuple(curves),
        points=tuple(points),
    )


def _has_room(chart: Regimes, held: int, point: Sequence[Fraction], portrait: Portrait) -> bool:
    """Whether the portrait also holds beside its line, which may run along a boundary."""
    if portrait and all(fixed.stability != Stability.MARGINAL for fixed in portrait):
        return True
    (low, high), beside = chart.ranges[held], list(point)
    beside[held] += (high - low) / 2**20
    try:
        return signature(portrait_of(_at(chart, beside))) == signature(portrait)
    except InputError:
        return False


def _most_jumps(chart: Regimes, held: int) -> float:
    """How many jumps the lines on which this parameter is held can afford to cross."""
    cut, name = form_of(chart.model).moving_cut, chart.parameters[1 - held]
    if cut is None or name not in cut.names:
        return math.inf
    return _MAX_SEARCHED_JUMPS if name in cut.emitting else _MAX_JUMPS


def _transposed(chart: Regimes) -> Regimes:
    return replace(
        chart,
        parameters=chart.parameters[::-1],
        ranges=chart.ranges[::-1],
        regions=tuple(replace(region, sample=region.sample[::-1]) for region in chart),
        boundaries=tuple(
            replace(b, polylines=tuple(tuple(p[::-1] for p in line) for line in b.polylines))
            for b in chart.boundaries
        ),
        points=tuple(replace(point, values=point.values[::-1]) for point in chart.points),
        cusps=tuple(replace(cusp, values=cusp.values[::-1]) for cusp in chart.cusps),
    )
