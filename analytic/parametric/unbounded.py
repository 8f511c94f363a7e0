"""Families at K = inf."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from analytic.errors import InputError
from analytic.maps.infinite import limit_map
from analytic.models.expression import ONE, Expr, Symbol, total
from analytic.models.learners import OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.parse import expression
from analytic.models.polynomials import is_zero
from analytic.models.rules import Logistic, Step
from analytic.parametric.family import Family
from analytic.parametric.switching import switching_chances


def require_limit(model: Model) -> None:
    """Refuse a learner whose limit is not known, by trying it at values that give a model."""
    for share in (Fraction(k, 11) for k in (5, 1, 10)):
        try:
            trial = model.subs(**{n: a + (b - a) * share for n, (a, b) in model.free.items()})
        except InputError:
            continue
        limit_map(trial)
        return


def limit_family(model: Model) -> Family | None:
    """The limit map where it is a rational function. None where it is made of constant pieces."""
    chances = switching_chances(model)
    if chances is None:
        return None
    (leave, enter, guess), x = chances, Symbol("x")
    totals = [a + b for a, b in zip(leave, enter, strict=True)]
    idle = [is_zero(t) for t in totals]
    if model.teachers is None and any(idle):
        return None
    if model.teachers is not None:
        # Each teacher talks until the learner has settled, unless it never moves the learner.
        totals = [t * 0 if still else ONE for t, still in zip(totals, idle, strict=True)]
        enter = [
            b if still else b / (a + b) for a, b, still in zip(leave, enter, idle, strict=True)
        ]
    if all(idle):
        return Family.of_formula(guess, model.free)
    sigma, B = (at_0 + x * (at_1 - at_0) for at_0, at_1 in (totals, enter))
    f = B / sigma
    if model.teachers is not None:
        f += (guess - f) * (1 - sigma) ** model.teachers
    return Family.of_formula(f, model.free)


def limit_borders(model: Model) -> Iterator[Expr]:
    """Expressions between whose zeros the limit map moves continuously, and, where it is made of
    constant pieces, keeps its portrait."""
    learner = model.learner
    if isinstance(learner, OnlineLearner):
        chances = switching_chances(model)
        assert chances is not None
        leave, enter, guess = chances
        totals = [a + b for a, b in zip(leave, enter, strict=True)]
        yield from (*totals, *(t - 2 for t in totals))
        if any(map(is_zero, totals)):
            yield from (*leave, *enter, guess, guess - 1)
            yield from (b - guess * t for b, t in zip(enter, totals, strict=True))
        return
    assert isinstance(learner, TallyLearner)
    pace, rule = expression(0), learner.rule
    if isinstance(rule, Step):
        offset, once = (model.resolve(rule.cut).substitute({"K": expression(k)}) for k in (0, 1))
        pace = once - offset
        yield from (offset, model.resolve(rule.tie), model.resolve(rule.tie) - 1)
    else:
        assert isinstance(rule, Logistic)
        for entry in rule.entries():
            top, bottom = map(model.resolve, entry.ratio())
            yield from (top, bottom, top - bottom)
    laws = [list(map(model.resolve, line)) for line in model.emissions]
    first, second = (
        total(w * chance for w, chance in zip(learner.weights, law, strict=True)) - pace
        for law in laws
    )
    # The drift changes sign at a share. It matters when that passes a value that the map takes.
    parts = model.teachers or 2
    yield from (j * first + (parts - j) * second for j in range(parts + 1))
    yield from (chance for law in laws for chance in law)
