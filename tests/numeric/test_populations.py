import numpy as np
import pytest
from scipy.stats import chisquare

import analytic as an
import numeric as nm
from numeric import populations
from tests.float_cases import hesitant

BAYES = an.Bayes(prior=0.6, noise=0.2, K=4)


@pytest.mark.parametrize("agents", [False, True])
@pytest.mark.parametrize(
    ("model", "size"),
    [(BAYES, 1), (BAYES.subs(teachers=2), 6), (an.TLA(a=0.5, b=0.6, K=3), 6), (hesitant(K=3), 4)],
    ids=str,
)
def test_populations_follow_the_exact_chain(model, size, agents):
    runs = nm.simulate(model, 1, 3, size=size, replicates=20_000, seed=1, agents=agents)
    law = np.array([float(p) for p in an.population_chain(model, size=size).power(3)[size]])
    counts = np.bincount(runs.speakers[:, -1], minlength=size + 1)
    assert chisquare(counts, law * counts.sum()).pvalue > 1e-3


@pytest.mark.parametrize("agents", [False, True])
def test_fixation_is_as_likely_as_the_chain_says(agents):
    model = an.Cue(p=1, threshold="2/3", K=3)
    ends = nm.simulate(model, 0.4, 60, size=10, replicates=4000, seed=2, agents=agents)[:, -1]
    assert set(ends) == {0, 1}
    assert ends.mean() == pytest.approx(
        float(an.population_chain(model, size=10).fixation[4]), abs=0.025
    )


@pytest.mark.parametrize("agents", [False, True])
@pytest.mark.parametrize(("size", "replicates"), [(3000, 1), (3, 200)])
def test_a_seed_gives_one_result_with_any_number_of_workers(monkeypatch, agents, size, replicates):
    for name, small in (("_BATCH", 200), ("_STREAM", 1000), ("_SIDE_BY_SIDE", 16)):
        monkeypatch.setattr(populations, name, small)

    def run(**options):
        return nm.simulate(
            BAYES, 0.5, 4, size=size, replicates=replicates, agents=agents, **options
        )

    first = run(workers=1)
    assert (run(seed=first.seed, workers=3) == first).all()
    assert (run(seed=first.seed + 1) != first).any()


def test_a_start_between_counts_is_rounded_without_bias():
    founders = nm.simulate(BAYES, 0.3, 0, size=1, replicates=10_000, seed=3)[:, 0]
    assert set(founders) == {0, 1} and founders.mean() == pytest.approx(0.3, abs=0.02)
    assert (nm.simulate(BAYES, 0.29, 0, size=100, replicates=100).speakers == 29).all()


@pytest.mark.parametrize("agents", [False, True])
def test_a_large_population_follows_the_orbit_of_its_schedule(agents):
    schedule = {"noise": [0.4, 0.01, 0.1], "K": [1, 5, 3]}
    runs = nm.simulate(BAYES, 0.1, size=100_000, schedule=schedule, seed=4, agents=agents)
    assert runs[0] == pytest.approx(
        [float(x) for x in an.orbit(BAYES, 0.1, schedule=schedule)], abs=0.01
    )


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (BAYES, {"size": 0}, "size=0"),
        (BAYES, {"size": 2.5}, "size=2.5"),
        (BAYES, {"size": 5, "seed": -1}, "seed=-1"),
        (BAYES, {"size": 10**12, "agents": True}, "past the limits"),
        (BAYES, {"size": 5, "replicates": 10**8}, "past the limit"),
        (BAYES.subs(K="inf"), {"size": 5, "agents": True}, "finite K"),
        (an.Map("x/2"), {"size": 5, "agents": True}, "need a learner"),
    ],
)
def test_refusals(model, options, message):
    with pytest.raises(nm.LangdynError, match=message):
        nm.simulate(model, 0.5, **options)
