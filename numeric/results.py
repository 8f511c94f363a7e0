"""Labelled arrays, which save as tidy CSV or as NPZ."""

import csv
import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from numeric.columns import beside
from numeric.errors import InputError, optional
from numeric.files import whole_file
from numeric.notebook import SHOWN_COLUMNS, SHOWN_ROWS, html_table, named_axes, start_columns
from numeric.protocols import Floats, Ints, Mask, Status
from numeric.shares import StateLayout

#: Version 2 added `communities` and `variables`, and version 3 `cycles`. A result is saved in the
#: first version that can hold it.
FORMAT_VERSION = 3
Columns = dict[str, NDArray[Any]]

_WORDS = np.array([status.name.lower() for status in Status])
_ROWS_AT_ONCE = 1 << 15


@dataclass(frozen=True, repr=False, eq=False)
class Labelled(NDArrayOperatorsMixin):
    """An array of shares that knows what it is of. It acts as its `values`.

    With more than two grammars, `values` has a last axis of grammars. Before it comes an axis of
    `communities` or of `variables`, if there are any.
    """

    model: str
    grammars: tuple[str, ...]
    #: The parameters, starts and so on, as arrays that broadcast against `status`.
    coordinates: Mapping[str, NDArray[Any]]
    values: Floats
    #: A `Status` for each entry. An entry that has no value is nan.
    status: Ints
    communities: tuple[str, ...] = field(default=(), kw_only=True)
    variables: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def layout(self) -> StateLayout:
        return StateLayout(self.grammars, self.communities, self.variables)

    @property
    def axes(self) -> Columns:
        """The values along each axis of a grid, in order."""
        return {name: array.ravel() for name, array in self.coordinates.items()}

    @property
    def ok(self) -> Mask:
        return np.asarray(self.status == Status.OK)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(target, Labelled) for target in options.get("out", ())):
            return NotImplemented
        arrays = (item.values if isinstance(item, Labelled) else item for item in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __float__(self) -> float:
        return float(self.values.item())

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        return self.values[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def counts(self) -> dict[str, int]:
        """How many entries have each status."""
        counts = np.bincount(self.status.ravel(), minlength=len(Status)).tolist()
        return {word: n for word, n in zip(_WORDS.tolist(), counts, strict=True) if n}

    def _title(self) -> str:
        counts = ", ".join(f"{count:,} {word}" for word, count in self.counts().items())
        return f"{type(self).__name__} of {self.model} ({counts})"

    def __repr__(self) -> str:
        return f"{self._title()}:\n{self.values}"

    def _repr_html_(self) -> str:
        table = next(self.tables(50 * SHOWN_ROWS))
        names = list(table)
        if len(names) > SHOWN_COLUMNS:
            names = [name for name in names if name not in start_columns(self.coordinates)]
        if len(names) > SHOWN_COLUMNS:
            del names[SHOWN_COLUMNS - 3 : -3]
        rows = zip(*(cells(table[name][:SHOWN_ROWS]) for name in names), strict=True)
        is_whole = len(names) == len(table) and self._count() <= SHOWN_ROWS
        rest = "" if is_whole else " This is part of the table, and to_pandas() gives it all."
        return html_table(f"{self._title()}, in floats and not certified.{rest}", names, rows)

    def _count(self) -> int:
        """The number of rows in the table."""
        return int(np.broadcast_arrays(self._listed(), self._findings()["status"])[0].sum())

    def to_pandas(self) -> Any:
        """The tidy table as a pandas `DataFrame`, with the columns of the CSV file."""
        pandas, runs = optional("pandas"), list(self.tables())
        return pandas.DataFrame({n: np.concatenate([run[n] for run in runs]) for n in runs[0]})

    def to_xarray(self) -> Any:
        """An xarray `Dataset` of `value`, `status` and any other findings.

        It has a dimension for each axis of the grid, and then, where there are several, `point`
        for fixed points, `community` or `variable`, and `grammar`.
        """
        xarray, layout = optional("xarray"), self.layout
        labels = {
            name: names
            for name, names in (("community", self.communities), ("variable", self.variables))
            if names
        }
        labels |= {"grammar": layout.grammars} if len(layout.grammars) > 2 else {}
        found = {"status": _WORDS[self.status], **self._per_entry()}
        own = dict.fromkeys(
            ["value", "point", "cycles", "cycle_step", *labels, *found], self.status
        )
        renamed = {n: a for n, a in beside(self.coordinates, own).items() if n not in own}
        axes, coordinates = named_axes(renamed, self.status.shape)
        entries = [*axes, "point"][: self.values.ndim - len(labels)]
        variables = {"value": ([*entries, *labels], self.values)}
        variables |= {name: (entries[: np.ndim(array)], array) for name, array in found.items()}
        if (cycles := getattr(self, "cycles", None)) is not None:
            variables["cycles"] = ["cycle_step", *labels], cycles
        named = coordinates | {name: ([name], np.array(names)) for name, names in labels.items()}
        return xarray.Dataset(variables, named, {"model": self.model})

    def _per_entry(self) -> Columns:
        """Further findings that have the axes of `status`, and perhaps one of fixed points."""
        return {}

    def _columns(self) -> Columns:
        """Arrays that broadcast to one entry for each row of the table."""
        return beside(self.coordinates, self._findings())

    def _findings(self) -> Columns:
        """The columns that follow the coordinates."""
        return {**self.layout.columns("value", self.values), "status": self.status}

    def _listed(self) -> Mask | bool:
        """Which entries have a row."""
        return True

    def tables(self, at_once: int = _ROWS_AT_ONCE) -> Iterator[Columns]:
        """The tidy table, with one row for each entry, in runs of rows."""
        columns = self._columns()
        listed, *arrays = np.broadcast_arrays(self._listed(), *columns.values())
        for start in range(0, max(listed.size, 1), at_once):
            rows = slice(start, start + at_once)
            kept = listed.flat[rows]
            table = {name: a.flat[rows][kept] for name, a in zip(columns, arrays, strict=True)}
            yield table | {"status": _WORDS[table["status"]]}

    def write_csv(self, stream: TextIO, delimiter: str = ",") -> None:
        """A missing number is an empty cell."""
        writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
        writer.writerow(self._columns())
        for table in self.tables():
            writer.writerows(zip(*map(cells, table.values()), strict=True))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .csv, .tsv or .npz file, whole or not at all."""
        ending = Path(path).suffix.lower()
        if ending not in (".csv", ".tsv", ".npz"):
            raise InputError(f"{str(path)!r} names no known format. End it in .csv, .tsv or .npz.")
        with whole_file(Path(path)) as draft:
            if ending == ".npz":
                with draft.open("wb") as binary:
                    self.write_npz(binary)
            else:
                with draft.open(
                    "w", encoding="utf-8", errors="backslashreplace", newline=""
                ) as text:
                    self.write_csv(text, "\t" if ending == ".tsv" else ",")

    def write_npz(self, stream: BinaryIO) -> None:
        """Plain arrays and one JSON string, so that loading needs no pickles."""
        own = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        if not self.layout.parts:
            del own["communities"], own["variables"]
        arrays = {name: v for name, v in own.items() if isinstance(v, np.ndarray)}
        about = {name: v for name, v in own.items() if name not in arrays and v is not None}
        about |= {"coordinates": list(self.coordinates), "kind": type(self).__name__}
        axes = {f"coordinate_{name}": array for name, array in self.coordinates.items()}
        version = 3 if "cycles" in arrays else 2 if self.layout.parts else 1
        header: dict[str, Any] = {"format_version": version, "about": json.dumps(about)}
        header |= arrays | axes
        np.savez(stream, **header)


def cells(column: NDArray[Any]) -> list[Any]:
    """A column as Python values, with None for nan."""
    return [None if value != value else value for value in column.tolist()]


def coordinate(values: Any) -> NDArray[Any]:
    """Values as labels: numbers where they all are, and otherwise text."""
    array = np.asarray(values)
    if array.dtype.kind != "O":
        return array
    # NumPy keeps larger whole numbers as objects, which an NPZ file could hold only as a pickle.
    if all(type(value) is int and abs(value) < 2**63 for value in array.flat):
        return np.array(array.tolist())
    try:
        return array.astype(float)
    except (TypeError, ValueError, OverflowError):
        return array.astype(str)


@dataclass(frozen=True, repr=False, eq=False)
class Limits(Labelled):
    """Where orbits end up. A value is nan unless its status is OK."""

    #: These three are None unless some orbit ends in a cycle. For each orbit there is a state on
    #: its cycle or nan, and its period or 0.
    cycle_points: Floats | None = field(default=None, kw_only=True)
    periods: Ints | None = field(default=None, kw_only=True)
    #: The states of those cycles along a first axis, one cycle after another.
    cycles: Floats | None = field(default=None, kw_only=True)

    def cycle(self, *index: int) -> Floats:
        """The states of the cycle in which the orbit at this index ends, along a first axis and in
        the order of their generations. There are none unless its status is CYCLE."""
        periods = np.zeros(self.status.shape, int) if self.periods is None else self.periods
        return _cycle_at(self, periods, index)

    def _findings(self) -> Columns:
        found = super()._findings() | self._per_entry()
        if self.cycles is None or self.periods is None:
            return found
        return found | {"cycle": _as_lists(self.cycles, self.periods)}

    def _per_entry(self) -> Columns:
        return {} if self.periods is None else {"period": self.periods}


def _cycle_at(result: "Limits | Basins", periods: Ints, index: tuple[int, ...]) -> Floats:
    """One of the result's `cycles`, which have these lengths."""
    if len(index) != periods.ndim:
        raise InputError(
            f"the index {index} names no single entry of the shape {periods.shape}. "
            "Give one whole number for each axis."
        )
    if result.cycles is None and periods[index]:
        raise InputError("this result was saved without its cycles. Compute it again.")
    every = np.empty((0, *result.layout.tail)) if result.cycles is None else result.cycles
    end = np.cumsum(periods).reshape(periods.shape)[index]
    return every[end - periods[index] : end]


def _as_lists(cycles: Floats, periods: Ints) -> NDArray[Any]:
    """The `cycles`, which have these lengths, as a table holds them: each is a list, or None."""
    lists, pieces = np.empty(periods.shape, object), np.split(cycles, periods[periods > 0].cumsum())
    lists[periods > 0] = np.fromiter((piece.tolist() for piece in pieces[:-1]), object)
    return lists


class Orbits(Labelled):
    """The shares after so many generations."""


@dataclass(frozen=True, repr=False, eq=False)
class FixedPoints(Labelled):
    """Fixed points along a last axis, ascending, and padded with nan. `status` has no such axis.

    It is UNRESOLVED where floats cannot place a fixed point, or tell whether it is there.
    """

    #: f', or with many grammars the spectral radius.
    multipliers: Floats
    #: "stable", "unstable", "undecided", or "" for padding.
    stability: NDArray[np.str_]
    #: 1 - value, with digits of its own. With many grammars it is nan.
    complements: Floats
    #: The length of the stretch in which f cannot be told from x.
    widths: Floats
    #: Where every share is fixed. None is listed there.
    continuum: Mask

    @property
    def stable(self) -> Mask:
        return np.asarray(self.stability == "stable")

    def _columns(self) -> Columns:
        axes = {name: array[..., None] for name, array in self.coordinates.items()}
        return beside(axes, self._findings())

    def _findings(self) -> Columns:
        two = self.layout.size == 2
        return {
            **self.layout.columns("value", self._padded(self.values, np.nan)),
            **({"complement": self._padded(self.complements, np.nan)} if two else {}),
            "multiplier" if two else "spectral_radius": self._padded(self.multipliers, np.nan),
            "stability": np.where(
                self.continuum[..., None], "continuum", self._padded(self.stability, "")
            ),
            "status": self.status[..., None],
        }

    def _per_entry(self) -> Columns:
        slopes = {"multiplier": self.multipliers, "complement": self.complements}
        found = slopes if self.layout.size == 2 else {"spectral_radius": self.multipliers}
        return found | {"stability": self.stability, "continuum": self.continuum}

    def _listed(self) -> Mask:
        # A point of the grid with nothing to list still has a row, which gives its status.
        listed = self._padded(self.stability, "") != ""
        listed[..., 0] = True
        return np.asarray(listed)

    def _padded(self, array: NDArray[Any], filler: Any) -> NDArray[Any]:
        axis = self.status.ndim
        if array.shape[axis]:
            return array
        return np.full((*self.status.shape, 1, *array.shape[axis + 1 :]), filler)


@dataclass(frozen=True, repr=False, eq=False)
class Basins(Labelled):
    """The attractor that each start reaches. `values` are the limits."""

    #: A fixed point, or the point of a cycle with the least share of grammar 1.
    attractors: Floats
    periods: Ints
    #: Each start's index in `attractors`, or -1 if it reaches none.
    labels: Ints
    #: The first generation within `tolerance` of the attractor, or -1 if that is too late to count.
    generations: Ints
    tolerance: float
    #: The states of the attractors that are cycles, one cycle after another, or None.
    cycles: Floats | None = field(default=None, kw_only=True)

    def cycle(self, attractor: int) -> Floats:
        """The states of the attractor with this label, along a first axis and in the order of
        their generations. A fixed point has one, and the label -1 has none."""
        if attractor < 0 or self.periods[attractor] == 1:
            return self.attractors[attractor : attractor + 1]
        return _cycle_at(self, self.periods * (self.periods > 1), (attractor,))

    def _findings(self) -> Columns:
        found = super()._findings() | self._per_entry()
        if self.cycles is None:
            return found
        lists = _as_lists(self.cycles, self.periods * (self.periods > 1))
        return found | {"cycle": np.append(lists, [None])[self.labels, ...]}

    def _per_entry(self) -> Columns:
        found = {"attractor": self.labels, "generations": self.generations}
        periods = np.append(self.periods, 0)[self.labels, ...]
        return found | ({"period": periods} if (periods > 1).any() else {})


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Labelled):
    """The shares in finite populations, as [replicate, generation]."""

    size: int
    #: Repeats this simulation.
    seed: int
    #: Whether the agents really heard utterances.
    agents: bool
    #: The speakers of each community, if there are several. They add up to `size`.
    sizes: Ints | None = field(default=None, kw_only=True)

    @property
    def speakers(self) -> Ints:
        """The numbers of speakers."""
        sizes: Any = self.size if self.sizes is None else self.sizes
        return np.asarray(
            np.rint(self.values * (sizes[:, None] if self.values.ndim > 3 else sizes)), int
        )


def load(path: str | os.PathLike[str]) -> Any:
    """A result from the .npz file to which it was saved."""
    kinds = {kind.__name__: kind for kind in Labelled.__subclasses__()}
    try:
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
        version, about = int(arrays.pop("format_version")), json.loads(arrays.pop("about").item())
        if version <= FORMAT_VERSION:
            axes = {name: arrays.pop(f"coordinate_{name}") for name in about["coordinates"]}
            about = {name: tuple(v) if isinstance(v, list) else v for name, v in about.items()}
            about |= {"coordinates": axes}
            return kinds[about.pop("kind")](**about, **arrays)
    except OSError as error:
        raise InputError(
            f"cannot open {str(path)!r}: {error.strerror}. Give a .npz file from save()."
        ) from None
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(
            f"{str(path)!r} is no saved result. Give a .npz file from save()."
        ) from None
    raise InputError(f"{str(path)!r} has format {version}, which is too new. Upgrade langdyn.")
