"""Data sets as count vectors: how often each utterance type was heard."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

from analytic.errors import LimitError

Counts = tuple[int, ...]

_MAX_CASES = 200_000


def data_sets(K: int, types: int) -> int:
    """The number of count vectors."""
    return math.comb(K + types - 1, K) if types else int(K == 0)


def count_vectors(K: int, types: int) -> Iterator[Counts]:
    """Every way to share K utterances among the types, in lexicographic order.

    >>> list(count_vectors(2, 2))
    [(0, 2), (1, 1), (2, 0)]
    """
    if not types:
        yield from [()] * (K == 0)
        return
    for sums in combinations_with_replacement(range(K + 1), types - 1):
        yield tuple(b - a for a, b in zip((0, *sums), (*sums, K), strict=True))


def multinomial(counts: Sequence[int]) -> int:
    """The number of sequences with these counts."""
    return math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))


def unexplained(
    spoken: Sequence[frozenset[int]],
    explained: Sequence[frozenset[int]],
    teachers: int,
    each: int,
) -> frozenset[int] | None:
    """Utterance types that can be heard together, though no set in `explained` holds them all.

    Each teacher gives `each` utterances from one of the sets in `spoken`.
    """
    types = frozenset().union(*spoken)
    if any(types <= known for known in explained):
        return None
    # A case is the bit mask of the hypotheses that are still alive, with data that lead to it.
    masks = {u: sum(1 << h for h, known in enumerate(explained) if u in known) for u in types}
    cases: dict[int, frozenset[int]] = {(1 << len(explained)) - 1: frozenset()}
    for _ in range(min(teachers, len(types))):
        before = dict(cases)
        for source in set(spoken):
            reached = dict(before)
            for _ in range(min(each, len(source))):
                for alive, heard in list(reached.items()):
                    for u in sorted(source):
                        reached.setdefault(alive & masks[u], heard | {u})
                    if 0 in reached:
                        return reached[0]
                    if len(reached) + len(cases) > _MAX_CASES:
                        raise LimitError(
                            f"the zeros in the likelihood make more than {_MAX_CASES:,} cases to "
                            "check, which is the limit. Let the learner assume some noise."
                        )
            cases = reached | cases
    return None
