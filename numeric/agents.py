"""Real agents, each of which draws its teachers, hears their utterances and runs the learner.

Nothing here knows the map, so agents are an independent check of it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numeric.curves.rules import Rule
from numeric.errors import LimitError
from numeric.iteration import blocks
from numeric.protocols import Floats, Ints, Mask

#: The most utterances that one agent can hear, and that one call can simulate.
MAX_K, MAX_UTTERANCES = 10**7, 10**12
#: Up to this many outcomes, comparing with each boundary beats a binary search.
_FEW = 12


def check_utterances(K: int, agents: int) -> None:
    if K > MAX_K or K * agents > MAX_UTTERANCES:
        raise LimitError(
            f"{agents:,} agents with K={K} are past the limits of K={MAX_K:,} and "
            f"{MAX_UTTERANCES:.0e} utterances in all. Use fewer agents, or a smaller K."
        )


def draw(chances: Floats, rows: Ints, uniform: Floats) -> Ints:
    """For each uniform number, an outcome from the row of `chances` that `rows` names."""
    bounds = np.cumsum(chances, axis=1)
    bounds /= bounds[:, -1:]
    if bounds.shape[1] > _FEW:
        flat = (bounds + np.arange(len(bounds))[:, None]).ravel()
        # Rounding in the sum must not carry a draw into the next row.
        position = np.minimum(uniform + rows, np.nextafter(rows + 1.0, 0))
        return np.asarray(np.searchsorted(flat, position, side="right") - rows * bounds.shape[1])
    outcome = np.zeros(uniform.shape, np.uint8)
    for bound in bounds.T[:-1]:
        outcome += (uniform >= (bound[0] if len(bound) == 1 else bound.take(rows))).view(np.uint8)
    return outcome


def look_up(table: Ints, index: Ints) -> Ints:
    """`table[index]`. NumPy compares bytes much faster than it indexes by them."""
    if len(table) > _FEW or table.max() > 255:
        return table.take(index)
    values = np.zeros(index.shape, np.uint8)
    for place in np.flatnonzero(table).tolist():
        values += (index == place).view(np.uint8) * np.uint8(table[place])
    return values


@dataclass(frozen=True)
class Learners(ABC):
    """These are the real learners at a list of parameter points."""

    #: For a point, the chance that each grammar (row) emits each utterance type (column).
    emissions: Callable[[int], Floats]
    K: int
    #: None where every utterance has a fresh teacher.
    teachers: int | None

    @abstractmethod
    def learn(self, point: int, heard: Ints, rng: np.random.Generator) -> Ints:
        """The grammar that each agent settles on. `heard[k, i]` is agent i's k-th utterance."""

    def hear(self, point: int, shares: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
        """The utterances of agents whose teachers are drawn from these `rows` of `shares`. There
        is a row for each agent, or one at [teacher, agent]."""
        emissions, K, agents = self.emissions(point), self.K, rows.shape[-1]
        grammar, kind = np.nonzero(emissions)
        if self.teachers is None and len(kind) <= _FEW:
            # One draw picks both the speaker and what it says.
            pairs = shares[:, grammar] * emissions[grammar, kind]
            return look_up(kind, draw(pairs, rows, rng.random((K, agents))))
        count = self.teachers or K
        teachers = draw(shares, rows, rng.random((count, agents))).astype(np.intp)[:, None]
        return draw(emissions, teachers, rng.random((count, K // count, agents))).reshape(K, -1)


@dataclass(frozen=True)
class TallyAgents(Learners):
    """These agents add up what they hear, and apply the rule to that total."""

    #: How many places each utterance type moves the tally.
    steps: Ints
    rule: Rule

    def learn(self, point: int, heard: Ints, rng: np.random.Generator) -> Ints:
        kind = np.min_scalar_type(self.K * int(self.steps.max()))
        places = look_up(self.steps, heard).sum(axis=0, dtype=kind).astype(int)
        return (rng.random(len(places)) >= self.rule.chances(np.asarray(point), places)[0]) * 1


@dataclass(frozen=True)
class OnlineAgents(Learners):
    """These agents start from a guess, and may change state after each utterance."""

    guess: Callable[[int], Floats]
    #: For a point, the chances at [utterance type, from, to].
    moves: Callable[[int], Floats]
    speaks: Ints

    def learn(self, point: int, heard: Ints, rng: np.random.Generator) -> Ints:
        agents: int = heard.shape[1]
        states = len(self.speaks)
        moves = self.moves(point).reshape(-1, states)
        is_certain, target = bool(np.isin(moves, (0, 1)).all()), moves.argmax(axis=1)
        state = draw(self.guess(point)[None], np.zeros(agents, int), rng.random(agents))
        for offset in heard.astype(np.uint8 if len(moves) <= _FEW else int) * states:
            case = offset + state
            state = look_up(target, case) if is_certain else draw(moves, case, rng.random(agents))
        return self.speaks.take(state)


@dataclass(frozen=True)
class CountAgents(Learners):
    """These agents count the utterances of each type, and choose a grammar by those counts."""

    #: For a point, the rule that takes rows of counts to the chance of each grammar.
    rule: Callable[[int], Callable[[Floats], Floats]]

    def learn(self, point: int, heard: Ints, rng: np.random.Generator) -> Ints:
        (grammars, types), rule, chosen = self.emissions(point).shape, self.rule(point), []
        for block in blocks(heard.shape[1], grammars + types):
            agents = np.arange(heard[:, block].shape[1])
            cells = (heard[:, block] + types * agents).ravel()
            counts = np.bincount(cells, minlength=types * len(agents)).reshape(-1, types)
            chosen.append(draw(rule(counts.astype(float)), agents, rng.random(len(agents))))
        return np.concatenate(chosen)


@dataclass(frozen=True)
class TriggerAgents(Learners):
    """An agent that cannot parse an utterance tries another grammar, which a greedy one keeps only
    if it parses. The first guess is uniform."""

    #: Gives who parses what at [grammar, type], and the chance of each proposal at [from, to].
    tables: Callable[[], tuple[Mask, Floats]]
    greedy: bool

    def learn(self, point: int, heard: Ints, rng: np.random.Generator) -> Ints:
        parses, proposals = self.tables()
        held: Ints = (rng.random(len(heard[0])) * len(parses)).astype(np.intp)
        for utterance in heard:
            failing = np.flatnonzero(~parses[held, utterance])
            present, rows = np.unique(held[failing], return_inverse=True)
            tried = draw(proposals[present], rows, rng.random(len(failing)))
            kept = parses[tried, utterance[failing]] | (not self.greedy)
            held[failing[kept]] = tried[kept]
        return held
