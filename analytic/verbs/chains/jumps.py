"""The transmission chain of a learner whose choices can jump as free parameters move.

A step rule, or a learner that takes the likeliest grammar, chooses by the signs of some *margins*:
how far a total is above the cut, or one grammar is ahead of another. If no margin changes sign
inside the parameters' ranges, the learner chooses throughout them as it does at any one point.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import sympy
from flint import fmpq_mpoly

from analytic.algebra.cells import samples
from analytic.algebra.cells_points import Point
from analytic.algebra.cells_projection import may_vanish
from analytic.algebra.convert import to_fmpq
from analytic.algebra.intervals import Box, along_range, finite_ends
from analytic.algebra.polynomials import irreducible_factors, variables
from analytic.algebra.real import Real
from analytic.errors import listing
from analytic.forms.form import Beliefs
from analytic.forms.moving_cut import MovingTally
from analytic.forms.reading import form_of
from analytic.models.count_learner import CountLearner, Posterior
from analytic.models.description import NeedsNumbers
from analytic.models.expression import ZERO, Expr, Number, mapped, product
from analytic.models.model import Model
from analytic.models.polynomials import quotient
from analytic.verbs.chains.entries import formulas_at

#: The highest degree of a margin whose zeros are sought, by the number of its symbols.
_MAX_DEGREE = {1: 1_000, 2: 40, 3: 8}


def without_jumps(model: Model) -> tuple[Model, Any]:
    """A model with the same transmission chain, whose choices depend on no symbol. K is finite.

    If a margin vanishes at an end of a range, a condition that leaves that end out comes with it.
    """
    names, form = ["x", *model.free], form_of(model)
    box = dict(enumerate(model.free.values(), 1))
    # An odd place, at which a tie is unlikely. One that falls there is found like any other.
    inside = {place: along_range(ends, Fraction(50, 101)) for place, ends in box.items()}
    cut = form.moving_cut
    if isinstance(cut, MovingTally):
        fixed = cut.frozen(Point({place: Real(value) for place, value in inside.items()}))
        factors = irreducible_factors(cut.borders())
    elif (beliefs := form.beliefs) is not None and beliefs.exponent is None:
        values = {names[place]: Number(value) for place, value in inside.items()}
        rows = [beliefs.prior, *beliefs.likelihood]
        prior, *believed = mapped(lambda entry: entry.substitute(values), rows)
        learner = CountLearner(Posterior(prior, believed, "map"))
        fixed = model.subs(teachers=1).with_learner(learner)
        margins = set(_margins(beliefs, fixed, learner))
        factors = irreducible_factors(part for m in margins for part in quotient(m, names))
    else:
        return model, None
    used = sorted({place for factor in factors for place in variables(factor)})
    crossed = [factor for factor in factors if _has_zero(factor, box, names)]
    if crossed and not (isinstance(cut, MovingTally) and _is_idle(cut, fixed, crossed, box)):
        moving = sorted({names[place] for factor in crossed for place in variables(factor)})
        raise NeedsNumbers(
            f"the learner's choices jump with {listing(moving)}. Give values, or ranges such as "
            f"{moving[0]}=LOW..HIGH with no jump inside."
        )
    bounds = []
    for place in used:
        for beyond, end in zip((sympy.Gt, sympy.Lt), finite_ends(box[place]), strict=True):
            if end is not None and any(
                _touches(f.subs({place: to_fmpq(end)}), box, names) for f in factors
            ):
                bounds.append(beyond(sympy.Symbol(names[place]), sympy.Rational(end)))
    return fixed, sympy.And(*bounds) if bounds else None


def _is_idle(cut: MovingTally, fixed: Model, borders: list[fmpq_mpoly], box: Box) -> bool:
    """Whether crossing these borders changes nothing that a learner of one teacher does."""

    def chances(model: Model) -> list[Any]:
        return formulas_at(model.subs(teachers=1), (Fraction(0), Fraction(1)))

    own = chances(fixed)
    return all(chances(cut.frozen(point)) == own for point in samples(borders, box))


def _margins(beliefs: Beliefs, fixed: Model, learner: CountLearner) -> Iterator[Expr]:
    """How far a grammar that is chosen is ahead of each other one, on data that can occur."""
    for counts, chances in learner.choices(fixed).items():
        heard = [kind for kind, count in enumerate(counts) if count]
        if any(all(line[kind] != ZERO for kind in heard) for line in fixed.emissions):
            weights = [
                product([weight, *(line[kind] ** counts[kind] for kind in heard)])
                for weight, line in zip(beliefs.prior, beliefs.likelihood, strict=True)
            ]
            best = next(w for w, chance in zip(weights, chances, strict=True) if chance != ZERO)
            yield from (best - weight for weight in weights)


def _has_zero(polynomial: fmpq_mpoly, box: Box, names: list[str]) -> bool:
    """Whether it vanishes somewhere inside the box."""
    for factor in may_vanish([polynomial], box):
        used = variables(factor)
        if factor.total_degree() > _MAX_DEGREE.get(len(used), 2):
            raise NeedsNumbers(
                f"the learner's choices may jump with {listing(names[v] for v in used)}, and "
                "finding where is past the limit. Give values, or narrower ranges."
            )
        if any(not point.sign(factor) for point in samples([factor], {v: box[v] for v in used})):
            return True
    return polynomial.is_zero()


def _touches(polynomial: fmpq_mpoly, box: Box, names: list[str]) -> bool:
    """Whether it vanishes somewhere in the box or on its edges."""
    ends = ((v, end) for v in variables(polynomial) for end in finite_ends(box[v]))
    faces = (polynomial.subs({v: to_fmpq(end)}) for v, end in ends if end is not None)
    return _has_zero(polynomial, box, names) or any(_touches(f, box, names) for f in faces)
