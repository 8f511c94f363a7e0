"""A typed map with functions or real exponents, which is evaluated from the nearer end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from numeric.curves.curve import Curve, Pair
from numeric.doubled import as_meant
from numeric.programs import Inputs, Program, run_with_error
from numeric.protocols import Floats, Ints, Mask

#: Plain floats serve wherever their relative error is bounded by this.
_TOLERANCE = 2e-13


class Half(NamedTuple):
    """A map g, 1 - g and g', as programs in x that are meant for x up to 1/2."""

    value: Program
    rest: Program
    slope: Program


@dataclass(frozen=True)
class Formula(Curve):
    """`halves` are those of f(x) and of 1 - f(1 - x)."""

    halves: tuple[Half, Half]
    inputs: Inputs
    #: Gives the slope at a point's end 0 or 1, where the program for it has no value.
    end_slope: Callable[[int, int], float]

    @property
    def rising(self) -> Mask:
        return np.zeros(self.inputs.size, bool)

    @property
    def turns(self) -> int:
        return 64

    @property
    def accuracy(self) -> float:
        return 2 * _TOLERANCE

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        pair = np.empty((2, len(at)))
        for end, rows, distance in _nearer(x, y):
            pair[end, rows] = self._run(self.halves[end].value, at[rows], distance)
            pair[1 - end, rows] = self._run(self.halves[end].rest, at[rows], distance)
        f, g = np.clip(pair, 0, 1)
        return f, g

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        slopes = np.empty(len(at))
        for end, rows, distance in _nearer(x, y):
            own = self._run(self.halves[end].slope, at[rows], distance, floor=1)
            for point in np.unique(at[rows][lost := np.isnan(own) & (distance == 0)]):
                own[lost & (at[rows] == point)] = self.end_slope(int(point), end)
            slopes[rows] = own
        return slopes

    def sway(self, at: Ints, x: Floats, y: Floats, radius: Floats) -> Floats:
        bounds = np.empty(len(at))
        for end, rows, distance in _nearer(x, y):
            inputs, slope = self.inputs.take(at[rows]), self.halves[end].slope
            bounds[rows] = inputs.spread(slope, "x", distance, radius[rows])
        return bounds

    @cached_property
    def _floats(self) -> dict[str, Floats]:
        return {name: as_meant(array) for name, array in self.inputs.arrays.items()}

    def _run(self, program: Program, at: Ints, x: Floats, floor: float = 0) -> Floats:
        """The values, to `_TOLERANCE` of their size or of `floor`."""
        named = {name: array[at] for name, array in self._floats.items()}
        with np.errstate(all="ignore"):
            value, error = run_with_error(program, named | {"x": x})
            values = np.array(np.broadcast_to(value, len(at)))
            is_good = np.isfinite(values) & (error <= _TOLERANCE * (np.abs(values) + floor))
        if (poor := ~is_good & ~np.isnan(x)).any():
            values[poor] = self.inputs.take(at[poor], x=x[poor]).run(program)
        return values


def _nearer(x: Floats, y: Floats) -> Iterator[tuple[int, Mask, Floats]]:
    """Each end that some shares are nearer to, with those rows and their distances from it."""
    for end, rows in enumerate((~(x > y), x > y)):
        if rows.any():
            yield end, rows, (y if end else x)[rows]
