"""The verb `cycles`."""

from analytic.models.description import Description, checked_model
from analytic.models.rounding import held_digits
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.proofs.orbits.cycles import Cycle, cycles_of
from analytic.results.cycles import Cycles, StateCycles
from analytic.size_limits import check_count
from analytic.systems.line.curves import check_work, require_rational

MAX_PERIOD = 64


def cycles(
    model: Description, period: int, *, digits: int = 30, exact: bool = False
) -> Cycles | StateCycles:
    """Every cycle in [0, 1] whose least period is `period`, with its multiplier.

    With several variables or many grammars, a cycle is a list of states with a spectral radius.
    With `exact`, every format also gives each share as a fraction, by radicals or by its equation.

    >>> from analytic import Map
    >>> (cycle,) = cycles(Map("7/2*x*(1 - x)"), 2)
    >>> cycle.points, cycle.multiplier, cycle.stability
    ((Real(3/7), Real(6/7)), Real(-5/4), 'unstable')
    """
    digits = held_digits(checked_model(model), digits)
    period = check_count("period", period, 1, MAX_PERIOD)
    if model.dimension > 1:
        from analytic.verbs.several_fixed_points import searched_cycles

        states = searched_cycles(model, period, digits)
        if not exact:
            return states
        from analytic.verbs.exact_points import with_exact_cycles

        return with_exact_cycles(states)
    check_work(model, digits)
    model.require_numbers()
    if period == 1:
        fixed = portrait_of(model, digits)
        found = tuple(Cycle((p.value,), p.multiplier, p.stability) for p in fixed)
        return Cycles(
            model, 1, found, fixed.unresolved, continuum=fixed.continuum, is_spelt_out=exact
        )
    if model.is_algebraic:
        require_rational(model)
    found, continuum, unresolved = cycles_of(model, period, digits)
    return Cycles(model, period, found, unresolved, continuum=continuum, is_spelt_out=exact)
