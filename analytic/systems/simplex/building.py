"""From a model with any number of grammars to its map, and to the facts that its symmetries keep.

A count learner is not restated as a tally here, even where it has two grammars.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, cast

import numpy as np
from flint import fmpq_mat

from analytic.algebra.convert import to_fmpq
from analytic.errors import InputError, quoted, spelled
from analytic.forms.form import AutomatonForm, CountForm
from analytic.forms.reading import written_form
from analytic.models.constants import simplified
from analytic.models.count_vectors import data_sets
from analytic.models.description import Description
from analytic.models.expression import ZERO, Expr, mapped
from analytic.models.model import Model
from analytic.models.trigger_learner import TriggerMoves
from analytic.systems.simplex.choices import (
    Choice,
    Factored,
    Listed,
    RealListed,
    Split,
    most_probable,
    split,
)
from analytic.systems.simplex.counted import FreshMap, OneTeacherMap, TaughtMap
from analytic.systems.simplex.maps import MatrixMap, SimplexMap, check_cost
from analytic.systems.simplex.online import OneTeacherOnline, OnlineMap
from analytic.systems.simplex.symmetry import MAX_FACTS, Equivariance, Ints, Relation, Structure


def with_learner(model: Description) -> Model:
    """`model`, which must have a learner and a value for every parameter."""
    if not isinstance(model, Model):
        raise InputError(
            f"this needs one variable, or a learner by itself, and {quoted(model)} is neither. "
            "Use formula, fixed-points, orbit, limit, cycles, sweep or simulate."
        )
    model.require_numbers()
    return model


def map_of(model: Description) -> SimplexMap:
    """The map of a model with a finite K and rational values."""
    return _map_of(with_learner(model))


@lru_cache(maxsize=4)
def _map_of(model: Model) -> SimplexMap:
    form = _form(model)
    if isinstance(form, CountForm):
        rule = _counted_map(form)
    else:
        rule = OneTeacherOnline(form) if form.teachers == 1 else OnlineMap(form)
    rule.rebuild = partial(map_of, model)
    rule.structure = partial(structure_of, model)
    return rule


def matrix_of(model: Model) -> MatrixMap:
    """The map with one teacher. At K = 1 that is a fresh teacher too, and is described as one."""
    form = _form(with_learner(model).subs(teachers=1))
    if not isinstance(form, CountForm):
        return OneTeacherOnline(form)
    rule = _counted_map(form)
    return OneTeacherMap(rule) if isinstance(rule, FreshMap) else cast(MatrixMap, rule)


def _form(model: Model) -> CountForm | AutomatonForm:
    form = written_form(model)
    assert isinstance(form, CountForm | AutomatonForm), "a tally has a curve"
    return form


def _counted_map(form: CountForm) -> SimplexMap:
    model, K, types = form.model, form.model.finite_K(), len(form.emissions[0])
    size = f"{spelled(data_sets(K, types))} count vectors"
    check_cost(model, 4 * data_sets(K, types), size)
    if form.teachers not in (None, 1):
        check_cost(model, TaughtMap.cost_of(K, types, form.teachers or 1), size)
    emissions = fmpq_mat(mapped(lambda e: to_fmpq(model.number(e)), form.emissions))
    symmetry = Equivariance(len(model.grammars), lambda: structure_of(model))
    fresh = FreshMap(emissions, _choice(form, size), K, symmetry)
    if form.teachers is None:
        return fresh
    if form.teachers == 1:
        check_cost(model, fresh.size * fresh.cost // 10, size)
        return OneTeacherMap(fresh)
    return TaughtMap(fresh, form.teachers)


def _choice(form: CountForm, size: str) -> Choice:
    model, K, types = form.model, form.model.finite_K(), len(form.emissions[0])
    if (beliefs := form.beliefs) is None:
        lines = form.choices().values()
        if not model.is_algebraic:
            return RealListed(K, types, (tuple(map(simplified, line)) for line in lines))
        return Listed(K, types, (tuple(map(model.number, line)) for line in lines))
    prior, *likelihood = mapped(model.number, [beliefs.prior, *beliefs.likelihood])
    if beliefs.exponent is None:
        check_cost(model, 4 * data_sets(K, types) * len(prior), size)
        return Listed(K, types, most_probable(prior, likelihood, K))
    halves = split(_labelled(beliefs.likelihood), K)
    check_cost(model, halves.cost(K), size)
    return Factored(prior, likelihood, beliefs.exponent, K, halves)


def _labelled(rows: Sequence[Sequence[Expr]]) -> Ints:
    """Each expression as a whole number. Equal labels mean equal values, and 0 means zero."""
    seen: dict[Expr, int] = {ZERO: 0}
    return np.array(mapped(lambda entry: seen.setdefault(entry, len(seen)), rows))


def likelihood_split(model: Model) -> Split:
    """The split of a posterior's utterance types. It holds at all values of free parameters."""
    beliefs = written_form(model).beliefs
    assert beliefs is not None
    return split(_labelled(beliefs.likelihood), model.finite_K())


@lru_cache(maxsize=4)
def structure_of(model: Model) -> Structure:
    """Everything that the map depends on. The vertices are the grammars, then the utterance
    types, then the learner's states or the count vectors of its table."""
    form = _form(model)
    if isinstance(form, AutomatonForm) and form.triggers is not None:
        return _of_triggers(form.triggers)
    grammars, types = len(model.grammars), len(form.emissions[0])
    rest, relations = grammars + types, [_relation(_labelled(form.emissions), 0, grammars)]
    if isinstance(form, AutomatonForm):
        extra, signal = len(form.speaks), 0
        moves = _labelled([line for move in form.moves for line in move])
        relations += [
            _relation(_labelled([form.first_guess])[0], rest),
            _relation(moves.reshape(types, extra, extra), grammars, rest, rest),
            _relation(np.eye(grammars, dtype=int)[list(form.speaks)], rest, 0),
        ]
    else:
        extra, signal = 0, grammars if form.teachers is None else 0
        if (beliefs := form.beliefs) is not None:
            relations.append(_relation(_labelled([beliefs.prior])[0], 0))
            relations.append(_relation(_labelled(beliefs.likelihood), 0, grammars))
        else:
            extra = len(table := form.choices())
            relations.append(_relation(np.array(list(table)), rest, grammars))
            relations.append(_relation(_labelled(list(table.values())), rest, 0))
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
