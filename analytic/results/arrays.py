"""The float backend's labelled arrays as a result that every format can print."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic.document import Block, Digits, Grid, Inline, ModelName, Paragraph
from analytic.errors import LimitError, listing
from analytic.models.description import Description
from analytic.results.result import Result, symbol
from analytic.results.shares import abridged
from numeric.notebook import start_columns
from numeric.results import Basins, FixedPoints, Labelled, Limits, Simulation, cells

#: The most rows in the formats that are built in memory: all but CSV, TSV and NPZ.
MAX_ROWS = 1_000_000
#: On the screen, a table with more rows than the first number is cut to the second.
_READABLE, _SAMPLE = 2_000, 20
_DIGITS = 10
#: The most shares of a start, and the most grammars, that get a column each on a page.
_COLUMNS = 4
_KINDS = {Limits: "limits", FixedPoints: "fixed points", Basins: "basins"}

Rows = list[dict[str, Any]]


@dataclass(frozen=True, repr=False)
class FloatTable(Result):
    """A sweep, basins or a simulation of `numeric`, for `latex`, `to_json` and the like."""

    arrays: Labelled
    #: The model that they are of, where it is known. It gives the symbols.
    source: Description | None = None

    def _rows(self) -> Iterator[dict[str, Any]]:
        return (row for table in self.arrays.tables() for row in _by_row(table))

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
            found = _attractors(arrays)
            for label in np.flatnonzero(arrays.periods > 1) if arrays.cycles is not None else ():
                found[label]["cycle"] = arrays.cycle(int(label)).tolist()
            about |= {"tolerance": arrays.tolerance, "attractors": found}
        return about | {
            "shape": list(arrays.shape),
            "counts": arrays.counts(),
            "rows": self.records(),
        }

    def latex_names(self) -> Mapping[str, str]:
        return self.source.latex_names() if self.source else {}

    def blocks(self, whole: bool) -> list[Block]:
        rows = self.records() if whole else list(itertools.islice(self._rows(), _READABLE + 1))
        if whole or len(rows) <= _READABLE:
            return self._page(rows)
        note = f"These are the first {_SAMPLE} rows. A file or a pipe gets them all."
        return [*self._page(rows[:_SAMPLE], _READABLE), Paragraph(note)]

    def _page(self, rows: Rows, most_attractors: float = math.inf) -> list[Block]:
        arrays = self.arrays
        is_many, titles = len(arrays.grammars) > _COLUMNS, _titles(arrays)
        name = ModelName(arrays.model, self.source)
        blocks: list[Block] = [Paragraph((name, f": {_headline(arrays)}."))]
        if isinstance(arrays, Basins) and 0 < len(arrays.periods) <= most_attractors:
            found = [_leaders(row, arrays) if is_many else row for row in _attractors(arrays)]
            blocks.append(float_grid(found, "The attractors", titles))
        notes: list[Block] = []
        if "cycle" in rows[0]:
            rows, points = _cycles_apart(rows, arrays)
            points = [_leaders(row, arrays) if is_many else row for row in points]
            notes += [float_grid(points, "The cycles", titles)] if points else []
        if len(shares := start_columns(arrays.coordinates)) > _COLUMNS:
            rows, starts = _starts_apart(rows, shares)
            notes += [Grid(["start", "shares that are not 0"], starts, "The starts.")]
        if is_many:
            if isinstance(arrays, FixedPoints):
                rows = _one_of_each_family(rows, arrays)
            rows = [_leaders(row, arrays) for row in rows]
            words = "Only the largest shares are shown. CSV and JSON have them all."
            if isinstance(arrays, FixedPoints):
                words += (
                    " Points that have the same shares in another order are counted in one row."
                )
            notes.insert(0, Paragraph(words))
        caption = f"The {_KINDS.get(type(arrays), 'orbits')}"
        grid = float_grid(rows, caption, titles, arrays.coordinates)
        return [*blocks, grid, *notes]


def _by_row(columns: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    rows = zip(*map(cells, columns.values()), strict=True)
    return (dict(zip(columns, row, strict=True)) for row in rows)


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
    counts = listing(f"{count:,} {word}" for word, count in arrays.counts().items())
    return f"{_KINDS.get(type(arrays), 'orbits')} in floats, not certified ({counts})"


def _attractors(basins: Basins) -> list[dict[str, Any]]:
    starts = np.bincount(basins.labels[basins.labels >= 0], minlength=len(basins.periods))
    columns = {
        "attractor": np.arange(len(starts)),
        **basins.layout.columns("value", basins.attractors),
        "period": basins.periods,
        "starts": starts,
    }
    return list(_by_row(columns))


def _shares(arrays: Labelled) -> dict[str, str]:
    """What each column of values is the share of, as in `north:VO`."""
    grammars = arrays.grammars if len(arrays.grammars) > 2 else ()
    labels = itertools.product(*filter(None, (arrays.layout.parts, grammars)))
    return {"_".join(("value", *own)): ":".join(own) for own in labels if own}


def _titles(arrays: Labelled) -> dict[str, Inline]:
    """The headings of the columns that have the user's names in them."""
    ours = ("start", "generation", "replicate")
    titles: dict[str, Inline] = {n: symbol(n) for n in arrays.coordinates if n not in ours}
    for column, name in _shares(arrays).items():
        is_pair = arrays.communities and len(arrays.grammars) == 2
        own = symbol(name) if arrays.variables else name + f":{arrays.grammars[0]}" * bool(is_pair)
        titles |= {column: own, f"start{column.removeprefix('value')}": ("start ", own)}
    return titles


def _levels(shares: Mapping[str, float | None]) -> list[tuple[str, float]]:
    """Each share, from the largest down, with the names of those that have it to ten digits."""
    names: dict[float, list[str]] = {}
    for name, share in shares.items():
        if share is not None:
            names.setdefault(_short(share), []).append(name)
    return [(abridged(names[share]), share) for share in sorted(names, reverse=True)]


def _starts_apart(rows: Rows, columns: list[str]) -> tuple[Rows, list[list[Inline]]]:
    """The rows with a number in place of each start's shares, and a line for each number."""
    numbers: dict[tuple[float, ...], int] = {}
    numbered, hidden = [], set(columns[1:])
    for row in rows:
        number = numbers.setdefault(tuple(row[name] for name in columns), len(numbers) + 1)
        pairs = (("start", number) if n == columns[0] else (n, v) for n, v in row.items())
        numbered.append({name: value for name, value in pairs if name not in hidden})
    lines: list[list[Inline]] = []
    for start, number in numbers.items():
        levels = _levels({n.removeprefix("start_"): s for n, s in zip(columns, start, strict=True)})
        words = [f"{names}: {share:.6g}" for names, share in levels if share]
        lines.append([number, "; ".join(words[:3] + ["..."] * (len(words) > 3)) or "none"])
    return numbered, lines


def _cycles_apart(rows: Rows, arrays: Labelled) -> tuple[Rows, Rows]:
    """The rows with a number in place of each cycle, and a row for each state of those cycles.
    Basins have numbered their cycles as attractors."""
    key = "attractor" if isinstance(arrays, Basins) else "cycle"
    numbers: dict[bytes, int] = {}
    numbered, cycles = [], dict[int, Any]()
    for row in map(dict, rows):
        if (states := row.pop("cycle")) is not None:
            row.setdefault(key, numbers.setdefault(np.round(states, 9).tobytes(), len(numbers) + 1))
            cycles.setdefault(row[key], np.array(states))
        numbered.append({**row, key: row.get(key)})
    points = []
    for number, states in sorted(cycles.items()):
        columns = arrays.layout.columns("value", states)
        for place, shares in enumerate(zip(*map(cells, columns.values()), strict=True), 1):
            points.append({key: number, "state": place, **dict(zip(columns, shares, strict=True))})
    return numbered, points


def _one_of_each_family(rows: Rows, arrays: Labelled) -> Rows:
    """One row for the fixed points of a model that differ only in the order of their shares."""
    families: dict[tuple[Any, ...], dict[str, Any]] = {}
    columns = list(_shares(arrays))
    for row in rows:
        shares = sorted(round(row[name] or 0, 7) for name in columns)
        place = [row[name] for name in list(row)[: len(arrays.coordinates)]]
        key = (*place, *shares, round(row["spectral_radius"] or 0, 6), row["stability"])
        family = families.setdefault(key, row | {"points": 0})
        family["points"] += row[columns[0]] is not None
    return list(families.values())


def _leaders(row: dict[str, Any], arrays: Labelled) -> dict[str, Any]:
    """The row with its two largest shares, and whose they are, in place of all the shares."""
    columns = _shares(arrays)
    levels = _levels({grammar: row[name] for name, grammar in columns.items()})
    first, second, *_ = *levels, (None, None), (None, None)
    titles = ("leading grammars", "share of each", "next grammars", "their share")
    short: dict[str, Any] = {}
    for name, value in row.items():
        short |= zip(titles, (*first, *second), strict=True) if name in columns else {name: value}
    return short


def float_grid(
    rows: Rows,
    caption: str,
    titles: Mapping[str, Inline] | None = None,
    given: Collection[str] = (),
) -> Grid:
    """The `given` columns are the user's own values, which --places leaves as they are."""
    cells = [[_cell(value, name in given) for name, value in row.items()] for row in rows]
    header = [(titles or {}).get(name, name.replace("_", " ")) for name in rows[0]]
    return Grid(header, cells, f"{caption}, in floats and not certified.")


def _short(value: float) -> float:
    return float(f"{value:.{_DIGITS}g}")


def _cell(value: Any, is_given: bool) -> Inline:
    if not isinstance(value, float):
        return value  # type: ignore[no-any-return]
    short = _short(value)
    whole = int(short) if short.is_integer() and abs(short) < 1e10 else short
    return Digits(str(whole)) if is_given else whole
