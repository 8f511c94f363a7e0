"""The `SimplexKernel`: a map for each parameter point, built when it is first used."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from numeric.protocols import Floats, Ints, Mask, SimplexRoots, Status
from numeric.simplex.dynamics import Dynamics
from numeric.simplex.limits import follow
from numeric.simplex.linear import Chain
from numeric.simplex.maps import FloatMap
from numeric.simplex.search import search
from numeric.simplex.sizes import MAX_ENTRIES
from numeric.simplex.symmetry import Structure
from numeric.simplex.twins import traced


@dataclass(frozen=True)
class Kernel:
    K: int
    teachers: int | None
    points: int
    emissions: Callable[[int], Floats]
    build: Callable[[int], FloatMap]
    #: The symmetries at a point, which may be more than those of its neighbours.
    structure: Callable[[int], Structure]
    _kept: dict[int, Dynamics] = field(default_factory=dict, repr=False)

    def at(self, point: int) -> Dynamics:
        if point not in self._kept:
            rule = self.build(point)
            # Points come round in turn, so it is the newest that makes room.
            if self._kept and rule.entries * (len(self._kept) + 1) > MAX_ENTRIES // 2:
                self._kept.popitem()
            self._kept[point] = Dynamics(rule, self.structure(point))
        return self._kept[point]

    def _each(self, at: Ints) -> Iterator[tuple[int, Ints]]:
        order = np.argsort(at, kind="stable")
        points, starts = np.unique(at[order], return_index=True)
        return zip(points.tolist(), np.split(order, starts[1:]), strict=False)

    def step(self, at: Ints, shares: Floats) -> Floats:
        after = np.empty(shares.shape)
        for point, rows in self._each(at):
            after[rows] = self.at(point).step(shares[rows])
        return after

    def jacobian(self, at: Ints, shares: Floats) -> Floats:
        jacobians = np.empty((*shares.shape, shares.shape[1]))
        for point, rows in self._each(at):
            rule = self.at(point).map
            jacobians[rows] = (rule.heard(np.eye(rule.size)) @ rule.slopes(shares[rows])).mT
        return jacobians

    def orbits(self, at: Ints, shares: Floats, generations: int, kept: int) -> tuple[Floats, Mask]:
        path, lost = np.empty((kept, *shares.shape)), np.empty(len(shares), bool)
        for point, rows in self._each(at):
            path[:, rows], lost[rows] = traced(self.at(point), shares[rows], generations, kept)
        return path, lost

    def limits(self, at: Ints, shares: Floats) -> tuple[Floats, Ints]:
        ends, status = np.empty(shares.shape), np.empty(len(shares), int)
        for point, rows in self._each(at):
            dynamics = self.at(point)
            if dynamics.map.is_affine:
                ends[rows], status[rows] = Chain(dynamics.map).limits(shares[rows])
            else:
                ends[rows], status[rows], _ = follow(dynamics, shares[rows])
        return np.where(status[:, None] == Status.OK, ends, np.nan), status

    def fixed_points(self, point: int) -> SimplexRoots:
        dynamics = self.at(point)
        found = search(dynamics)
        kinds = [kind for kind in found if kind.is_clear]
        points = np.vstack([np.zeros((0, dynamics.map.size)), *(k.shares[k.copies] for k in kinds)])
        radii = np.repeat([k.spectral_radius for k in kinds], [len(k.copies) for k in kinds])
        order = np.lexsort(points.round(9).T[::-1])
        is_continuum = dynamics.map.is_affine and sum(len(kind.copies) for kind in found) > 1
        return SimplexRoots(points[order], radii[order], is_continuum, len(kinds) == len(found))

    def learn(self, point: int, heard: Ints, rng: np.random.Generator) -> Ints:
        return self.at(point).map.learn(heard, rng)
