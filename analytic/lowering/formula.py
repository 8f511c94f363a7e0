"""A typed map of one share, with functions or real exponents, as a `LineKernel`."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from analytic.algebra.subdivide import subdivide
from analytic.lowering.grid import ModelGrid
from analytic.lowering.referees import FormulaReferee
from analytic.models.conditions import KeepsShares
from analytic.models.expression import Expr
from analytic.models.polynomials import slope_of, tidied
from analytic.models.positivity import Margin, X, fault
from numeric.curves.formula import Formula, NearEnd
from numeric.family import Piece
from numeric.line.kernel import LineKernel
from numeric.protocols import Ints, Mask
from numeric.reading import meant

#: The cuts of [0, 1] that a box of parameter values may need before it is halved.
_BOX_CUTS = 24


def lower_formula(grid: ModelGrid[Any], f: Expr) -> list[Piece]:
    points = np.flatnonzero(~_invalid(grid, f))
    halves = f, 1 - f.substitute({"x": 1 - X})
    low, high = (
        NearEnd(*map(grid.program, (tidied(g), tidied(1 - g), slope_of(tidied(g))))) for g in halves
    )
    referee = FormulaReferee(grid, points, halves)
    curve = Formula((low, high), grid.inputs.take(points), referee.end_slope, referee=referee)
    return [Piece(points, np.arange(len(points)), LineKernel(curve))]


def _invalid(grid: ModelGrid[Any], f: Expr) -> Mask:
    """The points at which the formula is no map.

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
