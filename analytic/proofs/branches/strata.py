"""The fixed points near one at which three or four like shares are equal.

Shares are *like* if the map commutes with every permutation of them. Where they are equal, an
eigenvalue is multiple, many branches meet, and no search of the plain equations can end. So the
states are sorted into *strata*, by which of the like shares are equal. A stratum has blocks of
equal shares, with distinct values y_1, ..., y_k, and lies in a flat that the map keeps.

Each block has its excess h_j. A state is fixed if the means of the excesses vanish, and the
polynomial through the points (y_j, h_j) is constant. Its coefficients are divided differences, so
these equations are smooth where values meet, and have no longer the branches of other strata.

The eigenvalues are those in the flat, and a real one across it for each block of several shares.
That one is 1 just if the equations of the stratum in which the block is split hold too.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, combinations, groupby, pairwise, permutations
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat

from analytic.algebra.float_intervals import Intervals
from analytic.algebra.ratio import cleared
from analytic.errors import LimitError
from analytic.proofs.branches.critical import CriticalBounds, CriticalEquations, Test
from analytic.proofs.branches.events import Candidate, Event, across, critical_of
from analytic.proofs.fixed_points.search import Found, narrowed
from analytic.systems.families.divided import collected, divided, divisible
from analytic.systems.families.several import Flat, StateFamily
from analytic.systems.families.terms import Term

Blocks = Sequence[Sequence[int]]
#: The sizes of the blocks of each stratum, by the number of like shares.
_PATTERNS = {3: [(3,), (2, 1), (1, 1, 1)], 4: [(4,), (3, 1), (2, 2), (2, 1, 1), (1, 1, 1, 1)]}


def _flat(family: StateFamily, blocks: Blocks) -> Flat:
    first = {u: block[0] for block in blocks for u in block}
    flat = family.whole.where([first.get(u, u) for u in range(len(family.whole.origin))])
    return flat or family.whole


def _moved(flat: Flat, order: Sequence[int]) -> Flat:
    origin, *axes = ([own[u] for u in order] for own in (flat.origin, *flat.axes))
    return Flat.spanned(origin, axes)


@dataclass(frozen=True)
class Likes:
    """Some like shares, by their places among the entries."""

    family: StateFamily
    places: tuple[int, ...]
    #: The entries and t near which bounds are to be sharp.
    near: Sequence[float]

    @classmethod
    def equal_at(cls, family: StateFamily, event: Event) -> "Likes | None":
        """The most like shares that are equal in an event's flat, if there are three or more."""
        columns = list(zip(event.flat.origin, *event.flat.axes, strict=True))
        near = list(map(float, [*event.entries(), event.point()[-1]]))
        every = (cls(family, c, near) for n in (4, 3) for c in combinations(range(len(columns)), n))
        equal = (own for own in every if len({columns[u] for u in own.places}) == 1)
        return next((own for own in equal if own._is_like), None)

    @cached_property
    def centre(self) -> Flat:
        """Where they are all equal."""
        return _flat(self.family, [self.places])

    @cached_property
    def group(self) -> list[tuple[int, ...]]:
        """The symmetries that leave each point of the centre where it is."""
        columns = list(zip(self.centre.origin, *self.centre.axes, strict=True))
        return [o for o in self.family.symmetries if [columns[u] for u in o] == columns]

    @property
    def _is_like(self) -> bool:
        images = {tuple(order[u] for u in self.places) for order in self.group}
        is_free = len(self.family.whole.axes) - len(self.centre.axes) == len(self.places) - 1
        return is_free and images == set(permutations(self.places))

    @cached_property
    def _strata(self) -> list["_Stratum"]:
        n = len(self.places)
        cuts = ([0, *accumulate(sizes)] for sizes in _PATTERNS[n])
        return [_Stratum(self, [self.places[a:b] for a, b in pairwise(own)]) for own in cuts]

    def _questions(self, test: Test) -> Iterator["Question"]:
        """Up to a permutation, each fixed point that passes the test is a zero of one of these.
        A pair of eigenvalues counts only if it could be complex."""
        for stratum in self._strata:
            if len(stratum.flat.axes) > (test == Test.PAIR):
                yield Question(stratum, stratum.along(test), ())
            for block in (b for b in stratum.blocks if len(b) > 1 and test != Test.PAIR):
                yield Question(stratum, stratum.across(test, block), block)

    def answers(
        self, test: Test, box: Intervals, search: Callable[[CriticalBounds, float], Found]
    ) -> list[tuple["Question", Found]] | None:
        """What a search of each stratum finds in a box of the whole domain's coordinates and t.
        None if one leaves more than a small part of that range of t in doubt, or if the map has
        a function that cannot be divided."""
        known, answers = vars(self).setdefault("_known", {}), []
        if test not in known:
            known[test] = None
            with suppress(LimitError):
                known[test] = list(self._questions(test))
        if (questions := known[test]) is None:
            return None
        for question in questions:
            if question.critical is None:
                return None
            bounds = CriticalBounds(question.critical, *question.domain(box))
            found = search(bounds, 1 / 2)
            if len(found.zeros):
                found = found._replace(zeros=narrowed(bounds, found.zeros, 6))
            left = found.unresolved[:, -1]
            if len(left) and left.high.max() - left.low.min() > box.width[-1] / 256:
                return None
            answers.append((question, found))
        return answers


@dataclass(frozen=True)
class _Stratum:
    likes: Likes
    blocks: Blocks

    @cached_property
    def flat(self) -> Flat:
        return _flat(self.likes.family, self.blocks)

    def split(self, *apart: int) -> "_Stratum":
        """The stratum in which these shares leave their blocks."""
        kept = ([u for u in block if u not in apart] for block in self.blocks)
        return replace(self, blocks=[*filter(None, kept), *([u] for u in apart)])

    @cached_property
    def _entries(self) -> tuple[list[Any], list[Any]]:
        """The entries, and their excesses over one denominator."""
        tops, bottom = cleared(self.likes.family.following(self.flat)[1])
        *z, t = bottom.context().gens()
        entries = [t * 0 + entry for entry in self.flat.at(z)]
        h = [top - entry * bottom for top, entry in zip(tops, entries, strict=True)]
        if isinstance(t, Term):
            near = [self.likes.near[u] for u in (*self.flat.pivots, -1)]
            point = dict(zip(t.context().names(), near, strict=True))
            h = [replace(own, entry=divisible(point, own.entry)) for own in h]
        return entries, h

    def _newton(self, blocks: Blocks, values: Sequence[Any]) -> list[Any]:
        """The divided differences of one value for each block: of the first, the first two, ..."""
        y, found = [self._entries[0][block[0]] for block in blocks], [values[0]]
        for gap in range(1, len(y)):
            values = [
                _over(values[j + 1] - values[j], y[j + gap] - y[j]) for j in range(len(y) - gap)
            ]
            found.append(values[0])
        return found

    @cached_property
    def equations(self) -> list[Any]:
        """The means, and the coefficients about the mean of the values but for the constant. An
        exchange of two blocks of one size changes none of them. The last is the highest."""
        (entries, h), group = self._entries, self.likes.group
        y = [entries[block[0]] for block in self.blocks]
        middle = sum(y) * fmpq(1, len(y))
        *lower, top = self._newton(self.blocks, [h[block[0]] for block in self.blocks])
        terms = [top]
        for node, own in zip(y[-2::-1], lower[::-1], strict=True):
            pairs = zip([own, *terms], [*terms, own * 0], strict=True)
            terms = [a + b * (middle - node) for a, b in pairs]
        means = [
            sum(h[o[u]] for o in group) * fmpq(1, len(group)) for u in self.likes.centre.pivots
        ]
        return list(map(_tidy, [*means, *terms[1:]]))

    def along(self, test: Test) -> CriticalEquations | None:
        """The test of the eigenvalues in the flat."""
        if test != Test.ONE:
            own = critical_of(self.likes.family, self.flat, test)
            return own and replace(own, fixed=self.equations)
        return CriticalEquations(self.equations, test, list(map(self._slopes, self.equations)))

    def _slopes(self, equation: Any) -> list[Any]:
        """Its derivatives along the centre, and as each value moves away from the others. Those of
        blocks of one size agree where their values do, so they too are divided. The moves of all
        the values sum to 0, so one is left out."""
        likes, n, k = self.likes, len(self.flat.axes), len(self.blocks)
        last = self.blocks[-1][0]
        rows: list[list[Any]] = [
            [sum(axis[o[u]] for o in likes.group) / len(likes.group) for u in likes.centre.pivots]
            + [axis[block[0]] - axis[last] for block in self.blocks[:-1]]
            for axis in self.flat.axes
        ]
        partials = [equation.derivative(j) for j in range(n)]
        slopes = [
            _tidy(sum(own * weight for own, weight in zip(partials, move, strict=True)))
            for move in fmpq_mat(rows).inv().tolist()
        ]
        moves, found = [*slopes[n + 1 - k :], -sum(slopes[n + 1 - k :], equation * 0)], []
        for _, alike in groupby(zip(self.blocks, moves, strict=True), lambda pair: len(pair[0])):
            found += self._newton(*zip(*alike, strict=True))
        return [*slopes[: n + 1 - k], *found[1:]]

    def across(self, test: Test, block: Sequence[int]) -> CriticalEquations | None:
        """The test of the eigenvalue that would split this block."""
        finer = self.split(block[0])
        if test != Test.ONE:
            sides = across(self.likes.family, self.flat, finer.flat)
            return replace(sides.critical(test), fixed=self.equations) if sides else None
        entries, space = self._entries[0], self._entries[0][0].context()
        point = [*(entries[u] for u in finer.flat.pivots), space.gens()[-1]]
        last = _tidy(finer.equations[-1].compose(*point, ctx=space))
        return CriticalEquations(self.equations, Test.PLAIN, [[last]])


def _tidy(polynomial: Any) -> Any:
    is_term = isinstance(polynomial, Term)
    return replace(polynomial, entry=collected(polynomial.entry)) if is_term else polynomial


def _over(polynomial: Any, gap: Any) -> Any:
    """The quotient by an affine function of the coordinates, at whose zeros the first vanishes."""
    if not isinstance(polynomial, Term):
        return polynomial / gap
    gap, space = _tidy(gap), gap.context()
    k = max(k for k, name in enumerate(space.names()) if name in gap.entry.names)
    slope = gap.derivative(k)
    start = _tidy(space.gen(k) - gap / slope)
    return (
        replace(polynomial, entry=divided(polynomial.entry, space.names()[k], start.entry)) / slope
    )


class Question(NamedTuple):
    """Where in a stratum an eigenvalue passes a test: one in its flat, or that across a `block`."""

    stratum: _Stratum
    critical: CriticalEquations | None
    block: Sequence[int]

    def domain(self, box: Intervals) -> tuple[Intervals, Intervals]:
        """A box of the flat's coordinates and t, and walls in it. Up to a permutation, they hold
        every state of the stratum that is in the domain, and in a box of its coordinates and t."""
        (likes, blocks), flat = (self.stratum.likes, self.stratum.blocks), self.stratum.flat
        whole = likes.family.whole
        entries = (box[:-1, None] * Intervals.of(whole.axes)).sum(0) + Intervals.of(whole.origin)
        images = entries[[[order[u] for u in flat.pivots] for order in likes.group],]
        first = Intervals.joined([Intervals(images.low.min(0), images.high.max(0)), box[-1:]])
        rows = [
            [
                *(axis[a[0]] - axis[b[0]] for axis in flat.axes),
                0,
                flat.origin[a[0]] - flat.origin[b[0]],
            ]
            for a, b in combinations(blocks, 2)
            if len(a) == len(b)
        ]
        shares = [[*(axis[u] for axis in flat.axes), 0, own] for u, own in enumerate(flat.origin)]
        return first, Intervals.of([*shares, *rows])

    def guess(self, test: Test, start: Sequence[float]) -> Candidate:
        outer, *twins = [self.stratum.split(u).flat for u in self.block] or [self.stratum.flat]
        return Candidate(test, self.stratum.flat, outer, start, twins[0] if twins[1:] else None)

    def is_answered(self, event: Event, home: Intervals) -> bool:
        """Whether an event of the same test, or its image by a symmetry, is a zero in this box."""
        stratum, entries = self.stratum, Intervals.of([*event.entries(), event.point()[-1]])
        # Outside the domain, the formulas of a learner do not all go on in the same way.
        is_inside = (entries.low[:-1] >= 0).all() or (
            event.corner and min(event.corner.origin) >= 0
        )
        if not (stratum.likes.family.is_expanded or is_inside):
            return False
        flat, wider = stratum.flat, stratum.split(*self.block).flat
        for order in stratum.likes.family.symmetries:
            own = entries[[*order, -1],]
            if not own[[*flat.pivots, -1],].is_inside(home) or _moved(event.flat, order) != flat:
                continue
            outer = _moved(event.outer, order)
            gaps = (own[a[0]] - own[b[0]] for a, b in combinations(stratum.blocks, 2))
            is_tested = outer.meet(wider) == outer and (outer != flat) == bool(self.block)
            if is_tested and all(gap.low > 0 or gap.high < 0 for gap in gaps):
                return True
        return False
