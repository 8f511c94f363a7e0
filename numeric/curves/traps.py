"""Traps: the intervals in which a two-state learner's map is a Möbius map, but for rounding.

Let s be one grammar's share, p an attracting fixed point not much above 1/2, and d = s - p. Then
in a trap d goes to multiplier·d / (1 + bend·d), whose iterates have a closed form.

The true map sends s to (A - h) / r. A is the chance of a move towards the grammar, B that of a move
away, r = A + B = 1 - λ, and h = λ^K·L with L = (1 - guess)·A - guess·B. The two maps agree at p
up to the second derivative. Only λ^K is not linear in s, so a trap is wide where λ^K is small.

Importing this module loads Numba.
"""

import numpy as np

from numeric.curves.compiled import BEND, CENTRE, HIGH, LOW, MULTIPLIER, compiled, geometric
from numeric.doubled import ROUNDING
from numeric.protocols import Floats

#: A quantity that is linear in s, at s = 0 and at s = 1.
Line = tuple[float, float]

#: The relative error allowed in a step at a trap's edge. Plain steps may err by as much.
_TOLERANCE = 32 * ROUNDING
#: The other share is found as 1 - s, and must keep its digits.
_HIGHEST = 15 / 16
_NEWTON_STEPS, _NARROWEST = 16, 1e-9


@compiled
def find_traps(table: Floats, K: int) -> Floats:
    """`traps[point, g]` is a trap in the share of grammar g + 1. It may be empty."""
    traps = np.zeros((len(table), 2, BEND + 1))
    for point in range(len(table)):
        for own in range(2):
            other = 1 - own
            A = table[point, 2 + 2 * own + other], table[point, 2 + 2 * own + own]
            B = table[point, 2 + 2 * other + other], table[point, 2 + 2 * other + own]
            memory = table[point, 6 + other], table[point, 6 + own]
            guess = table[point, own], table[point, other]
            _fit(traps[point, own], A, B, memory, guess, K)
    return traps


@compiled
def _at(line: Line, s: float) -> float:
    return line[0] * (1 - s) + line[1] * s


@compiled
def _fit(trap: Floats, A: Line, B: Line, memory: Line, guess: tuple[float, float], K: int) -> None:
    r = A[0] + B[0], A[1] + B[1]
    L = guess[1] * A[0] - guess[0] * B[0], guess[1] * A[1] - guess[0] * B[1]
    # L without its cancellation, for the sizes that rounding errors are in proportion to.
    bulk = guess[1] * A[0] + guess[0] * B[0], guess[1] * A[1] + guess[0] * B[1]
    dA, dr, dL, dm = A[1] - A[0], r[1] - r[0], L[1] - L[0], memory[1] - memory[0]
    # Newton's method, from the end, or from the middle if the end repels.
    p, restarted = 0.0, False
    for _ in range(_NEWTON_STEPS):
        m, rate = _at(memory, p), _at(r, p)
        # λ^K and its first two derivatives in s.
        lower = geometric(m, max(K - 2, 0))[0]
        middle = lower * m if K > 1 else 1.0
        P, P1, P2 = middle * m, K * dm * middle, (K - 1.0) * K * dm * dm * lower
        residual = _at(A, p) - P * _at(L, p) - p * rate
        size = _at(A, p) + P * _at(bulk, p) + p * rate
        rise = dA - P1 * _at(L, p) - P * dL - p * dr
        if rise >= rate and not restarted:
            p, restarted = 0.5, True
        elif abs(residual) <= 2 * ROUNDING * size:
            break
        else:
            p += residual / (rate - rise)
            if not 0 <= p <= 0.6:
                return
    else:
        return
    # A pull that may be mere rounding must not be compounded.
    if not 0 < rise < rate * (1 - 1e-12):
        return
    multiplier, excess = rise / rate, -(P2 * _at(L, p) / 2 + P1 * dL) / rise
    bend = dr / rate - excess
    rise_size = A[0] + A[1] + abs(P1) * _at(bulk, p) + P * (bulk[0] + bulk[1]) + p * (r[0] + r[1])
    trap[CENTRE], trap[MULTIPLIER], trap[BEND] = p, multiplier, bend
    # Below p / 2, p + d would cancel.
    for side, d in ((LOW, -p / 2), (HIGH, _HIGHEST - p)):
        trap[side], least = p, _NARROWEST * abs(d)
        while abs(d) > least:
            s, divisor = p + d, 1 + bend * d
            most, image = max(m, _at(memory, s)), p + multiplier * d / divisor
            # A bound on the third derivative of h between p and s.
            third = 3 * abs(dL) * (most if K > 2 else 1.0)
            third += max(K - 2, 0) * abs(dm) * max(abs(_at(L, p)), abs(_at(L, s)))
            third *= (K - 1.0) * K * dm * dm * geometric(most, max(K - 3, 0))[0]
            error = (third / 6 + abs(rise * excess * bend / divisor)) * abs(d) ** 3
            error += abs(residual) + ROUNDING * (size + rise_size * abs(d))
            scale = min(image, 1 - image) * _at(r, s)
            # λ^K is off by up to K roundings, which A - h must not magnify.
            is_steady = P * (abs(_at(L, p)) + abs(dL * d)) <= 2 * scale
            is_drawn_in = divisor > multiplier
            if is_steady and is_drawn_in and error <= _TOLERANCE * scale:
                trap[side] = s
                break
            d *= 0.75 if abs(d) > 0.05 else 0.4
