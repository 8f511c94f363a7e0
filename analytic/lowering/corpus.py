"""A corpus table as linguists keep it, read into the `Counts` that a fit takes.

A row has a time, and either a count with its total or one token. `tables` finds the rows. This
module says what the columns mean, and refuses a table that could be meant in two ways.
"""

import re
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from analytic.errors import InputError, listing, quoted, suggestion
from analytic.tables.cells import MISSING, as_text, decimal_mark, number, respelt
from analytic.tables.columns import Columns, heading_key, is_harmless
from analytic.tables.dates import span_of
from analytic.tables.reading import DataTable, read_table
from numeric.fitting.counts import Counts
from numeric.protocols import Floats, Mask

#: The headings that are read without being named, each with what its column holds.
_USUAL = {
    **dict.fromkeys(("year", "date", "period", "decade", "time"), "time"),
    **dict.fromkeys(("start", "from", "start year", "start date"), "start"),
    **dict.fromkeys(("end", "to", "end year", "end date"), "end"),
    "count": "count",
    "total": "total",
}
_ANSWERS = {"yes": 1, "y": 1, "true": 1, "t": 1, "no": 0, "n": 0, "false": 0, "f": 0}
_PROPORTION = re.compile(
    r"%|(?<![a-z])(per ?cent(age)?|pct|prop(ortion)?|share|rate|ratio)s?(?![a-z])"
)
_WEIGHT = re.compile("n|freq|frequency|tokens|weight|count")
_MAX_TOKENS = 10**15


def _option(name: str, value: str) -> str:
    return f"--{name} {shlex.quote(value)} ({name}={quoted(value)} in Python)"


class _CorpusColumns(Columns):
    """The time is one column, or a `start` and an `end`."""

    def name_of(self, heading: Any) -> str | None:
        key = heading_key(heading)
        for role, own in self.headings.items():
            if key == heading_key(own):
                return role
        name = _USUAL.get(key.replace("_", " ").removesuffix("s"))
        is_time = name in ("time", "start", "end")
        return None if self.headings.keys() & ({"time", "start"} if is_time else {name}) else name

    def is_header(self, cells: Iterable[Any]) -> bool:
        named = self.named(cells)
        return "count" in named and ("time" in named or named >= {"start", "end"})

    def not_a_header(self, cells: Sequence[Any]) -> str:
        named, texts = self.named(cells), [text for text in map(as_text, cells) if text]
        for name in (name for name in self.headings if name not in named):
            own = str(self.headings[name])
            return f"there is no column {quoted(own)}. {suggestion(own, texts[:30])}"
        if "time" not in named and not named >= {"start", "end"}:
            return (
                f"{quoted(', '.join(texts))} is not a header with a year, a period, or a start and "
                f"an end. Call a column so, or name yours with {_option('time', 'HEADING')}."
            )
        rest = [text for text in texts if not self.name_of(text)][-6:]
        return (
            "no column is called count"
            + (f", and it could be {listing(map(quoted, rest), 'or')}" if rest else "")
            + f". Name the one that counts grammar 1, with {_option('count', 'HEADING')}."
        )

    def places(self, header: Sequence[str]) -> tuple[dict[str, int], list[int]]:
        names = list(map(self.name_of, header))
        places = {name: place for place, name in enumerate(names) if name}
        if not places.keys() >= self.headings.keys():
            raise InputError(self.not_a_header(header))
        if not places.keys() >= {"start", "end"}:
            places = {name: place for name, place in places.items() if name not in ("start", "end")}
        for name in places:
            rivals = (name, "start") if name == "time" and "start" in places else (name,)
            first, *more = (text for text, own in zip(header, names, strict=True) if own in rivals)
            if more and heading_key(first) == heading_key(more[0]):
                raise InputError(f"two columns are called {quoted(first)}. Rename one.")
            if more:
                option = "time" if name in ("start", "end") else name
                raise InputError(
                    f"the {name} could be {quoted(first)} or {quoted(more[0])}. "
                    f"Choose with {_option(option, 'HEADING')}."
                )
        return places, [place for place in range(len(header)) if place not in places.values()]

    def refuse_unread(
        self, header: Sequence[str], unread: Mapping[int, Sequence[Any]], read: Collection[str]
    ) -> None:
        """Corpus tables have many other columns. `_refuse_pooling` judges them by their cells."""


def read_counts(
    data: Any, *, by: Any = None, time: Any = None, count: Any = None, total: Any = None
) -> Counts:
    """The counts in a file, a data frame or a list of rows. The keywords name its columns.

    `time` may name two, as "from,to". `count` may name a column and the word in it that stands for
    grammar 1, as "form=do". `total` may be a sum, as "old+new". `by="none"` pools all contexts.

    >>> read_counts({"period": ["1400-1424"], "count": [3], "total": [20]}).dates.tolist()
    [1412.5]
    """
    headings: dict[str, str] = {}
    if time is not None:
        first, _, last = str(time).partition(",")
        headings |= {"start": first, "end": last} if last else {"time": first}
    counted, _, word = ("count" if count is None else str(count)).partition("=")
    headings |= {} if count is None else {"count": counted}
    parts = [] if total is None else str(total).split("+")
    totals = ["total", *(f"total {n}" for n in range(2, len(parts) + 1))]
    for place, part in enumerate(parts):
        if len(parts) > 1 and heading_key(part) == heading_key(counted):
            totals[place] = "count"
        else:
            headings[totals[place]] = part
    if parts and "total" not in headings:  # A column called total is then not the total.
        headings["total"] = headings.pop(totals[1])
        totals[1] = "total"
    if by is not None and heading_key(by) != "none":
        headings["context"] = str(by)
    if len(set(map(heading_key, headings.values()))) < len(headings):
        named = listing(f"{name}={quoted(own)}" for name, own in headings.items())
        raise InputError(f"{named} name one column twice. Give each a column of its own.")
    columns = _CorpusColumns(("time", "count"), ("total",), headings, has_notes=True)
    table = read_table(data, "data", columns)

    dates = _dates(table)
    has_total = "total" in table.columns and (table.has_header or any(table.text("total")))
    every = np.ones(len(table))
    if has_total:
        every = np.sum([_whole_numbers(table, name) for name in totals], axis=0)
    some = _marked(table, word) * every if word else _counts(table, has_total)
    if (row := _first(some > every)) is not None:
        table.fail(
            row,
            f"the count {some[row]:.0f} is above its total {every[row]:.0f}. Correct it, or "
            "name the right columns with --count and --total.",
        )
    if not has_total:
        _check_tokens(table, dates, bool(word))
    contexts = _contexts(table) if "context" in headings else None
    gaps = {"no date": np.isnan(dates), "no total": np.isnan(every), "no count": np.isnan(some)}
    if contexts is not None:
        gaps["no context"] = np.array([name in MISSING for name in contexts])
    kept, left_out = np.ones(len(table), bool), {}
    for reason, is_missing in gaps.items():
        if rows := int(np.count_nonzero(kept & is_missing)):
            kept, left_out[reason] = kept & ~is_missing, rows
    if not kept.any():
        table.source.fail(0, f"every row has {listing(left_out, 'or')}. Fill some in.")
    if by is None:
        _refuse_pooling(table, np.where(kept, dates, np.nan), every - some)
    names = contexts and [name for name, stays in zip(contexts, kept, strict=True) if stays]
    found = Counts.of(dates[kept], some[kept], every[kept], names, left_out)
    heading = table.headings["count"]
    is_bare = count is None or _WEIGHT.fullmatch(heading_key(heading))
    return replace(found, form=word.strip() or (None if is_bare else heading))


def _first(is_faulty: Mask) -> int | None:
    return int(is_faulty.argmax()) if is_faulty.any() else None


class _Cells:
    """One column, in which each different text is read once. A missing value becomes NaN."""

    def __init__(self, table: DataTable, name: str) -> None:
        self.table, self.heading = table, table.headings[name]
        self.cells = table.coded(name, has_gaps=True)
        self.texts = [text for text in self.cells.texts if text not in MISSING]
        self.mark = decimal_mark(self.texts, table.delimiter)

    def number(self, text: str) -> Fraction | int | None:
        """Years and counts are seldom written with three decimals, so 45.000 may well be 45000."""
        if self.mark != "," and re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", text):
            return number(text, None)
        return number(text, self.mark or (None if self.table.delimiter == ";" else "."))

    def read(self, meaning: Callable[[str], Any], missing: Any = np.nan) -> Floats:
        values = []
        for text in self.cells.texts:
            try:
                values.append(missing if text in MISSING else meaning(text))
            except InputError as error:
                problem = f"in the column {quoted(self.heading)}, {error}"
                self.table.fail(self.cells.index(text), problem)
        return np.array(values, float).take(np.asarray(self.cells.codes), axis=0)


def _dates(table: DataTable) -> Floats:
    def spans(name: str) -> Floats:
        column = _Cells(table, name)
        read = partial(span_of, column=column.texts, number=column.number)
        return column.read(read, (np.nan,) * 3).T

    if "time" in table.columns:
        return np.asarray(spans("time")[2])
    (begins, _, _), (last, ends, _) = spans("start"), spans("end")
    if (row := _first((last < begins) & (ends <= begins))) is not None:
        table.fail(row, "this period ends before it starts. Correct it, or swap the headings.")
    return np.asarray((begins + ends) / 2)


def _contexts(table: DataTable) -> Sequence[str]:
    column = _Cells(table, "context")
    if pair := respelt(column.texts):
        problem = "could be one context or two. Spell them alike, or rename one."
        table.fail(column.cells.index(pair[0]), f"{listing(map(quoted, pair))} {problem}")
    return list(column.cells)


def _whole_numbers(table: DataTable, name: str) -> Floats:
    column = _Cells(table, name)

    def whole(text: str) -> int:
        value = column.number(text)
        if value is not None and value > 0 and ("%" in text or "/" in text or value % 1):
            raise InputError(
                f"{quoted(text)} is a proportion, which does not say how many tokens it rests on. "
                "Give whole numbers of tokens, in a count and a total."
            )
        if value is None or not 0 <= value <= _MAX_TOKENS:
            raise InputError(
                f"{quoted(text)} is not a number of tokens. Give a whole number from 0, or NA."
            )
        return int(value)

    values = column.read(whole)
    if _PROPORTION.search(heading_key(column.heading)):
        table.fail(
            0,
            f"the column {quoted(column.heading)} could hold tokens or percentages. Give whole "
            "numbers of tokens, under a heading such as count or total.",
        )
    return values


def _counts(table: DataTable, has_total: bool) -> Floats:
    column = _Cells(table, "count")
    words = {text.casefold() for text in column.texts}
    if not has_total and words <= _ANSWERS.keys():
        return column.read(lambda text: _ANSWERS[text.casefold()])
    if words and all(re.search(r"[^\W\d_]", word) for word in words):
        table.fail(
            column.cells.index(first := column.texts[0]),
            f"the column {quoted(column.heading)} holds words, and any could be grammar 1. "
            f"Say which, as in {_option('count', f'{column.heading}={first}')}.",
        )
    values = _whole_numbers(table, "count")
    if not has_total and (row := _first(values > 1)) is not None:
        table.fail(
            row,
            f"{quoted(column.cells[row])} could be a count or a percentage, and has no total. Add "
            f"a column called total, or name yours with {_option('total', 'HEADING')}. "
            "Two columns can be added up, as in --total old+new.",
        )
    return values


def _marked(table: DataTable, word: str) -> Floats:
    """1 for each row that has this word, and 0 for each that has the one other word."""
    column, word = _Cells(table, "count"), as_text(word).casefold()
    if word not in map(str.casefold, column.texts):
        remedy = suggestion(word, column.texts[:30])
        table.source.fail(
            0, f"the column {quoted(column.heading)} never says {quoted(word)}. {remedy}"
        )
    other = next((text for text in column.texts if text.casefold() != word), word)

    def mark(text: str) -> bool:
        if text.casefold() not in (word, other.casefold()):
            raise InputError(
                f"{quoted(text)} is a third form, beside {quoted(word)} and {quoted(other)}. "
                "Recode it as one of them, or as NA."
            )
        return text.casefold() == word

    return column.read(mark)


def _check_tokens(table: DataTable, dates: Floats, has_words: bool) -> None:
    """Refuse rows without totals that may not be single tokens."""
    for heading in (h for h in table.unread if _WEIGHT.fullmatch(heading_key(h))):
        table.fail(
            0,
            f"this row could be one token, or as many as the column {quoted(heading)} says. "
            f"Add {_option('total', heading)}, or rename that column.",
        )
    is_plain = not has_words and not as_text(table.columns["count"][0]).isalpha()
    if is_plain and len(np.unique(dates)) == len(dates):
        table.fail(
            0,
            "each date has one row, so 0 and 1 could be tokens or proportions. "
            "Add a column called total, which is 1 for a token.",
        )


def _refuse_pooling(table: DataTable, dates: Floats, others: Floats) -> None:
    """Refuse a column that sorts the rows into groups which run side by side in time.

    A column with a new value in most rows, such as a text's title, makes no groups. Nor does one
    that names periods, or that counts the `others`: the tokens of grammar 2.
    """
    rows = np.flatnonzero(~np.isnan(dates))
    for heading, column in table.unread.items():
        cells = list(map(str, map(column.__getitem__, rows.tolist())))
        tidied = {cell: as_text(cell) for cell in dict.fromkeys(cells)}
        places = {text: n for n, text in enumerate(dict.fromkeys(tidied.values()))}
        names = [text for text in places if text not in MISSING]
        is_named = heading_key(heading).removesuffix("s") == "context"
        if len(places) < 2 or (len(names) > len(rows) / 2 and not is_named):
            continue
        groups = np.array([places[tidied[cell]] for cell in cells])
        values = np.array([float(text) if text.isdecimal() else np.nan for text in places])
        if is_harmless(heading, list(places)) or (values[groups] == others[rows]).all():
            continue
        first, last = np.full(len(places), np.inf), np.full(len(places), -np.inf)
        np.minimum.at(first, groups, dates[rows])
        np.maximum.at(last, groups, dates[rows])
        order = np.argsort(first)
        if is_named or (first[order][1:] <= last[order][:-1]).any():
            table.fail(
                rows[np.argmax(groups > 0)],
                f"the column {quoted(heading)} has groups whose counts would be pooled, such as "
                f"{listing(map(quoted, names[:2]))}. Keep them apart with "
                f"{_option('by', heading)}, or pool them with --by none.",
            )
