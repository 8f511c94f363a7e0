"""From a model to the curve that serves it best. The choice rests on structure and size alone."""

from __future__ import annotations

import math
from dataclasses import replace

from analytic.algebra.convert import in_one_variable, to_polynomial
from analytic.errors import LimitError, NotApplicable
from analytic.forms.form import AutomatonForm, CountForm, LearnerForm, TallyForm, TypedForm
from analytic.forms.places import Rising
from analytic.forms.reading import form_of, written_form
from analytic.models.description import Description
from analytic.models.polynomials import univariate
from analytic.size_limits import check_digits
from analytic.systems.expansion import rational_map
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.fresh import FreshTally
from analytic.systems.line.infinite import limit_map
from analytic.systems.line.interval import Jump
from analytic.systems.line.online import online_curve, too_large
from analytic.systems.line.taught import MAX_PLACES, MAX_PRODUCTS, MAX_TEACHERS, TaughtTally

#: The limit on terms summed × digits^1.5, over all evaluations that a verb needs.
MAX_WORK = 1e12
_EVALUATIONS_PER_PORTRAIT = 30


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
    """The map as `curve_of` gives it, but left unexpanded wherever the learner's form allows."""
    model.require_numbers()
    form = form_of(model)
    if isinstance(form, TypedForm):
        return Quotient.of(*univariate(form.f, "x"))
    assert isinstance(form, LearnerForm)
    if form.K == math.inf:
        return limit_map(form.model)
    if isinstance(form, AutomatonForm):
        return online_curve(form)
    if isinstance(form, TallyForm):
        return _tally_curve(form)
    exact = rational_map(model)
    return Quotient.of(in_one_variable(exact.top), in_one_variable(exact.bottom))


def _tally_curve(form: TallyForm) -> Curve:
    tally = form.settled().reduced()
    if (chance := tally.constant) is not None:
        return Quotient.of(to_polynomial([chance]))
    is_walk = isinstance(tally.rule, Rising) and tally.span <= 2 and tally.K >= 3
    if is_walk and (tally.teachers is None or tally.first == tally.second):
        return FreshTally(replace(tally, teachers=None))
    curve, teachers = TaughtTally(tally), tally.teachers or tally.K
    if (
        teachers <= MAX_TEACHERS
        and teachers * tally.last <= MAX_PRODUCTS
        and tally.last <= MAX_PLACES
    ):
        return curve
    if curve.exact is None:
        raise too_large(form.model)
    return curve.exact


def check_work(
    model: Description, digits: int, evaluations: int = _EVALUATIONS_PER_PORTRAIT
) -> None:
    """Refuse, before it starts, work that would take more than a few minutes."""
    check_digits(digits)
    if len(model.grammars) > 2 or not isinstance(
        form := written_form(model), TallyForm | CountForm
    ):
        return
    if not isinstance(K := form.K, int):
        return
    terms = min(K, 3 * (K * (digits + 30)) ** 0.5) * evaluations
    if form.teachers:
        terms = max(50 * K * form.teachers, form.teachers * evaluations)
    if terms * (digits + 200) ** 1.5 > MAX_WORK:
        steps = (
            "" if evaluations == _EVALUATIONS_PER_PORTRAIT else f" and {evaluations:,} generations"
        )
        raise LimitError(
            f"K={K} with digits={digits}{steps} is past the limit on certified work. "
            "Use a smaller value of either, or the float backend."
        )
