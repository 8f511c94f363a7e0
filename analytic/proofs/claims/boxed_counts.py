"""Bounds on the numbers of fixed points and of stable ones, throughout a box of parameters.

Each box of parameters keeps *cells* of states, outside which none of its models has a fixed point.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from analytic.algebra.cells_roots import Census
from analytic.algebra.float_intervals import Floats, Intervals, Mask
from analytic.algebra.krawczyk_batch import BatchKrawczyk, krawczyk_images, stabilities
from analytic.models.expression import Expr
from analytic.proofs.fixed_points.search import overlapping
from analytic.proofs.fixed_points.several import hulls_by
from analytic.systems.families.box_values import InBox, in_batches
from analytic.systems.families.boxes import Derivatives, Step
from analytic.systems.families.enclosures import UNIT

#: The censuses of which one is right at each point of a box. There are none if nothing is known.
Possible = list[Census]
#: The parts of its width by which a box is widened, in turn, to show that it holds a fixed point.
_MARGINS = 0.25, 1.0, 4.0


def _signs(values: Intervals) -> Floats:
    return np.asarray(1.0 * (values.low > 0) - (values.high < 0))


def _owners(cells: Sequence[Floats]) -> NDArray[np.intp]:
    return np.repeat(np.arange(len(cells)), list(map(len, cells)))


def _by_owner(rows: Floats, owners: NDArray[np.intp], count: int) -> list[Floats]:
    return np.split(rows, np.searchsorted(owners, np.arange(1, count)))


class Counting(ABC):
    """Cells are the rows of an array."""

    first: Floats

    @abstractmethod
    def examine(self, values: InBox, cells: Sequence[Floats]) -> list[tuple[Possible, Floats]]:
        """For each box, what is possible in it, and its cells from now on."""

    @abstractmethod
    def finer(self, cells: Floats, side: float) -> Floats:
        """The cells, with those cut that are long beside a box with this longest side."""

    def size(self, cells: Floats) -> int:
        return len(cells)


class RolleCounting(Counting):
    """Let g = f - x. A cell has its two ends, and the sign of g on it or else 0.

    A run of cells on which the derivative of order k of g is never zero holds at most k fixed
    points, by Rolle's theorem. Each change in the sign of g shows at least one.
    """

    def __init__(self, derivatives: Derivatives, lines: Sequence[bool]) -> None:
        """`lines` says whether 0 and 1 are always fixed."""
        self._derivatives, self._lines = derivatives, lines
        self.first = np.array([(k / 16, (k + 1) / 16, 0) for k in range(16)])

    def size(self, cells: Floats) -> int:
        return int((cells[:, 2] == 0).sum())

    def examine(self, values: InBox, cells: Sequence[Floats]) -> list[tuple[Possible, Floats]]:
        rows, owners = np.concatenate(cells), _owners(cells)
        signs, is_open = np.pad(rows[:, 2:], ((0, 0), (0, 4))), rows[:, 2] == 0
        if is_open.any():
            x = Intervals(rows[is_open, 0], rows[is_open, 1])
            own = InBox(values.names, values.positions[owners[is_open]])
            f, slope, *higher = in_batches(lambda at, box: self._derivatives(at, box, 3), x, own)
            orders = (f - x, slope - 1.0, *higher, slope + 1.0)
            signs[is_open] = np.stack(list(map(_signs, orders)), -1)
        parts = _by_owner(np.hstack([rows[:, :2], signs]), owners, len(cells))
        return [(_counts(part[:, 2:].tolist(), self._lines), part[:, :3]) for part in parts]

    def finer(self, cells: Floats, side: float) -> Floats:
        found = []
        for sign, group in groupby(cells.tolist(), key=lambda cell: cell[2]):
            run = list(group)
            for low, high, _ in [(run[0][0], run[-1][1], sign)] if sign else run:
                middle = [(low + high) / 2] * (not sign and high - low > side)
                found += [(a, b, sign) for a, b in pairwise([low, *middle, high])]
        return np.array(found)


def _counts(signs: Sequence[Sequence[float]], lines: Sequence[bool]) -> Possible:
    """Each cell has the signs of g, of its first three derivatives and of f' + 1."""
    runs = [(side, list(run)) for side, run in groupby(signs, key=lambda own: own[0])]
    # As g(0) >= 0 >= g(1), the ends count as a positive cell and a negative one.
    flanks = [1, *(side for side, _ in runs), -1]
    least = most = stable = unknown = 0
    for place, (side, run) in enumerate(runs):
        if side:
            continue
        # For each order, where the run of cells on which that derivative is never zero starts.
        fewest, starts = [0.0], [0, 0, 0]
        for stop, cell in enumerate(run, 1):
            starts = [
                start if sign else stop for start, sign in zip(starts, cell[1:4], strict=True)
            ]
            ways = (fewest[start] + k for k, start in enumerate(starts, 1) if start < stop)
            fewest.append(min(ways, default=np.inf))
        if fewest[-1] == np.inf:
            return []
        before, after, own = flanks[place], flanks[place + 2], int(fewest[-1])
        has_line = (place == 0 and lines[0]) or (place == len(runs) - 1 and lines[1])
        least, most = least + (before != after or has_line), most + own
        if before > after and all(cell[1] < 0 < cell[4] for cell in run):
            stable += 1
        elif not all(cell[1] > 0 for cell in run):
            unknown += own
    return [
        Census(count, some)
        for count in range(least, most + 1)
        for some in range(stable, min(stable + unknown, (count + 1) // 2) + 1)
    ]


class StateCounting(Counting):
    """A cell is a box of states, with its low ends and then its high ends.

    Cells that touch are gathered in one box. It holds at most one fixed point if every matrix
    within the bounds on J - I is regular, where J is the Jacobian. Take a somewhat wider box that
    meets no other. The map may keep some shares within their sides. If for all values of those the
    other shares pass Krawczyk's test, the box holds at least one, by Brouwer's theorem. A box
    that reaches out of a simplex counts only if all its shares are kept.
    """

    def __init__(self, step: Step, simplices: Sequence[int], turnover: Expr) -> None:
        self._step, self._turnover, self._count = step, turnover, sum(simplices) - len(simplices)
        self.first = np.repeat([[0.0, 1.0]], self._count, 1)
        members = np.repeat(np.eye(len(simplices)), np.array(simplices) - 1, 0)
        #: A column for each simplex that does not fill its box, which adds up its shares.
        self._sums = members[:, np.array(simplices) > 2]

    def _fits(self, corners: Floats) -> Mask:
        return np.asarray(((Intervals.of(corners) @ self._sums).high <= 1).all(-1))

    def _boxes(self, cells: Floats) -> Intervals:
        return Intervals(cells[:, : self._count], cells[:, self._count :])

    def examine(self, values: InBox, cells: Sequence[Floats]) -> list[tuple[Possible, Floats]]:
        boxes, owners = self._boxes(np.concatenate(cells)), _owners(cells)
        learned = self._step
        image, slopes = in_batches(learned, boxes, InBox(values.names, values.positions[owners]))
        is_out = ((boxes.meet(image) @ self._sums).low > 1).any(-1)
        is_left = ~(boxes.meet(image).is_empty() | is_out)
        boxes, owners, slopes = boxes.meet(image)[is_left], owners[is_left], slopes[is_left]
        centre = Intervals.of(boxes.middle)
        misses = (
            in_batches(learned, centre, InBox(values.names, values.positions[owners]))[0] - centre
        )
        boxes = boxes.meet(krawczyk_images(boxes, misses, slopes - np.eye(self._count)))
        boxes, owners = boxes[~boxes.is_empty()], owners[~boxes.is_empty()]
        hulls, holders = _gathered(boxes, owners, values.positions.width.max(-1) / 2)
        facts = self._facts(hulls, holders, InBox(values.names, values.positions[holders]))
        possible = map(_censuses, _by_owner(facts, holders, len(cells)))
        return list(
            zip(possible, _by_owner(np.hstack(boxes.ends), owners, len(cells)), strict=True)
        )

    def _facts(self, hulls: Intervals, owners: NDArray[np.intp], values: InBox) -> Floats:
        """Whether each is proved to hold at most one, at least one, and only stable or unstable
        fixed points."""
        unit, slopes = np.eye(self._count), in_batches(self._step, hulls, values)[1]
        exists = self._holds_one(hulls, owners, values, _MARGINS[0])
        for part in _MARGINS[1:]:
            exists = (
                exists if exists.all() else exists | self._holds_one(hulls, owners, values, part)
            )
        is_single = BatchKrawczyk(slopes - unit).is_regular()
        turnover = values.of(self._turnover)[:, None, None]
        is_stable, is_unstable = stabilities((slopes - unit) * turnover + unit)
        return np.array([is_single | is_stable, exists, is_stable, is_unstable], float).T

    def _holds_one(
        self, hulls: Intervals, owners: NDArray[np.intp], values: InBox, part: float
    ) -> Mask:
        """Whether each is shown to hold a fixed point, by a box that is wider by this part."""
        unit, margin = np.eye(self._count), hulls.width.max(-1, keepdims=True) * part + 2.0**-30
        wider = Intervals(hulls.low - margin, hulls.high + margin).meet(UNIT)
        image, slopes = in_batches(self._step, wider, values)
        image = image.meet(UNIT)
        is_kept = (image.low >= wider.low) & (image.high <= wider.high)
        centre = Intervals(*(np.where(is_kept, end, wider.middle) for end in image.ends))
        misses = in_batches(self._step, centre, values)[0] - centre
        is_apart = is_kept[:, None] | is_kept[:, :, None]
        exists = krawczyk_images(
            wider,
            misses.arranged(lambda ends: np.where(is_kept, 0, ends)),
            (slopes - unit).arranged(lambda ends: np.where(is_apart, unit, ends)),
        ).is_inside(wider)
        exists &= self._fits(wider.high) | (is_kept.all(-1) & self._fits(wider.low))
        exists[np.concatenate(_touching(wider, owners))] = False
        return exists

    def finer(self, cells: Floats, side: float) -> Floats:
        for k in range(self._count):
            is_long = cells[:, self._count + k] - cells[:, k] > side
            lower, upper = cells[is_long], cells[is_long]
            lower[:, self._count + k] = upper[:, k] = self._boxes(upper).middle[:, k]
            cells = np.concatenate([cells[~is_long], lower, upper])
        return cells


def _touching(
    boxes: Intervals, owners: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    return overlapping(Intervals.joined([boxes, Intervals.of(100.0 * owners[:, None])], 1))


def _gathered(
    boxes: Intervals, owners: NDArray[np.intp], gaps: Floats
) -> tuple[Intervals, NDArray[np.intp]]:
    """Boxes that cover these, of which no two come within their owner's gap, and their owners."""
    while True:
        margin = boxes.width.max(-1, keepdims=True) / 4 + np.minimum(gaps[owners, None], 0.1)
        one, other = _touching(Intervals(boxes.low - margin, boxes.high + margin), owners)
        if not len(one):
            return boxes, owners
        labels = np.arange(len(boxes))
        np.minimum.at(labels, other, one)
        while (labels != labels[labels]).any():
            labels = labels[labels]
        boxes, owners = hulls_by(boxes, labels), owners[np.unique(labels)]


def _censuses(facts: Floats) -> Possible:
    is_single, exists, is_stable, is_unstable = facts.T > 0
    stable = range((exists & is_stable).sum(), (~is_unstable).sum() + 1)
    counts = range(exists.sum(), len(facts) + 1) if is_single.all() else ()
    return [Census(count, some) for count in counts for some in stable if some <= count]
