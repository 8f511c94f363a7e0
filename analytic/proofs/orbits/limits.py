"""Proving where an orbit ends.

An *attractor* here is the list of states that one orbit comes ever closer to, in the order of their
visits: one state for a limit, and several for a cycle. It is empty where nothing was proved.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from itertools import repeat

from flint import arb

from analytic.algebra import balls
from analytic.algebra.real import Real
from analytic.algebra.roots import image
from analytic.errors import Undecided
from analytic.models.states import State
from analytic.proofs.fixed_points.classify import ITERATED
from analytic.proofs.fixed_points.isolation import Located, fixed_point_near
from analytic.proofs.fixed_points.records import FixedPoint, Portrait
from analytic.proofs.orbits.tracks import MAX_WORK, Basis, exact_cycle, follow, visits
from analytic.proofs.orbits.traps import BITS, Trap, trap, trapped_on_line
from analytic.systems.charts import chart_of
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.interval import IntervalMap, OnLine, point_at, share_at
from analytic.systems.simplex.maps import SimplexMap, cells_from
from analytic.systems.system import Point, System, are_distinct, enclosure

#: How far an orbit is followed in search of a trap, and the longest cycle sought.
MAX_STEPS = 20_000
MAX_PERIOD = 256
#: The longest fractions in which a return is looked for, with more than one variable.
EXACT_BITS = 2_000
#: Balls that grow wider than this are followed again at a higher precision.
_BLURRED = arb(1e-20)

#: A function that guesses, from the latest states of an orbit, which periods are worth trying.
Periods = Callable[[Sequence[Sequence[arb]]], list[int]]
#: A function that proves an attractor for the latest of those states, or gives None.
Catch = Callable[[Sequence[Sequence[arb]]], Sequence[Point] | None]


def attractor(system: System, start: Point, periods: Periods, basis: Basis) -> Sequence[Point]:
    """The attractor under any system, by following the orbit until it is in a trap."""

    def catch(history: Sequence[Sequence[arb]]) -> Sequence[Point] | None:
        for period in periods(history):
            chart = chart_of(system, None, period)
            point = fixed_point_near(chart, list(map(float, history[-1])))
            around = point and trap(chart, point.state, basis)
            if point and around and around.holds(history[-1]):
                return _cycle_through(system, point.state, period)
        return None

    visited, cycle = exact_cycle(system, start, EXACT_BITS)
    return cycle or _followed(system, visited[-1], catch, basis)


def _followed(
    system: System, start: Point, catch: Catch, basis: Basis | None = None
) -> Sequence[Point]:
    """Follow the orbit in balls, and now and then ask `catch` whether it is trapped."""
    for bits in (256, 4096):
        steps = int(min(MAX_STEPS, MAX_WORK / (1 + system.work(bits))))
        with balls.precision(bits):
            history = deque([enclosure(start, bits)], maxlen=MAX_PERIOD + 1)
            for step, shares in enumerate(follow(repeat(system, steps), history[0], basis), 1):
                if not all(share.is_finite() and share.rad() < _BLURRED for share in shares):
                    break
                history.append(shares)
                is_due = step % 256 == 0 or step.bit_count() == 1
                if is_due and (found := catch(list(history))):
                    return found
            else:
                break
    return ()


def confirmed(
    system: SimplexMap,
    start: State,
    point: Located,
    period: int,
    arrival: Callable[[Trap], int | None],
    basis: Basis,
) -> Sequence[Point]:
    """The cycle of a certified `point` of this period, if the orbit is proved to tend to it.

    `arrival` guesses when the orbit enters a trap. The orbit never leaves the chart of its start.
    A point of that chart may therefore catch it though it is unstable in other directions, and a
    stable point outside the chart cannot.
    """
    chart = chart_of(system, cells_from(system, start), period)
    if not chart.holds(point.cells):
        return ()
    if chart.dimension:
        around = trap(chart, point.state, basis)
        steps = arrival(around) if around else None
        if not (around and steps and _enters(system, start, around, steps, basis)):
            return ()
    return _cycle_through(system, point.state, period)


def _enters(system: System, start: Point, around: Trap, expected: int, basis: Basis) -> bool:
    """Whether the orbit is shown to enter a trap, as it should after `expected` generations."""
    bits, budget = 2 * BITS, MAX_WORK
    while (budget := budget - expected * system.work(bits)) > 0:
        with balls.precision(bits):
            orbit = follow(repeat(system, 2 * expected + 16), enclosure(start, bits), basis)
            for step, shares in enumerate(orbit, 1):
                if around.holds(shares):
                    return True
                if not all(share.rad() < around.radius / 4 for share in shares):
                    bits = int(bits * min(3, 0.5 + max(1, expected / step)))
                    break
            else:
                break
    return False


def _cycle_through(system: System, point: Point, period: int) -> Sequence[Point]:
    """The cycle of a point that has this period, if no shorter period is left possible."""
    if exact := exact_cycle(system, point, EXACT_BITS)[1]:
        return exact
    others = visits(system, point, period - 1)
    return [point, *others] if all(are_distinct(point, other) for other in others) else ()


def attractor_on_line(
    curve: IntervalMap | None, fixed: Portrait, start: Real, periods: Periods
) -> Sequence[Point]:
    """The attractor with one variable, where the basins in `fixed` usually settle the question.

    Without a `curve`, as for irrational values, only the basins are used.
    """

    def catch(history: Sequence[Sequence[arb]]) -> Sequence[Point] | None:
        assert curve is not None
        for point in fixed:
            if _is_in_basin(history[-1], point):
                return [point_at(point.value)]
        cycles = (trapped_on_line(curve, history[-1], period) for period in periods(history))
        return next((_as_listed(cycle, fixed) for cycle in cycles if cycle), None)

    known = _from_portrait(fixed, start) or _two_cycle(curve, start)
    if known or curve is None:
        return list(map(point_at, known))
    visited, cycle = exact_cycle(curve, point_at(start), curve.exact_bits[0])
    if cycle or not isinstance(curve, Curve) or (curve.direction == 1 and fixed.complete):
        return cycle
    return _followed(curve, visited[-1], catch)


def _from_portrait(fixed: Portrait, start: Real) -> Sequence[Real]:
    if fixed.continuum:
        return [start]
    for point in fixed:
        try:
            if start == point.value if point.basin is None else start in point.basin:
                return [point.value]
        except Undecided:
            continue
    return ()


def _two_cycle(curve: IntervalMap | None, start: Real) -> Sequence[Real]:
    """The cycle of period 2 that an algebraic start lies on. It need not attract."""
    if start.rational is not None or not isinstance(curve, Quotient):
        return ()
    if not curve.fits(ITERATED) or start.as_root() is None:
        return ()
    if start.sign_of(curve.after(curve).excess) or not start.sign_of(curve.excess):
        return ()
    return [start, image(start, curve.top, curve.bottom)]


def _as_listed(cycle: Sequence[Point], fixed: Portrait) -> Sequence[Point]:
    """A cycle of one point as the fixed point that it is, which has the better equation."""
    if len(cycle) > 1 or not fixed.complete:
        return cycle
    ball = share_at(cycle[0]).ball(64)
    near = [point_at(point.value) for point in fixed if point.value.ball(64).overlaps(ball)]
    return near if len(near) == 1 else cycle


def _is_in_basin(shares: Sequence[arb], point: FixedPoint) -> bool:
    end = int(shares[0] > 0.5)
    if shares[end].is_zero() and point.rational == end:
        return True
    if point.basin is None:
        return False
    low, high = (OnLine(x).balls(128)[end] for x in (point.basin.low, point.basin.high))
    return low < shares[end] < high or high < shares[end] < low
