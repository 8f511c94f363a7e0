"""A description with each distinct expression as a whole number, to look for patterns in."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from flint import fmpq_mat

from analytic.algebra.convert import to_fmpq
from analytic.errors import InputError, spelled
from analytic.models.count_learner import CountLearner, Posterior
from analytic.models.count_vectors import data_sets
from analytic.models.description import Description
from analytic.models.expression import ZERO, Expr, mapped
from analytic.models.learners import OnlineLearner
from analytic.models.model import Model
from analytic.models.trigger_learner import TriggerMoves
from analytic.systems.simplex.choices import Choice, Factored, Listed, most_probable
from analytic.systems.simplex.counted import FreshMap, OneTeacherMap, TaughtMap
from analytic.systems.simplex.equivariance import Equivariance
from analytic.systems.simplex.factoring import Split, split
from analytic.systems.simplex.maps import SimplexMap, check_cost
from analytic.systems.simplex.online import OnlineMap
from analytic.systems.simplex.symmetry import MAX_FACTS, Ints, Relation, Structure


def with_learner(model: Description) -> Model:
    """`model`, which must have a learner and a value for every parameter."""
    if not isinstance(model, Model):
        raise InputError(f"{model.name} has no learner. Use a model that has one.")
    model.require_numbers()
    return model


def map_of(model: Description) -> SimplexMap:
    """The map of a model with a finite K and rational values."""
    return _map_of(with_learner(model))


@lru_cache(maxsize=4)
def _map_of(model: Model) -> SimplexMap:
    return _counted_map(model) if isinstance(model.learner, CountLearner) else OnlineMap(model)


def _counted_map(model: Model) -> SimplexMap:
    K, types = model.finite_K(), len(model.emissions[0])
    size = f"{spelled(data_sets(K, types))} count vectors"
    check_cost(model, 4 * data_sets(K, types), size)
    if model.teachers not in (None, 1):
        check_cost(model, TaughtMap.work(K, types, model.teachers or 1), size)
    emissions = fmpq_mat(mapped(lambda e: to_fmpq(model.number(e)), model.emissions))
    fresh = FreshMap(
        emissions,
        _choice(model, size),
        K,
        Equivariance(len(model.grammars), lambda: structure_of(model)),
    )
    if model.teachers is None:
        return fresh
    if model.teachers == 1:
        check_cost(model, fresh.size * fresh.cost // 10, size)
        return OneTeacherMap(fresh)
    return TaughtMap(fresh, model.teachers)


def _choice(model: Model, size: str) -> Choice:
    assert isinstance(model.learner, CountLearner)
    rule, K, types = model.learner.rule, model.finite_K(), len(model.emissions[0])
    if not isinstance(rule, Posterior):
        lines = rule.choices(model).values()
        return Listed(K, types, (tuple(map(model.number, line)) for line in lines))
    prior, *likelihood = mapped(model.number, [rule.prior, *rule.believed(model)])
    if rule.exponent is None:
        check_cost(model, 4 * data_sets(K, types) * len(prior), size)
        return Listed(K, types, most_probable(prior, likelihood, K))
    halves = likelihood_split(model)
    check_cost(model, halves.cost(K), size)
    return Factored(prior, likelihood, rule.exponent, K, halves)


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
    proposals = np.zeros((grammars, grammars), int)
    for grammar, line in enumerate(proposals):
        line[moves.neighbours(grammar)] = 1
    relations = [_relation(table, 0, grammars), _relation(proposals, 0, 0)]
    return Structure(grammars, grammars + languages.types, (grammars,), relations, signal=0)


def _relation(table: Any, *offsets: int) -> Relation:
    """The entries that are not 0. Axis i stands for the vertices from `offsets[i]` on."""
    places = np.nonzero(table)
    return Relation(table[places], np.array(places) + np.array(offsets)[:, None])
