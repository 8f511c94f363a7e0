"""Branches of fixed points along one parameter.

The thresholds, and the stabilities between them, are certified. Floats trace the branches.
"""

from __future__ import annotations

import contextlib
from bisect import bisect
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

import numeric
from analytic.errors import LimitError, Undecided
from analytic.forms.reading import form_of
from analytic.models.description import Description, checked_model
from analytic.models.model import Model
from analytic.plot.data.portraits import DIGITS, Sketch, sketch_of
from analytic.plot.data.ranges import Axis, family, read_axis
from analytic.plot.data.tracing import GAP, STEPS, Survey
from analytic.proofs.bifurcations.findings import Bifurcation, Kind
from analytic.results.bifurcations import Bifurcations
from analytic.results.critical_values import CriticalValues
from analytic.systems.line.curves import curve_of
from analytic.systems.line.interval import Jump
from analytic.verbs.bifurcations import verb as thresholds
from analytic.verbs.bifurcations.varied import whole_values
from numeric.protocols import Floats

#: How far from a threshold's share a branch may end, and be taken to end there.
_REACH = 0.03
#: The generations before an attractor is drawn, and those that are drawn.
_TRANSIENT, _KEPT = 1_000, 64


class Branch(NamedTuple):
    """Fixed points of one stability, or with "jump of the map" the shares at which f jumps.

    They are `joined` if they lie on one continuous curve."""

    stability: str
    parameter: Floats
    share: Floats
    joined: bool = True


@dataclass(frozen=True, eq=False)
class Diagram:
    """With more than two grammars, a share is that of the commonest grammar."""

    model: Description
    axis: Axis
    branches: tuple[Branch, ...]
    thresholds: tuple[Bifurcation, ...]
    #: Whether it is proved that there are no other thresholds.
    complete: bool
    #: Stretches (low, high) of the parameter, by kind: "continuum", "invalid" or "unresolved".
    bands: dict[str, list[tuple[float, float]]]
    #: Rows (parameter, share) that an orbit keeps visiting, where no fixed point is stable.
    wandering: Floats


def bifurcations(
    model: Any, parameter: Any = None, *, over: Any = None, exact: bool = True
) -> Diagram:
    """The diagram of a model, or of a result of `bifurcations`. Without `exact`, or where they
    are past a limit, there are no thresholds.

    >>> from analytic import Cue
    >>> diagram = bifurcations(Cue(threshold="2/3", K=3), "p")
    >>> [(b.stability, b.share[0].round(5).item()) for b in diagram.branches]
    [('stable', 0.0), ('unstable', 0.84375), ('stable', 0.84375)]
    """
    if isinstance(model, Diagram):
        return model
    found: Any = None
    if isinstance(model, Bifurcations):
        found, model = model, model.model
        parameter, over = found.parameter, (found.range.low.rational, found.range.high.rational)
    elif isinstance(model, CriticalValues):
        found, model = model, model.model
        parameter, over = found.parameter, np.array([stage.value for stage in found.stages])
    axis = read_axis(checked_model(model), parameter, over)
    general = family(model, axis)
    if found is None and exact:
        found = _certified(model, axis)
    events = tuple(() if found is None else found)
    survey = Survey(general, axis, found if isinstance(found, Bifurcations) else None)
    columns = survey.columns()
    is_curve = not axis.listed and len(model.grammars) == 2
    # Where the map cannot jump, a branch that seems to is only steep.
    is_infinite = getattr(general, "K", None) == np.inf and axis.name != "K"
    reach = 2 * GAP if is_infinite or form_of(general).moving_cut else 1
    branches = _curves(columns, axis, events, reach) if is_curve else _dots(columns)
    bands = _bands(columns)
    if is_curve and found is not None:
        points = [p for p in found.phases if p.interval.low is p.interval.high]
        branches += _dots([(float(p.sample), sketch_of(p.portrait)) for p in points])
        everywhere = [e.value for e in events if e.at is None and e.kind != Kind.JUMP]
        for value in (*everywhere, *(p.sample for p in points if p.portrait.continuum)):
            bands.setdefault("continuum", []).append((float(value), float(value)))
    if is_infinite:
        jumps = _jumps(survey)
        branches += _curves(jumps, axis, (), 1) if is_curve else _dots(jumps)
    complete = found is not None and found.complete
    return Diagram(model, axis, tuple(branches), events, complete, bands, _wandering(survey))


def _certified(model: Description, axis: Axis) -> Any:
    """The result of `bifurcations`, or None where it does not apply or is past its limits."""
    is_count = axis.name in model.options
    if (axis.listed and not is_count) or (len(model.grammars) > 2 and axis.name != "K"):
        return None
    with contextlib.suppress(LimitError, Undecided):
        ends = int(axis.low), int(axis.high)
        if not axis.width or (
            is_count and list(axis.listed) != whole_values(model, axis.name, ends)
        ):
            return None
        # A range that is given must hold only models, whereas a domain may have gaps.
        return thresholds.bifurcations(model, axis.name, over=axis.given(model), digits=DIGITS)
    return None


def _jumps(survey: Survey) -> list[tuple[float, Sketch]]:
    """Where a map at K = inf jumps. That parts two basins as an unstable point would."""
    assert isinstance(survey.model, Model)
    columns = []
    for value, sketch in sorted(survey.sketches.items()):
        curve = None
        if sketch.kind == "points":
            curve = curve_of(survey.model.subs(**{survey.axis.name: value}))
        at = (float(curve.at),) if isinstance(curve, Jump) else ()
        columns.append((float(value), Sketch(at, ("jump of the map",) * len(at))))
    return columns


def _dots(columns: list[tuple[float, Sketch]]) -> list[Branch]:
    rows: dict[str, list[tuple[float, float]]] = {}
    for value, sketch in columns:
        for share, stability in zip(sketch.shares, sketch.stability, strict=True):
            rows.setdefault(stability, []).append((value, share))
    return [_branch(stability, points, False) for stability, points in rows.items()]


def _branch(stability: str, points: list[tuple[float, float]], joined: bool = True) -> Branch:
    array = np.array(points)
    return Branch(stability, array[:, 0], array[:, 1], joined)


def _curves(
    columns: list[tuple[float, Sketch]],
    axis: Axis,
    events: tuple[Bifurcation, ...],
    reach: float,
) -> list[Branch]:
    curves: list[tuple[str, list[tuple[float, float]]]] = []
    going: list[list[tuple[float, float]]] = []
    step = 1.5 * axis.width / STEPS
    marks = sorted(map(float, events))
    for (last, before), (value, sketch) in pairwise([(-np.inf, Sketch()), *columns]):
        leap = reach if bisect(marks, last) == bisect(marks, value) else 2 * GAP
        links = _links(before, sketch, leap) if value - last < step else {}
        going = [going[links[j]] if j in links else [] for j in range(len(sketch.shares))]
        for points, share, stability in zip(going, sketch.shares, sketch.stability, strict=True):
            if not points:
                curves.append((stability, points))
            points.append((value, share))
    meetings = [(float(e.value), float(e.at)) for e in events if e.at is not None]
    for _, points in curves:
        for value, share in meetings:
            (first, start), (last, end) = points[0], points[-1]
            if 0 < first - value < step / 4 and abs(start - share) < _REACH:
                points.insert(0, (value, share))
            elif 0 < value - last < step / 4 and abs(end - share) < _REACH:
                points.append((value, share))
    return [_branch(stability, points) for stability, points in curves]


def _links(before: Sketch, after: Sketch, reach: float) -> dict[int, int]:
    """For each point that continues an earlier one, the index of that one."""
    is_same = before.signature == after.signature
    pairs = sorted(
        (abs(x - y), i, j)
        for i, x in enumerate(before.shares)
        for j, y in enumerate(after.shares)
        if (i == j if is_same else before.stability[i] == after.stability[j])
    )
    links: dict[int, int] = {}
    for gap, i, j in pairs:
        if gap <= (reach if is_same else 2 * GAP) and j not in links and i not in links.values():
            links[j] = i
    return links


def _bands(columns: list[tuple[float, Sketch]]) -> dict[str, list[tuple[float, float]]]:
    bands: dict[str, list[tuple[float, float]]] = {}
    for kind, run in groupby(columns, lambda column: column[1].kind):
        values = [value for value, _ in run]
        if kind != "points":
            bands.setdefault(kind, []).append((values[0], values[-1]))
    return bands


def _wandering(survey: Survey) -> Floats:
    restless = [
        value
        for value in survey.grid.tolist()
        if (sketch := survey.sketches.get(value))
        and sketch.kind == "points"
        and set(sketch.stability) <= {"unstable"}
    ]
    if not restless or len(survey.model.grammars) > 2:
        return np.zeros((0, 2))
    # An irrational start is on no repelling cycle.
    visited = numeric.sweep(
        survey.model, {survey.axis.name: restless}, 2**-1.5, _TRANSIENT, keep=_KEPT, workers=1
    ).values
    rows = np.column_stack([np.repeat(np.array(restless, float), _KEPT), visited.ravel().round(4)])
    return np.unique(rows[np.repeat(np.ptp(visited, axis=1) > GAP, _KEPT)], axis=0)
