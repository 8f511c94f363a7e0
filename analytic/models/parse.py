"""Reading users' settings: expressions, exact and whole numbers, flags and lists."""

import numbers
import re
from fractions import Fraction
from typing import Any

from analytic.errors import InputError, quoted
from analytic.models.expression import Number, is_float, parse
from analytic.models.expression import expression as expression


def exact(value: Any, name: str) -> Fraction:
    """`value` as a fraction, for the setting called `name`."""
    result = expression(value)
    if not isinstance(result, Number):
        raise InputError(f"{name}={result} is not a rational number. Use one such as {name}=1/2.")
    return result.value


def whole(value: Any, name: str, least: int = 1) -> int:
    """`value` as a whole number of at least `least`."""
    result = expression(value)
    if isinstance(value, str) and re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", text := value.strip()):
        raise InputError(
            f"{name}={text} may have a point between its thousands. Write a whole number with no "
            f"mark, as in {name}={text.replace('.', '')}."
        )
    if not isinstance(result, Number) or result.value.denominator != 1 or result.value < least:
        raise InputError(
            f"{name}={shown(value)} is not a whole number of at least {least}. "
            f"Use one such as {name}={least + 2}."
        )
    return int(result.value)


def flag(value: Any, name: str) -> bool:
    """`value` as true or false."""
    word = str(value).strip().lower()
    if word not in ("true", "yes", "1", "false", "no", "0"):
        raise InputError(f"{name}={shown(value)} is neither true nor false. Use {name}=true.")
    return word in ("true", "yes", "1")


def commas(text: str, name: str) -> list[str]:
    """The items of a list. `1,000` is not the list of 1 and 0."""
    if re.search(r"(?<![0-9])(?<!(?<!\.)\.)[1-9][0-9]{0,2},0[0-9]{2}(?![0-9])", text):
        plain = re.sub(r"(?<=[0-9]),(?=0[0-9]{2}(?![0-9]))", "", text)
        raise InputError(
            f"commas separate the values of {name}, and thousands take no mark. "
            f"Write {quoted(plain)}."
        )
    return text.split(",")


def is_infinite(value: Any) -> bool:
    if isinstance(value, numbers.Rational):
        return False
    return str(value).strip().lower() in ("inf", "infinity", "oo", "∞")


def shown(value: Any) -> str:
    """A setting as the user gave it, for a message."""
    return quoted(typed(value))[1:-1]


def typed(value: Any) -> str:
    """A value as text that means the same when it is typed."""
    is_rational = isinstance(value, Fraction | int) and not isinstance(value, bool)
    if is_rational or (is_float(value) and expression(value) != parse(str(value))):
        return str(expression(value))
    return str(value)
