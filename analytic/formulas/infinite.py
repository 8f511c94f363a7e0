"""The map at K = inf, with its true value at each jump."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy

from analytic.forms.cases import SignCases, Steady, Test
from analytic.forms.limit import ALTERNATES, NoLimit, SwitchLimit, TallyLimit
from analytic.forms.reading import form_of
from analytic.formulas.writing import Sheet, X, mixture, over_teachers
from analytic.models.expression import Expr, Symbol, product
from analytic.models.model import Model
from analytic.systems.line.interval import Jump


def jump_form(jump: Jump) -> Any:
    at, value = sympy.Rational(jump.at), sympy.Rational(jump.value)
    sides = ((jump.left, at > X), (jump.right, at < X))
    cases = [(sympy.Rational(side), when.reversed) for side, when in sides if side is not None]
    return sympy.Piecewise(*(case for case in cases if case[0] != value), (value, True))


def infinite_form(sheet: Sheet, model: Model) -> Any:
    """The limit with symbolic parameters."""
    limit = form_of(model).limit()
    return _of_tally(sheet, limit) if isinstance(limit, TallyLimit) else _of_switches(sheet, limit)


def _of_switches(sheet: Sheet, limit: SwitchLimit) -> Any:
    may_alternate = any(sheet.extremes(sheet.read(rate))[1] >= 2 for rate in limit.rates)
    if may_alternate and _printed_test(sheet, limit.is_even, {}) != sympy.true:
        raise NoLimit(limit.model, ALTERNATES)
    guess, teachers = sheet.read(limit.chances.guess), limit.teachers
    pairs = limit.lessons() if teachers else limit.chances[:2]
    A, B = (
        sheet.named(name, mixture(_printed(sheet, at_1, {}), _printed(sheet, at_0, {})))
        for name, (at_0, at_1) in zip("AB", pairs, strict=True)
    )
    if not teachers:
        enter, rate = Symbol("#enter"), Symbol("#rate")
        settled = limit.settled(enter, rate, limit.chances.guess)
        return _printed(sheet, settled, {enter.name: B, rate.name: A + B})
    j = sheet.symbol("j")
    lessons = sympy.Sum((1 - A - B) ** j, (j, 0, teachers - 1))
    return guess + ((1 - guess) * B - guess * A) * (lessons if teachers > 1 else 1)


def _of_tally(sheet: Sheet, limit: TallyLimit) -> Any:
    on_pace, drift, share = Symbol("#on_pace"), Symbol("#drift"), Symbol("#share")
    w = sheet.named("w", _printed(sheet, limit.rule.on_pace, {}))
    named = replace(limit, rule=replace(limit.rule, on_pace=SignCases([], on_pace)))

    def chance(part: Any) -> Any:
        first, second = ({w: sheet.read(c) for w, c in law.items()} for law in limit.laws)
        mean = sum(weight * mixture(c, second[weight], part) for weight, c in first.items())
        d = sheet.named("d", mean - sheet.read(limit.rule.pace))
        names = {on_pace.name: w, drift.name: d, share.name: part}
        return _printed(sheet, named.cases(share, drift), names)

    if not limit.teachers:
        return chance(X)
    j, weight = over_teachers(sheet, limit.teachers)
    taught = sheet.named(f"g_{j}", chance(j / limit.teachers))
    return sympy.Sum(weight * taught, (j, 0, limit.teachers))


def _printed(sheet: Sheet, value: Expr | SignCases, names: Mapping[str, Any]) -> Any:
    """In SymPy, with `names` for some symbols, and without the cases that cannot arise."""
    if isinstance(value, Expr):
        return sheet.read(value).xreplace({sympy.Symbol(n): v for n, v in names.items()})
    cases = (
        (_printed(sheet, own, names), sympy.Or(*(_printed_test(sheet, t, names) for t in tests)))
        for own, tests in value.cases
    )
    return sympy.Piecewise(*cases, (_printed(sheet, value.otherwise, names), True))


def _printed_test(sheet: Sheet, test: Test, names: Mapping[str, Any]) -> Any:
    def read(entry: Expr) -> Any:
        return _printed(sheet, entry, names)

    if isinstance(test, Steady):
        first, second = (sympy.Add(*map(read, map(product, own))) for own in test.spreads)
        if not test.needs_drift:
            return _equal(sheet, mixture(first, second, read(test.share)), 0)
        spread = mixture(sympy.factor(first), sympy.factor(second), read(test.share))
        return _equal(sheet, spread, 0) & sympy.Eq(read(test.drift), 0)
    left, right = read(test.left), read(test.right)
    if not test.side:
        return _equal(sheet, left, right)
    scale = sympy.Mul(*(_sign_if_known(sheet, read(factor)) for factor in test.factors))
    return scale * left > scale * right if test.side > 0 else scale * left < scale * right


def _equal(sheet: Sheet, left: Any, right: Any) -> Any:
    low, high = sheet.extremes(left - right)
    return sympy.false if low > 0 or high < 0 else sympy.Eq(left, right)


def _sign_if_known(sheet: Sheet, factor: Any) -> Any:
    """Where a factor is zero, an earlier case applies or the description is no model."""
    low, high = sheet.extremes(factor)
    return 1 if low >= 0 else -1 if high <= 0 else factor
