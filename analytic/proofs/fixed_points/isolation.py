"""Proving that a system has a fixed point near a guess, exactly or by Krawczyk's test.

The guess only says where to look. A wrong one leads to another true fixed point, or to none.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from flint import arb, arb_mat, fmpq

from analytic.algebra import balls
from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.algebra.krawczyk import IsolatedZero
from analytic.systems.charts import Cells, Chart
from analytic.systems.rings import identity, times
from analytic.systems.system import Enclosed, Point, enclosure

#: The longest fractions that are worth having in place of digits.
_MAX_EXACT_BITS = 10_000


class Located(NamedTuple):
    """A state that is proved to be fixed, and the cells on which it is constant."""

    state: Point
    cells: Cells

    def floats(self) -> list[float]:
        return [float(ball) for ball in enclosure(self.state, 64)]


class _Excess(NamedTuple):
    """The equations g(z) - z = 0 of a chart."""

    chart: Chart

    def values(self, point: Sequence[arb]) -> Sequence[arb]:
        return [a - b for a, b in zip(self.chart.image(point), point, strict=True)]

    def slopes(self, box: Sequence[arb]) -> arb_mat:
        return arb_mat(self.chart.jacobian(box) - identity(self.chart.dimension))


@dataclass(frozen=True, eq=False)
class Isolated(Enclosed):
    """The state whose coordinates are the one fixed point of a chart in a box."""

    chart: Chart
    #: None if the chart has dimension 0, and so holds only one signal.
    zero: IsolatedZero | None

    def balls(self, bits: int) -> Sequence[arb]:
        known, shares = vars(self).get("_known", (0, ()))
        if known < bits:
            # Rounded up, so that requests that differ by a few guard bits share one answer.
            known, chart = -(-bits // 64) * 64, self.chart
            with balls.precision(known + 32):
                if self.zero is None:
                    heard = list(map(arb, chart.origin))
                else:
                    heard = chart.heard(self.zero.narrowed(_Excess(chart), known))
                after = chart.shares_after(heard)
            shares = [after[cell] if cell >= 0 else arb(0) for cell in chart.cells]
            vars(self)["_known"] = known, shares
        return list(shares)


def isolate(chart: Chart, guess: Sequence[float]) -> Isolated | None:
    """The fixed point to which Newton's method goes from the shares `guess`, if it passes
    Krawczyk's test and no share of it is negative."""
    if not chart.dimension:
        return Isolated(chart, None)
    with balls.precision(128):
        start = chart.of_shares(list(map(arb, guess)))
    zero = IsolatedZero.near(_Excess(chart), start)
    return point if zero and _is_state(point := Isolated(chart, zero)) else None


def _is_state(point: Isolated) -> bool:
    """Shares off the face are exactly zero, and all sum to 1. The rest must be positive."""
    for bits in (128, 1024, 4096):
        pairs = zip(point.balls(bits), point.chart.cells, strict=True)
        shares = [share for share, cell in pairs if cell >= 0]
        if all(share > 0 for share in shares):
            return True
        if any(share < 0 for share in shares):
            break
    return False


def fixed_point_near(chart: Chart, guess: Sequence[float]) -> Located | None:
    """A fixed point in the chart, as fractions if it turns out to have short ones."""
    # A simple fraction is tried first: it needs no test, so it may be a degenerate point.
    heard = chart.origin
    if chart.dimension:
        z = [float(value) for value in chart.of_shares([to_fmpq(Fraction(s)) for s in guess])]
        simple = [Fraction(value).limit_denominator(1000) for value in z]
        is_simple = all(abs(a - b) < 1e-7 for a, b in zip(simple, z, strict=True))
        heard = chart.heard(list(map(to_fmpq, simple))) if is_simple else []
    if heard and (exact := fixed_exactly(chart, heard)):
        return exact
    if (point := isolate(chart, guess)) is None:
        return None
    if chart.dimension:
        with balls.precision(128):
            box = chart.of_shares(point.balls(128))
            near = [to_fmpq(to_fraction(z.mid().fmpq()).limit_denominator(1 << 44)) for z in box]
            is_rational = all(abs(a - b) < 1e-33 for a, b in zip(box, near, strict=True))
        if is_rational and (exact := fixed_exactly(chart, chart.heard(near))):
            return exact
    return Located(point, chart.cells)


def fixed_exactly(chart: Chart, heard: Sequence[fmpq]) -> Located | None:
    """The state that is learned from this signal, if it gives the same signal again."""
    system, chances = chart.system, list(map(to_fraction, heard))
    if min(chances) < 0 or not system.is_short(chances, _MAX_EXACT_BITS, chart.period):
        return None
    shares = chart.shares_after(heard)
    is_fixed = times(shares, system.signal) == list(heard)
    return Located(tuple(map(to_fraction, shares)), chart.cells) if is_fixed else None
