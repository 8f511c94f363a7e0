"""Branches of fixed points along one parameter.

The thresholds, and the stabilities between them, are certified. Floats trace the branches.
"""

from __future__ import annotations

import contextlib
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

import numeric
from analytic.errors import InputError, LimitError, NotApplicable, Undecided
from analytic.forms.reading import form_of
from analytic.models.description import Description, checked_model
from analytic.plot.data.following import (
    INSET,
    REACH,
    STATE_STEPS,
    Path,
    Tracer,
    closed,
    followed,
    places_of,
)
from analytic.plot.data.portraits import (
    DIGITS,
    Sketch,
    certified_portrait,
    float_sketches,
    sketch_of,
)
from analytic.plot.data.ranges import Axis, family, read_axis
from analytic.plot.data.shown import Shown, read_shown
from analytic.proofs.bifurcations.findings import Bifurcation, Kind
from analytic.results.bifurcations import Bifurcations
from analytic.results.critical_values import CriticalValues
from analytic.systems.line.curves import curve_of
from analytic.systems.line.interval import Jump
from analytic.verbs.bifurcations import verb as thresholds
from analytic.verbs.bifurcations.several import SeveralVariables
from analytic.verbs.bifurcations.varied import (
    is_whole,
    read_varied,
    whole_values,
)
from numeric.protocols import Floats

#: The generations before an attractor is drawn, and those that are drawn.
_TRANSIENT, _KEPT = 1_000, 64
#: The first steps across the range of a model that has one variable.
_STEPS = 300
#: A step is cut in four until no fixed point moves further than this, or it counts as a jump.
_GAP = 0.004
_ROUNDS, _MAX_COLUMNS = 8, 20_000
#: How near floats go to a threshold or an end, as a part of the range.
_MARGIN = 1e-7
#: The most doubtful portraits that are certified, at a small K and at a large one.
_REPAIRS, _DEAR_REPAIRS, _LARGE_K = 400, 20, 2_000
#: Past this K the sums of a tally are long, and its steps and gaps are so many times wider.
_DEAR_K, _DEAR_STRIDE = 400, 4


class Branch(NamedTuple):
    """Fixed points of one stability, or with "jump of the map" the shares at which f jumps.

    They are `joined` if they lie on one continuous curve."""

    stability: str
    parameter: Floats
    share: Floats
    joined: bool = True


@dataclass(frozen=True, eq=False)
class Diagram:
    """A share is that of `shown`."""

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
    shown: Shown
    #: For each threshold, the shares at which it happens. There are none for a jump.
    places: tuple[tuple[float, ...], ...]


def bifurcations(
    model: Any, parameter: Any = None, *, over: Any = None, show: Any = None, exact: bool = True
) -> Diagram:
    """The diagram of a model, or of a result of `bifurcations`. Without `exact`, or where they
    are past a limit, there are no thresholds. `read_shown` says what `show` may name.

    >>> from analytic import Cue
    >>> diagram = bifurcations(Cue(threshold="2/3", K=3), "p")
    >>> [(b.stability, b.share[0].round(5).item()) for b in diagram.branches]
    [('stable', 0.0), ('unstable', 0.84375), ('stable', 0.84375)]
    """
    if isinstance(model, Diagram):
        if show is not None:
            raise InputError("this diagram has its shares already. Give show where it is made.")
        return model
    found: Any = None
    if isinstance(model, Bifurcations):
        if model.period > 1:
            raise NotApplicable(
                "a diagram", "it draws fixed points, not cycles", "the model itself"
            )
        found, model = model, model.model
        parameter, over = found.parameter, (found.range.low.rational, found.range.high.rational)
    elif isinstance(model, CriticalValues):
        found, model = model, model.model
        parameter, over = found.parameter, np.array([stage.value for stage in found.stages])
    shown = read_shown(checked_model(model), show)
    axis = read_axis(model, parameter, over)
    general = family(model, axis)
    traced = cache(partial(followed, general, axis, None))
    if found is None and exact:
        found = _certified(model, axis, traced)
    events = tuple(() if found is None else found)
    if model.dimension > 1:
        return _of_states(model, general, axis, shown, found, traced)
    survey = _Survey(general, axis, found if isinstance(found, Bifurcations) else None)
    columns = survey.columns()
    is_curve = not axis.listed
    # Where the map cannot jump, a branch that seems to is only steep.
    is_infinite = getattr(general.sole_learner, "K", None) == np.inf and axis.name != "K"
    reach = 2 * _GAP * survey.stride if is_infinite or form_of(general).moving_cut else 1
    branches = _curves(columns, survey.step, events, reach) if is_curve else _dots(columns)
    bands = _bands(columns)
    if is_curve and found is not None:
        points = [p for p in found.phases if p.interval.low is p.interval.high]
        branches += _dots([(float(p.sample), sketch_of(p.portrait)) for p in points])
        everywhere = [e.value for e in events if e.at is None and e.kind != Kind.JUMP]
        for value in (*everywhere, *(p.sample for p in points if p.portrait.continuum)):
            bands.setdefault("continuum", []).append((float(value), float(value)))
    if is_infinite:
        jumps = _jumps(survey)
        branches += _curves(jumps, survey.step, (), 1) if is_curve else _dots(jumps)
    complete = found is not None and found.complete
    wandering = _wandering(survey)

    def seen(shares: Any) -> Floats:
        return shown.of(np.column_stack([shares, 1 - np.asarray(shares)]))[:, 0]

    wandering[:, 1] = seen(wandering[:, 1])
    drawn = tuple(branch._replace(share=seen(branch.share)) for branch in branches)
    places = tuple(() if e.at is None else tuple(seen([float(e.at)])) for e in events)
    return Diagram(model, axis, drawn, events, complete, bands, wandering, shown, places)


def _of_states(
    model: Description,
    general: Description,
    axis: Axis,
    shown: Shown,
    found: Any,
    traced: Callable[[], Tracer],
) -> Diagram:
    """The diagram of several variables."""
    events = tuple(found or ())
    places: tuple[tuple[float, ...], ...] = ((),) * len(events)
    if axis.listed or not axis.width:
        columns = _searched(general, axis, shown)
        branches = _dots(columns)
    else:
        tracer = followed(general, axis, found) if getattr(found, "phases", ()) else traced()
        symmetries = tracer.symmetries
        places = tuple(places_of(e, tracer, shown, axis) if e.state else () for e in events)
        columns = [(v, Sketch(kind=tracer.blanks.get(v, "points"))) for v in tracer.grid]
        paths = closed(tracer, [event for event in events if event.state])
        branches = list(_distinct(_pieces(paths, shown, symmetries), axis))
    complete, none = found is not None and found.complete, np.zeros((0, 2))
    bands = _bands(columns)
    return Diagram(model, axis, tuple(branches), events, complete, bands, none, shown, places)


def _searched(model: Description, axis: Axis, shown: Shown) -> list[tuple[float, Sketch]]:
    # The largest K is the likeliest to be refused, and the searches before it are long.
    return [
        (float(value[0]), next(float_sketches(model, shown, **{axis.name: value})))
        for value in axis.values(STATE_STEPS)[::-1, None]
    ][::-1]


def _pieces(paths: Iterator[Path], shown: Shown, symmetries: Sequence[Any]) -> Iterator[Branch]:
    """The stretches of one stability, as they are shown. Each ends where the next starts."""
    for path in paths:
        values, start = np.array([point.value for point in path]), 0
        shares = shown.of(np.array([point.state for point in path]), symmetries)
        for stability, run in groupby(point.stability for point in path):
            count = len(list(run))
            rows, start = slice(start, start + count + 1), start + count
            yield from (Branch(stability, values[rows], own) for own in shares[rows].T)


def _distinct(branches: Iterator[Branch], axis: Axis) -> Iterator[Branch]:
    """Each curve once, since dashes that are drawn over dashes look solid."""
    kept: dict[str, list[Branch]] = {}
    for branch in sorted(branches, key=lambda own: -np.ptp(own.parameter)):
        # A list of values may run back on itself by a rounding at a threshold.
        order, slack = np.argsort(branch.parameter, kind="stable"), axis.width * INSET * 3
        values, shares = branch.parameter[order], branch.share[order]
        others = kept.setdefault(branch.stability, [])
        is_speck = len(values) < 2 or (branch.stability == "undecided" and np.ptp(values) < slack)
        if not is_speck and not any(
            other.parameter[0] - slack <= values[0]
            and values[-1] <= other.parameter[-1] + slack
            and np.quantile(np.abs(np.interp(values, *other[1:3]) - shares), 0.8) < _GAP / 4
            for other in others
        ):
            others.append(Branch(branch.stability, values, shares))
    return chain(*kept.values())


def _certified(model: Description, axis: Axis, traced: Callable[[], Tracer]) -> Any:
    """The result of `bifurcations`, or None where it does not apply or is past its limits."""
    is_count = is_whole(model, axis.name)
    if axis.listed and not is_count:
        return None
    # With functions, it may be beyond proof that the whole range holds models.
    refusals = [InputError] * (not is_count and not family(model, axis).is_algebraic)
    with contextlib.suppress(LimitError, NotApplicable, Undecided, *refusals):
        ends = int(axis.low), int(axis.high)
        if not axis.width or (
            is_count and list(axis.listed) != whole_values(model, axis.name, ends)
        ):
            return None
        # A range that is given must hold only models, whereas a domain may have gaps.
        if model.dimension > 1 and not is_count:
            given = read_varied(model, axis.name, axis.given(model))[1]
            route = SeveralVariables(DIGITS, traced=lambda: traced().turns())
            return route.along_range(model, axis.name, given)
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
    step: float,
    events: tuple[Bifurcation, ...],
    reach: float,
) -> list[Branch]:
    """Columns that are `step` or more apart are not joined."""
    curves: list[tuple[str, list[tuple[float, float]]]] = []
    going: list[list[tuple[float, float]]] = []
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
            if 0 < first - value < step / 4 and abs(start - share) < REACH:
                points.insert(0, (value, share))
            elif 0 < value - last < step / 4 and abs(end - share) < REACH:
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
    if not restless:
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
        is_dear = not axis.listed and _has_long_sums(model)
        self.stride = _DEAR_STRIDE if is_dear else 1
        self.grid = axis.values(_STEPS // self.stride)
        self.step = 1.5 * axis.width * self.stride / _STEPS
        self.sketches: dict[Any, Sketch] = {}
        self._marks = sorted({float(event) for event in found or ()})
        self._phases = [
            (float(p.interval.low), float(p.interval.high), sketch_of(p.portrait))
            for p in (found.phases if found is not None and found.complete else ())
        ]
        K = axis.high if axis.name == "K" else getattr(model.sole_learner, "K", None) or 1
        self._repairs = _DEAR_REPAIRS if _LARGE_K < K < np.inf else _REPAIRS

    def columns(self) -> list[tuple[float, Sketch]]:
        self._add(self.grid.tolist())
        if not self.axis.listed:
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
                and _differ(self.sketches[left], self.sketches[right], _GAP * self.stride)
            ]
            if not coarse or len(self.sketches) + 3 * len(coarse) > _MAX_COLUMNS:
                return
            tried.update(coarse)
            self._add([a + (b - a) * quarter / 4 for a, b in coarse for quarter in (1, 2, 3)])

    def _add(self, values: list[Any]) -> None:
        """Where sums are long, a certified portrait is quicker, since it needs far fewer."""
        for value in values if self.stride > 1 else ():
            with contextlib.suppress(InputError):
                portrait = certified_portrait(self.model.subs(**{self.axis.name: value}))
                if portrait is not None and (own := self._checked(value, sketch_of(portrait))):
                    self.sketches[value] = own
        values = [value for value in values if value not in self.sketches]
        array = np.array(values, object if self.axis.listed else float)
        floats = float_sketches(self.model, **{self.axis.name: array})
        for value, sketch in zip(values, floats, strict=True):
            if (checked := self._checked(value, sketch)) is not None:
                self.sketches[value] = checked

    def _checked(self, value: Any, sketch: Sketch) -> Sketch | None:
        """What floats found, put right where more is known. None leaves the value out."""
        if sketch.kind == "invalid":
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


def _has_long_sums(model: Description) -> bool:
    """Whether a value of the map is a sum over many counts. A step on two weights is one call."""
    tally = form_of(model.sole_learner).tally
    if tally is None or tally.teachers or not _DEAR_K < (tally.model.K or 0) < np.inf:
        return False
    return max(tally.steps) > 1 or tally.rule.exponent is not None


def _differ(left: Sketch, right: Sketch, gap: float) -> bool:
    if left.is_doubtful and right.is_doubtful:
        return False
    return left.signature != right.signature or any(
        abs(x - y) > gap for x, y in zip(left.shares, right.shares, strict=True)
    )
