"""A typed map of one share, which is evaluated as it was typed, from the nearer end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from numeric.curves.curve import FLOOR, Curve, Loop, Pair
from numeric.curves.polynomial import Polynomial, bernstein
from numeric.doubled import ROUNDING, as_meant
from numeric.programs import Inputs, Program, run_exactly, run_with_error
from numeric.protocols import Floats, Ints, Mask

#: Plain floats serve wherever their relative error is bounded by this.
_TOLERANCE = 2e-13
#: The rules of Boole and of Simpson for a mean, on five evenly spaced points.
_RULES = np.array([[7, 32, 12, 32, 7], [7.5, 30, 15, 30, 7.5]]) / 90
#: A smaller denominator could magnify what underflow has taken from its numerator.
_SMALL = 1e-8


class NearEnd(NamedTuple):
    """A map g, 1 - g and g', as programs in x that are meant for x up to 1/2."""

    value: Program
    rest: Program
    slope: Program


@dataclass(frozen=True)
class Formula(Curve):
    """`halves` are those of f(x) and of 1 - f(1 - x)."""

    halves: tuple[NearEnd, NearEnd]
    inputs: Inputs
    #: Gives the slope at a point's end 0 or 1, where the program for it has no value.
    end_slope: Callable[[int, int], float]

    turns, accuracy = 64, 2 * _TOLERANCE

    @property
    def rising(self) -> Mask:
        return np.zeros(self.inputs.size, bool)

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        pair = np.empty((2, len(at)))
        for end, rows, distance in _nearer_ends(x, y):
            for side in (0, 1):
                pair[end ^ side, rows] = self._share(end, side, at[rows], distance)
        f, g = np.clip(pair, 0, 1)
        return f, g

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        slopes = np.empty(len(at))
        for end, rows, distance in _nearer_ends(x, y):
            program = self.halves[end].slope
            own, poor = self._plain(program, at[rows], distance, floor=1)
            own[poor] = self._careful(program, at[rows][poor], distance[poor])
            for point in np.unique(at[rows][lost := np.isnan(own) & (distance == 0)]):
                own[lost & (at[rows] == point)] = self.end_slope(int(point), end)
            slopes[rows] = own
        return slopes

    def sway(self, at: Ints, x: Floats, y: Floats, radius: Floats) -> Floats:
        bounds = np.empty(len(at))
        for end, rows, distance in _nearer_ends(x, y):
            inputs, slope = self.inputs.take(at[rows]), self.halves[end].slope
            bounds[rows] = inputs.spread(slope, "x", distance, radius[rows])
        return bounds

    @cached_property
    def _floats(self) -> dict[str, Floats]:
        return {name: as_meant(array) for name, array in self.inputs.arrays.items()}

    def _share(self, end: int, side: int, at: Ints, x: Floats) -> Floats:
        """The value of a half, or on side 1 its rest.

        Near an end its terms may cancel, as in 1 - exp(-x). It is then the integral of its slope,
        wherever two rules of quadrature agree on that.
        """
        half = self.halves[end]
        values, poor = self._plain(half[side], at, x)
        if not len(rows := np.flatnonzero(poor)):
            return values
        nodes = np.outer(x[rows], np.linspace(0, 1, 5)).ravel()
        slopes, unsure = self._plain(half.slope, at[rows].repeat(5), nodes)
        with np.errstate(all="ignore"):
            fine, coarse = _RULES @ np.where(unsure, np.nan, slopes).reshape(-1, 5).T
            start, rise = self._starts(end, side, at[rows]), (1 - 2 * side) * fine * x[rows]
            is_smooth = (np.abs(fine - coarse) <= _TOLERANCE * np.abs(fine)) & (rise >= -start / 2)
        values[rows] = np.where(x[rows] == 0, start, start + rise)
        rows = rows[~is_smooth & (x[rows] != 0)]
        values[rows] = self._careful(half[side], at[rows], x[rows])
        return values

    @cached_property
    def _known_starts(self) -> Floats:
        return np.full((2, 2, self.inputs.size), np.nan)

    def _starts(self, end: int, side: int, at: Ints) -> Floats:
        """The same at x = 0."""
        known = self._known_starts[end, side]
        new = np.unique(at[np.isnan(known[at])])
        known[new] = self._careful(self.halves[end][side], new, np.zeros(len(new)))
        return np.asarray(known[at])

    def _plain(
        self, program: Program, at: Ints, x: Floats, floor: float = FLOOR
    ) -> tuple[Floats, Mask]:
        """The values, and which may miss `_TOLERANCE` of their size or of `floor`."""
        named = {name: array[at] for name, array in self._floats.items()}
        with np.errstate(all="ignore"):
            value, error = run_with_error(program, named | {"x": x})
            values = np.array(np.broadcast_to(value, len(at)))
            is_good = np.isfinite(values) & (error <= _TOLERANCE * (np.abs(values) + floor))
        return values, ~is_good & ~np.isnan(x)

    def _careful(self, program: Program, at: Ints, x: Floats) -> Floats:
        return self.inputs.take(at, x=x).run(program) if len(at) else x


def _nearer_ends(x: Floats, y: Floats) -> Iterator[tuple[int, Mask, Floats]]:
    """Each end that some shares are nearer to, with those rows and their distances from it."""
    for end, rows in enumerate((~(x > y), x > y)):
        if rows.any():
            yield end, rows, (y if end else x)[rows]


@dataclass(frozen=True)
class RationalFormula(Formula):
    """A ratio of polynomials also has a Bernstein form, which is quicker, and bounds the number of
    its fixed points. It is evaluated in that form wherever little cancels."""

    #: Its coefficients may have either sign, and F + G is positive.
    expanded: Polynomial
    #: The Bernstein coefficients of (f - x)·(F + G), with exact signs.
    gap: Floats

    accuracy = 128 * ROUNDING

    @property
    def turns(self) -> int:  # type: ignore[override]
        return self.expanded.degree

    @property
    def cost(self) -> float:
        return self.expanded.cost

    @property
    def rising(self) -> Mask:
        return self.expanded.rising

    def most_roots(self, at: Ints) -> Ints:
        """By Descartes' rule of signs."""
        signs = np.sign(self.gap[at])
        latest = np.maximum.accumulate(np.where(signs != 0, np.arange(signs.shape[1]), 0), axis=1)
        held = np.take_along_axis(signs, latest, axis=1)
        changes = (held[:, 1:] * held[:, :-1] < 0).sum(axis=1)
        return np.asarray(changes + (signs[:, [0, -1]] == 0).sum(axis=1))

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        with np.errstate(all="ignore"):
            sums, sizes = (
                bernstein(c, at, x, y) for c in (self.expanded.coefficients, self._sizes)
            )
            total = sums.sum(axis=0)
            good = ROUNDING * (self.turns + 16) * sizes <= 10 * _TOLERANCE * sums
            poor = ~(good[0] & good[1] & ((sums > FLOOR).all(axis=0) | (total > _SMALL)))
            f, g = np.clip(sums / total, 0, 1)
        if poor.any():
            f[poor], g[poor] = super().values(at[poor], x[poor], y[poor])
        return f, g

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        return self.expanded.slope(at, x, y) if self._is_tame else super().slope(at, x, y)

    def drift(self, at: Ints, x: Floats, y: Floats) -> Pair:
        with np.errstate(all="ignore"):
            value, size = bernstein(np.stack([self.gap, np.abs(self.gap)], axis=1), at, x, y)
            bottom = bernstein(self.expanded.coefficients, at, x, y).sum(axis=0)
            value, noise = value / bottom, (self.accuracy * size + _SMALL * FLOOR) / bottom + FLOOR
        if (poor := ~((noise > 0) & (noise < 1e-12))).any():
            value[poor], noise[poor] = super().drift(at[poor], x[poor], y[poor])
            noise[poor] *= Formula.accuracy / self.accuracy
        return value, noise

    def image(self, point: int, share: Fraction) -> Fraction | None:
        return run_exactly(self.halves[0].value, self.inputs.exact(point) | {"x": share})

    def is_identity(self, point: int) -> bool:
        return not self.gap[point].any()

    def loop(self) -> Loop | None:
        return self.expanded.loop() if self._is_tame else None

    @cached_property
    def _sizes(self) -> Floats:
        return np.abs(self.expanded.coefficients)

    @cached_property
    def _is_tame(self) -> bool:
        """Whether so little cancels at any point that f keeps nearly all its absolute accuracy."""
        sizes, sums = self._sizes, self.expanded.coefficients.sum(axis=1)
        is_in_range = ((sizes == 0) | (sizes > 1e-280) & (sizes < 1e3)).all()
        return bool(is_in_range and (sizes.sum(axis=1) <= 64 * sums).all())
