"""`limit` and `fixed_points`. Keywords give parameters values, or arrays that broadcast."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric.columns import beside
from numeric.family import Family
from numeric.kernels.binomial import blocks
from numeric.kernels.curve import Curve
from numeric.protocols import Floats, Ints, Lowerable, Status
from numeric.results import Columns, FixedPoints, Limits, coordinate
from numeric.roots import classify, find_roots
from numeric.rounding import Starts
from numeric.settling import settle
from numeric.shares import Rows, checked, shown


def limit(model: Lowerable, /, start: Any, **parameters: Any) -> Limits:
    """The fixed point to which each orbit tends. It is solved for, not iterated to.

    Where there is none, or floats cannot tell, the value is nan and `status` says why.

    >>> from analytic import Bayes
    >>> round(float(limit(Bayes(prior=0.6, noise=0.05, K=12, teachers=1), start=0.5)), 12)
    0.6
    """
    rows = Rows.of(model, start, parameters)
    ends, status = find_limits(rows.family, rows.points, rows.states, Starts(start, model.grammars))
    ends[status != Status.OK] = np.nan
    starts = start_coordinates(rows.family.grammars, np.asarray(rows.shaped(rows.states)))
    return Limits(
        str(model),
        rows.family.grammars,
        beside(_coordinates(parameters), starts),
        np.asarray(rows.shaped(ends)),
        status.reshape(rows.shape),
    )


def find_limits(family: Family, points: Ints, starts: Floats, exact: Starts) -> tuple[Floats, Ints]:
    """The limits and their status. For a cycle of two grammars, the state is a point on it."""
    ends, status = np.full(starts.shape, np.nan), np.full(len(points), Status.INVALID, np.int8)
    for kernel, rows, at in family.split(points):
        for block in blocks(len(rows), starts.shape[1]):
            own = rows[block]
            ends[own], status[own] = (
                settle(kernel, at[block], starts[own], exact)
                if isinstance(kernel, Curve)
                else kernel.limits(at[block], starts[own])
            )
    return ends, status


def fixed_points(model: Lowerable, /, **parameters: Any) -> FixedPoints:
    """The fixed points that floats can find, stable or not, along a last axis.

    >>> from analytic import Cue
    >>> found = fixed_points(Cue(p=1, threshold="2/3", K=3))
    >>> found.values.round(12).tolist(), found.stability.tolist()
    ([0.0, 0.5, 1.0], ['stable', 'unstable', 'stable'])
    """
    family = checked(model).lower(**parameters).require_valid()
    found = find_fixed_points(family)
    return gather([found], str(model), family.grammars, _coordinates(parameters), family.shape)


class Found(NamedTuple):
    """The fixed points at a run of parameter points: first by point, then in a flat list."""

    status: Ints
    continuum: NDArray[np.bool_]
    counts: Ints
    states: Floats
    multipliers: Floats
    stability: NDArray[np.str_]
    widths: Floats


def find_fixed_points(family: Family) -> Found:
    size = len(family.invalid)
    status = np.where(family.invalid, Status.INVALID, Status.OK).astype(np.int8)
    continuum, none = np.zeros(size, bool), np.zeros(0)
    lists: list[tuple[Any, ...]] = [
        (np.zeros(0, int), np.zeros((0, len(family.grammars))), none, np.zeros(0, "U9"), none)
    ]
    for kernel, rows, at in family.split(np.arange(size)):
        if not isinstance(kernel, Curve):
            for row, point in zip(rows, at.tolist(), strict=True):
                states, radii, continuum[row], is_resolved = kernel.fixed_points(point)
                status[row] = Status.OK if is_resolved else Status.UNRESOLVED
                lists.append(_on_simplex(row, states, radii))
            continue
        curve = kernel.for_work(300 * len(rows) if len(rows) > 8 else 0)
        distinct, inverse = np.unique(at, return_inverse=True)
        roots = find_roots(curve, distinct)
        neutral = [point for point in roots.at[roots.is_flat].tolist() if curve.is_identity(point)]
        continuum[rows] = np.isin(at, neutral)
        status[rows[np.isin(at, roots.at[~roots.is_resolved]) & ~continuum[rows]]] = (
            Status.UNRESOLVED
        )
        roots = roots.take(~roots.is_flat)
        columns = np.column_stack([roots.x, roots.y]), *classify(curve, roots), roots.width
        # Points that share a map each get its roots.
        first, stop = (
            np.searchsorted(roots.at, distinct, side)[inverse] for side in ("left", "right")
        )
        index = np.repeat(first, stop - first) + _ranks(stop - first)
        lists.append((np.repeat(rows, stop - first), *(column[index] for column in columns)))
    points, *columns_ = map(np.concatenate, zip(*lists, strict=True))
    order = np.argsort(points, kind="stable")
    return Found(
        status, continuum, np.bincount(points, minlength=size), *(c[order] for c in columns_)
    )


def _on_simplex(row: int, states: Floats, radii: Floats) -> tuple[Any, ...]:
    stability = np.where(
        np.abs(radii - 1) < 1e-6, "undecided", np.where(radii < 1, "stable", "unstable")
    )
    return np.full(len(radii), row), states, radii, stability, np.full(len(radii), np.nan)


def _ranks(counts: Ints) -> Ints:
    """0, 1, ... within each run, for runs of these lengths."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def gather(
    runs: Sequence[Found],
    model: str,
    grammars: tuple[str, ...],
    axes: Columns,
    shape: tuple[int, ...],
) -> FixedPoints:
    """Consecutive runs of a flattened grid as one result."""
    found = Found(*map(np.concatenate, zip(*runs, strict=True)))
    most = int(found.counts.max(initial=0))
    listed = np.arange(most) < found.counts.reshape(*shape, 1)

    def padded(column: NDArray[Any], filler: Any = np.nan) -> Any:
        array = np.full((*listed.shape, *column.shape[1:]), filler, column.dtype)
        array[listed] = column
        return array

    states = padded(found.states)
    return FixedPoints(
        model,
        grammars,
        axes,
        shown(states),
        found.status.reshape(shape),
        padded(found.multipliers),
        padded(found.stability, ""),
        states[..., 1] if len(grammars) == 2 else np.full(listed.shape, np.nan),
        padded(found.widths),
        found.continuum.reshape(shape),
    )


def start_coordinates(grammars: Sequence[str], starts: Floats) -> Columns:
    if len(grammars) == 2:
        return {"start": starts}
    return {f"start_{name}": starts[..., index] for index, name in enumerate(grammars)}


def _coordinates(parameters: Mapping[str, Any]) -> Columns:
    return {name: coordinate(values) for name, values in parameters.items()}
