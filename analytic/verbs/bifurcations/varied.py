"""Reading which parameter varies, and over what range."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import chain, takewhile
from typing import Any, cast

from analytic.algebra.cells import between, samples, walls
from analytic.algebra.cells_points import Point
from analytic.algebra.cells_projection import may_vanish, project
from analytic.algebra.convert import in_one_variable, to_fmpq
from analytic.algebra.intervals import finite_ends
from analytic.algebra.polynomials import coefficients
from analytic.algebra.real import Real
from analytic.algebra.roots import real_roots
from analytic.errors import InputError, LimitError, quoted, suggestion
from analytic.forms.form import Beliefs, PopulationForm
from analytic.forms.reading import form_of, learners_of, raised_tally
from analytic.models.count_learner import CountLearner, Posterior
from analytic.models.description import Description
from analytic.models.expression import ZERO, Expr, Number, Symbol
from analytic.models.model import Model
from analytic.models.parse import shown
from analytic.models.polynomials import quotient
from analytic.models.population import Population
from analytic.models.ranges import Domain, is_bounded, span, whole_span
from analytic.models.rules import MAX_SELECT
from analytic.systems.families.domain import Domain as Region
from analytic.systems.families.infinite import require_limit
from analytic.systems.line.curves import require_rational

#: An irrational end of a range is rounded outwards to so many decimal places.
_PLACES = 6
#: The limits on the number of whole values, and on the sum of √K over them.
MAX_VALUES = 2_500
MAX_WORK = 100_000
#: The settings that can vary, though they are no parameters.
_OPTIONS = "K", "teachers", "select"


def read_varied(model: Description, parameter: Any, over: Any = None) -> tuple[str, Domain | None]:
    """The name in "p" or "r=0..4", and the range if one is given there or in `over`."""
    text = parameter.name if isinstance(parameter, Symbol) else parameter
    if not isinstance(text, str):
        raise InputError(f"{quoted(text)} does not name a parameter. Use 'p' or 'r=0..4'.")
    name, equals, typed = (part.strip() for part in text.partition("="))
    known = [*model.parameters, *(own for own in _OPTIONS if is_option(model, own))]
    if name not in known:
        remedy = model.hints.get(name) or suggestion(name, known)
        if name == "select" and any(form_of(own).counts for own in learners_of(model)):
            remedy = "Give a Posterior a name for its exponent, as in select='r', and vary that."
        raise InputError(f"{model.name} has no parameter {quoted(name)} that can vary. {remedy}")
    if equals and over is not None:
        raise InputError(f"{name} has two ranges, {quoted(typed)} and {quoted(over)}. Keep one.")
    if not equals and over is None:
        return name, None
    if isinstance(over, range) and over.step != 1:
        raise InputError(
            f"{name}={over} has a step of {over.step}, but every value between two ends is "
            f"examined. Give just the ends, as in {name}=1..20."
        )
    given = (over.start, over.stop - 1) if isinstance(over, range) else typed if equals else over
    if is_whole(model, name):
        low, high = whole_span(given, name)
        return name, (Fraction(low), Fraction(high))
    if (ends := span(given, name)) is None:
        raise InputError(f"{name}={shown(given)} is not a range. Write it as in {name}=0..1.")
    return name, ends


def is_option(model: Description, name: str) -> bool:
    """Whether the name is K, `teachers` or `select`, and some learner has such a setting."""
    return name in _OPTIONS and any(name in own.options for own in learners_of(model))


def is_exponent(model: Description, name: str) -> bool:
    """Whether the name is `select`, in a model in which it can take any value in a range."""
    return name == "select" and is_option(model, name) and not model.is_at_limit


def is_whole(model: Description, name: str) -> bool:
    """Whether only the whole values of this setting are tried."""
    return is_option(model, name) and not is_exponent(model, name)


def exponent_range(ends: Domain | None) -> tuple[Fraction, Fraction]:
    """The range of `select`, which is its whole domain unless one is given."""
    low, high = ends or (0, MAX_SELECT)
    if low < 0 or MAX_SELECT < high < math.inf:
        raise InputError(
            f"select={low}..{high} is outside [0, {MAX_SELECT}], the domain of select. "
            "Use a range such as select=0..5."
        )
    return Fraction(low), Fraction(min(high, MAX_SELECT))


def with_exponent(
    model: Description, ends: Domain | None
) -> tuple[Description, tuple[Fraction, Fraction]]:
    """The model with `select` written as a free parameter in the exponents of its odds, and the
    range of that. None is left free if the exponent makes no difference."""
    whole = exponent_range(ends)
    model.require_numbers()
    power = model.new_parameter("exponent", whole)
    raised = {own: _raised(own, power) for own in learners_of(model) if "select" in own.options}
    if isinstance(model, Population):
        return PopulationForm(model, model.values).with_learners(raised), whole
    return raised[model], whole


def _raised(learner: Description, power: Expr) -> Description:
    """The learner with its odds raised to this power."""
    assert isinstance(learner, Model)
    if (form := form_of(learner).tally) is None:
        prior, likelihood, _ = cast(Beliefs, form_of(learner).beliefs)
        return learner.with_learner(CountLearner(Posterior(prior, likelihood, power)))
    sides = [[Number(learner.number(own)) for own in pair] for pair in form.rule.prior_and_evidence]
    # A learner that is sure at the start, or after one utterance, has no odds left to raise.
    tally = None if ZERO in chain(*sides) else raised_tally(form.weights, sides, power)
    return learner.with_learner(tally) if tally else learner


def whole_values(model: Description, name: str, ends: Domain | None) -> list[int]:
    """The values in a closed range. Of K and teachers, the second must divide the first."""
    learners = [own for own in learners_of(model) if isinstance(own, Model)]
    K = math.gcd(*(own.K for own in learners if isinstance(own.K, int))) or None
    if ends is None and (name != "teachers" or K is None):
        raise InputError(f"{name} has no range of its own. Give one, as in {name}=1..20.")
    first, last = ends or (1, K or 1)
    low, high = max(math.ceil(first), 1), int(MAX_SELECT if last == math.inf else last)
    teachers = model.subs(K=None).step_of_K if name == "K" and learners else 1
    values: Sequence[int] = range(low + -low % teachers, high + 1, teachers)
    if name == "teachers" and K is not None:
        small = [d for d in range(1, int(K**0.5) + 2) if K % d == 0]
        values = sorted({d for d in (*small, *(K // d for d in small)) if low <= d <= high})
    if not values:
        raise InputError(
            f"{name}={low}..{high} holds no value at which teachers divides K. Use a wider range."
        )
    if values[-1] - values[0] >= MAX_VALUES * teachers and isinstance(values, range):
        raise LimitError(
            f"{name}={low}..{high} holds more than {MAX_VALUES:,} values, which is the limit. "
            "Use a narrower range."
        )
    if name == "K" and sum(value**0.5 for value in values) > MAX_WORK:
        raise LimitError(f"K={low}..{high} is past the limit on certified work. Use fewer values.")
    return list(values)


def with_free(model: Description, varied: Mapping[str, Domain | None]) -> Description:
    """The model in which exactly these parameters are free, on these ranges.

    A range that lacks an end is cut down to the values at which the description is a model.
    """
    own = {
        name: None if parameter.default is None else parameter.domain
        for name, parameter in model.parameters.items()
        if name in varied and name not in model.free
    }
    general = model.subs(**own | {name: ends for name, ends in varied.items() if ends})
    missing = [name for name in general.free if name not in varied]
    if general.has_open_K:
        missing.append("K")
    if missing:
        general.missing(missing)
    # Functions can be bounded along one parameter, if its range has two ends.
    is_finite = all(map(is_bounded, general.free.values())) and not general.is_at_limit
    if not (general.is_algebraic or len(varied) > 1 or general.is_at_limit or is_finite):
        (name,) = varied
        raise InputError(
            f"{general} has a function, so {name} needs a range with two ends, as in {name}=0..10."
        )
    if general.is_algebraic or len(varied) > 1 or not is_finite:
        require_rational(general)
    if endless := [name for name, ends in general.free.items() if not is_bounded(ends)]:
        general = general.subs(**{name: bounded_range(general, name) for name in endless})
    if general.is_at_limit:
        require_limit(general)
    return general


def bounded_range(model: Description, name: str) -> tuple[Fraction, Fraction]:
    """The range of a free parameter. If that lacks an end, it is a range around all the stretches
    of it on which the description is a model, for some values of the other free parameters."""
    span = model.free[name]
    low, high = finite_ends(span)
    if low is not None and high is not None:
        return low, high
    start, end = _extent(model, name) if len(model.free) <= 2 else (None, None)
    if (reach := _reach_of_cuts(model, name)) is not None:
        start = reach[0] if start is None and (end is None or reach[0] < end) else start
        end = reach[1] if end is None and (start is None or start < reach[1]) else end
    if start is None or end is None:
        near = start if end is None else end
        first = 0 if near is None else round(float(near)) - 10 * (start is None)
        raise InputError(
            f"{name} has no natural end in {model}. Give it a range with two ends, as in "
            f"{name}={first}..{first + 10}."
        )
    return Fraction(max(span[0], _rounded(start, 0))), Fraction(min(span[1], _rounded(end, 1)))


def _extent(model: Description, name: str) -> tuple[Real | None, Real | None]:
    """Where the first such stretch begins, and where the last ends. None is infinite."""
    domain, box = Region(model), dict(enumerate(model.free.values(), 1))
    own = list(model.free).index(name) + 1
    others = {variable: span for variable, span in box.items() if variable != own}
    borders = shadows = may_vanish(domain.borders(), box)
    for variable in others:
        shadows = project(shadows, variable, box)
    cuts = walls(shadows, own, Point(), box[own])

    def is_model(value: Fraction) -> bool:
        lines = [border.subs({own: to_fmpq(value)}) for border in borders]
        points = samples(lines, others, {own: Real(value)})
        return any(map(domain.holds, takewhile(lambda point: point.is_rational, points)))

    kept = [k for k, value in enumerate(between(cuts, box[own])) if is_model(value)]
    if not kept:
        raise InputError(
            f"{model} is no model on any stretch of {name}: a share or a chance leaves [0, 1], or "
            "has a pole. Use another formula, or other values."
        )
    low, high = (None if end is None else Real(end) for end in finite_ends(box[own]))
    ends = [low, *(cut.value for cut in cuts), high]
    return ends[kept[0]], ends[kept[-1] + 1]


def _reach_of_cuts(model: Description, name: str) -> tuple[Real, Real] | None:
    """For a symbol that only moves the learners' cuts: a range that holds [0, 1], and beyond which
    the map no longer changes. None if there is none."""
    if isinstance(model, Population) and name in PopulationForm(model, model.values).names:
        return None
    reaches = [_reach_of_cut(own, name) for own in learners_of(model) if name in own.free]
    ends = [end for reach in reaches if reach for end in reach]
    return (min(ends), max(ends)) if ends and all(reaches) else None


def _reach_of_choices(model: Description, name: str) -> tuple[Real, Real] | None:
    """For a learner that takes the likeliest grammar: a range with room around all its jumps."""
    cut = form_of(model).moving_cut
    if cut is None or cut.tally or cut.emitting or list(model.free) != [name]:
        return None
    roots = (root for p in cut.borders() for root, _ in real_roots(in_one_variable(p)))
    ends = [Fraction(0), *(end for root in roots for end in root.bounds)]
    return Real.of(math.floor(min(ends)) - 1), Real.of(math.ceil(max(ends)) + 1)


def _reach_of_cut(model: Description, name: str) -> tuple[Real, Real] | None:
    """The same for one learner. Beyond it, the cut of a step rule is past every total."""
    if (stepped := form_of(model).threshold()) is None:
        return _reach_of_choices(model, name)
    form, rule = stepped
    level, others = rule.cut / form.resolve(Symbol("K")), chain([rule.tie], *form.emissions)
    if level.names - {"K"} != {name} or any(name in entry.names for entry in others):
        return None
    # At K = inf, the highest powers of K are all that is left of the cut for each utterance.
    above, below = (coefficients(part, 1) for part in quotient(level, (name, "K")))
    if len(above) != len(below):
        return None
    top, bottom = in_one_variable(above[-1]), in_one_variable(below[-1])
    least, most = min(form.weights), max(form.weights)
    borders = [p for p in (top - least * bottom, top - most * bottom, bottom) if not p.is_zero()]
    marks = sorted([Real.of(0), Real.of(1), *(root for p in borders for root, _ in real_roots(p))])
    beyond = to_fmpq(marks[0].bounds[0] - 1), to_fmpq(marks[-1].bounds[1] + 1)
    if any(least <= top(value) / bottom(value) <= most for value in beyond):
        return None
    return marks[0], marks[-1]


def _rounded(end: Real, side: int) -> Fraction:
    """An irrational end as a decimal below it, if `side` is 0, or above it."""
    if end.rational is not None:
        return end.rational
    scaled = end.refine(30).bounds[side] * 10**_PLACES
    return Fraction(math.ceil(scaled) if side else math.floor(scaled), 10**_PLACES)
