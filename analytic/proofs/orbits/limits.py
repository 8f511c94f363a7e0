"""Proving where an orbit ends: by an exact return, by a known basin, or in a trap.

An *attractor* here is the list of states that one orbit comes ever closer to, in the order of their
visits: one state for a limit, and several for a cycle. It is empty where nothing was proved.

A *trap* is a neighbourhood from which every orbit tends to one attractor. Let g be the map of one
period in a chart, and p a certified fixed point of g. If the Jacobian of g shrinks a norm by a
factor below 1 everywhere on a ball around p, then g takes each point of that ball closer to p.
"""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from typing import NamedTuple

from flint import arb

from analytic.algebra import balls
from analytic.algebra.real import Real
from analytic.algebra.roots import image
from analytic.errors import Undecided
from analytic.models.states import State
from analytic.proofs.fixed_points.classify import ITERATED
from analytic.proofs.fixed_points.isolation import Located, fixed_point_near
from analytic.proofs.fixed_points.records import FixedPoint, Portrait
from analytic.proofs.orbits.tracks import MAX_WORK, Basis, Norm, exact_cycle, follow, visits
from analytic.systems.charts import Chart, chart_of, kept_face
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.interval import IntervalMap, point_at, share_at
from analytic.systems.rings import radius_bounds
from analytic.systems.simplex.maps import SimplexMap, cells_from
from analytic.systems.system import Point, System, are_distinct, enclosure

BITS = 128
#: No coordinate in a trap is further than this from its centre.
_WIDEST = 2.0**-10
#: A share below this may be on its way to zero.
_VANISHING = 1e-6
#: How far an orbit is followed in search of a trap, and the longest cycle sought.
MAX_STEPS = 20_000
MAX_PERIOD = 256
#: The longest fractions in which a return is looked for, with more than one variable.
EXACT_BITS = 2_000
#: Balls that grow wider than this are followed again at a higher precision.
_BLURRED = arb(1e-20)

#: A function that guesses, from the latest states of an orbit, which periods are worth trying.
Periods = Callable[[Sequence[Sequence[arb]]], list[int]]
#: A function that proves an attractor for the latest of those states.
Catch = Callable[[Sequence[Sequence[arb]]], Sequence[Point]]


class Trap(NamedTuple):
    """The states of a chart whose coordinates are within `radius` of a fixed point."""

    chart: Chart
    centre: Sequence[arb]
    norm: Norm
    radius: arb

    def distance(self, shares: Sequence[arb]) -> arb:
        """An upper bound on the distance of a state from the fixed point."""
        with balls.precision(BITS + self.chart.system.lost_bits):
            pairs = zip(self.chart.of_shares(shares), self.centre, strict=True)
            return self.norm.length([a - b for a, b in pairs])

    def holds(self, shares: Sequence[arb]) -> bool:
        """Whether the trap holds a state, which must be known to lie in the chart."""
        return self.distance(shares) < self.radius

    @property
    def is_closed(self) -> bool:
        """Whether the map is shown to keep the trap in the face of its chart."""
        with balls.precision(BITS):
            sides = zip(self.centre, self.norm.around(self.radius), strict=True)
            return self.chart.keeps([z + side for z, side in sides])


def trap(chart: Chart, point: Point, basis: Basis) -> Trap | None:
    """A trap around `point`, which must be a fixed point that lies in the chart."""
    lost = chart.system.lost_bits
    with balls.precision(BITS + lost):
        centre = chart.of_shares(enclosure(point, BITS + lost))
        norm = Norm(chart.jacobian(centre), basis)
        radius = (_WIDEST / max(norm.reach)).lower()
        for _ in range(12):
            box = [z + side for z, side in zip(centre, norm.around(radius), strict=True)]
            rate, slack = norm.stretch(chart.jacobian(box))
            if rate + slack < 1:
                return Trap(chart, centre, norm, radius)
            if rate - slack >= 1:
                return None
            # The slack grows about in proportion to the radius. A jump in the box leaves no bound.
            least = arb(1e-4) / 2 ** (lost // 8)
            factor = (0.9 * (1 - rate) / slack).lower() if rate < 1 else 100 * least
            radius = (radius * min(max(factor, least), arb(0.7))).lower()
    return None


def caught(
    system: System, history: Sequence[Sequence[arb]], periods: Periods, basis: Basis
) -> tuple[Chart, Point, Trap | None] | None:
    """The chart, the fixed point and the trap that are proved to hold the last of these states."""
    last = history[-1]
    for period in periods(history):
        # The orbit may lie in a face, and its limit in a smaller one.
        chart, smaller = (
            kept_face(system, last, {g for g, x in enumerate(last) if x.abs_upper() <= cut}, period)
            for cut in (0, _VANISHING)
        )
        if chart.dimension and not _may_be_trapped(chart, last):
            continue
        faces = (face for face in dict.fromkeys([smaller, chart]) if chart.holds(face.cells))
        for point, _ in filter(None, (fixed_point_near(f, list(map(float, last))) for f in faces)):
            around = chart.dimension and trap(chart, point, basis)
            # With no dimension all states sound alike, so the orbit is at the point next.
            if not chart.dimension or (around and around.is_closed and around.holds(last)):
                return chart, point, around or None
    return None


def _may_be_trapped(chart: Chart, shares: Sequence[arb]) -> bool:
    """No trap holds a state that moves far, or at which the spectral radius is above 1."""
    with balls.precision(BITS):
        if any(abs(move) > 2 * _WIDEST for move in chart.values(chart.of_shares(shares))):
            return False
        return not radius_bounds(chart.jacobian_of(shares), 8)[0] > 1


def trapped_cycle(
    system: System, history: Sequence[Sequence[arb]], periods: Periods, basis: Basis
) -> Sequence[Point]:
    """The attractor of the last of these states, if a trap holds that."""
    found = caught(system, history, periods, basis)
    return _cycle_through(system, found[1], found[0].period) if found else ()


def followed(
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
                # Each try costs many steps, so they come ever further apart.
                is_due = step.bit_count() == 1 or step % max(256, 1 << step.bit_length() >> 3) == 0
                if (is_due or step == steps) and (found := catch(list(history))):
                    return found
            else:
                break
    return ()


def attractor(system: System, start: Point, periods: Periods, basis: Basis) -> Sequence[Point]:
    """The attractor under any system, by following the orbit until it is in a trap."""
    visited, cycle = exact_cycle(system, start, EXACT_BITS)
    catch = partial(trapped_cycle, system, periods=periods, basis=basis)
    return cycle or followed(system, visited[-1], catch, basis)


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
    if exact := exact_cycle(system, point, system.exact_bits[0], period)[1]:
        return exact
    others = visits(system, point, period - 1)
    return [point, *others] if all(are_distinct(point, other) for other in others) else ()


def attractor_on_line(
    curve: IntervalMap | None, fixed: Portrait, start: Real, periods: Periods
) -> Sequence[Point]:
    """The attractor with one variable, where the basins in `fixed` usually settle the question.

    Without a `curve`, as for irrational values, only the basins are used.
    """

    def catch(history: Sequence[Sequence[arb]]) -> Sequence[Point]:
        assert curve is not None
        for point in fixed:
            if _is_in_basin(history[-1], point):
                return [point_at(point.value)]
        return _as_listed(trapped_cycle(curve, history, periods, _unit_basis), fixed)

    known = _from_portrait(fixed, start) or _two_cycle(curve, start)
    if known or curve is None:
        return list(map(point_at, known))
    visited, cycle = exact_cycle(curve, point_at(start), curve.exact_bits[0])
    if cycle or (isinstance(curve, Curve) and curve.direction == 1 and fixed.complete):
        return cycle
    return followed(curve, visited[-1], catch)


def _unit_basis(jacobian: list[list[float]]) -> list[list[float]]:
    """With one variable every norm is as good as any other."""
    return [[1.0]]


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
    if len(cycle) != 1 or not fixed.complete:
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
    low, high = (
        (x.complement if end else x).ball(128) for x in (point.basin.low, point.basin.high)
    )
    return low < shares[end] < high or high < shares[end] < low
