"""The curves in the plane of two parameters across which a portrait can change."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import combinations, product
from typing import Any

from flint import fmpq_mpoly

from analytic.algebra.apart import eliminated, factors_of
from analytic.algebra.cells import Wall, samples, walls
from analytic.algebra.cells_points import Point
from analytic.algebra.cells_projection import edges, evident_sign, may_vanish, meetings, resultant
from analytic.algebra.convert import in_one_variable, to_fmpq
from analytic.algebra.intervals import ascending
from analytic.algebra.polynomials import irreducible_factors
from analytic.algebra.real import Real
from analytic.algebra.roots import real_roots
from analytic.errors import LimitError
from analytic.forms.reading import form_of
from analytic.models.description import Description
from analytic.models.polynomials import quotient, ring
from analytic.systems.families.domain import Domain
from analytic.systems.families.family import MAX_EXPANSION, ExactFamily, Family
from analytic.systems.families.infinite import limit_borders, limit_family, moves_between_borders

#: Limits on the exact decomposition: on the degrees that a discriminant in x may have in the two
#: parameters, multiplied together; on those that it turns out to have; and on the rules of a cut.
_MAX_EXPECTED, _MAX_FOUND, _MAX_RULES = 30_000, 500, 30


class TooLarge(Exception):
    """The exact decomposition would take too long."""


@dataclass(frozen=True)
class Plane:
    """A model with two free parameters, which are variables 1 and 2 of its polynomials."""

    model: Description
    _critical: dict[int, list[Real]] = field(default_factory=dict, compare=False)

    @cached_property
    def box(self) -> dict[int, tuple[Fraction, Fraction]]:
        return dict(enumerate(self.model.box.values(), 1))

    @cached_property
    def _jumps(self) -> list[fmpq_mpoly]:
        """The polynomials at whose zeros the map itself can jump."""
        model = self.model
        if model.is_at_limit:
            return [quotient(border, ("x", *model.free))[0] for border in limit_borders(model)]
        cut = form_of(model).moving_cut
        try:
            return [] if cut is None else list(cut.borders())
        except LimitError:
            raise TooLarge from None

    @cached_property
    def families(self) -> dict[Description, ExactFamily]:
        """The map under each rule that the learner has somewhere."""
        model = self.model
        if model.is_at_limit:
            if moves_between_borders(model):
                raise TooLarge
            family = limit_family(model)
            return {} if family is None else {model: family}
        smooth: Sequence[Description] = [model]
        if cut := form_of(model).moving_cut:
            if len(self._jumps) > _MAX_RULES:
                raise TooLarge
            smooth = list(dict.fromkeys(map(cut.frozen, samples(self._jumps, self.box))))
        if sum(form_of(each).expansion_work() for each in smooth) > MAX_EXPANSION / 10:
            raise TooLarge
        return {each: self._family(each) for each in smooth}

    def _family(self, smooth: Description) -> ExactFamily:
        """The map in both parameters, though a frozen rule may have lost one of them."""
        own, whole = Family(smooth).exact, ring(("x", *self.model.free))
        assert own is not None
        return ExactFamily(*(p.project_to_context(whole) for p in (own.top, own.bottom)))

    @cached_property
    def curves(self) -> list[fmpq_mpoly]:
        """Irreducible polynomials on whose zeros every boundary lies. Not every zero is on one."""
        found = [*self._jumps, *Domain(self.model).borders()]
        families = [family for family in self.families.values() if not family.excess.is_zero()]
        for family in families:
            n, first, second = map(int, family.branches.degrees())
            if (2 * n - 2) ** 2 * max(first, 1) * max(second, 1) > _MAX_EXPECTED:
                raise TooLarge
        for family in families:
            factors = irreducible_factors([family.distinct])
            found += [family.content, *(f.subs({0: end}) for f in factors for end in (0, 1))]
            found += [collision for _, collision in meetings(factors, 0)]
            if self._may_flip(family):
                found += [eliminated(factor, family.flip, 0) for factor in factors]
        curves = may_vanish(found, self.box)
        sizes = [int(math.prod(curve.degrees()[1:])) for curve in curves]
        if max(sizes, default=0) > _MAX_FOUND or sum(sizes) > 2 * _MAX_FOUND:
            raise TooLarge
        return curves

    def _may_flip(self, family: ExactFamily) -> bool:
        """False only if f' = -1 nowhere, but perhaps at the centre of the plane."""
        parts: list[list[Any]] = [[0, (Fraction(0), Fraction(1)), 1]]
        for low, high in self.model.free.values():
            middle = (low + high) / 2
            parts.append([(low, middle), middle, (middle, high)])
        for piece in product(*parts):
            box = {v: part for v, part in enumerate(piece) if isinstance(part, tuple)}
            face = family.flip.subs({v: to_fmpq(c) for v, c in enumerate(piece) if v not in box})
            if box.keys() - {0} and (face.is_zero() or evident_sign(face, box) is None):
                return True
        return False

    def critical(self, variable: int) -> list[Real]:
        """The *critical values* of one parameter: between them no curves meet, turn back or end."""
        if variable not in self._critical:
            other, (low, high) = 3 - variable, self.box[variable]
            moving = [curve for curve in self.curves if curve.degrees()[other] > 0]
            upright = [curve for curve in self.curves if curve.degrees()[other] <= 0]
            pairs = [*((c, c.derivative(other)) for c in moving), *combinations(moving, 2)]
            met = (resultant(*pair, other) for pair in pairs)
            found = [
                in_one_variable(p).numer()
                for p in (*upright, *edges(moving, other, self.box), *met)
            ]
            factors = {str(f): f for p in found if p.degree() > 0 for f in factors_of(p)}
            roots = (root for f in factors.values() for root, _ in real_roots(f, low, high))
            self._critical[variable] = ascending(r for r in roots if r.rational not in (low, high))
        return self._critical[variable]

    def walls(self, variable: int, value: Real | Fraction) -> list[Wall]:
        """Where the curves cross the line on which `variable` has this value."""
        other = 3 - variable
        moving = [curve for curve in self.curves if curve.degrees()[other] > 0]
        return walls(moving, other, Point().extended(variable, Real.of(value)), self.box[other])
