"""Online learners of two grammars as `numeric` describes them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analytic.lowering.grid import ModelGrid
from analytic.lowering.referees import OnlineReferee
from analytic.lowering.tally import no_limit, require_steady
from analytic.models.expression import Expr, total
from analytic.models.learners import OnlineLearner
from analytic.models.model import Model
from numeric.agents import OnlineAgents
from numeric.curves.online import Automaton, Switching
from numeric.family import Piece
from numeric.line.kernel import LineKernel
from numeric.protocols import Ints


def lower_online(grid: ModelGrid[Model], learner: OnlineLearner) -> list[Piece]:
    model, speaks = grid.model, np.array(learner.speaks)
    has_two_states = sorted(learner.speaks) == [0, 1]
    if model.K == math.inf:
        require_steady(model)
        if not has_two_states:
            raise no_limit(model, "the learner has more states than grammars")
    emissions, guess, moves = map(grid.table, (model.emissions, learner.first_guess, learner.moves))
    rest = np.ones(grid.size, bool)

    def piece(points: Ints, kernel: Automaton | Switching) -> Piece:
        agents = None
        if isinstance(model.K, int):
            parts = guess[points], moves[points], speaks
            agents = OnlineAgents(emissions[points], model.K, model.teachers, *parts)
        kernel = replace(kernel, referee=OnlineReferee(grid, points))
        taught = kernel.taught_by(model.teachers) if model.teachers else kernel
        return Piece(points, np.arange(len(points)), LineKernel(taught), agents)

    pieces = []
    if has_two_states:
        points, kernel = _switching(grid, learner)
        pieces.append(piece(points, kernel))
        rest[points] = False
    if isinstance(model.K, int) and rest.any():
        points = np.flatnonzero(rest)
        first, second = np.einsum("pgu,puij->gpij", emissions[points], moves[points])
        matrices = Automaton(guess[points], first, second, np.eye(2)[speaks], model.K)
        pieces.append(piece(points, matrices))
    return pieces


def _switching(grid: ModelGrid[Model], learner: OnlineLearner) -> tuple[Ints, Switching]:
    """The points at which the closed form has no cancelling terms, and that form."""
    model = grid.model
    one, other = (learner.speaks.index(grammar) for grammar in (0, 1))

    def on_each_grammar(chances: Sequence[Expr]) -> list[Expr]:
        return [total(map(Expr.__mul__, line, chances)) for line in model.emissions]

    ups = on_each_grammar([move[other][one] for move in learner.moves])
    downs = on_each_grammar([move[one][other] for move in learner.moves])
    memories = on_each_grammar([move[one][one] - move[other][one] for move in learner.moves])
    guess = grid.table([learner.first_guess[one], learner.first_guess[other]])
    up, down, memory = map(grid.table, (ups, downs, memories))
    if model.K == math.inf:
        # A learner that switches on every utterance has no limit, unless it starts out even.
        flips = np.any([grid.signs(entry + 1) == 0 for entry in memories], axis=0)
        is_even = grid.signs(2 * learner.first_guess[0] - 1) == 0
        points = np.flatnonzero(~flips | is_even & (model.teachers is None))
    else:
        points = np.flatnonzero((memory >= 0).all(axis=1))
    flow, error = grid.floats(ups[0] - downs[1])[points], np.zeros(len(points))
    assert model.K is not None
    return points, Switching(
        guess[points], up[points], down[points], memory[points], flow, error, model.K
    )
