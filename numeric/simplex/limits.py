"""Where the orbits of many grammars go, and whether rounding or underflow has chosen their course.

Beside each orbit runs a *twin*, which is pushed in every generation by more than rounding can, and
whose shares never underflow. An orbit is trusted only as far as its twin stays with it.

A limit is solved for, and accepted once the orbit is so near it that the map is as good as linear
and draws the orbit in. If the orbit has parted from its twin on the way, it is unresolved.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from numeric.iteration import MAX_PERIOD
from numeric.kernel import Fates
from numeric.protocols import Floats, Ints, Mask, Status
from numeric.simplex.dynamics import Dynamics, FloatMap, averaged, spectral_radii, stochastic_square

#: The relative push on each share of a twin, and the least share that it can have.
PUSH, _FLOOR = 1e-14, 1e-290
#: A generation is in doubt once a twin has been this far away.
_BLUR = 1e-6
#: A share that changes by less than this part of itself is at rest.
_STILL = 4e-16
#: How long a twin is watched beside an orbit that is at rest.
_PATIENCE = 4096
MAX_STEPS = 1 << 15
#: The multiplications that one orbit may take.
_BUDGET = 2e10
_GLIDE_AFTER = 2048
#: How far a share may move in one step over many generations.
_STRIDE = 0.003
#: A point must draw orbits in by this part of their distance in each generation.
_LEAST_PULL = 1e-9
#: In 2^960 generations, a chance that has underflowed moves less than 1e-18 of the population.
_SQUARINGS = 960
#: A part of the population that is smaller than this does not change a limit.
_NEGLIGIBLE = 1e-13
#: The states of a longer cycle than this are not listed, and its period is given as 0.
_LONGEST_LISTED = 100_000


def pattern(size: int) -> Floats:
    """Numbers from -1 to 1, in a direction that no model is likely to single out."""
    return np.asarray(np.cos(np.arange(size) * 2.399963))


@dataclass
class Pairs:
    """Orbits of one map and their twins, a row for each."""

    dynamics: Dynamics
    states: Floats
    twins: Floats
    #: The grammars that the symmetries of the start keep equal.
    cells: Ints
    #: The grammars whose true share is above 0.
    spoken: Mask
    #: The greatest distance so far between each orbit and its twin.
    parted: Floats
    _is_steady: bool = False

    @classmethod
    def of(cls, dynamics: Dynamics, starts: Floats, cells: Ints | None = None) -> Self:
        cells = dynamics.cells(starts) if cells is None else cells
        return cls(dynamics, starts, starts, cells, starts > 0, np.zeros(len(starts)))

    def step(self, cells: Ints | None = None) -> None:
        """The orbits may be given further `cells` to keep, which the twins put to the test."""
        rule, count = self.dynamics.map, len(self.states)
        own = self.cells if cells is None else cells
        # Unequal pushes on shares that are kept equal would cancel.
        pushes = PUSH * pattern(rule.size)[self.cells]
        both = np.concatenate([self.states, self.twins * (1 + pushes)])
        doubled = self.dynamics.rows(np.arange(2 * count) % count)
        after = doubled.step(both, np.concatenate([own, self.cells]))
        if not self._is_steady:
            earlier, is_full = self.spoken, (after[:count] > 0).all()
            self.spoken = after[:count] > 0 if is_full else rule.successors(earlier)
            self._is_steady = np.array_equal(earlier, self.spoken)
        self.states, self.twins = after[:count], np.maximum(after[count:], _FLOOR * self.spoken)
        self.parted = np.maximum(self.parted, np.abs(self.twins - self.states).max(axis=1))

    def keep(self, rows: Mask) -> None:
        self.states, self.twins, self.cells = self.states[rows], self.twins[rows], self.cells[rows]
        self.spoken, self.parted = self.spoken[rows], self.parted[rows]
        self.dynamics = self.dynamics.rows(rows)


def traced(dynamics: Dynamics, starts: Floats, generations: int, kept: int) -> tuple[Floats, Mask]:
    """The last `kept` states of each orbit, along a first axis, and which orbits are in doubt."""
    pairs, first = Pairs.of(dynamics, starts), generations + 1 - kept
    path, lost = np.empty((kept, *starts.shape)), np.zeros(len(starts), bool)
    path[0], active, rest = starts, np.arange(len(starts)), np.zeros(len(starts), int)
    for generation in range(1, generations + 1):
        states, twins = pairs.states, pairs.twins
        pairs.step(dynamics.cells(states))
        place = max(generation - first, 0)
        path[place, active], lost[active] = pairs.states, pairs.parted > _BLUR
        rest = (rest + 1) * (np.abs(pairs.states - states) <= _STILL * states).all(axis=1)
        if not rest.any():
            continue
        # An affine map stretches no distance, so its twins have nothing more to show.
        is_calm = (np.abs(pairs.twins - twins) <= _STILL * twins).all(axis=1)
        is_calm |= dynamics.map.is_affine
        is_done = (rest > 0) & (is_calm | lost[active] | (rest > _PATIENCE))
        has_crept = (np.abs(twins - states) > 1e3 * PUSH * twins + 1e10 * _FLOOR).any(axis=1)
        lost[active[is_done & ~is_calm & has_crept]] = True
        path[place:, active[is_done]] = pairs.states[is_done]
        pairs.keep(~is_done)
        active, rest = active[~is_done], rest[~is_done]
        if not len(active):
            break
    return path, lost


def traced_on_schedule(
    stages: Iterable[Iterable[tuple[Dynamics, Ints]]], starts: Floats
) -> tuple[Floats, Mask]:
    """Whole orbits, and which are in doubt. Each generation has maps, each for some of the rows.

    A twin keeps only the symmetries that its start and every map so far have had. They are read
    from a *witness*, a state that has those symmetries and no others. The orbit's own floats would
    not serve, because shares that have only come very close look equal there.
    """
    path, twins, witnesses = [starts], np.array(starts), np.array(starts)
    spoken, parted = starts > 0, np.zeros(len(starts))
    for stage in stages:
        states = np.array(path[-1])
        for dynamics, rows in stage:
            cells = dynamics.cells(witnesses[rows])
            pairs = Pairs(dynamics, states[rows], twins[rows], cells, spoken[rows], parted[rows])
            pairs.step(dynamics.cells(pairs.states))
            states[rows], twins[rows] = pairs.states, pairs.twins
            spoken[rows], parted[rows] = pairs.spoken, pairs.parted
            witnesses[rows] = averaged((2 + pattern(starts.shape[1])) * pairs.spoken, cells)
        path.append(states)
    return np.array(path), parted > _BLUR


def follow(dynamics: Dynamics, starts: Floats, cells: Ints | None = None) -> Fates:
    """The fate of each start. An orbit stays on its face of the simplex and keeps its symmetry, so
    a point may catch it that is unstable in other directions."""
    pairs, count = Pairs.of(dynamics, starts, cells), len(starts)
    fates = Fates(starts.copy(), np.full(count, Status.UNSETTLED), np.zeros(count, int))
    active, length = np.arange(count), 16
    most = min(MAX_STEPS, max(512, _BUDGET / dynamics.map.cost))
    while len(active) and 2 * length <= most:
        widest, periods = np.zeros(len(active)), np.zeros(len(active), int)
        anchor, twin_anchor, reached = pairs.states, pairs.twins, pairs.spoken
        for step in range(1, length + 1):
            before = pairs.states
            pairs.step()
            states, twins, reached = pairs.states, pairs.twins, reached | pairs.spoken
            # A cycle counts only once a twin has had time to leave it, and no small share grows.
            if step <= MAX_PERIOD <= length:
                distance = np.abs(states - anchor).max(axis=1)
                widest = np.maximum(widest, distance)
                is_back = (distance < np.minimum(1e-12, 1e-9 * widest)) & (widest > 1e-5)
                is_back &= (twins <= twin_anchor * (1 + 1e-9)).all(axis=1)
                periods[(periods == 0) & is_back] = step
        moved = np.abs(states - before).max(axis=1)
        ends, caught = states.copy(), (moved < 1e-3) & (periods == 0)
        faces = np.where(reached, pairs.cells, -1)
        if caught.any():
            own = pairs.dynamics.rows(caught)
            ends[caught], caught[caught] = _catching(own, states[caught], faces[caught])
        length *= 2
        is_last = 2 * length > most
        if dynamics.map.is_dense and (length == _GLIDE_AFTER or is_last):
            # The early try counts only where it is sure, so it may take on quicker orbits.
            is_slow = (moved > 1e-15) & (moved < (1e-5 if is_last else 1e-4))
            for row in np.flatnonzero(~caught & (periods == 0) & is_slow):
                own = pairs.dynamics.rows(np.array([row]))
                end, is_sure = _slow_limit(own, states[[row]], twins[[row]], faces[[row]])
                if end is not None and (is_sure or is_last):
                    ends[[row]], caught[row] = end, True
                    pairs.parted[row] += not is_sure
        is_stuck = (moved < 1e-15) & ((length > 512) | is_last)
        is_doubtful = (caught | (periods > 0)) & (pairs.parted > _reach(dynamics))
        status = np.select(
            [is_doubtful, caught, periods > 0, is_stuck],
            [Status.UNRESOLVED, Status.OK, Status.CYCLE, Status.UNRESOLVED],
            Status.UNSETTLED,
        )
        fates.states[active], fates.status[active] = ends, status
        fates.periods[active] = np.where(caught, 1, periods)
        going = status == Status.UNSETTLED
        active = active[going]
        pairs.keep(going)
    return fates


def _reach(dynamics: Dynamics) -> float:
    """A distance that is short beside the bends of the map, which are sharper at a high degree."""
    return min(1e-3, 0.1 / dynamics.map.degree)


def _norms(squares: Floats) -> Floats:
    return np.asarray(np.abs(squares).sum(axis=2).max(axis=1))


def _persistence(squares: Floats) -> Floats:
    """About the sum of the norms of all powers: how far errors of 1 in each step can add up.

    Unlike the spectral radius, it sees a distance that grows for a while before it shrinks.
    """
    total, count, going = np.ones(len(squares)), 1, np.arange(len(squares))
    while len(going):
        norms = _norms(squares)
        total[going] += count * norms
        lasts = (norms > 0.01) & (total[going] < 1e3 / _LEAST_PULL)
        going, squares, count = going[lasts], squares[lasts] @ squares[lasts], 2 * count
    return total


def _catching(
    dynamics: Dynamics, states: Floats, cells: Ints, has_arrived: bool = False
) -> tuple[Floats, Mask]:
    """The fixed point near each state, and whether it draws the state in."""
    if not dynamics.map.is_dense:
        return states, dynamics.map.attracted(states, cells)
    ends = dynamics.solved(states, cells)
    is_near = np.abs(ends - states).max(axis=1) < (1e-3 if has_arrived else _reach(dynamics))
    ends = np.where(is_near[:, None], ends, states)
    here, (slopes, there) = dynamics.linearised(states, cells)[1], dynamics.linearised(ends, cells)
    pull = 1 - spectral_radii(there)
    caught = is_near & (pull > _LEAST_PULL)
    if not has_arrived:
        caught[caught] = _norms((here - there)[caught]) * _persistence(there[caught]) < 0.2
    if len(weak := np.flatnonzero(caught & (pull < 1e-4))):
        # Where an orbit only slows down, a push as small as rounding changes the pull outright.
        point, own = ends[weak], cells[weak]
        part = dynamics.rows(weak)
        error = part.step(point * (1 + PUSH * pattern(point.shape[1])[own]), own) - point
        inverse = np.linalg.inv(np.eye(there.shape[1]) - there[weak])
        shift = (dynamics.map.heard(error)[:, None] @ inverse @ slopes[weak])[:, 0]
        shifted = part.linearised(np.maximum(point + shift, 0), own)[1]
        caught[weak] = np.abs(1 - spectral_radii(shifted) - pull[weak]) < pull[weak] / 2
    # Steps restore the relative accuracy of small shares.
    for _ in range(3):
        ends = dynamics.step(ends, cells)
    return np.where(caught[:, None], ends, states), caught


def _slow_limit(
    dynamics: Dynamics, state: Floats, twin: Floats, cells: Ints
) -> tuple[Floats | None, bool]:
    """The limit of one slow orbit, if any is found, and whether the orbits around it agree."""
    end, has_spread = _glided(dynamics, state, cells, 0 * state)
    if end is None or not has_spread:
        return end, True
    # Opposite pushes bracket the orbit. Two directions are tried, as one may cancel on the way.
    mirrored = state * np.divide(state, twin, out=np.ones(twin.shape), where=twin > state / 2)
    first = pattern(state.shape[1])[None]
    for start, push in zip(
        (twin, mirrored) * 2, (first, -first, first**2, -(first**2)), strict=True
    ):
        other, _ = _glided(dynamics, dynamics.map.scaled(start), cells, averaged(push, cells))
        if other is None or np.abs(other - end).max() > _reach(dynamics):
            return end, False
    return end, True


def _glided(
    dynamics: Dynamics, start: Floats, cells: Ints, push: Floats
) -> tuple[Floats | None, bool]:
    """Follow one slow orbit as a flow, in implicit Euler steps of many generations each.

    Each share is moved in the direction of its `push`, by more than the error of those steps. The
    results are the limit, if any, and whether neighbouring orbits moved apart on the way.
    """
    pace, has_spread = 0.0, False
    state, span = start, 16.0
    for _ in range(int(min(3000, _BUDGET / dynamics.map.cost / dynamics.map.channels))):
        excess = dynamics.step(state, cells) - state
        excess += (PUSH / 10 + pace / 30) * state * (push - dynamics.map.sums(state * push))
        (slopes,), (square,) = dynamics.linearised(state, cells)
        rates = np.linalg.eigvals(square)
        lasting = rates[np.abs(rates) > 0.999]
        has_spread |= bool((np.abs(lasting) > 1).any())
        # An implicit step damps whatever grows or turns, so it must be short beside those.
        span = min(
            2 * span, 0.05 / np.max([1e-15, *(lasting.real - 1), *np.abs(np.angle(lasting))])
        )
        while span >= 1:
            shrunk = span / (1 + span)
            ahead = np.linalg.solve(
                (np.eye(len(square)) - shrunk * square).T, dynamics.map.heard(excess).T
            )
            move = shrunk * (excess + shrunk * ahead.T @ slopes)
            if np.abs(move).max() < _STRIDE and (move >= -state / 2 - 1e-16).all():
                break
            span /= 2
        else:
            break
        state = dynamics.map.scaled(np.maximum(state + move, state / 2))
        pace = np.abs(move).max() / span
        if np.abs(move).max() < 1e-8 and span > 1e10:
            end, caught = _catching(dynamics, state, cells, has_arrived=True)
            return end if caught[0] else None, has_spread
    return None, has_spread


def long_run(matrix: Floats) -> Floats:
    """The limit of the powers 2^k of a matrix, where there is one and floats can reach it."""
    for _ in range(_SQUARINGS):
        before, matrix = matrix, stochastic_square(matrix)
        if np.allclose(matrix, before, rtol=1e-13, atol=1e-320):
            break
    return matrix


class Chain:
    """An affine map is a Markov chain, whose limits need no orbit. Which grammar can lead to which
    is known exactly. Floats supply only the amounts, by squaring, which has no subtraction."""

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
