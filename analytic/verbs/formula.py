"""`formula`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import sympy
from sympy.core.parameters import distribute

from analytic.document import Block, Document, Equation, Exact, Math, Notation, Paragraph
from analytic.errors import InputError, quoted, suggestion
from analytic.forms.domain import may_fail_at_some_K
from analytic.formulas.closed import written_closed
from analytic.formulas.polynomial import bernstein_form, expanded_form
from analytic.formulas.writing import Written, X
from analytic.models.description import Description, checked_model
from analytic.models.expression import Algebraic
from analytic.results.domains import domain_fields, stated_ranges
from analytic.results.result import Result

_FORMS = {"closed": written_closed, "expanded": expanded_form, "bernstein": bernstein_form}


@dataclass(frozen=True, repr=False)
class Formula(Result):
    """The map of a two-language model."""

    model: Description
    form: str
    written: Written

    @property
    def expression(self) -> Any:
        """f(x) in SymPy, on plain symbols named as the share, K and the parameters are."""
        return self.written.expression

    @property
    def coefficients(self) -> tuple[Any, ...]:
        """Those of a polynomial's expanded or Bernstein form, from index 0."""
        return tuple(self.written.coefficients)

    def __reduce__(self) -> tuple[Any, ...]:
        # SymPy's own pickling would multiply out the brackets.
        return partial(formula, form=self.form), (self.model,)

    def _sympy_(self) -> Any:
        return self.expression

    def fields(self) -> dict[str, Any]:
        fields = self.records()[0]
        return fields | {
            "coefficients": [Math(c) for c in self.coefficients] or None,
            "domain": domain_fields(self.model.ranges()),
        }

    def records(self) -> list[dict[str, Any]]:
        return [{"model": str(self.model), "form": self.form, "expression": Math(self.expression)}]

    def document(self) -> Document:
        return Document(list(self._blocks()), self.model.latex_names())

    def _blocks(self) -> Iterator[Block]:
        shown, share = self.written.shown, self.model.variable
        yield Equation(
            Notation(f"f({share})", f"f(<{share}>)"),
            shown if isinstance(shown, Notation) else Math(shown),
        )
        if self.written.where:
            yield Paragraph("where")
        for symbol, meaning in self.written.where:
            yield Equation(Math(symbol), meaning if isinstance(meaning, Exact) else Math(meaning))
        yield from stated_ranges(self.model.ranges(), may_fail_at_some_K(self.model))


def formula(model: Description, *, form: str = "closed") -> Any:
    """The exact map from one generation to the next. Parameters without a value stay symbols.

    `form` is "closed" (a sum where there is nothing shorter; K may be symbolic, huge or infinite),
    "expanded" or "bernstein".

    >>> from analytic import Cue
    >>> formula(Cue(threshold="2/3", K=3), form="expanded")
    f(x) = 3*p**2*x**2 - 2*p**3*x**3
    <BLANKLINE>
    Range: 0 <= p <= 1.
    """
    checked_model(model)
    if not isinstance(form, str) or form not in _FORMS:
        raise InputError(f"form={quoted(form)} is not a form. {suggestion(str(form), _FORMS)}")
    if len(model.grammars) > 2:
        from analytic.formulas.many_grammars import simplex_formula

        return simplex_formula(model, form)
    # An irrational value keeps its name while the formula is made, and is given below it.
    irrational = {
        name: value.value
        for name, value in model.values.items()
        if isinstance(value, Algebraic) and not isinstance(model.settings.get(name, ""), str)
    }
    written = _FORMS[form](model.freed(*irrational) if irrational else model)
    if irrational:
        values = {sympy.Symbol(name): number.to_sympy() for name, number in irrational.items()}
        written = replace(
            written,
            expression=written.expression.xreplace(values),
            coefficients=tuple(c.xreplace(values) for c in written.coefficients),
            where=(*written.where, *zip(values, map(Exact, irrational.values()), strict=True)),
        )
    return Formula(model, form, written if model.variable == "x" else _renamed(written, model))


def _renamed(written: Written, model: Description) -> Written:
    """The same with the user's name for the share."""
    names = {X: sympy.Symbol(model.variable)}
    with distribute(False):
        shown = written.shown
        shown = shown if isinstance(shown, Notation) else shown.xreplace(names)
        return replace(written, expression=written.expression.xreplace(names), shown=shown)
