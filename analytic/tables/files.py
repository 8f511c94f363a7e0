"""The rows of a text file, as spreadsheets and people save it."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain, islice
from typing import TextIO

from analytic.errors import InputError, LimitError, quoted
from analytic.tables.cells import tidy
from analytic.tables.columns import Columns
from analytic.tables.rows import BATCH, HEADER_LINES, Batch, Rows, TableSource

MAX_BYTES = 200_000_000
_DELIMITERS = "\t;|,"
_UNDECODED = re.compile("[\x00\udc80-\udcff]")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")


@contextmanager
def file_rows(path: str, name: str, columns: Columns | None) -> Iterator[Rows]:
    """The rows of the file that was given as the argument `name`. Its ending plays no part."""
    try:
        if (size := os.path.getsize(os.path.expanduser(path))) > MAX_BYTES:
            raise LimitError(
                f"{quoted(path)} has {size:,} bytes, past the limit of {MAX_BYTES:,}. "
                "Use fewer rows or fewer columns."
            )
        with open(os.path.expanduser(path), encoding="utf-8-sig", errors="surrogateescape") as file:
            source = TableSource(path, is_file=True)
            yield _rows(source, chain.from_iterable(_blocks(source, file)), columns)
    except OSError as error:
        raise InputError(
            f"cannot open {name}={quoted(path)}: {error.strerror}. Give a CSV or TSV file."
        ) from None


def _blocks(source: TableSource, file: TextIO) -> Iterator[list[str]]:
    """The lines, many at a time."""
    above = 0
    while lines := file.readlines(1 << 16):
        text = "".join(lines)
        if ("\x00" in text or not text.isascii()) and (bad := _UNDECODED.search(text)):
            if source.name.lower().endswith(_WORKBOOKS):
                source.fail(
                    0, "this is a spreadsheet's workbook, not text. Save its sheet as CSV UTF-8."
                )
            line = above + text.count("\n", 0, bad.start()) + 1
            source.fail(line, "this is not UTF-8 text. Save the file as CSV UTF-8.")
        above += len(lines)
        yield lines


def _rows(source: TableSource, lines: Iterator[str], columns: Columns | None) -> Rows:
    head = list(islice(lines, HEADER_LINES))
    filled = [(number, line) for number, line in enumerate(head, 1) if tidy(line)]
    if not filled:
        source.fail(1, "the file is empty. Give one with a table at its top.")
    readings = [(n, d, _cells(line, d)) for n, line in filled for d in _DELIMITERS]
    for number, delimiter, cells in readings if columns else ():
        # Any delimiter leaves a heading whole if it is the only one that is needed.
        is_split = len(cells) > 1 or not any(d in head[number - 1] for d in _DELIMITERS)
        if columns and is_split and columns.is_header(cells):
            titles = [(n, row) for n, d, row in readings if n < number and d == delimiter]
            body = _batches(source, chain(head[number:], lines), delimiter, number)
            return Rows(source, titles, (number, cells), body, delimiter)
    first, line = next((pair for pair in filled if not pair[1].startswith("#")), filled[0])
    delimiter = next((d for d in _DELIMITERS if len(_cells(line, d)) > 1), " ")
    if columns and (
        columns.needs_header
        or columns.headings
        or columns.resembles_header(_cells(line, delimiter))
    ):
        number, _, cells = max(
            readings, key=lambda each: (len(columns.named(each[2])), len(each[2]))
        )
        advice = " Put commas, semicolons or tabs between them." if len(cells) == 1 else ""
        source.fail(number, columns.not_a_header(cells) + advice)
    body = _batches(source, chain(head[first - 1 :], lines), delimiter, first - 1)
    return Rows(source, (), None, body, delimiter)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))


def _batches(
    source: TableSource, lines: Iterator[str], delimiter: str, above: int
) -> Iterator[Batch]:
    """The rows below line `above`."""
    unpadded = chain.from_iterable(_unpadded(lines, delimiter))
    reader = csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        first, rows = above + reader.line_num + 1, list[list[str]]()
        try:
            rows.extend(islice(reader, BATCH))
        except csv.Error:
            source.fail(
                _starts(first, rows)[-1],
                "a quotation mark opens a cell and does not close it, or the cell is too long. "
                'Quote the whole cell, and double the marks inside it ("").',
            )
        if not rows:
            return
        plain = range(first, above + reader.line_num + 1)
        yield plain if len(plain) == len(rows) else _starts(first, rows)[:-1], rows


def _unpadded(lines: Iterator[str], delimiter: str) -> Iterator[Iterable[str]]:
    """The lines without spaces after a closing quotation mark, which `csv` would refuse."""
    padding = re.compile(f'" +(?={re.escape(delimiter)}|$)')
    while block := list(islice(lines, BATCH)):
        yield (padding.sub('"', line) for line in block) if '" ' in "".join(block) else block


def _starts(first: int, rows: Iterable[Sequence[str]]) -> list[int]:
    """The line on which each row starts, and then the line after them."""
    return list(accumulate((1 + "".join(row).count("\n") for row in rows), initial=first))
