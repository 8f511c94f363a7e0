"""Tally learners and online learners of two grammars, each as a `LineKernel`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from analytic.errors import LimitError
from analytic.forms.form import AutomatonForm, TallyForm
from analytic.forms.limit import HALF, SwitchChances, SwitchLimit, TallyLimit
from analytic.forms.places import even_odds
from analytic.forms.rules import LogisticRule, StepRule, TableRule
from analytic.lowering.grid import ModelGrid
from analytic.lowering.referees import LevelReferee, OnlineReferee, TallyReferee
from analytic.models.expression import ONE, ZERO, Expr, Symbol, call, total
from analytic.models.model import Model
from numeric.agents import OnlineAgents, TallyAgents
from numeric.curves import rules
from numeric.curves.online import Automaton, Switching
from numeric.curves.polynomial import Polynomial
from numeric.curves.tally import Jump, Tally
from numeric.doubled import rounded
from numeric.family import Piece
from numeric.line.kernel import LineKernel
from numeric.protocols import Floats, Ints, Mask

MAX_TEACHERS = 2_000
#: Floats do not hold the digits of a number much nearer to zero than this.
_TINY = 1e-290
#: The share and the sign of the drift for each of the levels of a `Jump`.
_LEVELS = ((HALF, -ONE), (HALF, ONE), (ZERO, ZERO), (HALF, ZERO), (ONE, ZERO))
#: Rates whose sum is under `_FAINT` are scaled up. One of them that stays under `_LEAST` has lost
#: digits to underflow which the map would show.
_FAINT, _LEAST = 1e-10, 1e-300


def lower_tally(grid: ModelGrid[Model], form: TallyForm) -> list[Piece]:
    model = grid.model
    if (model.teachers or 0) > MAX_TEACHERS:
        raise LimitError(
            f"teachers={model.teachers} is past the limit of {MAX_TEACHERS:,}. "
            "Use fewer, or leave it out for a fresh teacher each time."
        )
    if model.K == math.inf:
        return [_limit(grid, form.limit())]
    emissions = grid.table(form.emissions)
    K, own = model.finite_K(), np.array(form.steps)
    steps = np.unique(own)
    moves = emissions @ (own[:, None] == steps)
    pieces = []
    for points, rule in _rules(grid, form):
        referee = TallyReferee(grid, points)
        kernel = Tally(steps, moves[points, 0], moves[points, 1], K, rule, referee=referee)
        agents = TallyAgents(emissions[points].__getitem__, K, model.teachers, own, rule)
        taught = kernel.taught_by(model.teachers) if model.teachers else kernel
        pieces.append(Piece(points, np.arange(len(points)), LineKernel(taught), agents))
    return pieces


def _rules(grid: ModelGrid[Model], form: TallyForm) -> Iterator[tuple[Ints, rules.Rule]]:
    """Each form that the rule takes, with the points at which it takes it.

    A rule that restates a count learner's posterior can be 0/0, and has no form at such a point.
    """
    rule, totals = form.rule, form.totals
    if isinstance(rule, TableRule):
        table = np.stack([grid.pair(chance) for chance in form.chances()], axis=2)
        points = np.flatnonzero(~np.isnan(table).any(axis=(1, 2)))
        yield points, rules.Chances(table[points])
    elif isinstance(rule, StepRule):
        cut, tie = np.array(grid.floats(rule.cut)), grid.pair(rule.tie)
        near = _is_near_whole(cut)
        if rule.cut.is_algebraic():
            cut[near] = grid.decide(_whole_or_half, [rule.cut], near)
        else:
            cut[near] = _located(grid, rule.cut, cut, near)
        yield np.arange(grid.size), _cut(totals, cut, tie, np.ones(grid.size, bool))
    else:
        assert isinstance(rule, LogisticRule)
        # These are the log odds before any data, and their change for each unit of the total.
        bias, gain = (_log_ratio(grid, *sides) for sides in rule.prior_and_evidence)
        is_valid, is_constant = ~np.isnan(bias) & ~np.isnan(gain), np.isinf(bias) | (gain == 0)
        sharp = is_valid & ~is_constant & (np.isinf(gain) | (rule.exponent is None))
        soft, points = np.flatnonzero(is_valid & ~sharp), np.flatnonzero(sharp)
        if rule.exponent is None:
            scaled = np.where(bias == 0, 0, np.copysign(np.inf, bias)), np.zeros(grid.size)
        else:
            power = float(rule.exponent)
            scaled = power * bias, power * np.where(is_constant, 0, gain)
        yield soft, rules.Odds(scaled[0][soft], scaled[1][soft], totals.start, totals.step)
        with np.errstate(all="ignore"):
            cut = np.where(sharp, -bias / gain, 0.5)
        near = sharp & np.isfinite(gain) & (_is_near_whole(cut) | (np.abs(gain) < _TINY))
        if all(entry.is_algebraic() for entry in rule.entries):
            cut[near] = grid.decide(lambda a, b, c, d: even_odds(a / b, c / d), rule.entries, near)
        elif near.any():
            odds, ratio = (call("log", up / down) for up, down in rule.prior_and_evidence)
            cut[near] = _located(grid, -odds / ratio, cut, near)
        # With an infinite gain the cut is at a total of zero, where the prior alone decides.
        unmoved = rules.Odds(scaled[0], np.zeros(grid.size), 0, 0)
        prior = np.column_stack(unmoved.chances(np.arange(grid.size), np.zeros(1, int)))
        tie = np.where(np.isinf(gain)[:, None], prior, 0.5)
        yield points, _cut(totals, cut[points], tie[points], gain[points] > 0)


def _is_near_whole(cut: Floats) -> Mask:
    with np.errstate(invalid="ignore"):
        near = np.abs(cut - np.rint(cut)) <= 1e-12 * (1 + np.abs(cut))
    return np.asarray(near & (np.abs(cut) < 1e12))


def _located(grid: ModelGrid[Model], cut: Expr, rough: Floats, near: Mask) -> Floats:
    """A cut with functions, as the whole number that it is `near`, or a half on its side of it."""
    whole = np.rint(rough[near])
    inputs = grid.inputs.take(np.flatnonzero(near), **{"#whole": whole})
    return np.asarray(whole + np.sign(inputs.run(grid.program(cut - Symbol("#whole")))) / 2)


def _whole_or_half(cut: Fraction) -> float:
    return (math.floor(cut) + math.ceil(cut)) / 2


def _cut(totals: range, cut: Floats, tie: Floats, rising: Mask) -> rules.Cut:
    """A cut on the totals, which is whole only where it is exactly so, as one on the places."""
    cut = np.clip(cut, totals.start - 0.5, totals[-1] + 0.5)
    place = -((totals.start - np.ceil(cut).astype(int)) // totals.step)
    beyond = np.column_stack([rising, ~rising])
    on_total = totals.start + place * totals.step == cut
    return rules.Cut(place, np.where(on_total[:, None], tie, beyond), rising)


def _log_ratio(grid: ModelGrid[Model], top: Expr, bottom: Expr) -> Floats:
    """log(top/bottom) at each point. Its sign is exact, and it keeps its digits next to zero."""
    sizes = np.abs(grid.table([top, bottom]))
    with np.errstate(all="ignore"):
        excess = grid.floats(top - bottom) / grid.floats(bottom)
        plain = np.log(sizes[:, 0]) - np.log(sizes[:, 1])
        logs = np.where((excess > -0.5) & (excess < 1e300), np.log1p(excess), plain)
    extreme = (sizes > 0).all(axis=1) & ((sizes < _TINY) | (sizes > 1 / _TINY)).any(axis=1)
    logs[extreme] = grid.decide(_logarithm, [top, bottom], np.asarray(extreme))
    return logs


def _logarithm(top: Fraction, bottom: Fraction) -> float:
    ratio = abs(top / bottom)
    if abs(ratio - 1) < 0.5:
        return math.log1p(rounded(ratio - 1))
    return math.log(ratio.numerator) - math.log(ratio.denominator)


def _limit(grid: ModelGrid[Model], limit: TallyLimit) -> Piece:
    """A tally learner at K = inf."""
    has_values = ~np.isnan(grid.table([*limit.rule.borders, limit.rule.pace])).any(axis=1)
    points = np.flatnonzero(has_values & ~grid.any_holds(limit.rule.is_undefined))
    levels = np.stack([grid.pair(limit.cases(*level)) for level in _LEVELS], axis=1)[points]
    gap = grid.program(limit.drift(Symbol("x")))
    jump, at = Jump(gap, grid.inputs.take(points), levels), np.arange(len(points))
    if not (teachers := limit.teachers):
        return Piece(points, at, LineKernel(jump))
    shares = (np.full(len(at), Fraction(k, teachers)) for k in range(teachers + 1))
    columns = [np.column_stack(jump.values(at, share, 1 - share)) for share in shares]
    referee = LevelReferee(grid, points, jump)
    return Piece(points, at, LineKernel(Polynomial(np.stack(columns, axis=2), referee=referee)))


def lower_online(grid: ModelGrid[Model], form: AutomatonForm) -> list[Piece]:
    model, speaks = grid.model, np.array(form.speaks)
    limit = form.limit() if math.inf == model.K else None
    emissions, guess, moves = map(grid.table, (form.emissions, form.first_guess, form.moves))
    rest = np.ones(grid.size, bool)

    def piece(points: Ints, kernel: Automaton | Switching) -> Piece:
        agents = None
        if isinstance(model.K, int):
            spoken, first, later = (
                table[points].__getitem__ for table in (emissions, guess, moves)
            )
            agents = OnlineAgents(spoken, model.K, model.teachers, first, later, speaks)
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
    kept = grid.model.remembered("memories", partial(memories, form))
    ups, downs = switches.enter[::-1], switches.leave[::-1]
    guess, memory = grid.pair(switches.guess), grid.table(kept)
    rates = grid.table([*ups, *downs, ups[0] - downs[1]])
    if limit is not None:
        exists = ~grid.any_holds(limit.alternations) | grid.any_holds([limit.is_even])
        points = np.flatnonzero(exists & _rescale(grid, rates, [*ups, *downs]))
    else:
        points = np.flatnonzero((memory >= 0).all(axis=1))
    up, down, flow = rates[points, :2], rates[points, 2:4], rates[points, 4]
    assert form.K is not None
    return points, Switching(guess[points], up, down, memory[points], flow, 0 * flow, form.K)


def memories(form: AutomatonForm) -> list[Expr]:
    """1 - up - down on an utterance of each grammar, in a form that does not cancel."""
    one, other = (form.speaks.index(grammar) for grammar in (0, 1))
    kept = [move[one][one] - move[other][one] for move in form.moves]
    return [total(map(Expr.__mul__, line, kept)) for line in form.emissions]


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
