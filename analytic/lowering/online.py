"""Online learners of two grammars as `numeric` describes them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from analytic.errors import LimitError
from analytic.forms.form import AutomatonForm
from analytic.forms.limit import SwitchChances, SwitchLimit
from analytic.lowering.grid import ModelGrid
from analytic.lowering.infinite import any_holds
from analytic.lowering.referees import OnlineReferee
from analytic.models.expression import Expr, total
from analytic.models.model import Model
from numeric.agents import OnlineAgents
from numeric.curves.online import Automaton, Switching
from numeric.doubled import rounded
from numeric.family import Piece
from numeric.line.kernel import LineKernel
from numeric.protocols import Floats, Ints, Mask

#: Rates whose sum is under `_FAINT` are scaled up. One of them that stays under `_LEAST` has lost
#: digits to underflow which the map would show.
_FAINT, _LEAST = 1e-10, 1e-300


def lower_online(grid: ModelGrid[Model], form: AutomatonForm) -> list[Piece]:
    model, speaks = grid.model, np.array(form.speaks)
    limit = form.limit() if math.inf == model.K else None
    emissions, guess, moves = map(grid.table, (form.emissions, form.first_guess, form.moves))
    rest = np.ones(grid.size, bool)

    def piece(points: Ints, kernel: Automaton | Switching) -> Piece:
        agents = None
        if isinstance(model.K, int):
            parts = guess[points], moves[points], speaks
            agents = OnlineAgents(emissions[points], model.K, model.teachers, *parts)
        kernel = replace(kernel, referee=OnlineReferee(grid, points))
        taught = kernel.taught_by(model.teachers) if model.teachers else kernel
        return Piece(points, np.arange(len(points)), LineKernel(taught), agents)

    pieces = []
    if form.switches is not None:
        points, kernel = _switching(grid, form, form.switches, limit)
        pieces.append(piece(points, kernel))
        rest[points] = False
    if isinstance(model.K, int) and rest.any():
        points = np.flatnonzero(rest)
        first, second = np.einsum("pgu,puij->gpij", emissions[points], moves[points])
        matrices = Automaton(guess[points], first, second, np.eye(2)[speaks], model.K)
        pieces.append(piece(points, matrices))
    return pieces


def _switching(
    grid: ModelGrid[Model], form: AutomatonForm, switches: SwitchChances, limit: SwitchLimit | None
) -> tuple[Ints, Switching]:
    """The points at which the closed form has no cancelling terms, and that form."""
    one, other = (form.speaks.index(grammar) for grammar in (0, 1))
    # This is 1 - up - down, in a form that does not cancel.
    kept = [move[one][one] - move[other][one] for move in form.moves]
    memories = [total(map(Expr.__mul__, line, kept)) for line in form.emissions]
    ups, downs = switches.enter[::-1], switches.leave[::-1]
    guess, memory = grid.pair(switches.guess), grid.table(memories)
    rates = grid.table([*ups, *downs, ups[0] - downs[1]])
    if limit is not None:
        exists = ~any_holds(grid, limit.alternations) | any_holds(grid, [limit.is_even])
        points = np.flatnonzero(exists & _rescale(grid, rates, [*ups, *downs]))
    else:
        points = np.flatnonzero((memory >= 0).all(axis=1))
    up, down, flow = rates[points, :2], rates[points, 2:4], rates[points, 4]
    assert form.K is not None
    return points, Switching(guess[points], up, down, memory[points], flow, 0 * flow, form.K)


def _rescale(grid: ModelGrid[Model], rates: Floats, entries: Sequence[Expr]) -> Mask:
    """Scale faint rates up in place, and tell at which points floats can then hold them.

    At K=inf only the ratios of the rates matter, and floats lose those of very small numbers. The
    columns of `rates` are the `entries` (`up` and then `down` on each grammar) and `flow`.
    """

    def scaled(column: int, *exact: Fraction) -> float:
        sums = exact[0] + exact[2], exact[1] + exact[3]
        # A teacher keeps to one grammar, so with teachers each grammar has a scale of its own.
        scales = sums if grid.model.teachers else (max(sums),) * 2
        own = [rate and rate / scales[place % 2] for place, rate in enumerate(exact)]
        return rounded([*own, own[0] - own[3]][column])

    sums = rates[:, :2] + rates[:, 2:4]
    is_faint = np.asarray(((sums > 0) & (sums < _FAINT)).any(axis=1))
    for column in range(5):
        rates[is_faint, column] = grid.decide(partial(scaled, column), entries, is_faint)
    each, sums = rates[:, :4], np.tile(rates[:, :2] + rates[:, 2:4], 2)
    is_lost = ((each > 0) & (each < _LEAST) & (sums < _FAINT)).any(axis=1)
    if is_lost.any() and not grid.inputs.arrays:
        raise LimitError(
            f"the switching rates of {grid.model} differ by a factor of over {1 / _LEAST:.0e}, "
            "which floats cannot hold at K=inf. Use analytic, or rates that are closer."
        )
    return np.asarray(~is_lost)
