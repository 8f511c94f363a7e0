"""The map at K = inf, with its true value at each jump."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy

from analytic.algebra.real import Real
from analytic.forms.limit import (
    ALTERNATES,
    NoLimit,
    SignCases,
    Steady,
    SwitchLimit,
    TallyLimit,
    Test,
)
from analytic.forms.reading import form_of
from analytic.formulas.writing import Draft, X, collected, mixture, over_teachers
from analytic.models.expression import Expr, Symbol
from analytic.models.model import Model
from analytic.systems.line.interval import Jump


def jump_form(jump: Jump) -> Any:
    at, value = Real.of(jump.at).to_sympy(), sympy.Rational(jump.value)
    sides = ((jump.left, at > X), (jump.right, at < X))
    cases = [(sympy.Rational(side), when.reversed) for side, when in sides if side is not None]
    new = sympy.Piecewise(*(case for case in cases if case[0] != value), (value, True))
    return sympy.Rational(jump.kept) * X + sympy.Rational(1 - jump.kept) * new


def infinite_form(draft: Draft, model: Model) -> Any:
    """The limit with symbolic parameters."""
    limit = form_of(model).limit()
    return _of_tally(draft, limit) if isinstance(limit, TallyLimit) else _of_switches(draft, limit)


def _of_switches(draft: Draft, limit: SwitchLimit) -> Any:
    may_alternate = any(draft.extremes(draft.read(rate))[1] >= 2 for rate in limit.rates)
    if may_alternate and _printed_test(draft, limit.is_even, {}) != sympy.true:
        raise NoLimit(limit.model, f"at some values {ALTERNATES}")
    guess, teachers = draft.read(limit.chances.guess), limit.teachers
    pairs: Sequence[Sequence[Expr | SignCases]] = limit.chances[:2]
    if teachers:
        pairs = limit.lessons()
    A, B = (
        draft.named(name, mixture(_printed(draft, at_1, {}), _printed(draft, at_0, {})))
        for name, (at_0, at_1) in zip("AB", pairs, strict=True)
    )
    if not teachers:
        enter, rate = Symbol("#enter"), Symbol("#rate")
        settled = limit.settled(enter, rate, limit.chances.guess)
        return _printed(draft, settled, {enter.name: B, rate.name: A + B})
    j = draft.symbol("j")
    lessons = sympy.Sum((1 - A - B) ** j, (j, 0, teachers - 1))
    return guess + ((1 - guess) * B - guess * A) * (lessons if teachers > 1 else 1)


def _of_tally(draft: Draft, limit: TallyLimit) -> Any:
    on_pace, drift, share = Symbol("#on_pace"), Symbol("#drift"), Symbol("#share")
    w = draft.named("w", _printed(draft, limit.rule.on_pace, {}))
    named = replace(limit, rule=replace(limit.rule, on_pace=SignCases([], on_pace)))

    def chance(part: Any) -> Any:
        first, second = ({w: draft.read(c) for w, c in law.items()} for law in limit.laws)
        mean = sum(weight * mixture(c, second[weight], part) for weight, c in first.items())
        d = draft.named("d", collected(mean - draft.read(limit.rule.pace)))
        names = {on_pace.name: w, drift.name: d, share.name: part}
        return _printed(draft, named.cases(share, drift), names)

    if not limit.teachers:
        return chance(X)
    j, weight = over_teachers(draft, limit.teachers)
    taught = draft.named(f"g_{j}", chance(j / limit.teachers))
    return sympy.Sum(weight * taught, (j, 0, limit.teachers))


def _printed(draft: Draft, value: Expr | SignCases, names: Mapping[str, Any]) -> Any:
    """In SymPy, with `names` for some symbols, and without the cases that cannot arise."""
    if isinstance(value, Expr):
        return draft.read(value).xreplace({sympy.Symbol(n): v for n, v in names.items()})
    cases = (
        (_printed(draft, own, names), sympy.Or(*(_printed_test(draft, t, names) for t in tests)))
        for own, tests in value.cases
    )
    return sympy.Piecewise(*cases, (_printed(draft, value.otherwise, names), True))


def _printed_test(draft: Draft, test: Test, names: Mapping[str, Any]) -> Any:
    def read(entry: Expr) -> Any:
        return _printed(draft, entry, names)

    if isinstance(test, Steady):
        first, second = (
            sympy.Add(*(sympy.Mul(*map(read, factors)) for factors in own)) for own in test.spreads
        )
        if not test.needs_drift:
            return _equal(draft, mixture(first, second, read(test.share)), 0)
        spread = mixture(sympy.factor(first), sympy.factor(second), read(test.share))
        return _equal(draft, spread, 0) & sympy.Eq(read(test.drift), 0)
    left, right = read(test.left), read(test.right)
    if not test.side:
        return _equal(draft, left, right)
    scale = sympy.Mul(*(_sign_if_known(draft, read(factor)) for factor in test.factors))
    return scale * left > scale * right if test.side > 0 else scale * left < scale * right


def _equal(draft: Draft, left: Any, right: Any) -> Any:
    low, high = draft.extremes(left - right)
    return sympy.false if low > 0 or high < 0 else sympy.Eq(left, right)


def _sign_if_known(draft: Draft, factor: Any) -> Any:
    """Where a factor is zero, an earlier case applies or the description is no model."""
    low, high = draft.extremes(factor)
    return 1 if low >= 0 else -1 if high <= 0 else factor
