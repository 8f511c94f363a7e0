"""Reading and checking the probability vectors of a description."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any

from analytic.errors import InputError, quoted
from analytic.models.expression import ONE, ZERO, Expr, Number, total
from analytic.models.parse import expression, shown
from analytic.models.polynomials import is_zero
from analytic.models.rules import check_chance

if TYPE_CHECKING:
    from analytic.models.description import Description

Matrix = tuple[tuple[Expr, ...], ...]


def is_list(values: Any) -> bool:
    """Whether iterating gives the user's values in the user's order. A mapping gives its keys."""
    return isinstance(values, Iterable) and not isinstance(values, str | Mapping | Set)


def listed(values: Any, what: str) -> list[Any]:
    items = list(values) if is_list(values) else []
    if not items:
        raise InputError(f"{what} must be a list with entries, not {quoted(values)}. Use [...].")
    return items


def row(values: Any, what: str) -> tuple[Expr, ...]:
    return tuple(map(expression, listed(values, what)))


def matrix(values: Any, what: str) -> Matrix:
    rows = tuple(row(line, f"a row of {what}") for line in listed(values, what))
    if len(set(map(len, rows))) > 1:
        raise InputError(f"the rows of {what} differ in length. Fill the short ones with 0.")
    return rows


def check_distribution(model: Description, chances: Sequence[Expr], what: str) -> None:
    """Refuse chances that are negative, or whose sum is not identically 1."""
    resolved = [model.resolve(chance) for chance in chances if chance is not ZERO]
    if resolved == [ONE]:
        return
    for chance in resolved:
        check_chance(chance, f"an entry of {what}", model.free)
    summed = total(resolved)
    if not (summed.value == 1 if isinstance(summed, Number) else is_zero(summed - 1)):
        raise InputError(
            f"{what} sums to {shown(summed)}, not 1. Make it a probability distribution."
        )
