"""How many roots in [0, 1] a polynomial has above a point, and what keeps that number constant."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from flint import arb, arb_poly, fmpq_mpoly

from analytic.algebra import balls
from analytic.algebra.cells_points import Point
from analytic.algebra.cells_projection import (
    Box,
    at_ends,
    coefficients,
    evident_sign,
    irreducible_factors,
    may_vanish,
    project,
)
from analytic.algebra.field_roots import field_roots, sign_at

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
    """A list that holds the true census. It needs no number field where balls can bound it."""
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
        more_roots = more_falling = 0
        pending = [(arb(0), arb(1), 0)]
        while pending:
            low, high, depth = pending.pop()
            first, changes = _sign_changes(line, low, high)
            if first is None:
                return None
            weighs, turns = (0, 0) if weight.is_zero() else _sign_changes(weights, low, high)
            if changes == 1 and weighs is not None and not turns:
                roots, falling = roots + 1, falling + (first * weighs > 0)
            elif changes and depth == _DEPTH:
                roots, more_roots = roots + changes % 2, more_roots + changes - changes % 2
                more_falling += 0 if weight.is_zero() else changes
            elif changes:
                middle = (low + (high - low) * _SPLIT).mid()
                pending += [(low, middle, depth + 1), (middle, high, depth + 1)]
    return Census(roots, falling), Census(roots + more_roots, falling + more_falling)


def _sign_changes(line: arb_poly, low: arb, high: arb) -> tuple[int | None, int]:
    """The sign at `low`, and the most sign changes that Descartes' rule can have on the interval.

    The sign is None unless both ends are clear of zero.
    """
    unit = line(arb_poly([low, high - low]))
    moved = arb_poly([unit[k] for k in range(line.degree(), -1, -1)])(arb_poly([1, 1]))
    first, *rest = (balls.sign(moved[k]) for k in range(line.degree(), -1, -1))
    if not first or (rest and not rest[-1]):
        return None, 0
    changes = 0
    for sign in rest:
        changes += sign is None or sign == -first * (-1) ** changes
    return first, changes
