"""Polynomials in shares, shifted to the centres of a whole batch of boxes by matrix products.

The shares q = origin + z·axes sum to 1. Polynomials of degree K are given in Bernstein form, by a
vector b[n] for each count vector n of K: P = Σ_n K!/n! · q^n · b[n]. Then

    P(c + h) = Σ_a T[a]·h^a,    T[a] = Σ_n K!/(a!·n!) · q(c)^n · (Δ^a b)[n],

where n runs over the count vectors of K - |a|, and (Δ_i b)[n] = Σ_u axes[i, u]·b[n + e_u].

T is computed in plain floats. With every sign made positive, the sum for P(c + h) is at most
max|b|·s^K, where s = Σ|q(c)| + A·Σ|h| and A bounds the absolute sum of each axis. So `rounding`
bounds the error of all terms at once, as a multiple of s^K. That of a derivative is at most A·K
times as much. Moving the shares by δ in all moves P by at most K·δ·max|b|·s^K.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from analytic.algebra.float_intervals import Floats, Intervals, rounding

Ints = NDArray[np.intp]

#: The factorial of a higher degree would be near the largest float.
MAX_DEGREE = 150
_LEAST_RADIUS = 2.0**-60


class _Counted(NamedTuple):
    """The count vectors of one total, in lexicographic order."""

    counts: Ints
    #: Row n is row `parents[n]` of the level below, with one more in the place `last[n]`.
    parents: Ints
    last: Ints
    #: For each row of the level below and each place, the row here that has one more there.
    raised: Ints


@lru_cache(maxsize=8)
def levels_of(degree: int, places: int) -> list[_Counted]:
    kind = np.int64 if (degree + 1) ** places < 1 << 62 else object
    digits = np.array([(degree + 1) ** place for place in reversed(range(places))], kind)
    keys, none = np.zeros(1, kind), np.zeros(0, np.intp)
    levels = [_Counted(np.zeros((1, places), np.intp), none, none, none)]
    for _ in range(degree):
        sums = (keys[:, None] + digits).ravel()
        keys, first, raised = np.unique(sums, return_index=True, return_inverse=True)
        parents, last = np.divmod(first, places)
        counts = levels[-1].counts[parents] + np.eye(places, dtype=np.intp)[last]
        levels.append(_Counted(counts, parents, last, raised.reshape(-1, places)))
    return levels


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """Where each distinct row first occurs, in ascending order, and the number of each row among
    those. Rows are read as the digits of one number, since NumPy sorts whole rows slowly."""
    keys = np.zeros(len(rows), np.int64)
    for column in rows.T:
        digits = column - column.min()
        if (int(keys.max()) + 1) * (base := int(digits.max()) + 1) >= 1 << 62:
            keys, digits = (np.unique(own, return_inverse=True)[1] for own in (keys, digits))
            base = len(rows)
        keys = keys * base + digits
    return np.unique(keys, True, True)[1:]


def _monomials(points: Floats, levels: Sequence[_Counted]) -> list[Floats]:
    """For each level, its monomials, indexed by point and count vector."""
    columns, found = np.ascontiguousarray(points.T), [np.ones((1, len(points)))]
    for level in levels[1:]:
        found.append(found[-1][level.parents] * columns[level.last])
    return [monomials.T for monomials in found]


class TaylorForms(NamedTuple):
    """For each box and polynomial, P(c + h) = Σ_a T[a]·h^a + E(h) wherever |h| <= `radius`."""

    centre: Floats
    radius: Floats
    #: For each order |a|, T indexed by box, polynomial and a. Order 1 follows the coordinates.
    terms: list[Floats]
    #: For each order, radius^a indexed by box and a, and the exponents a.
    reach: list[Floats]
    exponents: list[Ints]
    #: A bound on |E|. It also pays for the rounding in the methods below.
    error: Floats
    #: The same for the derivatives of E.
    slope_error: Floats

    def less_identity(self) -> "TaylorForms":
        """The forms of P(z) - z."""
        value, slope, *rest = self.terms
        value, slope = value - self.centre[..., None], slope - np.eye(slope.shape[-1])
        return self._replace(terms=[value, slope, *rest])

    def linear(self, mixing: Floats | None = None) -> tuple[Intervals, Floats]:
        """An interval and a row for each polynomial, which lies in interval + row·h. With
        `mixing`, a matrix for each box, they are for the combinations that its rows give."""
        terms = (own if mixing is None else mixing @ own for own in self.terms)
        middle, rows = next(terms)[..., 0], next(terms)
        radius = self.error if mixing is None else self.error * np.abs(mixing).sum(-1)
        for own, reach, a in zip(terms, self.reach[2:], self.exponents[2:], strict=True):
            if a[0].sum() == 2:
                # A square is never negative, so it lies within half its reach of that half.
                half = reach * (0.5 * (a == 2).any(-1))
                middle, reach = middle + (own @ half[..., None])[..., 0], reach - half
            radius = radius + (np.abs(own) @ reach[..., None])[..., 0]
        return Intervals.around(middle, radius), rows

    def values(self) -> Intervals:
        rest, rows = self.linear()
        return rest + (Intervals(-self.radius, self.radius)[:, None] * rows).sum()

    def slopes(self) -> Intervals:
        """The derivatives, indexed by box, coordinate and polynomial."""
        higher = zip(self.terms[2:], self.reach[2:], self.exponents[2:], strict=True)
        spread = sum((np.abs(own) * reach[:, None]) @ a.astype(float) for own, reach, a in higher)
        radius = spread / self.radius[:, None] + self.slope_error[..., None]
        return Intervals.around(self.terms[1], radius).arranged(lambda a: a.swapaxes(1, 2))

    def telling(self) -> Floats:
        """Combinations of the polynomials that are likely to cut each box. Any would be sound.

        By least squares, the first has the largest value for its variation over the box, and each
        other depends as nearly as can be on one coordinate alone. On a small box these are the
        rows of the inverse Jacobian, but they remain of use where that is singular.
        """
        low = zip(self.terms[1:4], self.reach[1:4], strict=True)
        scaled = [own * reach[:, None] for own, reach in low]
        gram: Any = sum(4.0**order * (own @ own.swapaxes(1, 2)) for order, own in enumerate(scaled))
        ridge = 1e-14 * np.trace(gram, axis1=1, axis2=2)[:, None] + self.error**2
        gram = gram + ridge[..., None] * np.eye(gram.shape[-1])
        gram[~np.isfinite(gram).all((1, 2))] = np.eye(gram.shape[-1])
        rows = np.linalg.solve(gram, np.concatenate(self.terms[:2], -1)).swapaxes(1, 2)
        return np.asarray(rows / np.abs(rows).max(-1, keepdims=True))


def table_size(degree: int, dimension: int, shares: int) -> int:
    """The multiplications that shift one polynomial to one centre."""
    return math.comb(degree + dimension + shares - 1, degree)


class Polynomials:
    """Polynomials in the coordinates z, from their Bernstein coefficients in the shares."""

    def __init__(
        self,
        coefficients: Mapping[tuple[int, ...], Sequence[arb]],
        origin: Sequence[fmpq],
        axes: Sequence[Sequence[fmpq]],
    ) -> None:
        self.degree = K = sum(next(iter(coefficients)))
        self._origin, self._axes = Intervals.of(origin), Intervals.of(axes)
        self._shares, self._powers = levels_of(K, len(origin)), levels_of(K, len(axes))
        self._stretch = float(Intervals.of(self._axes.magnitude).sum().high.max(initial=1))
        balls = [coefficients[counts] for counts in sorted(coefficients)]
        b = np.array([list(map(float, line)) for line in balls])
        doubt = float(max(ball.rad() for line in balls for ball in line))
        self._count, self._tables = b.shape[1], self._differences(b, np.array(axes, float))
        # The 1 is for the identity, which `less_identity` takes away. Each coordinate is a share.
        self._size = float(np.abs(b).max()) + doubt + 1
        # No term passes through more roundings than this, from b to the end of any method.
        steps = len(b) + len(self._powers[-1].counts) + (K + 4) * (2 * len(origin) + 16)
        underflow = 2.0**-900 * sum(float(np.abs(table).sum()) for table in self._tables)
        self._error = 2 * doubt + rounding(steps + b.shape[1]) * self._size + underflow

    def _differences(self, b: Floats, axes: Floats) -> list[Floats]:
        """For each order, the matrix that takes the monomials in the shares to T."""
        K, tables, differences = self.degree, [], b[None]
        factorials = np.array([float(math.factorial(n)) for n in range(K + 1)])
        for order, level in enumerate(self._powers):
            if order:
                raised = self._shares[K - order + 1].raised
                earlier = differences
                differences = np.zeros((len(level.counts), len(raised), b.shape[1]))
                for i, u in np.argwhere(axes):
                    own = np.flatnonzero(level.last == i)
                    differences[own] += axes[i, u] * earlier[level.parents[own, None], raised[:, u]]
            a, n = (factorials[own.counts].prod(-1) for own in (level, self._shares[K - order]))
            table = differences * (factorials[K] / a[:, None] / n)[..., None]
            # Reversed, so that the terms of order 1 follow the coordinates.
            tables.append(table[::-1].transpose(1, 2, 0).reshape(len(n), -1))
        return tables

    def on(self, boxes: Intervals) -> TaylorForms:
        """The forms on boxes that cover these."""
        centre, radius = boxes.centred()
        radius = np.maximum(radius, _LEAST_RADIUS)
        shares, moved = (Intervals.of(centre) @ self._axes + self._origin).centred()
        monomials = reversed(_monomials(shares, self._shares))
        terms = [
            (own @ table).reshape(len(boxes), self._count, len(level.counts))
            for own, table, level in zip(monomials, self._tables, self._powers, strict=True)
        ]
        reach = [np.ascontiguousarray(own[:, ::-1]) for own in _monomials(radius, self._powers)]
        exponents = [level.counts[::-1] for level in self._powers]
        shift, length = Intervals.of(moved).sum(), Intervals.of(radius).sum() * self._stretch
        s = Intervals.of(np.abs(shares)).sum() + shift + length
        error = (shift * self._size * self.degree + self._error) * s**self.degree
        slope_error = error * self._stretch * self.degree
        errors = error.high[:, None], slope_error.high[:, None]
        return TaylorForms(centre, radius, terms, reach, exponents, *errors)


def narrowed(boxes: Intervals, rows: Intervals, targets: Intervals) -> Intervals:
    """Boxes that keep every point z for which each row·z lies in its target."""
    parts = rows * boxes[:, None]
    # Taking each end from the same end of the sum leaves the sum of the other parts.
    lows, highs = (Intervals.of(end) for end in (parts.low, parts.high))
    least, most = (ends.sum()[..., None] - ends for ends in (lows, highs))
    allowed = targets[..., None] - Intervals(least.low, most.high)
    sides = allowed / rows
    low, high = np.fmax.reduce(sides.low, 1), np.fmin.reduce(sides.high, 1)
    return boxes.meet(Intervals(low, high))
