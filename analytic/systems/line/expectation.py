"""The expected value of a step or logistic rule after a long walk, from O(√n) of its terms."""

from __future__ import annotations

import math
from operator import mul

from flint import arb, ctx

from analytic.algebra.convert import to_ball
from analytic.forms.places import Cut, Odds
from analytic.guides.window import window
from analytic.systems.line import walk

#: Every number from 0 to 1.
_UNIT = arb(0.5, 0.5)


def centre(rule: Cut | Odds) -> float:
    """About the place at which the rule passes 1/2. Only a guide."""
    if isinstance(rule, Cut):
        return rule.place + 0.5 - float(rule.tie)
    total = -to_ball(rule.prior).log() / to_ball(rule.ratio - 1).log1p()
    return min(max((float(total) - rule.offset) / rule.spacing, -1e15), 1e15)


def odds_at(rule: Odds, place: int) -> arb:
    return to_ball(rule.prior) * to_ball(rule.ratio) ** (rule.offset + rule.spacing * place)


def growth_of(rule: Odds) -> arb:
    """The factor by which the odds grow from one place to the next."""
    return to_ball(rule.ratio) ** rule.spacing


def expectations(n: int, chances: walk.Chances, rule: Cut | Odds, shifts: int) -> list[arb]:
    """The mean of rule(place + k) after n moves, for each k below `shifts`.

    It is tight where the walk ends before the rule's centre on average.
    """
    possible = [length for length, chance in enumerate(chances) if not chance.is_zero()]
    chances, start = chances[possible[0] : possible[-1] + 1], n * possible[0]
    growth = growth_of(rule) if isinstance(rule, Odds) else None
    places = window(n, chances, centre(rule) - start, growth, shifts)
    masses = walk.masses(n, chances, places[0], places[-1])
    after = walk.beyond(n, chances, places[-1])
    if isinstance(rule, Cut):
        return _of_cut(rule, masses, places.start + start, shifts, after, places.start > 0)
    assert growth is not None
    # The rule is at most 1 and at most its odds, which tilt the walk.
    weights = walk.tilted(chances, growth)
    before, after_by_odds = walk.before(n, weights, places[0]), walk.beyond(n, weights, places[-1])
    inside = _of_odds(rule, growth, masses, places.start + start, shifts)
    odds = (odds_at(rule, start + k) for k in range(shifts))
    return [
        value + _UNIT * (factor * before + after.min((factor * after_by_odds).upper()))
        for value, factor in zip(inside, odds, strict=True)
    ]


def _of_cut(
    rule: Cut, masses: list[arb], first: int, shifts: int, after: arb, is_cut_short: bool
) -> list[arb]:
    cut, tie = rule.place - first, to_ball(rule.tie)
    if is_cut_short and cut < shifts - 1:
        return [_UNIT] * shifts  # The window misses places that count.
    above, found = sum(masses[max(cut + 1, 0) :], arb(0)) + after * _UNIT, []
    for index in range(cut, cut - shifts, -1):
        on_cut = masses[index] if 0 <= index < len(masses) else arb(0)
        found.append(above + tie * on_cut)
        above += on_cut
    return found


def _of_odds(rule: Odds, growth: arb, masses: list[arb], first: int, shifts: int) -> list[arb]:
    # Once the odds are huge, one ball serves for the chance at every later place.
    steep = float(growth.log())
    rising = centre(rule) - first + 0.7 * ctx.prec / max(steep, 1e-300)
    count = max(0, math.ceil(min(rising, len(masses))))
    odds, chances = odds_at(rule, first), []
    for _ in range(count + shifts):
        chances.append(odds / (1 + odds))
        odds *= growth
    head, saturated = masses[:count], sum(masses[count:], arb(0)) * chances[count].union(arb(1))
    return [sum(map(mul, head, chances[k:]), saturated) for k in range(shifts)]
