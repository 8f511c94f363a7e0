"""The points of a parameter plane at which three fixed points merge.

Let g be an irreducible factor of f - x. A triple root of g makes its discriminant singular, so both
coordinates are critical values of the plane. Balls rule out most pairs of these. At the rest,
Krawczyk's test shows that g = g' = g'' = 0 has a solution close by, and algebra decides where that
fails.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

from flint import arb, arb_mat, arb_poly, ctx, fmpq_mpoly

from analytic.algebra import balls
from analytic.algebra.apart import apart
from analytic.algebra.brackets import Bracket
from analytic.algebra.cells_points import Point
from analytic.algebra.convert import to_ball, to_fmpq, to_fraction
from analytic.algebra.dyadic import Dyadic
from analytic.algebra.field_roots import field_roots
from analytic.algebra.krawczyk import BallKrawczyk, passes
from analytic.algebra.polynomials import coefficients, irreducible_factors, on_balls
from analytic.algebra.real import Real
from analytic.algebra.sources import Function, Root
from analytic.algebra.subdivide import subdivide
from analytic.forms.reading import form_of
from analytic.proofs.regimes.plane import Plane
from analytic.systems.families.domain import Domain, point_at
from analytic.systems.families.family import ExactFamily

_BITS, _MAX_PIECES = 640, 2_000
#: The radius of the box that is tested, and that at which a piece of [0, 1] is no longer cut.
_RADIUS, _SHORTEST = arb((1, -90)), arb((1, -102))


def cusps_of(plane: Plane) -> Iterator[tuple[Real, Real, Real]]:
    """Every cusp, as the values of the two parameters and the share."""
    cut, domain = form_of(plane.model).moving_cut, Domain(plane.model)
    for smooth, family in plane.families.items():
        for point, share in () if family.excess.is_zero() else _merges(plane, family):
            is_own = cut is None or cut.frozen(point) == smooth
            if is_own and domain.holds(point):
                yield point.values[1], point.values[2], share


def _merges(plane: Plane, family: ExactFamily) -> Iterator[tuple[Point, Real]]:
    """The points at which three fixed points of one smooth family merge, each with its share."""

    def candidates(polynomials: Sequence[fmpq_mpoly]) -> Iterator[Point]:
        """Their possible common zeros, but for those at which every share is fixed."""
        rows = coefficients(family.excess, 0)[::-1]
        return (p for p in _common_zeros(plane, polynomials) if any(map(p.sign, rows)))

    for g in irreducible_factors([family.branches]):
        if min(g.degrees()[1:]) < 1:
            continue
        for share in family.lines:
            # Two fixed points arrive together at one that never moves.
            pair = [p.subs({0: to_fmpq(share)}) for p in (g, g.derivative(0))]
            pair = [p / pair[0].gcd(pair[1]) for p in pair]
            for point in candidates(pair):
                if not any(map(point.sign, pair)):
                    yield point, Real(share)
        if g.degrees()[0] > 2:
            discriminant = apart(partial(g.discriminant, 0), g.degrees()[0] > 4)
            curve = math.prod(c for c in plane.curves if (discriminant % c).is_zero())
            if isinstance(curve, fmpq_mpoly):
                for point in candidates([curve, *map(curve.derivative, (2, 1))]):
                    yield from ((point, share) for share in _triple_roots(plane, g, point))


def _common_zeros(plane: Plane, polynomials: Sequence[fmpq_mpoly]) -> Iterator[Point]:
    """The pairs of critical values at which balls cannot tell any of the polynomials from zero."""
    for first in plane.critical(1):
        seconds = plane.critical(2)
        for bits, polynomial in product((128, _BITS), polynomials):
            if seconds:
                with balls.precision(bits):
                    rows = coefficients(polynomial, 2)
                    line = arb_poly([point_at(first).ball(row, bits) for row in rows])
                    seconds = [s for s in seconds if not balls.sign(line(s.ball(bits)))]
        yield from (point_at(first).extended(2, second, polynomials) for second in seconds)


def _triple_roots(plane: Plane, g: fmpq_mpoly, point: Point) -> list[Real]:
    """The shares in [0, 1] at which g has a triple root, for the parameters at `point`."""
    if not point.is_rational:
        with balls.precision(_BITS):
            pieces = _possible_roots(arb_poly([point.ball(c, _BITS) for c in coefficients(g, 0)]))
            if not pieces:
                return []
            x = pieces[0].mid()
            is_alone = all(abs(piece - x) < _RADIUS / 2 for piece in pieces)
            if is_alone and _RADIUS < x < 1 - _RADIUS and _is_certified(plane, g, point, x):
                return [_share(g, point, x)]
    return [root for root, times in field_roots(point.fibre(g, 0), 0, 1) if times == 3]


def _possible_roots(line: arb_poly) -> list[arb]:
    """The short pieces of [0, 1] on which g, g' and g'' may all vanish."""

    def prune(piece: tuple[arb, arb]) -> tuple[arb, arb] | None:
        local, offsets = line(arb_poly([piece[0], 1])), arb(0, piece[1])
        jets = (local, local.derivative(), local.derivative().derivative())
        return None if any(balls.sign(jet(offsets)) for jet in jets) else piece

    def cut(piece: tuple[arb, arb]) -> list[tuple[arb, arb]]:
        middle, half = piece[0], piece[1] / 2
        return [(middle - half, half), (middle + half, half)] if half > _SHORTEST else []

    left = subdivide([(arb(0.5), arb(0.5))], prune, cut, budget=_MAX_PIECES)
    return [arb(middle, radius) for middle, radius in left]


def _is_certified(plane: Plane, g: fmpq_mpoly, point: Point, x: arb) -> bool:
    """Whether a box holds one solution, and no other critical values that it could have."""
    centre = [x, *(point.values[v].ball(_BITS).mid() for v in (1, 2))]
    box = [c + _RADIUS * arb(0, 1) for c in centre]
    if any(sum(c.ball(_BITS).overlaps(box[v]) for c in plane.critical(v)) != 1 for v in (1, 2)):
        return False
    equations = _TripleRoot([g, g.derivative(0), g.derivative(0).derivative(0)])
    operator, third = BallKrawczyk.on(equations, box), equations.polynomials[2].derivative(0)
    return bool(operator and passes(box, operator(box)) and balls.sign(on_balls(third, box)))


class _TripleRoot(NamedTuple):
    """g = g' = g'' = 0, as equations in x and the two parameters."""

    polynomials: list[fmpq_mpoly]

    def values(self, point: Sequence[arb]) -> list[arb]:
        return [on_balls(p, point) for p in self.polynomials]

    def slopes(self, box: Sequence[arb]) -> arb_mat:
        return arb_mat(
            [[on_balls(p.derivative(v), box) for p in self.polynomials] for v in range(3)]
        )


def _share(g: fmpq_mpoly, point: Point, x: arb) -> Real:
    """The exact share of a certified cusp: the root of g'' beside x."""
    bend = g.derivative(0).derivative(0)
    simple = to_fraction(x.mid().fmpq()).limit_denominator(1 << 16)
    if abs(x - to_ball(simple)) < _RADIUS and not point.sign(bend.subs({0: to_fmpq(simple)})):
        return Real(simple)
    equation = _Bend(bend, (point.values[1], point.values[2]))
    low, high = (Dyadic.of(x + side * _RADIUS) for side in (-1, 1))
    return Real(source=Root(equation, Bracket(low, high, rising=equation.residual(x)[1] > 0)))


@dataclass(frozen=True)
class _Bend(Function):
    """g'' at a cusp's parameters."""

    bend: fmpq_mpoly
    values: tuple[Real, Real]

    def residual(self, y: arb) -> tuple[arb, arb]:
        point = point_at(*self.values)
        line = arb_poly([point.ball(row, ctx.prec) for row in coefficients(self.bend, 0)])
        return line(y), line.derivative()(y)
