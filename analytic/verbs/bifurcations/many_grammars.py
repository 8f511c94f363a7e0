"""`bifurcations` in K with more than two grammars: where the symmetric state gives way."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from analytic.errors import LimitError
from analytic.guides.simplex import candidates, dynamics_of, locate, symmetric_point
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.proofs.fixed_points.affine import Affine
from analytic.proofs.fixed_points.isolation import Located
from analytic.proofs.fixed_points.records import Stability
from analytic.proofs.fixed_points.spectrum import spectrum
from analytic.results.critical_values import CriticalValues, Stage
from analytic.results.shares import Shares
from analytic.results.simplex_points import SimplexPoint
from analytic.systems.simplex.building import map_of, with_learner
from analytic.systems.system import are_distinct
from analytic.verbs.simplex_fixed_points import work_of
from numeric.simplex.search import APART

MAX_VALUES = 200
#: The limit on the multiplications over all values.
MAX_WORK = 5e9


def simplex_bifurcations(
    model: Description, parameter: str, values: Sequence[int], digits: int
) -> CriticalValues:
    """The changes along ascending whole `values` of K."""
    if len(values) > MAX_VALUES:
        raise LimitError(
            f"{parameter} has {len(values):,} values, past the limit of {MAX_VALUES} for many "
            "grammars. Use a narrower range."
        )
    # The last is the likeliest to be refused, so it goes first.
    models: list[Model] = []
    work = 0.0
    for value in reversed(values):
        models.insert(0, with_learner(model.subs(**{parameter: value})))
        if (work := work + work_of(models[0], digits)) > MAX_WORK:
            raise LimitError(
                f"{parameter}={values[0]}..{values[-1]} with {len(model.grammars):,} grammars is "
                "past the limit on certified work. Use a narrower range, or fewer grammars."
            )
    stages: list[Stage] = []
    is_symmetric = all(dynamics_of(each).structure.symmetries() for each in models[-2:])
    for value, each in zip(values, models, strict=True):
        central = _central(each)
        point = central and _described(each, central, digits)
        is_sought = not any(stage.other for stage in stages) and not map_of(each).is_affine
        other = _other(each, central, digits) if central and is_sought else None
        if point and point.spectral_radius is not None:
            # Now, while this model's tables are still at hand.
            point.fields()
        stages.append(Stage(value, point, other))
    return CriticalValues(model.subs(**{parameter: None}), parameter, tuple(stages), is_symmetric)


def _central(model: Model) -> Located | None:
    if map_of(model).is_affine and len((chain := Affine(model)).classes) == 1:
        law = chain.stationary(chain.classes[0])
        return None if law is None else Located(law, ())
    return symmetric_point(model)


def _described(model: Model, point: Located, digits: int) -> SimplexPoint:
    shares = Shares.of(model, point.state, digits, point.cells)
    return SimplexPoint.of(shares, spectrum(map_of(model), point.state), family=1)


def _other(model: Model, central: Located, digits: int) -> SimplexPoint | None:
    def is_other(shares: Any) -> bool:
        return bool(np.abs(shares - central.floats()).max() > APART)

    for kind in candidates(model, stable_only=True):
        point = locate(model, kind.shares) if is_other(kind.shares) else None
        if point and are_distinct(point.state, central.state):
            found = _described(model, point, digits)
            if found.stability == Stability.STABLE:
                return found
    return None
