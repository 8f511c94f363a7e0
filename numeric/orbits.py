"""`step`, `slope` and `orbit`. Keywords give parameters values, or arrays that broadcast."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from numeric.errors import InputError
from numeric.family import Family, check_size
from numeric.iteration import Stepper, step_rows
from numeric.kernels.binomial import blocks
from numeric.kernels.curve import Curve
from numeric.protocols import Floats, Ints, Lowerable
from numeric.shares import Rows, checked, read_count

DEFAULT_GENERATIONS = 20
MAX_GENERATIONS = 10**9


def step(model: Lowerable, /, x: Any, **parameters: Any) -> Any:
    """f(x). With more than two grammars, `x` and the result have a last axis of grammars.

    >>> from analytic import TLA
    >>> step(TLA(a=0.5, b=0.5), [0, 0.5], K=[[1], [2]]).round(12).tolist()
    [[0.25, 0.5], [0.125, 0.5]]
    """
    rows = Rows.of(model, x, parameters)
    return rows.shaped(_stepped(rows.family, rows.points, rows.states))


def slope(model: Lowerable, /, x: Any, **parameters: Any) -> Any:
    """f'(x), which is nan at a jump. With more than two grammars, the Jacobian in two last axes."""
    family, shape, points, states = Rows.of(model, x, parameters)
    count = len(family.grammars)
    slopes = np.empty((len(points), *(() if count == 2 else (count, count))))
    for kernel, rows, at in family.split(points):
        for block in blocks(len(rows), 4 * count):
            where = states[rows[block]]
            slopes[rows[block]] = (
                kernel.slope(at[block], *where.T)
                if count == 2
                else kernel.jacobian(at[block], where)
            )
    return slopes.reshape((*shape, *slopes.shape[1:]))[()]


def orbit(
    model: Lowerable,
    /,
    start: Any,
    generations: int | None = None,
    *,
    schedule: Mapping[str, Any] | None = None,
    **parameters: Any,
) -> Floats:
    """The start and the next `generations` generations, 20 by default, along a first axis.

    `schedule` gives parameters a value for each generation, and its length is then the default.

    >>> from analytic import TLA
    >>> orbit(TLA(a=0.5, b=0.5, K=1), start=0, generations=2).round(12).tolist()
    [0.0, 0.25, 0.375]
    """
    count, family, grid = planned(model, generations, schedule, parameters)
    _, shape, points, states = Rows.on(family, grid, start)
    tail = () if len(family.grammars) == 2 else (len(family.grammars),)
    check_size(count + 1, *shape, *tail)
    path = np.empty((count + 1, len(points), *(tail or (1,))))
    if schedule:
        path[0] = states[:, : path.shape[2]]
        for generation in range(count):
            states = _stepped(family, points + generation * np.prod(grid, dtype=int), states)
            path[generation + 1] = states[:, : path.shape[2]]
    else:
        for kernel, rows, at in family.split(points):
            traced = Stepper(kernel, len(rows), count).trace(at, states[rows], count)
            if len(rows) == len(points):
                path = traced
            else:
                path[:, rows] = traced
    return path.reshape((count + 1, *shape, *tail))


def planned(
    model: Lowerable,
    generations: int | None,
    schedule: Mapping[str, Any] | None,
    parameters: Mapping[str, Any],
) -> tuple[int, Family, tuple[int, ...]]:
    """The number of generations, the maps, and the shape of the grid of each generation.

    With a schedule, the maps have a first axis of generations.
    """
    plan = {}
    for name, values in (schedule or {}).items():
        if isinstance(values, str) or not np.iterable(values) or name in parameters:
            raise InputError(
                f"the schedule of {name} must be its only setting, and a list. "
                "Give one value for each generation."
            )
        plan[name] = values if isinstance(values, np.ndarray) else np.array(list(values), object)
    if generations is None:
        generations = max(map(len, plan.values()), default=DEFAULT_GENERATIONS)
    count = read_count("generations", generations, 0, MAX_GENERATIONS)
    for name, values in plan.items():
        if values.ndim != 1 or len(values) < count:
            raise InputError(
                f"the schedule of {name} has the shape {values.shape} for {count} generations. "
                "Give one value for each generation."
            )
    axes = max(map(np.ndim, parameters.values()), default=0) if plan else 0
    columns = {name: values[:count].reshape(count, *[1] * axes) for name, values in plan.items()}
    family = checked(model).lower(**parameters, **columns).require_valid()
    return count, family, family.shape[bool(plan) :]


def _stepped(family: Family, points: Ints, states: Floats) -> Floats:
    after = np.empty(states.shape)
    for kernel, rows, at in family.split(points):
        # One step is seldom worth the compiler, whatever the kernel would gain by it.
        quick = kernel.for_work(len(rows) // 10) if isinstance(kernel, Curve) else kernel
        after[rows] = step_rows(quick, at, states[rows])
    return after
