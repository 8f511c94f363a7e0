"""At a whole K every form is a *machine*, which moves between numbered states as it listens."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from analytic.models.count_vectors import count_vectors
from analytic.models.expression import ONE, ZERO, Expr

#: For each state, the arrows that leave it: a label, and the state that the arrow leads to.
Arrows = Sequence[Sequence[tuple[int, int]]]


class Machine(NamedTuple):
    """On each utterance the machine follows one arrow. The defaults describe one that hears
    nothing, and so ends in the single state in which it starts."""

    #: `ends[g][s]` is the chance of taking grammar g from state s, after the last utterance.
    ends: Sequence[Sequence[Expr]]
    #: The chance of starting in each state.
    start: Sequence[Expr] = (ONE,)
    #: The number of teachers, and the number of utterances that each gives.
    teachers: int = 0
    each: int = 0
    #: `emissions[g][u]` is the chance that grammar g emits an utterance of type u.
    emissions: Sequence[Sequence[Expr]] = ()
    #: `labels[u][a]` is the chance that an utterance of type u takes an arrow with label a.
    labels: Sequence[Sequence[Expr]] = ()
    #: The arrows after so many utterances.
    arrows: Callable[[int], Arrows] = lambda heard: ()


def own_labels(types: int) -> list[list[Expr]]:
    """The labels of a machine in which the type of an utterance decides the arrow."""
    return [[ONE if u == label else ZERO for label in range(types)] for u in range(types)]


def counting(types: int, heard: int) -> Arrows:
    """The arrows of a machine whose states are the count vectors of what it has heard."""
    index = {counts: state for state, counts in enumerate(count_vectors(heard + 1, types))}
    return [
        [(u, index[*counts[:u], counts[u] + 1, *counts[u + 1 :]]) for u in range(types)]
        for counts in count_vectors(heard, types)
    ]


def all_arrows(states: int) -> Arrows:
    """An arrow from every state to every state, labelled as a matrix is read, row by row."""
    return [[(i * states + j, j) for j in range(states)] for i in range(states)]
