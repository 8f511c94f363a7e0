"""A two-grammar count learner as the tally learner that makes the same choices."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from operator import mul

from analytic.forms.form import CountForm
from analytic.models.count_learner import Posterior
from analytic.models.expression import ONE, ZERO, Expr, Number, Power, Product, mapped
from analytic.models.learners import MAX_WEIGHT, TallyLearner
from analytic.models.model import Model
from analytic.models.polynomials import is_zero
from analytic.models.rules import Logistic, Step, Table

#: The powers of one likelihood ratio that are looked for among the others.
_POWERS = sorted(range(-8, 9), key=abs)


def as_tally(form: CountForm) -> TallyLearner | None:
    """The tally that makes this learner's choices between two grammars, if there is one."""
    if len(form.model.grammars) != 2:
        return None
    if (rule := form.posterior) is None:
        return _positional(form)
    return _logistic(form.model, rule) or _certain(form.model, rule) or _positional(form)


def _logistic(model: Model, rule: Posterior) -> TallyLearner | None:
    """For a posterior whose likelihood ratios are all whole powers of one of them."""
    columns = list(zip(*rule.believed(model), strict=True))
    values = mapped(model.resolve, columns)
    for column, base in zip(columns, values, strict=True):
        weights = [_logarithm(value, base) for value in values]
        if None not in weights and base != [ZERO, ZERO]:
            ratio = _odds(*column) if any(weights) else ONE
            return TallyLearner(
                weights, Logistic(_odds(*rule.prior), ratio, rule.exponent or "map")
            )
    return None


def _certain(model: Model, rule: Posterior) -> TallyLearner | None:
    """For a prior that rules out one grammar, so that nothing heard makes a difference."""
    if ZERO not in map(model.resolve, rule.prior):
        return None
    return TallyLearner([0] * len(model.emissions[0]), Step(0, model.resolve(rule.prior[0])))


def _odds(first: Expr, second: Expr) -> Expr:
    """first : second, left undivided because `second` may be 0."""
    return Product((first, Power(second, Number(Fraction(-1)))))


def _logarithm(ratio: Sequence[Expr], base: Sequence[Expr]) -> int | None:
    for power in _POWERS:
        up, down = base if power >= 0 else base[::-1]
        if is_zero(ratio[0] * down ** abs(power) - ratio[1] * up ** abs(power)):
            return power
    return None


def _positional(form: CountForm) -> TallyLearner | None:
    """A table on the total that has the counts as its digits in base K + 1."""
    model, K, types = form.model, form.K, len(form.model.emissions[0])
    if not isinstance(K, int) or (K + 1) ** (types - 2) > MAX_WEIGHT:
        return None
    if (rule := form.posterior) is not None and rule.exponent is None:
        rows = mapped(model.resolve, [rule.prior, *rule.believed(model)])
        if not all(isinstance(entry, Number) for line in rows for entry in line):
            return None
    weights = [*((K + 1) ** place for place in range(types - 1)), 0]
    chances = {sum(map(mul, weights, n)): line[0] for n, line in form.choices().items()}
    totals = range(K * max(weights) + 1)
    return TallyLearner(weights, Table([chances.get(total, ZERO) for total in totals]))
