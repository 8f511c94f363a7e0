"""g(x, t) = f - x for a model with one free parameter t, evaluated without expanding it.

Values come from the model's curve at rational t. Derivatives of any order are bounded by Cauchy's
estimate, from a bound on |f| for complex x and t: f is a sum of products of K chances.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from flint import acb, arb

from analytic.algebra import balls
from analytic.algebra.convert import to_ball
from analytic.algebra.real import Real
from analytic.errors import Undecided
from analytic.forms.form import Form
from analytic.forms.reading import form_of
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import structured_curve


@dataclass(frozen=True)
class Surface:
    model: Description

    @cached_property
    def form(self) -> Form:
        return form_of(self.model)

    @property
    def name(self) -> str:
        (name,) = self.model.free
        return name

    def values(self, x: Fraction, t: Fraction, bits: int) -> tuple[arb, arb]:
        """g and its slope in x, each to within 2^-bits."""
        curve, y, side = _curve(self, t), x, 1
        if 2 * x > 1:
            curve, y, side = curve.mirrored, 1 - x, -1
        for working in balls.rising(bits):
            with balls.precision(working):
                value, slope = curve.residual(to_ball(y))
                if value.rad() + slope.rad() < arb((1, -bits)):
                    return side * value, slope
        raise Undecided(f"the map could not be evaluated at {Real(x).text(10)}.")

    def bound(self, x: Fraction, t: Fraction, reach: tuple[Fraction, Fraction]) -> arb:
        """A bound on |g| for complex x and t within `reach`. It is finite only if g has no pole."""
        share, value = (
            acb(to_ball(centre) + to_ball(radius) * arb(0, 1), to_ball(radius) * arb(0, 1))
            for centre, radius in zip((x, t), reach, strict=True)
        )

        def at(entry: Expr) -> acb:
            return acb(entry.evaluate({"x": share, self.name: value}, lambda c: acb(to_ball(c))))

        return self.form.size_bound(at) + share.abs_upper()


@lru_cache(maxsize=8)
def _curve(surface: Surface, t: Fraction) -> Curve:
    curve = structured_curve(surface.model.subs(**{surface.name: t}))
    assert isinstance(curve, Curve)
    return curve
