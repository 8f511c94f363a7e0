"""Conditions on symbolic parameters: the results of `fixed_points` and of `stability`."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import sympy

from analytic.algebra.convert import rational_text
from analytic.document import Block, Equation, Grid, Inline, Math, Notation, Paragraph
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.models.typed_map import Map
from analytic.proofs.claims.bounds import Conditions, StableRange
from analytic.proofs.claims.exclusions import Exclusion
from analytic.proofs.claims.solutions import Solution
from analytic.results.domains import domain_fields, left_out, stated_ranges
from analytic.results.result import Listing, ModelResult, share_symbol
from analytic.results.typed_text import symbols_of


@dataclass(frozen=True, repr=False)
class Solutions(Listing[Solution]):
    """Every fixed point, at any parameters, is among these. At some parameters two coincide.

    Where `continuum_when` holds, every point of [0, 1] is fixed and the list says nothing more.
    """

    model: Description
    solutions: tuple[Solution, ...]
    #: None where it is not known.
    continuum_when: Any
    excluded: tuple[Exclusion, ...] = ()
    complete = True
    _listed = "solutions"

    @property
    def continuum(self) -> bool:
        return self.continuum_when is sympy.true

    def fields(self) -> dict[str, Any]:
        return {
            "domain": domain_fields(self.model.ranges()),
            "complete": self.complete,
            "continuum": self.continuum,
            "continuum_when": None if self.continuum_when is None else Math(self.continuum_when),
            "jumps": [],
            "excluded": list(map(asdict, self.excluded)),
            "fixed_points": [_fields(solution) for solution in self],
        }

    def records(self) -> list[dict[str, Any]]:
        shared = {"continuum_when": self.fields()["continuum_when"]}
        return [_fields(solution) | shared for solution in self] or [shared]

    def blocks(self, whole: bool) -> list[Block]:
        blocks: list[Block] = [self.headline("the fixed points in [0, 1].")]
        before = None
        for solution in self:
            always = solution.condition is sympy.true
            lead = ("Always",) if always else ("When ", Math(solution.condition))
            if solution.value is None:
                blocks.append(Paragraph((*lead, ", the roots in [0, 1], if there are any, of")))
                blocks.append(Equation(Notation("0", "0"), Math(solution.polynomial)))
            else:
                blocks += [Paragraph((*lead, ":"))] * (lead != before)
                blocks.append(Equation(share_symbol(self.model), Math(solution.value)))
            before = None if solution.value is None else lead
        if self.continuum:
            blocks.append(Paragraph("Every point is fixed (a continuum)."))
        elif self.continuum_when not in (None, sympy.false):
            when = ("When ", Math(self.continuum_when))
            blocks.append(Paragraph((*when, ", every point is fixed (a continuum).")))
        return [
            *blocks,
            *stated_ranges(self.model.ranges()),
            *left_out(self.excluded, symbols_of(self.model)),
        ]


def _fields(solution: Solution) -> dict[str, Any]:
    return {
        "value": None if solution.value is None else Math(solution.value),
        "condition": Math(solution.condition),
        "polynomial": Math(solution.polynomial),
    }


def _end(end: Fraction | None) -> str:
    if end is None or 10**9 % end.denominator:
        return "inf" if end is None else rational_text(end)
    return f"{Decimal(end.numerator) / end.denominator:f}"


@dataclass(frozen=True, repr=False, kw_only=True)
class Condition(ModelResult, Conditions):
    """The conditions under which `at` is fixed and stable, in the ranges of `model.free`."""

    model: Description
    #: The share, or with several variables all the shares of the state.
    at: Expr | tuple[Expr, ...]
    solve_for: str | None = None
    #: Whether all this is said of what learners make of the equal shares in `at`.
    is_next: bool = False
    #: Where a long condition in one symbol is proved to hold, and where to fail.
    stretches: tuple[StableRange, ...] = ()

    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "domain": domain_fields(self.model.ranges()),
            "at": self._at(),
            "condition": Math(self.condition),
            "fixed_when": Math(self.fixed_when),
            "excluded": list(map(asdict, self.excluded)),
        }
        if self.solve_for:
            there = self.condition_there
            fields |= {"solve_for": self.solve_for, "solved": self.is_solved}
            fields["except_when"] = Math(self.except_when)
            fields["condition_there"] = None if there is None else Math(there)
        if self.stretches:
            fields["stretches"] = [
                {"low": _end(own.low), "high": _end(own.high), "stable": own.is_stable}
                for own in self.stretches
            ]
        return fields

    def _at(self) -> str | dict[str, str]:
        if isinstance(self.at, Expr):
            return str(self.at)
        shares = dict(zip(self.model.share_names, map(str, self.at), strict=True))
        return "symmetric" if self.is_next and len(set(self.at)) == 1 else shares

    def _remarks(self) -> Iterator[Block]:
        if self.except_when is not sympy.false:
            there: tuple[Inline, ...] = ("the condition is ", Math(self.condition_there))
            if self.condition_there in (sympy.true, sympy.false):
                there = (f"it is {'always' if self.condition_there else 'never'} stable",)
            where = ("Where ", Math(self.except_when), ", a bound divides by zero, and ")
            yield Paragraph((*where, *there, "."))
        if not self.is_solved and not self.stretches:
            name = Math(sympy.Symbol(str(self.solve_for)))
            yield Paragraph(("No closed form was found for the bounds on ", name, "."))
        if self.is_next:
            which = "which equal shares reach in one step"
            if len(self.model.simplices) > 1:
                which = "which the learners of a uniform community make of equal shares"
            yield Paragraph(
                f"This is for the symmetric state, {which}. Learners hear the same in both, but "
                "the grammars' shares in it are not all equal."
            )

    def blocks(self, whole: bool) -> list[Block]:
        point: tuple[Inline, ...] = ("This state",)
        if isinstance(self.at, Expr):
            point = (share_symbol(self.model), " = ", Math(self.at))
        when = (" is fixed only when ", Math(self.fixed_when))
        blocks: list[Block] = []
        if self.fixed_when is sympy.false:
            blocks.append(Paragraph((*point, " is never fixed.")))
        elif self.condition in (sympy.true, sympy.false):
            how = "always" if self.condition else "never"
            if self.fixed_when is sympy.true:
                blocks.append(Paragraph((*point, f" is always fixed, and {how} stable.")))
            else:
                blocks.append(Paragraph((*point, *when, f", and then {how} stable.")))
        elif self.stretches:
            name = Math(sympy.Symbol(*self.model.free))
            rows = [
                [*map(_end, own[:2]), "stable" if own.is_stable else "not stable"]
                for own in self.stretches
            ]
            blocks.append(
                Grid((("from ", name), "to", "the state is"), rows, ("Stability along ", name, "."))
            )
            blocks.append(
                Paragraph(
                    "These ranges are certified. The exact condition is a long sum, which the "
                    "JSON format gives as condition."
                )
            )
        else:
            blocks.append(Equation(None, Math(self.condition)))
            if self.fixed_when is not sympy.true:
                blocks.append(Paragraph((*point, *when, ".")))
        # Whether typed formulas in several variables keep their domain is not decided in symbols.
        kinds = getattr(self.model, "kinds", [self.model])
        is_partial = any(type(m) is Map and m.dimension > 1 and m.may_fail() for m in kinds)
        return [
            *blocks,
            *self._remarks(),
            *stated_ranges(self.model.ranges(), is_partial),
            *left_out(self.excluded, symbols_of(self.model)),
        ]
