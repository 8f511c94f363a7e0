"""Showing that an orbit is caught by a fixed point or a cycle.

If |(f^n)'| <= L < 1 on the ball J = [m - r, m + r], and |f^n(m) - m| + L·r < r, then f^n is a
contraction of J into itself. So J holds one point of period n, and every orbit in J tends to it.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from flint import arb, ctx, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.dyadic import Dyadic
from analytic.algebra.real import Real
from analytic.algebra.refine import Bracket
from analytic.algebra.roots import simple_fraction
from analytic.algebra.sources import Root
from analytic.proofs.orbits.track import State, Track, Visit, advance
from analytic.systems.line.curve import Curve
from analytic.verbs.orbit import exact_step


@dataclass(frozen=True)
class _Return:
    """The equation f^period(y) = y, with y measured from `end`."""

    curve: Curve
    period: int
    end: int

    def states(self, y: arb) -> tuple[list[State], arb]:
        """The next `period` states, and the slope of the whole round."""
        states, slope = [State(y, self.end)], arb(1)
        for _ in range(self.period):
            state, factor = advance(self.curve, states[-1])
            states.append(state)
            slope *= factor
        return states[1:], slope

    def residual(self, y: arb) -> tuple[arb, arb]:
        states, slope = self.states(y)
        return states[-1].seen_from(self.end) - y, slope - 1

    def expanded(self) -> fmpz_poly | None:
        return None


def trapped(curve: Curve, state: State, period: int) -> list[Real] | None:
    """The cycle of this least period to which every orbit through `state` tends, if it is shown."""
    equation, y = _Return(curve, period, state.end), state.distance
    # Where a cycle passes through the end itself, J is [0, y].
    exact = _exact_cycle(curve, Fraction(state.end), period)
    if exact and abs(equation.states(y.union(arb(0)))[1]) < 1:
        return exact
    value, slope = equation.residual(y.mid())
    middle = (y - value / slope).mid()
    radius = (2 * abs(middle - y) + middle * arb((1, -ctx.prec // 4))).upper()
    if not (radius < middle and middle + radius < 1):
        return None
    low, high = (middle - radius).mid(), (middle + radius).mid()
    trap = low.union(high)
    states, stretch = equation.states(trap)
    room = (middle - low).min(high - middle)
    pull = abs(equation.residual(middle)[0]) + abs(stretch) * abs(trap - middle)
    if not (abs(stretch) < 1 and pull < room and low < y < high):
        return None
    if any(other.seen_from(state.end).overlaps(trap) for other in states[:-1]):
        return None
    root = Root(
        equation, Bracket(Dyadic.of(low), Dyadic.of(high), False), state.end, 1 - 2 * state.end
    )
    guess = simple_fraction(root)
    if guess is not None and (exact := _exact_cycle(curve, abs(state.end - guess), period)):
        return exact
    track = Track(Real(source=root), (curve,) * (period - 1))
    return [track.start, *(Real(source=Visit(track, k)) for k in range(period - 1))]


def _exact_cycle(curve: Curve, start: Fraction, period: int) -> list[Real] | None:
    values = [Real(start)]
    while len(values) <= period:
        after = exact_step(curve, values[-1])
        if after is None or after == start:
            return values if after == start and len(values) == period else None
        values.append(Real(after))
    return None


def likely_periods(history: list[State], longest: int) -> list[int]:
    """The lags at which the last state nearly repeats, shortest first. Only a guide."""
    last = history[-1]
    with balls.precision(64):
        gaps = {
            lag: abs(history[-1 - lag].seen_from(last.end) - last.distance)
            for lag in range(1, min(longest + 1, len(history)))
        }
    closest = min(float(gap) for gap in gaps.values())
    return [lag for lag, gap in gaps.items() if float(gap) <= min(1e-2, 1e3 * closest + 1e-12)][:3]
