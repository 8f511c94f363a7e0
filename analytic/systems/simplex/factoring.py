"""Splitting the utterance types so that a likelihood is a product of two small tables.

On some of the types, many grammars may agree: in Smith's model, those of half the meanings. Every
split gives the same map, so this choice affects only the speed. Grammars are of one *kind* in a
half if their likelihoods on its types are exactly equal.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from analytic.systems.simplex.symmetry import Ints


class Half(NamedTuple):
    """Some utterance types, and the kinds of grammar that they tell apart."""

    types: tuple[int, ...]
    #: The kind of each grammar.
    kinds: tuple[int, ...]
    #: One grammar of each kind.
    examples: tuple[int, ...]


class Split(NamedTuple):
    """All the utterance types, in two halves."""

    first: Half
    second: Half

    def cost(self, K: int) -> int:
        """The multiplications in one generation."""
        return _cost(K, *((len(half.types), len(half.examples)) for half in self))


def split(labels: Ints, K: int) -> Split:
    """The cheapest split found. Equal entries of `labels[grammar, type]` mean equal likelihoods."""
    order: list[int] = []
    rest, kinds, ahead = list(range(labels.shape[1])), np.zeros(len(labels), int), [1]
    # Each next type is the one that tells the fewest further grammars apart.
    while len(rest) > 1 and ahead[-1] < len(labels):
        pairs = np.sort(kinds[:, None] * (labels.max() + 1) + labels[:, rest], axis=0)
        order.append(rest.pop(int((np.diff(pairs, axis=0) != 0).sum(axis=0).argmin())))
        kinds = _refined(kinds, labels[:, order[-1]])
        ahead.append(int(kinds.max()) + 1)
    order += rest
    kinds = np.zeros(len(labels), int)
    behind: list[int] = []
    for column in reversed(order):
        kinds = _refined(kinds, labels[:, column])
        behind.insert(0, int(kinds.max()) + 1)
    costs = [_cost(K, (n, ahead[n]), (len(order) - n, behind[n])) for n in range(len(ahead))]
    cut = costs.index(min(costs))
    return Split(_half(labels, order[:cut]), _half(labels, order[cut:]))


def _cost(K: int, first: tuple[int, int], second: tuple[int, int]) -> int:
    whole = math.comb(K + first[0] + second[0] - 1, K)
    tails = math.comb(K + second[0], K) if first[0] else whole
    return first[1] * (whole + tails * (second[1] + 8))


def _refined(kinds: Ints, column: Ints) -> Ints:
    return np.unique(kinds * (column.max() + 1) + column, return_inverse=True)[1]


def _half(labels: Ints, types: list[int]) -> Half:
    kinds: Ints = np.zeros(len(labels), int)
    for column in types:
        kinds = _refined(kinds, labels[:, column])
    examples = np.unique(kinds, return_index=True)[1]
    return Half(tuple(types), tuple(kinds.tolist()), tuple(examples.tolist()))
