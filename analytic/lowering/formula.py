"""A typed map of one share as a `LineKernel`, wherever it keeps shares within [0, 1]."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from flint import fmpq_mpoly

from analytic.algebra.bernstein import to_bernstein_in_first
from analytic.algebra.convert import to_fraction
from analytic.algebra.subdivide import subdivide
from analytic.lowering.grid import ModelGrid
from analytic.lowering.referees import FormulaReferee
from analytic.models.conditions import KeepsShares
from analytic.models.expression import Expr, divisors
from analytic.models.polynomials import quotient, rationalised, slope_of, tidied
from analytic.models.positivity import Margin, X, fault
from numeric.curves.formula import Formula, NearEnd, RationalFormula
from numeric.curves.polynomial import Polynomial
from numeric.family import Piece
from numeric.line.kernel import LineKernel
from numeric.programs import Program
from numeric.protocols import Floats, Ints, Mask
from numeric.reading import meant

#: The cuts of [0, 1] that a box of parameter values may need before it is halved.
_BOX_CUTS = 24
#: Past this degree, subdividing in floats costs more than the exact check.
_SUBDIVIDED_DEGREE = 64


def lower_formula(grid: ModelGrid[Any], f: Expr) -> list[Piece]:
    expanded = _expanded(grid, rationalised(f)) if f.is_algebraic() else None
    points = np.flatnonzero(~(_invalid(grid, f) if expanded is None else expanded[2]))
    halves, programs = grid.model.remembered("halves", partial(_halves, grid, f))
    referee = FormulaReferee(grid, points, halves)
    given = programs, grid.inputs.take(points), referee.end_slope
    if expanded is None:
        curve = Formula(*given, referee=referee)
    else:
        coefficients, gap = (part[points] for part in expanded[:2])
        curve = RationalFormula(*given, Polynomial(coefficients), gap, referee=referee)
    return [Piece(points, np.arange(len(points)), LineKernel(curve))]


def _halves(grid: ModelGrid[Any], f: Expr) -> tuple[tuple[Expr, Expr], tuple[NearEnd, NearEnd]]:
    """f(x) and 1 - f(1 - x), and the programs of each."""
    halves = f, 1 - f.substitute({"x": 1 - X})
    low, high = (
        NearEnd(*map(grid.program, (tidied(g), tidied(1 - g), slope_of(tidied(g))))) for g in halves
    )
    return halves, (low, high)


def _expanded(grid: ModelGrid[Any], f: Expr) -> tuple[Floats, Floats, Mask]:
    """The Bernstein coefficients of a ratio of polynomials and of its f - x, as `RationalFormula`
    takes them, and the points at which it is no map."""
    names = ["x", *grid.inputs.arrays]
    top, bottom = quotient(f, names)
    degree = max(1, top.degrees()[0], bottom.degrees()[0])
    F, G = (_bernstein(grid, part, degree) for part in (top, bottom - top))
    gap = _bernstein(grid, top - top.context().gens()[0] * bottom, degree + 1)
    invalid, cleared = np.zeros(grid.size, bool), np.ones(grid.size, bool)
    with np.errstate(all="ignore"):
        scale = _bernstein(grid, bottom, 0)
        F, G, gap = F / scale, G / scale, gap / scale
        if grid.inputs.arrays:
            # Floats clear or condemn nearly every point, and the exact check has the rest.
            margins = [F, G]
            for divisor in divisors(f):
                part = quotient(divisor, names)[0]
                values = _bernstein(grid, part, max(0, part.degrees()[0]))
                invalid |= (values[:, 0] == 0) | (values[:, -1] == 0)
                margins.append(values / values[:, :1])
            for margin in margins:
                sure, negative = _signs(margin, 6 * (degree <= _SUBDIVIDED_DEGREE))
                cleared &= sure
                invalid |= negative
    return np.stack([F, G], axis=1), gap, invalid | grid.refused(~cleared & ~invalid)


def _bernstein(grid: ModelGrid[Any], polynomial: fmpq_mpoly, degree: int) -> Floats:
    programs = bernstein_programs([*grid.inputs.arrays], polynomial, degree)
    return np.column_stack(list(map(grid.inputs.run, programs)))


def bernstein_programs(names: Sequence[str], polynomial: fmpq_mpoly, degree: int) -> list[Program]:
    """The Bernstein coefficients of the terms of `polynomial` up to `degree` in x."""

    def program(coefficient: fmpq_mpoly) -> Program:
        terms: list[Program] = []
        for (_, *powers), factor in coefficient.terms():
            named = zip(names, map(int, powers), strict=True)
            monomial = [("^", name, Fraction(power)) for name, power in named if power]
            terms.append(("*", to_fraction(factor), *monomial) if monomial else to_fraction(factor))
        return ("+", *terms) if len(terms) > 1 else (*terms, Fraction(0))[0]

    return list(map(program, to_bernstein_in_first(polynomial, int(degree))))


def _signs(coefficients: Floats, halvings: int) -> tuple[Mask, Mask]:
    """Which rows of Bernstein coefficients are surely not negative on [0, 1], and which are
    surely negative somewhere."""
    sure, negative = np.zeros((2, len(coefficients)), bool)
    rows = np.arange(len(coefficients))
    # The sizes are subdivided along with the values, to bound the rounding.
    parts = np.stack([coefficients, np.abs(coefficients)])[:, :, None, :]
    while True:
        value, slack = parts[0], 1e-12 * parts[1]
        sure[rows] = (value >= slack).all(axis=(1, 2))
        negative[rows] = (value < -slack)[:, :, [0, -1]].any(axis=(1, 2))
        undecided = ~(sure | negative)[rows]
        rows, parts = rows[undecided], parts[:, undecided]
        if not halvings or not len(rows):
            return sure, negative
        left, right = [], []
        while parts.shape[-1]:
            left.append(parts[..., 0])
            right.append(parts[..., -1])
            parts = (parts[..., 1:] + parts[..., :-1]) / 2
        parts = np.concatenate([np.stack(left, -1), np.stack(right[::-1], -1)], axis=2)
        halvings -= 1


def _invalid(grid: ModelGrid[Any], f: Expr) -> Mask:
    """The points at which a formula with functions or real exponents is no map.

    Floats condemn most of those, and whole boxes of the others are cleared by one proof each. The
    model's own check has the rest.
    """
    invalid, doubtful = np.zeros((2, grid.size), bool)
    if not grid.inputs.arrays:
        return invalid
    # Only the size of the error matters here, and a sum with 2 has no zero to be exact about.
    margins, lifted = list(KeepsShares(f).margins()), ("+", Fraction(2), grid.program(f))
    for share in np.linspace(0, 1, 17):
        at = np.flatnonzero(~invalid)
        values = grid.inputs.take(at, x=np.full(len(at), share)).run(lifted)
        invalid[at] = ~((values > 2 - 1e-12) & (values < 3 + 1e-12))
    for margin in margins:
        doubtful[_unproved(grid, margin, np.flatnonzero(~invalid & ~doubtful))] = True
    return np.asarray(invalid | grid.refused(doubtful))


def is_map_on(f: Expr, box: Mapping[str, tuple[Fraction, Fraction]]) -> bool:
    """True only if the formula is proved to be a map for all values in the box."""
    return not any(fault(margin, box, _BOX_CUTS) for margin in KeepsShares(f).margins())


def _unproved(grid: ModelGrid[Any], margin: Margin, points: Ints) -> Ints:
    """Those of the points at which no box shows that the margin holds."""
    arrays = {name: grid.inputs.arrays[name] for name in sorted(margin.term.names - {"x"})}

    def prune(rows: Ints) -> Ints | None:
        ends = {name: array[rows].tolist() for name, array in arrays.items()}
        box = {name: (meant(min(own)), meant(max(own))) for name, own in ends.items()}
        return rows if fault(margin, box, _BOX_CUTS) else None

    def cut(rows: Ints) -> list[Ints]:
        ranks = (np.unique(array[rows], return_inverse=True)[1] for array in arrays.values())
        rank = max(ranks, key=np.max, default=rows * 0)
        is_low = 2 * rank < rank.max()
        return [rows[is_low], rows[~is_low]] if rank.max() and len(rows) > 2 else []

    return np.concatenate([points[:0], *subdivide([points] * bool(len(points)), prune, cut)])
