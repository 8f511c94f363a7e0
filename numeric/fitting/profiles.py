"""Profile-likelihood intervals: how far a quantity can go while the deviance stays under a level.

Each end is approached from every local optimum that is under the level. The quantity is pinned at
a trial value, and all else is fitted again. Newton's method proposes the next value, and a bracket
takes over at jumps and edges.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from numeric.curves.compiled import compiled
from numeric.fitting.coordinates import Ranges
from numeric.fitting.descent import (
    LEAST_DAMPING,
    STRIDE,
    Pins,
    bend,
    descended,
    direction,
    dot,
    shortened,
)
from numeric.fitting.likelihood import Candidates, Likelihood
from numeric.fitting.quantities import Quantity, measured
from numeric.iteration import blocks
from numeric.protocols import Floats, Ints, Mask

#: The width of a closed bracket, and how near to its limit a quantity counts as there.
_CLOSED, _THERE = 2e-6, 2e-5
_TRIALS = 80
_HOPS = np.geomspace(1e-5, 1, 14)


class Reach(NamedTuple):
    """`ends[quantity]` are the least and the greatest value, and `deviances` those there."""

    ends: Floats
    deviances: Floats
    #: The candidates at the ends, and the best that was met on the way.
    extremes: Candidates
    best: Candidates
    #: If not, some end is only as far as the search came, and must not be reported.
    is_settled: bool


def reach(
    problem: Likelihood, origins: Candidates, quantities: Sequence[Quantity], level: float
) -> Reach:
    """The range of each quantity among the candidates whose deviance is at most `level`."""
    shape, count = (len(quantities), 2, len(origins.deviance)), len(problem.names)
    which, upper, origin = np.indices(shape).reshape(3, -1)
    sides = 2.0 * upper - 1
    limits = sides * np.array([(q.least, q.most) for q in quantities])[which, upper]
    # Each quantity has the sign that makes its end the greatest value.
    recipes = np.array([q.recipe for q in quantities], float)[which]
    recipes[:, -1], ranges = sides, problem.ranges
    contexts = np.array([q.recipe.context for q in quantities])[which]

    def measure(some: Candidates, rows: Ints) -> tuple[Floats, Floats]:
        return measured(ranges, recipes[rows], some, np.arange(len(rows)))

    rows, best = np.arange(len(which)), origins.take([origins.deviance.argmin()])
    inner, latest = origins.take(origin), origins.take(origin)
    inside, outside = measure(inner, rows)[0], np.full(len(rows), np.inf)
    ends, advances = inside.copy(), np.zeros(len(rows), int)
    is_wary, first = np.zeros(len(rows), bool), inside.copy()
    retreats = advances.copy()
    hopeless = level + 10 * (level - best.deviance[0])
    # Pins and tolerances suit a rise of about 4, and grow with the rise of a widened interval.
    unit = max(1, (level - best.deviance[0]) / 4)
    for turn in range(_TRIALS):
        if turn <= _TRIALS // 2:
            halfway = inside.copy()
        if not len(rows := rows[inside[rows] < limits[rows] - _THERE]):
            break
        base, low, high = latest.take(rows), inside[rows], outside[rows]
        here, slope = measure(base, rows)
        tangent, spread, move = _heading(ranges, base, slope, level, LEAST_DAMPING)
        is_near = (abs(base.deviance - level) < 5e-3 * unit) & (
            abs(move) < 5e-3 * unit**0.5 * np.minimum(spread, 1)
        )
        ends[rows[is_near]] = (here + move)[is_near]
        inner.put(rows[is_near], base.take(is_near))
        # A value that failed from afar is tried again from nearby, where the guess is better.
        # So is one that Newton's method has failed to bring under the level several times over.
        is_astray = ~((here + move > low) & (here + move < high))
        if (is_astray := is_astray | ~is_near & (retreats[rows] >= 4)).any():
            base.put(is_astray, inner.take(rows[is_astray]))
            here, slope = measure(base, rows)
            tangent, spread, onward = _heading(ranges, base, slope, level, LEAST_DAMPING)
            within = (high - low) / np.where(advances[rows] >= 3, 1, 2)
            move = np.where(is_astray, np.minimum(onward, within), move)
        move = np.minimum(move, limits[rows] - here)
        # Where a parameter has next to no effect, it takes up the whole stride to no purpose.
        is_slow = (advances[rows] >= 4) & (abs(tangent * move[:, None]).max(axis=1) > 10 * STRIDE)
        if len(slow := np.flatnonzero(is_slow)):
            tangent[slow], _, onward = _heading(ranges, base.take(slow), slope[slow], level, 1e-2)
            move[slow] = np.fmin(move[slow], onward)
        whole = tangent * move[:, None]
        move, is_stopped = _allowed(ranges, base.coordinates, tangent, move, is_wary[rows])
        going = ~is_near & (move != 0)
        if not len(rows := rows[going]):
            break
        targets, scale = (here + move)[going], np.maximum(abs(move), np.minimum(spread, 1) / 100)
        trial = problem.moved(base, going.nonzero()[0], (tangent * move[:, None])[going])
        # The tangent leaves a valley that is straight in log-odds, which a bent step follows.
        is_off = trial.deviance > 2 * level - best.deviance[0]
        is_off &= ~is_stopped[going] | is_wary[rows]
        if ranges.is_bounded.any() and len(off := np.flatnonzero(is_off)):
            own = np.flatnonzero(going)[off]
            step = whole[own]
            for here, straight in zip(base.coordinates[own], step, strict=True):
                bend(ranges, here, straight, 1.0)
            other = problem.moved(base, own, step)
            met = measure(other, rows[off])[0]
            is_better = (other.deviance < trial.deviance[off]) & (met < high[own])
            is_better &= met - low[own] > (targets[off] - low[own]) / 4
            trial.put(off[is_better], other.take(is_better))
            targets[off[is_better]], is_stopped[own[is_better]] = met[is_better], False
        # The tangent may lead over an edge or a jump, which a step in one coordinate can avoid.
        if len(far := np.flatnonzero((trial.deviance > hopeless) & ~is_stopped[going])):
            own = np.flatnonzero(going)[far]
            shares = count + contexts[rows[far]]
            axis = np.where(abs(slope[own, shares]) > 0, shares, abs(slope[own]).argmax(axis=1))
            step = np.eye(slope.shape[1])[axis] * (move[own] / slope[own, axis])[:, None]
            other = problem.moved(base, own, step)
            is_better = (other.deviance < trial.deviance[far]) & (abs(step).max(axis=1) <= STRIDE)
            trial.put(far[is_better], other.take(is_better))
        pins = Pins(recipes[rows], targets, 100 * unit / scale[going] ** 2, level)
        is_across = np.isinf(trial.deviance) & ~is_stopped[going]
        if problem.has_jumps:
            is_across |= trial.deviance > level + unit / 20
        if len(across := is_across.nonzero()[0]):
            _hop_back(problem, trial, across, pins)
        trial = descended(problem, trial, 1e-4 * unit, pins)
        if trial.deviance.min() < best.deviance[0]:
            best = trial.take([trial.deviance.argmin()])
        reached, low = measure(trial, rows)[0], inside[rows]
        is_in = (trial.deviance <= level) & (reached - low > (targets - low) / 100)
        is_over = np.isfinite(trial.deviance) & (trial.deviance > level) & (reached > low)
        is_warned = (trial.deviance > hopeless) & is_stopped[going] & ~is_wary[rows]
        is_wary[rows[is_warned]], is_out = True, ~is_in & ~is_warned
        won, lost = rows[is_in], rows[is_out]
        inner.put(won, trial.take(is_in))
        inside[won] = ends[won] = reached[is_in]
        # A ridge that is level for nearly all the way to a limit is taken to reach it.
        is_level = is_in & (trial.deviance < best.deviance[0] + (level - best.deviance[0]) / 20)
        there = rows[is_level & (limits[rows] - reached < (limits - first)[rows] / 200)]
        there = there[is_wary[there]]
        inside[there] = ends[there] = limits[there]
        outside[won[inside[won] > outside[won] - _CLOSED / 8]] = np.inf
        outside[lost] = np.where(is_over, np.minimum(reached, targets), targets)[is_out]
        advances[rows] = np.where(is_in, advances[rows] + 1, 0)
        retreats[rows] = np.where(is_in, 0, retreats[rows] + 1)
        is_usable = is_in | is_over & (trial.deviance < hopeless)
        latest.put(rows, inner.take(rows))
        latest.put(rows[is_usable], trial.take(is_usable))
        rows = rows[is_in | (outside[rows] - inside[rows] > _CLOSED)]
    ends = np.where(ends < limits - _THERE, ends, limits).reshape(shape)
    chosen = ends.argmax(axis=2)[..., None]
    deviances = np.take_along_axis(inner.deviance.reshape(shape), chosen, axis=2)[..., 0]
    # A row does not matter if another origin has taken its end to the limit, or so far that this
    # one, which may have run out of digits in a corner, has as good as stopped.
    furthest, pace = ends.max(axis=2)[which[rows], upper[rows]], (inside - halfway)[rows]
    is_open = (furthest < limits[rows]) & (furthest - inside[rows] <= 100 * pace + _THERE)
    return Reach(ends.max(axis=2) * (-1, 1), deviances, inner, best, not is_open.any())


def _hop_back(problem: Likelihood, trial: Candidates, rows: Ints, pins: Pins) -> None:
    """Bring these rows back to just this side of a jump or an edge, by a hop in one coordinate.

    Where that runs at a slant, the quantity can go on if something else gives way, and the deviance
    has no slope that would show it. The best of many hops is found, and then shortened twice.
    """
    size = trial.coordinates.shape[1]
    every = np.kron(np.eye(size), np.concatenate([-_HOPS, _HOPS])[:, None])
    for block in blocks(len(rows), len(every) * (trial.paths[0].size + size**2)):
        own = rows[block]
        hops, start = np.tile(every, (len(own), 1, 1)), trial.take(own)
        for width in (0.6, 0.04, 0):
            places = np.arange(len(own)).repeat(hops.shape[1])
            new, owners = problem.moved(start, places, hops.reshape(-1, size)), own[places]
            found = measured(problem.ranges, pins.recipes[owners], new, np.arange(len(owners)))[0]
            misses = pins.stiffness[owners] * (found - pins.targets[owners]) ** 2
            best = (new.deviance + misses).reshape(len(own), -1).argmin(axis=1)
            best += hops.shape[1] * np.arange(len(own))
            gains = new.deviance[best] + misses[best] < trial.deviance[own]
            if hops.shape[1] == len(every) and not gains.any():
                break
            trial.put(own[gains], new.take(best[gains]))
            hops = hops.reshape(-1, 1, size)[best] * np.linspace(1 - width, 1, 16)[:, None]


@compiled
def _allowed(
    ranges: Ranges, coordinates: Floats, tangent: Floats, move: Floats, is_wary: Mask
) -> tuple[Floats, Mask]:
    """As much of each move as the stride and the ranges allow, and whether a range stopped it.

    There may be no model at the very end of a range. A *wary* row has met that, and stops short.
    """
    move, is_stopped, step = move.copy(), np.zeros(len(move), np.bool_), np.zeros(tangent.shape[1])
    for row in range(len(move)):
        longest = 0.0
        for i in range(len(step)):
            step[i] = tangent[row, i] * move[row]
        part = shortened(ranges, coordinates[row], step)
        for i in range(len(step)):
            longest, step[i] = max(longest, abs(step[i] * part)), step[i] * part * 1.01
        is_stopped[row] = shortened(ranges, coordinates[row], step) < 1 and longest < STRIDE / 1.02
        move[row] *= part * (0.95 if is_stopped[row] and is_wary[row] else 1.0)
    return move, is_stopped


@compiled
def _heading(
    ranges: Ranges, base: Candidates, slopes: Floats, level: float, damping: float
) -> tuple[Floats, Floats, Floats]:
    """The cheapest step that raises the quantity by 1, its standard error, and the rise after which
    the deviance should be at the level. That is nan if no rise would bring it down so far."""
    rows, size = slopes.shape
    tangent, spread, rise = np.zeros((rows, size)), np.zeros(rows), np.zeros(rows)
    is_pressed, nothing = np.zeros(size, np.bool_), np.zeros(size)
    for row in range(rows):
        here, score, slope = base.coordinates[row], base.score[row], slopes[row]
        others_serve = False
        # A coordinate that the counts press against the end of its range stays, if others serve.
        for i in range(size):
            is_pressed[i] = (
                here[i] <= ranges.least[i] if score[i] > 0 else here[i] >= ranges.most[i]
            )
            others_serve |= not is_pressed[i] and abs(slope[i]) > 1e-6
        for i in range(size):
            is_pressed[i] &= others_serve
        step = direction(ranges, here, base.information[row], damping, nothing, slope, is_pressed)
        variance = dot(step, slope)
        if variance > 0:
            for i in range(size):
                tangent[row, i] = step[i] / variance
            half, spread[row] = dot(step, score), math.sqrt(variance)
            rise[row] = math.sqrt(half * half + variance * (level - base.deviance[row])) - half
    return tangent, spread, rise
