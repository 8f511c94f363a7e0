"""A tally learner's rule, from the place of the total to the chance of each grammar, and its mean.

Places count from the lowest total. Every array has the parameter points along its first axis.

After K steps of two or three lengths, the mean of a step or logistic rule takes about sqrt(K) terms
or fewer. With three lengths, the sum is over how often the longest is taken, which leaves a
binomial. `chances[row, s]` is the chance of `steps[s]`, and the tally begins at the place `shift`.
"""

from dataclasses import dataclass

import numpy as np

from numeric.curves import binomial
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


@dataclass(frozen=True)
class Chances:
    """`table[point, grammar, place]`."""

    table: Floats

    def chances(self, at: Ints, places: Ints) -> Pair:
        return self.table[at, 0, places], self.table[at, 1, places]


Rule = Cut | Odds | Chances


def cut_means(rule: Cut, at: Ints, steps: Ints, chances: Floats, K: int, shift: int) -> Floats:
    rising, place = rule.rising[at], rule.place[at] - shift
    # From here on, side 0 is the grammar above the cut.
    tie = np.where(rising[:, None], rule.tie[at], rule.tie[at, ::-1])
    views = (
        (steps, chances, place),
        (steps[-1] - steps[::-1], chances[:, ::-1], K * steps[-1] - place),
    )
    sides = np.zeros((2, len(at)))

    def add_up(side: int, wanted: Mask) -> None:
        moves, odds, least = views[side]
        for beyond, weight in enumerate((tie[:, side], tie[:, 1 - side])):
            if (rows := wanted & (weight > 0)).any():
                sides[side, rows] += weight[rows] * _at_least(
                    least[rows] + beyond, K, moves, odds[rows]
                )

    # The side away from the mean is nearly always the smaller, and then the other is 1 minus it.
    far = np.stack([below := K * (chances @ steps) < place, ~below])
    for side in (0, 1):
        add_up(side, far[side])
    rest = 1 - sides.sum(axis=0)
    for side in (0, 1):
        add_up(side, ~far[side] & (rest < 0.1))
    sides = np.where(far | (rest < 0.1), sides, rest)
    return np.where(rising, sides, sides[::-1])


def _at_least(least: Ints, K: int, steps: Ints, chances: Floats) -> Floats:
    """The chance that K steps, of two or three lengths, add up to `least` or more."""
    if len(steps) == 2:
        return binomial.tail(least, K, chances[:, 1], chances[:, 0])
    rest, shorter = _without_longest(chances)
    stay, move = shorter.T

    def log_term(row: Ints, longest: Ints) -> Floats:
        needed = -((longest * steps[2] - least[row]) // steps[1])
        enough = binomial.tail(needed, K - longest, move[row], stay[row], log=True)
        return binomial.log_pmf(longest, K, chances[row, 2], rest[row]) + enough

    return binomial.peak_sum(log_term, np.full(len(least), K))


def odds_means(rule: Odds, at: Ints, steps: Ints, chances: Floats, K: int, shift: int) -> Floats:
    """The chance of each grammar, as [grammar, row]."""
    counts, places = np.full(len(at), K), np.full(len(at), shift)
    return np.array([_logistic(rule, at, side, steps, chances, counts, places) for side in (1, -1)])


def _logistic(
    rule: Odds, at: Ints, side: int, steps: Ints, chances: Floats, counts: Ints, places: Ints
) -> Floats:
    rest, shorter = _without_longest(chances)

    def log_term(row: Ints, longest: Ints) -> Floats:
        weight = binomial.log_pmf(longest, counts[row], chances[row, -1], rest[row])
        reached = places[row] + longest * steps[-1]
        if len(steps) == 2:
            return np.asarray(weight - np.logaddexp(0, -side * rule.logit(at[row], reached)))
        own, left = np.broadcast_to(row, weight.shape).ravel(), (counts[row] - longest).ravel()
        inner = _logistic(rule, at[own], side, steps[:-1], shorter[own], left, reached.ravel())
        with np.errstate(divide="ignore"):
            return np.asarray(weight + np.log(inner).reshape(weight.shape))

    return binomial.peak_sum(log_term, counts)


def _without_longest(chances: Floats) -> Pair:
    """The chance of any other step, and of each given that it is one of them."""
    rest = chances[:, :-1].sum(axis=1)
    return rest, chances[:, :-1] / np.where(rest > 0, rest, 1)[:, None]
