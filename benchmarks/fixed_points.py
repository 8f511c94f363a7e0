"""All fixed points to 50 digits, beside PARI's `polrootsreal` on a polynomial built with FLINT.

Run `python benchmarks/fixed_points.py`. Both sides go from the parameters to the digits.
"""

import math
import sys
from fractions import Fraction

from flint import fmpq, fmpq_poly, fmpz, fmpz_poly
from timing import ratio, seconds, table, within

import analytic as an

DIGITS = 50
LIMIT = 40
CASES = [
    ("TLA", {"a": "1/3", "b": "1/2"}),
    ("Batch", {"a": "1/3", "b": "1/2"}),
    ("Cue", {"p": "9/10", "threshold": "3/5"}),
    ("Bayes", {"prior": "3/5", "noise": "1/20"}),
]
UNTUNED = [
    ("TLA", {"a": "0.8137", "b": "0.79"}),
    ("Batch", {"a": "0.62", "b": "0.177", "ties": "0.3"}),
    ("Cue", {"p": "0.713", "threshold": "0.29"}),
    ("Bayes", {"prior": "0.27", "noise": "0.31", "select": "2"}),
    ("Bayes", {"prior": "0.83", "noise": "0.12", "select": "map"}),
]
X = fmpq_poly([0, 1])


def binomial_mean(chances, q):
    """The mean of chances[i] for i binomial with chance q(x), by one Taylor shift."""
    K = len(chances) - 1
    weighted = fmpq_poly([c * fmpz.bin_uiui(K, i) for i, c in enumerate(chances)][::-1])
    shifted = weighted.numer()(fmpz_poly([-1, 1])).coeffs()
    return (
        fmpq_poly(fmpz_poly(shifted[::-1]).left_shift(K + 1 - len(shifted)))(q) / weighted.denom()
    )


def tla(K, a, b):
    A, B = (1 - X) * (1 - b), X * (1 - a)
    return (B + (A - B) / 2 * (1 - A - B) ** K) // (A + B)


def batch(K, a, b, ties=1):
    """The chance of a majority among m unambiguous utterances follows from that among m - 1."""
    scale = a.q * b.q
    one, two = ((p * scale).numer() for p in (X * (1 - a), (1 - X) * (1 - b)))
    ties, clear, both = fmpq(ties), one + two, one * two
    ambiguous, wins, level, total = scale - clear, fmpz_poly(), fmpz_poly([1]), fmpz_poly([ties.p])
    for m in range(1, K + 1):
        if m % 2:
            wins = wins * clear + one * level
            chosen = wins * ties.q
        else:
            half = level * both * (2 * (m - 1)) / (m // 2) / 2
            wins, level = wins * clear - half, 2 * half
            chosen = wins * ties.q + level * ties.p
        total = total * ambiguous + chosen * fmpz.bin_uiui(K, m)
    return fmpq_poly(total) / (ties.q * scale**K)


def cue(K, p, threshold):
    return binomial_mean([fmpq(int(i >= K * threshold)) for i in range(K + 1)], p * X)


def bayes(K, prior, noise, select=1):
    odds = [prior / (1 - prior) * ((1 - noise) / noise) ** (2 * i - K) for i in range(K + 1)]
    if select == "map":
        chances = [fmpq(1, 2) if o == 1 else fmpq(int(o > 1)) for o in odds]
    else:
        chances = [1 - 1 / (1 + o ** int(select)) for o in odds]
    return binomial_mean(chances, noise + (1 - 2 * noise) * X)


def with_pari(name, settings, K):
    from cypari import pari

    if pari.stacksize() < 1 << 31:
        pari.allocatemem(1 << 31, 1 << 33, silent=True)
    values = {
        key: value if key == "select" else fmpq(*Fraction(value).as_integer_ratio())
        for key, value in settings.items()
    }
    excess = (globals()[name.lower()](K, **values) - X).numer()
    polynomial = pari.Polrev([int(c) for c in excess.coeffs()])
    roots = polynomial.polrootsreal([0, 1], precision=math.ceil(DIGITS * math.log2(10)))
    return [float(root) for root in roots]


def with_langdyn(name, settings, K):
    points = an.fixed_points(getattr(an, name)(K=K, **settings), digits=DIGITS)
    assert points.complete
    return [float(point.value.decimal()) for point in points]


def label(name, settings):
    return " ".join([name.lower(), *(f"{key}={value}" for key, value in settings.items())])


def beside_pari(cases, sizes):
    for case in cases:
        peer = None
        for K in sizes:
            ours = within(LIMIT, with_langdyn, *case, K, budget=0.5)
            if peer is None or math.isfinite(peer.seconds):
                peer = within(LIMIT, with_pari, *case, K, budget=0.5)
            if peer.result is not None:
                assert all(
                    abs(a - b) < 1e-12 for a, b in zip(ours.result, peer.result, strict=True)
                )
            times = seconds(ours.seconds), seconds(peer.seconds, LIMIT)
            yield label(*case), K, *times, ratio(peer.seconds, ours.seconds, LIMIT)


def growth(cases):
    for case in cases:
        runs = [within(600, with_langdyn, *case, K, budget=0.5) for K in (10**4, 10**6, 10**7)]
        times = [seconds(run.seconds) for run in runs]
        yield (
            label(*case),
            *times,
            ratio(runs[1].seconds, runs[0].seconds),
            f"{runs[1].peak_megabytes:.0f}",
        )


if __name__ == "__main__":
    sizes = [int(word) for word in sys.argv[1:]] or [100, 300, 1000, 3000]
    table(["model", "K", "langdyn (s)", "PARI (s)", "ratio"], beside_pari(CASES, sizes))
    table(
        ["model, not tuned to", "K", "langdyn (s)", "PARI (s)", "ratio"],
        beside_pari(UNTUNED, sizes[:3]),
    )
    header = ["model", "K = 10^4 (s)", "10^6 (s)", "10^7 (s)", "10^6 over 10^4", "MB at 10^6"]
    table(header, growth(CASES + UNTUNED))
