"""Count learners, and online learners of more than two grammars, as a `SimplexKernel`."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache, partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from analytic.forms.form import AutomatonForm, CountForm, LearnerForm
from analytic.forms.reading import written_form
from analytic.lowering.grid import ModelGrid
from analytic.lowering.triggers import trigger_kernel
from analytic.models.description import Description
from analytic.models.expression import Expr, mapped
from analytic.models.model import Model
from analytic.systems.simplex.building import likelihood_split, structure_of
from numeric.agents import CountAgents, Learners, OnlineAgents
from numeric.programs import run_exactly
from numeric.protocols import Floats, Ints
from numeric.simplex.choices import Bayesian, Tabled
from numeric.simplex.counted import Fresh, Single, Taught
from numeric.simplex.dynamics import Structure
from numeric.simplex.kernel import SimplexKernel
from numeric.simplex.layout import Directory
from numeric.simplex.maps import FloatMap
from numeric.simplex.online import Matrices, Online

#: These give the map, and the chances of each grammar's utterances, at one point of the grid.
Builder = Callable[[int], FloatMap]
Emissions = Callable[[int], Floats]


class _Values:
    """This evaluates each distinct expression once over the grid. Its *place* is its number."""

    def __init__(self, grid: ModelGrid[Model]) -> None:
        self.grid = grid
        self._places: dict[Expr, int] = {}

    def places(self, rows: Sequence[Sequence[Expr]]) -> Ints:
        seen = self._places
        return np.array(mapped(lambda entry: seen.setdefault(entry, len(seen)), rows))

    def table(self) -> Floats:
        """[point, place]. A value too small for a float keeps its sign, so a 0 is exact."""
        return self.grid.table(list(self._places))

    def coincidences(self, point: int, floats: Floats) -> tuple[int, ...]:
        """For each value at a point, the first that equals it, or -1 if it is 0."""
        rising = np.sort(floats)
        is_close = (np.diff(rising) <= 1e-14 * rising[1:]).any()
        firsts: dict[Any, int] = {0: -1}
        values = self.exact(point) if is_close else floats.tolist()
        return tuple(firsts.setdefault(value, place) for place, value in enumerate(values))

    def exact(self, point: int) -> list[Fraction]:
        given = self.grid.inputs.exact(point)
        return [run_exactly(self.grid.program(entry), given) for entry in self._places]


def lower_simplex(model: Description, arrays: Mapping[str, NDArray[Any]]) -> SimplexKernel:
    """An automaton or a count learner as a kernel for any number of grammars.

    `arrays` are flat and of one length, and give values that meet the model's conditions.
    """
    form, grid = cast(LearnerForm, written_form(model)), ModelGrid[Any](model, arrays)
    grid.model.finite_K()  # At K = inf an entry that holds K would have no value.
    if form.automaton and (moves := form.automaton.triggers) is not None:
        return trigger_kernel(form.model, moves, grid.size)
    values, own = _Values(grid), _Values(grid)
    places, table = values.places(form.emissions), values.table()

    def emissions(point: int) -> Floats:
        return np.asarray(table[point][places])

    if form.automaton:
        build, agents = _online(form.automaton, own, emissions)
    else:
        build, agents = _counting(cast(CountForm, form), own, emissions)
    structures: dict[tuple[tuple[int, ...], ...], Structure] = {}
    tables = (values, table), (own, own.table())

    def structure(point: int) -> Structure:
        """Points at which the same entries are equal have the same symmetries."""
        key = tuple(each.coincidences(point, floats[point]) for each, floats in tables)
        if key not in structures:
            structures[key] = structure_of(grid.at(point))
        return structures[key]

    return SimplexKernel(agents, grid.size, build, structure)


def _online(form: AutomatonForm, values: _Values, emissions: Emissions) -> tuple[Builder, Learners]:
    model, (guess,) = form.model, values.places([form.first_guess])
    moves = np.array([values.places(move) for move in form.moves])
    table, speaks, K = values.table(), np.array(form.speaks), model.finite_K()

    def build(point: int) -> FloatMap:
        own = table[point]
        rule = Online(emissions(point), own[guess], Matrices(own[moves]), speaks, K, form.teachers)
        # A learner whose next state does not depend on its last acts on the last utterance alone.
        labels = np.array(values.coincidences(point, own))[moves]
        rule.is_copying = bool((labels == labels[:, :1]).all())
        return rule

    parts = (lambda point: table[point][guess]), (lambda point: table[point][moves]), speaks
    return build, OnlineAgents(emissions, K, form.teachers, *parts)


def _counting(form: CountForm, values: _Values, emissions: Emissions) -> tuple[Builder, Learners]:
    model, beliefs = form.model, form.beliefs
    if beliefs is not None:
        (prior,), believed = values.places([beliefs.prior]), values.places(beliefs.likelihood)
        table, halves = values.table(), likelihood_split(model)

        if beliefs.exponent is None:
            form.model.require_algebraic("select=map with its exact ties")
        power = None if beliefs.exponent is None else float(beliefs.exponent)

        def rule_at(point: int) -> Bayesian | Tabled:
            exact = cache(partial(values.exact, point))
            return Bayesian(prior, believed, table[point], exact, power)
    else:
        choices = form.choices()
        counts, places = np.array(list(choices)), values.places([*choices.values()])
        directory = Directory([counts])
        table, halves = values.table(), None

        def rule_at(point: int) -> Bayesian | Tabled:
            return Tabled(directory, table[point][places])

    def build(point: int) -> FloatMap:
        fresh = Fresh(emissions(point), rule_at(point), model.finite_K(), halves)
        whole: FloatMap = fresh
        if model.teachers is not None:
            whole = Single(fresh) if model.teachers == 1 else Taught(fresh, model.teachers)
        if isinstance(fresh.rule, Tabled) and _is_linear(counts, fresh.rule.table, 1e-12):
            whole.is_copying = _is_linear(counts, np.array(values.exact(point))[places], 0)
        return whole

    return build, CountAgents(
        emissions, model.finite_K(), model.teachers, lambda p: rule_at(p).chances
    )


def _is_linear(counts: Ints, choices: NDArray[Any], tolerance: float) -> bool:
    """Whether the choice at each count vector is the mean of those at its single utterances."""
    pure = choices[counts.argmax(axis=0)]
    return bool((np.abs(counts @ pure - int(counts.max()) * choices) <= tolerance).all())
