"""`Bounds` for the fixed points of a map of many grammars, in the coordinates of its chart.

A zero is *wanted* if it is the signal of a state, and lies in the *fundamental region*: no symmetry
takes it to a point whose coordinates come later in lexicographic order. Every fixed point is the
image of a wanted one under a symmetry.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from flint import arb_mat, fmpq, fmpq_mat

from analytic.algebra import balls
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.taylor_forms import (
    MAX_DEGREE,
    Polynomials,
    narrowed,
    table_size,
)
from analytic.models.count_vectors import data_sets
from analytic.systems.bounds import Bounds
from analytic.systems.charts import chart_of
from analytic.systems.simplex.maps import SimplexMap
from analytic.systems.simplex.symmetry import renamings

#: The most numbers in the tables of Taylor's terms, and multiplications in making them.
_MAX_TABLE, _MAX_EXPANSION = 20_000_000, 20_000_000
#: With more coordinates, a search seldom finishes.
MAX_DIMENSION = 12
#: The symmetries that are asked for a wall. Fewer walls only leave a larger region.
_MAX_GROUP = 500
#: As parts of the first box: where Krawczyk's test is first tried, and where contracting stops.
_SMALL, _LEAST = 2.0**-7, 2.0**-17


def can_expand(rule: SimplexMap, count: int | None = None) -> bool:
    """Whether so many of the map's polynomials are small enough to bound. By default there is one
    for each coordinate."""
    K, channels = rule.degree, rule.signal.ncols()
    if K > MAX_DEGREE or rule.expansion_cost() > _MAX_EXPANSION:
        return False
    d = rule.signal.rank() - 1
    return 0 < d <= MAX_DIMENSION and (count or d) * table_size(K, d, channels) <= _MAX_TABLE


def effort_of(rule: SimplexMap, count: int) -> tuple[float, int]:
    """For so many polynomials, about the microseconds that a box takes, and a good batch."""
    d, K = chart_of(rule).dimension, rule.degree
    terms, products = count * data_sets(K, d + 1), count * table_size(K, d, rule.signal.ncols())
    return 15 + products / 15_000 + terms / 250, max(64, min(1024, 1_500_000 // terms))


def places_of(rule: SimplexMap) -> fmpq_mat:
    """For each grammar, the coordinates of the state in which everyone has it."""
    return fmpq_mat(list(map(chart_of(rule).coordinates, rule.signal.tolist())))


def polynomials_of(rule: SimplexMap, values: fmpq_mat) -> Polynomials:
    """F·values, as polynomials in the coordinates of the chart."""
    chart = chart_of(rule)
    with balls.precision(128), np.errstate(all="ignore"):
        return Polynomials(rule.coefficients(arb_mat(values)), chart.origin, chart.axes.tolist())


def walls(places: fmpq_mat, symmetries: Sequence[Sequence[int]]) -> list[list[fmpq]]:
    """Rows (a, b) for which a·z + b >= 0 in the fundamental region.

    `places` has the coordinates of each grammar. A symmetry first changes some coordinate, and
    in the region it does not raise that one.
    """
    lines = places.tolist()
    affine = fmpq_mat([[*line, 1] for line in lines])
    solver = (affine.transpose() * affine).solve(affine.transpose())
    found: dict[tuple[fmpq, ...], None] = {}
    for moved in renamings(symmetries, range(len(lines)), _MAX_GROUP).values():
        for i in range(places.ncols()):
            fall = [[line[i] - lines[g][i]] for line, g in zip(lines, moved, strict=True)]
            if any(entry != [0] for entry in fall):
                wall = solver * fmpq_mat(fall)
                if affine * wall == fmpq_mat(fall):
                    found[tuple(wall.entries())] = None
                break
    return list(map(list, found))


def roomy(boxes: Intervals, first: Intervals) -> Intervals:
    """Boxes that are much wider than the rounding errors, as Krawczyk's test needs."""
    return boxes.hull(Intervals.around(boxes.middle, _LEAST * first.width))


def once_small(
    newton: Callable[[Intervals], tuple[Intervals, Floats]], boxes: Intervals, first: Intervals
) -> tuple[Intervals, Floats]:
    """`newton` on the small boxes only. Of the others nothing is said, and a long side is cut."""
    image = boxes.arranged(lambda ends: np.full_like(ends, np.nan))
    if (is_small := (boxes.width < _SMALL * np.maximum(first.width, 2.0**-20)).all(-1)).any():
        image[is_small] = newton(boxes[is_small])[0]
    return image, boxes.width / first.width


class SimplexBounds(Bounds):
    """Needs `can_expand(rule)`."""

    def __init__(self, rule: SimplexMap) -> None:
        chart, signal = chart_of(rule), rule.signal.tolist()
        places = places_of(rule)
        self._map = polynomials_of(rule, places)
        self.cost, self.batch = effort_of(rule, chart.dimension)
        self.few = 64 if self.cost < 30 else 1
        # A state's signal is a mixture of the grammars' signals.
        rows, lows, highs = chart.axes.transpose().tolist(), [], []
        for origin, *chances in zip(chart.origin, *signal, strict=True):
            lows.append(min(chances) - origin)
            highs.append(max(chances) - origin)
        for *row, constant in walls(places, rule.symmetries()):
            rows.append(row)
            lows.append(-constant)
            highs.append(sum(map(abs, row)))
        self._rows = Intervals.of(rows)
        self._targets = Intervals(Intervals.of(lows).low, Intervals.of(highs).high)

    @cached_property
    def first(self) -> Intervals:
        d = self._rows.low.shape[1]
        with np.errstate(all="ignore"):
            return self._in_region(Intervals(np.zeros((1, d)), np.ones((1, d))))[0]

    def values(self, boxes: Intervals) -> Intervals:
        return self._map.on(boxes).less_identity().values()

    def slopes(self, boxes: Intervals) -> Intervals:
        return self._map.on(boxes).less_identity().slopes()

    def _in_region(self, boxes: Intervals) -> Intervals:
        boxes = narrowed(boxes, self._rows, self._targets)
        return boxes[~boxes.is_empty()]

    def contract(self, boxes: Intervals) -> Intervals:
        if not len(inside := self._in_region(boxes)):
            return inside
        forms = self._map.on(inside).less_identity()
        rest, rows = forms.linear(forms.telling())
        steps = narrowed(inside - forms.centre, Intervals.of(rows), -rest)
        is_left = ~steps.is_empty()
        return roomy((steps + forms.centre)[is_left], self.first).meet(inside[is_left])

    def newton(self, boxes: Intervals) -> tuple[Intervals, Floats]:
        return once_small(super().newton, boxes, self.first)
