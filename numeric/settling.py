"""Where the orbits of a two-grammar map end up.

No orbit is taken to have settled because it moves slowly. Its limit is a fixed point that has been
solved for, with a map between it and the orbit that brings the orbit in.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from numeric.iteration import Stepper
from numeric.kernels.curve import Curve
from numeric.kernels.jumps import Jump
from numeric.protocols import Floats, Ints, Mask, Status
from numeric.reading import meant
from numeric.roots import Roots, find_roots, log_odds

MAX_PERIOD = 64
#: How far orbits are taken before each attempt to settle them.
_ROUNDS = (24, 72, 400, 1_500, 6_000)
#: Newton's method is trusted only where the slope is this far below 1.
_MARGIN = 1e-4
_OPEN = -1
#: The largest denominator of a share that is followed in exact arithmetic.
_SIMPLE = 10**6


def settle(curve: Curve, at: Ints, starts: Floats) -> tuple[Floats, Ints]:
    """The limits and their status. For a cycle, the state is a point on it."""
    orbits = _Orbits(curve, at, starts)
    orbits.run()
    return orbits.states, orbits.status


class _Orbits:
    def __init__(self, curve: Curve, at: Ints, starts: Floats) -> None:
        self.curve = curve.for_work(len(at) * _ROUNDS[1])
        self.at, self.states, self.status = at, np.array(starts), np.full(len(at), _OPEN)
        self.starts = starts

    @property
    def open(self) -> Ints:
        return np.flatnonzero(self.status == _OPEN)

    def run(self) -> None:
        if isinstance(self.curve, Jump):
            self._advance(6)
            after = self.curve.step(self.at, self.states)
            self.status[:] = np.where(after[:, 0] == self.states[:, 0], Status.OK, Status.CYCLE)
            return
        self._resting(self.open)
        for attempt, generations in enumerate(_ROUNDS):
            self._advance(generations)
            self._newton(self.open)
            if attempt == 0:
                self._resting(self.open)
            if attempt in (1, len(_ROUNDS) - 1):
                self._by_roots(self.open)
            if attempt:
                self._cycling(self.open)
        self.status[self.open] = Status.UNSETTLED

    def _advance(self, generations: int) -> None:
        if len(rows := self.open):
            stepper = Stepper(self.curve, len(rows), generations)
            self.states[rows] = stepper.advance(self.at[rows], self.states[rows], generations)

    def _resting(self, rows: Ints) -> None:
        """Settle orbits that sit on a fixed point, before rounding can push them off it."""
        if not len(rows):
            return
        drift, noise = self.curve.drift(self.at[rows], *self.states[rows].T)
        rows = rows[np.abs(drift) <= noise]
        if not len(rows):
            return
        at, (x, y) = self.at[rows], self.states[rows].T
        slope = self.curve.slope(at, x, y)
        repels = ~(np.abs(slope) < 1 + _MARGIN) | (slope <= _MARGIN - 1)
        inside = np.minimum(x, y) > 1e-290
        sits = repels.copy()
        sits[repels] = self._is_exact(rows[repels])
        self.status[rows[sits]] = Status.OK
        self.status[rows[repels & inside & ~sits]] = Status.UNRESOLVED
        self._by_roots(rows[(self.status[rows] == _OPEN) & ~(np.abs(slope) < 1 - _MARGIN)])

    def _is_exact(self, rows: Ints) -> Mask:
        """Whether these orbits, which seem to be at rest, are exactly on a fixed point."""
        starts, exact = self.starts[rows], np.zeros(len(rows), bool)
        for end in (0, 1):
            if (there := starts[:, end] == 0).any():
                exact[there] = ~self.curve.leaks(self.at[rows[there]], end)
        for row in np.flatnonzero(~exact):
            share = meant(starts[row, 0])
            if share.denominator <= _SIMPLE and np.isclose(
                float(1 - share), starts[row, 1], 1e-14, 0
            ):
                exact[row] = self._lands(int(self.at[rows[row]]), share)
        return exact

    def _lands(self, point: int, share: Fraction) -> bool:
        for _ in range(4):
            after = self.curve.image(point, share)
            if after is None or after == share or after.denominator > _SIMPLE:
                return after == share
            share = after
        return False

    def _newton(self, rows: Ints) -> None:
        """Settle orbits that are near an attracting fixed point."""
        points, going = self.states[rows], np.arange(len(rows))
        found, slopes, reach = np.zeros(len(rows), bool), np.zeros(len(rows)), np.zeros(len(rows))
        for iteration in range(12):
            if not len(going):
                break
            at, before = self.at[rows[going]], points[going]
            slopes[going] = slope = self.curve.slope(at, *before.T)
            with np.errstate(all="ignore"):
                after = self.curve.step(at, before) - slope[:, None] * before
                after = np.maximum(after / (1 - slope[:, None]), 0)
                # So near an end, the formula cancels. From the end itself it does not.
                after[after < 1e-6 * before] = 0
                after /= after.sum(axis=1, keepdims=True)
                change = np.abs(after - before)
                slack = self.curve.accuracy / (1 - slope[:, None]) * before + 1e-305
            usable = slope < 1 - _MARGIN
            done = usable & (change <= slack).all(axis=1)
            if not iteration:
                reach[going] = 2.5 * _difference(after, before) + 1e-13
            points[going], found[going] = after, done
            going = going[usable & ~done]
        distance = _difference(points, self.states[rows])
        found &= (slopes > 1e-9 - 1) & (distance <= reach)
        far = found & (distance > 1e-12)
        found[far] = self._draws_in(rows[far], points[far], slopes[far])
        self.states[rows[found]], self.status[rows[found]] = points[found], Status.OK

    def _draws_in(self, rows: Ints, targets: Floats, slopes: Floats) -> Mask:
        """Whether the map contracts between each orbit and its target, or its square does."""
        if not len(rows):
            return np.zeros(0, bool)
        at, direct, squared = self.at[rows], slopes >= -1e-9, slopes < 1e-9
        turning = np.flatnonzero(squared)
        for part in np.arange(1, 7) / 6:
            between = targets + part * (self.states[rows] - targets)
            slope = self.curve.slope(at, *between.T)
            direct &= (slope >= -1e-9) & (slope < 1)
            if len(turning):
                start, target = between[turning], targets[turning]
                twice = self.curve.step(at[turning], self.curve.step(at[turning], start))
                squared[turning] &= _difference(twice, target) < _difference(start, target)
        return np.asarray(direct | squared)

    def _by_roots(self, rows: Ints) -> None:
        """An orbit that cannot overshoot the next fixed point in its direction tends to it."""
        if not len(rows):
            return
        at, t = self.at[rows], log_odds(*self.states[rows].T)
        roots = find_roots(self.curve, np.unique(at))
        if not len(roots.at):
            return
        # The first root that is not wholly to the left of the orbit.
        index = np.searchsorted(_keys(roots.at, roots.high), _keys(at, t))
        ahead = roots.take(np.minimum(index, len(roots.at) - 1))
        has_ahead = (index < len(roots.at)) & (ahead.at == at)
        within = has_ahead & (ahead.low <= t)
        rises = within | has_ahead & (ahead.left > 0)
        target = roots.take(np.where(rises, index, np.maximum(index - 1, 0)))
        exists = rises | (index > 0) & (target.at == at) & (target.right < 0)
        goal = np.column_stack([target.x, target.y])
        slope = self.curve.slope(at, target.x, target.y)
        attracts = target.is_resolved & (target.left >= 0) & (target.right <= 0)
        stays = self._stays(rows, target, within & ~attracts)
        direct = exists & ~stays & (slope >= -1e-9)
        direct[direct] = self._never_overshoots(rows[direct], goal[direct])
        self.status[rows[direct]] = np.where(attracts[direct], Status.OK, Status.UNRESOLVED)
        self.states[rows[direct]] = goal[direct]
        self.status[rows[stays]] = Status.OK

    def _stays(self, rows: Ints, roots: Roots, within: Mask) -> Mask:
        """Of the orbits `within` the noise around their roots, those that are exactly fixed."""
        flat = np.unique(roots.at[roots.is_flat & within]).tolist()
        stays = np.isin(roots.at, [point for point in flat if self.curve.is_identity(point)])
        stays[within & ~stays] = self._is_exact(rows[within & ~stays])
        return stays & within

    def _never_overshoots(self, rows: Ints, goals: Floats) -> Mask:
        gap, count = self.states[rows] - goals, 4 + 2 * self.curve.turns
        safe = np.ones(len(rows), bool)
        for part in np.arange(1, count + 1) / count if len(rows) else ():
            after = self.curve.step(self.at[rows], goals + part * gap)
            safe &= (after - goals)[:, 0] * np.sign(gap[:, 0]) > -1e-11
        return safe

    def _cycling(self, rows: Ints) -> None:
        if not len(rows):
            return
        origin = self.states[rows]
        path = Stepper(self.curve, len(rows), MAX_PERIOD).trace(self.at[rows], origin, MAX_PERIOD)
        distance = np.abs(path[1:, :, 0] - origin[:, 0])
        returns = (distance < 1e-10).any(axis=0) & (distance[0] > 1e-5)
        rows, periods = rows[returns], 1 + (distance[:, returns] < 1e-10).argmax(axis=0)
        # Rounding can close an orbit that the map does not, so the cycle must not repel.
        states, multiplier = origin[returns], np.ones(len(rows))
        for generation in range(periods.max(initial=0)):
            going = np.flatnonzero(periods > generation)
            at, here = self.at[rows[going]], states[going]
            multiplier[going] *= np.nan_to_num(self.curve.slope(at, *here.T))
            states[going] = self.curve.step(at, here)
        self.status[rows[np.abs(multiplier) < 1 + 1e-9]] = Status.CYCLE


def _difference(one: Floats, other: Floats) -> Floats:
    return np.abs(one[:, 0] - other[:, 0])


def _keys(at: Ints, t: Floats) -> NDArray[np.complex128]:
    """NumPy orders complex numbers by their real parts first."""
    return np.asarray(at + 1j * t.clip(-900, 900))
