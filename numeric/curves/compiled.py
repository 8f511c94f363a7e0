"""The loops that are worth compiling. Importing this module loads Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from numeric.curves.curve import BLUR, FLOOR, SKEW, SLOW, TINY
from numeric.iteration import STILL
from numeric.protocols import Floats, Ints, Mask

Function = TypeVar("Function", bound=Callable[..., Any])

#: Orbits that are stepped side by side, so that each line below becomes vector instructions.
#: With a power of two, the rows of a tile would compete for the same few cache lines.
LANES = 80
# The rows of the flat work array. Constant distances tell the compiler that they do not overlap.
X, Y, F, G, U, V, W, OLD_X, OLD_Y, END_X, END_Y, WORK = range(0, 12 * LANES, LANES)
# The columns of a trap, which `traps` defines.
LOW, HIGH, CENTRE, MULTIPLIER, BEND = range(5)
#: Orbits are looked at once in so many generations.
_BURST = 6
#: Keeps terms that matter from underflow.
_SCALE = 2.0**360


def compiled(function: Function) -> Function:
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # Neither the install nor the home directory can be written.
        return cast(Function, numba.njit(function, **options))


@compiled
def _polynomial(tile: Floats, width: int, work: Floats, lanes: int) -> None:
    """Horner's rule in u, with the powers of v beside it. Both are scaled against underflow."""
    for i in range(lanes):
        x, y = 2 * work[X + i], 2 * work[Y + i]
        work[U + i] = x * tile[i] + y * tile[2 * LANES + i]
        work[V + i] = x * tile[LANES + i] + y * tile[3 * LANES + i]
        work[W + i] = _SCALE
        work[F + i] = _SCALE * tile[4 * LANES + i]
        work[G + i] = _SCALE * tile[5 * LANES + i]
    row = 6
    while row + 8 <= width:
        c = tile[row * LANES :]
        for i in range(lanes):
            u, f, g = work[U + i], work[F + i], work[G + i]
            v, w = work[V + i], work[W + i]
            for k in range(0, 8 * LANES, 2 * LANES):
                w *= v
                f, g = f * u + w * c[k + i], g * u + w * c[k + LANES + i]
            work[F + i], work[G + i], work[W + i] = f, g, w
        row += 8
    while row < width:
        c = tile[row * LANES :]
        for i in range(lanes):
            work[W + i] = w = work[W + i] * work[V + i]
            work[F + i] = work[F + i] * work[U + i] + w * c[i]
            work[G + i] = work[G + i] * work[U + i] + w * c[LANES + i]
        row += 2
    for i in range(lanes):
        f, g = max(work[F + i], 0.0), max(work[G + i], 0.0)
        work[X + i], work[Y + i] = f / (f + g), g / (f + g)


@compiled
def _doubled(power: float, total: float, memory: float, is_odd: bool) -> tuple[float, float]:
    """From λ^n and the sum of the lower powers to the same for 2n, or for 2n + 1."""
    power, total = power * power, total + total * power
    return (power * memory, 1 + memory * total) if is_odd else (power, total)


@compiled
def _switch(tile: Floats, work: Floats, i: int, power: float, total: float) -> None:
    x, y = work[X + i], work[Y + i]
    f = tile[i] * power + total * (x * tile[2 * LANES + i] + y * tile[3 * LANES + i])
    g = tile[LANES + i] * power + total * (x * tile[4 * LANES + i] + y * tile[5 * LANES + i])
    scale = 1 / (f + g)
    work[X + i], work[Y + i] = f * scale, g * scale


@compiled
def switching(tile: Floats, K: int, top: int, work: Floats, lanes: int) -> None:
    """λ^K and the sum of the lower powers, by doubling from K's `top` bit.

    A K of up to four bits takes one pass over the lanes. Further bits take a pass each.
    """
    second, third, fourth = (K & top >> 1) > 0, (K & top >> 2) > 0, (K & top >> 3) > 0
    if top <= 8:
        for i in range(lanes):
            power = memory = work[X + i] * tile[6 * LANES + i] + work[Y + i] * tile[7 * LANES + i]
            total = 1.0
            if top > 1:
                power, total = _doubled(power, total, memory, second)
            if top > 2:
                power, total = _doubled(power, total, memory, third)
            if top > 4:
                power, total = _doubled(power, total, memory, fourth)
            _switch(tile, work, i, power, total)
        return
    for i in range(lanes):
        work[U + i] = memory = work[X + i] * tile[6 * LANES + i] + work[Y + i] * tile[7 * LANES + i]
        power, total = _doubled(memory, 1.0, memory, second)
        power, total = _doubled(power, total, memory, third)
        work[F + i], work[G + i] = _doubled(power, total, memory, fourth)
    top >>= 4
    while top > 1:
        for i in range(lanes):
            work[F + i], work[G + i] = _doubled(work[F + i], work[G + i], work[U + i], K & top > 0)
        top >>= 1
    for i in range(lanes):
        power, total = _doubled(work[F + i], work[G + i], work[U + i], K & 1 > 0)
        _switch(tile, work, i, power, total)


@compiled
def top_bit(K: int) -> int:
    top = 1
    while 2 * top <= K:
        top *= 2
    return top


@compiled
def geometric(ratio: float, count: int) -> tuple[float, float]:
    """ratio^count, and the sum of the powers before it."""
    power, total, block = 1.0, 0.0, 1.0
    while count:
        if count & 1:
            power, total = power * ratio, total + power * block
        ratio, block, count = ratio * ratio, block + block * ratio, count >> 1
    return power, total


@compiled
def _trap_of(traps: Floats, point: int, x: float, y: float) -> int:
    """Which of the point's two traps holds the state, or -1."""
    first = (traps[point, 0, LOW] < x) & (x < traps[point, 0, HIGH])
    second = (traps[point, 1, LOW] < y) & (y < traps[point, 1, HIGH])
    return 0 if first else 1 if second else -1


@compiled
def _leap(traps: Floats, at: Ints, x: Floats, y: Floats, left: Ints) -> None:
    """Take each trapped orbit through the generations that it has `left`."""
    multiplier, count, power, total = 0.0, 0, 1.0, 0.0
    for row in range(len(at)):
        if left[row]:
            point = at[row]
            own = _trap_of(traps, point, x[row], y[row])
            if multiplier != traps[point, own, MULTIPLIER] or count != left[row]:
                multiplier, count = traps[point, own, MULTIPLIER], left[row]
                power, total = geometric(multiplier, count)
            centre = traps[point, own, CENTRE]
            d = (y[row] if own else x[row]) - centre
            share = centre + power * d / (1 + traps[point, own, BEND] * d * total)
            x[row], y[row] = (1 - share, share) if own else (share, 1 - share)


@compiled
def advance(
    table: Floats,
    K: int,
    traps: Floats,
    at: Ints,
    x: Floats,
    y: Floats,
    generations: int,
    path: Floats,
    slow: Mask,
) -> None:
    """Step x and y in place. See `Loop` for the first two arguments.

    If `path` has columns, `path[row, t]` receives x in generation t. A lane whose orbit has
    ended, stopped or entered one of the `traps`, if there are any, is given the next orbit.
    `slow` marks the orbits outside traps whose first step is short.
    """
    width, recording = table.shape[1], path.shape[1] > 0
    burst = 1 if recording else min(_BURST, generations)
    tile, work = np.zeros(width * LANES), np.zeros(WORK)
    rows, done, points = np.zeros(LANES, np.int64), np.zeros(LANES, np.int64), np.full(LANES, -1)
    top = top_bit(K)
    left, queue, queued = np.zeros(len(at), np.int32), np.empty(len(at), np.int32), 0
    for row in range(len(at)):
        if len(traps) and _trap_of(traps, at[row], x[row], y[row]) >= 0:
            left[row] = generations
        else:
            queue[queued], queued = row, queued + 1
    waiting = lanes = min(LANES, queued)
    for i in range(lanes):
        rows[i], work[X + i], work[Y + i] = queue[i], x[queue[i]], y[queue[i]]
    while lanes:
        for i in range(lanes):
            if points[i] != at[rows[i]]:
                points[i] = at[rows[i]]
                source, target = table[points[i]], tile[i:]
                for j in range(width):
                    target[j * LANES] = source[j]
        for b in range(burst):
            if b == 0 or b == burst - 1:
                for i in range(lanes):
                    work[OLD_X + i], work[OLD_Y + i] = work[X + i], work[Y + i]
            if K:
                switching(tile, K, top, work, lanes)
            else:
                _polynomial(tile, width, work, lanes)
            if b == 0:
                for i in range(lanes):
                    u, v = work[OLD_X + i], work[OLD_Y + i]
                    if (
                        (done[i] == 0)
                        & (abs(work[X + i] - u) <= SLOW * u + FLOOR / SLOW)
                        & (abs(work[Y + i] - v) <= SLOW * v + FLOOR / SLOW)
                    ):
                        slow[rows[i]] = True
            if b == (generations - 1) % burst:  # Where an orbit ends, if this burst is its last.
                for i in range(lanes):
                    work[END_X + i], work[END_Y + i] = work[X + i], work[Y + i]
        for i in range(lanes - 1, -1, -1):
            u, v, row = work[X + i], work[Y + i], rows[i]
            done[i] += burst
            if recording:
                path[row, done[i]] = u
            if done[i] >= generations:
                u, v = work[END_X + i], work[END_Y + i]
            elif len(traps) and _trap_of(traps, points[i], u, v) >= 0:
                left[row] = generations - done[i]
            elif abs(u - work[OLD_X + i]) > STILL * u or abs(v - work[OLD_Y + i]) > STILL * v:
                continue
            x[row], y[row] = u, v
            if recording:
                path[row, done[i] :] = u
            if waiting < queued:
                row, waiting = queue[waiting], waiting + 1
                rows[i], done[i], work[X + i], work[Y + i] = row, 0, x[row], y[row]
            else:
                lanes -= 1
                rows[i], done[i] = rows[lanes], done[lanes]
                work[X + i], work[Y + i] = work[X + lanes], work[Y + lanes]
    _leap(traps, at, x, y, left)


@compiled
def blurs(
    table: Floats, K: int, at: Ints, x: Floats, y: Floats, generations: int, error: float
) -> Ints:
    """`CurveStepper.blurs`. Lanes 2i and 2i + 1 hold the orbits on either side of one row's."""
    width, top = table.shape[1], top_bit(K)
    tile, work, blurred = np.zeros(width * LANES), np.zeros(WORK), np.zeros(len(at), np.int64)
    for first in range(0, len(at), LANES // 2):
        lanes = min(LANES, 2 * (len(at) - first))
        going = np.ones(lanes // 2, np.bool_)
        left = lanes // 2
        for i in range(lanes):
            row = first + i // 2
            work[X + i], work[Y + i] = x[row], y[row]
            for j in range(width):
                tile[j * LANES + i] = table[at[row], j]
        for generation in range(generations + 1):
            for i in range(0, lanes, 2):
                a, b, c, d = work[X + i], work[X + i + 1], work[Y + i], work[Y + i + 1]
                low, high, least, most = min(a, b), max(a, b), min(c, d), max(c, d)
                if not going[i // 2]:  # Subnormal numbers would slow the other lanes.
                    work[X + i] = work[X + i + 1] = work[Y + i] = work[Y + i + 1] = 0.5
                    continue
                is_held = (work[OLD_X + i] <= low) & (high <= work[OLD_X + i + 1])
                is_held &= (work[OLD_Y + i] <= least) & (most <= work[OLD_Y + i + 1])
                is_blurred = not high - low <= BLUR * low + TINY
                if is_blurred or (is_held and generation > 0):
                    blurred[first + i // 2] = is_blurred * generation
                    going[i // 2], left = False, left - 1
                if not generation & (generation - 1):
                    work[OLD_X + i], work[OLD_X + i + 1] = low, high
                    work[OLD_Y + i], work[OLD_Y + i + 1] = least, most
                work[X + i] = max(low * (1 - error * most) - FLOOR, 0.0)
                work[Y + i] = most * (1 + error * low) + FLOOR
                work[X + i + 1] = high * (1 + SKEW * error * least) + FLOOR
                work[Y + i + 1] = max(least * (1 - SKEW * error * high) - FLOOR, 0.0)
            if not left:
                break
            if K:
                switching(tile, K, top, work, lanes)
            else:
                _polynomial(tile, width, work, lanes)
    return blurred


@compiled
def follow(c: Floats, x: float, y: float, path: Floats) -> None:
    """One orbit of a polynomial, held in registers. `path[t]` receives x in generation t."""
    for t in range(1, len(path)):
        u, v = 2 * (x * c[0] + y * c[2]), 2 * (x * c[1] + y * c[3])
        w, f, g = _SCALE, _SCALE * c[4], _SCALE * c[5]
        for k in range(6, len(c), 2):
            w *= v
            f, g = f * u + w * c[k], g * u + w * c[k + 1]
        f, g, old_x, old_y = max(f, 0.0), max(g, 0.0), x, y
        x, y = f / (f + g), g / (f + g)
        path[t] = x
        if abs(x - old_x) <= STILL * x and abs(y - old_y) <= STILL * y:
            path[t:] = x
            return


@compiled
def _add_multiple(target: Floats, factor: float, source: Floats, count: int) -> None:
    for i in range(count):
        target[i] += factor * source[i]


@compiled
def teacher_coefficients(
    steps: Ints, first: Floats, second: Floats, each: int, rule: Floats, out: Floats
) -> None:
    """`out[point, g, k]`: the mean of `rule[point, g]` when k teachers speak grammar 1.

    The rule is averaged backwards over the utterances of grammar 2, and the law of the tally is
    carried forwards over those of grammar 1.
    """
    teachers, places, span = out.shape[2] - 1, rule.shape[2], steps[-1]
    laws = np.zeros((teachers + 1, places))
    old, new = np.zeros(2 * places), np.zeros(2 * places)
    for point in range(len(first)):
        laws[0, 0] = old[0] = _SCALE
        count = 1
        for k in range(1, teachers + 1):
            for _ in range(each):
                new[: count + span] = 0
                for s in range(len(steps)):
                    if first[point, s]:
                        _add_multiple(new[steps[s] :], first[point, s], old, count)
                old, new, count = new, old, count + span
            for i in range(count):
                laws[k, i] = old[i]
        for i in range(places):
            old[2 * i], old[2 * i + 1] = rule[point, 0, i], rule[point, 1, i]
        for k in range(teachers, -1, -1):
            f = g = 0.0
            for i in range(count):
                f, g = f + laws[k, i] * old[2 * i], g + laws[k, i] * old[2 * i + 1]
            out[point, 0, k], out[point, 1, k] = f / (f + g), g / (f + g)
            for _ in range(each if k else 0):
                count -= span
                new[: 2 * count] = 0
                for s in range(len(steps)):
                    if second[point, s]:
                        _add_multiple(new, second[point, s], old[2 * steps[s] :], 2 * count)
                old, new = new, old
