"""Measuring a vector d by the length of d·P, for a matrix P that suits a Jacobian.

Any invertible P gives true bounds, so P may be guessed. A good one makes the Jacobian stretch
lengths by little more than its spectral radius.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from flint import arb, arb_mat

from analytic.proofs.fixed_points.spectrum import radius_bounds
from analytic.systems.rings import times

#: A function that guesses P from a Jacobian in floats.
Basis = Callable[[list[list[float]]], list[list[float]]]


class Norm:
    def __init__(self, jacobian: arb_mat, basis: Basis) -> None:
        self._basis = arb_mat(basis([list(map(float, line)) for line in jacobian.tolist()]))
        self._inverse = self._basis.inv()
        #: The most that each entry of a vector of length 1 can be.
        self.reach = [_euclidean(column) for column in self._inverse.transpose().tolist()]

    def length(self, vector: Sequence[arb]) -> arb:
        """An upper bound on the length of the vector."""
        return _euclidean(times(vector, self._basis))

    def around(self, radius: arb) -> list[arb]:
        """A box that holds every vector of at most this length."""
        return [arb(0, (radius * each).upper()) for each in self.reach]

    def stretch(self, matrix: arb_mat) -> tuple[arb, arb]:
        """Bounds on how much the midpoint lengthens a vector, and on what the radius may add."""
        own = self._inverse * matrix * self._basis
        middle = own.mid()
        largest = radius_bounds(middle * middle.transpose(), 40)[1]
        return largest.sqrt().upper(), _euclidean((own - middle).entries())


def _euclidean(entries: Sequence[arb]) -> arb:
    return sum((entry.abs_upper() ** 2 for entry in entries), arb(0)).sqrt().upper()
