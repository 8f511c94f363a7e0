"""Taking many candidates downhill at once, by the method of Levenberg and Marquardt."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from numeric.curves.compiled import compiled
from numeric.fitting.coordinates import Ranges, shares
from numeric.fitting.likelihood import Candidates, Likelihood
from numeric.fitting.quantities import Recipe, measured
from numeric.protocols import Floats, Ints, Mask

LEAST_DAMPING = 1e-8
#: The longest step in any coordinate.
STRIDE = 2.0
#: The most steps of a descent. A pinned one needs fewer, since the next goes on from it.
_ROUNDS, _PINNED_ROUNDS = 150, 20
#: A candidate that gains less than this in a whole descent has arrived.
_CREEP = 1e-4
#: The parts of a step that are tried. The first `_STRAIGHT` go straight, and the others are bent.
_LENGTHS, _STRAIGHT = (1.0, 1 / 2, 1 / 6, 1 / 30, 1.0, 1 / 3), 4


class Pins(NamedTuple):
    """These hold one quantity of each candidate near a target, as a stiff spring would."""

    recipes: Floats
    targets: Floats
    stiffness: Floats
    #: The deviance that matters. Far from it, a rough descent serves.
    level: float


_NO_PINS = Pins(np.zeros((0, len(Recipe._fields))), np.zeros(0), np.zeros(0), math.nan)


class _Merit(NamedTuple):
    """What is to be made least, with what `direction` needs to lower it."""

    height: Floats
    pull: Floats
    spring: Floats


def descended(
    problem: Likelihood, candidates: Candidates, tolerance: float, pins: Pins = _NO_PINS
) -> Candidates:
    """The candidates, moved in place until no step promises to gain more than `tolerance`.

    Without pins, those that are left far behind the best are given up, and the descent goes on
    for as long as one that is on its way may become the best, or until the limit of work.
    """
    while True:
        before = candidates.deviance.copy()
        is_moving = _descend(problem, candidates, tolerance, pins)
        if pins is not _NO_PINS:
            return candidates
        hoped = 2 * candidates.deviance[is_moving] - before[is_moving]
        if not (hoped < candidates.deviance.min() - _CREEP).any():
            return candidates


@cache
def _holds(count: int, size: int) -> Mask:
    """For each kind of step, the coordinates that it keeps as they are.

    A candidate whose step failed may be at a jump, or at the edge of the values that give a model.
    It tries several shorter steps, and also steps that keep some parameters.
    """
    alone = np.eye(count, size, dtype=bool)
    keeps = np.unique(np.vstack([alone, alone.any(axis=0), alone.any(axis=0) ^ alone]), axis=0)
    return np.vstack([np.zeros((len(_LENGTHS), size), bool), keeps])


def _descend(problem: Likelihood, candidates: Candidates, tolerance: float, pins: Pins) -> Mask:
    """Move the candidates for one descent, and tell which are still moving."""

    def merit(some: Candidates, owners: Ints) -> _Merit:
        if pins is _NO_PINS:
            return _Merit(some.deviance, -some.score, np.zeros(some.score.shape))
        found, slopes = measured(ranges, pins.recipes[owners], some, np.arange(len(owners)))
        return _Merit(*_pinned(some.deviance, some.score, found, slopes, pins, owners))

    (total, size), ranges, is_free = candidates.score.shape, problem.ranges, pins is _NO_PINS
    damping, everyone = np.full(total, 1e-4 if is_free else LEAST_DAMPING), np.arange(total)
    # How many kinds of step each candidate tries next.
    tries, holds = np.isfinite(candidates.deviance).astype(int), _holds(len(problem.names), size)
    for turn in range(_ROUNDS if is_free else _PINNED_ROUNDS):
        old = merit(candidates, everyone)
        owners, kinds, steps = _proposed(
            ranges, candidates, old, tries, damping, holds, tolerance, pins.level, turn
        )
        if not len(owners):
            return tries < 0
        if is_free and tries[best := candidates.deviance.argmin()]:
            problem.check_escape(candidates.values[best, 0])
        new, heights = problem.moved(candidates, owners, steps), old.height[owners]
        side, steps = _corrected(ranges, new, reached := merit(new, owners), heights, kinds, holds)
        if len(side):
            new.put(side, problem.moved(new, side, steps))
            reached = merit(new, owners)
        wins = _judged(
            owners, kinds, heights - reached.height, tolerance, tries, damping, len(holds)
        )
        candidates.put(owners[wins], new.take(wins))
    return tries > 0


@compiled
def _pinned(
    deviance: Floats, score: Floats, found: Floats, slopes: Floats, pins: Pins, owners: Ints
) -> tuple[Floats, Floats, Floats]:
    height, pull = deviance.copy(), score.copy()
    for row in range(len(owners)):
        miss, stiffness = found[row] - pins.targets[owners[row]], pins.stiffness[owners[row]]
        height[row] += stiffness * miss * miss
        for i in range(score.shape[1]):
            pull[row, i] = -score[row, i] - miss * stiffness * slopes[row, i]
            slopes[row, i] *= math.sqrt(stiffness)
    return height, pull, slopes


@compiled
def _proposed(
    ranges: Ranges,
    old: Candidates,
    merit: _Merit,
    tries: Ints,
    damping: Floats,
    holds: Mask,
    tolerance: float,
    level: float,
    turn: int,
) -> tuple[Ints, Ints, Floats]:
    """The steps that are worth trying, each after its candidate and its kind."""
    most, count, best = len(tries) * len(holds), 0, math.inf
    owners, kinds = np.zeros(most, np.int64), np.zeros(most, np.int64)
    steps = np.zeros((most, holds.shape[1]))
    for row in range(len(tries)):
        best = min(best, old.deviance[row])
    for row in range(len(tries)):
        here, height, pull = old.coordinates[row], merit.height[row], merit.pull[row]
        for kind in range(tries[row]):
            is_whole = kind < len(_LENGTHS)
            own = damping[row] if is_whole else min(damping[row], 1e-3)
            step = direction(
                ranges, here, old.information[row], own, merit.spring[row], pull, holds[kind]
            )
            promise, length = dot(step, pull), _LENGTHS[kind] if is_whole else 1.0
            if not math.isnan(level):
                is_worth = promise > abs(height - level) / 30
            else:
                is_worth = turn < 2 or (
                    promise > (height - best) / 1000
                    and height - promise * 30 / turn < 1.5 * best + 50
                )
            if not (is_worth and promise > tolerance):
                continue
            if is_whole and kind >= _STRAIGHT:
                bend(ranges, here, step, length)
                length = 1.0
            else:
                length *= shortened(ranges, here, step)
            for i in range(len(step)):
                steps[count, i] = length * step[i]
            owners[count], kinds[count], count = row, kind, count + 1
        if not count or owners[count - 1] != row:
            tries[row] = 0
    return owners[:count], kinds[:count], steps[:count]


@compiled
def _corrected(
    ranges: Ranges, new: Candidates, merit: _Merit, heights: Floats, kinds: Ints, holds: Mask
) -> tuple[Ints, Floats]:
    """A long step along a curved valley ends on its side. A short one leads back to the floor."""
    rows, steps, count = np.zeros(len(kinds), np.int64), np.zeros(merit.pull.shape), 0
    for row in range(len(kinds)):
        if kinds[row] < len(_LENGTHS) and heights[row] < merit.height[row] < math.inf:
            here, pull = new.coordinates[row], merit.pull[row]
            step = direction(
                ranges, here, new.information[row], 1e-3, merit.spring[row], pull, holds[0]
            )
            part = shortened(ranges, here, step)
            if merit.height[row] - 1.2 * part * dot(step, pull) < heights[row]:
                for i in range(len(step)):
                    steps[count, i] = part * step[i]
                rows[count], count = row, count + 1
    return rows[:count], steps[:count]


@compiled
def _judged(
    owners: Ints,
    kinds: Ints,
    gains: Floats,
    tolerance: float,
    tries: Ints,
    damping: Floats,
    most: int,
) -> Ints:
    """The best step of each candidate, if it gains. `tries` and `damping` are set for the next."""
    wins, count, first = np.zeros(len(owners), np.int64), 0, 0
    while first < len(owners):
        row, best, has_failed = owners[first], first, not (kinds[first] == 0 and gains[first] > 0)
        while first < len(owners) and owners[first] == row:
            best, first = first if gains[first] > gains[best] else best, first + 1
        if gains[best] > 0:
            wins[count], count = best, count + 1
        # While a bent step does best, the valley is curved, and the next step is bent too.
        is_bent, has_gained = kinds[best] == _STRAIGHT, gains[best] > tolerance
        if (has_failed or is_bent) and not (is_bent and has_gained):
            damping[row] = max(damping[row] * (3 if has_gained else 30), 1e-7)
        else:
            damping[row] = max(damping[row] / 10, LEAST_DAMPING)
        tries[row] = 0 if damping[row] >= 1e6 else most if has_failed or is_bent else 1
    return wins[:count]


@compiled
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@compiled
def direction(
    ranges: Ranges,
    coordinates: Floats,
    information: Floats,
    damping: float,
    spring: Floats,
    pull: Floats,
    held: Mask,
) -> Floats:
    """The solution of matrix·step = pull, among steps that leave no range and keep what is held.

    The matrix is the damped information, with the outer square of `spring` added.
    """
    size, held, step = len(pull), held.copy(), pull.copy()
    matrix, is_solved = np.zeros((size, size)), False
    while True:
        leaves = False
        for i in range(size):
            is_low = coordinates[i] <= ranges.least[i] + 1e-12
            is_high = coordinates[i] >= ranges.most[i] - 1e-12
            if not held[i] and ((is_low and step[i] < 0) or (is_high and step[i] > 0)):
                held[i] = leaves = True
        if is_solved and not leaves:
            return step
        for i in range(size):
            for j in range(i + 1):
                matrix[i, j] = (
                    0.0 if held[i] or held[j] else information[i, j] + spring[i] * spring[j]
                )
            # Rounding can lose the damping beside a stiff pin, and leave the matrix singular.
            matrix[i, i] += 1e-14 * matrix[i, i] + damping * (1 + information[i, i])
            step[i] = 0.0 if held[i] else pull[i]
        # The shares are eliminated first, since no row of the counts depends on two of them.
        for i in range(size - 1, 0, -1):
            for j in range(i):
                factor = matrix[i, j] / matrix[i, i]
                if factor:
                    step[j] -= factor * step[i]
                    for k in range(j + 1):
                        matrix[j, k] -= factor * matrix[i, k]
        for i in range(size):
            for j in range(i):
                step[i] -= matrix[i, j] * step[j]
            step[i] /= matrix[i, i]
        is_solved = True


@compiled
def shortened(ranges: Ranges, coordinates: Floats, step: Floats) -> float:
    """The part of a step that is within the stride and within the ranges."""
    part = 1.0
    for i in range(len(step)):
        room = ranges.most[i] - coordinates[i] if step[i] > 0 else coordinates[i] - ranges.least[i]
        if step[i]:
            part = min(part, min(room, STRIDE) / abs(step[i]))
    return max(part, 0.0)


@compiled
def bend(ranges: Ranges, coordinates: Floats, step: Floats, length: float) -> None:
    """Make a step straight in the log-odds of each bounded range, but let it set out in the same
    direction. It then follows a valley along which a product of small chances stays the same.

    It is cut to the stride in those log-odds, which have no end, and then to its part `length`.
    """
    parts, longest = np.zeros(len(step)), STRIDE
    for i in range(len(step)):
        if i < len(ranges.low) and ranges.is_bounded[i] and 0 < coordinates[i] < ranges.most[i]:
            parts[i] = coordinates[i] / ranges.most[i]
            step[i] /= coordinates[i] * (1 - parts[i])
        longest = max(longest, abs(step[i]))
    for i in range(len(step)):
        step[i] *= length * STRIDE / longest
        if parts[i]:
            odds = math.log(parts[i] / (1 - parts[i])) + step[i]
            step[i] = ranges.most[i] * shares(odds)[0] - coordinates[i]
