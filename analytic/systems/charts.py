"""Coordinates on a part of a system's domain that the map takes into itself.

A *cell* is a set of grammars of one simplex that a group of symmetries exchanges. A *face* is the
set of states in which certain shares are zero. A *chart* holds the states of a face that are
constant on cells. Every system has the chart of its whole domain. Whoever asks for one with larger
cells must know that the map keeps them, as `systems.simplex.maps.invariant` does. Whether the map
keeps a face is checked where that matters, by `Chart.keeps`.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flint import arb, arb_mat, arb_poly, fmpq, fmpq_mat, fmpq_poly

from analytic.algebra.convert import to_fmpq
from analytic.models.states import runs
from analytic.systems.line.curve import Quotient
from analytic.systems.population import PopulationSystem
from analytic.systems.rings import Matrix, PerRing, Scalar, Vector, identity, matrix_like, times
from analytic.systems.system import System

#: A polynomial of higher degree loses too many bits when it is summed in powers of a share.
_MAX_DEGREE = 16

#: For each grammar, the first grammar of its cell, or -1 where its share is 0.
Cells = tuple[int, ...]


class Chart:
    """The coordinates z are those entries of the signal that determine the rest.

    In them the map of `period` generations is g(z). Rows are multiplied on the left, so g(z + d)
    is about g(z) + d·jacobian(z). `values` and `slopes` give Krawczyk's test the equations
    g(z) - z = 0.
    """

    def __init__(self, system: System, cells: Cells, period: int) -> None:
        self.system, self.cells, self.period = system, cells, period
        first, edges = [fmpq()] * system.signal.ncols(), []
        for simplex in runs(system.simplices):
            sizes = Counter(cells[g] for g in simplex if cells[g] >= 0)
            corners = [
                [fmpq(1, size) if own == cell else 0 for own in cells]
                for cell, size in sorted(sizes.items())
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
        self._unit = arb_mat(self.dimension, self.dimension, 1)
        #: Whether the signal is the state itself.
        self.hears_shares: bool = system.signal == identity(len(cells))

    def __reduce__(self) -> tuple[Any, ...]:
        return chart_of, (self.system, self.cells, self.period)

    def coordinates(self, heard: Vector) -> list[Scalar]:
        return [heard[u] for u in self.pivots]

    def of_shares(self, shares: Vector) -> list[Scalar]:
        return times(shares, self._onward)

    def heard(self, z: Vector) -> list[Scalar]:
        """The signal at these coordinates. With no coordinates it is balls around `origin`."""
        if not z:
            return list(map(arb, self.origin))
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
        return self._jacobian_at(self.heard(z))

    def jacobian_of(self, shares: Vector) -> Matrix:
        """The same at a state, whose small shares keep their digits."""
        return self._jacobian_at(times(shares, self.system.signal))

    def _jacobian_at(self, heard: Vector) -> Matrix:
        system, partials = self.system, matrix_like(heard[0], self.system.partials(heard))
        for _ in range(self.period - 1):
            heard = times(system.image(heard), system.signal)
            partials = partials * system.signal * matrix_like(heard[0], system.partials(heard))
        return matrix_like(heard[0], self.axes) * (partials * self._onward)

    def values(self, point: Sequence[arb]) -> Sequence[arb]:
        return [a - b for a, b in zip(self.image(point), point, strict=True)]

    def slopes(self, box: Sequence[arb]) -> arb_mat:
        return arb_mat(self.jacobian(box) - self._unit)

    def is_short(self, state: Sequence[Fraction], most: int) -> bool:
        """Whether each generation from this state can be had in fractions of about `most` bits."""
        for _ in range(self.period - 1):
            if not self.system.is_short(state, most):
                return False
            state = self.system.in_fractions(state)
        return self.system.is_short(state, most)

    def keeps(self, box: Sequence[arb]) -> bool:
        """Whether balls show that the map takes these coordinates into the chart's face."""
        after = self.shares_after(self.heard(box)) if -1 in self.cells else []
        return all(share.is_zero() for g, share in enumerate(after) if self.cells[g] < 0)

    def holds(self, cells: Cells) -> bool:
        """Whether every state with these cells lies in this chart."""
        return all(
            own == (cells[cell] if cell >= 0 else -1)
            for own, cell in zip(cells, self.cells, strict=True)
        )


class _PolynomialCommunities(Chart):
    """The whole domain of communities whose learners are polynomials, with no fitness.

    The coordinates are the first share of each community. A step in them takes a tenth of the time
    of the system's own, as it keeps no tiny share's digits.
    """

    def __init__(self, system: PopulationSystem, cells: Cells, curves: Sequence[Quotient]) -> None:
        super().__init__(system, cells, 1)
        size, turnover = len(curves), to_fmpq(system.turnover)
        contact = fmpq_mat(size, size)
        for j, row in enumerate(system.contact):
            for k, chance in row:
                contact[k, j] = to_fmpq(chance)
        own = [fmpq_poly(curve.top) * turnover / curve.bottom[0] for curve in curves]
        self._parts = PerRing(
            lambda one: (
                arb_mat(contact),
                [arb_poly(f) for f in own],
                [arb_poly(f.derivative()) for f in own],
                one - turnover,
            )
        )

    def image(self, z: Vector) -> list[arb]:
        contact, curves, _, kept = self._parts(z[0])
        return [f(y) + kept * x for f, y, x in zip(curves, times(z, contact), z, strict=True)]

    def jacobian(self, z: Vector) -> arb_mat:
        contact, _, slopes, kept = self._parts(z[0])
        diagonal = arb_mat(len(z), len(z))
        for j, heard in enumerate(times(z, contact)):
            diagonal[j, j] = slopes[j](heard)
        return arb_mat(contact * diagonal + self._unit * kept)

    def jacobian_of(self, shares: Vector) -> Matrix:
        is_ball = isinstance(shares[0], arb)
        return self.jacobian(shares[::2]) if is_ball else super().jacobian_of(shares)


def chart_of(system: System, cells: Cells | None = None, period: int = 1) -> Chart:
    """The chart of `period` generations, by default on the whole domain."""
    return _chart(id(system), system, cells or tuple(range(sum(system.simplices))), period)


@lru_cache(maxsize=64)
def _chart(_identity: int, system: System, cells: Cells, period: int) -> Chart:
    """The cache must not compare two systems: equal irrational numbers may never be shown equal."""
    is_whole = cells == tuple(range(len(cells))) and period == 1
    if is_whole and isinstance(system, PopulationSystem) and not system.payoffs:
        curves = [own for own in system.learners if isinstance(own, Quotient)]
        are_polynomials = all(not c.bottom.degree() and c.size[0] <= _MAX_DEGREE for c in curves)
        if are_polynomials and len(curves) == len(system.learners):
            return _PolynomialCommunities(system, cells, curves)
    return Chart(system, cells, period)


def kept_face(system: System, shares: Sequence[arb], absent: set[int], period: int) -> Chart:
    """The smallest face near `shares` that the map seems to keep, with at most these absent."""
    if any(absent.issuperset(simplex) for simplex in runs(system.simplices)):
        absent = set()
    while True:
        after = [arb(0) if g in absent else share for g, share in enumerate(shares)]
        for simplex in runs(system.simplices) if absent else ():
            largest = max(simplex, key=lambda g: after[g].mid())
            after[largest] = 1 - sum((after[g] for g in simplex if g != largest), arb(0))
        for _ in range(period if absent else 0):
            after = system.step(after)
        if (kept := {g for g in absent if after[g].is_zero()}) == absent:
            cells = tuple(-1 if g in absent else g for g in range(len(shares)))
            return chart_of(system, cells, period)
        absent = kept
