"""A neighbourhood from which every orbit in a chart tends to a fixed point p.

If the Jacobian shrinks the norm |d·P| by a factor below 1 everywhere on the ball of radius r
around p, then the map takes each point of that ball closer to p by that factor.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from flint import arb, arb_mat

from analytic.algebra.balls import precision
from analytic.simplex.charts import Chart
from analytic.simplex.guide import adapted_basis
from analytic.simplex.rings import times
from analytic.simplex.spectrum import radius_bounds

BITS = 128


class Trap(NamedTuple):
    chart: Chart
    centre: Sequence[arb]
    basis: arb_mat
    radius: arb

    def holds(self, shares: Sequence[arb]) -> bool:
        """For a state that is known to lie in the chart."""
        with precision(BITS):
            offset = [a - b for a, b in zip(self.chart.of_shares(shares), self.centre, strict=True)]
            return _length(times(offset, self.basis)) < self.radius


def trap(chart: Chart, point: Sequence[arb]) -> Trap | None:
    """Around the shares `point`, which enclose a fixed point that lies in the chart."""
    with precision(BITS):
        centre = chart.of_shares(point)
        guess = adapted_basis([list(map(float, line)) for line in chart.jacobian(centre).tolist()])
        if guess is None:
            return None
        basis = arb_mat(guess.tolist())
        inverse = basis.inv()
        reach = [_length(column) for column in inverse.transpose().tolist()]
        radius = (arb(2) ** -10 / max(reach)).lower()
        for _ in range(12):
            box = [
                z + arb(0, (radius * each).upper()) for z, each in zip(centre, reach, strict=True)
            ]
            slope = inverse * chart.jacobian(box) * basis
            middle = slope.mid()
            rate = radius_bounds(middle * middle.transpose(), 48)[1].sqrt()
            slack = _length((slope - middle).entries())
            if rate + slack < 1:
                return Trap(chart, centre, basis, radius)
            if not rate < 1:
                return None
            # The slack grows about in proportion to the radius.
            radius = (radius * min((0.9 * (1 - rate) / slack).lower(), arb(0.7))).lower()
    return None


def _length(entries: Sequence[arb]) -> arb:
    """An exact upper bound on the Euclidean length."""
    return sum((entry.abs_upper() ** 2 for entry in entries), arb(0)).sqrt().upper()
