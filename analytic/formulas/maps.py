"""Writing the map of any model in the form that was asked for."""

from __future__ import annotations

import sympy
from sympy.core.parameters import distribute

from analytic.document import Block, Equation, Exact, Math, Notation, Paragraph
from analytic.errors import InputError
from analytic.formulas.closed import closed_components, written_closed
from analytic.formulas.many_grammars import in_shares
from analytic.formulas.polynomial import MAX_TERMS, bernstein_form, expanded_form
from analytic.formulas.writing import Draft, WrittenMap, X
from analytic.models.description import Description
from analytic.models.expression import Algebraic
from analytic.models.model import Model

WRITERS = {"closed": written_closed, "expanded": expanded_form, "bernstein": bernstein_form}
#: With more grammars than this, the legend names only the first few and the last.
_NAMED_GRAMMARS = 32


def written_map(model: Description, form: str) -> WrittenMap:
    return (_in_many_shares if len(model.grammars) > 2 else _in_one_share)(model, form)


def _in_many_shares(model: Description, form: str) -> WrittenMap:
    if not isinstance(model, Model):
        raise InputError(f"{model.name} has no learner. Use a model that has one.")
    draft, names = Draft(model), model.grammars
    shares = tuple(draft.symbol(f"x_{g}") for g in range(len(names)))
    is_closed = form == "closed"
    found = closed_components(model, shares) if is_closed else in_shares(model, shares, MAX_TERMS)
    listed = names if len(names) <= _NAMED_GRAMMARS else (*names[:3], "...", names[-1])
    legend = Paragraph(f"The grammars, counted from 0, are {', '.join(listed)}.")
    return WrittenMap(shares, tuple(found.components), (*found.blocks, legend))


def _in_one_share(model: Description, form: str) -> WrittenMap:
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
