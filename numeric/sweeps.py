"""`sweep`: limits, orbits or fixed points over a grid of parameter values, a chunk at a time."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from numeric.columns import beside, check_start
from numeric.curves.sparing import allowance, sparingly
from numeric.errors import InputError, read_count
from numeric.family import Family, Lowerable, check_size, checked
from numeric.kernel import Found
from numeric.orbits import MAX_GENERATIONS
from numeric.parallel import Workers
from numeric.protocols import Floats, Ints, Mask, Status
from numeric.results import Columns, FixedPoints, Limits, Orbits, coordinate
from numeric.shares import Starts, StateLayout
from numeric.solving import as_limits, find_fixed_points, find_limits, gather

#: About how many evaluations of the map a limit and a search for fixed points take.
_PER_LIMIT, _PER_SEARCH = 100, 400
#: The most orbits in a chunk, and about how many microseconds a chunk should take.
_CHUNK_ROWS, _CHUNK_TIME = 1 << 17, 300_000
#: About how many numbers are held for each row while a limit is solved for.
_SOLVING = 32
#: So many points of two grammars are lowered almost as quickly as three.
_FEW_POINTS = 4096

#: A solver takes a family, the point of each row and its start, and gives states and their status.
Solver = Callable[[Family, Ints, Floats, Starts], tuple[Any, ...]]
#: Two shares have met if they differ by no more than this part of themselves.
_MET = 2.0**-47
#: With fewer starts or orbits than these, squeezing saves too little.
_LEAST_STARTS, _LEAST_ORBITS = 8, 2_000


@dataclass(frozen=True)
class Grid:
    """A grid holds every combination of some parameter values and some starts."""

    model: Lowerable
    vary: Columns
    #: One state, a row of states, or None.
    starts: Floats | None
    exact: Starts

    @classmethod
    def of(cls, model: Lowerable, vary: Mapping[str, Any], start: Any) -> Self:
        if not isinstance(vary, Mapping):
            raise InputError(
                f"vary={vary!r} is no mapping. Use one such as vary={{'p': [0.1, 0.2]}}."
            )
        check_start(model, vary)
        if start is not None and "start" in vary:
            raise InputError("start is given twice. Take it out of vary.")
        start = vary.get("start", start)
        axes = {name: _axis(name, values) for name, values in vary.items() if name != "start"}
        layout = checked(model).layout
        starts = None if start is None else layout.read(start)
        if starts is not None and (starts.ndim > 2 or not starts.size):
            raise InputError("the starts must be one state or a flat list. Give one or more.")
        if starts is not None and not layout.are_states(starts).any():
            layout.require(starts)
        grid = cls(model, axes, starts, layout.exact(start))
        check_size(*grid.shape, *layout.tail)
        return grid

    @property
    def sides(self) -> tuple[int, ...]:
        return tuple(map(len, self.vary.values()))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.sides + (() if self.starts is None else self.starts.shape[:-1])

    def coordinates(self) -> Columns:
        axes = {
            name: coordinate(values).reshape(-1, *[1] * (len(self.shape) - 1 - axis))
            for axis, (name, values) in enumerate(self.vary.items())
        }
        if self.starts is not None:
            layout = self.model.layout
            axes = beside(axes, layout.columns("start", layout.shown(self.starts)))
        return axes

    def lowering(self, points: Ints | range) -> Callable[[], Family]:
        """A call that gives the maps at these points of the flattened grid."""
        index = np.unravel_index(np.asarray(points), self.sides) if self.sides else ()
        arrays = {
            name: values[i] for (name, values), i in zip(self.vary.items(), index, strict=True)
        }
        if "K" in arrays:
            # A rule that is a Python function does not travel, and each K needs it again.
            return self.model.lower(**arrays).affordable
        return partial(self.model.lower, **arrays)

    @cached_property
    def sample(self) -> Family:
        """The maps at three points, or at all of them if that is hardly dearer."""
        points = math.prod(self.sides)
        is_smooth = all(values.dtype == float for values in self.vary.values())
        count = points if is_smooth and points <= _FEW_POINTS and self.model.layout.size == 2 else 3
        return self.lowering(np.unique(np.linspace(0, points - 1, count).round().astype(int)))()

    def chunk(self, evaluations: int, width: int = _SOLVING) -> int:
        """How many rows to take at once, if each needs so many evaluations and numbers."""
        rows = _CHUNK_TIME / (self.sample.cost * max(evaluations, 1))
        most = 2 * _CHUNK_ROWS // self.model.layout.size * 16 // max(width, 16)
        return int(max(1, min(max(rows, 64), most)))

    def solve(
        self,
        solver: Solver,
        evaluations: int,
        crew: Workers,
        title: str,
        width: int = _SOLVING,
        squeezes: bool = False,
    ) -> list[NDArray[Any]]:
        """The solver's arrays, in the shape of the grid. The last must be the status.

        If the solver gives the last shares of orbits, it `squeezes`: see `squeezed`.
        """
        assert self.starts is not None
        starts, points = np.atleast_2d(self.starts), math.prod(self.sides)
        rows = self.chunk(evaluations, width)
        tall, wide = max(1, rows // len(starts)), min(rows, len(starts))
        tiles = [
            (slice(top, top + tall), slice(left, left + wide))
            for top in range(0, points, tall)
            for left in range(0, len(starts), wide)
        ]
        if (terms := allowance(len(tiles))) and self.sample.cost < 1:
            crew = replace(
                crew, count=1
            )  # Such a job is over before threads have repaid their start.
        solve = partial(_solve_tile, solver, squeezes, self.exact, terms)
        tasks = (partial(solve, self.lowering(range(points)[i]), starts[j]) for i, j in tiles)
        if len(tiles) == 1 and len(self.sample.invalid) == points and crew.scheduler is None:
            tasks = (partial(solve, lambda: self.sample, starts) for _ in tiles)
        arrays: list[NDArray[Any]] = []
        for parts, tile in zip(crew.run(tasks, len(tiles), title), tiles, strict=True):
            arrays = arrays or [
                np.empty((points, len(starts), *p.shape[2:]), p.dtype) for p in parts
            ]
            for array, part in zip(arrays, parts, strict=True):
                array[tile] = part
        self.require_some(arrays[-1])
        return [array.reshape(self.shape + array.shape[2:]) for array in arrays]

    def require_some(self, status: Ints) -> None:
        """A grid with no valid point is a mistake, not a result."""
        if (status == Status.INVALID).all():
            self.lowering(range(1))().require_valid()


def sweep(
    model: Lowerable,
    /,
    vary: Mapping[str, Any],
    start: Any = None,
    generations: int | None = None,
    *,
    keep: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Any:
    """One axis for each parameter in `vary`, then one for the starts if there are several.

    The values are the limits, or the shares after `generations`. With `keep`, they are the last so
    many generations, along a further axis. Without a start they are the fixed points, stable or
    not. A point that is invalid or does not settle is marked in `status`, and so is an orbit
    that rounding has led astray.

    >>> from analytic import Cue
    >>> model = Cue(threshold="2/3", K=3)
    >>> sweep(model, {"p": [0.8, 0.9]}, start=[0.5, 1]).values.round(4).tolist()
    [[0.0, 0.0], [0.0, 0.9259]]
    """
    if isinstance(vary, Mapping) and "communities" in {*vary} & {*getattr(model, "options", ())}:
        more: Any = {"keep": keep, "workers": workers, "scheduler": scheduler, "progress": progress}
        return _by_count(model, vary, start, partial(sweep, generations=generations, **more))
    grid = Grid.of(model, vary, start)
    crew, layout = Workers(workers, scheduler, progress), model.layout
    names = str(model), layout.grammars
    wants_orbits = keep is not None or generations is not None
    if wants_orbits and (generations is None or grid.starts is None):
        raise InputError("an orbit needs a start and a length. Give both start and generations.")
    if grid.starts is None:
        return _branches(grid, crew)
    if generations is None:
        found = grid.solve(find_limits, _PER_LIMIT, crew, "limits")
        return as_limits(model, grid.coordinates(), *found)
    count = read_count("generations", generations, 0, MAX_GENERATIONS)
    kept = 1 if keep is None else min(read_count("keep", keep, 1, MAX_GENERATIONS), count + 1)
    check_size(*grid.shape, kept, *layout.tail)
    solver = partial(_orbits, generations=count, kept=kept)
    values, status = grid.solve(solver, count, crew, "orbits", kept, squeezes=count >= 2 * kept)
    axes, last = grid.coordinates(), len(grid.shape)
    if keep is None:
        return Orbits(*names, axes, values.squeeze(last), status, **layout.labels)
    axes = {name: array[..., None] for name, array in axes.items()}
    axes = beside(axes, {"generation": np.arange(count + 1 - kept, count + 1)})
    status = np.broadcast_to(status[..., None], (*grid.shape, kept))
    return Orbits(*names, axes, values, status, **layout.labels)


def _by_count(model: Any, vary: Mapping[str, Any], start: Any, run: Callable[..., Any]) -> Any:
    """A sweep for each number of communities, as one result. Shares that it lacks are nan."""
    grid = Grid.of(model, vary, start)
    rest = {**grid.vary}
    counts = rest.pop("communities")
    # A lone community has no mixing, and mixing would change nothing there.
    alone = {} if "mixing" in rest else {"mixing": None}
    models = [model.subs(communities=n, **(alone if n == 1 else {})) for n in counts.tolist()]
    starts = [None if grid.starts is None else _for_all(grid, each.layout) for each in models]
    results = [run(each, rest, own) for each, own in zip(models, starts, strict=True)]
    if has_cycles := any(getattr(result, "cycles", None) is not None for result in results):
        results = list(map(_with_cycles, results))
    widest = max(results, key=lambda result: len(result.communities))
    axis, rank = [*grid.vary].index("communities"), widest.status.ndim

    def stacked(name: str, axis: int = axis) -> NDArray[Any]:
        arrays, full = [getattr(result, name) for result in results], getattr(widest, name)
        place = -len(widest.layout.tail)
        arrays = [a if a.ndim == full.ndim else np.expand_dims(a, place) for a in arrays]
        shape = (len(arrays), *np.max([array.shape for array in arrays], axis=0))
        whole = np.full(shape, {"f": np.nan, "U": ""}.get(full.dtype.kind, 0), full.dtype)
        for index, array in enumerate(arrays):
            whole[index, ...][tuple(map(slice, array.shape))] = array
        return np.moveaxis(whole, 0, axis)

    own = [
        (name, np.expand_dims(np.array(array, ndmin=rank), axis))
        for name, array in widest.coordinates.items()
    ]
    own.insert(axis, ("communities", coordinate(counts).reshape(-1, *[1] * (rank - axis))))
    names = [f.name for f in fields(widest) if isinstance(getattr(widest, f.name), np.ndarray)]
    about = " ".join(word for word in str(model).split(" ") if not word.startswith("communities="))
    arrays = {name: stacked(name) for name in names if name != "cycles"}
    if has_cycles:
        # The cycles of each result keep their order, and are dealt out among those of the others.
        owners = np.indices(arrays["periods"].shape)[axis].repeat(arrays["periods"].ravel())
        arrays["cycles"] = np.empty((len(owners), *widest.layout.tail))
        for index, padded in enumerate(stacked("cycles", 0)):
            arrays["cycles"][owners == index] = padded[: len(results[index].cycles)]
    return replace(widest, model=about, coordinates=dict(own), **arrays)


def _with_cycles(limits: Limits) -> Limits:
    """The same limits, with empty arrays of cycles if they have none."""
    if limits.cycles is not None:
        return limits
    periods, cycles = np.zeros(limits.status.shape, int), np.empty((0, *limits.layout.tail))
    return replace(limits, cycle_points=limits.values * np.nan, periods=periods, cycles=cycles)


def _for_all(grid: Grid, layout: StateLayout) -> Floats:
    """The grid's starts for another number of communities."""
    assert grid.starts is not None
    parts = grid.model.layout.split(grid.starts)
    if (parts != parts[..., :1, :]).any():
        raise InputError(
            "a start for each community fits only one number of communities. "
            "Give one start for all of them, or do not vary communities."
        )
    return layout.shown(np.tile(parts[..., 0, :], len(layout.parts) or 1))


def _orbits(
    family: Family, points: Ints, starts: Floats, exact: Starts, *, generations: int, kept: int
) -> tuple[Floats, Ints]:
    tail = family.layout.tail
    values = np.full((len(points), kept, *tail), np.nan)
    status = np.where(family.invalid, Status.INVALID, Status.OK).astype(np.int8)[points]
    for kernel, rows, at in family.split(points):
        path, lost = kernel.ends(at, starts.take(rows, axis=0), exact, generations, kept)
        values[rows] = path.swapaxes(0, 1).reshape(-1, kept, *tail)
        status[rows[lost]] = Status.UNRESOLVED
    return values, status


def _branches(grid: Grid, crew: Workers) -> FixedPoints:
    points, size = range(math.prod(grid.sides)), min(grid.chunk(_PER_SEARCH), 1024)
    tasks = (partial(_search, grid.lowering(points[i : i + size])) for i in points[::size])
    runs = list(crew.run(tasks, len(points[::size]), "fixed points"))
    found = gather(runs, grid.model, grid.coordinates(), grid.sides)
    grid.require_some(found.status)
    return found


def _search(lowering: Callable[[], Family]) -> Found:
    return find_fixed_points(lowering())


def _axis(name: str, values: Any) -> NDArray[Any]:
    is_list = np.iterable(values) and not isinstance(values, str)
    items = values if isinstance(values, np.ndarray) or not is_list else list(values)
    is_mixed = isinstance(items, list) and any(type(v) not in (int, float) for v in items)
    array = np.array(items, object if is_mixed else None)
    if array.ndim != 1 or not array.size:
        raise InputError(
            f"the values of {name} must be a flat list with entries, not {str(values)[:60]!r}. "
            "Use one such as numpy.linspace(0, 1, 101)."
        )
    return array


def _solve_tile(
    solver: Solver,
    squeezes: bool,
    exact: Starts,
    terms: float,
    lowering: Callable[[], Family],
    starts: Floats,
) -> list[NDArray[Any]]:
    """A *tile* is a run of parameter points with a run of starts. This is one worker's task."""
    family = lowering()
    valid = family.layout.are_states(starts)
    count = len(family.invalid)
    # An invalid start is replaced for the run, and struck out after it.
    safe = np.where(valid[:, None], starts, family.layout.even)
    rising = np.zeros(count, bool)
    for piece in family.pieces if squeezes else ():
        rising[piece.points] = piece.kernel.keeps_order(piece.at)

    def solved() -> list[NDArray[Any]]:
        if len(starts) >= _LEAST_STARTS and rising.sum() * len(starts) >= _LEAST_ORBITS:
            return squeezed(lambda points, own: solver(family, points, own, exact), rising, safe)
        flat = solver(family, np.arange(count).repeat(len(safe)), np.tile(safe, (count, 1)), exact)
        return [part.reshape(count, len(starts), *part.shape[1:]) for part in flat]

    parts = sparingly(solved, terms)
    for part in parts[:-1]:
        part[:, ~valid] = np.nan if part.dtype == float else -1
    parts[-1][:, ~valid] = Status.INVALID
    return parts


def squeezed(
    follow: Callable[[Ints, Floats], tuple[Floats, Ints]], rising: Mask, starts: Floats
) -> list[Floats | Ints]:
    """The last shares of each orbit and its status, at [point, start].

    Orbits of a `rising` map keep their order. So where two of them have met, every orbit that
    started between them has met them too, and need not be followed.

    `follow` gives these for rows of points and starts. It is asked for the two outermost starts,
    then for a few between those that have not met, and then for the rest.
    """
    order, last = np.lexsort((-starts[:, 1], starts[:, 0])), len(starts) - 1
    is_open = np.ones((len(rising), len(starts)), bool)
    values, status = np.empty(0), np.full(is_open.shape, Status.OK, np.int8)
    for stride in (last, math.isqrt(last), 1):
        places = [*range(0, last, stride), last]
        points, columns = np.nonzero(is_open[:, order[places]])
        if not len(points):
            continue
        asked = points, order[places][columns]
        found, status[asked] = follow(points, starts.take(asked[1], axis=0))
        values = values if values.size else np.empty((*is_open.shape, found.shape[1]))
        values[asked], is_open[asked] = found, False
        for low, high in pairwise(places if stride > 1 else ()):
            below, above, between = order[low], order[high], order[low + 1 : high]
            rows = np.flatnonzero(rising & is_open[:, between[:1]].any(axis=1))
            one, other = values[rows, below], values[rows, above]
            have_met = (np.abs(one - other) <= _MET * one).all(axis=1)
            have_met &= (status[rows, below] == Status.OK) & (status[rows, above] == Status.OK)
            filled = np.ix_(rows[have_met], between)
            values[filled], is_open[filled] = one[have_met, None], False
    return [values, status]
