"""Many grammars in floats: speed against a dense NumPy table, and memory.

python benchmarks/grammars.py [--quick]
"""

import csv
import itertools
import math
import sys
import tempfile

import numpy as np
from scipy.special import gammaln
from timing import best_of, ratio, seconds, table, within

import analytic as an
import numeric as nm

NOISE = 0.05
LIMIT = 120
WORDS = ("S", "Verb", "O1", "O2", "O3", "Aux", "Adv", "P", "Not", "Never")


def smith(size, K):
    return an.Regularity(meanings=size, classes=size, concentration=1, noise=NOISE, K=K)


def population(grammars):
    return np.random.default_rng(0).dirichlet(np.ones(grammars))


def dense_generation(size, K):
    """Smith's equation 8 as one product with a table of data sets × grammars, built once."""
    grammars = np.array(list(itertools.product(range(size), repeat=size)))
    is_own = (grammars[:, :, None] == np.arange(size)).reshape(len(grammars), -1)
    emissions = np.where(is_own, 1 - NOISE, NOISE / (size - 1)) / size
    log_prior = gammaln(is_own.reshape(-1, size, size).sum(axis=1) + 1).sum(axis=1)
    heard = np.array(list(itertools.combinations_with_replacement(range(size * size), K)))
    counts = np.stack([(heard == u).sum(axis=1) for u in range(size * size)], axis=1).astype(float)
    log_ways = gammaln(K + 1) - gammaln(counts + 1).sum(axis=1)
    posterior = counts @ np.log(emissions).T
    posterior += log_prior
    np.exp(posterior, out=posterior)
    posterior /= posterior.sum(axis=1, keepdims=True)
    return lambda shares: np.exp(log_ways + counts @ np.log(shares @ emissions)) @ posterior


def against_dense(size, K):
    """Both sides have their tables built before the clock starts."""
    shares, peer = population(size**size), dense_generation(size, K)
    (piece,) = smith(size, K).lower().pieces
    piece.kernel.step(piece.at, shares[None])
    ours = best_of(lambda: piece.kernel.step(piece.at, shares[None])[0])
    theirs = best_of(lambda: peer(shares))
    np.testing.assert_allclose(ours.result, theirs.result, rtol=1e-10)
    times = seconds(ours.seconds), seconds(theirs.seconds)
    return size**size, K, *times, ratio(theirs.seconds, ours.seconds)


def regularity_orbit(size, K):
    """A sampler's choices from two single grammars are in detailed balance under the prior."""
    model = smith(size, K)
    orbit = nm.orbit(model, population(size**size), 10)
    prior = np.array([float(model.number(weight)) for weight in model.learner.rule.prior])
    from_first, from_second = nm.step(model, np.eye(size**size)[:2])
    assert math.isclose(prior[0] * from_first[1], prior[1] * from_second[0], rel_tol=1e-10)
    return orbit[-1]


def triggers(parameters, sentences, single_value):
    """A sentence needs four parameters to have given values, with random exceptions."""
    rng, count = np.random.default_rng(0), 2**parameters
    bits = (np.arange(count)[:, None] >> np.arange(parameters)) & 1
    rows = []
    for sentence in range(sentences):
        needed = rng.choice(parameters, 4, replace=False)
        parses = (bits[:, needed] == rng.integers(2, size=4)).all(axis=1) | (
            rng.random(count) < 0.05
        )
        rows += [
            {"grammar": f"g{g}", "sentence": f"s{sentence}", "parameters": f"{g:0{parameters}b}"}
            for g in np.flatnonzero(parses)
        ]
    return an.Triggers(rows, K=128, single_value=single_value)


def triggers_orbit(parameters, sentences, single_value):
    return nm.orbit(triggers(parameters, sentences, single_value), population(2**parameters), 10)[
        -1
    ]


def write_colag(path, parameters=13, sentences=48_000, rows=2_000_000):
    """A table of CoLAG's shape: 3 in 8 of the settings are grammars, and a sentence needs some of
    the parameters to have given values, with random exceptions."""
    rng, codes = np.random.default_rng(0), np.arange(2**parameters)
    codes = codes[np.isin(codes & 7, (0, 1, 3))]
    languages = [[] for _ in codes]
    # A needed parameter about halves the grammars that parse a sentence.
    usual = math.log2(len(codes) * sentences / rows) + 1.4
    for sentence in range(sentences):
        count = int(np.clip(round(rng.normal(usual, 1.5)), 1, parameters))
        needed = (1 << rng.choice(parameters, count, replace=False)).sum()
        parsers = np.flatnonzero((codes ^ rng.choice(codes)) & needed == 0)
        words = " ".join(WORDS[int(digit)] for digit in f"{sentence:05}")
        for grammar in (parsers[0], *parsers[1:][rng.random(len(parsers) - 1) < 0.95]):
            languages[grammar].append(words)
    with open(path, "w", encoding="utf-8") as file:
        file.write("grammar,sentence,parameters\n")
        for code, language in zip(codes, languages, strict=True):
            file.writelines(f"g{code},{words},{code:0{parameters}b}\n" for words in language)


def reading(path):
    def peer():
        with open(path, encoding="utf-8", newline="") as file:
            return sum(1 for _ in csv.reader(file)) - 1

    theirs, ours = best_of(peer, 2), best_of(lambda: an.Triggers(path).emissions, 5)
    sizes = (f"{size:,}" for size in (len(ours.result), theirs.result, ours.result.types))
    cost = ratio(ours.seconds, theirs.seconds)
    return *sizes, seconds(theirs.seconds), seconds(ours.seconds), cost


def on_colag(path, verb):
    """Shares that sum to 1, from the middle grammar."""
    model = an.Triggers(path, K=128)
    middle = len(model.grammars) // 2
    start = 1.0 * (np.arange(len(model.grammars)) == middle)
    if verb == "chain":
        return nm.learner_chain(model, model.grammars[middle]).long_run
    if verb == "orbit":
        return nm.orbit(model, start, 30)[-1]
    return nm.sweep(model, {"K": [8, 32, 128]}, start, workers=1).values.mean(axis=0)


def colag(quick):
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/colag.csv"
        write_colag(path, *((8, 500, 5_000) if quick else ()))
        header = ["grammars", "rows", "types", "csv.reader (s)", "langdyn (s)", "cost"]
        table(header, [reading(path)])
        works = {
            "chain": "one learner's chain",
            "orbit": "30 generations at K = 128",
            "sweep": "limits at K = 8, 32 and 128",
        }
        rows = (memory(label, on_colag, path, verb) for verb, label in works.items())
        table(["on that table, reading included", "s", "peak MB"], rows)


def statuses(label, model, vary):
    """From equal shares, eight single grammars and eleven random states."""
    size = len(model.grammars)
    scattered = np.random.default_rng(0).dirichlet(np.ones(size), 11)
    starts = np.vstack([np.full(size, 1 / size), np.eye(size)[:8], scattered])
    counts = nm.sweep(model, vary, starts, progress=False).counts()
    return label, *(counts.get(name, 0) for name in ("ok", "cycle", "unsettled", "unresolved"))


def memory(label, work, *arguments):
    run = within(LIMIT, work, *arguments, budget=0)
    assert run.result is None or math.isclose(run.result.sum(), 1)
    return label, seconds(run.seconds, LIMIT), f"{run.peak_megabytes:,.0f}"


def main(quick):
    colag(quick)
    size, parameters, sentences = (3, 5, 200) if quick else (4, 8, 5_000)
    table(
        ["grammars", "K", "one generation, s", "dense NumPy table, s", "speed"],
        (against_dense(size, K) for K in (6, 8)),
    )
    label = f"triggers, {2**parameters} grammars, {sentences:,} sentences, K = 128"
    works = [
        (f"regularity, {size**size} grammars, K = 12", regularity_orbit, size, 12),
        (label, triggers_orbit, parameters, sentences, True),
        (f"{label}, single_value=false", triggers_orbit, parameters, sentences, False),
    ]
    table(["10 generations, set-up included", "s", "peak MB"], (memory(*work) for work in works))
    grids = [
        ("regularity, 27 grammars", smith(3, 6), {"K": [6, 8, 12], "noise": [0.01, NOISE, 0.2]}),
        ("triggers, 32 grammars", triggers(5, 200, True), {"K": [8, 32, 128]}),
        ("the same, single_value=false", triggers(5, 200, False), {"K": [8, 32, 128]}),
    ]
    table(["limits", "ok", "cycle", "unsettled", "unresolved"], (statuses(*g) for g in grids))


if __name__ == "__main__":
    main("--quick" in sys.argv)
