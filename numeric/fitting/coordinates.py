"""The *coordinates* in which a fit moves: one for each parameter, then each context's share.

A parameter's coordinate is linear in a bounded range, which keeps a ridge such as a fixed ratio
straight. In any other range it is like a logarithm.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from numeric.curves.compiled import compiled
from numeric.protocols import Floats, Mask

#: These log-odds stand for a share of 0 or 1. Floats hold no share much nearer to those.
END = 700.0
#: A share's coordinate is like log-odds until it is this near to an end, and then linear.
SOFTNESS = 1e-3
#: The step of a difference quotient.
NUDGE = 1e-7
#: The coordinate of a share of 1, and that which stands for an infinite value.
_FULL, _HUGE = math.log1p(1 / SOFTNESS), math.asinh(1e9 / SOFTNESS)
#: The width of a bounded range, in its coordinate.
_WIDTH = 8.0


class Ranges(NamedTuple):
    #: The ends of every coordinate.
    least: Floats
    most: Floats
    #: For each parameter: its ends, its value at the coordinate 0, and the slope there.
    low: Floats
    high: Floats
    zero: Floats
    unit: Floats
    is_bounded: Mask

    @classmethod
    def of(cls, ends: Iterable[tuple[Any, Any]], contexts: int) -> Self:
        low, high = np.array(list(ends), float).reshape(-1, 2).T.copy()
        has_low, has_high, full = np.isfinite(low), np.isfinite(high), [_FULL] * contexts
        is_bounded = has_low & has_high
        zero = np.where(has_low, low, np.where(has_high, high, 0))
        unit = np.where(is_bounded, (high - low) / _WIDTH, SOFTNESS)
        least = -np.append(np.where(has_low, 0, _HUGE), full) + 0.0
        most = np.append(np.where(is_bounded, _WIDTH, np.where(has_high, 0, _HUGE)), full)
        return cls(least, most, low, high, zero, unit, is_bounded)


@compiled
def coordinate_of(ranges: Ranges, index: int, value: float) -> float:
    part = (value - ranges.zero[index]) / ranges.unit[index]
    return float(part if ranges.is_bounded[index] else math.asinh(part))


@compiled
def value_at(ranges: Ranges, index: int, coordinate: float) -> float:
    part = coordinate if ranges.is_bounded[index] else math.sinh(coordinate)
    if ranges.is_bounded[index] and part > _WIDTH - 1e-12:
        return float(ranges.high[index])
    value = ranges.zero[index] + ranges.unit[index] * (part if abs(part) > 1e-12 else 0.0)
    return float(min(max(value, ranges.low[index]), ranges.high[index]))


@compiled
def shares(odds: float) -> tuple[float, float]:
    """The share with these log-odds, and the rest."""
    ratio = math.exp(-abs(odds))
    larger = 1 / (1 + ratio)
    return (larger, ratio * larger) if odds > 0 else (ratio * larger, larger)


@compiled
def softened(odds: float, softness: float) -> float:
    """log((x + softness)/(1 - x + softness)), for the share x with these log-odds."""
    share, rest = shares(odds)
    return math.log((share + softness) / (rest + softness))


@compiled
def sharpened(coordinate: float, softness: float) -> float:
    """The log-odds that `softened` takes to this coordinate."""
    full, size = math.log1p(1 / softness), abs(coordinate)
    if full - size <= 1e-12:
        return math.copysign(END, coordinate)
    odds = math.log(math.expm1(-full - size) / math.expm1(size - full)) + size
    return math.copysign(odds, coordinate)


@compiled
def unpacked(ranges: Ranges, coordinates: Floats) -> tuple[Floats, Floats]:
    """For each row of coordinates: the values of the parameters, and the log-odds of the shares."""
    (rows, size), count = coordinates.shape, len(ranges.low)
    values, odds = np.zeros((rows, count)), np.zeros((rows, size - count))
    for row in range(rows):
        for i in range(size):
            if i < count:
                values[row, i] = value_at(ranges, i, coordinates[row, i])
            else:
                odds[row, i - count] = sharpened(coordinates[row, i], SOFTNESS)
    return values, odds


def all_softened(odds: Floats) -> Floats:
    return np.asarray(np.log((expit(odds) + SOFTNESS) / (expit(-odds) + SOFTNESS)))
