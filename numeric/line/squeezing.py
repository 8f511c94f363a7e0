"""Orbits of a map that never falls keep their order. So where two of them have met, every orbit
that started between them has met them too, and need not be followed."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from numeric.protocols import Floats, Ints, Mask, Status

#: Two shares have met if they differ by no more than this part of themselves.
_MET = 2.0**-47
#: With fewer starts or orbits than these, too little can be saved.
_LEAST_STARTS, _LEAST_ORBITS = 8, 2_000


def is_worth_squeezing(rising: Mask, starts: Floats) -> bool:
    return len(starts) >= _LEAST_STARTS and rising.sum() * len(starts) >= _LEAST_ORBITS


def squeezed(
    follow: Callable[[Ints, Floats], tuple[Floats, Ints]], rising: Mask, starts: Floats
) -> list[Floats | Ints]:
    """The last shares of each orbit and its status, at [point, start].

    `follow` gives these for rows of points and starts. It is asked for the two outermost starts,
    then for a few between those that have not met, and then for the rest.
    """
    order, last = np.lexsort((-starts[:, 1], starts[:, 0])), len(starts) - 1
    is_open = np.ones((len(rising), len(starts)), bool)
    values, status = np.empty(0), np.full(is_open.shape, Status.OK, np.int8)
    for stride in (last, math.isqrt(last), 1):
        places = [*range(0, last, stride), last]
        points, columns = np.nonzero(is_open[:, order[places]])
        if not len(points):
            continue
        asked = points, order[places][columns]
        found, status[asked] = follow(points, starts.take(asked[1], axis=0))
        values = values if values.size else np.empty((*is_open.shape, found.shape[1]))
        values[asked], is_open[asked] = found, False
        for low, high in pairwise(places if stride > 1 else ()):
            below, above, between = order[low], order[high], order[low + 1 : high]
            rows = np.flatnonzero(rising & is_open[:, between[:1]].any(axis=1))
            one, other = values[rows, below], values[rows, above]
            have_met = (np.abs(one - other) <= _MET * one).all(axis=1)
            have_met &= (status[rows, below] == Status.OK) & (status[rows, above] == Status.OK)
            filled = np.ix_(rows[have_met], between)
            values[filled], is_open[filled] = one[have_met, None], False
    return [values, status]
