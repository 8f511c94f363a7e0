"""Maps in Bernstein form: f = F/(F + G), where F and G are sums of binomial terms.

A typed formula is evaluated in this form where that is well conditioned, and otherwise as typed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from numeric.curves import binomial
from numeric.curves.curve import FLOOR, Curve, Loop, Pair, nearer_ends
from numeric.doubled import ROUNDING
from numeric.iteration import blocks
from numeric.programs import Inputs, Program, derivative, run_exactly
from numeric.protocols import Floats, Ints, Mask

#: The compiled loop's partial sums reach 2^360·3^degree.
MAX_LOOP_DEGREE = 400
_TOLERANCE = 2e-12
#: A smaller denominator could magnify what underflow has taken from its numerator.
_SMALL = 1e-8
_MINUS = Fraction(-1)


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


def sign_on_unit_interval(coefficients: Floats, halvings: int) -> tuple[Mask, Mask]:
    """Which rows are surely not negative on [0, 1], and which are surely negative somewhere."""
    sure, negative = np.zeros((2, len(coefficients)), bool)
    rows = np.arange(len(coefficients))
    # The sizes are subdivided along with the values, to bound the rounding.
    parts = np.stack([coefficients, np.abs(coefficients)])[:, :, None, :]
    while True:
        value, slack = parts[0], 1e-12 * parts[1]
        sure[rows] = (value >= slack).all(axis=(1, 2))
        negative[rows] = (value < -slack)[:, :, [0, -1]].any(axis=(1, 2))
        undecided = ~(sure | negative)[rows]
        rows, parts = rows[undecided], parts[:, undecided]
        if not halvings or not len(rows):
            return sure, negative
        left, right = [], []
        while parts.shape[-1]:
            left.append(parts[..., 0])
            right.append(parts[..., -1])
            parts = (parts[..., 1:] + parts[..., :-1]) / 2
        parts = np.concatenate([np.stack(left, -1), np.stack(right[::-1], -1)], axis=2)
        halvings -= 1


@dataclass(frozen=True)
class Typed(Polynomial):
    """The coefficients may have either sign here, and F + G is positive."""

    #: The Bernstein coefficients of (f - x)·(F + G), with exact signs.
    gap: Floats
    inputs: Inputs
    #: f(x) and f(1 - x), both in the symbol x.
    programs: tuple[Program, Program]

    draws = None

    @property
    def turns(self) -> int:
        return self.degree

    def sway(self, at: Ints, x: Floats, y: Floats, radius: Floats) -> Floats:
        bounds = np.empty(len(at))
        for end, rows, distance in nearer_ends(x, y):
            slope = derivative(self.programs[end], "x")
            bounds[rows] = self.inputs.take(at[rows]).spread(slope, "x", distance, radius[rows])
        return bounds

    def most_roots(self, at: Ints) -> Ints:
        """By Descartes' rule of signs."""
        signs = np.sign(self.gap[at])
        latest = np.maximum.accumulate(np.where(signs != 0, np.arange(signs.shape[1]), 0), axis=1)
        held = np.take_along_axis(signs, latest, axis=1)
        changes = (held[:, 1:] * held[:, :-1] < 0).sum(axis=1)
        return np.asarray(changes + (signs[:, [0, -1]] == 0).sum(axis=1))

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        with np.errstate(all="ignore"):
            sums, sizes = (bernstein(c, at, x, y) for c in (self.coefficients, self._sizes))
            total = sums.sum(axis=0)
            good = ROUNDING * (self.degree + 16) * sizes <= _TOLERANCE * sums
            poor = ~(good[0] & good[1] & ((sums > FLOOR).all(axis=0) | (total > _SMALL)))
            f, g = sums / total
        if poor.any():
            complements = [("+", -_MINUS, ("*", _MINUS, program)) for program in self.programs]
            f[poor] = self._run(self.programs, at, x, y, poor)
            g[poor] = self._run(complements, at, x, y, poor)
        return np.clip(f, 0, 1), np.clip(g, 0, 1)

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        with np.errstate(all="ignore"):
            slopes = super().slope(at, x, y)
        if (poor := ~self._is_tame[at]).any():
            low, high = (derivative(program, "x") for program in self.programs)
            slopes[poor] = self._run([low, ("*", _MINUS, high)], at, x, y, poor)
        return slopes

    def drift(self, at: Ints, x: Floats, y: Floats) -> Pair:
        with np.errstate(all="ignore"):
            value, size = bernstein(self._drift, at, x, y)
            bottom = bernstein(self.coefficients, at, x, y).sum(axis=0)
            value, noise = value / bottom, (self.accuracy * size + _SMALL * FLOOR) / bottom + FLOOR
        if (poor := ~((noise > 0) & (noise < 1e-12))).any():
            low, high = self.programs
            gaps: list[Program] = [("+", low, ("*", _MINUS, "x")), ("+", high, _MINUS, "x")]
            value[poor] = self._run(gaps, at, x, y, poor)
            noise[poor] = self.accuracy * np.minimum(x, y)[poor] + FLOOR
        return value, noise

    def image(self, point: int, share: Fraction) -> Fraction | None:
        return run_exactly(self.programs[0], self.inputs.exact(point) | {"x": share})

    def loop(self) -> Loop | None:
        return super().loop() if self._is_tame.all() else None

    @cached_property
    def _sizes(self) -> Floats:
        return np.abs(self.coefficients)

    @cached_property
    def _drift(self) -> Floats:
        return np.stack([self.gap, np.abs(self.gap)], axis=1)

    @cached_property
    def _is_tame(self) -> Mask:
        """Whether so little cancels that f keeps nearly all its absolute accuracy."""
        with np.errstate(all="ignore"):
            tame = self._sizes.sum(axis=1) <= 64 * self.coefficients.sum(axis=1)
        tame &= ((self._sizes == 0) | (self._sizes > 1e-280)).all(axis=1)
        return np.asarray((tame & (self._sizes.max(axis=1) < 1e3)).all(axis=1))

    def _run(
        self, programs: Sequence[Program], at: Ints, x: Floats, y: Floats, rows: Mask
    ) -> Floats:
        """The first program at x, or the second at y where that is the smaller."""
        values, at = np.empty(rows.sum()), at[rows]
        for end, near, distance in nearer_ends(x[rows], y[rows]):
            values[near] = self.inputs.take(at[near], x=distance).run(programs[end])
        return values
