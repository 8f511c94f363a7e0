"""`formula`."""

from analytic.errors import InputError, quoted, suggestion
from analytic.models.description import Description, checked_model
from analytic.results.formula import WRITERS, Formula, written_map


def formula(model: Description, *, form: str = "closed") -> Formula:
    """The exact map from one generation to the next. Parameters without a value stay symbols.

    `form` is "closed" (a sum where there is nothing shorter; K may be symbolic, huge or infinite),
    "expanded" or "bernstein".

    >>> from analytic import Cue
    >>> formula(Cue(threshold="2/3", K=3), form="expanded")
    f(x) = 3*p**2*x**2 - 2*p**3*x**3
    <BLANKLINE>
    Range: 0 <= p <= 1.
    """
    checked_model(model)
    if not isinstance(form, str) or form not in WRITERS:
        raise InputError(f"form={quoted(form)} is not a form. {suggestion(str(form), WRITERS)}")
    return written_map(model, form)
