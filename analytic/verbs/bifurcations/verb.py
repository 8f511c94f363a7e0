"""The verb `bifurcations`, and its one choice between one variable and several."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from analytic.models.description import Description, checked_model
from analytic.models.rounding import held_digits
from analytic.results.bifurcations import Bifurcations
from analytic.size_limits import check_count
from analytic.verbs.bifurcations.one_variable import OneVariable
from analytic.verbs.bifurcations.route import Route
from analytic.verbs.bifurcations.varied import is_whole, read_varied, whole_values
from analytic.verbs.cycles import MAX_PERIOD

if TYPE_CHECKING:
    from analytic.results.critical_values import CriticalValues


def bifurcations(
    model: Description, parameter: Any, *, over: Any = None, period: int = 1, digits: int = 30
) -> Bifurcations | CriticalValues:
    """Every bifurcation of the fixed points in [0, 1], and the portraits between them.

    `parameter` is a name, or a name with a range such as "r=0..4". The range may also be given as
    `over`, and is the parameter's domain by default. One that lacks an end is cut down to the
    values at which the description is a model. It is open, except for K and teachers.
    There are no other bifurcations in it, unless `complete` is false. With a `period` above 1,
    they are the bifurcations of the cycles of that least period.

    >>> from analytic import Cue
    >>> [(b.rational, b.kind) for b in bifurcations(Cue(threshold="2/3", K=3), "p")]
    [(Fraction(8, 9), 'fold')]
    """
    digits = held_digits(checked_model(model), digits)
    name, ends = read_varied(model, parameter, over)
    period = check_count("period", period, 1, MAX_PERIOD)
    route = _route_of(model, period, digits)
    if is_whole(model, name):
        return route.along_values(model, name, whole_values(model, name, ends))
    return route.along_range(model, name, ends)


def _route_of(model: Description, period: int, digits: int) -> Route:
    """Cycles are fixed points of several generations, and take the same search as states do."""
    if model.dimension == 1 and period == 1:
        return OneVariable(digits)
    # Loading the search in several variables would slow every command for one.
    from analytic.verbs.bifurcations.several import SeveralVariables

    return SeveralVariables(digits, period)
