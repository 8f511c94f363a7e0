"""The fixed points of a model with two grammars, whose parameters all have values."""

from analytic.models.description import Description
from analytic.models.rounding import held_digits
from analytic.proofs.fixed_points.classify import curve_portrait
from analytic.proofs.fixed_points.records import Portrait
from analytic.systems.line.curves import check_work, curve_of


def portrait_of(model: Description, digits: int = 30) -> Portrait:
    """Every solution of f(x) = x in [0, 1], with its stability and basin."""
    digits = held_digits(model, digits)
    check_work(model, digits)
    if not model.needs_number_field:
        return curve_portrait(curve_of(model), digits)
    # Number fields are slow to load, and few models need them.
    from analytic.proofs.fixed_points.irrational import irrational_portrait

    return irrational_portrait(model, digits)
