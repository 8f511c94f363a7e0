"""Symmetries save work: one partial derivative of F gives all that a symmetry exchanges it with.

A symmetry σ has F(σq)[σh] = F(q)[h]. So on a box that σ keeps, the derivative of F[σh] in q[σu]
takes the same values as that of F[h] in q[u].
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from flint import arb

from analytic.systems.rings import Scalar, Vector
from analytic.systems.simplex.symmetry import Structure, orbits

#: Below this many multiplications a derivative is quicker than a search for symmetries.
MIN_COST = 50_000

#: The derivatives of F at a point, in some entries of its argument.
Derivatives = Callable[[Vector, Sequence[int]], list[list[Scalar]]]


class Equivariance:
    """The symmetries of one model, which are sought only when they would save time."""

    def __init__(self, grammars: int, structure: Callable[[], Structure]) -> None:
        self._size, self._build = grammars, structure

    @cached_property
    def _structure(self) -> Structure:
        """The model's structure, set to report how the utterance types are permuted too."""
        structure = self._build()
        return replace(structure, grammars=structure.sorts[-1], _found={})

    def partials(self, derivatives: Derivatives, heard: Vector, cost: int) -> list[list[Scalar]]:
        """Every partial derivative on the box `heard`. `derivatives` takes `cost` for each."""
        if cost < MIN_COST or not isinstance(heard[0], arb):
            return derivatives(heard, range(len(heard)))
        # Any marks would be sound, because the box is widened until the symmetries keep it.
        marks = [next((u for u, b in enumerate(heard) if a.overlaps(b)), 0) for a in heard]
        found = self._structure.symmetries(marks) if len(set(marks)) < len(heard) else []
        first = self._structure.signal
        moves = [each[first : first + len(heard)] - first for each in found]
        leaders: list[int] = orbits(moves, len(heard)).tolist()
        box = {leader: heard[leader] for leader in leaders}
        for ball, leader in zip(heard, leaders, strict=True):
            if not box[leader].contains(ball):
                box[leader] = box[leader].union(ball)
        known = list(box)
        rows = dict(zip(known, derivatives([box[u] for u in leaders], known), strict=True))
        for u in known:
            for move, each in zip(moves, found, strict=True):
                if (image := int(move[u])) not in rows:
                    rows[image] = [rows[u][h] for h in each[: self._size].argsort()]
                    known.append(image)
        return [rows[u] for u in range(len(heard))]
