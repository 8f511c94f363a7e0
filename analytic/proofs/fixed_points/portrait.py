"""The fixed points of a model with two grammars, whose parameters all have values."""

from analytic.models.description import Description
from analytic.models.rounding import held_digits
from analytic.proofs.fixed_points.classify import classify, curve_portrait
from analytic.proofs.fixed_points.records import Portrait
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import check_work, curve_of
from analytic.systems.line.interval import Jump
from analytic.systems.line.tallied import TallyCurve


def portrait_of(model: Description, digits: int = 30) -> Portrait:
    """Every solution of f(x) = x in [0, 1], with its stability and basin."""
    digits = held_digits(model, digits)
    check_work(model, digits)
    if not model.needs_number_field:
        return curve_portrait(curve_of(model), digits)
    # Number fields are slow to load, and few models need them.
    from analytic.proofs.fixed_points.irrational import irrational_portrait

    return irrational_portrait(model, digits)


def rough_portrait(model: Description) -> Portrait:
    """The same portrait sooner, for a search: a fixed point that is a fraction may not say so."""
    check_work(model, 30)
    curve = None if model.needs_number_field else curve_of(model)
    return portrait_of(model) if (found := quick_portrait(curve)) is None else found


def quick_portrait(curve: Curve | Jump | None) -> Portrait | None:
    """The rough portrait of a tally that never falls, if it leaves no doubt."""
    if isinstance(curve, TallyCurve) and curve.direction == 1:
        crossings, unresolved = curve.bracketed(finds_fractions=False)
        if not unresolved and all(crossing.multiplicity for crossing in crossings):
            return Portrait(tuple(classify(crossings, True, curve)))
    return None
