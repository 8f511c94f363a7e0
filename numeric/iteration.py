"""Applying a map again and again, in compiled code where that is worth loading the compiler."""

from __future__ import annotations

import numpy as np

from numeric.kernels.binomial import blocks
from numeric.kernels.curve import STILL, Curve, Loop
from numeric.protocols import Floats, Ints, SimplexKernel

#: What one call into NumPy costs, in evaluations of a map.
_OVERHEAD = 200
#: The steps at each point, and the generations, that repay a search for traps.
_WORTH_TRAPS, _WORTH_A_LEAP = 1_000, 16


def step_rows(kernel: Curve | SimplexKernel, at: Ints, states: Floats) -> Floats:
    after = np.empty(states.shape)
    for rows in blocks(len(at), 4 * states.shape[1]):
        after[rows] = kernel.step(at[rows], states[rows])
    return after


class Stepper:
    """One kernel, made ready for about `rows` orbits of so many generations."""

    def __init__(self, kernel: Curve | SimplexKernel, rows: int, generations: int) -> None:
        self.kernel, self._loop = kernel, None
        if isinstance(kernel, Curve):
            self.kernel = kernel.for_work(rows * generations)
            if (rows + _OVERHEAD) * generations > 150_000:
                self._loop = self.kernel.loop()

    def advance(self, at: Ints, states: Floats, generations: int) -> Floats:
        """The states after so many generations."""
        if self._loop is None:
            return self._interpreted(at, states, generations, None)
        x, y = (np.array(column) for column in states.T)
        _compiled(self._loop, at, x, y, generations, np.empty((0, 0)))
        return np.column_stack([x, y])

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


def _compiled(loop: Loop, at: Ints, x: Floats, y: Floats, generations: int, path: Floats) -> None:
    from numeric.kernels.compiled import advance

    traps = np.empty((0, 0, 0))
    is_long = generations >= max(_WORTH_A_LEAP, _WORTH_TRAPS * len(loop.table) / max(len(at), 1))
    if loop.switches and is_long and not path.size:
        from numeric.kernels.traps import find_traps

        traps = find_traps(*loop)
    if generations:
        advance(*loop, traps, np.ascontiguousarray(at, int), x, y, generations, path)
