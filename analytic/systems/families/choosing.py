"""From the form of a family to its bounds on rectangles."""

from analytic.algebra.intervals import Interval
from analytic.forms.form import Form, TallyForm, TypedForm
from analytic.systems.families.enclosures import Enclosure, Parameter, TypedEnclosure
from analytic.systems.families.tallies import tally_enclosure


def enclosure_of(form: Form, span: Interval) -> Enclosure | None:
    """The bounds on an open range of the only free parameter, if this form has them."""
    (name,), low, high = form.model.free, span.low.rational, span.high.rational
    if low is None or high is None:
        return None
    parameter = Parameter(name, low, high)
    if isinstance(form, TypedForm):
        return TypedEnclosure(form.f, parameter)
    return tally_enclosure(form, parameter) if isinstance(form, TallyForm) else None
