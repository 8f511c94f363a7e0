"""The verbs for more than two grammars, as the general verbs call them."""

from __future__ import annotations

from typing import Any

from analytic.models.description import Description
from analytic.simplex import fixed, limits
from analytic.simplex.maps import with_learner
from analytic.simplex.orbits import simplex_orbit
from analytic.simplex.portrait import SimplexPoints

__all__ = ["simplex_fixed_points", "simplex_limit", "simplex_orbit"]


def simplex_fixed_points(model: Description, *, digits: int = 30) -> SimplexPoints:
    return fixed.certified_points(with_learner(model), digits)


def simplex_limit(model: Description, start: Any, *, digits: int = 30) -> limits.SimplexLimit:
    return limits.certified_limit(with_learner(model), start, digits)
