"""Reading the rows of a CSV or TSV file of languages, as spreadsheets and people save it."""

from __future__ import annotations

import csv
import os
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, NoReturn, TextIO

from analytic.errors import InputError, LimitError, quoted
from analytic.models.language_weights import decimal_mark, plain_number

COLUMNS = ("grammar", "sentence", "parameters", "weight")
#: A line's number, and its value in each of `COLUMNS`. An empty weight is None.
Row = tuple[int, str, str, str, Any]

MAX_BYTES = 200_000_000
_DELIMITERS = "\t,;|"
#: How far down the header may be, below a title and notes.
_HEADER_LINES = 100
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff\u00ad\u200e\u200f"))
_UNDECODED = re.compile("[\x00\udc80-\udcff]")
_FORMULA_ERRORS = frozenset(("#NAME?", "#REF!", "#VALUE!", "#N/A", "#DIV/0!", "#NUM!", "#ERROR!"))
#: Other columns are ignored, but ignoring one of these would change the result unseen.
_LOOKALIKES = {
    "parameters": r"\b(par[ae]?m|bits?\b|setting)",
    "weight": r"\b(w[ei]+[ght]{2}|wt\b|freq|prob|count\b|counts\b|chance|percent)",
}


def tidy(text: str) -> str:
    """`text` without what a reader cannot see: padding, runs of spaces, how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


def column_of(heading: str) -> str | None:
    """Which of `COLUMNS` a heading names.

    >>> column_of(" Weights "), column_of("PARAMETER"), column_of("notes")
    ('weight', 'parameters', None)
    """
    word = tidy(heading).casefold().strip("#*: ").removesuffix("s")
    return next((column for column in COLUMNS if column.removesuffix("s") == word), None)


def file_rows(path: str) -> list[Row]:
    """The rows below the header, but for empty ones and the header's repeats."""
    try:
        if (size := os.path.getsize(os.path.expanduser(path))) > MAX_BYTES:
            raise LimitError(
                f"{quoted(path)} has {size:,} bytes, past the limit of {MAX_BYTES:,}. "
                "Use fewer grammars or fewer sentences."
            )
        with open(os.path.expanduser(path), encoding="utf-8-sig", errors="surrogateescape") as file:
            return _Sheet(path).rows(file)
    except OSError as error:
        raise InputError(
            f"cannot open languages={quoted(path)}: {error.strerror}. Give a CSV or TSV file."
        ) from None


class _Sheet:
    def __init__(self, path: str) -> None:
        self.path = path

    def fail(self, line: int, problem: str) -> NoReturn:
        raise InputError(f"{quoted(self.path)}, line {line}: {problem}")

    def rows(self, file: TextIO) -> list[Row]:
        lines = self.lines(file)
        first, delimiter, headings = self.header(lines)
        places = self.places(first, headings)
        width = max(place for place, heading in enumerate(headings) if heading) + 1
        needed, tidied, rows = max(places.values()) + 1, cache(tidy), []
        wanted = [places.get(column, -1) for column in COLUMNS]
        for line, raw in self.records(lines, delimiter, first):
            cells = [*map(tidied, raw), ""]
            if not any(cells) or (cells[0].startswith("#") and not any(cells[1:])):
                continue
            if any(cells[width:]) or len(raw) < needed:
                self.fail(
                    line,
                    f"it has {len(raw)} cell{'s' * (len(raw) != 1)}, but the header on line "
                    f"{first} has {width}. Separate cells by {delimiter!r}, put quotes round a "
                    "cell that holds one, and remove notes.",
                )
            grammar, sentence, parameters, weight = (cells[place] for place in wanted)
            if grammar.casefold() == headings[wanted[0]].casefold() and column_of(sentence):
                continue
            if cells[0].startswith("# "):
                self.fail(line, "this may be a note or a row. Remove the line, or its '# '.")
            for place in wanted[:2]:
                self.check_name(line, raw[place])
            rows.append((line, grammar, sentence, parameters, weight or None))
        if not rows:
            self.fail(first, "no rows follow the header. Add a row for each sentence of a grammar.")
        return self.with_plain_weights(rows, delimiter)

    def lines(self, file: TextIO) -> Iterator[str]:
        for number, line in enumerate(file, 1):
            if _UNDECODED.search(line):
                self.fail(number, "this is not UTF-8 text. Save the file as CSV UTF-8.")
            yield line

    def header(self, lines: Iterator[str]) -> tuple[int, str, list[str]]:
        """The first line that names both required columns, its delimiter, and its cells."""
        nearest = (-1, 1, "")
        for number, line in enumerate(islice(lines, _HEADER_LINES), 1):
            for delimiter in _DELIMITERS:
                cells = next(
                    csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)
                )
                named = set(map(column_of, cells)) - {None}
                if named >= {"grammar", "sentence"}:
                    return number, delimiter, list(map(tidy, cells))
                if tidy(line) and len(named) > nearest[0]:
                    nearest = (len(named), number, tidy(line))
        _, number, line = nearest
        self.fail(
            number,
            (f"{quoted(line)} is not a header" if line else "the file is empty")
            + ". Name the columns grammar and sentence (parameters and weight are optional), with "
            "commas, semicolons or tabs between them.",
        )

    def places(self, line: int, headings: list[str]) -> dict[str, int]:
        places: dict[str, int] = {}
        for place, column in enumerate(map(column_of, headings)):
            if column is not None and places.setdefault(column, place) != place:
                self.fail(line, f"two columns are called {column}. Remove or rename one.")
        for column, pattern in _LOOKALIKES.items():
            for heading in () if column in places else headings:
                if re.search(pattern, heading.casefold().replace("_", " ")):
                    self.fail(
                        line,
                        f"the column {quoted(heading)} would be ignored. "
                        f"Call it {column} to use it, or remove it.",
                    )
        return places

    def records(
        self, lines: Iterator[str], delimiter: str, above: int
    ) -> Iterator[tuple[int, list[str]]]:
        """Each record, with the line on which it starts."""
        after_quote = re.compile(f'" +(?={re.escape(delimiter)}|$)')
        unpadded = (after_quote.sub('"', line) if '"' in line else line for line in lines)
        reader = csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True)
        line = above + 1
        try:
            for cells in reader:
                yield line, cells
                line = above + reader.line_num + 1
        except csv.Error:
            self.fail(
                line,
                "a quotation mark opens a cell and does not close it, or the cell is too long. "
                'Quote the whole cell, and double the marks inside it ("").',
            )

    def check_name(self, line: int, cell: str) -> None:
        if "\n" in cell.strip():
            self.fail(
                line,
                f"the cell {quoted(cell)} runs over several lines. "
                "Keep it on one, and look for a stray quotation mark.",
            )
        if cell in _FORMULA_ERRORS:
            self.fail(
                line,
                f"{cell} is a spreadsheet's error, as for a name that starts with + or -. "
                "Format the column as text, and type the name again.",
            )

    def with_plain_weights(self, rows: list[Row], delimiter: str) -> list[Row]:
        spellings = {row[-1] for row in rows if row[-1]}
        mark, plain = decimal_mark(spellings, delimiter), {}
        for index, (line, grammar, sentence, parameters, weight) in enumerate(rows):
            if weight is None:
                continue
            if weight not in plain:
                try:
                    plain[weight] = plain_number(weight, mark)
                except InputError as error:
                    self.fail(line, str(error))
            rows[index] = (line, grammar, sentence, parameters, plain[weight])
        return rows
