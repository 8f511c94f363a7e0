"""Choosing the closed form of a map by the form of its learner."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sympy
from sympy.core.parameters import distribute

from analytic.errors import LimitError
from analytic.forms.form import (
    AutomatonForm,
    CountForm,
    LearnerForm,
    TallyForm,
    TwoStateForm,
    TypedForm,
)
from analytic.forms.reading import form_of
from analytic.formulas.infinite import infinite_form, jump_form
from analytic.formulas.many_grammars import (
    Spelt,
    counted_sum,
    in_shares,
    in_utterances,
    online_product,
    readable_terms,
)
from analytic.formulas.online import matrix_power, two_state_form
from analytic.formulas.polynomial import expanded_form
from analytic.formulas.tally import tally_form
from analytic.formulas.writing import Draft, K, Written
from analytic.models.description import Description, NeedsNumbers
from analytic.models.model import Model
from analytic.systems.line.curves import limit_map
from analytic.systems.line.interval import Jump


def closed_form(model: Description) -> Any:
    """The map of a two-language model in SymPy, on plain symbols x, K and the parameters.

    It is right at the ends of every range, given 0^0 = 1. A two-state learner's quotient has a
    case of its own where it is 0/0, and so a wrong derivative there.

    >>> from analytic import Batch
    >>> closed_form(Batch(a=1, b="1/2"))
    (x/2 + 1/2)**K
    """
    return written_closed(model).expression


def written_closed(model: Description) -> Written:
    draft, form = Draft(model), form_of(model)
    if isinstance(form, TypedForm):
        with distribute(False):
            return draft.written(draft.read(form.f))
    assert isinstance(form, LearnerForm)
    if form.K == math.inf:
        if model.free or not model.is_rational:
            return draft.written(infinite_form(draft, form.model))
        limit = limit_map(form.model)
        return draft.written(jump_form(limit)) if isinstance(limit, Jump) else expanded_form(model)
    utterances = K if form.K is None else sympy.Integer(form.K)
    match form:
        case TallyForm():
            return tally_form(draft, form, utterances)
        case TwoStateForm():
            return two_state_form(draft, form.switches, form.teachers, utterances)
        case AutomatonForm():
            return matrix_power(draft, form, utterances)
    return expanded_form(model)


def closed_components(model: Model, shares: Sequence[Any]) -> Spelt:
    """The map of more than two grammars: polynomials if they are short, and otherwise a sum."""
    form = form_of(model)
    draft, afresh = (Draft(model, taken=set(map(str, shares))) for _ in range(2))
    if isinstance(form, CountForm):
        with suppress(LimitError, NeedsNumbers):
            return in_utterances(form, draft, shares)
        return counted_sum(form, afresh, shares)
    assert isinstance(form, AutomatonForm)
    with suppress(LimitError, NeedsNumbers):
        return in_shares(model, shares, readable_terms(model))
    return online_product(form, draft, shares)
