"""What a notebook user asks of a result: a small HTML table, a data frame or an xarray dataset."""

import html
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.errors import optional

#: How much of a table a notebook shows.
SHOWN_ROWS, SHOWN_COLUMNS = 20, 12


def html_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """A line of text and a table under it. A float gets six digits, and None is an empty cell."""

    def text(value: Any) -> str:
        shown = "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
        # Alone in its element, a dollar sign cannot open a formula.
        return html.escape(shown).replace("$", "<span>$</span>")

    def line(tag: str, cells: Sequence[Any]) -> str:
        return f"<tr>{''.join(f'<{tag}>{text(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    table = f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
    return f"<p>{text(title)}</p>{table if body else ''}"


class Tabular(ABC):
    """What is one table in pandas, and shows its first rows in a notebook."""

    @abstractmethod
    def columns(self) -> Mapping[str, Any]: ...

    def to_pandas(self) -> Any:
        """The table as a pandas `DataFrame`."""
        return optional("pandas").DataFrame(self.columns())

    def _repr_html_(self) -> str:
        columns = self.columns()
        rows = list(zip(*columns.values(), strict=True))
        title = f"{type(self).__name__}: {min(len(rows), SHOWN_ROWS)} of {len(rows):,} rows."
        return html_table(title, list(columns), rows[:SHOWN_ROWS])


def start_columns(names: Collection[str]) -> list[str]:
    """The coordinates that hold the shares of a start, where a start has several."""
    shares = [name for name in names if name.startswith("start_")]
    return shares if len(shares) > 1 and "start" not in names else []


def named_axes(
    coordinates: Mapping[str, NDArray[Any]], shape: tuple[int, ...]
) -> tuple[list[str], dict[str, tuple[list[str], NDArray[Any]]]]:
    """A name for each axis of `shape`, and each coordinate with the axes along which it runs.

    An axis is named after the one coordinate that runs along it alone, or `start` if the shares
    of a start do. Any other is `dim_0`, `dim_1` and so on.
    """
    arrays = {n: a.reshape((1,) * (len(shape) - a.ndim) + a.shape) for n, a in coordinates.items()}
    along = {n: [i for i, size in enumerate(a.shape) if size != 1] for n, a in arrays.items()}
    shares = start_columns(arrays)
    groups: dict[str, list[str]] = {}
    for name in arrays:
        groups.setdefault("start" if name in shares else name, []).append(name)
    # A grid has its axes in the order of its coordinates, which tells whose an axis of one is.
    lone = (group for group, names in groups.items() if not any(along[n] for n in names))
    axes = []
    for axis, size in enumerate(shape):
        owners = [group for group, names in groups.items() if along[names[0]] == [axis]]
        if size == 1 and (owner := next(lone, None)):
            owners = [owner]
            along |= {name: [axis] for name in groups[owner]}
        axes.append(owners[0] if len(owners) == 1 else f"dim_{axis}")
    return axes, {
        name: ([axes[i] for i in along[name]], np.reshape(a, [shape[i] for i in along[name]]))
        for name, a in arrays.items()
    }
