"""g(x, t) = f - x for a model with one free parameter t, evaluated without expanding it.

Values come from the model's curve at rational t. Derivatives of any order are bounded by Cauchy's
estimate, from a bound on |f| for complex x and t: f is a sum of products of K chances.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce

from flint import acb, arb

from analytic.algebra import balls
from analytic.algebra.convert import to_ball
from analytic.algebra.real import Real
from analytic.errors import Undecided
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.models.learners import OnlineLearner, TallyLearner
from analytic.models.model import Model
from analytic.models.rules import Logistic, Step
from analytic.models.typed_map import Map
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import structured_curve


@dataclass(frozen=True)
class Surface:
    model: Description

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
        model = self.model

        def at(entry: Expr) -> acb:
            values = {"x": share, self.name: value}
            return acb(model.resolve(entry).evaluate(values, lambda c: acb(to_ball(c))))

        def weight(entries: Iterable[Expr]) -> arb:
            return sum((at(entry).abs_upper() for entry in entries), arb(0))

        if isinstance(model, Map):
            return weight([model.f]) + share.abs_upper()
        assert isinstance(model, Model)
        K, learner = model.finite_K(), model.learner
        size = (share.abs_upper() + (1 - share).abs_upper()) ** (model.teachers or K)
        size *= _greatest(map(weight, model.emissions)) ** K
        if isinstance(learner, OnlineLearner):
            rows = (line for move in learner.moves for line in move)
            size *= weight(learner.first_guess) * _greatest(map(weight, rows)) ** K
            return size + share.abs_upper()
        assert isinstance(learner, TallyLearner)
        rule = learner.rule
        if isinstance(rule, Logistic):
            # Odds z in the right half-plane have |z/(1 + z)| <= 1.
            odds, ratio = (
                (at(top) / at(bottom)).arg().abs_upper()
                if model.resolve(top).names | model.resolve(bottom).names
                else 0
                for top, bottom in (entry.ratio() for entry in rule.entries())
            )
            turn = (rule.exponent or 1) * (odds + ratio * K * max(map(abs, learner.weights)))
            size *= 1 if turn < 1.5 else arb.nan()
        else:
            chances = [rule.tie] if isinstance(rule, Step) else learner.chances(K)
            size *= _greatest([arb(1), *(weight([chance]) for chance in chances)])
        return size + share.abs_upper()


def _greatest(values: Iterable[arb]) -> arb:
    return reduce(arb.max, values)


@lru_cache(maxsize=8)
def _curve(surface: Surface, t: Fraction) -> Curve:
    curve = structured_curve(surface.model.subs(**{surface.name: t}))
    assert isinstance(curve, Curve)
    return curve
