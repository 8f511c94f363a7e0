"""Orbits of 10,000 communities on sparse networks, on one core, beside a SciPy sparse loop.

Both sides start from their own description of the network, and keep every generation. A turnover
of 1/20 keeps the orbits moving to the end, so that we cannot stop early. Set-up, from an array of
pairs to the first step, is timed apart.

`python benchmarks/networks.py`
"""

import math
import tracemalloc
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import betainc, expit
from timing import best_of, ratio, seconds, table

import analytic as an
import numeric as nm

COUNT, GENERATIONS, MIXING, TURNOVER = 10_000, 300, 0.1, 0.05


def pairs_of(count, neighbours):
    """A ring, with random further links until a community has about so many neighbours."""
    ring = np.column_stack([np.arange(count), np.roll(np.arange(count), 1)])
    more = np.random.default_rng(0).integers(count, size=(count * (neighbours - 2) // 2, 2))
    pairs = np.sort(np.vstack([ring, more[more[:, 0] != more[:, 1]]]), axis=1)
    return np.unique(pairs, axis=0)


def ours_of(learner, pairs, fitness=None):
    model = an.Population(learner, network=pairs, mixing=MIXING, turnover=TURNOVER, fitness=fitness)
    nm.step(model, 0.5)
    return model


def contact_of(pairs):
    links = sparse.coo_array((np.ones(len(pairs)), pairs.T.astype(np.int32)), (COUNT, COUNT))
    links = (links + links.T).tocsr()
    scaled = sparse.diags_array(MIXING / links.sum(axis=1)) @ links
    return (scaled + (1 - MIXING) * sparse.eye_array(COUNT)).tocsr()


def bayes(K, prior=0.6, noise=0.05):
    """Horner's rule in place: in powers of x while those keep their digits, and else in odds."""
    k = np.arange(K + 1)
    chances = expit(math.log(prior / (1 - prior)) + (2 * k - K) * math.log((1 - noise) / noise))
    terms = chances * [float(math.comb(K, n)) for n in k]
    u = np.polynomial.Polynomial([noise, 1 - 2 * noise])
    powers = sum(term * u**n * (1 - u) ** (K - n) for n, term in enumerate(terms)).coef

    def horner(coefficients, x):
        total = np.full(len(x), coefficients[-1])
        for coefficient in coefficients[-2::-1]:
            total *= x
            total += coefficient
        return total

    def in_odds(x):
        rest = (1 - noise) - (1 - 2 * noise) * x
        return horner(terms, (1 - rest) / rest) * rest**K

    peer = in_odds if K > 10 else lambda x: horner(powers, x)
    return f"bayes, K = {K}", an.Bayes(prior=prior, noise=noise, K=K), peer


def cue():
    return "cue, K = 50", an.Cue(p=0.9, threshold="2/5", K=50), lambda x: betainc(20, 31, 0.9 * x)


def looped(contact, learn, start, weight):
    path = np.empty((GENERATIONS + 1, COUNT))
    path[0] = start
    for before, after in pairwise(path):
        taught = before / (weight + (1 - weight) * before) if weight else before
        np.multiply(learn(contact @ taught), TURNOVER, out=after)
        after += (1 - TURNOVER) * before
    return path


def orbits():
    start = np.random.default_rng(1).random(COUNT)
    for neighbours in (2, 10):
        pairs = pairs_of(COUNT, neighbours)
        contact = contact_of(pairs)
        plain = [(*each, None) for each in (bayes(5), bayes(20), bayes(50), cue())]
        for name, learner, learn, weight in (*plain, (*bayes(20), 1.25)):
            model = ours_of(learner, pairs, weight and [1, weight])
            name += f", fitness 1 and {weight}" * bool(weight)
            nm.orbit(model, start, GENERATIONS)
            ours = best_of(lambda m=model: nm.orbit(m, start, GENERATIONS), 0.3)
            peer = best_of(lambda c=contact, f=learn, w=weight: looped(c, f, start, w), 0.3)
            gap = f"{np.abs(ours.result - peer.result).max():.0e}"
            times = seconds(ours.seconds), seconds(peer.seconds)
            yield name, neighbours, *times, ratio(peer.seconds, ours.seconds), gap


def growth():
    learner = bayes(20)[1]
    for count in (COUNT // 4, COUNT, 4 * COUNT):
        pairs, start = pairs_of(count, 10), np.random.default_rng(1).random(count)
        set_up, model, _ = best_of(lambda p=pairs: ours_of(learner, p), 0.1)
        run = best_of(lambda m=model, x=start: nm.step(m, x), 0.1)
        tracemalloc.start()
        nm.step(model, start)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        yield f"{count:,}", f"{len(pairs):,}", *map(seconds, (set_up, run.seconds, megabytes))


if __name__ == "__main__":
    table(["Learner", "Neighbours", "Ours, s", "SciPy, s", "Ratio", "Largest gap"], orbits())
    table(["Communities", "Links", "Set-up, s", "One call of step, s", "Its memory, MB"], growth())
    pairs = pairs_of(COUNT, 10)
    set_up = best_of(lambda: contact_of(pairs), 0.1).seconds
    print(f"\nSciPy's set-up for {COUNT:,} communities takes {seconds(set_up)} s.")
