"""Intervals with float ends, in NumPy arrays, for proofs that examine thousands of boxes at once.

Every result holds the true result for all numbers in the arguments. An end that is `nan` says
nothing, and an operation that may be undefined gives two such ends. Every comparison with `nan` is
false, so only a comparison that is true proves anything.

The proof assumes IEEE doubles, rounded to nearest, and writes u for 2^-53.

- One operation gives a float r within u·|r| of the truth, or within 2^-1022 if it underflows.
  `down` and `up` move r by 4u·|r| + 2^-500, and their own rounding takes back under half of that.
- A sum of n products, added in any order, is within 2n·u·Σ|a·b| + n·2^-1021 of the truth while
  n·u < 1/4 (Higham, Accuracy and Stability of Numerical Algorithms, section 3.1). Twice that is
  allowed here, which also covers the rounding of Σ|a·b| itself.

Overflow gives `inf` or `nan`, which is sound. Callers silence it with `np.errstate`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from analytic.algebra.balls import precision

Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
#: Floats and arrays of floats stand for their exact values.
Operand: TypeAlias = "Intervals | Floats | float | Fraction"

_FOUR_U, _TINY = 2.0**-51, 2.0**-500
#: Added before the product with 4u, which then never underflows: that would be slow.
_FLOOR = _TINY / _FOUR_U
_EXP_RANGE = 700


def down(rounded: Floats) -> Floats:
    """Floats below the true results of the one operation that gave these."""
    return rounded - (np.abs(rounded) + _FLOOR) * _FOUR_U


def up(rounded: Floats) -> Floats:
    """Floats above the true results of the one operation that gave these."""
    return rounded + (np.abs(rounded) + _FLOOR) * _FOUR_U


class Intervals:
    """An array of intervals, which broadcasts and is indexed like its two arrays of ends.

    >>> third = Intervals.of(1.0) / 3
    >>> bool(third.low < 1 / 3 < third.high)
    True
    """

    __slots__ = ("high", "low")
    #: Makes NumPy leave `array * intervals` to this class.
    __array_ufunc__ = None

    def __init__(self, low: Floats, high: Floats) -> None:
        self.low, self.high = low, high

    @classmethod
    def of(cls, numbers: Any) -> Intervals:
        """Intervals around floats, whole numbers, fractions or balls, in lists of any depth."""
        if isinstance(numbers, Intervals):
            return numbers
        if isinstance(numbers, float) or getattr(numbers, "dtype", None) == np.float64:
            return cls(np.asarray(numbers), np.asarray(numbers))
        entries = np.array(numbers, dtype=object)
        ends = np.array([_ends(entry) for entry in entries.flat]).reshape(*entries.shape, 2)
        return cls(ends[..., 0], ends[..., 1])

    @classmethod
    def around(cls, middle: Floats, radius: Floats | float) -> Intervals:
        return cls(down(middle - radius), up(middle + radius))

    @classmethod
    def joined(cls, parts: Sequence[Intervals], axis: int = 0) -> Intervals:
        lows, highs = [part.low for part in parts], [part.high for part in parts]
        return cls(np.concatenate(lows, axis), np.concatenate(highs, axis))

    @classmethod
    def stacked(cls, parts: Sequence[Intervals], axis: int = -1) -> Intervals:
        """The parts, broadcast to one shape, along a new axis."""
        lows = np.broadcast_arrays(*(part.low for part in parts))
        highs = np.broadcast_arrays(*(part.high for part in parts))
        return cls(np.stack(lows, axis), np.stack(highs, axis))

    def __len__(self) -> int:
        return len(self.low)

    def __getitem__(self, index: Any) -> Intervals:
        return Intervals(self.low[index], self.high[index])

    def __setitem__(self, index: Any, other: Intervals) -> None:
        self.low[index], self.high[index] = other.low, other.high

    def __repr__(self) -> str:
        return f"Intervals({self.low!r}, {self.high!r})"

    def arranged(self, move: Callable[[Floats], Floats]) -> Intervals:
        """The same intervals after `move`, which may only copy, reshape or reorder an array."""
        return Intervals(move(self.low), move(self.high))

    def reshaped(self, *shape: int) -> Intervals:
        return self.arranged(lambda ends: ends.reshape(shape))

    @property
    def ends(self) -> tuple[Floats, Floats]:
        return self.low, self.high

    @property
    def middle(self) -> Floats:
        """A float near the middle of each interval."""
        return 0.5 * (self.low + self.high)

    @property
    def width(self) -> Floats:
        """About the width. It is for choices, and is no bound."""
        return self.high - self.low

    @property
    def magnitude(self) -> Floats:
        """The greatest absolute value."""
        return np.maximum(np.abs(self.low), np.abs(self.high))

    def centred(self) -> tuple[Floats, Floats]:
        """A middle, and a radius about it that covers the interval."""
        middle = self.middle
        return middle, up(np.maximum(middle - self.low, self.high - middle))

    def balls(self) -> list[arb]:
        """A ball around each interval, in the order of the flattened array."""
        middle, radius = self.centred()
        return list(map(arb, np.ravel(middle).tolist(), np.ravel(radius).tolist()))

    def meet(self, other: Intervals) -> Intervals:
        """What both allow. Where that is nothing, `low` is above `high`."""
        return Intervals(np.fmax(self.low, other.low), np.fmin(self.high, other.high))

    def hull(self, other: Intervals) -> Intervals:
        return Intervals(np.minimum(self.low, other.low), np.maximum(self.high, other.high))

    def is_empty(self) -> Mask:
        """Whether each box, which lies along the last axis, is proved to hold no point."""
        return np.asarray((self.low > self.high).any(-1))

    def is_inside(self, other: Intervals) -> Mask:
        """Whether each box is proved to lie in the interior of the other."""
        return np.asarray(((self.low > other.low) & (self.high < other.high)).all(-1))

    def __neg__(self) -> Intervals:
        return Intervals(-self.high, -self.low)

    def __add__(self, other: Operand) -> Intervals:
        other = Intervals.of(other)
        return Intervals(down(self.low + other.low), up(self.high + other.high))

    def __sub__(self, other: Operand) -> Intervals:
        other = Intervals.of(other)
        return Intervals(down(self.low - other.high), up(self.high - other.low))

    def __rsub__(self, other: Operand) -> Intervals:
        return Intervals.of(other) - self

    def __mul__(self, other: Operand) -> Intervals:
        other = Intervals.of(other)
        a, b = self.low * other.low, self.high * other.low
        low, high = np.minimum(a, b), np.maximum(a, b)
        if other.low is not other.high:
            a, b = self.low * other.high, self.high * other.high
            low, high = np.minimum(low, np.minimum(a, b)), np.maximum(high, np.maximum(a, b))
        return Intervals(down(low), up(high))

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, other: Operand) -> Intervals:
        other = Intervals.of(other)
        one = np.where((other.low > 0) | (other.high < 0), 1.0, np.nan)
        return self * Intervals(down(one / other.high), up(one / other.low))

    def __rtruediv__(self, other: Operand) -> Intervals:
        return Intervals.of(other) / self

    def __pow__(self, exponent: int | Intervals) -> Intervals:
        """A power. Under a positive exponent that is not an `int`, a negative base counts as 0."""
        if isinstance(exponent, Intervals):
            is_faint = (self.low <= 0) & (exponent.low > 0)
            base = Intervals(
                *(np.where(is_faint, np.maximum(end, _TINY), end) for end in self.ends)
            )
            power = (base.log() * exponent).exp()
            return Intervals(np.where(is_faint, 0, power.low), power.high)
        if exponent < 0:
            return 1.0 / self**-exponent
        if exponent < 2:
            return self if exponent else self * 0.0 + 1.0
        if exponent % 2:
            low, high = (Intervals(end, end) for end in (self.low, self.high))
            return Intervals(
                (low ** (exponent - 1) * low).low, (high ** (exponent - 1) * high).high
            )
        half = self ** (exponent // 2)
        least, most = np.maximum(np.maximum(half.low, -half.high), 0), half.magnitude
        return Intervals(np.maximum(down(least * least), 0), up(most * most))

    def sum(self, axis: int = -1) -> Intervals:
        slack = _slack(self.magnitude.sum(axis), self.low.shape[axis])
        return Intervals(down(self.low.sum(axis) - slack), up(self.high.sum(axis) + slack))

    def running_sums(self) -> Intervals:
        """The sums of the first 1, 2, 3, ... entries along the last axis."""
        slack = _slack(self.magnitude.cumsum(-1), self.low.shape[-1])
        return Intervals(down(self.low.cumsum(-1) - slack), up(self.high.cumsum(-1) + slack))

    def __matmul__(self, other: Intervals | Floats) -> Intervals:
        """The product of matrices. It is tight if either factor is thin."""
        return self._bilinear(np.matmul, other, self.low.shape[-1])

    def _bilinear(
        self, times: Callable[[Floats, Floats], Floats], other: Intervals | Floats, terms: int
    ) -> Intervals:
        """By middles and radii, an operation whose every result is a sum of so many products."""
        a, r = self.centred()
        b, s = other.centred() if isinstance(other, Intervals) else (other, None)
        # The rounding of a·b is paid for by widening the first factor.
        radius = times(up(r + _slack(np.abs(a), terms)), np.abs(b))
        if s is not None:
            radius = up(radius + times(up(np.abs(a) + r), s))
        return Intervals.around(times(a, b), up(radius + _slack(radius, terms)))

    def __rmatmul__(self, other: Floats) -> Intervals:
        return Intervals.of(other) @ self

    def correlated(self, weights: Floats) -> Intervals:
        """Row by row, the sums of the weights times each run of as many intervals."""
        # NumPy would exchange the two if the weights were longer.
        assert len(self) == len(weights) and self.low.shape[1] >= weights.shape[1]
        return self._bilinear(_correlation, weights, weights.shape[1])

    def scaled(self, weights: Floats) -> Intervals:
        """Each interval times a weight that is not negative, and is one rounding from the truth."""
        slack = _slack(self.magnitude, 1) * weights + (self.magnitude + 1) * _TINY
        return Intervals(self.low * weights - slack, self.high * weights + slack)

    def weighted(self, weights: Floats) -> Intervals:
        """The product with a matrix that has no negative entry, and each one rounding from the
        truth. An end of the result hangs only on the same ends here."""
        ends = np.array(self.ends)
        sums, slack = ends @ weights, _slack(np.abs(ends) @ (weights + _TINY), len(weights) + 2)
        return Intervals(sums[0] - slack[0], sums[1] + slack[1])

    def rising(self, function: Callable[[arb], arb]) -> Intervals:
        """A function that rises on an interval and is not finite elsewhere, computed by Arb."""
        ends, places = np.unique(np.stack([self.low, self.high]), return_inverse=True)
        values = Intervals.of([function(arb(end)) for end in ends.tolist()])
        first, last = places.reshape(2, *np.shape(self.low))
        return values[first].hull(values[last])

    def exp(self) -> Intervals:
        low, high = (_exp(np.clip(end, -_EXP_RANGE, _EXP_RANGE)) for end in (self.low, self.high))
        low, high = np.maximum(down(low * (1 - rounding(40))), 0), up(high * (1 + rounding(40)))
        return Intervals(low, np.where(self.high > _EXP_RANGE, np.inf, high))

    def log(self) -> Intervals:
        return self.rising(arb.log)

    def sqrt(self) -> Intervals:
        """A negative number counts as 0, so that rounding cannot take 1 - x out of the domain."""
        return Intervals(*(np.maximum(end, 0) for end in self.ends)).rising(arb.sqrt)

    def root_bound(self) -> Floats:
        """Upper bounds on the square roots, far sooner than `sqrt` gives both ends."""
        return up(np.sqrt(self.high))

    def tanh(self) -> Intervals:
        return self.rising(arb.tanh)


def rounding(steps: int) -> float:
    """The relative error of a term that passes through so many operations, underflow aside.

    So a formula of sums and products is within this multiple of its value with every sign made
    positive, if no term passes through more (Higham, lemma 3.1, with a factor of 2 to spare).
    """
    return steps * _FOUR_U


def horner(coefficients: Sequence[Any], points: NDArray[Any]) -> NDArray[Any]:
    """A polynomial in the arithmetic of `points`, from two or more coefficients, highest first."""
    total = points * coefficients[0] + coefficients[1]
    for coefficient in coefficients[2:]:
        total *= points
        total += coefficient
    return np.asarray(total)


def polynomial_at(coefficients: Sequence[float], points: Floats) -> Intervals:
    """The values of a polynomial, if each coefficient and point is one rounding from the truth.

    At degree d a term passes through 2d operations, and has d + 1 rounded factors. One more
    operation gives an end. Every size is raised by 2^-500, which pays for underflow.
    """
    size = horner([abs(c) + _TINY for c in coefficients], np.abs(points) + _TINY)
    middle, slack = horner(coefficients, points), size * rounding(3 * len(coefficients))
    return Intervals(middle - slack, middle + slack)


def convolved_below(first: Floats, second: Floats) -> Floats:
    """Lower bounds on the coefficients of a product of two polynomials with none negative."""
    sums = np.convolve(first, second)
    return np.asarray(np.maximum(down(sums - _slack(sums, min(len(first), len(second)))), 0))


def _correlation(rows: Floats, weights: Floats) -> Floats:
    return np.array(list(map(np.correlate, rows, weights)))


def _exp(powers: Floats) -> Floats:
    """A tabled e^(k/2) times 16 terms of the series for the rest, which is in [0, 1/2].

    All terms are positive, none passes through 40 roundings, and those left out are below u.
    """
    halves = np.floor(2 * np.fmax(powers, -_EXP_RANGE))
    rest, series = powers - halves / 2, np.zeros_like(powers)
    for n in range(15, -1, -1):
        series *= rest
        series += 1 / math.factorial(n)
    return np.asarray(series * _exp_table()[halves.astype(np.intp) + 2 * _EXP_RANGE])


@cache
def _exp_table() -> Floats:
    with precision(80):
        halves = range(-2 * _EXP_RANGE, 2 * _EXP_RANGE + 1)
        return np.array([float(arb(k / 2).exp()) for k in halves])


def _slack(size: Floats, terms: int) -> Floats:
    """A bound on the rounding in a sum of so many terms, whose absolute values sum to `size`."""
    return size * ((terms + 1) * _FOUR_U) + _TINY


def _ends(number: Any) -> tuple[float, float]:
    """Floats on either side of one number."""
    if type(ball := number) is not arb:
        if isinstance(number, float) or (isinstance(number, int) and abs(number) < 1 << 53):
            return float(number), float(number)
        ball = arb(fmpq(*number.as_integer_ratio()) if isinstance(number, Fraction) else number)
    if not ball.is_finite():
        return np.nan, np.nan
    # Each conversion is within 2u of its own size, however it rounds.
    middle, radius = float(ball.mid()), float(ball.rad())
    radius += (abs(middle) + radius) * 2 * _FOUR_U + _TINY
    return middle - radius, middle + radius
