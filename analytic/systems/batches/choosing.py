"""The one place where a system is given its bounds."""

from fractions import Fraction

from analytic.models.expression import Symbol
from analytic.systems.batches.communities import CommunityBounds
from analytic.systems.batches.learners import LearnerBounds, LinkedBounds
from analytic.systems.batches.maps import BallBounds, FormulaBounds, MapBounds
from analytic.systems.batches.polynomial import (
    MAX_DEGREE,
    PolynomialBounds,
    PolynomialCommunityBounds,
)
from analytic.systems.batches.table import TableBounds
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.curves import typed_curve
from analytic.systems.line.interval import Jump
from analytic.systems.population import PopulationSystem
from analytic.systems.rings import among_teachers
from analytic.systems.simplex.bounds import can_expand
from analytic.systems.simplex.maps import SimplexMap
from analytic.systems.system import System
from analytic.systems.typed import TypedSystem


def bounds_of(system: System) -> MapBounds:
    """Bounds on the system's map. One that has nothing quicker is bounded by its own balls."""
    if isinstance(system, TypedSystem):
        bounds = FormulaBounds(system.variables, system.formulas, system.simplex)
        bounds.known = system.symmetries()
        return bounds
    if isinstance(system, PopulationSystem):
        kinds = {id(learner): bounds_of(learner) for learner in system.kinds}
        rows = list(map(dict, system.contact))
        contact = [[row.get(k, Fraction(0)) for k in range(len(rows))] for row in rows]
        learners = [kinds[id(learner)] for learner in system.learners]
        plain = [each for each in learners if isinstance(each, PolynomialBounds)]
        if plain == learners and not system.payoffs and system.turnover == 1:
            return PolynomialCommunityBounds(plain, contact)
        is_linked = not system.payoffs and all(isinstance(b, LearnerBounds) for b in learners)
        kind = LinkedBounds if is_linked else CommunityBounds
        return kind(learners, contact, _teaching(system), system.turnover)
    if isinstance(system, SimplexMap) and can_expand(system, system.size):
        return LearnerBounds(system)
    if isinstance(system, Quotient) and not system.bottom.degree() and system.size[0] <= MAX_DEGREE:
        return PolynomialBounds(system)
    return TableBounds(system) if isinstance(system, Curve | Jump) else BallBounds(system)


def _teaching(system: PopulationSystem) -> MapBounds | None:
    """Bounds on the shares among a community's teachers, unless those are its own shares."""
    if not system.payoffs:
        return None
    names = [f"x{g}" for g in range(system.grammars)]
    taught = among_teachers(system.payoffs, list(map(Symbol, names)))
    if len(names) > 2:
        return FormulaBounds(names, taught, True)
    return TableBounds(
        typed_curve(taught[0].substitute({"x0": Symbol("x"), "x1": 1 - Symbol("x")}))
    )
