"""The verbs `limit` and `limit_table`: where orbits end."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, product
from typing import Any, TypeVar

from analytic.algebra.real import Real
from analytic.errors import InputError, LimitError, quoted
from analytic.guides.orbits import adapted_basis, likely_periods
from analytic.models.description import Description, checked_model
from analytic.models.population import Population
from analytic.models.rounding import held_digits
from analytic.models.states import State, first_share, state
from analytic.progress import counted
from analytic.proofs.fixed_points.classify import curve_portrait
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.proofs.orbits.limits import EXACT_BITS, attractor, attractor_on_line
from analytic.proofs.orbits.tracks import exact_cycle
from analytic.results.orbits import Limit, LimitTable
from analytic.results.shares import Shares
from analytic.systems.choosing import system_of
from analytic.systems.line.curves import check_work, curve_of, trapping_curve
from analytic.systems.line.interval import share_at
from analytic.systems.system import Point, System, gathered

MAX_CELLS = 2_500
#: The most shares of communities whose limit is sought together.
MAX_SHARES = 200

Entry = TypeVar("Entry")


def limit(model: Description, start: Any, *, digits: int = 30) -> Limit[Real] | Limit[Shares]:
    """Where the orbit from `start` goes. It is solved for, however slowly the orbit gets there.

    >>> from analytic import Bayes
    >>> limit(Bayes(prior=0.6, noise=0.05, K=12, teachers=1), start=0).value
    Real(3/5)
    """
    digits = held_digits(checked_model(model), digits)
    check_work(model, digits)
    model.require_numbers()
    if model.dimension == 1:
        return _of_two(model, first_share(model, start), digits)
    system = system_of(model)
    first = state(model, start)
    if isinstance(model, Population):
        found = _of_communities(model, system, first, digits)
    else:
        points, cells = _attractor(model, system, first, digits)
        found = [Shares.of(model, p, digits, () if t else cells) for t, p in enumerate(points)]
    cycle = _from_lowest(found, lambda shares: list(map(float, shares)))
    return Limit(model, Shares.of(model, first, digits), cycle)


def _of_two(model: Description, start: Real, digits: int) -> Limit[Real]:
    curve = None if model.needs_number_field else curve_of(model)
    fixed = portrait_of(model) if curve is None else curve_portrait(curve)
    ends = attractor_on_line(curve and trapping_curve(model, curve), fixed, start, likely_periods)
    found = [share_at(point, digits) for point in ends]
    return Limit(model, start.refine(digits), _from_lowest(found, float))


def _of_communities(model: Population, system: System, start: State, digits: int) -> list[Shares]:
    """Communities that stay alike are followed as one. If they then hear no others, each has the
    limit of a lone community, for which more can be proved."""
    from analytic.systems.population import PopulationSystem

    assert isinstance(system, PopulationSystem)
    small, first, classes = system.lumped(start)
    is_plain, learners = (
        small.turnover == 1 and not small.payoffs,
        dict(zip(classes, model.learners, strict=True)),
    )

    def whole(parts: Sequence[Sequence[Real]]) -> Shares:
        return Shares(model, tuple(share for own in classes for share in parts[own]))

    is_apart = all(k == own for own, row in enumerate(small.contact) for k, _ in row)
    if is_apart and (is_plain or small.grammars == 2):
        ends = []
        for own, shares in enumerate(small.split(first)):
            lone = learners[own]
            if not is_plain:
                lone = Population(lone, turnover=small.turnover, fitness=small.payoffs or None)
            found = limit(lone, shares[0] if small.grammars == 2 else shares, digits=digits).points
            ends.append([(x, x.complement) if isinstance(x, Real) else x for x in found])
        # The phases of two cycles are not known here.
        if sum(len(cycle) > 1 for cycle in ends) <= 1:
            return list(map(whole, product(*ends)))
    if len(first) > MAX_SHARES:
        raise LimitError(
            f"{len(first):,} shares that differ are past the limit of {MAX_SHARES} for a certified "
            "limit. Use fewer communities, orbit, or the float backend (sweep)."
        )
    size = small.grammars
    cells = [own * size + g for own in classes for g in range(size)]
    points = _attractor(model, small, first, digits)[0]
    return [Shares.of(model, gathered(point, cells), digits) for point in points]


def _attractor(
    model: Description, system: System, start: State, digits: int
) -> tuple[Sequence[Point], Sequence[int]]:
    """The attractor, and the cells of its first state where they are known."""
    # These bring in the float backend, which two grammars do without.
    from analytic.guides.simplex import forecast_attractor
    from analytic.proofs.fixed_points.affine import Affine
    from analytic.systems.simplex.building import with_learner
    from analytic.systems.simplex.maps import SimplexMap
    from analytic.verbs.simplex_fixed_points import work_of

    if not isinstance(system, SimplexMap):
        return attractor(system, start, likely_periods, adapted_basis), ()
    work_of(model := with_learner(model), digits)
    points: Sequence[Point] | None = exact_cycle(system, start, EXACT_BITS)[1]
    if not points and system.is_affine:
        points = Affine(model).cycle(start)
    return (points, ()) if points else forecast_attractor(model, start)


def _from_lowest(cycle: Sequence[Entry], key: Callable[[Entry], Any]) -> tuple[Entry, ...]:
    """The cycle, written from its lowest state on."""
    first = min(range(len(cycle)), key=lambda t: key(cycle[t])) if len(cycle) > 1 else 0
    return (*cycle[first:], *cycle[:first])


def limit_table(
    model: Description, start: Any, vary: Mapping[str, Iterable[Any]], *, digits: int = 6
) -> LimitTable:
    """The limit from `start` for each value of one setting (the rows), or of two.

    A combination that gives no model, such as `teachers` that does not divide K, is left empty.

    >>> from analytic import Bayes
    >>> limit_table(Bayes(prior=0.6, noise=0.05), "1/2", {"K": [1, 2]}, digits=3)[2].value
    Real(0.822)
    """
    digits = held_digits(checked_model(model), digits)
    is_listed = isinstance(vary, Mapping) and all(
        isinstance(values, Iterable) and not isinstance(values, str) for values in vary.values()
    )
    if not is_listed or len(vary) not in (1, 2):
        raise InputError(
            f"vary={quoted(vary)} does not list values of one or two settings. "
            "Use one such as {'K': [1, 2, 3]}."
        )
    axes = {name: tuple(islice(values, MAX_CELLS + 1)) for name, values in vary.items()}
    if not 0 < math.prod(map(len, axes.values())) <= MAX_CELLS:
        raise LimitError(
            f"a table of limits holds from 1 to {MAX_CELLS:,} entries. For more, use sweep."
        )
    cells: dict[tuple[Any, ...], Limit[Any] | None] = {}
    refusals = []
    for values in counted("finding the limits", list(product(*axes.values()))):
        try:
            each = model.subs(**dict(zip(axes, values, strict=True)))
        except InputError as error:
            cells[values] = None
            refusals.append(error)
        else:
            cells[values] = limit(each, start, digits=digits)
    if not any(cells.values()):
        raise refusals[0]
    shapes = {cell.model.share_names for cell in cells.values() if cell}
    if len(shapes) > 1 and max(map(len, shapes)) > 2:
        raise InputError(
            "these values change the grammars or the communities, so their limits fit no one "
            "table. Ask for each limit by itself."
        )
    return LimitTable(model.subs(**dict.fromkeys(axes)), axes, cells)
