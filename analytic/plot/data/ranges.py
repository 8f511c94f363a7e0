"""Which parameter runs along an axis of a picture, and over which values."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytic.errors import InputError, LimitError, quoted
from analytic.models.description import Description
from analytic.models.parse import exact, whole
from analytic.models.ranges import Domain, is_bounded
from analytic.verbs.bifurcations.varied import (
    MAX_VALUES,
    bounded_range,
    exponent_range,
    is_exponent,
    is_option,
    is_whole,
    read_varied,
    whole_values,
    with_free,
)


@dataclass(frozen=True)
class Axis:
    """A parameter and its range. `listed` holds its values, unless it is continuous."""

    name: str
    low: Fraction
    high: Fraction
    listed: tuple[int | Fraction, ...] = ()
    #: The range that was cut down to this one, because it lacks an end.
    whole: Domain | None = None

    @property
    def width(self) -> float:
        return float(self.high - self.low)

    def given(self, model: Description) -> Domain | None:
        """The range, unless it is the parameter's whole domain."""
        ends = self.whole or (self.low, self.high)
        if is_option(model, self.name):
            return ends
        return None if not self.listed and ends == model.freed(self.name).free[self.name] else ends

    def values(self, count: int, offset: float = 0.5) -> NDArray[Any]:
        """The listed values, or one in each of `count` equal cells. The ends are degenerate in
        many models, and are left out."""
        if self.listed:
            return np.array(self.listed, object)
        return float(self.low) + self.width * (np.arange(count) + offset) / count


def read_axis(model: Description, parameter: Any, over: Any = None) -> Axis:
    """`parameter` and `over` are as for `bifurcations`. `over` may also list three or more values,
    or hold any number of them in an array."""
    if isinstance(parameter, Axis):
        return parameter
    if parameter is None:
        if len(model.free) != 1:
            raise InputError("no parameter is named to vary. Name one, as in 'p' or 'K=1..20'.")
        (parameter,) = model.free
    is_range = isinstance(over, range) and over.step == 1
    is_pair = isinstance(over, tuple | list) and len(over) == 2
    if np.iterable(over) and not (isinstance(over, str) or is_range or is_pair):
        return _listed(model, read_varied(model, parameter, (1, 2))[0], list(over))
    name, ends = read_varied(model, parameter, over)
    if is_exponent(model, name):
        return Axis(name, *exponent_range(ends))
    if is_option(model, name):
        return _listed(model, name, whole_values(model, name, ends))
    if ends and is_bounded(ends):
        return Axis(name, Fraction(ends[0]), Fraction(ends[1]))
    general = model.subs(**{name: ends}) if ends else model.freed(name)
    return Axis(name, *bounded_range(general, name), whole=general.free[name])


def read_axes(model: Description, *parameters: Any) -> list[Axis]:
    """An axis for each parameter. A range that is given for one may bound that of another."""
    given = dict(read_varied(model, p) for p in parameters if isinstance(p, str) and "=" in p)
    ranged = model.subs(**{name: ends for name, ends in given.items() if name in model.free})
    return [read_axis(ranged, parameter) for parameter in parameters]


def _listed(model: Description, name: str, values: list[Any]) -> Axis:
    if not values:
        raise InputError(f"the list of values of {name} is empty. Give one or more.")
    if len(values) > MAX_VALUES:
        raise LimitError(f"{name} has more than {MAX_VALUES:,} values. Use fewer, or a range.")
    if is_option(model, name) and (odd := [v for v in values if str(v).strip().isalpha()]):
        raise InputError(f"{name}={quoted(odd[0])} has no place on an axis. Use whole numbers.")
    read = whole if is_whole(model, name) else exact
    numbers = sorted({read(value, name) for value in values})
    return Axis(name, Fraction(numbers[0]), Fraction(numbers[-1]), tuple(numbers))


def family(model: Description, *axes: Axis) -> Description:
    """The model that is to be given values along these axes, once it is seen to lack no other."""
    names = [axis.name for axis in axes]
    if len(set(names)) < len(names):
        raise InputError(f"{names[0]} is on both axes. Name two different parameters.")
    options = (axis for axis in axes if is_option(model, axis.name))
    counts = {axis.name: axis.listed[0] if axis.listed else axis.high for axis in options}
    ranges = {
        axis.name: (axis.low, axis.high) if axis.low < axis.high else None
        for axis in axes
        if axis.name not in counts
    }
    general = model.subs(**ranges).freed(*ranges)
    if general.is_algebraic:
        with_free(model.subs(**counts), ranges)
    elif lacking := general.subs(**counts).ranges().keys() - ranges.keys():
        general.missing(lacking)
    return general
