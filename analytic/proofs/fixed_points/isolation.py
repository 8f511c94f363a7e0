"""Proving that a box holds exactly one fixed point, and narrowing it.

Let h(z) = g(z) - z, let X be a box with centre m, and Y any matrix. Every zero of h in X lies in

    K(X) = m - h(m)·Y + (X - m)·(I - h'(X)·Y),

and if K(X) is in the interior of X, then X holds exactly one (Krawczyk's test).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flint import arb, arb_mat, ctx

from analytic.algebra.balls import precision
from analytic.errors import Undecided
from analytic.models.model import Model
from analytic.results.shares import Enclosed
from analytic.systems.rings import identity, times
from analytic.systems.simplex.charts import Cells, Chart, chart_of

_MAX_NEWTON_STEPS = 24
_MAX_BITS = 8192


class _Operator(NamedTuple):
    """K, for any box inside the one on which the Jacobian was enclosed."""

    chart: Chart
    inverse: arb_mat
    remainder: arb_mat

    @classmethod
    def on(cls, chart: Chart, box: Sequence[arb]) -> _Operator | None:
        unit = arb_mat(identity(chart.dimension))
        slope = chart.jacobian(box) - unit
        inverse = slope.mid().solve(unit, nonstop=True).mid()
        if not all(entry.is_finite() for entry in inverse.entries()):
            return None
        return cls(chart, inverse, unit - slope * inverse)

    def __call__(self, box: Sequence[arb]) -> list[arb]:
        centre = [ball.mid() for ball in box]
        excess = [a - b for a, b in zip(self.chart.image(centre), centre, strict=True)]
        spread = times([arb(0, ball.rad()) for ball in box], self.remainder)
        moves = times(excess, self.inverse)
        return [m - move + rest for m, move, rest in zip(centre, moves, spread, strict=True)]


@dataclass(frozen=True, eq=False)
class Isolated(Enclosed):
    """The state whose coordinates are the one fixed point of a chart in a box."""

    model: Model
    cells: Cells
    period: int
    #: The mantissa and exponent of each centre and radius of a box that passed the test.
    box: tuple[tuple[tuple[int, int], tuple[int, int]], ...]

    @property
    def chart(self) -> Chart:
        return chart_of(self.model, self.cells, self.period)

    def _enclose(self, bits: int) -> Sequence[arb]:
        chart = self.chart
        if not chart.dimension:
            heard = list(map(arb, chart.origin))
        else:
            heard = chart.heard(self._narrowed(bits))
        shares = chart.map.image(heard)
        return [shares[cell] if cell >= 0 else arb(0) for cell in self.cells]

    def _narrowed(self, bits: int) -> list[arb]:
        box = vars(self).get("_box") or [arb(arb(mid), arb(rad)) for mid, rad in self.box]
        operator, guard = vars(self).get("_operator"), 64
        while (have := _correct_bits(box)) < bits:
            with precision(min(bits, 3 * have) + guard):
                operator = operator or _Operator.on(self.chart, box)
                after = operator(box) if operator else box
            gain = _correct_bits(after) - have
            if gain > 0:
                with precision(bits + guard):
                    box = [a.intersection(b) for a, b in zip(after, box, strict=True)]
            if gain < 4 and (guard := 2 * guard) > 4 * _MAX_BITS:
                raise Undecided("a fixed point could not be refined.")
            # A new Jacobian doubles the gain, at the price of several steps.
            if gain < 4 or bits - have > 6 * gain:
                operator = None
        vars(self).update(_box=box, _operator=operator)
        return box


def isolate(model: Model, cells: Cells, guess: Sequence[float], period: int = 1) -> Isolated | None:
    """The fixed point of this chart to which Newton's method goes from the shares `guess`, if it
    passes the test and no share of it is negative."""
    chart = chart_of(model, cells, period)
    if not chart.dimension:
        return Isolated(model, cells, period, ())
    bits, radius = 128, arb(2) ** -44
    with precision(bits):
        centre = [ball.mid() for ball in chart.of_shares(list(map(arb, guess)))]
    for _ in range(_MAX_NEWTON_STEPS):
        with precision(bits):
            box = [arb(value, radius) for value in centre]
            operator = _Operator.on(chart, box)
            after = operator(box) if operator else box
            if operator and all(a.contains_interior(b) for a, b in zip(box, after, strict=True)):
                point = Isolated(model, cells, period, tuple(map(_pickled, after)))
                vars(point).update(_box=after, _operator=operator)
                return point if _is_state(point) else None
            move = max(abs(a.mid() - b).upper() for a, b in zip(after, centre, strict=True))
            if not move < 2:
                return None
            centre, least = [ball.mid() for ball in after], arb(2) ** (-ctx.prec // 2)
            radius = max((move * move.sqrt()).upper(), least)
        if move <= 16 * least and (bits := 2 * bits) > _MAX_BITS:
            break
    return None


def _is_state(point: Isolated) -> bool:
    """Shares off the face are exactly zero, and all sum to 1. The rest must be positive."""
    for bits in (256, 1024, 4096):
        shares = [s for s, cell in zip(point.balls(bits), point.cells, strict=True) if cell >= 0]
        if all(share > 0 for share in shares):
            return True
        if any(share < 0 for share in shares):
            break
    return False


def _correct_bits(box: Sequence[arb]) -> int:
    widest = max(ball.rad() for ball in box)
    mantissa, exponent = widest.man_exp()
    return -int(mantissa.bit_length() + exponent) if mantissa else 1 << 40


def _pickled(ball: arb) -> tuple[tuple[int, int], tuple[int, int]]:
    (a, b), (c, d) = ball.mid().man_exp(), ball.rad().man_exp()
    return (int(a), int(b)), (int(c), int(d))
