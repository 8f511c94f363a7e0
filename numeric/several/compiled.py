"""The compiled orbit of a large network of two grammars. Importing this module loads Numba.

Beside each community's share runs a bound on its error, which grows by the learner's slope. That
bound also shows where the digits of 1 - x would have mattered, so they are not kept.
Indices are unsigned, which spares the compiler its test for negative ones.
"""

from typing import Any

import numpy as np
from numpy import uint64

from numeric.curves.compiled import (
    LANES,
    OLD_X,
    WORK,
    F,
    G,
    U,
    V,
    W,
    X,
    Y,
    compiled,
    switching,
    top_bit,
)
from numeric.protocols import Floats, Ints

_Links = tuple[Ints, Ints, Ints, Floats]

#: The equal stretches of [0, 1] on each of which the learner's slope has one bound.
BINS = 1024
#: The error at which an orbit is given up.
_BLUR = 1e-7
#: Whether the orbit has come to rest is asked once in so many generations.
_LOOK = 8


@compiled
def _hear(values: Floats, links: _Links, sums: Floats) -> None:
    """The sums of `values` over each community's neighbours, weighted if there are `chances`.

    The rows come in `order` of their lengths, and four of one length are summed side by side.
    """
    order, ends, sources, chances = links
    one, two, three, four = uint64(1), uint64(2), uint64(3), uint64(4)
    row, count = uint64(0), uint64(len(order))
    while row < count:
        link, end = ends[row], ends[row + one]
        gap, a, b, c, d = end - link, 0.0, 0.0, 0.0, 0.0
        if len(chances) or row + four > count or ends[row + four] != link + four * gap:
            while link < end:
                a += values[sources[link]] * (chances[link] if len(chances) else 1.0)
                link += one
            sums[order[row]], row = a, row + one
            continue
        while link < end:
            a, b = a + values[sources[link]], b + values[sources[link + gap]]
            c, d = c + values[sources[link + two * gap]], d + values[sources[link + three * gap]]
            link += one
        sums[order[row]], sums[order[row + one]] = a, b
        sums[order[row + two]], sums[order[row + three]] = c, d
        row += four


@compiled
def _teach(payoffs: Floats, shares: Floats, errors: Floats, taught: Floats, blur: Floats) -> None:
    """The shares among teachers and their errors. No payoff is above 1, and no mean fitness is so
    small that an error could change it by much."""
    a, b, c, d = payoffs[0], payoffs[1], payoffs[2], payoffs[3]
    for i in range(len(shares)):
        x, y = shares[i], 1 - shares[i]
        first, second = a * x + b * y, c * x + d * y
        scale = 1 / (x * first + y * second)
        rise = first * second + x * y * (a * d - b * c) + 4 * _BLUR
        taught[i] = min(x * first * scale, 1.0)
        blur[i] = 1.01 * rise * scale * scale * errors[i] + 2e-15


@compiled
def _largest(errors: Floats) -> Any:
    """Floats above 0 are in the order of their bits, whose maximum takes vector instructions."""
    bits, most = errors.view(np.uint64), uint64(0)
    for i in range(len(bits)):
        most = max(most, bits[i])
    return np.full(1, most, np.uint64).view(np.float64)[0]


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
    payoffs: Floats,
    links: _Links,
    rows: Floats,
    renewed: float,
    kept: float,
    start: Floats,
    skipped: int,
    path: Floats,
    is_close: bool,
) -> bool:
    """Fill `path` with the generations after the `skipped` ones, unless errors grow too large.

    `coefficients` and `K` are the learner's `Loop`. `rows` holds the chances that communities hear
    themselves, and factors for their other `links`, with zeros up to a multiple of `LANES`. Unless
    `is_close`, every neighbour is taken to have the largest error of all, which halves the reading.
    """
    own, others, size, top = rows[0], rows[1], rows.shape[1], top_bit(K)
    state, before = np.zeros(2 * size), np.zeros(2 * size)
    shares, errors, sums, doubts = state[:size], state[size:], np.zeros(size), np.zeros(size)
    taught, blur = (np.zeros(size), np.zeros(size)) if len(payoffs) else (shares, errors)
    shares[: len(start)] = start
    tile, work, bins = np.repeat(coefficients, LANES), np.zeros(WORK), np.zeros(LANES, np.uint32)
    added, worst = 2e-16 * (32 + len(coefficients) + K), 0.0
    for generation in range(skipped + len(path)):
        is_looking = generation % _LOOK == 0
        if is_looking:
            _copy(state, before)
        if len(payoffs):
            _teach(payoffs, shares, errors, taught, blur)
            worst = _largest(blur)
        _hear(taught, links, sums)
        if is_close:
            _hear(blur, links, doubts)
        for first in range(0, size, LANES):
            for i in range(LANES):
                j = uint64(first + i)
                work[X + i] = x = own[j] * taught[j] + others[j] * sums[j]
                bins[i] = np.int32(x * BINS)
            for i in range(LANES):
                work[OLD_X + i] = steepest[bins[i]]
            if K:
                for i in range(LANES):
                    work[Y + i] = max(1 - work[X + i], 0.0)
                switching(tile, K, top, work, LANES)
            else:
                _bernstein(coefficients, work)
            for i in range(LANES):
                j = uint64(first + i)
                shares[j] = min(kept * shares[j] + renewed * work[X + i], 1.0)
            for i in range(LANES):
                j = uint64(first + i)
                heard = others[j] * doubts[j] if is_close else (1 - own[j]) * worst
                work[W + i] = work[OLD_X + i] * (own[j] * blur[j] + heard)
            for i in range(LANES):
                j = uint64(first + i)
                errors[j] = kept * errors[j] + renewed * work[W + i] + added
        worst = _largest(errors)
        if not worst < _BLUR:
            return False
        is_over, now = is_looking and _rests(before, state), generation - skipped
        for later in range(max(now, 0), len(path) if is_over else now + 1):
            _copy(shares[: len(start)], path[later])
        if is_over:
            break
    return True


@compiled
def _copy(source: Floats, target: Floats) -> None:
    """This is several times as fast as assigning to a slice."""
    for i in range(len(source)):
        target[i] = source[i]
