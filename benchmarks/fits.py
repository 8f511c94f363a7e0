"""Fits with profile intervals beside SciPy and iminuit, one small orbit, and coverage.

`python benchmarks/fits.py [--coverage]`. Coverage takes about a minute.
"""

import math
import pickle
import sys
from functools import partial

import numpy as np
from iminuit import Minuit
from scipy.optimize import brentq, minimize
from scipy.special import betainc, expit, xlogy
from timing import best_of, ratio, seconds, table

import analytic as an
import numeric as nm

YEARS, TOTAL, RISE = 1000 + 25 * np.arange(15), 200, 3.841459
FALL = [198, 179, 176, 136, 111, 33, 0, 0, 0, 0, 0, 0, 0, 0, 0]
LINGER = [146, 136, 147, 135, 140, 136, 138, 133, 126, 121, 109, 38, 0, 0, 0]
GROWTH = [4, 12, 9, 30, 39, 64, 69, 110, 133, 158, 177, 186, 188, 196, 197]
CUE, TLA = an.Cue(K=10, threshold="3/5"), an.TLA(K=10)
MAJORITIES = [
    (math.comb(10, i) * math.comb(10 - i, j), i, j)
    for i in range(11)
    for j in range(min(i, 10 - i) + 1)
]
INSIDE = (1e-6, 1 - 1e-6)


def cue(x, p):
    return betainc(6, 5, p * x)


def tla(x, a, b):
    up, down = (1 - a) * x, (1 - b) * (1 - x)
    return up / (up + down) + (0.5 - up / (up + down)) * (1 - up - down) ** 10


def batch(x, a, b):
    """Grammar 1 unless more sentences fit grammar 2 alone than fit grammar 1 alone."""
    one, two = (1 - a) * x, (1 - b) * (1 - x)
    both = 1 - one - two
    return sum(ways * one**i * two**j * both ** (10 - i - j) for ways, i, j in MAJORITIES)


def bayes(x, noise, prior):
    heard, odds = x * (1 - noise) + (1 - x) * noise, (1 - noise) / noise
    return sum(
        math.comb(7, k)
        * heard**k
        * (1 - heard) ** (7 - k)
        / (1 + (1 / prior - 1) * odds ** (7 - 2 * k))
        for k in range(8)
    )


def variational(x, alpha, beta):
    return alpha * x / (alpha * x + beta * (1 - x))


def sigmoid(x, s, c):
    return 1 / (1 + math.exp(-8 * s * (x - c)))


def conformist(x, D):
    return x + D * x * (1 - x) * (2 * x - 1)


def loop(image, x, *values, generations=14):
    path = [x]
    for _ in range(generations):
        path.append(x := image(x, *values))
    return path


def written_out(image, counts):
    """The deviance as a user would write it, of the parameters and then the first share."""
    some, others = np.array(counts), TOTAL - np.array(counts)
    best = (xlogy(some, some / TOTAL) + xlogy(others, others / TOTAL)).sum()

    def deviance(unknowns):
        shares = np.clip(loop(image, unknowns[-1], *unknowns[:-1]), 1e-300, 1 - 1e-16)
        return 2 * (best - some @ np.log(shares) - others @ np.log1p(-shares))

    return deviance


def by_scipy(deviance, size):
    """Ten seeded starts, and each end of each interval by a root search on the profile."""
    starts = np.random.default_rng(0).uniform(0.05, 0.95, (10, size))
    best = min((minimize(deviance, s, bounds=[INSIDE] * size) for s in starts), key=lambda r: r.fun)

    def end(index, limit):
        def rise(value):
            def pinned(rest):
                return deviance(np.insert(rest, index, value))

            found = minimize(pinned, np.delete(best.x, index), bounds=[INSIDE] * (size - 1))
            return found.fun - best.fun - RISE

        return limit if rise(limit) < 0 else brentq(rise, best.x[index], limit, xtol=1e-5)

    intervals = [[end(index, limit) for limit in INSIDE] for index in range(size)]
    return best.fun, intervals[0]


def by_iminuit(deviance, start):
    """MIGRAD from one good start, which the user must know, and MINOS for every unknown."""
    minuit = Minuit(deviance, start)
    minuit.limits = INSIDE
    minuit.migrad()
    try:
        errors = minuit.minos(cl=0.95).merrors[0]
    except RuntimeError:
        return minuit.fval, [math.nan] * 2
    return minuit.fval, [minuit.values[0] + side for side in (errors.lower, errors.upper)]


def by_us(model, counts):
    fit = nm.fit(model, nm.Counts.of(YEARS, counts, TOTAL), generation=25)
    return fit.deviance, next(iter(fit.estimates.values()))[1:3]


def fit_row(name, model, image, counts, start):
    deviance = written_out(image, counts)
    by_us(model, counts)
    # A model remembers what was worked out about it, so each run gets a copy that does not.
    copies = [pickle.loads(pickle.dumps(model)) for _ in range(40)]
    ours = min((best_of(partial(by_us, own, counts), 0) for own in copies), key=lambda r: r.seconds)
    peers = [
        best_of(lambda: by_scipy(deviance, len(start)), 0.7),
        best_of(lambda: by_iminuit(deviance, start), 0.3),
    ]
    cells = [
        "{}: {:.3f}, {:.4f} to {:.4f}".format(seconds(run.seconds), run.result[0], *run.result[1])
        for run in (ours, *peers)
    ]
    return name, *cells, *(ratio(run.seconds, ours.seconds) for run in peers)


def orbit_row(model, image, names):
    values = np.random.default_rng(0).uniform(0.2, 0.9, (200, len(names))).tolist()
    settings = [dict(zip(names, own, strict=True)) for own in values]
    ours = best_of(lambda: [nm.orbit(model, 0.7, 15, **own) for own in settings], 0.5)
    plain = best_of(lambda: [loop(image, 0.7, *own, generations=15) for own in values], 0.2)
    assert np.allclose(ours.result, plain.result, rtol=1e-9, atol=1e-15)
    times = (f"{run.seconds * 5:.3g}" for run in (ours, plain))
    return model, *times, f"{ours.seconds / plain.seconds:.0f}×"


def tokens_row(count):
    rng = np.random.default_rng(0)
    dates = rng.integers(1400, 1700, count)
    is_new = rng.random(count) < expit((dates - 1550) / 40)
    run = best_of(lambda: nm.fit(TLA, nm.Counts.of(dates, is_new, 1), generation=25), 0)
    return f"{count:,}", seconds(run.seconds)


def coverage_row(model, truth, image, values):
    rng, held = np.random.default_rng(0), dict.fromkeys(truth, 0)
    for counts in rng.binomial(TOTAL, loop(image, truth["start"], *values), (200, len(YEARS))):
        fit = nm.fit(model, nm.Counts.of(YEARS, counts, TOTAL), generation=25)
        for name, value in truth.items():
            held[name] += fit.estimates[name].low <= value <= fit.estimates[name].high
    return model, ", ".join(f"{name} {times / 2}%" for name, times in held.items())


if __name__ == "__main__":
    if "--coverage" in sys.argv:
        learners = [
            (CUE, {"p": 0.76, "start": 0.97}, cue, [0.76]),
            (TLA.subs(a=0.3), {"b": 0.6, "start": 0.03}, tla, [0.3, 0.6]),
            (
                an.Variational(beta=0.2),
                {"alpha": 0.34, "start": 0.03},
                lambda x, ratio: ratio * x / (ratio * x + 1 - x),
                [1.7],
            ),
        ]
        header = ["learner", "95% intervals that hold the truth, of 200"]
        table(header, (coverage_row(*learner) for learner in learners))
        sys.exit()
    cases = [
        ("cue", CUE, cue, FALL, [0.8, 0.95]),
        ("cue, lingering", CUE, cue, LINGER, [0.9, 0.72]),
        ("TLA", TLA, tla, GROWTH, [0.3, 0.6, 0.03]),
    ]
    header = ["seconds: deviance, first interval", "ours", "SciPy", "iminuit"]
    table([*header, "against SciPy", "against iminuit"], (fit_row(*case) for case in cases))
    rule = an.TallyLearner([1, 0], an.Table([0, "(1 - D)/3", "(2 + D)/3", 1]))
    orbits = [
        (TLA, tla, "ab"),
        (CUE, cue, "p"),
        (an.Batch(K=10), batch, "ab"),
        (an.Bayes(K=7), bayes, ["noise", "prior"]),
        (an.Variational(), variational, ["alpha", "beta"]),
        (an.Map("a*x/(a*x + b*(1 - x))"), variational, "ab"),
        (an.Map("1/(1 + exp(-8*s*(x - c)))"), sigmoid, "sc"),
        (an.Model([[1, 0], [0, 1]], rule, K=3, name="conformist"), conformist, "D"),
    ]
    table(["one orbit", "ours, ms", "a loop, ms", "cost"], (orbit_row(*own) for own in orbits))
    table(["tokens", "seconds"], map(tokens_row, (10**4, 10**5, 10**6)))
