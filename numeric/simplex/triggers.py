"""The trigger learner on a table that is too large for dense arrays.

A population's sentences are mixed first, and the learner's moves are found from that mixture. The
work then grows with the rows of the table, and not with grammars × sentences.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs, gmres

from numeric.protocols import Floats, Ints, Mask
from numeric.simplex.dynamics import (
    FloatMap,
    averaged,
    check_entries,
    in_chunks,
    stochastic_square,
)
from numeric.simplex.limits import pattern
from numeric.simplex.online import repeated

#: From the chance of each hypothesis to the same after one more utterance.
Move = Callable[[Floats], Floats]
#: A slope is the imaginary part of a step from a state that has so small a one.
_NUDGE = 1e-30


def _times(matrix: csr_array, weights: Floats) -> Any:
    """SciPy would copy the whole matrix to multiply it by complex numbers."""
    if np.iscomplexobj(weights):
        return matrix @ weights.real + 1j * (matrix @ weights.imag)
    return matrix @ weights


def _split(sets: csr_array, weights: Floats) -> tuple[Floats, Floats]:
    """The weight inside each row's set and that outside it. Both keep their digits, and a 0."""
    inside, total = _times(sets, weights), weights.sum()
    outside = total - inside
    if len(rows := np.flatnonzero(16 * outside.real <= total.real)):
        outside[rows] = in_chunks(lambda r: (sets[r].toarray() == 0) @ weights, rows, len(weights))
    return inside, outside


@dataclass(frozen=True, eq=False)
class TriggerTable:
    """Which grammars parse and say which types of utterance, and what a learner may try."""

    #: [grammar, type]: 1 where the grammar parses the type, and its chance of saying it.
    parses: csr_array
    emissions: csr_array
    #: The grammar that each flip of a parameter leaves, and the one that it proposes. With None,
    #: any other grammar may be proposed.
    flips: tuple[Ints, Ints] | None
    #: The number of equally likely proposals, those that lead to no grammar included.
    choices: int
    greedy: bool

    @property
    def size(self) -> int:
        return int(self.parses.shape[0])

    @cached_property
    def costs(self) -> tuple[int, int]:
        """About how many multiplications it takes to find the moves, and to make one."""
        if self.flips is None:
            return 3 * self.parses.nnz, 2 * self.parses.nnz if self.greedy else 10 * self.size
        tried = np.diff(self.parses.indptr)[self.flips[1]].sum() if self.greedy else 0
        return 2 * self.parses.nnz + int(tried), self.size + len(self.flips[0])

    @cached_property
    def _triggers(self) -> csr_array:
        """For each flip, the types that the proposed grammar parses, but not the present one."""
        assert self.flips is not None
        check_entries(self.costs[0], self.size, f"{self.parses.nnz:,} rows", "fewer sentences")
        marks = self.parses.astype(bool)
        return (marks[self.flips[1]] > marks[self.flips[0]]).astype(float)

    @cached_property
    def _parsers(self) -> csr_array:
        return self.parses.T.tocsr()

    def heard(self, shares: Floats) -> Floats:
        """The chance of each type in a population with these shares."""
        return np.asarray(_times(self.emissions.T, shares / shares.sum()))

    def move(self, heard: Floats) -> Move:
        """What one utterance does, if its types have these chances."""
        if self.flips is not None:
            return self._flipping(heard).T.__matmul__  # type: ignore[no-any-return]
        parsed, failed = _split(self.parses, heard)
        if not self.greedy:
            own = eye_array(self.size, format="csr")
            return lambda held: held * parsed + _split(own, held * failed)[1] / self.choices
        useless = np.maximum(self.choices - np.diff(self._parsers.indptr), 0) / self.choices
        stays, each = parsed + _split(self.parses, heard * useless)[1], heard / self.choices
        return lambda held: (
            held * stays + _times(self.parses, each * _split(self._parsers, held)[1])
        )

    def _flipping(self, heard: Floats) -> csr_array:
        assert self.flips is not None
        (sources, targets), own = self.flips, np.arange(self.size)
        if self.greedy:
            kept, idle = _split(self._triggers, heard)
        else:
            idle, kept = (part[sources] for part in _split(self.parses, heard))
        stays = (self.choices - np.bincount(sources, minlength=self.size)).astype(idle.dtype)
        np.add.at(stays, sources, idle)
        places = np.append(sources, own), np.append(targets, own)
        return csr_array((np.append(kept, stays) / self.choices, places))

    def matrix(self, heard: Floats) -> Floats:
        """`move` as a dense matrix, whose rows are the hypothesis that is left."""
        if not heard.all():  # One grammar says few of the types.
            said = np.flatnonzero(heard)
            return replace(self, parses=self.parses[:, said]).matrix(heard[said])
        if self.flips is not None:
            return np.asarray(self._flipping(heard).toarray())
        return np.array(list(map(self.move(heard), np.eye(self.size))))


class TableMap(FloatMap):
    """The first guess is uniform, and each of K utterances has a fresh speaker.

    Matrices of slopes are left to the `dense` map, which may refuse.
    """

    #: Even at K = 1, the matrix of an affine map would cost a step for each grammar.
    is_affine = False
    is_dense = False

    def __init__(self, table: TriggerTable, K: int, dense: Callable[[], FloatMap]) -> None:
        self.size, self.degree, self._table, self._dense = table.size, K, table, dense
        once, each = table.costs
        # A dense product makes about 30 multiplications in the time of one sparse one.
        squaring = self.size * each + K.bit_length() * self.size**3 // 30
        self._squares, self.cost = squaring < K * each, once + min(K * each, squaring)
        self.entries, self.width = once, self.size

    def image(self, heard: Floats) -> Floats:
        return np.array([self._learned(shares) for shares in heard]).reshape(heard.shape)

    def _learned(self, shares: Floats) -> Floats:
        heard, held = self._table.heard(shares), np.full(self.size, 1 / self.size)
        if self._squares:
            step = self._table.matrix(heard)
            for place, bit in enumerate(reversed(f"{self.degree:b}")):
                step = stochastic_square(step) if place else step
                held = held @ step if bit == "1" else held
            return held
        move = self._table.move(heard)
        for _ in range(self.degree):
            held = move(held)
        return held

    def learnable(self, spoken: Mask) -> Mask:
        move = self._table.move(self._table.heard(spoken.astype(float)))
        return repeated(
            lambda held: move(held.astype(float)) > 0, np.ones(self.size, bool), self.degree
        )

    def partials(self, heard: Floats) -> Floats:
        return self._dense().partials(heard)

    def attracted(self, states: Floats, cells: Ints) -> Mask:
        """This is judged from the slopes in a few directions, which Krylov's methods choose."""
        excesses = averaged(self.step(states), cells) - states
        return np.array(list(map(self._attracts, states, excesses, cells)), bool)

    def _attracts(self, state: Floats, excess: Floats, cells: Ints) -> bool:
        """Whether a fixed point is within 1e-10, and the spectral radius there is below 1."""
        if np.abs(excess).max() > 1e-10:
            return False

        def within(change: Floats) -> Floats:
            return averaged(change.reshape(1, -1), cells[None])

        def slope(change: Floats) -> Any:
            return within(self.step(state + 1j * _NUDGE * within(change)).imag / _NUDGE)[0]

        shape, first = (len(state),) * 2, slope(pattern(len(state)))
        rest = LinearOperator(shape, lambda change: change - slope(change), dtype=float)
        distance, fails = gmres(rest, excess, rtol=1e-3, restart=40, maxiter=2)
        if fails or np.abs(distance).max() > 1e-10:
            return False
        if not first.any():
            return True
        slopes = LinearOperator(shape, slope, dtype=float)
        try:
            (rate,) = eigs(slopes, 1, v0=first, maxiter=20, tol=1e-5, return_eigenvectors=False)
        except ArpackError:
            return False
        # Rounding alone moves a point that pulls more weakly by more than the tolerance.
        return bool(abs(rate) < 1 - 1e-4)
