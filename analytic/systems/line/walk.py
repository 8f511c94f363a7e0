"""The sum of n independent moves of 0, 1 or 2 places: its masses, and bounds on its tails.

Everything is at the working precision. The chances of the first and last move must be positive.
"""

from __future__ import annotations

from collections.abc import Sequence

from flint import arb, ctx

Chances = Sequence[arb]


def masses(n: int, chances: Chances, low: int, high: int) -> list[arb]:
    """The chance of each place from `low` to `high`, all of them within reach."""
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
    found, odds, factor = (
        _up_to_the_middle(n, chances, low, min(high, n)),
        chances[2] / chances[0],
        arb(1),
    )
    for distance in range(1, high - n + 1):
        factor *= odds
        found.append(found[n - distance - low] * factor)
    return found[::-1] if is_flipped else found


def _up_to_the_middle(n: int, chances: Chances, low: int, high: int) -> list[arb]:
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


def _single_mass(n: int, chances: Chances, place: int) -> arb:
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
                total += term * (len(ks) - done) * arb(0.5, 0.5)
                break
    return total * _multinomial(chances, (spare + peak, place - 2 * peak, peak))


def _multinomial(chances: Chances, counts: Sequence[int]) -> arb:
    mass = arb.fac_ui(sum(counts))
    for chance, count in zip(chances, counts, strict=True):
        if count:
            mass = mass * chance**count / arb.fac_ui(count)
    return mass


def tilt(n: int, weights: Chances, place: float) -> arb:
    """About the z at which moves weighted by z^length end at `place` on average. Only a guide."""
    span = len(weights) - 1
    mean = arb(min(max(place, 0.25), n * span - 0.25) / n)
    if span == 1:
        return (mean * weights[0] / ((1 - mean) * weights[1])).mid()
    a, b, c = (2 - mean) * weights[2], (1 - mean) * weights[1], mean * weights[0]
    root = (b * b + 4 * a * c).sqrt()
    return (2 * c / (b + root) if b > 0 else (root - b) / (2 * a)).mid()


def tilted(weights: Chances, z: arb) -> list[arb]:
    return [weight * z**length if length else weight for length, weight in enumerate(weights)]


def beyond(n: int, weights: Chances, place: int) -> arb:
    """An upper bound on the weight of all places after `place`.

    This is Chernoff's: for any z >= 1, it is at most (sum of weights[s]·z^s)^n / z^(place + 1).
    """
    if place >= n * (len(weights) - 1):
        return arb(0)
    z = tilt(n, weights, place + 1)
    z = z if z > 1 else arb(1)
    return (sum(tilted(weights, z), arb(0)) ** n / z ** (place + 1)).upper()


def before(n: int, weights: Chances, place: int) -> arb:
    """The same for all places before `place`."""
    return beyond(n, weights[::-1], n * (len(weights) - 1) - place)
