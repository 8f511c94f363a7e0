"""From the boxes of a search to fixed points that have any number of digits.

The search gives *homes*, boxes that hold one zero each. A fixed point that is proved in any way,
and lies in a home, is that zero. Each home ends with its point, with a proof that its zero is
outside the domain, or among what is unresolved.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np
from flint import arb
from numpy.typing import NDArray

from analytic.algebra import balls
from analytic.algebra.convert import to_fmpq
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.krawczyk import BallKrawczyk, IsolatedZero, passes
from analytic.algebra.real import Real
from analytic.models.states import State, runs
from analytic.progress import counted
from analytic.proofs.fixed_points.polished import SHORT_BITS, polished
from analytic.proofs.fixed_points.search import Found, narrowed, overlapping
from analytic.systems.batches.maps import MapBounds
from analytic.systems.batches.polynomial import PolynomialCommunityBounds
from analytic.systems.faces import FaceMap, OnFace, face_map
from analytic.systems.system import Enclosed, Point, System, enclosure

_BITS = 128
_MAX_EXACT_BITS = 10_000
#: What is unresolved is described by at most so many boxes.
_MAX_REGIONS = 32


@dataclass(frozen=True, eq=False)
class Given(Enclosed):
    """The state that has these shares."""

    shares: tuple[Real, ...]

    def balls(self, bits: int) -> Sequence[arb]:
        return [share.ball(bits) for share in self.shares]


class Renamings(NamedTuple):
    """A fixed point, and an order of its shares for each of its images under symmetries."""

    point: Point
    orders: list[list[int]]
    #: About the shares.
    floats: list[float]


class Inventory(NamedTuple):
    """Fixed points that all differ. Any other is in one of the boxes `unresolved`."""

    families: list[Renamings]
    #: For the point of each family, a box that holds no other. It is `nan` where none is known.
    homes: Intervals
    unresolved: Intervals


#: From the shares of a point to orders of them that are symmetries, the identity first.
Copies = Callable[[Floats], Iterable[list[int]]]


def inventory(system: System, bounds: MapBounds, found: Found, copies: Copies) -> Inventory:
    """The fixed points in what a search of `bounds` has found."""
    faces, families, doubts = cache(partial(face_map, system)), [], [found.unresolved]
    is_plain = isinstance(bounds, PolynomialCommunityBounds)
    ready, boxes = polished(system, bounds, found) if is_plain else ({}, found.zeros)  # type: ignore[arg-type]
    shares, rows, is_done = bounds.shares(boxes), [], [False] * len(boxes)
    floats, unmoved = shares.middle, list(range(sum(bounds.simplices)))
    homes_of = _home_finder(found.homes, boxes.middle)

    def alone(k: int) -> Point | Literal[False] | None:
        if (point := _point_in(faces, bounds, shares[k], found.homes[k])) is None:
            close = bounds.shares(box := narrowed(bounds, found.zeros[k : k + 1], 6))[0]
            is_outside = (close.high < 0).any()
            point = False if is_outside else _point_in(faces, bounds, close, found.homes[k])
            doubts.extend([box] * (point is None))
        if point:
            shares[k] = around(point)
            floats[k] = shares[k].middle
        return point

    for k in counted("Certifying points", range(len(is_done))):
        if is_done[k]:
            continue
        is_done[k] = True
        if point := ready.get(k) or alone(k):
            rows.append(k)
            families.append(Renamings(point, [unmoved], floats[k].tolist()))
            if orders := list(copies(floats[k]))[1:]:
                images = shares[k, np.array(orders)[:, bounds.places]]
                for order, j in zip(orders, homes_of(images), strict=True):
                    if j is not None and not is_done[j]:
                        is_done[j] = True
                        families[-1].orders.append(order)
    homes = [found.homes[rows]]
    regions = joined_regions(Intervals.joined(doubts))
    for state in _simple_points(system, bounds, regions):
        z = around(state)[bounds.places]
        # Only a point that is proved to be none of the others is listed.
        if found.zeros.meet(z).is_empty().all():
            families.append(Renamings(state, [unmoved], list(map(float, state))))
            homes.append(z[None] * np.nan)
    return Inventory(families, Intervals.joined(homes), regions)


def around(point: Point) -> Intervals:
    kept: dict[str, Intervals] = vars(point) if isinstance(point, OnFace) else {}
    if "_around" not in kept:
        with balls.precision(_BITS):
            kept["_around"] = Intervals.of(enclosure(point, 64))
    return kept["_around"]


def home_of(z: Intervals, homes: Intervals) -> int | None:
    """The first of the homes that is proved to hold these coordinates."""
    rows = np.flatnonzero((homes.low[:, 0] < z.low[0]) & (z.high[0] < homes.high[:, 0]))
    return next(iter(rows[z.is_inside(homes[rows])].tolist()), None)


def _home_finder(homes: Intervals, zeros: Floats) -> Callable[[Intervals], list[int | None]]:
    """The same for a batch. The home whose zero has about the same shadow is tried first."""
    line = np.exp(np.linspace(0, 1, zeros.shape[1]))
    order = np.argsort(zeros @ line)
    shadows = zeros[order] @ line + 1e-12

    def find(boxes: Intervals) -> list[int | None]:
        rows = order[shadows[:-1].searchsorted(boxes.low @ line)]
        tried = zip(rows.tolist(), boxes.is_inside(homes[rows]), strict=True)
        return [j if is_held else home_of(boxes[k], homes) for k, (j, is_held) in enumerate(tried)]

    return find


Faces = Callable[[frozenset[int]], FaceMap]


def _point_in(
    faces: Faces, bounds: MapBounds, shares: Intervals, home: Intervals
) -> Point | Literal[False] | None:
    """The zero of this home, False if it is no state, or None if neither is shown."""
    guess, whole = shares.middle.tolist(), faces(frozenset())
    faint = frozenset(np.flatnonzero(shares.low <= 0).tolist())
    with balls.precision(_BITS):
        face = _kept_face(faces, bounds, faint, guess)
    for own in dict.fromkeys([face, whole]):
        zero = IsolatedZero.near(own, [arb(guess[g]) for g in own.places]) if own.places else None
        if own.places and zero is None:
            continue
        point = OnFace(own, zero)
        rough = point.rough(_BITS)
        with balls.precision(_BITS):
            is_fixed = _kept(own, rough) == own.absent
        if not (is_fixed and Intervals.of([rough[g] for g in whole.places]).is_inside(home)):
            continue
        exact = _as_fractions(whole.system, rough)
        if exact and around(exact)[whole.places].is_inside(home):
            return exact
        for bits in (_BITS, 512, 4096):
            signs = [balls.sign(share) for share in point.balls(bits)]
            if -1 in signs:
                both = shares.hull(Intervals.of(rough))[whole.places]
                return False if _holds_one_zero(whole, both) else None
            if None not in signs:
                return point
    return None


def _holds_one_zero(whole: FaceMap, box: Intervals) -> bool:
    """Whether the system itself has only one zero in the box. The search did not show that, as
    its bounds may go on in another way outside the domain."""
    middle, radius = box.centred()
    with balls.precision(_BITS):
        wider = Intervals.around(middle, 8 * radius.max() + 1e-12).balls()
        operator = BallKrawczyk.on(whole, wider)
        return operator is not None and passes(wider, operator(wider))


def _kept(face: FaceMap, state: Sequence[arb]) -> frozenset[int]:
    """The absent shares that are proved to be 0 after each state of the face in these balls."""
    after = face.system.step(state) if face.absent else []
    return frozenset(g for g in face.absent if after[g].is_zero())


def _kept_face(
    faces: Faces, bounds: MapBounds, absent: frozenset[int], guess: list[float]
) -> FaceMap:
    """The smallest face near the guess that the map keeps, with at most these shares absent."""
    if any(absent.issuperset(simplex) for simplex in runs(bounds.simplices)):
        absent = frozenset()
    while True:
        face = faces(absent)
        near = face.state([arb(max(guess[g], 1e-6), 1e-9) for g in face.places]) if absent else []
        if (absent := _kept(face, near)) == face.absent:
            return face


def _as_fractions(system: System, shares: Sequence[arb]) -> State | None:
    """A fixed point in short fractions that seems to be the one in these balls."""
    state = []
    for share in shares:
        state.append(Fraction(float(share)).limit_denominator(1 << SHORT_BITS))
        with balls.precision(_BITS):
            if not abs(share - to_fmpq(state[-1])) < 1e-30:
                return None
    return tuple(state) if _is_fixed(system, tuple(state)) else None


def _is_fixed(system: System, state: State) -> bool:
    if min(state) < 0 or any(sum(state[g] for g in run) != 1 for run in runs(system.simplices)):
        return False
    if (after := system.exactly(state, _MAX_EXACT_BITS)) is not None:
        return after == state
    with balls.precision(_BITS):
        shares = enclosure(state, _BITS)
        return system.step(shares) == shares  # Only exact balls are equal.


def _simple_points(system: System, bounds: MapBounds, regions: Intervals) -> Iterator[State]:
    """Fixed points in simple fractions, which need no test and so may be degenerate."""
    if not len(regions):
        return iter(())
    ends = (regions.low, regions.middle, regions.high)
    guesses = np.concatenate([bounds.shares(Intervals.of(z)).middle for z in ends]).tolist()
    states = (
        tuple(Fraction(share).limit_denominator(most) for share in guess)
        for most in (1, 12, 1000)
        for guess in guesses
    )
    return (state for state in dict.fromkeys(states) if _is_fixed(system, state))


def joined_regions(boxes: Intervals) -> Intervals:
    """A few boxes that cover these. Those that are near one another are joined."""
    if not len(boxes):
        return boxes
    for level in range(20, -2, -1):
        cells = np.floor(boxes.middle * 2.0**level * 0.999).clip(0) @ np.sqrt(
            np.arange(2.0, boxes.low.shape[1] + 2) + np.pi
        )
        if len(np.unique(cells)) <= 256:
            break
    boxes = hulls_by(boxes, cells)
    while len((pairs := overlapping(boxes + Intervals(-boxes.width, boxes.width)))[0]):
        labels = np.arange(len(boxes))
        labels[pairs[1]] = pairs[0]
        boxes = hulls_by(boxes, labels)
    return boxes if len(boxes) <= _MAX_REGIONS else hulls_by(boxes, np.zeros(len(boxes)))


def hulls_by(boxes: Intervals, labels: NDArray[Any]) -> Intervals:
    """For each label, the least box around those that have it."""
    order = np.argsort(labels)
    starts = np.unique(labels[order], return_index=True)[1]
    return Intervals(
        np.minimum.reduceat(boxes.low[order], starts),
        np.maximum.reduceat(boxes.high[order], starts),
    )


def cycles_in(
    once: System, period: int, bounds: MapBounds, found: Inventory
) -> tuple[list[list[Point]], Intervals]:
    """The cycles of this least period among the fixed points of so many generations, each family
    of which has one point. And boxes through which any other such cycle passes."""
    points = [family.point for family in found.families]
    exact = {point: k for k, point in enumerate(points) if not isinstance(point, Enclosed)}

    def following(point: Point) -> int | None:
        """The map permutes these points, and an image that lies in a home is that home's."""
        if (after := once.exactly(point, _MAX_EXACT_BITS)) in exact:
            return exact[after]
        with balls.precision(2 * _BITS):
            z = Intervals.of(once.step(enclosure(point, _BITS)))[bounds.places]
        return home_of(z, found.homes)

    after, cycles, doubts = list(map(following, points)), [], [found.unresolved]
    floats = [family.floats for family in found.families]
    for k, point in enumerate(points):
        orbit = [k]
        while (last := after[orbit[-1]]) not in (None, k) and len(orbit) < period:
            orbit.append(last or 0)
        if last != k:
            doubts.append(around(point)[None, bounds.places])
        elif len(orbit) == period and k == min(orbit, key=lambda j: (floats[j], j)):
            cycles.append([points[j] for j in orbit])
    return cycles, joined_regions(Intervals.joined(doubts))
