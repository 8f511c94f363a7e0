"""The expected value of a step or logistic rule after a long walk, from O(√n) of its terms.

The terms are summed over a *window* of places, and Chernoff's inequality bounds all that lies
outside it. So the result holds for any window. The choice of window decides only how tight it is.
"""

from __future__ import annotations

import math
from operator import mul

from flint import arb, ctx

from analytic.forms.places import Rising
from analytic.systems.line import walk

#: Every number from 0 to 1.
_UNIT = arb(0.5, 0.5)


def expectations(n: int, chances: walk.Chances, rule: Rising, shifts: int) -> list[arb]:
    """The mean of rule(place + k) after n moves, for each k below `shifts`.

    It is tight where the walk ends before the rule's centre on average.
    """
    possible = [length for length, chance in enumerate(chances) if not chance.is_zero()]
    chances, start = chances[possible[0] : possible[-1] + 1], n * possible[0]
    centre, (factor, growth) = rule.centre(), rule.ceiling(start) or (arb(1), None)
    places = window(n, chances, centre - start, growth, shifts)
    first, after = start + places[0], walk.beyond(n, chances, places[-1])
    if growth is None:
        # The rule never falls, so before the window it is at most its value just before it.
        full = centre
        outside = [after + rule.chance(first - 1 + k) * (first > start) for k in range(shifts)]
    else:
        # The rule is at most 1, and at most its ceiling, which tilts the walk.
        full = centre + 0.7 * ctx.prec / max(float(growth.log()), 1e-300)
        weights, factors = walk.tilted(chances, growth), (factor * growth**k for k in range(shifts))
        early, late = walk.before(n, weights, places[0]), walk.beyond(n, weights, places[-1])
        outside = [each * early + after.min((each * late).upper()) for each in factors]
    inside = _sums(rule, walk.masses(n, chances, places[0], places[-1]), first, shifts, full)
    return [value + _UNIT * rest for value, rest in zip(inside, outside, strict=True)]


def _sums(rule: Rising, masses: list[arb], first: int, shifts: int, full: float) -> list[arb]:
    """The sum of masses[i]·rule(first + i + k), for each k below `shifts`.

    One ball serves for the rule at all places after `full`, where it should be nearly 1.
    """
    high = max(0, math.ceil(min(full - first + 1, len(masses))))
    low = min(high, max(0, rule.varying(first + high + shifts).start - first - shifts + 1))
    chances = rule.balls(range(first + low, first + high + shifts))
    head, tail = masses[low:high], sum(masses[high:], arb(0)) * chances[high - low].union(arb(1))
    return [sum(map(mul, head, chances[k:]), tail) for k in range(shifts)]


def window(n: int, chances: walk.Chances, centre: float, growth: arb | None, margin: int) -> range:
    """The places that matter to a rule that is about 1 after `centre`, and before it falls by a
    factor of `growth` a place, or at once if that is None."""
    last = n * (len(chances) - 1)
    if last <= 4 * margin + 8:
        return range(last + 1)
    z = walk.tilt(n, chances, centre)
    z = z if z > 1 else arb(1)
    rate_after, rate_before = float(z.log()), math.inf
    if growth is not None:
        rate_before = float((growth / z).log())
        if rate_before <= 0:
            z, rate_after = growth, 0.0
    weights = walk.tilted(chances, z)
    total = sum(weights, arb(0))
    shares = [float(weight / total) for weight in weights]
    mean = sum(length * share for length, share in enumerate(shares))
    variance = n * sum((length - mean) ** 2 * share for length, share in enumerate(shares))
    drop = 0.7 * ctx.prec + math.log(last)
    spread = math.sqrt(2 * variance * drop) + drop * (len(chances) - 1) / 3
    if not math.isfinite(spread):
        return range(1)
    left, right = (
        min(spread, drop / rate) if rate > 0 else spread for rate in (rate_before, rate_after)
    )
    peak = n * mean
    low = min(peak, centre) - left if rate_before > 0 else peak - left
    return range(
        max(0, min(last, int(low) - margin)), min(last, int(peak + right) + margin + 2) + 1
    )
