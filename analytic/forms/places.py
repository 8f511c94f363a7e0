"""A tally learner whose parameters all have values, with its cut and ties decided exactly.

The tally is counted in places from the lowest total: utterances move it by 0, 1, 2, ... places.
The places run in the direction in which a step or logistic rule rises.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Self

from flint import arb, fmpq

from analytic.algebra.balls import precision, rising
from analytic.algebra.convert import height_bits, to_ball, to_fmpq, to_fraction
from analytic.errors import InputError, Undecided
from analytic.models.constants import ball_of, fraction_of, sign_of
from analytic.models.expression import Expr, Number
from analytic.size_limits import NO_POLYNOMIAL

_HALF = Fraction(1, 2)
_IRRATIONAL = "the rule's chances are irrational, and this needs fractions. Use orbit or sweep."


class Settled(ABC):
    """A rule in numbers: the chance of grammar 1 at each place, from 0 to the `last` one."""

    @abstractmethod
    def chance(self, place: int) -> fmpq: ...

    @abstractmethod
    def opposite(self, last: int) -> Self:
        """The chance of grammar 2, with the places counted from the other end."""

    @abstractmethod
    def kept_to(self, places: range) -> Settled:
        """The rule at these places alone, which are counted afresh from 0."""

    @abstractmethod
    def is_balanced(self, last: int) -> bool:
        """Whether the rule is its own opposite."""

    @abstractmethod
    def bits(self, last: int) -> int:
        """About the length of a common denominator of the chances."""

    def flat_between(self, low: int, high: int) -> Fraction | None:
        """The chance at all places from `low` to `high`, if it is the same and is known at once."""
        return None

    def varying(self, last: int) -> range:
        """Before these places the chance is 0, and after them it is 1."""
        return range(last + 1)

    @property
    def changes(self) -> Iterable[Fraction | int]:
        """Numbers with the signs that the chance's changes from place to place can have."""
        return [1]

    def balls(self, places: range) -> list[arb]:
        """The chance at each of a run of places, at the working precision."""
        return [arb(self.chance(place)) for place in places]

    def prior_share(self, tally: Tally) -> Fraction | None:
        """The share of grammar 1, if any, at which the rule is the true posterior of the grammar
        of a single teacher."""
        return None


class Rising(Settled):
    """A rule whose chance never falls, and passes from near 0 to near 1."""

    @abstractmethod
    def centre(self) -> float:
        """About the place at which the chance passes 1/2. No proof rests on this."""

    def ceiling(self, place: int) -> tuple[arb, arb] | None:
        """c and g such that the chance at place + j is at most c·g^j, for every whole j."""
        return None

    def third_difference(self) -> arb:
        """An upper bound on the size of the chance's third differences."""
        return arb(4)


@dataclass(frozen=True)
class Cut(Rising):
    """The chance of grammar 1 is 0 before `place`, `tie` at it, and 1 after it."""

    place: int
    tie: Fraction

    def chance(self, place: int) -> fmpq:
        return to_fmpq(self.tie) if place == self.place else fmpq(int(place > self.place))

    def opposite(self, last: int) -> Cut:
        return Cut(last - self.place, 1 - self.tie)

    def kept_to(self, places: range) -> Cut:
        return step_cut(places, Fraction(self.place), self.tie)

    def is_balanced(self, last: int) -> bool:
        return 2 * (self.place - self.tie) == last - 1

    def bits(self, last: int) -> int:
        return 0

    def flat_between(self, low: int, high: int) -> Fraction | None:
        return to_fraction(self.chance(low)) if self.chance(low) == self.chance(high) else None

    def varying(self, last: int) -> range:
        return range(self.place, self.place + 1)

    def balls(self, places: range) -> list[arb]:
        levels = to_ball(self.tie), arb(1), arb(0)
        return [levels[(place > self.place) - (place < self.place)] for place in places]

    def centre(self) -> float:
        return self.place + 0.5 - float(self.tie)


class Sigmoid(Rising):
    """A rule whose odds grow by the same factor at every place, and so are its `ceiling`."""

    @abstractmethod
    def ceiling(self, place: int) -> tuple[arb, arb]: ...

    def balls(self, places: range) -> list[arb]:
        (odds, growth), chances = self.ceiling(places.start), []
        for _ in places:
            chances.append(odds / (1 + odds))
            odds *= growth
        return chances

    def third_difference(self) -> arb:
        """The third derivative of the logistic function is at most 1/8."""
        steep = self.ceiling(0)[1].log().abs_upper()
        return arb(4).min((steep**3 / 8).upper())


@dataclass(frozen=True)
class Odds(Sigmoid):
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

    def kept_to(self, places: range) -> Odds:
        offset = self.offset + self.spacing * places.start
        return replace(self, offset=offset, spacing=self.spacing * places.step)

    def is_balanced(self, last: int) -> bool:
        """The odds at the first and the last place must multiply to 1."""
        power = 2 * self.offset + self.spacing * last
        is_possible = abs(power) * (height_bits(self.ratio) - 1) <= 2 * height_bits(self.prior)
        return is_possible and self.prior**2 * self.ratio**power == 1

    def bits(self, last: int) -> int:
        ends = abs(self.offset) + abs(self.offset + self.spacing * last)
        return (last + 1) * (height_bits(self.prior) + height_bits(self.ratio) * ends // 4)

    def prior_share(self, tally: Tally) -> Fraction | None:
        if not tally.first[0] * tally.second[0]:
            return None
        first, second = ([*map(to_fmpq, law)] for law in (tally.first, tally.second))
        ratio, lowest = to_fmpq(self.ratio), first[0] / second[0]
        # The true odds at a place are x/(1 - x)·lowest^K·ratio^(spacing·place), if this holds.
        for s, (one, two) in enumerate(zip(first, second, strict=True)):
            if one != two * lowest * ratio ** (self.spacing * s):
                return None
        odds = to_fmpq(self.prior) * ratio**self.offset / lowest**tally.K
        return to_fraction(odds / (1 + odds))

    def centre(self) -> float:
        total = -to_ball(self.prior).log() / to_ball(self.ratio - 1).log1p()
        return min(max((float(total) - self.offset) / self.spacing, -1e15), 1e15)

    def ceiling(self, place: int) -> tuple[arb, arb]:
        """A chance is at most its odds, and these grow by the same factor at every place."""
        ratio, power = to_ball(self.ratio), self.offset + self.spacing * place
        return to_ball(self.prior) * ratio**power, ratio**self.spacing


@dataclass(frozen=True)
class RealOdds(Sigmoid):
    """The logarithm of the odds on grammar 1 is bias + gain·place, for constants with gain > 0."""

    bias: Expr
    gain: Expr

    def chance(self, place: int) -> fmpq:
        raise InputError(_IRRATIONAL)

    def opposite(self, last: int) -> RealOdds:
        return RealOdds(-self.bias - last * self.gain, self.gain)

    def kept_to(self, places: range) -> RealOdds:
        return RealOdds(self.bias + places.start * self.gain, places.step * self.gain)

    def is_balanced(self, last: int) -> bool:
        return sign_of(2 * self.bias + last * self.gain) == 0

    def bits(self, last: int) -> int:
        return NO_POLYNOMIAL

    def centre(self) -> float:
        return min(max(float(-ball_of(self.bias) / ball_of(self.gain)), -1e15), 1e15)

    def ceiling(self, place: int) -> tuple[arb, arb]:
        gain = ball_of(self.gain)
        return (ball_of(self.bias) + place * gain).exp(), gain.exp()


@dataclass(frozen=True)
class RealChances(Settled):
    """The chance of grammar 1 at each place, as a constant. Those known to be rational are
    `Number`s. A single value stands for every place."""

    values: tuple[Expr, ...]

    def chance(self, place: int) -> fmpq:
        if not isinstance(value := self.values[place % len(self.values)], Number):
            raise InputError(_IRRATIONAL)
        return to_fmpq(value.value)

    def opposite(self, last: int) -> RealChances:
        return RealChances(tuple(1 - value for value in reversed(self.values)))

    def kept_to(self, places: range) -> RealChances | Chances:
        kept = slice(places.start, places.stop, places.step)
        return tabled(self.values[kept]) if len(self.values) > 1 else self

    def is_balanced(self, last: int) -> bool:
        pairs = zip(self.values, reversed(self.values), strict=True)
        return all(fraction_of(a + b) == 1 for a, b in pairs)

    def bits(self, last: int) -> int:
        return NO_POLYNOMIAL

    def flat_between(self, low: int, high: int) -> Fraction | None:
        kept = self.kept_to(range(low, high + 1))
        return kept.flat_between(0, high - low) if isinstance(kept, Chances) else None

    @property
    def changes(self) -> Iterable[int]:
        signs = {0 if a == b else sign_of(b - a) for a, b in pairwise(self.values)}
        return [1, -1] if None in signs else [sign for sign in signs if sign]

    def balls(self, places: range) -> list[arb]:
        return [ball_of(self.values[place % len(self.values)]) for place in places]


@dataclass(frozen=True)
class Chances(Settled):
    """The chance of grammar 1 at each place. A single value stands for every place."""

    values: tuple[Fraction, ...]

    def chance(self, place: int) -> fmpq:
        return to_fmpq(self.values[place % len(self.values)])

    def opposite(self, last: int) -> Chances:
        return Chances(tuple(1 - value for value in reversed(self.values)))

    def kept_to(self, places: range) -> Chances:
        kept = slice(places.start, places.stop, places.step)
        return Chances(self.values[kept]) if len(self.values) > 1 else self

    def is_balanced(self, last: int) -> bool:
        return self == self.opposite(last)

    def bits(self, last: int) -> int:
        return sum(d.bit_length() for d in {value.denominator for value in self.values})

    def flat_between(self, low: int, high: int) -> Fraction | None:
        first, *others = self.kept_to(range(low, high + 1)).values
        return first if all(value == first for value in others) else None

    @property
    def changes(self) -> Iterable[Fraction]:
        return (after - before for before, after in pairwise(self.values))


@dataclass(frozen=True)
class Tally:
    """`first[s]` and `second[s]` are the chances that each grammar moves the tally s places."""

    first: tuple[Fraction, ...]
    second: tuple[Fraction, ...]
    K: int
    teachers: int | None
    rule: Settled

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
        rule = self.rule.kept_to(range(self.K * low, self.K * high + 1, gap * self.K // K))
        kept = slice(low, high + 1, gap)
        return Tally(self.first[kept], self.second[kept], K, teachers, rule)

    @property
    def constant(self) -> Fraction | None:
        """The chance of grammar 1, where it is the same at every place."""
        return self.rule.flat_between(0, self.last)

    def mirrored(self) -> Tally:
        """The same learner with the names of the grammars exchanged."""
        rule = self.rule.opposite(self.last)
        return Tally(self.second[::-1], self.first[::-1], self.K, self.teachers, rule)


def tabled(chances: Iterable[Expr]) -> RealChances | Chances:
    """The rule with these constants for chances, in fractions if they are all `Number`s."""
    values = tuple(chances)
    exact = tuple(value.value for value in values if isinstance(value, Number))
    return Chances(exact) if len(exact) == len(values) else RealChances(values)


def step_cut(totals: range, cut: Fraction, tie: Fraction) -> Cut:
    """A cut on the totals as a cut on their places."""
    place = (cut - totals.start) / totals.step
    if place < 0 or cut > totals[-1]:
        return Cut(0, Fraction(1)) if place < 0 else Cut(len(totals) - 1, Fraction(0))
    return Cut(math.ceil(place), tie if place.denominator == 1 else Fraction(1))


def posterior_step(
    sides: Sequence[Fraction], exponent: int | None
) -> tuple[int, Fraction, Fraction] | None:
    """If a logistic rule with these four sides is a step: a factor for the weights (1, -1 or 0),
    and the cut and the tie on the totals that those weights give."""
    favour, against, up, down = map(abs, sides)
    if exponent is None:
        unmoved = _HALF if favour == against else Fraction(favour > against)
    else:
        unmoved = favour**exponent / (favour**exponent + against**exponent)
    side = (up > down) - (up < down) if favour and against else 0
    if not (side and up and down):
        return side, Fraction(0), unmoved
    if exponent is not None:
        return None
    cut = even_odds(favour / against, (up / down) ** side)
    return side, cut, _HALF if cut.denominator == 1 else Fraction(1)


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
