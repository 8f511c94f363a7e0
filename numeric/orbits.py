"""`step`, `slope` and `orbit`. Keywords give parameters values, or arrays that broadcast."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from numeric.errors import InputError
from numeric.family import Family, check_size
from numeric.iteration import Stepper, are_blurred, are_slow, pushed_apart, step_rows
from numeric.kernels.binomial import blocks
from numeric.kernels.curve import Curve, Leg
from numeric.kernels.jumps import Jump
from numeric.protocols import Floats, Ints, Lowerable
from numeric.rounding import Starts, astray, followed
from numeric.shares import Rows, checked, read_count

DEFAULT_GENERATIONS = 20
MAX_GENERATIONS = 10**9
#: The most generations, over all the orbits of a call, that are followed again without rounding.
_MOST_FOLLOWED = 200_000


def step(model: Lowerable, /, x: Any, **parameters: Any) -> Any:
    """f(x). With more than two grammars, `x` and the result have a last axis of grammars.

    >>> from analytic import TLA
    >>> step(TLA(a=0.5, b=0.5), [0, 0.5], K=[[1], [2]]).round(12).tolist()
    [[0.25, 0.5], [0.125, 0.5]]
    """
    rows = Rows.of(model, x, parameters)
    return rows.shaped(
        _first_step(rows.family, rows.points, rows.states, Starts(x, model.grammars))
    )


def _first_step(family: Family, points: Ints, states: Floats, starts: Starts) -> Floats:
    after = _stepped(family, points, states)
    # The digits that a float drops can matter only at a jump, or where it has none left.
    for row in np.flatnonzero(starts.are_rounded(states)):
        legs = _legs(family, points[[row]])
        if isinstance(legs[0].curve, Jump) or not states[row].all():
            path = followed(legs, starts.share(states[row]), np.array([1]))
            after[row] = after[row] if path is None else path[0]
    return after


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
    An orbit of two grammars that rounding would lead astray is followed with more digits.

    >>> from analytic import TLA
    >>> orbit(TLA(a=0.5, b=0.5, K=1), start=0, generations=2).round(12).tolist()
    [0.0, 0.25, 0.375]
    """
    count, family, grid = planned(model, generations, schedule, parameters)
    _, shape, points, states = Rows.on(family, grid, start)
    tail = () if len(family.grammars) == 2 else (len(family.grammars),)
    check_size(count + 1, *shape, *tail)
    path = np.empty((count + 1, len(points), *(tail or (1,))))
    # The first generation of each orbit that is in doubt, or 0, and whether chaos is the cause.
    lost, wanders = np.zeros(len(points), int), np.full(len(points), bool(tail))
    starts = Starts(start, family.grammars)
    offsets = np.arange(count if schedule else 1) * np.prod(grid, dtype=int)
    if schedule:
        path[0], latest = states[:, : path.shape[2]], states
        for generation, offset in enumerate(offsets):
            if generation:
                latest = _stepped(family, points + offset, latest)
            else:
                latest = _first_step(family, points, states, starts)
            path[generation + 1] = latest[:, : path.shape[2]]
        if not tail:
            lost = _astray_on_schedule(family, points, offsets, states, starts)
    else:
        for kernel, rows, at in family.split(points):
            stepper, first = Stepper(kernel, len(rows), count), states[rows]
            if tail:
                traced, lost[rows] = kernel.orbits(at, first, count, count + 1)
            else:
                traced = stepper.trace(at, first, count)
                slow = are_slow(first, stepper.advance(at, first, 1))
                lost[rows] = astray(stepper, at, first, count, starts, slow)
                wanders[rows] = ~slow
            if len(rows) == len(points):
                path = traced
            else:
                path[:, rows] = traced
    for rank, row in enumerate(() if tail else np.flatnonzero(lost)):
        true = None
        if rank * count <= _MOST_FOLLOWED:
            legs = _legs(family, points[row] + offsets)
            true = followed(legs, starts.share(states[row]), np.arange(count + 1))
        if true is not None:
            path[:, row, 0], lost[row] = true[:, 0], 0
        elif not wanders[row]:
            path[lost[row] :, row] = np.nan
    if lost.any():
        warnings.warn(
            f"rounding decides the ends of {np.count_nonzero(lost):,} of these orbits. "
            "Use fewer generations or starts, or analytic.orbit, for the true values.",
            RuntimeWarning,
            stacklevel=2,
        )
    return path.reshape((count + 1, *shape, *tail))


def _legs(family: Family, points: Ints) -> list[Leg]:
    legs = {
        row: Leg(kernel, point)
        for kernel, rows, at in family.split(points)
        for row, point in zip(rows.tolist(), at.tolist(), strict=True)
    }
    return [legs[row] for row in range(len(points))]


def _astray_on_schedule(
    family: Family, points: Ints, offsets: Ints, states: Floats, starts: Starts
) -> Ints:
    """As `Stepper.blurs`, for a map that changes with each generation."""
    sides, lost = np.array([states, states]), np.zeros(len(points), int)
    stays = (states == 0).any(axis=1)
    for generation, offset in enumerate(offsets, 1):
        for kernel, rows, at in family.split(points + offset):
            if stays[rows].any():
                stays[rows] &= starts.on_fixed_end(kernel, at, states[rows])
            # The values of a map with a jump are exact.
            own = sides[:, rows]
            own = own if isinstance(kernel, Jump) else pushed_apart(own, kernel.accuracy)
            after = step_rows(kernel, np.tile(at, 2), own.reshape(-1, 2))
            sides[:, rows] = after.reshape(own.shape)
        sides[:, stays] = states[stays]
        lost[(lost == 0) & are_blurred(sides)] = generation
    return lost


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
