"""Applying a curve again and again, in compiled code where that is worth loading the compiler."""

from __future__ import annotations

import numpy as np

from numeric.curves.curve import BLUR, FLOOR, SKEW, SLOW, TINY, Curve, Loop
from numeric.iteration import Stepper, step_rows
from numeric.protocols import Floats, Ints, Mask

#: What one call into NumPy costs, in evaluations of a map.
_OVERHEAD = 200
#: The steps at each point, and the generations, that repay a search for traps.
_WORTH_TRAPS, _WORTH_A_LEAP = 1_000, 16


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


class CurveStepper(Stepper):
    """This makes a curve ready for about `rows` orbits of so many generations."""

    width = 1

    def __init__(self, curve: Curve, rows: int, generations: int) -> None:
        self.curve = curve.for_work(rows * generations)
        self._loop = self.curve.loop() if (rows + _OVERHEAD) * generations > 150_000 else None
        super().__init__(self.curve.step)

    def advance(
        self, at: Ints, states: Floats, generations: int, slow: Mask | None = None
    ) -> Floats:
        """The states after so many generations. Orbits whose first step `are_slow` are marked in
        `slow`, but for those that start in a trap."""
        if self._loop is None or not generations:
            if slow is not None:
                slow[:] = are_slow(states, self.advance(at, states, 1))
            return super().advance(at, states, generations)
        x, y = (np.array(column) for column in states.T)
        _compiled(self._loop, at, x, y, generations, np.empty((0, 0)), slow)
        return np.column_stack([x, y])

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
        x, y = (np.array(column) for column in states.T)
        path = np.empty((len(at), generations + 1))
        path[:, 0] = x
        if len(at) == 1 and not self._loop.switches:
            from numeric.curves.compiled import follow

            follow(self._loop.table[at[0]], x[0], y[0], path[0])
        else:
            _compiled(self._loop, at, x, y, generations, path)
        return path.T[:, :, None]


def _compiled(
    loop: Loop,
    at: Ints,
    x: Floats,
    y: Floats,
    generations: int,
    path: Floats,
    slow: Mask | None = None,
) -> None:
    from numeric.curves.compiled import advance

    traps = np.empty((0, 0, 0))
    is_long = generations >= max(_WORTH_A_LEAP, _WORTH_TRAPS * len(loop.table) / max(len(at), 1))
    if loop.switches and is_long and not path.size:
        from numeric.curves.traps import find_traps

        traps = find_traps(*loop)
    if generations:
        slow = np.zeros(len(at), bool) if slow is None else slow
        advance(*loop, traps, np.ascontiguousarray(at, int), x, y, generations, path, slow)
