"""The ways in which either backend refuses. A message is one line: value, rule and remedy."""

import importlib
from decimal import Decimal
from typing import Any


class LangdynError(Exception):
    """Any refusal."""

    def within(self, place: str) -> "LangdynError":
        """The same refusal, with the place where it arose in front of its message."""
        return type(self)(f"{place} {self}")


class InputError(LangdynError, ValueError):
    """The input is invalid."""


class LimitError(LangdynError, ValueError):
    """The input is valid, but the work is past a documented limit."""


class NotApplicable(InputError):
    """A verb was asked of a model of the wrong shape."""

    def __init__(self, verb: str, reason: str, instead: str) -> None:
        super().__init__(verb, reason, instead)

    def __str__(self) -> str:
        return "{} does not apply: {}. Use {}.".format(*self.args)

    def within(self, place: str) -> LangdynError:
        """The fault is in the model's shape, and not at any one place."""
        return self


def optional(library: str) -> Any:
    """A library that langdyn does not require, or a refusal that says how to install it."""
    try:
        return importlib.import_module(library)
    except ImportError:
        raise InputError(f"this needs {library}. Install it with: pip install {library}") from None


def spelled(count: int) -> str:
    """A count of any size, for a message."""
    return f"{count:,}" if count < 10**15 else f"{Decimal(count):.1e}"


def read_count(name: str, value: Any, least: int, most: int) -> int:
    is_whole = isinstance(value, float) and value.is_integer()
    if isinstance(value, bool) or not (is_whole or hasattr(value, "__index__")) or value < least:
        raise InputError(
            f"{name}={value!r} is not a whole number of at least {least}. "
            f"Use one such as {name}=10."
        )
    if value > most:
        raise LimitError(f"{name}={value} is past the limit of {most:,}. Use a smaller value.")
    return int(value)
