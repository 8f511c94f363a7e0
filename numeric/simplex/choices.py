"""A count learner's choice of grammar.

Its rule takes rows of counts n to the chance P(h | n) of each grammar h. The expected choice is
Σ_n weight(n)·P(h | n), over the count vectors of a layout.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from numeric.protocols import Floats, Ints, Mask
from numeric.simplex.layout import IMPOSSIBLE, Directory, Layout, Part, key_of, logarithms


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
    exponent: float | None

    @cached_property
    def _logarithms(self) -> Floats:
        logs = logarithms(self.values)
        for place in np.flatnonzero((self.values > 0) & (self.values < 1e-300)).tolist():
            value = self.exact()[place]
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
        base, values = int(counts[0].sum()) + 2, self.exact()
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


class Half(Protocol):
    """Some utterance types. Grammars are of one kind if they give these the same likelihoods."""

    @property
    def types(self) -> tuple[int, ...]: ...
    @property
    def kinds(self) -> tuple[int, ...]: ...
    @property
    def examples(self) -> tuple[int, ...]: ...


class Split(Protocol):
    """The utterance types in two halves, and the multiplications that a generation then takes."""

    @property
    def first(self) -> Half: ...
    @property
    def second(self) -> Half: ...
    def cost(self, K: int) -> int: ...


class Listed:
    """This tabulates the choice at each count vector. The table of a MAP learner is sparse."""

    def __init__(self, layout: Layout, rule: Bayesian | Tabled, grammars: int) -> None:
        self.layout = layout
        self.table: Any
        if isinstance(rule, Bayesian) and rule.exponent is None:
            from scipy.sparse import csr_array, vstack

            parts = [
                csr_array(rule.winners(counts), dtype=float) for counts in layout.chunks(grammars)
            ]
            self.table = vstack(parts, format="csr")
            ties = np.diff(self.table.indptr)
            self.table.data /= np.repeat(ties, ties)
        else:
            self.table, done = np.empty((layout.size, grammars)), 0
            for counts in layout.chunks(grammars):
                self.table[done : (done := done + len(counts))] = rule.chances(counts)

    def of_weights(self, weights: Floats) -> Floats:
        return np.asarray(weights @ self.table)

    def of_parts(self, heads: Floats, tails: Floats) -> Floats:
        return self.of_weights(self.layout.joined(heads, tails))


class Factored:
    """A posterior whose weights are a prior times a factor for the head and one for the tail.

    Only the reciprocal of their sum is stored for each count vector.
    """

    def __init__(self, layout: Layout, rule: Bayesian, halves: Split) -> None:
        assert rule.exponent is not None
        self.layout = layout
        self.kinds = np.array(halves.first.kinds), np.array(halves.second.kinds)
        self.prior = np.exp(rule.exponent * (rule.log_prior - rule.log_prior.max()))
        self.head = _factors(layout.head, halves.first, rule).T.copy()
        self.tail = _factors(layout.tail, halves.second, rule).T.copy()
        joint = np.zeros((len(self.head), len(self.tail)))
        np.add.at(joint, self.kinds, self.prior)
        self.inverses = []
        for block in layout.blocks:
            sums = self.head[:, block.heads].T @ joint @ self.tail[:, block.tails]
            self.inverses.append(np.divide(1, sums, out=sums, where=sums > 0))

    def of_weights(self, weights: Floats) -> Floats:
        summed: Any = 0
        for block, inverse in zip(self.layout.blocks, self.inverses, strict=True):
            weighted = weights[:, block.places].reshape(-1, *inverse.shape) * inverse
            summed += self.head[:, block.heads] @ weighted @ self.tail[:, block.tails].T
        return np.asarray(self.prior * summed[:, self.kinds[0], self.kinds[1]])

    def of_parts(self, heads: Floats, tails: Floats) -> Floats:
        summed = np.zeros((len(heads), len(self.head), len(self.tail)))
        for block, inverse in zip(self.layout.blocks, self.inverses, strict=True):
            head = heads[:, block.heads], self.head[:, block.heads]
            tail = tails[:, block.tails], self.tail[:, block.tails]
            if _work(head[1], tail[1]) <= _work(tail[1], head[1]):
                summed += _contracted(*head, inverse, *tail)
            else:
                summed += _contracted(*tail, inverse.T, *head).mT
        return np.asarray(self.prior * summed[:, self.kinds[0], self.kinds[1]])


def _contracted(
    weights: Floats, factors: Floats, inverse: Floats, other_weights: Floats, other_factors: Floats
) -> Floats:
    """The sum over one block for each pair of kinds, with the rows of `inverse` summed first."""
    rows, kinds = len(weights), len(factors)
    middle = (weights[:, None] * factors).reshape(rows * kinds, -1) @ inverse
    middle.reshape(rows, kinds, -1)[...] *= other_weights[:, None]
    return np.asarray(middle @ other_factors.T).reshape(rows, kinds, -1)


def _work(first: Floats, second: Floats) -> int:
    """The multiplications in `_contracted`. A pass over an array costs about eight an entry."""
    (kinds, length), (others, other_length) = first.shape, second.shape
    return int(kinds * (other_length * (length + others) + 8 * (length + other_length)))


def _factors(part: Part, half: Half, rule: Bayesian) -> Floats:
    """The likelihood of each part for each kind of grammar, scaled so that the best is 1."""
    logs = part.counts @ rule.log_likelihood[np.ix_(half.examples, part.types)].T
    best = logs.max(axis=1, keepdims=True)
    logs -= np.where(best > IMPOSSIBLE / 2, best, 0)
    logs *= rule.exponent or 1
    return np.asarray(np.exp(logs, out=logs))
