"""The forms of a tally learner's rule, from the total weight heard to the chance of grammar 1."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from analytic.errors import InputError, LimitError
from analytic.limits import MAX_TABLE_ENTRIES
from analytic.models.expression import Expr, Number
from analytic.models.parse import expression, shown, whole

MAX_SELECT = 1_000


@dataclass(frozen=True, init=False)
class Step:
    """Grammar 1 above `cut`, grammar 2 below it, and grammar 1 with chance `tie` on it."""

    cut: Expr
    tie: Expr

    def __init__(self, cut: Any, tie: Any = 1) -> None:
        vars(self).update(cut=expression(cut), tie=expression(tie))

    def entries(self) -> Iterable[Expr]:
        return self.cut, self.tie


@dataclass(frozen=True, init=False)
class Logistic:
    """The odds on grammar 1 start at `odds`, and an utterance of weight w multiplies them by
    `ratio`^w. `select` is "sample", "map" (ties split evenly) or a whole exponent on the odds.

    Odds and ratio may be zero or infinite. Data that make the odds both are refused.
    """

    odds: Expr
    ratio: Expr
    #: The exponent on the odds, or None for a MAP learner.
    exponent: int | None

    def __init__(self, odds: Any, ratio: Any, select: Any = "sample") -> None:
        vars(self).update(
            odds=expression(odds), ratio=expression(ratio), exponent=selection_exponent(select)
        )

    def entries(self) -> Iterable[Expr]:
        return self.odds, self.ratio


def selection_exponent(select: Any) -> int | None:
    """The power to which a learner raises its posterior. None stands for MAP."""
    word = select.strip().lower() if isinstance(select, str) else None
    if word in ("sample", "map"):
        return 1 if word == "sample" else None
    try:
        exponent = whole(select, "select")
    except InputError:
        raise InputError(
            f"select={shown(select)} is not a way to choose a grammar. "
            "Use sample, map, or a whole exponent such as select=2."
        ) from None
    if exponent > MAX_SELECT:
        raise LimitError(
            f"select={shown(select)} is past the limit of {MAX_SELECT}. Use select=map."
        )
    return exponent


@dataclass(frozen=True, init=False)
class Table:
    """Any chances of grammar 1, given in one of four ways.

    - A list, with an entry for each possible total from the lowest to the highest.
    - A mapping from totals to chances.
    - An expression in `total` and `K`.
    - A function of the total, or of the total and K. It is called once for each total.
    """

    values: tuple[Expr, ...] | None
    #: The totals that `values` are for, unless they came as a list.
    totals: tuple[int, ...] | None
    formula: Expr | None
    function: Callable[..., Any] | None = field(compare=False, repr=False)

    def __init__(self, rule: Any) -> None:
        vars(self).update(values=None, totals=None, formula=None, function=None)
        if isinstance(rule, Mapping):
            vars(self).update(values=tuple(map(expression, rule.values())), totals=tuple(rule))
        elif isinstance(rule, Iterable) and not isinstance(rule, str):
            vars(self).update(values=tuple(map(expression, rule)))
        elif callable(rule) and not hasattr(rule, "free_symbols"):
            vars(self).update(function=rule)
        else:
            vars(self).update(formula=expression(rule))

    def entries(self) -> Iterable[Expr]:
        return (self.formula,) if self.formula is not None else self.values or ()

    def tabulated(self, totals: range, K: int) -> Table:
        """This table, with its function's values at these totals."""
        if self.function is None:
            return self
        _check_length(totals, K)
        takes_K = len(inspect.signature(self.function).parameters) > 1
        table = Table({t: self.function(t, K) if takes_K else self.function(t) for t in totals})
        vars(table).update(function=self.function)
        return table

    def chances(self, totals: range, K: int) -> Sequence[Expr]:
        """The entry for each of these totals."""
        _check_length(totals, K)
        if self.formula is not None:
            return [self.formula.substitute({"total": expression(t)}) for t in totals]
        values = self.values or ()
        by_total = dict(zip(self.totals or totals, values, strict=False))
        if (self.totals is None and len(values) != len(totals)) or by_total.keys() < set(totals):
            raise InputError(
                f"the table has {len(values)} entries, but K={K} gives {len(totals)} totals, from "
                f"{totals[0]} to {totals[-1]}. Give an entry for each, or use the table's own K."
            )
        if absent := [t for t in totals if t not in by_total]:
            raise InputError(f"the table has no entry for the total {absent[0]}. Add one.")
        return [by_total[t] for t in totals]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"function": None}


def _check_length(totals: range, K: int) -> None:
    if totals.stop - totals.start > MAX_TABLE_ENTRIES * totals.step:
        raise LimitError(
            f"K={K} needs a table of more than {MAX_TABLE_ENTRIES:,} entries, which is the limit. "
            "Use a smaller K, or a Step or Logistic rule."
        )


def check_chance(value: Expr, what: str) -> None:
    """Refuse a constant that is no probability."""
    if isinstance(value, Number) and not 0 <= value.value.numerator <= value.value.denominator:
        raise InputError(f"{what} is {shown(value)}, which is outside [0, 1]. Use a probability.")


Rule = Step | Logistic | Table
