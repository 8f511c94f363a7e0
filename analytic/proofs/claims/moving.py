"""Showing by bounds that a state is fixed at no value of the only free parameter.

A list of bifurcations says nothing of such a state, and its map may have no polynomial to ask.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.subdivide import subdivide
from analytic.models.description import Description
from analytic.models.states import runs
from analytic.systems.families.box_values import InBox
from analytic.systems.families.boxes import step_of

#: The most intervals that are bounded at once, and how many times the range may be halved.
_MOST, _HALVINGS = 512, 24


def is_never_fixed(
    model: Description, state: Sequence[Fraction], low: Fraction, high: Fraction
) -> bool:
    """True only if some share of the state moves, at each value of this closed range. Every value
    inside it must be a model."""
    if (step := step_of(model)) is None:
        return False
    shares = [state[g] for run in runs(model.simplices) for g in run[:-1]]
    whole = Intervals.of([low, high])
    first = np.array([[whole.low[0], whole.high[1]]])

    def prune(ends: Floats) -> Floats | None:
        before = Intervals.of([shares] * len(ends))
        after, _ = step(before, InBox(list(model.free), Intervals(ends[:, :1], ends[:, 1:])))
        moves = ((after.low > before.high) | (after.high < before.low)).any(1)
        return None if moves.all() else ends[~moves]

    def cut(ends: Floats) -> list[Floats]:
        halves = np.column_stack([ends[:, 0], *[ends.mean(1)] * 2, ends[:, 1]]).reshape(-1, 2)
        return [halves] if len(halves) <= _MOST else []

    with np.errstate(all="ignore"):
        return not subdivide([first], prune, cut, budget=_HALVINGS)
