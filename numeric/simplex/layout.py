"""All the count vectors of K utterances, which are never listed in full.

A *count vector* says how often each utterance type was heard. The types are cut into two halves,
whose counts are the vector's *head* and *tail*.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from numeric.protocols import Floats, Ints
from numeric.simplex.dynamics import CHUNK

#: The logarithm of 0. Unlike -inf, it gives 0 when it is multiplied by a count of 0.
IMPOSSIBLE = -1e200


def logarithms(values: Floats) -> Floats:
    return np.log(values, out=np.full(values.shape, IMPOSSIBLE), where=values > 0)


def vectors(totals: Sequence[int] | Ints, types: int) -> Ints:
    """The count vectors of each total in turn, each lot in lexicographic order."""
    left, counts = np.array(totals), np.zeros((len(totals), 0), np.int32)
    for _ in range(types - 1):
        source = np.repeat(np.arange(len(left)), left + 1)
        taken = np.arange(len(source)) - (np.cumsum(left + 1) - left - 1)[source]
        left, counts = left[source] - taken, np.column_stack([counts[source], taken])
    return np.column_stack([counts, left]) if types else counts


class Part:
    """A part lists the heads or the tails, in a run for each total."""

    def __init__(self, types: Sequence[int], totals: Sequence[int], K: int) -> None:
        self.types, self._K = list(types), K
        self.counts = vectors(totals, len(types)).astype(float)
        ends = np.searchsorted(np.abs(self.counts.sum(axis=1) - totals[0]), range(len(totals) + 1))
        self.runs = list(map(slice, ends[:-1], ends[1:]))
        # The logarithm of K^n / n!.
        logs = np.array([n * math.log(K) - math.lgamma(n + 1) for n in range(K + 1)])
        self._scale = logs[self.counts.astype(int)].sum(axis=1)

    def weights(self, chances: Floats) -> Floats:
        """Poisson chances with means K·chances, which can neither overflow nor all underflow."""
        own = chances[:, self.types]
        logs = logarithms(own) @ self.counts.T + self._scale
        logs -= self._K * own.sum(axis=1, keepdims=True)
        return np.asarray(np.exp(logs, out=logs))


class Block(NamedTuple):
    """A block pairs each head of a run with each tail of another, at these places in the list."""

    heads: slice
    tails: slice
    places: slice


class Layout:
    """A layout orders the count vectors in blocks, one for each total that a head can have."""

    def __init__(self, first: tuple[int, ...], second: tuple[int, ...], K: int) -> None:
        totals = range(K + 1 if first else 1)
        self.head, self.tail = Part(first, totals, K), Part(second, [K - t for t in totals], K)
        self.types, self.size, self.blocks = len(first + second), 0, []
        for heads, tails in zip(self.head.runs, self.tail.runs, strict=True):
            start = self.size
            self.size += int((heads.stop - heads.start) * (tails.stop - tails.start))
            self.blocks.append(Block(heads, tails, slice(start, self.size)))
        #: Independent Poisson counts, given that their total is K, are multinomial.
        self.given_total = math.exp(math.lgamma(K + 1) + K - K * math.log(K))

    def joined(self, heads: Floats, tails: Floats) -> Floats:
        """The weight of each count vector, from those of its head and tail. One row for each."""
        parts = (heads[:, b.heads, None] * tails[:, None, b.tails] for b in self.blocks)
        return np.concatenate([part.reshape(len(heads), -1) for part in parts], axis=1)

    def chunks(self, width: int) -> Iterator[Floats]:
        """The count vectors in order, in lots for which `width` numbers each are affordable."""
        for block in self.blocks:
            heads, tails = self.head.counts[block.heads], self.tail.counts[block.tails]
            size, count = len(heads) * len(tails), max(1, CHUNK // max(width, self.types))
            for start in range(0, size, count):
                head, tail = np.divmod(np.arange(start, min(start + count, size)), len(tails))
                counts = np.empty((len(head), self.types))
                counts[:, self.head.types], counts[:, self.tail.types] = heads[head], tails[tail]
                yield counts


@lru_cache(maxsize=4)
def layout(first: tuple[int, ...], second: tuple[int, ...], K: int) -> Layout:
    return Layout(first, second, K)


class Directory:
    """Finds count vectors by a key that is additive: the key of a sum is the sum of the keys."""

    def __init__(self, chunks: Sequence[Floats | Ints] | Iterator[Floats]) -> None:
        self.keys = np.concatenate([key_of(counts) for counts in chunks])
        self._order = np.argsort(self.keys)
        self._sorted = self.keys[self._order]
        assert np.diff(self._sorted).all(), "two count vectors share a 64-bit key"

    def places(self, keys: Ints) -> Ints:
        return self._order[np.searchsorted(self._sorted, keys)]


def key_of(counts: Floats | Ints) -> Ints:
    """A random linear form modulo 2^64."""
    factors = np.random.default_rng(0).integers(2**64, size=counts.shape[1], dtype=np.uint64)
    return np.asarray(counts.astype(np.uint64) @ factors)
