"""`limit` and `fixed_points`. Keywords give parameters values, or arrays that broadcast."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.columns import beside
from numeric.family import Family, Lowerable, Rows, checked
from numeric.iteration import MAX_PERIOD, blocks, step_rows
from numeric.kernel import Found, Kernel
from numeric.protocols import Floats, Ints, Status
from numeric.results import Columns, FixedPoints, Limits, coordinate
from numeric.shares import Starts

#: States that are closer than this are one point of an attractor.
SAME = 1e-7


def limit(model: Lowerable, /, start: Any, **parameters: Any) -> Limits:
    """The fixed point to which each orbit tends. It is solved for, not iterated to.

    Where there is none, or floats cannot tell, the value is nan and `status` says why. A cycle
    is given by `cycle_points` and `periods`.

    >>> from analytic import Bayes
    >>> round(float(limit(Bayes(prior=0.6, noise=0.05, K=12, teachers=1), start=0.5)), 12)
    0.6
    """
    rows = Rows.of(model, start, parameters)
    layout = rows.family.layout
    ends, status = find_limits(rows.family, rows.points, rows.states, layout.exact(start))
    cycles: dict[str, Any] = {}
    if len(swinging := np.flatnonzero(status == Status.CYCLE)):
        periods = np.zeros(len(status), int)
        for kernel, own, at in rows.family.split(rows.points[swinging]):
            periods[swinging[own]] = periods_of(kernel, at, ends[swinging[own]])
        points = np.asarray(rows.shaped(np.where(periods[:, None] > 0, ends, np.nan)))
        cycles = {"cycle_points": points, "periods": periods.reshape(rows.shape)}
    ends[status != Status.OK] = np.nan
    starts = layout.columns("start", np.asarray(rows.shaped(rows.states)))
    axes = beside(_coordinates(parameters), starts)
    values = np.asarray(rows.shaped(ends))
    status = status.reshape(rows.shape)
    return Limits(str(model), layout.grammars, axes, values, status, **layout.labels, **cycles)


def periods_of(kernel: Kernel, at: Ints, states: Floats) -> Ints:
    """The generations after which each state first returns, or 0 if it is nan or takes too long."""
    periods, going = np.zeros(len(states), int), np.flatnonzero(~np.isnan(states[:, 0]))
    now = states[going]
    for period in range(1, MAX_PERIOD + 1):
        if not len(going):
            break
        now = step_rows(kernel.step, at[going], now)
        is_back = np.abs(now - states[going]).max(axis=1) < SAME
        periods[going[is_back]] = period
        going, now = going[~is_back], now[~is_back]
    return periods


def find_limits(family: Family, points: Ints, starts: Floats, exact: Starts) -> tuple[Floats, Ints]:
    """The limits and their status. For a cycle, the state is a point on it or nan."""
    ends, status = np.full(starts.shape, np.nan), np.full(len(points), Status.INVALID, np.int8)
    for kernel, rows, at in family.split(points):
        for block in blocks(len(rows), starts.shape[1]):
            own = rows[block]
            ends[own], status[own] = kernel.limits(at[block], starts[own], exact)
    return ends, status


def shown_limits(
    family: Family, points: Ints, starts: Floats, exact: Starts
) -> tuple[Floats, Ints]:
    """The limits as users see them, which are nan unless their status is OK."""
    ends, status = find_limits(family, points, starts, exact)
    ends[status != Status.OK] = np.nan
    return family.layout.shown(ends), status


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
