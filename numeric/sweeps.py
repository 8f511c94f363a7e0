"""`sweep`: limits, orbits or fixed points over a grid of parameter values."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from numeric.columns import beside
from numeric.errors import InputError
from numeric.family import Family, Lowerable, check_size
from numeric.grids import Grid
from numeric.kernel import Found
from numeric.orbits import MAX_GENERATIONS
from numeric.parallel import Workers
from numeric.protocols import Floats, Ints, Status
from numeric.results import FixedPoints, Limits, Orbits
from numeric.shares import Starts, read_count, shown
from numeric.solving import find_fixed_points, gather, shown_limits

#: About how many evaluations of the map a limit and a search for fixed points take.
_PER_LIMIT, _PER_SEARCH = 100, 400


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
    grid = Grid.of(model, vary, start)
    crew = Workers(workers, scheduler, progress)
    wants_orbits = keep is not None or generations is not None
    if wants_orbits and (generations is None or grid.starts is None):
        raise InputError("an orbit needs a start and a length. Give both start and generations.")
    if grid.starts is None:
        return _branches(grid, crew)
    if generations is None:
        values, status = grid.solve(shown_limits, _PER_LIMIT, crew, "limits")
        return Limits(str(model), model.grammars, grid.coordinates(), values, status)
    count = read_count("generations", generations, 0, MAX_GENERATIONS)
    kept = 1 if keep is None else min(read_count("keep", keep, 1, MAX_GENERATIONS), count + 1)
    check_size(*grid.shape, kept, len(model.grammars) - 1)
    solver = partial(_orbits, generations=count, kept=kept)
    values, status = grid.solve(solver, count, crew, "orbits", kept)
    axes, last = grid.coordinates(), len(grid.shape)
    if keep is None:
        return Orbits(str(model), model.grammars, axes, values.squeeze(last), status)
    axes = {name: array[..., None] for name, array in axes.items()}
    axes = beside(axes, {"generation": np.arange(count + 1 - kept, count + 1)})
    status = np.broadcast_to(status[..., None], (*grid.shape, kept))
    return Orbits(str(model), model.grammars, axes, values, status)


def _orbits(
    family: Family, points: Ints, starts: Floats, exact: Starts, *, generations: int, kept: int
) -> tuple[Floats, Ints]:
    tail = shown(starts[:1]).shape[1:]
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
    found = gather(runs, str(grid.model), grid.model.grammars, grid.coordinates(), grid.sides)
    grid.require_some(found.status)
    return found


def _search(lowering: Callable[[], Family]) -> Found:
    return find_fixed_points(lowering())
