"""Every bifurcation in up to three variables, by a search over states and t together.

A fixed point with no eigenvalue on the unit circle lies on one smooth branch, along which its
stability does not change. So the portrait changes only at a zero of one of the three tests, or
where a branch meets the border of the domain. Each of those is searched for. The caller must doubt
every t at which the map may not be a model, and so may have a pole.

Where two branches meet, the zero is not regular, and no search can isolate it. A box around it is
*cleared* instead: the inner flat holds that zero alone, and the blown-up equations have no other.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from flint import arb, fmpq_mat, fmpq_poly

from analytic.algebra import balls
from analytic.algebra.convert import in_one_variable, to_fmpq
from analytic.algebra.float_intervals import Floats, Intervals, Mask
from analytic.algebra.intervals import Interval, open_interval, roots_in
from analytic.algebra.real import Real
from analytic.errors import InputError, Undecided
from analytic.models.polynomials import univariate
from analytic.models.states import runs
from analytic.proofs.bifurcations.findings import Kind
from analytic.proofs.branches.critical import CriticalBounds, CriticalEquations, Test, excesses
from analytic.proofs.branches.ends import Lens
from analytic.proofs.branches.events import (
    BITS,
    Across,
    Candidate,
    Event,
    across,
    certified,
    critical_of,
    placed,
    ratio_at,
)
from analytic.proofs.branches.strata import Likes, Question
from analytic.proofs.fixed_points.search import Found, narrowed, search
from analytic.proofs.fixed_points.several import joined_regions
from analytic.systems.families.enclosures import UNIT
from analytic.systems.families.several import Flat, StateFamily
from analytic.systems.families.terms import Term

MAX_DIMENSION = 3
#: The microseconds that one search may take, and the most that one box may.
_EFFORT, MAX_COST = 2e7, 12_000
#: The most regions that a search leaves, in which a bifurcation is still looked for.
_MAX_REGIONS = 8
#: As parts of the first box: the sides at which a box is a suspect, and the radii that are cleared.
_COARSE, _RADII = (2.0**-7, 2.0**-10, 2.0**-14, 0), (2.0**-5, 2.0**-7, 2.0**-9, 2.0**-11, 2.0**-14)
#: How much thinner in t the boxes around a pitchfork are.
_THIN = 1 / 32
#: The radii that are cleared where like shares are equal.
_WIDE_RADII = 2.0**-3, 2.0**-5, 2.0**-8

#: From a box of the coordinates and t to guesses about the zero of a test in it.
Guide = Callable[[StateFamily, Test, Intervals], Iterable[Candidate]]


@dataclass
class Survey:
    """What is known of a family on the open range between `ends`."""

    family: StateFamily
    ends: tuple[Fraction, Fraction]
    guide: Guide
    #: The microseconds that are left for all the searches. What they do not reach is doubted.
    effort: float = np.inf
    #: One of each set of copies. Some may lie just outside the range or the domain.
    events: list[Event] = field(default_factory=list)
    #: The only ranges of t in which there could be others.
    doubts: list[Interval] = field(default_factory=list)
    #: Each zero that is accounted for, with its test, as its entries and t.
    _zeros: list[tuple[Test, list[arb], arb]] = field(default_factory=list)
    #: The events at which a cycle is born from one of half the period.
    _births: list[Event] = field(default_factory=list)

    #: For each test, boxes in which every zero is accounted for.
    _cleared: dict[Test, list[Intervals]] = field(default_factory=lambda: {t: [] for t in Test})

    #: The meetings around which that has been tried.
    _tried: set[tuple[Any, ...]] = field(default_factory=set)
    #: The meetings at which it failed. No search can resolve a region that holds one.
    _stuck: list[Intervals] = field(default_factory=list)

    def search_all(self) -> None:
        family = self.family
        if family.is_chain:
            return
        for lower in family.divisors:
            self._inherit(Survey(lower, self.ends, self.guide))
        lenses = [
            None if family.divisors else Lens.at(family, *own)
            for own in (self.ends, self.ends[::-1])
        ]
        span = [
            end + (lens.reach if lens else 0) for end, lens in zip(self.ends, lenses, strict=True)
        ]
        self._search_each(span)
        for lens in filter(None, lenses):
            self._look_through(lens)

    def _search_each(self, span: Sequence[Fraction]) -> None:
        """With many grammars, most of the work is to find where the branches run. It is shared."""
        family, cover = self.family.searched, None
        is_shared = family.has_many_grammars and not family.is_expanded
        if is_shared and (critical := critical_of(family, family.whole, Test.ONE)):
            first, walls = self._first(family.whole, span)
            walls = Intervals.joined([walls, self._mirrors()])
            bounds = CriticalBounds(critical, first, walls, first.width * family.grain / 32)
            bounds.is_covering = True
            found = _searched(bounds, min(8, self.effort / _EFFORT) * (bounds.cost <= MAX_COST))
            self.effort -= found.boxes * bounds.cost
            cover = Intervals.joined([found.unresolved, *bounds.suspects])
        for test in (Test.ONE, Test.MINUS_ONE, Test.PAIR)[: 2 + (len(family.whole.axes) > 1)]:
            self._search(test, span, cover)

    def _look_through(self, lens: Lens) -> None:
        """Search the part of the range that a lens covers, and list nothing else for it."""

        def is_covered(value: arb, start: Fraction, stop: Fraction) -> bool | None:
            sides = {balls.sign(value - to_fmpq(end)) for end in (start, stop)}
            return None if None in sides or 0 in sides else len(sides) > 1

        inner = Survey(lens.family, (Fraction(0), Fraction(1)), self.guide, self.effort)
        inner._search_each(inner.ends)
        self.effort, seam = inner.effort, lens.end + lens.reach
        with balls.precision(BITS):
            places = [is_covered(e.point()[-1], lens.end, seam) for e in self.events]
            self.events = [e for e, own in zip(self.events, places, strict=True) if not own]
            own_places = [is_covered(e.point()[-1], *inner.ends) for e in inner.events]
        self.doubts += [Interval(Real(seam), Real(seam))] * (None in places)
        for own, place in zip(inner.events, own_places, strict=True):
            if (
                own.kind
                and place is not False
                and not (place and (event := lens.event(own)) and self.add(event))
            ):
                inner._doubt(inner._place(own)[None])
        self.doubts += map(lens.stretch, inner.doubts)

    def _inherit(self, shorter: "Survey") -> None:
        """The zeros of a shorter period are zeros here. A flip of half the period is listed."""
        times, is_line = (
            self.family.period // shorter.family.period,
            self.family.model.dimension == 1,
        )
        if is_line and times != 2:
            return
        shorter._search(Test.MINUS_ONE, self.ends) if is_line else shorter.search_all()
        self.doubts += shorter.doubts * (times == 2)
        for event in shorter.events:
            is_flip = event.critical.test == Test.MINUS_ONE
            is_even_power = times % 2 == 0 or event in shorter._births
            test = Test.ONE if is_flip and is_even_power else event.critical.test
            self._zeros += [(test, own, event.point()[-1]) for own in shorter.orbit(event)]
            if is_flip and times == 2 and event not in shorter._births:
                self.events.append(event)
                self._births.append(event)

    def orbit(self, event: Event) -> list[list[arb]]:
        """The entries in each generation of the period."""
        orbit, whole = [event.entries()], self.family.whole
        with balls.precision(BITS):
            for _ in range(self.family.period - 1):
                point = [*(orbit[-1][u] for u in whole.pivots), event.point()[-1]]
                orbit.append(
                    [ratio_at(g, point) for g in self.family.divisors[0].following(whole)[1]]
                )
        return orbit

    def add(self, event: Event) -> bool:
        """List an event, unless it is not shown to have the whole period."""
        first, *later = orbit = self.orbit(event)
        if any(all(map(arb.overlaps, first, own)) for own in later):
            return False
        self.events.append(event)
        self._zeros += [(event.critical.test, own, event.point()[-1]) for own in orbit]
        return True

    def offer(self, event: Event) -> bool:
        """List an event, unless it seems to be a copy. If it is left out, a doubt must cover it."""
        own, t = sorted(event.entries(), key=arb.mid), event.point()[-1]
        for other in self.events:
            is_alike = other.critical.test == event.critical.test and other not in self._births
            if is_alike and other.point()[-1].overlaps(t):
                for entries in self.orbit(other):
                    if all(map(arb.overlaps, own, sorted(entries, key=arb.mid))):
                        return False
        return self.add(event)

    def _first(self, flat: Flat, span: Sequence[Fraction]) -> tuple[Intervals, Intervals]:
        """The box of a flat's coordinates and t, and the walls that keep its entries positive."""
        ends, n = Intervals.of(list(span)), len(flat.axes)
        first = Intervals(np.append(np.zeros(n), ends.low[0]), np.append(np.ones(n), ends.high[1]))
        rows = [[*(axis[u] for axis in flat.axes), 0, own] for u, own in enumerate(flat.origin)]
        return first, Intervals.of(rows)

    def _doubt(self, boxes: Intervals) -> None:
        if len(boxes):
            spans = joined_regions(boxes[:, -1:])[:, 0]
            for low, high in zip(*spans.ends, strict=True):
                self.doubts.append(Interval(Real(Fraction(low)), Real(Fraction(high))))

    def _search(self, test: Test, span: Sequence[Fraction], cover: Intervals | None = None) -> None:
        critical = critical_of(self.family.searched, self.family.whole, test)
        first, walls = self._first(self.family.whole, span)
        if critical is None:
            return self._doubt(first[None])
        for factor in critical.factor:
            self._avoid(self.family.whole, factor)
        if CriticalBounds(critical, first).cost > MAX_COST:
            return self._doubt(first[None])
        walls, regions = Intervals.joined([walls, self._mirrors()]), first[None]
        # Each round looks closer at the regions that the last left, with what it cleared in them.
        for number, coarse in enumerate(_COARSE):
            suspects, sides = [first[None][:0]], first.width * self.family.grain
            for region in (regions[k] for k in range(len(regions))):
                if self.effort <= 0:
                    self._doubt(region[None])
                    continue
                if number:
                    self._clear(test, region, sides)
                margin = sides * _COARSE[number - 1] / 32
                wider = region + Intervals(-margin, margin)
                bounds = CriticalBounds(critical, wider, walls, coarse * sides)
                # In a very thin region, rounding would leave Krawczyk's test no room.
                bounds.within, bounds.cover = wider.meet(first), None if number else cover
                bounds.cleared = Intervals.joined([bounds.cleared, *self._cleared[test]])
                share = (4 if number < 2 or len(bounds.cleared) else 1) / (1 + len(regions))
                if not coarse and any(point.is_inside(wider) for point in self._stuck):
                    share /= 64
                found = _searched(bounds, min(share, self.effort / _EFFORT))
                self.effort -= found.boxes * bounds.cost
                self._take(test, bounds, found)
                left = joined_regions(found.unresolved)
                for k in range(min(len(left), _MAX_REGIONS)):
                    self._glean(test, left[k])
                suspects += bounds.suspects
            regions = joined_regions(Intervals.joined(suspects))
        return None

    def _glean(self, test: Test, region: Intervals) -> None:
        """List what can be certified in a region that stays in doubt."""
        for event in self._certified(test, region):
            self.offer(event)

    def _mirrors(self) -> Intervals:
        """Walls that keep one copy at least of each state: that with the greatest weighted sum."""
        whole = self.family.whole
        rows = [
            [
                sum((row[u] - row[to]) / 2**u for u, to in enumerate(order))
                for row in (*whole.axes, whole.origin)
            ]
            for order in self.family.symmetries
        ]
        return Intervals.of([[*row[:-1], 0, row[-1]] for row in rows])

    def _certified(self, test: Test, box: Intervals) -> Iterator[Event]:
        for guess in self.guide(self.family, test, box):
            with suppress(Undecided):
                if event := certified(self.family, guess):
                    yield event

    def _place(self, event: Event) -> Intervals:
        return placed(self.family, event.entries(), event.point()[-1])

    def _take(self, test: Test, bounds: CriticalBounds, found: Found) -> None:
        """Account for each zero that a search has isolated, and for what it has left."""
        self._doubt(found.unresolved)
        for k in range(len(found.zeros)):
            if self._is_known(test, home := found.homes[k]):
                continue
            box = narrowed(bounds, found.zeros[k : k + 1], 6)
            if self._is_on_end(bounds.critical, box[0], home):
                continue
            own = (e for e in self._certified(test, box[0]) if self._place(e).is_inside(home))
            if not ((event := next(own, None)) and self.add(event)):
                self._doubt(box)

    def _is_known(self, test: Test, home: Intervals) -> bool:
        """Whether the only zero in this box is a known one, or the image of one by a symmetry."""
        for _, entries, t in (zero for zero in self._zeros if zero[0] == test):
            if placed(self.family, entries, t)[-1:].is_inside(home[-1:]):
                orders = np.array(self.family.symmetries)[:, self.family.whole.pivots]
                if Intervals.of(entries)[orders].is_inside(home[:-1]).any():
                    return True
        return False

    def copies(self, event: Event) -> int | None:
        """At how many states the symmetries make this bifurcation happen, if that is shown."""
        entries, rows = event.entries(), (event.flat.origin, *event.flat.axes)
        # Two symmetries that agree on the flat have the same image of the state.
        images = {
            tuple(row[u] for row in rows for u in order): [entries[u] for u in order]
            for order in self.family.symmetries
        }
        is_open = any(all(map(arb.overlaps, *pair)) for pair in combinations(images.values(), 2))
        return None if is_open else len(images)

    def _clear(self, test: Test, region: Intervals, sides: Floats) -> None:
        """Clear a box around a meeting of branches in this region, if there is one to clear."""
        family = self.family
        if test == Test.PAIR or family.model.dimension == 1:
            return
        for guess in self.guide(family, test, region):
            event = certified(family, guess) if guess.inner != guess.outer else None
            if event is None or (test == Test.MINUS_ONE and guess.twin is None):
                continue
            middle = self._place(event).middle
            if (key := (test, *middle.tolist())) in self._tried:
                continue
            self._tried.add(key)
            # At a corner a learner's map bends over about 1/K, and elsewhere over 1/√K.
            # That is so in t too, however narrow its range is.
            is_steep = family.grain < 1 and event.corner
            near = np.full_like(sides, family.grain**2 / 2) if is_steep else sides.copy()
            likes = guess.twin and Likes.equal_at(family, event)
            if likes and self._clear_likes(test, likes, middle, near):
                return
            is_simple = event.kind in (Kind.PITCHFORK, Kind.TRANSCRITICAL)
            chain = [
                event.flat,
                *[guess.outer] * (is_simple and guess.outer != family.whole),
                family.whole,
            ]
            if event.kind == Kind.PITCHFORK and event.flat.axes and event.corner:
                # Its arms leave the domain, so nothing branches off the corner inwards.
                chain = [event.corner, family.whole]
            steps = [own for pair in pairwise(chain) if (own := across(family, *pair))][::-1]
            if len(steps) < len(chain) - 1 or not (is_simple or steps[0].is_scalar):
                continue
            # The arms of a pitchfork leave it at right angles to t, so its boxes can be thin in t.
            near[-1] *= _THIN if event.kind == Kind.PITCHFORK else 1
            for box in (Intervals.around(middle, radius * near) for radius in _RADII):
                if _is_alone(steps, event, box, is_simple):
                    if self._is_known(test, box) or self.add(event):
                        self._cleared[test].append(box[None])
                        self._cleared[Test.PAIR] += [box[None]] * (
                            not is_simple and _is_real(steps[0], test, box)
                        )
                        return
                    break
            else:
                self._stuck.append(Intervals.of(middle))

    def _clear_likes(self, test: Test, likes: Likes, middle: Floats, sides: Floats) -> bool:
        """Clear a box around a multiple eigenvalue, by a search of each stratum. The largest box
        is taken in which that leaves little in doubt."""
        room = min(middle[-1] - float(self.ends[0]), float(self.ends[1]) - middle[-1])
        for radius in _WIDE_RADII:
            box = Intervals.around(
                middle, np.append(sides[:-1], min(sides[-1], abs(room) * 4)) * radius
            )
            if (answers := likes.answers(test, box, _searched)) is not None:
                box, answers = _short_of_doubts(box, answers)
                self._account(test, answers, box)
                if (pairs := likes.answers(Test.PAIR, box, _searched)) is not None:
                    self._account(Test.PAIR, pairs, box)
                return True
        return False

    def _account(
        self, test: Test, answers: Sequence[tuple[Question, Found]], box: Intervals
    ) -> None:
        """List each zero that the strata have in a box, which is then cleared."""
        self._cleared[test].append(box[None])
        for question, found in answers:
            self._doubt(found.unresolved)
            for k, start in enumerate(found.zeros.middle.tolist()):
                own = (e for e in self.events if e.critical.test == test and e not in self._births)
                if any(question.is_answered(event, found.homes[k]) for event in own):
                    continue
                event = certified(self.family, question.guess(test, start))
                is_new = event and question.is_answered(event, found.homes[k]) and self.offer(event)
                if not is_new:
                    self._doubt(found.zeros[k : k + 1])

    def check_border(self) -> None:
        """Doubt each t at which a fixed point may touch a face that the map does not keep.

        Such a point is a zero of the face's *leak*: the next value of a share that is absent."""
        whole, size = self.family.whole, len(self.family.whole.origin)
        faces = [frozenset([u]) for u in range(size)]
        for absent in faces:
            if (face := _face(whole, absent)) is None:
                continue
            after = self.family.following(face)[1]
            leaks = [after[u].top for u in sorted(absent) if after[u]]
            for factor in _factors(min(leaks, key=len)) if leaks else ():
                lower = list(_lower_faces(whole, absent, factor))
                faces += [absent | own for own in lower if absent | own not in faces]
                self._avoid(face, factor, [self._inwards(absent, own) for own in lower])

    def _inwards(self, absent: frozenset[int], lower: frozenset[int]) -> dict[int, int]:
        """For each share that a lower face lacks, a share of its simplex that both faces have."""
        parts = runs(self.family.model.simplices)
        return {u: min(set(run) - absent - lower) for run in parts for u in run if u in lower}

    def _avoid(self, flat: Flat, factor: Any, lower: Sequence[dict[int, int]] = ()) -> None:
        """Doubt each t at which this polynomial may vanish at a fixed point in the flat. Its zeros
        in the `lower` faces are left out."""
        if (alone := _in_t_alone(factor)) is not None:
            roots = roots_in(open_interval(*self.ends), [alone])
            self.doubts += [Interval(root, root) for root in roots]
            return
        after = self.family.following(flat)[1]
        critical = CriticalEquations(
            excesses([after[u] for u in flat.pivots]), Test.PLAIN, [[factor]]
        )
        bounds = CriticalBounds(critical, *self._first(flat, self.ends))
        if bounds.cost > MAX_COST:
            self._doubt(bounds.first[None])
            return
        bounds.spared = [partial(_rises_inwards, bounds, flat, own) for own in lower]
        *z, t = factor.context().gens()
        for end in self.ends:
            with suppress(InputError):
                if not factor.compose(*z, t * 0 + to_fmpq(end)):
                    bounds.spared += [partial(_leaves_end, bounds, end)]
        found = _searched(bounds, 1 / 8)
        self._doubt(found.unresolved)
        for k in range(len(found.zeros)):
            box = narrowed(bounds, found.zeros[k : k + 1], 6)
            if not self._is_on_end(critical, box[0], found.homes[k]):
                self._doubt(box)

    def _is_on_end(self, critical: CriticalEquations, box: Intervals, home: Intervals) -> bool:
        """Whether the only zero in `home` is exactly on an end, and so outside the open range."""
        short = [Fraction(z).limit_denominator(1000) for z in box.middle[:-1].tolist()]
        ends = ([*short, end] for end in self.ends)
        return any(Intervals.of(z).is_inside(home) and critical.holds_at(z) for z in ends)


def _factors(polynomial: Any) -> list[Any]:
    is_term = isinstance(polynomial, Term)
    return polynomial.factors() if is_term else [own for own, _ in polynomial.factor()[1]]


def _in_t_alone(factor: Any) -> fmpq_poly | None:
    if not isinstance(factor, Term):
        return None if any(factor.degrees()[:-1]) else in_one_variable(factor)
    name = factor.context().names()[-1]
    is_alone = factor.entry.names == {name} and factor.entry.is_algebraic([name])
    with suppress(InputError):
        return univariate(factor.entry, name)[0] if is_alone else None
    return None


def _face(whole: Flat, absent: frozenset[int]) -> Flat | None:
    return whole.where([-1 if u in absent else u for u in range(len(whole.origin))])


def _lower_faces(whole: Flat, absent: frozenset[int], factor: Any) -> Iterator[frozenset[int]]:
    """The least sets of further shares at whose absence a function on a face vanishes."""
    found: list[frozenset[int]] = []
    face, (*z, t) = _face(whole, absent), factor.context().gens()
    others = [u for u in range(len(whole.origin)) if u not in absent]
    for own in (frozenset(c) for n in range(len(z)) for c in combinations(others, n + 1)):
        lower = None if any(own >= least for least in found) else _face(whole, absent | own)
        if face and lower:
            entries = lower.at(z[: len(lower.axes)])
            if not factor.compose(*(t * 0 + entries[u] for u in face.pivots), t):
                found.append(own)
                yield own


def _leaves_end(bounds: CriticalBounds, end: Fraction, boxes: Intervals) -> Mask:
    """Whether the test, which vanishes at this end of the range, does so nowhere else in a box."""
    paths = Intervals.joined([boxes[:, :-1], boxes[:, -1:].hull(Intervals.of(end))], 1)
    rises = bounds.slopes(paths)[:, -1, -1]
    return np.asarray((rises.low > 0) | (rises.high < 0))


def _rises_inwards(
    bounds: CriticalBounds, face: Flat, inwards: dict[int, int], boxes: Intervals
) -> Mask:
    """Whether the test vanishes, in each box, only on a lower face where it is known to.

    A point is reached from that face by moving some weight to each share that it lacks. The test
    is not 0 there if all these moves change it in the same direction."""
    moves = [[(p == u) - (p == v) for p in face.pivots] for u, v in inwards.items()]
    columns = list(zip(*face.axes, face.origin, strict=True))
    n, lacking = len(face.pivots), fmpq_mat([columns[u] for u in inwards]).transpose()
    unit = fmpq_mat([[int(i == j) for j in range(n)] for i in range(n + 1)])
    back = Intervals.of((unit - lacking * fmpq_mat(moves)).tolist())
    starts = (boxes[:, :-1, None] * back[:-1]).sum(1) + back[-1]
    paths = boxes.hull(Intervals.joined([starts.meet(UNIT), boxes[:, -1:]], 1))
    rises = (bounds.slopes(paths)[:, None, :-1, -1] * np.array(moves, float)).sum()
    return np.asarray((rises.low > 0).all(-1) | (rises.high < 0).all(-1))


def _searched(bounds: CriticalBounds, share: float = 1) -> Found:
    return search(bounds, share * _EFFORT / bounds.cost, "Searching for bifurcations")


def _short_of_doubts(
    box: Intervals, answers: list[tuple[Question, Found]]
) -> tuple[Intervals, list[tuple[Question, Found]]]:
    """The box and its answers, with the range of t cut short of any doubts that are all well to one
    side of its middle. They mark another meeting of branches, which is better cleared by itself."""
    left = Intervals.joined([found.unresolved[:, -1] for _, found in answers])
    if not len(left):
        return box, answers
    middle, margin, own = box.middle[-1], box.width[-1] / 256, box.arranged(np.copy)
    if (gap := left.low.min() - middle) > margin:
        own.high[-1] = min(own.high[-1], middle + gap * 0.75)
    elif (gap := middle - left.high.max()) > margin:
        own.low[-1] = max(own.low[-1], middle - gap * 0.75)
    return own, [
        (question, found._replace(unresolved=doubts[~doubts[:, -1:].meet(own[-1:]).is_empty()]))
        for question, found in answers
        for doubts in [found.unresolved]
    ]


def _moved(sides: Across, box: Intervals) -> tuple[Intervals, Floats]:
    """From a box of the outer flat and t, one of (v, t), and a bound on each entry of (v, u)."""
    own = (box[:-1] - Intervals.of(sides.base))[None] @ Intervals.of(sides.inverse.tolist())
    return Intervals.joined([own[0, : sides.kept], box[-1:]]), own.magnitude[0]


def _is_alone(steps: Sequence[Across], event: Event, box: Intervals, is_simple: bool) -> bool:
    """Whether the event is the only fixed point in this box that passes its test.

    Each such point is shown to lie in the inner flat of each step in turn, and then to be it.
    Unless its eigenvalue `is_simple`, there is one step, across which the Jacobian is a scalar.
    """
    test = event.critical.test
    for sides in steps:
        box, reach = _moved(sides, box)
        blown = sides.blown_up if is_simple else partial(sides.blown_twice, test=test)
        if not _is_clear_off_flat(blown, box, reach, () if sides.kept else sides.base):
            return False
        own = sides.critical(test)
        own = own if is_simple else replace(own, M=[own.M[0][:1]], B=own.B[:1])
        found = _searched(CriticalBounds(own, box), 1 / 32)
        if len(found.unresolved) or len(found.zeros) != (sides is steps[-1]):
            return False
    with balls.precision(BITS):
        if not Intervals.of(event.point()[-len(box) :]).is_inside(found.homes[0]):
            return False
    if not sides.kept:
        return True
    along = _searched(CriticalBounds(sides.critical(test, is_along=True), box), 1 / 32)
    return not (len(along.unresolved) or len(along.zeros))


def _is_real(sides: Across, test: Test, box: Intervals) -> bool:
    """Whether no fixed point has a complex pair on the circle, in a box that is cleared around a
    multiple eigenvalue. On the flat there is at most one other. Around -1 none is off the flat."""
    blown = partial(sides.blown_twice, test=Test.PAIR)
    if test != Test.ONE:
        return sides.kept <= 1
    return not sides.kept and _is_clear_off_flat(blown, *_moved(sides, box))


def _is_clear_off_flat(
    blown: Callable[[int], CriticalEquations],
    box: Intervals,
    reach: Floats,
    base: Sequence[Any] = (),
) -> bool:
    """Whether the blown-up equations have no zero with |u| <= `reach`, and (v, t) in the box.

    Each entry of u in turn is taken to be the largest, and so to be r. If the flat is the point
    `base`, then u has only one sign in the domain wherever that point has a 0 or a 1.
    """
    kept = len(box) - 1
    for held in range(kept, len(reach)):
        radii = np.where(np.arange(len(reach)) == held, reach, 1.0)[kept:]
        ways = np.array([(z == 0) - (z == 1) for z in base] or [0] * len(radii))
        ways *= ways[held - kept] * (np.arange(len(radii)) != held - kept)
        u = Intervals(-radii * (ways <= 0), radii * (ways >= 0))
        first = Intervals.joined([box[:-1], u, box[-1:]])
        bounds = CriticalBounds(blown(held), first)
        # Terms are bounded from r = 0 on, so they gain little from cuts but in the direction d.
        if bounds.has_terms:
            bounds.sides = np.maximum(first.width, 1)
        found = _searched(bounds, 8 ** len(radii) / 4096 if bounds.has_terms else 1 / 32)
        if len(found.unresolved) or len(found.zeros):
            return False
    return True
