"""The arithmetic in which the operator of `krawczyk.py` takes a whole batch of boxes at once.

It has a file of its own so that work in one variable need not load NumPy.
"""

from contextlib import suppress

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals, Mask
from analytic.algebra.krawczyk import Krawczyk


def rough_inverses(matrices: Floats) -> Floats:
    """About the inverse of each matrix, or the identity where floats find none."""
    with suppress(np.linalg.LinAlgError):
        if (np.abs(inverses := np.linalg.inv(matrices)) < 1e12).all():
            return np.asarray(inverses, float)
    unit = np.eye(matrices.shape[-1])
    size = np.abs(np.linalg.det(np.nan_to_num(matrices)))
    is_regular = np.isfinite(matrices).all((-2, -1)) & (size > 1e-200) & (size < np.inf)
    return np.asarray(np.linalg.inv(np.where(is_regular[:, None, None], matrices, unit)), float)


def shrinks(matrices: Intervals) -> Mask:
    """Whether the absolute values in every column sum to less than 1."""
    return np.asarray((Intervals.of(matrices.magnitude).sum(-2).high < 1).all(-1))


def stabilities(matrices: Intervals) -> tuple[Mask, Mask]:
    """Whether each spectral radius is shown to be below 1, and whether to be above it.

    A norm is at least the greatest modulus of an eigenvalue, and the trace is their sum."""
    (is_below, is_above), size = np.zeros((2, len(matrices)), bool), matrices.low.shape[-1]
    for _ in range(6):
        trace = matrices.arranged(lambda ends: np.diagonal(ends, 0, 1, 2)).sum()
        is_above |= (trace.low > size) | (trace.high < -size)
        is_below |= shrinks(matrices)
        matrices = matrices @ matrices
    return is_below, is_above


class BatchKrawczyk(Krawczyk[Intervals]):
    """K of each box of a batch, in float intervals. The first axis runs over the boxes."""

    def identity(self, like: Intervals) -> Floats:
        return np.eye(like.low.shape[-1])

    def rough_inverse(self, slopes: Intervals, unit: Floats) -> Floats:
        return rough_inverses(slopes.middle)

    def times(self, left: Intervals, right: Intervals | Floats) -> Intervals:
        return left @ right

    def is_regular(self) -> Mask:
        """Whether every matrix within the slopes has an inverse, so that each box holds one zero
        at most. That is so if the remainder shrinks a norm."""
        return shrinks(self.remainder)


def krawczyk_images(boxes: Intervals, values: Intervals, slopes: Intervals) -> Intervals:
    """K of each box, from h at `boxes.middle` and h' on the box."""
    centre = boxes.middle
    return BatchKrawczyk(slopes).move((boxes - centre)[:, None], values[:, None])[:, 0] + centre
