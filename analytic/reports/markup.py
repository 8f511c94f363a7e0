"""Turns the text and formulas that the author of a derivation writes into parts of a document."""

import re
from typing import Any

from analytic.document import Inline, Math, Notation, Strong, Verbatim
from analytic.models.expression import Expr

NAME = r"[\w-]+"
_MARKED = re.compile(rf"(\$[^$]+\$|`[^`]+`|\*\*[\w .:]+\*\*|\[@{NAME}\])")


class Mention(str):
    """`[@name]` in a text. It becomes a link once the thing of that name has its number."""

    @property
    def name(self) -> str:
        return self[2:-1]


def marked(*pieces: Any) -> Inline:
    """Text, numbers and formulas. Text may hold $LaTeX$, `code`, **strong words** and [@names].

    >>> marked("Run `f` at $x^2$")
    ('Run ', Verbatim(text='f'), ' at ', Notation(text='x^2', latex='x^2'))
    """
    atoms: list[Inline] = []
    for piece in pieces:
        if isinstance(piece, str):
            parts = _MARKED.split(re.sub(r"\s+", " ", piece))
            atoms += [_span(part) if n % 2 else part for n, part in enumerate(parts) if part]
        elif isinstance(piece, tuple):
            atoms.append(marked(*piece))
        else:
            atoms.append(displayed(piece))
    return tuple(atoms)


def displayed(thing: Any) -> Any:
    """An atom for mathematics that is given as LaTeX, in SymPy, or as an atom already."""
    if isinstance(thing, str):
        return Notation(thing, thing)
    return Math(thing) if isinstance(thing, Expr) or hasattr(thing, "free_symbols") else thing


def _span(part: str) -> Inline:
    if part[0] == "[":
        return Mention(part)
    if part[0] == "*":
        return Strong(part[2:-2])
    return Verbatim(part[1:-1]) if part[0] == "`" else Notation(part[1:-1], part[1:-1])
