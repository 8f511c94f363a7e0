"""An affine map is a Markov chain. Squaring has no subtraction, so slow chains lose nothing."""

import math

import numpy as np

from numeric.kernel import Fates
from numeric.protocols import Floats, Mask, Status
from numeric.simplex.maps import FloatMap, stochastic_square

#: In 2^960 generations, a chance that has underflowed moves less than 1e-18 of the population.
_SQUARINGS = 960
#: A part of the population that is smaller than this does not change a limit.
_NEGLIGIBLE = 1e-13
#: The states of a longer cycle than this are not listed, and its period is given as 0.
_LONGEST_LISTED = 100_000


def long_run(matrix: Floats) -> Floats:
    """The limit of the powers 2^k of a matrix, where there is one and floats can reach it."""
    for _ in range(_SQUARINGS):
        before, matrix = matrix, stochastic_square(matrix)
        if np.allclose(matrix, before, rtol=1e-13, atol=1e-320):
            break
    return matrix


class Chain:
    """Which grammar can lead to which is known exactly. Floats supply only the amounts."""

    def __init__(self, rule: FloatMap) -> None:
        unit = np.eye(rule.size, dtype=bool)
        self._matrix, self._moves = rule.step(1.0 * unit), rule.successors(unit)
        leads = self._moves | unit
        while not np.array_equal(further := _product(leads, leads), leads):
            leads = further
        recurrent = (leads <= leads.T).all(axis=1)
        leaders = np.unique(leads[recurrent].argmax(axis=1))
        #: The members of each recurrent class.
        self._classes = leads[leaders]
        mean = long_run((self._matrix + unit) / 2)
        #: The fixed points of which all others are mixtures: one for each recurrent class.
        self.corners = mean[leaders]
        #: False for a class that is held together only by chances that underflow.
        self.is_mixed = np.array(
            [np.ptp(mean[members], axis=0).max() < 1e3 * _NEGLIGIBLE for members in self._classes]
        )
        self._reaches = leads[:, leaders]
        self._has_left = mean @ ~recurrent < _NEGLIGIBLE
        is_bound = self._reaches.sum(axis=1, keepdims=True) == 1
        #: The part of each grammar's descendants that is known to end in each class.
        self._absorbed = np.where(is_bound, self._reaches, mean @ self._classes.T)

    def limits(self, shares: Floats) -> Fates:
        masses = shares @ self._absorbed
        ends = masses @ self.corners
        is_known = masses @ self.is_mixed > 1 - 10 * _NEGLIGIBLE
        status = np.where(is_known, Status.OK, Status.UNRESOLVED)
        periods = np.array([_period(self._moves[np.ix_(c, c)]) for c in self._classes])
        periodic = periods > 1
        if periodic.any():
            members = self._classes[periodic].any(axis=0)
            late = shares @ long_run(self._matrix)
            swing = np.abs(late - ends)[:, members].max(axis=1)
            is_late = shares @ (~self._has_left & self._reaches[:, periodic].any(axis=1)) > 0
            status[is_known & (swing > 1e3 * _NEGLIGIBLE)] = Status.CYCLE
            status[is_late | ((swing > _NEGLIGIBLE) & (status == Status.OK))] = Status.UNRESOLVED
            ends = np.where(status[:, None] == Status.CYCLE, late, ends)
        together = [math.lcm(*periods[own].tolist()) for own in masses > _NEGLIGIBLE]
        return Fates(ends, status, np.array([n * (n <= _LONGEST_LISTED) for n in together]))


def _product(first: Mask, second: Mask) -> Mask:
    return np.asarray(first.astype(np.float32) @ second.astype(np.float32) > 0)


def _period(moves: Mask) -> int:
    """The period of one class: the greatest common divisor of the lengths of its round trips."""
    if moves.diagonal().any():
        return 1
    from scipy.sparse.csgraph import shortest_path

    distances, (sources, targets) = shortest_path(moves, indices=0).astype(int), moves.nonzero()
    return int(np.gcd.reduce(distances[sources] + 1 - distances[targets]))
