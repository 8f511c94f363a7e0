"""What `numeric.line` asks of a map of two grammars.

A share travels as the pair x and y = 1 - x, so that it keeps its digits next to either end.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from numeric.doubled import ROUNDING
from numeric.protocols import Floats, Ints, Mask

Pair = tuple[Floats, Floats]

#: Below this, underflow may have taken a value's digits.
FLOOR = 1e-306
#: A first step that is shorter than this part of x and of y may owe much to rounding.
SLOW = 1e-6
#: An orbit is blurred once it is in doubt by this part of x, and by more than `TINY`.
BLUR, TINY = 1e-7, 1e-300
#: An orbit is pushed up by this many times as much as down. Equal pushes from a turning point of
#: the map would have equal images, and hide the doubt.
SKEW = 1.7


class Loop(NamedTuple):
    """This is a curve in the form that the compiled loop takes."""

    #: One row for each point.
    table: Floats
    #: The K of a two-state learner, or 0 where the rows hold a polynomial's coefficients.
    switches: int


class Leg(NamedTuple):
    """A leg is the map at one parameter point, as it serves for some generations of an orbit."""

    curve: Curve
    at: int


class Referee(Protocol):
    """A referee decides what floats cannot, from the model itself, in fractions and balls."""

    def image(self, at: int, share: Fraction) -> Fraction | None:
        """See `Curve.image`."""

    def is_identity(self, at: int) -> bool:
        """See `Curve.is_identity`."""

    def crossings(self, at: int) -> list[tuple[float, int, int]]:
        """The log odds of each fixed point, with the signs of f - x beside it, if that is cheap."""

    def follow(self, legs: Sequence[Leg], share: Fraction, generations: int) -> Floats | None:
        """The states of an orbit until it ends or comes to rest, or None if that is too costly."""


@dataclass(frozen=True)
class Curve(ABC):
    """A curve holds the maps of two grammars at a list of parameter points.

    In each method, `at[i]` is the point whose map applies to row i.
    """

    referee: Referee | None = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def rising(self) -> Mask:
        """The points whose map is known never to fall."""

    @property
    def is_plain(self) -> bool:
        """Whether a rising map can have no more than one steep stretch."""
        return False

    @property
    def draws(self) -> float | None:
        """How many teachers a learner draws, or None if there is no learner."""
        return None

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

    def sway(self, at: Ints, x: Floats, y: Floats, radius: Floats) -> Floats:
        """A bound on how far f' strays from f'(x) within `radius` of x.

        f is the mean of a chance over n draws. So |f"| is at most 2n(n - 1), and by the
        Cauchy-Schwarz inequality at most n/(xy).
        """
        n = self.draws
        assert n is not None
        room = np.maximum(np.minimum(x, y) - radius, FLOOR * n)
        return np.asarray(radius * np.minimum(2.0 * n * (n - 1), n / (room * (1 - room))))

    def most_roots(self, at: Ints) -> Ints:
        """A bound on the number of fixed points, or 0 if no feature of the map is narrow."""
        return np.zeros(len(at), int)

    def leaks(self, at: Ints, end: int) -> Mask:
        """Whether f(end) differs from `end`, even if by less than the smallest float."""
        x = np.full(len(at), float(end))
        return self.values(at, x, 1 - x)[end] > 0

    def image(self, point: int, share: Fraction) -> Fraction | None:
        """f(share) exactly, where that is cheap. It decides what floats cannot."""
        return self.referee.image(point, share) if self.referee else None

    def is_identity(self, point: int) -> bool:
        """Whether every share is known to be exactly fixed."""
        return self.referee is not None and self.referee.is_identity(point)

    def for_work(self, steps: int) -> Curve:
        """The same maps, in the form that is quickest for this many evaluations."""
        return self

    def loop(self) -> Loop | None:
        return None

    @cached_property
    def kept_loop(self) -> Loop | None:
        return self.loop()
