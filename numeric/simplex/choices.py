"""The expected choice Σ_n weight(n)·P(h | n), over the count vectors n of a layout."""

from __future__ import annotations

from typing import Any

import numpy as np

from numeric.protocols import Floats
from numeric.simplex.factoring import Half, Split
from numeric.simplex.layout import IMPOSSIBLE, Layout, Part
from numeric.simplex.rules import Bayesian, Tabled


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
        self.layout, self.kinds = layout, tuple(np.array(half.kinds) for half in halves)
        self.prior = np.exp(rule.exponent * (rule.log_prior - rule.log_prior.max()))
        self.head = _factors(layout.head, halves.first, rule).T.copy()
        self.tail = _factors(layout.tail, halves.second, rule)
        joint = np.zeros((len(self.head), self.tail.shape[1]))
        np.add.at(joint, self.kinds, self.prior)
        self.inverses = []
        for block in layout.blocks:
            sums = self.head[:, block.heads].T @ joint @ self.tail[block.tails].T
            self.inverses.append(np.divide(1, sums, out=sums, where=sums > 0))

    def of_weights(self, weights: Floats) -> Floats:
        summed: Any = 0
        for block, inverse in zip(self.layout.blocks, self.inverses, strict=True):
            weighted = weights[:, block.places].reshape(-1, *inverse.shape) * inverse
            summed += self.head[:, block.heads] @ weighted @ self.tail[block.tails]
        return np.asarray(self.prior * summed[:, self.kinds[0], self.kinds[1]])

    def of_parts(self, heads: Floats, tails: Floats) -> Floats:
        rows, (kinds, other) = len(heads), (len(self.head), self.tail.shape[1])
        summed = np.zeros((rows, kinds, other))
        for block, inverse in zip(self.layout.blocks, self.inverses, strict=True):
            # The longer side is summed out first, so that what is left is small.
            if inverse.shape[0] * other >= inverse.shape[1] * kinds / 8 or kinds == 1:
                left = heads[:, None, block.heads] * self.head[:, block.heads]
                middle = (left.reshape(rows * kinds, -1) @ inverse).reshape(rows, kinds, -1)
                middle *= tails[:, None, block.tails]
                summed += (middle.reshape(rows * kinds, -1) @ self.tail[block.tails]).reshape(
                    summed.shape
                )
            else:
                weighted = (inverse * tails[:, None, block.tails]).reshape(-1, inverse.shape[1])
                middle = (weighted @ self.tail[block.tails]).reshape(rows, -1, other)
                summed += self.head[:, block.heads] @ (middle * heads[:, block.heads, None])
        return np.asarray(self.prior * summed[:, self.kinds[0], self.kinds[1]])


def _factors(part: Part, half: Half, rule: Bayesian) -> Floats:
    """The likelihood of each part for each kind of grammar, scaled so that the best is 1."""
    logs = part.counts @ rule.log_likelihood[np.ix_(half.examples, part.types)].T
    best = logs.max(axis=1, keepdims=True)
    logs -= np.where(best > IMPOSSIBLE / 2, best, 0)
    logs *= rule.exponent or 1
    return np.asarray(np.exp(logs, out=logs))
