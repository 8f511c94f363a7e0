"""Chooses the LaTeX for each symbol of a document, such that no two symbols look alike."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from analytic.document import Document, Math, ModelName, Notation, Paragraph, atoms, said_in
from analytic.errors import InputError, quoted, suggestion
from analytic.export.escape import GREEK, MATH, escaped
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.results.typed_text import in_words

_PLACEHOLDER = re.compile(r"<([^\W\d]\w*)>")
_GREEK_NAMES = frozenset(latex[1:] for latex in GREEK.values() if len(latex) > 1)
_SUBSCRIPTED = re.compile(r"([^\W\d_]+)(?:_([^\W_]+)|([0-9]+))")


def symbol_table(document: Document, symbols: Mapping[str, str] | None = None) -> dict[str, str]:
    """The document's notation with the user's renamings, such that no two symbols look alike.

    Smith writes b for K. In a formula that also has a symbol b, K therefore stays K.
    """
    chosen = {str(name): _checked(str(name), latex) for name, latex in (symbols or {}).items()}
    table = {name: _in_ascii(latex) for name, latex in document.notation.items()} | chosen
    # A notation may rest on another, as that of x_1 does on that of x.
    table |= {n: with_symbols(latex, table) for n, latex in table.items() if n not in chosen}
    said = atoms(tuple(map(said_in, document.blocks)))
    names = sorted({name for atom in said for name in _names(atom)})
    while clash := _clash(names, table):
        if yielding := [name for name in clash if name in table and name not in chosen]:
            del table[yielding[-1]]
        elif renamed := [name for name in clash if name in chosen]:
            raise InputError(
                f"{clash[0]} and {clash[1]} would both be written {table[renamed[0]]}. "
                f"Choose another symbol for {renamed[0]}."
            )
        else:
            # Such as a1 and a_1. Spelt out in full, they differ.
            spelt = max(clash, key=lambda name: (not name.isascii(), len(name)))
            table[spelt] = chosen[spelt] = _spelt(spelt)
    return table


def renamed(model: Description, symbols: Mapping[str, str] | None) -> Description:
    """The model in the user's symbols, once it is checked that no two of its own look alike."""
    if not symbols:
        return model
    own = [*getattr(model, "variables", [model.variable]), *model.parameters, "K"]
    for name in (str(name) for name in symbols if str(name) not in own):
        raise InputError(f"{model.name} has no symbol {quoted(name)}. {suggestion(name, own)}")
    mentions = Paragraph(tuple(Notation(name, f"<{name}>") for name in own))
    table = symbol_table(Document([mentions], model.latex_names()), symbols)
    return model.with_notation({name: symbol_latex(name, table) for name in own})


def symbol_latex(name: str, table: Mapping[str, str]) -> str:
    r"""The LaTeX for one symbol.

    >>> print(*(symbol_latex(name, {}) for name in ("beta", "p1", "λ", "error_rate")))
    \beta p_{1} \lambda \textit{error\_rate}
    """
    return table.get(name) or _default(name)


def with_symbols(latex: str, table: Mapping[str, str]) -> str:
    """`latex` with each `<name>` replaced by that symbol."""

    def replacement(match: re.Match[str]) -> str:
        symbol = symbol_latex(match[1], table)
        before, after = latex[: match.start()][-1:], latex[match.end() :][:1]
        if after and after in "_^'" and re.search("[_^']", symbol):
            return f"{{{symbol}}}"
        return " " * before.isalpha() + symbol + " " * (after.isalpha() or after == "<")

    return _in_ascii(_PLACEHOLDER.sub(replacement, latex))


def _default(name: str) -> str:
    parts = _SUBSCRIPTED.fullmatch(name)
    if parts and (letter := _letter(parts[1])):
        below = parts[2] or parts[3]
        index = below if below.isdigit() and below.isascii() else _letter(below)
        index = index or (below if re.fullmatch("[i-n]{2}", below) else None)
        return f"{letter}_{{{index or _spelt(below)}}}"
    return _letter(name) or _spelt(name)


def _letter(name: str) -> str | None:
    if name in _GREEK_NAMES:
        return f"\\{name}"
    return name if len(name) == 1 and name.isascii() and name.isalpha() else GREEK.get(name)


def _spelt(name: str) -> str:
    return rf"\textit{{{escaped(name)}}}"


def _in_ascii(latex: str) -> str:
    if latex.isascii():
        return latex
    return "".join(
        c if c.isascii() else f"{{{MATH[c]}}}" if c in MATH else rf"\text{{{escaped(c)}}}"
        for c in latex
    )


def _checked(name: str, latex: Any) -> str:
    text = str(latex).strip()
    if len(text) > 2 and text[0] == text[-1] == "$":
        text = text[1:-1]
    bare, removed = re.sub(r"\\.", "c", text), 1
    while removed:
        bare, removed = re.subn(r"\{([^{}]*)\}", r"(\1)", bare)
    if not text.isprintable() or not text or re.search(r"[{}$%&#\\]|[_^]$", bare):
        raise InputError(
            f"{quoted(latex)} is not LaTeX for the symbol {name}. Use math-mode LaTeX with "
            r"balanced braces, such as \xi or p_{0}."
        )
    return _in_ascii(text)


def _clash(names: list[str], table: Mapping[str, str]) -> tuple[str, str] | None:
    seen: dict[str, str] = {}
    for name in names:
        look = re.sub(r"[{} ]", "", symbol_latex(name, table))
        if seen.setdefault(look, name) != name:
            return seen[look], name
    return None


def _names(atom: Any) -> Iterator[str]:
    if isinstance(atom, ModelName):
        yield from (name for part in atoms(in_words(atom)) for name in _names(part))
    elif isinstance(atom, Notation):
        yield from _PLACEHOLDER.findall(atom.latex)
    elif isinstance(atom, Math) and isinstance(atom.expression, Expr):
        yield from atom.expression.names
    elif isinstance(atom, Math) and hasattr(atom.expression, "atoms"):
        import sympy

        yield from (symbol.name for symbol in atom.expression.atoms(sympy.Symbol))
