"""Families at K = inf."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import combinations

from analytic.algebra.intervals import along_range
from analytic.errors import InputError, LimitError, NotApplicable
from analytic.forms.form import PopulationForm
from analytic.forms.limit import HALF, Lessons, Levels, SwitchLimit, TallyLimit
from analytic.forms.reading import community_of, form_of, learners_of
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Expr, Number, Symbol, total
from analytic.models.parse import expression
from analytic.models.polynomials import is_zero, quotient, tidied
from analytic.models.population import Population
from analytic.models.typed_map import Map
from analytic.systems.families.family import ExactFamily
from analytic.systems.line.curve import Quotient
from analytic.systems.line.curves import structured_curve
from analytic.systems.rings import among_teachers

#: The limit on the choices of levels that the communities can hear, all together.
MAX_CHOICES = 25_000


def require_limit(model: Description) -> None:
    """Refuse a learner whose limit is not known, by trying it at values that give a model."""
    for share in (Fraction(k, 11) for k in (5, 1, 10)):
        try:
            trial = model.subs(**{n: along_range(span, share) for n, span in model.free.items()})
        except InputError:
            continue
        learners = learners_of(trial) if trial.dimension > 1 else [trial]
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
    return ExactFamily.of_formula(_after_lessons(limit, shape), model.free)


def _after_lessons(limit: SwitchLimit, shape: Lessons) -> Expr:
    (leave, enter, guess), x = shape.chances, Symbol("x")
    A, B = (at_0 + x * (at_1 - at_0) for at_0, at_1 in (leave, enter))
    if shape.steps is None:
        return B / (A + B)
    # A lesson that moves the learner at all leaves nothing of what went before.
    at_0, at_1 = (expression(int(not is_zero(rate))) for rate in limit.rates)
    if (rate := at_0 + x * (at_1 - at_0)) == ZERO:
        return guess
    return tidied(B / rate + (guess - B / rate) * (1 - rate) ** shape.steps)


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
    if isinstance(model, Population) and len(model.learners) > 1:
        for learner in (own for own in model.kinds if own.is_at_limit):
            yield from limit_borders(learner)
            yield from (first - second for first, second in combinations(_levels(learner), 2))
        yield from _plateau_borders(PopulationForm(model, model.values))
        return
    limit, community = form_of(model.sole_learner).limit(), community_of(model)
    yield from limit.borders()
    if community and isinstance(limit, TallyLimit) and limit.teachers is None:
        # A jump has the level 1/2, which is fixed if what is heard there gives no drift.
        yield limit.drift(community.heard(HALF))


def _levels(learner: Description) -> list[Expr]:
    """All the values of a limit map that is constant but for a jump. Any other map has none."""
    limit = form_of(learner).limit() if learner.is_at_limit else None
    if limit is None or limit.teachers:
        return []
    if isinstance(limit, TallyLimit):
        return list(dict.fromkeys([ZERO, HALF, ONE, limit.rule.on_pace.otherwise]))
    if not any(map(is_zero, limit.rates)):
        return []
    pairs = zip(limit.chances.enter, limit.rates, strict=True)
    return [limit.chances.guess, *(enter / rate for enter, rate in pairs if not is_zero(rate))]


def _plateau_borders(form: PopulationForm) -> Iterator[Expr]:
    """If every learner has only a few levels, each share of a fixed point is one of them. Unless
    two levels meet, the fixed points then change only where what a community hears, from some
    choice of levels, passes the jump of its learner."""
    learners = form.model.learners
    if not all(levels := list(map(_levels, learners))):
        return
    if sum(math.prod(len(levels[k]) for k, _ in row) for row in form.contact) > MAX_CHOICES:
        raise LimitError(
            f"{form.model} has too many communities for bifurcations at K=inf: the limit is "
            "6 that all hear one another. Use fewer, or sweep."
        )

    def taught(share: Expr) -> Expr:
        return among_teachers(form.payoffs, [share, 1 - share])[0] if form.payoffs else share

    for learner, row in zip(learners, form.contact, strict=True):
        yield from (chance for _, chance in row)
        heard: list[Expr] = [ZERO]
        for k, chance in row:
            sums = (share + chance * taught(level) for share in heard for level in levels[k])
            heard = list(dict.fromkeys(map(tidied, sums)))
        limit = form_of(learner).limit()
        for share in heard:
            yield limit.drift(share) if isinstance(limit, TallyLimit) else share * (1 - share)


def typed_limit(model: Description, sample: Fraction) -> Description | None:
    """The model with a formula for each limit map, which holds between the two `limit_borders`
    around `sample`. None if the portrait cannot change there, as each map has only a few levels."""
    learners = learners_of(model)
    if all(map(_levels, learners)):
        return None
    typed = {own: _typed(own, sample) for own in learners if own.is_at_limit}
    if isinstance(model, Population):
        return PopulationForm(model, model.values).with_learners(typed)
    return typed[model]


def _typed(learner: Description, sample: Fraction) -> Description:
    limit, x = form_of(learner).limit(), Symbol("x")

    def sign(term: Expr) -> int:
        value = term.evaluate(dict.fromkeys(learner.free, sample), Fraction)
        return int(value > 0) - int(value < 0)

    match shape := limit.shape(sign):
        case Levels(chances):
            n = len(chances) - 1
            f = total(
                math.comb(n, j) * c * x**j * (1 - x) ** (n - j) for j, c in enumerate(chances)
            )
        case Lessons() if isinstance(limit, SwitchLimit):
            f = _after_lessons(limit, shape)
        case _:
            raise NotApplicable(
                "bifurcations in several variables",
                f"the map of {learner} jumps from one share to the next, and such a learner is "
                "taken only where those of all the other communities do so too",
                "a large whole K, or sweep",
            )
    ranges = {name: ends for name, ends in learner.free.items() if name in f.names}
    return Map(f, variables="x", grammars=list(learner.grammars), **ranges)
