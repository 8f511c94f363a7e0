"""Following the fixed points of several variables along one parameter, in floats.

Newton's method carries each point from one value to the next. A step is halved wherever a point
moves far, changes its kind, or meets another. Of the copies under a symmetry, one is followed.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from analytic.models.description import Description
from analytic.plot.data.ranges import Axis
from analytic.plot.data.shown import Shown, is_one_simplex
from numeric.protocols import Floats, Status
from numeric.simplex.dynamics import Dynamics

#: The farthest that a share may move in one step, and the most halvings of a step.
_STRIDE, _HALVINGS = 0.03, 8
#: How far from a threshold's share a branch may end, and be taken to end there.
REACH = 0.03
#: The first steps across the range.
STATE_STEPS = 40
#: Where floats search for the fixed points of several variables, as parts of those steps.
_SEARCHES = (0.05, 0.3, 0.55, 0.95)
#: How near a branch of several variables goes to an end, as a part of the range.
INSET = 1e-4
#: The halvings whose maps are prepared together.
_AHEAD = 4
#: Once the map has been prepared at so many values, steps are halved only `_AHEAD` times.
_MANY_VALUES = 1_500
#: States closer than this are one, and an eigenvalue this near the unit circle is undecided.
_SAME, _MARGINAL = 1e-6, 1e-9


class Reached(NamedTuple):
    value: float
    state: Floats
    stability: str
    #: Whether an odd number of eigenvalues is above 1. The two sides of a fold differ in this.
    is_odd: bool


Path = list[Reached]


def _ties(state: Floats) -> int:
    """How many pairs of shares are level. It changes where a step slips onto another branch."""
    return int(np.isclose(state[:, None], state, _SAME, _SAME**2).sum())


def _aim(path: Path, value: float) -> Floats:
    """Where the line through the last two points of a path leads, unless that is too far."""
    *earlier, last = path[-2:]
    if not earlier or not (run := last.value - earlier[0].value):
        return last.state
    aim = last.state + (last.state - earlier[0].state) * (value - last.value) / run
    return aim if aim.min() >= 0 and np.abs(aim - last.state).max() < _STRIDE else last.state


class Tracer:
    """`paths` gathers the branches through all the states that are offered."""

    def __init__(self, model: Description, name: str, grid: Sequence[float]) -> None:
        self._model, self._name, self.grid = model, name, list(grid)
        self._kernels: dict[float, tuple[Any, int] | None] = {}
        self._lower(self.grid)
        self._met: dict[float, list[Floats]] = {}
        self.paths: list[Path] = []
        #: The values at which there is no model, or no list of points, with the reason.
        self.blanks = {value: "invalid" for value in self.grid if not self._kernels[value]}
        self.symmetries = self._symmetries()

    def _lower(self, values: Iterable[float]) -> None:
        if fresh := [value for value in values if value not in self._kernels]:
            self._kernels |= dict.fromkeys(fresh)
            family = self._model.lower(**{self._name: np.array(fresh)})
            for kernel, rows, at in family.split(np.arange(len(fresh))):
                self._kernels |= {fresh[r]: (kernel, int(p)) for r, p in zip(rows, at, strict=True)}

    def _dynamics(self, value: float) -> Dynamics | None:
        self._lower([value])
        found = self._kernels[value]
        return None if found is None else found[0].at(found[1])

    def _symmetries(self) -> Sequence[Any]:
        """One value may have more symmetries than the rest, so the fewest of a few are taken."""
        if self._model.is_exchangeable:
            size = len(self._model.grammars)
            return [np.array([*range(g), g + 1, g, *range(g + 2, size)]) for g in range(size - 1)]
        maps = map(self._dynamics, self.grid[len(self.grid) // 7 :: len(self.grid) // 3 + 1])
        return min((own.structure.symmetries() for own in maps if own), key=len, default=())

    def _keys(self, states: Floats) -> Floats:
        return np.sort(states, axis=1) if len(self.symmetries) else states

    def _is_met(self, value: float, key: Floats) -> bool:
        met = self._met.setdefault(value, [])
        return bool(met) and bool(np.abs(np.array(met) - key).max(axis=1).min() < _SAME)

    def _points(self, value: float, starts: Floats, near: float = 0) -> list[Reached | None]:
        points: list[Reached | None] = [None] * len(starts)
        if (dynamics := self._dynamics(value)) is None:
            return points
        states = dynamics.solved(starts, near=near)
        if len(rows := np.flatnonzero(~np.isnan(states[:, 0]))):
            roots = np.linalg.eigvals(dynamics.linearised(states[rows])[1])
            for row, own in zip(rows, roots, strict=True):
                excess = np.abs(own).max() - 1
                word = "stable" if excess < 0 else "unstable"
                word = word if abs(excess) > _MARGINAL else "undecided"
                points[row] = Reached(value, states[row], word, bool((own.real > 1).sum() % 2))
        return points

    def search(self, value: float) -> None:
        """Offer the fixed points that floats find at a value of the grid."""
        if self._model.is_exchangeable:
            # Copies would swamp a search. These starts have some grammars level, and ahead.
            size = len(self._model.grammars)
            starts = np.vstack([1 + lead * np.tri(size) for lead in (0.5, 2, 10, 1_000)])
            self.offer(value, starts / starts.sum(axis=1, keepdims=True))
        elif found := self._kernels[value]:
            listed = found[0].fixed_points(np.array([found[1]]))
            if listed.continuum[0] or (listed.status[0] != Status.OK and not listed.counts[0]):
                self.blanks[value] = "continuum" if listed.continuum[0] else "unresolved"
            else:
                self.offer(value, listed.states)

    def offer(self, value: float, states: Floats) -> None:
        """Follow each of these that is new, in both directions."""
        if not len(states):
            return
        states = states[np.unique(self._keys(states).round(7), axis=0, return_index=True)[1]]
        paths = []
        for point in filter(None, self._points(value, states)):
            if not self._is_met(value, key := self._keys(point.state[None])[0]):
                self._met[value].append(key)
                paths.append([point])
        below = [own for own in reversed(self.grid) if own < value]
        for onward in (below, [own for own in self.grid if own > value]):
            going = paths
            for path in paths:
                path.reverse()
            for target in onward:
                halvings = _HALVINGS if len(self._kernels) < _MANY_VALUES else _AHEAD
                going = going and self._advance(going, target, halvings)
        self.paths += paths

    def turns(self) -> Iterator[tuple[float, Floats, bool]]:
        """The points after which a path changes its kind, and then those at which one ends."""
        for a, b in (pair for path in self.paths for pair in pairwise(path)):
            if a[2:] != b[2:]:
                yield a.value, a.state, False
        for end in (path[k] for path in self.paths for k in (0, -1)):
            if self.grid[0] < end.value < self.grid[-1] and not self._is_junction(end):
                yield end.value, end.state, True

    def _is_junction(self, end: Reached) -> bool:
        """Whether a path stops here only because another has been here before."""
        states = [p.state for path in self.paths for p in path if p.value == end.value]
        gaps = np.abs(self._keys(np.array(states)) - self._keys(end.state[None])).max(axis=1)
        return bool((gaps < _SAME).sum() > 1)

    def turn_folds(self) -> None:
        """Where a path stops alone inside the range, look for the other side of its fold."""
        ends = [path[k] for path in self.paths for k in (0, -1)]
        for *before, end in [path[::way] for path in self.paths for way in (1, -1)]:
            near = (e for e in ends if e is not end and e.value == end.value)
            keys = self._keys(np.array([end.state, *(e.state for e in near)]))
            is_alone = (np.abs(keys[1:] - keys[0]).max(axis=1) > 2 * _STRIDE).all()
            apart = [p for p in before if np.abs(p.state - end.state).max() > _STRIDE / 3]
            if is_alone and apart and self.grid[0] < end.value < self.grid[-1]:
                self.offer(apart[-1].value, (2 * end.state - apart[-1].state).clip(0)[None])

    def _advance(self, paths: list[Path], target: float, halvings: int) -> list[Path]:
        """Take paths that end at one value on to `target`. Returns those that go on from there."""
        starts = np.array([path[-1].state for path in paths])
        points = self._points(target, np.array([_aim(path, target) for path in paths]), 2 * _STRIDE)
        ends = np.array([np.nan * starts[0] if p is None else p.state for p in points])
        moves, keys = np.abs(ends - starts).max(axis=1), self._keys(ends)
        arrived, doubtful = [], []
        for row in np.argsort(moves):
            path, point = paths[row], points[row]
            if point is None or moves[row] > _STRIDE * (1 if halvings else 2):
                doubtful.append(path)
                continue
            is_met = self._is_met(target, keys[row])
            is_shared = (np.abs(keys - keys[row]).max(axis=1) < _SAME).sum() > 1
            is_like = point[2:] == path[-1][2:] and _ties(point.state) == _ties(path[-1].state)
            if halvings and (is_met or is_shared or not is_like):
                doubtful.append(path)
                continue
            path.append(point)
            if not is_met:
                self._met[target].append(keys[row])
                arrived.append(path)
        if doubtful and halvings:
            steps = [doubtful[0][-1].value, target]
            # To prepare the map at many values costs little more than at one.
            for _ in range(1 if halvings % _AHEAD else _AHEAD):
                steps = sorted([*steps, *((a + b) / 2 for a, b in pairwise(steps))])
            self._lower(steps)
            halfway = self._advance(doubtful, steps[len(steps) // 2], halvings - 1)
            arrived += halfway and self._advance(halfway, target, halvings - 1)
        return arrived


def followed(model: Description, axis: Axis, found: Any) -> Tracer:
    """Branches start from the certified lists, and from searches where those do not reach."""
    grid = float(axis.low) + axis.width * np.linspace(INSET, 1 - INSET, STATE_STEPS)
    lists = {
        float(phase.sample): _listed(model, phase.portrait)
        for phase in (() if found is None else found.phases)
        if not phase.portrait.continuum
    }
    sides = (float(e) + side * axis.width * INSET / 5 for e in found or () for side in (-1, 1))
    values = {*grid.tolist(), *lists, *(value for value in sides if grid[0] < value < grid[-1])}
    tracer = Tracer(model, axis.name, sorted(values))
    for value, states in lists.items():
        tracer.offer(value, np.array(states, float))
    for part in () if lists and found.complete else _SEARCHES:
        tracer.search(float(grid[int(part * len(grid))]))
    # New branches are born where one changes its stability. A continuum has no branch to follow.
    turns = (b.value for p in tracer.paths for a, b in pairwise(p) if a.stability != b.stability)
    beside = sorted({k + side for k in np.searchsorted(grid, list(turns)) for side in (-1, 0)})
    is_flat = "continuum" in tracer.blanks.values()
    for k in range(len(grid)) if is_flat else () if lists else beside[: len(_SEARCHES)]:
        tracer.search(float(grid[k]))
    tracer.turn_folds()
    return tracer


def _listed(model: Description, portrait: Any) -> list[Any]:
    """The tracer knows the symmetries of one simplex, and needs every copy of other states."""
    points = (family[0] for family in portrait.families) if is_one_simplex(model) else portrait
    return [point.shares.values for point in points]


def _like(state: Floats, other: Floats) -> Floats:
    """The shares of `state`, in the order of size that those of `other` have."""
    return np.sort(state)[np.argsort(np.argsort(other))]


def places_of(event: Any, tracer: Tracer, shown: Shown, axis: Axis) -> tuple[float, ...]:
    """What is shown of a threshold's state, and of those of its copies that branches reach."""
    state, points = _state(event), chain(*tracer.paths)
    near = (p.state for p in points if abs(p.value - float(event)) < 2 * axis.width * INSET)
    copies = [copy for own in near if np.abs((copy := _like(state, own)) - own).max() < REACH]
    shares = shown.of(np.array([state, *copies]), tracer.symmetries)
    return tuple(np.unique(shares.round(9)).tolist())


def closed(tracer: Tracer, events: Sequence[Any]) -> Iterator[Path]:
    """Each path, with its loose ends taken on to the fold or the branching where they stop."""
    step = (tracer.grid[-1] - tracer.grid[0]) / STATE_STEPS / 50
    ends = [path[k] for path in tracer.paths for k in (0, -1)]
    marks = [(float(event), _state(event)) for event in events]
    for path in map(list, tracer.paths):
        for end, place in ((path[-1], len(path)), (path[0], 0)):
            if not tracer.grid[0] < end.value < tracer.grid[-1]:
                continue
            # A threshold's state may be another copy, so its shares are put in this end's order.
            for meetings in (marks, [(e.value, e.state) for e in ends if e is not end]):
                near = [
                    (value, _like(state, end.state))
                    for value, state in meetings
                    if abs(value - end.value) < step
                ]
                near.sort(key=lambda pair: np.abs(pair[1] - end.state).max())
                if near and np.abs(near[0][1] - end.state).max() < 2 * REACH:
                    value, state = near[0]
                    state = state if meetings is marks else (state + end.state) / 2
                    path.insert(place, end._replace(value=value, state=state))
                    break
        yield path


def _state(event: Any) -> Floats:
    return np.array(event.state.values, float)
