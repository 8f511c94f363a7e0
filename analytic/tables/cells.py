"""What a cell says, apart from how it is stored: its text, or its number as spreadsheets write
one, with decimal commas, grouped thousands or a percent sign."""

import numbers
import re
import unicodedata
from collections.abc import Collection, Iterable
from fractions import Fraction
from typing import Any

from analytic.errors import InputError, quoted

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff\u00ad\u200e\u200f"))
#: How statistics programs write a value that is missing. Among words, these are words.
MISSING = frozenset(("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>"))
_MAX_LENGTH = 4_000
_FRACTION = re.compile(r"([-+]?[0-9]+) ?/ ?(0*[1-9][0-9]*)")
#: A number for each decimal mark. The other mark, a space or an apostrophe may group thousands.
_NUMBERS = {
    mark: re.compile(
        rf"(?P<sign>[-+−]?)(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?:[{other} '’][0-9]{{3}})+)"
        rf"(?:[{mark}](?P<decimals>[0-9]*))?(?:[eE](?P<power>[-+]?[0-9]{{1,4}}))?(?P<percent> ?%)?"
    )
    for mark, other in (".,", ",.")
}
_NO_GROUPS = str.maketrans("", "", ".,'’ ")


def tidy(text: str) -> str:
    """`text` without what a reader cannot see: padding, runs of spaces, how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


def are_tidy(texts: Collection[str]) -> bool:
    """A quick test of many texts at once. If it holds, `tidy` would change none of them."""
    joined = f"|{'|'.join(texts)}|"
    has_padding = any(spaces in joined for spaces in ("  ", " |", "| "))
    return not has_padding and joined.isprintable() and unicodedata.is_normalized("NFC", joined)


def as_cell(value: Any) -> Any:
    """A Python value as a cell. A missing one is empty, and a list is its words.

    >>> as_cell(float("nan")), as_cell(("S", "V")), as_cell(0.5)
    ('', 'S V', 0.5)
    """
    if isinstance(value, str | numbers.Rational):
        return value
    if isinstance(value, tuple | list) or getattr(value, "shape", ()) != ():
        return " ".join(str(as_cell(item)) for item in value)
    try:
        return "" if value is None or value != value else value
    except TypeError:  # The missing value of pandas is neither equal nor unequal to itself.
        return ""


def as_text(cell: Any) -> str:
    return tidy(str(cell))


def respelt(names: Iterable[str]) -> tuple[str, str] | None:
    """The first name that differs from an earlier one only in letter case, letter forms or a full
    stop, and that earlier one. Spreadsheets and people change these unasked."""
    seen: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(". ")
        if (earlier := seen.setdefault(plain, name)) != name:
            return name, earlier
    return None


def _reading(text: str, mark: str) -> Fraction | int | None:
    """What `text` means if `mark` is the decimal mark."""
    match = _NUMBERS[mark].fullmatch(text) if len(text) <= _MAX_LENGTH else None
    if match is None:
        return None
    sign, whole, decimals, power, percent = match.groups("")
    if not (whole or decimals):
        return None
    digits = int(whole.translate(_NO_GROUPS) + decimals) * (-1 if sign in ("-", "−") else 1)
    shift = int(power or 0) - len(decimals) - 2 * bool(percent)
    return digits * int(10**shift) if shift >= 0 else Fraction(digits, 10**-shift)


def decimal_mark(texts: Collection[str], delimiter: str | None) -> str | None:
    """The mark that settles a number such as 1,250, or None if these texts do not show one.

    A point is taken at its word, except in the semicolon files of countries that group with it.
    """
    if delimiter != ";" and not any("," in text or text.count(".") > 1 for text in texts):
        return "."
    shown = {mark for marks in map(_marks, texts) if len(marks) == 1 for mark in marks}
    return shown.pop() if len(shown) == 1 else None


def _marks(text: str) -> set[str]:
    return {mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(text)}


def number(text: str, mark: str | None) -> Fraction | int | None:
    """The exact value of `text`, or None if it is no number.

    >>> number("0,25", None), number("1,250", "."), number("12.5 %", None)
    (Fraction(1, 4), 1250, Fraction(1, 8))
    """
    if len(text) <= _MAX_LENGTH:
        if text.isascii() and text.isdigit():
            return int(text)
        if "/" in text and (match := _FRACTION.fullmatch(text)):
            return Fraction(int(match[1]), int(match[2]))
    if mark is not None and (value := _reading(text, mark)) is not None:
        return value
    readings = {_reading(text, each) for each in _NUMBERS} - {None}
    if len(readings) > 1:
        raise InputError(
            f"{quoted(text)} may mean {text.translate(_NO_GROUPS)} or {text.replace(',', '.')}. "
            "Leave out the mark between thousands, or add a fourth decimal."
        )
    return readings.pop() if readings else None
