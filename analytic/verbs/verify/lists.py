"""What `fixed_points` and `bifurcations` have proved, in the terms that the prover reads."""

from contextlib import suppress
from fractions import Fraction
from typing import Any, cast

from analytic.algebra.intervals import open_interval
from analytic.errors import Undecided
from analytic.forms.reading import form_of
from analytic.models.description import Description
from analytic.proofs.claims.judge import census_of
from analytic.proofs.claims.surveyed import PhaseList, Situation, Threshold
from analytic.proofs.fixed_points.records import Portrait


def points_of(model: Description) -> Portrait:
    from analytic.verbs.fixed_points import fixed_points

    return cast(Portrait, fixed_points(model))


def survey_of(model: Description, low: Fraction, high: Fraction) -> PhaseList:
    from analytic.verbs.bifurcations.verb import bifurcations

    (name,), lines, phases = model.free, _lines(model), []
    found: Any = bifurcations(model.subs(**{name: (low, high)}), name)
    for phase in found.phases:
        with suppress(Undecided):
            points = phase.outline()
            held = tuple((x, p.stability) for x in lines for p in points if p.rational == x)
            phases.append((phase.interval, Situation(census_of(points), held)))
    events = [
        Threshold(
            e.value,
            e.kind,
            None if e.at is None else e.at.rational,
            getattr(e, "copies", None),
            getattr(e, "calm_side", 0),
        )
        for e in found.points
    ]
    doubts = found.unresolved or ([] if found.complete else [open_interval(low, high)])
    return PhaseList(events, phases, found.excluded, doubts)


def _lines(model: Description) -> list[Fraction]:
    """The shares that are fixed at every value of the parameter."""
    if model.is_at_limit or model.simplices != (2,):
        return []
    form = form_of(model)
    facts = form.always_learns(1), form.is_symmetric(), form.always_learns(0)
    return [Fraction(place, 2) for place, holds in enumerate(facts) if holds]
