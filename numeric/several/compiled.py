"""The compiled orbit of a large network of two grammars. Importing this module loads Numba.

Beside each community's shares runs a bound on their error, which grows by the learner's slope.
"""

import numpy as np

from numeric.curves.compiled import LANES, WORK, X, Y, compiled, polynomial, switching, top_bit
from numeric.iteration import STILL
from numeric.protocols import Floats, Ints

#: The equal stretches of [0, 1] on each of which the learner's slope has one bound.
BINS = 1024
#: The error that a step may add, and the error at which an orbit is given up.
_ROUNDING, _BLUR = 1e-13, 1e-7


@compiled
def _hear(
    state: Floats, ends: Ints, sources: Ints, chances: Floats, work: Floats, errors: Floats
) -> None:
    """Unsigned indices spare the compiler its test for negative ones."""
    one, two = np.uint64(1), np.uint64(2)
    for i in range(len(ends) - 1):
        x = y = error = 0.0
        for link in range(ends[i], ends[i + 1]):
            place, chance = np.uint64(sources[link]), chances[link]
            x += chance * state[place]
            y += chance * state[place + one]
            error += chance * state[place + two]
        work[X + i], work[Y + i] = x, y
        errors[i] = error


@compiled
def spread(
    coefficients: Floats,
    K: int,
    steepest: Floats,
    ends: Ints,
    sources: Ints,
    chances: Floats,
    renewed: float,
    kept: float,
    state: Floats,
    columns: Ints,
    skipped: int,
    path: Floats,
) -> bool:
    """Fill `path` with the generations after the `skipped` ones, unless errors grow too large.

    `coefficients` and `K` are the learner's `Loop`. `state` holds x, 1 - x and an error for each
    community in turn, and `sources` are places in it. `columns` are the communities of the path.
    """
    count, width, top = len(columns), len(coefficients), top_bit(K)
    tile, work, errors = np.repeat(coefficients, LANES), np.zeros(WORK), np.zeros(LANES)
    after = np.empty(len(state))
    for generation in range(skipped + len(path)):
        row, moves, blurs = path[max(generation - skipped, 0)], False, False
        for first in range(0, count, LANES):
            lanes = min(LANES, count - first)
            _hear(state, ends[first : first + lanes + 1], sources, chances, work, errors)
            for i in range(lanes):
                errors[i] *= steepest[np.uint32(work[X + i] * BINS)]
            if K:
                switching(tile, K, top, work, lanes)
            else:
                polynomial(tile, width, work, lanes)
            old, new, own = state[3 * first :], after[3 * first :], columns[first:]
            for i in range(lanes):
                x, y, error = old[3 * i], old[3 * i + 1], old[3 * i + 2]
                f, g = kept * x + renewed * work[X + i], kept * y + renewed * work[Y + i]
                doubt = kept * error + renewed * errors[i] + _ROUNDING
                new[3 * i], new[3 * i + 1], new[3 * i + 2] = f, g, doubt
                moves |= (abs(f - x) > STILL * f) | (abs(g - y) > STILL * g) | (doubt > error)
                blurs |= not doubt < _BLUR
            for i in range(lanes):
                row[own[i]] = new[3 * i]
        if blurs:
            return False
        if not moves:
            for later in range(max(generation - skipped, 0) + 1, len(path)):
                for i in range(count):
                    path[later, i] = row[i]
            break
        state, after = after, state
    return True
