"""Choosing how to find the bifurcations of a smooth family. Structure and size alone decide."""

from __future__ import annotations

import math

from analytic.document import Interval
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.parametric.diagram import Findings
from analytic.parametric.exact import by_elimination
from analytic.parametric.family import Family
from analytic.parametric.linear import by_scaling, scaling_of
from analytic.parametric.unbounded import limit_family


def smooth_findings(model: Description, span: Interval) -> Findings:
    """`model` has one free parameter, and is a model throughout the open `span`."""
    (name,) = model.free
    if scaling := scaling_of(model, name):
        return by_scaling(scaling, span)
    if isinstance(model, Model) and math.inf == model.K:
        family = limit_family(model)
        if family is None:
            return Findings()
    else:
        family = Family.of(model)
    if family.excess.is_zero():
        return Findings()
    return by_elimination(family, span)
