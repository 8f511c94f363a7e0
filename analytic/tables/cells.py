"""What a cell says, apart from how it is stored."""

import numbers
import unicodedata
from collections.abc import Collection
from typing import Any

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff\u00ad\u200e\u200f"))
#: How statistics programs write a value that is missing. Among words, these are words.
MISSING = frozenset(("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>"))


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
