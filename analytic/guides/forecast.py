"""The attractor of an orbit of many grammars: floats forecast it, and balls then prove it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import repeat

import numpy as np
from flint import arb

from analytic.algebra import balls
from analytic.algebra.convert import height_bits
from analytic.guides.orbits import adapted_basis
from analytic.guides.simplex import dynamics_of, is_blurred, locate
from analytic.models.model import Model
from analytic.models.states import State
from analytic.proofs.orbits.limits import confirmed
from analytic.proofs.orbits.tracks import MAX_WORK, follow
from analytic.proofs.orbits.traps import BITS, Trap
from analytic.systems.charts import Cells
from analytic.systems.points import Point, enclosure
from analytic.systems.simplex.building import map_of
from analytic.systems.simplex.maps import cells_from
from numeric.protocols import Floats
from numeric.simplex import limits as floats

#: How far an orbit is followed in balls towards a trap that floats have seen it enter.
MAX_STEPS = 100_000


def forecast_attractor(model: Model, start: State) -> tuple[Sequence[Point], Cells]:
    """The attractor, which is empty if none is proved, and the cells of its first state."""
    system = map_of(model)
    cells = cells_from(system, start)
    for head_start, shares in _float_starts(model, start):
        fates = floats.follow(dynamics_of(model), shares, np.array([cells]))
        period = int(fates.periods[0]) or 1
        if point := locate(model, fates.states[0], period):
            arrival = partial(_expected_steps, model, shares, cells, head_start)
            if cycle := confirmed(system, start, point, period, arrival, adapted_basis):
                return cycle, point.cells
    return (), ()


def _float_starts(model: Model, start: State) -> Iterator[tuple[int, Floats]]:
    """Generations from which floats may go on. Where they would blur the start, later ones too."""
    yield 0, np.array([start], float)
    rule = map_of(model)
    for steps in (64, 512, 4096) if is_blurred(model, start) else ():
        bits = BITS + steps * rule.degree.bit_length() + max(map(height_bits, start))
        if steps * rule.work(bits) < MAX_WORK / 8:
            with balls.precision(bits):
                *_, last = follow(repeat(rule, steps), enclosure(start, bits), adapted_basis)
            yield steps, np.array([list(map(float, last))])


def _expected_steps(
    model: Model, shares: Floats, cells: Cells, head_start: int, around: Trap
) -> int | None:
    """When floats see the orbit in the trap, unless that is too late to follow in balls."""
    dynamics, given = dynamics_of(model), np.array([cells])
    most, step = min(MAX_STEPS, MAX_WORK / 2 / map_of(model).work(2 * BITS)), 0
    radius, distance = float(around.radius), math.inf
    while step < most:
        for _ in range(stride := 1 + step // 8):
            before, shares = shares, dynamics.step(shares, given)
        step += stride
        earlier, distance = distance, float(around.distance(list(map(arb, shares[0]))))
        if distance < radius:
            return head_start + step
        # This near, the approach is geometric, and rounding may keep floats out of a small trap.
        if step > 4096 and distance < earlier < 1e-2:
            step += int(stride * math.log(distance / radius) / math.log(earlier / distance))
            return head_start + step if step < most else None
        if step > 1024 and distance - radius > 100 * most * np.abs(shares - before).max():
            break
    return None
