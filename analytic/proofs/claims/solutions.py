"""Conditions on symbolic parameters: for each fixed point to exist, and for a share to be stable.

The fixed points are the roots in [0, 1] of the factors of f(x) - x. A factor of degree 1 or 2 in x
has roots in closed form, and the signs of its coefficients and of its discriminant D tell which of
them lie in [0, 1]. A factor of higher degree is given as an equation.
"""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_poly

from analytic.algebra.bernstein import to_bernstein
from analytic.algebra.convert import to_fmpq
from analytic.algebra.polynomials import coefficients, irreducible_factors
from analytic.errors import InputError
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Expr
from analytic.models.ranges import is_bounded
from analytic.proofs.claims.bounds import Conditions, Program, conditions
from analytic.proofs.claims.cases import Cases, Proposer, Quantities
from analytic.proofs.claims.exclusions import Exclusion
from analytic.proofs.claims.stability import StateShapes
from analytic.signs.families import EXPANDED_K, Shapes
from analytic.signs.sign_oracle import Probe, whole_K
from analytic.signs.symbolic_maps import Shape, Smooth, bernstein, is_share
from analytic.signs.syntax import StateTerm, Unsettled
from analytic.signs.terms import Applied, Unknown

#: The most Bernstein coefficients that are worked out to show that an equation has no root.
_MOST_COEFFICIENTS = 5_000


@dataclass(frozen=True)
class Solution:
    """Exactly where `condition` holds, `value` is a fixed point in [0, 1]. With no closed form,
    `value` is None and the fixed points are the roots in [0, 1] of `polynomial`."""

    value: Any
    condition: Any
    #: An expression in the share that vanishes at these fixed points.
    polynomial: Any

    def _repr_latex_(self) -> str:
        root = rf"\text{{roots in }} [0, 1] \text{{ of }} {sympy.latex(self.polynomial)}"
        when = rf" \quad \text{{if }} {sympy.latex(self.condition)}" * (
            self.condition != sympy.true
        )
        return f"${root if self.value is None else sympy.latex(self.value)}{when}$"


class _Root(NamedTuple):
    """A root of the factor with this name. Of Ax² + Bx + C it is (-B + branch·√D)/(2A)."""

    factor: str
    branch: int


class _Spellings(NamedTuple):
    """Whether a root can be written as above, and as 2C/(-B - branch·√D), which holds at A = 0."""

    usual: bool = True
    inverted: bool = True


#: The roots in [0, 1], or None on a continuum.
_Found = dict[_Root, _Spellings] | None


class Solver:
    """Finds the fixed points on every cell, and then writes each with its condition."""

    def __init__(self, model: Description, propose: Proposer) -> None:
        self._propose = propose
        self.model, self.quantities = model, Quantities(model)
        self._shapes = Shapes(model)
        self.factors: dict[str, fmpq_mpoly] = {}
        self._known: dict[Hashable, tuple[list[Expr], list[tuple[str, list[Expr]]]]] = {}

    def solved(self) -> tuple[tuple[Solution, ...], Any, tuple[Exclusion, ...]]:
        """The solutions, the condition for every share to be fixed, and what is left out."""
        cases = Cases(self.model, self.quantities, self._found, self._propose)
        roots = dict.fromkeys(root for _, found in cases.rows for root in found or ())
        order = sorted(roots, key=lambda r: (self.factors[r.factor].degrees()[0], len(r.factor), r))
        found = (s for root in order for s in self._solutions(cases, root))
        ranges = {self.model.variable: (0, 1)} | {
            name: ends for name, ends in self.model.free.items() if is_bounded(ends)
        }
        solutions = tuple(
            _specialised(s)
            for s in found
            if s.value is not None or not _is_rootless(s.polynomial, ranges)
        )
        return solutions, cases.condition(lambda found: found is None), cases.excluded

    def _found(self, probe: Probe) -> _Found:
        found: dict[_Root, _Spellings] = {}
        for term in self._shapes.shape(probe).equations(probe):
            content, factors = self._factored(term)
            if not all(map(probe.sign, content)):
                return None
            for name, row in factors:
                if not any(map(probe.sign, sorted(row, key=_length))):
                    return None
                found |= {_Root(name, b): forms for b, forms in _inside(probe, row)}
        return found

    def _factored(self, term: Expr) -> tuple[list[Expr], list[tuple[str, list[Expr]]]]:
        """The factors without x, and the coefficients of those with it."""
        if term not in self._known:
            top, as_term = self.quantities.ratio(term).top, self.quantities.term
            if not self.quantities.is_known(top):
                raise Unsettled("the map has no short form in K")
            factors = irreducible_factors([top]) if top else [top]
            with_x = {str(f): f for f in factors if f.degrees()[0] > 0}
            rows = {name: coefficients(factor, 0) for name, factor in with_x.items()}
            self.factors |= with_x
            self._known[term] = (
                [as_term(f) for f in factors if f.degrees()[0] <= 0],
                [(name, list(map(as_term, row))) for name, row in rows.items()],
            )
        return self._known[term]

    def _solutions(self, cases: Cases[_Found], root: _Root) -> Iterator[Solution]:
        write, factor = self.quantities, self.factors[root.factor]
        row, share = coefficients(factor, 0), sympy.Symbol(self.model.variable)
        polynomial = sympy.Add(*(write.product(c) * share**k for k, c in enumerate(row)))

        def when(usual: bool | None = None) -> Any:
            def holds(found: _Found) -> bool | None:
                if found is None:
                    # A formula may be 0/0 on a continuum. A number or an equation does no harm.
                    return None if len(row) > 3 or all(c.is_constant() for c in row) else False
                return root in found and usual in (None, found[root].usual)

            return cases.condition(holds)

        if len(row) != 3:
            yield Solution(
                write.quotient(-row[0], row[1]) if len(row) == 2 else None, when(), polynomial
            )
            return
        C, B, A = row
        forms = [found[root] for _, found in cases.rows if found and root in found]
        if not all(form.usual for form in forms) and all(form.inverted for form in forms):
            bottom, top = write.surd(row, 2 * C, -root.branch)
            yield Solution(top / bottom, when(), polynomial)
            return
        if any(form.usual for form in forms):
            top, bottom = write.surd(row, 2 * A, root.branch)
            yield Solution(top / bottom, when(True), polynomial)
        if not all(form.usual for form in forms):
            yield Solution(write.quotient(-C, B), when(False), polynomial)


def _specialised(solution: Solution) -> Solution:
    """The solution with the values that its condition gives to parameters put in."""
    given = {
        part.lhs: part.rhs
        for part in sympy.And.make_args(solution.condition)
        if isinstance(part, sympy.Eq) and part.lhs.is_Symbol and part.rhs.is_Rational
    }
    if solution.value is None or not given.keys() & solution.value.free_symbols:
        return solution
    value = solution.value.xreplace(given)
    if value.has(sympy.nan, sympy.zoo):
        return solution
    return replace(solution, value=min(value, sympy.factor(value), key=sympy.count_ops))


def _is_rootless(polynomial: Any, ranges: Mapping[str, Any]) -> bool:
    """Whether its Bernstein coefficients on the ranges show that it is never 0 there."""
    symbols = sorted(polynomial.free_symbols, key=str)
    if not all(s.name in ranges for s in symbols) or not polynomial.is_polynomial(*symbols):
        return False
    expanded = sympy.Poly(polynomial, *symbols)
    degrees = expanded.degree_list()
    if math.prod(n + 1 for n in degrees) > _MOST_COEFFICIENTS:
        return False
    if not all(c.is_Rational for c in expanded.coeffs()):
        return False
    terms = {powers: fmpq(c.p, c.q) for powers, c in expanded.terms()}
    for symbol, n in zip(symbols, degrees, strict=True):
        low, high = (to_fmpq(end) for end in ranges[symbol.name])
        lines: dict[tuple[int, ...], list[fmpq]] = {}
        for (power, *others), c in terms.items():
            lines.setdefault(tuple(others), [fmpq(0)] * (n + 1))[power] = c
        # The converted axis goes last, and so the next one comes first.
        terms = {
            (*others, k): c
            for others, line in lines.items()
            for k, c in enumerate(to_bernstein(fmpq_poly(line)(fmpq_poly([low, high - low])), n))
        }
    return all(c > 0 for c in terms.values()) or all(c < 0 for c in terms.values())


def _length(term: Expr) -> int:
    return len(term.polynomial) if isinstance(term, Applied) else 1


def _inside(probe: Probe, row: Sequence[Expr]) -> Iterator[tuple[int, _Spellings]]:
    """The branches that lie in [0, 1], of a polynomial that is not zero at the probe."""
    if len(row) != 3:
        if len(row) > 3 or (probe.sign(row[1]) and is_share(probe, -row[0] / row[1])):
            yield 0, _Spellings()
        return
    # At the root of each branch, the slope has the sign of that branch.
    C, B, A = row
    start, end = probe.sign(C), probe.sign(A + B + C)
    if start * end < 0:
        yield end, _Spellings(usual=bool(probe.sign(A)))
    elif start * end:
        dips = probe.sign(B) == -start == -probe.sign(2 * A + B)
        if dips and probe.sign(B * B - 4 * A * C) >= 0:
            yield from ((branch, _Spellings()) for branch in (-1, 1))
    else:
        # One root is an end, where the slope is B or 2A + B. The other is -B/A or C/A.
        slope, other = (2 * A + B, C) if start else (B, -B)
        branch, is_curved = probe.sign(slope), bool(probe.sign(A))
        for own in (branch,) if branch else (-1, 1):
            yield own, _Spellings(is_curved, inverted=bool(start or branch))
        if branch and is_curved and is_share(probe, other / A):
            yield -branch, _Spellings(inverted=bool(start))


def stable_when(
    model: Description, share: Expr, propose: Proposer, name: str | None = None
) -> Conditions:
    """The conditions for a share, or a whole state, to be stable and to be fixed, solved for `name`
    if it is given."""
    state = share.parts if isinstance(share, StateTerm) else [share]

    def program(closed: bool) -> Program:
        if isinstance(share, StateTerm):
            states = StateShapes(model, closed)
            return lambda probe: states.at(probe, share)(probe)
        shapes = Shapes(model, closed)

        def is_stable(probe: Probe) -> bool | None:
            if _hangs_on_unknown(probe, shape := shapes.shape(probe), share):
                raise Unsettled("the map has no closed form in K there")
            return shape.has(probe, "stable", share) if shape.has(probe, "fixed", share) else None

        return is_stable

    K = whole_K(model)
    # Away from the ends of [0, 1], a small K gives the plainer condition when multiplied out.
    is_end = all(model.resolve(share) in (ZERO, ONE) for share in state)
    is_short = K is not None and len(model.grammars) == 2 and (is_end or K > EXPANDED_K)
    for closed in (True, False) if is_short else (False,):
        try:
            return conditions(model, program(closed), propose, name)
        except Unsettled as error:
            reason = str(error)
    remedy = "K a value, as in K=10" if model.has_open_K else "more values"
    where = "that state" if state[1:] else state[0]
    raise InputError(
        f"no condition can be written for {model} at {where}: {reason}. Give {remedy}."
    )


def _hangs_on_unknown(probe: Probe, shape: Shape, share: Expr) -> bool:
    """Whether chances that have no closed form in K decide if `share` is fixed.

    They are the map's value, or its Bernstein coefficients, and the map rises with each.
    """
    if not is_share(probe, share) or share in (ZERO, ONE):
        return False
    shape, heard = shape.learning(share)
    chances = shape.arguments if isinstance(shape, Smooth) else (shape.value(probe, heard),)
    if not any(isinstance(chance, Unknown) for chance in chances):
        return False
    low, high = (
        bernstein([end if isinstance(c, Unknown) else c for c in chances]).value(probe, heard)
        for end in (ZERO, ONE)
    )
    return probe.sign(share - low) > 0 and probe.sign(high - share) > 0
