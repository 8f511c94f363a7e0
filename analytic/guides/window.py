"""A guess at the places that carry an expectation. A poor guess costs accuracy, never rigour."""

import math

from flint import arb, ctx

from analytic.systems.line.walk import Chances, tilt, tilted


def window(n: int, chances: Chances, centre: float, growth: arb | None, margin: int) -> range:
    """The places that matter to a rule that is about 1 after `centre`, and before it falls by a
    factor of `growth` a place, or at once if that is None."""
    last = n * (len(chances) - 1)
    if last <= 4 * margin + 8:
        return range(last + 1)
    z = tilt(n, chances, centre)
    z = z if z > 1 else arb(1)
    rate_after, rate_before = _log(z), math.inf
    if growth is not None:
        rate_before = _log(growth / z)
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
    return range(
        max(0, min(last, int(low) - margin)), min(last, int(peak + right) + margin + 2) + 1
    )


def _log(ball: arb) -> float:
    return float(ball.log())
