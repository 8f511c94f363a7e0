"""Telling whether rounding or underflow has chosen an orbit's course.

Beside each orbit runs a twin, which is pushed in every generation by more than rounding can, and
whose shares never underflow. An orbit is trusted only as far as its twin stays with it.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from numeric.protocols import Floats, Ints, Mask
from numeric.simplex.dynamics import Dynamics, averaged

#: The relative push on each share of a twin, and the least share that it can have.
PUSH, _FLOOR = 1e-14, 1e-290
#: A generation is in doubt once a twin has been this far away.
_BLUR = 1e-6
#: A share that changes by less than this part of itself is at rest.
_STILL = 4e-16
#: How long a twin is watched beside an orbit that is at rest.
_PATIENCE = 4096


def pattern(size: int) -> Floats:
    """Numbers from -1 to 1, in a direction that no model is likely to single out."""
    return np.asarray(np.cos(np.arange(size) * 2.399963))


@dataclass
class Pairs:
    """Orbits of one map and their twins, a row for each."""

    dynamics: Dynamics
    states: Floats
    twins: Floats
    #: The grammars that the symmetries of the start keep equal.
    cells: Ints
    #: The grammars whose true share is above 0.
    spoken: Mask
    #: The greatest distance so far between each orbit and its twin.
    parted: Floats
    _is_steady: bool = False

    @classmethod
    def of(cls, dynamics: Dynamics, starts: Floats, cells: Ints | None = None) -> Pairs:
        cells = dynamics.cells(starts) if cells is None else cells
        return cls(dynamics, starts, starts, cells, starts > 0, np.zeros(len(starts)))

    def step(self, cells: Ints | None = None) -> None:
        """The orbits may be given further `cells` to keep, which the twins put to the test."""
        rule, count = self.dynamics.map, len(self.states)
        own = self.cells if cells is None else cells
        both = np.concatenate([self.states, self.twins * (1 + PUSH * pattern(rule.size))])
        after = self.dynamics.step(both, np.concatenate([own, self.cells]))
        if not self._is_steady:
            earlier, is_full = self.spoken, (after[:count] > 0).all()
            self.spoken = after[:count] > 0 if is_full else rule.successors(earlier)
            self._is_steady = np.array_equal(earlier, self.spoken)
        self.states, self.twins = after[:count], np.maximum(after[count:], _FLOOR * self.spoken)
        self.parted = np.maximum(self.parted, np.abs(self.twins - self.states).max(axis=1))

    def keep(self, rows: Mask) -> None:
        self.states, self.twins, self.cells = self.states[rows], self.twins[rows], self.cells[rows]
        self.spoken, self.parted = self.spoken[rows], self.parted[rows]


def traced(dynamics: Dynamics, starts: Floats, generations: int, kept: int) -> tuple[Floats, Mask]:
    """The last `kept` states of each orbit, along a first axis, and which orbits are in doubt."""
    pairs, first = Pairs.of(dynamics, starts), generations + 1 - kept
    path, lost = np.empty((kept, *starts.shape)), np.zeros(len(starts), bool)
    path[0], active, rest = starts, np.arange(len(starts)), np.zeros(len(starts), int)
    for generation in range(1, generations + 1):
        states, twins = pairs.states, pairs.twins
        pairs.step(dynamics.cells(states))
        place = max(generation - first, 0)
        path[place, active], lost[active] = pairs.states, pairs.parted > _BLUR
        rest = (rest + 1) * (np.abs(pairs.states - states) <= _STILL * states).all(axis=1)
        if not rest.any():
            continue
        # An affine map stretches no distance, so its twins have nothing more to show.
        is_calm = (np.abs(pairs.twins - twins) <= _STILL * twins).all(axis=1)
        is_calm |= dynamics.map.is_affine
        is_done = (rest > 0) & (is_calm | lost[active] | (rest > _PATIENCE))
        has_crept = (np.abs(twins - states) > 1e3 * PUSH * twins + 1e10 * _FLOOR).any(axis=1)
        lost[active[is_done & ~is_calm & has_crept]] = True
        path[place:, active[is_done]] = pairs.states[is_done]
        pairs.keep(~is_done)
        active, rest = active[~is_done], rest[~is_done]
        if not len(active):
            break
    return path, lost


def traced_on_schedule(
    stages: Iterable[Iterable[tuple[Dynamics, Ints]]], starts: Floats
) -> tuple[Floats, Mask]:
    """Whole orbits, and which are in doubt. Each generation has maps, each for some of the rows.

    A twin keeps only the symmetries that its start and every map so far have had. They are read
    from a *witness*, a state that has those symmetries and no others. The orbit's own floats would
    not serve, because shares that have only come very close look equal there.
    """
    path, twins, witnesses = [starts], np.array(starts), np.array(starts)
    spoken, parted = starts > 0, np.zeros(len(starts))
    for stage in stages:
        states = np.array(path[-1])
        for dynamics, rows in stage:
            cells = dynamics.cells(witnesses[rows])
            pairs = Pairs(dynamics, states[rows], twins[rows], cells, spoken[rows], parted[rows])
            pairs.step(dynamics.cells(pairs.states))
            states[rows], twins[rows] = pairs.states, pairs.twins
            spoken[rows], parted[rows] = pairs.spoken, pairs.parted
            witnesses[rows] = averaged((2 + pattern(starts.shape[1])) * pairs.spoken, cells)
        path.append(states)
    return np.array(path), parted > _BLUR
