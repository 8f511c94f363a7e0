"""The facts about a tally learner's map that follow from its rule and its moves, with no sum."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Self

from analytic.forms.places import Tally
from analytic.systems.line.curve import Quotient
from analytic.systems.line.expansion import by_teachers, common_denominator, expansion
from analytic.systems.line.subdivision import SubdividedCurve


@dataclass(frozen=True)
class TallyCurve(SubdividedCurve):
    """The map of a tally learner. Its subclasses differ in how they sum over the data."""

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
        parts = self.push, self.tally.rule.changes
        signs = [{1 if value > 0 else -1 for value in part if value} for part in parts]
        if not all(signs):
            return 1
        return math.prod(s.pop() for s in signs) if max(map(len, signs)) == 1 else None

    @cached_property
    def is_balanced(self) -> bool:
        """Whether exchanging the grammars changes nothing, so that 1/2 is fixed."""
        tally = self.tally
        return tally.first == tally.second[::-1] and tally.rule.is_balanced(tally.last)

    def known_value(self, x: Fraction) -> Fraction | None:
        tally = self.tally
        if x in (0, 1):
            # The speakers of one grammar may be unable to reach the other side of a cut.
            made = [s for s, chance in enumerate(tally.first if x else tally.second) if chance]
            return tally.rule.flat_between(tally.K * made[0], tally.K * made[-1])
        return x if (2 * x == 1 and self.is_balanced) or x == self._kept_prior else None

    @cached_property
    def _kept_prior(self) -> Fraction | None:
        """The prior of a true posterior is fixed, because it is the mean of that posterior."""
        return self.tally.rule.prior_share(self.tally) if self.tally.teachers == 1 else None

    @cached_property
    def size(self) -> tuple[int, int]:
        tally, degree = self.tally, self.tally.teachers or self.tally.K
        per_utterance = (common_denominator(tally) - 1).bit_length()
        return degree, 2 * degree + tally.K * per_utterance + tally.rule.bits(tally.last)

    def fits(self, bounds: tuple[int, int]) -> bool:
        degree, bits = self.size
        products = degree * self.tally.last * bits if expansion(self.tally) is by_teachers else 0
        return super().fits(bounds) and products <= 40 * bounds[1]

    def _expand(self) -> Quotient:
        return Quotient.of(expansion(self.tally)(self.tally), direction=self.direction)
