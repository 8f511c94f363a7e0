"""Polynomials and their first two derivatives, bounded on a whole batch of boxes.

The polynomials are rewritten exactly in coordinates w in which one given box is [-1, 1]^n. Plain
floats then shift them to the centre c of each box, which gives Taylor's terms T[b]. A derivative
∂^a lies within Σ|T[b]|·∂^a(r^b) of a!·T[a], where the sum is over b ≠ a and r is the radius.

With every sign made positive, all these sums together are at most ∂^a of Σ|C[b]|·w^b at |c| + r,
for the coefficients C. That is below Σ|C|·Π s^d·Π d^a, with s = max(1, |c| + r) and d the degree in
each variable. So `rounding` bounds every error as a multiple of this number.
"""

import math
from collections.abc import Sequence
from functools import reduce
from operator import mul

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_mpoly

from analytic.algebra.float_intervals import Floats, Intervals, rounding

#: The highest degree in one variable. Below it no float overflows while s is at most 2.
MAX_DEGREE = 250
Order = tuple[int, ...]


def dense_size(polynomials: Sequence[fmpq_mpoly]) -> float:
    """How many coefficients are shifted for each box. It is infinite past `MAX_DEGREE`."""
    degrees = [max(2, *map(int, own)) for own in zip(*(p.degrees() for p in polynomials))]  # noqa: B905
    size = len(polynomials) * math.prod(d + 1 for d in degrees)
    return size if max(degrees) <= MAX_DEGREE else math.inf


class BoxedPolynomials:
    """They are best bounded inside the box `first`, and are `nan` far outside it.

    The bounds are those of the polynomials times one positive number, `factor`.
    """

    def __init__(self, polynomials: Sequence[fmpq_mpoly], first: Intervals) -> None:
        radius = np.maximum(first.width / 2, 2.0**-30)
        # Short numbers keep the exact rewriting quick.
        unit = 2.0 ** np.floor(np.log2(radius) - 6)
        self._middle, self._radius = (np.round(v / unit) * unit for v in (first.middle, radius))
        self._degrees = np.array([[2] * len(radius), *(p.degrees() for p in polynomials)], int).max(
            0
        )
        table = np.zeros((*(self._degrees + 1), len(polynomials)), object)
        for k, polynomial in enumerate(polynomials):
            exponents = np.array(polynomial.monoms(), int).reshape(-1, len(radius))
            table[(*exponents.T, k)] = polynomial.coeffs()
        entries = table.ravel().tolist()
        for d, *move in zip(self._degrees.tolist(), self._middle, self._radius, strict=True):
            m, r = (fmpq(*value.as_integer_ratio()) for value in move)
            shift = [
                math.comb(i, j) * m ** max(i - j, 0) * r**j
                for i in range(d + 1)
                for j in range(d + 1)
            ]
            # The first axis is rewritten, and becomes the last.
            earlier = fmpq_mat(d + 1, len(entries) // (d + 1), entries).transpose()
            whole = earlier * fmpq_mat(d + 1, d + 1, shift)
            entries = whole.entries()
        numerators, denominator = whole.numer_denom()
        tops = list(map(int, numerators.entries()))
        scale = max(1, *map(abs, tops))
        self.factor = fmpq(denominator, scale)
        self._table = np.array([top / scale for top in tops]).reshape(-1, *(self._degrees + 1))
        self._sizes = np.abs(self._table).reshape(len(polynomials), -1).sum(-1) + 2.0**-100
        self._steps = int(6 * self._degrees.sum() + 12 * len(radius) + 8)
        top = range(self._degrees.max() + 1)
        self._binomials = np.array([[float(math.comb(i, j)) for j in top] for i in top])

    def on(self, boxes: Intervals, orders: Sequence[Order]) -> tuple[Intervals, Intervals]:
        """These derivatives at `boxes.middle` and throughout each box, indexed by box, polynomial
        and order. An order says how often each variable is differentiated, which is at most 2."""
        centre, drift = ((Intervals.of(boxes.middle) - self._middle) / self._radius).centred()
        radius = ((boxes - self._middle) / self._radius - centre).magnitude
        radius, count, picks = np.maximum(radius, drift), len(boxes), np.array(orders)
        terms = self._table[None]
        for axis, d in enumerate(self._degrees):
            falls = np.maximum(np.subtract.outer(np.arange(d + 1), np.arange(d + 1)), 0)
            shift = self._binomials[: d + 1, : d + 1] * _powers(centre[:, axis], d)[:, falls]
            terms = _along_first(terms, shift)
        spread = np.abs(terms)
        for axis, d in enumerate(self._degrees):
            falls = np.maximum(np.subtract.outer(np.arange(d + 1), np.arange(3)), 0)
            reach = self._binomials[: d + 1, :3] * _powers(radius[:, axis], d)[:, falls]
            spread = _along_first(spread, reach)
        index = (slice(None), slice(None), *picks.T)
        factorials = np.maximum(picks, 1).prod(-1)
        middle = terms[index] * factorials
        s = np.maximum(np.abs(centre) + radius, 1)
        growth = np.where((s < 2).all(-1), (s**self._degrees).prod(-1), np.nan)
        size = growth[:, None, None] * self._sizes[:, None] * (self._degrees**picks).prod(-1)
        # The factor 2 pays for the rounding of `size`, and the drift for that of the centre.
        error = 2 * size * rounding(self._steps)
        moved = 2 * size * (drift @ self._degrees).reshape(count, 1, 1)
        per_unit = 1.0 / Intervals.stacked([_product(self._radius, own) for own in orders])
        at_middle = Intervals.around(middle, error + moved)
        throughout = Intervals.around(middle, spread[index] * factorials - np.abs(middle) + error)
        return at_middle * per_unit, throughout * per_unit


def _powers(values: Floats, degree: int) -> Floats:
    factors = np.repeat(values[:, None], degree + 1, 1)
    factors[:, 0] = 1
    return factors.cumprod(1)


def _along_first(terms: Floats, matrices: Floats) -> Floats:
    """Each box's matrix is applied to the axis of the first variable, which becomes the last."""
    boxes, count, length, *rest = terms.shape
    product = terms.reshape(boxes, count, length, -1).swapaxes(2, 3) @ matrices[:, None]
    return product.reshape(len(matrices), count, *rest, matrices.shape[-1])


def _product(values: Floats, order: Order) -> Intervals:
    return reduce(mul, np.repeat(values, order).tolist(), Intervals.of(1.0))
