"""The kernel of many grammars. The map at each parameter point is built when it is first used."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from numeric.agents import Learners
from numeric.curves.curve import Curve, Pair
from numeric.kernel import Fates, Found, Kernel
from numeric.protocols import Floats, Ints, Mask, Status
from numeric.shares import Starts
from numeric.simplex.dynamics import MAX_ENTRIES, Dynamics, FloatMap, Structure
from numeric.simplex.limits import Chain, follow, traced, traced_on_schedule
from numeric.simplex.search import search


def by_point(at: Ints) -> Iterator[tuple[int, Ints]]:
    """Each parameter point, with the rows that it serves."""
    order = np.argsort(at, kind="stable")
    points, starts = np.unique(at[order], return_index=True)
    return zip(points.tolist(), np.split(order, starts[1:]), strict=False)


class PointwiseKernel(Kernel):
    """This kernel follows the orbits of one parameter point at a time, each beside its twin."""

    @abstractmethod
    def at(self, point: int) -> Dynamics:
        """The map at one point."""

    def traced_quickly(self, point: int, state: Floats, count: int, path: Floats) -> bool:
        """Fill `path` with the end of one orbit, if there is a quick way that can be trusted."""
        return False

    def recorded(self, states: Floats) -> Floats:
        """The shares that a path keeps."""
        return states

    @classmethod
    def scheduled(
        cls, stages: Sequence[Sequence[tuple[Self, Ints, Ints]]], states: Floats, exact: Starts
    ) -> tuple[Floats, Mask]:
        maps = (
            ((k.at(point), rows[own]) for k, rows, at in stage for point, own in by_point(at))
            for stage in stages
        )
        path, lost = traced_on_schedule(maps, states)
        return stages[0][0][0].recorded(path), lost

    def ends(
        self, at: Ints, states: Floats, exact: Starts, count: int, kept: int
    ) -> tuple[Floats, Mask]:
        path, lost = np.empty((kept, *self.recorded(states).shape)), np.zeros(len(states), bool)
        for point, rows in by_point(at):
            is_left = [not self.traced_quickly(point, states[r], count, path[:, r]) for r in rows]
            if len(rows := rows[is_left]):
                own, lost[rows] = traced(self.at(point), states[rows], count, kept)
                path[:, rows] = self.recorded(own)
        return path, lost

    def limits(self, at: Ints, states: Floats, exact: Starts) -> Fates:
        ends, (status, periods) = np.empty(states.shape), np.empty((2, len(states)), int)
        for point, rows in by_point(at):
            dynamics, own = self.at(point), states[rows]
            is_chain = dynamics.map.is_affine
            fates = Chain(dynamics.map).limits(own) if is_chain else follow(dynamics, own)
            ends[rows], status[rows], periods[rows] = fates
        return Fates(ends, status, periods)


@dataclass(frozen=True)
class SimplexKernel(PointwiseKernel):
    """This kernel holds a `FloatMap` for each point."""

    learners: Learners
    points: int
    build: Callable[[int], FloatMap]
    #: The symmetries at a point, which may be more than those of its neighbours.
    structure: Callable[[int], Structure]
    step_cost: float
    _kept: dict[int, Dynamics] = field(default_factory=dict, repr=False)

    @property
    def cost(self) -> float:
        return self.step_cost

    def at(self, point: int) -> Dynamics:
        if point not in self._kept:
            rule = self.build(point)
            # Points come round in turn, so it is the newest that makes room.
            if self._kept and rule.entries * (len(self._kept) + 1) > MAX_ENTRIES // 2:
                self._kept.popitem()
            self._kept[point] = Dynamics(rule, self.structure(point))
        return self._kept[point]

    def step(self, at: Ints, states: Floats) -> Floats:
        after = np.empty(states.shape)
        for point, rows in by_point(at):
            after[rows] = self.at(point).step(states[rows])
        return after

    def slopes(self, at: Ints, states: Floats) -> Floats:
        """d step[i] / d states[j] at [row, i, j]. Only directions that sum to 0 matter."""
        jacobians = np.empty((*states.shape, states.shape[1]))
        for point, rows in by_point(at):
            rule = self.at(point).map
            jacobians[rows] = (rule.heard(np.eye(rule.size)) @ rule.slopes(states[rows])).mT
        return jacobians

    def fixed_points(self, at: Ints) -> Found:
        return Found.joined(map(self._fixed_points, at.tolist()))

    def _fixed_points(self, point: int) -> Found:
        dynamics = self.at(point)
        found = search(dynamics)
        kinds = [kind for kind in found if kind.is_clear]
        points = np.vstack([np.zeros((0, dynamics.map.size)), *(k.shares[k.copies] for k in kinds)])
        radii = np.repeat([k.spectral_radius for k in kinds], [len(k.copies) for k in kinds])
        is_continuum = dynamics.map.is_affine and sum(len(kind.copies) for kind in found) > 1
        # The search may also have met states of which floats cannot tell whether they are fixed.
        status = Status.OK if len(kinds) == len(found) else Status.UNRESOLVED
        return Found.listing(status, is_continuum, points, radii)


@dataclass(frozen=True)
class Counted(Curve):
    """A count learner of two grammars that is no tally is evaluated as one of many grammars is."""

    kernel: SimplexKernel

    @property
    def turns(self) -> int:
        return min(self.kernel.learners.K, 64)

    @property
    def rising(self) -> Mask:
        return np.zeros(self.kernel.points, bool)

    @property
    def draws(self) -> int:
        return self.kernel.learners.teachers or self.kernel.learners.K

    @property
    def accuracy(self) -> float:
        return super().accuracy * (1 + self.kernel.learners.K / 8)

    def values(self, at: Ints, x: Floats, y: Floats) -> Pair:
        f, g = self.kernel.step(at, np.column_stack([x, y])).T
        return f, g

    def slope(self, at: Ints, x: Floats, y: Floats) -> Floats:
        jacobian = self.kernel.slopes(at, np.column_stack([x, y]))
        return jacobian[:, 0, 0] - jacobian[:, 0, 1]
