"""The compiled orbit of a large network of two grammars. Importing this module loads Numba.

Beside each community's share runs a bound on its error, which grows by the learner's slope. That
bound also shows where the digits of 1 - x would have mattered, so they are not kept.
Indices are unsigned, which spares the compiler its test for negative ones.
"""

from typing import Any

import numpy as np
from numpy import uint64

from numeric.curves.compiled import LANES, WORK, X, Y, compiled, geometric, switching, top_bit
from numeric.protocols import Floats, Ints

_Links = tuple[Ints, Ints, Ints, Ints, Floats]
_Eight = tuple[float, ...]

#: The communities that are stepped together. Their numbers stay in the nearest cache.
BLOCK = 8 * LANES
#: The equal stretches of [0, 1] on each of which the learner's slope has one bound.
BINS = 1024
#: The error at which an orbit is given up.
_BLUR = 1e-7
#: Whether the orbit has come to rest is asked once in so many generations.
_LOOK = 8


@compiled
def _hear(values: Floats, links: _Links, sums: Floats) -> None:
    """The sums of `values` over each community's neighbours, weighted if there are `chances`.

    In each of the `runs`, consecutive communities hear consecutive ones. For the other links, the
    rows come in `order` of their lengths, and four of one length are summed side by side.
    """
    runs, order, ends, sources, chances = links
    if len(order) < len(sums):
        for i in range(len(sums)):
            sums[i] = 0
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
    for hearer, source, length in runs:
        _add(values[source : source + length], sums[hearer : hearer + length])


@compiled
def _add(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] += source[i]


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
def _eight(c: Floats, k: int) -> _Eight:
    return c[k], c[k + 1], c[k + 2], c[k + 3], c[k + 4], c[k + 5], c[k + 6], c[k + 7]


@compiled
def _terms(a: _Eight, c: _Eight, x: float) -> tuple[float, float, float]:
    """Eight terms of degree 7 in u and v, and then u^8 and v^8. `a` gives u and v from x."""
    u, v = x * a[0] + (1 - x) * a[2], x * a[1] + (1 - x) * a[3]
    u2, v2 = u * u, v * v
    u4, v4 = u2 * u2, v2 * v2
    high = (c[0] * u + c[1] * v) * u2 + (c[2] * u + c[3] * v) * v2
    low = (c[4] * u + c[5] * v) * u2 + (c[6] * u + c[7] * v) * v2
    return high * u4 + low * v4, u4 * u4, v4 * v4


@compiled
def _bernstein(c: Floats, heard: Floats, learned: Floats, powers: Floats) -> None:
    """A learner's polynomial in u and v, by Horner's rule in u^8 with the `powers` of v^8 beside
    it. After the four numbers that give u and v, `c` has a multiple of eight coefficients."""
    a, own = _eight(c, 0), _eight(c, 4)
    for i in range(len(heard)):
        learned[i], _, powers[i] = _terms(a, own, heard[i])
    for k in range(12, len(c), 8):
        own = _eight(c, k)
        for i in range(len(heard)):
            terms, u8, v8 = _terms(a, own, heard[i])
            learned[i], powers[i] = learned[i] * u8 + powers[i] * terms, powers[i] * v8


@compiled
def _in_one_pass(
    c: Floats,
    links: _Links,
    rows: Floats,
    sums: Floats,
    renewed: float,
    kept: float,
    old: Floats,
    new: Floats,
) -> None:
    """A generation without fitness, of a learner who has only eight coefficients.

    Where the first two runs have the same hearers, those links are read as they are needed.
    """
    runs, low, high, one, other = links[0], 0, 0, 0, 0
    if len(runs) > 1:
        low = max(runs[0, 0], runs[1, 0])
        high = max(low, min(runs[0, 0] + runs[0, 2], runs[1, 0] + runs[1, 2]))
        one, other = low + runs[0, 1] - runs[0, 0], low + runs[1, 1] - runs[1, 0]
    _hear(old, (runs[2:], links[1], links[2], links[3], links[4]), sums)
    for hearer, source, length in runs[:2]:
        for start, stop in ((hearer, min(low, hearer + length)), (high, hearer + length)):
            start = max(start, hearer)
            _add(old[source + start - hearer :][: max(stop - start, 0)], sums[start:])
    a, own = _eight(c, 0), _eight(c, 4)
    for start, stop, weight in ((0, low, 0.0), (low, high, 1.0), (high, len(old), 0.0)):
        selves, others, summed = rows[0][start:], rows[1][start:], sums[start:]
        before, after = old[start:stop], new[start:]
        first, second = (old[one:], old[other:]) if weight else (before, before)
        for i in range(len(before)):
            total = summed[i] + weight * (first[i] + second[i])
            heard = min(selves[i] * before[i] + others[i] * total, 1.0)
            after[i] = min(kept * before[i] + renewed * _terms(a, own, heard)[0], 1.0)


@compiled
def _rests(before: Floats, after: Floats) -> bool:
    """Whether shares or errors move by no more than their own rounding."""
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

    `coefficients` are for `_bernstein`, or with `K` for `switching`. `rows` holds the chances that
    communities hear themselves, and factors for their other `links`. Unless `is_close`, every
    neighbour is taken to have the largest error of all, which halves the reading. No errors are
    followed if they would stay small even at the steepest slope.
    """
    own, others, size, top = rows[0], rows[1], len(start), top_bit(K)
    added, count = 2e-16 * (32 + 2 * len(coefficients) + K), skipped + len(path)
    most = added * geometric(kept + renewed * steepest.max(), count)[1]
    is_watched, worst = len(payoffs) > 0 or not most < _BLUR, 0.0
    is_short = not is_watched and not K and len(coefficients) == 12
    errors, earlier = np.zeros(is_watched * size), np.zeros(is_watched * size)
    sums, doubts, unkept, shares = np.zeros(size), np.zeros(size), np.zeros((2, size)), start
    weighted, blur = np.zeros(size), np.zeros(size) if len(payoffs) else errors
    tile, work = np.repeat(coefficients, LANES), np.zeros(WORK)
    heard, learned, spare = np.zeros(BLOCK), np.zeros(BLOCK), np.zeros(BLOCK)
    for generation in range(count):
        is_looking, now = generation % _LOOK == 0, generation - skipped
        after = path[now] if now >= 0 else unkept[generation % 2]
        taught = weighted if len(payoffs) else shares
        if is_looking:
            _copy(errors, earlier)
        if len(payoffs):
            _teach(payoffs, shares, errors, taught, blur)
            worst = _largest(blur)
        if is_short:
            _in_one_pass(coefficients, links, rows, sums, renewed, kept, shares, after)
        else:
            _hear(taught, links, sums)
        if is_close:
            _hear(blur, links, doubts)
        for first in range(0, 0 if is_short else size, BLOCK):
            at, lanes = uint64(first), uint64(min(BLOCK, size - first))
            for i in range(lanes):
                heard[i] = min(own[at + i] * taught[at + i] + others[at + i] * sums[at + i], 1.0)
            if K:
                _switched(tile, K, top, work, heard, learned)
            else:
                _bernstein(coefficients, heard, learned, spare)
            for i in range(lanes):
                after[at + i] = min(kept * shares[at + i] + renewed * learned[i], 1.0)
            if not is_watched:
                continue
            for i in range(lanes):
                spare[i] = steepest[np.uint32(np.int32(heard[i] * BINS))]
            for i in range(lanes):
                j = at + i
                unsure = others[j] * doubts[j] if is_close else (1 - own[j]) * worst
                spare[i] *= own[j] * blur[j] + unsure
            for i in range(lanes):
                errors[at + i] = kept * errors[at + i] + renewed * spare[i] + added
        worst = _largest(errors)
        if not worst < _BLUR:
            return False
        if is_looking and _rests(shares, after) and _rests(earlier, errors):
            for later in range(max(now + 1, 0), len(path)):
                _copy(after, path[later])
            break
        shares = after
    return True


@compiled
def _switched(tile: Floats, K: int, top: int, work: Floats, heard: Floats, learned: Floats) -> None:
    """`switching` on a whole block."""
    for first in range(0, BLOCK, LANES):
        for i in range(LANES):
            work[X + i], work[Y + i] = heard[uint64(first + i)], 1 - heard[uint64(first + i)]
        switching(tile, K, top, work, LANES)
        for i in range(LANES):
            learned[uint64(first + i)] = work[X + i]


@compiled
def _copy(source: Floats, target: Floats) -> None:
    """This is several times as fast as assigning to a slice."""
    for i in range(len(source)):
        target[i] = source[i]
