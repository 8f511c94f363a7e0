"""Where orbits go. A limit is solved for, and accepted once the map is nearly linear on the way."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from numeric.protocols import Floats, Ints, Mask, Status
from numeric.simplex.dynamics import Dynamics, spectral_radii

MAX_STEPS = 1 << 15
MAX_PERIOD = 256
#: The multiplications that one orbit may take.
_BUDGET = 2e10


class Fates(NamedTuple):
    #: The limit, a point of the cycle, or the last state.
    states: Floats
    status: Ints
    #: 1 for a limit, and 0 where there is neither limit nor cycle.
    periods: Ints


def follow(dynamics: Dynamics, starts: Floats, cells: Ints | None = None) -> Fates:
    """Each orbit stays on its face of the simplex, and keeps its symmetry, so a point may catch
    it that is unstable in other directions."""
    cells = dynamics.cells(starts) if cells is None else cells
    count = len(starts)
    fates = Fates(starts.copy(), np.full(count, Status.UNSETTLED), np.zeros(count, int))
    active, states, reached, length = np.arange(count), starts, starts > 0, 16
    most = min(MAX_STEPS, max(512, _BUDGET / dynamics.map.cost))
    while len(active) and 2 * length <= most:
        anchor, widest, periods = states, np.zeros(len(active)), np.zeros(len(active), int)
        for step in range(1, length + 1):
            before, states = states, dynamics.step(states, cells)
            if step <= MAX_PERIOD:
                reached |= states > 0
                distance = np.abs(states - anchor).max(axis=1)
                widest = np.maximum(widest, distance)
                periods[(periods == 0) & (distance < 1e-12) & (widest > 1e-5)] = step
        moved = np.abs(states - before).max(axis=1)
        ends, caught = states.copy(), (moved < 1e-3) & (periods == 0)
        if caught.any():
            faces = np.where(reached, cells, -1)
            ends[caught], caught[caught] = _catching(dynamics, states[caught], faces[caught])
        length *= 2
        is_stuck = (moved < 1e-15) & ((length > 512) | (2 * length > most))
        status = np.select(
            [caught, periods > 0, is_stuck],
            [Status.OK, Status.CYCLE, Status.UNRESOLVED],
            Status.UNSETTLED,
        )
        fates.states[active], fates.status[active] = ends, status
        fates.periods[active] = np.where(caught, 1, periods)
        going = status == Status.UNSETTLED
        active, states, cells, reached = (a[going] for a in (active, states, cells, reached))
    return fates


def _catching(dynamics: Dynamics, states: Floats, cells: Ints) -> tuple[Floats, Mask]:
    ends = dynamics.solved(states, cells)
    is_near = np.abs(ends - states).max(axis=1) < 1e-3
    ends = np.where(is_near[:, None], ends, states)
    here, there = (dynamics.linearised(rows, cells)[1] for rows in (states, ends))
    gap = 1 - spectral_radii(there)
    caught = is_near & (gap > 1e-9) & (np.abs(here - there).sum(axis=2).max(axis=1) < gap / 10)
    # Steps restore the relative accuracy of small shares.
    for _ in range(3):
        ends = dynamics.step(ends, cells)
    return np.where(caught[:, None], ends, states), caught
