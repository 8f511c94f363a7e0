"""Krawczyk's operator, which `krawczyk.py` describes, on a whole batch of boxes in float intervals.

It has a file of its own so that work in one variable need not load NumPy.
"""

from contextlib import suppress

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals


def rough_inverses(matrices: Floats) -> Floats:
    """About the inverse of each matrix, or the identity where floats find none."""
    with suppress(np.linalg.LinAlgError):
        if (np.abs(inverses := np.linalg.inv(matrices)) < 1e12).all():
            return np.asarray(inverses, float)
    unit = np.eye(matrices.shape[-1])
    size = np.abs(np.linalg.det(np.nan_to_num(matrices)))
    is_regular = np.isfinite(matrices).all((-2, -1)) & (size > 1e-200) & (size < np.inf)
    return np.asarray(np.linalg.inv(np.where(is_regular[:, None, None], matrices, unit)), float)


def krawczyk_images(boxes: Intervals, values: Intervals, slopes: Intervals) -> Intervals:
    """K of each box, from h at `boxes.middle` and h' on the box, with a row for each unknown."""
    centre, inverse = boxes.middle, rough_inverses(slopes.middle)
    remainder = np.eye(centre.shape[-1]) - slopes @ inverse
    spread = (boxes - centre)[:, None] @ remainder
    return (spread - values[:, None] @ inverse)[:, 0] + centre
