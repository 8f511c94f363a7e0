"""Writing the map of any model in the form that was asked for."""

from __future__ import annotations

import sympy
from sympy.core.parameters import distribute

from analytic.document import Block, Equation, Exact, Math, Notation, Paragraph
from analytic.formulas.closed import written_closed
from analytic.formulas.many_grammars import simplex_formula
from analytic.formulas.polynomial import bernstein_form, expanded_form
from analytic.formulas.writing import WrittenMap, X
from analytic.models.description import Description
from analytic.models.expression import Algebraic

WRITERS = {"closed": written_closed, "expanded": expanded_form, "bernstein": bernstein_form}


def written_map(model: Description, form: str) -> WrittenMap:
    if len(model.grammars) > 2:
        return simplex_formula(model, form)
    # An irrational value keeps its name while the formula is made, and is given below it.
    irrational = {
        name: value.value
        for name, value in model.values.items()
        if isinstance(value, Algebraic) and not isinstance(model.settings.get(name, ""), str)
    }
    written = WRITERS[form](model.freed(*irrational) if irrational else model)
    values = {sympy.Symbol(name): number.to_sympy() for name, number in irrational.items()}
    expression, *coefficients = (
        part.xreplace(values) if values else part
        for part in (written.expression, *written.coefficients)
    )
    share, shown = sympy.Symbol(model.variable), written.shown
    if share != X:
        with distribute(False):
            expression = expression.xreplace({X: share})
            shown = shown if isinstance(shown, Notation) else shown.xreplace({X: share})
    left = Notation(f"f({share})", f"f(<{share}>)")
    blocks: list[Block] = [Equation(left, shown if isinstance(shown, Notation) else Math(shown))]
    where = [Equation(Math(symbol), Math(meaning)) for symbol, meaning in written.where]
    where += [Equation(Math(symbol), Exact(irrational[symbol.name])) for symbol in values]
    blocks += [Paragraph("where"), *where] if where else []
    return WrittenMap((share,), (expression,), tuple(blocks), tuple(coefficients))
