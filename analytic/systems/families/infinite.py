"""Families at K = inf."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce

from analytic.algebra.cells_projection import along_range
from analytic.errors import InputError
from analytic.forms.limit import cut_line
from analytic.forms.reading import form_of
from analytic.models.expression import ONE, Expr, Symbol, total
from analytic.models.learners import OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.parse import expression
from analytic.models.polynomials import is_zero, quotient
from analytic.models.rules import Logistic, Step
from analytic.systems.families.family import ExactFamily
from analytic.systems.line.curve import Quotient
from analytic.systems.line.infinite import limit_map, no_limit


def require_limit(model: Model) -> None:
    """Refuse a learner whose limit is not known, by trying it at values that give a model."""
    for share in (Fraction(k, 11) for k in (5, 1, 10)):
        try:
            trial = model.subs(**{n: along_range(span, share) for n, span in model.free.items()})
        except InputError:
            continue
        limit_map(trial)
        return


def limit_family(model: Model) -> ExactFamily | None:
    """An online learner's limit map where it is a rational function, and otherwise None."""
    chances = form_of(model).switches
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
        return ExactFamily.of_formula(guess, model.free)
    sigma, B = (at_0 + x * (at_1 - at_0) for at_0, at_1 in (totals, enter))
    f = B / sigma
    if model.teachers is not None:
        f += (guess - f) * (1 - sigma) ** model.teachers
    return ExactFamily.of_formula(f, model.free)


def tie_term(model: Model) -> tuple[Expr, Expr] | None:
    """At K = inf, teachers who never vary can leave a total exactly on the cut.

    Returns the chance that this gives grammar 1 and the chance that it happens, if the first moves
    with the parameters. Nothing else moves in a tally's map between the `limit_borders`.
    """
    learner, n, x = model.learner, model.teachers, Symbol("x")
    if not isinstance(learner, TallyLearner) or n is None:
        return None
    rule = learner.rule
    if isinstance(rule, Step):
        tie, moves = model.resolve(rule.tie), is_zero(_cut_line(model, rule)[0])
    else:
        assert isinstance(rule, Logistic)
        favour, against, up, down = (model.resolve(s) for e in rule.entries() for s in e.ratio())
        if rule.exponent is None or is_zero(favour * against):
            return None
        tie = favour**rule.exponent / (favour**rule.exponent + against**rule.exponent)
        moves = not is_zero(up - down)
    is_steady = [
        len(
            {w for w, e in zip(learner.weights, line, strict=True) if not is_zero(model.resolve(e))}
        )
        == 1
        for line in model.emissions
    ]
    level = [
        math.comb(n, j) * x**j * (1 - x) ** (n - j)
        for j, drift in enumerate(_drifts(model, learner))
        if (is_steady[0] or j == 0) and (is_steady[1] or j == n) and is_zero(drift)
    ]
    return (tie, total(level)) if moves and tie.names and level else None


def tied_family(model: Model, sample: Fraction) -> ExactFamily | None:
    """The map between the two borders around `sample`, where a `tie_term` moves it."""
    term, (name,) = tie_term(model), model.free
    if term is None:
        return None
    (tie, level), at_sample = term, limit_map(model.subs(**{name: sample}))
    assert isinstance(at_sample, Quotient)
    change = (tie - tie.substitute({name: expression(sample)})) * level
    top, bottom = quotient(change, ("x", name))
    x, (scale,) = top.context().gen(0), at_sample.bottom.coeffs()
    rest = reduce(lambda value, c: value * x + c, at_sample.top.coeffs()[::-1], 0 * x) / scale
    common = top.gcd(bottom)
    return ExactFamily((top + rest * bottom) / common, bottom / common)


def limit_borders(model: Model) -> Iterator[Expr]:
    """Expressions between whose zeros the limit map moves continuously, and, unless it has a
    `limit_family` or a `tie_term`, keeps its portrait."""
    learner = model.learner
    if isinstance(learner, OnlineLearner):
        chances = form_of(model).switches
        assert chances is not None
        leave, enter, guess = chances
        totals = [a + b for a, b in zip(leave, enter, strict=True)]
        yield from (*totals, *(t - 2 for t in totals))
        if any(map(is_zero, totals)):
            yield from (*leave, *enter, guess, guess - 1)
            yield from (b - guess * t for b, t in zip(enter, totals, strict=True))
        return
    assert isinstance(learner, TallyLearner)
    rule = learner.rule
    if isinstance(rule, Step):
        yield from (_cut_line(model, rule)[0], model.resolve(rule.tie), model.resolve(rule.tie) - 1)
    else:
        assert isinstance(rule, Logistic)
        for entry in rule.entries():
            top, bottom = map(model.resolve, entry.ratio())
            yield from (top, bottom, top - bottom)
    # The drift changes sign at a share. It matters when that passes a value that the map takes.
    yield from _drifts(model, learner)
    yield from (model.resolve(chance) for line in model.emissions for chance in line)


def _cut_line(model: Model, rule: Step) -> tuple[Expr, Expr]:
    """The cut at K = 0, and what each utterance adds to it."""
    line = cut_line(model.resolve(rule.cut))
    if line is None:
        raise no_limit(model, "its cut is not linear in K")
    return line


def _drifts(model: Model, learner: TallyLearner) -> list[Expr]:
    """The mean gain on the cut, for each number of the teachers, or of halves, with grammar 1."""
    pace = _cut_line(model, learner.rule)[1] if isinstance(learner.rule, Step) else 0
    first, second = (
        total(w * model.resolve(chance) for w, chance in zip(learner.weights, line, strict=True))
        - pace
        for line in model.emissions
    )
    parts = model.teachers or 2
    return [j * first + (parts - j) * second for j in range(parts + 1)]
