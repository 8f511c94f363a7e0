"""Real agents as a third check on a map."""

from __future__ import annotations

from typing import Any

import numpy as np

from analytic.models.description import Description
from analytic.results.crosscheck import AGENTS, Comparison
from numeric.agents import check_utterances
from numeric.parallel import Workers
from numeric.populations import census, learners_of, read_seed
from numeric.protocols import Floats
from numeric.shares import read_states


def compare_agents(
    model: Description,
    states: Any,
    chances: Floats,
    count: int | None,
    confidence: float,
    seed: int,
    workers: int | None,
) -> list[Comparison]:
    """Whether the map's `chances` lie in exact (Clopper-Pearson) intervals around the outcomes.

    The risk of a false alarm, 1 - `confidence`, is divided among all the intervals.
    """
    if count is None:
        return []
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
