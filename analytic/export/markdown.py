"""A document as Markdown, with mathematics that both GitHub and Jupyter show."""

import re
from collections.abc import Mapping
from urllib.parse import quote

import analytic.document as doc
from analytic.export.columns import in_one_style
from analytic.export.mathematics import aligned, math_latex
from analytic.export.notation import symbol_table
from analytic.export.text import inline_text
from analytic.results.typed_text import in_words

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
            return f"{'#' * max(block.level, 1)} {_inline(block.numbered, table)}"
        case doc.Contents():
            items = (f"{'  ' * (n - 1)}- {_inline(link, table)}" for n, link in block.entries)
            return "\n".join(["## Contents\n", *items])
        case doc.Equation():
            anchor = f"{_inline(block.label, table)}\n\n" if block.label else ""
            return f"{anchor}$$\n{_safe(aligned(block, table))}\n$$"
        case doc.Grid():
            grid = in_one_style(block)
            header, *rows = (
                [_inline(cell, table) for cell in row] for row in (grid.header, *grid.rows)
            )
            lines = (header, ["---"] * len(header), *rows)
            cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
            caption = f"{_inline(doc.numbered_caption(block), table)}\n\n" if block.label else ""
            return caption + "\n".join(f"| {' | '.join(line)} |" for line in cells)
        case doc.Figure():
            caption = _inline(doc.numbered_caption(block), table)
            return f"![{_escaped(block.name)}]({quote(block.name)}.png)\n\n{caption}"
    # At the start of a line these would begin a list.
    return re.sub(r"^(\d*)([-+.)])(?= |$|-)", r"\1\\\2", _inline(block.text, table).strip())


def _inline(inline: doc.Inline, table: Mapping[str, str]) -> str:
    match inline:
        case doc.Raised():
            return f"<sup>{_inline(tuple(inline), table)}</sup>"
        case doc.Label():
            return f'<a id="{inline.name}"></a>'
        case doc.EndOfProof():
            return " ∎"
        case tuple():
            return "".join(_inline(atom, table) for atom in inline)
        case str():
            return _escaped(inline_text(inline))
        case doc.Strong():
            return f"**{_inline(inline.text, table)}**"
        case doc.Link():
            return f"[{_inline(inline.text, table)}]({quote(inline.target, safe=':/#')})"
        case doc.ModelName():
            return _inline(in_words(inline), table)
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
