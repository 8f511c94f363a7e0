"""`bifurcations`."""

from __future__ import annotations

from typing import Any

from analytic.models.description import Description, checked_model
from analytic.models.ranges import is_bounded
from analytic.models.rounding import held_digits
from analytic.systems.line.curves import check_work, require_two_languages
from analytic.verbs.bifurcations.stretches import along
from analytic.verbs.bifurcations.varied import read_varied, with_free
from analytic.verbs.bifurcations.whole_numbers import in_whole_numbers, whole_values


def bifurcations(model: Description, parameter: Any, *, over: Any = None, digits: int = 30) -> Any:
    """Every bifurcation of the fixed points in [0, 1], and the portraits between them.

    `parameter` is a name, or a name with a range such as "r=0..4". The range may also be given as
    `over`, and is the parameter's domain by default. One that lacks an end is cut down to the
    values at which the description is a model. It is open, except for K and teachers.
    There are no other bifurcations in it, unless `complete` is false.

    >>> from analytic import Cue
    >>> [(b.rational, b.kind) for b in bifurcations(Cue(threshold="2/3", K=3), "p")]
    [(Fraction(8, 9), 'fold')]
    """
    digits = held_digits(checked_model(model), digits)
    name, ends = read_varied(model, parameter, over)
    if name != "K":
        require_two_languages(model, "bifurcations")
    if name not in model.options:
        general = with_free(model, {name: ends})
        check_work(general, digits)
        return along(general, name, digits, is_given=ends is not None and is_bounded(ends))
    values = whole_values(model, name, ends)
    if len(model.grammars) > 2:
        from analytic.verbs.bifurcations.many_grammars import simplex_bifurcations

        return simplex_bifurcations(model, name, values, digits)
    return in_whole_numbers(model.subs(**{name: None}), name, values, digits)
