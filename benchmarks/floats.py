"""Sweeps in floats, on one core, beside pynamicalsys and the best NumPy loops that we know.

`python benchmarks/floats.py [--quick]`
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numba
import numpy as np
from scipy.special import betainc, expit
from timing import best_of, ratio, seconds, table, within

import analytic as an
import numeric as nm

QUICK = "--quick" in sys.argv
K, GENERATIONS, BUDGET = 50, 200, 0.3 if QUICK else 2.0
STARTS = np.linspace(0, 1, 50)
VALUES = np.linspace(0, 1, 2000)
#: Bayes needs some noise.
NOISES = np.linspace(0.001, 0.499, 2000)
COMB = np.array([math.comb(K, k) for k in range(K + 1)], float)
#: The peers' arrays then stay in the cache.
BLOCK = 250


def iterated(make_step, values):
    result = np.empty((len(values), len(STARTS)))
    for first in range(0, len(values), BLOCK):
        column = values[first : first + BLOCK, None]
        step, x = make_step(column), np.tile(STARTS, (len(column), 1))
        for _ in range(GENERATIONS):
            x = step(x)
        result[first : first + BLOCK] = x
    return result


def cue_step(p):
    return lambda x: betainc(30, K - 29, p * x)


def tla_step(b, a=1 / 3, K=K):
    def step(x):
        up, down = (1 - a) * x, (1 - b) * (1 - x)
        rate = np.maximum(up + down, 1e-300)
        memory = 1 - rate
        power = memory.copy()
        for bit in bin(K)[3:]:
            power *= power
            if bit == "1":
                power *= memory
        settled = up / rate
        return settled + (0.5 - settled) * power

    return step


def horner(coefficients, q):
    """A Bernstein sum whose coefficients hold their binomials, in two passes for each term."""
    rest = np.maximum(1 - q, 1e-6)
    odds, total = q / rest, np.zeros_like(q)
    for k in range(K, -1, -1):
        total *= odds
        total += coefficients[:, k, None]
    return np.minimum(total * (1 + odds) ** -K, 1)


def batch_step(b):
    # With k speakers of language 1: their unambiguous utterances against those of the others.
    k, i = np.arange(K + 1)[:, None], np.arange(K + 1)
    choose = np.array([[math.comb(n, m) for m in i] for n in i], float)
    ones = choose * (2 / 3) ** i * (1 / 3) ** np.maximum(k - i, 0)
    others = choose * (1 - b[:, :, None]) ** i * (b**i)[:, np.maximum(k - i, 0)]
    coefficients = (ones * others.cumsum(axis=2)[:, ::-1]).sum(axis=2) * COMB
    return lambda x: horner(coefficients, x)


def bayes_step(noise):
    logit = math.log(1.5) + (2 * np.arange(K + 1) - K) * np.log((1 - noise) / noise)
    coefficients = expit(logit) * COMB
    return lambda x: horner(coefficients, noise + (1 - 2 * noise) * x)


@numba.njit(fastmath=True)
def cue_map(u, parameters):
    q = parameters[0] * u[0]
    total, power = 0.0, 1.0
    for k in range(K, 29, -1):
        total = total * q + COMB[k] * power
        power *= 1 - q
    return np.array([total * q**30])


def with_pynamicalsys():
    from pynamicalsys import DiscreteDynamicalSystem

    system = DiscreteDynamicalSystem(mapping=cue_map, system_dimension=1, number_of_parameters=1)

    def ends(p):
        paths = system.trajectory(STARTS[:, None], GENERATIONS, parameters=np.array([p]))
        return paths.reshape(len(STARTS), GENERATIONS)[:, -1]

    return np.array([ends(p) for p in VALUES])


def race(title, ours, peer_name, peer):
    mine, theirs = (warm(work) for work in (ours, peer))
    # The peers round a share next to 1 up to 1, where it sticks even if 1 repels.
    assert np.abs(np.asarray(mine.result) - theirs.result)[..., :-1].max() < 1e-5, title
    return (
        title,
        peer_name,
        seconds(theirs.seconds),
        seconds(mine.seconds),
        ratio(theirs.seconds, mine.seconds),
    )


def warm(work):
    work()
    return best_of(work, BUDGET)


def sweeps():
    cases = [
        (an.Cue(threshold="3/5", K=K), "p", VALUES, cue_step),
        (an.TLA(a="1/3", K=K), "b", VALUES, tla_step),
        (an.Batch(a="1/3", K=K), "b", VALUES, batch_step),
        (an.Bayes(prior="3/5", K=K), "noise", NOISES, bayes_step),
        # The smaller K is, the later an orbit can leap.
        *((an.TLA(a=0.62, K=k), "b", VALUES, partial(tla_step, a=0.62, K=k)) for k in (8, 37, 400)),
    ]
    for model, name, values, make_step in cases:

        def ours(model=model, vary={name: values}):  # noqa: B006
            return nm.sweep(model, vary, STARTS, GENERATIONS, workers=1)

        yield race(model, ours, "NumPy", lambda f=make_step, v=values: iterated(f, v))
        if model.name == "cue":
            yield race(model, ours, "pynamicalsys", with_pynamicalsys)


def long_orbits():
    from pynamicalsys import DiscreteDynamicalSystem

    count = 10**5 if QUICK else 2 * 10**6
    cue = DiscreteDynamicalSystem(mapping=cue_map, system_dimension=1, number_of_parameters=1)
    logistic = DiscreteDynamicalSystem(model="logistic map")
    # A cycle never comes to rest, so every generation has to be computed.
    cases = [
        (an.Cue(p=0.9, threshold="3/5", K=K), cue, 0.9),
        (an.Map("r*x*(1 - x)", r=3.5), logistic, 3.5),
    ]
    for model, system, value in cases:
        yield race(
            f"{model}, {count:,} generations",
            lambda m=model: nm.orbit(m, 0.8, count)[1:],
            "pynamicalsys",
            lambda s=system, v=value: s.trajectory(np.array([0.8]), count, np.array([v])).ravel(),
        )


def grid_of_limits(name, side):
    axis = np.linspace(0, 1, side)
    model, vary, start = {
        "cue: p × start": (an.Cue(threshold="3/5", K=K), {"p": axis}, axis),
        "tla: a × b": (an.TLA(K=K), {"a": axis, "b": axis}, 0.3),
        "batch: a × b": (an.Batch(K=10), {"a": axis, "b": axis}, 0.3),
    }[name]
    nm.orbit(model, 0.3, 1000, **dict.fromkeys(vary, 0.5))
    begun = time.perf_counter()
    counts = nm.sweep(model, vary, start, workers=1).counts()
    return time.perf_counter() - begun, counts


def grids():
    for name in ("cue: p × start", "tla: a × b", "batch: a × b"):
        for side in (100, 200) if QUICK else (500, 1000):
            run = within(120, grid_of_limits, name, side, budget=0)
            elapsed, counts = run.result
            each = f"{1e6 * elapsed / side**2:.2f}"
            yield name, f"{side:,}²", seconds(elapsed), each, f"{run.peak_megabytes:.0f}", counts


def commands():
    """The first run compiles whatever kernels it needs, and the second reads them from a cache."""
    for model, name in (("cue threshold=3/5", "p"), ("batch a=1/3", "b")):
        line = f"sweep {model} K=50 --vary {name}=0..1:2000 --start 0..1:50 --generations 200"
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "analytic.cli", *line.split(), "-o", f"{folder}/a.npz"]
            cache = os.environ | {"NUMBA_CACHE_DIR": folder}
            run = partial(subprocess.run, command, check=True, env=cache)
            yield f"{model} K=50", *(seconds(best_of(run, 0).seconds) for _ in range(2))


if __name__ == "__main__":
    numba.set_num_threads(1)
    table(("limits", "grid", "seconds", "µs a point", "peak MB", "status"), grids())
    header = ("peer", "peer (s)", "ours (s)", "ratio")
    table(("2,000 values × 50 starts × 200 generations", *header), sweeps())
    table(("one orbit", *header), long_orbits())
    table(("a whole sweep as a command", "first run (s)", "later runs (s)"), commands())
