"""The kernel of two grammars. It checks each orbit of a `Curve` against rounding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from numeric.curves.curve import Curve, Leg
from numeric.curves.tally import Jump
from numeric.iteration import step_rows
from numeric.kernel import Fates, Found, Goal, Kernel
from numeric.line.roots import classify, find_roots
from numeric.line.settling import settle
from numeric.line.stepping import (
    CurveStepper,
    are_blurred,
    are_slow,
    astray,
    followed,
    on_fixed_end,
    pushed_apart,
)
from numeric.protocols import Floats, Ints, Mask, Status
from numeric.shares import Starts

#: The most generations that are followed again without rounding: over all the orbits of a call,
#: and for one orbit that has yet to arrive at its attractor.
_MOST_FOLLOWED, _MOST_AWAITED = 200_000, 10_000


@dataclass(frozen=True)
class LineKernel(Kernel):
    """A state here is the pair x and 1 - x, of which a path keeps the first."""

    curve: Curve

    @property
    def cost(self) -> float:
        return self.curve.cost

    def step(self, at: Ints, states: Floats) -> Floats:
        return self.curve.step(at, states)

    def keeps_order(self, at: Ints) -> Mask:
        return self.curve.rising[at]

    def stepper(self, rows: int, generations: int) -> CurveStepper:
        return CurveStepper(self.curve, rows, generations)

    def slopes(self, at: Ints, states: Floats) -> Floats:
        return self.curve.slope(at, *states.T)

    def first_step(self, at: Ints, states: Floats, exact: Starts) -> Floats:
        after = self._once(at, states)
        # The digits that a float drops can matter only at a jump, or where it has none left.
        for row in np.flatnonzero(exact.are_rounded(states)):
            if isinstance(self.curve, Jump) or not states[row].all():
                path = followed([Leg(self.curve, at[row])], exact.share(states[row]), np.array([1]))
                after[row] = after[row] if path is None else path[0]
        return after

    def _once(self, at: Ints, states: Floats) -> Floats:
        """One step is seldom worth the compiler, whatever the curve would gain by it."""
        return step_rows(self.curve.for_work(len(at) // 10).step, at, states)

    def orbits(self, at: Ints, states: Floats, exact: Starts, count: int) -> tuple[Floats, Mask]:
        stepper = self.stepper(len(at), count)
        path = stepper.trace(at, states, count)
        slow = are_slow(states, stepper.advance(at, states, 1))
        lost = astray(stepper, at, states, count, exact, slow)
        return _mended(path, lost, slow, lambda row: [Leg(self.curve, at[row])], states, exact)

    @classmethod
    def scheduled(
        cls, stages: Sequence[Sequence[tuple[Self, Ints, Ints]]], states: Floats, exact: Starts
    ) -> tuple[Floats, Mask]:
        """Each orbit is held between two others, as in `CurveStepper.blurs`."""
        path, lost = np.empty((len(stages) + 1, len(states), 1)), np.zeros(len(states), int)
        latest, sides = np.array(states), np.array([states, states])
        path[0], stays = states[:, :1], (states == 0).any(axis=1)
        for generation, stage in enumerate(stages, 1):
            for kernel, rows, at in stage:
                curve, here, own = kernel.curve, latest[rows], sides[:, rows]
                latest[rows] = (
                    kernel._once(at, here) if generation > 1 else kernel.first_step(at, here, exact)
                )
                if stays[rows].any():
                    stays[rows] &= on_fixed_end(curve, at, states[rows], exact)
                # The values of a map with a jump are exact.
                own = own if isinstance(curve, Jump) else pushed_apart(own, curve.accuracy)
                after = step_rows(curve.step, np.tile(at, 2), own.reshape(-1, 2))
                sides[:, rows] = after.reshape(own.shape)
            path[generation], sides[:, stays] = latest[:, :1], states[stays]
            lost[(lost == 0) & are_blurred(sides)] = generation

        def legs(row: int) -> list[Leg]:
            each = (part for stage in stages for part in stage)
            return [
                Leg(k.curve, point) for k, rows, at in each for point in at[rows == row].tolist()
            ]

        return _mended(path, lost, lost > 0, legs, states, exact)

    def ends(
        self, at: Ints, states: Floats, exact: Starts, count: int, kept: int
    ) -> tuple[Floats, Mask]:
        stepper, slow = self.stepper(len(at), count), np.zeros(len(at), bool)
        path = stepper.trace(at, stepper.advance(at, states, count + 1 - kept, slow), kept - 1)
        lost = astray(stepper, at, states, count, exact, slow) > 0
        # Chaos would be too costly to follow on a grid, and its floats still show the attractor.
        for row in np.flatnonzero(lost & (slow | isinstance(self.curve, Jump))):
            wanted = np.arange(count + 1 - kept, count + 1)
            true = followed([Leg(self.curve, at[row])], exact.share(states[row]), wanted)
            path[:, row, 0], lost[row] = np.nan if true is None else true[:, 0], true is None
        return path, lost

    def limits(self, at: Ints, states: Floats, exact: Starts) -> Fates:
        return settle(self.curve, at, states, exact)

    def arrivals(self, at: Ints, states: Floats, exact: Starts, goal: Goal) -> Ints:
        """Floats may leave a repelling point at the wrong time. Such orbits are followed again."""
        arrivals = super().arrivals(at, states, exact, goal)
        if not len(at):
            return arrivals
        slow = are_slow(states, self.stepper(len(at), 1).advance(at, states, 1))
        rows, count = np.flatnonzero(slow), min(goal.patience, _MOST_AWAITED)
        stepper = self.stepper(len(rows), min(count, 100))
        for row in rows[astray(stepper, at[rows], states[rows], count, exact, slow[rows]) > 0]:
            legs = [Leg(self.curve, at[row])]
            if (path := followed(legs, exact.share(states[row]), np.arange(count + 1))) is not None:
                near = (np.abs(path[:, :1] - goal.targets[:, row, 0]) <= goal.tolerance).any(axis=1)
                arrivals[row] = near.argmax() if near.any() else -1
        return arrivals

    def fixed_points(self, at: Ints) -> Found:
        curve = self.curve.for_work(300 * len(at) if len(at) > 8 else 0)
        points, inverse = np.unique(at, return_inverse=True)
        roots = find_roots(curve, points)
        neutral = [point for point in roots.at[roots.is_flat].tolist() if curve.is_identity(point)]
        continuum = np.isin(points, neutral)
        is_unresolved = np.isin(points, roots.at[~roots.is_resolved]) & ~continuum
        status = np.where(is_unresolved, Status.UNRESOLVED, Status.OK)
        roots = roots.take(~roots.is_flat)
        counts = np.bincount(np.searchsorted(points, roots.at), minlength=len(points))
        states = np.column_stack([roots.x, roots.y])
        found = Found(status, continuum, counts, states, *classify(curve, roots), roots.width)
        return found.take(inverse)


def _mended(
    path: Floats,
    lost: Ints,
    is_void: Mask,
    legs: Callable[[int], Sequence[Leg]],
    states: Floats,
    exact: Starts,
) -> tuple[Floats, Mask]:
    """The path with its lost orbits followed again, and the orbits for which that failed.

    `lost` is the first generation of each orbit that is in doubt, or 0. From there on, an orbit
    that cannot be followed is nan if it `is_void`. The others are chaotic, and keep their floats.
    """
    count = len(path) - 1
    for rank, row in enumerate(np.flatnonzero(lost).tolist()):
        true = None
        if rank * count <= _MOST_FOLLOWED:
            true = followed(legs(row), exact.share(states[row]), np.arange(count + 1))
        if true is not None:
            path[:, row, 0], lost[row] = true[:, 0], 0
        elif is_void[row]:
            path[lost[row] :, row] = np.nan
    return path, lost > 0
