"""The verb `orbit`: the states of successive generations."""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from itertools import islice
from typing import Any

from analytic.algebra import balls
from analytic.algebra.real import Real
from analytic.errors import InputError, LimitError, quoted
from analytic.guides.orbits import adapted_basis
from analytic.models.description import Description, checked_model
from analytic.models.distributions import is_list
from analytic.models.rounding import held_digits
from analytic.models.states import first_share, state
from analytic.proofs.orbits.tracks import orbit_points
from analytic.results.orbits import Orbit, Schedule
from analytic.results.shares import Shares
from analytic.size_limits import MAX_GENERATIONS, check_count
from analytic.systems.choosing import system_of
from analytic.systems.line.curves import check_work
from analytic.systems.line.interval import IntervalMap, point_at, share_at

DEFAULT_GENERATIONS = 20
#: The most shares in an orbit of several variables.
MAX_SHARES = 1_000_000


def orbit(
    model: Description,
    start: Any,
    generations: int | None = None,
    *,
    digits: int = 30,
    schedule: Mapping[str, Iterable[Any]] | None = None,
) -> Orbit[Real] | Orbit[Shares]:
    """The start and the shares of the next `generations` generations, 20 by default.

    They are fractions while that is affordable, and certified digits after. `schedule` gives
    parameters a value for each generation, and its length is then the default.

    >>> from analytic import TLA
    >>> [str(x) for x in orbit(TLA(a="1/2", b="1/2", K=1), start=0, generations=2)]
    ['0', '1/4', '3/8']
    """
    digits = held_digits(checked_model(model), digits)
    plan, models = scheduled(model, generations, schedule)
    distinct = {id(each): each for each in [model, *models][bool(models) :]}
    for each in distinct.values():
        if each.share_names != model.share_names:
            what = "grammars" if each.grammars != model.grammars else "communities"
            raise InputError(f"{each} has other {what} than {model}. Schedule other parameters.")
        check_work(each, digits, 2 * len(models) + 1)
    made = {key: system_of(each) for key, each in distinct.items()}
    # The most bits that printing asks for, so that the orbit is followed only once.
    bits = max(balls.bits_for(digits), 64) + 4
    follow = partial(
        orbit_points, [made[id(each)] for each in models], bits=bits, basis=adapted_basis
    )
    system = next(iter(made.values()))
    if isinstance(system, IntervalMap):
        points = follow(point_at(first_share(model, start)))
        return Orbit(model, tuple(share_at(point, digits) for point in points), plan)
    if len(models) * (size := sum(model.simplices)) > MAX_SHARES:
        raise LimitError(
            f"{len(models):,} generations of {size:,} shares are past the limit "
            f"of {MAX_SHARES:,} shares. Use fewer generations, or the float backend."
        )
    points = follow(state(model, start))
    states = (
        Shares.of(each, point, digits) for each, point in zip([model, *models], points, strict=True)
    )
    return Orbit(model, tuple(states), plan)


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
