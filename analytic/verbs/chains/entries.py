"""The entries of a model's chains, which are values of its map f.

Row g of the transmission chain is f at a population of g alone. A value of 0 or 1 must be exact,
because it decides which states can be reached.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from flint import arb, arb_mat, ctx, fmpq_mat

from analytic.algebra import balls
from analytic.algebra.convert import to_fmpq
from analytic.algebra.real import Real
from analytic.errors import InputError, NotApplicable, Undecided
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Symbol
from analytic.models.model import Model
from analytic.models.typed_map import Map
from analytic.proofs.chains.enclosed import Enclosure, check_work
from analytic.proofs.chains.fundamental_matrix import Rows
from analytic.proofs.chains.kernels import Binomials, Chance, Kernel, complement
from analytic.results.chains.markov import check_symbolic_states, kernel_of
from analytic.systems.expansion import Expansion, rational_map
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import curve_of

if TYPE_CHECKING:
    from analytic.proofs.chains.formulas import Formulas
    from analytic.systems.simplex.maps import MatrixMap

#: One evaluation at this many bits serves every step of a chain at the default digits.
_BITS = 256
#: Entries are exact up to about this length, and up to this length of all of them together.
_EXACT_BITS, _EXACT_TOTAL = 14_000, 200_000_000
_LEAST_PRECISION = 288
#: Past this K the sums for fresh teachers, which skip negligible terms, are the cheaper ones.
_MAX_ONE_TEACHER = 10_000


def is_symbolic(model: Description) -> bool:
    return bool(model.free) or getattr(model.sole_learner, "K", 1) is None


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

    if not isinstance(getattr(model.sole_learner, "K", 1), int):
        from analytic.formulas.closed import closed_form

        f, x = closed_form(model), sympy.Symbol("x")
        return [_without_cases(f.subs(x, sympy.Rational(share))) for share in shares]
    exact = rational_map(model)
    field = FunctionField(list(map(sympy.Symbol, ("x", *model.free))))
    parts = exact.top, exact.bottom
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


def teaching_kernel(model: Description) -> Kernel | Formulas:
    if model.dimension == 1:
        return _of_two(model)
    if isinstance(model, Map):
        return _of_formulas(model)
    assert isinstance(model, Model)
    model.finite_K()
    if model.free:
        return _of_symbols(model)
    return _TeachingKernel(model)


def _of_formulas(model: Map) -> Kernel | Formulas:
    if not model.simplex:
        raise NotApplicable(
            "the transmission chain",
            "the variables of this map are not the shares of grammars",
            "a map of one variable, or one with simplex=true",
        )
    if not (model.is_algebraic and model.is_rational):
        raise InputError(
            f"{model} has a function or an irrational value, and a chain of several grammars "
            "needs ratios of polynomials. Use decimals."
        )
    formulas, names = list(map(model.resolve, model.formulas)), model.variables
    corners = ({name: ONE if name == own else ZERO for name in names} for own in names)
    return kernel_of([[formula.substitute(at) for formula in formulas] for at in corners])


def _of_two(model: Description) -> Kernel | Formulas:
    # Where all speak alike, the number of teachers makes no difference, and one is the cheapest.
    ends, K = (Fraction(1), Fraction(0)), getattr(model.sole_learner, "K", 0)
    alone = model.subs(teachers=1) if isinstance(model, Model) else model
    if K is None or K > _MAX_ONE_TEACHER:
        # Fresh teachers may bring data that a learner who assumes no noise cannot explain.
        with suppress(InputError):
            alone = model.subs(teachers=None)
    if is_symbolic(model):
        from analytic.proofs.chains.formulas import written

        return written([[f, 1 - f] for f in formulas_at(alone, ends)])
    chances = chances_at(alone, ends, (1, _EXACT_BITS))
    # Two states are a population of one, counted by its speakers of the second grammar.
    return Binomials(tuple(map(complement, chances)))


def _of_symbols(model: Model) -> Kernel | Formulas:
    import sympy

    from analytic.proofs.chains.formulas import written
    from analytic.proofs.chains.rational_functions import FunctionField

    check_symbolic_states(len(model.grammars), "Give the parameters values.")
    # With one teacher f is linear in the shares, so one expansion holds every row.
    shares = [Symbol(f"#{grammar}") for grammar in range(len(model.grammars))]
    names = (*model.free, *(share.name for share in shares))
    after = Expansion(model.subs(teachers=1), names).at(shares)
    field, rows = FunctionField(list(map(sympy.Symbol, names))), []
    known: dict[str, Any] = {}
    for share in shares:
        tops = [each.top.derivative(names.index(share.name)) for each in after]
        for top in tops:
            if str(top) not in known:
                known[str(top)] = field.write(top, after[0].bottom)
        rows.append([known[str(top)] for top in tops])
    return written(rows)


@dataclass(frozen=True)
class _TeachingKernel(Kernel):
    """The matrix for many grammars, which is their map with one teacher."""

    model: Model

    @cached_property
    def _map(self) -> MatrixMap:
        from analytic.systems.simplex.building import matrix_of

        return matrix_of(self.model)

    @cached_property
    def exact(self) -> fmpq_mat | None:
        size, rows = self._map.size, []
        for grammar in range(size):
            row = self._map.exact_row(grammar, min(_EXACT_BITS, _EXACT_TOTAL // size**2))
            if row is None:
                return None
            rows.append(row)
        return fmpq_mat(rows)

    def balls(self) -> Rows:
        if self.exact is not None:
            return arb_mat(self.exact).tolist()
        have, rows = vars(self).get("_best", (0, ()))
        if have < ctx.prec:
            have, rule = max(ctx.prec, _LEAST_PRECISION), self._map
            what = f"{self.model}, with {rule.size:,} grammars,"
            check_work(rule.size * rule.row_cost, have, what, "Use a smaller K or fewer grammars.")
            with balls.precision(have + self.model.finite_K().bit_length()):
                rows = [rule.row(grammar, arb(1)) for grammar in range(rule.size)]
            vars(self)["_best"] = have, rows
        return rows  # type: ignore[no-any-return]
