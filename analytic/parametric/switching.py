"""Online learners with one state for each grammar."""

from __future__ import annotations

from analytic.models.description import Description
from analytic.models.expression import Expr, total
from analytic.models.learners import OnlineLearner
from analytic.models.model import Model


def switching_chances(model: Description) -> tuple[list[Expr], list[Expr], Expr] | None:
    """The chances of leaving and of entering grammar 1 at x = 0 and 1, and of guessing it first."""
    if not isinstance(model, Model) or not isinstance(learner := model.learner, OnlineLearner):
        return None
    if sorted(learner.speaks) != [0, 1]:
        return None
    one, two = learner.speaks.index(0), learner.speaks.index(1)
    leave, enter = (
        [
            model.resolve(
                total(e * move[i][j] for e, move in zip(line, learner.moves, strict=True))
            )
            for line in (model.emissions[1], model.emissions[0])
        ]
        for i, j in ((one, two), (two, one))
    )
    return leave, enter, model.resolve(learner.first_guess[one])
