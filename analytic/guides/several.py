"""What floats make of the boxes that a search has left in doubt."""

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.krawczyk_batch import rough_inverses
from analytic.systems.batches.maps import MapBounds
from analytic.systems.bounds import Bounds

#: How far a zero is moved, to see whether it is one of a curve.
_STRIDE = 0.04


def guessed_points(bounds: MapBounds, unresolved: Intervals, most: int) -> Floats:
    """Where Newton's method leads from the ends of orbits, and from the boxes that are in doubt."""
    rng, size = np.random.default_rng(0), len(bounds.places)
    simplex = np.ones(bounds.simplices[0])
    level = np.vstack([np.eye(len(simplex)), simplex / len(simplex)])[:, :-1]
    scattered = rng.dirichlet(simplex / 2, (most // 2, len(bounds.simplices)))[..., :-1]
    z = np.vstack([np.tile(level, len(bounds.simplices)), scattered.reshape(-1, size)])
    starts = z[: len(level)]
    if len(bounds.simplices) == 1 and bounds.symmetries():
        # Under a symmetry, saddles lie where a few grammars lead alike. No orbit ends there.
        leading = np.tri(size) / np.arange(1, size + 1)[:, None]
        leads = np.array([0.9, 0.5, 0.25, 0.1])[:, None]
        tiers = leads * leading[:, None] + (1 - leads) / len(simplex)
        starts = np.vstack([starts, tiers.reshape(-1, size)[: most // 2]])
    for _ in range(40):
        z = bounds.image(Intervals.of(z)).middle
    z = np.vstack([starts, z, unresolved.middle[rng.permutation(len(unresolved))[: most // 2]]])
    for _ in range(12):
        points = Intervals.of(z := np.clip(np.nan_to_num(z), 0, 1))
        values, slopes = bounds.values(points).middle, bounds.slopes(points).middle
        z = z - (values[:, None] @ rough_inverses(slopes))[:, 0]
    z = z[np.abs(values).max(-1) < 1e-3]
    return np.asarray(z[np.unique(z.round(5), axis=0, return_index=True)[1]])


def seems_a_curve(bounds: Bounds, unresolved: Intervals) -> bool:
    """Whether some zero near these boxes, when it is moved the way in which the equations change
    least, is at another zero. An isolated one draws Newton's method back, even if degenerate."""

    def settled(z: Floats) -> tuple[Floats, Floats]:
        for _ in range(16):
            points = Intervals.of(z := np.clip(z, *bounds.first.ends))
            bounds.sharpen(points, np.full(len(z), 1e-5))
            values, slopes = bounds.values(points).middle, bounds.slopes(points).middle
            slopes = np.nan_to_num(slopes, posinf=0, neginf=0)
            z = z - (np.nan_to_num(values)[:, None] @ np.linalg.pinv(slopes, 1e-9))[:, 0]
        return np.where(np.abs(values).max(-1, keepdims=True) < 1e-12, points.low, np.nan), slopes

    if not len(unresolved):
        return False
    with np.errstate(all="ignore"):
        zeros, slopes = settled(unresolved.middle[:: 1 + len(unresolved) // 12])
        if not (is_zero := ~np.isnan(zeros[:, 0])).any():
            return False
        zeros, flattest = zeros[is_zero], np.linalg.svd(slopes[is_zero])[0][..., -1]
        moved = settled(zeros + _STRIDE * flattest)[0]
    return bool((abs(np.linalg.norm(moved - zeros, axis=-1) / _STRIDE - 1) < 0.25).any())
