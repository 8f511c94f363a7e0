"""`learner_chain`: where one trigger learner ends, on a table of any size."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from numeric.errors import LimitError
from numeric.family import checked
from numeric.notebook import Tabular
from numeric.protocols import Floats, Ints


@dataclass(frozen=True, eq=False)
class Hypotheses(Tabular):
    """One learner's hypotheses, in floats. Each array has an entry or a row for each state."""

    model: str
    states: tuple[str, ...] = field(repr=False)
    #: The chance that one utterance takes the learner from a row's grammar to a column's.
    matrix: Floats = field(repr=False)
    #: The recurrent classes: the sets of grammars that the learner keeps to once it is in one.
    classes: tuple[tuple[str, ...], ...] = field(repr=False)
    #: From each start, the chance of ending in each class, and the expected utterances until then.
    absorption: Floats = field(repr=False)
    absorption_times: Floats = field(repr=False)
    #: The part of its time that a learner spends in each grammar in the long run.
    long_run: Floats = field(repr=False)
    #: The grammar that everyone speaks. Without one, the fields below are None too.
    target: str | None = None
    #: The chance of ever holding the target: from each start, and from the uniform first guess.
    reaches_target: Floats | None = field(default=None, repr=False)
    success: float | None = None
    #: The grammars from which the target is never reached.
    local_maxima: tuple[str, ...] | None = field(default=None, repr=False)

    @property
    def absorbing(self) -> tuple[str, ...]:
        """The grammars that the learner never leaves."""
        return tuple(members[0] for members in self.classes if len(members) == 1)

    def columns(self) -> dict[str, Any]:
        names = ("reaches_target", "absorption_times", "long_run")
        found = {n: each.tolist() for n in names if (each := getattr(self, n)) is not None}
        return {"state": self.states, **found}


def learner_chain(model: Any, /, at: Any) -> Hypotheses:
    """A trigger learner's chain. `at` is a grammar's name, a share for each grammar, or "uniform".

    >>> from analytic import GibsonWexler
    >>> chain = learner_chain(GibsonWexler(), at="SVO-V2")
    >>> chain.local_maxima, round(chain.success, 6)
    (('VOS+V2', 'OVS+V2'), 0.633333)
    """
    checked(model)
    (matrix, target), names = model.learner_moves(at), model.grammars
    graph = csr_array(matrix > 0)
    classes = _recurrent_classes(graph)
    members = np.zeros((len(names), len(classes)))
    for number, states in enumerate(classes):
        members[states, number] = 1
    passing = np.flatnonzero(~members.any(axis=1))
    exits = matrix[passing] @ members
    visits = _visits(matrix[np.ix_(passing, passing)], exits.sum(axis=1))
    absorption, times, long_run = members, np.zeros(len(names)), np.zeros(len(names))
    absorption[passing], times[passing] = visits @ exits, visits.sum(axis=1)
    absorption /= absorption.sum(axis=1, keepdims=True)
    for states, mass in zip(classes, absorption.mean(axis=0), strict=True):
        # The stationary law is in proportion to the visits between two returns to one state.
        first, rest = states[0], states[1:]
        law = np.append(
            1, matrix[first, rest] @ _visits(matrix[np.ix_(rest, rest)], matrix[rest, first])
        )
        long_run[states] = mass * law / law.sum()
    if not np.isfinite(times + long_run).all():
        raise LimitError(
            f"the learner of {model} takes more utterances than a float can count. "
            "Use weights and shares that are less extreme."
        )
    named = tuple(tuple(names[state] for state in states) for states in classes)
    known = str(model), names, matrix, named, absorption, times, long_run
    if target is None:
        return Hypotheses(*known)
    # A grammar parses all that it says, so the target is a class of its own.
    reaches = absorption[:, named.index((names[target],))]
    leads = set(breadth_first_order(graph.T, target, return_predecessors=False).tolist())
    maxima = tuple(name for state, name in enumerate(names) if state not in leads)
    return Hypotheses(*known, names[target], reaches, float(reaches.mean()), maxima)


def _recurrent_classes(graph: csr_array) -> list[Ints]:
    """In the order of their first states."""
    labels = connected_components(graph, connection="strong")[1]
    sources, targets = (labels[ends] for ends in graph.nonzero())
    closed = np.setdiff1d(labels, sources[sources != targets])
    return sorted((np.flatnonzero(labels == label) for label in closed), key=lambda each: each[0])


def _visits(moves: Floats, exits: Floats) -> Floats:
    """The expected visits to each state (column) from each start, before the chain takes an exit.

    One half of the states is eliminated, and then the other. The diagonal of `moves` is not read
    and nothing is subtracted, so the digits last however seldom a state is left.
    """
    with np.errstate(all="ignore"):
        if len(exits) <= 1:
            return 1 / exits.reshape(moves.shape)
        a, b = slice(len(exits) // 2), slice(len(exits) // 2, None)
        first = _visits(moves[a, a], exits[a] + moves[a, b].sum(axis=1))
        onward, back = first @ moves[a, b], moves[b, a] @ first
        second = _visits(moves[b, b] + moves[b, a] @ onward, exits[b] + back @ exits[a])
        across = onward @ second
        return np.block([[first + across @ back, across], [second @ back, second]])
