"""`stability`: the condition under which a share is a stable fixed point."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy

from analytic.document import Block, Document, Equation, Math, Paragraph
from analytic.errors import InputError, Undecided, quoted, suggestion
from analytic.models.description import Description, checked_model
from analytic.models.expression import ONE, ZERO, Algebraic, Expr, Number
from analytic.models.model import Model
from analytic.models.parse import expression
from analytic.proofs.claims.cases import Cases, in_time
from analytic.proofs.claims.quantities import Quantities
from analytic.proofs.claims.substitution import census_of, holds_at
from analytic.results.domains import domain_fields, stated_ranges
from analytic.results.fixed_points import share_symbol
from analytic.results.result import Result
from analytic.results.verdict import Exclusion
from analytic.signs.families import Family
from analytic.signs.sign_oracle import Probe
from analytic.signs.symbolic_maps import Shape, Smooth, bernstein, is_share
from analytic.signs.syntax import Compound, Property, Undefined, Unsettled
from analytic.signs.terms import Unknown
from analytic.systems.line.curves import require_two_languages

#: Up to this K the expanded map gives the plainer condition, away from the ends of [0, 1].
_EXPANDED_K = 12


@dataclass(frozen=True, repr=False)
class Condition(Result):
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
            "excluded": [exclusion.fields() for exclusion in self.excluded],
        }

    def document(self) -> Document:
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
        blocks += [exclusion.paragraph() for exclusion in self.excluded]
        return Document(blocks, self.model.latex_names())


def stability(model: Description, at: Any) -> Condition:
    """The condition on the symbolic parameters under which |f'| < 1 at the fixed point `at`.

    `at` is a number or an expression in the parameters. K may be left out where f and f' have a
    closed form there.

    >>> from analytic import Batch
    >>> stability(Batch(a=1), at=1)
    b > 1 - 1/K
    <BLANKLINE>
    Ranges: 0 <= b <= 1; any whole K >= 1.
    """
    require_two_languages(checked_model(model), "stability")
    share = _share(model, at)
    if not model.free and not (isinstance(model, Model) and model.K is None):
        return _of_numbers(model, share)
    return Condition(model, share, *in_time(model, lambda: _derived(model, share)))


def _share(model: Description, at: Any) -> Expr:
    share = expression(at)
    has_K = isinstance(model, Model) and not isinstance(model.K, float)
    known = [*model.parameters, *["K"] * has_K]
    for name in sorted(share.names - set(known)):
        raise InputError(
            f"at={quoted(share)} holds {name}, which is no parameter of {model.name}. "
            + (suggestion(name, known) if known else "Use a number.")
        )
    if isinstance(value := model.resolve(share), Number | Algebraic) and not 0 <= value.value <= 1:
        raise InputError(f"at={value} is outside [0, 1]. Use a share from 0 to 1.")
    return share


def _of_numbers(model: Description, share: Expr) -> Condition:
    value = model.resolve(share)
    if model.is_rational and isinstance(value, Number):
        always, none = Compound("and", ()), dict[str, Fraction]()
        try:
            answers = [
                holds_at(model, none, Property(value, p), always) for p in ("stable", "fixed")
            ]
        except Undefined as reason:
            raise InputError(str(reason)) from None
        except Unsettled as reason:
            raise Undecided(f"{reason}.") from None
    else:
        from analytic.verbs.fixed_points import fixed_points

        points, number = fixed_points(model), getattr(value, "value", None)
        if number is None:
            model.number(share)
        census_of(points)  # Raises `Undecided` unless the list can be relied on.
        found = [point for point in points if point.value == number]
        answers = [any(p.stability == "stable" for p in found), bool(found) or points.continuum]
    stable, fixed = (sympy.true if answer else sympy.false for answer in answers)
    return Condition(model, share, stable, fixed)


def _derived(model: Description, share: Expr) -> tuple[Any, Any, tuple[Exclusion, ...]]:
    def program(probe: Probe, shape: Shape) -> bool | None:
        """Whether it is stable, or None if it is not fixed."""
        if _hangs_on_unknown(probe, shape, share):
            raise Unsettled("the map has no closed form in K there")
        return shape.has(probe, "stable", share) if shape.has(probe, "fixed", share) else None

    K = getattr(model, "K", None)
    is_short = isinstance(K, int) and (model.resolve(share) in (ZERO, ONE) or K > _EXPANDED_K)
    for closed in (True, False) if is_short else (False,):
        try:
            cases = Cases(Family(model, closed), Quantities(model), program)
            fixed_when = cases.condition(lambda stable: stable is not None)
            return cases.condition(lambda stable: stable), fixed_when, cases.excluded
        except Unsettled as error:
            reason = str(error)
    remedy = "K a value, as in K=10" if isinstance(model, Model) and K is None else "more values"
    raise InputError(
        f"no condition can be written for {model} at {share}: {reason}. Give {remedy}."
    )


def _hangs_on_unknown(probe: Probe, shape: Shape, share: Expr) -> bool:
    """Whether chances that have no closed form in K decide if `share` is fixed.

    They are the map's value, or its Bernstein coefficients, and the map rises with each.
    """
    if not is_share(probe, share) or share in (ZERO, ONE):
        return False
    chances = shape.arguments if isinstance(shape, Smooth) else (shape.value(probe, share),)
    if not any(isinstance(chance, Unknown) for chance in chances):
        return False
    low, high = (
        bernstein([end if isinstance(c, Unknown) else c for c in chances]).value(probe, share)
        for end in (ZERO, ONE)
    )
    return probe.sign(share - low) > 0 and probe.sign(high - share) > 0
