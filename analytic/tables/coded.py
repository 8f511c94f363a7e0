"""A column that holds each of its texts once, so that long tables are quick to check."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby
from operator import itemgetter
from typing import Any, Self


def has_runs(cells: Sequence[Any]) -> bool:
    """Whether the cells seem to be a few long runs. Comparing those is quicker than hashing."""
    return len(set(cells[::32])) <= 1 + len(cells) // 128


class Coded(Sequence[str]):
    """The texts are numbered from 0 as they first appear. A cell's *code* is its text's number.

    >>> column = Coded(["b", "a", "b"])
    >>> list(column.numbers), list(column.codes), column[2]
    (['b', 'a'], [0, 1, 0], 'b')
    """

    def __init__(self, cells: Iterable[str] = ()) -> None:
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self.codes = array("I")
        self._texts: list[str] = []
        self.extend(list(cells))

    @classmethod
    def blank(cls, length: int) -> Self:
        column = cls([""])
        column.codes *= length
        return column

    @property
    def texts(self) -> list[str]:
        """The text of each code."""
        if len(self._texts) < len(self.numbers):
            self._texts = list(self.numbers)
        return self._texts

    def extend(self, cells: Sequence[str]) -> None:
        if has_runs(cells):
            for text, run in groupby(cells):
                self.codes += array("I", [self.numbers[text]]) * len(list(run))
        else:
            self.codes.fromlist([*itemgetter(*cells)(self.numbers)])

    def renamed(self, texts: Sequence[str]) -> "Coded":
        """The column with another text for each code. Those that are equal become one."""
        column = Coded(texts)
        is_merged = len(column.numbers) < len(texts)
        merged = map(column.codes.tolist().__getitem__, self.codes)
        column.codes = array("I", list(merged)) if is_merged else self.codes
        return column

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[str]:
        return map(self.texts.__getitem__, self.codes)

    def __getitem__(self, row: Any) -> Any:
        return list(self)[row] if isinstance(row, slice) else self.texts[self.codes[row]]
