"""The graph of a two-language map, with its fixed points and cobwebs."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

import numeric
from analytic.errors import InputError
from analytic.models.description import Description
from analytic.plot.data.paths import Paths, orbits
from analytic.plot.data.portraits import (
    Sketch,
    certified_portrait,
    float_sketches,
    require_two_grammars,
    sketch_of,
)
from analytic.results.fixed_points import FixedPoints
from analytic.results.orbits import Orbit
from analytic.systems.line.interval import Jump
from numeric.protocols import Floats

#: Samples are added until f moves by less than this between neighbours.
_RISE = 0.004
_ROUNDS, _MAX_SAMPLES = 14, 50_000


@dataclass(frozen=True, eq=False)
class Cobweb:
    model: Description
    #: Rows (x, f(x)), in one array for each stretch on which f is continuous.
    pieces: tuple[Floats, ...]
    jumps: tuple[Jump, ...]
    fixed_points: Sketch
    #: Whether the fixed points are certified. Otherwise they come from floats.
    certified: bool
    orbits: Paths | None

    @property
    def webs(self) -> list[Floats]:
        """The corners of each orbit's staircase, from the x axis on."""
        webs = []
        for orbit in () if self.orbits is None else self.orbits.values.T:
            twice = np.repeat(orbit, 2)
            webs.append(np.column_stack([twice[:-1], [0, *twice[2:]]]))
        return webs


def cobweb(model: Any, start: Any = None, generations: int | None = None) -> Cobweb:
    """The graph of a model, or of the model in a result of `fixed_points` or `orbit`.

    >>> from analytic import Cue
    >>> cobweb(Cue(p=1, threshold="2/3", K=3), "1/4", 1).webs[0].round(9).tolist()
    [[0.25, 0.0], [0.25, 0.15625], [0.15625, 0.15625]]
    """
    if isinstance(model, Cobweb):
        return model
    given, model = model, model.model if isinstance(model, FixedPoints | Orbit) else model
    require_two_grammars(model, "a cobweb", "the pictures shares, orbits, basins or chain")
    model.require_numbers()
    paths = None
    if isinstance(given, Orbit):
        if given.schedule:
            raise InputError("this orbit has a schedule, and so no one map. Draw it as orbits.")
        paths = orbits(given)
    elif start is not None or generations is not None:
        paths = orbits(model, "1/2" if start is None else start, generations)
    portrait = given if isinstance(given, FixedPoints) else certified_portrait(model)
    if portrait is None:
        sketch, jumps = next(float_sketches(model)), ()
        return Cobweb(model, (_sampled(model, sketch.shares),), jumps, sketch, False, paths)
    sketch = sketch_of(portrait)
    pieces = _level(*portrait.jumps) if portrait.jumps else (_sampled(model, sketch.shares),)
    return Cobweb(model, pieces, portrait.jumps, sketch, True, paths)


def _level(jump: Jump) -> tuple[Floats, ...]:
    sides = zip(pairwise([0, jump.at, 1]), (jump.left, jump.right), strict=True)
    return tuple(
        np.array([[low, height], [high, height]], float)
        for (low, high), height in sides
        if height is not None
    )


def _sampled(model: Description, fixed: tuple[float, ...]) -> Floats:
    x = np.union1d(np.linspace(0, 1, 513), fixed)
    y = numeric.step(model, x)
    for _ in range(_ROUNDS):
        steep = np.flatnonzero(np.abs(np.diff(y)) > _RISE)
        if not len(steep) or len(x) > _MAX_SAMPLES:
            break
        more = np.linspace(x[steep], x[steep + 1], 5)[1:-1].ravel()
        x, order = np.unique(np.concatenate([x, more]), return_index=True)
        y = np.concatenate([y, numeric.step(model, more)])[order]
    return np.column_stack([x, y])
