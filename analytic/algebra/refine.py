"""Narrowing the bracket around a simple root.

Newton's method only proposes points. An end of the bracket moves only to a point where ball
arithmetic shows the sign, so the root never leaves it.
"""

from collections.abc import Callable
from typing import NamedTuple

from flint import arb

from analytic.algebra.balls import MAX_EXTRA_BITS, precision, sign
from analytic.algebra.dyadic import ZERO, Dyadic, between
from analytic.errors import Undecided

#: The value and the slope of a function at a point, at the working precision.
Residual = Callable[[arb], tuple[arb, arb]]


class Bracket(NamedTuple):
    """An open interval with one root, across which the function changes sign."""

    low: Dyadic
    high: Dyadic
    rising: bool

    def is_narrow(self, bits: int) -> bool:
        low = self.low.ball
        return (self.high.ball - low) * (1 << bits) < low

    def cut(self, point: arb, side: int | None) -> "Bracket":
        """The part that holds the root, given the function's sign at `point`."""
        if not side or not self.holds(point):
            return self
        if (side > 0) == self.rising:
            return Bracket(self.low, Dyadic.of(point), self.rising)
        return Bracket(Dyadic.of(point), self.high, self.rising)

    def holds(self, point: arb) -> bool:
        return self.low.ball < point < self.high.ball


def refine(residual: Residual, bracket: Bracket, bits: int) -> Bracket:
    """Narrow the bracket until its width is under 2^-bits of its lower end."""
    point = (ZERO if bracket.low == ZERO else between(bracket.low, bracket.high)).ball
    guard, wanted, last_step = 40, 24, arb.pos_inf()
    while True:
        with precision(wanted + guard):
            if bracket.is_narrow(bits):
                return bracket
            value, slope = residual(point)
            bracket = bracket.cut(point, sign(value))
            step = value / slope
            size, proposal = step.abs_upper(), (point - step.mid()).mid()
            settled = size * (1 << wanted) < point
            blurred = sign(value) is None and not settled and not point.is_zero()
            trusted = bracket.holds(proposal) and size < last_step * 0.6
            agreed = _agreement(point, size)
        if blurred:
            guard = _more(guard, bits)
        elif wanted > bits and (settled or (trusted and 2 * agreed > bits + 24)):
            point = proposal
            bracket, clear = _straddle(residual, bracket, point, bits, guard)
            if not clear:
                guard = _more(guard, bits)
            if not bracket.holds(point):
                point = between(bracket.low, bracket.high).ball
        elif trusted or settled:
            point, last_step = proposal, arb.pos_inf() if point.is_zero() else size
            wanted = min(bits + 4, max(wanted + 8, 4 * min(agreed, wanted) + 8))
        else:
            point, last_step = between(bracket.low, bracket.high).ball, arb.pos_inf()


def _agreement(point: arb, step: arb) -> int:
    """About how many leading bits of `point` a step of this size leaves alone."""
    if not step.is_finite() or point.is_zero():
        return 0
    mantissa, exponent = (step / point).mid().man_exp()
    return -int(exponent) - mantissa.bit_length() if mantissa else 1 << 30


def _straddle(
    residual: Residual, bracket: Bracket, point: arb, bits: int, guard: int
) -> tuple[Bracket, bool]:
    """Cut just below and just above `point`, and say whether both signs were clear."""
    clear = True
    with precision(bits + guard):
        margin = point / (4 << bits)
        for probe in ((point - margin).mid(), (point + margin).mid()):
            if bracket.holds(probe):
                side = sign(residual(probe)[0])
                bracket, clear = bracket.cut(probe, side), clear and bool(side)
    return bracket, clear


def _more(guard: int, bits: int) -> int:
    if guard > max(bits, MAX_EXTRA_BITS):
        raise Undecided(f"a root could not be refined at {guard + bits:,} bits of precision.")
    return 3 * guard
