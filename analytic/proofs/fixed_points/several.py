"""From the boxes of a search to fixed points that have any number of digits.

The search gives *homes*, boxes that hold one zero each. A fixed point that is proved in any way,
and lies in a home, is that zero. Each home ends with its point, with a proof that its zero is
outside the domain, or among what is unresolved.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np
from flint import arb
from numpy.typing import NDArray

from analytic.algebra import balls
from analytic.algebra.convert import to_fmpq
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.krawczyk import BallKrawczyk, passes
from analytic.models.states import State
from analytic.progress import counted
from analytic.proofs.fixed_points.isolation import Isolated, fixed_exactly, isolate, zero_near
from analytic.proofs.fixed_points.polished import polished
from analytic.proofs.fixed_points.search import Found, narrowed, overlapping
from analytic.systems.batches.maps import MapBounds
from analytic.systems.batches.polynomial import PolynomialCommunityBounds
from analytic.systems.charts import Chart, chart_of, kept_face
from analytic.systems.system import Enclosed, Point, System, enclosure

_BITS = 128
_MAX_EXACT_BITS = 10_000
#: What is unresolved is described by at most so many boxes.
_MAX_REGIONS = 32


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


def inventory(
    system: System, period: int, bounds: MapBounds, found: Found, copies: Copies
) -> Inventory:
    """The fixed points of `period` generations, in what a search of their `bounds` has found."""
    families, doubts = [], [found.unresolved]
    is_plain = isinstance(bounds, PolynomialCommunityBounds)
    ready, boxes = polished(system, bounds, found) if is_plain else ({}, found.zeros)  # type: ignore[arg-type]
    shares, rows, is_done = bounds.shares(boxes), [], [False] * len(boxes)
    floats, unmoved = shares.middle, list(range(sum(bounds.simplices)))
    homes_of = _home_finder(found.homes, boxes.middle)

    def alone(k: int) -> Point | Literal[False] | None:
        whole = chart_of(system, None, period)
        if (point := _point_in(whole, bounds, shares[k], found.homes[k])) is None:
            close = bounds.shares(box := narrowed(bounds, found.zeros[k : k + 1], 6))[0]
            is_outside = (close.high < 0).any()
            point = False if is_outside else _point_in(whole, bounds, close, found.homes[k])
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
    simple = _simple_points(chart_of(system, None, period), bounds, regions) if len(regions) else ()
    for state in simple:
        z = around(state)[bounds.places]
        # Only a point that is proved to be none of the others is listed.
        if found.zeros.meet(z).is_empty().all():
            families.append(Renamings(state, [unmoved], list(map(float, state))))
            homes.append(z[None] * np.nan)
    return Inventory(families, Intervals.joined(homes), regions)


def around(point: Point) -> Intervals:
    kept: dict[str, Intervals] = vars(point) if isinstance(point, Isolated) else {}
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


def _point_in(
    whole: Chart, bounds: MapBounds, shares: Intervals, home: Intervals
) -> Point | Literal[False] | None:
    """The zero of this home, False if it is no state, or None if neither is shown."""
    guess, faint = shares.middle.tolist(), set(np.flatnonzero(shares.low <= 0).tolist())
    with balls.precision(_BITS):
        near = [arb(max(share, 1e-6), 1e-9) for share in guess]
        face = kept_face(whole.system, near, faint, whole.period)
    for chart in {face.cells: face, whole.cells: whole}.values():
        if (point := isolate(chart, guess)) and around(point)[bounds.places].is_inside(home):
            return point
    point = zero_near(whole, guess)
    if point and point.is_state is False and _holds_one_zero(whole, shares.hull(around(point))):
        return False
    return None


def _holds_one_zero(whole: Chart, shares: Intervals) -> bool:
    """Whether the system itself has only one zero with such shares. The search did not show that,
    as its bounds may go on in another way outside the domain."""
    with balls.precision(_BITS):
        middle, radius = Intervals.of(whole.of_shares(shares.balls())).centred()
        wider = Intervals.around(middle, 8 * radius.max() + 1e-12).balls()
        operator = BallKrawczyk.on(whole, wider)
        return operator is not None and passes(wider, operator(wider))


def _simple_points(whole: Chart, bounds: MapBounds, regions: Intervals) -> Iterable[State]:
    """Fixed points in simple fractions, which need no test and so may be degenerate."""
    ends = (regions.low, regions.middle, regions.high)
    guesses = np.concatenate([bounds.shares(Intervals.of(z)).middle for z in ends]).tolist()
    states = dict.fromkeys(
        tuple(to_fmpq(Fraction(share).limit_denominator(most)) for share in guess)
        for most in (1, 12, 1000)
        for guess in guesses
    )
    return dict.fromkeys(filter(None, (fixed_exactly(whole, whole.of_shares(s)) for s in states)))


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
