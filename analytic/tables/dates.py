"""What a cell says about time: a year, a calendar date, a decade or a period."""

import calendar
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import date, datetime
from fractions import Fraction
from typing import NamedTuple

from analytic.errors import InputError, quoted

_LAST_YEAR = 9_999
_CLOCK = r"(?:[ T][0-9:.]+(?: ?[AP]M|Z|[-+][0-9:]+)?)?"
_YEAR_FIRST = re.compile(rf"([0-9]{{3,4}})([-/.])([0-9]{{1,2}})\2([0-9]{{1,2}}){_CLOCK}")
_YEAR_LAST = re.compile(rf"([0-9]{{1,2}})([-/.])([0-9]{{1,2}})\2([0-9]{{3,4}}){_CLOCK}")
_PERIOD = re.compile(r"(-?[0-9]{1,4}) ?(?:(?<=[0-9]{4})--|[-‐‑‒–—−]|\.\.|to) ?(-?[0-9]{1,4})")
_DECADE = re.compile("([0-9]{2,3}0)['’]?s")
_ABOUT = re.compile(r"^(?:ca?\.?|~) ?(?=[0-9])")


class Period(NamedTuple):
    """The time from `begins` to `ends`, in years, and the `date` at which it counts.

    A lone year or day counts as it is written, and a period at its middle.
    """

    begins: float
    ends: float
    date: float

    def to(self, last: "Period") -> "Period":
        return Period(self.begins, last.ends, (self.begins + last.ends) / 2)


def span_of(
    text: str, column: Collection[str], number: Callable[[str], Fraction | int | None]
) -> Period:
    """The time that `text` names. The other texts of its `column` may settle how it is meant.

    >>> [span_of(text, [], lambda _: None).date for text in ("1400-1424", "1475-99", "1420s")]
    [1412.5, 1487.5, 1425.0]
    """
    text = _ABOUT.sub("", text)
    if match := _YEAR_FIRST.fullmatch(text):
        return _day(text, int(match[1]), int(match[3]), int(match[4]))
    if match := _YEAR_LAST.fullmatch(text):
        day, month = int(match[1]), int(match[3])
        if month > 12 or (day != month and day <= 12 and _is_month_first(text, column)):
            day, month = month, day
        return _day(text, int(match[4]), month, day)
    if match := _DECADE.fullmatch(text):
        if match[1].endswith("00") and not any(re.search("[1-9]0['’]?s", t) for t in column):
            raise InputError(
                f"{quoted(text)} may be a decade or a century. Write it as in 1400-1499."
            )
        return _year(int(match[1])).to(_year(int(match[1]) + 9))
    if (
        (year := number(text)) is not None
        and not re.search("[/%]", text)
        and -_LAST_YEAR <= year <= _LAST_YEAR
    ):
        return _year(year)
    if match := _PERIOD.fullmatch(text):
        return _period(text, *match.groups())
    for form in ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"):
        with suppress(ValueError):
            return _day(text, *datetime.strptime(re.sub("[-,.]", " ", text), form).timetuple()[:3])
    raise InputError(
        f"{quoted(text)} is no year, date or period. Write it as in 1400, 1400-01-31 or "
        "1400-1424, or start the line with '# ' if it is a note."
    )


def _year(year: Fraction | int) -> Period:
    return Period(float(year), float(year) + (year.denominator == 1), float(year))


def _day(text: str, year: int, month: int, day: int) -> Period:
    try:
        count = date(year, month, day).timetuple().tm_yday
    except ValueError:
        raise InputError(f"{quoted(text)} is no day. Write it as in 1400-01-31.") from None
    begins, ends = (year + n / (365 + calendar.isleap(year)) for n in (count - 1, count))
    return Period(begins, ends, begins)


def _is_month_first(text: str, column: Collection[str]) -> bool:
    for match in filter(None, map(_YEAR_LAST.fullmatch, column)):
        if max(int(match[1]), int(match[3])) > 12:
            return int(match[3]) > 12
    raise InputError(
        f"{quoted(text)} may begin with its day or its month. Write it as in 1400-01-31."
    )


def _period(text: str, first: str, last: str) -> Period:
    if len(last) == 2 < len(first) and first.isdigit():
        if 1 <= int(last) <= 12:
            raise InputError(
                f"{quoted(text)} may be a month or a period. Write it in full, as in 1400-09-15 "
                "or 1400-1409."
            )
        last = first[:-2] + last
    if int(last) < int(first):
        raise InputError(f"{quoted(text)} ends before it begins. Write it as in 1400-1424.")
    return _year(int(first)).to(_year(int(last)))
