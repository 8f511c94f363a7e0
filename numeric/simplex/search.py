"""Looking for fixed points, one of each kind under the model's symmetries. Some may be missed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from numeric.protocols import Floats, Ints
from numeric.simplex.dynamics import Dynamics, averaged, spectral_radii
from numeric.simplex.linear import corners
from numeric.simplex.symmetry import alike

#: The multiplications that a search may take, and the starts that it may try.
_BUDGET = 2e10
_MAX_STARTS = 300
#: The most shares in all the points listed.
_MAX_SHARES = 400_000
#: Points closer than this are taken to be one.
APART = 1e-6


class Kind(NamedTuple):
    """A fixed point. `shares[copies[i]]` are it and its images under the symmetries."""

    shares: Floats
    copies: Ints
    spectral_radius: float
    #: Whether f' - 1 is clearly invertible there.
    is_regular: bool


def search(dynamics: Dynamics) -> list[Kind]:
    """From the symmetric state and the vertices, then from random states and between points."""
    rule, found = dynamics.map, _Found(dynamics)
    if rule.degree == 1:
        found.add(corners(rule), keep_singular=True)
        return found.kinds
    rng = np.random.default_rng(0)
    allowed = int(np.clip(_BUDGET / (10 * rule.channels * (rule.cost + 2e4)), 12, _MAX_STARTS))
    uniform = np.full((1, rule.size), 1 / rule.size)
    leaders = np.flatnonzero(dynamics.structure.cells(()) == np.arange(rule.size))
    vertices = (leaders[: max(8, allowed // 4), None] == np.arange(rule.size)).astype(float)
    first = np.vstack([uniform, vertices])
    is_still = np.abs(dynamics.step(first) - first).max(axis=1) < 1e-15
    found.add(first[is_still], keep_singular=True)
    scattered = rng.dirichlet(np.full(rule.size, 1 / rule.size**0.5), allowed // 12)
    later = np.vstack([first, scattered])
    cells = dynamics.cells(later)
    found.solve(np.vstack([dynamics.step(first), scattered]))
    for steps in (32, int(np.clip(_BUDGET / 8 / len(later) / rule.cost, 0, 300))):
        for _ in range(steps):
            later = dynamics.step(later, cells)
        found.solve(later)
    # Saddles lie between attractors, and sources between saddles.
    for _ in range(3):
        points = np.vstack([found.points, first])
        own = np.vstack([first, *(kind.shares for kind in found.kinds)])
        pairs = rng.permutation(len(own) * len(points))[: 10 * allowed]
        found.solve((own[pairs // len(points)] + points[pairs % len(points)]) / 2, allowed // 3)
    return found.kinds


class _Found:
    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics, self.points = dynamics, np.zeros((0, dynamics.map.size))
        self.kinds: list[Kind] = []
        self._tried: set[bytes] = set()

    def solve(self, starts: Floats, most: int | None = None) -> None:
        # Starts that a symmetry exchanges have the same successor, but for its order.
        keys = [row.tobytes() for row in np.sort(self.dynamics.map.step(starts)).round(9)]
        fresh = {key: row for key, row in zip(keys, starts, strict=True) if key not in self._tried}
        # The most symmetric come first.
        chosen = sorted(fresh, key=lambda key: len(np.unique(np.frombuffer(key))))[:most]
        self._tried.update(chosen)
        if chosen:
            self.add(self.dynamics.solved(np.array([fresh[key] for key in chosen])))

    def add(self, points: Floats, keep_singular: bool = False) -> None:
        dynamics = self.dynamics
        for point in points[~np.isnan(points[:, 0])]:
            if (np.abs(self.points - point).max(axis=1) < APART).any():
                continue
            marks = alike(dynamics.map.heard(point) + 1e-3, APART)
            cells = dynamics.structure.cells(marks)
            shares = dynamics.step(averaged(point[None], cells[None]), cells[None])
            (square,) = dynamics.linearised(shares)[1]
            least = np.linalg.svd(np.eye(len(square)) - square, compute_uv=False)[-1]
            room = _MAX_SHARES - self.points.size
            copies = _copies(dynamics.structure.symmetries(), shares[0], room // len(point))
            if copies is not None and (least > 1e-7 or keep_singular):
                self.kinds.append(
                    Kind(shares[0], copies, float(spectral_radii(square)), least > 1e-7)
                )
                self.points = np.vstack([self.points, shares[0][copies]])


def _copies(symmetries: Sequence[Ints], shares: Floats, most: int) -> Ints | None:
    """A permutation for each distinct image, or None if there are more than `most`."""
    marks, copies = alike(shares + 1e-3, APART), [np.arange(len(shares))]
    seen = {marks.tobytes()}
    for copy in copies:
        for symmetry in symmetries:
            if (key := marks[copy[symmetry]].tobytes()) not in seen:
                seen.add(key)
                copies.append(copy[symmetry])
        if len(copies) > most:
            return None
    return np.array(copies)
