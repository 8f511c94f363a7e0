"""The compiled orbit of a large network of two grammars. Importing this module loads Numba.

Beside each community's share runs a bound on its error, which grows by the learner's slope. That
bound also shows where the digits of 1 - x would have mattered, so they are not kept.
"""

import numpy as np

from numeric.curves.compiled import LANES, WORK, F, G, U, V, W, X, Y, compiled, switching, top_bit
from numeric.protocols import Floats, Ints

#: The equal stretches of [0, 1] on each of which the learner's slope has one bound.
BINS = 1024
#: The error at which an orbit is given up.
_BLUR = 1e-7
#: Whether the orbit has come to rest is asked once in so many generations.
_LOOK = 8


@compiled
def _hear(state: Floats, ends: Ints, sources: Ints, chances: Floats, work: Floats) -> None:
    """The sums over neighbours of shares in X, and of errors in W. Without `chances` they are
    plain sums. Indices are unsigned, which spares the compiler its test for negative ones."""
    one, is_weighted = np.uint64(1), len(chances) > 0
    for i in range(len(ends) - 1):
        x = error = 0.0
        link, end = ends[i], ends[i + 1]
        while link < end:
            place, chance = np.uint64(sources[link]), chances[link] if is_weighted else 1.0
            x, error = x + chance * state[place], error + chance * state[place + one]
            link += one
        work[X + i], work[W + i] = x, error


@compiled
def _mix(old: Floats, rows: Floats, steepest: Floats, work: Floats) -> None:
    """From those sums to what is heard in X, and to the error after learning in W."""
    for i in range(len(old) // 2):
        own, others = rows[2 * i], rows[2 * i + 1]
        work[X + i] = own * old[2 * i] + others * work[X + i]
        work[W + i] = own * old[2 * i + 1] + others * work[W + i]
    for i in range(len(old) // 2):
        work[W + i] *= steepest[np.uint32(work[X + i] * BINS)]


@compiled
def _bernstein(c: Floats, work: Floats) -> None:
    """A learner's polynomial in u and v, by Horner's rule in the lesser over the greater.

    Both orders of the coefficients are run, so that all lanes take the same instructions.
    """
    last, (a0, a1, a2, a3) = len(c) - 2, (c[0], c[1], c[2], c[3])
    first, final, degree = c[4], c[last], (last - 4) // 2
    for i in range(LANES):
        x, y = work[X + i], max(1 - work[X + i], 0.0)
        u, v = x * a0 + y * a2, x * a1 + y * a3
        work[U + i], work[Y + i] = min(u, v) / max(u, v), u - v
        work[V + i] = work[X + i] = max(u, v)
        work[F + i], work[G + i] = first, final
    k = 2
    while k + 6 <= 2 * degree:
        f0, f1, f2, f3 = c[4 + k], c[6 + k], c[8 + k], c[10 + k]
        g0, g1, g2, g3 = c[last - k], c[last - k - 2], c[last - k - 4], c[last - k - 6]
        for i in range(LANES):
            r = work[U + i]
            work[F + i] = (((work[F + i] * r + f0) * r + f1) * r + f2) * r + f3
            work[G + i] = (((work[G + i] * r + g0) * r + g1) * r + g2) * r + g3
        k += 8
    for rest in range(k, 2 * degree + 1, 2):
        f0, g0 = c[4 + rest], c[last - rest]
        for i in range(LANES):
            r = work[U + i]
            work[F + i], work[G + i] = work[F + i] * r + f0, work[G + i] * r + g0
    bit = top_bit(degree) >> 1
    while bit:
        for i in range(LANES):
            work[X + i] *= work[X + i] * (work[V + i] if degree & bit else 1.0)
        bit >>= 1
    for i in range(LANES):
        f, g = work[F + i], work[G + i]
        work[X + i] = min(work[X + i] * (f if work[Y + i] <= 0 else g), 1.0)


@compiled
def _renew(
    old: Floats, new: Floats, renewed: float, kept: float, added: float, work: Floats
) -> bool:
    """Whether the errors are still small, when the step has `added` its own."""
    is_sharp = True
    for i in range(len(new) // 2):
        error = kept * old[2 * i + 1] + renewed * work[W + i] + added
        new[2 * i], new[2 * i + 1] = min(kept * old[2 * i] + renewed * work[X + i], 1.0), error
        is_sharp &= error < _BLUR
    return is_sharp


@compiled
def _rests(before: Floats, after: Floats) -> bool:
    """Whether shares and errors move by no more than their own rounding."""
    moves = False
    for i in range(len(before)):
        moves |= abs(after[i] - before[i]) > 2.0**-51 * before[i]
    return not moves


@compiled
def spread(
    coefficients: Floats,
    K: int,
    steepest: Floats,
    ends: Ints,
    sources: Ints,
    chances: Floats,
    rows: Floats,
    renewed: float,
    kept: float,
    state: Floats,
    places: Ints,
    skipped: int,
    path: Floats,
) -> bool:
    """Fill `path` with the generations after the `skipped` ones, unless errors grow too large.

    `coefficients` and `K` are the learner's `Loop`. `state` holds the share and the error of each
    community in turn. `sources` are places in it, as are the `places` of the path's columns.
    `rows` holds each community's chance of hearing itself, and a factor for its other links.
    """
    count, top, after = len(places), top_bit(K), np.empty(len(state))
    tile, work = np.repeat(coefficients, LANES), np.zeros(WORK)
    added = 2e-16 * (32 + len(coefficients) + K)
    for generation in range(skipped + len(path)):
        for first in range(0, count, LANES):
            last = min(first + LANES, count)
            old, new = state[2 * first : 2 * last], after[2 * first : 2 * last]
            _hear(state, ends[first : last + 1], sources, chances, work)
            _mix(old, rows[2 * first :], steepest, work)
            if K:
                for i in range(LANES):
                    work[Y + i] = max(1 - work[X + i], 0.0)
                switching(tile, K, top, work, LANES)
            else:
                _bernstein(coefficients, work)
            if not _renew(old, new, renewed, kept, added, work):
                return False
        is_over = generation % _LOOK == 0 and _rests(state, after)
        now = generation - skipped
        for later in range(max(now, 0), len(path) if is_over else now + 1):
            row = path[later]
            for i in range(count):
                row[i] = after[places[i]]
        if is_over:
            break
        state, after = after, state
    return True
