"""The rows of a file or of Python data, before they are sorted into columns."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from analytic.tables.table import Source

#: How far down the header may be, below a title and notes.
HEADER_LINES = 100
#: Rows are handled so many at a time, so that most of the work stays out of Python's own loops.
BATCH = 500

#: The line on which a row starts, and its cells.
Row = tuple[int, Sequence[Any]]
#: The lines of some rows, and the rows.
Batch = tuple[Sequence[int], Sequence[Sequence[Any]]]


class Rows(NamedTuple):
    source: Source
    #: What stands above the header.
    titles: Sequence[Row]
    header: Row | None
    body: Iterable[Batch]
    delimiter: str | None = None
