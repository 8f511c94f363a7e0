"""A forecast of the work in a search for zeros. It only chooses the budget."""

import math

import numpy as np

from analytic.algebra.float_intervals import Intervals
from analytic.systems.bounds import Bounds

#: The boxes that are followed at each depth, and the part of the first box at which they end.
_SAMPLE, _FINE = 24, 2.0**-8


def expected_boxes(bounds: Bounds, most: float) -> float:
    """About how many boxes the search examines, or infinity as soon as that seems above `most`.

    A random few are followed down, and each stands for its share of those left out.
    """
    rng, boxes = np.random.default_rng(0), bounds.first[None]
    total, weight, fine = 0.0, 1.0, _FINE * boxes.width.max()
    with np.errstate(all="ignore"):
        while len(boxes := boxes[boxes.width.max(-1) > fine]):
            if len(boxes) > _SAMPLE:
                weight *= len(boxes) / _SAMPLE
                boxes = boxes[rng.choice(len(boxes), _SAMPLE, replace=False)]
            if (total := total + 2 * weight * len(boxes)) > most:
                return math.inf
            is_cut = np.arange(boxes.low.shape[1]) == boxes.width.argmax(-1)[:, None]
            lower = Intervals(boxes.low, np.where(is_cut, boxes.middle, boxes.high))
            upper = Intervals(np.where(is_cut, boxes.middle, boxes.low), boxes.high)
            boxes = bounds.contract(Intervals.joined([lower, upper]))
            boxes = boxes[~boxes.is_empty()]
    return total
