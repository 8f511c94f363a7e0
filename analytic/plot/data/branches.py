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
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.plot.data.layout import require_one_simplex
from analytic.plot.data.portraits import (
    DIGITS,
    Sketch,
    certified_portrait,
    float_sketches,
    sketch_of,
)
from analytic.plot.data.ranges import Axis, family, read_axis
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
#: The first steps across the range, and those for a search among many grammars.
_STEPS, _SIMPLEX_STEPS = 300, 25
#: A step is cut in four until no fixed point moves further than this, or it counts as a jump.
_GAP = 0.004
_ROUNDS, _MAX_COLUMNS = 8, 20_000
#: How near floats go to a threshold or an end, as a part of the range.
_MARGIN = 1e-7
#: The most doubtful portraits that are certified, at a small K and at a large one.
_REPAIRS, _DEAR_REPAIRS, _LARGE_K = 400, 20, 2_000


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
    require_one_simplex(model, "a bifurcation diagram")
    axis = read_axis(model, parameter, over)
    general = family(model, axis)
    if found is None and exact:
        found = _certified(model, axis)
    events = tuple(() if found is None else found)
    survey = _Survey(general, axis, found if isinstance(found, Bifurcations) else None)
    columns = survey.columns()
    is_curve = not axis.listed and len(model.grammars) == 2
    # Where the map cannot jump, a branch that seems to is only steep.
    is_infinite = getattr(general.sole_learner, "K", None) == np.inf and axis.name != "K"
    reach = 2 * _GAP if is_infinite or form_of(general).moving_cut else 1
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
    is_count = axis.name in model.sole_learner.options
    has_route = model.dimension == 1 or (axis.name == "K" and isinstance(model, Model))
    has_polynomials = is_count or family(model, axis).is_algebraic
    if (axis.listed and not is_count) or not has_route or not has_polynomials:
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


def _jumps(survey: _Survey) -> list[tuple[float, Sketch]]:
    """Where a map at K = inf jumps. That parts two basins as an unstable point would."""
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
    step = 1.5 * axis.width / _STEPS
    marks = sorted(map(float, events))
    for (last, before), (value, sketch) in pairwise([(-np.inf, Sketch()), *columns]):
        leap = reach if bisect(marks, last) == bisect(marks, value) else 2 * _GAP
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
        if gap <= (reach if is_same else 2 * _GAP) and j not in links and i not in links.values():
            links[j] = i
    return links


def _bands(columns: list[tuple[float, Sketch]]) -> dict[str, list[tuple[float, float]]]:
    bands: dict[str, list[tuple[float, float]]] = {}
    for kind, run in groupby(columns, lambda column: column[1].kind):
        values = [value for value, _ in run]
        if kind != "points":
            bands.setdefault(kind, []).append((values[0], values[-1]))
    return bands


def _wandering(survey: _Survey) -> Floats:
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
    return np.unique(rows[np.repeat(np.ptp(visited, axis=1) > _GAP, _KEPT)], axis=0)


class _Survey:
    """The fixed points at values that crowd wherever the picture changes fast."""

    def __init__(self, model: Description, axis: Axis, found: Bifurcations | None) -> None:
        self.model, self.axis = model, axis
        self.grid = axis.values(_STEPS if len(model.grammars) == 2 else _SIMPLEX_STEPS)
        self.sketches: dict[Any, Sketch] = {}
        self._marks = sorted({float(event) for event in found or ()})
        self._phases = [
            (float(p.interval.low), float(p.interval.high), sketch_of(p.portrait))
            for p in (found.phases if found is not None and found.complete else ())
        ]
        K = axis.high if axis.name == "K" else getattr(model.sole_learner, "K", None) or 1
        self._repairs = _DEAR_REPAIRS if _LARGE_K < K < np.inf else _REPAIRS

    def columns(self) -> list[tuple[float, Sketch]]:
        if len(self.model.grammars) > 2 and self.axis.name == "K":
            # The largest is the likeliest to be refused, and the searches before it are long.
            numeric.step(self.model, "uniform", K=self.grid[-1])
        self._add(self.grid.tolist())
        if not self.axis.listed and len(self.model.grammars) == 2:
            self._refine()
        return [(float(value), self.sketches[value]) for value in sorted(self.sketches)]

    def _refine(self) -> None:
        low, high, margin = float(self.axis.low), float(self.axis.high), _MARGIN * self.axis.width
        beside = [mark + side * margin for mark in self._marks for side in (-1, 1)]
        self._add([v for v in (low + margin, high - margin, *beside) if low < v < high])
        tried: set[tuple[float, float]] = set()
        for _ in range(_ROUNDS):
            coarse = [
                (left, right)
                for left, right in pairwise(sorted(self.sketches))
                if right - left > 3 * margin
                and (left, right) not in tried
                and _differ(self.sketches[left], self.sketches[right])
            ]
            if not coarse or len(self.sketches) + 3 * len(coarse) > _MAX_COLUMNS:
                return
            tried.update(coarse)
            self._add([a + (b - a) * quarter / 4 for a, b in coarse for quarter in (1, 2, 3)])

    def _add(self, values: list[Any]) -> None:
        array = np.array(values, object if self.axis.listed else float)
        floats = float_sketches(self.model, **{self.axis.name: array})
        for value, sketch in zip(values, floats, strict=True):
            if (checked := self._checked(value, sketch)) is not None:
                self.sketches[value] = checked

    def _checked(self, value: Any, sketch: Sketch) -> Sketch | None:
        """What floats found, put right where more is known. None leaves the value out."""
        if sketch.kind == "invalid" or len(self.model.grammars) > 2:
            return sketch
        place = bisect(self._marks, value)
        near = self._marks[max(place - 1, 0) : place + 1]
        distance = min((abs(mark - value) for mark in near), default=np.inf)
        if not self.axis.listed and distance < _MARGIN * self.axis.width / 2:
            return None
        known = next((s for low, high, s in self._phases if low <= value <= high), None)
        if known is None and not sketch.is_doubtful:
            return sketch
        if known and sketch.kind == known.kind and len(sketch.shares) == len(known.shares):
            return known._replace(shares=sketch.shares)
        if self._repairs:
            self._repairs -= 1
            portrait = certified_portrait(self.model.subs(**{self.axis.name: value}))
            if portrait is not None:
                return sketch_of(portrait)
        if not self.axis.listed and distance < self.axis.width / _STEPS / 10:
            return None
        return sketch if known is None else sketch._replace(kind="unresolved")


def _differ(left: Sketch, right: Sketch) -> bool:
    if left.is_doubtful and right.is_doubtful:
        return False
    return left.signature != right.signature or any(
        abs(x - y) > _GAP for x, y in zip(left.shares, right.shares, strict=True)
    )
