"""One community of two grammars has one variable, so its map is a `Curve` like its learner's."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from numeric.curves.curve import Curve, Pair
from numeric.doubled import ROUNDING
from numeric.programs import run_exactly
from numeric.protocols import Floats, Ints, Mask
from numeric.several.communities import Communities


@dataclass(frozen=True)
class Lone(Curve):
    """f(x) = (1 - t)·x + t·F(T(x)), where F is the learner and T the share among teachers."""

    community: Communities
    learner: Curve
    #: The learner's name for each of our points.
    own: Ints

    @cached_property
    def _payoffs(self) -> Floats:
        """The fitness as a matrix at each point."""
        table, places = self.community.table, self.community.fitness
        weights = table[:, places].reshape(len(table), 2, -1) if places.size else np.ones(())
        return np.broadcast_to(weights, (len(table), 2, 2))

    @cached_property
    def rising(self) -> Mask:
        # The odds x·(a·x + b·y) : y·(c·x + d·y) rise, whatever the payoffs.
        return np.asarray(self.learner.rising[self.own])

    @property
    def turns(self) -> int:
        return self.learner.turns + 4

    @property
    def accuracy(self) -> float:
        """The learner magnifies the rounding of T by about the root of its draws, if it has any."""
        draws = self.learner.draws or math.inf
        return self.learner.accuracy + 8 * ROUNDING * (4 if math.isinf(draws) else math.sqrt(draws))

    @property
    def cost(self) -> float:
        return self.learner.cost + 0.2

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        f, g = self.community.step(at, np.column_stack([x, y])).T
        return f, g

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        return self.community.slopes(at, np.column_stack([x, y]))

    def drift(self, at: Ints, x: Floats, y: Floats) -> Pair:
        """Turnover only scales f - x, so it is left out."""
        if not self.community.fitness.size:
            return self.learner.drift(self.own[at], x, y)
        f, g = self.community.learned(at, np.column_stack([x, y])[:, None])[:, 0].T
        return f * y - g * x, self.accuracy * (f * y + g * x) + 1e-306

    def sway(self, at: Ints, x: Floats, y: Floats, radius: Floats) -> Floats:
        """T = N/D. With payoffs up to W, N and D have slopes up to 2W and bends up to 4W."""
        shares, payoffs = np.column_stack([x, y]), self._payoffs[at]
        steepest, bend = np.ones(len(at)), np.zeros(len(at))
        if self.community.fitness.size:
            mean = np.einsum("ri,rij,rj->r", shares, payoffs, shares) / payoffs.max(axis=(1, 2))
            least = np.maximum(mean - 2 * radius, 1e-100)
            steepest, bend = 4 / least, (8 + 16 / least) / least
        u, v = self.community.teaching(at, shares[:, None])[:, 0].T
        inner = self.learner.sway(self.own[at], u, v, radius * steepest) * steepest
        outer = np.abs(self.learner.slope(self.own[at], u, v)) * bend * radius
        return np.asarray(self.community.renewal[at, 0] * (inner + outer))

    def leaks(self, at: Ints, end: int) -> Mask:
        return self.learner.leaks(self.own[at], end)

    def image(self, point: int, share: Fraction) -> Fraction | None:
        renewed, kept, (a, b, c, d) = self._exact(point)
        one = share * (a * share + b * (1 - share))
        other = (1 - share) * (c * share + d - d * share)
        learned = self.learner.image(int(self.own[point]), one / (one + other))
        return None if learned is None else kept * share + renewed * learned

    def is_identity(self, point: int) -> bool:
        a, b, c, d = self._exact(point)[2]
        return (a, b) == (c, d) and self.learner.is_identity(int(self.own[point]))

    def _exact(self, point: int) -> tuple[Fraction, Fraction, list[Fraction]]:
        given, places = self.community.inputs.exact(point), self.community.fitness
        table = [run_exactly(program, given) for program in self.community.settings]
        renewed, kept = (table[place] for place in self.community.turnover)
        if not places.size:
            return renewed, kept, [Fraction(1)] * 4
        return renewed, kept, [table[p] for p in places.repeat(4 // places.size)]
