"""The totals at which a step rule's cut can change the portrait of several communities.

Let the chance at one total slide from one choice to the other. A fixed point at which J - I has an
inverse, for the Jacobian J, goes on as it does. It keeps its stability while the spectral radius of
J is not 1. Boxes of states and totals are cut until each has no fixed point, or only such ones.
`jumps.py` sees to it that none leaves the domain.
"""

import numpy as np

from analytic.algebra import balls
from analytic.algebra.float_intervals import Intervals
from analytic.algebra.krawczyk_batch import are_regular, stabilities
from analytic.algebra.subdivide import subdivide
from analytic.models.description import Description
from analytic.systems.families.box_values import InBox
from analytic.systems.families.boxes import step_of, turnover_of

#: The limit on the boxes of one search, and how many are bounded at once.
MAX_BOXES, _ROWS = 100_000, 128


def doubtful_totals(model: Description, name: str, totals: range, places: int) -> list[int]:
    """Those of these totals at which the portrait is not shown to be steady. The cut is the
    parameter of this name, and the tally has so many `places`."""
    if (step := step_of(model)) is None:
        return list(totals)
    count, stuck = model.dimension, list[Intervals]()

    def in_doubt(boxes: Intervals) -> Intervals:
        """A box has the shares, and then the numbers of its first total and of its last."""
        cuts = boxes[:, -1:] * float(totals.step) + float(totals.start)
        values = InBox([name], cuts + Intervals.around(np.zeros(1), 0.25))
        image, slopes = step(boxes[:, :-1], values)
        states, rises = boxes[:, :-1].meet(image), slopes - np.eye(count)
        turnover = values.of(turnover_of(model))[:, None, None]
        is_stable, is_unstable = stabilities(rises * turnover + np.eye(count))
        is_clear = states.is_empty() | is_stable | (is_unstable & are_regular(rises))
        return Intervals.joined([states, boxes[:, -1:]], 1)[~is_clear]

    def prune(boxes: Intervals) -> Intervals | None:
        batches = (boxes[start : start + _ROWS] for start in range(0, len(boxes), _ROWS))
        return left if len(left := Intervals.joined(list(map(in_doubt, batches)))) else None

    def cut(boxes: Intervals) -> list[Intervals]:
        # Sides are measured in places of the tally. Less than one is lost in the slide itself.
        lengths = (boxes.high - boxes.low) * [*[places] * count, 4]
        can_cut = lengths.max(-1) > 1
        stuck.append(boxes[~can_cut])
        halves, sides = (boxes[can_cut], boxes[can_cut]), lengths[can_cut].argmax(-1)
        at, is_total = (np.arange(len(sides)), sides), sides == count
        middles = halves[0].middle[at]
        halves[0].high[at] = np.where(is_total, np.floor(middles), middles)
        halves[1].low[at] = halves[0].high[at] + is_total
        return [Intervals.joined(halves)] if len(sides) else []

    first = Intervals(np.zeros((1, count + 1)), np.array([[*[1.0] * count, len(totals) - 1]]))
    with np.errstate(all="ignore"), balls.precision(64):
        left = subdivide([first], prune, cut, budget=MAX_BOXES, size=len, stage="Examining boxes")
    runs = Intervals.joined([first[:0], *stuck, *left])[:, -1]
    ends = set(zip(runs.low.astype(int).tolist(), runs.high.astype(int).tolist(), strict=True))
    return sorted({total for low, high in ends for total in totals[low : high + 1]})
