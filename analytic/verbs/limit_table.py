"""`limit_table`: certified limits over a few values of one or two settings."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from analytic.document import Document, Grid, Inline, Math, Paragraph, Verbatim
from analytic.errors import InputError, LimitError, quoted
from analytic.models.description import Description, checked_model
from analytic.models.expression import Symbol
from analytic.models.parse import shown
from analytic.models.rounding import held_digits
from analytic.progress import counted
from analytic.results.result import Result, number_fields
from analytic.systems.line.curves import require_two_languages
from analytic.verbs.limit import Limit, limit
from numeric.columns import beside

MAX_CELLS = 2_500


@dataclass(frozen=True, repr=False)
class LimitTable(Result):
    """`table[row value, column value]` is a `Limit`, or None where those values give no model."""

    model: Description
    axes: Mapping[str, tuple[Any, ...]]
    cells: Mapping[tuple[Any, ...], Limit | None]

    def __getitem__(self, values: Any) -> Limit | None:
        return self.cells[values if isinstance(values, tuple) else (values,)]

    @property
    def _limits(self) -> list[Limit]:
        return [cell for cell in self.cells.values() if cell is not None]

    @property
    def exit_status(self) -> int:
        return max(cell.exit_status for cell in self._limits)

    def records(self) -> list[dict[str, Any]]:
        return [
            beside(
                dict(zip(self.axes, map(shown, values), strict=True)),
                {"status": "invalid" if cell is None else cell.status.value}
                | number_fields(None if cell is None else cell.value),
            )
            for values, cell in self.cells.items()
        ]

    def fields(self) -> dict[str, Any]:
        start = self._limits[0].start.decimal()
        return {"model": str(self.model), "start": start, "limits": self.records()}

    def document(self) -> Document:
        (down, rows), *across = self.axes.items()
        columns = [(value,) for _, values in across for value in values] or [()]
        titles: list[Inline] = [
            (Math(Symbol(name)), f" = {shown(value)}")
            for name, values in across
            for value in values
        ]
        body = [[shown(row), *(_shown(self[row, *rest]) for rest in columns)] for row in rows]
        title = (Verbatim(str(self.model)), ": the limit from ", self._limits[0].start, ".")
        grid = Grid([Math(Symbol(down)), *(titles or ["limit"])], body)
        return Document([Paragraph(title), grid], self.model.latex_names())


def _shown(cell: Limit | None) -> Inline:
    if cell is None:
        return None
    return cell.status.value if cell.value is None else cell.value


def limit_table(
    model: Description, start: Any, vary: Mapping[str, Iterable[Any]], *, digits: int = 6
) -> LimitTable:
    """The limit from `start` for each value of one setting (the rows), or of two.

    A combination that gives no model, such as `teachers` that does not divide K, is left empty.

    >>> from analytic import Bayes
    >>> limit_table(Bayes(prior=0.6, noise=0.05), "1/2", {"K": [1, 2]}, digits=3)[2].value
    Real(0.822)
    """
    digits = held_digits(checked_model(model), digits)
    require_two_languages(model, "a table of limits")
    is_listed = isinstance(vary, Mapping) and all(
        isinstance(values, Iterable) and not isinstance(values, str) for values in vary.values()
    )
    if not is_listed or len(vary) not in (1, 2):
        raise InputError(
            f"vary={quoted(vary)} does not list values of one or two settings. "
            "Use one such as {'K': [1, 2, 3]}."
        )
    axes = {name: tuple(islice(values, MAX_CELLS + 1)) for name, values in vary.items()}
    if not 0 < math.prod(map(len, axes.values())) <= MAX_CELLS:
        raise LimitError(
            f"a table of limits holds from 1 to {MAX_CELLS:,} entries. For more, use sweep."
        )
    cells: dict[tuple[Any, ...], Limit | None] = {}
    refusals = []
    for values in counted("finding the limits", list(product(*axes.values()))):
        try:
            each = model.subs(**dict(zip(axes, values, strict=True)))
        except InputError as error:
            cells[values] = None
            refusals.append(error)
        else:
            cells[values] = limit(each, start, digits=digits)
    if not any(cells.values()):
        raise refusals[0]
    return LimitTable(model.subs(**dict.fromkeys(axes)), axes, cells)
