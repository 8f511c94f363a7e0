"""The one place where a population or a typed map is given its bounds."""

from fractions import Fraction

from analytic.forms.form import FormulasForm, PopulationForm
from analytic.forms.reading import form_of
from analytic.models.description import Description
from analytic.models.expression import Symbol, total
from analytic.models.polynomials import univariate
from analytic.systems.batches.communities import CommunityBounds
from analytic.systems.batches.maps import BallBounds, FormulaBounds, MapBounds, RepeatedBounds
from analytic.systems.batches.table import TableBounds
from analytic.systems.choosing import system_of
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.interval import Jump


def bounds_of(model: Description, period: int = 1) -> MapBounds:
    """Bounds on a map whose fixed points are those of `period` generations of the model."""
    form = form_of(model)
    if isinstance(form, PopulationForm):
        # Turnover changes how fast a state moves, and not whether it does.
        once = _of_population(form, model.number(form.turnover) if period > 1 else Fraction(1))
    elif isinstance(form, FormulasForm):
        once = FormulaBounds(form.variables, form.formulas, form.simplex)
    else:
        system = system_of(model)
        once = TableBounds(system) if isinstance(system, Curve | Jump) else BallBounds(system)
    return once if period == 1 else RepeatedBounds(once, period)


def _of_population(form: PopulationForm, turnover: Fraction) -> MapBounds:
    model, teaching = form.model, None
    kinds = {id(learner): bounds_of(learner) for learner in model.kinds}
    rows = [{k: model.number(chance) for k, chance in row} for row in form.contact]
    contact = [[row.get(k, Fraction(0)) for k in range(len(rows))] for row in rows]
    if form.payoffs:
        names = [f"x{g}" for g in range(len(form.payoffs))]
        shares = list(map(Symbol, names))
        weights = [
            share * total(payoff * other for payoff, other in zip(row, shares, strict=True))
            for share, row in zip(shares, form.payoffs, strict=True)
        ]
        taught = [weight / total(weights) for weight in weights]
        first = taught[0].substitute({"x1": 1 - shares[0]})
        teaching = (
            FormulaBounds(names, taught, True)
            if len(names) > 2
            else TableBounds(Quotient.of(*univariate(first, "x0")))
        )
    return CommunityBounds([kinds[id(own)] for own in model.learners], contact, teaching, turnover)
