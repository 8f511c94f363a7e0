"""A tally learner whose parameters all have values, with its cut and ties decided exactly.

The tally is counted in places from the lowest total: utterances move it by 0, 1, 2, ... places.
The places run in the direction in which a step or logistic rule rises.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from flint import fmpq

from analytic.algebra.balls import precision, rising
from analytic.algebra.convert import height_bits, to_ball, to_fmpq, to_fraction
from analytic.errors import Undecided
from analytic.models.learners import TallyLearner
from analytic.models.model import Model
from analytic.models.rules import Logistic, Step

_HALF = Fraction(1, 2)


@dataclass(frozen=True)
class Cut:
    """The chance of grammar 1 is 0 before `place`, `tie` at it, and 1 after it."""

    place: int
    tie: Fraction

    def chance(self, place: int) -> fmpq:
        return to_fmpq(self.tie) if place == self.place else fmpq(int(place > self.place))

    def opposite(self, last: int) -> Cut:
        return Cut(last - self.place, 1 - self.tie)


@dataclass(frozen=True)
class Odds:
    """The odds on grammar 1 are prior·ratio^(offset + spacing·place), where ratio > 1."""

    prior: Fraction
    ratio: Fraction
    offset: int
    spacing: int

    def chance(self, place: int) -> fmpq:
        odds = to_fmpq(self.prior) * to_fmpq(self.ratio) ** (self.offset + self.spacing * place)
        return odds / (1 + odds)

    def opposite(self, last: int) -> Odds:
        return replace(self, prior=1 / self.prior, offset=-self.offset - self.spacing * last)


@dataclass(frozen=True)
class Chances:
    """The chance of grammar 1 at each place. A single value stands for every place."""

    values: tuple[Fraction, ...]

    def chance(self, place: int) -> fmpq:
        return to_fmpq(self.values[place % len(self.values)])

    def opposite(self, last: int) -> Chances:
        return Chances(tuple(1 - value for value in reversed(self.values)))


@dataclass(frozen=True)
class Tally:
    """`first[s]` and `second[s]` are the chances that each grammar moves the tally s places."""

    first: tuple[Fraction, ...]
    second: tuple[Fraction, ...]
    K: int
    teachers: int | None
    rule: Cut | Odds | Chances

    @property
    def span(self) -> int:
        """The longest move."""
        return len(self.first) - 1

    @property
    def last(self) -> int:
        """The last place."""
        return self.K * self.span

    def reduced(self) -> Tally:
        """The same map, without the places that no data can reach."""
        made = [s for s, pair in enumerate(zip(self.first, self.second, strict=True)) if any(pair)]
        low, high, gap = made[0], made[-1], math.gcd(*(s - made[0] for s in made)) or 1
        # A teacher who always says the same thing makes one long move.
        is_fixed = self.teachers is not None and 1 in self.first and 1 in self.second
        K, teachers = (self.teachers or self.K, None) if is_fixed else (self.K, self.teachers)
        places, rule = range(self.K * low, self.K * high + 1, gap * self.K // K), self.rule
        if isinstance(rule, Cut):
            rule = step_cut(places, Fraction(rule.place), rule.tie)
        elif isinstance(rule, Odds):
            offset = rule.offset + rule.spacing * places.start
            rule = replace(rule, offset=offset, spacing=rule.spacing * places.step)
        elif len(rule.values) > 1:
            rule = Chances(rule.values[places.start : places.stop : places.step])
        kept = slice(low, high + 1, gap)
        return Tally(self.first[kept], self.second[kept], K, teachers, rule)

    @property
    def constant(self) -> Fraction | None:
        """The chance of grammar 1, where it is the same at every place."""
        rule = self.rule
        if isinstance(rule, Chances):
            return rule.values[0] if len(set(rule.values)) == 1 else None
        is_flat = isinstance(rule, Cut) and rule.chance(0) == rule.chance(self.last)
        return to_fraction(rule.chance(0)) if is_flat else None

    def mirrored(self) -> Tally:
        """The same learner with the names of the grammars exchanged."""
        rule = self.rule.opposite(self.last)
        return Tally(self.second[::-1], self.first[::-1], self.K, self.teachers, rule)


def settle(model: Model) -> Tally:
    """The tally of a model with a `TallyLearner`, a finite K and rational values."""
    learner, K = model.learner, model.finite_K()
    assert isinstance(learner, TallyLearner)
    totals, rule = learner.totals(K), learner.rule
    first, second = (moves(learner, list(map(model.number, line))) for line in model.emissions)
    settled: Cut | Odds | Chances
    if isinstance(rule, Step):
        settled = step_cut(totals, model.number(rule.cut), model.number(rule.tie))
    elif isinstance(rule, Logistic):
        prior, ratio = ([model.number(e) for e in entry.ratio()] for entry in rule.entries())
        settled, backwards = posterior_rule(totals, prior, ratio, rule.exponent)
        if backwards:
            first, second = first[::-1], second[::-1]
    else:
        settled = Chances(tuple(map(model.number, learner.chances(K))))
    return Tally(first, second, K, model.teachers, settled)


def moves(learner: TallyLearner, emission: Sequence[Fraction]) -> tuple[Fraction, ...]:
    """The chance of moving 0, 1, 2, ... places."""
    chances = [Fraction(0)] * (max(learner.steps) + 1)
    for step, chance in zip(learner.steps, emission, strict=True):
        chances[step] += chance
    return tuple(chances)


def step_cut(totals: range, cut: Fraction, tie: Fraction) -> Cut:
    """A cut on the totals as a cut on their places."""
    place = (cut - totals.start) / totals.step
    if place < 0 or cut > totals[-1]:
        return Cut(0, Fraction(1)) if place < 0 else Cut(len(totals) - 1, Fraction(0))
    return Cut(math.ceil(place), tie if place.denominator == 1 else Fraction(1))


def posterior_rule(
    totals: range, prior: Sequence[Fraction], ratio: Sequence[Fraction], exponent: int | None
) -> tuple[Cut | Odds | Chances, bool]:
    """A logistic rule from its two pairs of weights, and whether the places run backwards."""
    (favour, against), (up, down) = map(abs, prior), map(abs, ratio)
    if exponent is None:
        unmoved = _HALF if favour == against else Fraction(favour > against)
    else:
        unmoved = favour**exponent / (favour**exponent + against**exponent)
    if up == down or not favour or not against:
        return Chances((unmoved,)), False
    backwards = up < down
    if backwards:
        up, down, totals = down, up, range(-totals[-1], 1 - totals.start, totals.step)
    if not down:
        return step_cut(totals, Fraction(0), unmoved), backwards
    if exponent is None:
        return step_cut(totals, even_odds(favour / against, up / down), _HALF), backwards
    odds = Odds(
        (favour / against) ** exponent,
        up / down,
        *(exponent * n for n in (totals.start, totals.step)),
    )
    return odds, backwards


def even_odds(prior: Fraction, ratio: Fraction) -> Fraction:
    """The t with prior·ratio^t = 1 if it is whole, and otherwise the nearest half."""
    for bits in rising(32, 1 << 22):
        with precision(bits):
            total = -to_ball(prior).log() / to_ball(ratio).log()
            below, whole = total.floor().unique_fmpz(), total.unique_fmpz()
        if not total.contains_integer() and below is not None:
            return int(below) + _HALF
        # ratio^t has a numerator or denominator of at least 2^|t|.
        if (
            whole is not None
            and abs(whole) <= height_bits(prior)
            and prior * ratio ** int(whole) == 1
        ):
            return Fraction(int(whole))
    raise Undecided("the total at which the posterior is even could not be located.")
