"""`basins`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from numeric.errors import InputError
from numeric.family import Family
from numeric.iteration import Stepper, are_slow, step_rows
from numeric.kernels.curve import Curve, Leg
from numeric.orbits import MAX_GENERATIONS
from numeric.parallel import Workers
from numeric.protocols import Floats, Ints, Lowerable, Status
from numeric.results import Basins
from numeric.rounding import Starts, astray, followed
from numeric.settling import MAX_PERIOD
from numeric.shares import checked, read_count, shown
from numeric.solving import find_limits
from numeric.sweeps import Grid

#: Limits that are closer than this are one attractor.
_SAME = 1e-7
_DEFAULT_STARTS = 201
#: The most generations for which an orbit is followed again without rounding.
_MOST_FOLLOWED = 10_000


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

    By default the starts are 201 even ones, or with many grammars the vertices and a fixed random
    sample. With `vary`, attractors are numbered through the whole grid.

    >>> from analytic import Cue
    >>> found = basins(Cue(p=1, threshold="2/3", K=3), start=[0.1, 0.4, 0.9])
    >>> found.attractors.tolist(), found.labels.tolist(), found.generations.tolist()
    ([0.0, 1.0], [0, 0, 1], [4, 8, 4])
    """
    if not (isinstance(tolerance, int | float) and 1e-12 <= tolerance < 1):
        raise InputError(f"tolerance={tolerance!r} is outside [1e-12, 1). Use one such as 1e-6.")
    patience = read_count("max_generations", max_generations, 0, MAX_GENERATIONS)
    if start is None and "start" not in (vary or {}):
        start = _spread(len(checked(model).grammars))
    grid = Grid.of(model, vary or {}, start)
    solver = partial(_arrivals, tolerance=tolerance, patience=patience)
    crew = Workers(workers, scheduler, progress)
    marks, periods, generations, status = grid.solve(solver, 300, crew, "basins")
    reached = periods > 0
    points = np.broadcast_to(
        np.arange(np.prod(grid.sides, dtype=int)).reshape(
            grid.sides + (1,) * (len(grid.shape) - len(grid.sides))
        ),
        grid.shape,
    )
    labels = np.full(grid.shape, -1)
    labels[reached], first = _grouped(points[reached], marks[reached])
    values = np.where((status == Status.OK)[..., None], marks, np.nan)
    return Basins(
        str(model),
        model.grammars,
        grid.coordinates(),
        shown(values),
        status,
        shown(marks[reached][first]),
        periods[reached][first],
        labels,
        generations,
        tolerance,
    )


def _spread(grammars: int) -> Floats:
    if grammars == 2:
        return np.arange(_DEFAULT_STARTS) / (_DEFAULT_STARTS - 1)
    inside = np.random.default_rng(0).dirichlet(np.ones(grammars), _DEFAULT_STARTS)
    return np.vstack([np.eye(grammars), inside])


def _arrivals(
    family: Family, points: Ints, starts: Floats, exact: Starts, *, tolerance: float, patience: int
) -> tuple[Floats, Ints, Ints, Ints]:
    """Each orbit's attractor, its period, when the orbit gets there, and the status."""
    marks, status = find_limits(family, points, starts, exact)
    periods, generations = np.zeros(len(points), int), np.full(len(points), -1)
    for kernel, rows, at in family.split(points):
        settles = status[rows] == Status.OK
        groups = [(settles, marks[None, rows[settles]])]
        cycles = (status[rows] == Status.CYCLE) & ~np.isnan(marks[rows, 0])
        if cycles.any():
            visits = [marks[rows[cycles]]]
            for _ in range(MAX_PERIOD):
                visits.append(step_rows(kernel, at[cycles], visits[-1]))
            lengths = np.zeros(len(rows), int)
            lengths[cycles] = 1 + (
                np.abs(np.array(visits[1:]) - visits[0]).max(axis=2) < _SAME
            ).argmax(axis=0)
            for length in np.unique(lengths[cycles]).tolist():
                groups.append(
                    (lengths == length, np.array(visits[:length])[:, lengths[cycles] == length])
                )
        for chosen, targets in groups:
            own = rows[chosen]
            periods[own] = len(targets)
            marks[own] = targets[targets[:, :, 0].argmin(axis=0), np.arange(len(own))]
            generations[own] = _wait(kernel, at[chosen], starts[own], targets, tolerance, patience)
            if isinstance(kernel, Curve) and len(own):
                for row, path in _misled(kernel, at[chosen], starts[own], exact, patience):
                    near = (np.abs(path[:, None, 0] - targets[:, row, 0]) <= tolerance).any(axis=1)
                    generations[own[row]] = near.argmax() if near.any() else -1
    return marks, periods, generations, status


def _misled(
    curve: Curve, at: Ints, states: Floats, exact: Starts, patience: int
) -> Iterator[tuple[int, Floats]]:
    """The rows whose floats leave a repelling point at the wrong time, with their true orbits."""
    slow = are_slow(states, Stepper(curve, len(at), 1).advance(at, states, 1))
    rows, count = np.flatnonzero(slow), min(patience, _MOST_FOLLOWED)
    stepper = Stepper(curve, len(rows), min(count, 100))
    for row in rows[astray(stepper, at[rows], states[rows], count, exact, slow[rows]) > 0]:
        path = followed([Leg(curve, at[row])], exact.share(states[row]), np.arange(count + 1))
        if path is not None:
            yield row, path


def _wait(
    kernel: Any, at: Ints, states: Floats, targets: Floats, tolerance: float, patience: int
) -> Ints:
    """The first generation in which each orbit is near one of its `targets[:, row]`."""
    arrivals, going, now = np.full(len(at), -1), np.arange(len(at)), 0
    while len(going) and now <= patience:
        stride = min(max(8, now), max(8, (1 << 20) // states.size), patience + 1 - now)
        stepper = Stepper(kernel, len(going), stride)
        path = stepper.trace(at[going], states, stride - 1)
        gaps = (np.abs(path - target[going, : path.shape[2]]).max(axis=2) for target in targets)
        near = np.any([gap <= tolerance for gap in gaps], axis=0)
        done = near.any(axis=0)
        arrivals[going[done]] = now + near.argmax(axis=0)[done]
        going, now = going[~done], now + stride
        states = stepper.advance(at[going], states[~done], stride)
    return arrivals


def _grouped(points: Ints, marks: Floats) -> tuple[Ints, Ints]:
    """A label for each mark, shared by close marks of one point, and one row with each label."""
    labels = points
    for column in marks.T:
        order = np.lexsort((column, labels))
        is_new = (np.diff(labels[order], prepend=-1) != 0) | (
            np.diff(column[order], prepend=0) > _SAME
        )
        labels = np.empty_like(order)
        labels[order] = np.cumsum(is_new) - 1
    return labels, np.unique(labels, return_index=True)[1]
