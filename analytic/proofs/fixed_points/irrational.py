"""The fixed points of a model in which some values are irrational algebraic numbers."""

import copy
from dataclasses import is_dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import count
from typing import Any

from flint import fmpq_mpoly

from analytic.algebra.cells_projection import evident_sign
from analytic.algebra.field_roots import field_roots, ratio_at, sign_at
from analytic.algebra.fields import Field, FieldPolynomial
from analytic.algebra.real import Real
from analytic.algebra.roots import order_at
from analytic.errors import InputError, LimitError
from analytic.forms.reading import form_of
from analytic.models.description import Description
from analytic.models.expression import Algebraic, Expr, Number, Symbol
from analytic.models.model import Model
from analytic.models.parse import expression
from analytic.models.polynomials import quotient
from analytic.proofs.fixed_points.classify import classify, curve_portrait, with_digits
from analytic.proofs.fixed_points.records import Portrait
from analytic.systems.families.domain import Domain, point_at
from analytic.systems.families.family import MAX_EXPANSION, ExactFamily, Family
from analytic.systems.families.infinite import limit_borders, limit_family
from analytic.systems.line.curve import Crossing, crossings_at
from analytic.systems.line.curves import curve_of

#: The limit on (the map's degree × the value's degree)² × the bits of the value's equation.
MAX_WORK = 3e9


def irrational_portrait(model: Description, digits: int) -> Portrait:
    """Every fixed point, by exact algebra over the number field of the values."""
    model.require_numbers()
    general, values = lifted(model)
    point = point_at(*values.values())
    if not Domain(general).holds(point):
        raise InputError(
            f"{model} is no model: a chance or a share leaves [0, 1], or something divides by "
            "zero. Use other values."
        )
    if cut := form_of(general).moving_cut:
        general = cut.frozen(point)
        values = {name: values[name] for name in general.free}
        point = point_at(*values.values())
    if not general.free:
        return curve_portrait(curve_of(general), digits)
    if form_of(general).expansion_work() > MAX_EXPANSION:
        raise LimitError(
            f"{model} is too large to solve exactly at an irrational value. "
            "Use a decimal on either side of it, or a smaller K."
        )
    family = _family(general, values)
    if len(values) == 1:
        # Powers of the value that are left unreduced are much the shorter.
        fibre = Field(*values.values()).specialise
    else:

        def fibre(polynomial: fmpq_mpoly, variable: int = 0, parameter: int = 1) -> FieldPolynomial:
            return point.fibre(polynomial, 0)

    excess, bottom = fibre(family.excess), fibre(family.bottom)
    if bottom.is_zero():
        raise InputError(f"the learner of {model} is undefined. Use other values.")
    if excess.is_zero():
        return Portrait((), continuum=True)
    modulus = excess.field.modulus.numer()
    if (excess.degree() * modulus.degree()) ** 2 * modulus.height_bits() > MAX_WORK:
        raise LimitError(
            f"{model} has a value of degree {modulus.degree()}, which is past the limit for exact "
            "work on this map. Use a decimal on either side of it."
        )
    box = {0: (Fraction(0), Fraction(1))} | dict(enumerate(general.free.values(), 1))
    rising = evident_sign(family.rise, box) == 1 or _never_negative(fibre(family.rise))
    points = classify(_crossings(excess, bottom), rising)
    for index, found in enumerate(points):
        is_flip = found.multiplier is not None and found.multiplier.rational == -1
        if is_flip and (strength := sign_at(fibre(family.flip_strength), found.value)):
            points[index] = replace(found, attracts_from=("left", "right") * (strength > 0))
    return Portrait(tuple(with_digits(found, digits) for found in points))


def lifted(model: Description) -> tuple[Description, dict[str, Real]]:
    """The model with a free parameter for each irrational number, and their values in order."""
    model.require_algebraic("exact algebra")
    names = (name for k in count() if (name := f"irrational{k}") not in model.parameters)
    values: dict[str, Real] = {}

    def lift(number: Real) -> Expr:
        number.minimal_polynomial()
        same = (name for name, value in values.items() if value == number)
        values[name := next(same, None) or next(names)] = number
        return Symbol(name)

    valued = {name: p for name, p in model.parameters.items() if name not in model.free}
    typed = {**model.sole_learner.settings, **model.settings}
    given = {name: expression(typed.get(name, p.default)) for name, p in valued.items()}

    def rewritten(part: Any) -> Any:
        """An expression, or a tuple, learner or rule of them, with symbols for its irrationals."""
        if isinstance(part, Algebraic):
            return lift(part.value)
        if isinstance(part, tuple):
            return tuple(map(rewritten, part))
        if isinstance(part, Number | Symbol) or not is_dataclass(part):
            return part
        changed = object.__new__(type(part))
        vars(changed).update({name: rewritten(value) for name, value in vars(part).items()})
        if hasattr(part, "function") and isinstance(getattr(model.sole_learner, "K", None), int):
            vars(changed)["function"] = None  # It would bring the irrationals back.
        return changed

    settings = {name: rewritten(value) for name, value in given.items()}
    model = copy.copy(model)
    if type(model) is Model:
        model._set(emissions=rewritten(model.emissions), learner=rewritten(model.learner))
    general = model.subs(**settings, **{name: v.refine(3).bounds for name, v in values.items()})
    if not general.is_rational:
        raise InputError(f"{model} has an irrational entry. Make that a parameter's value.")
    return general, {name: values[name] for name in general.free if name in values}


def _family(general: Description, values: dict[str, Real]) -> ExactFamily:
    if not general.is_at_limit:
        exact = Family(general).exact
        assert exact is not None
        return exact
    family, point = limit_family(general), point_at(*values.values())
    if family is None or not all(
        point.sign(top) or top.is_zero()
        for top, _ in (quotient(border, ("x", *values)) for border in limit_borders(general))
    ):
        raise InputError(
            f"at K=inf the map of {general.name} has jumps, which need rational values. "
            "Use a decimal, or a finite K."
        )
    return family


def _crossings(excess: FieldPolynomial, bottom: FieldPolynomial) -> list[Crossing]:
    side = order_at(excess, Real.of(0), sign_at)[1] * sign_at(bottom, Real.of(0))
    slope_at = partial(ratio_at, excess.derivative() + bottom, bottom)
    return crossings_at(field_roots(excess, 0, 1), side, slope_at)


def _never_negative(polynomial: FieldPolynomial) -> bool:
    if polynomial.is_zero():
        return True
    crossed = (r for r, times in field_roots(polynomial, 0, 1) if times % 2)
    return (
        all(r.rational in (0, 1) for r in crossed)
        and order_at(polynomial, Real.of(0), sign_at)[1] > 0
    )
