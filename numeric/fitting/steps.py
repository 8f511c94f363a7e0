"""One candidate's step: its direction, how much of it the ranges allow, and its bent form."""

import math

import numpy as np

from numeric.curves.compiled import compiled
from numeric.fitting.coordinates import Ranges, shares
from numeric.protocols import Floats, Mask

LEAST_DAMPING = 1e-8
#: The longest step in any coordinate.
STRIDE = 2.0


@compiled
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@compiled
def direction(
    ranges: Ranges,
    coordinates: Floats,
    information: Floats,
    damping: float,
    spring: Floats,
    pull: Floats,
    held: Mask,
) -> Floats:
    """The solution of matrix·step = pull, among steps that leave no range and keep what is held.

    The matrix is the damped information, with the outer square of `spring` added.
    """
    size, held, step = len(pull), held.copy(), pull.copy()
    matrix, is_solved = np.zeros((size, size)), False
    while True:
        leaves = False
        for i in range(size):
            is_low, is_high = (
                coordinates[i] <= ranges.least[i] + 1e-12,
                coordinates[i] >= ranges.most[i] - 1e-12,
            )
            if not held[i] and ((is_low and step[i] < 0) or (is_high and step[i] > 0)):
                held[i] = leaves = True
        if is_solved and not leaves:
            return step
        for i in range(size):
            for j in range(i + 1):
                matrix[i, j] = (
                    0.0 if held[i] or held[j] else information[i, j] + spring[i] * spring[j]
                )
            # Rounding can lose the damping beside a stiff pin, and leave the matrix singular.
            matrix[i, i] += 1e-14 * matrix[i, i] + damping * (1 + information[i, i])
            step[i] = 0.0 if held[i] else pull[i]
        # The shares are eliminated first, since no row of the counts depends on two of them.
        for i in range(size - 1, 0, -1):
            for j in range(i):
                factor = matrix[i, j] / matrix[i, i]
                if factor:
                    step[j] -= factor * step[i]
                    for k in range(j + 1):
                        matrix[j, k] -= factor * matrix[i, k]
        for i in range(size):
            for j in range(i):
                step[i] -= matrix[i, j] * step[j]
            step[i] /= matrix[i, i]
        is_solved = True


@compiled
def shortened(ranges: Ranges, coordinates: Floats, step: Floats) -> float:
    """The part of a step that is within the stride and within the ranges."""
    part = 1.0
    for i in range(len(step)):
        room = ranges.most[i] - coordinates[i] if step[i] > 0 else coordinates[i] - ranges.least[i]
        if step[i]:
            part = min(part, min(room, STRIDE) / abs(step[i]))
    return max(part, 0.0)


@compiled
def bend(ranges: Ranges, coordinates: Floats, step: Floats, length: float) -> None:
    """Make a step straight in the log-odds of each bounded range, but let it set out in the same
    direction. It then follows a valley along which a product of small chances stays the same.

    It is cut to the stride in those log-odds, which have no end, and then to its part `length`.
    """
    parts, longest = np.zeros(len(step)), STRIDE
    for i in range(len(step)):
        if i < len(ranges.low) and ranges.is_bounded[i] and 0 < coordinates[i] < ranges.most[i]:
            parts[i] = coordinates[i] / ranges.most[i]
            step[i] /= coordinates[i] * (1 - parts[i])
        longest = max(longest, abs(step[i]))
    for i in range(len(step)):
        step[i] *= length * STRIDE / longest
        if parts[i]:
            odds = math.log(parts[i] / (1 - parts[i])) + step[i]
            step[i] = ranges.most[i] * shares(odds)[0] - coordinates[i]
