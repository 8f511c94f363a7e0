"""A tally learner at K=inf: it goes by the sign of the drift of its total past the cut."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from numeric.curves.curve import Curve, Pair
from numeric.programs import Inputs, Program
from numeric.protocols import Floats, Ints, Mask
from numeric.reading import meant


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

    @property
    def rising(self) -> Mask:
        return np.zeros(len(self.levels), bool)

    def image(self, point: int, share: Fraction) -> Fraction:
        x = np.array([share])
        f, g = (level.item() for level in self.values(np.array([point]), x, 1 - x))
        return meant(f) if f <= g else 1 - meant(g)

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        side = self._side(at, x)
        if (high := (y > 0) & (y < 1e-12)).any():  # x has lost these digits.
            side[high] = self._side(at[high], 1 - np.array([*map(meant, y[high].tolist())]))
        f, g = self._level(at, side, 3 - (x == 0) + (y == 0)).T
        return f, g

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        own, on_jump = self.values(at, x, y)[0], self._side(at, x) == 0
        left, right = (self._level(at, self._side(at, x * 0 + end), 3)[:, 0] for end in (0, 1))
        return np.where(on_jump & ((x > 0) & (left != own) | (y > 0) & (right != own)), np.nan, 0)

    def is_beside_jump(self, point: int, x: float) -> bool:
        """Whether a share that rounds to x could be on either side of the jump."""
        sides = self._side(np.full(2, point), x + np.array([-1e-14, 1e-14]))
        return bool(sides[0] != sides[1])

    def _side(self, at: Ints, x: Floats) -> Floats:
        return np.sign(self.inputs.take(at, x=x).run(self.gap))

    def _level(self, at: Ints, side: Floats, even: Ints | int) -> Floats:
        return self.levels[at, np.where(side == 0, even, side > 0)]
