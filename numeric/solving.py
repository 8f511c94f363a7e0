"""`limit` and `fixed_points`. Keywords give parameters values, or arrays that broadcast."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.columns import beside
from numeric.family import Family, Lowerable, Rows, check_size, checked
from numeric.iteration import blocks, step_rows
from numeric.kernel import Found, Kernel
from numeric.protocols import Floats, Ints, Status
from numeric.results import Columns, FixedPoints, Limits, coordinate
from numeric.shares import Starts

#: States that are closer than this are one point of an attractor.
SAME = 1e-7
#: An array with an entry for each orbit: the states of its cycle in rows, or None.
Cycles = NDArray[np.object_]


def limit(model: Lowerable, /, start: Any, **parameters: Any) -> Limits:
    """The fixed point to which each orbit tends. It is solved for, not iterated to.

    Where there is none, or floats cannot tell, the value is nan and `status` says why. An orbit
    that ends in a cycle has its period in `periods`, and its points in `cycle(index)`.

    >>> from analytic import Bayes
    >>> round(float(limit(Bayes(prior=0.6, noise=0.05, K=12, teachers=1), start=0.5)), 12)
    0.6
    """
    rows = Rows.of(model, start, parameters)
    layout = rows.family.layout
    found = find_limits(rows.family, rows.points, rows.states, layout.exact(start))
    starts = layout.columns("start", np.asarray(rows.shaped(rows.states)))
    arrays: list[Any] = [part.reshape((*rows.shape, *part.shape[1:])) for part in found]
    return as_limits(model, beside(_coordinates(parameters), starts), *arrays)


def find_limits(
    family: Family, points: Ints, starts: Floats, exact: Starts
) -> tuple[Floats, Cycles, Ints]:
    """The limit of each orbit or nan, its cycle or None, and its status."""
    ends, status = np.full(starts.shape, np.nan), np.full(len(points), Status.INVALID, np.int8)
    cycles = np.empty(len(points), object)
    for kernel, rows, at in family.split(points):
        for block in blocks(len(rows), starts.shape[1]):
            own, fates = rows[block], kernel.limits(at[block], starts[rows[block]], exact)
            ends[own], status[own] = fates.states, fates.status
            periods = fates.periods * (fates.status == Status.CYCLE)
            for period in np.unique(periods[periods > 0]).tolist():
                chosen = periods == period
                rounds = _cycles(kernel, at[block][chosen], fates.states[chosen], period)
                cycles[own[chosen]] = np.fromiter(rounds, object)
    ends[status != Status.OK] = np.nan
    return ends, cycles, status


def _cycles(kernel: Kernel, at: Ints, states: Floats, period: int) -> Iterator[Floats]:
    """One round of the cycle through each state, which repeats after `period` generations or a
    divisor of that. It begins with the least first share, and later shares decide near ties."""
    check_size(period, states.size)
    visits = [states]
    while len(visits) < period:
        visits.append(step_rows(kernel.step, at, visits[-1]))
    path, lengths = np.array(visits), np.full(len(at), period)
    tolerance = np.minimum(SAME, 1e-3 * np.ptp(path, axis=0).max(axis=1))
    for divisor in (n for n in range(period // 2, 1, -1) if not period % n):
        lengths[np.abs(path[divisor:] - path[:-divisor]).max(axis=(0, 2)) < tolerance] = divisor
    keys = path[..., :1] if states.shape[1] == 2 else path.round(7)
    firsts = np.lexsort(keys.T[::-1])[:, 0]
    for row, (first, length) in enumerate(zip(firsts, lengths, strict=True)):
        yield path[np.arange(first, first + length) % period, row]


def as_limits(
    model: Lowerable, axes: Columns, ends: Floats, cycles: Cycles, status: Ints
) -> Limits:
    """The arrays of `find_limits`, in the shape of a grid, as a result."""
    layout, swings, more = model.layout, status == Status.CYCLE, dict[str, Any]()
    if listed := [cycle for cycle in cycles[swings] if cycle is not None]:
        periods, firsts = np.zeros(status.shape, int), np.full(ends.shape, np.nan)
        periods[swings] = [0 if cycle is None else len(cycle) for cycle in cycles[swings]]
        firsts[periods > 0] = [cycle[0] for cycle in listed]
        every = layout.shown(np.concatenate(listed))
        more = {"periods": periods, "cycle_points": layout.shown(firsts), "cycles": every}
    values = layout.shown(ends)
    return Limits(str(model), layout.grammars, axes, values, status, **layout.labels, **more)


def fixed_points(model: Lowerable, /, **parameters: Any) -> FixedPoints:
    """The fixed points that floats can find, stable or not, along a last axis.

    >>> from analytic import Cue
    >>> found = fixed_points(Cue(p=1, threshold="2/3", K=3))
    >>> found.values.round(12).tolist(), found.stability.tolist()
    ([0.0, 0.5, 1.0], ['stable', 'unstable', 'stable'])
    """
    family = checked(model).lower(**parameters).require_valid()
    return gather([find_fixed_points(family)], model, _coordinates(parameters), family.shape)


def find_fixed_points(family: Family) -> Found:
    """The fixed points at every point of the flattened grid."""
    rows: list[Ints] = [np.flatnonzero(family.invalid)]
    none = np.zeros(0)
    zeros, states = np.zeros(len(rows[0]), int), np.zeros((0, family.layout.size))
    runs = [Found(zeros + Status.INVALID, zeros > 0, zeros, states, none, np.zeros(0, "U9"), none)]
    for kernel, own, at in family.split(np.arange(len(family.invalid))):
        rows.append(own)
        runs.append(kernel.fixed_points(at))
    found = Found.joined(runs).take(np.argsort(np.concatenate(rows)))
    return found._replace(status=found.status.astype(np.int8))


def gather(
    runs: Sequence[Found], model: Lowerable, axes: Columns, shape: tuple[int, ...]
) -> FixedPoints:
    """Consecutive runs of a flattened grid as one result."""
    found = Found.joined(runs)
    most = int(found.counts.max(initial=0))
    listed = np.arange(most) < found.counts.reshape(*shape, 1)

    def padded(column: NDArray[Any], filler: Any = np.nan) -> Any:
        array = np.full((*listed.shape, *column.shape[1:]), filler, column.dtype)
        array[listed] = column
        return array

    states, layout = padded(found.states), model.layout
    return FixedPoints(
        str(model),
        layout.grammars,
        axes,
        layout.shown(states),
        found.status.reshape(shape),
        padded(found.multipliers),
        padded(found.stability, ""),
        states[..., 1] if layout.size == 2 else np.full(listed.shape, np.nan),
        padded(found.widths),
        found.continuum.reshape(shape),
        **layout.labels,
    )


def _coordinates(parameters: Mapping[str, Any]) -> Columns:
    return {name: coordinate(values) for name, values in parameters.items()}
