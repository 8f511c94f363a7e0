"""The verb `fixed_points`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from analytic.models.description import Description, checked_model
from analytic.models.rounding import held_digits
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.results.fixed_points import FixedPoints
from analytic.systems.line.curves import check_work

if TYPE_CHECKING:
    from analytic.results.conditions import Solutions
    from analytic.results.simplex_points import SimplexPoints


def fixed_points(
    model: Description, *, digits: int = 30, exact: bool = False
) -> FixedPoints | SimplexPoints | Solutions:
    """Every solution of f(x) = x in [0, 1], with its stability and basin.

    The rest of [0, 1] is proved to hold none, unless `complete` is false. With symbolic
    parameters the points are closed forms. With more than two grammars, or several variables, the
    whole domain is searched, and `complete` says whether that finished.

    With `exact`, every format also gives each share as a fraction, by radicals or by its equation.

    >>> from analytic import Cue
    >>> [point.rational for point in fixed_points(Cue(p=1, threshold="2/3", K=3))]
    [Fraction(0, 1), Fraction(1, 2), Fraction(1, 1)]
    """
    digits = held_digits(checked_model(model), digits)
    check_work(model, digits)
    if model.dimension > 1:
        from analytic.verbs.several_fixed_points import searched_points

        found = searched_points(model, digits)
        if not exact:
            return found
        from analytic.verbs.exact_points import with_exact_points

        return with_exact_points(found)
    if model.free:
        from analytic.verbs.conditions import symbolic_fixed_points

        return symbolic_fixed_points(model)
    return replace(FixedPoints.of(model, portrait_of(model, digits)), is_spelt_out=exact)
