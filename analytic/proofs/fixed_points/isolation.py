"""Proving that a box holds exactly one fixed point of a map of many grammars.

In the coordinates z of a chart the map is g, and its fixed points are the zeros of g(z) - z.
Krawczyk's test isolates the one that lies near a guess, and then narrows it as far as is asked.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flint import arb, arb_mat

from analytic.algebra.balls import precision
from analytic.algebra.krawczyk import IsolatedZero
from analytic.models.model import Model
from analytic.results.shares import Enclosed
from analytic.systems.rings import identity
from analytic.systems.simplex.charts import Cells, Chart, chart_of


class _Excess(NamedTuple):
    """The equations g(z) - z = 0."""

    chart: Chart

    def values(self, point: Sequence[arb]) -> list[arb]:
        return [a - b for a, b in zip(self.chart.image(point), point, strict=True)]

    def slopes(self, box: Sequence[arb]) -> arb_mat:
        slopes: arb_mat = self.chart.jacobian(box)
        return slopes - arb_mat(identity(len(box)))


@dataclass(frozen=True, eq=False)
class Isolated(Enclosed):
    """The state whose coordinates are the one fixed point of a chart in a box."""

    model: Model
    cells: Cells
    period: int
    #: None where the chart is a single point.
    zero: IsolatedZero | None

    @property
    def chart(self) -> Chart:
        return chart_of(self.model, self.cells, self.period)

    def _enclose(self, bits: int) -> Sequence[arb]:
        chart = self.chart
        if self.zero is None:
            heard = list(map(arb, chart.origin))
        else:
            heard = chart.heard(self.zero.narrowed(_Excess(chart), bits))
        shares = chart.map.image(heard)
        return [shares[cell] if cell >= 0 else arb(0) for cell in self.cells]


def isolate(model: Model, cells: Cells, guess: Sequence[float], period: int = 1) -> Isolated | None:
    """The fixed point of this chart to which Newton's method goes from the shares `guess`, if it
    passes the test and no share of it is negative."""
    chart = chart_of(model, cells, period)
    if not chart.dimension:
        return Isolated(model, cells, period, None)
    with precision(128):
        start = chart.of_shares(list(map(arb, guess)))
    zero = IsolatedZero.near(_Excess(chart), start)
    point = Isolated(model, cells, period, zero)
    return point if zero is not None and _is_state(point) else None


def _is_state(point: Isolated) -> bool:
    """Shares off the face are exactly zero, and all sum to 1. The rest must be positive."""
    for bits in (256, 1024, 4096):
        shares = [s for s, cell in zip(point.balls(bits), point.cells, strict=True) if cell >= 0]
        if all(share > 0 for share in shares):
            return True
        if any(share < 0 for share in shares):
            break
    return False
