"""The map of a small model as polynomials in its free parameters and in the shares."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add, mul
from typing import Any

from flint import fmpq_mpoly

from analytic.errors import LimitError
from analytic.models.count_learner import CountLearner
from analytic.models.count_vectors import Counts, count_vectors, multinomial
from analytic.models.expression import Expr, mapped
from analytic.models.learners import OnlineLearner
from analytic.models.model import Model
from analytic.models.parse import expression
from analytic.models.polynomials import quotient, ring

Row = list[fmpq_mpoly]

#: The most products of two terms that an expansion may take.
MAX_PRODUCTS = 30_000_000
#: The most entries that the matrices of an online learner may have together.
MAX_MOVES = 200_000


@dataclass(frozen=True)
class SymbolicState:
    """The share of grammar g is numerators[g] / denominator, in `ring(names)`."""

    names: tuple[str, ...]
    numerators: tuple[fmpq_mpoly, ...]
    denominator: fmpq_mpoly


def symbolic_step(model: Model, shares: Sequence[Any]) -> SymbolicState:
    """f at shares that are numbers or expressions, for a count learner or an online learner.

    The names are the model's free parameters, and then the other symbols in the shares.
    """
    entries = [expression(share) for share in shares]
    names = dict.fromkeys([*model.free, *(n for entry in entries for n in sorted(entry.names))])
    return Expansion(model, tuple(names) or ("_",)).at(entries)


class Expansion:
    def __init__(self, model: Model, names: tuple[str, ...]) -> None:
        self.model, self.names, self.K = model, names, model.finite_K()
        self.one, self.budget = ring(names).constant(1), MAX_PRODUCTS

    def at(self, shares: Sequence[Expr]) -> SymbolicState:
        (weights,), below = self.cleared([shares])
        learner, teachers = self.model.learner, self.model.teachers or self.K
        if isinstance(learner, OnlineLearner):
            self.spend(MAX_PRODUCTS * (len(learner.moves) * len(learner.speaks) ** 2 > MAX_MOVES))
        emissions, per_utterance = self.cleared(list(self.model.emissions))
        present = [(w, line) for w, line in zip(weights, emissions, strict=True) if not w.is_zero()]
        each = self.K // teachers
        if isinstance(learner, CountLearner):
            tops, bottom = self.counted(learner, present, teachers, each)
        else:
            assert isinstance(learner, OnlineLearner)
            tops, bottom = self.online(learner, present, teachers, each)
        scale = self.product([below] * teachers + [per_utterance] * self.K + [bottom])
        return SymbolicState(self.names, tuple(tops), scale)

    def counted(
        self, learner: CountLearner, present: Sequence[tuple[Any, Row]], teachers: int, each: int
    ) -> tuple[Row, fmpq_mpoly]:
        table, types = learner.choices(self.model), len(present[0][1])
        chances, bottom = self.cleared(list(table.values()))
        block = {
            counts: multinomial(counts)
            * self.dot(
                (
                    weight,
                    self.product(e for e, n in zip(line, counts, strict=True) for _ in range(n)),
                )
                for weight, line in present
            )
            for counts in count_vectors(each, types)
        }
        law: dict[Counts, fmpq_mpoly] = {(0,) * types: self.one}
        for _ in range(teachers):
            pairs: dict[Counts, list[tuple[fmpq_mpoly, fmpq_mpoly]]] = {}
            self.spend(20 * len(law) * len(block))
            for before, weight in law.items():
                for counts, chance in block.items():
                    pairs.setdefault(tuple(map(add, before, counts)), []).append((weight, chance))
            law = {counts: self.dot(terms) for counts, terms in pairs.items()}
        return self.mixed([law[counts] for counts in table], chances), bottom

    def online(
        self, learner: OnlineLearner, present: Sequence[tuple[Any, Row]], teachers: int, each: int
    ) -> tuple[Row, fmpq_mpoly]:
        (belief,), bottom = self.cleared([learner.first_guess])
        moves, per_move = self.cleared(
            [[e for line in move for e in line] for move in learner.moves]
        )
        states, steps = len(belief), [self.mixed(line, moves) for _, line in present]
        for _ in range(teachers):
            taught = []
            for step in steps:
                own, rows = belief, [step[i * states : (i + 1) * states] for i in range(states)]
                for _ in range(each):
                    own = self.mixed(own, rows)
                taught.append(own)
            belief = self.mixed([weight for weight, _ in present], taught)
        tops = [0 * self.one] * len(self.model.grammars)
        for chance, grammar in zip(belief, learner.speaks, strict=True):
            tops[grammar] = tops[grammar] + chance
        return tops, self.product([bottom] + [per_move] * self.K)

    def cleared(self, rows: Sequence[Sequence[Expr]]) -> tuple[list[Row], fmpq_mpoly]:
        """The numerators of these entries over their least common denominator."""
        known: dict[Expr, tuple[fmpq_mpoly, fmpq_mpoly]] = {}

        def lowest(entry: Expr) -> Expr:
            if entry not in known:
                top, bottom = quotient(self.model.resolve(entry), self.names)
                self.spend(100 * (len(top) + len(bottom)))
                common = top.gcd(bottom)
                known[entry] = top / common, bottom / common
            return entry

        entries, common = mapped(lowest, rows), self.one
        for _, bottom in known.values():
            common = self.dot([(common, bottom / common.gcd(bottom))])
        tops = {e: self.dot([(top, common / bottom)]) for e, (top, bottom) in known.items()}
        return [[tops[entry] for entry in line] for line in entries], common

    def mixed(self, weights: Row, rows: Sequence[Row]) -> Row:
        return [self.dot(zip(weights, column, strict=True)) for column in zip(*rows, strict=True)]

    def dot(self, pairs: Iterable[tuple[fmpq_mpoly, fmpq_mpoly]]) -> fmpq_mpoly:
        pairs = list(pairs)
        self.spend(sum(len(a) * len(b) + 10 for a, b in pairs))
        return reduce(add, (mul(*pair) for pair in pairs))  # type: ignore[no-any-return]

    def product(self, factors: Iterable[fmpq_mpoly]) -> fmpq_mpoly:
        return reduce(lambda a, b: self.dot([(a, b)]), factors, self.one)

    def spend(self, products: int) -> None:
        self.budget -= products
        if self.budget <= 0:
            raise LimitError(
                f"{self.model}, with {len(self.model.grammars):,} grammars, is too large to expand "
                f"in symbols: the limit is {MAX_PRODUCTS:,} products of terms. Use a smaller K or "
                "fewer grammars, or give the parameters values."
            )
