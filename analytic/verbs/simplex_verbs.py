"""The verbs for more than two grammars, as the general verbs call them."""

from __future__ import annotations

from typing import Any

from analytic.models.description import Description
from analytic.results.simplex_points import SimplexPoints
from analytic.systems.simplex.building import with_learner
from analytic.verbs import simplex_fixed_points as fixed
from analytic.verbs import simplex_limit as limits
from analytic.verbs.simplex_orbit import simplex_orbit

__all__ = ["simplex_fixed_points", "simplex_limit", "simplex_orbit"]


def simplex_fixed_points(model: Description, *, digits: int = 30) -> SimplexPoints:
    return fixed.certified_points(with_learner(model), digits)


def simplex_limit(model: Description, start: Any, *, digits: int = 30) -> limits.SimplexLimit:
    return limits.certified_limit(with_learner(model), start, digits)
