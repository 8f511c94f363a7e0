"""The float backend's labelled arrays as a result that every format can print."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic.document import Block, Document, Grid, Inline, Paragraph, Verbatim
from analytic.errors import LimitError, listing
from analytic.results.result import Result
from numeric.results import Basins, FixedPoints, Labelled, Limits, Simulation, cells

#: The most rows in the formats that are built in memory: all but CSV, TSV and NPZ.
MAX_ROWS = 1_000_000
#: On the screen, a table with more rows than the first number is cut to the second.
_READABLE, _SAMPLE = 2_000, 20
_DIGITS = 10


@dataclass(frozen=True, repr=False)
class FloatTable(Result):
    arrays: Labelled

    def _rows(self) -> Iterator[dict[str, Any]]:
        for table in self.arrays.tables():
            for row in zip(*map(cells, table.values()), strict=True):
                yield dict(zip(table, row, strict=True))

    def records(self) -> list[dict[str, Any]]:
        check_rows(self.arrays.status.size)
        return list(self._rows())

    def fields(self) -> dict[str, Any]:
        arrays = self.arrays
        about: dict[str, Any] = {"model": arrays.model, "grammars": list(arrays.grammars)}
        about |= {kind: list(names) for kind, names in arrays.layout.labels.items() if names}
        if isinstance(arrays, Simulation):
            about |= {"size": arrays.size, "seed": arrays.seed, "agents": arrays.agents}
            about |= {} if arrays.sizes is None else {"sizes": arrays.sizes.tolist()}
        if isinstance(arrays, Basins):
            about |= {"tolerance": arrays.tolerance, "attractors": _attractors(arrays)}
        return about | {
            "shape": list(arrays.shape),
            "counts": arrays.counts(),
            "rows": self.records(),
        }

    def document(self) -> Document:
        rows = list(itertools.islice(self._rows(), _READABLE + 1))
        if len(rows) <= _READABLE:
            return self._page(rows)
        note = f"These are the first {_SAMPLE} rows. A file or a pipe gets them all."
        return Document([*self._page(rows[:_SAMPLE], _READABLE).blocks, Paragraph(note)])

    def unabridged(self) -> Document:
        return self._page(self.records())

    def _page(self, rows: list[dict[str, Any]], most_attractors: float = math.inf) -> Document:
        arrays = self.arrays
        blocks: list[Block] = [Paragraph((Verbatim(arrays.model), f": {_headline(arrays)}."))]
        if isinstance(arrays, Basins) and 0 < len(arrays.periods) <= most_attractors:
            blocks.append(_grid(_attractors(arrays)))
        return Document([*blocks, _grid(rows)])


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise LimitError(
            f"{count:,} rows are past this format's limit of {MAX_ROWS:,}. "
            "Use -o FILE.csv or -o FILE.npz."
        )


def _headline(arrays: Labelled) -> str:
    if isinstance(arrays, Simulation):
        how = "real agents" if arrays.agents else "drawn from the map"
        each = () if arrays.sizes is None else dict.fromkeys(arrays.sizes.tolist())
        split = f" in communities of {min(each):,}" if each else ""
        split += f" to {max(each):,}" if len(each) > 1 else ""
        return f"populations of {arrays.size:,}{split}, {how}, with seed {arrays.seed}"
    titles = {Limits: "limits", FixedPoints: "fixed points", Basins: "basins"}
    counts = listing(f"{count:,} {word}" for word, count in arrays.counts().items())
    return f"{titles.get(type(arrays), 'orbits')} in floats, not certified ({counts})"


def _attractors(basins: Basins) -> list[dict[str, Any]]:
    starts = np.bincount(basins.labels[basins.labels >= 0], minlength=len(basins.periods))
    columns = {
        "attractor": np.arange(len(starts)),
        **basins.layout.columns("value", basins.attractors),
        "period": basins.periods,
        "starts": starts,
    }
    rows = zip(*map(cells, columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _grid(rows: list[dict[str, Any]]) -> Grid:
    cells = [[_cell(value) for value in row.values()] for row in rows]
    return Grid(list(rows[0]), cells, "The results in floats, which are not certified.")


def _cell(value: Any) -> Inline:
    if not isinstance(value, float):
        return value  # type: ignore[no-any-return]
    short = float(f"{value:.{_DIGITS}g}")
    return int(short) if short.is_integer() and abs(short) < 1e10 else short
