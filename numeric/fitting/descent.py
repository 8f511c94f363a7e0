"""Taking many candidates downhill at once, by the method of Levenberg and Marquardt."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from numeric.fitting.likelihood import Candidates, Likelihood
from numeric.protocols import Floats, Ints, Mask

LEAST_DAMPING = 1e-8
#: The longest step in any coordinate.
STRIDE = 2.0
#: The most steps of a descent. A pinned one needs fewer, since the next goes on from it.
_ROUNDS, _PINNED_ROUNDS = 150, 20
#: A candidate that gains less than this in a whole descent has arrived.
_CREEP = 1e-4
#: The parts of a step that are tried. The first `_STRAIGHT` go straight, and the others are bent.
_LENGTHS, _STRAIGHT = (1, 1 / 2, 1 / 6, 1 / 30, 1, 1 / 3), 4


class Pins(NamedTuple):
    """These hold one quantity of each candidate near a target, as a stiff spring would."""

    #: The quantities of some candidates, which have these rows, and their gradients.
    measure: Callable[[Candidates, Ints], tuple[Floats, Floats]]
    rows: Ints
    targets: Floats
    stiffness: Floats
    #: The deviance that matters. Far from it, a rough descent serves.
    level: float


def damped(information: Floats, damping: Floats) -> Floats:
    return np.asarray(
        information + np.eye(information.shape[1]) * damping[:, None, None] * (1 + information)
    )


def direction(
    problem: Likelihood, coordinates: Floats, matrix: Floats, pull: Floats, held: Mask
) -> Floats:
    """The solution of matrix·step = pull, among steps that leave no range and keep what is held."""
    is_low, is_high = coordinates <= problem.least + 1e-12, coordinates >= problem.most - 1e-12
    held = held | is_low & (pull < 0) | is_high & (pull > 0)
    # Rounding can lose the damping beside a stiff pin, which would leave the matrix singular.
    matrix = matrix * (1 + 1e-14 * np.eye(pull.shape[1]))
    while True:
        own = np.where(held[:, None] | held[:, :, None], np.eye(pull.shape[1]), matrix)
        step = np.linalg.solve(own, np.where(held, 0, pull)[..., None])[..., 0]
        if not (leaves := is_low & (step < 0) | is_high & (step > 0)).any():
            return np.asarray(step)
        held = held | leaves


def shortened(problem: Likelihood, coordinates: Floats, step: Floats) -> Floats:
    """The part of each step that is within the stride and within the ranges."""
    room = np.where(step > 0, problem.most - coordinates, coordinates - problem.least)
    parts = np.minimum(room, STRIDE) / np.maximum(abs(step), 1e-300)
    return np.asarray(np.where(step == 0, 1, parts).min(axis=1).clip(0, 1))


def bent(problem: Likelihood, coordinates: Floats, step: Floats, lengths: Floats) -> Floats:
    """Steps that set out in the same direction, and are straight in the log-odds of each bounded
    range. They follow a valley along which a product of small chances stays the same.

    Each is cut to the stride in those log-odds, which have no end, and then to its part `lengths`.
    """
    width = np.full(step.shape[1], np.nan)
    width[: len(problem.names)] = np.where(problem.scales.is_bounded, problem.scales.most, np.nan)
    part = coordinates / width
    is_inner = part * (1 - part) > 0
    rise = step / np.where(is_inner, coordinates * (1 - part), 1)
    rise *= (lengths / np.maximum(abs(rise).max(axis=1) / STRIDE, 1))[:, None]
    return np.where(is_inner, width * expit(logit(part) + rise) - coordinates, rise)


def descended(
    problem: Likelihood, candidates: Candidates, tolerance: float, pins: Pins | None = None
) -> Candidates:
    """The candidates, moved in place until no step promises to gain more than `tolerance`.

    Without pins, those that are left far behind the best are given up, and the descent goes on
    for as long as one that is on its way may become the best, or until the limit of work.
    """
    while True:
        before = candidates.deviance.copy()
        rows = _descend(problem, candidates, tolerance, pins)
        reached = candidates.deviance[rows]
        hoped = reached - (before[rows] - reached)
        if pins is not None or not (hoped < candidates.deviance.min() - _CREEP).any():
            return candidates


def _descend(
    problem: Likelihood, candidates: Candidates, tolerance: float, pins: Pins | None
) -> Ints:
    """Move the candidates for one descent, and give the rows of those that are still moving."""

    def merit(some: Candidates, rows: Ints) -> tuple[Floats, Floats, Floats]:
        """What is to be made least, its score, and what the pins add to the information."""
        if pins is None:
            return some.deviance, some.score, np.zeros(some.information.shape)
        quantity, slope = pins.measure(some, pins.rows[rows])
        miss, stiffness = quantity - pins.targets[rows], pins.stiffness[rows]
        pull = stiffness[:, None] * slope
        height = np.where(np.isfinite(some.deviance), some.deviance + stiffness * miss**2, np.inf)
        return height, some.score + miss[:, None] * pull, pull[:, None] * slope[:, :, None]

    (total, size), count = candidates.score.shape, len(problem.names)
    damping = np.full(total, 1e-4 if pins is None else LEAST_DAMPING)
    rows, has_failed = np.flatnonzero(np.isfinite(candidates.deviance)), np.zeros(total, bool)
    # A candidate whose step failed may be at a jump, or at the edge of the values that give a
    # model. It tries several shorter steps, and also steps that keep some parameters as they are.
    alone = np.eye(count, size, dtype=bool)
    keeps = np.unique(np.vstack([alone, alone.any(axis=0), alone.any(axis=0) ^ alone]), axis=0)
    holds = np.vstack([np.zeros((len(_LENGTHS), size), bool), keeps])
    lengths = np.concatenate([_LENGTHS, np.ones(len(keeps))])
    for turn in range(_ROUNDS if pins is None else _PINNED_ROUNDS):
        place, kind = np.nonzero(has_failed[rows, None] | (np.arange(len(holds)) == 0))
        owners = rows[place]
        old = candidates.take(owners)
        height, score, springs = merit(old, owners)
        own = np.where(kind < len(_LENGTHS), damping[owners], np.minimum(damping[owners], 1e-3))
        matrix = damped(old.information, own) + springs
        step = direction(problem, old.coordinates, matrix, -score, holds[kind])
        promise = -(step * score).sum(axis=1)
        is_tried = promise > tolerance
        if pins is not None:
            is_tried &= promise > abs(height - pins.level) / 30
        elif turn >= 2:
            best = candidates.deviance.min()
            is_tried &= promise > (height - best) / 1000
            is_tried &= height - promise * 30 / turn < 1.5 * best + 50
        if not is_tried.any():
            return rows[:0]
        is_bent = (kind >= _STRAIGHT) & (kind < len(_LENGTHS))
        curved = bent(problem, old.coordinates[is_bent], step[is_bent], lengths[kind[is_bent]])
        step *= (lengths[kind] * shortened(problem, old.coordinates, step))[:, None]
        step[is_bent] = curved
        owners, height, kind = owners[is_tried], height[is_tried], kind[is_tried]
        new = problem.moved(old.take(is_tried), step[is_tried])
        reached, score, springs = merit(new, owners)
        # A long step along a curved valley ends on its side. A short one leads back to the floor.
        if len(
            side := np.flatnonzero(
                (kind < len(_LENGTHS)) & (reached > height) & np.isfinite(reached)
            )
        ):
            off = new.take(side)
            matrix = damped(off.information, np.full(len(side), 1e-3)) + springs[side]
            step = direction(problem, off.coordinates, matrix, -score[side], holds[0])
            step *= shortened(problem, off.coordinates, step)[:, None]
            if (helps := reached[side] + 1.2 * (step * score[side]).sum(1) < height[side]).any():
                new.put(side[helps], problem.moved(off.take(helps), step[helps]))
                reached = merit(new, owners)[0]
        gain = height - reached
        order = np.lexsort((-gain, owners))
        rows, firsts = np.unique(owners[order], return_index=True)
        chosen = order[firsts]
        wins = chosen[gain[chosen] > 0]
        candidates.put(owners[wins], new.take(wins))
        has_failed[rows] = True
        has_failed[owners[(kind == 0) & (gain > 0)]] = False
        # While a bent step does best, the valley is curved, and the next step is bent too.
        has_failed[rows[kind[chosen] == _STRAIGHT]] = True
        raised = np.maximum(damping[rows] * np.where(gain[chosen] > tolerance, 3, 30), 1e-7)
        is_full = (kind[chosen] == _STRAIGHT) & (gain[chosen] > tolerance)
        eased = np.maximum(damping[rows] / 10, LEAST_DAMPING)
        damping[rows] = np.where(has_failed[rows] & ~is_full, raised, eased)
        rows = rows[damping[rows] < 1e6]
    return rows
