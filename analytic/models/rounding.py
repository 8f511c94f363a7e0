"""Whether a learner's rule rests on rounded floats, which limits the digits of every result."""

from contextlib import suppress

from analytic.errors import LangdynError
from analytic.models.model import Model
from analytic.models.population import Population
from analytic.size_limits import check_digits

#: A function has no values until K has one. These show whether it computes in floats.
_TRIAL_SIZES = (2, 3, 5, 6)


def rule_digits(model: object) -> int | None:
    """The significant digits that the rounded floats in a model's rule hold. None without any."""
    if isinstance(model, Population):
        return min(filter(None, map(rule_digits, model.kinds)), default=None)
    if not isinstance(model, Model):
        return None
    found = model.learner.rule_digits
    if model.K is None and model.learner.has_function:
        for size in _TRIAL_SIZES:
            with suppress(LangdynError):
                found = found or rule_digits(model.subs(K=size * (model.teachers or 1)))
    return found


def held_digits(model: object, digits: int) -> int:
    """The digits that were asked for, or as many as the model's rule holds if that is fewer."""
    return min(check_digits(digits), rule_digits(model) or digits)


def rounding_note(model: object) -> str | None:
    """What a result says of a rule with rounded floats. None without any."""
    if (digits := rule_digits(model)) is None:
        return None
    return (
        f"The learner's rule has rounded floats, so at most {digits} digits are given. Fractions, "
        "proofs and certified digits are those of the rule as it was rounded. Ties, and digits "
        "that are sensitive to that rounding, may differ for the rule that was meant. Give the "
        "rule in fractions for exact results."
    )
