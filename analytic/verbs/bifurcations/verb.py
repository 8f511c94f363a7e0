"""`bifurcations`, and its choice of a method. Structure and size alone decide.

Rectangles are the general method in one variable. Each of the others does what they cannot:

- Scaling takes a millisecond at any K, and elimination gives a value's polynomial.
- A two-state learner, or a power of the odds, can be degenerate at an end, where rectangles fail.
- Subdivision takes tallies that have no bounds on rectangles. The search for several variables
  leaves their pitchforks and transcritical points in doubt, and is far slower for a logistic rule.
- The scan takes such tallies once they are too large to expand, and the lines of `regimes`.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from analytic.algebra.convert import in_one_variable
from analytic.algebra.intervals import Interval, hull, open_interval, roots_in, sample_between
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.errors import InputError
from analytic.forms.reading import community_of
from analytic.guides.scan import approach, fold_beside, scan
from analytic.models.description import Description, checked_model
from analytic.models.ranges import Domain, is_bounded
from analytic.models.rounding import held_digits
from analytic.proofs.bifurcations.certified import by_guesses
from analytic.proofs.bifurcations.elimination import (
    MAX_ELIMINATION,
    by_elimination,
    elimination_work,
)
from analytic.proofs.bifurcations.findings import Findings, Kind, RangeSurvey, Stretch
from analytic.proofs.bifurcations.powers import by_powers
from analytic.proofs.bifurcations.scaling import by_scaling, scaling_of
from analytic.proofs.bifurcations.stretches import along, along_whole_numbers
from analytic.proofs.bifurcations.subdivided import by_subdivision
from analytic.proofs.bifurcations.switching import never_bifurcates
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.results.bifurcations import Bifurcations
from analytic.size_limits import check_count
from analytic.systems.families.domain import Domain as Region
from analytic.systems.families.family import MAX_EXPANSION, Family
from analytic.systems.families.infinite import limit_family, tied_family
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import (
    check_work,
    require_two_languages,
    structured_curve,
    too_large,
)
from analytic.verbs.bifurcations.varied import (
    is_exponent,
    read_varied,
    whole_values,
    with_exponent,
    with_free,
)
from analytic.verbs.cycles import MAX_PERIOD

if TYPE_CHECKING:
    from analytic.results.critical_values import CriticalValues

#: Past this `expansion_work`, elimination is out of reach, and rectangles are the quickest route.
_QUICK_EXPANSION = 2e8
#: The limit on a form's `value_work`, which is spent on each portrait.
_MAX_VALUE_WORK = 8e7


def bifurcations(
    model: Description, parameter: Any, *, over: Any = None, period: int = 1, digits: int = 30
) -> Bifurcations | CriticalValues:
    """Every bifurcation of the fixed points in [0, 1], and the portraits between them.

    `parameter` is a name, or a name with a range such as "r=0..4". The range may also be given as
    `over`, and is the parameter's domain by default. One that lacks an end is cut down to the
    values at which the description is a model. It is open, except for K and teachers.
    There are no other bifurcations in it, unless `complete` is false. With a `period` above 1,
    they are the bifurcations of the cycles of that least period.

    >>> from analytic import Cue
    >>> [(b.rational, b.kind) for b in bifurcations(Cue(threshold="2/3", K=3), "p")]
    [(Fraction(8, 9), 'fold')]
    """
    digits = held_digits(checked_model(model), digits)
    name, ends = read_varied(model, parameter, over)
    period = check_count("period", period, 1, MAX_PERIOD)
    if is_exponent(model, name) and period == 1:
        return _along_exponent(model.subs(select=None), ends, digits)
    if name not in model.sole_learner.options and max(model.dimension, period) > 1:
        from analytic.verbs.bifurcations.several import state_bifurcations

        return state_bifurcations(model, name, ends, period, digits)
    if period > 1:
        raise InputError(f"period={period} needs a continuous parameter, not {name}. Use cycles.")
    if name != "K":
        require_two_languages(model, "bifurcations")
    if name not in model.sole_learner.options:
        general, is_given = with_free(model, {name: ends}), ends is not None and is_bounded(ends)
        check_work(general, digits)
        found = along(general, digits, smooth_findings, is_given=is_given)
        whole = open_interval(*(Real(end).refine(digits) for end in general.box[name]))
        return Bifurcations.of(general, name, whole, found)
    values = whole_values(model, name, ends)
    if len(model.grammars) > 2:
        from analytic.verbs.bifurcations.many_grammars import simplex_bifurcations

        return simplex_bifurcations(model, name, values, digits)
    general = model.subs(**{name: None})
    found = along_whole_numbers(general, name, values, digits)
    whole = Interval(found.stretches[0].interval.low, found.stretches[-1].interval.high)
    return Bifurcations.of(general, name, whole, found)


def _along_exponent(model: Description, ends: Domain | None, digits: int) -> Bifurcations:
    general, whole = with_exponent(model, ends)
    whole = open_interval(whole.low.refine(digits), whole.high.refine(digits))
    check_work(general, digits)
    if general.free:
        return Bifurcations.of(model, "select", whole, along(general, digits, smooth_findings))
    sample = Real(sample_between(whole.low, whole.high)).refine(digits)
    steady = Stretch(whole, sample, portrait_of(general, digits))
    return Bifurcations.of(model, "select", whole, RangeSurvey((), [steady]))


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
    if (f := family.form.typed) is not None and (found := by_powers(f, family.name, span)):
        return found
    if may_scan and family.exact is None and _is_quicker_to_scan(family):
        return by_guesses(family, span, scan(family, span))
    return _finite_findings(family, span, effort)


def _is_quicker_to_scan(family: Family) -> bool:
    """Moves of two places need a double sum on each rectangle."""
    tally = family.form.tally
    return tally is not None and not tally.teachers and max(tally.steps) > 1


def _finite_findings(family: Family, span: Interval, effort: float) -> Findings:
    """Rectangles reach any K. Polynomials give exact values, and settle degenerate points."""
    if family.form.value_work() > _MAX_VALUE_WORK:
        raise too_large(family.model)
    bounded = None
    if family.form.expansion_work() > _QUICK_EXPANSION:
        bounded = _bounded(replace(family, budget=0), span, effort)
        on_line = Kind.TRANSCRITICAL, Kind.PITCHFORK
        if bounded and not (bounded.unresolved or any(e.kind in on_line for e in bounded.events)):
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

    if (enclosure := enclosure_of(family.model, span)) is not None:
        return by_rectangles(family, enclosure, effort, fold_beside)
    wider = open_interval(*hull(Interval(span.low.refine(12), span.high.refine(12))))
    if (enclosure := enclosure_of(family.model, wider)) is None or not family.model.is_algebraic:
        return None
    first, last = family.model.box[family.name]
    borders = roots_in(wider, map(in_one_variable, Region(family.model).borders()))
    if borders or wider.low < first or wider.high > last:
        return None
    found = by_rectangles(family, enclosure, effort, fold_beside)
    return None if found.unresolved else Findings([e for e in found.events if e.value in span])
