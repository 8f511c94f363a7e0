"""Each atom that is not text, as LaTeX for math mode."""

from collections.abc import Mapping

from analytic.document import Atom, Exact, Math, Notation
from analytic.export.algebraic import in_full, number_latex
from analytic.export.notation import with_symbols
from analytic.export.text import inline_text
from analytic.models.expression import Expr


def math_latex(atom: Atom, table: Mapping[str, str]) -> str:
    """A number, an interval or a formula, on one line. `table` gives the symbols."""
    match atom:
        case Notation():
            return with_symbols(atom.latex, table)
        case Exact():
            return in_full(atom.number).latex
        case Math():
            from sympy.core.parameters import distribute

            from analytic.export.printer import sympy_latex

            if not isinstance(atom.expression, Expr):
                return sympy_latex(atom.expression, table)
            with distribute(False):
                return sympy_latex(atom.expression.to_sympy(), table)
    return number_latex(inline_text(atom))
