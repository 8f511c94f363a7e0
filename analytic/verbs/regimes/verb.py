"""`regimes`."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from typing import Any

from analytic.algebra.real import Real
from analytic.errors import InputError, LimitError
from analytic.forms.reading import form_of
from analytic.models.description import Description, checked_model
from analytic.models.rounding import held_digits
from analytic.proofs.bifurcations.findings import Kind
from analytic.proofs.fixed_points.records import Stability
from analytic.proofs.regimes.cusps import cusps_of
from analytic.proofs.regimes.plane import Plane, TooLarge
from analytic.proofs.regimes.plane_regions import Decomposition
from analytic.results.bifurcations import signature
from analytic.results.regimes import Boundary, BoundaryPoint, Cusp, Regimes, Region
from analytic.size_limits import check_count
from analytic.systems.line.curves import check_work, require_two_languages
from analytic.verbs.bifurcations.varied import read_varied, with_free
from analytic.verbs.fixed_points import fixed_points
from analytic.verbs.regimes.lines import events_on_line

MAX_K = 10_000
MAX_LINES = 1_000
#: Where more than the cut moves along a line, the stretch after each jump has to be searched.
_MAX_JUMPS, _MAX_SEARCHED_JUMPS = 1_200, 200
#: The share of the usual limits that each of the many lines may use.
_EFFORT = 0.01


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
    for name in varied.keys() & model.options.keys():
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
    cells = Decomposition(plane, digits)
    boundaries = list(cells.boundaries())
    collides = any(set(b.kinds) - {Kind.JUMP, Kind.FLIP} for b in boundaries)
    cusps = (
        Cusp((cusp.values[0].refine(digits), cusp.values[1].refine(digits)), cusp.at.refine(digits))
        for cusp in (cusps_of(plane) if collides else ())
    )
    return replace(
        chart,
        regions=tuple(cells.regions()),
        boundaries=tuple(boundaries),
        points=tuple(cells.points()),
        cusps=tuple(cusps),
    )


def _by_lines(chart: Regimes, held: int, digits: int, lines: int) -> Regimes:
    K = getattr(chart.model, "K", 0)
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
    for k in range(1, lines + 1):
        value = low + (high - low) * Fraction(k, lines + 1)
        line = events_on_line(chart.model, held, value, digits, _EFFORT)
        phases = [phase for phase in line.phases if phase.interval.low is not phase.interval.high]
        for phase in phases:
            sample: Any = (value, phase.sample.rational)[order]
            region = Region(sample, phase.portrait)
            if signature(phase.portrait) not in regions and _has_room(chart, held, region):
                regions[signature(phase.portrait)] = region
        for event in line.events:
            values: Any = (Real(value).refine(digits), event.value)[order]
            points.append(BoundaryPoint(values, event.kind, event.at))
            before = [signature(p.portrait) for p in phases if p.interval.high <= event.value]
            side = event.at is not None and event.at > Fraction(1, 2)
            key = event.kind, before[-1] if before else None, side
            arcs.setdefault(key, []).append((k, tuple(map(float, values))))
    # Points of one kind on neighbouring lines are drawn as one arc. That is a guess.
    boundaries = (
        Boundary((kind,), None, tuple(tuple(p for _, (_, p) in run) for _, run in runs))
        for (kind, *_), found in arcs.items()
        for runs in [groupby(enumerate(found), lambda item: item[1][0] - item[0])]
    )
    return replace(
        chart,
        complete=False,
        regions=tuple(regions.values()),
        boundaries=tuple(boundaries),
        points=tuple(points),
    )


def _has_room(chart: Regimes, held: int, region: Region) -> bool:
    """Whether the portrait also holds beside its line, which may run along a boundary."""
    (low, high), values = chart.ranges[held], list(region.sample)
    assert region.portrait is not None
    if all(p.stability != Stability.MARGINAL for p in region.portrait) and region.portrait:
        return True
    values[held] += (high - low) / 2**20
    try:
        beside = fixed_points(chart.model.subs(**dict(zip(chart.parameters, values, strict=True))))
    except InputError:
        return False
    return signature(beside) == signature(region.portrait)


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
