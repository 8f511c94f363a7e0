"""`simulate`: finite populations, in which every speaker of a generation is a new learner."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import SeedSequence

from numeric.agents import check_utterances, hear
from numeric.errors import InputError, NotApplicable
from numeric.family import Family, Lowerable, check_size
from numeric.iteration import step_rows
from numeric.orbits import planned
from numeric.parallel import Workers
from numeric.protocols import Floats, Ints, Learners
from numeric.results import Simulation
from numeric.shares import read_count, read_states, require_states, shown

#: NumPy 2.0 rounds 1 - p in a binomial draw, which biases rare grammars in larger populations.
MAX_SIZE, MAX_REPLICATES = 10**12, 10**8
#: The utterances that are drawn at once, and that one random stream serves.
_BATCH, _STREAM = 1 << 18, 1 << 23
#: The replicates that are drawn from the map side by side.
_SIDE_BY_SIDE = 1 << 12
#: Up to this size, the map is tabulated at every count of speakers.
_TABULATED = 1 << 12


def simulate(
    model: Lowerable,
    /,
    start: Any,
    generations: int | None = None,
    *,
    size: int,
    replicates: int = 1,
    seed: int | None = None,
    agents: bool = False,
    schedule: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Simulation:
    """Populations of `size` speakers, as shares in [replicate, generation].

    With `agents`, every learner hears utterances from the speakers before it. Otherwise grammars
    are drawn from the map, which has the same law. A start that is no whole number of speakers is
    rounded at random, without bias. A seed gives the same result with any number of workers.

    >>> from analytic import Cue
    >>> simulate(Cue(p=1, threshold=0.5, K=5), 1, 3, size=10, agents=True).values.tolist()
    [[1.0, 1.0, 1.0, 1.0]]
    """
    size = read_count("size", size, 1, MAX_SIZE)
    replicates = read_count("replicates", replicates, 1, MAX_REPLICATES)
    seed = read_seed(seed)
    count, family, _ = planned(model, generations, schedule, {})
    state = require_states(read_states(start, family.grammars))
    if state.ndim != 1:
        raise InputError("a simulation has one start. Give one state, and ask for replicates.")
    check_size(replicates, count + 1, len(state) - 1)
    block, K = _SIDE_BY_SIDE, 0
    if agents:
        K = max((learners_of(family, piece.points[0])[0].K for piece in family.pieces), default=1)
        check_utterances(K, size * replicates * count)
        block = max(1, _BATCH // (size * K))
    firsts = range(0, replicates, block)
    crew = Workers(workers, scheduler, progress)
    job = _Job(family, state, count, size, agents, bool(schedule))
    within = Workers(1, progress=False)
    if size * K > 2 * _STREAM and len(firsts) < 64:
        # Each generation is itself enough work to share out.
        crew, within = Workers(1, progress=progress), replace(crew, progress=False)
    tasks = (
        partial(job.run, min(block, replicates - first), SeedSequence(seed, spawn_key=(i,)), within)
        for i, first in enumerate(firsts)
    )
    runs = crew.run(tasks, len(firsts), "populations")
    values = np.empty((replicates, count + 1, *shown(state).shape))
    for run, first in zip(runs, firsts, strict=True):
        values[first : first + block] = run
    axes = {"replicate": np.arange(replicates)[:, None], "generation": np.arange(count + 1)}
    status = np.zeros(values.shape[:2], np.int8)
    return Simulation(str(model), family.grammars, axes, values, status, size, seed, bool(agents))


def read_seed(seed: int | None) -> int:
    """The user's seed, or a fresh one that is short enough to type."""
    if seed is None:
        return int(np.random.default_rng().integers(1 << 48))
    return read_count("seed", seed, 0, 1 << 256)


def learners_of(family: Family, point: int) -> tuple[Learners, int]:
    """The learners at a point of the family, and their own name for that point."""
    piece = next(piece for piece in family.pieces if point in piece.points)
    if piece.learners is None:
        raise NotApplicable(
            "a run with real agents",
            "they need a learner and a finite K",
            "a model with both, or leave the agents out",
        )
    return piece.learners, int(piece.at[piece.points == point][0])


def census(
    learners: Learners, point: int, shares: Floats, size: int, stream: SeedSequence, crew: Workers
) -> Ints:
    """How many of `size` real agents acquire each grammar, for each row of `shares`."""
    agents, each = len(shares) * size, max(1, _STREAM // learners.K)
    parts = [range(agents)[first : first + each] for first in range(0, agents, each)]
    run = partial(_raise, learners, point, shares, size)
    tasks = (partial(run, *each) for each in zip(parts, stream.spawn(len(parts)), strict=True))
    return np.asarray(sum(crew.run(tasks, len(parts), "agents")))


def _raise(
    learners: Learners, point: int, shares: Floats, size: int, agents: range, stream: SeedSequence
) -> Ints:
    rng = np.random.Generator(np.random.SFC64(stream))
    counts = np.zeros(shares.size, int)
    batch = max(1, min(4096, _STREAM // learners.K), _BATCH // learners.K)
    for first in agents[::batch]:
        rows = np.arange(first, min(first + batch, agents.stop)) // size
        # A batch within one population is quicker with that population alone.
        own, index = shares[rows[0] : rows[-1] + 1], rows - rows[0]
        grammars = learners.learn(point, hear(learners, point, own, index, rng), rng)
        counts += np.bincount(rows * shares.shape[1] + grammars, minlength=shares.size)
    return counts.reshape(shares.shape)


@dataclass(frozen=True)
class _Job:
    """A job runs replicates of one population side by side, from one random stream."""

    family: Family
    start: Floats
    generations: int
    size: int
    agents: bool
    #: Whether each generation has a point of the family to itself.
    scheduled: bool

    def run(self, replicates: int, stream: SeedSequence, crew: Workers) -> Floats:
        rng, size = np.random.default_rng(stream), self.size
        path = np.empty((replicates, self.generations + 1, *shown(self.start).shape))
        counts, table = self._founders(replicates, rng), self._table(replicates)
        path[:, 0] = shown(counts / size)
        for generation in range(self.generations):
            point = generation * self.scheduled
            if self.agents:
                counts = census(*learners_of(self.family, point), counts / size, size, stream, crew)
            else:
                chances = self._map(point, counts) if table is None else table[counts[:, 0]]
                counts = rng.multinomial(size, chances)
            path[:, generation + 1] = shown(counts / size)
        return path

    def _founders(self, replicates: int, rng: np.random.Generator) -> Ints:
        """One random offset rounds all the running totals, which keeps both sum and means."""
        ends = np.cumsum(self.start) * self.size
        rounding = 2e-16 * len(ends) * self.size
        ends = np.where(np.abs(ends - np.rint(ends)) < rounding, np.rint(ends), ends)
        whole = np.floor(ends).astype(int) + (rng.random((replicates, 1)) < ends % 1)
        whole[:, -1] = self.size
        return np.asarray(np.diff(whole.clip(max=self.size), axis=1, prepend=0))

    def _table(self, replicates: int) -> Floats | None:
        worth = self.size <= min(_TABULATED, self.generations * replicates)
        if self.agents or self.scheduled or len(self.start) > 2 or not worth:
            return None
        first = np.arange(self.size + 1)
        return self._map(0, np.column_stack([first, self.size - first]))

    def _map(self, point: int, counts: Ints) -> Floats:
        ((kernel, _, at),) = self.family.split(np.full(len(counts), point))
        chances = step_rows(kernel.step, at, counts / self.size)
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))
