"""Proving that a system has a fixed point near a guess, exactly or by Krawczyk's test.

The guess only says where to look. A wrong one leads to another true fixed point, or to none.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from flint import arb, fmpq

from analytic.algebra import balls
from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.algebra.krawczyk import IsolatedZero
from analytic.models.states import State
from analytic.systems.charts import Cells, Chart
from analytic.systems.rings import times
from analytic.systems.system import Enclosed, Point, enclosure


class Located(NamedTuple):
    """A state that is proved to be fixed, and the cells on which it is constant."""

    state: Point
    cells: Cells

    def floats(self) -> list[float]:
        return [float(ball) for ball in enclosure(self.state, 64)]


@dataclass(frozen=True, eq=False)
class Isolated(Enclosed):
    """The state whose coordinates are the one fixed point of a chart in a box."""

    chart: Chart
    #: None if the chart has dimension 0, and so holds only one signal.
    zero: IsolatedZero | None

    def coordinates(self, bits: int) -> list[arb]:
        return self.zero.narrowed(self.chart, bits) if self.zero else []

    def balls(self, bits: int) -> Sequence[arb]:
        known, shares = vars(self).get("_known", (0, ()))
        if known < bits:
            # Rounded up, so that requests that differ by a few guard bits share one answer.
            known, chart = -(-bits // 64) * 64, self.chart
            with balls.precision(known + 32):
                heard = chart.heard(self.coordinates(known))
                after = (
                    self._sharp(heard, known) if chart.hears_shares else chart.shares_after(heard)
                )
            shares = [after[cell] if cell >= 0 else arb(0) for cell in chart.cells]
            vars(self)["_known"] = known, shares
        return list(shares)

    def _sharp(self, shares: list[arb], bits: int) -> list[arb]:
        """The point is its own image, in which a tiny share has more digits."""
        for _ in range(len(shares)):
            if all(balls.is_accurate(share, bits - 14) for share in shares):
                break
            pairs = list(zip(shares, self.chart.shares_after(shares), strict=True))
            shares = [new if new.rad() < old.rad() else old for old, new in pairs]
            if not any(4 * new.rad() < old.rad() for old, new in pairs):
                break
        return shares

    @cached_property
    def is_state(self) -> bool | None:
        """Shares off the face are exactly zero, and each simplex sums to 1. So the point is a state
        if the rest are positive, and none if one is negative. None where balls show neither."""
        for bits in (128, 1024, 4096):
            pairs = zip(self.balls(bits), self.chart.cells, strict=True)
            signs = {balls.sign(share) for share, cell in pairs if cell >= 0}
            if signs == {1} or -1 in signs:
                return -1 not in signs
        return None


def zero_near(chart: Chart, guess: Sequence[float]) -> Isolated | None:
    """The fixed point to which Newton's method goes from the shares `guess`, if it passes
    Krawczyk's test and the map keeps it in the chart's face. It need not be a state."""
    with balls.precision(128):
        start = chart.of_shares(list(map(arb, guess)))
        zero = IsolatedZero.near(chart, start, lost=chart.system.lost_bits) if start else None
        point = Isolated(chart, zero)
        is_isolated = zero is not None or not start
        return point if is_isolated and chart.keeps(point.coordinates(128)) else None


def isolate(chart: Chart, guess: Sequence[float]) -> Point | None:
    """The same if it is a state, and in fractions if it turns out to have short ones."""
    if (point := zero_near(chart, guess)) is None:
        return None
    z = _fractions_near(point.coordinates(128), 1 << 44, 1e-33)
    exact = None if z is None else fixed_exactly(chart, z)
    return exact or (point if point.is_state else None)


def fixed_point_near(chart: Chart, guess: Sequence[float]) -> Located | None:
    """A fixed point in the chart. A simple fraction is tried first: it needs no test, so it may be
    a degenerate point."""
    with balls.precision(128):
        z = _fractions_near(chart.of_shares(list(map(arb, guess))), 1000, 1e-7)
    point = (None if z is None else fixed_exactly(chart, z)) or isolate(chart, guess)
    return None if point is None else Located(point, chart.cells)


def _fractions_near(box: Sequence[arb], most: int, distance: float) -> list[fmpq] | None:
    """Fractions with denominators up to `most`, if there is one so near each ball."""
    found = []
    with balls.precision(128):
        for ball in box:
            # Adding 1 rounds away a tiny number, whose fraction would be very long.
            middle = to_fraction((ball + 1).mid().fmpq()) - 1
            found.append(to_fmpq(middle.limit_denominator(most)))
            if not abs(ball - found[-1]) < distance:
                return None
    return found


def fixed_exactly(chart: Chart, z: Sequence[fmpq]) -> State | None:
    """The state that is learned at these coordinates, if it gives the same signal again."""
    heard = first = tuple(map(to_fraction, chart.heard(z) if z else chart.origin))
    if min(first) < 0:
        return None
    for _ in range(chart.period):
        if (state := _learned(chart, heard)) is None:
            return None
        heard = tuple(map(to_fraction, times(list(map(to_fmpq, state)), chart.system.signal)))
    return state if heard == first else None


def _learned(chart: Chart, heard: State) -> State | None:
    """The state that is learned from a signal, where it can be had in fractions."""
    system, most = chart.system, chart.system.exact_bits[0]
    if not chart.hears_shares:
        is_short = system.is_short(heard, most)
        return tuple(map(to_fraction, system.image([*map(to_fmpq, heard)]))) if is_short else None
    if (state := system.exactly(heard, most)) is not None:
        return state
    with balls.precision(128):
        shares = enclosure(heard, 128)
        return heard if system.step(shares) == shares else None  # Only exact balls are equal.
