"""`step`, `slope`, `orbit` and `lyapunov`.

Keywords give parameters values, or arrays that broadcast.
"""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from numeric.errors import InputError, read_count
from numeric.family import Family, Lowerable, Rows, check_size, checked
from numeric.iteration import blocks, step_rows
from numeric.protocols import Floats

DEFAULT_GENERATIONS = 20
MAX_GENERATIONS = 10**9


def step(model: Lowerable, /, x: Any, **parameters: Any) -> Any:
    """f(x). With more than two grammars, `x` and the result have a last axis of grammars.

    Before it comes an axis of communities or of variables, if there are several.

    >>> from analytic import TLA
    >>> step(TLA(a=0.5, b=0.5), [0, 0.5], K=[[1], [2]]).round(12).tolist()
    [[0.25, 0.5], [0.125, 0.5]]
    """
    rows = Rows.of(model, x, parameters)
    after, exact = np.empty(rows.states.shape), rows.family.layout.exact(x)
    for kernel, own, at in rows.family.split(rows.points):
        after[own] = kernel.first_step(at, rows.states[own], exact)
    return rows.shaped(after)


def slope(model: Lowerable, /, x: Any, **parameters: Any) -> Any:
    """f'(x), which is nan at a jump. In several variables it is the Jacobian."""
    family, shape, points, states = Rows.of(model, x, parameters)
    check_size(len(points), *2 * family.layout.tail)
    slopes = np.empty((len(points), *2 * family.layout.tail))
    for kernel, rows, at in family.split(points):
        for block in blocks(len(rows), 4 * states.shape[1]):
            slopes[rows[block]] = kernel.slopes(at[block], states[rows[block]])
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
    if not schedule and (shares := _sketched(model, start, generations, parameters)):
        return np.array(shares)
    count, family, grid = planned(model, generations, schedule, parameters)
    _, shape, points, states = Rows.on(family, grid, start)
    tail, exact = family.layout.tail, family.layout.exact(start)
    check_size(count + 1, *shape, *tail)
    path, lost = np.empty((count + 1, len(points), math.prod(tail))), np.zeros(len(points), bool)
    if not (count and len(points)):
        path[:] = family.layout.shown(states).reshape(path.shape[1:])
    elif schedule:
        offsets = np.arange(count) * np.prod(grid, dtype=int)
        stages = [list(family.split(points + offset)) for offset in offsets]
        path, lost = family.pieces[0].kernel.scheduled(stages, states, exact)
    else:
        for kernel, rows, at in family.split(points):
            traced, lost[rows] = kernel.orbits(at, states[rows], exact, count)
            if len(rows) == len(points):  # A long path is not worth copying.
                path = traced
            else:
                path[:, rows] = traced
    if lost.any():
        warnings.warn(
            f"rounding decides the ends of {np.count_nonzero(lost):,} of these orbits. "
            "Use fewer generations or starts, or analytic.orbit, for the true values.",
            RuntimeWarning,
            stacklevel=2,
        )
    return path.reshape((count + 1, *shape, *tail))


def lyapunov(
    model: Lowerable,
    /,
    start: Any,
    generations: int = 4_000,
    *,
    discard: int = 1_000,
    **parameters: Any,
) -> Any:
    """The largest Lyapunov exponent: the mean logarithm of the factor by which a generation
    stretches a small difference. It is taken over `generations`, after the first `discard`.

    It is -inf where differences vanish altogether, and nan if the orbit meets a jump.

    >>> from analytic import Map
    >>> lyapunov(Map("r*x*(1 - x)"), 0.3, r=[2.5, 4]).round(2).tolist()
    [-0.69, 0.69]
    """
    count = read_count("generations", generations, 1, MAX_GENERATIONS)
    discard = read_count("discard", discard, 0, MAX_GENERATIONS)
    family, shape, points, states = Rows.of(model, start, parameters)
    size, grammars = math.prod(family.layout.tail), len(family.layout.grammars)
    check_size(len(points), size, size)
    first, sums = np.random.default_rng(0).normal(size=size), np.zeros(len(points))

    def scaled(nudges: Floats) -> tuple[Floats, Floats]:
        """Differences between states, brought to length 1, and the lengths that they had."""
        if grammars > 2:  # The shares of a community keep their sum.
            own = nudges.reshape(len(nudges), -1, grammars)
            nudges = (own - own.mean(-1, keepdims=True)).reshape(nudges.shape)
        lengths = np.hypot.reduce(nudges, axis=1, initial=0)
        is_kept = np.isfinite(lengths) & (lengths > 0)
        return np.where(is_kept[:, None], nudges / lengths[:, None], first), lengths

    first = scaled(first[None])[0][0]
    with np.errstate(all="ignore"):
        for kernel, rows, at in family.split(points):
            now, nudges = states[rows], np.tile(first, (len(rows), 1))
            for generation in range(discard + count):
                slopes = kernel.slopes(at, now).reshape(-1, size, size)
                nudges, lengths = scaled((slopes @ nudges[..., None])[..., 0])
                if generation >= discard:
                    sums[rows] += np.log(lengths)
                now = step_rows(kernel.step, at, now)
    return (sums / count).reshape(shape)[()]


def _sketched(
    model: Lowerable, start: Any, generations: int | None, parameters: Mapping[str, Any]
) -> list[float] | None:
    """One orbit at new values of some parameters, if the model's sketch can follow it."""
    point = {name: float(own) for name, own in parameters.items() if isinstance(own, float)}
    whole = {name: own for name, own in parameters.items() if type(own) is int}
    if not (point and isinstance(start, float) and len(point) + len(whole) == len(parameters)):
        return None
    count = DEFAULT_GENERATIONS if generations is None else generations
    count = read_count("generations", count, 0, MAX_GENERATIONS)
    sketch = checked(model).sketch(*point, **whole)
    return sketch.orbit([*point.values()], float(start), count) if sketch else None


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
