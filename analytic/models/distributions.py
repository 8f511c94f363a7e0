"""Reading and checking the probability vectors of a description."""

from collections.abc import Iterable, Mapping, Sequence, Set
from fractions import Fraction
from typing import Any

from analytic.errors import InputError, quoted
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Algebraic, Expr, Number, is_float, total
from analytic.models.parse import expression, shown
from analytic.models.polynomials import is_zero
from numeric.reading import DOUBLE, UNITS, width_of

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


def rounding_of(values: Iterable[Any]) -> Fraction:
    """How far from 1 the rounding of floats like these can take a sum of chances."""
    return Fraction(1, 10 ** min([9, *(width_of(v).digits for v in values if is_float(v))]))


def distribution(values: Any, what: str) -> tuple[Expr, ...]:
    """Chances that may have been computed in floats. If their sum misses 1 only by rounding they
    are scaled to it, and what rounding has left below 0 of 1 - a - b is 0."""
    items = listed(values, what)
    if not any(map(is_float, items)):
        return _completed(tuple(map(expression, items)))
    chances = tuple(
        ZERO if is_float(v) and -UNITS < v * 2.0 ** width_of(v).bits < 0 else expression(v)
        for v in items
    )
    summed = total(chances)
    if not isinstance(summed, Number) or not 0 < abs(summed.value - 1) <= rounding_of(items):
        return chances
    scale = Number(1 / summed.value, summed.trusted or DOUBLE.digits)
    return tuple(ZERO if chance == ZERO else chance * scale for chance in chances)


def _completed(chances: tuple[Expr, ...]) -> tuple[Expr, ...]:
    """The last irrational chance is written as what the others leave, so that their sum is still 1
    when each irrational number is treated as a symbol."""
    places = [place for place, chance in enumerate(chances) if isinstance(chance, Algebraic)]
    if not places or not is_zero(total(chances) - 1):
        return chances
    before, after = chances[: places[-1]], chances[places[-1] + 1 :]
    return (*before, 1 - total([*before, *after]), *after)


def matrix(values: Any, what: str) -> Matrix:
    """Rows of chances."""
    lines = [listed(line, f"a row of {what}") for line in listed(values, what)]
    rows = tuple(distribution(line, what) for line in lines)
    if len(set(map(len, rows))) > 1:
        raise InputError(f"the rows of {what} differ in length. Fill the short ones with 0.")

    def is_one(summed: Expr) -> bool:
        return isinstance(summed, Number) and abs(summed.value - 1) <= rounding_of(lines[0])

    wrong = (s for s in map(total, rows) if isinstance(s, Number) and not is_one(s))
    if all(is_one(total(c)) for c in zip(*rows, strict=True)) and (summed := next(wrong, None)):
        raise InputError(
            f"a row of {what} sums to {shown(summed)}, not 1, but each column sums to 1. "
            "Transpose it, so that each row is a probability distribution."
        )
    return rows


def check_distribution(model: Description, chances: Sequence[Expr], what: str) -> None:
    """Refuse chances whose sum is not identically 1."""
    resolved = [model.resolve(chance) for chance in chances if chance is not ZERO]
    if resolved == [ONE]:
        return
    summed = total(resolved)
    if not (summed.value == 1 if isinstance(summed, Number) else is_zero(summed - 1)):
        raise InputError(
            f"{what} sums to {shown(summed)}, not 1. Make it a probability distribution."
        )
