"""A Bayesian learner's prior, and whether it is the stationary law of teacher and learner.

A sampler whose likelihood is the true emission takes g to h with chance Σ_d P(d|g) P(h|d). Times
prior[g] that is Σ_d P(d) P(g|d) P(h|d), which is symmetric in g and h. So the chain is reversible
with respect to the prior, at every K.
"""

from __future__ import annotations

from typing import NamedTuple

from analytic.models.count_learner import Posterior
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.models.learners import TallyLearner
from analytic.models.model import Model
from analytic.models.polynomials import is_zero
from analytic.models.rules import Logistic


class Prior(NamedTuple):
    chances: tuple[Expr, ...]
    is_stationary: bool


def prior_of(model: Description) -> Prior | None:
    if not isinstance(model, Model):
        return None
    learner, rule = model.learner, getattr(model.learner, "rule", None)
    if isinstance(rule, Posterior):
        lines = zip(model.emissions, rule.believed(model), strict=True)
        pairs = {(id(a), id(b)): (a, b) for line in lines for a, b in zip(*line, strict=True)}
        errors = [true - believed for true, believed in pairs.values()]
        chances = tuple(map(model.resolve, rule.prior))
    elif isinstance(rule, Logistic) and isinstance(learner, TallyLearner):
        odds, ratio = ([model.resolve(e) for e in entry.ratio()] for entry in rule.entries())
        errors = []
        for weight, first, second in zip(learner.weights, *model.emissions, strict=True):
            up, down = ratio if weight >= 0 else ratio[::-1]
            errors.append(first * down ** abs(weight) - second * up ** abs(weight))
        chances = tuple(part / (odds[0] + odds[1]) for part in odds)
    else:
        return None
    return Prior(chances, rule.exponent == 1 and all(is_zero(model.resolve(e)) for e in errors))
