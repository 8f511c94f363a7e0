"""Which attractor each start reaches: on a line, along a parameter, or in a triangle.

The triangle holds the mixtures of three grammars. Orbits start from the vertices of a lattice in
it. Where the ends of an edge reach different attractors, bisection finds the border between them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

import numeric
from analytic.errors import InputError, quoted
from analytic.models.description import Description, checked_model
from analytic.models.states import state
from analytic.plot.data.branches import Diagram, bifurcations
from analytic.plot.data.portraits import require_two_grammars
from analytic.plot.data.ranges import family, read_axis
from numeric.protocols import Floats, Ints
from numeric.results import Basins, Limits

_LINE, _PLANE = 1_000, 240
#: Starts that are this far into their cells are on no unstable point with a simple value.
_OFFSET = 2**-1.01
#: With more attractors than this, a picture shades the starts by their limits.
NAMED = 9
#: The cells along a side: the fewer, the more microseconds one step of the map takes.
_SIDES, _MICROSECONDS, _BISECTIONS = (8, 40), 10_000, 5
#: A start on an edge, or with two equal shares, may be held there by an unstable point.
_INSET = np.array([1.0, 1.7, 2.9]) * 1e-4
_SAME = 1e-6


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
    if vary is not None:
        require_two_grammars(model, "a picture of basins along a parameter", "one value of it")
    if len(checked_model(model).grammars) > 2:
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
class Triangle:
    """A start is a row of three weights, one for each of the `corners`."""

    model: Description
    corners: tuple[str, ...]
    starts: Floats
    #: Rows of three indices of starts.
    cells: Ints
    #: Each start's index in `attractors`, or -1 if it reaches none.
    labels: Ints
    #: A limit, or one state of a cycle.
    attractors: Floats
    periods: Ints
    #: The polygons that make up each label's basin. Empty if there are very many attractors.
    polygons: dict[int, list[Floats]]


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
    fates = _Fates(model, np.array([state(model, {name: 1}) for name in corners], float))
    side = int(np.clip((_MICROSECONDS / model.lower().cost) ** 0.5, *_SIDES))
    # Like basins meet at the centre, which must then be the middle of a cell and not a vertex.
    starts, cells = _lattice(side + (side % 3 == 0))
    labels = fates.of(starts)
    polygons = _polygons(fates, starts, cells, labels) if len(fates.periods) <= NAMED else {}
    attractors = np.array(fates.attractors).reshape(-1, len(model.grammars))
    return Triangle(
        model, tuple(corners), starts, cells, labels, attractors, np.array(fates.periods), polygons
    )


class _Fates:
    """Finds which attractor each start reaches. An attractor keeps its number from call to call."""

    def __init__(self, model: Description, corners: Floats) -> None:
        self.model, self.corners = model, corners
        self.attractors: list[Floats] = []
        self.periods: list[int] = []

    def of(self, weights: Floats) -> Ints:
        inside = (weights + _INSET) / (1 + _INSET.sum())
        found = numeric.basins(self.model, inside @ self.corners, max_generations=0)
        known = np.array(self.attractors).reshape(-1, self.corners.shape[1])
        numbers = []
        for attractor, period in zip(found.attractors, found.periods.tolist(), strict=True):
            same = np.flatnonzero(np.abs(known - attractor).max(axis=1) < _SAME).tolist()
            numbers.append(same[0] if same else len(self.periods))
            if not same:
                self.attractors.append(attractor)
                self.periods.append(period)
        return np.asarray(np.array([*numbers, -1])[found.labels])


def _lattice(side: int) -> tuple[Floats, Ints]:
    places = [(i, j) for i, j in product(range(side + 1), repeat=2) if i + j <= side]
    index = {place: number for number, place in enumerate(places)}
    cells = [
        [index[i + 1, j], index[i, j + 1], index[i + up, j + up]]
        if up
        else [index[i, j + 1], index[i + 1, j], index[i, j]]
        for (i, j), up in product(places, (0, 1))
        if i + j + up < side
    ]
    return np.array([(side - i - j, i, j) for i, j in places]) / side, np.array(cells)


def _polygons(fates: _Fates, starts: Floats, cells: Ints, labels: Ints) -> dict[int, list[Floats]]:
    sides = {frozenset((c[k - 1], c[k])) for c in cells.tolist() for k in range(3)}
    edges = sorted((a, b) for a, b in map(sorted, sides) if labels[a] != labels[b])
    crossings = {}
    if edges:
        first, second = np.array(edges).T
        near, far = starts[first], starts[second]
        for _ in range(_BISECTIONS):
            middle = (near + far) / 2
            is_same = (fates.of(middle) == labels[first])[:, None]
            near, far = np.where(is_same, middle, near), np.where(is_same, far, middle)
        crossings = dict(zip(map(frozenset, edges), (near + far) / 2, strict=True))
    polygons: dict[int, list[Floats]] = {}
    for cell in cells.tolist():
        cuts = [crossings.get(frozenset((cell[k], cell[(k + 1) % 3]))) for k in range(3)]
        own = set(labels[cell].tolist())
        for label in own:
            outline = []
            for k, cut in enumerate(cuts):
                is_in, enters = labels[cell[k]] == label, labels[cell[(k + 1) % 3]] == label
                outline += [starts[cell[k]]] if is_in else []
                if cut is not None:
                    # Three basins meet in the middle of the cuts.
                    outline.append(cut if is_in or enters else np.array(cuts).mean(axis=0))
            polygons.setdefault(label, []).append(np.array(outline))
    return polygons
