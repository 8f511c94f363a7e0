"""Choosing how to find the bifurcations of a smooth family. Structure and size alone decide."""

from __future__ import annotations

import math

from analytic.algebra.intervals import Interval
from analytic.algebra.roots import fraction_between
from analytic.guides.scan import approach, by_scanning
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.proofs.bifurcations.elimination import (
    MAX_ELIMINATION,
    by_elimination,
    elimination_work,
)
from analytic.proofs.bifurcations.findings import Findings
from analytic.proofs.bifurcations.scaling import by_scaling, scaling_of
from analytic.proofs.bifurcations.subdivided import by_subdivision
from analytic.proofs.bifurcations.switching import never_bifurcates
from analytic.systems.families.family import MAX_EXPANSION, Family, expansion_work
from analytic.systems.families.infinite import limit_family, tied_family
from analytic.systems.line.online import too_large


def smooth_findings(model: Description, span: Interval, effort: float = 1) -> Findings:
    """`model` has one free parameter, and is a model throughout the open `span`.

    An `effort` below 1 lowers the limits, for a caller that has many families to examine.
    """
    (name,) = model.free
    if isinstance(model, Model) and model.K == math.inf:
        family = limit_family(model) or tied_family(model, fraction_between(span.low, span.high))
        if family is None or family.excess.is_zero():
            return Findings()
        if elimination_work(family.branches) > MAX_ELIMINATION:
            raise too_large(model)
        return by_elimination(family, span)
    if scaling := scaling_of(model, name):
        return by_scaling(scaling, span)
    if never_bifurcates(model, span):
        return Findings()
    if expansion_work(model) > MAX_EXPANSION * effort:
        return by_scanning(model, span)
    family = Family.of(model)
    if family.excess.is_zero():
        return Findings()
    if elimination_work(family.branches) <= MAX_ELIMINATION * effort:
        return by_elimination(family, span)
    return by_subdivision(model, family, span, approach)
