"""Bounds on maps of [0, 1] that are polynomials of low degree, and on communities of them."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from flint import arb_poly, fmpq, fmpq_poly
from numpy.typing import NDArray

from analytic.algebra.balls import precision
from analytic.algebra.float_intervals import Floats, Intervals, down, horner, polynomial_at, up
from analytic.systems.batches.communities import CommunityBounds
from analytic.systems.batches.table import CurveBounds
from analytic.systems.line.curve import Quotient

#: Past this degree a table is quicker.
MAX_DEGREE = 6
#: An array of Python's own integers, which have any length.
Wholes: TypeAlias = NDArray[Any]


class _Range:
    """A polynomial takes its extremes at the ends of a box, or where its derivative is 0."""

    def __init__(self, polynomial: fmpq_poly) -> None:
        shifted = polynomial(fmpq_poly([fmpq(1, 2), 1]))
        powers = (shifted[power] for power in range(max(shifted.degree(), 1), -1, -1))
        self._about_half = [int(c.p) / int(c.q) for c in powers]
        with precision(64):
            roots: Any = polynomial.derivative().complex_roots() if polynomial.degree() > 1 else []
            turns = [root.real for root, _ in roots if root.imag.contains(0)]
            self._turns = [Intervals.of([x, arb_poly(polynomial)(x)]) for x in turns]

    def roughly(self, points: Floats) -> Floats:
        return horner(self._about_half, points - 0.5)

    def __call__(self, boxes: Intervals) -> Intervals:
        ends = polynomial_at(self._about_half, np.array(boxes.ends) - 0.5)
        low, high = np.minimum(*ends.low), np.maximum(*ends.high)
        for turn in self._turns:
            may_hold = (boxes.low <= turn.high[0]) & (turn.low[0] <= boxes.high)
            low = np.where(may_hold, np.minimum(low, turn.low[1]), low)
            high = np.where(may_hold, np.maximum(high, turn.high[1]), high)
        return Intervals(low, high)


class PolynomialBounds(CurveBounds):
    """Outside [0, 1] the map is the same polynomial."""

    def __init__(self, curve: Quotient) -> None:
        self._curve, self.polynomial = curve, fmpq_poly(curve.top) / curve.bottom[0]
        self.heights, self.rises = _Range(self.polynomial), _Range(self.polynomial.derivative())

    def image(self, boxes: Intervals) -> Intervals:
        return self.heights(boxes)

    def jacobian(self, boxes: Intervals) -> Intervals:
        return self.rises(boxes)[:, None]


class PolynomialCommunityBounds(CommunityBounds):
    """Communities of such learners, with no fitness, whose speakers are all replaced in a step."""

    def __init__(
        self, learners: Sequence[PolynomialBounds], contact: Sequence[Sequence[Fraction]]
    ) -> None:
        super().__init__(learners, contact, None, Fraction(1))
        self._learners, self._weights = learners, np.array(contact, float).T.copy()
        self._own = list(zip(dict.fromkeys(learners), self._kinds.values(), strict=True))

    def _each_kind(self, name: str, boxes: Intervals) -> Intervals:
        heard = boxes.weighted(self._weights)
        if len(self._own) == 1:
            return getattr(self._learners[0], name)(heard)  # type: ignore[no-any-return]
        for learner, places in self._own:
            heard[:, places] = getattr(learner, name)(heard[:, places])
        return heard

    def sharpen(self, boxes: Intervals, sizes: Floats) -> None:
        """These bounds are as sharp on tiny boxes as on any others."""

    def image(self, boxes: Intervals) -> Intervals:
        return self._each_kind("heights", boxes)

    def jacobian(self, boxes: Intervals) -> Intervals:
        return self.rises(boxes)[:, None].scaled(self._weights)

    def rises(self, boxes: Intervals) -> Intervals:
        """The slope of each community's learner. Where none is negative, no entry of g' is."""
        return self._each_kind("rises", boxes)

    def roughly(self, points: Floats) -> tuple[Floats, Floats]:
        """About g and g' at each point. They are for guesses, and are no bounds."""
        heard = points @ self._weights
        after, rises = np.empty_like(heard), np.empty_like(heard)
        for learner, places in self._own:
            own = heard[:, places]
            after[:, places] = learner.heights.roughly(own)
            rises[:, places] = learner.rises.roughly(own)
        return after, rises[:, None] * self._weights

    def residuals(self, points: Wholes, bits: int) -> Intervals:
        """g(z) - z at each z = point / 2^bits. It is exact until the last division, and so has
        all the digits of a float however small it is."""
        common = math.lcm(*(c.denominator for row in self._exact for c in row))
        weights = [[c.numerator * (common // c.denominator) for c in row] for row in self._exact]
        heard, unit = points @ np.array(weights, object).T, common << bits
        found = np.empty(points.shape)
        for learner, places in self._own:
            top, bottom = learner.polynomial.numer(), int(learner.polynomial.denom())
            degree = max(top.degree(), 1)
            terms = [int(top[degree - n]) * unit**n for n in range(degree + 1)]
            scale = bottom * unit**degree
            gaps = horner(terms, heard[:, places]) - points[:, places] * (scale >> bits)
            found[:, places] = gaps / scale
        return Intervals(down(found), up(found))
