"""A tally learner at K=inf: it goes by the sign of the drift of its total past the cut."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from numeric.kernels.curve import Curve, Pair
from numeric.programs import Inputs, Program
from numeric.protocols import Floats, Ints


@dataclass(frozen=True)
class Jump(Curve):
    """A map with finitely many values.

    `levels[point, i]` holds f and 1 - f: for i = 0 where `gap` is negative, for i = 1 where it is
    positive, and for i = 2, 3 and 4 where it is zero at x = 0, inside and at x = 1.
    """

    #: Linear in x.
    gap: Program
    inputs: Inputs
    levels: Floats

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        f, g = self._level(at, self._side(at, x), 3 - (x == 0) + (y == 0)).T
        return f, g

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        own, on_jump = self.values(at, x, y)[0], self._side(at, x) == 0
        left, right = (self._level(at, self._side(at, x * 0 + end), 3)[:, 0] for end in (0, 1))
        return np.where(on_jump & ((x > 0) & (left != own) | (y > 0) & (right != own)), np.nan, 0)

    def _side(self, at: Ints, x: Floats) -> Floats:
        return np.sign(self.inputs.take(at, x=x).run(self.gap))

    def _level(self, at: Ints, side: Floats, even: Ints | int) -> Floats:
        return self.levels[at, np.where(side == 0, even, side > 0)]
