"""K = inf: the pointwise limit of the maps, with its true value at each jump."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

from analytic.algebra.bernstein import from_bernstein
from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.errors import InputError
from analytic.forms.places import posterior_rule
from analytic.forms.reading import form_of
from analytic.models.expression import Symbol
from analytic.models.learners import OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.polynomials import univariate
from analytic.models.rules import Logistic, Step
from analytic.systems.line.curve import Quotient
from analytic.systems.line.interval import Jump
from analytic.systems.line.online import as_switching, too_large
from analytic.systems.line.taught import MAX_TEACHERS

_HALF = Fraction(1, 2)


def limit_map(model: Model) -> Quotient | Jump:
    learner, rule = model.learner, getattr(model.learner, "rule", None)
    cut = rule.cut if isinstance(rule, Step) else None
    names = {name for entry in model.entries() if entry is not cut for name in entry.names}
    if any("K" in model.resolve(Symbol(name)).names for name in names):
        raise no_limit(model, "its chances change with K")
    if (model.teachers or 0) > MAX_TEACHERS:
        raise too_large(model)
    if isinstance(learner, TallyLearner) and isinstance(rule, Step | Logistic):
        return _of_tally(model, learner.weights, rule)
    if isinstance(learner, OnlineLearner):
        return _of_online(model)
    raise no_limit(model, "its rule is neither a step nor logistic")


def no_limit(model: Model, reason: str) -> InputError:
    return InputError(f"K=inf is not available for {model}: {reason}. Use a large whole K.")


def _piecewise(f: Callable[[Fraction], Fraction], at: Fraction | None) -> Quotient | Jump:
    """A map that is constant on each side of `at`."""
    if at is not None and 0 <= at <= 1:
        jump = Jump(at, f(at / 2) if at else None, f(at), f((at + 1) / 2) if at < 1 else None)
        if {jump.left, jump.right} - {None, jump.value}:
            return jump
    return Quotient.of(from_bernstein([to_fmpq(f(_HALF))]))


def _of_tally(model: Model, weights: Sequence[int], rule: Step | Logistic) -> Quotient | Jump:
    """The total drifts away from the cut, or with no drift ends on either side with chance 1/2.
    Only a total that has no variance can stay on it."""
    if isinstance(rule, Step):
        top, bottom = univariate(model.resolve(rule.cut), "K")
        if bottom.is_zero() or top % bottom or (line := top // bottom).degree() > 1:
            raise no_limit(model, "its cut is not linear in K")
        offset, pace = to_fraction(line[0]), to_fraction(line[1])
        on_pace = Fraction(offset < 0) if offset else model.number(rule.tie)
        outcomes = [Fraction(0), _HALF, Fraction(1)]
    else:
        pairs = [[model.number(e) for e in entry.ratio()] for entry in rule.entries()]
        settled, _ = posterior_rule(range(1), pairs[0], pairs[1], rule.exponent)
        pace, on_pace = Fraction(0), to_fraction(settled.chance(0))
        up, down = map(abs, pairs[1])
        is_moved = up != down and all(pairs[0])
        outcomes = [Fraction(up < down), _HALF, Fraction(up > down)] if is_moved else [on_pace] * 3
    laws = [[model.number(entry) for entry in line] for line in model.emissions]
    first, second = (sum(w * c for w, c in zip(weights, law, strict=True)) - pace for law in laws)
    heard = [{w for w, c in zip(weights, law, strict=True) if c} for law in laws]

    def chance(share: Fraction) -> Fraction:
        drift = share * first + (1 - share) * second
        voices = [heard[g] for g in (0, 1) if (share, 1 - share)[g]]
        kinds = max(map(len, voices)) if model.teachers else len(set().union(*voices))
        return on_pace if not drift and kinds == 1 else outcomes[1 + (drift > 0) - (drift < 0)]

    if model.teachers:
        shares = (Fraction(j, model.teachers) for j in range(model.teachers + 1))
        return Quotient.of(from_bernstein([to_fmpq(chance(share)) for share in shares]))
    if first == second == 0:
        # One grammar may sit exactly on the cut, where any share of the other spreads the total.
        ends = [Fraction(end) for end in (0, 1) if chance(Fraction(end)) != chance(_HALF)]
        return _piecewise(chance, ends[0] if ends else None)
    return _piecewise(chance, None if first == second else second / (second - first))


def _of_online(model: Model) -> Quotient | Jump:
    """B/(A + B), except where the learner never moves from its first guess."""
    learner = as_switching(form_of(model), model.teachers or 1)
    if learner is None:
        raise no_limit(model, "the learner has more states than grammars")
    totals = [a + b for a, b in zip(learner.leave, learner.enter, strict=True)]
    if 2 in totals and (model.teachers or learner.guess != _HALF):
        raise no_limit(model, "the learner can switch on every utterance, and so has no limit")
    if model.teachers:
        (a, b), (c, d) = (
            [chance / (total or 1) for chance, total in zip(pair, totals, strict=True)]
            for pair in (learner.leave, learner.enter)
        )
        exact = replace(learner, leave=(a, b), enter=(c, d)).exact
        if exact is None:
            raise too_large(model)
        return exact
    settled = Quotient.of(learner.parts.B, learner.parts.total)
    if all(totals) or not any(totals):
        return settled
    end = Fraction(totals.index(Fraction(0)))
    return _piecewise(lambda x: learner.guess if x == end else settled.known_value(x), end)
