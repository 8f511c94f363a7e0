"""The result of `stability`."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import sympy

from analytic.document import Block, Equation, Math, Paragraph
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.proofs.claims.exclusions import Exclusion
from analytic.results.domains import domain_fields, left_out, stated_ranges
from analytic.results.fixed_points import share_symbol
from analytic.results.result import ModelResult


@dataclass(frozen=True, repr=False)
class Condition(ModelResult):
    """`at` is fixed exactly where `fixed_when` holds, and is then stable exactly where
    `condition` holds. Both are SymPy conditions, for parameters in the ranges of `model.free`."""

    model: Description
    at: Expr
    condition: Any
    fixed_when: Any
    #: Where the model is undefined, and the conditions say nothing.
    excluded: tuple[Exclusion, ...] = ()

    def fields(self) -> dict[str, Any]:
        return {
            "model": str(self.model),
            "domain": domain_fields(self.model.ranges()),
            "at": str(self.at),
            "condition": Math(self.condition),
            "fixed_when": Math(self.fixed_when),
            "excluded": list(map(asdict, self.excluded)),
        }

    def blocks(self, whole: bool) -> list[Block]:
        point = (share_symbol(self.model), " = ", Math(self.at))
        blocks: list[Block] = []
        if self.fixed_when is sympy.false:
            blocks.append(Paragraph((*point, " is never fixed.")))
        elif self.condition in (sympy.true, sympy.false):
            how = "always" if self.condition else "never"
            if self.fixed_when is sympy.true:
                blocks.append(Paragraph((*point, f" is always fixed, and {how} stable.")))
            else:
                when = (" is fixed only when ", Math(self.fixed_when))
                blocks.append(Paragraph((*point, *when, f", and then {how} stable.")))
        else:
            blocks.append(Equation(None, Math(self.condition)))
            if self.fixed_when is not sympy.true:
                blocks.append(
                    Paragraph((*point, " is fixed only when ", Math(self.fixed_when), "."))
                )
        blocks += stated_ranges(self.model.ranges())
        blocks += left_out(self.excluded)
        return blocks
