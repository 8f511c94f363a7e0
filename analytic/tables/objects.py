"""The rows of Python data: rows, mappings for rows, a mapping of columns, or a data frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, islice
from typing import Any

from analytic.errors import LimitError, quoted
from analytic.tables.cells import as_cell
from analytic.tables.columns import Columns
from analytic.tables.rows import BATCH, HEADER_LINES, Batch, Rows, TableSource

MAX_ROWS = 20_000_000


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
            body = _batches(source, chain(rows[number:], records), number)
            return Rows(source, list(enumerate(rows[: number - 1], 1)), (number, cells), body)
    number, cells = next(((n, row) for n, row in enumerate(rows, 1) if len(row) > 1), (0, []))
    if columns and (columns.headings or columns.resembles_header(cells)):
        source.fail(number, columns.not_a_header(cells))
    return Rows(source, (), None, _batches(source, chain(rows, records), 0))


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
    elif hasattr(frame, "__getitem__"):
        names = frame.columns if hasattr(frame, "columns") else frame.dtype.names
        pairs = [(name, frame[name]) for name in names]
    else:
        pairs = [(name, [row[name] for row in frame.to_dict("records")]) for name in frame.columns]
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
    source: TableSource,
    header: Sequence[Any],
    lists: Sequence[Iterable[Any]],
    columns: Columns | None,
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
    return Rows(source, (), (0, header), _batches(source, zip(*cells, strict=True), 0))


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


def _batches(source: TableSource, records: Iterator[Any], above: int) -> Iterator[Batch]:
    for first in count(above + 1, BATCH):
        rows = [_row(source, n, record) for n, record in enumerate(islice(records, BATCH), first)]
        if not rows:
            return
        yield range(first, first + len(rows)), rows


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
