"""Where floats expect the fixed points of many grammars, and in which charts.

The points are then certified. Only the symmetries are trusted, and those are checked exactly.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.lowering.lower import lower_simplex
from analytic.models.model import Model
from analytic.models.states import State
from analytic.proofs.fixed_points.isolation import Located, fixed_point_near
from analytic.systems.charts import Cells, chart_of
from analytic.systems.rings import times
from analytic.systems.simplex.building import map_of
from analytic.systems.simplex.maps import invariant
from numeric.protocols import Floats
from numeric.simplex.dynamics import Dynamics, alike
from numeric.simplex.limits import follow
from numeric.simplex.search import Kind, search

#: Shares below this are first taken to be zero, and shares this close to be equal.
_FAINT = 1e-8


@lru_cache(maxsize=4)
def dynamics_of(model: Model) -> Dynamics:
    return lower_simplex(model, {}).at(0)


def cells_near(model: Model, shares: Floats, period: int = 1) -> Cells:
    """The smallest chart in which a fixed point near these shares seems to lie."""
    marks = alike(dynamics_of(model).map.heard(shares) + 1, _FAINT).tolist()
    seed = np.flatnonzero(shares > _FAINT).tolist()
    return invariant(map_of(model), marks, seed, shrink=True, period=period)


def is_blurred(model: Model, start: State) -> bool:
    """Whether floats would take different chances of utterances or teachers to be the same."""
    exact = {to_fraction(v) for v in times(list(map(to_fmpq, start)), map_of(model).signal)} | {0}
    return len(set(alike(np.array(list(exact), float), 1e-12).tolist())) < len(exact)


def locate(model: Model, guess: Floats, period: int = 1) -> Located | None:
    """A certified fixed point of `period` generations, looked for near `guess`."""
    chart = chart_of(map_of(model), cells_near(model, guess, period), period)
    return fixed_point_near(chart, guess.tolist())


def symmetric_point(model: Model) -> Located | None:
    """The limit of equal shares, which has all the model's symmetries. Where that orbit does not
    settle, the fixed point that Newton's method reaches from them."""
    dynamics = dynamics_of(model)
    start = np.full((1, dynamics.map.size), 1 / dynamics.map.size)
    cells = dynamics.cells(start)
    fates = follow(dynamics, start, cells)
    if fates.periods[0] == 1:
        return locate(model, fates.states[0])
    (guess,) = dynamics.solved(dynamics.step(start, cells), cells)
    return None if np.isnan(guess[0]) else locate(model, guess)


def candidates(model: Model, stable_only: bool = False) -> list[Kind]:
    """What floats find. Those that seem stable come first, and then the most symmetric."""
    found = search(dynamics_of(model), saddles=not stable_only)
    kinds = [kind for kind in found if kind.spectral_radius < 1 + 1e-6 or not stable_only]
    return sorted(kinds, key=lambda kind: (kind.spectral_radius >= 1, len(kind.copies)))
