"""K = inf: the pointwise limit of a learner's maps, with its true value at each jump.

This is the only place that reasons about the limit. It states the limit as `SignCases`: values
that depend on the signs of expressions. These are plain data, which other parts evaluate at a
point, on a region or on a grid, print, or take as the borders between which a map keeps its shape.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from itertools import combinations, islice
from typing import Any, NamedTuple

from analytic.errors import InputError
from analytic.models.expression import ONE, ZERO, Expr, Number, Product, total
from analytic.models.parameter import K
from analytic.models.parse import expression
from analytic.models.polynomials import is_zero

HALF = Number(Fraction(1, 2))
#: Why a learner with two states can have no limit.
ALTERNATES = "the learner switches on every utterance, and so has no limit"
#: Gives -1, 0 or 1 for an expression, at one point or throughout a region.
Sign = Callable[[Expr], int]


@dataclass(frozen=True)
class Compared:
    """The test that `left` is below `right` (side -1), equal to it (0) or above it (1).

    Both are first multiplied by each of `factors`.
    """

    left: Expr
    side: int
    right: Expr = ZERO
    factors: tuple[Expr, ...] = ()

    def holds(self, sign: Callable[[Expr], Any]) -> Any:
        """`sign` may give arrays of signs, and the answer is then an array too."""
        gap = self.left if self.right == ZERO else self.left - self.right
        return math.prod(map(sign, (gap, *self.factors))) == self.side


@dataclass(frozen=True)
class Steady:
    """The test that a tally keeps pace with its cut exactly, with no drift and no variance.

    `share` of the utterances come from grammar 1. `spreads[g]` is what grammar g adds to the
    variance, as a sum of products. No product is negative, so each must have a zero factor.
    """

    drift: Expr
    share: Expr
    spreads: Sequence[Sequence[Sequence[Expr]]]
    #: False where the spreads can vanish only if the drift does, which then goes without saying.
    needs_drift: bool

    def holds(self, sign: Callable[[Expr], Any]) -> Any:
        holds = sign(self.drift) == 0
        for part, spread in zip((self.share, 1 - self.share), self.spreads, strict=True):
            for factors in spread:
                if holds is False:
                    return False
                holds = holds & (math.prod(map(sign, (part, *factors))) == 0)
        return holds


Test = Compared | Steady


@dataclass(frozen=True)
class SignCases:
    """The first value of which any test holds, and `otherwise` if there is none."""

    cases: Sequence[tuple[Expr | SignCases, Sequence[Test]]]
    otherwise: Expr

    def at(self, sign: Sign) -> Expr:
        for value, tests in self.cases:
            if any(test.holds(sign) for test in tests):
                return value.at(sign) if isinstance(value, SignCases) else value
        return self.otherwise


class NoLimit(InputError):
    """The model has no map at K = inf, or none that is known."""

    def __init__(self, model: object, reason: str) -> None:
        super().__init__(str(model), reason)
        self.reason = reason

    def __str__(self) -> str:
        return "K=inf is not available for {}: {}. Use a large whole K.".format(*self.args)


class SwitchChances(NamedTuple):
    """A learner that has one state for each of two grammars. Each pair holds a chance for one
    utterance at x = 0, where the speaker has grammar 2, and at x = 1."""

    #: The chances of leaving grammar 1, and of entering it.
    leave: tuple[Expr, Expr]
    enter: tuple[Expr, Expr]
    #: The chance of starting with grammar 1.
    guess: Expr


class Levels(NamedTuple):
    """The map that gives grammar 1 with `chances[j]` if j of the teachers speak it. With a single
    chance the map is constant."""

    chances: Sequence[Expr]


class Plateaus(NamedTuple):
    """The map that is `left` before `at`, `middle` there and `right` after it. `at` lies in
    [0, 1], and the map is not constant there."""

    at: Expr
    left: Expr
    middle: Expr
    right: Expr


class Lessons(NamedTuple):
    """The map of a learner with two states after so many `steps` with these chances. None stands
    for endless steps, of which each can move the learner at every x."""

    chances: SwitchChances
    steps: int | None


def plateaus(sign: Sign, at: Expr, left: Expr, middle: Expr, right: Expr) -> Levels | Plateaus:
    """A map that is constant on each side of a point `at` of [0, 1]."""
    if (sign(at) and sign(left - middle)) or (sign(1 - at) and sign(right - middle)):
        return Plateaus(at, left, middle, right)
    return Levels([middle])


@dataclass(frozen=True)
class RuleLimit:
    """What a rule does with the totals of very many utterances."""

    #: How far the cut moves with each utterance.
    pace: Expr
    #: The chance of grammar 1 at a total that keeps that pace exactly.
    on_pace: SignCases
    #: Expressions between whose zeros the cases do not change.
    borders: Sequence[Expr]
    #: Their product is positive if a high total gives grammar 1, and negative if a low one does.
    direction: tuple[Expr, ...] = ()
    #: Where one of these holds, every total has the chance `on_pace`.
    ignores_data: Sequence[Compared] = ()
    #: Where one of these holds the rule is 0/0, as one that restates a count learner can be.
    is_undefined: Sequence[Compared] = ()


@dataclass(frozen=True)
class TallyLimit:
    """The total drifts away from the cut, or with no drift ends on either side with chance 1/2.
    Only a total that has no variance can stay on it."""

    rule: RuleLimit
    #: For each grammar, the chance of each weight.
    laws: Sequence[Mapping[int, Expr]]
    teachers: int | None

    @cached_property
    def drifts(self) -> list[Expr]:
        """For each grammar, the mean gain of one utterance on the cut."""
        return [total(w * c for w, c in law.items()) - self.rule.pace for law in self.laws]

    @cached_property
    def _rise(self) -> Expr:
        return self.drifts[0] - self.drifts[1]

    def drift(self, share: Expr) -> Expr:
        """The mean gain of one utterance, where `share` of them come from grammar 1."""
        return share * self._rise + self.drifts[1]

    @cached_property
    def _spreads(self) -> list[list[tuple[Expr, ...]]]:
        """A fresh teacher's utterances vary about the pace. The teachers of long lessons are
        drawn beforehand, so each varies only about its own mean."""
        if self.teachers is None:
            gaps = {w: w - self.rule.pace for w in self.laws[0]}
            return [[(c, gaps[w], gaps[w]) for w, c in law.items()] for law in self.laws]
        return [
            [(a, b, expression((v - w) ** 2)) for (v, a), (w, b) in combinations(law.items(), 2)]
            for law in self.laws
        ]

    def steady(self, share: Expr, drift: Expr) -> Steady:
        return Steady(drift, share, self._spreads, needs_drift=self.teachers is not None)

    def cases(self, share: Expr, drift: Expr) -> SignCases:
        """The chance of grammar 1 where `share` of the utterances come from it. `drift` is
        anything that has the sign of the drift there."""
        rule, is_drifting = self.rule, isinstance(drift, Number) and drift != ZERO
        steady = [] if is_drifting else [self.steady(share, drift)]
        return SignCases(
            [
                (rule.on_pace, [*rule.ignores_data, *steady]),
                (ONE, [Compared(drift, 1, factors=rule.direction)]),
                (ZERO, [Compared(drift, -1, factors=rule.direction)]),
            ],
            HALF,
        )

    @property
    def shares(self) -> list[Expr]:
        """The shares that grammar 1 can have among the teachers, or else the halves."""
        parts = self.teachers or 2
        return [Number(Fraction(j, parts)) for j in range(parts + 1)]

    def shape(self, sign: Sign) -> Levels | Plateaus:
        def chance(share: Expr, drift: Expr) -> Expr:
            return self.cases(share, drift).at(sign)

        @cache
        def drifting(side: int) -> Expr:
            return chance(HALF, expression(side))

        if self.teachers:
            sides = ((share, sign(self.drift(share))) for share in self.shares)
            return Levels([drifting(side) if side else chance(own, ZERO) for own, side in sides])
        first, second = self.drifts
        if rise := sign(self._rise):
            at = second / (second - first)
            if sign(at) < 0 or sign(at - 1) > 0:
                return Levels([drifting(rise if sign(at) < 0 else -rise)])
            return plateaus(sign, at, drifting(-rise), chance(at, ZERO), drifting(rise))
        # One grammar may sit exactly on the cut, where any share of the other spreads the total.
        inside = chance(HALF, first)
        for end in (ZERO, ONE):
            if sign(chance(end, first) - inside):
                return Plateaus(end, inside, chance(end, first), inside)
        return Levels([inside])

    def borders(self) -> Iterator[Expr]:
        yield from self.rule.borders
        # The drift changes sign at a share. It matters when that passes a value that the map takes.
        yield from map(self.drift, self.shares)
        yield from (chance for law in self.laws for chance in law.values())


@dataclass(frozen=True)
class SwitchLimit:
    """A learner with two states forgets its first guess, unless nothing that it hears moves it.

    If it leaves grammar 1 with chance A and enters it with chance B, it ends there with chance
    B/(A + B). A teacher's endless lesson then acts like one utterance, with larger chances.
    """

    #: The model, as it is named to the user.
    model: object
    chances: SwitchChances
    teachers: int | None

    @cached_property
    def rates(self) -> list[Expr]:
        """The chance A + B of a switch at x = 0 and at x = 1."""
        return [a + b for a, b in zip(self.chances.leave, self.chances.enter, strict=True)]

    @property
    def alternations(self) -> list[Compared]:
        """Where one of these holds, the learner can switch on every utterance."""
        return [Compared(rate, 0, expression(2)) for rate in self.rates]

    @property
    def is_even(self) -> Compared:
        """Where this holds, switching on every utterance changes no chance, and a limit exists."""
        return Compared(ZERO if self.teachers else self.chances.guess, 0, HALF)

    @staticmethod
    def settled(chance: Expr, rate: Expr, unmoved: Expr) -> SignCases:
        """The share that `chance` has of `rate`, or `unmoved` where no switch can happen."""
        return SignCases(
            [(unmoved, [Compared(rate, 0)])], unmoved if rate == ZERO else chance / rate
        )

    def lessons(self) -> list[list[SignCases]]:
        """The chances that an endless lesson makes the learner leave grammar 1, and enter it."""
        return [
            [self.settled(c, rate, ZERO) for c, rate in zip(pair, self.rates, strict=True)]
            for pair in (self.chances.leave, self.chances.enter)
        ]

    def shape(self, sign: Sign) -> Levels | Plateaus | Lessons:
        if any(test.holds(sign) for test in self.alternations) and not self.is_even.holds(sign):
            raise NoLimit(self.model, ALTERNATES)
        (_, enter, guess), rates = self.chances, self.rates
        if self.teachers:
            a, b = ((at_0.at(sign), at_1.at(sign)) for at_0, at_1 in self.lessons())
            return Lessons(SwitchChances(a, b, guess), self.teachers)
        still = [end for end in (0, 1) if not sign(rates[end])]
        if not still:
            return Lessons(self.chances, None)
        # Only the other grammar moves the learner, however few speak it.
        elsewhere = self.settled(enter[1 - still[0]], rates[1 - still[0]], guess).at(sign)
        return plateaus(sign, expression(still[0]), elsewhere, guess, elsewhere)

    def borders(self) -> Iterator[Expr]:
        (leave, enter, guess), rates = self.chances, self.rates
        yield from (*rates, *(test.left - test.right for test in self.alternations))
        if any(map(is_zero, rates)):
            yield from (*leave, *enter, guess, guess - 1)
            yield from (b - guess * rate for b, rate in zip(enter, rates, strict=True))


def require_free_of_K(model: object, entries: Iterable[Expr]) -> None:
    if any("K" in entry.names for entry in entries):
        raise NoLimit(model, "its chances change with K")


def cut_line(cut: Expr) -> tuple[Expr, Expr] | None:
    """The offset and the pace with cut = offset + pace·K, or None if the cut is not linear in K.

    >>> cut_line(K * (1 / K + 2))
    (1, 2)
    """
    if "K" not in cut.names:
        return cut, ZERO
    if isinstance(cut, Product) and [f for f in cut.factors if "K" in f.names] == [K]:
        return ZERO, cut.substitute({"K": ONE})
    top, bottom = cut.ratio()
    values = ({"K": expression(size)} for size in range(bottom.degree() + 2))
    usable = list(islice((at for at in values if not is_zero(bottom.substitute(at))), 2))
    if len(usable) < 2:
        return None
    first, second = (top.substitute(at) / bottom.substitute(at) for at in usable)
    pace = (second - first) / (usable[1]["K"] - usable[0]["K"])
    offset = first - pace * usable[0]["K"]
    return (offset, pace) if is_zero(cut - offset - pace * K) else None
