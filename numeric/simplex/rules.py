"""A count learner's rule, which takes rows of counts to the chance of each grammar."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from numeric.protocols import Floats, Ints, Mask
from numeric.simplex.layout import IMPOSSIBLE, Directory, key_of, logarithms


@dataclass(frozen=True)
class Tabled:
    """`table[i]` is the choice at the i-th count vector of the directory."""

    directory: Directory
    table: Floats

    def chances(self, counts: Floats) -> Floats:
        return self.table[self.directory.places(key_of(counts))]


@dataclass(frozen=True)
class Bayesian:
    """The prior and the likelihood are given as places in a list of distinct values."""

    prior_places: Ints
    likelihood_places: Ints
    values: Floats
    #: The same values as fractions. They decide near ties.
    exact: Callable[[], Sequence[Fraction]]
    #: The exponent on the posterior, or None for a MAP learner.
    exponent: int | None

    @cached_property
    def _logarithms(self) -> Floats:
        logs = logarithms(self.values)
        for place in np.flatnonzero((self.values > 0) & (self.values < 1e-300)).tolist():
            value = self._fractions[place]
            logs[place] = math.log(value.numerator) - math.log(value.denominator)
        return logs

    @cached_property
    def log_prior(self) -> Floats:
        return self._logarithms[self.prior_places]

    @cached_property
    def log_likelihood(self) -> Floats:
        return self._logarithms[self.likelihood_places]

    def spread(self, K: int) -> float:
        """A bound on the logarithm of the ratio of two weights that are not 0."""
        prior, each = (np.ptp(v[v > IMPOSSIBLE]) for v in (self.log_prior, self.log_likelihood))
        return float((self.exponent or math.inf) * (prior + K * each))

    def _scores(self, counts: Floats) -> tuple[Floats, Floats]:
        scores = counts @ self.log_likelihood.T
        scores += self.log_prior
        return scores, scores.max(axis=1, keepdims=True)

    def chances(self, counts: Floats) -> Floats:
        if self.exponent is None:
            weights = self.winners(counts).astype(float)
        else:
            scores, best = self._scores(counts)
            weights = np.exp(self.exponent * (scores - best))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def winners(self, counts: Floats) -> Mask:
        """The grammars with the highest posterior. Floats only rule out the clear losers."""
        scores, best = self._scores(counts)
        near = scores >= best - 1e-9 * (1 + np.abs(best))
        contested = np.flatnonzero(np.count_nonzero(near, axis=1) > 1)
        if len(contested):
            lot, grammars = np.nonzero(near[contested])
            rows = contested[lot]
            ranks = self._ranks(counts[rows].astype(int), grammars)
            top = np.maximum.reduceat(ranks, np.flatnonzero(np.diff(lot, prepend=-1)))
            near[rows, grammars] = ranks == top[lot]
        return np.asarray(near)

    def _ranks(self, counts: Ints, grammars: Ints) -> Ints:
        """The exact order of these grammars' weights at these counts.

        A weight is a product of powers of `values`. Its exponents, as digits, make a key, so
        that each distinct product is multiplied out once.
        """
        base, values = int(counts[0].sum()) + 2, self._fractions
        kind = int if len(values) * math.log2(base) < 62 else object
        digits = np.array([base**place for place in range(len(values))], kind)
        keys = (counts.astype(kind) * digits[self.likelihood_places[grammars]]).sum(axis=1)
        _, first, inverse = np.unique(
            keys + digits[self.prior_places[grammars]], return_index=True, return_inverse=True
        )
        weights = [
            values[self.prior_places[grammar]]
            * math.prod(
                values[p] ** n for p, n in zip(self.likelihood_places[grammar], line, strict=True)
            )
            for grammar, line in zip(grammars[first], counts[first].tolist(), strict=True)
        ]
        return np.unique(np.array(weights, object), return_inverse=True)[1][inverse]

    @cached_property
    def _fractions(self) -> Sequence[Fraction]:
        return self.exact()
