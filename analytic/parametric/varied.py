"""Reading which parameter varies, and over what range."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from analytic.errors import InputError, quoted, suggestion
from analytic.models.description import Description
from analytic.models.expression import Symbol
from analytic.models.learners import OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.parse import shown, span
from analytic.parametric.unbounded import require_limit

Ends = tuple[Fraction, Fraction]


def read_varied(model: Description, parameter: Any, over: Any = None) -> tuple[str, Ends | None]:
    """The name in "p" or "r=0..4", and the range if one is given there or in `over`."""
    text = parameter.name if isinstance(parameter, Symbol) else parameter
    if not isinstance(text, str):
        raise InputError(f"{quoted(text)} does not name a parameter. Use 'p' or 'r=0..4'.")
    name, equals, typed = (part.strip() for part in text.partition("="))
    known = [*model.parameters, *(n for n in ("K", "teachers", "select") if n in model.options)]
    if name not in known:
        remedy = model.hints.get(name) or suggestion(name, known)
        raise InputError(f"{model.name} has no parameter {quoted(name)} that can vary. {remedy}")
    if equals and over is not None:
        raise InputError(f"{name} has two ranges, {quoted(typed)} and {quoted(over)}. Keep one.")
    if not equals and over is None:
        return name, None
    given = (over.start, over.stop - 1) if isinstance(over, range) else typed if equals else over
    ends = span(given, name)
    if ends is None:
        example = "1..20" if name in model.options else "0..1"
        raise InputError(f"{name}={shown(given)} is not a range. Write it as in {name}={example}.")
    return name, ends


def with_free(model: Description, varied: Mapping[str, Ends | None]) -> Description:
    """The model in which exactly these parameters are free, on these ranges."""
    own = {
        name: None if parameter.default is None else parameter.domain
        for name, parameter in model.parameters.items()
        if name in varied and name not in model.free
    }
    general = model.subs(**own | {name: ends for name, ends in varied.items() if ends})
    missing = [name for name in general.free if name not in varied]
    if isinstance(general, Model) and general.K is None:
        missing.append("K")
    if missing:
        general.missing(missing)
    require_rational(general)
    general = as_solvable(general)
    if isinstance(general, Model) and general.K == math.inf:
        require_limit(general)
    return general


def require_rational(model: Description) -> None:
    if not model.is_rational:
        raise InputError(
            f"{model} has an irrational value, and this needs rationals. Use decimals."
        )


def as_solvable(model: Description) -> Description:
    """A learner that counts, restated as the tally that it is."""
    if not isinstance(model, Model) or isinstance(model.learner, OnlineLearner | TallyLearner):
        return model
    from analytic.models.counting import as_tally

    return as_tally(model) or model
