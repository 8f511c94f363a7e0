"""A typed formula: in Bernstein form where that is well conditioned, and otherwise as typed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from numeric.curves.curve import FLOOR, Loop, Pair
from numeric.curves.polynomial import Polynomial, bernstein
from numeric.doubled import ROUNDING
from numeric.programs import Inputs, Program, derivative, run_exactly
from numeric.protocols import Floats, Ints, Mask

_TOLERANCE = 2e-12
#: A smaller denominator could magnify what underflow has taken from its numerator.
_SMALL = 1e-8
_MINUS = Fraction(-1)


@dataclass(frozen=True)
class Typed(Polynomial):
    """The coefficients may have either sign here, and F + G is positive."""

    #: The Bernstein coefficients of (f - x)·(F + G), with exact signs.
    gap: Floats
    inputs: Inputs
    #: f(x) and f(1 - x), both in the symbol x.
    programs: tuple[Program, Program]

    @property
    def turns(self) -> int:
        return self.degree

    @property
    def draws(self) -> None:
        return None

    def sway(self, at: Ints, x: Floats, y: Floats, radius: Floats) -> Floats:
        bounds = np.empty(len(at))
        for program, distance, near in zip(self.programs, (x, y), (x <= y, x > y), strict=True):
            if near.any():
                bounds[near] = self.inputs.take(at[near]).spread(
                    derivative(program, "x"), "x", distance[near], radius[near]
                )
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
        at, x, y = at[rows], x[rows], y[rows]
        values = np.empty(len(at))
        for program, distance, near in zip(programs, (x, y), (x <= y, x > y), strict=True):
            values[near] = self.inputs.take(at[near], x=distance[near]).run(program)
        return values
