"""Where the orbits of a two-grammar map end up.

No orbit is taken to have settled because it moves slowly. Its limit is a fixed point that has been
solved for, and either the map rises or the orbit is in an interval that the map draws to that
point. A cycle needs such an interval too. Where rounding may have chosen the way there, the
beginning of the orbit is followed again without it.
"""

import numpy as np
from numpy.typing import NDArray

from numeric.curves.curve import FLOOR, Curve, Leg
from numeric.curves.tally import Jump
from numeric.iteration import MAX_PERIOD, STILL, blocks
from numeric.kernel import Fates
from numeric.line.roots import Roots, find_roots, log_odds
from numeric.line.stepping import CurveStepper, exact_cycle, followed, on_fixed_end
from numeric.protocols import Floats, Ints, Mask, Status
from numeric.shares import Starts

#: How far orbits are taken before each attempt to settle them.
_ROUNDS = (24, 72, 400, 1_500, 6_000)
#: Newton's method is trusted only where the slope is this far below 1.
_MARGIN = 1e-4
_OPEN = -1
#: The generations from which an orbit that was in doubt is settled afresh.
_RESTARTS = (96, 500, 2_000)
#: The most parts into which the way from an orbit to its limit is cut.
_MOST_PARTS = 2_000


def settle(curve: Curve, at: Ints, states: Floats, starts: Starts) -> Fates:
    if isinstance(curve, Jump):
        return _of_jump(curve, at, states, starts)
    orbits = _Orbits(curve, at, states, starts)
    doubted = np.flatnonzero(orbits.run())
    ends, status, periods = orbits.states, orbits.status, orbits.periods
    for generation in _RESTARTS:
        later = {
            row: followed([Leg(curve, at[row])], starts.share(states[row]), np.array([generation]))
            for row in doubted.tolist()
        }
        known = {row: path[0] for row, path in later.items() if path is not None}
        if not known:
            break
        rows = np.array(list(known))
        again = _Orbits(curve, at[rows], np.array(list(known.values())), None)
        doubted = rows[again.run()]
        ends[rows], status[rows], periods[rows] = again.states, again.status, again.periods
    return Fates(ends, status, periods)


def _of_jump(curve: Jump, at: Ints, states: Floats, starts: Starts) -> Fates:
    """The map has five values at most. So an orbit repeats within six steps, and its period divides
    sixty."""
    ends, known = curve.step(at, states), np.ones(len(at), bool)
    for row in np.flatnonzero(starts.are_rounded(states)):
        first = followed([Leg(curve, at[row])], starts.share(states[row]), np.array([1]))
        if first is None:
            known[row] = not curve.is_beside_jump(at[row], states[row, 0])
        else:
            ends[row] = first[0]
    ends = CurveStepper(curve, len(at), 5).advance(at, ends, 5)
    status = np.where((curve.step(at, ends) == ends).all(axis=1), Status.OK, Status.CYCLE)
    return Fates(ends, np.where(known, status, Status.UNRESOLVED), np.full(len(at), 60))


class _Orbits:
    """Orbits from `first`. Without `starts`, those states are known only to within rounding."""

    def __init__(self, curve: Curve, at: Ints, first: Floats, starts: Starts | None) -> None:
        self.curve = curve.for_work(len(at) * _ROUNDS[1])
        self.at, self.states, self.status = at, np.array(first), np.full(len(at), _OPEN)
        self.first, self.starts, self.rising = first, starts, self.curve.rising[at]
        self.periods = np.zeros(len(at), int)
        #: The orbits that are known in fractions, and those that rounding may have misled.
        self.exact, self.doubted = np.zeros((2, len(at)), bool)

    @property
    def open(self) -> Ints:
        return np.flatnonzero(self.status == _OPEN)

    def run(self) -> Mask:
        """Settle every orbit, and tell which are unresolved only for the rounding on their way."""
        self._alternating()
        self._resting(self.open)
        for attempt, generations in enumerate(_ROUNDS):
            if not len(rows := self.open):
                break
            stepper = CurveStepper(self.curve, len(rows), generations)
            self.states[rows] = stepper.advance(self.at[rows], self.states[rows], generations)
            self._newton(rows)
            if attempt == 0:
                self._resting(self.open)
            if attempt in (1, len(_ROUNDS) - 1):
                self._by_roots(self.open)
            if attempt:
                # A long cycle is slow to draw an orbit in, so it is looked for only at the end.
                longest = MAX_PERIOD if generations == _ROUNDS[-1] else MAX_PERIOD // 4
                winding = self.open[~self.rising[self.open]]
                for block in blocks(len(winding), longest // 32):
                    self._cycling(winding[block], longest)
            self._review(rows, sum(_ROUNDS[: attempt + 1]))
        self.status[self.open] = np.where(
            self.rising[self.open], Status.UNRESOLVED, Status.UNSETTLED
        )
        return np.asarray(self.doubted & ~self.exact)

    def _review(self, rows: Ints, generations: int) -> None:
        """Take back the verdicts on orbits that were blurred on their way."""
        rows = rows[~self.rising[rows] & ~self.exact[rows]]
        rows = rows[np.isin(self.status[rows], (Status.OK, Status.CYCLE))]
        if len(rows):
            stepper = CurveStepper(self.curve, len(rows), generations)
            self._doubt(rows[stepper.blurs(self.at[rows], self.first[rows], generations) > 0])

    def _doubt(self, rows: Ints) -> None:
        self.status[rows], self.doubted[rows] = Status.UNRESOLVED, True
        self._exactly(rows)

    def _exactly(self, rows: Ints) -> None:
        """Settle the orbits that are soon exactly on a fixed point or a cycle."""
        if self.starts is None or not len(rows):
            return
        stays = on_fixed_end(self.curve, self.at[rows], self.first[rows], self.starts)
        self.states[rows[stays]] = self.first[rows[stays]]
        self.status[rows[stays]], self.exact[rows[stays]] = Status.OK, True
        for row in rows[~stays]:
            leg = Leg(self.curve, int(self.at[row]))
            path, period = exact_cycle(leg, self.starts.share(self.first[row]))
            if period:
                self.states[row], self.exact[row] = (path[-1], 1 - path[-1]), True
                self.status[row] = Status.OK if period == 1 else Status.CYCLE
                self.periods[row] = period

    def _alternating(self) -> None:
        """With one teacher the map is a line. If it falls, however nearly from 1 to 0, every orbit
        tends to its one fixed point."""
        if self.curve.draws != 1 or not len(rows := np.flatnonzero(~self.rising)):
            return
        zero = np.zeros(len(rows))
        (gain, kept), (held, loss) = (
            self.curve.values(self.at[rows], x, 1 - x) for x in (zero, zero + 1)
        )
        falls = (gain > held) & (kept + held > 0)
        fixed = np.column_stack([gain, loss])[falls] / (gain + loss)[falls, None]
        self.states[rows[falls]], self.status[rows[falls]] = fixed, Status.OK

    def _resting(self, rows: Ints) -> None:
        """Settle orbits that sit on a fixed point, before rounding can push them off it."""
        if not len(rows):
            return
        drift, noise = self.curve.drift(self.at[rows], *self.states[rows].T)
        # A typed map can be steep enough to magnify the start's error. A start at an end has none.
        if self.curve.draws is None:
            steepness = np.abs(self.curve.slope(self.at[rows], *self.states[rows].T))
            lesser = self.states[rows].min(axis=1)
            noise = noise + STILL * np.where(lesser > 0, steepness, 0) * lesser
        rows = rows[np.abs(drift) <= noise]
        if not len(rows):
            return
        at, (x, y) = self.at[rows], self.states[rows].T
        slope = self.curve.slope(at, x, y)
        repels = ~(np.abs(slope) < 1 + _MARGIN) | (slope <= _MARGIN - 1)
        # Beside an end, the root search knows the way out of underflow, unless the map falls there.
        inside = (np.minimum(x, y) > 1e-290) | (slope < 0)
        self._doubt(rows[repels & inside])
        self._exactly(rows[repels & ~inside])
        self._by_roots(rows[(self.status[rows] == _OPEN) & ~(np.abs(slope) < 1 - _MARGIN)])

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
        far = found & ((distance > 1e-12) | ~(self.rising[rows] & self.curve.is_plain))
        found[far] = self._draws_in(rows[far], points[far], slopes[far])
        self.states[rows[found]], self.status[rows[found]] = points[found], Status.OK

    def _draws_in(self, rows: Ints, targets: Floats, slopes: Floats) -> Mask:
        """Whether each orbit is in an interval that the map draws to its target."""
        at, states = self.at[rows], self.states[rows]
        drawn, plain = np.zeros(len(rows), bool), self.rising[rows] & self.curve.is_plain
        if plain.any():
            drawn[plain] = self._contracts(at[plain], states[plain], targets[plain], 1)
        if len(rest := np.flatnonzero(~plain)):
            # The orbit may overshoot, so the interval lies on both sides of the target.
            radius = 1.5 * _difference(states[rest], targets[rest])
            sway = self.curve.sway(at[rest], targets[rest, 0], targets[rest, 1], radius)
            drawn[rest] = np.abs(slopes[rest]) + sway < 1
            # Beside a period doubling the map is nearly a falling line, and its square rises.
            rest = rest[~drawn[rest] & (slopes[rest] < -0.5) & (sway < 0.125)]
        if len(rest):
            drawn[rest] = self._contracts(at[rest], states[rest], targets[rest], 2)
        return drawn

    def _contracts(self, at: Ints, states: Floats, targets: Floats, steps: int) -> Mask:
        """Whether so many steps, which together rise smoothly, have a slope under 1 on the way."""
        contracts = np.ones(len(at), bool)
        for part in np.arange(1, 7) / 6:
            between = targets + part * (states - targets)
            slope = self.curve.slope(at, *between.T)
            if steps == 2:
                slope = slope * self.curve.slope(at, *self.curve.step(at, between).T)
            contracts &= slope < 1
        return contracts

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
        self._stay(rows, target, within & ~attracts)
        direct = exists & (self.status[rows] == _OPEN) & ~(slope < -1e-9)
        turning = direct & ~self.rising[rows] & ~within
        direct[turning] = self._never_overshoots(rows[turning], goal[turning])
        self.status[rows[direct]] = np.where(attracts[direct], Status.OK, Status.UNRESOLVED)
        self.doubted[rows[direct & within & ~attracts & target.is_resolved]] = True
        self.states[rows[direct]] = goal[direct]

    def _stay(self, rows: Ints, roots: Roots, within: Mask) -> None:
        """Of the orbits `within` the noise around their roots, settle those that are fixed."""
        flat = np.unique(roots.at[roots.is_flat & within]).tolist()
        stays = np.isin(roots.at, [point for point in flat if self.curve.is_identity(point)])
        self.status[rows[stays & within]], self.exact[rows[stays & within]] = Status.OK, True
        self._exactly(rows[within & ~stays])

    def _never_overshoots(self, rows: Ints, goals: Floats) -> Mask:
        """Whether f stays on the orbit's side of its goal, all the way between them.

        The way is halved until on each part f rises, or keeps clear of the goal.
        """
        safe, gaps = np.ones(len(rows), bool), self.states[rows] - goals
        lengths, upper = _difference(self.states[rows], goals), (goals[:, 0] > 0.5).astype(int)
        sides = np.sign(gaps[np.arange(len(rows)), upper])
        own, middle, half = np.arange(len(rows)), np.full(len(rows), 0.5), 0.5
        while len(own):
            at, here = self.at[rows[own]], goals[own] + middle[:, None] * gaps[own]
            radius = half * lengths[own]
            slope = self.curve.slope(at, *here.T)
            sway = self.curve.sway(at, here[:, 0], here[:, 1], radius)
            ahead = (self.curve.step(at, here) - goals[own])[np.arange(len(own)), upper[own]]
            ahead *= sides[own]
            is_sure = (slope >= sway) | (ahead > (np.abs(slope) + sway) * radius)
            crowded = np.bincount(own, minlength=len(rows))[own] > _MOST_PARTS
            safe[own[~is_sure & ((ahead < 0) | crowded | (half < 1e-9))]] = False
            kept, half = ~is_sure & safe[own], half / 2
            own, middle = own[kept].repeat(2), (middle[kept, None] + [-half, half]).ravel()
        return safe

    def _cycling(self, rows: Ints, longest: int) -> None:
        """Settle orbits in an interval that some steps take into itself, and one step does not."""
        origin = self.states[rows]
        stepper = CurveStepper(self.curve, len(rows), longest)
        path = stepper.trace(self.at[rows], origin, longest)
        distance = np.abs(path[1:, :, 0] - origin[:, 0])
        closes = distance < np.minimum(1e-10, 1e-5 * distance[0])
        returns = closes.any(axis=0) & (distance[0] > 1e-7)
        rows, periods = rows[returns], 1 + closes[:, returns].argmax(axis=0)
        if not len(rows):
            return
        origin, stride, self.periods[rows] = origin[returns], distance[0, returns], periods
        ends, slope, error = self._round(rows, periods, np.zeros(len(rows)))
        gap, multiplier = _difference(ends, origin) + error, np.abs(slope)
        is_neutral = np.abs(multiplier - 1) < 1e-9
        radius = 2 * gap / np.maximum(1 - multiplier, 1e-9)
        held = np.abs(self._round(rows, periods, radius)[1]) * radius + gap < radius
        held &= ~is_neutral & (4 * radius < stride)
        # An orbit that still swings about its cycle would seem to have twice the period. A step of
        # Newton's method puts it on the cycle.
        move = (ends - origin)[held] / (1 - slope[held, None])
        self.states[rows[held]] = (origin[held] + move).clip(0, 1)
        self.status[rows[held]] = Status.CYCLE
        # Rounding can close an orbit that the map does not, so only fractions can tell.
        self.status[rows[is_neutral]] = Status.UNRESOLVED
        self._exactly(rows[multiplier > 1 - 1e-9])

    def _round(self, rows: Ints, periods: Ints, radius: Floats) -> tuple[Floats, Floats, Floats]:
        """The states a period later, the most that a distance up to `radius` is stretched on the
        way, and the rounding error. The stretch is negative if the steps reverse the order."""
        states, stretch, error = self.states[rows], np.ones(len(rows)), np.zeros(len(rows))
        signs = np.ones(len(rows))
        for generation in range(periods.max()):
            going = np.flatnonzero(periods > generation)
            at, here = self.at[rows[going]], states[going]
            slope: Floats = np.nan_to_num(self.curve.slope(at, *here.T))
            signs[going], slope = signs[going] * np.sign(slope), np.abs(slope)
            with np.errstate(over="ignore", invalid="ignore"):
                if radius.any():
                    slope += self.curve.sway(
                        at, here[:, 0], here[:, 1], (radius * stretch + error)[going]
                    )
                states[going] = after = self.curve.step(at, here)
                stretch[going] *= slope
                error[going] *= slope
            error[going] += self.curve.accuracy * after.min(axis=1) + FLOOR
        return states, signs * stretch, error


def _difference(one: Floats, other: Floats) -> Floats:
    """The distance between states, taken on the side of the nearer end, which has the digits."""
    return np.abs(np.where(one[:, 0] < 0.5, one[:, 0] - other[:, 0], one[:, 1] - other[:, 1]))


def _keys(at: Ints, t: Floats) -> NDArray[np.complex128]:
    """NumPy orders complex numbers by their real parts first."""
    return np.asarray(at + 1j * t.clip(-900, 900))
