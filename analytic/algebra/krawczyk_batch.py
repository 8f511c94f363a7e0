"""The arithmetic in which the operator of `krawczyk.py` takes a whole batch of boxes at once.

It has a file of its own so that work in one variable need not load NumPy.
"""

from contextlib import suppress
from functools import cache, reduce
from itertools import combinations
from operator import add

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals, Mask
from analytic.algebra.krawczyk import Krawczyk

#: The largest matrix whose minors are expanded.
_MAX_MINORS = 4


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


def minor_sums(matrices: Intervals) -> list[Intervals]:
    """The sums of the principal minors of each order, which are the elementary symmetric functions
    of the eigenvalues. The last is the determinant. A large matrix is given none."""
    size = matrices.low.shape[-1]

    @cache
    def minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> Intervals:
        entries = [matrices[:, rows[0], column] for column in columns]
        if len(rows) == 1:
            return entries[0]
        terms = [e * minor(rows[1:], columns[:k] + columns[k + 1 :]) for k, e in enumerate(entries)]
        return reduce(lambda rest, term: term - rest, terms[::-1])

    orders = range(1, size + 1) if size <= _MAX_MINORS else ()
    return [reduce(add, (minor(own, own) for own in combinations(range(size), k))) for k in orders]


def are_regular(matrices: Intervals) -> Mask:
    """Whether every matrix within the bounds has an inverse. That is so if its determinant is not
    0, or if a power of Krawczyk's remainder shrinks a norm."""
    remainder = Intervals.of(BatchKrawczyk(matrices).remainder.magnitude)
    found = shrinks(remainder)
    for _ in range(3):
        found |= shrinks(remainder := remainder @ remainder)
    for determinant in minor_sums(matrices)[-1:]:
        found |= (determinant.low > 0) | (determinant.high < 0)
    return found


def _passes_jury(matrices: Intervals) -> Mask:
    """Jury's conditions for two or three rows, but for det(I - J) > 0. With it they show that every
    eigenvalue is below 1 in modulus."""
    first, second, *third = own = minor_sums(matrices)
    found = (minor_sums(matrices + np.eye(len(own)))[-1].low > 0) & (own[-1].magnitude < 1)
    for last in third:
        found &= (1.0 - last**2).low > (second - first * last).magnitude
    return np.asarray(found)


def stabilities(matrices: Intervals) -> tuple[Mask, Mask]:
    """Whether each spectral radius is shown to be below 1, and whether to be above it.

    A norm is at least the greatest modulus of an eigenvalue, and the trace is their sum. If no
    modulus is above 1, no eigenvalue of I - J has a negative real part, and then none of their
    elementary symmetric functions is negative."""
    (is_below, is_above), size = np.zeros((2, len(matrices)), bool), matrices.low.shape[-1]
    for own in (below := minor_sums(np.eye(size) - matrices)):
        is_above |= own.high < 0
    if size in (2, 3):
        is_below = (below[-1].low > 0) & _passes_jury(matrices)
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


def krawczyk_images(boxes: Intervals, values: Intervals, slopes: Intervals) -> Intervals:
    """K of each box, from h at `boxes.middle` and h' on the box."""
    centre = boxes.middle
    return BatchKrawczyk(slopes).move((boxes - centre)[:, None], values[:, None])[:, 0] + centre
