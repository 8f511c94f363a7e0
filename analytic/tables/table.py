"""A table that has been read: named columns, whose rows remember where they stood."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from analytic.errors import InputError, quoted
from analytic.tables.cells import MISSING, are_tidy, as_text, tidy
from analytic.tables.numbers import decimal_mark, number
from analytic.tables.rows import TableSource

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

    def __len__(self) -> int:
        return len(self.lines)

    def text(self, name: str) -> Sequence[str]:
        """A column as tidy text. One that the table lacks is empty throughout."""
        cells = self.columns.get(name) or [""] * len(self)
        if not self.source.is_file:
            cells = list(map(str, cells))
        distinct = set(cells)
        if errors := distinct & _FORMULA_ERRORS:
            line, cell = self._first(cells, errors.__contains__)
            self.source.fail(
                line,
                f"{cell} is a spreadsheet's error, as for a name that starts with + or -. "
                "Format the column as text, and type the name again.",
            )
        if are_tidy(distinct):
            return cells
        if self.source.is_file and (broken := {c for c in distinct if "\n" in c.strip()}):
            line, cell = self._first(cells, broken.__contains__)
            self.source.fail(
                line,
                f"the cell {quoted(cell)} runs over several lines. "
                "Keep it on one, and look for a stray quotation mark.",
            )
        tidied = {cell: tidy(cell) for cell in distinct}
        if _CONTROL.search("".join(tidied.values())):
            line, cell = self._first(cells, lambda cell: bool(_CONTROL.search(tidied[cell])))
            self.source.fail(
                line,
                f"the cell {quoted(cell)} holds a character that cannot be seen, such as a "
                "terminal's colour code. Type it again.",
            )
        return list(map(tidied.__getitem__, cells))

    def numbers(
        self, name: str, exact: Callable[[Any], Fraction | int] = Fraction
    ) -> list[Fraction | int | None]:
        """A column as exact numbers, with None for a cell that is empty or says NA.

        `exact` reads any other Python value, such as a float, or raises a `ValueError`.
        """
        cells = self.columns.get(name) or [""] * len(self)
        texts = set(cells) if self.source.is_file else {c for c in cells if isinstance(c, str)}
        tidied = {cell: cell for cell in texts} if are_tidy(texts) else {c: tidy(c) for c in texts}
        mark = decimal_mark(tidied.values(), self.delimiter)

        def read(line: int, cell: Any) -> Fraction | int | None:
            text = tidied[cell] if isinstance(cell, str) else None
            if text in MISSING:
                return None
            try:
                if text is not None and (value := number(text, mark)) is not None:
                    return value
            except InputError as error:
                self.source.fail(line, f"the {name} {error}")
            if not self.source.is_file:
                with contextlib.suppress(ValueError, TypeError, ArithmeticError):
                    return exact(cell)
            self.source.fail(
                line,
                f"the {name} {quoted(as_text(cell))} is not a number. Use one such as 3, 0.25 or "
                "1/4, in a column formatted as text if a spreadsheet makes dates of fractions.",
            )

        known: dict[str, Fraction | int | None] = {}
        return [
            read(line, cell)
            if not isinstance(cell, str)
            else known[cell]
            if cell in known
            else known.setdefault(cell, read(line, cell))
            for line, cell in zip(self.lines, cells, strict=True)
        ]

    def _first(self, cells: Sequence[str], test: Callable[[str], bool]) -> tuple[int, str]:
        return next(pair for pair in zip(self.lines, cells, strict=True) if test(pair[1]))
