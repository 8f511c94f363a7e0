"""Where, among the values of its free parameters, a description is a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from operator import mul

from flint import fmpq_mpoly

from analytic.algebra.cells_points import Point
from analytic.algebra.cells_projection import at_ends, meetings
from analytic.algebra.convert import in_one_variable
from analytic.algebra.field_roots import field_roots, sign_at
from analytic.algebra.intervals import End, Interval, roots_in
from analytic.algebra.polynomials import irreducible_factors
from analytic.algebra.real import Real
from analytic.algebra.subdivide import subdivide
from analytic.errors import InputError, NoModel
from analytic.models.conditions import KeepsShares, ModelCondition
from analytic.models.description import Description
from analytic.models.expression import Expr, Number
from analytic.models.kept_states import KeepsStates, is_plainly_kept
from analytic.models.polynomials import quotient
from analytic.models.positivity import MAX_CUTS, Margin, domain_margins, fault
from analytic.models.ranges import is_bounded
from analytic.models.signs import Places, Throughout, places_among

_UNIT = {0: (Fraction(0), Fraction(1))}
_MAX_PIECES = 64
_Box = Mapping[str, tuple[Fraction, Fraction]]


class Domain:
    """The conditions on a model, as polynomials in x and the free parameters, in that order."""

    def __init__(self, model: Description) -> None:
        self._conditions = []
        for condition in model.conditions():
            moving = (term for term in condition.terms() if term.names)
            if all(term.is_algebraic(("x", *model.free)) for term in moving):
                self._conditions.append(condition)
            elif len(model.free) != 1 or not holds_throughout(condition, model.free):
                raise InputError(
                    f"{model} has a function, and could not be shown to be a model on the whole "
                    "range: a share or a chance may leave [0, 1]. Use a narrower range."
                )
        terms = dict.fromkeys(term for condition in self._conditions for term in condition.terms())
        # Where a term has a value, this product has its sign.
        self._polynomials = {
            term: mul(*quotient(term, ("x", *model.free))) for term in terms if term.names
        }

    def borders(self) -> list[fmpq_mpoly]:
        """Polynomials in the parameters, between whose zeros `holds` does not change."""
        found = []
        for polynomial in self._polynomials.values():
            factors = irreducible_factors([polynomial])
            moving = [factor for factor in factors if factor.degrees()[0] > 0]
            found += [end for factor in factors for end in at_ends(factor, 0, _UNIT)]
            found += [eliminant for _, eliminant in meetings(moving, 0)]
        return irreducible_factors(found)

    def borders_in(self, span: Interval) -> list[Real]:
        """The values of the one free parameter at which `holds` may change, ascending."""
        return roots_in(span, map(in_one_variable, self.borders()))

    def fault(self, point: Point) -> str | None:
        """Why the description is no model at `point`, which gives the variables from 1 on."""
        try:
            for condition in self._conditions:
                condition.check(_AtPoint(self._polynomials, point))
        except NoModel as error:
            return error.reason
        return None

    def holds(self, point: Point) -> bool:
        """Whether the description is a model at `point`."""
        return self.fault(point) is None


def is_inside(model: Description, span: Interval) -> bool:
    """Whether a span is in the range of the one free parameter, and holds no border. A search that
    needs rational ends may then go on through it."""
    ((first, last),) = model.box.values()
    return first <= span.low and span.high <= last and not Domain(model).borders_in(span)


def holds_throughout(condition: ModelCondition, ranges: Mapping[str, tuple[End, End]]) -> bool:
    """True only if bounds show that a condition holds on the whole of these closed ranges."""
    if not all(map(is_bounded, ranges.values())):
        return False
    whole: _Box = {name: (Fraction(low), Fraction(high)) for name, (low, high) in ranges.items()}
    if isinstance(condition, KeepsStates):
        return condition.holds_on(whole)

    def holds(box: _Box) -> bool:
        if isinstance(condition, KeepsShares):
            return all(_is_kept(margin, box) for margin in condition.margins())
        return condition.is_evident(box)

    def holds_at(box: _Box, part: Fraction) -> bool:
        return holds({name: (a + (b - a) * part,) * 2 for name, (a, b) in box.items()})

    def cut(box: _Box) -> list[_Box]:
        name = max(box, key=lambda n: (box[n][1] - box[n][0]) / (whole[n][1] - whole[n][0]))
        (low, high), middle = box[name], (box[name][0] + box[name][1]) / 2
        halves: list[_Box] = [{**box, name: (low, middle)}, {**box, name: (middle, high)}]
        return halves if holds_at(box, Fraction(1, 2)) else []

    return all(holds_at(whole, Fraction(end)) for end in (0, 1)) and not subdivide(
        [whole], lambda box: None if holds(box) else box, cut, budget=_MAX_PIECES * len(whole)
    )


def _is_kept(margin: Margin, box: _Box) -> bool:
    """True only if a margin, which has a value there, holds for all parameters in the box.

    Bounds cannot show that it just reaches 0 on one side. But if it moves only one way with a
    parameter, it is enough that it holds at both ends of that.
    """

    def holds(margin: Margin) -> bool:
        return not fault(margin, box, 40 if box else MAX_CUTS)

    def is_monotone(name: str) -> bool:
        slope = margin.term.derivative(name)
        return box[name][0] == box[name][1] or (
            all(map(holds, domain_margins(slope)))
            and any(holds(Margin(rise, False)) for rise in (slope, -slope))
        )

    if is_plainly_kept(margin, box) or holds(margin):
        return True
    if not margin.side or (name := next(filter(is_monotone, box), None)) is None:
        return False
    terms = (margin.term.substitute({name: Number(end)}) for end in box[name])
    others = {other: ends for other, ends in box.items() if other != name}
    return all(_is_kept(margin._replace(term=term), others) for term in terms)


@dataclass(frozen=True)
class _AtPoint:
    """A point with algebraic coordinates, as a source of signs."""

    polynomials: Mapping[Expr, fmpq_mpoly]
    point: Point

    def sign(self, term: Expr) -> int | None:
        return self.point.sign(self.polynomials[term]) if term.names else Throughout({}).sign(term)

    def places(self, term: Expr) -> Places:
        if not term.names:
            return Throughout({}).places(term)
        line = self.point.fibre(self.polynomials[term], 0)
        if line.is_zero():
            return {0: None}
        roots = (root for root, _ in field_roots(line, 0, 1))
        return places_among(roots, lambda x: sign_at(line, Real(x)))


def point_at(*values: Real | Fraction) -> Point:
    """Values of the free parameters, in their order."""
    point = Point()
    for variable, value in enumerate(values, 1):
        point = point.extended(variable, Real.of(value))
    return point
