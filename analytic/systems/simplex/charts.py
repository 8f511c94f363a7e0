"""Parts of the simplex that the map takes into themselves, and coordinates on them.

A *cell* is a set of grammars that a group of symmetries exchanges. The states that are constant
on cells, and zero outside an invariant face, are mapped to such states. Both facts are identities
between polynomials, so they hold on the whole affine space that those states span.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

from flint import arb, fmpq, fmpq_mat

from analytic.algebra.balls import precision, rising, sign
from analytic.errors import Undecided
from analytic.models.model import Model
from analytic.systems.rings import Matrix, Scalar, Vector, matrix_like, times
from analytic.systems.simplex.building import map_of
from analytic.systems.simplex.maps import SimplexMap

#: For each grammar, the first grammar of its cell, or -1 where its share is 0.
Cells = tuple[int, ...]


class Iterate(SimplexMap):
    """Several generations as one."""

    def __init__(self, once: SimplexMap, period: int) -> None:
        self.once, self.period, self.signal = once, period, once.signal
        self.size, self.degree, self.cost = once.size, once.degree**period, once.cost * period

    def image(self, heard: Vector) -> list[Scalar]:
        shares = self.once.image(heard)
        for _ in range(self.period - 1):
            shares = self.once.step(shares)
        return shares

    def partials(self, heard: Vector) -> list[list[Scalar]]:
        slopes = matrix_like(heard[0], self.once.partials(heard))
        for _ in range(self.period - 1):
            heard = times(self.once.image(heard), self.signal)
            slopes = slopes * self.signal * matrix_like(heard[0], self.once.partials(heard))
        return list(slopes.tolist())

    def bits(self) -> int:
        return self.once.bits() * self.degree


class Chart:
    """The coordinates z are those entries of the signal that determine the rest. In them the map
    is g(z), and rows are multiplied on the left: g(z + d) is about g(z) + d·jacobian(z)."""

    def __init__(self, rule: SimplexMap, cells: Cells) -> None:
        self.map, self.cells = rule, cells
        corners = [
            [fmpq(int(own == cell), cells.count(cell)) for own in cells]
            for cell in sorted(set(cells) - {-1})
        ]
        first, *others = (fmpq_mat(corners) * rule.signal).tolist()
        edges = [[a - b for a, b in zip(other, first, strict=True)] for other in others]
        reduced, self.dimension = fmpq_mat(edges or [[fmpq()] * len(first)]).rref()
        rows = reduced.tolist()[: self.dimension]
        self.pivots = [next(u for u, entry in enumerate(line) if entry) for line in rows]
        self._axes = fmpq_mat(self.dimension, len(first), [e for line in rows for e in line])
        origin = fmpq_mat([first]) - fmpq_mat([self.coordinates(first)]) * self._axes
        self.origin: list[fmpq] = origin.entries()
        onward = [line[u] for line in rule.signal.tolist() for u in self.pivots]
        self._onward = fmpq_mat(rule.size, self.dimension, onward)

    def coordinates(self, heard: Vector) -> list[Scalar]:
        return [heard[u] for u in self.pivots]

    def of_shares(self, shares: Vector) -> list[Scalar]:
        return times(shares, self._onward)

    def heard(self, z: Vector) -> list[Scalar]:
        """For a chart with a dimension. One without has only its `origin`."""
        return [a + b for a, b in zip(times(z, self._axes), self.origin, strict=True)]

    def image(self, z: Vector) -> list[Scalar]:
        return self.of_shares(self.map.image(self.heard(z)))

    def jacobian(self, z: Vector) -> Matrix:
        return self.jacobian_at(self.heard(z))

    def jacobian_at(self, heard: Vector) -> Matrix:
        partials = matrix_like(heard[0], self.map.partials(heard))
        return matrix_like(heard[0], self._axes) * (partials * self._onward)

    def holds(self, cells: Cells) -> bool:
        """Whether every state with these cells lies in this chart."""
        return all(
            own == (cells[cell] if cell >= 0 else -1)
            for own, cell in zip(cells, self.cells, strict=True)
        )


@lru_cache(maxsize=64)
def chart_of(model: Model, cells: Cells | None = None, period: int = 1) -> Chart:
    """The chart of `period` generations, by default on the whole simplex."""
    rule = map_of(model)
    return Chart(rule if period == 1 else Iterate(rule, period), cells or tuple(range(rule.size)))


def reached(rule: SimplexMap, face: Iterable[int]) -> frozenset[int]:
    """The grammars that can be learned from those of `face`. No coefficient of the map is
    negative, so a share that is zero at one point inside the face is zero on all of it."""
    members = set(face)
    for bits in rising(32, 1 << 14):
        with precision(bits):
            after = rule.step([arb(g in members) / len(members) for g in range(rule.size)])
        if None not in (signs := list(map(sign, after))):
            return frozenset(g for g, side in enumerate(signs) if side)
    raise Undecided("the chance of learning a grammar could not be told from zero.")


def invariant(rule: SimplexMap, orbits: Sequence[int], seed: Iterable[int], shrink: bool) -> Cells:
    """The cells of the least invariant face that holds `seed`. With `shrink`, grammars that die
    out for good after some generations are left out."""

    def whole(face: Iterable[int]) -> frozenset[int]:
        cells = {orbits[g] for g in face}
        return frozenset(g for g, cell in enumerate(orbits) if cell in cells)

    face = whole(seed)
    while not (after := whole(reached(rule, face))) <= face:
        face |= after
    while shrink and after < face:
        face, after = after, whole(reached(rule, after))
    return tuple(int(cell) if g in face else -1 for g, cell in enumerate(orbits))
