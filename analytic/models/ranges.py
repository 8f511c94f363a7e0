"""Reading a range, which is typed as `low..high` or given in Python as a pair."""

import math
from fractions import Fraction
from numbers import Rational
from typing import Any

from analytic.algebra.intervals import End
from analytic.errors import InputError
from analytic.models.expression import Expr
from analytic.models.parse import exact, is_infinite, shown, whole
from analytic.models.tokens import TYPOGRAPHY

#: A range, with its ends. An end that is `-math.inf` or `math.inf` is no point of it.
Domain = tuple[End, End]
REAL: Domain = (-math.inf, math.inf)
UNIT: Domain = (Fraction(0), Fraction(1))


def is_bounded(ends: Domain) -> bool:
    """Whether both ends of a range are finite."""
    return not any(isinstance(end, float) for end in ends)


def margins(value: Expr, ends: Domain) -> list[Expr]:
    """The expressions of which none is negative exactly when `value` is in this range."""
    sides = zip((1, -1), ends, strict=True)
    return [side * (value - end) for side, end in sides if not isinstance(end, float)]


def is_range(value: Any) -> bool:
    """Whether `value` is meant as a range, though it may be a faulty one."""
    return ".." in value if isinstance(value, str) else isinstance(value, tuple | list)


def two_ends(value: Any) -> tuple[Any, Any] | None:
    """The two ends as they were given, in either order. None unless there are exactly two."""
    if not is_range(value) or (isinstance(value, str) and "..." in value):
        return None
    ends = value.split("..") if isinstance(value, str) else value
    is_blank = any(isinstance(end, str) and not end.strip() for end in ends)
    return None if len(ends) != 2 or is_blank else (ends[0], ends[1])


def span(value: Any, name: str) -> tuple[Fraction | float, Fraction | float] | None:
    """The ends of a range of real numbers, the lower first. None if `value` is not meant as one.

    An end is a float only if it is infinite, as in `0..inf` and `-inf..1`.
    """
    if not is_range(value):
        return None
    if ends := two_ends(value):
        low, high = (_end(end, name) for end in ends)
        if low < high:
            return low, high
    raise InputError(f"{name}={shown(value)} is not a range. Write low..high, as in {name}=0..1.")


def whole_span(value: Any, name: str) -> tuple[int, int]:
    """The ends of a range of whole numbers from 1 up. It holds both, so they may be equal.

    >>> whole_span("1..20", "K"), whole_span("2..2", "K")
    ((1, 20), (2, 2))
    """
    ends, example = two_ends(value), f"{name}=1..20"
    numbers = [_end(end, name) for end in ends or ()]
    typed = f"{name}={'..'.join(map(shown, ends)) if ends else shown(value)}"
    if ends is None or numbers[0] > numbers[1]:
        raise InputError(f"{typed} is not a range. Write low..high, as in {example}.")
    if any(isinstance(number, float) for number in numbers):
        raise InputError(f"{typed} has no end. Give one, as in {example}.")
    if any(number % 1 for number in numbers):
        raise InputError(f"{typed} is not whole. Use one such as {example}.")
    if numbers[0] < 1:
        raise InputError(f"{typed} starts below 1. Use a range such as {example}.")
    return whole(ends[0], name), whole(ends[1], name)


def spaced(first: Fraction, last: Fraction, count: int) -> list[Fraction]:
    """So many values in equal steps from `first` to `last`, which may be the smaller."""
    return [first + (last - first) * index / max(count - 1, 1) for index in range(count)]


def _end(value: Any, name: str) -> Fraction | float:
    if isinstance(value, Rational):
        return exact(value, name)
    text = str(value).strip().translate(TYPOGRAPHY)
    if is_infinite(text[1:] if text.startswith(("+", "-")) else text):
        return float("-inf" if text.startswith("-") else "inf")
    return exact(value, name)
