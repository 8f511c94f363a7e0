"""The exact regions of a parameter plane.

Between neighbouring critical values of the first parameter the curves run side by side, so one line
of `bifurcations` tells which of them are true boundaries in the whole strip, and the portraits
between. Cells of neighbouring strips are one region if a level segment joins them.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product
from typing import Any

from flint import fmpq_mpoly

from analytic.algebra.cells import Wall
from analytic.algebra.convert import in_one_variable, to_fmpq
from analytic.algebra.intervals import open_interval, roots_in, sample_between
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.proofs.bifurcations.findings import Bifurcation, Kind
from analytic.proofs.regimes.plane import Plane, TooLarge
from analytic.results.bifurcations import signature
from analytic.results.regimes import Boundary, BoundaryPoint, Polyline, Region, as_expression
from analytic.systems.families.domain import Domain, point_at
from analytic.verbs.fixed_points import fixed_points
from analytic.verbs.regimes.lines import Line, events_on_line

#: A cell, by the number of its strip and the number of true boundaries below it.
Cell = tuple[int, int]

#: The points of a polyline across the whole range.
_RESOLUTION = 100


@dataclass(frozen=True)
class Strip:
    low: Real
    high: Real
    sample: Fraction
    walls: list[Wall]
    #: For each wall that divides regions, by its number, what happens there.
    events: dict[int, list[Bifurcation]]
    cells: list[Region]


class Decomposition:
    def __init__(self, plane: Plane, digits: int) -> None:
        self.plane, self.digits = plane, digits
        low, high = next(iter(plane.model.box.values()))
        self.width, marks = high - low, [Real(low), *plane.critical(1), Real(high)]
        self.strips = [self._strip(*pair) for pair in pairwise(marks)]
        self.leader: dict[Cell, Cell] = {}
        self._levels: dict[Fraction, Line] = {}
        #: The bifurcations on level segments that cross a critical value, with their heights.
        self.upright: list[tuple[int, Fraction, Bifurcation]] = []
        lines = range(len(self.strips) - 1)
        joined = [self._join(k, self._likely_gaps(k)) for k in lines]
        for k in lines:
            if self._is_upright(k) or self._is_in_doubt(k, joined[k]):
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
        cells = [self._region((sample, height)) for height in heights]
        return Strip(low, high, sample, walls, events, cells)

    def _region(self, sample: tuple[Fraction, Fraction]) -> Region:
        model = self.plane.model
        if not Domain.of(model).holds(point_at(*sample)):
            return Region(sample, None)
        values = dict(zip(model.free, sample, strict=True))
        return Region(sample, fixed_points(model.subs(**values), digits=self.digits))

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
        low, high = map(Real, list(self.plane.model.box.values())[1])
        return [sample_between(*pair) for pair in pairwise([low, *(w.value for w in walls), high])]

    def _sides(self, k: int, obstacles: Sequence[Real]) -> tuple[Fraction, Fraction]:
        """Fractions in the strips on each side of a critical value, and before any obstacle."""
        left, right = self.strips[k : k + 2]
        before = max([left.low, *(o for o in obstacles if o < left.high)])
        after = min([right.high, *(o for o in obstacles if o > left.high)])
        return fraction_between(before, left.high), fraction_between(left.high, after)

    def _is_upright(self, k: int) -> bool:
        curves = (curve for curve in self.plane.curves if curve.degrees()[2] <= 0)
        return any(not self.strips[k].high.sign_of(in_one_variable(curve)) for curve in curves)

    def _join(self, k: int, heights: Iterable[Fraction]) -> list[tuple[int, int]]:
        """Unite the cells that level segments at these heights join, and return their numbers."""
        plane, line, strips = self.plane, self.strips[k].high, self.strips[k : k + 2]
        pairs = [(0, 0)]
        if self._is_upright(k) or any(strip.events for strip in strips):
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
        if not self._is_upright(k):
            return True
        if height not in self._levels:
            self._levels[height] = self._line(1, height)
        line, found = self.strips[k].high, self._levels[height]
        self.upright += [(k, height, event) for event in found.events if event.value == line]
        return line not in found.dividers

    def _line(self, held: int, value: Fraction) -> Line:
        found = events_on_line(self.plane.model, held, value, self.digits)
        if not found.complete:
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

    def regions(self) -> list[Region]:
        """Each region by its simplest sample."""
        found: dict[Cell, list[Region]] = {}
        for k, strip in enumerate(self.strips):
            for j, cell in enumerate(strip.cells):
                found.setdefault(self._root((k, j)), []).append(cell)
        return [
            min(cells, key=lambda cell: math.prod(value.denominator for value in cell.sample))
            for cells in found.values()
        ]

    def points(self) -> Iterator[BoundaryPoint]:
        for strip in self.strips:
            first = Real(strip.sample).refine(self.digits)
            for event in (event for events in strip.events.values() for event in events):
                yield BoundaryPoint((first, event.value), event.kind, event.at)
        for height, event in {(k, h, e.kind): (h, e) for k, h, e in self.upright}.values():
            yield BoundaryPoint(
                (event.value, Real(height).refine(self.digits)), event.kind, event.at
            )

    def boundaries(self) -> Iterator[Boundary]:
        arcs = [*(arc for strip in self.strips for arc in self._arcs(strip)), *self._segments()]
        for curve in self.plane.curves:
            own = [(kind, line) for on, kind, line in arcs if on == curve]
            if own:
                kinds = tuple(dict.fromkeys(kind for kind, _ in own))
                polynomial = as_expression(curve, ("x", *self.plane.model.free))
                yield Boundary(kinds, polynomial, tuple(dict.fromkeys(n for _, n in own)))

    def _arcs(self, strip: Strip) -> Iterator[tuple[fmpq_mpoly, Kind, Polyline]]:
        if not any(strip.events.values()):
            return
        low, high = strip.low.bounds[1], strip.high.bounds[0]
        steps = 4 + int(_RESOLUTION * (high - low) / self.width)
        # Arcs bend most at their ends, where Chebyshev's points crowd.
        shares = (
            math.sin(math.pi / 2 * (k + 0.02) / (steps + 0.04)) ** 2 for k in range(steps + 1)
        )
        places = [low + (high - low) * Fraction(share) for share in shares]
        places = [fraction_between(Real(p), Real(p + min(p - low, high - p) / 8)) for p in places]
        lines = [self.plane.walls(1, place) for place in places]
        for k, events in strip.events.items():
            line = tuple((float(p), float(w[k].value)) for p, w in zip(places, lines, strict=True))
            yield from ((strip.walls[k].curves[0], event.kind, line) for event in events)

    def _segments(self) -> Iterator[tuple[fmpq_mpoly, Kind, Polyline]]:
        for k, height, event in self.upright:
            line, box = self.strips[k].high, self.plane.box
            marks = [
                box[2][0],
                *(float(w.value) for w in self.plane.walls(1, line)),
                box[2][1] or 0,
            ]
            below, above = max(m for m in marks if m < height), min(m for m in marks if m > height)
            for curve in (curve for curve in self.plane.curves if curve.degrees()[2] <= 0):
                if not line.sign_of(in_one_variable(curve)):
                    ends = tuple((float(line), float(end)) for end in (below, above))
                    yield curve, event.kind, ends


def _key(region: Region) -> Any:
    return None if region.portrait is None else signature(region.portrait)
