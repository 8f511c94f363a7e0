"""All that the verbs ask of a map. They do not know what kind of state it has.

A *kernel* holds the maps at a flat list of parameter points. A *state* is a row of shares, with a
column for every grammar. In each method, `at[i]` is the point whose map applies to `states[i]`.
`exact` knows the digits that the user's starts lost when they became floats.

`line.kernel` serves two grammars, `simplex.kernel` more, and `several.kernel` communities and typed
maps of several variables. Lowering chooses between them.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from numeric.iteration import Stepper, step_rows
from numeric.protocols import Floats, Ints, Mask, Status
from numeric.shares import Starts


class Found(NamedTuple):
    """These are the fixed points at a run of parameter points."""

    #: For each parameter point: a `Status`, whether its fixed points form a continuum, and how
    #: many are listed.
    status: Ints
    continuum: Mask
    counts: Ints
    #: For each fixed point, in the order of the parameter points. See `results.FixedPoints`.
    states: Floats
    multipliers: Floats
    stability: NDArray[np.str_]
    widths: Floats

    @classmethod
    def joined(cls, runs: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*runs, strict=True)))

    @classmethod
    def listing(cls, status: Status, is_continuum: bool, states: Floats, radii: Floats) -> Self:
        """The fixed points of one map of several variables, with their spectral radii."""
        order = np.lexsort(states.round(9).T[::-1])
        stability = np.select(
            [~(np.abs(radii - 1) >= 1e-6), radii < 1], ["undecided", "stable"], "unstable"
        )
        summary = np.array([status]), np.array([is_continuum]), np.array([len(radii)])
        return cls(*summary, states[order], radii[order], stability[order], radii * np.nan)

    def take(self, points: Ints) -> Self:
        """The same for these parameter points, which may repeat."""
        counts, firsts = self.counts[points], (np.cumsum(self.counts) - self.counts)[points]
        listed = np.arange(counts.sum()) + np.repeat(firsts + counts - np.cumsum(counts), counts)
        lists = self.states, self.multipliers, self.stability, self.widths
        columns: list[Any] = [column[listed] for column in lists]
        return type(self)(self.status[points], self.continuum[points], counts, *columns)


class Fates(NamedTuple):
    """This says how each of some orbits ends."""

    #: The limit, or a point of the cycle. With any other status it is at most a guess.
    states: Floats
    status: Ints
    #: For a cycle, a number of generations after which it repeats. It need not be the least.
    periods: Ints


class Goal(NamedTuple):
    """An orbit arrives when it is within `tolerance` of one of the states `targets[:, row]`."""

    targets: Floats
    tolerance: float
    #: The most generations to wait.
    patience: int


class Kernel(ABC):
    """Each kind of state has a kernel. With two grammars, its paths keep only the first share."""

    @property
    @abstractmethod
    def cost(self) -> float:
        """About how many microseconds one of many steps takes."""

    @abstractmethod
    def step(self, at: Ints, states: Floats) -> Floats:
        """The next generation."""

    @abstractmethod
    def slopes(self, at: Ints, states: Floats) -> Floats:
        """The derivative of the map at each state, as `numeric.slope` gives it."""

    def orbits(self, at: Ints, states: Floats, exact: Starts, count: int) -> tuple[Floats, Mask]:
        """Generations 0 to `count` along a first axis, and the orbits that rounding has decided."""
        return self.ends(at, states, exact, count, count + 1)

    @classmethod
    @abstractmethod
    def scheduled(
        cls, stages: Sequence[Sequence[tuple[Self, Ints, Ints]]], states: Floats, exact: Starts
    ) -> tuple[Floats, Mask]:
        """As `orbits`, where the map changes with each generation. Each generation has a *stage*,
        which lists kernels with the rows that they serve and the `at` of those rows."""

    @abstractmethod
    def ends(
        self, at: Ints, states: Floats, exact: Starts, count: int, kept: int
    ) -> tuple[Floats, Mask]:
        """As `orbits`, for a large grid: only the last `kept` generations are held."""

    @abstractmethod
    def limits(self, at: Ints, states: Floats, exact: Starts) -> Fates:
        """Where each orbit ends up."""

    @abstractmethod
    def fixed_points(self, at: Ints) -> Found:
        """The fixed points of each of these maps."""

    def first_step(self, at: Ints, states: Floats, exact: Starts) -> Floats:
        """As `step`, for any number of states that the user gave."""
        return step_rows(self.step, at, states)

    def keeps_order(self, at: Ints) -> Mask:
        """Which of these maps are of one share, and known never to fall."""
        return np.zeros(len(at), bool)

    def stepper(self, rows: int, generations: int) -> Stepper:
        """The quickest way to follow about so many orbits for so many generations."""
        return Stepper(self.step)

    def arrivals(self, at: Ints, states: Floats, exact: Starts, goal: Goal) -> Ints:
        """The generation in which each orbit arrives at its goal, or -1 if that is too late."""
        targets, tolerance, patience = goal
        arrivals, going, now = np.full(len(at), -1), np.arange(len(at)), 0
        while len(going) and now <= patience:
            stride = min(max(8, now), max(8, (1 << 20) // states.size), patience + 1 - now)
            stepper = self.stepper(len(going), stride)
            path = stepper.trace(at[going], states, stride - 1)
            gaps = (np.abs(path - target[going, : path.shape[2]]).max(axis=2) for target in targets)
            near = np.any([gap <= tolerance for gap in gaps], axis=0)
            done = near.any(axis=0)
            arrivals[going[done]] = now + near.argmax(axis=0)[done]
            going, now = going[~done], now + stride
            # A trace that keeps every share need not be walked a second time.
            last, steps = (path[-1], 1) if stepper.width is None else (states, stride)
            states = stepper.advance(at[going], last[~done], steps)
        return arrivals
