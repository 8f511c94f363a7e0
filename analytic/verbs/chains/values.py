"""The values of a two-grammar map, as the entries of a chain need them.

A value of 0 or 1 must be exact, because it decides which states can be reached.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import ctx

from analytic.algebra.convert import to_fmpq
from analytic.algebra.real import Real
from analytic.errors import Undecided
from analytic.models.description import Description
from analytic.proofs.chains.enclosed import Enclosure
from analytic.proofs.chains.fundamental_matrix import Rows
from analytic.proofs.chains.kernels import Chance
from analytic.systems.expansion import rational_map
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import curve_of

#: One evaluation at this many bits serves every step of a chain at the default digits.
_BITS = 256


def is_symbolic(model: Description) -> bool:
    return bool(model.free) or getattr(model, "K", 1) is None


@dataclass(frozen=True)
class _Value(Enclosure):
    """The values f and 1 - f at one share."""

    curve: Curve
    share: Fraction

    def guard(self, bits: int) -> int:
        return max(0, _BITS - bits)

    def compute(self) -> Rows:
        jet = self.curve.jet(Real(self.share), ctx.prec)
        return [[jet.value, jet.rest]]


def chances_at(
    model: Description, shares: Sequence[Fraction], exact_up_to: tuple[int, int]
) -> list[Chance]:
    """f at each share, for two grammars. It is exact where the curve `fits` these bounds."""
    curve = curve_of(model)
    if isinstance(curve, Curve) and curve.fits(exact_up_to):
        curve = curve.exact or curve
    values: list[Chance] = []
    for share in shares:
        value: Chance | None = curve.known_value(share)
        if value is None:
            assert isinstance(curve, Curve)
            try:
                value = _Value(curve, share).law(0, 30)[0]
            except Undecided:
                # A ball that stays around 0 or 1 leaves open which states can be reached.
                if curve.exact is None:
                    raise
                value = curve.exact.known_value(share)
        values.append(value)
    return values


def formulas_at(model: Description, shares: Sequence[Fraction]) -> list[Any]:
    """f at each share in SymPy, for two grammars."""
    import sympy

    from analytic.proofs.chains.rational_functions import FunctionField

    if not isinstance(getattr(model, "K", 1), int):
        from analytic.formulas.closed import closed_form

        f = closed_form(model)
        return [
            _without_cases(f.subs(sympy.Symbol("x"), sympy.Rational(share))) for share in shares
        ]
    exact = rational_map(model)
    field, parts = (
        FunctionField(list(map(sympy.Symbol, ("x", *model.free)))),
        (exact.top, exact.bottom),
    )
    return [field.write(*(p.subs({0: to_fmpq(share)}) for p in parts)) for share in shares]


def _without_cases(value: Any) -> Any:
    """`value` as one formula, if its special case is only a 0/0 that cancels at this share."""
    import sympy

    from analytic.proofs.chains.formulas import tidy

    match getattr(folded := sympy.piecewise_fold(value), "args", ()):
        case [first, last] if folded.is_Piecewise and last.cond == sympy.true:
            is_special = isinstance(first.cond, sympy.Eq)
            special, general = (first, last) if is_special else (last, first)
            if isinstance(first.cond, sympy.Eq | sympy.Ne):
                formula, gap = tidy(general.expr), first.cond.lhs - first.cond.rhs
                if len(gap.free_symbols) == 1 and gap.diff(*gap.free_symbols).is_Rational:
                    (point,) = sympy.solve(gap, dict=True)
                    if sympy.expand((formula - special.expr).subs(point)) == 0:
                        return formula
    return value
