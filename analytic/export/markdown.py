"""A document as Markdown, with mathematics that both GitHub and Jupyter show."""

import re
from collections.abc import Mapping
from urllib.parse import quote

import analytic.document as doc
from analytic.export.columns import in_one_style
from analytic.export.mathematics import aligned, math_latex
from analytic.export.notation import symbol_table
from analytic.export.text import inline_text

#: Markdown reads a formula before MathJax does, and would take these for its own.
_SAFE_MATH = {
    r"\{": r"\lbrace ", r"\}": r"\rbrace ", r"\,": r"\thinspace ", r"\;": r"\ ", r"\!": "",
    r"\|": r"\Vert ", "|": r"\vert ", "<": r"\lt ", ">": r"\gt ", "*": r"\ast ",
}  # fmt: skip


def to_markdown(document: doc.Document, *, symbols: Mapping[str, str] | None = None) -> str:
    """The document in Markdown. A figure is linked to the PNG file of its name."""
    table = symbol_table(document, symbols)
    return "\n\n".join(_block(block, table) for block in document.blocks)


def _block(block: doc.Block, table: Mapping[str, str]) -> str:
    match block:
        case doc.Heading():
            return f"{'#' * block.level} {_inline(block.text, table)}"
        case doc.Equation():
            return f"$$\n{_safe(aligned(block, table))}\n$$"
        case doc.Grid():
            grid = in_one_style(block)
            header, *rows = (
                [_inline(cell, table) for cell in row] for row in (grid.header, *grid.rows)
            )
            lines = (header, ["---"] * len(header), *rows)
            cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
            return "\n".join(f"| {' | '.join(line)} |" for line in cells)
        case doc.Figure():
            caption = _inline(block.caption, table)
            return f"![{_escaped(block.name)}]({quote(block.name)}.png)\n\n{caption}"
    # At the start of a line these would begin a list.
    return re.sub(r"^(\d*)([-+.)])(?= |$|-)", r"\1\\\2", _inline(block.text, table).strip())


def _inline(inline: doc.Inline, table: Mapping[str, str]) -> str:
    match inline:
        case tuple():
            return "".join(_inline(atom, table) for atom in inline)
        case str():
            return _escaped(inline_text(inline))
        case doc.Strong():
            return f"**{_inline(inline.text, table)}**"
        case doc.Link():
            return f"[{_inline(inline.text, table)}]({quote(inline.target, safe=':/#')})"
        case doc.Verbatim():
            text = inline_text(inline)
            fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
            return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
        case doc.Math() | doc.Notation() | doc.Exact():
            return f"${_safe(math_latex(inline, table)).strip()}$"
    return inline_text(inline)


def _escaped(text: str) -> str:
    # Jupyter needs two backslashes before a dollar sign and GitHub one. Both leave a span alone.
    return re.sub(r"[\\`*_\[\]<>#&~]", r"\\\g<0>", text).replace("$", "<span>$</span>")


def _safe(latex: str) -> str:
    return re.sub(r"\\.|[|<>*]", lambda mark: _SAFE_MATH.get(mark[0], mark[0]), latex)
