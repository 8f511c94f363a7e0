"""Sentences and table cells as LaTeX that can be broken into lines."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from analytic.document import Inline, Link, Strong, Verbatim
from analytic.export.boxes import PAGE, Role, height, read, text_width
from analytic.export.breaking import pieces
from analytic.export.escape import escaped, typewritten
from analytic.export.mathematics import math_latex
from analytic.export.text import inline_text

#: Numbers and formulas are kept whole up to this width: 30 digits and a power of ten.
UNBROKEN = 215
#: Spaces cannot stretch enough to justify lines around anything wider.
_JUSTIFIABLE = 90


class Run(NamedTuple):
    """Text-mode LaTeX, with its width on one line and the width of its widest unbreakable part."""

    latex: str
    width: float
    widest: float
    height: float = 1


def run(inline: Inline, table: Mapping[str, str], room: float) -> Run:
    """`inline`, with places to break at in any part that is wider than `room`."""
    latex, total, widest, lines, word = "", 0.0, 0.0, 1.0, 0.0
    for part in _parts(inline, table, room):
        is_break = part.latex in (" ", _BREAK.latex, _CUT.latex)
        if word and word + part.width > room + 10 and not is_break:
            latex, word = latex + _BREAK.latex, 0
        latex, total, lines = latex + part.latex, total + part.width, max(lines, part.height)
        word = 0 if is_break else word + part.width
        widest = max(widest, word)
    return Run(latex, total, widest, lines)


_BREAK = Run("\\allowbreak{}", 0, 0)
#: Inside a number or a word. The source gets a new line too, since TeX limits their length.
_CUT = Run("\\hspace{0pt}%\n", 0, 0)


def _parts(atom: Inline, table: Mapping[str, str], room: float) -> Iterator[Run]:
    if isinstance(atom, tuple):
        yield from (part for inner in atom for part in _parts(inner, table, room))
    elif isinstance(atom, Strong):
        yield from _words(inline_text(atom), lambda word: rf"\textbf{{{escaped(word)}}}", room)
    elif atom is None or isinstance(atom, str | bool | Verbatim | Link):
        yield from _words(
            inline_text(atom), typewritten if isinstance(atom, Verbatim) else escaped, room
        )
    else:
        yield from _formula(math_latex(atom, table), room)


def _words(text: str, typeset: Callable[[str], str], room: float) -> Iterator[Run]:
    for word in re.findall(r" +|[^ ]+", text):
        if word.isspace():
            yield Run(" ", 5.3 if typeset is typewritten else 3.6, 0)
            continue
        is_whole = text_width(typeset(word)) <= room
        size = len(word) if is_whole else 4 if word.isascii() else 1
        for start in range(0, len(word), size):
            latex = typeset(word[start : start + size])
            yield from [_CUT] * (start > 0)
            yield Run(latex, text_width(latex), 0)


def _formula(latex: str, room: float) -> Iterator[Run]:
    boxes = read(latex)
    for place, piece in enumerate(pieces(boxes, room)):
        inside = read(piece.latex)
        if piece.continues:
            yield _CUT
        elif place:
            yield _BREAK
        # An empty group keeps the space before a sign that now starts a formula.
        opens = place > 0 and inside[0].role in (Role.SIGN, Role.RELATION, Role.TIMES)
        after_comma = r"\," * piece.latex.endswith(",")
        yield Run(f"${'{}' * opens}{piece.latex}{after_comma}$", piece.width, 0, height(inside))


def paragraph(inline: Inline, table: Mapping[str, str]) -> str:
    """A paragraph that TeX can break without an overfull line."""
    text = run(inline, table, UNBROKEN)
    if text.width <= PAGE - 20:
        return rf"\noindent {text.latex}"
    if text.widest > _JUSTIFIABLE:
        return f"\\begin{{flushleft}}\n{text.latex}\n\\end{{flushleft}}"
    return f"\\begin{{sloppypar}}\\noindent\n{text.latex}\n\\end{{sloppypar}}"
