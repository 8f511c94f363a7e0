"""From the form of a family to its bounds on rectangles."""

from analytic.algebra.intervals import Interval
from analytic.forms.form import Form
from analytic.systems.families.enclosures import FamilyBounds, Varied, TypedFamily
from analytic.systems.families.tallies import tally_enclosure


def enclosure_of(form: Form, span: Interval) -> FamilyBounds | None:
    """The bounds on an open range of the only free parameter, if this form has them."""
    (name,), low, high = form.model.free, span.low.rational, span.high.rational
    if low is None or high is None:
        return None
    parameter = Varied(name, low, high)
    if form.typed is not None:
        return TypedFamily(form.typed, parameter)
    return tally_enclosure(form.tally, parameter) if form.tally else None
