"""What the curves of all tally learners share."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self

from analytic.algebra.convert import height_bits, to_fmpq, to_fraction
from analytic.forms.places import Chances, Cut, Odds, Tally
from analytic.systems.line.curve import Quotient
from analytic.systems.line.expansion import by_teachers, expansion
from analytic.systems.line.subdivision import SubdividedCurve


@dataclass(frozen=True)
class TallyCurve(SubdividedCurve):
    tally: Tally

    def _mirrored(self) -> Self:
        return type(self)(self.tally.mirrored())

    @cached_property
    def push(self) -> list[Fraction]:
        """How much likelier grammar 1 is than grammar 2 to move more than 0, 1, ... places."""
        tally = self.tally
        return list(accumulate(b - a for a, b in zip(tally.first, tally.second, strict=True)))[:-1]

    @cached_property
    def direction(self) -> int | None:
        """A monotone rule gives a monotone map if one grammar's moves are stochastically longer."""
        rule = self.tally.rule
        rises = [b - a for a, b in pairwise(rule.values)] if isinstance(rule, Chances) else [1]
        signs = [{1 if value > 0 else -1 for value in part if value} for part in (self.push, rises)]
        if not all(signs):
            return 1
        return math.prod(s.pop() for s in signs) if max(map(len, signs)) == 1 else None

    @cached_property
    def is_balanced(self) -> bool:
        """Whether exchanging the grammars changes nothing, so that 1/2 is fixed."""
        tally, other = self.tally, self.tally.mirrored()
        if isinstance(tally.rule, Cut) and isinstance(other.rule, Cut):
            same = tally.rule.place - tally.rule.tie == other.rule.place - other.rule.tie
            return same and tally.first == other.first
        if isinstance(rule := tally.rule, Odds):
            # The odds at the first and the last place must multiply to 1.
            power = 2 * rule.offset + rule.spacing * tally.last
            least = abs(power) * (height_bits(rule.ratio) - 1)
            is_possible = tally.first == other.first and least <= 2 * height_bits(rule.prior)
            return is_possible and rule.prior**2 * rule.ratio**power == 1
        return tally == other

    def known_value(self, x: Fraction) -> Fraction | None:
        tally = self.tally
        if x in (0, 1) and isinstance(tally.rule, Cut):
            # The speakers of one grammar may be unable to reach the other side of the cut.
            made = [s for s, chance in enumerate(tally.first if x else tally.second) if chance]
            low, high = (tally.rule.chance(tally.K * s) for s in (made[0], made[-1]))
            return to_fraction(low) if low == high else None
        return x if (2 * x == 1 and self.is_balanced) or x == self._kept_prior else None

    @cached_property
    def _kept_prior(self) -> Fraction | None:
        """The share x, if there is one, at which the rule is the true posterior of one teacher's
        grammar. It is fixed, because the mean of a posterior is its prior."""
        tally, rule = self.tally, self.tally.rule
        if (
            tally.teachers != 1
            or not isinstance(rule, Odds)
            or not tally.first[0] * tally.second[0]
        ):
            return None
        first, second = ([*map(to_fmpq, law)] for law in (tally.first, tally.second))
        ratio, lowest = to_fmpq(rule.ratio), first[0] / second[0]
        # The true odds at a place are x/(1 - x)·lowest^K·ratio^(spacing·place), if this holds.
        for s, (one, two) in enumerate(zip(first, second, strict=True)):
            if one != two * lowest * ratio ** (rule.spacing * s):
                return None
        odds = to_fmpq(rule.prior) * ratio**rule.offset / lowest**tally.K
        return to_fraction(odds / (1 + odds))

    @cached_property
    def size(self) -> tuple[int, int]:
        tally, rule = self.tally, self.tally.rule
        denominator = math.lcm(*(chance.denominator for chance in tally.first + tally.second))
        degree = tally.teachers or tally.K
        bits = 2 * degree + tally.K * (denominator - 1).bit_length()
        if isinstance(rule, Odds):
            ends = abs(rule.offset), abs(rule.offset + rule.spacing * tally.last)
            bits += (tally.last + 1) * (
                height_bits(rule.prior) + height_bits(rule.ratio) * sum(ends) // 4
            )
        elif isinstance(rule, Chances):
            bits += sum(d.bit_length() for d in {value.denominator for value in rule.values})
        return degree, bits

    def fits(self, bounds: tuple[int, int]) -> bool:
        degree, bits = self.size
        products = degree * self.tally.last * bits if expansion(self.tally) is by_teachers else 0
        return super().fits(bounds) and products <= 40 * bounds[1]

    def _expand(self) -> Quotient:
        return Quotient.of(expansion(self.tally)(self.tally), direction=self.direction)
