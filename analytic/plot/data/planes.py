"""The numbers behind the pictures that shade areas: regime maps and basins of attraction.

A *regime* is the list of the stabilities of the fixed points, from left to right. It is found at
each point of a grid of two parameters.

Basins are found on a line, along a parameter, or in the triangle of the mixtures of three grammars.
"""

from __future__ import annotations

import contextlib
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage

import numeric
from analytic.errors import InputError, LimitError, Undecided, quoted
from analytic.models.description import Description
from analytic.models.states import state
from analytic.plot.data.branches import Diagram, bifurcations
from analytic.plot.data.fates import Shading, shading
from analytic.plot.data.portraits import DIGITS, Sketch, float_sketches, sketch_of
from analytic.plot.data.ranges import Axis, family, read_axes, read_axis
from analytic.plot.data.shown import communities, require_one_simplex, require_two_grammars
from analytic.results.regimes import Regimes, Region
from analytic.verbs import regimes as regions
from analytic.verbs.bifurcations.varied import is_option
from numeric.protocols import Floats, Ints
from numeric.results import Basins, Limits

#: Every 16th point of a continuous axis is looked at first, and the rest only near a border.
_STRIDE, _POINTS = 16, 16 * 32 + 1

Regime = tuple[str, ...]
_UNRESOLVED: Regime = ("unresolved",)
_LINE, _PLANE = 1_000, 240
#: Starts that are this far into their cells are on no unstable point with a simple value.
_OFFSET = 2**-1.01


@dataclass(frozen=True, eq=False)
class RegimeMap:
    """`regimes[labels[i, j]]` holds at `x[i]`, `y[j]`."""

    model: Description
    axes: tuple[Axis, Axis]
    x: Floats
    y: Floats
    labels: Ints
    #: "points" and the stabilities from left to right, or "continuum", "invalid" or "unresolved".
    regimes: tuple[Regime, ...]
    #: The result of `regimes`, with its boundaries and cusps, where there is one.
    chart: Regimes | None
    #: A point in each certified regime that is too thin for the grid.
    slivers: dict[Regime, tuple[float, float]]


def regimes(model: Any, first: Any = None, second: Any = None, *, exact: bool = True) -> RegimeMap:
    """The regimes of a model, or of a result of `regimes`. Floats tell which holds where.

    A parameter is a name, or a name with a range such as "K=1..20". Without `exact`, along a whole
    number, or past a limit, there is no `chart`.

    >>> from analytic import Cue
    >>> regimes(Cue(threshold="2/3"), "K=3..4", "p").regimes
    (('points', 'stable'), ('points', 'stable', 'unstable', 'stable'))
    """
    if isinstance(model, RegimeMap):
        return model
    chart = model if isinstance(model, Regimes) else None
    if chart is not None:
        pairs = zip(chart.parameters, chart.ranges, strict=True)
        model, (first, second) = chart.model, (Axis(name, *ends) for name, ends in pairs)
    require_two_grammars(model, "a regime map", "the pictures bifurcations, shares or basins")
    if first is None and second is None and len(model.free) == 2:
        first, second = model.free
    if first is None or second is None:
        raise InputError("a regime map needs two parameters. Name them, as in 'a' and 'b'.")
    if communities(model) and model.K == np.inf:
        # Floats search for such a map's fixed points one by one, and the grid has thousands.
        raise LimitError("a regime map of a population is too slow at K=inf. Use a finite K.")
    across, up = read_axes(model, first, second)
    general = family(model, across, up)
    is_smooth = not any(own.listed or is_option(model, own.name) for own in (across, up))
    if chart is None and exact and general.is_algebraic and is_smooth:
        with contextlib.suppress(LimitError, Undecided):
            chart = regions.regimes(general, across.name, up.name, digits=DIGITS)
    # Unequal offsets keep the points off the diagonal, on which many models are degenerate.
    x, y = across.values(_POINTS, 0.45), up.values(_POINTS, 0.52)
    certified = {_regime(region): region.sample for region in chart or ()}
    possible = certified if chart is not None and chart.complete else None
    labels, found = _painted(general, (across, up), x, y, possible)
    if _UNRESOLVED in found and not (across.listed or up.listed):
        labels = _without_specks(labels, found.index(_UNRESOLVED))
    present = [found[label] for label in np.unique(labels)]
    order = sorted(present, key=lambda regime: (regime[0] != "points", len(regime), regime))
    ranks = np.array([order.index(regime) if regime in order else -1 for regime in found])
    slivers = {r: (float(a), float(b)) for r, (a, b) in certified.items() if r not in order}
    x, y = x.astype(float), y.astype(float)
    return RegimeMap(model, (across, up), x, y, ranks[labels], tuple(order), chart, slivers)


def _regime(region: Region) -> Regime:
    return ("invalid",) if region.portrait is None else sketch_of(region.portrait).signature


def _painted(
    model: Description, axes: tuple[Axis, Axis], x: Any, y: Any, possible: Container[Regime] | None
) -> tuple[Ints, list[Regime]]:
    """A label for each point, and what each means. A regime that is not `possible` is an error
    of floats."""

    def regime(sketch: Sketch) -> Regime:
        is_wrong = possible is not None and sketch.signature not in possible
        return _UNRESOLVED if sketch.is_doubtful or is_wrong else sketch.signature

    across, up = axes
    labels = np.full((len(x), len(y)), -1)
    numbers: dict[Regime, int] = {}
    stride = _STRIDE
    while stride:
        steps = [1 if axis.listed else stride for axis in (across, up)]
        view = labels[:: steps[0], :: steps[1]]
        i, j = np.nonzero(view < 0)
        arrays = {across.name: x[i * steps[0]], up.name: y[j * steps[1]]}
        sketches = float_sketches(model, **arrays)
        view[i, j] = [numbers.setdefault(regime(sketch), len(numbers)) for sketch in sketches]
        for side, step in enumerate(steps):
            if step > 1:
                steps[side] //= 2
                _fill(labels[:: steps[0], :: steps[1]].swapaxes(0, side))
        stride //= 2
    return labels, list(numbers)


def _without_specks(labels: Ints, unresolved: int) -> Ints:
    """Give the nearest regime to each speck of a point or two, where floats failed on a border."""
    if (labels == unresolved).all():
        return labels
    distance, nearest = ndimage.distance_transform_edt(labels == unresolved, return_indices=True)
    return np.where(distance < 2, labels[tuple(nearest)], labels)


def _fill(view: Ints) -> None:
    """Give each odd row the label of the rows beside it, where no border is near."""
    before, after = view[:-1:2], view[2::2]
    agree = before == after
    calm = agree.copy()
    calm[:, 1:] &= agree[:, :-1]
    calm[:, :-1] &= agree[:, 1:]
    view[1::2] = np.where(calm, before, -1)


@dataclass(frozen=True, eq=False)
class BasinMap:
    model: Description
    #: Shares of grammar 1.
    starts: Floats
    #: A result of `numeric.basins`, or along a parameter the limits as [value, start].
    found: Basins | Limits
    #: The fixed points, if a parameter varies.
    diagram: Diagram | None = None


def basins(
    model: Any, vary: Any = None, *, over: Any = None, corners: Sequence[str] | None = None
) -> BasinMap | Triangle:
    """The basins of a model, or how they change with the parameter `vary`.

    With many grammars the starts are the mixtures of three `corners`, which are by default the
    first three grammars, taken type by type.

    >>> from analytic import Cue
    >>> basins(Cue(p=1, threshold="2/3", K=3)).found.attractors.tolist()
    [0.0, 1.0]
    """
    if isinstance(model, BasinMap | Triangle):
        return model
    require_one_simplex(model, "a picture of basins alone")
    if vary is not None:
        require_two_grammars(model, "a picture of basins along a parameter", "one value of it")
    if len(model.grammars) > 2:
        return _triangle(model, corners)
    if corners is not None:
        raise InputError(f"corners need three grammars, and {model.name} has two. Leave them out.")
    if vary is None and over is None:
        model.require_numbers()
        starts = (np.arange(_LINE) + _OFFSET) / _LINE
        return BasinMap(model, starts, numeric.basins(model, starts))
    axis, starts = read_axis(model, vary, over), (np.arange(_PLANE) + _OFFSET) / _PLANE
    limits = numeric.sweep(family(model, axis), {axis.name: axis.values(_PLANE, 0.45)}, starts)
    return BasinMap(model, starts, limits, bifurcations(model, vary, over=over, exact=False))


@dataclass(frozen=True, eq=False)
class Triangle(Shading):
    """A start is a row of three weights, one for each of the `corners`."""

    model: Description
    corners: tuple[str, ...]


def _triangle(model: Description, corners: Sequence[str] | None) -> Triangle:
    model.require_numbers()
    if corners is None:
        typed = [g for members in getattr(model, "groups", {}).values() for g in members]
        corners = [model.grammars[g] for g in list(dict.fromkeys([*typed, 0, 1, 2]))[:3]]
    if isinstance(corners, str) or not len(corners) == len(set(corners)) == 3:
        raise InputError(
            f"corners={quoted(corners)} does not name three grammars. "
            f"Use three such as {','.join(model.grammars[:3])}."
        )
    states = np.array([state(model, {name: 1}) for name in corners], float)
    return Triangle(**vars(shading(model, states)), model=model, corners=tuple(corners))
