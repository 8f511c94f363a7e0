"""A map with its symmetries: steps that keep them, Newton's method and spectral radii.

A *symmetry* is a renaming of the grammars that leaves the model as it is. Those that also leave a
state as it is keep some shares equal for ever, and such grammars form a *cell*. An array of cells
names, for each grammar, the first member of its cell.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from numeric.protocols import Floats, Ints, Mask
from numeric.simplex.maps import FloatMap

#: Sums of the same numbers in another order differ by less than this.
_ROUNDING = 1e-15
_NEWTON_STEPS = 60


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

    @property
    def is_dense(self) -> bool:
        """Whether a matrix of slopes is affordable. If not, `attracted` judges limits."""
        return True

    def rows(self, chosen: Ints | Mask) -> "Dynamics":
        """The same for these states, where each state has a parameter point of its own."""
        return self

    def attracted(self, states: Floats, cells: Ints) -> Mask:
        """Whether each state is at a fixed point that draws in its neighbours."""
        raise NotImplementedError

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
