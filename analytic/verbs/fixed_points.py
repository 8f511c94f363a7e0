"""`fixed_points`."""

from __future__ import annotations

from typing import Any

from analytic.models.description import Description, checked_model
from analytic.models.rounding import held_digits
from analytic.proofs.fixed_points.classify import classify, of_jump, with_digits
from analytic.results.fixed_points import FixedPoints
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import curve_of
from analytic.systems.line.infinite import Jump
from analytic.systems.line.quotient import Quotient
from analytic.systems.work import check_work


def fixed_points(model: Description, *, digits: int = 30) -> Any:
    """Every solution of f(x) = x in [0, 1], with its stability and basin.

    The rest of [0, 1] is proved to hold none, unless `complete` is false. With symbolic
    parameters the points are closed forms, and with more than two grammars each is certified
    but the list need not be complete.

    >>> from analytic import Cue
    >>> [point.rational for point in fixed_points(Cue(p=1, threshold="2/3", K=3))]
    [Fraction(0, 1), Fraction(1, 2), Fraction(1, 1)]
    """
    digits = held_digits(checked_model(model), digits)
    check_work(model, digits)
    if len(model.grammars) > 2:
        from analytic.verbs.simplex_verbs import simplex_fixed_points

        return simplex_fixed_points(model, digits=digits)
    if model.free:
        from analytic.verbs.symbolic_fixed_points import symbolic_fixed_points

        return symbolic_fixed_points(model, digits=digits)
    if not model.is_rational:
        from analytic.proofs.fixed_points.irrational import irrational_fixed_points

        return irrational_fixed_points(model, digits=digits)
    return portrait(model, curve_of(model), digits)


def portrait(model: Description, curve: Curve | Jump, digits: int = 30) -> FixedPoints:
    """The fixed points of `curve`, which is the map of `model`."""
    if isinstance(curve, Jump):
        return FixedPoints(
            model, tuple(with_digits(p, digits) for p in of_jump(curve)), jumps=(curve,)
        )
    if isinstance(curve, Quotient) and curve.excess.is_zero():
        return FixedPoints(model, (), continuum=True)
    crossings, unresolved = curve.crossings()
    is_doubtful = unresolved or any(crossing.multiplicity is None for crossing in crossings)
    if is_doubtful and curve.exact is not None:
        return portrait(model, curve.exact, digits)
    points = classify(crossings, not unresolved and curve.direction == 1, curve)
    return FixedPoints(model, tuple(with_digits(p, digits) for p in points), unresolved=unresolved)
