"""What the verbs ask of a map of two grammars.

A share travels as the pair x and y = 1 - x, so that it keeps its digits next to either end.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from numeric.doubled import ROUNDING
from numeric.protocols import Floats, Ints, Mask

Pair = tuple[Floats, Floats]

#: Below this, underflow may have taken a value's digits.
FLOOR = 1e-306
#: An orbit that moves by less than this part of x and of y has stopped, but for rounding.
STILL = 2.0**-51


class Loop(NamedTuple):
    """A map as the compiled loop takes it."""

    #: One row for each point.
    table: Floats
    #: The K of a two-state learner, or 0 where the rows hold a polynomial's coefficients.
    switches: int


class Curve(ABC):
    """The maps at a list of parameter points. `at[i]` is the point for row i."""

    @property
    def turns(self) -> int:
        """About how often f - x could change direction."""
        return 4

    @property
    def accuracy(self) -> float:
        """A generous bound on the relative error of `values`."""
        return 128 * ROUNDING

    @property
    def cost(self) -> float:
        """About how many microseconds one of many evaluations takes."""
        return 1.0

    @abstractmethod
    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        """f and 1 - f."""

    @abstractmethod
    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        """f', or nan at a jump."""

    def step(self, at: Ints, shares: Floats) -> Floats:
        """`values` on shares in two columns, as a kernel for many grammars takes them."""
        return np.column_stack(self.values(at, shares[:, 0], shares[:, 1]))

    def drift(self, at: Ints, x: Floats, y: Floats) -> Pair:
        """f - x, or a positive multiple of it, and the size below which its sign is noise."""
        f, g = self.values(at, x, y)
        return f * y - g * x, self.accuracy * (f * y + g * x) + FLOOR

    def leaks(self, at: Ints, end: int) -> Mask:
        """Whether f(end) differs from `end`, even if by less than the smallest float."""
        x = np.full(len(at), float(end))
        return self.values(at, x, 1 - x)[end] > 0

    def image(self, point: int, share: Fraction) -> Fraction | None:
        """f(share) exactly, where that is cheap. It decides what floats cannot."""
        return None

    def is_identity(self, point: int) -> bool:
        """Whether every share is known to be exactly fixed."""
        return False

    def for_work(self, steps: int) -> Curve:
        """The same maps, in the form that is quickest for this many evaluations."""
        return self

    def loop(self) -> Loop | None:
        return None
