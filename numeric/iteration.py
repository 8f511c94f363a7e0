"""Applying a map again and again, in compiled code where that is worth loading the compiler."""

from __future__ import annotations

import numpy as np

from numeric.kernels.binomial import blocks
from numeric.kernels.curve import BLUR, FLOOR, SKEW, SLOW, STILL, TINY, Curve, Loop
from numeric.protocols import Floats, Ints, Mask, SimplexKernel

#: What one call into NumPy costs, in evaluations of a map.
_OVERHEAD = 200
#: The steps at each point, and the generations, that repay a search for traps.
_WORTH_TRAPS, _WORTH_A_LEAP = 1_000, 16


def step_rows(kernel: Curve | SimplexKernel, at: Ints, states: Floats) -> Floats:
    after = np.empty(states.shape)
    for rows in blocks(len(at), 4 * states.shape[1]):
        after[rows] = kernel.step(at[rows], states[rows])
    return after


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


class Stepper:
    """One kernel, made ready for about `rows` orbits of so many generations."""

    def __init__(self, kernel: Curve | SimplexKernel, rows: int, generations: int) -> None:
        self.kernel, self._loop = kernel, None
        if isinstance(kernel, Curve):
            self.kernel = kernel.for_work(rows * generations)
            if (rows + _OVERHEAD) * generations > 150_000:
                self._loop = self.kernel.loop()

    def advance(
        self, at: Ints, states: Floats, generations: int, slow: Mask | None = None
    ) -> Floats:
        """The states after so many generations. Orbits whose first step `are_slow` are marked in
        `slow`, but for those that start in a trap."""
        if self._loop is None or not generations:
            if slow is not None:
                slow[:] = are_slow(states, self.advance(at, states, 1))
            return self._interpreted(at, states, generations, None)
        x, y = (np.array(column) for column in states.T)
        _compiled(self._loop, at, x, y, generations, np.empty((0, 0)), slow)
        return np.column_stack([x, y])

    def blurs(self, at: Ints, states: Floats, generations: int) -> Ints:
        """The first generation in which each orbit of two grammars is in doubt, or else 0.

        Every step is taken to err as much as it may. Each orbit is held between two others.
        Once these lie within an earlier pair, they stay so.
        """
        assert isinstance(self.kernel, Curve)
        error = self.kernel.accuracy
        if self._loop is not None:
            from numeric.kernels.compiled import blurs

            x, y = (np.array(column) for column in states.T)
            return blurs(*self._loop, np.ascontiguousarray(at, int), x, y, generations, error)
        blurred, going = np.zeros(len(at), int), np.arange(len(at))
        sides = earlier = np.array([states, states])
        for generation in range(1, generations + 1):
            pushed = pushed_apart(sides, error).reshape(-1, 2)
            sides = step_rows(self.kernel, np.tile(at[going], 2), pushed).reshape(2, -1, 2)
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
        """The shares in generations 0, 1, ..., along a first axis. Two grammars take one column."""
        width = 1 if states.shape[1] == 2 else states.shape[1]
        if self._loop is None:
            path = np.empty((generations + 1, len(at), width))
            path[0] = states[:, :width]
            self._interpreted(at, states, generations, path[1:])
            return path
        x, y = (np.array(column) for column in states.T)
        path = np.empty((len(at), generations + 1))
        path[:, 0] = x
        if len(at) == 1 and not self._loop.switches:
            from numeric.kernels.compiled import follow

            follow(self._loop.table[at[0]], x[0], y[0], path[0])
        else:
            _compiled(self._loop, at, x, y, generations, path)
        return path.T[:, :, None]

    def _interpreted(self, at: Ints, states: Floats, count: int, path: Floats | None) -> Floats:
        states, moving = np.array(states), np.arange(len(at))
        for generation in range(count):
            before = states[moving]
            states[moving] = after = step_rows(self.kernel, at[moving], before)
            moving = moving[(np.abs(after - before) > STILL * after).any(axis=1)]
            if path is not None:
                path[generation : generation + 1 if len(moving) else count] = states[
                    :, : path.shape[2]
                ]
            if not len(moving):
                break
        return states


def _compiled(
    loop: Loop,
    at: Ints,
    x: Floats,
    y: Floats,
    generations: int,
    path: Floats,
    slow: Mask | None = None,
) -> None:
    from numeric.kernels.compiled import advance

    traps = np.empty((0, 0, 0))
    is_long = generations >= max(_WORTH_A_LEAP, _WORTH_TRAPS * len(loop.table) / max(len(at), 1))
    if loop.switches and is_long and not path.size:
        from numeric.kernels.traps import find_traps

        traps = find_traps(*loop)
    if generations:
        slow = np.zeros(len(at), bool) if slow is None else slow
        advance(*loop, traps, np.ascontiguousarray(at, int), x, y, generations, path, slow)
