"""Count learners, and online learners of more than two grammars, as a `SimplexKernel`.

A trigger learner's table becomes dense arrays if it is small, and else sparse ones.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from analytic.errors import LimitError, NotApplicable
from analytic.forms.form import AutomatonForm, CountForm, LearnerForm
from analytic.forms.reading import written_form
from analytic.lowering.grid import ModelGrid
from analytic.models.description import Description
from analytic.models.expression import Expr, mapped
from analytic.models.model import Model
from analytic.models.states import state
from analytic.models.trigger_learner import Languages, TriggerMoves
from analytic.systems.simplex.building import likelihood_split, structure_of
from numeric.agents import CountAgents, Learners, OnlineAgents, TriggerAgents
from numeric.programs import run_exactly
from numeric.protocols import Floats, Ints
from numeric.simplex.counted import Bayesian, Fresh, Single, Tabled, Taught
from numeric.simplex.dynamics import MAX_ENTRIES, FloatMap, Structure
from numeric.simplex.kernel import SimplexKernel
from numeric.simplex.layout import Directory
from numeric.simplex.online import Moves, Online

if TYPE_CHECKING:
    from numeric.simplex.triggers import TriggerTable

#: These give the map, and the chances of each grammar's utterances, at one point of the grid.
Builder = Callable[[int], FloatMap]
Emissions = Callable[[int], Floats]
Known = TypeVar("Known")

#: The most multiplications that the dense map's own table may take.
_MOST_DENSE = 10**11
#: The most grammars × utterance types that a dense array may hold.
MAX_CELLS = 50_000_000
#: A product of chances that are no smaller than this is a float with all its digits.
_LEAST_CHANCE = 1e-140


def _once(work: Callable[[], Known]) -> Callable[[], Known]:
    """`work`, with its result kept. Unlike `functools.cache`, this can go to another process."""
    kept: list[Known] = []

    def known() -> Known:
        if not kept:
            kept.append(work())
        return kept[0]

    return known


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

    return SimplexKernel(agents, grid.size, build, structure, len(places) ** 2 / 4)


def _online(form: AutomatonForm, values: _Values, emissions: Emissions) -> tuple[Builder, Learners]:
    model, (guess,) = form.model, values.places([form.first_guess])
    moves = np.array([values.places(move) for move in form.moves])
    table, speaks, K = values.table(), np.array(form.speaks), model.finite_K()

    def build(point: int) -> FloatMap:
        own = table[point]
        rule = Online(
            emissions(point), own[guess], Moves.of_table(own[moves]), speaks, K, form.teachers
        )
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
        split = halves, halves.cost(model.finite_K())
        if beliefs.exponent is None:
            form.model.require_algebraic("select=map with its exact ties")
        power = None if beliefs.exponent is None else float(beliefs.exponent)

        def rule_at(point: int) -> Bayesian | Tabled:
            exact = _once(partial(values.exact, point))
            return Bayesian(prior, believed, table[point], exact, power)
    else:
        choices = form.choices()
        counts, places = np.array(list(choices)), values.places([*choices.values()])
        directory = Directory([counts])
        table, split = values.table(), None

        def rule_at(point: int) -> Bayesian | Tabled:
            return Tabled(directory, table[point][places])

    def build(point: int) -> FloatMap:
        fresh = Fresh(emissions(point), rule_at(point), model.finite_K(), split)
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


def trigger_kernel(model: Model, moves: TriggerMoves, points: int) -> SimplexKernel:
    K, languages, size = model.finite_K(), moves.languages, len(model.grammars)
    languages.require_speech(range(size))
    spoken, structure = _once(lambda: emission_table(languages)), structure_of(model)
    tables = _once(lambda: (parse_table(languages), proposal_matrix(moves)))

    @_once
    def dense() -> FloatMap:
        learner = Moves.of_triggers(*tables(), moves.greedy)
        return Online(
            spoken(), np.full(size, 1 / size), learner, np.arange(size), K, model.teachers
        )

    given = TriggerAgents(lambda _: spoken(), K, model.teachers, tables, moves.greedy), points
    entries = size**2 * min(size, moves.choices + 1)
    is_small = entries <= MAX_ENTRIES and size * languages.types <= MAX_CELLS
    if model.teachers or size == 2 or (is_small and entries * languages.types <= _MOST_DENSE):
        dense()
        return SimplexKernel(*given, lambda _: dense(), lambda _: structure, size**2 / 4)
    from numeric.simplex.triggers import TableMap

    rule = TableMap(_table(moves), K, dense)
    return SimplexKernel(*given, lambda _: rule, lambda _: structure, rule.cost / 1000)


def parse_table(languages: Languages) -> Any:
    """Whether each grammar (row) parses each type (column)."""
    return _dense(languages, lambda _: True, bool)


def emission_table(languages: Languages) -> Any:
    """The chance that each grammar (row) says each type (column), correctly rounded."""
    return _dense(languages, languages.chances, float)


def proposal_matrix(moves: TriggerMoves) -> Floats:
    """The chance of proposing j from i. A flip that finds no grammar proposes i."""
    table = np.zeros((len(moves.languages),) * 2)
    for grammar, line in enumerate(table):
        line[neighbours := moves.neighbours(grammar)] = 1 / moves.choices
        line[grammar] = (moves.choices - len(neighbours)) / moves.choices
    return table


def _dense(languages: Languages, entries: Callable[[int], Any], kind: type) -> Any:
    """A row for each grammar, with its `entries` in the columns of the types that it parses."""
    if len(languages) * languages.types > MAX_CELLS:
        raise LimitError(
            f"{languages} has {len(languages):,} grammars × {languages.types:,} types of sentence, "
            f"past the limit of {MAX_CELLS:,} for teachers, real agents, slopes and a search for "
            "fixed points. Use sweep with a start and without teachers, or a smaller table."
        )
    table: Any = np.zeros((len(languages), languages.types), kind)
    for grammar, parsed in enumerate(languages.parsed):
        table[grammar, list(parsed)] = entries(grammar)
    return table


def learner_moves(model: Description, at: Any) -> tuple[Floats, int | None]:
    """The matrix for one utterance from a population, and the grammar that all speak, if any."""
    automaton = written_form(model).automaton if isinstance(model, Model) else None
    if automaton is None or (moves := automaton.triggers) is None:
        raise NotApplicable(
            "the learner chain in floats",
            f"it is for a trigger learner's table, and {model.name} is none",
            "the exact chain (analytic.learner_chain, or chain without --floats)",
        )
    shares, table = state(model, at, "at"), _table(moves)
    speakers = [grammar for grammar, share in enumerate(shares) if share]
    languages = moves.languages
    languages.require_speech(speakers)
    # Which moves are possible is read from the floats, so no chance may underflow.
    totals = (sum(languages.weights[grammar]) for grammar in speakers)
    if min(shares[g] for g in speakers) < _LEAST_CHANCE or max(totals) > 1 / _LEAST_CHANCE:
        raise LimitError(
            f"a share or a weight of {model} is below {_LEAST_CHANCE} of the whole, which is "
            "past the limit of the learner chain in floats. Make it 0, or use the exact chain."
        )
    matrix = table.matrix(table.heard(np.array(shares, float)))
    return matrix, speakers[0] if len(speakers) == 1 else None


@lru_cache(maxsize=1)
def _table(moves: TriggerMoves) -> "TriggerTable":
    """Every K of a sweep has the same table."""
    from scipy.sparse import csr_array

    from numeric.simplex.triggers import TriggerTable

    languages, flips = moves.languages, None
    starts = np.cumsum([0, *map(len, languages.parsed)], dtype=np.int32)
    kinds = np.fromiter(chain.from_iterable(languages.parsed), np.int32)
    chances = np.fromiter(chain.from_iterable(map(languages.chances, range(len(languages)))), float)
    parses, emissions = (
        csr_array((values, kinds, starts), (len(languages), languages.types))
        for values in (np.ones(len(kinds)), chances)
    )
    if moves.single_value:
        pairs = [(g, other) for g in range(len(languages)) for other in moves.neighbours(g)]
        sources, targets = np.array(pairs, int).reshape(-1, 2).T
        flips = sources, targets
    return TriggerTable(parses, emissions, flips, moves.choices, moves.greedy)
