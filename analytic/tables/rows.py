"""The rows of a file or of Python data, before they are sorted into columns."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, NoReturn

from analytic.errors import InputError, LangdynError, quoted

#: How far down the header may be, below a title and notes.
HEADER_LINES = 100
#: Rows are handled so many at a time, so that most of the work stays out of Python's own loops.
BATCH = 500

#: The line on which a row starts, and its cells.
Row = tuple[int, Sequence[Any]]
#: The lines of some rows, and the rows.
Batch = tuple[Sequence[int], Sequence[Sequence[Any]]]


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


class Rows(NamedTuple):
    """These are all the rows of one table, split at its header if it has one."""

    source: TableSource
    #: What stands above the header.
    titles: Sequence[Row]
    header: Row | None
    body: Iterable[Batch]
    delimiter: str | None = None
