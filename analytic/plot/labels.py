"""Words and symbols as Matplotlib reads them. Only what is between our own dollars is mathtext."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from matplotlib.mathtext import MathTextParser

from analytic.algebra.real import Real
from analytic.document import Document, Notation, Paragraph
from analytic.export.notation import symbol_latex, symbol_table
from analytic.models.description import Description

#: In the default face an italic a can hardly be told from an alpha.
TEXT: dict[str, Any] = {"usetex": False, "parse_math": True, "math_fontfamily": "stix"}

_MEANINGS = {"K": "utterances"}


def plain(text: object, longest: int | None = 24) -> str:
    r"""A user's name for something, on one line and with no mathtext in it.

    >>> print(plain("US$ 5_%"))
    US\$ 5_%
    """
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    if longest and len(line) > longest:
        line = f"{line[: longest - 9]}…{line[-8:]}"
    # A last backslash would escape a dollar of ours.
    return line.replace("$", r"\$") + " " * line.endswith("\\")


def number(value: Real | float, digits: int = 4) -> str:
    """A short fraction or a rounded decimal."""
    if isinstance(value, Real) and value.rational is not None and value.rational.denominator < 1000:
        return value.text().replace("-", "−")
    text = re.sub(r"e\+?(-?)0*(\d+)", r"×$10^{\1\2}$", f"{float(value):.{digits}g}")
    return re.sub("^-", "−", text)


def stated(value: Real) -> str:
    """`= 8/9` or `≈ 0.8123`."""
    digits = 4
    while digits < 10 and float(f"{float(value):.{digits}g}") == 1:
        digits += 1
    text = number(value, digits)
    return ("= " if text.replace("−", "-") == value.text() else "≈ ") + text


class Names:
    """A model's symbols in its source's notation, such that no two of those in use look alike."""

    def __init__(self, model: Description | None, used: Iterable[str] = ()) -> None:
        self.model = model
        share = "x" if model is None else model.variable
        mentions = tuple(Notation(name, f"<{name}>") for name in (share, *used))
        notation = {} if model is None else model.latex_names()
        self._table = symbol_table(Document([Paragraph(mentions)], notation))
        self.x = self.latex(share) or r"\mathit{{{}}}".format(share.replace("_", r"\_"))

    def latex(self, name: str) -> str | None:
        """The symbol's LaTeX, or None if it is a word or is more than mathtext knows."""
        latex = symbol_latex(name, self._table)
        try:
            MathTextParser("path").parse(f"${latex}$")
        except ValueError:
            return None
        return None if latex.startswith(r"\textit") else latex

    def symbol(self, name: str) -> str:
        latex = self.latex(name)
        return plain(name) if latex is None else f"${latex}$"

    def parameter(self, name: str) -> str:
        """An axis label: the symbol, after the name where that says more."""
        symbol, word = self.symbol(name), _MEANINGS.get(name, name)
        is_plain = self.latex(name) in (None, symbol_latex(name, {}), f"\\{name}")
        if len(word) == 1 or (is_plain and name not in _MEANINGS):
            return symbol
        return f"{plain(word.replace('_', ' '))}, {symbol}"

    def share(self, grammar: str, suffix: str = "", words: str = "share") -> str:
        """An axis label for the share of the first of two grammars."""
        symbol = f"{{{self.x}}}{suffix}"
        return f"{words} of {plain(grammar)}, ${symbol}$"
