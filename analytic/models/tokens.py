"""Splitting typed text into numbers, names and marks, and saying where it cannot be read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

from analytic.errors import InputError, LimitError, quoted
from analytic.size_limits import MAX_NESTING, MAX_TEXT_LENGTH

_TOKEN = re.compile(
    r"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      |(?P<name>[^\W\d]\w*)
      |(?P<mark>\*\*|<=|>=|==|!=|\S))""",
    re.VERBOSE,
)
#: Digits with marks between them, as prose and spreadsheets write numbers.
_MARKED_NUMBER = re.compile(r"[0-9]+(?:[,._'’\s][0-9]+)+")
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?P<mark>[^0-9])(?:[0-9]{2,3}(?P=mark))*[0-9]{3})"
    r"(?:(?!(?P=mark))[.,](?P<decimals>[0-9]+))?"
)
TYPOGRAPHY = str.maketrans({"−": "-", "×": "*", "·": "*"})


class Token(NamedTuple):
    kind: str  # "number", "name", "mark" or "end"
    text: str
    position: int


class Tokens:
    """A text as a list of tokens, with the place that a parser has reached in it."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_TEXT_LENGTH:
            raise LimitError(
                f"{quoted(text)} is past the limit of {MAX_TEXT_LENGTH:,} characters. Shorten it."
            )
        self.text = text
        self.tokens = [
            Token(kind, match[kind], match.start(kind))
            for match in _TOKEN.finditer(text.translate(TYPOGRAPHY).rstrip())
            if (kind := match.lastgroup)
        ]
        self.tokens.append(Token("end", "", len(text)))
        self.index = self.depth = 0

    @property
    def next(self) -> Token:
        return self.tokens[self.index]

    def take(self, *texts: str) -> str | None:
        """Consume the next token if it is one of `texts`."""
        if self.next.text not in texts:
            return None
        self.index += 1
        return self.tokens[self.index - 1].text

    def fail(self, problem: str, token: Token | None = None) -> NoReturn:
        token = token or self.next
        place = "the end" if token.kind == "end" else f"character {token.position + 1}"
        raise InputError(f"cannot read {quoted(self.text)} at {place}: {problem}")

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.next
        for match in _MARKED_NUMBER.finditer(self.text):
            if match.start() < token.position < match.end() and (advice := _unmarked(match)):
                self.fail(advice)
        if token.text == "%":
            self.fail("percentages are not read. Write 5% as 0.05.")
        self.fail(f"expected {wanted}" + (f", not {quoted(token.text)}." if token.text else "."))

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self.depth >= MAX_NESTING:
            self.fail(f"it is nested more than {MAX_NESTING} deep. Use fewer brackets.")
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    def finish(self) -> None:
        if self.next.kind != "end":
            self.unexpected("an operator such as * or +")


def _unmarked(match: re.Match[str]) -> str | None:
    """How to write a number that has a decimal comma, or marks between its thousands."""

    def written(number: str) -> str:
        return quoted(match.string[: match.start()] + number + match.string[match.end() :])

    has_one_comma = re.fullmatch("[0-9]+,[0-9]+", match[0])
    pointed = quoted(re.sub("(?<=[0-9]),(?=[0-9])", ".", match.string))
    if not (groups := _GROUPED.fullmatch(match[0])):
        return f"decimals take a point. Write {pointed}." if has_one_comma else None
    plain = groups["whole"].replace(groups["mark"], "")
    plain += f".{groups['decimals']}" if groups["decimals"] else ""
    advice = f"thousands take no mark. Write {written(plain)}"
    may_be_decimal = has_one_comma and not match[0].endswith(",000")
    return advice + (f", or {pointed} if the comma is a decimal mark." if may_be_decimal else ".")
