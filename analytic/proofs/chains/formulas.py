"""Chains whose entries are formulas.

The classes are those of the entries that are not identically zero, so the answers hold wherever
those entries are positive. There every pivot of an elimination is positive too.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import sympy

from analytic.algebra.convert import FieldsOnly
from analytic.errors import LimitError
from analytic.models.description import NeedsNumbers
from analytic.proofs.chains.exact import Absorption
from analytic.proofs.chains.graph import States, mask_of
from analytic.proofs.chains.kernels import Entries
from analytic.proofs.chains.rational_functions import FieldElement, FunctionField, too_long

#: The most states for which a characteristic polynomial is taken in symbols.
MAX_SPECTRAL_STATES = 8

Table = tuple[tuple[Any, ...], ...]
Elements = list[list[FieldElement]]


@dataclass(frozen=True)
class Formulas(FieldsOnly):
    """A transition matrix of SymPy entries. One that is identically zero is written 0."""

    rows: Table
    #: What the symbols satisfy in any case, such as shares that sum to 1.
    given: Any = sympy.true

    @cached_property
    def support(self) -> tuple[int, ...]:
        return tuple(mask_of(entry != 0 for entry in row) for row in self.rows)

    @cached_property
    def condition(self) -> Any:
        entries = {entry for row in self.rows for entry in row if entry.free_symbols}
        return sympy.And(self.given, *(sympy.Gt(entry, 0, evaluate=False) for entry in entries))

    def stopped(self, stops: Sequence[int]) -> Formulas:
        identity = sympy.eye(len(self.rows)).tolist()
        rows = (identity[i] if i in stops else row for i, row in enumerate(self.rows))
        return Formulas(tuple(map(tuple, rows)), self.given)

    def ratios(self) -> tuple[FunctionField, Elements]:
        """The entries in a field of their own. The diagonal is what each row leaves over."""
        moves = [
            [e if i != j else sympy.S.Zero for j, e in enumerate(r)]
            for i, r in enumerate(self.rows)
        ]
        field = FunctionField.of(entry for row in moves for entry in row)
        rows = [[field.read(entry) for entry in row] for row in moves]
        for state, row in enumerate(rows):
            row[state] = field.number(1) - field.total(row)
        return field, rows

    def stationary(self, members: States) -> list[Any]:
        (field, rows), (home, *others) = self.ratios(), members
        inflow = [[rows[j][i] for j in others] for i in others]
        solved = _solve(field, inflow, [[rows[home][i]] for i in others])
        visits = [field.number(1), *(row[0] for row in solved)]
        total = field.total(visits)
        return [(count / total).written() for count in visits]

    def absorption(self, transient: States, classes: Sequence[States]) -> Absorption:
        field, rows = self.ratios()
        inner = [[rows[i][j] for j in transient] for i in transient]
        entering = [[field.total(rows[i][j] for j in c) for c in classes] for i in transient]
        ends = _solve(field, inner, entering)
        return Absorption.solved(ends, _solve(field, inner, ends), FieldElement.written)

    def power(self, steps: int) -> Table:
        field, rows = self.ratios()
        result = identity(field, len(rows))
        for digit in f"{steps:b}":
            result = product(field, result, result)
            result = product(field, result, rows) if digit == "1" else result
        return tuple(tuple(entry.written() for entry in row) for row in result)

    def factors(self) -> tuple[Any, list[tuple[Any, int]]]:
        """A variable, and the characteristic polynomial's irreducible factors in it."""
        size = len(self.rows)
        if size > MAX_SPECTRAL_STATES:
            raise too_long()
        if any(entry.has(sympy.Sum, sympy.Piecewise) for row in self.rows for entry in row):
            raise NeedsNumbers(
                "the eigenvalues have no single form, as the entries are sums or jump. "
                "Give the symbols values."
            )
        # Faddeev and LeVerrier's recurrence.
        field, rows = self.ratios()
        coefficients, running = [field.number(1)], identity(field, size)
        for step in range(1, size + 1):
            running = product(field, rows, running)
            trace = field.total(running[i][i] for i in range(size))
            coefficients.append(trace / field.number(-step))
            for i in range(size):
                running[i][i] += coefficients[-1]
        variable = sympy.Dummy("t")
        wider = FunctionField([variable, *field.symbols])
        terms = (
            wider.adopted(c) * wider.read(variable ** (size - k))
            for k, c in enumerate(coefficients)
        )
        parts = wider.total(terms).top.factor()[1]
        return variable, [(wider.write(p, p**0), int(n)) for p, n in parts if p.degrees()[0]]

    def second_eigenvalue(self) -> Any:
        """The second eigenvalue of a chain that has one recurrent class and no period."""
        if len(self.rows) == 2:
            leaving = self.rows[0][1] + self.rows[1][0]
            try:
                return min(1 - leaving, 1 - tidy(leaving), tidy(1 - leaving), key=sympy.count_ops)
            except LimitError:
                return 1 - leaving
        variable, factors = self.factors()
        roots = [roots_of(factor, variable) for factor, _ in factors]
        if not all(roots):
            raise NeedsNumbers(
                "the eigenvalues have no closed form in square roots. Give the symbols values."
            )
        if len(self.rows) == 3 and any(row[i] == 1 for i, row in enumerate(self.rows)):
            # A quadratic factor is then that of the two other states, whose trace is not negative.
            roots = [pair[:1] for pair in roots]
        outer = [_outer(*pair) for pair in roots if pair != [1]]
        plain = [pair[0] for pair in roots if len(pair) == 1]
        outer = [
            w
            for w in outer
            if w not in plain or not any(_is_below(w, v) for v in outer if v in plain)
        ]
        cases = [
            (value, sympy.And(*(_beats(value, other) for other in outer[place + 1 :])))
            for place, value in enumerate(outer)
        ]
        return sympy.Piecewise(*cases)


@dataclass(frozen=True, eq=False)
class EigenFormula:
    """An eigenvalue in symbols. It has the parts that an `Eigenvalue` has, for real values of the
    symbols, and otherwise acts as the SymPy `expression`."""

    expression: Any

    @property
    def real(self) -> Any:
        return self.expression if self._is_real else sympy.re(self.expression, evaluate=False)

    @property
    def imaginary(self) -> Any:
        return sympy.S.Zero if self._is_real else sympy.im(self.expression, evaluate=False)

    @property
    def modulus(self) -> Any:
        return sympy.Abs(self.expression, evaluate=self.expression.is_number)

    @property
    def _is_real(self) -> bool:
        has_roots = any(
            power.exp.is_Rational and power.exp.q > 1 for power in self.expression.atoms(sympy.Pow)
        )
        return not has_roots and not self.expression.has(sympy.I)

    def _sympy_(self) -> Any:
        return self.expression

    def _latex(self, printer: Any) -> Any:
        return printer.doprint(self.expression)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "expression":
            raise AttributeError(name)
        return getattr(self.expression, name)


def _passed_on(name: str) -> Any:
    return lambda self, *others: getattr(self.expression, name)(*others)


# Python looks operators up on the class, where `__getattr__` does not reach.
_ARITHMETIC = ("add", "sub", "mul", "truediv", "pow", "radd", "rsub", "rmul", "rtruediv", "rpow")
_COMPARISONS = ("eq", "lt", "le", "gt", "ge", "hash")
for _name in (*_ARITHMETIC, *_COMPARISONS, "neg", "abs", "float", "complex", "str", "repr"):
    setattr(EigenFormula, f"__{_name}__", _passed_on(f"__{_name}__"))


def written(rows: Sequence[Sequence[Any]], shares: Sequence[Any] = ()) -> Formulas | Entries:
    """A kernel from any stochastic formulas, each in the shortest form at hand."""
    table = []
    for state, row in enumerate(rows):
        line = [_shortest(entry) for entry in row]
        rest = 1 - sympy.Add(*line[:state], *line[state + 1 :])
        if sympy.count_ops(rest) <= sympy.count_ops(line[state]) + (
            2 if line[state].is_Add else -4
        ):
            line[state] = rest
        table.append(tuple(line))
    return _kernel(table, sympy.Eq(sympy.Add(*shares), 1) if shares else sympy.true)


def binomials(chances: Sequence[Any]) -> Formulas | Entries:
    """The matrix of a population, from f at each of its shares."""
    size = len(chances) - 1
    pairs = [(_shortest(chance), _shortest(1 - chance)) for chance in chances]
    counts = range(size + 1)
    return _kernel(
        [[math.comb(size, j) * f**j * g ** (size - j) for j in counts] for f, g in pairs]
    )


def _kernel(rows: Sequence[Sequence[Any]], given: Any = sympy.true) -> Formulas | Entries:
    if all(entry.is_Rational for row in rows for entry in row):
        return Entries(tuple(tuple(Fraction(e.p, e.q) for e in row) for row in rows))
    return Formulas(tuple(map(tuple, rows)), given)


@lru_cache(maxsize=1024)
def _shortest(entry: Any) -> Any:
    return entry if entry.is_Atom else min(tidy(entry), entry, key=sympy.count_ops)


def _outer(first: Any, second: Any = None) -> Any:
    """Of (s ± √d)/2, the root of greater modulus, or the upper one of two conjugates."""
    if second is None:
        return first
    is_first = (sympy.factor(first + second) >= 0) | (sympy.factor((first - second) ** 2) < 0)
    return sympy.Piecewise((first, is_first), (second, True))


def _is_below(value: Any, other: Any) -> bool:
    """Whether `value` is c·other^n with |c| < 1 and n >= 1, and is another eigenvalue.

    No eigenvalue has a modulus above 1, so `value` then has the smaller one, unless both are 0.
    """
    if value == other or other == 0:
        return False
    field = FunctionField.of([value, other])
    ratio, divisor = field.read(value), field.read(other)
    for _ in range(MAX_SPECTRAL_STATES):
        try:
            ratio = ratio / divisor
        except LimitError:
            break
        if ratio.top.is_constant() and ratio.bottom.is_constant():
            return bool(abs(ratio.written()) < 1)
    return False


def _beats(value: Any, other: Any) -> Any:
    """The condition that `value` has the greater modulus, or the same one and is further right.

    Of two numbers with one modulus, the one further right is the one further from -1.
    """
    sizes, distances = (
        [sympy.Abs(shift + v, evaluate=v.is_number) for v in (value, other)] for shift in (0, 1)
    )
    return sympy.Gt(*sizes) | (sympy.Eq(*sizes, evaluate=False) & sympy.Ge(*distances))


def roots_of(factor: Any, variable: Any) -> list[Any]:
    """The roots of a linear or quadratic factor, the one with +√ first. None of a higher one."""
    polynomial = sympy.Poly(factor, variable, domain=sympy.EX)
    if polynomial.degree() > 2:
        return []
    lead, *rest = polynomial.all_coeffs()
    if len(rest) == 1:
        return [tidy(-rest[0] / lead)]
    middle = tidy(-rest[0] / (2 * lead))
    offset = sympy.sqrt(tidy(middle**2 - rest[1] / lead))
    return [middle + offset, middle - offset]


def tidy(expression: Any) -> Any:
    """The expression in lowest terms, and in factors."""
    return FunctionField.of([expression]).read(expression).written()


def identity(field: FunctionField, size: int) -> Elements:
    return [[field.number(int(i == j)) for j in range(size)] for i in range(size)]


def product(field: FunctionField, left: Elements, right: Elements) -> Elements:
    columns = list(zip(*right, strict=True))
    return [
        [field.total(a * b for a, b in zip(row, c, strict=True) if a and b) for c in columns]
        for row in left
    ]


def _solve(field: FunctionField, inner: Elements, sides: Elements) -> Elements:
    """(I - inner)^-1 · sides, by Gauss-Jordan elimination."""
    size = len(inner)
    rows = [
        [*(one - entry for one, entry in zip(unit, row, strict=True)), *side]
        for unit, row, side in zip(identity(field, size), inner, sides, strict=True)
    ]
    for place in range(size):
        pivot = rows[place] = [entry / rows[place][place] for entry in rows[place]]
        for index, row in enumerate(rows):
            if index != place and row[place]:
                rows[index] = [
                    a - row[place] * b if b else a for a, b in zip(row, pivot, strict=True)
                ]
    return [row[size:] for row in rows]
