"""The learner that chooses among any number of grammars by its counts of the utterance types."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from fractions import Fraction
from functools import cached_property
from itertools import chain, starmap
from typing import Any

from analytic.errors import InputError, LimitError, quoted
from analytic.models.conditions import Avoids, ModelCondition, Untabulated, in_range
from analytic.models.count_vectors import Counts, count_vectors, data_sets
from analytic.models.distributions import Matrix, check_distribution, distribution, matrix, row
from analytic.models.expression import (
    ZERO,
    Expr,
    Number,
    distinct,
    mapped,
    product,
    total,
    trusted_digits,
)
from analytic.models.learners import Learner, check_types
from analytic.models.parse import expression, whole
from analytic.models.ranges import UNIT, Domain
from analytic.models.rules import MAX_SELECT, Case, Exponent, Table, selection_exponent, tabulate
from analytic.models.speech import Speech
from analytic.size_limits import MAX_TABLE_ENTRIES

_EXPONENTS = Fraction(0), Fraction(MAX_SELECT)


@dataclass(frozen=True, init=False)
class Posterior:
    """Bayes' rule. `likelihood[g][u]` is the chance that the learner believes grammar g gives to
    an utterance of type u, by default the true emission. `select` is "sample", "map" (ties split
    evenly) or a positive exponent on the posterior, which may be a parameter.
    """

    prior: tuple[Expr, ...]
    likelihood: Matrix | None
    #: The exponent on the posterior, or None for a MAP learner.
    exponent: Exponent | Expr | None

    def __init__(
        self, prior: Sequence[Any], likelihood: Sequence[Any] | None = None, select: Any = "sample"
    ) -> None:
        vars(self).update(
            prior=distribution(prior, "prior"),
            likelihood=None if likelihood is None else matrix(likelihood, "likelihood"),
            exponent=_exponent(select),
        )

    @property
    def powers(self) -> list[Expr]:
        """The exponent, if it has symbols."""
        return [self.exponent] if isinstance(self.exponent, Expr) else []

    def entries(self) -> Iterable[Expr]:
        return distinct(chain(self.prior, *self.likelihood or (), self.powers))

    def exponent_in(self, model: Speech) -> Any:
        """The exponent with the model's values put in. It is an expression if one is missing."""
        if not isinstance(own := self.exponent, Expr):
            return own
        value = model.resolve(own)
        return value if value.names else selection_exponent(model.number(value))

    def believed(self, model: Speech) -> Sequence[Sequence[Expr]]:
        return self.likelihood or model.emissions

    def check(self, model: Speech) -> None:
        believed, grammars = self.believed(model), len(model.grammars)
        if not len(self.prior) == len(believed) == grammars:
            raise InputError(
                f"the prior has {len(self.prior)} entries and the likelihood {len(believed)} rows, "
                f"but the model has {grammars} grammars. Give one of each for every grammar."
            )
        check_types(model, len(believed[0]), "columns in its likelihood")
        check_distribution(model, self.prior, "the prior")
        self.exponent_in(model)
        for grammar, line in zip(model.grammars, self.likelihood or (), strict=False):
            check_distribution(model, line, f"the likelihood of {grammar}")

    def conditions(self, model: Speech) -> Iterator[ModelCondition]:
        names = (f"an entry of the likelihood of {grammar}" for grammar in model.grammars)
        rows = zip(names, self.likelihood or (), strict=False)
        yield from model.as_chances([("an entry of the prior", self.prior), *rows])
        for power in map(model.resolve, self.powers):
            if power.names and not model.has_infinite_K(power):
                yield from in_range(power, "select", _EXPONENTS)
                yield Avoids((power,), [(0,)], f"select={power} is 0. Use a positive exponent.")
        prior, *believed = mapped(model.resolve, [self.prior, *self.believed(model)])
        yield from model.explained(prior, believed, "Let it assume some noise.")

    def choices(self, model: Speech) -> dict[Counts, Sequence[Expr]]:
        prior, *believed = mapped(model.resolve, [self.prior, *self.believed(model)])
        table: dict[Counts, Sequence[Expr]] = {}
        for counts in _listed(model.finite_K(), len(believed[0]), len(prior)):
            weights = [
                product([weight, *(chance**n for chance, n in zip(line, counts, strict=True) if n)])
                for weight, line in zip(prior, believed, strict=True)
            ]
            if all(weight == ZERO for weight in weights):
                weights = prior  # These counts cannot occur.
            if self.exponent is None:
                numbers = [model.number(weight) for weight in weights]
                best = max(numbers)
                weights = [Number(Fraction(number == best)) for number in numbers]
            else:
                power = self.exponent_in(model)
                if isinstance(power, Expr) and all(isinstance(own, Number) for own in weights):
                    # A high power of all the weights would be too small for floats.
                    best = max(map(model.number, weights))
                    weights = [Number(model.number(weight) / best) for weight in weights]
                weights = [ZERO if weight == ZERO else weight**power for weight in weights]
            summed = total(weights)
            table[counts] = [ZERO if weight == ZERO else weight / summed for weight in weights]
        return table


@dataclass(frozen=True)
class CountTable:
    """The chance of each grammar at each count vector, and the function that gave them, if any."""

    rows: tuple[tuple[Counts, tuple[Expr, ...]], ...] = ()
    function: Callable[..., Any] | None = field(default=None, compare=False, repr=False)

    def entries(self) -> Iterable[Expr]:
        return (e for _, chances in self.rows for e in chances if not isinstance(e, Number))

    def tabulated(self, K: int, types: int) -> CountTable:
        function = self.function
        if function is None or (self.rows and self.rows[0][0] == (0,) * (types - 1) + (K,)):
            return self
        cases = list(_listed(K, types, 1))
        rows = zip(cases, tabulate(_caller(function), cases), strict=True)
        return CountTable(tuple(rows), function)

    def check(self, model: Speech) -> None:
        if not isinstance(model.K, int):
            return
        for counts, chances in self.choices(model).items():
            what = f"the rule at the counts {counts}"
            if len(chances) != len(model.grammars):
                raise InputError(
                    f"{what} gives {len(chances)} chances, but the model has "
                    f"{len(model.grammars)} grammars. Give one for each grammar."
                )
            check_distribution(model, chances, what)

    def conditions(self, model: Speech) -> Iterator[ModelCondition]:
        if isinstance(model.K, int):
            table = self.choices(model).items()
            rows = ((f"a chance of the rule at the counts {n}", line) for n, line in table)
            yield from model.as_chances(rows)
        elif model.K is None:
            yield Untabulated()

    def choices(self, model: Speech) -> dict[Counts, Sequence[Expr]]:
        given, K = dict(self.rows), model.finite_K()
        table: dict[Counts, Sequence[Expr]] = {}
        for counts in _listed(K, len(model.emissions[0]), 1):
            if counts not in given:
                raise InputError(
                    f"the rule has no entry for the counts {counts}, which K={K} allows. "
                    "Add one, or use the table's own K."
                )
            try:
                table[counts] = [model.resolve(chance) for chance in given[counts]]
            except InputError as error:
                raise error.within(f"in the rule at the counts {counts},") from None
        return table

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"function": None}


@dataclass(frozen=True, init=False)
class CountLearner(Learner):
    """A learner whose choice of grammar depends on how often it heard each utterance type.

    `rule` is a `Posterior`, a mapping from count vectors to the chance of each grammar, or a
    function that gives those chances. The function takes the counts as one tuple or as one
    argument each, and is tabulated once.
    """

    rule: Posterior | CountTable

    def __init__(self, rule: Any) -> None:
        if isinstance(rule, Table) and rule.function is not None:
            rule = rule.function
        if isinstance(rule, Mapping):
            rule = CountTable(tuple(starmap(_table_row, rule.items())))
        elif callable(rule):
            rule = CountTable(function=rule)
        elif not isinstance(rule, Posterior | CountTable):
            raise InputError(
                f"{quoted(rule)} is not a rule on counts. Use a Posterior, a function of the "
                "counts, or a mapping from counts to the chance of each grammar."
            )
        vars(self).update(rule=rule)

    def entries(self) -> Iterable[Expr]:
        return self.rule.entries()

    @property
    def powers(self) -> list[Expr]:
        return self.rule.powers if isinstance(self.rule, Posterior) else []

    def bounded_entries(self) -> Iterable[tuple[Expr, Domain]]:
        ranges = dict.fromkeys(self.powers, _EXPONENTS)
        return [(entry, ranges.get(entry, UNIT)) for entry in self.entries()]

    @cached_property
    def rule_digits(self) -> int | None:
        rows = self.rule.rows if isinstance(self.rule, CountTable) else ()
        return trusted_digits(chain(self.entries(), *(chances for _, chances in rows)))

    @property
    def has_function(self) -> bool:
        return isinstance(self.rule, CountTable) and self.rule.function is not None

    def tabulated(self, K: int, types: int) -> Learner:
        is_table = isinstance(self.rule, CountTable)
        return CountLearner(self.rule.tabulated(K, types)) if is_table else self  # type: ignore[union-attr]

    def check(self, model: Speech) -> None:
        self.rule.check(model)

    def conditions(self, model: Speech) -> Iterable[ModelCondition]:
        return self.rule.conditions(model)

    def has_whole_exponents(self, model: Speech) -> bool:
        rule = self.rule
        return isinstance(rule, CountTable) or isinstance(rule.exponent_in(model), int | None)

    def choices(self, model: Speech) -> dict[Counts, Sequence[Expr]]:
        """For each count vector, the chance of each grammar, with the model's values put in."""
        return self.rule.choices(model)


def _exponent(select: Any) -> Exponent | Expr | None:
    """`select` as a number, or as an expression if it has symbols."""
    with suppress(InputError):
        # A slip for one of the two words must not become a parameter.
        word = select.strip().lower() if isinstance(select, str) else ""
        is_word = word.isalpha() and get_close_matches(word, ("sample", "map"))
        if not is_word and (power := expression(select)).names:
            return power
    return selection_exponent(select)


def _table_row(key: Any, chances: Any) -> tuple[Counts, tuple[Expr, ...]]:
    counts = tuple(whole(n, "a count", least=0) for n in row(key, "a key of the rule"))
    return counts, distribution(chances, f"the rule at the counts {counts}")


def _listed(K: int, types: int, grammars: int) -> Iterable[Counts]:
    if (size := data_sets(K, types)) * grammars > MAX_TABLE_ENTRIES:
        raise LimitError(
            f"K={K} with {types} utterance types gives {size:,} count vectors, and a table of "
            f"their choices is past the limit of {MAX_TABLE_ENTRIES:,} entries. Use a smaller K."
        )
    return count_vectors(K, types)


def _caller(function: Callable[..., Any]) -> Callable[[Case], tuple[Expr, ...]]:
    needed = [p for p in inspect.signature(function).parameters.values() if p.default is p.empty]
    is_whole = len(needed) == 1 and needed[0].kind is not needed[0].VAR_POSITIONAL

    def at(counts: Case) -> tuple[Expr, ...]:
        try:
            return distribution(function(counts) if is_whole else function(*counts), "its value")
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"the rule fails at the counts {counts}: {error}") from error

    return at
