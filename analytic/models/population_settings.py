"""Reading a population's lists, matrices and networks: Python data, typed text, or files.

Typed text has commas between the entries of a row, and semicolons between rows.
"""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from analytic.errors import InputError, LimitError, listing, quoted, suggestion
from analytic.models.distributions import is_list
from analytic.models.network import Pairs
from analytic.models.parse import commas, typed
from analytic.tables.cells import decimal_mark, number
from analytic.tables.columns import Columns
from analytic.tables.reading import read_table
from analytic.tables.rows import MAX_ROWS, file_rows

MAX_COMMUNITIES = 1_000_000
SHAPES = ("complete", "ring", "line")
#: The headings that the two columns of an edge list may have.
_ENDS = (("from", "to"), ("source", "target"))
_TWO = "Give two columns only, or use contact for links of different weights."


class SettingList(tuple[Any, ...]):
    """A list or a matrix that was given as a setting. It prints as it is typed."""

    def __str__(self) -> str:
        return (";" if self and isinstance(self[0], SettingList) else ",").join(map(typed, self))


def frozen(value: Any) -> Any:
    """A copy of a setting that later changes to the user's own lists do not reach."""
    if type(value) is list and _are_plain(value):
        return SettingList(map(SettingList, value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        is_plain = list(value.columns) == list(range(len(value.columns)))
        value = value.to_numpy() if is_plain else value.T.to_dict()
    if hasattr(value, "keys"):
        return {str(key): frozen(entry) for key, entry in dict(value).items()}
    is_new = is_list(value) and not isinstance(value, SettingList | Pairs)
    return SettingList(map(frozen, value)) if is_new else value


def _are_plain(rows: Sequence[Any]) -> bool:
    """Whether these are all lists of whole numbers or of text. It is quick to see."""
    are_lists = set(map(type, rows)) <= {tuple, list, SettingList}
    return are_lists and set(map(type, chain.from_iterable(rows))) in ({str}, {int})


def table(value: Any, name: str) -> Any:
    """A list, a list of rows, or a mapping, from a setting that may be text or a file's path."""
    if not isinstance(value, str):
        return value
    is_path = re.search(r"\.[A-Za-z]\w*$", value) or not re.search("[,;]", value)
    if is_path or os.path.isfile(os.path.expanduser(value)):
        return _file_matrix(value, name)
    lines = re.sub(r"\]\s*,\s*\[", ";", value).strip("[] ").split(";")
    rows = SettingList(SettingList(cell.strip() for cell in commas(line, name)) for line in lines)
    return rows if len(rows) > 1 else rows[0]


def _file_matrix(path: str, name: str) -> Any:
    """The numbers of a file, by name if it has names above its columns or before its rows."""
    found = read_table(path, name, is_matrix=True)
    columns = [list(cells) for cells in map(found.text, found.columns) if any(cells)]
    mark = decimal_mark([cell for column in columns for cell in column], found.delimiter)

    def are_names(cells: Sequence[str]) -> bool:
        return bool(cells) and all(cell and number(cell, mark) is None for cell in cells)

    top = [column[0] for column in columns]
    # Names may be numbers, if the corner is empty and both the rows and the columns have them.
    is_framed = not top[0] and sorted(top) == sorted(columns[0])
    left = int(len(columns) > 1 and (is_framed or are_names(columns[0][1:] or columns[0])))
    above = int(len(found) > 1 and (is_framed or are_names(top[left:])))
    cells = [cell for row in zip(*columns[left:], strict=True) for cell in row]
    width = len(columns) - left
    lines = [line for line in found.lines[above:] for _ in range(width)]
    numbers = replace(found, lines=lines, columns={"entry": cells[above * width :]}).numbers(
        "entry"
    )
    if None in numbers:
        found.source.fail(lines[numbers.index(None)], "an entry is missing. Write 0 for none.")
    rows = [SettingList(numbers[start : start + width]) for start in range(0, len(numbers), width)]
    heads, sides = top[left:] * above, columns[0][above:] * left
    for labels in (labels for labels in (heads, sides) if len(set(labels)) < len(labels)):
        twice = next(label for label in labels if labels.count(label) > 1)
        found.source.fail(0, f"the name {quoted(twice)} is used twice. Give each its own.")
    if 1 in (width, len(rows)):
        labels = sides if width == 1 else heads
        return dict(zip(labels, numbers, strict=True)) if labels else SettingList(numbers)
    if not heads and not sides:
        return SettingList(rows)
    if len(rows) != width:
        found.source.fail(0, f"it has {len(rows)} rows of {width} numbers. Give a square matrix.")
    named = zip(sides or heads, rows, strict=True)
    return {side: dict(zip(heads or sides, row, strict=True)) for side, row in named}


def in_order(
    given: Any, places: Mapping[str, int], what: str, kinds: str, is_sparse: bool = False
) -> dict[int, Any]:
    """The entry at each of these places, from a list in their order or a mapping by their names.
    With `is_sparse`, a mapping may leave some out."""
    if isinstance(given, Mapping):
        for key in (key for key in given if key not in places):
            remedy = suggestion(key, list(places)[:12])
            raise InputError(f"{what} names {quoted(key)}, which is none of the {kinds}. {remedy}")
        if is_sparse or len(given) == len(places):
            return dict(sorted((places[key], entry) for key, entry in given.items()))
    elif not isinstance(given, SettingList):
        raise InputError(f"{what} is {quoted(given)}. Give a list, in the order of the {kinds}.")
    if len(given) != len(places):
        raise InputError(
            f"{what} has {len(given):,} entr{'y' if len(given) == 1 else 'ies'}, and the number of "
            f"{kinds} is {len(places):,}. Give one for each."
        )
    return dict(enumerate(given))


def frozen_network(value: Any) -> Any:
    """`frozen` for a network. A list or an array that needs no tidying becomes `Pairs` at once."""
    if hasattr(value, "columns"):
        value = value.to_numpy()
    if hasattr(value, "dtype") and hasattr(value, "ravel") and value.shape[1:] == (2,):
        flat = value.ravel() if value.dtype.kind in "iu" else value.ravel().tolist()
    elif type(value) is list and set(map(type, value)) <= {tuple, list}:
        flat = list(chain.from_iterable(value)) if set(map(len, value)) == {2} else []
    else:
        return frozen(value)
    is_plain = not isinstance(flat, list) or set(map(type, flat)) in ({str}, {int})
    if is_plain and 0 < len(value) <= MAX_ROWS and not _header(frozen(value[:1])):
        pairs = Pairs.of(flat)
        is_clean = (text := "".join(pairs.names)).isascii() and text.isalnum() and all(pairs.names)
        if is_clean and (pairs.ends[:, 0] != pairs.ends[:, 1]).all():
            return pairs
    return frozen(value)


def pairs_of(network: Any) -> Pairs:
    """The pairs of neighbours in a list, in typed text, or in a file with a pair on each line."""
    if isinstance(network, Pairs):
        return network
    if isinstance(network, str) and not os.path.isfile(os.path.expanduser(network)):
        if re.fullmatch(r"\w+", network):
            raise InputError(
                f"network={quoted(network)} is neither a file nor a known shape. "
                f"Use {listing(SHAPES)}, or a file with two names on each line."
            )
        network = table(network, "network")
        network = network if isinstance(network[0], SettingList) else [network]
    if isinstance(network, Mapping):
        raise InputError("network is a mapping. Give pairs of names, such as [('a', 'b')].")
    found = read_table(network, "network", _header(network))
    columns = [found.text(key) for key in sorted(found.columns)]
    rows = list(zip(found.lines, *columns, strict=True))
    top = [column[0] for column in columns]
    if len(columns) != 2:
        found.source.fail(
            found.lines[0], f"{quoted(', '.join(top))} is not a pair of names. {_TWO}"
        )
    # A header that was read as a link would add two communities that nobody meant.
    is_unsure = found.source.is_file and rows[1:] and not found.has_header
    if is_unsure and not any(name in column[1:] for name in top for column in columns):
        found.source.fail(
            found.lines[0],
            f"{quoted(', '.join(top))} may be a header or a link, since no other line has "
            "either name. Make the first line the header from,to.",
        )
    for line, first, second in rows:
        if not first or not second:
            found.source.fail(line, "a name is missing. Give two names for each link.")
        if first == second:
            found.source.fail(
                line,
                f"{quoted(first)} is linked to itself. Leave that out: "
                "a community hears itself with the chance 1 - mixing.",
            )
    return Pairs.of(list(chain.from_iterable(zip(*columns, strict=True))))


class _Ends(Columns):
    def refuse_unread(self, header: Sequence[str], *others: Any) -> None:
        try:
            super().refuse_unread(header, *others)
        except InputError:
            raise InputError(
                f"{quoted(', '.join(header))} is not a pair of names. {_TWO}"
            ) from None


def _header(network: Any) -> Columns | None:
    """The columns of an edge list, if it has a header that is known."""
    for columns in map(_Ends, _ENDS):
        if not isinstance(network, str):
            first = network[0] if isinstance(network, SettingList) and network else ()
            if is_list(first) and columns.is_header(first):
                return columns
            continue
        with suppress(InputError):
            file_rows(network, "network", columns)
            return columns
    return None


def numbered(count: int) -> list[str]:
    """The names of communities that were given none."""
    if count > MAX_COMMUNITIES:
        raise LimitError(f"the limit is {MAX_COMMUNITIES:,} communities. Use fewer.")
    return list(map(str, range(1, count + 1)))


def names_among(names: list[str], count: int | None) -> list[str]:
    """The communities that a setting mentions: by number if all are numbers, else as they come."""
    if count is not None and set(numbers := numbered(count)).issuperset(names):
        return numbers
    if count not in (None, len(names)):
        raise InputError(
            f"communities={count}, but the network or the contact matrix names {len(names):,}. "
            "Leave communities out, or give every community a neighbour."
        )
    return sorted(sorted(names), key=len) if all(map(str.isdecimal, names)) else names
