"""Tables in booktabs style that fit the page.

A table that is too wide gets a smaller font, then wraps its cells, and then is cut into several
that repeat its first column. One that is too long is cut into several that repeat its header.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from analytic.document import Grid, Inline
from analytic.export.boxes import PAGE
from analytic.export.prose import UNBROKEN, Run, paragraph, run

#: Each font size with its width relative to the normal one.
_SIZES = (("", 1.0), (r"\small", 0.93), (r"\footnotesize", 0.855), (r"\scriptsize", 0.8))
#: The space between columns: LaTeX's own, and ours in the two smallest sizes.
_GAP, _TIGHT_GAP = 12, 6
_ROOMY = 130
_LINES_PER_TABLE = 36


class _Column(NamedTuple):
    #: The header first.
    cells: list[Run]

    @property
    def width(self) -> float:
        return max(cell.width for cell in self.cells)

    @property
    def least(self) -> float:
        """The narrowest that it can be made, short of a ribbon of very many lines."""
        return max(*(cell.widest for cell in self.cells), min(self.width / 4, _ROOMY))


def booktabs(grid: Grid, table: Mapping[str, str]) -> str:
    """One or more centred `tabular`s."""
    by_column = list(zip(grid.header, *grid.rows, strict=True))
    columns = [_Column([run(cell, table, UNBROKEN) for cell in cells]) for cells in by_column]
    groups = list(_groups(columns))
    layouts = [_layout(group) for group in groups]
    heights = [_heights(group, widths) for group, (_, widths) in zip(groups, layouts, strict=True)]
    if any(lines[0] + max(lines) > _LINES_PER_TABLE for lines in heights):
        return _as_paragraphs(grid, table)
    return "\n".join(
        _tabular(group, *layout, rows)
        for group, layout, lines in zip(groups, layouts, heights, strict=True)
        for rows in _pages(lines)
    )


def _fits(widths: Sequence[float], scale: float) -> bool:
    return _spare(widths, scale) >= 0


def _spare(widths: Sequence[float], scale: float) -> float:
    return (PAGE - _gap(scale) * (len(widths) - 1)) / scale - sum(widths)


def _gap(scale: float) -> int:
    return _GAP if scale > _SIZES[-2][1] else _TIGHT_GAP


def _groups(columns: list[_Column]) -> Iterator[list[_Column]]:
    """Columns that can stand side by side, each group led by the first column or a row number."""

    def fit(group: list[_Column]) -> bool:
        return _fits([column.least for column in group], _SIZES[-1][1])

    key, *others = columns
    if not fit(columns) and not all(fit([key, column]) for column in others):
        numbers = [
            Run(str(n or ""), 5.0 * len(str(n)), 5.0 * len(str(n))) for n in range(len(key.cells))
        ]
        key, others = _Column(numbers), columns
    group = [key]
    for column in others:
        if not fit([*group, column]):
            yield group
            group = [key]
        group.append(column)
    yield group


def _layout(columns: list[_Column]) -> tuple[str, list[float | None]]:
    """The font size, and for each column that wraps its width in points of the normal size."""
    for size, scale in _SIZES:
        if _fits([column.width for column in columns], scale):
            return size, [None] * len(columns)
    least = [column.least for column in columns]
    size, scale = _SIZES[-2] if _fits(least, _SIZES[-2][1]) else _SIZES[-1]
    spare = _spare(least, scale)
    widths: list[float | None] = [None] * len(columns)
    # Columns that need little to stay whole get it first. The others share what is left.
    order = sorted(enumerate(columns), key=lambda pair: pair[1].width - pair[1].least)
    for place, (index, column) in enumerate(order):
        wanted, share = column.width - column.least, spare / (len(columns) - place)
        spare -= min(wanted, share)
        widths[index] = None if wanted <= share else column.least + share
    return size, widths


def _heights(columns: list[_Column], widths: list[float | None]) -> list[float]:
    """The most lines that each row can take."""

    def lines(cell: Run, width: float | None) -> float:
        if width is None or cell.width <= width:
            return cell.height
        return cell.height * math.ceil(cell.width / max(width - cell.widest, width / 2))

    rows = zip(*(column.cells for column in columns), strict=True)
    return [max(map(lines, row, widths)) for row in rows]


def _pages(heights: list[float]) -> Iterator[range]:
    first, used = 1, heights[0]
    for row in range(1, len(heights)):
        if used + heights[row] > _LINES_PER_TABLE:
            yield range(first, row)
            first, used = row, heights[0]
        used += heights[row]
    yield range(first, len(heights))


def _tabular(columns: list[_Column], size: str, widths: list[float | None], rows: range) -> str:
    scale = dict(_SIZES)[size]
    shape = "".join("l" if w is None else rf"p{{{w * scale / PAGE:.3f}\linewidth}}" for w in widths)
    is_tall = any(column.cells[row].height > 1 for column in columns for row in rows)

    def line(row: int) -> str:
        cells = (
            r"\raggedright " * (width is not None) + column.cells[row].latex
            for column, width in zip(columns, widths, strict=True)
        )
        # A ragged last cell takes \\ for itself.
        return "  " + " & ".join(cells) + (r" \\" if widths[-1] is None else r" \tabularnewline")

    return "\n".join(
        [
            rf"\begin{{center}}{size}"
            + rf"\setlength{{\tabcolsep}}{{{_TIGHT_GAP // 2}pt}}" * (_gap(scale) == _TIGHT_GAP)
            + r"\renewcommand{\arraystretch}{1.3}" * is_tall,
            rf"\begin{{tabular}}{{@{{}}{shape}@{{}}}}",
            r"  \toprule",
            line(0),
            r"  \midrule",
            *map(line, rows),
            r"  \bottomrule",
            r"\end{tabular}",
            r"\end{center}",
        ]
    )


def _as_paragraphs(grid: Grid, table: Mapping[str, str]) -> str:
    """The table as paragraphs, since no `tabular` can break a row that is higher than a page."""

    def labelled(row: Sequence[Inline]) -> Iterator[str]:
        for label, cell in zip(grid.header, row, strict=True):
            yield paragraph((label, ": ", cell), table)

    return "\n\n\\bigskip\n".join("\n\n".join(labelled(row)) for row in grid.rows)
