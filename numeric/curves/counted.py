"""Count learners of two grammars that are no tally. They are evaluated as many grammars are."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from numeric.curves.curve import Curve, Pair
from numeric.protocols import Floats, Ints, Mask
from numeric.simplex.kernel import SimplexKernel


@dataclass(frozen=True)
class Counted(Curve):
    """This presents a kernel for any number of grammars, here two, as a curve."""

    kernel: SimplexKernel

    @property
    def turns(self) -> int:
        return min(self.kernel.K, 64)

    @property
    def rising(self) -> Mask:
        return np.zeros(self.kernel.points, bool)

    @property
    def draws(self) -> int:
        return self.kernel.teachers or self.kernel.K

    @property
    def accuracy(self) -> float:
        return super().accuracy * (1 + self.kernel.K / 8)

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        f, g = self.kernel.step(at, np.column_stack([x, y])).T
        return f, g

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        jacobian = self.kernel.slopes(at, np.column_stack([x, y]))
        return jacobian[:, 0, 0] - jacobian[:, 0, 1]
