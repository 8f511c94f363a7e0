"""Following the orbits of a curve, and finding those that rounding or underflow has led astray.

The steps are taken in compiled code where that is worth loading the compiler. Two other orbits are
pushed to either side of an orbit by the error of each step. It is *blurred* once they have come
apart. It is then followed in the model's own arithmetic, where that is affordable.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from numeric.curves.curve import BLUR, FLOOR, SKEW, SLOW, TINY, Curve, Leg
from numeric.curves.sparing import is_sparing, spend
from numeric.curves.tally import Jump
from numeric.iteration import Stepper, step_rows
from numeric.protocols import Floats, Ints, Mask
from numeric.shares import Starts

#: What one call into NumPy costs, in evaluations of a map.
_OVERHEAD = 200
#: The steps at each point, and the generations, that repay a search for traps.
_WORTH_TRAPS, _WORTH_A_LEAP = 1_000, 16
#: Exact fractions are kept for so many generations, and up to this denominator.
_EXACT_STEPS, _EXACT_SIZE = 8, 10**20
#: A slow start is harmless unless the orbit could stretch its error by this factor.
_HARMLESS = 1e3


def are_slow(before: Floats, after: Floats) -> Mask:
    """Whether a step is so short that its length may owe much to rounding."""
    return np.asarray((np.abs(after - before) <= SLOW * before + FLOOR / SLOW).all(axis=1))


def pushed_apart(sides: Floats, error: float) -> Floats:
    """A state below and one above the two that `sides[:, row]` holds, by the error of a step."""
    (low, least), (high, most) = sides.min(axis=0).T, sides.max(axis=0).T
    below = low * (1 - error * most) - FLOOR, most * (1 + error * low) + FLOOR
    above = high * (1 + SKEW * error * least) + FLOOR, least * (1 - SKEW * error * high) - FLOOR
    return np.array([below, above]).swapaxes(1, 2).clip(0, 1)


def are_blurred(sides: Floats) -> Mask:
    """Whether the two states `sides[:, row]` leave the share between them in doubt."""
    one, other = sides[:, :, 0]
    return np.asarray(~(np.abs(one - other) <= BLUR * np.minimum(one, other) + TINY))


def _counted(curve: Curve, terms: float, at: Ints, states: Floats) -> Floats:
    spend(terms * (len(at) + _OVERHEAD))
    return curve.step(at, states)


class CurveStepper(Stepper):
    """This makes a curve ready for about `rows` orbits of so many generations."""

    width = 1

    def __init__(self, curve: Curve, rows: int, generations: int) -> None:
        self.curve = curve.for_work(rows * generations)
        self._loop = self.curve.kept_loop if (rows + _OVERHEAD) * generations > 150_000 else None
        super().__init__(self.curve.step)
        if self._loop is not None and is_sparing():
            terms = self._loop.table.shape[1] + 10
            self.step, self._loop = partial(_counted, self.curve, terms), None

    def advance(
        self, at: Ints, states: Floats, generations: int, slow: Mask | None = None
    ) -> Floats:
        """The states after so many generations. Orbits whose first step `are_slow` are marked in
        `slow`, but for those that start in a trap."""
        if self._loop is None or not generations:
            if slow is not None:
                slow[:] = are_slow(states, self.advance(at, states, 1))
            return super().advance(at, states, generations)
        return self._compiled(at, states, generations, np.empty((0, 0)), slow)

    def blurs(self, at: Ints, states: Floats, generations: int) -> Ints:
        """The first generation in which each orbit of two grammars is in doubt, or else 0.

        Every step is taken to err as much as it may. Each orbit is held between two others.
        Once these lie within an earlier pair, they stay so.
        """
        error = self.curve.accuracy
        if self._loop is not None:
            from numeric.curves.compiled import blurs

            x, y = (np.array(column) for column in states.T)
            return blurs(*self._loop, np.ascontiguousarray(at, int), x, y, generations, error)
        blurred, going = np.zeros(len(at), int), np.arange(len(at))
        sides = earlier = np.array([states, states])
        for generation in range(1, generations + 1):
            pushed = pushed_apart(sides, error).reshape(-1, 2)
            sides = step_rows(self.step, np.tile(at[going], 2), pushed).reshape(2, -1, 2)
            blurred[going], sides = generation * are_blurred(sides), np.sort(sides, axis=0)
            is_held = ((earlier[0] <= sides[0]) & (sides[1] <= earlier[1])).all(axis=1)
            if not generation & (generation - 1):
                earlier = sides
            kept = ~is_held & (blurred[going] == 0)
            going, sides, earlier = going[kept], sides[:, kept], earlier[:, kept]
            if not len(going):
                break
        return blurred

    def trace(self, at: Ints, states: Floats, generations: int) -> Floats:
        if self._loop is None:
            return super().trace(at, states, generations)
        path = np.empty((len(at), generations + 1))
        path[:, 0] = states[:, 0]
        if len(at) == 1 and not self._loop.switches:
            from numeric.curves.compiled import follow

            follow(self._loop.table[at[0]], states[0, 0], states[0, 1], path[0])
        elif generations:
            self._compiled(at, states, generations, path, None)
        return path.T[:, :, None]

    def _compiled(
        self, at: Ints, states: Floats, count: int, path: Floats, slow: Mask | None
    ) -> Floats:
        from numeric.curves.compiled import advance

        assert self._loop is not None
        (table, K), traps = self._loop, np.empty((0, 0, 0))
        if K and count >= _WORTH_A_LEAP and not path.size:
            is_long = count * np.bincount(at, minlength=len(table)) >= _WORTH_TRAPS
            if is_long.any():
                from numeric.curves.traps import find_traps

                found = find_traps(table[is_long], K)
                traps = np.zeros((len(table), *found.shape[1:]))
                traps[is_long] = found
        x, y = (np.array(column) for column in states.T)
        slow = np.zeros(len(at), bool) if slow is None else slow
        advance(table, K, traps, np.ascontiguousarray(at, int), x, y, count, path, slow)
        return np.column_stack([x, y])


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
