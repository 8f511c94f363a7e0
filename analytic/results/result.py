"""What every result offers: its fields as data, and itself as a document."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import wraps
from typing import Any, TypeVar, overload

from analytic.algebra.convert import rational_text
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.document import Document, Paragraph
from analytic.models.rounding import rounding_note

Item = TypeVar("Item")


class Word(StrEnum):
    """One of a fixed set of words. It prints and compares as that word."""

    def __repr__(self) -> str:
        return repr(self.value)


def _with_rounding(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def noted(result: Result, *arguments: Any, **keywords: Any) -> Any:
        found, note = method(result, *arguments, **keywords), result.rounding
        if note is None:
            return found
        if isinstance(found, Document):
            blocks = [block for block in found.blocks if block != Paragraph(note)]
            return replace(found, blocks=[*blocks, Paragraph(note)])
        field = {"rounding": note}
        return found | field if isinstance(found, dict) else [row | field for row in found]

    return noted


class Result(ABC):
    """The base of the frozen dataclasses that verbs return. Declare them with `repr=False`."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        """No result, in any format, can leave out that it rests on rounded floats."""
        super().__init_subclass__(**keywords)
        for name in vars(cls).keys() & {"fields", "records", "document", "unabridged"}:
            setattr(cls, name, _with_rounding(vars(cls)[name]))

    @property
    def rounding(self) -> str | None:
        """What to bear in mind if the learner's rule has rounded floats, and otherwise None."""
        return rounding_note(getattr(self, "model", None))

    @abstractmethod
    def fields(self) -> dict[str, Any]:
        """The JSON object. A `Math` value becomes text that SymPy reads back, and `symbols` and
        `latex` are added beside the first one."""

    @abstractmethod
    def document(self) -> Document:
        """The result for a reader: in a terminal, a notebook or a paper."""

    def unabridged(self) -> Document:
        """The document for a file. It has the rows that `document` leaves out of a long table."""
        return self.document()

    def records(self) -> list[dict[str, Any]]:
        """The rows of the CSV file."""
        return [self.fields()]

    @property
    def exit_status(self) -> int:
        """0 done or proved, 1 refuted or failed, 3 undecided or incomplete."""
        return 0

    # Python and Jupyter ask the object itself, so these two calls alone reach up to `export`.

    def __repr__(self) -> str:
        from analytic.export.text import to_text

        return to_text(self.document())

    def _repr_markdown_(self) -> str:
        from analytic.export.markdown import to_markdown

        return to_markdown(self.document())


class Listing(Result, Sequence[Item]):
    """A result that is also the sequence of what it lists."""

    @property
    @abstractmethod
    def items(self) -> Sequence[Item]: ...

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | Sequence[Item]:
        return self.items[index]


class Search(Listing[Item]):
    """A listing that misses nothing outside its `unresolved` ranges."""

    unresolved: tuple[Interval, ...]

    @property
    def complete(self) -> bool:
        return not self.unresolved


def number_fields(number: Real | None) -> dict[str, str | None]:
    """`value`, `complement` and `rational`."""
    if number is None:
        return dict.fromkeys(("value", "complement", "rational"))
    return {
        "value": number.decimal(),
        "complement": number.complement.decimal(),
        "rational": None if number.rational is None else rational_text(number.rational),
    }


def interval_fields(interval: Interval) -> dict[str, Any]:
    return {
        "low": interval.low.decimal(),
        "low_complement": interval.low.complement.decimal(),
        "high": interval.high.decimal(),
        "high_complement": interval.high.complement.decimal(),
        "includes_low": interval.includes_low,
        "includes_high": interval.includes_high,
    }
