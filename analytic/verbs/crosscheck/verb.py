"""The verb `crosscheck`: floats against the exact backend, and real agents against the map."""

from __future__ import annotations

from typing import Any

import numpy as np

from analytic.errors import InputError
from analytic.models.description import Description, checked_model
from analytic.results.crosscheck import AGENTS, Comparison, CrossCheck
from analytic.verbs.crosscheck import many_grammars, two_grammars
from numeric.agents import check_utterances
from numeric.parallel import Workers
from numeric.populations import census, learners_of, read_seed
from numeric.protocols import Floats
from numeric.shares import read_count, read_states


def crosscheck(
    model: Description,
    *,
    agents: int | None = None,
    confidence: float = 0.999,
    seed: int = 0,
    workers: int | None = None,
) -> CrossCheck:
    """Compare the float backend with the exact one: values, slopes, fixed points and stability.

    With `agents`, so many real learners are a third check on the map. A correct map then fails
    with a chance of at most 1 - `confidence`.

    >>> from analytic import Bayes
    >>> check = crosscheck(Bayes(prior=0.6, noise=0.05, K=3))
    >>> check.passed, check.max_error < 1e-13
    (True, True)
    """
    checked_model(model).require_numbers()
    if not (isinstance(confidence, float) and 0 < confidence < 1):
        raise InputError(f"confidence={confidence} is not between 0 and 1. Use one such as 0.999.")
    count = None if agents is None else read_count("agents", agents, 1, 10**12)
    route = two_grammars if len(model.grammars) == 2 else many_grammars
    states, chances, comparisons = route.side_by_side(model)
    if count is None:
        return CrossCheck(model, tuple(comparisons))
    by_agents = _compare_agents(model, states, chances, count, confidence, seed, workers)
    return CrossCheck(model, (*comparisons, *by_agents), count, confidence, seed)


def _compare_agents(
    model: Description,
    states: Any,
    chances: Floats,
    count: int,
    confidence: float,
    seed: int,
    workers: int | None,
) -> list[Comparison]:
    """Whether the map's `chances` lie in exact (Clopper-Pearson) intervals around the outcomes.

    The risk of a false alarm, 1 - `confidence`, is divided among all the intervals.
    """
    from scipy.special import betainccinv, betaincinv

    learners, point = learners_of(model.lower().require_valid(), 0)
    check_utterances(learners.K, count * len(states))
    stream = np.random.SeedSequence(read_seed(seed))
    counts = census(
        learners, point, read_states(states, model.grammars), count, stream, Workers(workers)
    )
    if chances.ndim == 1:
        counts, places = counts[:, 0], [f"{model.variable} = {share:.12g}" for share in states]
    else:
        places = [f"state {i + 1}, {name}" for i in range(len(states)) for name in model.grammars]
    k, expected, risk = counts.ravel(), chances.ravel(), (1 - confidence) / chances.size / 2
    low = np.where(k > 0, betaincinv(k, count - k + 1, risk), 0)
    high = np.where(k < count, betainccinv(k + 1, count - k, risk), 1)
    observed = k / count
    allowed = np.where(expected < observed, observed - low, high - observed)
    columns = (
        column.tolist() for column in (expected, observed, abs(expected - observed), allowed)
    )
    return [Comparison(AGENTS, *row) for row in zip(places, *columns, strict=True)]
