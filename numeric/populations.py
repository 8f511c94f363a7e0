"""`simulate`: finite populations, in which every speaker of a generation is a new learner."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import SeedSequence

from numeric.agents import Learners, check_utterances
from numeric.errors import InputError, LimitError, NotApplicable, read_count
from numeric.family import Family, Lowerable, Piece, check_size, checked
from numeric.iteration import step_rows
from numeric.orbits import planned
from numeric.parallel import Workers
from numeric.protocols import Floats, Ints
from numeric.results import Simulation
from numeric.shares import StateLayout

if TYPE_CHECKING:
    from numeric.several.communities import Communities

#: NumPy 2.0 rounds 1 - p in a binomial draw, which biases rare grammars in larger populations.
MAX_SIZE, MAX_REPLICATES = 10**12, 10**8
#: The utterances that are drawn at once, and that one random stream serves.
_BATCH, _STREAM = 1 << 18, 1 << 23
#: The replicates that are drawn from the map side by side.
_SIDE_BY_SIDE = 1 << 12
#: Up to this size, the map is tabulated at every count of speakers.
_TABULATED = 1 << 12
#: NumPy draws without replacement only from fewer than this.
_MAX_RENEWED = 10**9


def simulate(
    model: Lowerable,
    /,
    start: Any,
    generations: int | None = None,
    *,
    size: int | None = None,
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

    Communities divide the speakers in proportion to their `sizes`. Without `size`, those are the
    numbers of speakers themselves.

    >>> from analytic import Cue
    >>> simulate(Cue(p=1, threshold=0.5, K=5), 1, 3, size=10, agents=True).values.tolist()
    [[1.0, 1.0, 1.0, 1.0]]
    """
    layout = checked(model).layout
    sizes = _sizes(layout, size)
    size = int(sizes.sum() if layout.communities else sizes[0])
    replicates = read_count("replicates", replicates, 1, MAX_REPLICATES)
    seed = read_seed(seed)
    count, family, _ = planned(model, generations, schedule, {})
    state = layout.require(layout.read(start))
    if state.ndim != 1:
        raise InputError("a simulation has one start. Give one state, and ask for replicates.")
    check_size(replicates, count + 1, *layout.tail)
    block, K = max(1, _SIDE_BY_SIDE // len(sizes)), 0
    if agents:
        K = max((each.K for piece in family.pieces for each in learners_in(piece)), default=1)
        check_utterances(K, size * replicates * count)
        block = max(1, _BATCH // (size * K))
    firsts = range(0, replicates, block)
    crew = Workers(workers, scheduler, progress)
    job = _Job(family, state, count, sizes, agents, bool(schedule))
    within = Workers(1, progress=False)
    if size * K > 2 * _STREAM and len(firsts) < 64:
        # Each generation is itself enough work to share out.
        crew, within = Workers(1, progress=progress), replace(crew, progress=False)
    tasks = (
        partial(job.run, min(block, replicates - first), SeedSequence(seed, spawn_key=(i,)), within)
        for i, first in enumerate(firsts)
    )
    runs = crew.run(tasks, len(firsts), "populations")
    values = np.empty((replicates, count + 1, *layout.tail))
    for run, first in zip(runs, firsts, strict=True):
        values[first : first + block] = run
    axes = {"replicate": np.arange(replicates)[:, None], "generation": np.arange(count + 1)}
    status = np.zeros(values.shape[:2], np.int8)
    labels: dict[str, Any] = layout.labels | {"sizes": sizes if layout.communities else None}
    return Simulation(
        str(model), layout.grammars, axes, values, status, size, seed, bool(agents), **labels
    )


def _sizes(layout: StateLayout, size: int | None) -> Ints:
    """The speakers of each part. What is left over goes to the largest remainders."""
    weights = layout.sizes or [Fraction(1)] * (len(layout.communities) or 1)
    if size is None and not (layout.sizes and all(w.denominator == 1 for w in weights)):
        raise InputError("a simulation needs a size. Give the number of speakers, such as 100.")
    size = read_count("size", int(sum(weights)) if size is None else size, 1, MAX_SIZE)
    if not layout.communities:
        return np.full(len(layout.variables) or 1, size)
    unit = Fraction(size, sum(weights))
    sizes, remainders = np.array([divmod(weight * unit, 1) for weight in weights], float).T
    sizes[np.argsort(-remainders, kind="stable")[: size - int(sizes.sum())]] += 1
    if not sizes.all():
        least = math.ceil(sum(weights) / min(weights))
        raise InputError(
            f"size={size} leaves the community {layout.communities[sizes.argmin()]!r} with no "
            f"speaker. It counts all communities together, so use {least:,} or more."
        )
    return np.asarray(sizes, int)


def read_seed(seed: int | None) -> int:
    """The user's seed, or a fresh one that is short enough to type."""
    if seed is None:
        return int(np.random.default_rng().integers(1 << 48))
    return read_count("seed", seed, 0, 1 << 256)


def piece_of(family: Family, point: int) -> tuple[Piece, int]:
    """The piece at a point of the family, and its own name for that point."""
    owner, at = family.directory
    return family.pieces[owner[point]], int(at[point])


def learners_in(piece: Piece) -> list[Learners]:
    """The real learners, of each kind that the communities have."""
    given = [m.learners for m in piece.people.members] if piece.people else [piece.learners]
    if len(learners := [each for each in given if each is not None]) < len(given):
        raise NotApplicable(
            "a run with real agents",
            "they need a learner and a finite K",
            "a model with both, or leave the agents out",
        )
    return learners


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
        grammars = learners.learn(point, learners.hear(point, own, index, rng), rng)
        counts += np.bincount(rows * shares.shape[1] + grammars, minlength=shares.size)
    return counts.reshape(shares.shape)


@dataclass(frozen=True)
class _Job:
    """A job runs replicates of one population side by side, from one random stream."""

    family: Family
    start: Floats
    generations: int
    #: The speakers in each part of a state.
    sizes: Ints
    agents: bool
    #: Whether each generation has a point of the family to itself.
    scheduled: bool

    def run(self, replicates: int, stream: SeedSequence, crew: Workers) -> Floats:
        """Counts of speakers are at [replicate, part, grammar]."""
        rng, layout, size = np.random.default_rng(stream), self.family.layout, int(self.sizes[0])
        path = np.empty((replicates, self.generations + 1, *layout.tail))
        counts, table = self._founders(replicates, rng), self._table(replicates)
        path[:, 0] = layout.shown(self._shares(counts))
        for generation in range(self.generations):
            piece, at = piece_of(self.family, generation * self.scheduled)
            if piece.people is not None:
                counts = _renewed(piece.people, at, counts, self.agents, rng)
            elif self.agents:
                (learners,) = learners_in(piece)
                counts = census(learners, at, self._shares(counts), size, stream, crew)[:, None]
            else:
                chances = self._map(piece, at, counts) if table is None else table[counts[:, 0, 0]]
                counts = rng.multinomial(size, chances)
            path[:, generation + 1] = layout.shown(self._shares(counts))
        return path

    def _shares(self, counts: Ints) -> Floats:
        return np.asarray(counts / self.sizes[:, None]).reshape(len(counts), -1)

    def _founders(self, replicates: int, rng: np.random.Generator) -> Ints:
        """One random offset rounds all the running totals, which keeps both sum and means."""
        sizes = self.sizes[:, None]
        ends = np.cumsum(self.family.layout.split(self.start), axis=1) * sizes
        rounding = 2e-16 * ends.shape[1] * sizes
        ends = np.where(np.abs(ends - np.rint(ends)) < rounding, np.rint(ends), ends)
        whole = np.floor(ends).astype(int) + (rng.random((replicates, len(sizes), 1)) < ends % 1)
        whole[..., -1] = self.sizes
        return np.asarray(np.diff(np.minimum(whole, sizes), axis=2, prepend=0))

    def _table(self, replicates: int) -> Floats | None:
        size = int(self.sizes[0])
        worth = size <= min(_TABULATED, self.generations * replicates)
        if self.agents or self.scheduled or len(self.start) > 2 or not worth:
            return None
        first = np.arange(size + 1)
        return self._map(*piece_of(self.family, 0), np.column_stack([first, size - first])[:, None])

    def _map(self, piece: Piece, at: int, counts: Ints) -> Floats:
        after = step_rows(piece.kernel.step, np.full(len(counts), at), self._shares(counts))
        chances = after.reshape(counts.shape)
        return np.asarray(chances / chances.sum(axis=2, keepdims=True))


def _renewed(
    people: "Communities", point: int, counts: Ints, agents: bool, rng: np.random.Generator
) -> Ints:
    """One generation of communities, whose `counts` are at [replicate, community, grammar].

    Speakers chosen at random make way for learners, who hear the communities as they were. Where
    the turnover is no whole number of speakers, it is rounded at random, without bias.
    """
    sizes, turnover = counts.sum(axis=2), people.renewal[point, 0]
    shares, born, stay = counts / sizes[..., None], sizes, 0 * counts
    if turnover < 1:
        if sizes.max() >= _MAX_RENEWED:
            raise LimitError(
                f"a community of {sizes.max():,} is past the limit of {_MAX_RENEWED - 1:,} for "
                "one with turnover. Use a smaller size."
            )
        born = np.floor(turnover * sizes + rng.random(sizes.shape)).astype(int).clip(max=sizes)
        wanted, others = sizes - born, sizes
        for g in range(people.grammars):
            others = others - counts[..., g]
            stay[..., g] = rng.hypergeometric(counts[..., g], others, wanted)
            wanted = wanted - stay[..., g]
    if agents:
        return stay + raised(people, point, shares, born, rng)
    chances = people.learned(np.full(len(counts), point), shares)
    return np.asarray(stay + rng.multinomial(born, chances / chances.sum(axis=2, keepdims=True)))


def raised(
    people: "Communities", point: int, shares: Floats, born: Ints, rng: np.random.Generator
) -> Ints:
    """The grammars of `born[replicate, community]` real agents. For each teacher, an agent draws a
    community by contact, and then one of its speakers by fitness."""
    _, parts, grammars = shares.shape
    ends, sources, places = people.links.ends, people.links.sources, people.links.places
    bounds = np.concatenate([[0], people.table[point, places].cumsum()])
    weights = people.table[point, people.fitness] if people.fitness.size else np.ones(grammars)
    appeal = (shares * (weights if weights.ndim == 1 else shares @ weights.T)).reshape(-1, grammars)
    counts = np.zeros(shares.size, int)
    for communities, _, at, learners in people.members:
        assert learners is not None
        K, teachers, own = learners.K, learners.teachers or learners.K, int(at[point])
        lasts, batch = born[:, communities].cumsum(), max(1, _BATCH // K, len(appeal) // K)
        for first in range(0, lasts[-1], batch):
            homes = np.searchsorted(lasts, np.arange(first, min(first + batch, lasts[-1])), "right")
            offset, home = homes // len(communities) * parts, communities[homes % len(communities)]
            low, high = bounds[ends[home]], bounds[ends[home + 1]]
            spot = low + (high - low) * rng.random((teachers, len(home)))
            link = np.searchsorted(bounds, np.minimum(spot, np.nextafter(high, 0)), "right") - 1
            learned = learners.learn(
                own, learners.hear(own, appeal, offset + sources[link], rng), rng
            )
            counts += np.bincount((offset + home) * grammars + learned, minlength=shares.size)
    return counts.reshape(shares.shape)
