"""Weights as spreadsheets write them: decimal commas, grouped thousands and percentages."""

import re
from collections.abc import Collection

from analytic.errors import InputError, quoted

_FRACTION = re.compile(r"[0-9]+ ?/ ?[0-9]+")
#: A number for each decimal mark. The other mark, a space or an apostrophe may group thousands.
_NUMBERS = {
    mark: re.compile(
        rf"\+?(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?:[{other} '’][0-9]{{3}})+)"
        rf"(?:[{mark}](?P<decimals>[0-9]*))?(?P<power>[eE][-+]?[0-9]+)?(?P<percent> ?%)?"
    )
    for mark, other in (".,", ",.")
}


def _readings(text: str) -> dict[str, str]:
    """What `text` means with each decimal mark that it can be read with."""
    readings = {}
    for mark, pattern in _NUMBERS.items():
        if (match := pattern.fullmatch(text)) and (match["whole"] or match["decimals"]):
            whole = re.sub("[^0-9]", "", match["whole"])
            rest = f"{match['decimals'] or ''}{match['power'] or ''}"
            readings[mark] = f"{whole}.{rest}{'/100' if match['percent'] else ''}"
    return readings


def decimal_mark(weights: Collection[str], delimiter: str) -> str | None:
    """The mark that settles a weight such as 1,250, or None if the file does not show one.

    A point is taken at its word, except in the semicolon files of countries that group with it.
    """
    shown = {mark for reading in map(_readings, weights) if len(reading) == 1 for mark in reading}
    if len(shown) == 1:
        return shown.pop()
    return None if shown or delimiter == ";" or any("," in text for text in weights) else "."


def plain_number(text: str, mark: str | None) -> str:
    """A weight as the parser of numbers reads it.

    >>> plain_number("0,25", None), plain_number("1,250", ","), plain_number("12.5 %", None)
    ('0.25', '1.250', '12.5/100')
    """
    if _FRACTION.fullmatch(text):
        return text
    readings = _readings(text)
    if len(set(readings.values())) == 1:
        return readings.popitem()[1]
    if not readings:
        raise InputError(
            f"the weight {quoted(text)} is not a number of 0 or more. Use one such as 3, 0.25 "
            "or 1/4, in a column formatted as text if the spreadsheet makes dates of fractions."
        )
    if mark is None:
        large, small = sorted(readings.values(), key=lambda r: -r.index("."))
        raise InputError(
            f"the weight {quoted(text)} may mean {large.replace('.', '')} or {small}. "
            "Leave out the mark between thousands, or add a fourth decimal."
        )
    return readings[mark]
