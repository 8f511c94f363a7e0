"""The rows of a table, before they are sorted into columns.

They come from a text file, as spreadsheets and people save it, or from Python data: rows, mappings
for rows, a mapping of columns, or a data frame.
"""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import StringIO
from itertools import accumulate, chain, count, islice
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Self

from analytic.errors import InputError, LangdynError, LimitError, quoted
from analytic.tables.cells import as_cell, tidy
from analytic.tables.columns import Columns

#: How far down the header may be, below a title and notes.
HEADER_LINES = 100
#: Rows are handled so many at a time, so that most of the work stays out of Python's own loops.
BATCH = 500
#: The same for a file, in characters.
_BLOCK = 20_000

#: The line on which a row starts, and its cells.
Row = tuple[int, Sequence[Any]]
MAX_BYTES = 200_000_000
_DELIMITERS = "\t;|,"
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
MAX_ROWS = 20_000_000


class TableSource(NamedTuple):
    """Where a table comes from."""

    #: The path of a file, or the name of the argument that held Python data.
    name: str
    is_file: bool

    @property
    def unit(self) -> str:
        return "line" if self.is_file else "row"

    def fail(self, line: int, problem: str, kind: type[LangdynError] = InputError) -> NoReturn:
        """Refuse the table. Line 0 is the header of a data frame or a mapping."""
        place = f", {self.unit} {line}" if line else ""
        raise kind(f"{quoted(self.name) if self.is_file else self.name}{place}: {problem}")


class RowBatch(NamedTuple):
    """Some rows with their lines. If they have one width, they are also given as columns."""

    lines: Sequence[int]
    rows: Iterable[Sequence[Any]]
    columns: list[Sequence[Any]]

    @classmethod
    def of(cls, lines: Sequence[int], rows: Sequence[Sequence[Any]]) -> Self:
        is_even = len(set(map(len, rows))) == 1
        return cls(lines, rows, list(zip(*rows, strict=True)) if is_even else [])


class Rows(NamedTuple):
    """All the rows of one table, split at its header if it has one."""

    source: TableSource
    #: What stands above the header.
    titles: Sequence[Row]
    header: Row | None
    body: Iterable[RowBatch]
    delimiter: str | None = None


def file_rows(path: str, name: str, columns: Columns | None, is_matrix: bool = False) -> Rows:
    """The rows of the file that was given as the argument `name`. Its ending plays no part."""
    source = TableSource(path, is_file=True)
    text = _text(source, name)
    head = [line[0] for line in islice(re.finditer(".*\n|.+", text), HEADER_LINES)]
    filled = [(number, line) for number, line in enumerate(head, 1) if tidy(line)]
    if not filled:
        source.fail(1, "the file is empty. Give one with a table at its top.")

    def below(number: int, delimiter: str) -> Iterator[RowBatch]:
        blocks = _blocks(text, sum(map(len, head[:number])))
        if columns and columns.has_notes:  # A quotation mark in a note must not open a cell.
            blocks = (re.sub("(?m)^# .*", "", block) for block in blocks)
        return _file_batches(source, blocks, delimiter, number)

    readings = [(n, d, _cells(line, d)) for n, line in filled for d in _DELIMITERS]
    for number, delimiter, cells in readings:
        # Any delimiter leaves a heading whole if it is the only one that is needed.
        is_split = len(cells) > 1 or not any(d in head[number - 1] for d in _DELIMITERS)
        if columns and is_split and columns.is_header(cells):
            titles = [(n, row) for n, d, row in readings if n < number and d == delimiter]
            return Rows(source, titles, (number, cells), below(number, delimiter), delimiter)
    filled = [pair for pair in filled if not pair[1].startswith("#")] or filled
    while is_matrix and filled[1:] and _is_title(filled[0][1], filled[1][1], filled[-1][1]):
        del filled[0]
    first, line = filled[0]
    delimiter = _delimiter(line)
    if columns and (columns.needs_header or columns.wants_header(_cells(line, delimiter))):
        number, _, cells = max(readings, key=lambda own: (len(columns.named(own[2])), len(own[2])))
        advice = " Put commas, semicolons or tabs between them." if len(cells) == 1 else ""
        source.fail(number, columns.not_a_header(cells) + advice)
    return Rows(source, (), None, below(first - 1, delimiter), delimiter)


def _text(source: TableSource, name: str) -> str:
    path = Path(os.path.expanduser(source.name))
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise LimitError(
                f"{quoted(source.name)} has {size:,} bytes, past the limit of {MAX_BYTES:,}. "
                "Use fewer rows or fewer columns."
            )
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(
            f"cannot open {name}={quoted(source.name)}: {error.strerror}. Give a CSV or TSV file."
        ) from None
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
    if path.suffix.lower() in _WORKBOOKS:
        source.fail(0, "this is a spreadsheet's workbook, not text. Save its sheet as CSV UTF-8.")
    source.fail(line, "this is not UTF-8 text. Save the file as CSV UTF-8.")


def _blocks(text: str, start: int) -> Iterator[str]:
    """The text from `start` on, many whole lines at a time."""
    while start < len(text):
        stop = text.find("\n", start + _BLOCK) + 1 or len(text)
        yield text[start:stop]
        start = stop


def _delimiter(line: str) -> str:
    return next((d for d in _DELIMITERS if len(_cells(line, d)) > 1), " ")


def _is_title(line: str, following: str, last: str) -> bool:
    """Whether a line is text that can be neither a row of the matrix nor its headings."""
    cells, below, row = (
        [cell for cell in map(tidy, _cells(each, _delimiter(last))) if cell]
        for each in (line, following, last)
    )

    def are_numbers(texts: Sequence[str]) -> bool:
        return bool(texts) and all(re.fullmatch(r"[-+−.,\d][-+.,/\deE %]*", t) for t in texts)

    if len(cells) <= 1:
        is_heading = len(row) == 1 and are_numbers(below)
        return not (is_heading or are_numbers(cells))
    # Headings may lack a corner. Two lines of them cannot both be meant.
    is_heading = len(row) - len(cells) in (0, 1) and are_numbers(below[1:] or below)
    return not (is_heading or are_numbers(cells[1:]))


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))


def _file_batches(
    source: TableSource, blocks: Iterator[str], delimiter: str, above: int
) -> Iterator[RowBatch]:
    """The rows below line `above`."""
    padding, fed = re.compile(f'(?m)" +(?={re.escape(delimiter)}|$)'), 0

    def lines_of(text: str) -> list[str]:
        """Without spaces after a closing quotation mark, which `csv` would refuse."""
        nonlocal fed
        lines = list(StringIO(padding.sub('"', text) if '" ' in text else text))
        fed += len(lines)
        return lines

    for text in blocks:
        if columns := _split(text, delimiter):
            first, above = above + 1, above + len(columns[0])
            yield RowBatch(range(first, above + 1), zip(*columns, strict=True), columns)
            continue
        # The last row of a block may run on into the next block.
        fed = 0
        lines = chain(lines_of(text), chain.from_iterable(map(lines_of, blocks)))
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        while reader.line_num < fed:
            first, rows = above + reader.line_num + 1, list[list[str]]()
            try:
                rows.extend(islice(reader, fed - reader.line_num))
            except csv.Error:
                source.fail(
                    _starts(first, rows)[-1],
                    "a quotation mark opens a cell and does not close it, or the cell is too "
                    'long. Quote the whole cell, and double the marks inside it ("").',
                )
            plain = range(first, above + reader.line_num + 1)
            yield RowBatch.of(plain if len(plain) == len(rows) else _starts(first, rows)[:-1], rows)
        above += fed


def _split(text: str, delimiter: str) -> list[Sequence[str]]:
    """The columns of a text all at once, if its lines have one width and no quotation marks."""
    if '"' in text or delimiter == " " or len(text) > csv.field_size_limit() or text[-1:] != "\n":
        return []
    # Each end of a line becomes a cell of its own.
    spaced = text.replace("\n", f"{delimiter}\n{delimiter}")
    cells, count = spaced.split(delimiter), (len(spaced) - len(text)) // 2
    step, rest = divmod(len(cells) - 1, count)
    if rest or step < 3 or cells[step - 1 :: step].count("\n") < count:
        return []
    return [cells[place:-1:step] for place in range(step - 1)]


def _starts(first: int, rows: Iterable[Sequence[str]]) -> list[int]:
    """The line on which each row starts, and then the line after them."""
    return list(accumulate((1 + "".join(row).count("\n") for row in rows), initial=first))


def object_rows(given: Any, name: str, columns: Columns | None) -> Rows:
    """The rows of the data that was given as the argument `name`."""
    source = TableSource(name, is_file=False)
    if _is_frame(given):
        header, lists = _frame_columns(given)
        if header != list(range(len(header))):
            return _by_column(source, header, lists, columns)
        given = zip(*lists, strict=True)  # pandas numbers the columns that have no headings.
    elif isinstance(given, Mapping):
        return _by_column(source, list(given), _mapped_columns(source, given), columns)
    records = _limited(source, _listed(source, 0, given))
    head = list(islice(records, HEADER_LINES))
    if head and _has_names(head[0], columns):
        return _by_name(source, chain(head, records), columns)
    rows = [_row(source, number, record) for number, record in enumerate(head, 1)]
    for number, cells in enumerate(rows, 1):
        if columns and columns.is_header(cells):
            body = _object_batches(source, chain(rows[number:], records), number)
            return Rows(source, list(enumerate(rows[: number - 1], 1)), (number, cells), body)
    number, cells = next(((n, row) for n, row in enumerate(rows, 1) if len(row) > 1), (0, []))
    if columns and columns.wants_header(cells):
        source.fail(number, columns.not_a_header(cells))
    return Rows(source, (), None, _object_batches(source, chain(rows, records), 0))


def _is_frame(given: Any) -> bool:
    return hasattr(given, "columns") or bool(getattr(getattr(given, "dtype", None), "names", None))


def _frame_columns(frame: Any) -> tuple[list[Any], list[Iterable[Any]]]:
    """The headings and columns of a frame of pandas, Polars or Arrow, or of a structured array."""
    if hasattr(frame, "to_pydict"):
        frame = frame.to_pydict()
    elif any(name is not None for name in getattr(getattr(frame, "index", None), "names", ())):
        # An index that has a name was a column once.
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    if hasattr(frame, "items"):
        pairs = list(frame.items())
    else:
        names = frame.columns if hasattr(frame, "columns") else frame.dtype.names
        pairs = [(name, frame[name]) for name in names]
    return [heading for heading, _ in pairs], [column for _, column in pairs]


def _mapped_columns(source: TableSource, given: Mapping[Any, Any]) -> list[Iterable[Any]]:
    """Columns are lists, or all map the labels of the rows to cells, as `to_dict()` gives them."""
    columns = list(given.values())
    if all(hasattr(column, "keys") for column in columns):
        mappings = [dict(column.items()) for column in columns]
        if list(map(len, mappings)) == list(map(len, columns)):
            labels = dict.fromkeys(chain.from_iterable(mappings))
            return [map(mapping.get, labels) for mapping in mappings]
    return [_ordered(source, 0, column) for column in columns]


def _by_column(
    source: TableSource, header: Sequence[Any], lists: Sequence[Any], columns: Columns | None
) -> Rows:
    if columns and not columns.is_header(header):
        source.fail(0, columns.not_a_header(header))
    cells = [list(_limited(source, column)) for column in lists]
    for heading, column in zip(header, cells, strict=True):
        if len(column) != len(cells[0]):
            source.fail(
                0,
                f"the column {quoted(heading)} has {len(column):,} cells, but {quoted(header[0])} "
                f"has {len(cells[0]):,}. Give every column one cell for each row.",
            )
    return Rows(source, (), (0, header), _object_batches(source, zip(*cells, strict=True), 0))


def _has_names(record: Any, columns: Columns | None) -> bool:
    """Whether a row is a mapping, or a named tuple whose names are headings."""
    fields = getattr(record, "_fields", ())
    return hasattr(record, "keys") or bool(columns and columns.is_header(fields))


def _by_name(source: TableSource, records: Iterable[Any], columns: Columns | None) -> Rows:
    mappings = []
    for number, record in enumerate(records, 1):
        if not _has_names(record, columns):
            source.fail(number, f"{quoted(record)} is not a mapping, as row 1 is. Make them alike.")
        mappings.append(record._asdict() if hasattr(record, "_fields") else dict(record))
    header = list(dict.fromkeys(chain.from_iterable(mappings)))
    lists = [[mapping.get(heading) for mapping in mappings] for heading in header]
    return _by_column(source, header, lists, columns)


def _object_batches(source: TableSource, records: Iterator[Any], above: int) -> Iterator[RowBatch]:
    for first in count(above + 1, BATCH):
        rows = [_row(source, n, record) for n, record in enumerate(islice(records, BATCH), first)]
        if not rows:
            return
        yield RowBatch.of(range(first, first + len(rows)), rows)


def _row(source: TableSource, number: int, record: Any) -> list[Any]:
    cells = record if type(record) in (tuple, list) else _ordered(source, number, record)
    return [cell if type(cell) is str else as_cell(cell) for cell in cells]


def _ordered(source: TableSource, number: int, value: Any) -> Iterable[Any]:
    if isinstance(value, Mapping | set | frozenset):
        source.fail(number, f"{quoted(value)} does not give its cells in order. Make it a list.")
    return _listed(source, number, value)


def _listed(source: TableSource, number: int, value: Any) -> Iterable[Any]:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        source.fail(
            number,
            f"{quoted(value)} is not a list. Give a file's path, a list of rows, a mapping of "
            "headings to lists, or a data frame.",
        )
    return value


def _limited(source: TableSource, values: Iterable[Any]) -> Iterator[Any]:
    rest = iter(values)
    yield from islice(rest, MAX_ROWS)
    for _ in rest:
        source.fail(0, f"this is past the limit of {MAX_ROWS:,} rows. Use fewer.", LimitError)
