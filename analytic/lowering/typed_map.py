"""Typed maps as `numeric` describes them."""

from __future__ import annotations

import math
from collections import defaultdict
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq_mpoly, fmpq_poly

from analytic.algebra.convert import to_fraction
from analytic.lowering.grid import ModelGrid
from analytic.lowering.referees import MapReferee
from analytic.models.expression import Expr, Symbol, divisors
from analytic.models.polynomials import quotient, rationalised
from analytic.models.typed_map import Map
from numeric.curves.polynomial import sign_on_unit_interval
from numeric.curves.typed import Typed
from numeric.family import Piece
from numeric.line.kernel import LineKernel
from numeric.protocols import Floats

#: Past this degree, subdividing in floats costs more than the exact check.
_SUBDIVIDED_DEGREE = 64


def lower_map(grid: ModelGrid[Map]) -> list[Piece]:
    f = rationalised(grid.model.resolve(grid.model.f))
    top, bottom = _quotient(grid, f)
    degree = max(1, top.degrees()[0], bottom.degrees()[0])
    x = top.context().gens()[0]
    F, G = (_bernstein(grid, part, degree) for part in (top, bottom - top))
    gap = _bernstein(grid, top - x * bottom, degree + 1)
    with np.errstate(all="ignore"):
        scale = _bernstein(grid, bottom, 0)
        F, G, gap = F / scale, G / scale, gap / scale
        invalid = np.zeros(grid.size, bool)
        if grid.inputs.arrays:
            # Floats clear or condemn nearly every point, and the exact check has the rest.
            cleared, margins = np.ones(grid.size, bool), [F, G]
            for divisor in divisors(f):
                part = _quotient(grid, divisor)[0]
                values = _bernstein(grid, part, max(0, part.degrees()[0]))
                invalid |= (values[:, 0] == 0) | (values[:, -1] == 0)
                margins.append(values / values[:, :1])
            for margin in margins:
                sure, negative = sign_on_unit_interval(margin, 6 * (degree <= _SUBDIVIDED_DEGREE))
                cleared &= sure
                invalid |= negative
            invalid |= grid.refused(~cleared & ~invalid)
    points = np.flatnonzero(~invalid)
    programs = grid.program(f), grid.program(f.substitute({"x": 1 - Symbol("x")}))
    kernel = Typed(
        np.stack([F, G], axis=1)[points],
        gap[points],
        grid.inputs.take(points),
        programs,
        referee=MapReferee(grid, points, f),
    )
    return [Piece(points, np.arange(len(points)), LineKernel(kernel))]


def _quotient(grid: ModelGrid[Map], entry: Expr) -> tuple[fmpq_mpoly, fmpq_mpoly]:
    return quotient(entry, ["x", *grid.inputs.arrays])


def _bernstein(grid: ModelGrid[Map], polynomial: fmpq_mpoly, degree: int) -> Floats:
    """The Bernstein coefficients of the terms of `polynomial` up to `degree` in x."""
    reversed_parts: dict[tuple[int, ...], fmpq_poly] = defaultdict(fmpq_poly)
    for (power, *others), coefficient in polynomial.terms():
        if power <= degree:
            reversed_parts[tuple(map(int, others))][degree - int(power)] = coefficient
    sums: list[list[Any]] = [[] for _ in range(degree + 1)]
    for powers, part in reversed_parts.items():
        named = zip(grid.inputs.arrays, powers, strict=True)
        monomial = [("^", name, Fraction(power)) for name, power in named if power]
        # With t = (1 - x)/x, the Bernstein form is x^n times the reversed polynomial at 1 + t.
        for k, coefficient in enumerate(part(fmpq_poly([1, 1])).coeffs()):
            if constant := to_fraction(coefficient) / math.comb(degree, k):
                sums[degree - k].append(("*", constant, *monomial) if monomial else constant)
    programs = (("+", *terms) if len(terms) > 1 else (*terms, Fraction(0))[0] for terms in sums)
    return np.column_stack([grid.inputs.run(program) for program in programs])
