"""The map of many grammars at one parameter point, with its symmetries. States are rows.

The map is f(x) = F(x·signal). The *signal* is a matrix that turns shares into what a learner hears,
such as the chance of each utterance type. Each entry of that is a *channel*. F is a polynomial in
the channels whose terms all have one degree.

A *symmetry* is a renaming of the grammars that leaves the model as it is. Those that also leave a
state as it is keep some shares equal for ever, and such grammars form a *cell*. An array of cells
names, for each grammar, the first member of its cell.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from numeric.errors import LimitError, spelled
from numeric.protocols import Floats, Ints, Mask

#: The most numbers in one table: 800 MB.
MAX_ENTRIES = 100_000_000
#: How many numbers a temporary array is kept to.
CHUNK = 2_000_000
#: Sums of the same numbers in another order differ by less than this.
_ROUNDING = 1e-15
_NEWTON_STEPS = 60


def check_entries(entries: int, grammars: int, size: str, remedy: str) -> None:
    if entries > MAX_ENTRIES:
        raise LimitError(
            f"{grammars:,} grammars with {size} need a table of {spelled(entries)} numbers, past "
            f"the limit of {MAX_ENTRIES:,}. Use {remedy}."
        )


class FloatMap(ABC):
    """Each kind of learner gives its own F, and this class makes steps and slopes of it."""

    #: The number of grammars.
    size: int
    #: How many lists of shares, each with a sum of 1, a state is made of.
    parts = 1
    #: The degree of F.
    degree: int
    #: None where F takes the shares themselves.
    signal: Floats | None = None
    #: About how many multiplications one row of `image` takes.
    cost: int
    #: About how many numbers its tables hold.
    entries: int
    #: About how many numbers one row needs in passing.
    width: int
    #: True where the learner acts on one utterance alone, whatever the degree.
    is_copying = False
    #: Whether a matrix of slopes is affordable. If not, `attracted` judges limits.
    is_dense = True

    @abstractmethod
    def image(self, heard: Floats) -> Floats:
        """F at each row of channels."""

    @abstractmethod
    def partials(self, heard: Floats) -> Floats:
        """d F[h] / d heard[u] at [row, u, h]. Adding the same to every u changes nothing."""

    @abstractmethod
    def learnable(self, spoken: Mask) -> Mask:
        """The grammars that can be learned from these, however small the chance.

        Only a count learner with several teachers may mark one that cannot.
        """

    @property
    def channels(self) -> int:
        """The number of F's arguments."""
        return self.size if self.signal is None else self.signal.shape[1]

    @property
    def is_affine(self) -> bool:
        """True only where f is sure to be a matrix acting on the shares."""
        return self.degree == 1 or self.is_copying

    def successors(self, spoken: Mask) -> Mask:
        """`learnable` for each row. In a step, a share of 0 may be one that has underflowed."""
        known: dict[bytes, Mask] = vars(self).setdefault("_successors", {})
        for row in spoken:
            if row.tobytes() not in known:
                known[row.tobytes()] = self.learnable(row)
        return np.array([known[row.tobytes()] for row in spoken]).reshape(spoken.shape)

    def attracted(self, states: Floats, cells: Ints) -> Mask:
        """Whether each state is at a fixed point that draws in its neighbours."""
        raise NotImplementedError

    def rows(self, chosen: Ints | Mask) -> "FloatMap":
        """The same for these states, where each state has a parameter point of its own."""
        return self

    def heard(self, shares: Floats) -> Floats:
        return shares if self.signal is None else shares @ self.signal

    def sums(self, rows: Floats) -> Floats:
        """For each entry, the sum of its part."""
        if self.parts == 1:
            return np.asarray(rows.sum(axis=1, keepdims=True))
        each = self.size // self.parts
        return np.asarray(rows.reshape(-1, each) @ np.ones(each)).repeat(each).reshape(rows.shape)

    def scaled(self, shares: Floats) -> Floats:
        return shares / self.sums(shares)

    def step(self, shares: Floats) -> Floats:
        after = in_chunks(self.image, self.heard(shares), self.width)
        # An error in the sum would be multiplied by the degree in every generation.
        return self.scaled(after)

    def slopes(self, shares: Floats) -> Floats:
        """How f moves as what is heard moves towards each channel, at [row, channel, grammar].

        `heard(slopes(x))` is square, and its eigenvalues are 0 and those of f within the simplex.
        """
        heard = self.heard(shares)
        partials = in_chunks(self.partials, heard, self.width * self.channels)
        return np.asarray(partials - heard[:, None, :] @ partials)


def in_chunks(work: Callable[..., Floats], rows: Floats | Ints, width: int) -> Floats:
    """`work` on as many rows at a time as keep its temporary arrays small."""
    count = max(1, CHUNK // width)
    if len(rows) <= count:
        return work(rows)
    return np.concatenate([work(rows[i : i + count]) for i in range(0, len(rows), count)])


def stochastic_square(matrix: Floats) -> Floats:
    squared = matrix @ matrix
    return np.asarray(squared / squared.sum(axis=-1, keepdims=True))


class Structure(Protocol):
    """The symmetries of a model, which lowering finds exactly.

    `marks` give each channel of what a learner hears a number, which a symmetry must keep.
    """

    def symmetries(self) -> list[Ints]:
        """Permutations of the grammars that generate the symmetries."""

    def cells(self, marks: Any) -> Ints:
        """For each grammar, the first that a symmetry exchanges it with."""


@dataclass(frozen=True)
class Dynamics:
    """These are the map at one parameter point and its symmetries."""

    map: FloatMap
    structure: Structure

    def rows(self, chosen: Ints | Mask) -> "Dynamics":
        return replace(self, map=self.map.rows(chosen))

    def cells(self, shares: Floats) -> Ints:
        """For each state, the grammars that symmetry keeps equal in all later generations."""
        heard = self.map.heard(shares)
        rising = np.sort(heard, axis=1)
        cells = np.tile(np.arange(self.map.size), (len(shares), 1))
        tied = np.flatnonzero((np.diff(rising) <= _ROUNDING * rising[:, 1:]).any(axis=1))
        for row in tied if len(tied) and self.structure.symmetries() else ():
            cells[row] = self.structure.cells(self._marks(shares[row], heard[row]))
        return cells

    def _marks(self, shares: Floats, heard: Floats) -> Ints:
        """Equal where what is heard is equal, and not just because a large share drowns a
        difference between small ones."""
        marks = alike(heard, _ROUNDING)
        if self.map.signal is None:
            return marks
        differences = self.map.signal - self.map.signal[:, marks]
        is_tied = np.abs(shares @ differences) <= 16 * _ROUNDING * (shares @ np.abs(differences))
        if is_tied.all():
            return marks
        # The channels that are left may still agree with each other.
        loose = np.flatnonzero(~is_tied)
        weights = shares @ differences[:, loose]
        keys = marks[loose] + len(marks) * (2 * alike(np.abs(weights), _ROUNDING) + (weights > 0))
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        marks[loose] = loose[first[inverse]]
        return marks

    def step(self, shares: Floats, cells: Ints | None = None) -> Floats:
        """Rounding must not break a symmetry: it would grow, and choose a winner of its own."""
        return averaged(self.map.step(shares), self.cells(shares) if cells is None else cells)

    def linearised(self, shares: Floats, cells: Ints | None = None) -> tuple[Floats, Floats]:
        """The map's `slopes`, within the cells if given, and their square form."""
        slopes = self.map.slopes(shares)
        if cells is not None:
            each = averaged(slopes.reshape(-1, self.map.size), cells.repeat(slopes.shape[1], 0))
            slopes = each.reshape(slopes.shape)
        return slopes, self.map.heard(slopes)

    def solved(self, shares: Floats, cells: Ints | None = None, near: float = 0) -> Floats:
        """The fixed point to which Newton's method goes from each state, or nan.

        With `near`, the search is quicker and good to about nine places. It gives a state up as
        soon as a move is longer than `near`, or not much shorter than the move before."""
        shares, active = shares.copy(), np.arange(len(shares))
        found, before = np.full(shares.shape, np.nan), np.full(len(shares), np.inf)
        for count in range(_NEWTON_STEPS):
            here, own = shares[active], None if cells is None else cells[active]
            part = self.rows(active)
            image = part.map.step(here) if own is None else part.step(here, own)
            excess = image - here
            # Once every move is tiny, the slopes have all but stopped changing.
            if not (near and before[active].max() < 1e-3 and count % 4):
                slopes, square = part.linearised(here, own)
                inverse = np.linalg.pinv(np.eye(square.shape[1]) - square, rcond=1e-14)
                sloped = active
            rows = np.searchsorted(sloped, active)
            move = excess + (self.map.heard(excess)[:, None] @ inverse[rows] @ slopes[rows])[:, 0]
            length, error = np.abs(move).max(axis=1), np.abs(excess).max(axis=1)
            done = (error < 1e-12) & ((length < 1e-13) | (length >= 0.9 * before[active]))
            if near:
                is_lost = length > np.minimum(near, 0.6 * before[active])
                done |= (
                    ~is_lost & (length < 1e-6) & (length**2 < 1e-9 * np.minimum(before[active], 1))
                )
            # A share may fall to a small part of itself, but not through 0.
            after = np.maximum(here + move / np.maximum(1, 3 * length[:, None]), here * 1e-3)
            shares[active], before[active] = self.map.scaled(after), length
            found[active[done]] = np.where(
                length[:, None] < (1e-6 if near else 1e-13), shares[active], image
            )[done]
            active = active[~done & (~is_lost if near else (count < 20) | (error < 1e-7))]
            if not len(active):
                break
        return found


def alike(values: Floats, tolerance: float) -> Ints:
    """Marks that are equal where the values agree to a relative tolerance."""
    order = np.argsort(values)
    rising, marks = values[order], np.zeros(len(values), int)
    marks[order[1:]] = np.cumsum(np.diff(rising) > tolerance * rising[1:])
    _, first, inverse = np.unique(marks, return_index=True, return_inverse=True)
    return first[inverse]


def averaged(rows: Floats, cells: Ints) -> Floats:
    """Each entry replaced by the mean of its cell. The cell -1 holds zeros."""
    places = np.maximum(cells, 0) + rows.shape[1] * np.arange(len(rows))[:, None]
    inside = cells >= 0
    sums, sizes = (
        np.bincount(places.ravel(), w.ravel(), rows.size) for w in (rows * inside, inside)
    )
    return np.asarray(inside * sums[places] / np.maximum(sizes[places], 1))


def spectral_radii(squares: Floats) -> Floats:
    return np.asarray(np.abs(np.linalg.eigvals(squares)).max(axis=-1))
