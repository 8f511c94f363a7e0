"""Bounds on expressions, while several named quantities run over each of a batch of boxes."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, reduce
from operator import add

import numpy as np

from analytic.algebra.float_intervals import Intervals, Mask
from analytic.models.expression import Expr
from analytic.models.shared_parts import SharedParts
from analytic.systems.families.enclosures import FAR, Values, constant
from analytic.systems.families.family import derivative


class InBox(Values):
    """Named quantities, each with a column of `positions`. No derivative in them can be had."""

    def __init__(self, names: Sequence[str], boxes: Intervals) -> None:
        self.names, self.positions, self.t = names, boxes, boxes[:, 0]
        self.ranges = {name: boxes[:, k] for k, name in enumerate(names)}

    @cached_property
    def centre(self) -> "InBox":
        return InBox(self.names, Intervals.of(self.positions.middle))

    def row(self, row: int) -> Values:
        return InBox(self.names, self.positions[row : row + 1])

    def of(self, entry: Expr, x: Intervals | None = None) -> Intervals:
        known = self.ranges if x is None else {**self.ranges, "x": x}
        value: Intervals = entry.evaluate(known, constant)
        return value.arranged(lambda ends: np.broadcast_to(ends, self.t.low.shape))

    def tight(self, entry: Expr, x: Intervals | None = None) -> Intervals:
        """As `of`, with the mean value theorem for terms that cancel."""
        centre = self.centre
        moves = (
            self.of(derivative(entry, name), x) * (self.ranges[name] - centre.ranges[name])
            for name in sorted(entry.names - {"x"})
        )
        return self.of(entry, x).meet(reduce(add, moves, centre.of(entry, x)))

    def formula(self, entry: Expr, x: Intervals) -> Intervals:
        return self.tight(entry, x)

    def logarithm(self, entry: Expr) -> tuple[Intervals, Intervals]:
        top, bottom = (self.log_size(part) for part in entry.ratio())
        return top - bottom, self.t * np.nan

    def log_size(self, entry: Expr) -> Intervals:
        """-`FAR` stands for the logarithm of 0."""
        value = self.of(entry)
        least = np.maximum(value.low, -value.high)
        logs = Intervals(np.where(least > 0, least, value.magnitude), value.magnitude).log()
        return Intervals(np.where(least > 0, logs.low, -FAR), logs.high)


class Expressions:
    """Several expressions, whose common parts are computed once. The mean value theorem tightens
    the bounds on the first `tight` of them, or else on all."""

    def __init__(self, entries: Iterable[Expr], tight: int | None = None) -> None:
        listed = list(entries)
        self._tight = len(first := listed[:tight])
        self._names = sorted({name for entry in first for name in entry.names})
        self._first, self._count = SharedParts(first), len(listed)
        self._all = SharedParts([*listed, *(derivative(e, n) for n in self._names for e in first)])

    def __call__(self, box: InBox) -> Intervals:
        """A row for each box, and a column for each expression."""
        centre = box.centre
        whole, near = (
            Intervals.stacked([box.t, *parts.evaluate(own.ranges, constant)])[:, 1:]
            for parts, own in ((self._all, box), (self._first, centre))
        )
        for place, name in enumerate(self._names):
            slopes = whole[:, self._count + place * self._tight :][:, : self._tight]
            near += slopes * (box.ranges[name] - centre.ranges[name])[:, None]
        whole[:, : self._tight] = whole[:, : self._tight].meet(near)
        return whole[:, : self._count]


def are_thin(sides: Intervals) -> Mask:
    """Whether each side is hardly longer than the rounding of its ends. Floats reach a little past
    the exact ends of a box, so a half or a point of such a side might hold no model."""
    return np.asarray(sides.width < sides.magnitude * 2.0**-40 + 2.0**-490)


def all_shares(states: Intervals) -> Intervals:
    """The shares of a simplex, with the last one that a state leaves out."""
    return Intervals.joined([states, (1.0 - states.sum())[:, None]], 1)


def in_batches(
    bounds: Callable[[Intervals, InBox], Sequence[Intervals]],
    states: Intervals,
    values: InBox,
    rows: int = 4_000,
) -> list[Intervals]:
    """The same bounds, asked for a few rows at a time to limit the memory."""
    runs = (slice(start, start + rows) for start in range(0, len(states), rows))
    parts = [bounds(states[run], InBox(values.names, values.positions[run])) for run in runs]
    return [Intervals.joined(own) for own in zip(*parts, strict=True)]
