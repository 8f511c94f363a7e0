"""Reads and checks a chain's matrix, labels and power, as users give them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from flint import fmpq_mat

from analytic.errors import InputError, LimitError, quoted
from analytic.models.distributions import matrix as read_matrix
from analytic.models.expression import Expr, Number, Symbol, total
from analytic.models.parse import expression, shown, whole
from analytic.models.polynomials import is_zero
from analytic.proofs.chains.kernels import Entries, check_states
from analytic.size_limits import check_count
from numeric.reading import DOUBLE, width_of

if TYPE_CHECKING:
    from analytic.proofs.chains.formulas import Formulas

MAX_STEPS = 10**18
MAX_SYMBOLIC_STATES = 64


def read_chain(given: Any, states: Any) -> tuple[Entries | Formulas, tuple[str, ...]]:
    """Refuses a matrix whose rows are not probability distributions."""
    listed = given.tolist() if hasattr(given, "tolist") else given
    if getattr(given, "ndim", 0) == 2 and width_of(given) is not DOUBLE:
        # A list of Python's floats would forget how few digits these hold.
        listed = [list(map(given.dtype.type, row)) for row in listed]
    if isinstance(listed, Collection) and not isinstance(listed, str):
        check_states(len(listed), "the chain", "Merge some states.")
    if (kernel := _of_fractions(listed)) is not None:
        return kernel, _labels(states, len(kernel.rows))
    rows = read_matrix(listed, "the matrix")
    if len(rows) != len(rows[0]):
        raise InputError(
            f"the matrix is {len(rows)} by {len(rows[0])}. Give a row and a column for each state."
        )
    labels = _labels(states, len(rows))
    for label, row in zip(labels, rows, strict=True):
        _check_row(label, row)
    return kernel_of(rows), labels


def _of_fractions(rows: Any) -> Entries | None:
    """A valid matrix of fractions needs no parsing. Any other takes the general way."""
    if not isinstance(rows, list | tuple) or not rows:
        return None
    for row in rows:
        is_square = isinstance(row, list | tuple) and len(row) == len(rows)
        if not is_square or not set(map(type, row)) <= {Fraction, int}:
            return None
    kernel = Entries(tuple(tuple(Fraction(e) if type(e) is int else e for e in r) for r in rows))
    assert kernel.exact is not None
    ones = fmpq_mat([[1]] * len(rows))
    is_signed = any(entry.numerator < 0 for row in rows for entry in row)
    return kernel if not is_signed and kernel.exact * ones == ones else None


def kernel_of(rows: Sequence[Sequence[Expr]], shares: Sequence[Expr] = ()) -> Entries | Formulas:
    """The kernel of a matrix of expressions, which is stochastic where `shares` sum to 1."""
    numbers = [[e.value for e in row if isinstance(e, Number)] for row in rows]
    if all(len(row) == len(rows) for row in numbers):
        return Entries(tuple(map(tuple, numbers)))
    check_symbolic_states(len(rows), "Give the symbols values.")
    from analytic.proofs.chains.formulas import written

    return written(
        [[entry.to_sympy() for entry in row] for row in rows], [s.to_sympy() for s in shares]
    )


def check_symbolic_states(count: int, remedy: str) -> None:
    if count > MAX_SYMBOLIC_STATES:
        raise LimitError(
            f"the chain has {count:,} states, and the limit with symbols is "
            f"{MAX_SYMBOLIC_STATES}. {remedy}"
        )


def _labels(states: Any, size: int) -> tuple[str, ...]:
    if states is None:
        return tuple(map(str, range(size)))
    is_list = isinstance(states, Iterable) and not isinstance(states, str)
    labels = tuple(map(str, states)) if is_list else ()
    if not len(labels) == len(set(labels)) == size:
        raise InputError(
            f"states={quoted(states)} does not name {size} states. Give each row a name of its own."
        )
    return labels


def _check_row(label: str, row: Sequence[Expr]) -> None:
    for entry in row:
        if not entry.names and not isinstance(entry, Number):
            raise InputError(f"{entry} in row {quoted(label)} is irrational. Use a decimal.")
        if isinstance(entry, Number) and not 0 <= entry.value <= 1:
            raise InputError(
                f"row {quoted(label)} has the entry {shown(entry)}. Use chances from 0 to 1."
            )
    known = sum((entry.value for entry in row if isinstance(entry, Number)), Fraction(0))
    summed = total([Number(known), *(entry for entry in row if not isinstance(entry, Number))])
    if known > 1 or not is_zero(summed - 1):
        raise InputError(
            f"row {quoted(label)} sums to {shown(known if known > 1 else summed)}, not 1. A row is "
            "the state that is left. Write thirds and the like as fractions, such as '1/3'."
        )


def read_steps(steps: Any, taken: Collection[str]) -> Any:
    """A whole number, or a SymPy symbol."""
    value = expression(steps)
    if isinstance(value, Number):
        return check_count("power", whole(steps, "power", least=0), 0, MAX_STEPS)
    if not isinstance(value, Symbol) or value.name in taken:
        raise InputError(
            f"power={shown(steps)} is neither a whole number nor a new symbol. "
            f"Use one such as 10, or a letter{' that the matrix does not hold' if taken else ''}."
        )
    return steps if getattr(steps, "is_Symbol", False) else value.to_sympy()
