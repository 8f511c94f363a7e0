"""Conditions on symbolic parameters: `stability`, and `fixed_points` where some are free."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeVar, cast

import sympy

from analytic.algebra.apart import last_report
from analytic.algebra.intervals import finite_ends
from analytic.errors import (
    InputError,
    LangdynError,
    LimitError,
    NotApplicable,
    Undecided,
    quoted,
    suggestion,
)
from analytic.forms.reading import form_of
from analytic.guides.counterexamples import placed
from analytic.guides.covering import shortest
from analytic.models.description import Description, checked_model
from analytic.models.distributions import is_list
from analytic.models.expression import Algebraic, Expr, Number, total
from analytic.models.model import Model
from analytic.models.parse import expression
from analytic.models.polynomials import is_zero
from analytic.models.rounding import rule_digits
from analytic.models.states import first_share, runs, state, uniform_among
from analytic.progress import report
from analytic.proofs.claims.bounds import conditions
from analytic.proofs.claims.judge import TurnsOnRounding, census_of, holds_at, sounding_alike
from analytic.proofs.claims.solutions import Solution, Solver, stable_when
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.results.conditions import Condition, Solutions
from analytic.signs.families import require_model
from analytic.signs.sign_oracle import Probe, whole_K
from analytic.signs.syntax import ALWAYS, Property, StateTerm, Undefined, Unsettled

Outcome = TypeVar("Outcome")
MAX_SECONDS = 120
#: K is often left out by mistake, so that question gets less time.
MAX_SECONDS_EVERY_K = 10


def stability(model: Description, at: Any, solve_for: str | None = None) -> Condition:
    """The condition on the symbolic parameters under which the fixed point `at` is stable.

    With one variable `at` is a number or an expression in the parameters, and stable means
    |f'| < 1. K may be left out where f and f' have a closed form there. With several variables `at`
    is a state, such as "p=0,q=0" or "uniform", and every eigenvalue must be below 1 in modulus.
    `solve_for` names a parameter, and gives the condition as bounds on it.

    >>> from analytic import Batch
    >>> stability(Batch(a=1), at=1)
    b > 1 - 1/K
    <BLANKLINE>
    Ranges: 0 <= b <= 1; any whole K >= 1.
    """
    symbols, name = checked_model(model).ranges(), None if solve_for is None else str(solve_for)
    if name is not None and name not in symbols:
        is_given = name in model.values or name in model.settings
        remedy = suggestion(name, symbols) if symbols else "Leave one symbolic."
        raise InputError(
            f"solve_for={quoted(name)} is no symbolic parameter of {model}. "
            + (f"Leave its value out, or write {name}={name}." if is_given else remedy)
        )
    if model.dimension > 1:
        return _at_state(model, at, name)
    is_named = isinstance(at, str) and at.strip() in ("uniform", *model.grammars)
    share = _share(model, first_share(model, at) if is_named and at not in model.parameters else at)
    if not symbols:
        return _of_numbers(model, share)
    model.require_algebraic("stability in symbols")
    if rule_digits(model):
        _check_rounding(model, share)
    found = _in_time(model, lambda: stable_when(model, share, shortest, name))
    return Condition(**vars(found), model=model, at=share, solve_for=name)


def _at_state(model: Description, at: Any, name: str | None) -> Condition:
    model.require_algebraic("stability in several variables")
    if rule_digits(model):
        raise Undecided(
            f"the rule of {model} holds rounded floats, and whether a state is fixed may turn on "
            "their last digits. Give the rule in fractions."
        )
    for learner in getattr(model, "kinds", [model]):
        if isinstance(learner, Model) and learner.grammars[2:] and not isinstance(learner.K, int):
            raise InputError("stability among many grammars needs a whole K. Give one, as in K=2.")
    is_uniform = str(at).strip().lower() == "uniform" and isinstance(model, Model)
    if is_uniform and (summed := _by_sums(cast(Model, model), _shares(model, at, "at"), name)):
        return summed
    own = named_state(model, at, "at")
    found = _in_time(model, lambda: stable_when(model, own, shortest, name))
    return Condition(**vars(found), model=model, at=own.shares, solve_for=name, is_next=own.is_next)


def _by_sums(model: Model, shares: tuple[Expr, ...], name: str | None) -> Condition | None:
    """The condition at the symmetric state of a large Bayesian learner, if the model is one."""
    # This loads NumPy, which a small question does not wait for.
    from analytic.proofs.claims.symmetric import stretches, symmetric_sums

    if (sums := symmetric_sums(model)) is None:
        return None
    needs = model.conditions()

    def is_model(probe: Probe) -> bool:
        require_model(probe, needs)
        return True

    found = _in_time(model, lambda: conditions(model, is_model, shortest))
    spans = list(model.free.values())
    ranges = stretches(sums.eigenvalues, *spans) if len(spans) == 1 else []
    own = Condition(**vars(found), model=model, at=shares, solve_for=name, is_next=sums.is_next)
    if ranges and ranges[0][:2] == finite_ends(spans[0]):
        return replace(own, condition=sympy.sympify(ranges[0].is_stable))
    return replace(own, condition=sums.condition(), is_solved=name is None, stretches=tuple(ranges))


def named_state(model: Description, at: Any, label: str) -> StateTerm:
    """The state that a user names. In each community, `uniform` is what it is for its learner."""
    shares, learners = _shares(model, at, label), getattr(model, "learners", [model])
    places = uniform_among(model, at) if "uniform" in str(at).lower() else []
    is_next = {own: _leaves_equal_shares(own) for own in {learners[j] for j in places}}
    for own in (own for own in is_next if getattr(own, "teachers", None) and not is_next[own]):
        if _leaves_equal_shares(own.subs(teachers=None)):
            raise NotApplicable(
                "uniform",
                f"the symmetric state of {own} has no formula, because of its teachers",
                "fixed-points, a claim about count or stable_count, or a share for each grammar",
            )
    return StateTerm(shares, tuple(j for j in places if is_next[learners[j]]))


def _leaves_equal_shares(model: Description) -> bool:
    """Whether learners of many grammars do not keep equal shares, but hear the next ones as the
    same. Those are then their symmetric state. One arbitrary point tells whether that is so. If it
    cannot, the next state is meant, which is also right wherever equal shares are kept."""
    if not (isinstance(model, Model) and model.grammars[2:]):
        return False
    with suppress(LangdynError, Unsettled):
        own = model.subs(**_arbitrary(model), K=whole_K(model) or 2 * model.step_of_K)
        equal = state(own, "uniform")
        after = sounding_alike(own, equal)
        if after != equal or not form_of(model).moving_cut:
            return after not in (None, equal)
    return not model.is_exchangeable


def _arbitrary(model: Description) -> dict[str, Fraction]:
    return placed(model.free, [Fraction(3 + k, 17 + 6 * k) for k in range(len(model.free))])


def _shares(model: Description, at: Any, label: str) -> tuple[Expr, ...]:
    """A state as `start` is written, whose shares may also be expressions in the parameters."""
    names, is_paired = model.share_names, set(model.simplices) == {2}
    items = re.split("[,;]", at) if isinstance(at, str) else at
    if isinstance(at, str) and all("=" in item for item in items):
        items = {key.strip(): own for key, _, own in (item.partition("=") for item in items)}
    if isinstance(items, Mapping):
        keys = getattr(model, "variables", names)
        keys = getattr(model, "names", keys) if is_paired else keys
        items = [items[key] for key in keys] if items.keys() == set(keys) else []
    items = list(items) if is_list(items) else [items]
    try:
        entries = list(map(expression, items))
    except InputError:
        entries = []
    symbols = {name for entry in entries for name in entry.names}
    if not symbols & {*model.parameters, "K"} and (symbols or len(entries) != 1 or not is_paired):
        return tuple(map(expression, state(model, at, label)))
    shares = [_share(model, entry, label) for entry in entries]
    if is_paired and len(shares) in (1, len(model.simplices)):
        shares = [share for x in shares for share in (x, 1 - x)]
    if len(shares) == model.simplices[0]:
        shares *= len(model.simplices)
    sums = (total(shares[run.start : run.stop]) for run in runs(model.simplices))
    if len(shares) != len(names) or not all(is_zero(model.resolve(one) - 1) for one in sums):
        each = "variable or community" if is_paired else "grammar, so that they sum to 1"
        raise InputError(
            f"{label}={quoted(at)} is no state of {model.name}. Give a share for each {each}."
        )
    return tuple(shares)


def _check_rounding(model: Description, share: Expr) -> None:
    """Refuse a share that is fixed but for the rule's rounding, even at arbitrary parameters."""
    values = _arbitrary(model)
    try:
        if model.has_open_K:
            model = model.subs(K=5 * model.step_of_K)
        if model.free.keys() <= values.keys():
            holds_at(model, values, Property(share, "fixed"), ALWAYS)
    except TurnsOnRounding as reason:
        raise Undecided(f"{reason}.") from None
    except (Undefined, Unsettled, LangdynError):
        return


def _share(model: Description, at: Any, label: str = "at") -> Expr:
    share = expression(at)
    has_K = model.has_open_K or whole_K(model) is not None
    known = [*model.parameters, *["K"] * has_K]
    for name in sorted(share.names - set(known)):
        raise InputError(
            f"{label}={quoted(share)} holds {name}, which is no parameter of {model.name}. "
            + (suggestion(name, known) if known else "Use a number.")
        )
    if isinstance(value := model.resolve(share), Number | Algebraic) and not 0 <= value.value <= 1:
        raise InputError(f"{label}={value} is outside [0, 1]. Use a share from 0 to 1.")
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
    return Condition(stable, fixed, model=model, at=share)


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
