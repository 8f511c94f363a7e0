"""Where, among the values of its free parameters, a description is a model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from flint import fmpq_mpoly

from analytic.algebra.cells_points import Point
from analytic.algebra.cells_projection import at_ends, irreducible_factors, meetings
from analytic.algebra.field_roots import field_roots, sign_at
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.models.description import Description, margins
from analytic.models.expression import Expr, Number, product
from analytic.models.learners import TallyLearner
from analytic.models.model import Model
from analytic.models.polynomials import quotient
from analytic.models.rules import Logistic, Step, Table
from analytic.models.typed_map import Map, divisors

_UNIT = {0: (Fraction(0), Fraction(1))}


@dataclass(frozen=True)
class Domain:
    """For all x in [0, 1], no margin may be negative and no divisor zero.

    The polynomials are in x and the free parameters, in that order.
    """

    margins: list[fmpq_mpoly]
    divisors: list[fmpq_mpoly]

    @classmethod
    def of(cls, model: Description) -> Domain:
        names = ("x", *model.free)
        chances, odds, others = (list(map(model.resolve, part)) for part in _entries(model))
        bounded = [(e, (Fraction(0), Fraction(1))) for e in chances] + model.constraints()
        parts = [*(e for e, _ in bounded), *odds, *others]
        sides = [m for e, ends in bounded if e.names for m in margins(e, ends)] + odds
        pairs = (quotient(margin, names) for margin in dict.fromkeys(sides) if margin.names)
        zeros = dict.fromkeys(divisor for entry in parts for divisor in divisors(entry))
        return cls([top * bottom for top, bottom in pairs], [quotient(d, names)[0] for d in zeros])

    def borders(self) -> list[fmpq_mpoly]:
        """Polynomials in the parameters, between whose zeros `holds` does not change."""
        found = []
        for polynomial in (*self.margins, *self.divisors):
            factors = irreducible_factors([polynomial])
            moving = [factor for factor in factors if factor.degrees()[0] > 0]
            found += [end for factor in factors for end in at_ends(factor, 0, _UNIT)]
            found += [eliminant for _, eliminant in meetings(moving, 0)]
        return irreducible_factors(found)

    def holds(self, point: Point) -> bool:
        """`point` gives the parameters, which are the variables from 1 on."""
        for divisor in self.divisors:
            if not point.sign(divisor.subs({0: 0})):
                return False
            if divisor.degrees()[0] > 0 and field_roots(point.fibre(divisor, 0), 0, 1):
                return False
        for margin in self.margins:
            if margin.degrees()[0] < 1:
                if point.sign(margin) < 0:
                    return False
                continue
            line = point.fibre(margin, 0)
            roots = [] if line.is_zero() else [root for root, _ in field_roots(line, 0, 1)]
            ends = [Real.of(0), *(r for r in roots if r.rational not in (0, 1)), Real.of(1)]
            if any(sign_at(line, Real(fraction_between(*pair))) < 0 for pair in pairwise(ends)):
                return False
        return True


def point_at(*values: Real | Fraction) -> Point:
    """Values of the free parameters, in their order."""
    point = Point()
    for variable, value in enumerate(values, 1):
        point = point.extended(variable, Real.of(value))
    return point


def _entries(model: Description) -> tuple[Iterable[Expr], Iterable[Expr], Iterable[Expr]]:
    """The entries that are chances, those that must not be negative, and the others."""
    if isinstance(model, Map):
        return [model.f], [], []
    assert isinstance(model, Model)
    emitted, learner = [entry for line in model.emissions for entry in line], model.learner
    rule = getattr(learner, "rule", None)
    if isinstance(rule, Step):
        is_known = not model.resolve(rule.cut).names & {"K"}
        return [*emitted, rule.tie], [], [rule.cut] * is_known
    if isinstance(rule, Logistic):
        # Odds may be infinite, so their two sides are multiplied and not divided.
        return emitted, [product(entry.ratio()) for entry in rule.entries()], []
    if isinstance(rule, Table) and isinstance(learner, TallyLearner):
        chances = rule.chances(learner.totals(model.finite_K()), model.finite_K())
        return [*emitted, *(c for c in chances if not isinstance(c, Number))], [], []
    return [*emitted, *learner.entries()], [], []
