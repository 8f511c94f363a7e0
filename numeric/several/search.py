"""Looking for the fixed points of a map of several variables. Some may be missed."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from numeric.kernel import Found
from numeric.protocols import Floats, Status
from numeric.simplex.dynamics import Dynamics, spectral_radii
from numeric.simplex.maps import in_chunks
from numeric.simplex.search import APART

#: The most starts in a round, times the square of the number of shares in a state.
_BUDGET = 2_000_000
_STARTS, _ROUNDS = 200, 8


def find_points(dynamics: Dynamics, seeds: Sequence[Floats]) -> Found:
    """Newton's method starts from every combination of the parts' `seeds`. It then starts from
    random states, from where those lead, and between the points found, until nothing is new.

    The status is UNRESOLVED if the search was cut short, or met a state that may not be fixed.
    """
    from scipy.spatial import KDTree

    rule, rng = dynamics.map, np.random.default_rng(0)
    most = max(16, _BUDGET // max(rule.size**2, rule.cost // 100))
    is_whole = math.prod(map(len, seeds)) <= most
    if is_whole:
        first = np.array([np.concatenate(parts) for parts in itertools.product(*seeds)])
    else:
        first = np.hstack([own[rng.integers(len(own), size=most)] for own in seeds])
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
        both = np.vstack([points, ends])
        repeats = KDTree(both).query_pairs(APART, np.inf, output_type="ndarray")[:, 1]
        points = np.delete(both, repeats, axis=0)
        if len(fresh := points[len(radii) :]):
            squares = dynamics.linearised(fresh)[1]
            least = np.linalg.svd(np.eye(rule.size) - squares, compute_uv=False)[:, -1]
            radii = np.append(radii, spectral_radii(squares))
            is_clear = np.append(is_clear, least > 1e-7)
        if (attempt and not len(fresh)) or (~is_clear).sum() > _STARTS or not is_whole:
            break
        pool = points if len(points) > 1 else first
        starts = pool[rng.integers(len(pool), size=(2, count))].mean(axis=0)
    is_whole &= not len(fresh) and is_clear.all()
    is_clear[: len(corners)] = True
    points, radii = points[is_clear], radii[is_clear]
    status = Status.OK if is_whole and len(points) else Status.UNRESOLVED
    return Found.listing(status, False, rule.step(points), radii)
