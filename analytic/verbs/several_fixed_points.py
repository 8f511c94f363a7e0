"""Fixed points and cycles in several variables, by a search that misses none."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.real import Real
from analytic.errors import LimitError
from analytic.guides.several import guessed_points, seems_a_curve
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.models.population import Population
from analytic.models.states import State, runs
from analytic.progress import counted
from analytic.proofs.fixed_points.contraction import contracted_points
from analytic.proofs.fixed_points.plateaus import plateau_points
from analytic.proofs.fixed_points.polished import Polished
from analytic.proofs.fixed_points.search import Found, search, with_guesses
from analytic.proofs.fixed_points.several import Inventory, around, cycles_in, inventory
from analytic.proofs.fixed_points.spectrum import Spectrum, between, spectrum
from analytic.results.cycles import StateCycle, StateCycles
from analytic.results.shares import Shares
from analytic.results.simplex_points import SimplexPoint, SimplexPoints, regions_of
from analytic.size_limits import check_digits
from analytic.systems.batches.choosing import bounds_of
from analytic.systems.batches.maps import MapBounds, RepeatedBounds
from analytic.systems.choosing import system_of
from analytic.systems.line.curves import check_work
from analytic.systems.population import PopulationSystem
from analytic.systems.simplex.building import with_learner
from analytic.systems.system import Given, Point, ShareOf, System
from analytic.verbs.simplex_fixed_points import certified_points, listed_points, work_of
from numeric.simplex.search import copies_of

#: The most variables in which points are certified.
MAX_DIMENSION = 100
#: The most variables in which the search has its whole budget, and that budget in microseconds.
_HOPEFUL, _EFFORT = 8, 2e7
#: About how many values of a learner's map a search needs.
_EVALUATIONS = 3_000
#: The most starts from which floats look for what a search has left.
_MAX_GUESSES = 256


def searched_points(model: Description, digits: int) -> SimplexPoints:
    """Every fixed point, unless the result has regions that are `unresolved`."""
    if isinstance(model, Model):
        return certified_points(with_learner(model), digits)
    system = quick = _checked_system(model, digits)
    is_alone = (
        isinstance(system, PopulationSystem) and len(system.learners) == 1 and not system.payoffs
    )
    if is_alone and isinstance(model, Population) and isinstance(model.learners[0], Model):
        return _of_one_community(model, system, searched_points(model.learners[0], digits))
    # Turnover moves no fixed point, and without it a tiny share has its digits sooner.
    if isinstance(system, PopulationSystem):
        quick = replace(system, turnover=Fraction(1))
    if (bounds := bounds_of(quick)).is_identity():
        return SimplexPoints(model, (), complete=True, continuum=True)
    if (points := contracted_points(system) or plateau_points(system)) is not None:
        return _of_exact_states(model, points, bounds.symmetries(), digits)
    boxes = _search(bounds)
    found, families = _inventory(quick, 1, bounds, boxes, bounds.symmetries()), []
    places = [(g, simplex) for simplex in runs(model.simplices) for g in simplex]
    for point, orders, floats in counted("Deciding stability", found.families):
        if isinstance(point, Polished):
            shares = Shares(model, tuple(Real(None, ShareOf(point, *at), digits) for at in places))
        else:
            shares = Shares.of(model, point, digits)
        families.append((shares, floats, _spectrum(system, point), orders))
    listed = listed_points(families)
    regions = regions_of(bounds.shares(found.unresolved)) if len(found.unresolved) else ()
    is_curve = seems_a_curve(bounds, boxes.unresolved)
    return SimplexPoints(model, listed, not regions, unresolved=regions, seems_a_curve=is_curve)


def _of_exact_states(
    model: Description,
    points: Sequence[tuple[State, Spectrum]],
    symmetries: Sequence[Any],
    digits: int,
) -> SimplexPoints:
    """A complete list of exact states, gathered into families."""
    families, left = [], dict(points)
    for state, verdict in points:
        if state in left:
            # Ranks stand for the shares, so that floats tell apart just the unequal ones.
            orders = copies_of(
                symmetries, np.array([sorted(state).index(x) for x in state]), len(points)
            )
            assert orders is not None
            for order in orders:
                del left[tuple(state[g] for g in order)]
            floats = list(map(float, state))
            families.append((Shares.of(model, state, digits), floats, verdict, orders))
    return SimplexPoints(model, listed_points(families), complete=True)


def _spectrum(system: System, point: Point) -> Spectrum:
    if isinstance(point, Polished) and isinstance(system, PopulationSystem):
        low, high = point.radius
        if low > 1 or 0 < low <= high < 1:
            ends = Fraction(low), Fraction(high)
            if (turnover := system.turnover) != 1:
                # With no negative entry, the spectral radius is itself an eigenvalue.
                ends = 1 - turnover * (1 - ends[0]), 1 - turnover * (1 - ends[1])
            return between(system, point, *ends)
    return spectrum(system, point)


def _of_one_community(model: Population, system: System, own: SimplexPoints) -> SimplexPoints:
    """The learner's `own` fixed points, which it finds best. Turnover changes their stability."""
    points = {id(point): replace(point, shares=Shares(model, point.shares.values)) for point in own}
    for family in own.families if model.number(model.turnover) < 1 else ():
        shares = family[0].shares
        verdict = spectrum(system, shares.rational or Given(shares.values))
        for point in family:
            points[id(point)] = SimplexPoint.of(points[id(point)].shares, verdict, point.family)
    return replace(own, model=model, points=tuple(points.values()))


def searched_cycles(model: Description, period: int, digits: int) -> StateCycles:
    """Every cycle of this least period, from the fixed points of so many generations."""
    if isinstance(model, Model):
        work_of(with_learner(model), digits)
        if period == 1 and (own := certified_points(model, digits)).complete and not own.continuum:
            fixed = (StateCycle((p.shares,), p.spectral_radius, p.stability) for p in own)
            return StateCycles(model, 1, tuple(fixed))
    system = _checked_system(model, digits)
    bounds = RepeatedBounds(bounds_of(system), period) if period > 1 else bounds_of(system)
    fixed_points = _inventory(system, period, bounds, _search(bounds), ())
    found, doubts = cycles_in(system, period, bounds, fixed_points)
    cycles = []
    for points in sorted(found, key=lambda points: around(points[0]).middle.tolist()):
        states = tuple(Shares.of(model, p, digits) for p in points)
        verdict = SimplexPoint.of(states[0], spectrum(system, points[0], period), 0)
        cycles.append(StateCycle(states, verdict.spectral_radius, verdict.stability))
    return StateCycles(model, period, tuple(cycles), unresolved=regions_of(bounds.shares(doubts)))


def _checked_system(model: Description, digits: int) -> System:
    if model.dimension > MAX_DIMENSION:
        raise LimitError(
            f"{model.name} has {model.dimension:,} variables, and points are certified in at most "
            f"{MAX_DIMENSION}. Use fewer communities, or limit, or the float backend."
        )
    model.require_numbers()
    check_digits(digits)
    for learner in getattr(model, "kinds", ()):
        try:
            check_work(learner, digits, _EVALUATIONS)
        except LimitError:
            raise LimitError(
                f"K={learner.K} with digits={digits} is past the limit on certified work for "
                "communities. Use a smaller value of either, or the float backend."
            ) from None
    return system_of(model)


def _cost(bounds: MapBounds) -> float:
    """About the microseconds that one box takes."""
    size = len(bounds.places)
    return 5 + 4 * bounds.cost + size**2 / 4 + size**3 / 200


def _search(bounds: MapBounds) -> Found:
    size = len(bounds.places)
    budget = _EFFORT / _cost(bounds) * (1 if size <= _HOPEFUL + 1 else _HOPEFUL / size / 4)
    return search(bounds, min(budget, 50_000 * size**2) / (8 if bounds.cost > 500 else 1))


def _inventory(
    system: System, period: int, bounds: MapBounds, found: Found, symmetries: Sequence[Any]
) -> Inventory:
    def copies(shares: Floats) -> list[list[int]]:
        if not symmetries:
            return []
        orders = copies_of(symmetries, shares, max(len(found.zeros), 8 * _MAX_GUESSES))
        return [] if orders is None else list(orders.tolist())

    with np.errstate(all="ignore"):
        if len(found.unresolved):
            most = int(
                max(2, min(_MAX_GUESSES, 2e4 / len(bounds.places) ** 2, 2e5 / _cost(bounds)))
            )
            guesses = guessed_points(bounds, found.unresolved, most)
            # Only whole families are tried, as far as the work allows.
            images, room = [guesses[:0]], 8 * most
            for shares in bounds.shares(Intervals.of(guesses)).middle:
                is_new = (
                    np.abs(np.concatenate(images) - shares[bounds.places]).max(-1) > 1e-4
                ).all()
                if is_new and (orders := copies_of(symmetries, shares, room)) is not None:
                    images.append(shares[orders][:, bounds.places])
                    room -= len(orders)
            found = with_guesses(bounds, found, np.concatenate(images))
        return inventory(system, period, bounds, found, copies)
