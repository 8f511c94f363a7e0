"""Communities in contact: x[j] becomes (1 - t)·x[j] + t·F[j](Σ contact[j][k]·teaching(x[k]))."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from numeric.agents import Learners
from numeric.curves.tally import Jump
from numeric.kernel import Kernel
from numeric.line.kernel import LineKernel
from numeric.programs import Inputs, Program, run_exactly
from numeric.protocols import Floats, Ints, Mask
from numeric.several.kernel import Several
from numeric.simplex.kernel import SimplexKernel, by_point

#: Up to this many communities, contact is a full matrix.
_FEW = 24
#: The steps of single communities that repay loading the compiler.
_WORTH_COMPILING = 200_000
#: The least fitness of a grammar among its own, as a share of the greatest, in a compiled orbit.
_LEAST_FIT = 1e-3
#: Fewer links than this are quicker one by one than as a run.
_SHORTEST_RUN = 48
#: The most generations over which an error is followed, to show that it dies away.
_MEMORY = 20_000


class Member(NamedTuple):
    """These communities have the same learner. Its kernel knows our point i as `at[i]`."""

    communities: Ints
    kernel: Kernel
    at: Ints
    learners: Learners | None


@dataclass(frozen=True, eq=False)
class Links:
    """Community j hears `sources[i]`, for i from `ends[j]` up to `ends[j + 1]`. `places[i]` is
    the number of the setting that says how much."""

    ends: Ints
    sources: Ints
    places: Ints

    @cached_property
    def hearers(self) -> Ints:
        """The community that listens on each link."""
        return np.arange(len(self.ends) - 1).repeat(np.diff(self.ends))

    @cached_property
    def apart(self) -> tuple[tuple[Any, ...], Ints, Ints | None, Ints]:
        """The links to other communities, as the compiled loop takes them, and their places.

        Then come for each community the one place of all those links, if every community has such
        a one, and the place of its link to itself. The place of no link is -1.
        """
        count, is_own = len(self.ends) - 1, self.sources == self.hearers
        others, (shared, own) = np.flatnonzero(~is_own), np.full((2, count), -1)
        hearers = self.hearers[others]
        shared[hearers], own[self.sources[is_own]] = self.places[others], self.places[is_own]
        is_even = np.array_equal(shared[hearers], self.places[others])
        runs, is_run = _runs(hearers, self.sources[others], _SHORTEST_RUN if is_even else count + 1)
        others, hearers = others[~is_run], hearers[~is_run]
        lengths = np.bincount(hearers, minlength=count)
        order = np.argsort(lengths, kind="stable")[(lengths == 0).sum() :].astype(np.uint32)
        ends = np.append(0, lengths[order].cumsum()).astype(np.uint64)
        others = others[np.argsort(lengths[hearers], kind="stable")]
        links = runs, order, ends, self.sources[others].astype(np.uint32)
        return links, self.places[others], shared if is_even else None, own


def _runs(hearers: Ints, sources: Ints, shortest: int) -> tuple[Ints, Mask]:
    """The long *runs* of links, in which consecutive communities hear consecutive ones, as on a
    ring or a lattice. Each is its first hearer, its first source and its length. The longest
    are first. Then comes whether each link is in one."""
    keys = (sources - hearers) * (hearers.max(initial=0) + 2) + hearers
    order = np.argsort(keys)
    firsts = np.flatnonzero(np.diff(keys[order], prepend=keys[order[:1]]) != 1)
    lengths, is_run = np.diff(firsts, append=len(keys)), np.empty(len(keys), bool)
    is_run[order] = (lengths >= shortest).repeat(lengths)
    runs = np.column_stack([hearers[order[firsts]], sources[order[firsts]], lengths])
    return runs[np.argsort(-lengths, kind="stable")[: (lengths >= shortest).sum()]], is_run


@dataclass(frozen=True)
class Communities(Several):
    """A *setting* is a number of the population itself, and its *place* is its number."""

    parts: int
    grammars: int
    members: Sequence[Member]
    links: Links
    #: The places of t and 1 - t.
    turnover: Ints
    #: The places of the weights among the settings: none, a row, or a payoff matrix.
    fitness: Ints
    settings: Sequence[Program]
    inputs: Inputs
    _matrices: dict[int, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def table(self) -> Floats:
        """The settings at [point, place]."""
        return np.column_stack([self.inputs.run(program) for program in self.settings])

    @cached_property
    def renewal(self) -> Floats:
        """t and 1 - t at each point."""
        return self.table[:, self.turnover]

    @property
    def cost(self) -> float:
        learning = sum(len(m.communities) * (0.2 + m.kernel.cost) for m in self.members)
        return learning + len(self.links.sources) / 500

    @property
    def degree(self) -> int:
        return max(_degree(member.kernel, int(member.at[0])) for member in self.members)

    @property
    def is_stepped(self) -> bool:
        return all(_jump(member.kernel) is not None for member in self.members)

    def step(self, at: Ints, states: Floats) -> Floats:
        shares = states.reshape(len(at), self.parts, self.grammars)
        after = self.learned(at, shares)
        if self.renewal[:, 1].any():
            renewed, kept = self.renewal[at].T[:, :, None, None]
            after = kept * shares + renewed * after
        return after.reshape(states.shape)

    def learned(self, at: Ints, shares: Floats) -> Floats:
        """The shares among new speakers. Like `shares`, they are at [row, community, grammar]."""
        heard, after = self._heard(at, self.teaching(at, shares)), np.empty(shares.shape)
        for communities, kernel, own, _ in self.members:
            flat = heard[:, communities].reshape(-1, self.grammars)
            image = kernel.step(own[at].repeat(len(communities)), flat)
            after[:, communities] = image.reshape(len(at), len(communities), self.grammars)
        return after

    def teaching(self, at: Ints, shares: Floats) -> Floats:
        """The shares among teachers."""
        if not self.fitness.size:
            return shares
        weighted = shares * self._weights(at, shares)
        return np.asarray(weighted / weighted.sum(axis=2, keepdims=True))

    def matrix(self, point: int) -> Any:
        """The contact at one point, as a sparse matrix."""
        from scipy.sparse import csr_array

        if (matrix := self._matrices.get(point)) is None:
            chances = self.table[point, self.links.places]
            matrix = csr_array((chances, self.links.sources, self.links.ends), (self.parts,) * 2)
            self._matrices.clear()
            self._matrices[point] = matrix
        return matrix

    @np.errstate(invalid="ignore")  # An infinite slope leaves the Jacobian undefined.
    def jacobians(self, at: Ints, states: Floats) -> Floats:
        learning, teaching = self._slopes(at, states)
        full = np.einsum("rjgu,rjk,rkuh->rjgkh", learning, self._full(at), teaching, optimize=True)
        renewed, kept = self.renewal[at].T[:, :, None, None]
        return np.asarray(
            renewed * full.reshape(*states.shape, self.size) + kept * np.eye(self.size)
        )

    def learnable(self, point: int, spoken: Mask) -> Mask:
        at, shares = np.array([point]), spoken.reshape(1, self.parts, -1).astype(float)
        heard = self._heard(at, np.sign(self.teaching(at, shares)))[0] > 0
        after = np.empty(heard.shape, bool)
        for communities, kernel, own, _ in self.members:
            after[communities] = _successors(kernel, int(own[point]), heard[communities])
        return np.asarray(after.ravel() | spoken & (self.renewal[point, 1] > 0))

    def echo(self, point: int, state: Sequence[Fraction]) -> Sequence[Hashable]:
        given = self.inputs.exact(point)
        table = np.array([run_exactly(program, given) for program in self.settings], object)
        shares = np.array(state, object).reshape(self.parts, -1)
        if self.fitness.size:
            weights = table[self.fitness]
            shares = shares * (weights if weights.ndim == 1 else shares @ weights.T)
            shares = shares / shares.sum(axis=1, keepdims=True)
        links = self.links
        heard = np.add.reduceat(table[links.places, None] * shares[links.sources], links.ends[:-1])
        marks: list[list[Hashable]] = [[] for _ in heard]
        for number, (communities, kernel, own, _) in enumerate(self.members):
            for j in communities:
                cells = _cells(kernel, int(own[point]), heard[j])
                marks[j] = [(number, *heard[j], cell) for cell in cells]
        return [mark for row in marks for mark in row]

    def seeds(self, point: int) -> list[Floats]:
        """Communities that hardly mix are each near a fixed point of their own learner."""
        seeds = super().seeds(point)
        for communities, kernel, own, _ in self.members:
            if (jump := _jump(kernel)) is not None:
                found = np.unique(jump.levels[own[point]], axis=0)
            elif self.fitness.size or len(found := kernel.fixed_points(own[[point]]).states) < 2:
                continue
            for j in communities:
                seeds[j] = found
        return seeds

    @np.errstate(invalid="ignore")
    def attracted(self, point: int, states: Floats, spoken: Mask) -> Mask:
        """The sizes of the slopes bound how an error spreads, and so how far errors can add up."""
        at, shape = np.full(len(states), point), (len(states), self.parts, self.grammars, 1)
        residue: Floats = np.abs(self.step(at, states) - states).max(axis=1)
        if not (near := residue < 1e-12).any():
            return np.asarray(near)
        shares, inside = states.reshape(shape), spoken.reshape(shape)
        # The largest share of a community takes up the changes of the others.
        is_largest = shares.argmax(axis=2, keepdims=True) == np.arange(self.grammars)[:, None]
        learning, teaching = self._slopes(at, states)
        learning = np.abs(learning - learning @ is_largest) * (inside & ~is_largest)
        teaching = np.abs(teaching - teaching @ is_largest)
        renewed, kept = self.renewal[point]
        error, total = 1.0 * (inside & ~is_largest), np.zeros(len(states))
        largest = np.ones(len(states))
        for _ in range(_MEMORY):
            total += largest
            if not ((largest > 0.5) & (total < _MEMORY) & near).any():
                break
            heard = self._heard(at, (teaching @ error)[..., 0])[..., None]
            error = (kept * error + renewed * learning @ heard).clip(max=_MEMORY)
            largest = error.max(axis=(1, 2, 3))
        return np.asarray(near & (largest <= 0.5) & (2 * total * (residue + 1e-15) < 1e-10))

    def traced_quickly(self, point: int, state: Floats, count: int, path: Floats) -> bool:
        (_, learner, at, _), *others = self.members
        if others or not isinstance(learner, LineKernel):
            return False
        payoffs = self.table[point, self.fitness]
        payoffs = (payoffs if payoffs.ndim == 2 else payoffs.repeat(2)).ravel()
        payoffs = payoffs / payoffs.max(initial=0)
        if (payoffs[::3] < _LEAST_FIT).any():
            return False
        if self.parts <= _FEW or self.parts * count < _WORTH_COMPILING:
            return False
        curve = learner.curve.for_work(self.parts * count)
        if curve.draws is None or (loop := curve.loop()) is None:
            return False
        from numeric.several.compiled import BINS, spread

        x = np.linspace(0, 1, BINS + 1)
        slopes = np.pad(np.abs(curve.slope(np.full(len(x), at[point]), x, 1 - x)), 1, "edge")
        steepest = 1.01 * np.maximum.reduce([slopes[:-2], slopes[1:-1], slopes[2:]])
        links, places, shared, own = self.links.apart
        table, rows = np.append(self.table[point], 0), np.ones((2, self.parts))
        rows[0], rows[1] = table[own], 1 if shared is None else table[shared]
        links = *links, table[places] if shared is None else table[:0]
        path[0], later = state[::2], path[max(len(path) - count, 0) :]
        line = loop.table[at[point]]
        if not loop.switches:  # A factor of u + v, which is 1, adds a coefficient.
            terms = line[4::2]
            line = np.append(line[:4], reduce(np.convolve, [[1, 1]] * (-len(terms) % 8), terms))
        learning = line, loop.switches, steepest, payoffs
        packed = np.ascontiguousarray(later)
        orbit = state[::2].copy(), count - len(later), packed
        given: Any = *learning, links, rows, *self.renewal[point], *orbit
        run: Any = spread
        is_done = any(run(*given, is_close) for is_close in (False, True))
        if packed is not later:
            later[:] = packed
        return is_done

    def _weights(self, at: Ints, shares: Floats) -> Floats:
        weights = self.table[:, self.fitness][at]
        return np.asarray(weights[:, None] if self.fitness.ndim == 1 else shares @ weights.mT)

    def _full(self, at: Ints) -> Floats:
        links, full = self.links, np.zeros((len(at), self.parts, self.parts))
        full[:, links.hearers, links.sources] = self.table[at][:, links.places]
        return full

    def _heard(self, at: Ints, taught: Floats) -> Floats:
        if self.parts <= _FEW:
            is_one = len(at) and (at == at[0]).all()
            return np.asarray(self._full(at[:1] if is_one else at) @ taught)
        heard = np.empty(taught.shape)
        for point, rows in by_point(at):
            mixed = self.matrix(point) @ taught[rows].swapaxes(0, 1).reshape(self.parts, -1)
            heard[rows] = mixed.reshape(self.parts, len(rows), -1).swapaxes(0, 1)
        return heard

    def _slopes(self, at: Ints, states: Floats) -> tuple[Floats, Floats]:
        """The Jacobians of each community's learner and of its teaching."""
        g = self.grammars
        shares = states.reshape(len(at), self.parts, g)
        taught = self.teaching(at, shares)
        heard, learning = self._heard(at, taught), np.zeros((*shares.shape, g))
        for communities, kernel, own, _ in self.members:
            flat = heard[:, communities].reshape(-1, g)
            slopes = kernel.slopes(own[at].repeat(len(communities)), flat)
            if slopes.ndim == 1:
                slopes = slopes[:, None, None] * np.array([[1, 0], [-1, 0]])
            learning[:, communities] = slopes.reshape(len(at), len(communities), g, g)
        if not self.fitness.size:
            return learning, np.broadcast_to(np.eye(g), learning.shape)
        weights = self._weights(at, shares)
        change = weights[..., None] * np.eye(g)
        if self.fitness.ndim == 2:
            change = change + shares[..., None] * self.table[:, self.fitness][at, None]
        change = change - taught[..., None] * change.sum(axis=2, keepdims=True)
        return learning, change / (shares * weights).sum(axis=2)[..., None, None]


def _jump(kernel: Kernel) -> Jump | None:
    """The learner's map, if it has only a few values."""
    curve = getattr(kernel, "curve", None)
    return curve if isinstance(curve, Jump) else None


def _degree(kernel: Any, point: int) -> int:
    if not isinstance(kernel, LineKernel):
        return int(kernel.at(point).map.degree)
    if _jump(kernel):  # An orbit must be very near a fixed point before no jump can lie between.
        return 10**9
    # A typed map has no draws, and at K=inf an online learner's map is as gentle as a typed one.
    return int(draws) if (draws := kernel.curve.draws) and draws < np.inf else 100


def _successors(kernel: Any, point: int, heard: Mask) -> Mask:
    if not isinstance(kernel, LineKernel):
        return np.asarray(kernel.at(point).map.successors(heard))
    curve, after = kernel.curve, np.ones(heard.shape, bool)
    for end in (0, 1):
        if (is_pure := ~heard[:, end]).any():
            after[is_pure, end] = curve.leaks(np.array([point]), end)[0]
            # A typed map may take one end exactly to the other.
            if curve.draws is None and curve.image(point, Fraction(end)) == 1 - end:
                after[is_pure, 1 - end] = False
    return after


def _cells(kernel: Any, point: int, heard: Any) -> Sequence[Hashable]:
    """A mark for each grammar, shared by those that this learner is equally likely to learn."""
    if isinstance(kernel, Several):
        return kernel.echo(point, heard)
    if isinstance(kernel, SimplexKernel):
        return list(kernel.at(point).cells(heard.astype(float)[None])[0])
    half = Fraction(1, 2)
    return (0, 0) if heard[0] == half and kernel.curve.image(point, half) == half else (0, 1)
