"""Arrays in twice the precision of floats, with a bound on their error."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.protocols import Floats

#: The relative error of one rounding, in floats and in pairs of floats.
ROUNDING, _FINE = 2.0**-53, 2.0**-100
_SMALLEST = 5e-324
#: What a product may lose when its low part underflows.
_LOST = 1e-320


def rounded(value: Fraction) -> float:
    """The nearest float of the same sign."""
    sign = (value.numerator > 0) - (value.numerator < 0)
    try:
        return float(value) or sign * _SMALLEST
    except OverflowError:
        return sign * math.inf


def _sum(a: Any, b: Any) -> tuple[Any, Any]:
    """a + b as a float and the exact remainder, after Knuth."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _product(a: Any, b: Any) -> tuple[Any, Any]:
    """a·b as a float and the exact remainder, after Dekker."""
    product, c, d = a * b, a * (2**27 + 1), b * (2**27 + 1)
    a1, b1 = c - (c - a), d - (d - b)
    a2, b2 = a - a1, b - b1
    return product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2


@dataclass(frozen=True)
class Doubled:
    """high + low, to within `error`."""

    high: Any
    low: Any
    error: Any

    @classmethod
    def of_fraction(cls, value: Fraction) -> Doubled:
        high = np.float64(rounded(value))
        low = float(value - Fraction(high)) if math.isfinite(high) else math.nan
        return cls(high, low, _FINE * abs(high) + _LOST * bool(value))

    @classmethod
    def of_array(cls, array: NDArray[Any]) -> Doubled:
        """From fractions, or from floats that mean their shortest decimals."""
        if array.dtype != object:
            return cls._of_decimals(array)
        # A broadcast grid holds the same few objects many times.
        addresses = np.fromiter(map(id, array), np.uintp, len(array))
        _, first, inverse = np.unique(addresses, return_index=True, return_inverse=True)
        parts = [tuple(vars(cls.of_fraction(value)).values()) for value in array[first]]
        return cls(*np.reshape(parts, (-1, 3))[inverse].T)

    @classmethod
    def _of_decimals(cls, values: Floats) -> Doubled:
        """The nearest decimal of 15, 16 or 17 digits, whichever is first to round to the float."""
        power = np.floor(np.log10(np.abs(values)))
        low, error = np.zeros(len(values)), ROUNDING * np.abs(values) + _LOST * (values != 0)
        pending = (power >= -6) & (power <= 14)  # Each scale below is then exact.
        for digits in (15, 16, 17):
            scale = _POWERS_OF_TEN[np.where(pending, digits - 1 - power, 0).astype(int)]
            scaled, rest = _product(values, scale)
            excess = scaled - np.rint(scaled) + rest
            excess -= np.rint(excess)
            found = pending & (values - excess / scale == values)
            pending &= ~found
            found &= np.abs(excess) < 0.499  # Midway between two decimals, either may be meant.
            low[found], error[found] = -(excess / scale)[found], 64 * _FINE * np.abs(values[found])
        return cls(values, low, error)

    def __add__(self, other: Doubled) -> Doubled:
        high, rest = _sum(self.high, other.high)
        error = self.error + other.error + _FINE * (abs(self.high) + abs(other.high))
        return Doubled(*_sum(high, rest + self.low + other.low), error)

    def __mul__(self, other: Doubled) -> Doubled:
        high, rest = _product(self.high, other.high)
        error = self.error * (abs(other.high) + other.error) + other.error * abs(self.high)
        error = error + _FINE * abs(high) + _LOST * ((self.high != 0) & (other.high != 0))
        return Doubled(*_sum(high, rest + self.high * other.low + self.low * other.high), error)

    def __pow__(self, exponent: int) -> Doubled:
        if not exponent:
            return Doubled.of_fraction(Fraction(1))
        power = base = self if exponent > 0 else self._inverse()
        for bit in bin(abs(exponent))[3:]:
            power = power * power * base if bit == "1" else power * power
        return power

    def _inverse(self) -> Doubled:
        high = 1 / self.high
        one, rest = _product(self.high, high)
        margin = np.maximum(abs(self.high) - self.error, 0)
        error = abs(high) * (self.error / margin + _FINE)
        return Doubled(*_sum(high, high * (1 - one - rest - self.low * high)), error)


_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])
