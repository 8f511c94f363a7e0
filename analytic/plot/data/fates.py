"""Basins of attraction in a plane of starts.

Orbits start from the vertices of a lattice. Where the ends of an edge reach different attractors,
bisection finds the border between them.
"""

from collections.abc import Callable
from itertools import product
from typing import Self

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


class Fates:
    """Finds which attractor each start reaches. An attractor keeps its number from call to call."""

    def __init__(self, model: Description, state_at: Callable[[Floats], Floats]) -> None:
        self.model, self.state_at = model, state_at
        self.attractors: list[Floats] = []
        self.periods: list[int] = []

    @classmethod
    def of_mixtures(cls, model: Description, corners: Floats) -> Self:
        """For starts that are rows of weights, one for each of three states."""
        return cls(model, lambda weights: (weights + _INSET) / (1 + _INSET.sum()) @ corners)

    def of(self, starts: Floats) -> Ints:
        states = self.state_at(starts)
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


def polygons(fates: Fates, starts: Floats, cells: Ints, labels: Ints) -> dict[int, list[Floats]]:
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
