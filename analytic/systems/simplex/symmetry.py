"""A symmetry is a renaming of the grammars and utterance types that leaves a model as it is.

A model is written as a *structure*: numbered vertices, such as grammars and utterance types, and
a list of facts about them, such as "grammar 2 gives type 5 the third distinct chance". A
permutation of the vertices that takes the list to itself is a symmetry.

`is_symmetry` tests that in whole numbers, and is all that a proof rests on. The search only chooses
which permutations to test. It has a budget, and so may miss some, which costs time but no rigour.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import eq
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from analytic.systems.rings import Scalar, Vector

Ints = NDArray[np.integer[Any]]

#: Larger structures are not searched.
MAX_FACTS = 1_000_000
#: The facts that one search may visit.
_BUDGET = 200_000_000


class Relation(NamedTuple):
    """Fact i says that the vertices `members[:, i]` are related by `labels[i]`."""

    labels: Ints
    members: Ints


def is_symmetry(permutation: Ints, relations: Sequence[Relation], colours: Ints) -> bool:
    """Whether this renaming of the vertices keeps every fact, and the colour of every vertex."""

    def listed(labels: Ints, members: Ints) -> Ints:
        keys = np.ravel_multi_index(tuple(members), (len(colours),) * len(members))
        order = np.argsort(keys)
        return np.stack([keys[order], labels[order]])

    return (
        np.array_equal(np.sort(permutation), np.arange(len(colours)))
        and np.array_equal(colours[permutation], colours)
        and all(
            np.array_equal(listed(labels, members), listed(labels, permutation[members]))
            for labels, members in relations
        )
    )


@dataclass(frozen=True)
class Structure:
    """A model as vertices and facts. The first vertices are the grammars. `relations` is None
    where the facts are too many to search."""

    grammars: int
    vertices: int
    #: Where each further sort of vertex starts.
    sorts: tuple[int, ...]
    relations: Sequence[Relation] | None
    #: The first of the vertices that stand for the entries of what a learner hears.
    signal: int
    _found: dict[bytes, list[Ints]] = field(default_factory=dict, compare=False, repr=False)

    def symmetries(self, marks: Sequence[int] | Ints = ()) -> list[Ints]:
        """Permutations of the grammars that generate the symmetries, or only those symmetries
        that keep these marks on the signal."""
        colours = np.searchsorted(self.sorts, np.arange(self.vertices), side="right")
        colours[self.signal : self.signal + len(marks)] += 4 * np.asarray(marks, int)
        key = colours.tobytes()
        if key not in self._found:
            is_futile = self.relations is None or (colours.max() > 3 and not self.symmetries())
            search = _Search(self.relations or (), colours)
            self._found[key] = [] if is_futile else search.generators()
        return [each[: self.grammars] for each in self._found[key]]

    def cells(self, marks: Sequence[int] | Ints) -> Ints:
        """For each grammar, the first that a symmetry with these marks exchanges it with."""
        return orbits(self.symmetries(marks), self.grammars)


def orbits(permutations: Sequence[Ints], size: int) -> Ints:
    """The least member of each point's orbit."""
    least: Ints = np.arange(size)
    while True:
        before = least
        for permutation in permutations:
            least = np.minimum(least, least[permutation])
        if np.array_equal(least := least[least], before):
            return least


def renamings(
    symmetries: Sequence[Any], labels: Sequence[int], most: int
) -> dict[tuple[int, ...], list[int]]:
    """Each order into which the symmetries can put the labels, with a permutation that does so.
    If there are more than `most`, only some are given, but more than `most`."""
    marks, moves = np.array(labels), [np.arange(len(labels))]
    found = {tuple(labels): moves[0].tolist()}
    for move in moves:
        for after in (move[symmetry] for symmetry in symmetries):
            if (key := tuple(marks[after].tolist())) not in found:
                found[key] = after.tolist()
                moves.append(after)
        if len(moves) > most:
            break
    return found


def _mixed(values: Any) -> Any:
    """A hash of each unsigned number."""
    values = (values + 1) * 0x9E3779B97F4A7C15
    values = (values ^ (values >> 31)) * 0xBF58476D1CE4E5B9
    return values ^ (values >> 29)


class _Search:
    """Colour refinement: a vertex is given a hash of its facts, and can only go to its like."""

    def __init__(self, relations: Sequence[Relation], colours: Ints) -> None:
        self.relations, self.colours = relations, colours
        self.facts = sum(len(relation.labels) for relation in relations) + 10_000
        self.budget = _BUDGET if self.facts <= 2 * MAX_FACTS else 0

    @cached_property
    def _table(self) -> tuple[Any, Ints, Any]:
        """All the facts as one relation: a hash of each label, the members, and an odd weight for
        each place among them. A place that a fact lacks has the weight 0."""
        places = max((len(members) for _, members in self.relations), default=0)
        labels = np.zeros(count := sum(len(own) for own, _ in self.relations), np.uint64)
        members, weights = np.zeros((places, count), np.intp), np.zeros((places, count), np.uint64)
        odd, first = _mixed(np.arange(places, dtype=np.uint64))[:, None] | 1, 0
        for number, (own, vertices) in enumerate(self.relations):
            block = slice(len(vertices)), slice(first, first := first + len(own))
            labels[block[1]] = _mixed(own.astype(np.uint64) + (number + 1 << 40))
            members[block], weights[block] = vertices, odd[block[0]]
        return labels, members, weights

    def generators(self) -> list[Ints]:
        """Pin vertices until all differ. Then free each in turn, and see where it can go."""
        if not self.budget:
            return []
        path, colours = [], self._refined(self.colours.astype(np.uint64))
        while (vertex := _undistinguished(colours)) is not None and self.budget > _BUDGET // 2:
            path.append((colours, vertex, colours := self._pinned(colours, vertex)))
        found: list[Ints] = []
        for colours, vertex, pinned in reversed(path):
            least = orbits(found, len(colours))
            for other in np.flatnonzero(colours == colours[vertex]):
                if least[other] != least[vertex] and self.budget > 0:
                    match = self._matching(pinned, self._pinned(colours, other))
                    if match is not None:
                        found.append(match)
                        least = orbits(found, len(colours))
        return found

    def _matching(self, ours: Any, theirs: Any) -> Ints | None:
        if self.budget <= 0 or not np.array_equal(np.sort(ours), np.sort(theirs)):
            return None
        guess, moved = np.arange(len(ours)), np.flatnonzero(ours != theirs)
        source, target = (moved[np.argsort(c[moved], kind="stable")] for c in (ours, theirs))
        guess[source] = target
        self.budget -= self.facts
        if is_symmetry(guess, self.relations, self.colours):
            return guess
        if (vertex := _undistinguished(ours)) is not None:
            pinned = self._pinned(ours, vertex)
            for other in np.flatnonzero(theirs == ours[vertex]):
                if (match := self._matching(pinned, self._pinned(theirs, other))) is not None:
                    return match
        return None

    def _pinned(self, colours: Any, vertex: Any) -> Any:
        return self._refined(colours + (np.arange(len(colours)) == vertex).astype(np.uint64))

    def _refined(self, colours: Any) -> Any:
        (labels, members, weights), kinds = self._table, len(set(colours.tolist()))
        while self.budget > 0:
            self.budget -= self.facts
            colours = _mixed(colours)
            facts = _mixed(labels + (colours[members] * weights).sum(0))
            np.add.at(colours, members.ravel(), (facts * weights).ravel())
            if not kinds < (kinds := len(set(colours.tolist()))) < len(colours):
                break
        return colours


def _undistinguished(colours: Any) -> int | None:
    """The first vertex that shares its colour."""
    counts = Counter(listed := colours.tolist())
    return next((vertex for vertex, colour in enumerate(listed) if counts[colour] > 1), None)


#: Below this many multiplications a derivative is quicker than a search for symmetries.
MIN_COST = 2_000

#: The derivatives of F at a point, in some entries of its argument.
Derivatives = Callable[[Vector, Sequence[int]], list[list[Scalar]]]


class Equivariance:
    """One partial derivative of F gives all those that a symmetry exchanges it with.

    A symmetry σ has F(σq)[σh] = F(q)[h]. So on a box that σ keeps, the derivative of F[σh] in q[σu]
    takes the same values as that of F[h] in q[u].
    """

    def __init__(self, grammars: int, structure: Callable[[], Structure]) -> None:
        self._size, self._build = grammars, structure

    @cached_property
    def _structure(self) -> Structure:
        """The model's structure, set to report how the utterance types are permuted too."""
        structure = self._build()
        return replace(structure, grammars=structure.sorts[-1])

    def partials(self, derivatives: Derivatives, heard: Vector, cost: int) -> list[list[Scalar]]:
        """Every partial derivative on the box `heard`. `derivatives` takes `cost` for each."""
        if cost < MIN_COST or not isinstance(heard[0], arb | fmpq):
            return derivatives(heard, range(len(heard)))
        # In balls any marks are sound, because the box is widened until the symmetries keep it.
        is_like = arb.overlaps if (is_box := isinstance(heard[0], arb)) else eq
        marks = [next((u for u, b in enumerate(heard) if is_like(a, b)), 0) for a in heard]
        found = self._structure.symmetries(marks) if len(set(marks)) < len(heard) else []
        first = self._structure.signal
        moves = [each[first : first + len(heard)] - first for each in found]
        leaders: list[int] = orbits(moves, len(heard)).tolist()
        box = {leader: heard[leader] for leader in leaders}
        for ball, leader in zip(heard, leaders, strict=True):
            if is_box and not box[leader].contains(ball):
                box[leader] = box[leader].union(ball)
        known = list(box)
        rows = dict(zip(known, derivatives([box[u] for u in leaders], known), strict=True))
        for u in known:
            for move, each in zip(moves, found, strict=True):
                if (image := int(move[u])) not in rows:
                    rows[image] = [rows[u][h] for h in each[: self._size].argsort()]
                    known.append(image)
        return [rows[u] for u in range(len(heard))]
