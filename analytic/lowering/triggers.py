"""A trigger learner's table as the arrays of `numeric`: dense if it is small, and else sparse."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.errors import LimitError, NotApplicable
from analytic.forms.reading import written_form
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.models.states import state
from analytic.models.trigger_learner import Languages, TriggerMoves
from analytic.systems.simplex.building import structure_of
from numeric.agents import TriggerAgents
from numeric.protocols import Floats
from numeric.simplex.kernel import SimplexKernel
from numeric.simplex.maps import MAX_ENTRIES, FloatMap
from numeric.simplex.online import Online, Triggered

if TYPE_CHECKING:
    from numeric.simplex.triggers import TriggerTable

#: The most multiplications that the dense map's own table may take.
_MOST_DENSE = 10**11
#: The most grammars × utterance types that a dense array may hold.
MAX_CELLS = 50_000_000
#: A product of chances that are no smaller than this is a float with all its digits.
_LEAST_CHANCE = 1e-140


def trigger_kernel(model: Model, moves: TriggerMoves, points: int) -> SimplexKernel:
    K, languages, size = model.finite_K(), moves.languages, len(model.grammars)
    languages.require_speech(range(size))
    spoken, structure = cache(lambda: emission_table(languages)), structure_of(model)
    tables = cache(lambda: (parse_table(languages), proposal_matrix(moves)))

    @cache
    def dense() -> FloatMap:
        learner = Triggered(*tables(), moves.greedy)
        return Online(
            spoken(), np.full(size, 1 / size), learner, np.arange(size), K, model.teachers
        )

    given = TriggerAgents(lambda _: spoken(), K, model.teachers, tables, moves.greedy), points
    entries = size**2 * min(size, moves.choices + 1)
    is_small = entries <= MAX_ENTRIES and size * languages.types <= MAX_CELLS
    if model.teachers or size == 2 or (is_small and entries * languages.types <= _MOST_DENSE):
        dense()
        return SimplexKernel(*given, lambda _: dense(), lambda _: structure)
    from numeric.simplex.triggers import TableKernel, TableMap

    rule = TableMap(_table(moves), K, dense)
    return TableKernel(*given, lambda _: rule, lambda _: structure)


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
