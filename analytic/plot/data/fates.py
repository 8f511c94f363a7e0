"""Basins of attraction in a plane of starts.

Orbits start from the vertices of a lattice. Where the ends of an edge reach different attractors,
bisection finds the border between them.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

import numeric
from analytic.models.description import Description
from numeric.protocols import Floats, Ints

#: With more attractors than this, a picture shades the starts by their limits.
NAMED = 9
#: The cells along a side: the fewer, the more microseconds one step of the map takes.
_SIDES, _MICROSECONDS, _BISECTIONS = (8, 40), 10_000, 5
#: A start on an edge, or with two equal shares, may be held there by an unstable point.
_INSET = np.array([1.0, 1.7, 2.9]) * 1e-4
_SAME = 1e-6
#: The cells along a side in a first look for attractors.
_COARSE = 5


@dataclass(frozen=True, eq=False)
class Shading:
    """The basins in a plane of starts."""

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


def shading(model: Description, corners: Floats | None) -> Shading:
    """The basins among the mixtures of three states, or without those in the unit square."""
    fates = _Fates(model, corners)
    # An orbit that has no limit is followed the longest, so a plane of those stays coarse.
    for side in (_COARSE, cells_a_side(model)):
        starts, cells = _square_lattice(side) if corners is None else lattice(side)
        labels = fates.of(starts)
        if not fates.periods:
            break
    areas = _polygons(fates, starts, cells, labels) if len(fates.periods) <= NAMED else {}
    attractors = np.reshape(fates.attractors, (-1, 2 if corners is None else corners.shape[1]))
    return Shading(starts, cells, labels, attractors, np.array(fates.periods), areas)


class _Fates:
    """Finds which attractor each start reaches. An attractor keeps its number from call to call."""

    def __init__(self, model: Description, corners: Floats | None) -> None:
        self.model, self.corners = model, corners
        self.attractors: list[Floats] = []
        self.periods: list[int] = []

    def of(self, starts: Floats) -> Ints:
        if self.corners is None:
            states = starts * (1 - _INSET[:2].sum()) + _INSET[:2]
        else:
            states = (starts + _INSET) / (1 + _INSET.sum()) @ self.corners
        found = numeric.basins(self.model, states, max_generations=0)
        known = np.array(self.attractors).reshape(-1, states.shape[1])
        numbers = []
        for attractor, period in zip(found.attractors, found.periods.tolist(), strict=True):
            same = np.flatnonzero(np.abs(known - attractor).max(axis=1) < _SAME).tolist()
            numbers.append(same[0] if same else len(self.periods))
            if not same:
                self.attractors.append(attractor)
                self.periods.append(period)
        return np.asarray(np.array([*numbers, -1])[found.labels])


def cells_a_side(model: Description) -> int:
    """How fine a lattice can be afforded."""
    cost = model.lower().require_valid().cost
    side = int(np.clip((_MICROSECONDS / cost) ** 0.5, *_SIDES))
    # Like basins meet at a triangle's centre, which must then be the middle of a cell.
    return side + (side % 3 == 0)


def lattice(side: int) -> tuple[Floats, Ints]:
    """Points of a triangle as rows of three weights, and the rows of three that make its cells."""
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


def _square_lattice(side: int) -> tuple[Floats, Ints]:
    """Points of the unit square, and the rows of three that make its cells."""
    number = np.arange((side + 1) ** 2).reshape(side + 1, side + 1)
    low, right, up, far = number[:-1, :-1], number[1:, :-1], number[:-1, 1:], number[1:, 1:]
    cells = np.stack([np.stack([low, right, far], -1), np.stack([low, far, up], -1)])
    return np.array(list(product(range(side + 1), repeat=2))) / side, cells.reshape(-1, 3)


def _polygons(fates: _Fates, starts: Floats, cells: Ints, labels: Ints) -> dict[int, list[Floats]]:
    """The pieces of each label's basin."""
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
    found: dict[int, list[Floats]] = {}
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
            found.setdefault(label, []).append(np.array(outline))
    return found
