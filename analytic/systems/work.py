"""Refusing, before it starts, work that would take more than a few minutes."""

from analytic.errors import LimitError
from analytic.models.description import Description
from analytic.models.learners import OnlineLearner
from analytic.models.model import Model
from analytic.size_limits import check_digits

#: The limit on terms summed × digits^1.5, over all evaluations that a verb needs.
MAX_WORK = 1e12
_EVALUATIONS_PER_PORTRAIT = 30


def check_work(
    model: Description, digits: int, evaluations: int = _EVALUATIONS_PER_PORTRAIT
) -> None:
    check_digits(digits)
    if not (isinstance(model, Model) and isinstance(model.K, int)):
        return
    if len(model.grammars) > 2 or isinstance(model.learner, OnlineLearner):
        return
    terms = min(model.K, 3 * (model.K * (digits + 30)) ** 0.5) * evaluations
    if model.teachers:
        terms = max(50 * model.K * model.teachers, model.teachers * evaluations)
    if terms * (digits + 200) ** 1.5 > MAX_WORK:
        steps = (
            "" if evaluations == _EVALUATIONS_PER_PORTRAIT else f" and {evaluations:,} generations"
        )
        raise LimitError(
            f"K={model.K} with digits={digits}{steps} is past the limit on certified work. "
            "Use a smaller value of either, or the float backend."
        )
