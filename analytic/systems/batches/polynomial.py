"""Bounds on a map of [0, 1] that is a polynomial of low degree, which needs no table."""

from typing import Any

import numpy as np
from flint import arb_poly, fmpq, fmpq_poly

from analytic.algebra.balls import precision
from analytic.algebra.float_intervals import Intervals
from analytic.systems.batches.table import CurveBounds
from analytic.systems.line.curve import Quotient

#: Past this degree a table is quicker.
MAX_DEGREE = 6


class _Range:
    """A polynomial takes its extremes at the ends of a box, or where its derivative is 0."""

    def __init__(self, polynomial: fmpq_poly) -> None:
        with precision(96):
            shifted = polynomial(fmpq_poly([fmpq(1, 2), 1]))
            powers = range(max(shifted.degree(), 1), -1, -1)
            self._about_half = [Intervals.of(shifted[power]) for power in powers]
            roots: Any = polynomial.derivative().complex_roots() if polynomial.degree() > 1 else []
            turns = [root.real for root, _ in roots if root.imag.contains(0)]
            self._turns = [Intervals.of([x, arb_poly(polynomial)(x)]) for x in turns]

    def __call__(self, boxes: Intervals) -> Intervals:
        offsets = Intervals.of(np.stack(boxes.ends)) - 0.5
        ends, *lower = self._about_half
        for coefficient in lower:
            ends = ends * offsets + coefficient
        found = ends[0].hull(ends[1])
        for turn in self._turns:
            may_hold = (boxes.low <= turn.high[0]) & (turn.low[0] <= boxes.high)
            found[may_hold] = found[may_hold].hull(turn[1])
        return found


class PolynomialBounds(CurveBounds):
    """Outside [0, 1] the map is the same polynomial."""

    is_precise = True

    def __init__(self, curve: Quotient) -> None:
        own = fmpq_poly(curve.top) / curve.bottom[0]
        self._curve, self._values, self._slopes = curve, _Range(own), _Range(own.derivative())

    def image(self, boxes: Intervals) -> Intervals:
        return self._values(boxes)

    def jacobian(self, boxes: Intervals) -> Intervals:
        return self._slopes(boxes)[:, None]
