"""What every result offers: its fields as data, and itself as a document."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar, overload

from analytic.algebra.convert import rational_text
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.document import (
    Block,
    Document,
    Exact,
    Inline,
    ModelName,
    Notation,
    Paragraph,
    are_short_fractions,
)
from analytic.errors import LimitError
from analytic.models.description import Description
from analytic.models.rounding import rounding_note
from analytic.proofs.fixed_points.records import Stability

Item = TypeVar("Item", bound=Any)


class Result(ABC):
    """The base of the frozen dataclasses that verbs return. Declare them with `repr=False`.

    A result says itself in `fields`, `records` and `blocks`. Every format reads those through
    `data`, `data_rows` and `document`, so none can leave out that it rests on rounded floats.
    """

    @abstractmethod
    def fields(self) -> dict[str, Any]:
        """The JSON object. A `Math` value becomes text that SymPy reads back, and `symbols` and
        `latex` are added beside the first one."""

    def records(self) -> list[dict[str, Any]]:
        """The rows of the CSV file."""
        return [self.data()]

    @abstractmethod
    def blocks(self, whole: bool) -> Iterable[Block]:
        """The paragraphs and tables. Long lists may be shortened, unless `whole` is true."""

    def latex_names(self) -> Mapping[str, str]:
        """LaTeX for the symbols that have a notation of their own."""
        return {}

    @property
    def rounding(self) -> str | None:
        """What to bear in mind if the learner's rule has rounded floats, and otherwise None."""
        return None

    def data(self) -> dict[str, Any]:
        return self.fields() | ({"rounding": note} if (note := self.rounding) else {})

    def data_rows(self) -> list[dict[str, Any]]:
        note = self.rounding
        return [row | {"rounding": note} for row in self.records()] if note else self.records()

    def document(self, *, whole: bool = False) -> Document:
        """The result for a reader: in a terminal, a notebook or a paper. A file gets it `whole`."""
        notes = [Paragraph(note)] if (note := self.rounding) else []
        blocks = (block for block in self.blocks(whole) if block not in notes)
        return Document([*blocks, *notes], self.latex_names())

    @property
    def exit_status(self) -> int:
        """0 done or proved, 1 refuted or failed, 3 undecided or incomplete."""
        return 0

    # Python and Jupyter ask the object itself, so these few calls alone reach up to `export`.

    def __repr__(self) -> str:
        from analytic.export.text import to_text

        return to_text(self.document())

    def _repr_markdown_(self) -> str:
        return in_markdown(self.document())

    def to_pandas(self, *, floats: bool = True) -> Any:
        """The rows of the CSV file as a pandas `DataFrame`. Numbers are rounded to floats, but for
        the column `rational`. With `floats=False` they stay text, with all their digits."""
        from analytic.export.data import to_frame

        return to_frame(self, floats)


def in_markdown(document: Document) -> str:
    """What a notebook shows of a result, or of one part of it."""
    from analytic.export.markdown import to_markdown

    return to_markdown(document)


class ModelResult(Result):
    """A result about one model, whose name opens its JSON object."""

    model: Description

    @property
    def rounding(self) -> str | None:
        return rounding_note(self.model)

    def data(self) -> dict[str, Any]:
        return {"model": str(self.model)} | super().data()

    def latex_names(self) -> Mapping[str, str]:
        return self.model.latex_names()

    def headline(self, *words: Inline) -> Paragraph:
        """A paragraph that opens with the model as it is typed, and a colon."""
        return Paragraph((named(self.model), ": ", *words))


class Listing(ModelResult, Sequence[Item]):
    """A result that is also the sequence of what it lists."""

    #: The name of the attribute that holds the list.
    _listed: ClassVar[str] = "points"

    @property
    def items(self) -> Sequence[Item]:
        found: Sequence[Item] = getattr(self, self._listed)
        return found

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

    unresolved: tuple[Any, ...]

    @property
    def complete(self) -> bool:
        return not self.unresolved


@dataclass(frozen=True, repr=False)
class Equilibria(Search[Item]):
    """The fixed points of a model, or its cycles of one period. Each has a `stability`."""

    model: Description
    #: Whether there are infinitely many.
    continuum: bool = field(default=False, kw_only=True)
    #: Whether every format gives each share as a fraction, by radicals or by its equation.
    is_spelt_out: bool = field(default=False, kw_only=True)

    @property
    def is_decided(self) -> bool:
        return all(item.stability != Stability.UNDECIDED for item in self)

    @property
    def exit_status(self) -> int:
        return 0 if self.complete and self.is_decided else 3

    def _status(self) -> dict[str, Any]:
        return {"complete": self.complete, "continuum": self.continuum}

    @abstractmethod
    def _entries(self) -> dict[str, Any]:
        """The list in JSON, under its name."""

    def phase_fields(self) -> dict[str, Any]:
        """The JSON of a range of parameters of which this is the portrait."""
        return {
            "complete": self.complete,
            "continuum": self.continuum,
            "count": None if self.continuum else len(self),
            "stable_count": sum(item.stability == Stability.STABLE for item in self),
        } | self._entries()

    def summary(self) -> Inline:
        """The list in one line."""
        counts = Counter(item.stability for item in self)
        words = [f"{counts[kind]} {kind}" for kind in Stability if counts[kind]]
        return "a continuum" if self.continuum else ", ".join(words) + self._doubt()

    def _doubt(self) -> str:
        """What follows the items of a summary. An empty list says "none" only if that is proved."""
        if self.complete:
            return "" if len(self) else "none"
        return ", perhaps more" if len(self) else "undecided"


def counted(count: int, noun: str) -> str:
    """A count in words: "no cycles", "1 cycle" or "2 cycles"."""
    return f"{count or 'no'} {noun}{'s' * (count != 1)}"


def named(model: Description) -> ModelName:
    return ModelName(str(model), model)


def share_headings(model: Description, names: Iterable[str]) -> list[Inline]:
    """The headings of columns of shares. A typed map's variables are symbols, and not words."""
    variables = getattr(model, "variables", ())
    return [symbol(name) if name in variables else name for name in names]


def symbol(name: str) -> Notation:
    """A parameter's name, which LaTeX writes in the model's notation."""
    return Notation(name, f"<{name}>")


def is_hidden_fraction(number: Real, column: Iterable[Real]) -> bool:
    """Whether a column in decimals hides that `number` is a fraction that is worth giving."""
    own = number.rational
    return own is not None and 1 < own.denominator < 10**12 and not are_short_fractions(column)


def brief(number: Real) -> Real:
    """The number with at most six digits, unless they would make it look like 1 or -1."""
    is_close = abs(abs(float(number)) - 1) < 1e-5 and not number.is_near_one
    return number if is_close else number.refine(min(number.digits, 6))


def share_symbol(model: Description) -> Notation:
    """The share, under the user's name for it."""
    return symbol(model.variable)


def has_equation(number: Real) -> bool:
    try:
        return bool(number.minimal_polynomial())
    except LimitError:
        return False


def exactly(number: Real) -> Paragraph:
    """A sentence that gives an algebraic number by its radicals or its equation."""
    if number.rational is not None:
        return Paragraph(("One of these is exactly ", Exact(number), "."))
    if not has_equation(number):
        return Paragraph((brief(number), " has no known equation that is small enough to give."))
    return Paragraph((brief(number), " is ", Exact(number), "."))


def status_rows(
    rows: Iterable[dict[str, Any]], status: dict[str, Any], columns: Iterable[str] = ()
) -> list[dict[str, Any]]:
    """CSV rows that each end with `status`. With no rows, one of empty `columns` carries it."""
    return [row | status for row in list(rows) or [dict.fromkeys(columns)]]


def decimal(number: Real | None) -> str | None:
    """The number's digits as JSON and CSV have them, or None if there is no number."""
    return None if number is None else number.decimal()


def number_fields(number: Real | None) -> dict[str, str | None]:
    """A share in JSON: its `value`, its `complement` 1 - value, and its `rational` if any."""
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
