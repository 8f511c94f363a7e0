"""Looking for the fixed points of several variables by Newton's method. Some may be missed.

`search` serves one simplex, and finds a point of each kind under the model's symmetries.
`find_points` serves states of several parts, whose points may be thousands.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from numeric.kernel import Found
from numeric.protocols import Floats, Ints, Mask, Status
from numeric.simplex.dynamics import Dynamics, alike, averaged, in_chunks, spectral_radii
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
#: The most starts in a round of `find_points`, times the square of the number of shares in a state.
_SEEDED_BUDGET = 2_000_000
_STARTS, _ROUNDS = 200, 8
#: A slope that is infinite or undefined counts as this, so that no point there attracts.
STEEP = 1e6
#: Newton's method cannot tell a share below this from 0.
_TINY = 1e-10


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


def find_points(dynamics: Dynamics, seeds: Sequence[Floats], are_all: bool) -> Found:
    """Newton's method starts from every combination of the parts' `seeds`. It then starts from
    random states, from where those lead, and between the points found, until nothing is new.
    If the seeds `are_all` the values that the parts can learn, they need only be tried.

    The status is UNRESOLVED if the search was cut short, or met a state that may not be fixed.
    """
    rule, rng = dynamics.map, np.random.default_rng(0)
    most = max(16, _SEEDED_BUDGET // max(rule.size**2, rule.cost // 100))
    is_whole = math.prod(map(len, seeds)) <= most
    if is_whole:
        first = np.array([np.concatenate(parts) for parts in itertools.product(*seeds)])
    else:
        first = np.hstack([own[rng.integers(len(own), size=most)] for own in seeds])
        first = np.unique(first, axis=0)
    if are_all:
        points = first[(np.abs(rule.step(first) - first) <= 1e-14 * first).all(axis=1)]
        radii = _radii(dynamics.linearised(points)[1])
        return Found.listing(Status.OK if is_whole else Status.UNRESOLVED, False, points, radii)
    from scipy.spatial import KDTree

    # A corner is surely fixed if the zeros of the map leave it nowhere else to go.
    corners = first[np.isin(first, (0, 1)).all(axis=1)]
    points = corners = corners[(rule.successors(corners > 0) == (corners > 0)).all(axis=1)]
    radii, is_clear, starts = np.zeros(0), np.zeros(0, bool), first
    for attempt in range(_ROUNDS):
        count = min(most, _STARTS + 2 * len(points))
        later = scattered = rule.scaled(rng.gamma(0.7, size=(count, rule.size)))
        for _ in range(16):
            later = rule.step(later)
        starts = np.vstack([starts, scattered, later[: count // 4]])
        ends = in_chunks(dynamics.solved, starts, 8 * rule.size**2)
        ends = ends[~np.isnan(ends[:, 0])]
        ends = ends[np.unique(ends.round(9), axis=0, return_index=True)[1]]
        both = np.vstack([points, ends[_are_inside(dynamics, ends)]])
        repeats = KDTree(both).query_pairs(APART, np.inf, output_type="ndarray")[:, 1]
        points = np.delete(both, repeats, axis=0)
        if len(fresh := points[len(radii) :]):
            squares = dynamics.linearised(fresh)[1]
            least = np.linalg.svd(np.eye(rule.size) - squares, compute_uv=False)[:, -1]
            radii = np.append(radii, _radii(squares))
            is_clear = np.append(is_clear, least > 1e-7)
        if (attempt and not len(fresh)) or (~is_clear).sum() > _STARTS or not is_whole:
            break
        pool = points if len(points) > 1 else first
        starts = pool[rng.integers(len(pool), size=(2, count))].mean(axis=0)
    is_whole &= not len(fresh) and bool(is_clear.all())
    is_clear[: len(corners)] = True
    points, radii = points[is_clear], radii[is_clear]
    status = Status.OK if is_whole and len(points) else Status.UNRESOLVED
    return Found.listing(status, False, rule.step(points), radii)


def _radii(squares: Floats) -> Floats:
    """The spectral radii, which are nan where the map has no slope."""
    return np.where((squares == STEEP).any(axis=(1, 2)), np.nan, spectral_radii(squares))


def _are_inside(dynamics: Dynamics, points: Floats) -> Mask:
    """Tiny shares that are fed by the others can rest only if they would shrink by themselves.
    Otherwise the solution lies just outside the domain."""
    inside = np.ones(len(points), bool)
    if len(rows := np.flatnonzero((points < _TINY).any(axis=1))):
        reached = large = points[rows] >= _TINY
        while ((more := dynamics.map.successors(reached)) & ~reached).any():
            reached = reached | more
        fed = reached & ~large
        squares = dynamics.linearised(points[rows])[1] * fed[:, :, None] * fed[:, None]
        inside[rows] = spectral_radii(squares) < 1
    return inside
