"""Exact stationary laws against SymPy, large populations, and the memory of a large table."""

import random
import tempfile
from fractions import Fraction
from pathlib import Path

from timing import ratio, seconds, table, within

import analytic as an

LIMIT = 60


def random_matrix(states, density):
    """An irreducible chain with small fractions."""
    rng, rows = random.Random(states), []
    for state in range(states):
        weights = [rng.randint(1, 9) * (rng.random() < density) for _ in range(states)]
        weights[(state + 1) % states] += 1
        rows.append([Fraction(weight, sum(weights)) for weight in weights])
    return rows


def language_rows(parameters, sentences):
    """Each sentence needs one to four parameters to have given values."""
    rng = random.Random(parameters)
    for sentence in range(sentences):
        needed = {p: rng.choice("01") for p in rng.sample(range(parameters), rng.randint(1, 4))}
        for grammar in range(2**parameters):
            bits = f"{grammar:0{parameters}b}"
            # A few exceptions make nearly every sentence a type of its own.
            if all(bits[p] == value for p, value in needed.items()) != (rng.random() < 0.02):
                yield f"g{bits}", f"s{sentence}", bits


def ours(rows):
    return list(an.MarkovChain(rows).stationary[0])


def sympys(rows):
    from sympy import Matrix
    from sympy.stats import DiscreteMarkovChain

    chain = DiscreteMarkovChain("X", trans_probs=Matrix(rows))
    return [Fraction(share.p, share.q) for share in chain.stationary_distribution()]


def stationary_laws(states=64):
    model = an.Triggers(language_rows(states.bit_length() - 1, 60))
    for name, rows in (
        ("dense", random_matrix(states, 1)),
        ("sparse", random_matrix(states, 0.1)),
        ("a trigger learner's", an.learner_chain(model, "uniform").matrix),
    ):
        mine, peer = within(LIMIT, ours, rows), within(LIMIT, sympys, rows, budget=2)
        assert peer.result in (None, mine.result)
        times = seconds(mine.seconds), seconds(peer.seconds, LIMIT)
        yield f"{name}, {states} states", *times, ratio(peer.seconds, mine.seconds, LIMIT)


def float_orbit(path):
    import numpy as np

    import numeric as nm

    model = an.Triggers(path, K=128)
    start = np.full(len(model.grammars), 1 / len(model.grammars))
    assert abs(nm.orbit(model, start, 30)[-1].sum() - 1) < 1e-9
    return len(model.grammars), model.emissions.types


def population_law(size):
    return float(sum(map(float, _population(size).stationary[0])))


def population_eigenvalue(size):
    return str(_population(size).second_eigenvalue)


def _population(size):
    return an.population_chain(an.Bayes(prior="0.6", noise="0.05", K=3), size)


def large_models(parameters=8, sentences=5_000, size=1_000):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "languages.csv")
        rows = (",".join(row) for row in language_rows(parameters, sentences))
        path.write_text("\n".join(["grammar,sentence,parameters", *rows]))
        run = within(3 * LIMIT, float_orbit, path, budget=0)
    grammars, types = run.result
    work = f"{grammars} grammars and {sentences:,} sentences ({types:,} types)"
    runs = {f"Triggers in floats, {work}: reading, and 30 generations at K = 128": run}
    law = within(3 * LIMIT, population_law, size, budget=0)
    assert abs(law.result - 1) < 1e-12
    runs[f"Stationary law of {size:,} Bayesian speakers, 30 digits"] = law
    runs["Its second eigenvalue"] = within(3 * LIMIT, population_eigenvalue, size, budget=0)
    return [(name, seconds(r.seconds), f"{r.peak_megabytes:.0f}") for name, r in runs.items()]


if __name__ == "__main__":
    table(["Exact stationary law", "langdyn (s)", "SymPy (s)", "Speed"], stationary_laws())
    table(["Work", "Seconds", "Peak MB"], large_models())
