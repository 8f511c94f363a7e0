"""T^m for a symbolic whole m ≥ 0, where the eigenvalues need no more than square roots.

With the projector E of each eigenvalue λ, T^m = Σ_λ Σ_k binomial(m, k) λ^(m-k) (T - λ)^k E, where k
stays below the multiplicity of λ.
"""

import math
from typing import Any, NamedTuple

import sympy
from flint import fmpq_mat

from analytic.errors import InputError, LimitError
from analytic.proofs.chains.formulas import Formulas, Table, roots_of, tidy
from analytic.proofs.chains.kernels import fractions

MAX_STATES = 16


class ClosedPower(NamedTuple):
    """`matrix` holds where `condition` does. Elsewhere T^m is the identity, or is not given."""

    matrix: Table
    condition: Any = sympy.true
    is_identity_elsewhere: bool = False

    def everywhere(self) -> Table:
        """Each entry with its cases."""

        def cases(entry: Any, stays: bool) -> Any:
            elsewhere = [(int(stays), True)] if self.is_identity_elsewhere else []
            return sympy.Piecewise((entry, self.condition), *elsewhere)

        rows = enumerate(self.matrix)
        return tuple(tuple(cases(e, i == j) for j, e in enumerate(row)) for i, row in rows)


def of_numbers(matrix: fmpq_mat | None, steps: Any) -> ClosedPower:
    if matrix is None or matrix.nrows() > MAX_STATES:
        raise LimitError(
            f"a symbolic power needs exact entries and at most {MAX_STATES} states. "
            "Use a whole number for the power."
        )
    variable = sympy.Dummy("t")
    factors = [
        (sympy.Poly(list(map(int, factor.coeffs()))[::-1], variable).as_expr(), int(times))
        for factor, times in matrix.minpoly().numer().factor()[1]
    ]
    return _from_eigenvalues(sympy.Matrix(fractions(matrix)), variable, factors, steps)


def of_formulas(kernel: Formulas, steps: Any) -> ClosedPower:
    if len(kernel.rows) == 2:
        return _of_two(kernel.rows[0][1], kernel.rows[1][0], steps)
    return _from_eigenvalues(sympy.Matrix(kernel.rows), *kernel.factors(), steps)


def _of_two(leave: Any, enter: Any, steps: Any) -> ClosedPower:
    """The power of a chain of two states, from the chances of leaving and entering the first.

    Where their sum is 0, both are 0 and nothing moves.
    """
    total = leave + enter
    memory = (1 - total) ** steps
    if 0 in (leave, enter):
        first, second = (1, 0) if leave == 0 else (0, 1)
    else:
        first, second = enter / total, leave / total
    matrix = (
        (first + second * memory, second * (1 - memory)),
        (first * (1 - memory), second + first * memory),
    )
    return ClosedPower(matrix, sympy.true if 0 in (leave, enter) else sympy.Ne(total, 0), True)


def _from_eigenvalues(
    matrix: Any, variable: Any, factors: list[tuple[Any, int]], steps: Any
) -> ClosedPower:
    roots = [(roots_of(factor, variable), times) for factor, times in factors]
    if not all(found for found, _ in roots):
        raise InputError(
            f"the power {steps} has no closed form in square roots, because an eigenvalue has a "
            "higher degree. Use a whole number for the power."
        )
    eigenvalues = {root: times for found, times in roots for root in found}
    identity, size = sympy.eye(matrix.rows), matrix.rows
    result, divisors = sympy.zeros(size), set()
    for root, times in eigenvalues.items():
        others = {other: count for other, count in eigenvalues.items() if other != root}
        divisors |= {_simple((root - other) ** 2) for other in others}
        part = _projector(matrix, root, times, others)
        for order in range(times):
            result += part * _growth(root, order, steps)
            part = (part * (matrix - root * identity)).applyfunc(_simple)
    condition = sympy.And(*(sympy.Ne(divisor, 0) for divisor in divisors))
    return ClosedPower(tuple(map(tuple, result.tolist())), condition)


def _projector(matrix: Any, root: Any, times: int, others: dict[Any, int]) -> Any:
    """ν(T)·(1/ν)(T), where ν holds the other eigenvalues and 1/ν is its series about `root`."""
    identity = sympy.eye(matrix.rows)
    near, projector = matrix - root * identity, identity
    for other, count in others.items():
        gap = _simple(root - other)
        inverse = _simple(sympy.radsimp(1 / gap) if gap.is_number else 1 / gap)
        series = sum(((-inverse * near) ** k for k in range(1, times)), identity)
        factor = (inverse * (matrix - other * identity) * series).applyfunc(_simple)
        for _ in range(count):
            projector = (projector * factor).applyfunc(_simple)
    return projector


def _growth(root: Any, order: int, steps: Any) -> Any:
    """binomial(m, order)·root^(m - order), also where m < order and the root is 0."""
    if root == 0:
        return sympy.Piecewise((1, sympy.Eq(steps, order)), (0, True))
    ways = math.prod(steps - k for k in range(order)) / sympy.factorial(order)
    exponent = steps - order if root.is_number or not order else sympy.Max(steps - order, 0)
    return ways * root**exponent


def _simple(entry: Any) -> Any:
    return sympy.expand(entry) if entry.is_number else tidy(entry)
