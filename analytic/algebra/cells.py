"""Deciding the signs of polynomials everywhere in an open box, from finitely many samples.

A *cell* is a connected part of the box on which no polynomial changes its sign. The method is
cylindrical decomposition. Variables are eliminated one by one (`cells_projection`), and then given
values in the opposite order. Once the earlier variables have values, the next runs along a line.
The roots on that line are its *walls*, and a sample is taken on each wall and between each two.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise, product
from typing import NamedTuple

from flint import fmpq_mpoly

from analytic.algebra import balls
from analytic.algebra.cells_points import Point
from analytic.algebra.cells_projection import edges, may_vanish, meetings, project, resultant
from analytic.algebra.convert import in_one_variable
from analytic.algebra.field_roots import field_roots
from analytic.algebra.intervals import Box, Range, finite_ends
from analytic.algebra.polynomials import coefficients, irreducible_factors, variables
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between, real_roots

_FILTER_BITS = (128, 512)
#: Up to this degree, a common root is cheap to find exactly in a number field.
_LOW_DEGREE = 6


class Wall(NamedTuple):
    """A root on a line, and the polynomials that have it."""

    value: Real
    curves: tuple[fmpq_mpoly, ...]


def walls(factors: Iterable[fmpq_mpoly], variable: int, point: Point, span: Range) -> list[Wall]:
    """The distinct roots inside `span` on the line above `point`, ascending."""
    low, high = finite_ends(span)
    found: list[Wall] = []
    for factor in factors:
        if point.is_rational and not (line := point.reduced(factor)).is_zero():
            parts = (in_one_variable(part) for part in irreducible_factors([line]))
            roots = [pair for part in parts for pair in real_roots(part, low, high)]
        else:
            factor = _residue(factor, point)
            roots = field_roots(point.fibre(factor, variable), low, high)
        found += [Wall(root, (factor,)) for root in _within(roots, span)]
    merged: list[Wall] = []
    for wall in sorted(found, key=lambda wall: wall.value):
        if merged and merged[-1].value == wall.value:
            wall = Wall(wall.value, merged.pop().curves + wall.curves)
        merged.append(wall)
    return merged


def between(found: Sequence[Wall], span: Range) -> list[Fraction]:
    """A short fraction in each of the open intervals into which the walls cut `span`."""
    low, high = finite_ends(span)
    ends = [*([] if low is None else [Real.of(low)]), *(wall.value for wall in found)]
    ends += [] if high is None else [Real.of(high)]
    if not ends:
        return [Fraction(1)]
    if low is None:
        ends.insert(0, Real.of(math.floor(ends[0].bounds[0]) - 2))
    if high is None:
        ends.append(Real.of(math.ceil(ends[-1].bounds[1]) + 2))
    return [fraction_between(*pair) for pair in pairwise(ends)]


def samples(
    polynomials: Iterable[fmpq_mpoly], box: Box, idle: Mapping[int, Real] | None = None
) -> Iterator[Point]:
    """A point of every cell of a decomposition of the box. Those of the open cells come first.

    Each polynomial has one sign on each cell, and is invariant there in Lazard's sense. Every
    point also has the rational coordinates `idle`, which are outside the box.
    """
    factors = may_vanish(polynomials, box)
    # Eliminating the variables of lowest degree first keeps the resultants small.
    degrees = {v: max((f.degrees()[v] for f in factors), default=0) for v in box}
    order = sorted((v for v in box if degrees[v]), key=lambda v: -degrees[v])
    start = Point(idle or {})
    for variable in (v for v in box if not degrees[v]):
        start = start.extended(variable, Real(between([], box[variable])[0]))
    if len(order) == 2:
        return _plane(factors, order[0], order[1], start, box)
    levels: list[tuple[int, list[fmpq_mpoly]]] = []
    for variable in reversed(order):
        levels.insert(0, (variable, [f for f in factors if f.degrees()[variable] > 0]))
        if variable != order[0]:
            factors = project(factors, variable, box)
    return _lifted([start], levels, box)


def _lifted(
    points: Sequence[Point], levels: Sequence[tuple[int, list[fmpq_mpoly]]], box: Box
) -> Iterator[Point]:
    """The cells above these points. Those on a wall wait until the others are done."""
    pending = [(point, 0) for point in reversed(points)]
    waiting: list[tuple[Point, int]] = []
    while pending or waiting:
        if not pending:
            pending, waiting = waiting[::-1], []
        point, depth = pending.pop()
        if depth == len(levels):
            yield point
            continue
        variable, factors = levels[depth]
        found = walls(factors, variable, point, box[variable])
        inside = reversed(between(found, box[variable]))
        pending += [(point.extended(variable, Real(value)), depth + 1) for value in inside]
        waiting += [(point.extended(variable, *wall), depth + 1) for wall in found]


def _plane(
    factors: Sequence[fmpq_mpoly], first: int, second: int, start: Point, box: Box
) -> Iterator[Point]:
    """In the plane the cells can be larger: the components of the curve's complement, its smooth
    arcs and its singular points. Orders of vanishing are constant on these, which is enough for
    the theorem of McCallum and Hong. So a vertical line is searched only for singular points,
    unless it is part of the curve."""
    moving = [f for f in factors if f.degrees()[second] > 0]
    upright = [f for f in factors if f.degrees()[second] <= 0]
    met = [(curves, may_vanish([p], box)) for curves, p in meetings(moving, second)]
    base = [*upright, *may_vanish(edges(moving, second, box), box)]
    base += [factor for _, shadows in met for factor in shadows]
    found = walls({str(f): f for f in base}.values(), first, start, box[first])
    strips = [start.extended(first, Real(value)) for value in between(found, box[first])]
    yield from _lifted(strips, [(second, moving)], box)
    lines = [start.extended(first, *wall) for wall in found]
    whole = [line for line in lines if line.is_rational or line.curves[0] in upright]
    yield from _lifted(whole, [(second, moving)], box)
    for curves, shadows in met:
        if across := [line for line in lines if line not in whole and line.curves[0] in shadows]:
            yield from _singular(curves, moving, across, first, second, box[second])


def _singular(
    curves: Sequence[fmpq_mpoly],
    every: Sequence[fmpq_mpoly],
    lines: Sequence[Point],
    first: int,
    second: int,
    span: Range,
) -> Iterator[Point]:
    """The points on these lines where two curves meet, or one is singular, and perhaps others."""
    if len(curves) == 1:
        curves = (curves[0], curves[0].derivative(second), curves[0].derivative(first))
    pair = sorted(curves[:2], key=lambda curve: curve.degrees()[second])
    if pair[0].degrees()[second] <= _LOW_DEGREE:
        for line in lines:
            common = line.fibre(pair[0], second).gcd(line.fibre(pair[1], second))
            for root in _within(field_roots(common, *finite_ends(span)), span):
                yield line.extended(second, root, pair)
        return
    # Such a point is also among the roots of the projection in the other direction.
    other = irreducible_factors([resultant(pair[0], pair[1], first)])
    for line, wall in product(lines, walls(other, second, Point(), span)):
        point = line.extended(second, wall.value, [*every, *pair])
        if not any(balls.sign(point.ball(c, bits)) for bits in _FILTER_BITS for c in curves):
            yield point


def _within(roots: Iterable[tuple[Real, int]], span: Range) -> list[Real]:
    return [root for root, _ in roots if root.rational is None or root.rational not in span]


def _residue(polynomial: fmpq_mpoly, point: Point) -> fmpq_mpoly:
    """Lazard's evaluation: the first derivative that does not vanish all along the line."""
    if not _vanishes(polynomial, point, list(point.values)):
        return polynomial
    fixed: list[int] = []
    for variable in point.values:
        fixed.append(variable)
        while _vanishes(polynomial, point, fixed):
            polynomial = polynomial.derivative(variable)
    return polynomial


def _vanishes(polynomial: fmpq_mpoly, point: Point, fixed: Sequence[int]) -> bool:
    """Whether it is identically zero once the `fixed` variables take their values."""
    free = [variable for variable in variables(polynomial) if variable not in fixed]
    if not free:
        return point.sign(polynomial) == 0
    return all(_vanishes(c, point, fixed) for c in reversed(coefficients(polynomial, free[0])))
