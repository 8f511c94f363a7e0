"""Families at K = inf."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce

from analytic.algebra.intervals import along_range
from analytic.errors import InputError
from analytic.forms.limit import HALF, Lessons, SwitchLimit, TallyLimit
from analytic.forms.reading import community_of, form_of
from analytic.models.description import Description
from analytic.models.expression import ZERO, Expr, Number, Symbol, total
from analytic.models.parse import expression
from analytic.models.polynomials import is_zero, quotient
from analytic.systems.families.family import ExactFamily
from analytic.systems.line.curve import Quotient
from analytic.systems.line.curves import structured_curve


def require_limit(model: Description) -> None:
    """Refuse a learner whose limit is not known, by trying it at values that give a model."""
    for share in (Fraction(k, 11) for k in (5, 1, 10)):
        try:
            trial = model.subs(**{n: along_range(span, share) for n, span in model.free.items()})
        except InputError:
            continue
        learners = getattr(trial, "kinds", ()) if trial.dimension > 1 else [trial]
        for learner in (own for own in learners if own.dimension == 1 and own.is_at_limit):
            structured_curve(learner)
        return


def _in_general(term: Expr) -> int:
    """A source of signs for tests of equality, which hold only if they do identically."""
    if isinstance(term, Number):
        return (term.value > 0) - (term.value < 0)
    return int(not is_zero(term))


def limit_family(model: Description) -> ExactFamily | None:
    """An online learner's limit map where it is a rational function, and otherwise None."""
    if community := community_of(model):
        own = limit_family(community.learner.model)
        return None if own is None else community.composed(own)
    limit = form_of(model).limit()
    if not isinstance(limit, SwitchLimit):
        return None
    if all(map(is_zero, limit.rates)):
        return ExactFamily.of_formula(limit.chances.guess, model.free)
    if not isinstance(shape := limit.shape(_in_general), Lessons):
        return None
    (leave, enter, guess), x = shape.chances, Symbol("x")
    A, B = (at_0 + x * (at_1 - at_0) for at_0, at_1 in (leave, enter))
    f = B / (A + B)
    if shape.steps is not None:
        # A lesson that moves the learner at all leaves nothing of what went before.
        at_0, at_1 = (expression(int(not is_zero(rate))) for rate in limit.rates)
        rate = at_0 + x * (at_1 - at_0)
        f = B / rate + (guess - B / rate) * (1 - rate) ** shape.steps
    return ExactFamily.of_formula(f, model.free)


def moves_between_borders(model: Description) -> bool:
    """Whether a tally's limit map has a `tied_family`, and so can change between its borders."""
    if (community := community_of(model)) is None or not community.names:
        return tie_term(model.sole_learner) is not None
    limit = community.learner.limit()
    return isinstance(limit, TallyLimit) and limit.teachers is not None


def tie_term(model: Description) -> tuple[Expr, Expr] | None:
    """At K = inf, teachers who never vary can leave a total exactly on the cut.

    Returns the chance that this gives grammar 1 and the chance that it happens, if the first moves
    with the parameters. Nothing else moves in a tally's map between the `limit_borders`.
    """
    limit, x = form_of(model).limit(), Symbol("x")
    if not isinstance(limit, TallyLimit) or (n := limit.teachers) is None:
        return None
    tie = limit.rule.on_pace.at(_in_general)
    if not tie.names or any(test.holds(_in_general) for test in limit.rule.ignores_data):
        return None
    level = [
        math.comb(n, j) * x**j * (1 - x) ** (n - j)
        for j, share in enumerate(limit.shares)
        if limit.steady(share, limit.drift(share)).holds(_in_general)
    ]
    return (tie, total(level)) if level else None


def tied_family(model: Description, sample: Fraction) -> ExactFamily | None:
    """The map between the two borders around `sample`, where a `tie_term`, a fitness or the
    turnover moves it."""
    if not moves_between_borders(model):
        return None
    (name,), (tie, level) = model.free, tie_term(model.sole_learner) or (ZERO, ZERO)
    at_sample = structured_curve(model.subs(**{name: sample}).sole_learner)
    assert isinstance(at_sample, Quotient)
    change = (tie - tie.substitute({name: expression(sample)})) * level
    top, bottom = quotient(change, ("x", name))
    x, (scale,) = top.context().gen(0), at_sample.bottom.coeffs()
    rest = reduce(lambda value, c: value * x + c, at_sample.top.coeffs()[::-1], 0 * x) / scale
    common = top.gcd(bottom)
    family = ExactFamily((top + rest * bottom) / common, bottom / common)
    return community.composed(family) if (community := community_of(model)) else family


def limit_borders(model: Description) -> Iterator[Expr]:
    """Expressions between whose zeros the limit map moves continuously, and, unless it has a
    `limit_family` or a `tied_family`, keeps its portrait."""
    limit, community = form_of(model.sole_learner).limit(), community_of(model)
    yield from limit.borders()
    if community and isinstance(limit, TallyLimit) and limit.teachers is None:
        # A jump has the level 1/2, which is fixed if what is heard there gives no drift.
        yield limit.drift(community.heard(HALF))
