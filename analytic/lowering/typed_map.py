"""Typed maps as `numeric` describes them."""

from __future__ import annotations

from fractions import Fraction

import numpy as np
from flint import fmpq_mpoly

from analytic.algebra.bernstein import to_bernstein_in_first
from analytic.algebra.convert import to_fraction
from analytic.forms.form import TypedForm
from analytic.lowering.grid import ModelGrid
from analytic.lowering.referees import MapReferee
from analytic.models.expression import Expr, Symbol, divisors
from analytic.models.polynomials import quotient, rationalised
from analytic.models.typed_map import Map
from numeric.curves.polynomial import sign_on_unit_interval
from numeric.curves.typed import Typed
from numeric.family import Piece
from numeric.line.kernel import LineKernel
from numeric.programs import Program
from numeric.protocols import Floats

#: Past this degree, subdividing in floats costs more than the exact check.
_SUBDIVIDED_DEGREE = 64


def lower_map(grid: ModelGrid[Map], form: TypedForm) -> list[Piece]:
    f = rationalised(form.f)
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

    def program(coefficient: fmpq_mpoly) -> Program:
        terms: list[Program] = []
        for (_, *powers), factor in coefficient.terms():
            named = zip(grid.inputs.arrays, map(int, powers), strict=True)
            monomial = [("^", name, Fraction(power)) for name, power in named if power]
            terms.append(("*", to_fraction(factor), *monomial) if monomial else to_fraction(factor))
        return ("+", *terms) if len(terms) > 1 else (*terms, Fraction(0))[0]

    coefficients = to_bernstein_in_first(polynomial, int(degree))
    return np.column_stack([grid.inputs.run(program(each)) for each in coefficients])
