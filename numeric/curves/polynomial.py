"""Maps in Bernstein form: f = F/(F + G), where F and G are sums of binomial terms."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numeric.curves import binomial
from numeric.curves.curve import FLOOR, Curve, Loop, Pair
from numeric.doubled import ROUNDING
from numeric.iteration import blocks
from numeric.protocols import Floats, Ints, Mask

#: The compiled loop's partial sums reach 2^360·3^degree.
MAX_LOOP_DEGREE = 400


def bernstein(coefficients: Floats, at: Ints, x: Floats, y: Floats) -> Floats:
    """`coefficients[point, j, k]` holds the polynomials j. Returns their values as [j, row]."""
    _, count, width = coefficients.shape
    sums = np.empty((count, len(at)))
    for rows in blocks(len(at), width):
        terms = binomial.weights(width - 1, x[rows], y[rows])
        sums[:, rows] = np.einsum("rjk,rk->jr", coefficients[at[rows]], terms)
    return sums


def are_rising(chances: Floats) -> Mask:
    """Whether `chances[point, 0]` never falls and its complement never rises, but for rounding."""
    before, after = chances[..., :-1], chances[..., 1:]
    slack = 1 + 16 * ROUNDING
    keeps = (slack * after[:, 0] >= before[:, 0]) & (slack * before[:, 1] >= after[:, 1])
    return np.asarray(keeps.all(axis=1))


def polynomial_loop(coefficients: Floats, first: Floats, second: Floats) -> Loop | None:
    """The loop for polynomials in the pair x·first + y·second. Each of those has two columns."""
    points, _, width = coefficients.shape
    if width - 1 > MAX_LOOP_DEGREE:
        return None
    table = np.empty((points, 4 + 2 * width))
    table[:, 0:2], table[:, 2:4] = first, second
    scaled = coefficients * np.array([math.comb(width - 1, k) for k in range(width)], float)
    table[:, 4::2], table[:, 5::2] = scaled[:, 0, ::-1], scaled[:, 1, ::-1]
    return Loop(table, 0)


@dataclass(frozen=True)
class Polynomial(Curve):
    """`coefficients[point, 0]` are those of F, and `coefficients[point, 1]` those of G."""

    coefficients: Floats

    @property
    def degree(self) -> int:
        return int(self.coefficients.shape[2]) - 1

    @property
    def cost(self) -> float:
        return 0.01 + self.degree / 1000

    @property
    def turns(self) -> int:
        return min(self.degree, 4 * math.isqrt(self.degree))

    @cached_property
    def rising(self) -> Mask:
        # f is the mean of these chances, with weights that shift to later ones as x grows.
        with np.errstate(all="ignore"):
            chances = self.coefficients / self.coefficients.sum(axis=1, keepdims=True)
        return are_rising(chances) & (self.coefficients >= 0).all(axis=(1, 2))

    @property
    def draws(self) -> int | None:
        return self.degree

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        F, G = bernstein(self.coefficients, at, x, y)
        return F / (F + G), G / (F + G)

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        F, G = bernstein(self.coefficients, at, x, y)
        dF, dG = bernstein(self._derivatives, at, x, y)
        total = F + G
        return np.asarray((dF * (G / total) - dG * (F / total)) / total)

    def drift(self, at: Ints, x: Floats, y: Floats) -> Pair:
        value, size = bernstein(self._drift, at, x, y)
        return value, self.accuracy * size + FLOOR

    def is_identity(self, point: int) -> bool:
        return not self._drift[point, 0].any()

    def loop(self) -> Loop | None:
        return polynomial_loop(self.coefficients, *np.eye(2))

    @cached_property
    def _derivatives(self) -> Floats:
        return self.degree * np.diff(self.coefficients, axis=2)

    @cached_property
    def _drift(self) -> Floats:
        """The coefficients of f - x and of a bound on its terms, given that F + G = 1.

        The k-th coefficient of x is k/n, so f and x cancel here, before x is known.
        """
        share = np.arange(self.degree + 1) / self.degree
        gain, loss = self.coefficients[:, 0] * share[::-1], self.coefficients[:, 1] * share
        return np.stack([gain - loss, gain + loss], axis=1)
