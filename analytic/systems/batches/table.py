"""A certified table of a map of [0, 1], which answers for whole batches and grows on demand.

The table holds F at its *nodes* and F' on the cells between them, all from Arb. The mean value
theorem gives the rest. So F is never expanded, and many boxes share the cost of one value.
Outside [0, 1] the map goes on along its tangent.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import arb

from analytic.algebra.balls import precision
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.systems.batches.maps import MapBounds
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.interval import Jump

#: A table stops growing at so many nodes, or at a tenth as many where its values are costly.
_MAX_NODES = 40_000
#: The ends of a box lie in cells that are at least so many times smaller than it.
_FINER = 8
_BITS = 96


class CurveBounds(MapBounds):
    """Bounds on a map of [0, 1]. Boxes have one side."""

    simplices, cost = (2,), 2
    _curve: Curve | Jump

    def symmetries(self) -> Sequence[Any]:
        """The exchange of the two grammars, if the curve is its own mirror image."""
        curve = self._curve
        if isinstance(curve, Quotient):
            mirror = curve.mirrored
            is_balanced = curve.top * mirror.bottom == mirror.top * curve.bottom
        else:
            is_balanced = getattr(curve, "is_balanced", False)
        return [np.array([1, 0])] if is_balanced else []


class TableBounds(CurveBounds):
    def __init__(self, curve: Curve | Jump) -> None:
        self._curve, self._nodes = curve, np.empty(0)
        is_cheap = isinstance(curve, Jump) or curve.fits(curve.cheap)
        self._most = _MAX_NODES if is_cheap else _MAX_NODES // 10
        if isinstance(curve, Jump):
            self._direction = int(curve.rises and None not in (curve.left, curve.right))
        else:
            self._direction = curve.direction or 0
        self._values = self._cells = Intervals(np.empty(0), np.empty(0))
        with precision(_BITS + self._curve.lost_bits):
            ends = [self._at(end) for end in (0.0, 1.0)]
        self._tangents = Intervals.of([slope for _, slope in ends])
        self._add(np.linspace(0, 1, 33))

    def _at(self, node: float) -> tuple[arb, arb]:
        (value, _), slope = self._curve.advance([arb(node), 1 - arb(node)])
        return value, slope

    def _between(self, low: float, high: float) -> arb:
        curve, start, stop = self._curve, arb(low), arb(high)
        if isinstance(curve, Jump):
            span = start.union(stop)
            return curve.advance([span, 1 - span])[1]
        return (
            curve.mirrored.slopes(1 - stop, 1 - start) if low >= 0.5 else curve.slopes(start, stop)
        )

    def _add(self, wanted: Floats) -> None:
        old, nodes = self._nodes, np.union1d(self._nodes, wanted)
        is_new = ~np.isin(nodes, old)
        is_cut = is_new[:-1] | is_new[1:]
        values, cells = (Intervals(np.empty(n), np.empty(n)) for n in (len(nodes), len(nodes) - 1))
        values[~is_new] = self._values
        cells[~is_cut] = self._cells[np.searchsorted(old, nodes[:-1][~is_cut])]
        with precision(_BITS + self._curve.lost_bits):
            values[is_new] = Intervals.of([self._at(node)[0] for node in nodes[is_new].tolist()])
            ends = nodes[:-1][is_cut].tolist(), nodes[1:][is_cut].tolist()
            cells[is_cut] = Intervals.of(list(map(self._between, *ends)))
        self._nodes, self._values, self._cells = nodes, values, cells
        # Row k holds F' on each run of 2^k cells. The tangents are the first cell and the last.
        spans = [Intervals.joined([self._tangents[:1], cells, self._tangents[1:]])]
        while (step := 1 << len(spans) - 1) * 2 <= len(nodes) + 1:
            spans.append(
                spans[-1].hull(
                    spans[-1][np.minimum(np.arange(step, step + len(nodes) + 1), len(nodes))]
                )
            )
        self._spans = Intervals.stacked(spans, 0)

    def sharpen(self, boxes: Intervals, sizes: Floats) -> None:
        nodes = self._nodes
        steps = np.exp2(np.floor(np.log2(np.maximum(sizes / _FINER, 2.0**-40))))[:, None]
        ends = np.clip(np.nan_to_num(np.hstack([boxes.low, boxes.middle, boxes.high])), 0, 1)
        cells = np.clip(np.searchsorted(nodes, ends), 1, len(nodes) - 1)
        lengths = nodes[cells] - nodes[cells - 1]
        # A cell on which F' is as good as known need not be small.
        is_rough = ~(self._cells.width[cells - 1] * lengths < steps * steps)
        is_coarse = (lengths > steps) & is_rough
        if is_coarse.any() and len(nodes) < self._most:
            below = np.floor(ends / steps) * steps
            wanted = np.concatenate([below[is_coarse], (below + steps)[is_coarse]])
            self._add(np.unique(np.clip(wanted, 0, 1))[: self._most])

    def _at_points(self, points: Floats) -> Intervals:
        nodes, values = self._nodes, self._values
        cells = np.searchsorted(nodes, points, "right")
        left, right = np.maximum(cells - 1, 0), np.minimum(cells, len(nodes) - 1)
        near = np.where(points - nodes[left] <= nodes[right] - points, left, right)
        found = values[near] + self._spans[0, cells] * (Intervals.of(points) - nodes[near])
        if self._direction:
            is_within = left < right
            found[is_within] = found.meet(values[left].hull(values[right]))[is_within]
        return found

    def image(self, boxes: Intervals) -> Intervals:
        first, last = self._at_points(boxes.low), self._at_points(boxes.high)
        ends = first.hull(last)
        if not self._direction:
            slopes, reach = self.jacobian(boxes)[:, 0], boxes - boxes.low
            turns = ~((slopes.low > 0) | (slopes.high < 0))
            ends[turns] = (first + slopes * reach).meet(last - slopes * reach)[turns]
        return ends

    def jacobian(self, boxes: Intervals) -> Intervals:
        first, last = (
            np.searchsorted(self._nodes, end, "right") for end in (boxes.low, boxes.high)
        )
        # An end that is not known may be anywhere.
        first = np.where(np.isnan(boxes.low), 0, np.minimum(first, last))
        rows = np.frexp(last - first + 1)[1] - 1
        return self._spans[rows, first].hull(self._spans[rows, last + 1 - (1 << rows)])[:, None]
