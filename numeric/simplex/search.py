"""Looking for fixed points, one of each kind under the model's symmetries. Some may be missed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from numeric.protocols import Floats, Ints
from numeric.simplex.dynamics import Dynamics, alike, averaged, spectral_radii
from numeric.simplex.limits import Chain

#: The multiplications that a search may take, and the starts that it may try.
_BUDGET = 1e10
_MAX_STARTS = 300
#: A continuum would otherwise give a point for every start.
_MAX_UNCLEAR = 6
#: The most shares in all the points listed.
MAX_SHARES = 400_000
#: Points closer than this are taken to be one.
APART = 1e-6


class Kind(NamedTuple):
    """A fixed point. `shares[copies[i]]` are it and its images under the symmetries."""

    shares: Floats
    copies: Ints
    spectral_radius: float
    #: False where f' - 1 is nearly singular, so that a small f(x) - x proves little.
    is_clear: bool


def search(dynamics: Dynamics, saddles: bool = True) -> list[Kind]:
    """The fixed points that Newton's method finds. It starts from the even state and the vertices,
    then from random states, and then between the points that it has found."""
    rule, found = dynamics.map, _Found(dynamics)
    if rule.is_affine:
        chain = Chain(rule)
        found.add(chain.corners[chain.is_mixed], is_sure=True)
        found.add(chain.corners[~chain.is_mixed], is_sure=False)
        return found.kinds
    rng = np.random.default_rng(0)
    allowed = int(np.clip(_BUDGET / (10 * rule.channels * (rule.cost + 2e4)), 12, _MAX_STARTS))
    uniform = np.full((1, rule.size), 1 / rule.size)
    leaders = np.flatnonzero(dynamics.structure.cells(()) == np.arange(rule.size))
    vertices = (leaders[: max(8, allowed // 4), None] == np.arange(rule.size)).astype(float)
    first = np.vstack([uniform, vertices])
    is_still = np.abs(dynamics.step(first) - first).max(axis=1) < 1e-15
    # A state is sure to be fixed if the zeros and the symmetries of the map leave it no other.
    is_closed = (rule.successors(first > 0) == (first > 0)).all(axis=1)
    is_closed[0] &= len(leaders) == 1
    found.add(first[is_still & is_closed], is_sure=True)
    found.add(first[is_still & ~is_closed])
    scattered = rng.dirichlet(np.full(rule.size, 1 / rule.size**0.5), allowed // 12)
    later = np.vstack([first, scattered])
    cells = dynamics.cells(later)
    found.solve(np.vstack([dynamics.step(first), scattered]))
    for steps in (16, 64, 256):
        if steps > 16 and steps * len(later) * rule.cost > _BUDGET / 4:
            break
        for _ in range(steps):
            before, later = later, dynamics.step(later, cells)
        found.solve(later)
        is_moving = np.abs(later - before).max(axis=1) > 1e-4
        if not is_moving.any():
            break
        later, cells = later[is_moving], cells[is_moving]
    # Saddles lie between attractors, and sources between saddles.
    for _ in range(3 * saddles):
        points = np.vstack([found.points, first])
        own = np.vstack([first, *(kind.shares for kind in found.kinds)])
        pairs = rng.permutation(len(own) * len(points))[: 10 * allowed]
        found.solve((own[pairs // len(points)] + points[pairs % len(points)]) / 2, allowed // 3)
    return found.kinds


class _Found:
    """This collects fixed points, and passes over those that it has met before."""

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

    def add(self, points: Floats, is_sure: bool | None = None) -> None:
        """`is_sure` says whether they are known to be fixed. By default the Jacobian decides."""
        dynamics = self.dynamics
        for point in points[~np.isnan(points[:, 0])]:
            if (np.abs(self.points - point).max(axis=1) < APART).any():
                continue
            marks = alike(dynamics.map.heard(point) + 1e-3, APART)
            cells = dynamics.structure.cells(marks)
            shares = dynamics.step(averaged(point[None], cells[None]), cells[None])
            (square,) = dynamics.linearised(shares)[1]
            least = np.linalg.svd(np.eye(len(square)) - square, compute_uv=False)[-1]
            room = MAX_SHARES - self.points.size
            copies = copies_of(dynamics.structure.symmetries(), shares[0], room // len(point))
            is_clear = bool(least > 1e-9) if is_sure is None else is_sure
            unclear = sum(not kind.is_clear for kind in self.kinds)
            if copies is not None and (is_clear or unclear < _MAX_UNCLEAR):
                self.kinds.append(Kind(shares[0], copies, float(spectral_radii(square)), is_clear))
                self.points = np.vstack([self.points, shares[0][copies]])


def copies_of(symmetries: Sequence[Ints], shares: Floats, most: int) -> Ints | None:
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
