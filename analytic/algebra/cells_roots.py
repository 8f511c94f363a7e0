"""Counting the roots in [0, 1] of a polynomial whose coefficients depend on parameters.

A *census* is the count at one value of the parameters. The *shadow* is a set of polynomials in the
parameters, on whose cells the census cannot change.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from flint import arb, arb_poly, fmpq_mpoly

from analytic.algebra import balls
from analytic.algebra.bernstein import bernstein_signs, most_changes
from analytic.algebra.cells_points import Point
from analytic.algebra.cells_projection import at_ends, evident_sign, may_vanish, project
from analytic.algebra.field_roots import field_roots, sign_at
from analytic.algebra.intervals import Box
from analytic.algebra.polynomials import coefficients, irreducible_factors
from analytic.algebra.subdivide import subdivide

_BITS, _DEPTH = 512, 32
#: Where an interval is split. Roots at 1/2 are common, and a root on a split cannot be counted.
_SPLIT = 0.4921875


class Census(NamedTuple):
    """The distinct roots, and those of them at which the slope and a weight have opposite signs.

    The zero polynomial has infinitely many roots, and none of the second kind.
    """

    roots: int | float
    falling: int


def shadow(polynomials: Sequence[fmpq_mpoly], variable: int, box: Box) -> list[fmpq_mpoly]:
    """Polynomials in the other variables. On a cell where they are invariant, so are the signs of
    `polynomials` at 0, at 1, and at and between their roots in (0, 1)."""
    box = {**box, variable: (Fraction(0), Fraction(1))}
    factors = irreducible_factors(polynomials)
    ends = [end for factor in factors for end in at_ends(factor, variable, box)]
    rooted = [factor for factor in factors if evident_sign(factor, box) is None]
    return [*may_vanish(ends, box), *project(rooted, variable, box)]


def census(polynomial: fmpq_mpoly, weight: fmpq_mpoly, variable: int, point: Point) -> Census:
    line, weights = point.fibre(polynomial, variable), point.fibre(weight, variable)
    if line.is_zero():
        return Census(math.inf, 0)
    roots, slope = field_roots(line, 0, 1), line.derivative()
    simple = [] if weights.is_zero() else [root for root, times in roots if times == 1]
    return Census(len(roots), sum(sign_at(slope, r) * sign_at(weights, r) < 0 for r in simple))


def possible_censuses(
    polynomial: fmpq_mpoly, weight: fmpq_mpoly, variable: int, point: Point
) -> list[Census]:
    """Censuses among which is the true one. Where balls bound it, no number field is needed."""
    bounds = None if point.is_rational else _bounds(polynomial, weight, variable, point)
    if bounds is None:
        return [census(polynomial, weight, variable, point)]
    least, most = bounds
    return [
        Census(roots, falling)
        for roots in range(int(least.roots), int(most.roots) + 1)
        for falling in range(least.falling, min(most.falling, roots) + 1)
    ]


def _bounds(
    polynomial: fmpq_mpoly, weight: fmpq_mpoly, variable: int, point: Point
) -> tuple[Census, Census] | None:
    polynomial, weight = point.reduced(polynomial), point.reduced(weight)
    roots = falling = 0
    with balls.precision(_BITS):
        line, weights = (
            arb_poly([point.ball(c, _BITS) for c in coefficients(p, variable)])
            for p in (polynomial, weight)
        )
        for end in (0, 1):
            order, derivative = 0, polynomial
            while not (side := point.sign(derivative.subs({variable: end}))):
                if derivative.is_zero():
                    return None
                order, derivative = order + 1, derivative.derivative(variable)
            roots += order > 0
            falling += order == 1 and side * point.sign(weight.subs({variable: end})) < 0
            # Dividing by a power of x, and then of 1 - x, changes no sign inside.
            line = arb_poly(line.coeffs()[order:])(arb_poly([1, -1]))
        return _with_inner_roots(roots, falling, line, None if weight.is_zero() else weights)


class _Piece(NamedTuple):
    low: arb
    high: arb
    depth: int = 0
    #: The most roots that Descartes' rule allows it, or None if an end may be a root.
    changes: int | None = None


def _with_inner_roots(
    roots: int, falling: int, line: arb_poly, weights: arb_poly | None
) -> tuple[Census, Census] | None:
    """The least and the greatest census, given the counts at 0 and 1."""
    is_falling: list[bool] = []

    def prune(piece: _Piece) -> _Piece | None:
        signs = bernstein_signs(line, piece.low, piece.high)
        if not (signs and signs[0] and signs[-1]):
            return piece
        if (changes := most_changes(signs)) == 1:
            weighs = [0] if weights is None else bernstein_signs(weights, piece.low, piece.high)
            if weights is None or (
                weighs and weighs[0] and weighs[-1] and not most_changes(weighs)
            ):
                is_falling.append(signs[0] == weighs[0])
                return None
        return piece._replace(changes=changes) if changes else None

    def cut(piece: _Piece) -> list[_Piece]:
        low, high, depth, changes = piece
        if changes is None or depth == _DEPTH:
            return []
        middle = (low + (high - low) * _SPLIT).mid()
        return [_Piece(low, middle, depth + 1), _Piece(middle, high, depth + 1)]

    left = subdivide([_Piece(arb(0), arb(1))], prune, cut)
    doubts = [piece.changes for piece in left if piece.changes is not None]
    if len(doubts) < len(left):
        return None
    roots, falling = roots + len(is_falling), falling + sum(is_falling)
    return (
        Census(roots + sum(changes % 2 for changes in doubts), falling),
        Census(roots + sum(doubts), falling + (0 if weights is None else sum(doubts))),
    )
