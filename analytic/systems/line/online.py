"""The curves of learners that hold one state at a time."""

from __future__ import annotations

from operator import mul

from flint import fmpq_poly, fmpz_poly

from analytic.algebra.convert import to_fmpq
from analytic.errors import LimitError
from analytic.forms.form import AutomatonForm, Form
from analytic.forms.machine import all_arrows
from analytic.models.description import Description
from analytic.systems.expansion import pulled_back
from analytic.systems.line.curve import AFFORDABLE, Curve, Quotient
from analytic.systems.line.switching import Switching


def as_switching(form: Form, K: int) -> Switching | None:
    """The learner as a `Switching` curve, if it has one state for each grammar."""
    if (chances := form.switches) is None:
        return None
    number = form.model.number
    leave, enter = ((number(at_0), number(at_1)) for at_0, at_1 in (chances.leave, chances.enter))
    return Switching(number(chances.guess), leave, enter, K)


def online_curve(form: AutomatonForm) -> Curve:
    """One teacher's utterances are a power of a matrix of whole numbers, so K may be large."""
    K, states = form.model.finite_K(), len(form.speaks)
    switching = as_switching(form, K)
    if switching is not None and form.teachers is None:
        return switching
    degree, matrices = form.teachers or K, form.matrices
    scale = matrices[0].numer_denom()[1].lcm(matrices[1].numer_denom()[1])
    size = degree * (2 * degree + K * (scale - 1).bit_length())
    if degree > AFFORDABLE[0] or size > AFFORDABLE[1] or states**2 * degree * size > 1e11:
        raise too_large(form.model)
    blocks = (((matrix * scale).numer_denom()[0] ** (K // degree)).entries() for matrix in matrices)
    mixed = [fmpz_poly([second, first - second]) for first, second in zip(*blocks, strict=True)]
    values, arrows = [fmpz_poly([int(grammar == 0)]) for grammar in form.speaks], all_arrows(states)
    for _ in range(degree):
        values = pulled_back(arrows, mixed, values)
    guesses = (to_fmpq(form.model.number(guess)) for guess in form.first_guess)
    whole = sum(map(mul, map(fmpq_poly, values), guesses), fmpq_poly())
    # Whole blocks of utterances keep the order between two coupled learners, as single ones do.
    return Quotient.of(whole / scale**K, direction=switching.direction if switching else None)


def too_large(model: Description) -> LimitError:
    return LimitError(
        f"{model} is past the limit for certified results on a learner of this form. "
        "Use a smaller K, fewer teachers or shorter decimals, or the float backend."
    )
