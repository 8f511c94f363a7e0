"""Gives the numbers of a table one style to a column, or a whole document fixed decimal places."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.document import (
    Block,
    Digits,
    Document,
    Grid,
    Inline,
    Notation,
    Paragraph,
    are_short_fractions,
    atoms,
    interval_text,
    joined,
)
from analytic.size_limits import MAX_PLACES, check_count

_ONE = re.compile(r"1(\.0*)?")


def in_one_style(grid: Grid) -> Grid:
    """The table with each column in fractions, if all of them are short, and else in decimals.

    Whole numbers stay whole, so 1 is exact and 1.00 is rounded. A share that rounds to 1 gets a
    column for its distance from 1, but for one in a matrix or at the end of an interval.
    """
    if grid.is_matrix:
        entries = iter(_column([cell for row in grid.rows for cell in row]))
        return replace(grid, rows=[[next(entries) for _ in row] for row in grid.rows])
    styled: list[Sequence[Inline]] = []
    for title, *cells in zip(grid.header, *grid.rows, strict=True):
        styled.append([title, *_column(cells)])
        if any(map(_rounds_to_one, cells)):
            rest = [cell.complement if isinstance(cell, Real) else None for cell in cells]
            styled.append([_less(title), *_column(rest)])
        elif any(gaps := list(map(_gaps, cells))):
            styled.append(["distance from 1", *_column(gaps)])
    header, *rows = zip(*styled, strict=True)
    return Grid(header, rows, grid.caption)


def with_places(document: Document, places: int, *, is_held: bool = False) -> Document:
    """The document with every computed number rounded to `places` decimal places.

    If it `is_held`, a number has no more digits to give than those that it shows by default.
    """
    places = check_count("places", places, 0, MAX_PLACES)

    def write(number: Real | float) -> str:
        text = format(number, f".{places}f")
        if is_held and isinstance(number, Real):
            is_known = len(text.replace(".", "").lstrip("-0")) <= number.digits
            return text if is_known else number.decimal()
        return text

    def cell(value: Inline) -> Inline:
        if isinstance(value, float):
            return Digits(write(value))
        return _written(Real(value) if isinstance(value, Fraction) else value, write)

    def block(old: Block) -> Block:
        if isinstance(old, Grid):
            return replace(old, rows=[list(map(cell, row)) for row in old.rows])
        return Paragraph(_written(old.text, write)) if isinstance(old, Paragraph) else old

    return replace(document, blocks=list(map(block, document.blocks)))


def _column(cells: Sequence[Inline]) -> Sequence[Inline]:
    numbers = [number for cell in cells for number in _numbers(cell)]
    if are_short_fractions(numbers):
        return cells
    digits = min(number.digits for number in numbers)
    reals = (Real(cell, None, digits) if isinstance(cell, Fraction) else cell for cell in cells)
    return [_written(cell, _decimal) for cell in reals]


def _numbers(cell: Inline) -> Iterator[Real]:
    for atom in atoms(cell):
        if isinstance(atom, Interval | Real):
            yield from (atom.low, atom.high) if isinstance(atom, Interval) else (atom,)


def _written(cell: Inline, write: Callable[[Real], str]) -> Inline:
    if isinstance(cell, tuple):
        return tuple(_written(part, write) for part in cell)
    if isinstance(cell, Interval):
        return Digits(interval_text(cell, write))
    return Digits(write(cell)) if isinstance(cell, Real) else cell


def _is_whole(number: Real) -> bool:
    return number.rational is not None and number.rational.denominator == 1


def _decimal(number: Real) -> str:
    return number.text() if _is_whole(number) else number.decimal()


def _rounds_to_one(cell: Inline) -> bool:
    if not isinstance(cell, Real) or _is_whole(cell) or are_short_fractions([cell]):
        return False
    return bool(_ONE.fullmatch(cell.decimal())) and cell.is_near_one


def _gaps(cell: Inline) -> tuple[Inline, ...]:
    """The distances from 1 of the shares in a list that round to it."""
    near = filter(_rounds_to_one, _numbers(cell)) if isinstance(cell, tuple) else ()
    return joined(number.complement for number in near)


def _less(title: Inline) -> Inline:
    if isinstance(title, Notation):
        return Notation(f"1 - {title.text}", f"1 - {title.latex}")
    return "distance from 1" if isinstance(title, tuple) else (Digits("1 -"), " ", title)
