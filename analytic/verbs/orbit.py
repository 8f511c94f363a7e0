"""The verb `orbit`: the states of successive generations."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

from analytic.algebra import balls
from analytic.algebra.real import Real
from analytic.errors import InputError, LimitError, Undecided, quoted, suggestion
from analytic.guides.orbits import adapted_basis, likely_periods
from analytic.models.description import Description, checked_model
from analytic.models.distributions import is_list
from analytic.models.parse import shown
from analytic.models.population import Population
from analytic.models.rounding import held_digits
from analytic.models.states import first_share, runs, share, state
from analytic.proofs.orbits.passage import Gap, side_of, stays, stops_short
from analytic.proofs.orbits.tracks import orbit_points
from analytic.results.orbits import Arrival, Orbit, Passage, Schedule
from analytic.results.shares import Shares
from analytic.size_limits import MAX_GENERATIONS, check_count
from analytic.systems.choosing import system_of
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import check_work
from analytic.systems.line.interval import point_at, share_at
from analytic.systems.system import Point
from analytic.verbs.limit import MAX_SHARES as MAX_TRAPPED
from analytic.verbs.limit import limit

DEFAULT_GENERATIONS = 20
#: The most shares in an orbit of several variables.
MAX_SHARES = 1_000_000
#: How many generations `until` waits, unless it is told.
MAX_WAIT = 20_000


def orbit(
    model: Description,
    start: Any,
    generations: int | None = None,
    *,
    digits: int = 30,
    schedule: Mapping[str, Iterable[Any]] | None = None,
    until: Any = None,
) -> Orbit[Real] | Orbit[Shares]:
    """The start and the shares of the next `generations` generations, 20 by default.

    They are fractions while that is affordable, and certified digits after. `schedule` gives
    parameters a value for each generation, and its length is then the default.

    With `until`, the orbit stops as soon as the share of the first grammar, over all communities,
    has risen or fallen to that level. "L2=0.99" names another share. `passage` then says how many
    generations that took, or that it never happens. `generations` is the most to wait.

    >>> from analytic import TLA
    >>> [str(x) for x in orbit(TLA(a="1/2", b="1/2", K=1), start=0, generations=2)]
    ['0', '1/4', '3/8']
    >>> orbit(TLA(a="1/2", b="1/2", K=1), start=0, until=0.3).passage.generations
    2
    """
    digits = held_digits(checked_model(model), digits)
    plan, models = scheduled(model, generations, schedule)
    first: Point
    value_of: Callable[[Description, Point], Any]
    if model.dimension == 1:
        first, value_of = point_at(first_share(model, start)), lambda _, p: share_at(p, digits)
    else:
        first, value_of = state(model, start), partial(Shares.of, digits=digits)
    points, passage = _points(model, models, first, digits), None
    if until is not None:
        most = None if generations is None and not plan else len(models)
        points, passage = _until(model, points, until, most, bool(plan), digits)
        models = models if plan else [model] * len(points)
    values: tuple[Any, ...] = tuple(map(value_of, [model, *models], points))
    return Orbit(model, values, plan, passage)


def _points(
    model: Description, models: Sequence[Description], start: Point, digits: int
) -> list[Point]:
    """The start, and the state after each of `models` in turn."""
    distinct = {id(each): each for each in [model, *models][bool(models) :]}
    for each in distinct.values():
        if each.share_names != model.share_names:
            what = "grammars" if each.grammars != model.grammars else "communities"
            raise InputError(f"{each} has other {what} than {model}. Schedule other parameters.")
        check_work(each, digits, 2 * len(models) + 1)
    made = {key: system_of(each) for key, each in distinct.items()}
    if len(models) * (size := sum(model.simplices)) > MAX_SHARES:
        raise LimitError(
            f"{len(models):,} generations of {size:,} shares are past the limit "
            f"of {MAX_SHARES:,} shares. Use fewer generations, or the float backend."
        )
    # The most bits that printing asks for, so that the orbit is followed only once.
    bits = max(balls.bits_for(digits), 64) + 4
    return orbit_points([made[id(each)] for each in models], start, bits, adapted_basis)


def _until(
    model: Description,
    first: list[Point],
    until: Any,
    most: int | None,
    is_scheduled: bool,
    digits: int,
) -> tuple[list[Point], Passage]:
    """The orbit up to its arrival, or else just its `first` points. Unless `most` generations are
    set, ever longer orbits are followed."""
    name, level, gap = _level(model, until)
    side, points, seen = side_of(gap, first[0]), first, 0
    while True:
        for seen in range(seen, len(points)):  # noqa: B020
            if side_of(gap, points[seen]) * side <= 0:
                return points[: seen + 1], Passage(name, level, Arrival.ARRIVES, seen, seen)
        if not is_scheduled and _never_arrives(model, gap, points, digits):
            return first, Passage(name, level, Arrival.NEVER, None, seen)
        if most is not None or seen >= MAX_WAIT:
            break
        try:
            points = _points(model, [model] * min(4 * seen, MAX_WAIT), first[0], digits)
        except LimitError:
            break
    return first, Passage(name, level, Arrival.UNDECIDED, None, seen)


def _never_arrives(model: Description, gap: Gap, points: Sequence[Point], digits: int) -> bool:
    if len(points) < 2:
        return False
    system = system_of(model)
    with suppress(Undecided, LimitError):
        if isinstance(system, Curve) and system.direction == 1:
            end = limit(model, share_at(points[0]), digits=digits).value
            # A ratio of polynomials that never falls rises strictly, unless it is constant. The
            # orbit of a constant map has reached its limit in these points.
            if isinstance(end, Real):
                return stops_short(gap, points[0], point_at(end), model.is_algebraic)
    with suppress(Undecided, LimitError):
        is_small = sum(model.simplices) <= MAX_TRAPPED
        return is_small and stays(system, gap, points, likely_periods, adapted_basis)
    return False


def _level(model: Description, until: Any) -> tuple[str, Fraction, Gap]:
    """The share that is watched, the level, and the weights that give their difference."""
    variables, names = list(getattr(model, "variables", ())), model.share_names
    size, sizes = len(model.grammars), model.sizes if isinstance(model, Population) else ()
    name: str = variables[0] if variables[1:] else model.grammars[0]
    if isinstance(until, Mapping) and len(until) == 1:
        ((name, until),) = until.items()
    elif isinstance(until, str) and "=" in until:
        name, _, until = map(str.strip, until.rpartition("="))
    if (level := share(until, "until").rational) is None:
        raise InputError(f"until={shown(until)} is irrational. Use a decimal, such as 0.99.")
    places = {key: g * (1 + (len(model.simplices) > 1)) for g, key in enumerate(variables)}
    places = {key: g for g, key in enumerate(names)} | places
    if sizes and name in model.grammars:
        own, whole = model.grammars.index(name), sum(sizes)
        weights = {g: sizes[g // size] / whole for g in range(len(names))}
        return name, level, {g: w * ((g % size == own) - level) for g, w in weights.items()}
    if name not in places:
        remedy = suggestion(str(name), [*model.grammars * bool(sizes), *places][:30])
        raise InputError(f"until names {quoted(name)}, which is no share of the model. {remedy}")
    run = next(run for run in runs(model.simplices) if places[name] in run)
    return name, level, {g: (g == places[name]) - level for g in run}


def scheduled(
    model: Description, generations: int | None, schedule: Mapping[str, Iterable[Any]] | None
) -> tuple[Schedule, list[Description]]:
    """The schedule as data, and the model under which each generation learns."""
    if not isinstance(schedule, Mapping | None):
        raise InputError(
            f"schedule={quoted(schedule)} names no parameter. Use one such as {{'p': [0.9, 0.5]}}."
        )
    # A schedule may never end.
    most = MAX_GENERATIONS + 1
    if generations is not None:
        most = check_count("generations", generations, 0, MAX_GENERATIONS)
    plan = {}
    for name, values in (schedule or {}).items():
        if not is_list(values):
            raise InputError(
                f"the schedule of {name} is {quoted(values)}. Give a list, one value a generation."
            )
        plan[name] = tuple(islice(values, most))
    if generations is None:
        generations = max(map(len, plan.values()), default=DEFAULT_GENERATIONS)
    count = check_count("generations", generations, 0, MAX_GENERATIONS)
    for name, values in plan.items():
        if len(values) < count:
            raise InputError(
                f"the schedule of {name} has {len(values)} values for {count} generations. "
                "Give one for each generation."
            )
    if not plan:
        return plan, [model] * count
    made: dict[tuple[Any, ...], Description] = {}
    models = []
    for values in zip(*plan.values(), strict=True):
        key = tuple((type(v), v if isinstance(v, Hashable) else id(v)) for v in values)
        if key not in made:
            made[key] = model.subs(**dict(zip(plan, values, strict=True)))
        models.append(made[key])
    return plan, models
