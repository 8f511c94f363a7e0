"""Arrays in twice the precision of floats, with a bound on their error."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.protocols import Floats, Ints
from numeric.reading import UNITS, width_of

#: The relative error of one rounding, in floats and in pairs of floats.
ROUNDING, _FINE = 2.0**-53, 2.0**-100
_SMALLEST = 5e-324
#: What a product may lose when its low part underflows.
_LOST = 1e-320
#: Arrays of this length stay in the processor's cache.
_BLOCK = 1 << 14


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


def simple_fractions(array: NDArray[Any]) -> tuple[Ints, Floats, Floats]:
    """Where in a flat array `reading.meant` finds a simple fraction that is no short decimal, and
    the numerators and denominators there."""
    width, found = width_of(array), [(np.zeros(0, int), np.zeros(0), np.zeros(0))]
    for start in range(0, len(array), _BLOCK):
        block = array[start : start + _BLOCK]
        at = np.flatnonzero((np.abs(block) > np.float64(0.5 / width.simple)) & np.isfinite(block))
        x = block[at].astype(float)
        places = width.digits - 1 - np.floor(np.log10(np.abs(x)))
        scale = _POWERS_OF_TEN[np.maximum(places, 0).astype(int)]
        is_long = ((np.rint(x * scale) / scale).astype(block.dtype) != block[at]) & (places > 0)
        at, x = at[is_long], x[is_long]
        bottom = _denominators(x, width.simple)
        product, rest = _product(x, bottom)
        top, reach = np.rint(product), np.ldexp(float(UNITS), np.frexp(x)[1] - width.bits)
        is_near = (np.abs(product - top + rest) <= reach * bottom) & (np.abs(top) <= width.simple)
        found.append((start + at[is_near], top[is_near], bottom[is_near]))
    at, top, bottom = map(np.concatenate, zip(*found, strict=True))
    return at, top, bottom


def _denominators(x: Floats, most: int) -> Floats:
    """The last denominator of each continued fraction by nearest whole numbers, among those that
    keep both terms of the fraction near `most` or under. No other fraction can be very close."""
    limit = (most + 1) / np.maximum(1, np.abs(x))
    before, last, gap_before = np.zeros(len(x)), np.ones(len(x)), np.full(len(x), -1.0)
    found, rows = np.ones(len(x)), np.arange(len(x))
    with np.errstate(all="ignore"):
        while len(x):
            gap = last * x
            gap -= np.rint(gap)
            following = before - np.rint(gap_before / gap) * last
            goes_on = np.abs(following) < limit
            if goes_on.all():
                before, last, gap_before = last, following, gap
                continue
            found[rows], kept = last, np.flatnonzero(goes_on)
            rows, x, limit = rows[kept], x[kept], limit[kept]
            before, last, gap_before = last[kept], following[kept], gap[kept]
    return np.abs(found)


def as_meant(array: NDArray[Any]) -> Floats:
    """The float64 nearest to what each entry means, which means the same."""
    if array.dtype.kind != "f":
        return array.astype(float)
    if array.itemsize < 8:
        flat, values = array.ravel(), array.astype(str).astype(float).ravel()
    else:
        flat = values = array.astype(float).ravel()
    at, top, bottom = simple_fractions(flat)
    values[at] = top / bottom
    return values.reshape(array.shape)


@dataclass(frozen=True)
class Doubled:
    """The true value is high + low, to within `error`. Each may be a float or an array."""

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
        """From fractions, or from floats as `reading.meant` reads them."""
        if array.dtype != object:
            values, inverse = np.unique(array, return_inverse=True)
            read = cls._of_decimals(values.copy())
            at, top, bottom = simple_fractions(values)
            high = top / bottom
            product, rest = _product(high, bottom)
            read.high[at], read.low[at] = high, (top - product - rest) / bottom
            read.error[at] = _FINE * np.abs(high)
            return cls(read.high[inverse], read.low[inverse], read.error[inverse])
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
