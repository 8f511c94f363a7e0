"""The forms of a tally learner's rule, from the total weight heard to the chance of grammar 1."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate, chain, starmap
from typing import Any

from analytic.algebra.convert import height_bits
from analytic.errors import InputError, LimitError, NoModel, quoted
from analytic.models.conditions import Avoids, ModelCondition, definedness
from analytic.models.expression import ONE, Expr, Number, trusted_digits
from analytic.models.parse import exact, expression, shown
from analytic.models.ranges import UNIT, Domain
from analytic.models.speech import Speech
from analytic.size_limits import MAX_TABLE_ENTRIES

Case = tuple[Any, ...]
#: The value of `select`. It is a `Fraction` only if it is not whole.
Exponent = int | Fraction

MAX_SELECT = 1_000
_MAX_CHANCE_BITS = 10_000
_ASSUME_NOISE = (
    "Let it assume some noise (assumed_noise between 0 and 1), or give it one teacher without "
    "noise (teachers=1) and a prior between 0 and 1."
)


@dataclass(frozen=True, init=False)
class Step:
    """Grammar 1 above `cut`, grammar 2 below it, and grammar 1 with chance `tie` on it."""

    cut: Expr
    tie: Expr

    def __init__(self, cut: Any, tie: Any = 1) -> None:
        vars(self).update(cut=expression(cut), tie=expression(tie))

    def entries(self) -> Iterable[Expr]:
        return self.cut, self.tie

    def bounded_entries(self) -> Iterable[tuple[Expr, Domain]]:
        return [(self.tie, UNIT)]

    def conditions(self, model: Speech, weights: Sequence[int]) -> Iterator[ModelCondition]:
        yield from model.defined(model.resolve(self.cut))
        yield from model.as_chances([("the chance on a tie", [self.tie])])


@dataclass(frozen=True, init=False)
class Logistic:
    """The odds on grammar 1 start at `odds`, and an utterance of weight w multiplies them by
    `ratio`^w. `select` is "sample", "map" (ties split evenly) or a positive exponent on the odds.

    Odds and ratio may be zero or infinite. Data that make the odds both are refused.
    """

    odds: Expr
    ratio: Expr
    #: The exponent on the odds, or None for a MAP learner.
    exponent: Exponent | None

    def __init__(self, odds: Any, ratio: Any, select: Any = "sample") -> None:
        vars(self).update(
            odds=expression(odds), ratio=expression(ratio), exponent=selection_exponent(select)
        )

    def entries(self) -> Iterable[Expr]:
        return self.odds, self.ratio

    def bounded_entries(self) -> Iterable[tuple[Expr, Domain]]:
        return [(entry, (Fraction(0), math.inf)) for entry in self.entries()]

    def conditions(self, model: Speech, weights: Sequence[int]) -> Iterator[ModelCondition]:
        # Odds may be infinite, so their two sides are kept apart and not divided.
        odds, ratio = ([model.resolve(side) for side in e.ratio()] for e in self.entries())
        if any(map(model.has_infinite_K, (*odds, *ratio))):
            return
        for side in (*odds, *ratio):
            yield from definedness(side)
        for what, (top, bottom) in (("odds", odds), ("ratio", ratio)):
            fault = f"the {what} {top}:{bottom} is negative or undefined. Use odds >= 0."
            yield Avoids((top, bottom), [(0, 0), (1, -1), (-1, 1)], fault)
        believed = [
            [ONE if not weight else up if weight > 0 else down for weight in weights]
            for up, down in (ratio, ratio[::-1])
        ]
        yield from model.explained(odds, believed, _ASSUME_NOISE)


def selection_exponent(select: Any) -> Exponent | None:
    """The power to which a learner raises its posterior. None stands for MAP."""
    word = select.strip().lower() if isinstance(select, str) else None
    if word in ("sample", "map"):
        return 1 if word == "sample" else None
    exponent = None
    with suppress(InputError):
        exponent = exact(select, "select")
    if exponent is None or exponent <= 0:
        raise (InputError if exponent is None else NoModel)(
            f"select={shown(select)} is not a way to choose a grammar. "
            "Use sample, map, or a positive number such as select=2 or select=1.5."
        )
    if exponent > MAX_SELECT:
        raise LimitError(
            f"select={shown(select)} is past the limit of {MAX_SELECT}. Use select=map."
        )
    return int(exponent) if exponent.denominator == 1 else exponent


@dataclass(frozen=True, init=False)
class Table:
    """Any chances of grammar 1, given in one of four ways.

    - A list, with an entry for each possible total from the lowest to the highest.
    - A mapping from totals to chances.
    - An expression in `total` and `K`.
    - A function of the total, or of the total and K.
    """

    values: tuple[Expr, ...] | None
    #: The totals that `values` are for, unless they came as a list.
    totals: tuple[int, ...] | None
    formula: Expr | None
    function: Callable[..., Any] | None = field(compare=False, repr=False)
    #: The K that `values` are for, if they came from a function of K.
    K: int | None

    def __init__(self, rule: Any) -> None:
        vars(self).update(values=None, totals=None, formula=None, function=None, K=None)
        if isinstance(rule, Set):
            raise InputError(f"the table {quoted(rule)} is a set, which has no order. Use a list.")
        if isinstance(rule, Mapping):
            vars(self).update(values=tuple(map(_chance, rule.values())), totals=tuple(rule))
        elif isinstance(rule, Iterable) and not isinstance(rule, str):
            vars(self).update(values=tuple(map(_chance, rule)))
        elif callable(rule) and not hasattr(rule, "free_symbols"):
            vars(self).update(function=rule)
        else:
            vars(self).update(formula=expression(rule))

    def entries(self) -> Iterable[Expr]:
        return (self.formula,) if self.formula is not None else self.values or ()

    def bounded_entries(self) -> Iterable[tuple[Expr, Domain]]:
        return ((entry, UNIT) for entry in self.entries())

    def tabulated(self, totals: range, K: int, skipped: Set[int]) -> Table:
        """This table, with its function's values at these totals, less the `skipped` ones."""
        if (function := self.function) is None:
            return self
        _check_length(totals, K)
        given = K if _takes_K(function) else None

        def at(case: Case) -> tuple[Expr]:
            try:
                result = function(*case)
            except (ArithmeticError, LookupError, TypeError, ValueError) as error:
                raise InputError(f"the rule fails at the total {case[0]}: {error}") from error
            return (_chance(result),)

        read = [total for total in totals if total not in skipped]
        rows = tabulate(at, [(total,) if given is None else (total, K) for total in read])
        table = Table(dict(zip(read, chain(*rows), strict=True)))
        vars(table).update(function=self.function, K=given)
        return table

    def chances(self, totals: range, K: int, skipped: Set[int] = frozenset()) -> Sequence[Expr]:
        """The entry for each of these totals. A `skipped` one repeats the entry before it."""
        _check_length(totals, K)
        read = list(accumulate((totals[0] if t in skipped else t for t in totals), max))
        if self.formula is not None:
            return [self.formula.substitute({"total": expression(t)}) for t in read]
        if self.values is None or self.K not in (None, K):
            raise InputError(
                f"the table has no values for K={K}: its function was left behind when it was "
                "pickled. Build the model again, or give the table as an expression."
            )
        values = self.values
        by_total = dict(zip(self.totals or totals, values, strict=False))
        if (self.totals is None and len(values) != len(totals)) or by_total.keys() < set(read):
            raise InputError(
                f"the table has {len(values)} entries, but K={K} gives {len(totals)} totals, from "
                f"{totals[0]} to {totals[-1]}. Give an entry for each, or use the table's own K."
            )
        if absent := [t for t in read if t not in by_total]:
            raise InputError(f"the table has no entry for the total {absent[0]}. Add one.")
        return [by_total[t] for t in read]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"function": None}

    def __deepcopy__(self, memo: Any) -> Table:
        return self


def _chance(value: Any) -> Expr:
    """A comparison such as `total > 2` counts as 1 or 0. NumPy's truth values are no `bool`s."""
    is_truth = isinstance(value, bool) or getattr(value, "dtype", None) == "bool"
    return expression(int(value) if is_truth and not getattr(value, "ndim", 0) else value)


def _takes_K(function: Callable[..., Any]) -> bool:
    """Whether there is a second argument that is called K or has no default to fall back on."""
    try:
        _, second, *_ = inspect.signature(function).parameters.values()
    except ValueError:
        return False
    is_plain = second.kind in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD)
    return is_plain and (second.name == "K" or second.default is second.empty)


def tabulate(
    rule: Callable[[Case], tuple[Expr, ...]], cases: Sequence[Case]
) -> list[tuple[Expr, ...]]:
    """The chances that a Python function gives for each case, which is a tuple of whole numbers.

    Floats cannot hold (n / K)**7, or 1 - n / K for every K. So if some look rounded, the function
    is asked again with fractions, in case it can do without rounding.
    """
    rows = list(map(rule, cases))
    if trusted_digits(chain(*rows)) is None:
        return rows
    for place, case in enumerate(cases):
        # A function that has no use for fractions may fail on them in any way.
        with suppress(Exception):
            exact = rule(tuple(map(Fraction, case)))
            # A fraction may also take another branch: 2/5 is below the float 0.4.
            if all(starmap(_is_rounding, zip(rows[place], exact, strict=True))):
                rows[place] = exact
            if any(
                isinstance(e, Number) and height_bits(e.value) > _MAX_CHANCE_BITS for e in exact
            ):
                break
    return rows


def _is_rounding(rounded: Expr, exact: Expr) -> bool:
    """Whether they nearly agree, at values of their parameters that are in no way special."""
    names = sorted(rounded.names | exact.names)
    point = {name: 1 / (math.e + place) for place, name in enumerate(names)}
    return math.isclose(rounded.evaluate(point, float), exact.evaluate(point, float), abs_tol=1e-12)


def _check_length(totals: range, K: int) -> None:
    if totals.stop - totals.start > MAX_TABLE_ENTRIES * totals.step:
        raise LimitError(
            f"K={K} needs a table of more than {MAX_TABLE_ENTRIES:,} entries, which is the limit. "
            "Use a smaller K, or a Step or Logistic rule."
        )
