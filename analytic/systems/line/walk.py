"""The expected value of a step or logistic rule after a long walk, from O(√n) of its terms.

A *walk* is the sum of n independent moves of 0, 1, 2, ... places. The terms are summed over a
*window* of places, and Chernoff's inequality bounds all that lies outside it. So the result holds
for any window. Floats choose the window, a tilt and where a sum starts, which decides only how
tight it is. Everything else is in balls at the working precision.
"""

import math
from collections.abc import Sequence
from operator import mul

from flint import arb, ctx, fmpz_poly

from analytic.forms.places import Rising
from analytic.systems.line.scaled_law import ScaledLaw

#: The chance of a move of each length. Except in `expectations`, the first and last are positive.
Law = Sequence[arb]
#: Every number from 0 to 1.
_UNIT = arb(0.5, 0.5)


def expectations(n: int, chances: Law, rule: Rising, shifts: int) -> list[arb]:
    """The mean of rule(place + k) after n moves, for each k below `shifts`.

    It is tight where the walk ends before the rule's centre on average.
    """
    possible = [length for length, chance in enumerate(chances) if not chance.is_zero()]
    chances, start = chances[possible[0] : possible[-1] + 1], n * possible[0]
    centre, (factor, growth) = rule.centre(), rule.ceiling(start) or (arb(1), None)
    places = window(n, chances, centre - start, growth, shifts)
    first, after = start + places[0], beyond(n, chances, places[-1])
    if growth is None:
        # The rule never falls, so before the window it is at most its last value there.
        full = centre
        outside = [after + rule.chance(first + shifts - 2) if first > start else after] * shifts
    else:
        # The rule is at most 1, and at most its ceiling, which tilts the walk.
        full = centre + 0.7 * ctx.prec / max(float(growth.log()), 1e-300)
        weights, factors = tilted(chances, growth), (factor * growth**k for k in range(shifts))
        early, late = before(n, weights, places[0]), beyond(n, weights, places[-1])
        outside = [each * early + after.min((each * late).upper()) for each in factors]
    if len(chances) <= 3:
        law = masses(n, chances, places[0], places[-1])
    else:
        z = tilt(n, chances, centre - start).max(arb(1))
        law = _squared(n, chances, places, (z if growth is None else z.min(growth)).mid())
    inside = _sums(rule, law, first, shifts, full)
    return [value + _UNIT * rest for value, rest in zip(inside, outside, strict=True)]


def _sums(rule: Rising, law: list[arb], first: int, shifts: int, full: float) -> list[arb]:
    """The sum of law[i]·rule(first + i + k), for each k below `shifts`.

    One ball serves for the rule at all places after `full`, where it should be nearly 1.
    """
    high = max(0, math.ceil(min(full - first + 1, len(law))))
    low = min(high, max(0, rule.varying(first + high + shifts).start - first - shifts + 1))
    chances = rule.balls(range(first + low, first + high + shifts))
    head, tail = law[low:high], sum(law[high:], arb(0)) * chances[high - low].union(arb(1))
    return [sum(map(mul, head, chances[k:]), tail) for k in range(shifts)]


def window(n: int, chances: Law, centre: float, growth: arb | None, margin: int) -> range:
    """The places that matter to a rule that is about 1 after `centre`, and before it falls by a
    factor of `growth` a place, or at once if that is None."""
    last = n * (len(chances) - 1)
    if last <= 4 * margin + 8:
        return range(last + 1)
    z = tilt(n, chances, centre)
    z = z if z > 1 else arb(1)
    rate_after, rate_before = float(z.log()), math.inf
    if growth is not None:
        rate_before = float((growth / z).log())
        if rate_before <= 0:
            z, rate_after = growth, 0.0
    weights = tilted(chances, z)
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
    high = min(last, int(peak + right) + margin + 2)
    return range(max(0, min(last, int(low) - margin)), high + 1)


def _squared(n: int, chances: Law, places: range, z: arb) -> list[arb]:
    """The chance of each of these places, for moves of any length.

    Tilted by z and divided by their sum Z, the chances are again a law. A place p then has
    z^p/Z^n times its true chance. So the places near the peak keep their digits, however unlikely.
    """
    weights, bits = tilted(chances, z), ctx.prec + 32
    total, unit = sum(weights, arb(0)), arb((1, -bits))
    floors = [(weight / total / unit).lower().floor().unique_fmpz() or 0 for weight in weights]
    law = ScaledLaw(0, fmpz_poly([max(floor, 0) for floor in floors]), bits).repeated(n)
    lack, factor, found = law.lack * _UNIT, total**n / z ** places[0] * unit, []
    for place in places:
        mass = law.masses[place - law.start] if place >= law.start else 0
        found.append((lack + mass) * factor)
        factor /= z
    return found


def masses(n: int, chances: Law, low: int, high: int) -> list[arb]:
    """The chance of each place from `low` to `high`, all within reach, for moves of up to 2."""
    if len(chances) == 1:
        return [chances[0] ** n]
    if len(chances) == 2:
        stay, move = chances
        mass, odds = _multinomial(chances, (n - low, low)), move / stay
        found = [mass]
        for place in range(low + 1, high + 1):
            mass = mass * odds * (n - place + 1) / place
            found.append(mass)
        return found
    # Exchanging the numbers of double moves and stays reflects a place in the middle, n.
    is_flipped = high - n > n - low
    if is_flipped:
        chances, low, high = chances[::-1], 2 * n - high, 2 * n - low
    found = _up_to_the_middle(n, chances, low, min(high, n))
    odds, factor = chances[2] / chances[0], arb(1)
    for distance in range(1, high - n + 1):
        factor *= odds
        found.append(found[n - distance - low] * factor)
    return found[::-1] if is_flipped else found


def _up_to_the_middle(n: int, chances: Law, low: int, high: int) -> list[arb]:
    """Differentiating (q0 + q1·z + q2·z²)^n gives, for its coefficients,

        q0·(j + 1)·p[j + 1] = q1·(n - j)·p[j] + q2·(2n - j + 1)·p[j - 1].

    Up to j = n no term is negative, so the balls stay tight.
    """
    one, two = chances[1] / chances[0], chances[2] / chances[0]
    before = _single_mass(n, chances, low - 1) if low else arb(0)
    mass = _single_mass(n, chances, low)
    found = [mass]
    for j in range(low, high):
        before, mass = mass, (one * (n - j) * mass + two * (2 * n - j + 1) * before) / (j + 1)
        found.append(mass)
    return found


def _single_mass(n: int, chances: Law, place: int) -> arb:
    """A sum over the number k of double moves, outward from its largest term, for place <= n."""
    if chances[1].is_zero():
        doubles = place // 2
        return arb(0) if place % 2 else _multinomial(chances[::2], (n - doubles, doubles))
    weight, most, spare = chances[0] * chances[2] / (chances[1] * chances[1]), place // 2, n - place

    # Term k + 1 over term k is weight·ups(k)/downs(k), which falls as k grows.
    guide, peak, above = float(weight), 0, most
    while peak < above:
        k = (peak + above) // 2
        is_rising = guide * (place - 2 * k) * (place - 2 * k - 1) > (k + 1) * (spare + k + 1)
        peak, above = (k + 1, above) if is_rising else (peak, k)
    total, negligible = arb(1), arb((1, -ctx.prec))
    for ks, scale in ((range(peak, most), weight), (range(peak - 1, -1, -1), 1 / weight)):
        term, upward = arb(1), ks.step > 0
        for done, k in enumerate(ks, 1):
            ups, downs = (place - 2 * k) * (place - 2 * k - 1), (k + 1) * (spare + k + 1)
            factor = scale * ups / downs if upward else scale * downs / ups
            term *= factor
            total += term
            if not done % 4 and term < negligible and factor < 1:
                # The terms that are left are smaller still.
                total += term * (len(ks) - done) * _UNIT
                break
    return total * _multinomial(chances, (spare + peak, place - 2 * peak, peak))


def _multinomial(chances: Law, counts: Sequence[int]) -> arb:
    mass = arb.fac_ui(sum(counts))
    for chance, count in zip(chances, counts, strict=True):
        if count:
            mass = mass * chance**count / arb.fac_ui(count)
    return mass


def tilt(n: int, weights: Law, place: float) -> arb:
    """About the z at which moves weighted by z^length end at `place` on average."""
    span = len(weights) - 1
    mean = arb(min(max(place, 0.25), n * span - 0.25) / n)
    if span == 1:
        return (mean * weights[0] / ((1 - mean) * weights[1])).mid()
    if span > 2:
        return _long_tilt(weights, float(mean))
    a, b, c = (2 - mean) * weights[2], (1 - mean) * weights[1], mean * weights[0]
    root = (b * b + 4 * a * c).sqrt()
    return (2 * c / (b + root) if b > 0 else (root - b) / (2 * a)).mid()


def _long_tilt(weights: Law, mean: float) -> arb:
    """The mean move rises with log z, which is found by bisection."""
    logs = {length: float(weight.log()) for length, weight in enumerate(weights) if weight > 0}
    log_z, step = 0.0, max(logs.values(), default=0) - min(logs.values(), default=0) + 32
    while logs and step > 1e-7:
        most, step = max(log + length * log_z for length, log in logs.items()), step / 2
        pull = sum((s - mean) * math.exp(log + s * log_z - most) for s, log in logs.items())
        log_z += step if pull < 0 else -step
    return arb(log_z).exp().mid()


def tilted(weights: Law, z: arb) -> list[arb]:
    return [weight * z**length if length else weight for length, weight in enumerate(weights)]


def beyond(n: int, weights: Law, place: int) -> arb:
    """An upper bound on the weight of all places after `place`.

    This is Chernoff's: for any z >= 1, it is at most (sum of weights[s]·z^s)^n / z^(place + 1).
    """
    if place >= n * (len(weights) - 1):
        return arb(0)
    z = tilt(n, weights, place + 1)
    z = z if z > 1 else arb(1)
    return (sum(tilted(weights, z), arb(0)) ** n / z ** (place + 1)).upper()


def before(n: int, weights: Law, place: int) -> arb:
    """The same for all places before `place`."""
    return beyond(n, weights[::-1], n * (len(weights) - 1) - place)
