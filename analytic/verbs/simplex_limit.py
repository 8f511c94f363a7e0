"""`limit` with more than two grammars.

The orbit never leaves the chart of its start. A point of that chart may therefore catch it though
it is unstable in other directions, and a stable point outside the chart cannot.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from flint import arb

from analytic.algebra.balls import precision
from analytic.algebra.convert import height_bits
from analytic.algebra.real import Real
from analytic.document import Block, Document, Grid, Paragraph, Verbatim
from analytic.guides.simplex import cells_from, dynamics_of, is_blurred
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.models.states import State, state
from analytic.proofs.fixed_points.affine import Affine
from analytic.proofs.orbits.simplex_track import MAX_WORK, Track, Visit, follow, work
from analytic.proofs.orbits.simplex_trapping import BITS, Trap, trap
from analytic.results.result import Result
from analytic.results.shares import Enclosed, Shares, enclosure
from analytic.results.simplex_points import share_rows
from analytic.systems.simplex.building import map_of
from analytic.systems.simplex.charts import Cells, chart_of
from analytic.verbs.limit import Outcome
from analytic.verbs.simplex_fixed_points import Located, locate, work_of
from numeric.protocols import Floats
from numeric.simplex import limits as floats

#: How far an orbit is followed in balls, and in fractions.
MAX_STEPS = 100_000
_EXACT_STEPS = 64
_EXACT_BITS = 2_000


@dataclass(frozen=True, repr=False)
class SimplexLimit(Result):
    """Where an orbit goes: to `shares`, round the states of `cycle`, or it is undecided."""

    model: Description
    start: Shares
    #: One state for a limit, several in the order of their visits for a cycle.
    points: tuple[Shares, ...]

    @property
    def status(self) -> Outcome:
        return (Outcome.UNDECIDED, Outcome.CONVERGED, Outcome.CYCLE)[min(len(self.points), 2)]

    @property
    def shares(self) -> Shares | None:
        return self.points[0] if len(self.points) == 1 else None

    value = shares

    @property
    def rational(self) -> State | None:
        return self.shares and self.shares.rational  # type: ignore[return-value]

    @property
    def groups(self) -> dict[str, Real] | None:
        return None if self.shares is None else self.shares.grouped()

    @property
    def cycle(self) -> tuple[Shares, ...]:
        return self.points if len(self.points) > 1 else ()

    @property
    def exit_status(self) -> int:
        return 0 if self.points else 3

    def _status(self) -> dict[str, Any]:
        period = len(self.points) or None
        return {"model": str(self.model), "status": self.status.value, "period": period}

    def fields(self) -> dict[str, Any]:
        return {
            **self._status(),
            "grammars": list(self.model.grammars),
            "start": [share.decimal() for share in self.start],
            **(self.shares.fields() if self.shares else {"shares": None, "rational": None}),
            "cycle": [point.fields() for point in self.cycle],
        }

    def records(self) -> list[dict[str, Any]]:
        return [self._status() | point.record() for point in self.points] or [self._status()]

    def document(self) -> Document:
        ending = {
            Outcome.CONVERGED: "converges to these shares.",
            Outcome.CYCLE: f"does not settle. It tends to a cycle of period {len(self.points)}.",
            Outcome.UNDECIDED: "is undecided: no fixed point or cycle was shown to catch it.",
        }[self.status]
        blocks: list[Block] = [Paragraph((Verbatim(str(self.model)), f": the orbit {ending}"))]
        if not self.points:
            remedy = "fixed-points certifies the stable states, and sweep follows orbits in floats."
            blocks.append(Paragraph(f"It may be chaotic, or too slow to follow. {remedy}"))
        if self.shares:
            blocks.append(Grid(["grammars", "share of each"], share_rows(self.shares)))
        if self.groups:
            blocks.append(Grid(["type", "share of all"], list(self.groups.items())))
        if self.cycle:
            rows = [[t, *row] for t, point in enumerate(self.cycle, 1) for row in share_rows(point)]
            blocks.append(Grid(["state", "grammars", "share of each"], rows))
        return Document(blocks, self.model.latex_names())


def certified_limit(model: Model, start: Any, digits: int) -> SimplexLimit:
    first = state(model, start)
    work_of(model, digits)
    cells: Cells = ()
    points: Sequence[State | Enclosed] | None = _in_fractions(model, first)
    if points is None and map_of(model).is_affine:
        points = Affine(model).cycle(first)
    if points is None and (caught := _caught(model, first)):
        points, cells = _round(model, *caught), caught[0].cells
    found = [
        Shares.of(model, p, digits, cells if t == 0 else ()) for t, p in enumerate(points or ())
    ]
    lowest = min(range(len(found)), key=lambda t: list(map(float, found[t])), default=0)
    return SimplexLimit(model, Shares.of(model, first, digits), (*found[lowest:], *found[:lowest]))


def _in_fractions(model: Model, start: State) -> list[State] | None:
    """The cycle, if the orbit soon comes back to a state exactly."""
    visited, rule = [start], map_of(model)
    while len(visited) < _EXACT_STEPS and (after := rule.exactly(visited[-1], _EXACT_BITS)):
        if after in visited:
            return visited[visited.index(after) :]
        visited.append(after)
    return None


def _caught(model: Model, start: State) -> tuple[Located, int] | None:
    """A point and its period, such that the orbit is proved to tend to its cycle."""
    cells = cells_from(model, start)
    for head_start, shares in _float_starts(model, start):
        fates = floats.follow(dynamics_of(model), shares, np.array([cells]))
        period = int(fates.periods[0]) or 1
        point, chart = locate(model, fates.states[0], period), chart_of(model, cells, period)
        if point is None or not chart.holds(point.cells):
            continue
        if not chart.dimension:
            return point, period
        with precision(BITS):
            around = trap(chart, enclosure(point.state, BITS))
        steps = around and _expected_steps(model, shares, cells, around)
        if around and steps and _enters(model, start, around, head_start + steps):
            return point, period
    return None


def _float_starts(model: Model, start: State) -> Iterator[tuple[int, Floats]]:
    """Generations from which floats may go on. Where they would blur the start, later ones too."""
    yield 0, np.array([start], float)
    rule = map_of(model)
    for steps in (64, 512, 4096) if is_blurred(model, start) else ():
        bits = BITS + steps * rule.degree.bit_length() + max(map(height_bits, start))
        if steps * work(rule, bits) < MAX_WORK / 8:
            with precision(bits):
                *_, last = follow(repeat(rule, steps), enclosure(start, bits))
            yield steps, np.array([list(map(float, last))])


def _expected_steps(model: Model, shares: Floats, cells: Cells, around: Trap) -> int | None:
    """When floats see the orbit in the trap, unless that is too late to follow in balls."""
    dynamics, given = dynamics_of(model), np.array([cells])
    most, step = min(MAX_STEPS, MAX_WORK / 2 / work(map_of(model), 2 * BITS)), 0
    radius, distance = float(around.radius), math.inf
    while step < most:
        for _ in range(stride := 1 + step // 8):
            before, shares = shares, dynamics.step(shares, given)
        step += stride
        earlier, distance = distance, float(around.distance(list(map(arb, shares[0]))))
        if distance < radius:
            return step
        # This near, the approach is geometric, and rounding may keep floats out of a small trap.
        if step > 4096 and distance < earlier < 1e-2:
            step += int(stride * math.log(distance / radius) / math.log(earlier / distance))
            return step if step < most else None
        if step > 1024 and distance - radius > 100 * most * np.abs(shares - before).max():
            break
    return None


def _enters(model: Model, start: State, around: Trap, expected: int) -> bool:
    rule, bits, budget = map_of(model), 2 * BITS, MAX_WORK
    while (budget := budget - expected * work(rule, bits)) > 0:
        with precision(bits):
            orbit = follow(repeat(rule, 2 * expected + 16), enclosure(start, bits))
            for step, shares in enumerate(orbit, 1):
                if around.holds(shares):
                    return True
                if not all(share.rad() < around.radius / 4 for share in shares):
                    bits = int(bits * min(3, 0.5 + max(1, expected / step)))
                    break
            else:
                break
    return False


def _round(model: Model, point: Located, period: int) -> list[State | Enclosed] | None:
    """The cycle of `point`, if `period` is shown to be its least."""
    if not isinstance(point.state, Enclosed) and (exact := _in_fractions(model, point.state)):
        return list(exact)
    track = Track(point.state, (model,) * (period - 1))
    others = [Visit(track, index) for index in range(period - 1)]
    with precision(BITS):
        own = enclosure(point.state, BITS)
        for other in others:
            if all(a.overlaps(b) for a, b in zip(own, other.balls(BITS), strict=True)):
                return None
    return [point.state, *others]
