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
_GLIDE_AFTER = 2048
#: How far a share may move in one step over many generations.
_STRIDE = 0.003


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
        faces = np.where(reached, cells, -1)
        if caught.any():
            ends[caught], caught[caught] = _catching(dynamics, states[caught], faces[caught])
        length *= 2
        if length == _GLIDE_AFTER or 2 * length > most:
            for row in np.flatnonzero(~caught & (periods == 0) & (moved > 1e-15) & (moved < 1e-5)):
                ends[[row]], caught[[row]] = _glided(dynamics, states[[row]], faces[[row]])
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


def _catching(
    dynamics: Dynamics, states: Floats, cells: Ints, has_arrived: bool = False
) -> tuple[Floats, Mask]:
    ends = dynamics.solved(states, cells)
    is_near = np.abs(ends - states).max(axis=1) < 1e-3
    ends = np.where(is_near[:, None], ends, states)
    here, there = (dynamics.linearised(rows, cells)[1] for rows in (states, ends))
    gap = 1 - spectral_radii(there)
    is_linear = np.abs(here - there).sum(axis=2).max(axis=1) < gap / 10
    caught = is_near & (gap > 1e-9) & (is_linear | has_arrived)
    # Steps restore the relative accuracy of small shares.
    for _ in range(3):
        ends = dynamics.step(ends, cells)
    return np.where(caught[:, None], ends, states), caught


def _glided(dynamics: Dynamics, start: Floats, cells: Ints) -> tuple[Floats, Mask]:
    """Follow one slow orbit as a flow, in implicit Euler steps of many generations each."""
    state, span = start, 16.0
    for _ in range(int(min(3000, _BUDGET / dynamics.map.cost / dynamics.map.channels))):
        excess = dynamics.step(state, cells) - state
        (slopes,), (square,) = dynamics.linearised(state, cells)
        rates = np.linalg.eigvals(square)
        lasting = rates[np.abs(rates) > 0.999]
        # An implicit step damps whatever grows or turns, so it must be short beside those.
        span = min(
            2 * span, 0.05 / np.max([1e-15, *(lasting.real - 1), *np.abs(np.angle(lasting))])
        )
        while span >= 1:
            shrunk = span / (1 + span)
            ahead = np.linalg.solve(
                (np.eye(len(square)) - shrunk * square).T, dynamics.map.heard(excess).T
            )
            move = shrunk * (excess + shrunk * ahead.T @ slopes)
            if np.abs(move).max() < _STRIDE and (move >= -state / 2 - 1e-16).all():
                break
            span /= 2
        else:
            break
        state = np.maximum(state + move, state / 2)
        state /= state.sum()
        if np.abs(move).max() < 1e-8 and span > 1e10:
            end, caught = _catching(dynamics, state, cells, has_arrived=True)
            return end if caught[0] else start, caught
    return start, np.zeros(1, bool)
