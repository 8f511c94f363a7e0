"""A map of degree 1 is a Markov chain. Squaring has no subtraction, so slow chains lose nothing."""

from __future__ import annotations

import numpy as np

from numeric.protocols import Floats, Ints, Status
from numeric.simplex.maps import FloatMap, stochastic_square

#: Enough for any rate that a float can hold.
_SQUARINGS = 1100


def long_run(matrix: Floats) -> Floats:
    """The limit of the powers 2^k of a matrix, where there is one."""
    for _ in range(_SQUARINGS):
        before, matrix = matrix, stochastic_square(matrix)
        if np.allclose(matrix, before, rtol=1e-13, atol=1e-320):
            break
    return matrix


def average(rule: FloatMap) -> tuple[Floats, Floats]:
    """The map's matrix, and the mean of its powers in the long run."""
    matrix = rule.step(np.eye(rule.size))
    return matrix, long_run((matrix + np.eye(rule.size)) / 2)


def corners(rule: FloatMap) -> Floats:
    """The fixed points of which all others are mixtures: one for each recurrent class."""
    mean = average(rule)[1]
    recurrent = mean[np.diagonal(mean) > 1e-300]
    return recurrent[np.unique((recurrent > 1e-300).argmax(axis=1), return_index=True)[1]]


def linear_limits(rule: FloatMap, shares: Floats, is_faint: bool) -> tuple[Floats, Ints]:
    """`is_faint` says that every zero of the matrix may be a chance that underflowed."""
    matrix, mean = average(rule)
    ends = shares @ mean
    settles = np.abs(shares @ long_run(matrix) - ends).max(axis=1) < 1e-11
    status = np.where(settles, Status.OK, Status.CYCLE)
    if is_faint and np.ptp(mean, axis=0).max() > 1e-9:
        status[:] = Status.UNRESOLVED
    return np.where(status[:, None] == Status.OK, ends, np.nan), status
