"""Proving where an orbit of one variable ends. `traps` does the same for any system.

An *attractor* here is the list of states that one orbit comes ever closer to, in the order of their
visits: one state for a limit, and several for a cycle. It is empty where nothing was proved.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import repeat

from flint import arb, ctx, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.brackets import Bracket
from analytic.algebra.dyadic import Dyadic
from analytic.algebra.real import Real
from analytic.algebra.roots import image, simple_fraction
from analytic.algebra.sources import Root
from analytic.errors import Undecided
from analytic.proofs.fixed_points.classify import ITERATED
from analytic.proofs.fixed_points.records import FixedPoint, Portrait
from analytic.proofs.orbits.tracks import MAX_WORK, Basis, exact_cycle, follow, visits
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.interval import IntervalMap, OnLine, point_at, share_at
from analytic.systems.system import Point, System, enclosure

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
                is_due = step % 256 == 0 or step.bit_count() == 1
                if is_due and (found := catch(list(history))):
                    return found
            else:
                break
    return ()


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
        cycles = (_trapped(curve, history[-1], period) for period in periods(history))
        return next((_as_listed(cycle, fixed) for cycle in cycles if cycle), None)

    known = _from_portrait(fixed, start) or _two_cycle(curve, start)
    if known or curve is None:
        return list(map(point_at, known))
    visited, cycle = exact_cycle(curve, point_at(start), curve.exact_bits[0])
    if cycle or (isinstance(curve, Curve) and curve.direction == 1 and fixed.complete):
        return cycle
    return followed(curve, visited[-1], catch)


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


@dataclass(frozen=True)
class _Return:
    """The equation g(y) = y, with y measured from `end`."""

    curve: IntervalMap
    period: int
    end: int

    def round(self, y: arb) -> tuple[list[arb], arb]:
        """The distances from `end` in the next `period` generations, and the slope of g."""
        shares, distances, slope = [1 - y, y] if self.end else [y, 1 - y], [], arb(1)
        for _ in range(self.period):
            shares, factor = self.curve.advance(shares)
            distances.append(shares[self.end])
            slope *= factor
        return distances, slope

    def residual(self, y: arb) -> tuple[arb, arb]:
        distances, slope = self.round(y)
        return distances[-1] - y, slope - 1

    def expanded(self) -> fmpz_poly | None:
        return None

    def exact_solution(self, y: Fraction) -> list[Point] | None:
        """The cycle through y, if y has exactly this least period."""
        start = point_at(Real(abs(self.end - y)))
        cycle = exact_cycle(self.curve, start, self.curve.exact_bits[0], self.period)[1]
        return cycle if len(cycle) == self.period else None


def _trapped(curve: IntervalMap, shares: Sequence[arb], period: int) -> list[Point] | None:
    """The cycle of this least period to which all orbits through `shares` tend, if it is shown.

    Let g be the map of one period. Distances are measured from the nearer end, so that a point
    however near it is found. If |g'| <= L < 1 on J = [m - r, m + r], and |g(m) - m| + L·r < r, then
    g takes J into itself. So J holds one fixed point of g, and every orbit in J tends to it.
    """
    end = int(shares[0] > 0.5)
    equation, y = _Return(curve, period, end), shares[end]
    # Where a cycle passes through the end itself, J is [0, y].
    exact = equation.exact_solution(Fraction(0))
    if exact and abs(equation.round(y.union(arb(0)))[1]) < 1:
        return exact
    value, slope = equation.residual(y.mid())
    middle = (y - value / slope).mid()
    radius = (2 * abs(middle - y) + middle * arb((1, -ctx.prec // 4))).upper()
    if not (radius < middle and middle + radius < 1):
        return None
    low, high = (middle - radius).mid(), (middle + radius).mid()
    span = low.union(high)
    distances, stretch = equation.round(span)
    room = (middle - low).min(high - middle)
    pull = abs(equation.residual(middle)[0]) + abs(stretch) * abs(span - middle)
    if not (abs(stretch) < 1 and pull < room and low < y < high):
        return None
    if any(other.overlaps(span) for other in distances[:-1]):
        return None
    root = Root(equation, Bracket(Dyadic.of(low), Dyadic.of(high), False), end, 1 - 2 * end)
    if (guess := simple_fraction(root)) is not None and (exact := equation.exact_solution(guess)):
        return exact
    start = OnLine(Real(source=root))
    return [start, *visits(curve, start, period - 1)]
