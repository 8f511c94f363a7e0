"""Looking for the fixed points of a map of several variables. Some may be missed."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from numeric.kernel import Found
from numeric.protocols import Floats, Mask, Status
from numeric.simplex.dynamics import Dynamics, in_chunks, spectral_radii
from numeric.simplex.search import APART

#: The most starts in a round, times the square of the number of shares in a state.
_BUDGET = 2_000_000
_STARTS, _ROUNDS = 200, 8
#: A slope that is infinite or undefined counts as this, so that no point there attracts.
STEEP = 1e6
#: Newton's method cannot tell a share below this from 0.
_TINY = 1e-10


def find_points(dynamics: Dynamics, seeds: Sequence[Floats], are_all: bool) -> Found:
    """Newton's method starts from every combination of the parts' `seeds`. It then starts from
    random states, from where those lead, and between the points found, until nothing is new.
    If the seeds `are_all` the values that the parts can learn, they need only be tried.

    The status is UNRESOLVED if the search was cut short, or met a state that may not be fixed.
    """
    rule, rng = dynamics.map, np.random.default_rng(0)
    most = max(16, _BUDGET // max(rule.size**2, rule.cost // 100))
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
