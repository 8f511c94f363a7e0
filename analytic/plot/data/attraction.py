"""Which attractor each start reaches: on a line, along a parameter, or in a triangle."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import numeric
from analytic.errors import InputError
from analytic.models.description import Description, checked_model
from analytic.plot.data.branches import Diagram, bifurcations
from analytic.plot.data.portraits import require_two_grammars
from analytic.plot.data.ranges import family, read_axis
from analytic.plot.data.triangle import Triangle, triangle
from numeric.protocols import Floats
from numeric.results import Basins, Limits

_LINE, _PLANE = 1_000, 240
#: Starts that are this far into their cells are on no unstable point with a simple value.
_OFFSET = 2**-1.01


@dataclass(frozen=True, eq=False)
class BasinMap:
    model: Description
    #: Shares of grammar 1.
    starts: Floats
    #: A result of `numeric.basins`, or along a parameter the limits as [value, start].
    found: Basins | Limits
    #: The fixed points, if a parameter varies.
    diagram: Diagram | None = None


def basins(
    model: Any, vary: Any = None, *, over: Any = None, corners: Sequence[str] | None = None
) -> BasinMap | Triangle:
    """The basins of a model, or how they change with the parameter `vary`.

    With many grammars the starts are the mixtures of three `corners`, which are by default the
    first three grammars, taken type by type.

    >>> from analytic import Cue
    >>> basins(Cue(p=1, threshold="2/3", K=3)).found.attractors.tolist()
    [0.0, 1.0]
    """
    if isinstance(model, BasinMap | Triangle):
        return model
    if vary is not None:
        require_two_grammars(model, "a picture of basins along a parameter", "one value of it")
    if len(checked_model(model).grammars) > 2:
        return triangle(model, corners)
    if corners is not None:
        raise InputError(f"corners need three grammars, and {model.name} has two. Leave them out.")
    if vary is None and over is None:
        model.require_numbers()
        starts = (np.arange(_LINE) + _OFFSET) / _LINE
        return BasinMap(model, starts, numeric.basins(model, starts))
    axis, starts = read_axis(model, vary, over), (np.arange(_PLANE) + _OFFSET) / _PLANE
    limits = numeric.sweep(family(model, axis), {axis.name: axis.values(_PLANE, 0.45)}, starts)
    return BasinMap(model, starts, limits, bifurcations(model, vary, over=over, exact=False))
