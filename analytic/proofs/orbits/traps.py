"""Traps: neighbourhoods from which every orbit is proved to tend to one fixed point or cycle.

Let g be the map of one period. Both proofs show that g is a contraction.

In a chart, the fixed point p is already certified. If the Jacobian of g shrinks a norm by a factor
below 1 everywhere on a ball around p, then g takes each point of that ball closer to p.

On the line, distances are measured from the nearer end, so that a point however near it is found.
If |g'| <= L < 1 on J = [m - r, m + r], and |g(m) - m| + L·r < r, then g takes J into itself. So J
holds one fixed point of g, and every orbit in J tends to it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from flint import arb, ctx, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.brackets import Bracket
from analytic.algebra.dyadic import Dyadic
from analytic.algebra.real import Real
from analytic.algebra.roots import simple_fraction
from analytic.algebra.sources import Root
from analytic.proofs.orbits.tracks import Basis, Norm, exact_cycle, visits
from analytic.systems.charts import Chart
from analytic.systems.line.interval import IntervalMap, OnLine, point_at
from analytic.systems.system import Point, enclosure

BITS = 128


class Trap(NamedTuple):
    """The states of a chart whose coordinates are within `radius` of a fixed point."""

    chart: Chart
    centre: Sequence[arb]
    norm: Norm
    radius: arb

    def distance(self, shares: Sequence[arb]) -> arb:
        """An upper bound on the distance of a state from the fixed point."""
        with balls.precision(BITS):
            pairs = zip(self.chart.of_shares(shares), self.centre, strict=True)
            return self.norm.length([a - b for a, b in pairs])

    def holds(self, shares: Sequence[arb]) -> bool:
        """Whether the trap holds a state, which must be known to lie in the chart."""
        return self.distance(shares) < self.radius


def trap(chart: Chart, point: Point, basis: Basis) -> Trap | None:
    """A trap around `point`, which must be a fixed point that lies in the chart."""
    with balls.precision(BITS):
        centre = chart.of_shares(enclosure(point, BITS))
        norm = Norm(chart.jacobian(centre), basis)
        radius = (arb(2) ** -10 / max(norm.reach)).lower()
        for _ in range(12):
            box = [z + side for z, side in zip(centre, norm.around(radius), strict=True)]
            rate, slack = norm.stretch(chart.jacobian(box))
            if rate + slack < 1:
                return Trap(chart, centre, norm, radius)
            if not rate < 1:
                return None
            # The slack grows about in proportion to the radius.
            factor = (0.9 * (1 - rate) / slack).lower()
            radius = (radius * min(max(factor, arb(1e-4)), arb(0.7))).lower()
    return None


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


def trapped_on_line(curve: IntervalMap, shares: Sequence[arb], period: int) -> list[Point] | None:
    """The cycle of this least period to which all orbits through `shares` tend, if it is shown."""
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
