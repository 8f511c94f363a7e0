"""Writing the condition for stability, if wished as bounds on one parameter s.

A·s + B has the sign of A·(s - r), with r = -B/A. A·s² + B·s + C has the sign of A·(s - r)·(s - r'),
where its discriminant is not negative, and if its slope keeps one sign then one root decides. The
sign oracle tells which signs A, the discriminant and the slope take where the state is fixed.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from operator import truediv
from typing import Any, NamedTuple

import sympy
from flint import fmpq_mpoly

from analytic.algebra.convert import in_one_variable
from analytic.algebra.intervals import finite_ends
from analytic.algebra.polynomials import coefficients, variables
from analytic.algebra.roots import real_roots
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.proofs.claims.cases import RELATIONS, Cases, Proposer, Quantities
from analytic.proofs.claims.exclusions import Exclusion
from analytic.signs.sign_oracle import Probe
from analytic.signs.syntax import Undefined

#: Whether a state is stable, or None if it is not fixed.
Program = Callable[[Probe], bool | None]
_Outcome = tuple[bool | None, tuple[int, ...]]


@dataclass(frozen=True, repr=False)
class Conditions:
    """A state is fixed exactly where `fixed_when` holds, and is then stable exactly where
    `condition` holds. Both are SymPy conditions."""

    condition: Any
    fixed_when: Any
    #: Where the model is undefined, and the conditions say nothing.
    excluded: tuple[Exclusion, ...] = ()
    #: Where a bound divides by zero, and the condition that holds there instead.
    except_when: Any = sympy.false
    condition_there: Any = None
    #: Whether the parameter that was asked for stands alone wherever it occurs.
    is_solved: bool = True


class StableRange(NamedTuple):
    """A closed range of the only symbol, with no upper end if that is None."""

    low: Fraction
    high: Fraction | None
    is_stable: bool


def conditions(
    model: Description, program: Program, propose: Proposer, name: str | None = None
) -> Conditions:
    """The conditions for the program's state to be stable and fixed, solved for `name` if given."""
    write = Quantities(model)
    cases = Cases(model, write, program, propose)
    fixed_when = cases.condition(lambda stable: stable is not None)
    formula = cases.formula(lambda stable: stable)
    if name is None:
        return Conditions(cases.written(formula), fixed_when, cases.excluded)
    bounds = _Bounds(model, write, name)
    used = (cases.polynomials[k] for group in formula.groups for k, _ in group)
    deciding = {str(p): p for polynomial in used for p in bounds.deciding(polynomial)}
    terms = list(map(write.term, deciding.values()))

    def with_signs(probe: Probe) -> _Outcome:
        # Asked first, a sign of 0 can pin a parameter, and so shorten the program's questions.
        signs = tuple(_sign(probe, term) for term in terms)
        return (stable := program(probe)), () if stable is None else signs

    signed = Cases(model, write, with_signs, propose) if terms else None
    rows = [signs for _, (_, signs) in signed.rows if signs] if signed else []
    bounds.signs = {key: {signs[k] for signs in rows} for k, key in enumerate(deciding)}
    found = Conditions(cases.written(formula, bounds.relation), fixed_when, cases.excluded)
    found = replace(found, is_solved=bounds.is_solved)
    divided = [k for k, key in enumerate(deciding) if key in bounds.divisors]
    if signed is None or all(signs[k] for signs in rows for k in divided):
        return found

    def fails(outcome: _Outcome) -> bool | None:
        return None if outcome[0] is None else not all(outcome[1][k] for k in divided)

    there = signed.condition(lambda outcome: outcome[0] if fails(outcome) else None)
    return replace(found, except_when=signed.condition(fails), condition_there=there)


def _sign(probe: Probe, term: Expr) -> int:
    try:
        return probe.sign(term)
    except Undefined:
        return 0


class _Bounds:
    def __init__(self, model: Description, write: Quantities, name: str) -> None:
        self._write, self._symbol, self._index = write, sympy.Symbol(name), write.index(name)
        self._ends = model.ranges()[name]
        #: The signs that each deciding polynomial takes.
        self.signs: dict[str, set[int]] = {}
        self.divisors: set[str] = set()
        self.is_solved = True

    def _row(self, polynomial: fmpq_mpoly) -> list[fmpq_mpoly]:
        """The coefficients of s. There are none if s is also in a power such as s**K."""
        row = coefficients(polynomial, self._index)
        return [] if any(self._symbol.name in self._write.term(c).names for c in row) else row

    def deciding(self, polynomial: fmpq_mpoly) -> list[fmpq_mpoly]:
        if variables(polynomial) == [self._index] or len(row := self._row(polynomial)) not in (
            2,
            3,
        ):
            return []
        if len(row) == 2:
            return row[1:]
        return [row[2], row[1] ** 2 - 4 * row[2] * row[0], polynomial.derivative(self._index)]

    def relation(self, polynomial: fmpq_mpoly, signs: tuple[int, ...]) -> Any:
        if variables(polynomial) == [self._index]:
            return self._numbers(polynomial, signs)
        row, write = self._row(polynomial), self._write
        taken = [self.signs[str(p)] - {0} for p in self.deciding(polynomial)]
        if not taken or not taken[0] or (taken[1:] and -1 in taken[1]):
            self.is_solved &= len(row) == 1
            return write.relation(polynomial, signs)
        self.divisors.add(str(row[-1]))
        if len(row) == 2:
            roots = dict.fromkeys((-1, 1), write.quotient(-row[0], row[1], upright=True))
        else:
            roots = {side: truediv(*write.surd(row, 2 * row[2], side)) for side in (-1, 1)}
            if len(taken[2]) == 1:
                (side,) = taken[2]
                return self._beside(roots[side], signs, side)

        def given(side: int) -> Any:
            if len(row) == 2:
                return self._beside(roots[side], signs, side)
            return self._between([roots[-side], roots[side]], [side, -side, side], signs)

        if len(taken[0]) == 1:
            return given(*taken[0])
        return sympy.Or(*(write.relation(row[-1], (side,)) & given(side) for side in (-1, 1)))

    def _beside(self, bound: Any, signs: tuple[int, ...], side: int = 1) -> Any:
        mark = RELATIONS[tuple(sorted(sign * side for sign in signs))]
        return sympy.Rel(self._symbol, bound, mark, evaluate=False)

    def _between(self, roots: list[Any], sides: list[int], signs: tuple[int, ...]) -> Any:
        """`roots` ascend, and `sides` are the signs before, between and after them."""
        if len(roots) == 1:
            return self._beside(roots[0], signs, sides[1])
        if signs == (0,):
            return sympy.Or(*(self._beside(root, signs) for root in roots))
        above = (0, 1) if 0 in signs else (1,)
        return sympy.Or(
            *(
                sympy.And(*(self._beside(r, above, s) for r, s in ends if r is not None))
                for side, pair in zip(sides, pairwise([None, *roots, None]), strict=True)
                if side in signs and (ends := zip(pair, (1, -1), strict=True))
            )
        )

    def _numbers(self, polynomial: fmpq_mpoly, signs: tuple[int, ...]) -> Any:
        """An irreducible polynomial in s alone changes its sign at each of its real roots."""
        line, (low, high) = in_one_variable(polynomial), finite_ends(self._ends)
        roots = [root for root, _ in real_roots(line, low)]
        inside = [root.to_sympy() for root in roots if high is None or root <= high]
        last = (1 if line.leading_coefficient() > 0 else -1) * (-1) ** (len(roots) - len(inside))
        sides = [last * (-1) ** k for k in range(len(inside), -1, -1)]
        return self._between(inside, sides, signs)
