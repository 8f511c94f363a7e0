"""The bifurcations of fixed points in one variable. Structure and size alone choose the method.

Rectangles are the general method. Each of the others does what they cannot:

- Scaling takes a millisecond at any K, and elimination gives a value's polynomial.
- A two-state learner takes milliseconds at any K. A power of the odds has no slope at an end.
- Subdivision is quicker while a family is small, gives exact values at 0, 1/2 and 1, and tells
  f from x where floats cannot. It also takes the learners that have no bounds on rectangles: tables
  with teachers, and counts that no one total describes.
- The scan takes such learners once they are too large to expand, and the lines of `regimes`.
"""

from __future__ import annotations

from dataclasses import replace

from analytic.algebra.intervals import Interval, hull, open_interval
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.forms.reading import community_of
from analytic.guides.scan import approach, fold_beside, scan
from analytic.models.description import Description
from analytic.models.expression import Symbol
from analytic.proofs.bifurcations.certified import ON_LINES, by_guesses
from analytic.proofs.bifurcations.elimination import (
    MAX_ELIMINATION,
    by_elimination,
    elimination_work,
)
from analytic.proofs.bifurcations.favoured import by_bends
from analytic.proofs.bifurcations.findings import Bifurcation, Findings, Kind, RangeSurvey
from analytic.proofs.bifurcations.powers import by_powers
from analytic.proofs.bifurcations.scaling import by_scaling, scaling_of
from analytic.proofs.bifurcations.stretches import Explorer
from analytic.proofs.bifurcations.subdivided import by_subdivision
from analytic.proofs.bifurcations.switching import never_bifurcates
from analytic.results.bifurcations import Bifurcations
from analytic.systems.families.domain import is_inside
from analytic.systems.families.family import MAX_EXPANSION, Family, vanishes
from analytic.systems.families.infinite import limit_family, tied_family
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import (
    structured_curve,
    too_large,
)
from analytic.verbs.bifurcations.route import Route

#: Past this `expansion_work`, elimination is out of reach, and rectangles are the quickest route.
_QUICK_EXPANSION = 2e8
#: The limit on a form's `value_work`, which is spent on each portrait.
_MAX_VALUE_WORK = 8e7


class OneVariable(Route):
    """The fixed points of one population of two grammars, or of a typed map of one share."""

    @property
    def explorer(self) -> Explorer:
        return Explorer(smooth_findings)

    def result(
        self, model: Description, name: str, whole: Interval, found: RangeSurvey
    ) -> Bifurcations:
        return Bifurcations.of(model, name, whole, found)


def _rises(learner: Description) -> bool:
    curve = structured_curve(learner)
    return isinstance(curve, Curve) and curve.direction == 1


def smooth_findings(
    model: Description, span: Interval, effort: float, *, may_scan: bool = False
) -> Findings:
    """The bifurcations of a model that has one free parameter, and no jump in the open `span`.

    An `effort` below 1 lowers the limits, for a caller that has many families to examine. One
    that needs no complete list `may_scan`, where that is far quicker than bounds on rectangles.
    """
    found = _by_best_method(model, span, effort, may_scan)
    ascending = sorted(found.events, key=lambda event: (event.value, event.at or Real.of(0)))
    return found._replace(events=ascending)


def _by_best_method(model: Description, span: Interval, effort: float, may_scan: bool) -> Findings:
    if model.is_at_limit:
        if (exact := limit_family(model)) is None:
            exact = tied_family(model, fraction_between(span.low, span.high))
        if exact is None or exact.excess.is_zero():
            return Findings()
        if elimination_work(exact.branches) > MAX_ELIMINATION:
            raise too_large(model)
        return by_elimination(exact, span)
    family = Family(model, MAX_EXPANSION * effort)
    # These three routes are for maps that never fall. Turnover adds no flip to such a map, and
    # only multiplies f - x by something positive. Fitness rules out the first two.
    community = community_of(model)
    own = model.sole_learner if community and community.is_neutral else model
    is_plain = own.free and family.model.is_algebraic
    if is_plain and (scaling := scaling_of(own, family.name)):
        return by_scaling(scaling, span)
    if is_plain and never_bifurcates(own, span):
        return Findings()
    if community and community.varies_only_in_turnover and _rises(model.sole_learner):
        return Findings()
    if family.formula is not None and vanishes(family.formula - Symbol("x")):
        return Findings()
    if (f := family.form.typed) is not None and (found := by_powers(f, family.name, span)):
        return found
    if community and not community.is_neutral and model.is_algebraic:
        is_large = family.form.expansion_work() > _QUICK_EXPANSION
        if is_large and (found := by_bends(community, span)):
            return found
    if may_scan and family.exact is None and _is_quicker_to_scan(family):
        return by_guesses(family, span, scan(family, span))
    return _finite_findings(family, span, effort)


def _is_quicker_to_scan(family: Family) -> bool:
    """Moves of several places need a double sum on each rectangle."""
    tally = family.form.tally
    return tally is not None and not tally.teachers and max(tally.steps) > 1


def _finite_findings(family: Family, span: Interval, effort: float) -> Findings:
    """Rectangles reach any K. Polynomials give exact values, and settle degenerate points."""
    if family.form.value_work() > _MAX_VALUE_WORK:
        raise too_large(family.model)
    bounded = None
    if family.form.expansion_work() > _QUICK_EXPANSION:
        bounded = _bounded(replace(family, budget=0), span, effort)
        if bounded and not (bounded.unresolved or any(e.kind in ON_LINES for e in bounded.events)):
            return bounded
    if (exact := family.exact) is None:
        bounded = bounded or _bounded(family, span, effort)
        return bounded or by_guesses(family, span, scan(family, span))
    if exact.excess.is_zero():
        return Findings()
    if elimination_work(exact.branches) <= MAX_ELIMINATION * effort:
        return by_elimination(exact, span)
    found = by_subdivision(family, span, approach)
    if found.unresolved:
        bounded = bounded or _bounded(family, span, effort)
    return bounded if found.unresolved and bounded and not bounded.unresolved else found


def _bounded(family: Family, span: Interval, effort: float) -> Findings | None:
    """What rectangles show, if the family has bounds on them. They need rational ends. At an
    irrational jump the frozen learner is still a model, so a slightly wider range is searched."""
    # These load NumPy, which a small question does not wait for.
    from analytic.proofs.bifurcations.rectangles import by_rectangles
    from analytic.systems.families.choosing import enclosure_of

    for still in (own for own in map(Real, family.still_values()) if own in span):
        sides = open_interval(span.low, still), open_interval(still, span.high)
        below, above = (_bounded(family, own, effort) or Findings((), [own]) for own in sides)
        events = [*below.events, Bifurcation(still, Kind.DEGENERATE), *above.events]
        return Findings(events, [*below.unresolved, *above.unresolved])
    if (enclosure := enclosure_of(family.model, span)) is not None:
        return by_rectangles(family, enclosure, effort, fold_beside)
    wider = open_interval(*hull(Interval(span.low.refine(12), span.high.refine(12))))
    if (enclosure := enclosure_of(family.model, wider)) is None or not family.model.is_algebraic:
        return None
    if not is_inside(family.model, wider):
        return None
    found = by_rectangles(family, enclosure, effort, fold_beside)
    return None if found.unresolved else Findings([e for e in found.events if e.value in span])
