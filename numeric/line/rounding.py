"""Finding the orbits that rounding or underflow has led astray, and following them again.

Two other orbits are pushed to either side of an orbit by the error of each step. It is *blurred*
once they have come apart. It is then followed in the model's own arithmetic, where that is
affordable.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from numeric.curves.curve import Curve, Leg
from numeric.curves.jumps import Jump
from numeric.line.stepping import CurveStepper
from numeric.protocols import Floats, Ints, Mask
from numeric.shares import Starts

#: Exact fractions are kept for so many generations, and up to this denominator.
_EXACT_STEPS, _EXACT_SIZE = 8, 10**20
#: A slow start is harmless unless the orbit could stretch its error by this factor.
_HARMLESS = 1e3


def on_fixed_end(curve: Curve, at: Ints, states: Floats, starts: Starts) -> Mask:
    """Which orbits start at 0 or 1, and stay exactly there."""
    stays, whole = np.zeros(len(at), bool), ~starts.are_rounded(states)
    for end in (0, 1):
        if (there := whole & (states[:, end] == 0)).any():
            stays[there] = ~curve.leaks(at[there], end)
    return stays


def exact_cycle(leg: Leg, share: Fraction | None) -> tuple[list[Fraction], int]:
    """The beginning of an orbit in fractions, and the period with which it then repeats, or 0."""
    path: list[Fraction] = []
    while share is not None and len(path) < _EXACT_STEPS:
        if share in path:
            return path, len(path) - path.index(share)
        path.append(share)
        if share.denominator > _EXACT_SIZE and not isinstance(leg.curve, Jump):
            break
        share = leg.curve.image(leg.at, share)
    return path, 0


def followed(legs: Sequence[Leg], share: Fraction | None, generations: Ints) -> Floats | None:
    """The true states in these ascending generations, or None if they are out of reach.

    There is one leg for each generation, or one for them all.
    """
    if share is None:
        return None
    path, period = exact_cycle(legs[0], share) if len(legs) == 1 else ([], 0)
    if period or len(path) > generations[-1]:
        first, states = len(path) - period, np.array([(x, 1 - x) for x in path], float)
        repeated = first + (generations - first) % max(period, 1)
        return np.asarray(states[np.where(generations < first, generations, repeated)])
    referee = legs[0].curve.referee
    found = None if referee is None else referee.follow(legs, share, int(generations[-1]))
    return None if found is None else found[np.minimum(generations, len(found) - 1)]


def astray(
    stepper: CurveStepper, at: Ints, states: Floats, generations: int, starts: Starts, slow: Mask
) -> Ints:
    """The first generation in which each orbit from `states` cannot be trusted, or else 0.

    An orbit of a rising map never lands beside a point that repels it. So it can go astray only if
    it starts beside one, and then its first step is `slow`.
    """
    curve = stepper.curve
    if isinstance(curve, Jump) or not generations:
        return np.asarray(starts.are_rounded(states) & (generations > 0), int)
    suspects = ~curve.rising[at] if not curve.rising.all() else np.zeros(len(at), bool)
    if len(rows := np.flatnonzero(slow & ~suspects)):
        stretch = _stretch(stepper, at[rows], states[rows])
        suspects[rows] = ~(stretch <= _HARMLESS ** (1 / generations))
    if len(rows := np.flatnonzero(suspects & slow)):
        suspects[rows] = ~on_fixed_end(curve, at[rows], states[rows], starts)
    doubted = np.zeros(len(at), int)
    if len(rows := np.flatnonzero(suspects)):
        doubted[rows] = stepper.blurs(at[rows], states[rows], generations)
    return doubted


def _stretch(stepper: CurveStepper, at: Ints, states: Floats) -> Floats:
    """The slope beside states that hardly move, from one more step."""
    rows, smaller = np.arange(len(at)), states.argmin(axis=1)
    push, beside = 1e-3 * states[rows, smaller] + 1e-280, np.array(states)
    beside[rows, smaller] += push
    beside[rows, 1 - smaller] -= push
    return np.asarray((stepper.advance(at, beside, 1) - states)[rows, smaller] / push)
