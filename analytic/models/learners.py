"""The kinds of learner."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from analytic.errors import InputError, LimitError, quoted
from analytic.models.conditions import NO_CHANCE, EveryTotal, ModelCondition, Untabulated
from analytic.models.distributions import (
    Matrix,
    check_distribution,
    distribution,
    listed,
    matrix,
    row,
)
from analytic.models.expression import Expr, may_be_function, trusted_digits
from analytic.models.parse import exact, whole
from analytic.models.ranges import UNIT, Domain
from analytic.models.rules import Logistic, Step, Table
from analytic.models.speech import Speech
from analytic.size_limits import MAX_TABLE_ENTRIES

MAX_WEIGHT = 1_000


class Learner(ABC):
    """How K utterances become a grammar."""

    @property
    def has_function(self) -> bool:
        """Whether its rule is a Python function, which has no values until K has one."""
        return False

    @property
    def powers(self) -> list[Expr]:
        """The entries that have symbols, and to whose power its rule raises something."""
        return []

    @abstractmethod
    def entries(self) -> Iterable[Expr]:
        """Every expression in the learner."""

    @abstractmethod
    def check(self, model: Speech) -> None:
        """Refuse a learner that does not fit the model, or whose chances do not sum to 1."""

    @property
    def rule_digits(self) -> int | None:
        """The significant digits that the rounded floats in its rule hold. None without any."""
        return None

    def tabulated(self, K: int, types: int) -> Learner:
        """This learner, with any Python function in it turned into data."""
        return self

    def conditions(self, model: Speech) -> Iterable[ModelCondition]:
        """What the learner's entries must meet at a point, for `model` to be a model there."""
        return ()

    def bounded_entries(self) -> Iterable[tuple[Expr, Domain]]:
        """The entries that must stay in a range at every K, each with that range."""
        return ((entry, UNIT) for entry in self.entries())

    def has_whole_exponents(self, model: Speech) -> bool:
        """Whether those exponents are whole that its entries do not show, such as `select`."""
        return True

    def binds(self, name: str, entry: Expr) -> bool:
        """Whether this symbol of `entry` is the learner's own, and so no parameter."""
        return False


@dataclass(frozen=True, init=False)
class OnlineLearner(Learner):
    """A learner that holds one state at a time, and may change it after each utterance.

    `moves[u][i][j]` is the chance of going from state i to state j on an utterance of type u.
    `speaks[i]` is the index, from 0, of the grammar that state i settles on. By default the
    states are the grammars.
    """

    first_guess: tuple[Expr, ...]
    moves: tuple[Matrix, ...]
    speaks: tuple[int, ...]

    def __init__(
        self, first_guess: Sequence[Any], moves: Sequence[Any], speaks: Sequence[int] | None = None
    ) -> None:
        guess = distribution(first_guess, "first_guess")
        grammars = range(len(guess)) if speaks is None else speaks
        vars(self).update(
            first_guess=guess,
            moves=tuple(matrix(move, "each of moves") for move in listed(moves, "moves")),
            speaks=tuple(whole(grammar, "speaks", least=0) for grammar in grammars),
        )

    def entries(self) -> Iterable[Expr]:
        return (*self.first_guess, *(e for move in self.moves for line in move for e in line))

    def check(self, model: Speech) -> None:
        states, grammars = len(self.first_guess), len(model.grammars)
        check_types(model, len(self.moves), "matrices in moves")
        if len(self.speaks) != states or max(self.speaks) >= grammars:
            raise InputError(
                f"the learner has {states} states and the model {grammars} grammars. "
                f"Give speaks=[...], with a grammar from 0 to {grammars - 1} for each state."
            )
        check_distribution(model, self.first_guess, "first_guess")
        for kind, move in enumerate(self.moves):
            if len(move) != states or len(move[0]) != states:
                raise InputError(
                    f"moves[{kind}] is {len(move)} by {len(move[0])}, but the learner has "
                    f"{states} states. Give a {states} by {states} matrix."
                )
            for state, line in enumerate(move):
                check_distribution(model, line, f"moves[{kind}][{state}]")

    def conditions(self, model: Speech) -> Iterable[ModelCondition]:
        rows = (
            (f"an entry of moves[{kind}][{state}]", line)
            for kind, move in enumerate(self.moves)
            for state, line in enumerate(move)
        )
        return model.as_chances([("an entry of first_guess", self.first_guess), *rows])


@dataclass(frozen=True, init=False)
class TallyLearner(Learner):
    """A learner of two grammars that adds up a whole weight for each utterance.

    `rule` takes the total to the chance of grammar 1. Anything but a `Step` or a `Logistic` is
    read as a `Table`.
    """

    weights: tuple[int, ...]
    rule: Step | Logistic | Table

    def __init__(self, weights: Sequence[Any], rule: Any) -> None:
        values = [exact(weight, "weights") for weight in row(weights, "weights")]
        if any(value.denominator != 1 for value in values):
            raise InputError(
                f"weights={quoted(weights)} are not all whole. Scale them, and the rule."
            )
        if max(map(abs, values)) > MAX_WEIGHT:
            raise LimitError(
                f"weights={quoted(weights)} pass the limit of {MAX_WEIGHT}. Scale them."
            )
        form = rule if isinstance(rule, Step | Logistic | Table) else Table(rule)
        vars(self).update(weights=tuple(map(int, values)), rule=form)

    @property
    def spacing(self) -> int:
        """The distance between neighbouring totals."""
        return math.gcd(*(weight - min(self.weights) for weight in self.weights)) or 1

    @property
    def steps(self) -> tuple[int, ...]:
        """How many places along `totals` each utterance type moves the tally."""
        return tuple((weight - min(self.weights)) // self.spacing for weight in self.weights)

    def totals(self, K: int) -> range:
        """The evenly spaced totals among which K utterances must have theirs, ascending."""
        return range(K * min(self.weights), K * max(self.weights) + 1, self.spacing)

    def chances(self, K: int) -> Sequence[Expr]:
        """A table's chance at each of `totals`.

        Weights such as 0, 2 and 3 skip some totals. The table is not read at those, and they repeat
        the chance before them.
        """
        assert isinstance(self.rule, Table)
        return self.rule.chances(self.totals(K), K, self._skipped(K))

    def _skipped(self, K: int) -> set[int]:
        """Those of `totals` that no K weights add up to."""
        steps, totals = set(self.steps), self.totals(K)
        if len(steps) > max(steps) or len(totals) > MAX_TABLE_ENTRIES:
            return set()
        # The fewest utterances that reach each place. The others have the lowest weight.
        fewest = [0]
        for place in range(1, len(totals)):
            fewest.append(1 + min((fewest[place - s] for s in steps if 0 < s <= place), default=K))
        return {total for total, needed in zip(totals, fewest, strict=True) if needed > K}

    def entries(self) -> Iterable[Expr]:
        return self.rule.entries()

    @cached_property
    def rule_digits(self) -> int | None:
        return trusted_digits(self.entries())

    @property
    def has_function(self) -> bool:
        return isinstance(self.rule, Table) and self.rule.function is not None

    def tabulated(self, K: int, types: int) -> Learner:
        if not (isinstance(self.rule, Table) and self.has_function):
            return self
        return TallyLearner(self.weights, self.rule.tabulated(self.totals(K), K, self._skipped(K)))

    def check(self, model: Speech) -> None:
        if len(model.grammars) != 2:
            raise InputError(
                f"a TallyLearner chooses between 2 grammars, not {len(model.grammars)}. "
                "Use a CountLearner."
            )
        check_types(model, len(self.weights), "weights")

    def conditions(self, model: Speech) -> Iterator[ModelCondition]:
        if not isinstance(self.rule, Table):
            yield from self.rule.conditions(model, self.weights)
        elif isinstance(model.K, int):
            table = zip(self.totals(model.K), self.chances(model.K), strict=True)
            rows = ((f"the rule's chance at the total {total}", [c]) for total, c in table)
            yield from model.as_chances(rows, NO_CHANCE)
        elif model.K is None and self.rule.formula is not None:
            yield EveryTotal(model.resolve(self.rule.formula), self.weights, self.spacing)
        elif model.K is None:
            yield Untabulated()

    def bounded_entries(self) -> Iterable[tuple[Expr, Domain]]:
        return self.rule.bounded_entries()

    def has_whole_exponents(self, model: Speech) -> bool:
        if not isinstance(self.rule, Table):
            return isinstance(self.rule, Step) or not isinstance(self.rule.exponent, Fraction)
        nodes = self.rule.formula.nodes() if self.rule.formula else ()
        if not isinstance(model.K, int) or not any(map(may_be_function, nodes)):
            return True
        return all(model.resolve(chance).is_algebraic() for chance in self.chances(model.K))

    def binds(self, name: str, entry: Expr) -> bool:
        return name == "total" and isinstance(self.rule, Table) and entry is self.rule.formula


def check_types(model: Speech, count: int, what: str) -> None:
    """Refuse a learner that is described for another number of utterance types."""
    types = len(model.emissions[0])
    if count != types:
        raise InputError(
            f"the learner has {count} {what}, but the emissions have {types} utterance types. "
            "Give one for each type."
        )
