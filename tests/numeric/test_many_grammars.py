"""The verbs on more than two grammars, and on count learners of two."""

import numpy as np
import pytest

import analytic as an
import numeric as nm

MODEL = an.Regularity(meanings=2, classes=2, concentration=1, noise=0.05, K=4)
START = [0.4, 0.3, 0.2, 0.1]


def test_shares_have_a_last_axis_of_grammars():
    exact = [[float(share) for share in state] for state in an.orbit(MODEL, START, 2)]
    assert nm.orbit(MODEL, START, 2) == pytest.approx(np.array(exact))
    assert nm.step(MODEL, exact[:2], noise=[[0.1], [0.05]])[1] == pytest.approx(np.array(exact[1:]))
    assert nm.step(MODEL, MODEL.grammars[1]) == pytest.approx(nm.step(MODEL, [0, 1, 0, 0]))
    assert nm.slope(MODEL, "uniform").shape == (4, 4)
    swept = nm.sweep(MODEL, {"K": [2, 4], "noise": [0.05, 2]}, START, 2)
    assert swept.shape == (2, 2, 4) and swept.ok.tolist() == [[True, False]] * 2
    assert swept[1, 0] == pytest.approx(exact[2])


@pytest.mark.parametrize("start", [[0.5, 0.5], [0.5, 0.5, 0.5, 0.5], [2, -1, 0, 0], 0.5])
def test_what_is_no_state_is_refused(start):
    with pytest.raises(nm.InputError, match="shares"):
        nm.step(MODEL, start)


@pytest.mark.slow
def test_limits_fixed_points_and_basins_are_one_story():
    model = MODEL.subs(K=8)
    found, basins = nm.fixed_points(model), nm.basins(model, model.grammars)
    assert nm.step(model, found.values) == pytest.approx(found.values)
    assert basins.values == pytest.approx(nm.orbit(model, model.grammars, 3000)[-1], abs=1e-9)
    for attractor in basins.attractors:
        assert np.abs(found.values[found.stable] - attractor).max(axis=1).min() < 1e-9
    assert nm.sweep(MODEL, {"K": [1, 8]}).values[1] == pytest.approx(found.values)


def test_a_K_that_is_too_large_is_marked():
    model = an.Regularity(meanings=3, classes=3, concentration=1, noise=0.05)
    assert nm.sweep(model, {"K": [2, 5000]}, "uniform", 1).counts() == {"ok": 1, "invalid": 1}


@pytest.mark.parametrize("agents", [False, True])
@pytest.mark.parametrize("model", [MODEL.subs(teachers=2), an.GibsonWexler(K=6)], ids=str)
def test_a_large_population_follows_the_map(model, agents):
    runs = nm.simulate(model, model.grammars[0], 2, size=50_000, seed=1, agents=agents)
    assert runs[0] == pytest.approx(nm.orbit(model, model.grammars[0], 2), abs=0.012)


def test_a_count_learner_of_two_grammars_takes_a_single_share():
    model = an.Regularity(meanings=1, classes=2, concentration=1, noise=0.05, K=3)
    bayes = an.Bayes(prior=0.5, noise=0.05, K=3)
    assert nm.fixed_points(model).values == pytest.approx(
        [float(p) for p in an.fixed_points(bayes)]
    )
    emissions = [["0.6", "0.3", "0.1"], ["0.1", "0.2", "0.7"]]
    rule = an.CountLearner(lambda n: [1, 0] if n[0] * (1 + n[1]) > n[2] else [0, 1])
    check = an.crosscheck(an.Model(emissions, rule, K=5), agents=5000)
    assert check.passed and not check.unresolved


@pytest.mark.parametrize("model", [MODEL, an.GibsonWexler(K=3)], ids=str)
def test_crosscheck_with_real_agents(model):
    check = an.crosscheck(model, agents=3000)
    assert check.passed, check
    assert {"map", "agents"} <= {comparison.quantity for comparison in check.comparisons}
