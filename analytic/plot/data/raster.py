"""The portrait at each point of a plane of two parameters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic.errors import InputError, NotApplicable
from analytic.models.description import Description, checked_model
from analytic.plot.data.portraits import float_sketches
from analytic.plot.data.ranges import Axis, family, read_axis
from numeric.protocols import Floats, Ints

#: Every 16th point of a continuous axis is looked at first, and the rest only near a border.
_STRIDE, _POINTS = 16, 16 * 48 + 1


@dataclass(frozen=True, eq=False)
class RegimeMap:
    """`regimes[labels[i, j]]` holds at `x[i]`, `y[j]`."""

    model: Description
    axes: tuple[Axis, Axis]
    x: Floats
    y: Floats
    labels: Ints
    #: "points" and the stabilities from left to right, or "continuum", "invalid" or "unresolved".
    regimes: tuple[tuple[str, ...], ...]


def regimes(model: Any, first: Any = None, second: Any = None) -> RegimeMap:
    """The regimes of a model, as floats find them.

    A parameter is a name, or a name with a range such as "K=1..20".
    """
    if isinstance(model, RegimeMap):
        return model
    if len(checked_model(model).grammars) > 2:
        reason = f"it needs two grammars, and {model.name} has {len(model.grammars)}"
        raise NotApplicable("a regime map", reason, "the pictures bifurcations, shares or basins")
    if first is None and second is None and len(model.free) == 2:
        first, second = model.free
    if first is None or second is None:
        raise InputError("a regime map needs two parameters. Name them, as in 'a' and 'b'.")
    across, up = read_axis(model, first), read_axis(model, second)
    general = family(model, across, up)
    # Unequal offsets keep the points off the diagonal, on which many models are degenerate.
    x, y = across.values(_POINTS, 0.45), up.values(_POINTS, 0.52)
    labels = np.full((len(x), len(y)), -1)
    numbers: dict[tuple[str, ...], int] = {}
    stride = _STRIDE
    while stride:
        steps = [1 if axis.listed else stride for axis in (across, up)]
        view = labels[:: steps[0], :: steps[1]]
        i, j = np.nonzero(view < 0)
        arrays = {across.name: x[i * steps[0]], up.name: y[j * steps[1]]}
        view[i, j] = [
            numbers.setdefault(("unresolved",) if s.is_doubtful else s.signature, len(numbers))
            for s in float_sketches(general, **arrays)
        ]
        for side, step in enumerate(steps):
            if step > 1:
                steps[side] //= 2
                _fill(labels[:: steps[0], :: steps[1]].swapaxes(0, side))
        stride //= 2
    order = sorted(numbers, key=lambda regime: (regime[0] != "points", len(regime), regime))
    ranks = np.array([order.index(regime) for regime in numbers])
    return RegimeMap(
        model, (across, up), x.astype(float), y.astype(float), ranks[labels], tuple(order)
    )


def _fill(view: Ints) -> None:
    """Give each odd row the label of the rows beside it, where no border is near."""
    before, after = view[:-1:2], view[2::2]
    agree = before == after
    calm = agree.copy()
    calm[:, 1:] &= agree[:, :-1]
    calm[:, :-1] &= agree[:, 1:]
    view[1::2] = np.where(calm, before, -1)
