"""Invalid, too large and undecidable are different errors. The first two are the backends' own."""

from collections.abc import Iterable

from numeric.errors import InputError, LangdynError, LimitError, NotApplicable, spelled

__all__ = [
    "InputError",
    "LangdynError",
    "LimitError",
    "NoModel",
    "NotApplicable",
    "Undecided",
    "listing",
    "quoted",
    "spelled",
    "suggestion",
]


class NoModel(InputError):
    """A description is no model at these values. `reason` says why, without naming the point."""

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.reason = reason or message.split(". ")[0]


class Undecided(LangdynError, ArithmeticError):
    """Neither exact nor ball arithmetic settled a question within its budget."""


def listing(words: Iterable[object], conjunction: str = "and") -> str:
    """Words as a sentence lists them.

    >>> listing([1, 2, 5], "or")
    '1, 2 or 5'
    """
    *most, last = map(str, words)
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def quoted(text: object) -> str:
    """A user's text, short enough and plain enough for a one-line message."""
    text = str(text)
    return repr(text if len(text) <= 70 else f"{text[:45]}...{text[-20:]}")


def suggestion(word: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not one of `known`."""
    import difflib

    by_case = {name.lower(): name for name in known}
    near = difflib.get_close_matches(word.lower(), by_case, n=1)
    if near:
        return f"Did you mean {by_case[near[0]]}?"
    return f"Use {listing(by_case.values(), 'or')}." if by_case else "Leave it out."
