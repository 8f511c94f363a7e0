"""The result of `formula`, and how its equations are laid out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from sympy.core.parameters import distribute

from analytic.document import Block, Document, Equation, Exact, Math, Notation, Paragraph
from analytic.errors import InputError
from analytic.formulas.closed import closed_components, written_closed
from analytic.formulas.many_grammars import in_shares
from analytic.formulas.polynomial import MAX_TERMS, bernstein_form, expanded_form
from analytic.formulas.writing import Draft, X
from analytic.models.description import Description
from analytic.models.expression import Algebraic
from analytic.models.model import Model
from analytic.results.domains import domain_fields, stated_ranges
from analytic.results.result import Result

WRITERS = {"closed": written_closed, "expanded": expanded_form, "bernstein": bernstein_form}
#: With more grammars than this, the legend names only the first few and the last.
_NAMED_GRAMMARS = 32


@dataclass(frozen=True, repr=False)
class Formula(Result):
    """The map from one generation to the next, in SymPy and for a reader."""

    model: Description
    form: str
    #: The symbol for each share. Two grammars have one, which is the share of grammar 1.
    shares: tuple[Any, ...]
    #: The next value of each of `shares`. Empty for a sum that is too large to spell out.
    components: tuple[Any, ...]
    #: The equations and sentences that a reader is shown.
    blocks: tuple[Block, ...]
    #: Those of the expanded or Bernstein form of a polynomial in one share, from index 0.
    coefficients: tuple[Any, ...] = ()

    @property
    def expression(self) -> Any:
        """f(x) in SymPy, on plain symbols named as the share, K and the parameters are.

        With more than two grammars it is the column of `components`, or None without them.
        """
        if len(self.shares) == 1:
            return self.components[0]
        return sympy.ImmutableMatrix(self.components) if self.components else None

    def __reduce__(self) -> tuple[Any, ...]:
        # SymPy's own pickling would multiply out the brackets.
        return written_map, (self.model, self.form)

    def _sympy_(self) -> Any:
        return self.expression

    def fields(self) -> dict[str, Any]:
        domain = domain_fields(self.model.ranges())
        if len(self.shares) == 1:
            coefficients = [Math(c) for c in self.coefficients] or None
            return self.records()[0] | {"coefficients": coefficients, "domain": domain}
        fields = {
            "model": str(self.model),
            "domain": domain,
            "form": self.form,
            "grammars": list(self.model.grammars),
            "shares": list(map(str, self.shares)),
            "expression": Math(self.expression) if self.components else None,
            "components": list(map(Math, self.components)) or None,
        }
        if self.components:
            return fields
        general, *others = (block for block in self.blocks if isinstance(block, Equation))
        assert isinstance(general.right, Notation)
        return fields | {
            "symbols": [],
            "latex": general.right.latex.replace("<", "").replace(">", ""),
            "tables": {
                line.left.text: [list(map(Math, row)) for row in line.right.expression.tolist()]
                for line in others
                if isinstance(line.left, Notation) and isinstance(line.right, Math)
            },
        }

    def records(self) -> list[dict[str, Any]]:
        parts: Sequence[Math | None] = [*map(Math, self.components)] or [None] * len(self.shares)
        if len(self.shares) == 1:
            return [{"model": str(self.model), "form": self.form, "expression": parts[0]}]
        rows = zip(self.model.grammars, self.shares, parts, strict=True)
        return [{"grammar": name, "share": str(x), "expression": part} for name, x, part in rows]

    def document(self) -> Document:
        names, is_one = self.model.latex_names(), len(self.shares) == 1
        if not is_one:
            names = names | {str(x): f"{names['x']}_{{{g}}}" for g, x in enumerate(self.shares)}
        ranges = stated_ranges(self.model.ranges(), self.model.may_fail())
        return Document([*self.blocks, *ranges], names)


def written_map(model: Description, form: str) -> Formula:
    return (_in_many_shares if len(model.grammars) > 2 else _in_one_share)(model, form)


def _in_many_shares(model: Description, form: str) -> Formula:
    if not isinstance(model, Model):
        raise InputError(f"{model.name} has no learner. Use a model that has one.")
    draft, names = Draft(model), model.grammars
    shares = tuple(draft.symbol(f"x_{g}") for g in range(len(names)))
    if form == "closed":
        parts, blocks = closed_components(model, shares)
    else:
        parts, blocks = in_shares(model, shares, MAX_TERMS)
    listed = names if len(names) <= _NAMED_GRAMMARS else (*names[:3], "...", names[-1])
    legend = Paragraph(f"The grammars, counted from 0, are {', '.join(listed)}.")
    return Formula(model, form, shares, tuple(parts), (*blocks, legend))


def _in_one_share(model: Description, form: str) -> Formula:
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
    return Formula(model, form, (share,), (expression,), tuple(blocks), tuple(coefficients))
