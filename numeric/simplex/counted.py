"""The map of a count learner. Its tables are built when a generation is first asked for."""

import math
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from numeric.errors import spelled
from numeric.protocols import Floats, Ints, Mask
from numeric.simplex.choices import Bayesian, Factored, Listed, Split, Tabled
from numeric.simplex.layout import Directory, Layout, key_of, layout, vectors
from numeric.simplex.maps import FloatMap, check_entries, in_chunks

#: Weights within this many e-folds of each other can be multiplied without underflow.
_SAFE_SPREAD = 600
#: Stands for a chance of 0 in a derivative, which divides by it.
_TRACE = 1e-60


class Fresh(FloatMap):
    """Every utterance has a teacher of its own. For a posterior, `halves` splits the types."""

    signal: Floats

    def __init__(
        self, emissions: Floats, rule: Bayesian | Tabled, K: int, halves: Split | None
    ) -> None:
        self.signal, self.rule, self.degree = emissions, rule, K
        self.size, types = emissions.shape
        self.vectors = math.comb(K + types - 1, K)
        is_safe = isinstance(rule, Bayesian) and rule.exponent and rule.spread(K) < _SAFE_SPREAD
        self._halves = halves if is_safe else None
        if self._halves is None:
            self._sides = tuple(range(types // 2)), tuple(range(types // 2, types))
            is_sparse = isinstance(rule, Bayesian) and rule.exponent is None
            self.entries = self.vectors * (3 + self.size // 128 if is_sparse else self.size)
            self.cost, self.width = 4 * self.vectors + self.entries, self.vectors
        else:
            first, second = self._halves.first, self._halves.second
            self._sides, self.cost = (first.types, second.types), self._halves.cost(K)
            heads = math.comb(K + len(first.types), K)
            tails = math.comb(K + len(second.types), K) if first.types else self.vectors
            self.entries = self.vectors + heads * (len(first.examples) + types)
            self.entries += tails * (len(second.examples) + types)
            self.width = max(heads, tails) * len(first.examples)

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
        if self._halves is None or not isinstance(self.rule, Bayesian):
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
