"""`basins`: which attractor each start reaches, and how soon."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from numeric.errors import InputError, read_count
from numeric.family import Family, Lowerable, checked
from numeric.kernel import Goal
from numeric.orbits import MAX_GENERATIONS
from numeric.parallel import Workers
from numeric.protocols import Floats, Ints, Status
from numeric.results import Basins
from numeric.shares import Starts, StateLayout
from numeric.solving import SAME, Cycles, find_limits
from numeric.sweeps import Grid

_DEFAULT_STARTS = 201


def basins(
    model: Lowerable,
    /,
    start: Any = None,
    *,
    vary: Mapping[str, Any] | None = None,
    tolerance: float = 1e-6,
    max_generations: int = 10_000,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Basins:
    """The attractor that each start reaches, and the first generation within `tolerance` of it.

    By default the starts are 201 even ones, or in several variables the vertices and a fixed random
    sample. With `vary`, attractors are numbered through the whole grid.

    >>> from analytic import Cue
    >>> found = basins(Cue(p=1, threshold="2/3", K=3), start=[0.1, 0.4, 0.9])
    >>> found.attractors.tolist(), found.labels.tolist(), found.generations.tolist()
    ([0.0, 1.0], [0, 0, 1], [4, 8, 4])
    """
    if not (isinstance(tolerance, int | float) and 1e-12 <= tolerance < 1):
        raise InputError(f"tolerance={tolerance!r} is outside [1e-12, 1). Use one such as 1e-6.")
    patience = read_count("max_generations", max_generations, 0, MAX_GENERATIONS)
    layout = checked(model).layout
    if start is None and "start" not in (vary or {}):
        start = _spread(layout)
    grid = Grid.of(model, vary or {}, start)
    solver = partial(_arrivals, tolerance=tolerance, patience=patience)
    crew = Workers(workers, scheduler, progress)
    ends, cycles, marks, generations, status = grid.solve(solver, 300, crew, "basins")
    reached = ~np.isnan(marks[..., 0])
    per_point = math.prod(grid.shape[len(grid.sides) :])
    labels = np.full(grid.shape, -1)
    labels[reached], first = _grouped(np.flatnonzero(reached) // per_point, marks[reached])
    rounds = cycles[reached][first]
    listed = [cycle for cycle in rounds if cycle is not None]
    return Basins(
        str(model),
        layout.grammars,
        grid.coordinates(),
        layout.shown(ends),
        status,
        layout.shown(marks[reached][first]),
        np.array([1 if cycle is None else len(cycle) for cycle in rounds], int),
        labels,
        generations,
        tolerance,
        cycles=layout.shown(np.concatenate(listed)) if listed else None,
        **layout.labels,
    )


def _spread(layout: StateLayout) -> Floats:
    if layout.size == 2:
        return np.arange(_DEFAULT_STARTS) / (_DEFAULT_STARTS - 1)
    grammars, parts = len(layout.grammars), len(layout.parts) or 1
    inside = np.random.default_rng(0).dirichlet(np.ones(grammars), (_DEFAULT_STARTS, parts))
    corners = np.eye(grammars)[:, None].repeat(parts, axis=1)
    return layout.shown(np.vstack([corners, inside]).reshape(-1, layout.size))


def _arrivals(
    family: Family, points: Ints, starts: Floats, exact: Starts, *, tolerance: float, patience: int
) -> tuple[Floats, Cycles, Floats, Ints, Ints]:
    """What `find_limits` gives. Before the status come the first point of each orbit's attractor,
    and the generation in which the orbit arrives."""
    ends, cycles, status = find_limits(family, points, starts, exact)
    marks, generations = ends.copy(), np.full(len(points), -1)
    periods = np.array([0 if cycle is None else len(cycle) for cycle in cycles])
    periods[status == Status.OK] = 1
    for kernel, rows, at in family.split(points):
        for period in np.setdiff1d(periods[rows], 0):
            own = rows[chosen := periods[rows] == period]
            targets = ends[None, own] if period == 1 else np.stack([*cycles[own]], axis=1)
            goal, marks[own] = Goal(targets, tolerance, patience), targets[0]
            generations[own] = kernel.arrivals(at[chosen], starts[own], exact, goal)
    return ends, cycles, marks, generations, status


def _grouped(points: Ints, marks: Floats) -> tuple[Ints, Ints]:
    """A label for each mark, shared by close marks of one point, and one row with each label."""
    labels = points
    for column in marks.T:
        order = np.lexsort((column, labels))
        is_new = np.diff(labels[order], prepend=-1) != 0
        is_new |= np.diff(column[order], prepend=0) > SAME
        labels = np.empty_like(order)
        labels[order] = np.cumsum(is_new) - 1
    return labels, np.unique(labels, return_index=True)[1]
