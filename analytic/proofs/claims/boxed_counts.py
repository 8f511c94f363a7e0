"""Bounds on the numbers of fixed points and of stable ones, throughout a box of parameters.

Each box of parameters keeps *cells* of states, outside which none of its models has a fixed point.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from analytic.algebra.cells_roots import Census
from analytic.algebra.float_intervals import Floats, Intervals
from analytic.systems.families.box_values import InBox, in_batches
from analytic.systems.families.boxes import Derivatives

#: The censuses of which one is right at each point of a box. There are none if nothing is known.
Possible = list[Census]
#: For each of some rows, the number of the box of parameters that it belongs to.
Owners = NDArray[np.intp]


def _signs(values: Intervals) -> Floats:
    return np.asarray(1.0 * (values.low > 0) - (values.high < 0))


def owners_of(cells: Sequence[Floats]) -> Owners:
    return np.repeat(np.arange(len(cells)), list(map(len, cells)))


def by_owner(rows: Floats, owners: Owners, count: int) -> list[Floats]:
    order = np.argsort(owners, kind="stable")
    return np.split(rows[order], np.searchsorted(owners[order], np.arange(1, count)))


class Counting(ABC):
    """Cells are the rows of an array."""

    first: Floats

    @abstractmethod
    def examine(self, values: InBox, cells: Sequence[Floats]) -> list[tuple[Possible, Floats]]:
        """For each box, what is possible in it, and its cells from now on."""

    @abstractmethod
    def finer(self, cells: Floats, side: float) -> Floats:
        """The cells, with those cut that are long beside a box with this longest side."""

    @abstractmethod
    def size(self, cells: Floats) -> int:
        """How many of the cells are still examined."""

    def blurs(self, values: InBox, cells: Sequence[Floats]) -> Floats | None:
        """How much each side of each box adds to the doubt about its counts, if that is known."""
        return None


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
        rows, owners = np.concatenate(cells), owners_of(cells)
        signs, is_open = np.pad(rows[:, 2:], ((0, 0), (0, 4))), rows[:, 2] == 0
        if is_open.any():
            x = Intervals(rows[is_open, 0], rows[is_open, 1])
            own = InBox(values.names, values.positions[owners[is_open]])
            f, slope, *higher = in_batches(lambda at, box: self._derivatives(at, box, 3), x, own)
            orders = (f - x, slope - 1.0, *higher, slope + 1.0)
            signs[is_open] = np.stack(list(map(_signs, orders)), -1)
        parts = by_owner(np.hstack([rows[:, :2], signs]), owners, len(cells))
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
