"""The fixed points of a model with symbolic parameters, each with the condition for it."""

from __future__ import annotations

import sympy

from analytic.formulas.closed import closed_form
from analytic.formulas.writing import X
from analytic.guides.covering import shortest
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.proofs.claims.cases import in_time
from analytic.proofs.claims.solutions import Solution, Solver
from analytic.results.solutions import Solutions
from analytic.signs.syntax import Unsettled


def symbolic_fixed_points(model: Description, *, digits: int = 30) -> Solutions:
    """Closed forms from the factors of f(x) - x of degree 2 or less, and the other factors.

    Where K is symbolic and is the degree of the map, the equation itself is all there is to give.
    """
    try:
        return Solutions(model, *in_time(model, lambda: Solver(model, shortest).solved()))
    except Unsettled:
        if not isinstance(model, Model):
            model.require_numbers()
        return Solutions(model, (Solution(None, sympy.true, closed_form(model) - X),), None)
