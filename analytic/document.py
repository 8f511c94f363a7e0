"""What a result has to say, apart from any format. `analytic.export` renders it.

A `str` is always text, and each format escapes it. Numbers and mathematics keep their types.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeAlias

from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real


@dataclass(frozen=True)
class Math:
    """A SymPy expression, relation, condition or matrix, or one of our own `Expr`s."""

    expression: Any


@dataclass(frozen=True)
class Notation:
    """Mathematics written by us for each format. In `latex`, `<x>` stands for x's own symbol."""

    text: str
    latex: str


@dataclass(frozen=True)
class Exact:
    """An algebraic number in full: as radicals, or as the root of a polynomial in an interval."""

    number: Real


@dataclass(frozen=True)
class Digits:
    """A number or an interval that is already rounded and written out, such as 4.23e-5."""

    text: str


@dataclass(frozen=True)
class Verbatim:
    """Text as it is typed: a command, a claim or a file's name."""

    text: str


@dataclass(frozen=True)
class ModelName(Verbatim):
    """A model as it is typed. LaTeX and Markdown say it in words and symbols instead."""

    #: The model itself, where the result has kept more than the text.
    model: Any = field(default=None, compare=False)


@dataclass(frozen=True)
class Strong:
    """A few words in bold, such as the label that opens a paragraph."""

    text: str


@dataclass(frozen=True)
class Link:
    """Text that leads to `target` in Markdown, and in LaTeX to the `Label` that it names."""

    text: str
    target: str
    label: str = ""


@dataclass(frozen=True)
class Label:
    """A place that a `Link` can lead to. A block shows its `number`. In a sentence it is unseen."""

    name: str
    number: str = ""


@dataclass(frozen=True)
class EndOfProof:
    """The small square that closes a proof."""


class Emphasis(tuple[Any, ...]):
    """Atoms that LaTeX sets in italics, such as the statement of a theorem."""


class Raised(tuple[Any, ...]):
    """Atoms that are set small and above the line, as the mark of a note is."""


Quantity = int | float | Fraction | Real | Interval | Digits
Mark = Link | Label | EndOfProof
Atom = str | Quantity | Math | Notation | Exact | Verbatim | Strong | Mark | None
#: One atom, or several that are written one after the other. None is an empty cell.
Inline: TypeAlias = "Atom | tuple[Inline, ...]"


def joined(items: Iterable[Inline], gap: str = ", ") -> tuple[Inline, ...]:
    """The items one after the other, with `gap` between each two."""
    return tuple(part for item in items for part in (gap, item))[1:]


def interval_text(interval: Interval, write: Callable[[Real], str] = Real.text) -> str:
    """An interval such as [0, 1/2), whose ends are written by `write`."""
    opening, closing = "(["[interval.includes_low], ")]"[interval.includes_high]
    return f"{opening}{write(interval.low)}, {write(interval.high)}{closing}"


@dataclass(frozen=True)
class Heading:
    text: Inline
    #: 0 is the title of a whole work.
    level: int = 1
    #: With one, the heading is listed in LaTeX's table of contents.
    label: Label | None = None

    @property
    def numbered(self) -> Inline:
        return (
            (self.label.number, " ", self.text) if self.label and self.label.number else self.text
        )


@dataclass(frozen=True)
class Contents:
    """A table of contents: a link to each heading, with its level. LaTeX makes its own."""

    entries: Sequence[tuple[int, Link]]


@dataclass(frozen=True)
class Paragraph:
    text: Inline


@dataclass(frozen=True)
class Equation:
    """A displayed formula, `left = right` or `right` alone, broken to fit the page."""

    left: Math | Notation | None
    right: Math | Notation | Exact | Real
    #: The comma or full stop that follows it in its sentence.
    stop: str = ""
    label: Label | None = None


@dataclass(frozen=True)
class Grid:
    """A table."""

    header: Sequence[Inline]
    rows: Sequence[Sequence[Inline]]
    #: With one, LaTeX numbers and labels the table. A terminal and a notebook leave it out.
    caption: Inline = None
    #: With one, every format shows the caption, under this number.
    label: Label | None = None
    #: For a long table of text that runs on over pages: each column's share of the line.
    widths: Sequence[float] = ()
    #: Whether it is a matrix of chances, whose entries all have one style.
    is_matrix: bool = False


def are_short_fractions(numbers: Iterable[Real]) -> bool:
    """Whether a column of these numbers is written in fractions: no denominator may have more
    digits than were asked for, or more than twelve. Any other column is in decimals."""
    return all(
        n.rational is not None
        and n.rational.denominator < 10 ** min(n.digits, 12)
        and abs(n.rational.numerator) < 10**12
        for n in numbers
    )


@dataclass(frozen=True)
class Figure:
    """A picture, which `draw` puts on the Matplotlib axes that it is given."""

    name: str
    draw: Any
    caption: Inline
    label: Label | None = None


def numbered_caption(block: Grid | Figure) -> Inline:
    """The caption, after the number that its label gives it."""
    kind = "Table" if isinstance(block, Grid) else "Figure"
    number = block.label and (block.label, Strong(f"{kind} {block.label.number}."), " ")
    return (number, block.caption)


Block = Heading | Contents | Paragraph | Equation | Grid | Figure


def atoms(inline: Inline) -> Iterator[Atom]:
    """The atoms of a sentence or a cell, however deep they lie in it."""
    if isinstance(inline, tuple):
        yield from (atom for part in inline for atom in atoms(part))
    else:
        yield inline


def said_in(block: Block) -> Inline:
    """All that a block says: its text, its two sides, or its cells and its caption."""
    match block:
        case Equation():
            return block.left, block.right
        case Grid():
            return *block.header, *map(tuple, block.rows), block.caption
        case Figure():
            return block.caption
    return None if isinstance(block, Contents) else block.text


@dataclass(frozen=True)
class Document:
    blocks: Sequence[Block]
    #: LaTeX for the symbols that have a notation of their own.
    notation: Mapping[str, str] = field(default_factory=dict)
