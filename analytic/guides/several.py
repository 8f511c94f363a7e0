"""Where floats expect fixed points that a search had no budget left to find."""

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.krawczyk_batch import rough_inverses
from analytic.systems.batches.maps import MapBounds


def guessed_points(bounds: MapBounds, unresolved: Intervals, most: int) -> Floats:
    """Where Newton's method leads from the ends of orbits, and from the boxes that are in doubt."""
    rng, size = np.random.default_rng(0), len(bounds.places)
    simplex = np.ones(bounds.simplices[0])
    level = np.vstack([np.eye(len(simplex)), simplex / len(simplex)])[:, :-1]
    scattered = rng.dirichlet(simplex / 2, (most // 2, len(bounds.simplices)))[..., :-1]
    z = np.vstack([np.tile(level, len(bounds.simplices)), scattered.reshape(-1, size)])
    starts = z[: len(level)]
    for _ in range(40):
        z = bounds.image(Intervals.of(z)).middle
    z = np.vstack([starts, z, unresolved.middle[rng.permutation(len(unresolved))[: most // 2]]])
    for _ in range(12):
        points = Intervals.of(z := np.clip(np.nan_to_num(z), 0, 1))
        values, slopes = bounds.values(points).middle, bounds.slopes(points).middle
        z = z - (values[:, None] @ rough_inverses(slopes))[:, 0]
    z = z[np.abs(values).max(-1) < 1e-3]
    return np.asarray(z[np.unique(z.round(5), axis=0, return_index=True)[1]])
