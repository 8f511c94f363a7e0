"""The exact value of a number that a user gives in one of Python's own types."""

import math
import numbers
from decimal import Decimal
from fractions import Fraction

from analytic.errors import InputError
from numeric.reading import meant


def compared_value(value: object) -> Fraction | None:
    """The fraction with which a user means to compare a result, or None if it is no number.

    A float is read as it is in a model's settings, so 5/6 means five sixths.
    """
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, numbers.Real):
        if not math.isfinite(value):
            raise InputError(f"{value} is not a real number. Compare with a finite one.")
        return meant(value)
    return Fraction(value) if isinstance(value, Decimal) and value.is_finite() else None
