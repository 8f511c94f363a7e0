"""The map at K = inf, with its true value at each jump."""

from typing import Any

import sympy

from analytic.errors import InputError
from analytic.forms.form import SwitchChances, TallyForm
from analytic.forms.reading import form_of
from analytic.forms.rules import LogisticRule, StepRule
from analytic.formulas.online import switching, unless_zero
from analytic.formulas.tally import Law, laws, odds, selected
from analytic.formulas.writing import HALF, K, Sheet, X, mixture, over_teachers
from analytic.models.expression import Symbol
from analytic.models.model import Model
from analytic.models.rules import Step
from analytic.systems.line.interval import Jump


def jump_form(jump: Jump) -> Any:
    at, value = sympy.Rational(jump.at), sympy.Rational(jump.value)
    sides = ((jump.left, at > X), (jump.right, at < X))
    cases = [(sympy.Rational(side), when.reversed) for side, when in sides if side is not None]
    return sympy.Piecewise(*(case for case in cases if case[0] != value), (value, True))


def infinite_form(sheet: Sheet, model: Model) -> Any:
    """The limit with symbolic parameters."""
    form, rule = form_of(model), getattr(model.learner, "rule", None)
    cut = rule.cut if isinstance(rule, Step) else None
    names = {name for entry in model.entries() if entry is not cut for name in entry.names}
    if any(sheet.read(Symbol(name)).has(K) for name in names):
        raise _no_limit(model, "its chances change with K")
    if isinstance(form, TallyForm) and isinstance(form.rule, StepRule | LogisticRule):
        return _of_tally(sheet, model, laws(sheet, form), form.rule)
    if form.switches:
        return _of_switching(sheet, model, form.switches)
    raise _no_limit(model, "it needs a step rule, a logistic rule or a learner with two states")


def _no_limit(model: Model, reason: str) -> InputError:
    return InputError(f"K=inf has no formula for {model}: {reason}. Leave K out, or give a number.")


def _of_switching(sheet: Sheet, model: Model, chances: SwitchChances) -> Any:
    guess, leave, enter = switching(sheet, chances)
    rates = [a + b for a, b in zip(leave, enter, strict=True)]
    may_alternate = any(sheet.extremes(rate)[1] >= 2 for rate in rates)
    if may_alternate and (model.teachers or guess != HALF):
        raise _no_limit(model, "the learner may switch on every utterance, and then has no limit")
    if model.teachers:
        # A lesson without end leaves the learner at that teacher's stationary law, if it moves.
        leave, enter = (
            [unless_zero(sheet, r, c / r, sympy.S.Zero) for c, r in zip(cs, rates, strict=True)]
            for cs in (leave, enter)
        )
    A, B = sheet.named("A", mixture(*leave)), sheet.named("B", mixture(*enter))
    if not model.teachers:
        return unless_zero(sheet, A + B, B / (A + B), guess)
    j = sheet.symbol("j")
    lessons = sympy.Sum((1 - A - B) ** j, (j, 0, model.teachers - 1))
    return guess + ((1 - guess) * B - guess * A) * (lessons if model.teachers > 1 else 1)


def _of_tally(sheet: Sheet, model: Model, both: list[Law], rule: StepRule | LogisticRule) -> Any:
    """The total drifts away from the cut, or with no drift ends on either side with chance 1/2.
    Only a total that has no variance can stay on it."""
    direction, ignores_data = sympy.S.One, sympy.false
    if isinstance(rule, StepRule):
        cut = sheet.read(rule.cut)
        offset, pace = cut.subs(K, 0), cut.diff(K)
        if not cut.is_polynomial(K) or pace.has(K):
            raise _no_limit(model, "its cut is not linear in K")
        on_pace = sympy.Piecewise((1, offset < 0), (0, offset > 0), (sheet.read(rule.tie), True))
    else:
        favour, against, up, down = odds(sheet, rule)
        pace, on_pace = sympy.S.Zero, selected(favour, against, rule.exponent)
        direction = sympy.sign(up - down) if (up - down).is_number else up - down
        ignores_data = _vanishes(sheet, favour * against) | _vanishes(sheet, direction)
    on_pace = sheet.named("w", on_pace)
    means = [sympy.Add(*(w * c for w, c in law.items())) for law in both]

    def chance(share: Any) -> Any:
        centres = means if model.teachers else [pace, pace]
        spreads = [
            sympy.Add(*(c * (w - centre) ** 2 for w, c in law.items()))
            for law, centre in zip(both, centres, strict=True)
        ]
        spreads = [sympy.factor(spread) if model.teachers else spread for spread in spreads]
        drift = sheet.named(
            "d", sum(w * mixture(c, both[1][w], share) for w, c in both[0].items()) - pace
        )
        is_stuck = _vanishes(sheet, mixture(spreads[0], spreads[1], share))
        if model.teachers:
            is_stuck &= sympy.Eq(drift, 0)
        return sympy.Piecewise(
            (on_pace, ignores_data | is_stuck),
            (1, direction * drift > 0),
            (0, direction * drift < 0),
            (HALF, True),
        )

    if not model.teachers:
        return chance(X)
    j, weight = over_teachers(sheet, model.teachers)
    taught = sheet.named(f"g_{j}", chance(j / model.teachers))
    return sympy.Sum(weight * taught, (j, 0, model.teachers))


def _vanishes(sheet: Sheet, value: Any) -> Any:
    low, high = sheet.extremes(value)
    return sympy.false if low > 0 or high < 0 else sympy.Eq(value, 0)
