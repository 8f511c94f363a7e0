"""`read_table`: from rows of any origin to named columns, with nothing dropped in silence."""

import os
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain, groupby
from typing import Any, NoReturn

from analytic.errors import InputError, LimitError, listing, quoted
from analytic.tables.cells import MISSING, are_tidy, as_text, decimal_mark, number, tidy
from analytic.tables.coded import Coded, has_runs
from analytic.tables.columns import Columns
from analytic.tables.rows import RowBatch, Rows, TableSource, file_rows, object_rows

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
_FORMULA_ERRORS = frozenset(("#NAME?", "#REF!", "#VALUE!", "#N/A", "#DIV/0!", "#NUM!", "#ERROR!"))


@dataclass(frozen=True)
class DataTable:
    """A user's table, from which a caller takes each column as text or as numbers."""

    source: TableSource
    #: The line of a file, or the row of Python data, on which each row starts.
    lines: Sequence[int]
    #: The cells of each column as they were given. Those of a file are all text.
    columns: Mapping[str, Sequence[Any]]
    #: What separates the cells of a file.
    delimiter: str | None = None
    has_header: bool = False
    #: The user's heading of each column that is read, and the cells of the others by heading.
    headings: Mapping[str, str] = field(default_factory=dict)
    unread: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def fail(self, row: int, problem: str) -> NoReturn:
        """Refuse the table for this row, which is counted from 0."""
        self.source.fail(self.lines[row], problem)

    def text(self, name: str) -> Sequence[str]:
        """A column as tidy text. One that the table lacks is empty throughout."""
        return list(self.coded(name))

    def coded(self, name: str, *, has_gaps: bool = False) -> Coded:
        """The same as `text`, with each text held once.

        If the column `has_gaps`, a spreadsheet's #N/A is a missing value and no error.
        """
        given = self.columns.get(name) or Coded.blank(len(self))
        cells = given if isinstance(given, Coded) else Coded(map(str, given))
        distinct = set(cells.texts)

        def refuse(faulty: set[str], problem: str) -> None:
            if faulty:
                row, cell = next(pair for pair in enumerate(cells) if pair[1] in faulty)
                self.fail(row, problem.format(bare=cell, cell=quoted(cell)))

        refuse(
            distinct & (_FORMULA_ERRORS - MISSING if has_gaps else _FORMULA_ERRORS),
            "{bare} is a spreadsheet's error, as for a name that starts with + or -. "
            "Format the column as text, and type the name again.",
        )
        if are_tidy(distinct):
            return cells
        refuse(
            {cell for cell in distinct if self.source.is_file and "\n" in cell.strip()},
            "the cell {cell} runs over several lines. "
            "Keep it on one, and look for a stray quotation mark.",
        )
        tidied = {cell: tidy(cell) for cell in distinct}
        refuse(
            {cell for cell, text in tidied.items() if _CONTROL.search(text)},
            "the cell {cell} holds a character that cannot be seen, such as a "
            "terminal's colour code. Type it again.",
        )
        return cells.renamed([tidied[cell] for cell in cells.texts])

    def numbers(
        self, name: str, exact: Callable[[Any], Fraction | int] = Fraction
    ) -> list[Fraction | int | None]:
        """A column as exact numbers, with None for a cell that is empty or says NA.

        `exact` reads any other Python value, such as a float, or raises a `ValueError`.
        """
        values, codes = self.coded_numbers(name, exact)
        return list(map(values.__getitem__, codes))

    def coded_numbers(
        self, name: str, exact: Callable[[Any], Fraction | int]
    ) -> tuple[list[Fraction | int | None], Sequence[int]]:
        """The same as `numbers`: a list of values, and the place of each row's value in it."""
        given = self.columns.get(name) or Coded.blank(len(self))
        if not isinstance(given, Coded) and all(isinstance(cell, str) for cell in given):
            given = Coded(given)
        cells, codes = (
            (given.texts, given.codes) if isinstance(given, Coded) else (given, range(len(given)))
        )
        texts = {cell for cell in cells if isinstance(cell, str)}
        tidied = {cell: cell for cell in texts} if are_tidy(texts) else {c: tidy(c) for c in texts}
        mark = decimal_mark(tidied.values(), self.delimiter)

        def read(code: int, cell: Any) -> Fraction | int | None:
            text = tidied[cell] if isinstance(cell, str) else None
            if text in MISSING:
                return None
            try:
                if text is not None and (value := number(text, mark)) is not None:
                    return value
            except InputError as error:
                self.fail(codes.index(code), f"the {name} {error}")
            if not self.source.is_file:
                with suppress(ValueError, TypeError, ArithmeticError):
                    return exact(cell)
            self.fail(
                codes.index(code),
                f"the {name} {quoted(as_text(cell))} is not a number. Use one such as 3, 0.25 or "
                "1/4, in a column formatted as text if a spreadsheet makes dates of fractions.",
            )

        return [read(code, cell) for code, cell in enumerate(cells)], codes


def read_table(
    given: Any, name: str, columns: Columns | None = None, is_matrix: bool = False
) -> DataTable:
    """The table in `given`, which is a file's path or Python data, and is called `name`.

    Titles above the header, repeats of the header, empty rows and comments after a # are passed
    over. Without `columns` every column is read, and is called by its number from 1. Titles can
    then be told from rows only if it `is_matrix`, of numbers and perhaps their names.

    >>> words = Columns(required=("word", "count"))
    >>> table = read_table([("Count", "Word"), ("1,5", "the"), ("NA", "of")], "corpus", words)
    >>> table.text("word"), table.numbers("count"), list(table.lines)
    (['the', 'of'], [Fraction(3, 2), None], [2, 3])
    """
    if isinstance(given, str | os.PathLike):
        return _RowSorter(file_rows(os.fspath(given), name, columns, is_matrix), columns).table()
    return _RowSorter(object_rows(given, name, columns), columns).table()


def _filled(cells: Sequence[Any]) -> list[str]:
    """The cells as text, up to the last that is not empty."""
    texts = list(map(as_text, cells))
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _distinct(cells: Sequence[Any]) -> Iterable[Any]:
    return {cell for cell, _ in groupby(cells)} if has_runs(cells) else set(cells)


def _bare(text: str) -> str:
    """`text` without anything in which two spellings of one heading may differ."""
    return text.replace(" ", "").replace("*", "").replace(":", "").replace("#", "").casefold()


def _joined(runs: Sequence[Sequence[int]]) -> Sequence[int]:
    """Runs of ascending lines as one sequence. Most tables skip no line, and need only a range."""
    whole = range(runs[0][0], runs[-1][-1] + 1)
    return whole if len(whole) == sum(map(len, runs)) else array("I", chain.from_iterable(runs))


class _RowSorter:
    """Sorts the rows that are data into columns, and refuses those that do not fit."""

    def __init__(self, rows: Rows, columns: Columns | None) -> None:
        self.rows, self.source, self.columns = rows, rows.source, columns
        #: The values so far of each column that has a limit.
        self.seen: dict[str, set[str]] = {}
        self.top, cells = rows.header or (0, ())
        self.header = list(map(as_text, cells))
        self.places: dict[str, int] = {}
        self.kept: dict[int, list[Any] | Coded] = {}
        self.column: Callable[[], list[Any] | Coded] = Coded if self.source.is_file else list
        if columns is not None:
            self.header = _filled(cells) if rows.header else list(columns.names)
            with self.at_header():
                self.places, unread = columns.places(self.header)
            self.kept = {place: self.column() for place in (*self.places.values(), *unread)}
        elif rows.header:
            self.number_columns(len(cells))
        #: The fewest cells that a row may have.
        self.least = max(self.places.values(), default=0) + 1
        if columns is not None and rows.header is None:
            self.least = len(columns.required)

    def number_columns(self, width: int) -> None:
        self.header = [str(place + 1) for place in range(width)]
        self.places = {name: place for place, name in enumerate(self.header)}
        self.kept, self.least = {place: self.column() for place in range(width)}, width

    @contextmanager
    def at_header(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.source.fail(self.top, str(error))

    def table(self) -> DataTable:
        runs = []
        for batch in self.rows.body:
            lines, _, by_column = batch if self.is_plain(batch.columns) else self.sifted(batch)
            if not lines:
                continue
            by_column += [[""] * len(lines)] * (len(self.header) - len(by_column))
            runs.append(lines)
            for place, cells in self.kept.items():
                cells.extend(by_column[place])
            for name, most in self.columns.limits.items() if self.columns else ():
                self.count(name, most, lines, by_column[self.places[name]])
        if not runs:
            self.source.fail(
                self.top, f"no rows {'follow the header' if self.top else 'were given'}. Add some."
            )
        unread = {p: cells for p, cells in self.kept.items() if p not in self.places.values()}
        if self.columns is not None:
            with self.at_header():
                self.columns.refuse_unread(self.header, unread, self.places)
            self.check_titles([p for n, p in self.places.items() if n in self.columns.required])
        read = {name: self.kept[place] for name, place in self.places.items()}
        return DataTable(
            self.source,
            _joined(runs),
            read,
            self.rows.delimiter,
            bool(self.rows.header),
            {name: self.header[place] for name, place in self.places.items()},
            {self.header[place] or f"number {place + 1}": cells for place, cells in unread.items()},
        )

    def is_plain(self, columns: Sequence[Sequence[Any]]) -> bool:
        """Whether a quick look at the columns of a batch shows that every row is data."""
        beyond = (cell != "" for column in columns[len(self.header) :] for cell in column)
        if not self.places or len(columns) < self.least or any(beyond):
            return False
        place = min(self.places.values())
        try:
            texts = {p: "\n".join(["", *_distinct(columns[p]), ""]) for p in {0, place}}
        except TypeError:  # Some cell is no text.
            return False
        # An empty row, or the header again, shows in any one column that is read.
        key, words = _bare(texts[place]), [""]
        for heading in (self.header[p] for p in self.places.values() if self.top):
            words += (_bare(heading).removesuffix("s") + end for end in ("", "s"))
        is_odd = "#" in texts[0] or not key.replace("\n", "").isprintable()
        return not is_odd and not any(f"\n{word}\n" in key for word in words)

    def sifted(self, batch: RowBatch) -> RowBatch:
        """Those rows that are data, each as wide as the header."""
        rows = zip(batch.lines, batch.rows, strict=True)
        kept = {line: row for line, row in rows if self.is_data(line, row)}
        width = len(self.header)
        return RowBatch.of(list(kept), [[*row, *[""] * width][:width] for row in kept.values()])

    def is_data(self, line: int, row: Sequence[Any]) -> bool:
        width, start = len(self.header), str(row[0]).lstrip() if row else ""
        if self.repeats_header(line, row):
            return False
        if start[:1].isalnum() and self.least <= len(row) <= width:
            return True
        texts = _filled(row)
        if not texts:
            return False
        fits = self.least <= len(row) and len(texts) <= width
        # A cell may start with # too. That is a comment only where it cannot be a row.
        is_alone = len(texts) == 1 and (self.source.is_file or len(row) == 1)
        if start.startswith("#") and (is_alone or (start.startswith("# ") and not fits)):
            return False
        if start.startswith("# ") and self.columns and self.columns.has_notes:
            return False
        if start.startswith("# ") and self.source.is_file:
            self.source.fail(line, "this may be a note or a row. Remove the line, or its '# '.")
        if not self.places:
            self.number_columns(len(texts))
        elif not fits:
            self.refuse_width(line, len(row) if len(row) < self.least else len(texts))
        return True

    def repeats_header(self, line: int, row: Sequence[Any]) -> bool:
        """Whether this is the header again, as it is where files were joined."""
        if not self.top or self.columns is None or len(row) < self.least:
            return False
        if not self.columns.name_of(row[min(self.places.values())]):
            return False
        if all(self.columns.name_of(row[place]) == name for name, place in self.places.items()):
            return True
        if self.columns.is_header(row):
            self.source.fail(
                line,
                f"this header differs from that on {self.source.unit} {self.top}. "
                "Give all rows the same columns, in the same order.",
            )
        return False

    def refuse_width(self, line: int, count: int) -> NoReturn:
        width, unit = len(self.header), self.source.unit
        if self.rows.header:
            expected = f"the header on {unit} {self.top} has {width}"
        elif self.columns is None:
            expected = f"the first row has {width}"
        else:
            expected = f"the columns are {listing(self.header)}, of which {self.least} are needed"
        remedy = (
            f"Separate cells by {self.rows.delimiter!r}, put quotes round a cell that holds one, "
            "and start a note with '# '."
            if self.source.is_file
            else "Give a cell for each."
        )
        self.source.fail(line, f"it has {count} cell{'s' * (count != 1)}, but {expected}. {remedy}")

    def count(self, name: str, most: int, lines: Sequence[int], cells: Sequence[Any]) -> None:
        """Refuse the value of the newest `cells` that takes a column past its limit."""
        column = self.kept[self.places[name]]
        if isinstance(column, Coded) and len(column.numbers) <= most:
            return
        if name not in self.seen:
            self.seen[name] = set(map(as_text, set(map(str, column[: -len(cells)]))))
        seen = self.seen[name]
        for cell in dict.fromkeys(cells if self.source.is_file else map(str, cells)):
            if cell not in seen:
                seen.add(as_text(cell))
            if len(seen) > most:
                self.source.fail(
                    lines[list(map(str, cells)).index(cell)],
                    f"{quoted(cell)} is {name} {most + 1:,}, past the limit of {most:,}. "
                    "Leave some out.",
                    LimitError,
                )

    def check_titles(self, places: Sequence[int]) -> None:
        """Refuse rows above the header, where sorting a whole sheet puts them."""
        rows = [(line, _filled(cells)) for line, cells in self.rows.titles]
        rows = [(line, row) for line, row in rows if len(row) > max(places)]
        rows = [(n, r) for n, r in rows if all(r[p] for p in places) and not r[0].startswith("#")]
        for place in places if rows else ():
            below = set(map(as_text, set(map(str, self.kept[place]))))
            for line in (line for line, row in rows if row[place] in below):
                self.source.fail(
                    line,
                    f"this looks like a row, but the header is on {self.source.unit} {self.top}. "
                    "Move the header above every row, or start a title with '# '.",
                )
