"""Conditions on symbolic parameters: `stability`, and `fixed_points` where some are free."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeVar

import sympy

from analytic.algebra.apart import last_report
from analytic.errors import InputError, LangdynError, LimitError, Undecided, quoted, suggestion
from analytic.guides.counterexamples import placed
from analytic.guides.covering import shortest
from analytic.models.description import Description, checked_model
from analytic.models.expression import Algebraic, Expr, Number
from analytic.models.model import Model
from analytic.models.parse import expression
from analytic.models.rounding import rule_digits
from analytic.progress import report
from analytic.proofs.claims.judge import TurnsOnRounding, census_of, holds_at
from analytic.proofs.claims.solutions import Solution, Solver, stable_when
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.results.conditions import Condition, Solutions
from analytic.signs.syntax import ALWAYS, Property, Undefined, Unsettled
from analytic.systems.line.curves import require_two_languages

Outcome = TypeVar("Outcome")
MAX_SECONDS = 120
#: K is often left out by mistake, so that question gets less time.
MAX_SECONDS_EVERY_K = 10


def stability(model: Description, at: Any) -> Condition:
    """The condition on the symbolic parameters under which |f'| < 1 at the fixed point `at`.

    `at` is a number or an expression in the parameters. K may be left out where f and f' have a
    closed form there.

    >>> from analytic import Batch
    >>> stability(Batch(a=1), at=1)
    b > 1 - 1/K
    <BLANKLINE>
    Ranges: 0 <= b <= 1; any whole K >= 1.
    """
    require_two_languages(checked_model(model), "stability")
    share = _share(model, at)
    if not model.free and not model.has_open_K:
        return _of_numbers(model, share)
    model.require_algebraic("stability in symbols")
    if rule_digits(model):
        _check_rounding(model, share)
    return Condition(model, share, *_in_time(model, lambda: stable_when(model, share, shortest)))


def _check_rounding(model: Description, share: Expr) -> None:
    """Refuse a share that is fixed but for the rule's rounding, even at arbitrary parameters."""
    values = placed(model.free, [Fraction(3 + k, 17 + 6 * k) for k in range(len(model.free))])
    try:
        if model.has_open_K:
            model = model.subs(K=5 * (getattr(model.sole_learner, "teachers", None) or 1))
        if model.free.keys() <= values.keys():
            holds_at(model, values, Property(share, "fixed"), ALWAYS)
    except TurnsOnRounding as reason:
        raise Undecided(f"{reason}.") from None
    except (Undefined, Unsettled, LangdynError):
        return


def _share(model: Description, at: Any) -> Expr:
    share = expression(at)
    has_K = isinstance(model.sole_learner, Model) and not model.is_at_limit
    known = [*model.parameters, *["K"] * has_K]
    for name in sorted(share.names - set(known)):
        raise InputError(
            f"at={quoted(share)} holds {name}, which is no parameter of {model.name}. "
            + (suggestion(name, known) if known else "Use a number.")
        )
    if isinstance(value := model.resolve(share), Number | Algebraic) and not 0 <= value.value <= 1:
        raise InputError(f"at={value} is outside [0, 1]. Use a share from 0 to 1.")
    return share


def _of_numbers(model: Description, share: Expr) -> Condition:
    value = model.resolve(share)
    if model.is_rational and isinstance(value, Number):
        try:
            answers = [holds_at(model, {}, Property(value, p), ALWAYS) for p in ("stable", "fixed")]
        except Undefined as reason:
            raise InputError(str(reason)) from None
        except Unsettled as reason:
            raise Undecided(f"{reason}.") from None
    else:
        points, number = portrait_of(model), getattr(value, "value", None)
        if number is None:
            model.number(share)
        census_of(points)  # Raises `Undecided` unless the list can be relied on.
        found = [point for point in points if point.value == number]
        answers = [any(p.stability == "stable" for p in found), bool(found) or points.continuum]
    stable, fixed = (sympy.true if answer else sympy.false for answer in answers)
    return Condition(model, share, stable, fixed)


def symbolic_fixed_points(model: Description) -> Solutions:
    """Closed forms from the factors of f(x) - x of degree 2 or less, and the other factors.

    Where K is symbolic and is the degree of the map, the equation itself is all there is to give.
    """
    model.require_algebraic("fixed-points in symbols")
    try:
        return Solutions(model, *_in_time(model, lambda: Solver(model, shortest).solved()))
    except Unsettled:
        from analytic.formulas.closed import closed_form

        if not isinstance(model.sole_learner, Model):
            model.require_numbers()
        excess = closed_form(model) - sympy.Symbol("x")
        return Solutions(model, (Solution(None, sympy.true, excess),), None)


def _in_time(model: Description, work: Callable[[], Outcome]) -> Outcome:
    """The result of `work`, whose size cannot be told beforehand."""
    is_every_K = model.has_open_K
    report("solving for every K (one K is quicker)" if is_every_K else "solving in symbols")
    seconds = MAX_SECONDS_EVERY_K if is_every_K else MAX_SECONDS
    result = last_report(lambda: [work()], seconds)
    if result is None:
        remedy = "Give K a value, as in K=10" if is_every_K else "Use a smaller K"
        raise LimitError(
            f"the conditions for {model} take more than {seconds} s to derive, which is the "
            f"limit. {remedy}, or give more parameters a value."
        )
    return result
