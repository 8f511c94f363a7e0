"""Every zero of some equations in a box, by branch and prune. The search knows no model.

Each box is contracted, and then Krawczyk's test is tried on a slightly larger one, so that a zero
on a face of the box, or of the domain, is in the interior of what is tested. A box that is still in
doubt is cut in two. All boxes of one depth are examined before any of the next, so that a curve of
zeros cannot take the budget from the rest of the domain.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.subdivide import subdivide
from analytic.systems.bounds import Bounds

#: The boxes that a search may examine, unless it is told otherwise.
BUDGET = 200_000
#: No box is cut whose sides are all below this part of the first box's.
_FINEST = 2.0**-27
#: A batch of fewer boxes is cut again at once, since it costs about as much as one of this size.
_FEW = 24
#: About how many pairs of boxes are compared at once.
_PAIRS = 8192


class Found(NamedTuple):
    """Each wanted zero is in one of `zeros` or of `unresolved`, which are batches of boxes."""

    #: Disjoint boxes that hold one zero each. A zero may lie just outside what was wanted.
    zeros: Intervals
    #: For each of those a larger box, in which there is no other zero.
    homes: Intervals
    unresolved: Intervals
    #: How many boxes were examined.
    boxes: int


class _Pending(NamedTuple):
    boxes: Intervals
    #: The gain from cutting each side. A box with none has just shrunk, and is tried again whole.
    gains: Floats


def search(bounds: Bounds, budget: float = BUDGET, stage: str = "Examining boxes") -> Found:
    """Isolate the zeros in `bounds.first`. The list is complete if nothing is unresolved."""
    first = bounds.first[None]
    scale, examined = np.maximum(first.width[0], 2.0**-20), 0
    zeros, homes, too_small = [first[:0]], [first[:0]], [first[:0]]

    def examine(given: Intervals) -> _Pending:
        bounds.sharpen(given, given.width.max(-1))
        boxes = bounds.contract(given)
        boxes = boxes[~boxes.is_empty()]
        if not len(boxes):
            return _Pending(boxes, boxes.low)
        before = (boxes.width / scale).max(-1, keepdims=True)
        margin = boxes.width / 32 + (before / 256 + _FINEST / 8) * scale
        wider = Intervals(boxes.low - margin, boxes.high + margin)
        bounds.sharpen(wider, wider.width.max(-1))
        image, gains = bounds.newton(wider)
        boxes = boxes.meet(image)
        is_left, is_single = ~boxes.is_empty(), image.is_inside(wider)
        zeros.append(image[is_left & is_single])
        homes.append(wider[is_left & is_single])
        is_left &= ~is_single
        sides = boxes.width / scale
        is_small = before[:, 0] < _FINEST
        too_small.append(boxes[is_left & is_small])
        # No side is left far longer than the one that is cut.
        longest = sides.max(-1, keepdims=True)
        gains = np.where(
            sides * 16 >= longest, np.fmax(gains * boxes.width / wider.width, 1e-99), 0
        )
        is_left &= ~is_small
        return _Pending(boxes[is_left], np.where(longest * 2 < before, 0, gains)[is_left])

    def prune(pending: _Pending) -> _Pending | None:
        nonlocal examined
        boxes, step = pending.boxes, bounds.batch
        examined += len(boxes)
        parts = [examine(boxes[start : start + step]) for start in range(0, len(boxes), step)]
        left = Intervals.joined([part.boxes for part in parts])
        return _Pending(left, np.concatenate([p.gains for p in parts])) if len(left) else None

    def cut(pending: _Pending) -> list[_Pending]:
        return [_at_least(_halved(pending), min(max(_FEW, bounds.few), bounds.batch))]

    with np.errstate(all="ignore"):
        cover = _sieved(bounds, budget) if bounds.cover is None else bounds.cover
        few = int(min(bounds.few, budget)) if (cover.width > scale / 3).any() else 1
        start = [_at_least(_Pending(cover, cover.width), few)] if len(cover) else []
        left = subdivide(
            start, prune, cut, budget=budget, size=lambda p: 2 * len(p.boxes), stage=stage
        )
        *found, unclear = _distinct(bounds, Intervals.joined(zeros), Intervals.joined(homes))
    unresolved = Intervals.joined([*too_small, unclear, *(pending.boxes for pending in left)])
    return Found(found[0], found[1], unresolved, examined)


def narrowed(bounds: Bounds, boxes: Intervals, steps: int = 1) -> Intervals:
    """Smaller boxes that hold the same zeros."""
    for _ in range(steps):
        bounds.sharpen(boxes, boxes.width.max(-1))
        boxes = boxes.meet(bounds.newton(boxes)[0])
    return boxes


def with_guesses(bounds: Bounds, found: Found, guesses: Floats) -> Found:
    """What was found, and the zeros that Krawczyk's test shows near these points.

    Near a bifurcation, rounding can fail that test on every tiny box around a zero and yet pass it
    on a wider one. Tiny boxes inside a home hold no other zero, and so are no longer in doubt."""
    zeros, homes = [found.zeros], [found.homes]
    for radius in (2.0**-9, 2.0**-14, 2.0**-22):
        if len(guesses):
            boxes = Intervals.around(guesses, radius)
            bounds.sharpen(boxes, boxes.width.max(-1))
            image = bounds.newton(boxes)[0]
            is_single = image.is_inside(boxes)
            zeros.append(image[is_single])
            homes.append(boxes[is_single])
            guesses = image.middle[~is_single & (image.width.max(-1) < 1)]
    distinct, own, unclear = _distinct(bounds, Intervals.joined(zeros), Intervals.joined(homes))
    is_tiny = found.unresolved.width.max(-1) < 4 * _FINEST
    tiny = found.unresolved[is_tiny]
    for k in range(len(own) if len(tiny) else 0):
        tiny = tiny[~tiny.is_inside(own[k])]
    left = Intervals.joined([found.unresolved[~is_tiny], tiny, unclear])
    return Found(distinct, own, left, found.boxes)


def _sieved(bounds: Bounds, most: float) -> Intervals:
    """Boxes that cover the zeros. Each side in turn is cut into slabs, and those with no zero are
    dropped. The boxes are all the products of the runs that are left, unless they are too many."""
    first, size, count = bounds.first, len(bounds.first), bounds.slabs
    if not count or size * count > min(most, bounds.batch):
        return first[None]
    cuts = np.linspace(first.low, first.high, count + 1).T
    is_cut = np.eye(size, dtype=bool).repeat(count, 0)
    low = np.where(is_cut, cuts[:, :-1].reshape(-1, 1), first.low)
    high = np.where(is_cut, cuts[:, 1:].reshape(-1, 1), first.high)
    values = bounds.values(Intervals(low, high))
    is_kept = np.zeros((size, count + 2), bool)
    is_kept[:, 1:-1] = ~((values.low > 0) | (values.high < 0)).any(-1).reshape(size, count)
    # The cuts at which a run starts, and those at which it ends, come in turn.
    is_end = is_kept[:, 1:] != is_kept[:, :-1]
    ends, runs = cuts[is_end], is_end.sum(-1) // 2
    if math.prod(runs.tolist()) > most:
        return first[None]
    chosen = np.array(list(product(*map(range, runs))), int).reshape(-1, size)
    starts = 2 * (chosen + runs.cumsum() - runs)
    return Intervals(ends[starts], ends[starts + 1])


def _at_least(pending: _Pending, count: int) -> _Pending:
    while len(pending.boxes) < count and pending.gains.any():
        pending = _halved(pending)
    return pending


def _halved(pending: _Pending) -> _Pending:
    """Each box that gains by it is cut in two, off centre so as to miss simple fractions."""
    boxes, gains = pending
    rows = np.flatnonzero(gains.any(-1))
    sides, added = gains[rows].argmax(-1), len(boxes) + np.arange(len(rows))
    cuts = boxes[rows, sides]
    parts, gains = Intervals.joined([boxes, boxes[rows]]), np.concatenate([gains, gains[rows]])
    parts.high[rows, sides] = parts.low[added, sides] = cuts.low + 0.4921 * cuts.width
    gains[rows, sides] = gains[added, sides] = gains[rows, sides] / 2
    return _Pending(parts, gains)


def _distinct(
    bounds: Bounds, zeros: Intervals, homes: Intervals
) -> tuple[Intervals, Intervals, Intervals]:
    """One box for each zero, their homes, and boxes whose zero may or may not be another's."""
    for _ in range(12):
        one, other = overlapping(zeros)
        if not len(one):
            return zeros, homes, zeros[:0]
        is_same = zeros[one].is_inside(homes[other]) | zeros[other].is_inside(homes[one])
        keep = np.ones(len(zeros), bool)
        keep[other[is_same]] = False
        is_open = keep[one] & keep[other]
        rows = np.flatnonzero(np.bincount(np.append(one[is_open], other[is_open])))
        for start in range(0, len(rows), bounds.batch):
            some = rows[start : start + bounds.batch]
            zeros[some] = narrowed(bounds, zeros[some])
        zeros, homes = zeros[keep], homes[keep]
        if not len(rows):
            return zeros, homes, zeros[:0]
    keep = np.ones(len(zeros), bool)
    keep[overlapping(zeros)[1]] = False
    return zeros[keep], homes[keep], zeros[~keep]


def overlapping(boxes: Intervals) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows i < j of every two finite boxes that have a point in common."""
    # Boxes that meet have shadows that meet, on any line.
    shadows = (boxes * np.sqrt(np.arange(2.0, boxes.low.shape[-1] + 2))).sum()
    order = np.argsort(shadows.low)
    reach = np.searchsorted(shadows.low[order], shadows.high[order], "right")
    rows, pairs, step = np.arange(len(boxes)), [np.empty((2, 0), np.intp)], 1
    while len(rows := rows[rows + step < reach[rows]]):
        # Each box is compared with several of the next at once, as far as memory allows.
        ahead = step + np.arange(min(max(1, _PAIRS // len(rows)), len(boxes)))
        own, steps = np.nonzero(rows[:, None] + ahead < reach[rows, None])
        pair = order[np.stack([rows[own], rows[own] + ahead[steps]])]
        for low, high in zip(boxes.low.T, boxes.high.T, strict=True):
            pair = pair[:, ~((low[pair[0]] > high[pair[1]]) | (low[pair[1]] > high[pair[0]]))]
        pairs.append(pair)
        step += len(ahead)
    one, other = np.sort(np.concatenate(pairs, 1), 0)
    return one, other
