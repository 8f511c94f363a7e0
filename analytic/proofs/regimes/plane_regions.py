"""The exact regions of a parameter plane.

The first parameter runs across, and the second upwards. A *strip* lies between two neighbouring
critical values of the first. The curves run through it side by side, so a survey of one upright
line tells which of them are true boundaries in the whole strip. These cut the strip into *cells*,
each with one portrait. Cells of neighbouring strips are one region if a level segment joins them.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product
from typing import NamedTuple

from flint import fmpq_mpoly

from analytic.algebra.cells import Wall
from analytic.algebra.convert import in_one_variable, to_fmpq
from analytic.algebra.intervals import open_interval, roots_in, sample_between
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.proofs.bifurcations.findings import Bifurcation, RangeSurvey, signature
from analytic.proofs.bifurcations.stretches import Method, along_line
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.proofs.fixed_points.records import Portrait
from analytic.proofs.regimes.plane import Plane, TooLarge
from analytic.systems.families.domain import Domain, point_at

#: A cell, by the number of its strip and the number of true boundaries below it.
Cell = tuple[int, int]


class Sample(NamedTuple):
    """A point of the plane and its portrait, which is None where the description is no model."""

    point: tuple[Fraction, Fraction]
    portrait: Portrait | None


@dataclass(frozen=True)
class Strip:
    """A strip, as it is seen on the upright line on which the first parameter is `sample`."""

    low: Real
    high: Real
    sample: Fraction
    walls: list[Wall]
    #: For each wall that divides regions, by its number, what happens there.
    events: dict[int, list[Bifurcation]]
    cells: list[Sample]


class Decomposition:
    """The strips of a plane, and which of their cells belong together. It may raise `TooLarge`."""

    def __init__(self, plane: Plane, digits: int, method: Method) -> None:
        self.plane, self.digits, self.method = plane, digits, method
        low, high = plane.box[1]
        marks = [Real(low), *plane.critical(1), Real(high)]
        self.strips = [self._strip(*pair) for pair in pairwise(marks)]
        self.leader: dict[Cell, Cell] = {}
        self._levels: dict[Fraction, RangeSurvey] = {}
        #: The bifurcations on level segments that cross a critical value, with their heights.
        self.upright: list[tuple[int, Fraction, Bifurcation]] = []
        lines = range(len(self.strips) - 1)
        joined = [self._join(k, self._likely_gaps(k)) for k in lines]
        for k in lines:
            if self.upright_curves(k) or self._is_in_doubt(k, joined[k]):
                self._join(k, self._heights(plane.walls(1, self.strips[k].high)))

    def _strip(self, low: Real, high: Real) -> Strip:
        plane, sample = self.plane, sample_between(low, high)
        walls, found = plane.walls(1, sample), self._line(0, sample)
        events = {
            k: [event for event in found.events if event.value == wall.value]
            for k, wall in enumerate(walls)
            if any(value == wall.value for value in found.dividers)
        }
        heights = self._heights([walls[k] for k in events])
        cells = [self._sample((sample, height)) for height in heights]
        return Strip(low, high, sample, walls, events, cells)

    def _sample(self, sample: tuple[Fraction, Fraction]) -> Sample:
        model = self.plane.model
        if not Domain(model).holds(point_at(*sample)):
            return Sample(sample, None)
        values = dict(zip(model.free, sample, strict=True))
        return Sample(sample, portrait_of(model.subs(**values), self.digits))

    def _root(self, cell: Cell) -> Cell:
        while cell in self.leader:
            cell = self.leader[cell]
        return cell

    def _likely_gaps(self, k: int) -> Iterator[Fraction]:
        """Heights between the boundaries just before and just after a critical value."""
        line = self.strips[k].high
        for strip, side in zip(self.strips[k : k + 2], self._sides(k, []), strict=True):
            near = line.bounds[side > line]
            near = sample_between(*map(Real, sorted([near, near + (side - near) / 2**30])))
            walls = self.plane.walls(1, near) if strip.events else []
            yield from self._heights([walls[number] for number in strip.events])

    def _heights(self, walls: Sequence[Wall]) -> list[Fraction]:
        low, high = map(Real, self.plane.box[2])
        return [sample_between(*pair) for pair in pairwise([low, *(w.value for w in walls), high])]

    def _sides(self, k: int, obstacles: Sequence[Real]) -> tuple[Fraction, Fraction]:
        """Fractions in the strips on each side of a critical value, and before any obstacle."""
        left, right = self.strips[k : k + 2]
        before = max([left.low, *(o for o in obstacles if o < left.high)])
        after = min([right.high, *(o for o in obstacles if o > left.high)])
        return fraction_between(before, left.high), fraction_between(left.high, after)

    def upright_curves(self, k: int) -> list[fmpq_mpoly]:
        """The curves that run along the right edge of strip k."""
        curves = (curve for curve in self.plane.curves if curve.degrees()[2] <= 0)
        return [c for c in curves if not self.strips[k].high.sign_of(in_one_variable(c))]

    def _join(self, k: int, heights: Iterable[Fraction]) -> list[tuple[int, int]]:
        """Unite the cells that level segments at these heights join, and return their numbers."""
        plane, line, strips = self.plane, self.strips[k].high, self.strips[k : k + 2]
        pairs = [(0, 0)]
        if self.upright_curves(k) or any(strip.events for strip in strips):
            moving = [curve for curve in plane.curves if curve.degrees()[2] > 0]
            levels = {
                h: [in_one_variable(c.subs({2: to_fmpq(h)})) for c in moving] for h in heights
            }
            clear = [h for h in levels if all(map(line.sign_of, levels[h])) and self._passes(k, h)]
            span = open_interval(strips[0].low, strips[1].high)
            sides = self._sides(k, roots_in(span, (level for h in clear for level in levels[h])))
            numbers = []
            for strip, side in zip(strips, sides, strict=True):
                walls = plane.walls(1, side) if strip.events else []
                numbers.append([sum(walls[n].value < h for n in strip.events) for h in clear])
            pairs = list(zip(*numbers, strict=True))
        for i, j in pairs:
            if self._root((k, i)) != self._root((k + 1, j)):
                self.leader[self._root((k + 1, j))] = self._root((k, i))
        return pairs

    def _passes(self, k: int, height: Fraction) -> bool:
        """Whether the critical line is itself no boundary at this height."""
        if not self.upright_curves(k):
            return True
        if height not in self._levels:
            self._levels[height] = self._line(1, height)
        line, found = self.strips[k].high, self._levels[height]
        self.upright += [(k, height, event) for event in found.events if event.value == line]
        return line not in found.dividers

    def _line(self, held: int, value: Fraction) -> RangeSurvey:
        found = along_line(self.plane.model, held, value, self.digits, self.method)
        if found.unresolved:
            raise TooLarge
        return found

    def _is_in_doubt(self, k: int, joined: Sequence[tuple[int, int]]) -> bool:
        """Whether two like cells, not yet in one region, could share a part of the line."""
        left, right = (enumerate(map(_key, strip.cells)) for strip in self.strips[k : k + 2])
        return any(
            first == second
            and self._root((k, i)) != self._root((k + 1, j))
            and all((i - a) * (j - b) >= 0 for a, b in joined)
            for (i, first), (j, second) in product(left, right)
        )

    def regions(self) -> list[Sample]:
        """Each region by its simplest sample."""
        found: dict[Cell, list[Sample]] = {}
        for k, strip in enumerate(self.strips):
            for j, cell in enumerate(strip.cells):
                found.setdefault(self._root((k, j)), []).append(cell)
        return [
            min(cells, key=lambda cell: math.prod(value.denominator for value in cell.point))
            for cells in found.values()
        ]


def _key(cell: Sample) -> object:
    return None if cell.portrait is None else signature(cell.portrait)
