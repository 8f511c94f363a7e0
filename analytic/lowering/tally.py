"""Tally learners as `numeric` describes them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from analytic.errors import LimitError
from analytic.forms.form import TallyForm
from analytic.forms.places import even_odds
from analytic.forms.rules import LogisticRule, StepRule, TableRule
from analytic.lowering.grid import ModelGrid
from analytic.lowering.infinite import lower_limit
from analytic.lowering.referees import TallyReferee
from analytic.models.expression import Expr
from analytic.models.model import Model
from numeric.agents import TallyAgents
from numeric.curves import rules
from numeric.curves.tally import Tally
from numeric.doubled import rounded
from numeric.family import Piece
from numeric.line.kernel import LineKernel
from numeric.protocols import Floats, Ints, Mask

MAX_TEACHERS = 2_000
#: Floats do not hold the digits of a number much nearer to zero than this.
_TINY = 1e-290
_EVEN = np.array([0.5, 0.5])


class _Posterior(NamedTuple):
    """A logistic rule: its log odds before any data, and their change for each unit of total."""

    bias: Floats
    gain: Floats
    #: The chance of each grammar at a total of zero.
    unmoved: Floats
    is_constant: Mask
    is_valid: Mask


def lower_tally(grid: ModelGrid[Model], form: TallyForm) -> list[Piece]:
    model = grid.model
    if (model.teachers or 0) > MAX_TEACHERS:
        raise LimitError(
            f"teachers={model.teachers} is past the limit of {MAX_TEACHERS:,}. "
            "Use fewer, or leave it out for a fresh teacher each time."
        )
    if model.K == math.inf:
        return [lower_limit(grid, form.limit())]
    emissions = grid.table(form.emissions)
    K, own = model.finite_K(), np.array(form.steps)
    steps = np.unique(own)
    moves = emissions @ (own[:, None] == steps)
    pieces = []
    for points, rule in _rules(grid, form):
        referee = TallyReferee(grid, points)
        kernel = Tally(steps, moves[points, 0], moves[points, 1], K, rule, referee=referee)
        agents = TallyAgents(emissions[points], K, model.teachers, own, rule)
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
        cut[near] = grid.decide(_whole_or_half, [rule.cut], near)
        yield np.arange(grid.size), _cut(totals, cut, tie, np.ones(grid.size, bool))
    else:
        assert isinstance(rule, LogisticRule)
        bias, gain, unmoved, is_constant, is_valid = _posterior(grid, rule)
        sharp = is_valid & ~is_constant & (np.isinf(gain) | (rule.exponent is None))
        soft, points = np.flatnonzero(is_valid & ~sharp), np.flatnonzero(sharp)
        if rule.exponent is None:
            scaled = np.where(bias == 0, 0, np.copysign(np.inf, bias)), np.zeros(grid.size)
        else:
            scaled = rule.exponent * bias, rule.exponent * np.where(is_constant, 0, gain)
        yield soft, rules.Odds(scaled[0][soft], scaled[1][soft], totals.start, totals.step)
        with np.errstate(all="ignore"):
            cut = np.where(sharp, -bias / gain, 0.5)
        near = sharp & np.isfinite(gain) & (_is_near_whole(cut) | (np.abs(gain) < _TINY))
        cut[near] = grid.decide(lambda a, b, c, d: even_odds(a / b, c / d), rule.entries, near)
        tie = np.where(np.isinf(gain)[:, None], unmoved, _EVEN)
        yield points, _cut(totals, cut[points], tie[points], gain[points] > 0)


def _is_near_whole(cut: Floats) -> Mask:
    with np.errstate(invalid="ignore"):
        near = np.abs(cut - np.rint(cut)) <= 1e-12 * (1 + np.abs(cut))
    return np.asarray(near & (np.abs(cut) < 1e12))


def _whole_or_half(cut: Fraction) -> float:
    return (math.floor(cut) + math.ceil(cut)) / 2


def _cut(totals: range, cut: Floats, tie: Floats, rising: Mask) -> rules.Cut:
    """A cut on the totals, which is whole only where it is exactly so, as one on the places."""
    cut = np.clip(cut, totals.start - 0.5, totals[-1] + 0.5)
    place = -((totals.start - np.ceil(cut).astype(int)) // totals.step)
    beyond = np.column_stack([rising, ~rising])
    on_total = totals.start + place * totals.step == cut
    return rules.Cut(place, np.where(on_total[:, None], tie, beyond), rising)


def _posterior(grid: ModelGrid[Model], rule: LogisticRule) -> _Posterior:
    bias, gain = (_log_ratio(grid, *sides) for sides in rule.prior_and_evidence)
    sharpened = np.sign(bias) * 1e4 if rule.exponent is None else rule.exponent * bias
    origin = rules.Odds(sharpened, np.zeros(grid.size), 0, 0)
    unmoved = np.column_stack(origin.chances(np.arange(grid.size), np.zeros(1, int)))
    is_valid = ~np.isnan(bias) & ~np.isnan(gain)
    return _Posterior(bias, gain, unmoved, np.isinf(bias) | (gain == 0), is_valid)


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
