"""A typed map with functions or real exponents, which is evaluated from the nearer end."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from numeric.curves.curve import FLOOR, Curve, Pair, nearer_ends
from numeric.doubled import as_meant
from numeric.programs import Inputs, Program, run_with_error
from numeric.protocols import Floats, Ints, Mask

#: Plain floats serve wherever their relative error is bounded by this.
_TOLERANCE = 2e-13
#: The rules of Boole and of Simpson for a mean, on five evenly spaced points.
_RULES = np.array([[7, 32, 12, 32, 7], [7.5, 30, 15, 30, 7.5]]) / 90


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
        for end, rows, distance in nearer_ends(x, y):
            for side in (0, 1):
                pair[end ^ side, rows] = self._share(end, side, at[rows], distance)
        f, g = np.clip(pair, 0, 1)
        return f, g

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        slopes = np.empty(len(at))
        for end, rows, distance in nearer_ends(x, y):
            program = self.halves[end].slope
            own, poor = self._plain(program, at[rows], distance, floor=1)
            own[poor] = self._careful(program, at[rows][poor], distance[poor])
            for point in np.unique(at[rows][lost := np.isnan(own) & (distance == 0)]):
                own[lost & (at[rows] == point)] = self.end_slope(int(point), end)
            slopes[rows] = own
        return slopes

    def sway(self, at: Ints, x: Floats, y: Floats, radius: Floats) -> Floats:
        bounds = np.empty(len(at))
        for end, rows, distance in nearer_ends(x, y):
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
