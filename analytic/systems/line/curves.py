"""From a model to the curve that serves it best. The choice rests on structure and size alone."""

from __future__ import annotations

import math
from dataclasses import replace

from analytic.algebra.convert import in_one_variable, to_polynomial
from analytic.errors import NotApplicable
from analytic.forms.places import Chances, settle
from analytic.models.count_learner import as_tally
from analytic.models.description import Description
from analytic.models.learners import OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.polynomials import univariate
from analytic.models.typed_map import Map
from analytic.systems.expansion import rational_map
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.fresh import FreshTally
from analytic.systems.line.infinite import Jump, limit_map
from analytic.systems.line.online import online_curve, too_large
from analytic.systems.line.taught import MAX_PLACES, MAX_TEACHERS, MAX_WORK, TaughtTally


def require_two_languages(model: Description, verb: str) -> None:
    if len(model.grammars) != 2:
        raise NotApplicable(
            verb,
            f"it needs two grammars, and {model.name} has {len(model.grammars)}",
            "formula, fixed-points, orbit, limit, bifurcations in K, chain, sweep or simulate",
        )


def curve_of(model: Description) -> Curve | Jump:
    """The map of a two-language model with rational values. Only K = inf can give a `Jump`."""
    curve = structured_curve(model)
    return (curve.exact or curve) if isinstance(curve, Curve) and curve.fits(curve.cheap) else curve


def structured_curve(model: Description) -> Curve | Jump:
    """The same, but unexpanded wherever the learner's form allows."""
    model.require_numbers()
    if isinstance(model, Map):
        return Quotient.of(*univariate(model.resolve(model.f), "x"))
    assert isinstance(model, Model)
    model = as_tally(model) or model
    if model.K == math.inf:
        return limit_map(model)
    if isinstance(model.learner, OnlineLearner):
        return online_curve(model)
    if isinstance(model.learner, TallyLearner):
        return _tally_curve(model)
    exact = rational_map(model)
    return Quotient.of(in_one_variable(exact.numerator), in_one_variable(exact.denominator))


def _tally_curve(model: Model) -> Curve:
    tally = settle(model).reduced()
    if (chance := tally.constant) is not None:
        return Quotient.of(to_polynomial([chance]))
    is_table = isinstance(tally.rule, Chances)
    is_walk = not is_table and tally.span <= 2 and tally.K >= 3
    if is_walk and (tally.teachers is None or tally.first == tally.second):
        return FreshTally(replace(tally, teachers=None))
    curve, teachers = TaughtTally(tally), tally.teachers or tally.K
    if teachers <= MAX_TEACHERS and teachers * tally.last <= MAX_WORK and tally.last <= MAX_PLACES:
        return curve
    if curve.exact is None:
        raise too_large(model)
    return curve.exact
