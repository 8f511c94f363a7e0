"""A forecast of the work in a search for zeros. It only chooses the budget."""

import math

import numpy as np

from analytic.algebra.float_intervals import Intervals
from analytic.algebra.subdivide import subdivide
from analytic.proofs.fixed_points.search import Found, search
from analytic.systems.bounds import Bounds
from analytic.systems.simplex.bounds import SimplexBounds, can_expand
from analytic.systems.simplex.maps import SimplexMap

#: The boxes that are followed at each depth, and the part of the first box at which they end.
_SAMPLE, _FINE = 24, 2.0**-8
#: If more boxes than this are left at the end, a whole surface is likely to be fixed.
_MOST_LEFT = 5_000
#: The least and the most work that a search is given, in about microseconds.
_LEAST, _MOST = 1e5, 2e7
#: A forecast takes about as long as a search of so many boxes, and is spared if that finishes
#: within so many microseconds.
_BOXES, _BRIEF = 200, 1e4


def searched(rule: SimplexMap) -> Found | None:
    """The search for a map's fixed points, or None where it has no hope of finishing."""
    if not can_expand(rule):
        return None
    bounds = SimplexBounds(rule)
    least, most = _LEAST / bounds.cost, _MOST / bounds.cost
    is_brief = min(most, _BRIEF / bounds.cost) > _BOXES
    if is_brief and not len((found := search(bounds, _BOXES)).unresolved):
        return found
    if (expected := expected_boxes(bounds, most / 2)) == math.inf:
        return None
    return search(bounds, min(least + 20 * expected, most))


def expected_boxes(bounds: Bounds, most: float) -> float:
    """About how many boxes the search examines, or infinity as soon as that seems above `most`.

    A random few are followed down, and each stands for its share of those left out.
    """
    rng, scale = np.random.default_rng(0), bounds.first.width
    total, left, weight = 0.0, 0.0, 1.0

    def prune(boxes: Intervals) -> Intervals | None:
        return wide if len(wide := boxes[(boxes.width / scale).max(-1) > _FINE]) else None

    def cut(boxes: Intervals) -> list[Intervals]:
        nonlocal total, left, weight
        if len(boxes) > _SAMPLE:
            weight *= len(boxes) / _SAMPLE
            boxes = boxes[rng.choice(len(boxes), _SAMPLE, replace=False)]
        if (total := total + 2 * weight * len(boxes)) > most:
            return []
        is_cut = np.arange(len(scale)) == (boxes.width / scale).argmax(-1)[:, None]
        lower = Intervals(boxes.low, np.where(is_cut, boxes.middle, boxes.high))
        upper = Intervals(np.where(is_cut, boxes.middle, boxes.low), boxes.high)
        boxes = bounds.contract(Intervals.joined([lower, upper]))
        boxes = boxes[~boxes.is_empty()]
        left += weight * (boxes.width < _FINE * scale).all(-1).sum()
        return [] if left > _MOST_LEFT else [boxes]

    with np.errstate(all="ignore"):
        return math.inf if subdivide([bounds.first[None]], prune, cut) else total
