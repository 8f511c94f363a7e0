"""Online learners: f is read from the first guess times the K-th power of one matrix.

With teachers, one step of that matrix is a whole teacher.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from numeric.curves.curve import FLOOR, Curve, Loop, Pair
from numeric.doubled import ROUNDING
from numeric.iteration import blocks
from numeric.protocols import Floats, Ints, Mask

_SMALLEST = 5e-324


@dataclass(frozen=True)
class Automaton(Curve):
    """This learner has any number of states.

    `first[point]` is its matrix on one utterance of grammar 1, and `second[point]` on one of
    grammar 2.
    """

    guess: Floats
    first: Floats
    second: Floats
    #: `speaks[state, grammar]` is 1 or 0.
    speaks: Floats
    K: int
    #: The utterances in each of the K steps.
    each: int = 1

    @property
    def turns(self) -> int:
        return 4 * len(self.speaks)

    @property
    def accuracy(self) -> float:
        return ROUNDING * (128 + 4 * self.K * self.each)

    @cached_property
    def rising(self) -> Mask:
        # With the states of grammar 1 last, a later state and an utterance of grammar 1 must each
        # make every run of last states more likely. Within a grammar, either order may serve.
        states, found = np.arange(len(self.speaks)), np.zeros(len(self.guess), bool)
        for within in (states, -states):
            order = np.lexsort((within, self.speaks[:, 0]))
            low, high = (
                moves[:, order][:, :, order[:0:-1]].cumsum(axis=2)
                for moves in (self.second, self.first)
            )
            gains = high - low, np.diff(low, axis=1), np.diff(high, axis=1)
            found |= np.all([(gain >= -4 * ROUNDING).all(axis=(1, 2)) for gain in gains], axis=0)
        return found

    @property
    def draws(self) -> int:
        return self.K

    def taught_by(self, teachers: int) -> Automaton:
        return replace(self, K=teachers, each=self.K // teachers)

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        f, g = self._outcomes(at, x, y, with_slope=False)[0]
        return f, g

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        (f, g), (df, dg) = self._outcomes(at, x, y, with_slope=True)
        return np.asarray(df * g - f * dg)

    def leaks(self, at: Ints, end: int) -> Mask:
        reach, move = self.guess[at, None] > 0, (self.first if end else self.second)[at] > 0
        for bit in bin(self.K * self.each)[:1:-1]:
            reach, move = reach @ move if bit == "1" else reach, move @ move
        return np.asarray(reach[:, 0] @ (self.speaks[:, end] > 0))

    def _outcomes(self, at: Ints, x: Floats, y: Floats, *, with_slope: bool) -> Floats:
        outcomes = np.empty((1 + with_slope, 2, len(at)))
        for rows in blocks(len(at), len(self.speaks) ** 2):
            first, second = (_power(m[at[rows]], self.each)[0] for m in (self.first, self.second))
            mixed = first * x[rows, None, None] + second * y[rows, None, None]
            power = np.array(_power(mixed, self.K, first - second if with_slope else None))
            outcomes[..., rows] = np.einsum(
                "ri,drig->dgr", self.guess[at[rows]], power @ self.speaks
            )
        return np.asarray(outcomes / outcomes[0].sum(axis=0))


def _power(matrix: Floats, count: int, change: Floats | None = None) -> list[Floats]:
    """A power of stochastic matrices, and its derivative if `change` is that of the matrices."""

    def product(left: list[Floats], right: list[Floats]) -> list[Floats]:
        # The rounding of the row sums would double with each squaring, so it is taken out.
        value = left[0] @ right[0]
        value /= value.sum(axis=-1, keepdims=True)
        if change is None:
            return [value]
        slope = left[0] @ right[1] + left[1] @ right[0]
        return [value, slope - value * slope.sum(axis=-1, keepdims=True)]

    power = base = [matrix] if change is None else [matrix, change]
    for bit in bin(count)[3:]:
        power = product(power, power)
        if bit == "1":
            power = product(power, base)
    return power


@dataclass(frozen=True)
class Switching(Curve):
    """A learner of two states, which an utterance moves up to grammar 1 with chance B, down with
    chance A, and leaves to its memory with λ = 1 - A - B >= 0. Then

        f = guess·λ^K + B·S,  where S = 1 + λ + ... + λ^(K-1).

    Column g of `up`, `down` and `memory` holds B, A and λ on an utterance of grammar g + 1.
    """

    guess: Floats
    up: Floats
    down: Floats
    memory: Floats
    #: up[:, 0] - down[:, 1], which decides the drift, and a bound on its error.
    flow: Floats
    flow_error: Floats
    #: Whole, or infinite.
    K: int | float

    cost, is_plain = 0.005, True

    @property
    def accuracy(self) -> float:
        return ROUNDING * (128 + 4 * min(self.K, 800))

    @cached_property
    def rising(self) -> Mask:
        gains = (self.up[:, 0] >= self.up[:, 1]) & (self.down[:, 0] <= self.down[:, 1])
        after_one = self.up + self.guess[:, :1] * self.memory
        return np.asarray(gains | (self.K == 1) & (after_one[:, 0] >= after_one[:, 1]))

    @property
    def draws(self) -> float:
        return self.K

    def sway(self, at: Ints, x: Floats, y: Floats, radius: Floats) -> Floats:
        if math.isfinite(self.K):
            return super().sway(at, x, y, radius)
        # f' is a constant over the square of A + B.
        one, other = (self.up[at] + self.down[at]).T
        rate, slope = one * x + other * y, np.abs(self.slope(at, x, y))
        least = np.maximum(rate - np.abs(one - other) * radius, np.minimum(one, other))
        with np.errstate(all="ignore"):
            return np.where(slope == 0, 0, slope * ((rate / least) ** 2 - 1))

    def taught_by(self, teachers: int) -> Switching:
        each = self.K if math.isinf(self.K) else self.K // teachers
        memory, total = _geometric(self.memory, self.up + self.down, each)
        if math.isfinite(each):
            memory = np.where(self.memory > 0, np.maximum(memory, _SMALLEST), 0)
        up, down = self.up * total, self.down * total
        # The flow is also the difference of their complements. The smaller pair cancels less.
        direct = np.stack([up[:, 0], down[:, 1]])
        left = np.stack([up[:, 1] + memory[:, 1], down[:, 0] + memory[:, 0]])
        pair = np.where(direct.sum(axis=0) < left.sum(axis=0), direct, left)
        symmetric = (self.flow == 0) & (self.up[:, 1] == self.down[:, 0])
        error = np.where(
            symmetric, 0, self.accuracy * pair.sum(axis=0) + FLOOR * math.isfinite(each)
        )
        flow = np.where(symmetric, 0, pair[0] - pair[1])
        return Switching(self.guess, up, down, memory, flow, error, teachers, referee=self.referee)

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        up, down, memory = self._mixed(at, x, y)
        power, total = _geometric(memory, up + down, self.K)
        f, g = self.guess[at, 0] * power + up * total, self.guess[at, 1] * power + down * total
        return f / (f + g), g / (f + g)

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        up, down, memory = self._mixed(at, x, y)
        d_up, d_down, d_memory = self._mixed(at, np.ones(1), -np.ones(1))
        rate, guess = up + down, self.guess[at]
        with np.errstate(invalid="ignore", divide="ignore"):
            pull = np.where(rate > 0, (d_up * down - up * d_down) / rate, 0)
            lag = np.where(rate > 0, (guess[:, 0] * down - guess[:, 1] * up) / rate, 0)
        at_rest = np.where(rate > 0, 0, guess[:, 1] * d_up - guess[:, 0] * d_down)
        total = _geometric(memory, rate, self.K)[1]
        if math.isinf(self.K):
            return np.where(at_rest == 0, pull * total, np.nan)
        before = _geometric(memory, rate, self.K - 1)[0]
        return np.asarray(pull * total + self.K * (before * d_memory * lag + at_rest))

    def drift(self, at: Ints, x: Floats, y: Floats) -> Pair:
        # f - x = λ^K·(guess - x) + S·(B·y - A·x), and B·y - A·x is multiplied out.
        up, down, memory = self._mixed(at, x, y)
        power, total = _geometric(memory, up + down, self.K)
        if math.isfinite(self.K):
            # Where the second part vanishes, λ^K is a mere factor, and must not underflow.
            power = np.where(self._is_balanced(at), memory > 0, power)
        gain = power * self.guess[at, 0] * y + total * self.up[at, 1] * y * y
        loss = power * self.guess[at, 1] * x + total * self.down[at, 0] * x * x
        flow, doubt = (total * x * y * part[at] for part in (self.flow, self.flow_error))
        return gain - loss + flow, self.accuracy * (gain + loss + np.abs(flow)) + doubt + FLOOR

    def leaks(self, at: Ints, end: int) -> Mask:
        recalls = math.isfinite(self.K) & (self.memory[at, 1 - end] > 0) & (self.guess[at, end] > 0)
        return np.asarray(recalls | super().leaks(at, end))

    def is_identity(self, point: int) -> bool:
        at = np.array([point])
        if math.isinf(self.K):
            return bool(self._is_balanced(at)[0] and self.up[point, 0] > 0)
        return bool(self._is_balanced(at)[0] and not self.memory[point].any())

    def loop(self) -> Loop | None:
        if math.isinf(self.K):
            return None
        return Loop(np.hstack([self.guess, self.up, self.down, self.memory]), int(self.K))

    def _is_balanced(self, at: Ints) -> Mask:
        parts = self.flow[at], self.flow_error[at], self.up[at, 1], self.down[at, 0]
        return np.asarray(~np.any(parts, axis=0))

    def _mixed(self, at: Ints, x: Floats, y: Floats) -> list[Floats]:
        return [part[at, 0] * x + part[at, 1] * y for part in (self.up, self.down, self.memory)]


def _geometric(ratio: Floats, gap: Floats, count: int | float) -> tuple[Any, Any]:
    """ratio^count, and the sum of the powers before it. `gap` is 1 - ratio."""
    with np.errstate(all="ignore"):
        if math.isinf(count) or not count:
            return 1.0 * ((gap == 0) | (count == 0)), (gap > 0) * (count > 0) / gap.clip(min=1e-308)
        exponent = count * np.where(gap < 0.5, np.log1p(-gap), np.log(ratio))
        return np.exp(exponent), np.where(gap > 0, -np.expm1(exponent) / gap, count)
