"""The conditions on a model at all the points of a grid at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic.errors import NoModel
from analytic.lowering.grid import ModelGrid
from analytic.models.conditions import KeepsShares, ModelCondition, Within
from analytic.models.expression import Expr, Power
from analytic.models.signs import Places, Throughout
from numeric.protocols import Mask


@dataclass(frozen=True)
class _Pattern:
    """The points at which some terms have these signs, as a source of signs."""

    signs: Mapping[Expr, int]

    def sign(self, term: Expr) -> int | None:
        return self.signs[term] if term in self.signs else Throughout({}).sign(term)

    def places(self, term: Expr) -> Places:
        raise AssertionError("the signs of terms at a point do not decide a function of x")


def in_domain(grid: ModelGrid[Any]) -> Mask:
    """The points at which the description is a model."""
    model = grid.model
    declared = (model.parameters[name] for name in model.free if name in model._declared)
    own = [Within(parameter, parameter.name, parameter.domain) for parameter in declared]
    # Whether a formula is a map is asked only at the points that floats leave in doubt.
    conditions = [c for c in model.conditions() if not isinstance(c, KeepsShares)]
    return _holds_on(grid, [*own, *conditions])


def _holds_on(grid: ModelGrid[Any], conditions: Sequence[ModelCondition]) -> Mask:
    """The points that meet these conditions, of which none may be about a function of x.

    A grid's floats have exact signs. Each condition is checked once for each pattern of them.
    """
    holds = np.ones(grid.size, bool)
    if not grid.size:
        return holds
    arrays = grid.inputs.arrays.items()
    extremes = ModelGrid(
        grid.model, {name: np.array([a.min(), a.max()], a.dtype) for name, a in arrays}
    )
    for condition in conditions:
        # What is linear in one parameter is in range throughout, if it is at both extremes.
        if (
            isinstance(condition, Within)
            and _is_linear(condition.value)
            and all((extremes.signs(margin) >= 0).all() for margin in condition.terms())
        ):
            continue
        terms = [term for term in dict.fromkeys(condition.terms()) if term.names]
        # A term has no value only where an earlier condition has failed.
        signs = np.array([np.nan_to_num(grid.signs(term)) for term in terms], np.int8)
        signs = signs.reshape(len(terms), grid.size)
        # At nearly all points of an ordinary grid every term is positive.
        is_plain = (signs > 0).all(axis=0)
        if is_plain.any() and not _holds(condition, dict.fromkeys(terms, 1)):
            holds &= ~is_plain
        if len(others := np.flatnonzero(holds & ~is_plain)):
            columns = np.ascontiguousarray(signs[:, others].T)
            keys = columns.view(f"V{len(terms)}").ravel()
            _, first, which = np.unique(keys, return_index=True, return_inverse=True)
            patterns = (dict(zip(terms, row, strict=True)) for row in columns[first].tolist())
            holds[others] = np.array([_holds(condition, pattern) for pattern in patterns])[which]
    return holds


def _is_linear(value: Expr) -> bool:
    has_power = any(isinstance(node, Power) for node in value.nodes())
    return len(value.names) == 1 and not has_power and value.degree() == 1


def _holds(condition: ModelCondition, signs: Mapping[Expr, int]) -> bool:
    try:
        condition.check(_Pattern(signs))
    except NoModel:
        return False
    return True
