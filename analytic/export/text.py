"""A document as plain text. It is ASCII, but for what users named."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import analytic.document as doc
from analytic.algebra.convert import rational_text
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.export.algebraic import in_full
from analytic.export.columns import in_one_style
from analytic.models.expression import Expr


def to_text(document: doc.Document, *, width: int | None = None) -> str:
    """The document for a terminal. A table wider than `width` is written one row after another.

    >>> print(to_text(doc.Document([doc.Grid(["x", "stability"], [[Fraction(1, 2), "stable"]])])))
    x    stability
    ---  ---------
    1/2  stable
    """
    return "\n\n".join(_block(block, width) for block in document.blocks)


def inline_text(inline: doc.Inline) -> str:
    """A cell or a sentence, on one line."""
    match inline:
        case None | doc.Label():
            return ""
        case doc.EndOfProof():
            return " QED"
        case doc.Raised():
            return f" [{inline_text(tuple(inline))}]"
        case tuple():
            return "".join(map(inline_text, inline))
        case str():
            return printable(inline)
        case bool():
            return "yes" if inline else "no"
        case int() | Fraction():
            return rational_text(inline)
        case Real():
            return inline.text()
        case doc.Notation() | doc.Verbatim() | doc.Link() | doc.Strong() | doc.Digits():
            return printable(inline.text)
        case Interval():
            return doc.interval_text(inline)
        case doc.Exact():
            return in_full(inline.number).text
        case doc.Math(Expr() as expression):
            return str(expression)
        case doc.Math():
            from analytic.export.printers import readable

            return readable(inline.expression)
    return str(inline)


def printable(text: str) -> str:
    """`text` with a space for each character that would break a line or steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _block(block: doc.Block, width: int | None) -> str:
    match block:
        case doc.Heading():
            title = inline_text(block.numbered)
            return f"{title}\n{('=' if block.level <= 1 else '-') * len(title)}"
        case doc.Contents():
            return "\n".join("  " * (n - 1) + inline_text(link) for n, link in block.entries)
        case doc.Equation():
            return _equation(block) + (f"    ({block.label.number})" if block.label else "")
        case doc.Grid():
            caption = f"{inline_text(doc.numbered_caption(block))}\n\n" if block.label else ""
            return caption + _grid(in_one_style(block), width)
        case doc.Figure():
            return f"[{printable(block.name)}: {inline_text(doc.numbered_caption(block))}]"
    return inline_text(block.text)


def _equation(equation: doc.Equation) -> str:
    left = "" if equation.left is None else f"{inline_text(equation.left)} = "
    expression: Any = getattr(equation.right, "expression", None)
    if getattr(expression, "is_Matrix", False):
        rows = [[inline_text(doc.Math(entry)) for entry in row] for row in expression.tolist()]
        lines = [f"[ {line} ]" for line in _aligned(rows)]
    elif getattr(expression, "is_Piecewise", False):
        rows = [
            [inline_text(doc.Math(value)), f"if {inline_text(doc.Math(condition))}"]
            for value, condition in expression.args
        ]
        rows[-1][1] = rows[-1][1].replace("if True", "otherwise")
        lines = [line.rstrip() for line in _aligned(rows)]
    else:
        lines = [inline_text(equation.right)]
    return left + f"\n{' ' * len(left)}".join(lines)


def _grid(grid: doc.Grid, width: int | None) -> str:
    header, *rows = ([inline_text(cell) for cell in row] for row in (grid.header, *grid.rows))
    rule = ["-" * max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [line.rstrip() for line in _aligned([header, rule, *rows])]
    if width is None or not rows or max(map(len, lines)) <= width:
        return "\n".join(lines)
    records = (_aligned(list(zip(header, row, strict=True))) for row in rows)
    return "\n\n".join("\n".join(line.rstrip() for line in record) for record in records)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)) for row in rows]
