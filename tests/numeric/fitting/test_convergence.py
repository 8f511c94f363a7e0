"""Fits along curved valleys, at the limit of work, and to counts that a model makes impossible."""

import pickle

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import binom, chi2

import analytic as an
import numeric as nm
from numeric.fitting import descent, estimates, likelihood, paths, profiles

RISE = [21, 42, 47, 63, 88, 130, 155, 172, 191, 193, 191, 192]
SHARP = an.Cue(K="inf", threshold="3/5")


def fitted(model, counts, total=200, generation=25):
    data = nm.Counts.of(25 * np.arange(len(counts)), counts, total)
    return nm.fit(model, data, generation=generation)


def bayes_deviance(counts, noise, prior, start):
    """All three are given as log-odds."""
    heard, shares, counts = np.arange(8), [expit(start)], np.array(counts)
    posterior = expit(prior - (2 * heard - 7) * noise)
    of_one, of_other = (binom.pmf(heard, 7, expit(odds)) @ posterior for odds in (-noise, noise))
    for _ in counts[1:]:
        shares.append(shares[-1] * of_one + (1 - shares[-1]) * of_other)
    return 2 * (binom.logpmf(counts, 200, counts / 200) - binom.logpmf(counts, 200, shares)).sum()


def test_an_interval_is_followed_past_a_parameter_that_has_next_to_no_effect():
    counts = [11, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0]
    fit = fitted(an.Bayes(K=7), counts)
    # At a noise of 1/2 the data say nothing, so every later share is the prior.
    assert fit.estimates["prior"].value == pytest.approx(2 / 2200, rel=1e-3)
    assert fit.deviance == pytest.approx(bayes_deviance(counts, 0, logit(2 / 2200), logit(0.055)))
    low = logit(fit.estimates["prior"].low)
    there = minimize(lambda x: bayes_deviance(counts, x[0], low, x[1]), [-0.1, -3]).fun
    assert there - fit.deviance == pytest.approx(chi2.ppf(0.95, 1), abs=1e-2)


def test_a_stiff_pin_leaves_no_singular_matrix():
    shares = nm.orbit(an.Bayes(K=7, noise=0.02, prior=0.7), 0.4, 11)
    fit = fitted(an.Bayes(K=7), np.random.default_rng(0).binomial(500, shares), 500)
    assert fit.estimates["prior"].low < 0.7 < fit.estimates["prior"].high


def test_a_descent_that_is_cut_short_goes_on(monkeypatch):
    expected = fitted(an.Bayes(K=7), RISE).deviance
    monkeypatch.setattr(descent, "_ROUNDS", 1)
    data = nm.Counts.of(25 * np.arange(12), RISE, 200)
    fit = nm.fit(an.Variational(beta=0.1), data, generation=25, compare=an.Bayes(K=7))
    found = {line.name: line.deviance for line in fit.comparison}
    assert found["bayes K=7"] == pytest.approx(expected, abs=1e-3)


def test_a_fit_past_its_limit_of_work_has_no_result(monkeypatch):
    monkeypatch.setattr(likelihood, "MAX_STEPS", 3)
    with pytest.raises(nm.LimitError, match="bayes K=7 did not converge"):
        fitted(an.Bayes(K=7), RISE)


@pytest.mark.parametrize("counts", [[100, 50], [100, 1, 1, 1], [0, 0, 10, 50]])
def test_counts_between_generations_may_be_impossible_too(counts):
    with pytest.raises(nm.InputError, match="loses a form"):
        fitted(SHARP, counts, generation=100)


def test_an_estimate_at_the_end_of_its_range_is_at_a_boundary():
    p = fitted(SHARP, [100, 200, 200, 200], generation=100).estimates["p"]
    assert (p.value, p.at_boundary) == (1, True)


SCATTERED = [21, 70, 30, 63, 120, 100, 175, 150, 191, 170, 198, 192]


def test_a_widened_interval_that_does_not_settle_is_refused(monkeypatch):
    model, levels = an.Variational(beta=0.1), []

    def hurried(problem, origins, quantities, level):
        levels.append(level)
        monkeypatch.setattr(profiles, "_TRIALS", 80 if level == levels[0] else 1)
        return profiles.reach(problem, origins, quantities, level)

    assert fitted(model, SCATTERED).estimates["alpha"].wide_high < 0.3
    monkeypatch.setattr(estimates, "reach", hurried)
    with pytest.raises(nm.LimitError, match="do not settle"):
        fitted(model, SCATTERED)
    assert levels[1] > levels[0]


def test_a_band_that_does_not_settle_is_refused(monkeypatch):
    fit = fitted(an.Variational(beta=0.1), SCATTERED)
    monkeypatch.setattr(profiles, "_TRIALS", 1)
    with pytest.raises(nm.LimitError, match="do not settle"):
        fit.curve([100, 200])


@pytest.mark.slow
def test_an_interval_follows_a_cut_that_another_parameter_moves():
    model, truth = an.Bayes(K=4, select="map", noise="0..1/2"), {"noise": 0.1, "prior": 0.7}
    fit = fitted(model, np.random.default_rng(0).binomial(200, nm.orbit(model, 0.1, 9, **truth)))
    # Two utterances of four are enough while the prior odds are under the evidence of two more.
    odds = (1 / fit.estimates["noise"].low - 1) ** 2
    assert logit(fit.estimates["prior"].high) == pytest.approx(np.log(odds), abs=5e-3)


@pytest.mark.slow
def test_an_interval_follows_a_jump_that_the_first_share_moves():
    found = fitted(an.Cue(K="inf"), [180, 200, 200]).estimates
    assert found["threshold"].high == pytest.approx(found["start"].high, abs=1e-3)


@pytest.mark.slow
def test_parameters_whose_every_value_fits_as_well_are_not_identified():
    assert fitted(an.Cue(K="inf"), [100, 0, 0]).unidentified == ("p", "threshold")


@pytest.mark.parametrize(
    ("model", "values"),
    [
        (an.Bayes(K=3), [[0.1, 1], [0.1, 0], [0, 0.5], [0, 1], [0.3, 0.6]]),
        (an.Variational(), [[0, 0.5], [0.5, 0], [1, 1], [0.2, 0.1]]),
        (an.TLA(K=7), [[0, 0], [1, 1], [1, 0], [0.3, 0.6]]),
        (an.Map("x + s*x*(1 - x)"), [[-1.5], [-1], [0.5], [1], [1.01]]),
    ],
    ids=str,
)
def test_compiled_orbits_are_those_of_the_kernels_at_the_ends_of_ranges(model, values):
    problem = likelihood.Likelihood(model, nm.Counts.of([0, 4], [1, 1], 2), 0, 1)
    values, pivots = np.array(values, float), np.tile([0, 2], (len(values), 1))
    given = pivots, np.full(pivots.shape, 0.3), np.full((*pivots.shape, 5), np.nan), 1e-7
    expected = paths.paths(problem.family(values), *given)
    paths.carry_on(expected)
    assert problem.code
    assert problem.followed(values, *given) == pytest.approx(expected, abs=1e-7, nan_ok=True)


@pytest.mark.parametrize("model", [an.Variational(beta=0.1), an.Map("x^s", s="0.1..1")], ids=str)
def test_a_fit_passes_between_processes(model):
    fit = fitted(model, RISE[:5])
    again = pickle.loads(pickle.dumps(fit))
    assert (again.model, again.comparison) == (fit.model, fit.comparison)
    assert again.curve(60) == fit.curve(60)
