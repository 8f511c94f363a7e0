"""Applying any map again and again, to as many states at a time as fit in the cache."""

from collections.abc import Callable

import numpy as np

from numeric.protocols import Floats, Ints

#: From the parameter point of each state, and the states, to the next generation.
Step = Callable[[Ints, Floats], Floats]

#: How many terms are held at once.
BLOCK = 1 << 17
#: An orbit whose shares each move by less than this part of themselves has stopped.
STILL = 2.0**-51
#: The longest cycle that is looked for along an orbit.
MAX_PERIOD = 256


def blocks(rows: int, width: int) -> list[slice]:
    """Runs of rows that are small enough to hold, if each row has `width` terms."""
    size = max(1, BLOCK // width)
    return [slice(start, start + size) for start in range(0, rows, size)]


def step_rows(step: Step, at: Ints, states: Floats) -> Floats:
    after = np.empty(states.shape)
    for rows in blocks(len(at), 4 * states.shape[1]):
        after[rows] = step(at[rows], states[rows])
    return after


class Stepper:
    """This follows orbits in plain floats, and makes no check of their rounding."""

    #: How many of the shares a trace keeps. None stands for all of them.
    width: int | None = None

    def __init__(self, step: Step) -> None:
        self.step = step

    def advance(self, at: Ints, states: Floats, generations: int) -> Floats:
        """The states after so many generations."""
        return self._run(at, states, generations, None)

    def trace(self, at: Ints, states: Floats, generations: int) -> Floats:
        """The shares in generations 0, 1, ..., along a first axis."""
        path = np.empty((generations + 1, *states[:, : self.width].shape))
        path[0] = states[:, : self.width]
        self._run(at, states, generations, path[1:])
        return path

    def _run(self, at: Ints, states: Floats, count: int, path: Floats | None) -> Floats:
        states, moving = np.array(states), np.arange(len(at))
        for generation in range(count):
            before = states[moving]
            states[moving] = after = step_rows(self.step, at[moving], before)
            moving = moving[(np.abs(after - before) > STILL * after).any(axis=1)]
            if path is not None:
                last = generation + 1 if len(moving) else count
                path[generation:last] = states[:, : self.width]
            if not len(moving):
                break
        return states
