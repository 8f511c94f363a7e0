"""What communities and typed maps share. Their orbits are followed as those of many grammars are.

A state is a flat row of *parts*, each with a share for every grammar.
"""

import random
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from numeric.errors import LimitError
from numeric.iteration import step_rows
from numeric.kernel import Fates, Found
from numeric.protocols import Floats, Ints, Mask
from numeric.shares import Starts
from numeric.simplex.dynamics import MAX_ENTRIES, Dynamics, FloatMap
from numeric.simplex.kernel import PointwiseKernel, by_point
from numeric.simplex.limits import follow
from numeric.simplex.search import STEEP, find_points

#: Past this many shares in a state, no matrix of slopes is built and no symmetry is looked for.
MAX_DENSE = 256
#: With no more shares than this, the limits at many parameter points are sought together.
_TOGETHER = 48


class Several(PointwiseKernel):
    """With two grammars, paths and slopes keep the first share of each part."""

    parts: int
    grammars: int

    @property
    def size(self) -> int:
        return self.parts * self.grammars

    @property
    def degree(self) -> int:
        """About the degree of a polynomial that bends as sharply as the map."""
        return 100

    @property
    def is_stepped(self) -> bool:
        """Whether each part can learn only the states that are its `seeds`."""
        return False

    @abstractmethod
    def jacobians(self, at: Ints, states: Floats) -> Floats:
        """d step[i] / d states[j] at [row, i, j]. Only directions within the parts matter."""

    @abstractmethod
    def learnable(self, point: int, spoken: Mask) -> Mask:
        """The shares that may be above 0 after a state in which only these are."""

    @abstractmethod
    def echo(self, point: int, state: Sequence[Fraction]) -> Sequence[Hashable]:
        """A mark for each share after this state. Equal marks stand for exactly equal shares."""

    def seeds(self, point: int) -> list[Floats]:
        """For each part, states of it that fixed points are likely to be near."""
        corners = np.eye(self.grammars)
        return [np.vstack([corners, corners.mean(axis=0)])] * self.parts

    def attracted(self, point: int, states: Floats, spoken: Mask) -> Mask:
        """Whether each state is, to 10 digits, at a point that draws in its neighbours within the
        face of the `spoken` shares. It must need no matrix of slopes."""
        return np.zeros(len(states), bool)

    def at(self, point: int) -> Dynamics:
        return _Dynamics(rule := _Map(self, point), rule)

    def slopes(self, at: Ints, states: Floats) -> Floats:
        if len(at) * self.size**2 > MAX_ENTRIES:
            raise LimitError(
                f"the slopes of {self.size:,} shares are past the limit of {MAX_ENTRIES:,} "
                "numbers. Use fewer communities."
            )
        full = self.jacobians(at, states)
        if self.grammars == 2:
            full = full[:, ::2, ::2] - full[:, ::2, 1::2]
        axes = [self.parts] * (self.parts > 1) + [self.grammars] * (self.grammars > 2)
        return full.reshape(len(at), *axes, *axes)

    def limits(self, at: Ints, states: Floats, exact: Starts) -> Fates:
        if len(np.unique(at)) < 2 or self.size > _TOGETHER:
            return super().limits(at, states, exact)
        cells = np.empty(states.shape, int)
        for point, rows in by_point(at):
            cells[rows] = self.at(point).cells(states[rows])
        return follow(_Dynamics(rule := _Map(self, at), rule), states, cells)

    def fixed_points(self, at: Ints) -> Found:
        if self.size > MAX_DENSE:
            raise LimitError(
                f"a state of {self.size:,} shares is past the limit of {MAX_DENSE} for fixed "
                "points. Use fewer communities, or ask for the limit of an orbit."
            )
        each = (find_points(self.at(p), self.seeds(p), self.is_stepped) for p in at.tolist())
        found = Found.joined(each)
        return found._replace(widths=0 * found.states[:, 0]) if self.size == 2 else found

    def recorded(self, states: Floats) -> Floats:
        return states[..., ::2] if self.grammars == 2 else states


class _Map(FloatMap):
    """This is a kernel's map at one `point`, or with an array at a point for each state.

    It is also a `Structure` that names no symmetry.
    """

    #: A `Chain` has the shares of one simplex, and no parts.
    is_affine = False

    def __init__(self, kernel: Several, point: Any) -> None:
        self.kernel, self.point = kernel, point
        self.size, self.parts, self.degree = kernel.size, kernel.parts, kernel.degree
        self.cost = self.entries = self.width = int(100 * kernel.cost) + kernel.size
        self.is_dense = self.size <= MAX_DENSE

    def rows(self, chosen: Ints | Mask) -> FloatMap:
        if not np.ndim(self.point):
            return self
        some = copy(self)
        some.point = self.point[chosen]
        return some

    def image(self, heard: Floats) -> Floats:
        return step_rows(self.kernel.step, np.full(len(heard), self.point), heard)

    def partials(self, heard: Floats) -> Floats:
        return self.kernel.jacobians(np.full(len(heard), self.point), heard).mT

    def step(self, shares: Floats) -> Floats:
        return self.image(self.scaled(shares))

    def slopes(self, shares: Floats) -> Floats:
        weights = shares.reshape(len(shares), self.parts, 1, self.kernel.grammars)
        partials = self.partials(shares).reshape(-1, self.parts, self.kernel.grammars, self.size)
        with np.errstate(invalid="ignore"):
            slopes = (partials - weights @ partials).reshape(-1, self.size, self.size)
        return np.where(np.isfinite(slopes), slopes, STEEP)

    def learnable(self, spoken: Mask) -> Mask:
        return self.kernel.learnable(self.point, spoken)

    def successors(self, spoken: Mask) -> Mask:
        if not np.ndim(self.point):
            return super().successors(spoken)
        after = np.empty(spoken.shape, bool)
        for point, rows in by_point(self.point):
            after[rows] = _Map(self.kernel, point).successors(spoken[rows])
        return after

    def attracted(self, states: Floats, cells: Ints) -> Mask:
        return self.kernel.attracted(self.point, states, cells >= 0)

    def symmetries(self) -> list[Ints]:
        return []

    def cells(self, marks: Any) -> Ints:
        """The shares with equal marks that stay equal. They are put to the test exactly, at a
        random state that has no other ties. Only a freak could pass it and be false."""
        cells, rng = _firsts(marks), random.Random(0)
        while True:
            weights = [rng.randrange(1 << 60, 1 << 64) for _ in cells]
            parts = np.array([weights[cell] for cell in cells], object).reshape(self.parts, -1)
            state = [Fraction(weight, sum(part)) for part in parts for weight in part]
            finer = _firsts(zip(cells, state, self.kernel.echo(self.point, state), strict=True))
            if finer == cells:
                return np.array(cells)
            cells = finer


@dataclass(frozen=True)
class _Dynamics(Dynamics):
    """Shares are in one cell only if they are equal as floats, and a large state has no cells."""

    _known: dict[bytes, Ints] = field(default_factory=dict)

    def step(self, shares: Floats, cells: Ints | None = None) -> Floats:
        return super().step(shares, cells) if self.map.is_dense else self.map.step(shares)

    def cells(self, shares: Floats) -> Ints:
        cells = np.tile(np.arange(self.map.size), (len(shares), 1))
        if not self.map.is_dense:
            return cells
        for row in np.flatnonzero((np.diff(np.sort(shares, axis=1)) == 0).any(axis=1)):
            marks = (shares[row, :, None] == shares[row]).argmax(axis=1)
            if (key := marks.tobytes()) not in self._known:
                self._known[key] = self.structure.cells(marks.tolist())
            cells[row] = self._known[key]
        return cells


def _firsts(marks: Any) -> list[int]:
    """For each mark, the place of the first that equals it."""
    seen: dict[Hashable, int] = {}
    return [seen.setdefault(mark, place) for place, mark in enumerate(marks)]
