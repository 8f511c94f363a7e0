"""A tally learner's rule, from the place of the total to the chance of each grammar.

Places count from the lowest total. Every array has the parameter points along its first axis.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from numeric.curves.curve import Pair
from numeric.protocols import Floats, Ints, Mask


@dataclass(frozen=True)
class Cut:
    """Grammar 1 after `place` if `rising` and before it otherwise, and by `tie` on it."""

    place: Ints
    #: The chance of each grammar, in two columns.
    tie: Floats
    rising: Mask

    def chances(self, at: Ints, places: Ints) -> Pair:
        """The chance of each grammar. `at` and `places` broadcast."""
        side = (places - self.place[at]) * np.where(self.rising[at], 1, -1)
        return (
            np.where(side == 0, self.tie[at, 0], side > 0),
            np.where(side == 0, self.tie[at, 1], side < 0),
        )

    def allows(self, grammar: int, at: Ints, places: Ints) -> Mask:
        """Whether the grammar's chance is above zero, however slightly."""
        return self.chances(at, places)[grammar] > 0


@dataclass(frozen=True)
class Odds:
    """The log odds on grammar 1 are bias + gain·total, where total = lowest + spacing·place."""

    bias: Floats
    gain: Floats
    lowest: int
    spacing: int

    def logit(self, at: Ints, places: Ints) -> Floats:
        return self.bias[at] + self.gain[at] * (self.lowest + self.spacing * places)

    def chances(self, at: Ints, places: Ints) -> Pair:
        logit = self.logit(at, places)
        odds = np.exp(-np.abs(logit))
        likely = 1 / (1 + odds)
        odds *= likely
        return np.where(logit > 0, likely, odds), np.where(logit > 0, odds, likely)

    def allows(self, grammar: int, at: Ints, places: Ints) -> Mask:
        return np.asarray(self.logit(at, places) != (np.inf if grammar else -np.inf))


@dataclass(frozen=True)
class Chances:
    """`table[point, grammar, place]`."""

    table: Floats

    def chances(self, at: Ints, places: Ints) -> Pair:
        return self.table[at, 0, places], self.table[at, 1, places]

    def allows(self, grammar: int, at: Ints, places: Ints) -> Mask:
        return np.asarray(self.table[at, grammar, places] > 0)


Rule = Cut | Odds | Chances
