"""A description with each distinct expression as a whole number, to look for patterns in."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from analytic.models.count_learner import CountLearner, Posterior, mapped
from analytic.models.count_vectors import data_sets
from analytic.models.expression import ZERO, Expr
from analytic.models.learners import OnlineLearner
from analytic.models.model import Model
from analytic.models.trigger_learner import TriggerMoves
from numeric.protocols import Ints
from numeric.simplex.factoring import Split, split
from numeric.simplex.symmetry import MAX_FACTS, Relation, Structure


def labelled(model: Model, rows: Sequence[Sequence[Expr]]) -> Ints:
    """Equal labels mean equal values, and 0 means zero."""
    seen: dict[Hashable, int] = {ZERO: 0}
    return np.array(mapped(lambda entry: seen.setdefault(model.resolve(entry), len(seen)), rows))


def likelihood_split(model: Model) -> Split:
    assert isinstance(model.learner, CountLearner) and isinstance(model.learner.rule, Posterior)
    return split(labelled(model, model.learner.rule.believed(model)), model.finite_K())


def structure_of(model: Model) -> Structure:
    """Everything that the map depends on. The vertices are the grammars, then the utterance
    types, then the learner's states or the count vectors of its table."""
    learner, grammars, types = model.learner, len(model.grammars), len(model.emissions[0])
    rest = grammars + types
    if isinstance(learner, OnlineLearner):
        if isinstance(learner.moves, TriggerMoves):
            return _of_triggers(learner.moves)
        states = len(learner.speaks)
        moves = labelled(model, [line for move in learner.moves for line in move])
        relations = [
            _relation(labelled(model, model.emissions), 0, grammars),
            _relation(labelled(model, [learner.first_guess])[0], rest),
            _relation(moves.reshape(types, states, states), grammars, rest, rest),
            _relation(np.eye(grammars, dtype=int)[list(learner.speaks)], rest, 0),
        ]
        return Structure(grammars, rest + states, (grammars, rest), relations, signal=0)
    assert isinstance(learner, CountLearner)
    rule, extra = learner.rule, 0
    relations = [_relation(labelled(model, model.emissions), 0, grammars)]
    if isinstance(rule, Posterior):
        relations.append(_relation(labelled(model, [rule.prior])[0], 0))
        relations.append(_relation(labelled(model, rule.believed(model)), 0, grammars))
    else:
        table, extra = rule.choices(model), data_sets(model.finite_K(), types)
        relations.append(_relation(np.array(list(table)), rest, grammars))
        relations.append(_relation(labelled(model, list(table.values())), rest, 0))
    signal = grammars if model.teachers is None else 0
    return Structure(grammars, rest + extra, (grammars, rest), relations, signal)


def _of_triggers(moves: TriggerMoves) -> Structure:
    languages = moves.languages
    grammars = len(languages)
    if grammars * max(languages.types, grammars) > MAX_FACTS:
        return Structure(grammars, grammars, (), None, signal=0)
    # Each grammar's weights are in lowest terms, so a symmetry keeps them as they are.
    seen: dict[int, int] = {}
    table = np.zeros((grammars, languages.types), int)
    for line, parsed, weights in zip(table, languages.parsed, languages.weights, strict=True):
        line[list(parsed)] = [seen.setdefault(weight, len(seen) + 1) for weight in weights]
    proposals = (moves.proposal_matrix() > 0).astype(int)
    relations = [_relation(table, 0, grammars), _relation(proposals, 0, 0)]
    return Structure(grammars, grammars + languages.types, (grammars,), relations, signal=0)


def _relation(table: Any, *offsets: int) -> Relation:
    """The entries that are not 0. Axis i stands for the vertices from `offsets[i]` on."""
    places = np.nonzero(table)
    return Relation(table[places], np.array(places) + np.array(offsets)[:, None])
