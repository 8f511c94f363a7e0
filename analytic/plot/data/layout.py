"""How the states of the float backend are laid out, and what their entries are called."""

from typing import Any

import numpy as np

from analytic.errors import NotApplicable
from analytic.models.description import Description, checked_model
from analytic.models.population import Population
from numeric.protocols import Floats


def is_one_simplex(model: Description) -> bool:
    """Whether a state is one list of shares that sum to 1."""
    return len(model.simplices) == 1


def require_one_simplex(model: Any, picture: str) -> None:
    if not is_one_simplex(checked_model(model)):
        instead = "the pictures orbits or phase" if model.dimension == 2 else "the picture orbits"
        parts = f"{len(model.simplices):,} {'communities' if communities(model) else 'variables'}"
        raise NotApplicable(picture, f"it shows one population, and this has {parts}", instead)


def communities(model: Any) -> tuple[str, ...]:
    """The names of a population's communities. Any other model has none."""
    return model.names if isinstance(model, Population) else ()


def in_floats(model: Description, states: Any) -> Floats:
    """States whose last axis has every share, as `numeric` takes them and shows them."""
    return np.asarray(model.layout.shown(np.asarray(states, float)))
