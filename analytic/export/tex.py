"""`latex`, which writes a result, a model or a formula as LaTeX that pastes into a paper."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from analytic.algebra.real import Real
from analytic.document import (
    Block,
    Document,
    Equation,
    Exact,
    Figure,
    Grid,
    Heading,
    Math,
    Paragraph,
)
from analytic.errors import InputError
from analytic.export.mathematics import display, math_latex
from analytic.export.notation import symbol_table
from analytic.export.prose import paragraph, run
from analytic.export.tables import booktabs
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.results.result import Result

_SECTIONS = ("section", "subsection", "subsubsection")
#: Headings are set larger and in bold, so less fits on a line.
_HEADING_ROOM = 150


def latex(thing: Any, *, standalone: bool = False, symbols: Mapping[str, str] | None = None) -> str:
    r"""A result, a `Document`, a `Real`, a model's map or a SymPy object as LaTeX for pdflatex.

    The fragment starts with a comment that names the packages it needs, and fits the line of a
    plain article. `standalone` gives a whole document. `symbols` renames symbols.

    >>> from analytic import Batch
    >>> print(latex(Batch(a=1), symbols={"x": "q"}))
    % Needs \usepackage{amsmath}
    \[
      f(q) = \bigl(1 - (1 - b) (1 - q)\bigr)^{K}
    \]
    <BLANKLINE>
    \noindent Ranges: $0 \le b \le 1$; any whole $K \ge 1$.
    """
    document = _as_document(thing)
    table = symbol_table(document, symbols)
    body, before = "", None
    for block in document.blocks:
        # A display is part of the paragraph around it. An empty line would add space.
        joins = isinstance(block, Equation) and isinstance(before, Paragraph | Equation)
        body += ("\n" if joins else "\n\n") * bool(body) + _block(block, table)
        before = block
    kinds = {type(block) for block in document.blocks}
    packages = ["amsmath", *["booktabs"] * (Grid in kinds), *["graphicx"] * (Figure in kinds)]
    preamble = rf"\usepackage{{{','.join(packages)}}}"
    if not standalone:
        return f"% Needs {preamble}\n{body}"
    opening = [r"\documentclass{article}", preamble, r"\setlength{\parskip}{\medskipamount}"]
    return "\n".join([*opening, r"\begin{document}", body, r"\end{document}"])


def _as_document(thing: Any) -> Document:
    if isinstance(thing, Description):
        from analytic.verbs.formula import formula

        thing = formula(thing)
    if isinstance(thing, Document):
        return thing
    if isinstance(thing, Result):
        return thing.document()
    if isinstance(thing, Real | Fraction | int) and not isinstance(thing, bool):
        return Document([Equation(None, Exact(Real.of(thing)))])
    if isinstance(thing, Expr | bool) or hasattr(thing, "free_symbols"):
        return Document([Equation(None, Math(thing))])
    raise InputError(
        f"a {type(thing).__name__} has no LaTeX form. "
        "Give a result, a model, a Real or a SymPy expression."
    )


def _block(block: Block, table: Mapping[str, str]) -> str:
    match block:
        case Heading():
            command = _SECTIONS[min(block.level, len(_SECTIONS)) - 1]
            return rf"\{command}*{{\raggedright {run(block.text, table, _HEADING_ROOM).latex}}}"
        case Equation():
            left = "" if block.left is None else math_latex(block.left, table)
            return display(left, math_latex(block.right, table))
        case Grid():
            return booktabs(block, table)
        case Figure():
            size = r"width=0.85\linewidth,height=0.45\textheight,keepaspectratio"
            return "\n".join(
                [
                    r"\begin{figure}[htbp]",
                    r"  \centering",
                    rf"  \includegraphics[{size}]{{{block.name}}}",
                    rf"  \sloppy\caption{{{run(block.caption, table, _HEADING_ROOM).latex}}}",
                    r"\end{figure}",
                ]
            )
    return paragraph(block.text, table)
