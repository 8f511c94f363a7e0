"""The expected choice Σ_n weight(n)·P(h | n), over the count vectors n of a layout."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from numeric.protocols import Floats
from numeric.simplex.layout import IMPOSSIBLE, Layout, Part
from numeric.simplex.rules import Bayesian, Tabled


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
    """A row for each count vector. That of a MAP learner is sparse."""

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
        self.layout, self.kinds = (
            layout,
            tuple(np.array(half.kinds) for half in (halves.first, halves.second)),
        )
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
    """Of `_contracted`. A pass over an array costs about eight multiplications in a product."""
    (kinds, length), (others, other_length) = first.shape, second.shape
    return int(kinds * (other_length * (length + others) + 8 * (length + other_length)))


def _factors(part: Part, half: Half, rule: Bayesian) -> Floats:
    """The likelihood of each part for each kind of grammar, scaled so that the best is 1."""
    logs = part.counts @ rule.log_likelihood[np.ix_(half.examples, part.types)].T
    best = logs.max(axis=1, keepdims=True)
    logs -= np.where(best > IMPOSSIBLE / 2, best, 0)
    logs *= rule.exponent or 1
    return np.asarray(np.exp(logs, out=logs))
