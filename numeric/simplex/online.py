"""The map of an online learner. Only the moves that it can make are stored, for each teacher."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from numeric.protocols import Floats, Ints, Mask
from numeric.simplex.dynamics import FloatMap, check_entries, stochastic_square


class Moves(NamedTuple):
    """How utterances move a learner's state."""

    #: True at least where some utterance can take the state of a row to that of a column.
    possible: Mask
    #: For a state and some targets, the chance of each (column) on each type of utterance (row).
    out_of: Callable[[int, Ints], Floats]

    @classmethod
    def of_table(cls, table: Floats) -> Self:
        """From the chances at [utterance type, from, to]."""
        return cls(np.asarray(table.any(axis=0)), lambda state, targets: table[:, state, targets])

    @classmethod
    def of_triggers(cls, parses: Mask, proposals: Floats, greedy: bool) -> Self:
        """A learner that cannot parse an utterance tries a proposal, and if greedy may reject it.
        `parses` is at [grammar, utterance type]."""

        def out_of(state: int, targets: Ints) -> Floats:
            chances, fails = proposals[state, targets], ~parses[state]
            kept = fails & (parses[targets] | (not greedy)) & (targets != state)[:, None]
            moves = kept.T * chances
            moves[:, np.searchsorted(targets, state)] = chances @ ~kept
            return np.asarray(moves)

        return cls(proposals > 0, out_of)


class Online(FloatMap):
    """F(x) = first_guess · (Σ_g x[g] S_g)^teachers · speaks, with S_g the matrix of one teacher."""

    def __init__(
        self,
        emissions: Floats,
        first_guess: Floats,
        moves: Moves,
        speaks: Ints,
        K: int,
        teachers: int | None,
    ) -> None:
        teachers = teachers or K
        self.size, self.degree, self._each = len(emissions), teachers, K // teachers
        self._emissions, self._guess = emissions, first_guess
        self._moves, self._speaks = moves, speaks
        states = len(speaks)
        self._stored = moves.possible | np.eye(states, dtype=bool) | (self._each > 1)
        # In order of their targets, so that sums over sources are sums of runs.
        self._targets, self._sources = np.nonzero(self._stored.T)
        self.entries, self.width = self.size * len(self._targets), 2 * states**2
        self.cost = self.entries + states**2 * min(teachers, 2 * states * teachers.bit_length())

    def _check(self, entries: int) -> None:
        size = f"a learner of {len(self._speaks):,} states"
        remedy = "fewer grammars, a smaller K without teachers, or real agents (simulate --agents)"
        check_entries(entries, self.size, size, remedy)

    def _mixed(self, emissions: Floats) -> Floats:
        """The stored moves on one utterance of each grammar, with these chances of the types."""
        mixed = np.empty((self.size, len(self._targets)))
        for state, stored in enumerate(self._stored):
            moves = self._moves.out_of(state, np.flatnonzero(stored))
            mixed[:, self._sources == state] = emissions @ moves
        return mixed

    @cached_property
    def _blocks(self) -> Floats:
        """The stored entries of each S_g."""
        self._check(self.entries)
        blocks = self._mixed(self._emissions)
        for line in blocks if self._each > 1 else ():
            power = np.linalg.matrix_power(self._spread(line[None])[0], self._each)
            line[:] = (power / power.sum(axis=1, keepdims=True))[self._sources, self._targets]
        return blocks

    @cached_property
    def _openings(self) -> Mask:
        """The stored moves that one utterance of each grammar can cause."""
        return self._mixed(np.sign(self._emissions)) > 0

    def learnable(self, spoken: Mask) -> Mask:
        def moved(opening: Mask, held: Mask) -> Mask:
            targets = self._targets[opening & held[self._sources]]
            return np.bincount(targets, minlength=len(held)) > 0

        def taught(held: Mask) -> Mask:
            ends = [repeated(partial(moved, each), held, self._each) for each in openings]
            return np.asarray(np.any(ends, axis=0))

        openings = self._openings[spoken]
        if self._each == 1:
            openings = np.asarray(openings.any(axis=0, keepdims=True))
        return self._spoken(repeated(taught, self._guess > 0, self.degree).astype(float)) > 0

    def _spread(self, entries: Floats) -> Floats:
        matrices = np.zeros((len(entries), *self._stored.shape))
        matrices[:, self._sources, self._targets] = entries
        return matrices

    @cached_property
    def _speaking(self) -> Floats:
        return np.eye(self.size)[self._speaks]

    def _spoken(self, beliefs: Floats) -> Floats:
        return np.asarray(beliefs @ self._speaking)

    def image(self, heard: Floats) -> Floats:
        step = self._spread(heard @ self._blocks)
        belief, left = self._guess[None, None], self.degree
        while left:
            if left % 2 == 0 and left > len(self._speaks):
                step, left = stochastic_square(step), left // 2
            else:
                belief, left = belief @ step, left - 1
        return self._spoken(belief[:, 0])

    def partials(self, heard: Floats) -> Floats:
        return np.array([self._spoken(self._slopes(shares)) for shares in heard])

    def _slopes(self, shares: Floats) -> Floats:
        step, belief, left = self._spread(shares[None] @ self._blocks)[0], self._guess, self.degree
        starts = np.searchsorted(self._targets, np.arange(len(belief)))
        slopes, changes = np.zeros((self.size, len(belief))), None
        while left:
            if left % 2 == 0 and left > 4 * len(belief):
                if changes is None:
                    self._check(3 * self.size * step.size)
                    changes = self._spread(self._blocks) - step
                changes = changes @ step + step @ changes
                step, left = stochastic_square(step), left // 2
                continue
            if changes is None:
                moved = np.add.reduceat(self._blocks * belief[self._sources], starts, axis=1)
                moved -= belief @ step
            else:
                moved = belief @ changes
            slopes, belief, left = slopes @ step + moved, belief @ step, left - 1
        return slopes


def repeated(move: Callable[[Mask], Mask], held: Mask, times: int) -> Mask:
    """A set of states after so many moves. The sets soon come round again."""
    visits: list[Mask] = []
    places: dict[bytes, int] = {}
    while len(visits) < times:
        if (first := places.setdefault(held.tobytes(), len(visits))) < len(visits):
            return visits[first + (times - first) % (len(visits) - first)]
        visits.append(held)
        held = move(held)
    return held
