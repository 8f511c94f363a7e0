"""The map as a ratio of polynomials in x and the free parameters, for a finite K."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from flint import fmpq_mpoly

from analytic.algebra.convert import to_fraction
from analytic.errors import InputError, LimitError, listing
from analytic.forms.places import posterior_rule, step_cut
from analytic.models.count_learner import CountLearner, as_tally
from analytic.models.description import Description, NeedsNumbers
from analytic.models.expression import ONE, ZERO, Expr, divisors
from analytic.models.learners import OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.parse import expression
from analytic.models.polynomials import quotient, ring
from analytic.models.rules import Logistic, Step
from analytic.models.typed_map import Map

Row = list[fmpq_mpoly]

#: The most terms that the polynomials of one step of the expansion may hold together.
MAX_TERMS = 3_000_000


class JumpsWith(NeedsNumbers):
    """The map is no polynomial in these symbols, because a cut moves with them."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self.names = tuple(names)

    def __str__(self) -> str:
        names = listing(self.names)
        return f"the map jumps with {names}, so it is no polynomial in them. Give {names} a value."


@dataclass(frozen=True)
class RationalMap:
    """f = numerator / denominator, in `ring(names)`. The first name is x."""

    names: tuple[str, ...]
    numerator: fmpq_mpoly
    denominator: fmpq_mpoly


def rational_map(model: Description) -> RationalMap:
    """The exact map of a two-language model, in lowest terms."""
    expansion = _Expansion(model)
    if isinstance(model, Map):
        (top,), bottom = expansion.over_one_denominator([model.f])
    else:
        assert isinstance(model, Model)
        top, bottom = expansion.of_learner(as_tally(model) or model)
    common = top.gcd(bottom)
    scale = common * (bottom / common).leading_coefficient()
    return RationalMap(expansion.names, top / scale, bottom / scale)


def tally_chances(model: Model) -> Sequence[Expr]:
    """The chance of grammar 1 at each total of a tally learner, ascending."""
    learner, K = model.learner, model.finite_K()
    assert isinstance(learner, TallyLearner)
    rule, totals = learner.rule, learner.totals(K)
    if isinstance(rule, Step):
        _require_fixed(model, [rule.cut])
        cut = step_cut(totals, model.number(rule.cut), ZERO.value)
        tie = ONE if cut.tie else rule.tie if model.number(rule.cut) in totals else ZERO
        return [
            tie if i == cut.place else ONE if i > cut.place else ZERO for i in range(len(totals))
        ]
    if not isinstance(rule, Logistic):
        return learner.chances(K)
    prior, ratio = ([model.resolve(e) for e in entry.ratio()] for entry in rule.entries())
    if rule.exponent is None:
        _require_fixed(model, [*prior, *ratio])
        pairs = ([model.number(e) for e in pair] for pair in (prior, ratio))
        settled, backwards = posterior_rule(totals, next(pairs), next(pairs), None)
        chances = [expression(to_fraction(settled.chance(i))) for i in range(len(totals))]
        return chances[::-1] if backwards else chances
    chances = []
    for total in totals:
        up, down = ratio if total >= 0 else ratio[::-1]
        favour = (prior[0] * up ** abs(total)) ** rule.exponent
        against = (prior[1] * down ** abs(total)) ** rule.exponent
        # Where both are zero the data cannot occur, or the model would have been refused.
        chances.append(
            ZERO if favour == ZERO else ONE if against == ZERO else favour / (favour + against)
        )
    return chances


def _require_fixed(model: Model, entries: Sequence[Expr]) -> None:
    if names := sorted({name for entry in entries for name in model.resolve(entry).names}):
        raise JumpsWith(names)


class _Expansion:
    """Works backwards from the last utterance: `values[s]` is the chance of ending with grammar 1
    from state s. A teacher applies its own grammar's step K/teachers times."""

    def __init__(self, model: Description) -> None:
        self.model = model
        self.names = ("x", *model.free)
        self.x = ring(self.names).gen(0)

    def over_one_denominator(self, entries: Sequence[Expr]) -> tuple[Row, fmpq_mpoly]:
        resolved = [self.model.resolve(entry) for entry in entries]
        for divisor in (d for entry in resolved for d in divisors(entry)):
            top = quotient(divisor, self.names)[0]
            if top.is_zero():
                raise InputError(
                    f"{self.model} divides by zero. Use values at which it is defined."
                )
        pairs = [quotient(entry, self.names) for entry in resolved]
        common = reduce(lambda a, b: self.checked([a * (b / a.gcd(b))])[0], (b for _, b in pairs))
        return self.checked([top * (common / bottom) for top, bottom in pairs]), common

    def of_learner(self, model: Model) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        learner, K = model.learner, model.finite_K()
        flat, per_utterance = self.over_one_denominator(
            [e for line in model.emissions for e in line]
        )
        emissions = [flat[: len(flat) // 2], flat[len(flat) // 2 :]]
        if isinstance(learner, TallyLearner):
            values, bottom = self.over_one_denominator(tally_chances(model))
            first_guess, steps = [self.x**0], learner.steps

            def step(emission: Row, values: Row) -> Row:
                places = range(len(values) - max(steps))
                return [_dot(emission, [values[i + s] for s in steps]) for i in places]
        elif isinstance(learner, CountLearner):
            table = learner.choices(model)
            values, bottom = self.over_one_denominator([chances[0] for chances in table.values()])
            first_guess, orders = [self.x**0], _fewer_counts(list(table))

            def step(emission: Row, values: Row) -> Row:
                return [_dot(emission, [values[i] for i in after]) for after in orders[len(values)]]
        else:
            assert isinstance(learner, OnlineLearner)
            first_guess, bottom = self.over_one_denominator(learner.first_guess)
            values = [self.x * 0 + int(grammar == 0) for grammar in learner.speaks]
            moves, per_move = self.over_one_denominator(
                [e for m in learner.moves for r in m for e in r]
            )
            per_utterance, n = per_utterance * per_move, len(values)

            def step(emission: Row, values: Row) -> Row:
                mixed = [_dot(emission, moves[k :: n * n]) for k in range(n * n)]
                return [_dot(mixed[i * n : (i + 1) * n], values) for i in range(n)]

        for _ in range(model.teachers or K):
            if model.teachers is None:
                values = self.checked(step(self.mixture(*emissions), values))
                continue
            taught = [values, values]
            for _ in range(K // model.teachers):
                taught = [self.checked(step(*pair)) for pair in zip(emissions, taught, strict=True)]
            values = self.mixture(*taught)
        return _dot(first_guess, values), bottom * per_utterance**K

    def mixture(self, first: Row, second: Row) -> Row:
        return [b + self.x * (a - b) for a, b in zip(first, second, strict=True)]

    def checked(self, values: Row) -> Row:
        if sum(map(len, values)) > MAX_TERMS:
            raise LimitError(
                f"{self.model} expands to more than {MAX_TERMS:,} terms, which is the limit. "
                "Use a smaller K, or give more parameters a value."
            )
        return values


def _fewer_counts(vectors: list[tuple[int, ...]]) -> dict[int, list[list[int]]]:
    """For the count vectors of each length of data, keyed by how many there are: each vector of
    one utterance fewer, as the indices of the vectors that one more utterance makes of it."""
    found = {}
    while any(vectors[0]):
        index, types = {counts: i for i, counts in enumerate(vectors)}, range(len(vectors[0]))
        fewer = [(counts[0] - 1, *counts[1:]) for counts in vectors if counts[0]]
        more = ([tuple(n + (u == v) for v, n in enumerate(c)) for u in types] for c in fewer)
        found[len(vectors)], vectors = [[index[c] for c in line] for line in more], fewer
    return found


def _dot(left: Row, right: Row) -> fmpq_mpoly:
    return reduce(lambda a, b: a + b, (a * b for a, b in zip(left, right, strict=True)))
