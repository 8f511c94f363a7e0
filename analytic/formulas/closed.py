"""The closed form of a two-language map. It is chosen by the learner's structure."""

import math
from typing import Any

import sympy
from sympy.core.parameters import distribute

from analytic.formulas.infinite import infinite_form, jump_form
from analytic.formulas.online import online_form
from analytic.formulas.polynomial import expanded_form
from analytic.formulas.tally import tally_form
from analytic.formulas.writing import K, Sheet, Written
from analytic.models.count_learner import as_tally
from analytic.models.description import Description
from analytic.models.learners import OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.typed_map import Map
from analytic.systems.line.infinite import Jump, limit_map


def closed_form(model: Description, *, cases: bool = True) -> Any:
    """The map of a two-language model in SymPy, on plain symbols x, K and the parameters.

    It is right at the ends of every range, given 0^0 = 1. A two-state learner's quotient has a
    case of its own where it is 0/0, and so a wrong derivative there. With `cases=False` that
    geometric series stays a `Sum`, which can be differentiated everywhere.

    >>> from analytic import Batch
    >>> closed_form(Batch(a=1, b="1/2"))
    (x/2 + 1/2)**K
    """
    return written_closed(model, cases=cases).expression


def written_closed(model: Description, *, cases: bool = True) -> Written:
    sheet = Sheet(model, cases)
    if isinstance(model, Map):
        with distribute(False):
            return sheet.written(sheet.read(model.f))
    assert isinstance(model, Model)
    model = as_tally(model) or model
    sheet.model, learner = model, model.learner
    if model.K == math.inf:
        if model.free or not model.is_rational:
            return sheet.written(infinite_form(sheet, model))
        limit = limit_map(model)
        return sheet.written(jump_form(limit)) if isinstance(limit, Jump) else expanded_form(model)
    utterances = K if model.K is None else sympy.Integer(model.K)
    if isinstance(learner, TallyLearner):
        return tally_form(sheet, model, learner, utterances)
    if isinstance(learner, OnlineLearner):
        return online_form(sheet, model, learner, utterances)
    return expanded_form(model)
