"""Numbers and formulas as LaTeX for math mode: on one line, or broken to fit the page."""

from collections.abc import Mapping

from analytic.document import Atom, Exact, Math, Notation
from analytic.export.algebraic import in_full, number_latex
from analytic.export.boxes import PAGE, height, read, width
from analytic.export.breaking import TALLEST, lines, pieces
from analytic.export.notation import with_symbols
from analytic.export.text import inline_text
from analytic.models.expression import Expr

#: A longer left side gets no column of its own.
_WIDEST_LEFT = 70
#: An indent, a sign at the start of a line, and a mark at its end.
_MARGIN = 20
#: TeX holds a whole environment in memory.
_LINES_PER_ENVIRONMENT = 200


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


def display(left: str, right: str) -> str:
    """`left = right`, or `right` alone if `left` is empty, as a display that may cross pages."""
    rows = _rows(left, right)
    if len(rows) == 1:
        return f"\\[\n  {rows[0]}\n\\]"
    starts = range(0, len(rows), _LINES_PER_ENVIRONMENT)
    environments = "\n".join(
        _environment("align*", rows[start : start + _LINES_PER_ENVIRONMENT]) for start in starts
    )
    if len(rows) <= 4:
        return environments
    return f"\\begingroup\\allowdisplaybreaks\n{environments}\n\\endgroup"


def aligned(left: str, right: str) -> str:
    """`left = right`, broken into lines as by `display`, for use inside math mode."""
    rows = _rows(left, right)
    return rows[0] if len(rows) == 1 else _environment("aligned", rows)


def _environment(name: str, rows: list[str]) -> str:
    body = " \\\\\n  ".join(rows)
    return f"\\begin{{{name}}}\n  {body}\n\\end{{{name}}}"


def _rows(left: str, right: str) -> list[str]:
    whole = f"{left} = {right}" if left else right
    head, boxes = read(f"{left} =") if left else [], read(right)
    if width(head) + width(boxes) <= PAGE and height(boxes) <= TALLEST:
        return [whole]
    if width(head) > _WIDEST_LEFT:
        left, head, boxes = "", [], read(whole)
    room = PAGE - width(head) - _MARGIN
    first, *rest = lines(pieces(boxes, room - 13), room)
    if not rest:
        return [f"{left} = {first}" if left else first]
    return [f"{left} ={{}} & {first}" if left else f"& {first}", *(f"& {row}" for row in rest)]
