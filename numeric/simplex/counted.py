"""The map of a count learner. Its tables are built when a generation is first asked for.

Its rule takes rows of counts n to the chance P(h | n) of each grammar h. The expected choice is
Σ_n weight(n)·P(h | n), over the count vectors of a layout.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from numeric.errors import spelled
from numeric.protocols import Floats, Ints, Mask
from numeric.simplex.dynamics import FloatMap, check_entries, in_chunks
from numeric.simplex.layout import (
    IMPOSSIBLE,
    Directory,
    Layout,
    Part,
    key_of,
    layout,
    logarithms,
    vectors,
)

#: Some utterance types, the *kind* of each grammar, and one grammar of each kind. Grammars are of
#: one kind if they give these types the same likelihoods.
Half = tuple[tuple[int, ...], tuple[int, ...], tuple[int, ...]]
#: Weights within this many e-folds of each other can be multiplied without underflow.
_SAFE_SPREAD = 600
#: Stands for a chance of 0 in a derivative, which divides by it.
_TRACE = 1e-60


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

    def __init__(self, layout: Layout, rule: Bayesian, halves: Sequence[Half]) -> None:
        assert rule.exponent is not None
        self.layout = layout
        (_, kinds, examples), (_, other_kinds, others) = halves
        self.kinds = np.array(kinds), np.array(other_kinds)
        self.prior = np.exp(rule.exponent * (rule.log_prior - rule.log_prior.max()))
        self.head = _factors(layout.head, examples, rule).T.copy()
        self.tail = _factors(layout.tail, others, rule).T.copy()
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


def _factors(part: Part, examples: Sequence[int], rule: Bayesian) -> Floats:
    """The likelihood of each part for each kind of grammar, scaled so that the best is 1."""
    logs = part.counts @ rule.log_likelihood[np.ix_(examples, part.types)].T
    best = logs.max(axis=1, keepdims=True)
    logs -= np.where(best > IMPOSSIBLE / 2, best, 0)
    logs *= rule.exponent or 1
    return np.asarray(np.exp(logs, out=logs))


class Fresh(FloatMap):
    """Every utterance has a teacher of its own. For a posterior, `split` has the types in two
    halves, and the multiplications that a generation then takes."""

    signal: Floats

    def __init__(
        self,
        emissions: Floats,
        rule: Bayesian | Tabled,
        K: int,
        split: tuple[Sequence[Half], int] | None,
    ) -> None:
        self.signal, self.rule, self.degree = emissions, rule, K
        self.size, types = emissions.shape
        self.vectors = math.comb(K + types - 1, K)
        is_safe = isinstance(rule, Bayesian) and rule.exponent and rule.spread(K) < _SAFE_SPREAD
        self._halves: Sequence[Half] = ()
        if split is None or not is_safe:
            self._sides = tuple(range(types // 2)), tuple(range(types // 2, types))
            is_sparse = isinstance(rule, Bayesian) and rule.exponent is None
            self.entries = self.vectors * (3 + self.size // 128 if is_sparse else self.size)
            self.cost, self.width = 4 * self.vectors + self.entries, self.vectors
        else:
            self._halves, self.cost = split
            (first, _, kinds), (second, _, others) = self._halves
            heads = math.comb(K + len(first), K)
            tails = math.comb(K + len(second), K) if first else self.vectors
            self.entries = (
                self.vectors + heads * (len(kinds) + types) + tails * (len(others) + types)
            )
            self._sides, self.width = (first, second), max(heads, tails) * len(kinds)

    def check(self, entries: int = 0) -> None:
        size = f"K={self.degree}, which gives {spelled(self.vectors)} count vectors,"
        remedy = "a smaller K or fewer grammars, or real agents (simulate --agents)"
        check_entries(self.entries + entries, self.size, size, remedy)

    @cached_property
    def layout(self) -> Layout:
        self.check()
        return layout(*self._sides, self.degree)

    @cached_property
    def choice(self) -> Factored | Listed:
        if not self._halves or not isinstance(self.rule, Bayesian):
            return Listed(self.layout, self.rule, self.size)
        return Factored(self.layout, self.rule, self._halves)

    def image(self, heard: Floats) -> Floats:
        heads, tails = self.layout.head.weights(heard), self.layout.tail.weights(heard)
        return self.layout.given_total * self.choice.of_parts(heads, tails)

    def partials(self, heard: Floats) -> Floats:
        heard, head, tail = np.maximum(heard, _TRACE), self.layout.head, self.layout.tail
        heads, tails = head.weights(heard), tail.weights(heard)
        moments = np.empty((*heard.shape, self.size))
        for u, counts in zip(head.types, head.counts.T, strict=True):
            moments[:, u] = self.choice.of_parts(heads * counts, tails)
        for u, counts in zip(tail.types, tail.counts.T, strict=True):
            moments[:, u] = self.choice.of_parts(heads, tails * counts)
        return self.layout.given_total * moments / heard[:, :, None]

    def learnable(self, spoken: Mask) -> Mask:
        rule, types = self.rule, np.asarray(self.signal[spoken].any(axis=0))
        if isinstance(rule, Bayesian) and rule.exponent is not None:
            believed = rule.values[rule.likelihood_places[:, types]].any(axis=1)
            return np.asarray(believed & (rule.values[rule.prior_places] > 0))
        heads, tails = (
            1.0 * (part.counts @ ~types[part.types] == 0)[None]
            for part in (self.layout.head, self.layout.tail)
        )
        return np.asarray(self.choice.of_parts(heads, tails)[0] > 0)


class Single(FloatMap):
    """One teacher: the learner hears what it would in a population of that grammar alone."""

    def __init__(self, fresh: Fresh) -> None:
        self.size, self.degree, self._fresh = fresh.size, 1, fresh
        self.width, self.cost = fresh.size, fresh.size**2
        self.entries = fresh.entries + self.cost

    @cached_property
    def _matrix(self) -> Floats:
        return self._fresh.step(np.eye(self.size))

    def image(self, heard: Floats) -> Floats:
        return heard @ self._matrix

    def partials(self, heard: Floats) -> Floats:
        return np.broadcast_to(self._matrix, (len(heard), self.size, self.size))

    def learnable(self, spoken: Mask) -> Mask:
        each = self._fresh.successors(np.eye(self.size, dtype=bool)[spoken])
        return np.asarray(each.any(axis=0))


class Taught(FloatMap):
    """Several teachers: the law of the counts is a convolution of the laws of their blocks."""

    def __init__(self, fresh: Fresh, teachers: int) -> None:
        self.size, self.degree, self._fresh = fresh.size, teachers, fresh
        self._each, types = fresh.degree // teachers, fresh.channels
        block = math.comb(self._each + types - 1, self._each)
        last = math.comb(fresh.degree - self._each + types - 1, types - 1)
        self._pairs = block * min((teachers - 1) * last, last * (fresh.degree + types) // types)
        self.cost, self.width = fresh.cost + 4 * self._pairs, fresh.vectors
        self.entries = fresh.entries + self._pairs

    @cached_property
    def _blocks(self) -> Floats:
        """The chance of each block of counts, from each grammar."""
        self._fresh.check(2 * self._pairs)
        whole = layout((), tuple(range(self._fresh.channels)), self._each)
        return whole.given_total * whole.tail.weights(self._fresh.signal)

    def _ending_with(self, shares: Floats, last: Floats) -> Floats:
        """The choice when the last teacher's block has each law in `last`."""
        from scipy.sparse import csc_array

        mixed = law = shares @ self._blocks
        for sums, size in _sums(self._fresh.layout, self._each, self.degree):
            starts = np.arange(0, len(sums) + 1, len(law), dtype=np.int32)
            adding = csc_array((np.tile(law, len(mixed)), sums, starts), shape=(size, len(mixed)))
            law = adding @ mixed
        choice = self._fresh.choice
        return in_chunks(lambda laws: choice.of_weights((adding @ laws.T).T), last, self.width)

    def image(self, heard: Floats) -> Floats:
        return np.array([self._ending_with(row, row[None] @ self._blocks)[0] for row in heard])

    def partials(self, heard: Floats) -> Floats:
        return self.degree * np.array([self._ending_with(row, self._blocks) for row in heard])

    def learnable(self, spoken: Mask) -> Mask:
        return self._fresh.learnable(spoken)


@lru_cache(maxsize=1)
def _sums(whole: Layout, each: int, teachers: int) -> list[tuple[Ints, int]]:
    """For each further teacher, where each block takes each earlier count vector."""
    lists = [Directory([vectors([each * heard], whole.types)]) for heard in range(1, teachers)]
    block = key_of(vectors([each], whole.types))
    return [
        (
            np.concatenate([later.places(earlier.keys + key).astype(np.int32) for key in block]),
            len(later.keys),
        )
        for earlier, later in pairwise([*lists, Directory(whole.chunks(1))])
    ]
