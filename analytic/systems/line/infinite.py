"""K = inf: the pointwise limit of the maps, with its true value at each jump."""

from __future__ import annotations

from analytic.algebra.bernstein import from_bernstein
from analytic.algebra.convert import to_fmpq
from analytic.forms.limit import Lessons, Levels, Plateaus
from analytic.forms.reading import form_of
from analytic.models.expression import Expr
from analytic.models.model import Model
from analytic.systems.line.curve import Quotient
from analytic.systems.line.interval import Jump
from analytic.systems.line.online import too_large
from analytic.systems.line.switching import Switching
from analytic.systems.line.taught import MAX_TEACHERS


def limit_map(model: Model) -> Quotient | Jump:
    """The map at K = inf of a model whose values are all rational."""
    limit, number = form_of(model).limit(), model.number
    if (model.teachers or 0) > MAX_TEACHERS:
        raise too_large(model)

    def sign(term: Expr) -> int:
        top = number(term).numerator
        return (top > 0) - (top < 0)

    match limit.shape(sign):
        case Levels(chances):
            return Quotient.of(from_bernstein([to_fmpq(number(chance)) for chance in chances]))
        case Plateaus() as plateaus:
            at, left, middle, right = map(number, plateaus)
            return Jump(at, left if at else None, middle, right if at < 1 else None)
        case Lessons(((a, b), (c, d), guess), steps):
            leave, enter = (number(a), number(b)), (number(c), number(d))
            curve = Switching(number(guess), leave, enter, steps or 1)
    if steps is None:
        return Quotient.of(curve.parts.B, curve.parts.total)
    if curve.exact is None:
        raise too_large(model)
    return curve.exact
