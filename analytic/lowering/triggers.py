"""A trigger learner's table as the arrays of `numeric`: dense if it is small, and else sparse."""

from functools import cache, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.errors import LimitError, NotApplicable
from analytic.forms.reading import written_form
from analytic.models.description import Description
from analytic.models.languages import MAX_CELLS
from analytic.models.model import Model
from analytic.models.states import state
from analytic.models.trigger_learner import TriggerMoves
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
#: A product of chances that are no smaller than this is a float with all its digits.
_LEAST_CHANCE = 1e-140


def trigger_kernel(model: Model, moves: TriggerMoves, points: int) -> SimplexKernel:
    K, languages, size = model.finite_K(), moves.languages, len(model.grammars)
    languages.require_speech(range(size))
    spoken, structure = cache(languages.emission_table), structure_of(model)
    tables = cache(lambda: (languages.parse_table(), moves.proposal_matrix()))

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
