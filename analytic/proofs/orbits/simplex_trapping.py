"""A neighbourhood from which every orbit in a chart tends to a fixed point p.

If the Jacobian shrinks the norm |d·P| by a factor below 1 everywhere on the ball of radius r
around p, then the map takes each point of that ball closer to p by that factor.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from flint import arb

from analytic.algebra.balls import precision
from analytic.proofs.orbits.norms import Norm
from analytic.systems.simplex.charts import Chart

BITS = 128


class Trap(NamedTuple):
    chart: Chart
    centre: Sequence[arb]
    norm: Norm
    radius: arb

    def distance(self, shares: Sequence[arb]) -> arb:
        """An upper bound."""
        with precision(BITS):
            pairs = zip(self.chart.of_shares(shares), self.centre, strict=True)
            return self.norm.length([a - b for a, b in pairs])

    def holds(self, shares: Sequence[arb]) -> bool:
        """For a state that is known to lie in the chart."""
        return self.distance(shares) < self.radius


def trap(chart: Chart, point: Sequence[arb]) -> Trap | None:
    """Around the shares `point`, which enclose a fixed point that lies in the chart."""
    with precision(BITS):
        centre = chart.of_shares(point)
        norm = Norm(chart.jacobian(centre))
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
