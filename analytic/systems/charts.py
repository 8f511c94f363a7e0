"""Coordinates on a part of a system's domain that the map takes into itself.

A *cell* is a set of grammars of one simplex that a group of symmetries exchanges. A *face* is the
set of states in which certain shares are zero. A *chart* holds the states of a face that are
constant on cells. Every system has the chart of its whole domain. Whoever asks for a smaller one
must know that the map keeps it, as `systems.simplex.maps.invariant` does.
"""

from functools import lru_cache
from typing import Any

from flint import fmpq, fmpq_mat

from analytic.models.states import runs
from analytic.systems.rings import Matrix, Scalar, Vector, matrix_like, times
from analytic.systems.system import System

#: For each grammar, the first grammar of its cell, or -1 where its share is 0.
Cells = tuple[int, ...]


class Chart:
    """The coordinates z are those entries of the signal that determine the rest.

    In them the map of `period` generations is g(z). Rows are multiplied on the left, so g(z + d)
    is about g(z) + d·jacobian(z).
    """

    def __init__(self, system: System, cells: Cells, period: int) -> None:
        self.system, self.cells, self.period = system, cells, period
        first, edges = [fmpq()] * system.signal.ncols(), []
        for simplex in runs(system.simplices):
            corners = [
                [fmpq(int(own == cell), cells.count(cell)) for own in cells]
                for cell in sorted({cells[g] for g in simplex} - {-1})
            ]
            corner, *others = (fmpq_mat(corners) * system.signal).tolist()
            first = [a + b for a, b in zip(first, corner, strict=True)]
            edges += [[a - b for a, b in zip(other, corner, strict=True)] for other in others]
        reduced, self.dimension = fmpq_mat(edges or [[fmpq()] * len(first)]).rref()
        rows = reduced.tolist()[: self.dimension]
        self.pivots = [next(u for u, entry in enumerate(line) if entry) for line in rows]
        self.axes = fmpq_mat(self.dimension, len(first), [e for line in rows for e in line])
        origin = fmpq_mat([first]) - fmpq_mat([self.coordinates(first)]) * self.axes
        self.origin: list[fmpq] = origin.entries()
        onward = [line[u] for line in system.signal.tolist() for u in self.pivots]
        self._onward = fmpq_mat(len(cells), self.dimension, onward)

    def __reduce__(self) -> tuple[Any, ...]:
        return chart_of, (self.system, self.cells, self.period)

    def coordinates(self, heard: Vector) -> list[Scalar]:
        return [heard[u] for u in self.pivots]

    def of_shares(self, shares: Vector) -> list[Scalar]:
        return times(shares, self._onward)

    def heard(self, z: Vector) -> list[Scalar]:
        """The signal at these coordinates. A chart of dimension 0 has only its `origin`."""
        return [a + b for a, b in zip(times(z, self.axes), self.origin, strict=True)]

    def shares_after(self, heard: Vector) -> list[Scalar]:
        """The state that is `period` generations after one with this signal."""
        shares = self.system.image(heard)
        for _ in range(self.period - 1):
            shares = self.system.step(shares)
        return shares

    def image(self, z: Vector) -> list[Scalar]:
        return self.of_shares(self.shares_after(self.heard(z)))

    def jacobian(self, z: Vector) -> Matrix:
        return self.jacobian_at(self.heard(z))

    def jacobian_at(self, heard: Vector) -> Matrix:
        system, partials = self.system, matrix_like(heard[0], self.system.partials(heard))
        for _ in range(self.period - 1):
            heard = times(system.image(heard), system.signal)
            partials = partials * system.signal * matrix_like(heard[0], system.partials(heard))
        return matrix_like(heard[0], self.axes) * (partials * self._onward)

    def holds(self, cells: Cells) -> bool:
        """Whether every state with these cells lies in this chart."""
        return all(
            own == (cells[cell] if cell >= 0 else -1)
            for own, cell in zip(cells, self.cells, strict=True)
        )


@lru_cache(maxsize=64)
def chart_of(system: System, cells: Cells | None = None, period: int = 1) -> Chart:
    """The chart of `period` generations, by default on the whole domain."""
    return Chart(system, cells or tuple(range(sum(system.simplices))), period)
