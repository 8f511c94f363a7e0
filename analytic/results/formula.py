"""The result of `formula`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from analytic.document import Document, Equation, Math, Notation
from analytic.formulas.maps import written_map
from analytic.formulas.writing import WrittenMap
from analytic.models.description import Description
from analytic.results.domains import domain_fields, stated_ranges
from analytic.results.result import Result


@dataclass(frozen=True, repr=False)
class Formula(Result):
    """The map from one generation to the next, in SymPy and for a reader."""

    model: Description
    form: str
    written: WrittenMap

    @property
    def shares(self) -> tuple[Any, ...]:
        """The symbol for each share. Two grammars have one, which is the share of grammar 1."""
        return self.written.shares

    @property
    def components(self) -> tuple[Any, ...]:
        """The next value of each of `shares`. Empty for a sum that is too large to spell out."""
        return self.written.components

    @property
    def expression(self) -> Any:
        """f(x) in SymPy, on plain symbols named as the share, K and the parameters are.

        With more than two grammars it is the column of `components`, or None without them.
        """
        if len(self.shares) == 1:
            return self.components[0]
        return sympy.ImmutableMatrix(self.components) if self.components else None

    @property
    def coefficients(self) -> tuple[Any, ...]:
        """Those of the expanded or Bernstein form of a polynomial in one share, from index 0."""
        return self.written.coefficients

    def __reduce__(self) -> tuple[Any, ...]:
        # SymPy's own pickling would multiply out the brackets.
        return _written_again, (self.model, self.form)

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
        general, *others = (block for block in self.written.blocks if isinstance(block, Equation))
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
        ranges = stated_ranges(self.model.ranges(), is_one and self.model.may_fail_at_some_K())
        return Document([*self.written.blocks, *ranges], names)


def _written_again(model: Description, form: str) -> Formula:
    return Formula(model, form, written_map(model, form))
