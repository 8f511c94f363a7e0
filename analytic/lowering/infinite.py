"""A tally's limit at K = inf, evaluated at all the points of a grid at once."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from analytic.forms.cases import SignCases, Test
from analytic.forms.limit import HALF, TallyLimit
from analytic.lowering.grid import ModelGrid
from analytic.lowering.referees import LevelReferee
from analytic.models.expression import ONE, ZERO, Expr, Symbol
from analytic.models.model import Model
from numeric.curves.jumps import Jump
from numeric.curves.polynomial import Polynomial
from numeric.family import Piece
from numeric.line.kernel import LineKernel
from numeric.protocols import Floats, Mask

#: The share and the sign of the drift for each of the levels of a `Jump`.
_LEVELS = ((HALF, -ONE), (HALF, ONE), (ZERO, ZERO), (HALF, ZERO), (ONE, ZERO))


def lower_limit(grid: ModelGrid[Model], limit: TallyLimit) -> Piece:
    has_values = ~np.isnan(grid.table([*limit.rule.borders, limit.rule.pace])).any(axis=1)
    points = np.flatnonzero(has_values & ~any_holds(grid, limit.rule.is_undefined))
    levels = np.stack([_pairs(grid, limit.cases(*level)) for level in _LEVELS], axis=1)[points]
    gap = grid.program(limit.drift(Symbol("x")))
    jump, at = Jump(gap, grid.inputs.take(points), levels), np.arange(len(points))
    if not (teachers := limit.teachers):
        return Piece(points, at, LineKernel(jump))
    shares = (np.full(len(at), Fraction(k, teachers)) for k in range(teachers + 1))
    columns = [np.column_stack(jump.values(at, share, 1 - share)) for share in shares]
    referee = LevelReferee(grid, points, jump)
    return Piece(points, at, LineKernel(Polynomial(np.stack(columns, axis=2), referee=referee)))


def any_holds(grid: ModelGrid[Model], tests: Iterable[Test]) -> Mask:
    """The points at which any of these tests holds."""
    holds = np.zeros(grid.size, bool)
    for test in tests:
        holds |= test.holds(grid.signs)
    return holds


def _pairs(grid: ModelGrid[Model], chance: Expr | SignCases) -> Floats:
    """A chance and its complement, in two columns."""
    if isinstance(chance, Expr):
        return grid.pair(chance)
    pairs = grid.pair(chance.otherwise)
    for value, tests in reversed(chance.cases):
        if (holds := any_holds(grid, tests)).any():
            pairs = np.where(holds[:, None], _pairs(grid, value), pairs)
    return pairs
