"""What floats suggest. Only the symmetries are trusted, and those are checked exactly."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.lowering.lower import lower_simplex
from analytic.models.model import Model
from analytic.models.states import State
from analytic.systems.rings import times
from analytic.systems.simplex.building import map_of
from analytic.systems.simplex.charts import Cells, chart_of, invariant
from numeric.protocols import Floats
from numeric.simplex.dynamics import Dynamics
from numeric.simplex.symmetry import alike

#: Shares below this are first taken to be zero, and shares this close to be equal.
_FAINT = 1e-8


@lru_cache(maxsize=4)
def dynamics_of(model: Model) -> Dynamics:
    return lower_simplex(model, {}).at(0)


def cells_near(model: Model, shares: Floats, period: int = 1) -> Cells:
    """The smallest chart in which a fixed point near these shares seems to lie."""
    dynamics = dynamics_of(model)
    orbits = dynamics.structure.cells(alike(dynamics.map.heard(shares) + 1, _FAINT))
    rule = map_of(model) if period == 1 else chart_of(model, None, period).map
    return invariant(rule, orbits.tolist(), np.flatnonzero(shares > _FAINT).tolist(), shrink=True)


def cells_from(model: Model, start: State) -> Cells:
    """A chart that holds the whole orbit of `start` from its second state on."""
    rule = map_of(model)
    heard = times(list(map(to_fmpq, start)), rule.signal)
    firsts: dict[object, int] = {}
    orbits = dynamics_of(model).structure.cells(
        [firsts.setdefault(v, u) for u, v in enumerate(heard)]
    )
    return invariant(
        rule, orbits.tolist(), (g for g, share in enumerate(start) if share), shrink=False
    )


def is_blurred(model: Model, start: State) -> bool:
    """Whether floats would take different chances of utterances or teachers to be the same."""
    exact = {to_fraction(v) for v in times(list(map(to_fmpq, start)), map_of(model).signal)} | {0}
    return len(set(alike(np.array(list(exact), float), 1e-12).tolist())) < len(exact)


def adapted_basis(jacobian: Sequence[Sequence[float]]) -> Floats:
    """P such that d ↦ d·jacobian lengthens d·P by little more than its spectral radius."""
    matrix, unit = np.nan_to_num(jacobian), np.eye(len(jacobian))
    radius = np.abs(np.linalg.eigvals(matrix)).max()
    rate = max((1 + 2 * radius) / 3, radius + 1e-13) if radius < 1 else 1.01 * radius
    if np.linalg.norm(matrix, 2) < rate:
        return unit
    from scipy.linalg import solve_discrete_lyapunov

    try:
        with warnings.catch_warnings(action="ignore"):
            gram = solve_discrete_lyapunov(matrix / rate, unit)
        return np.asarray(np.linalg.cholesky((gram + gram.T) / 2))
    except np.linalg.LinAlgError:
        return unit
