"""Fits against dense grids, logistic regression and likelihoods that are written out here."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq, minimize, minimize_scalar
from scipy.special import expit, logit, xlogy
from scipy.stats import binom, chi2
from scipy.stats import f as fisher

import analytic as an
import numeric as nm

YEARS = 1000 + 25 * np.arange(15)
RISE = chi2.ppf(0.95, 1)
FALL = [198, 179, 176, 136, 111, 33, 0, 0, 0, 0, 0, 0, 0, 0, 0]
LINGER = [146, 136, 147, 135, 140, 136, 138, 133, 126, 121, 109, 38, 0, 0, 0]
GROWTH = [4, 12, 9, 30, 39, 64, 69, 110, 133, 158, 177, 186, 188, 196, 197]
CUE = an.Cue(K=10, threshold="3/5")


def fitted(model, counts, total=200, **options):
    data = nm.Counts.of(YEARS[: len(counts)], counts, total)
    return nm.fit(model, data, generation=25, **options)


def deviance(counts, totals, shares):
    counts = np.asarray(counts)
    logs = binom.logpmf(counts, totals, counts / totals) - binom.logpmf(counts, totals, shares)
    return 2 * logs.sum(axis=-1)


def regression(design, counts, totals, offset=0):
    """Logistic regression by Newton's method: the coefficients and the fitted shares."""
    beta = np.linalg.lstsq(design, logit((counts + 0.5) / (totals + 1)) - offset)[0]
    for _ in range(30):
        p = expit(design @ beta + offset)
        beta += np.linalg.solve(
            design.T * totals * p * (1 - p) @ design, design.T @ (counts - totals * p)
        )
    return beta, p


@pytest.mark.parametrize(
    ("model", "counts", "name", "least", "expected"),
    [
        (CUE, FALL, "p", 7.5024, (0.75857, 0.75519, 0.76434)),
        (CUE, LINGER, "p", 10.2922, (0.89544, 0.88129, 0.91104)),
        (an.TLA(K=10, a="3/10"), GROWTH, "b", 13.2841, (0.59686, 0.5826, 0.61108)),
    ],
)
def test_the_optimum_and_interval_are_those_of_dense_grids(model, counts, name, least, expected):
    fit = fitted(model, counts)
    assert fit.deviance == pytest.approx(least, abs=1e-4)
    assert fit.estimates[name][:3] == pytest.approx(expected, abs=1.5e-5)
    assert not (fit.estimates[name].at_boundary or fit.unidentified or fit.overdispersed)
    shares = nm.orbit(fit.model, fit.starts[""], 14)
    assert deviance(counts, 200, shares) == pytest.approx(least, abs=1e-4)
    assert fit.aic == pytest.approx(4 - 2 * binom.logpmf(counts, 200, shares).sum())
    assert fit.curve(YEARS).share == pytest.approx(shares, abs=1e-7)


def test_the_answer_is_the_same_each_time():
    assert fitted(CUE, FALL).estimates == fitted(CUE, FALL).estimates


@pytest.mark.slow
def test_an_orbit_may_linger_for_longer_than_floats_could_follow_it_forwards():
    def image(x):
        return binom.sf(5, 10, 0.9 * x)

    shares = [0.3]
    for _ in range(60):
        shares.insert(0, brentq(lambda x: image(x) - shares[0], 0, 1, xtol=1e-15))
    shares += [image(0.3), image(image(0.3))]
    data = nm.Counts.of(np.arange(63), np.rint(10_000 * np.array(shares)), 10_000)
    fit = nm.fit(CUE, data, generation=1)
    assert fit.deviance <= deviance(data.counts, 10_000, shares)
    assert fit.estimates["p"].low < 0.9 < fit.estimates["p"].high < 0.901


@pytest.mark.parametrize("seed", range(3))
def test_the_variational_learner_is_logistic_regression(seed):
    rng = np.random.default_rng(seed)
    dates, totals = np.sort(rng.uniform(1400, 1600, 12)), rng.integers(20, 200, 12)
    counts = rng.binomial(totals, expit((dates - 1500) * rng.choice([-0.02, 0.03])))
    fit = nm.fit(an.Variational(), nm.Counts.of(dates, counts, totals), generation=30)
    times, ones = (dates - dates[0]) / 30, np.ones((12, 1))
    (first, slope), shares = regression(np.column_stack([ones, times]), counts, totals)
    least = deviance(counts, totals, shares)

    def ends(design, pinned, centre):
        def rise(value):
            own = regression(design, counts, totals, value * pinned)[1]
            return deviance(counts, totals, own) - least - RISE

        return [centre, brentq(rise, centre - 1, centre), brentq(rise, centre, centre + 1)]

    assert [line.deviance for line in fit.comparison] == pytest.approx([least] * 2)
    assert (fit.unidentified, fit.unknowns) == (("alpha", "beta"), 2)
    ratio, start = fit.estimates["alpha/beta"], fit.estimates["start"]
    assert ratio[:3] == pytest.approx(np.exp(ends(ones, times, slope)), rel=1e-4)
    assert start[:3] == pytest.approx(expit(ends(times[:, None], 1, first)), rel=1e-4)
    assert fit.estimates["alpha"].low == 0
    assert fit.estimates["alpha"].high == pytest.approx(min(1, ratio.high), rel=1e-3)
    later = (1510 - dates[0]) / 30
    band = expit(ends((times - later)[:, None], 1, first + slope * later))
    assert fit.curve(1510) == pytest.approx(band, rel=1e-4)


def test_contexts_share_the_learner_and_their_rates_are_tested():
    dates, which = np.tile(YEARS[:8], 3), np.arange(3).repeat(8)
    odds = np.array([-3, -2, -1])[which] + (dates - 1000) * np.array([0.02, 0.02, 0.012])[which]
    counts = np.random.default_rng(1).binomial(300, expit(odds))
    data = nm.Counts.of(dates, counts, 300, np.array(["a", "b", "c"])[which])
    fit, own = nm.fit(an.Variational(beta=0.1), data, generation=25), np.eye(3)[which]
    times = (dates[:, None] - 1000) / 100
    shared, one = regression(np.hstack([own, times]), counts, 300)
    separate, each = regression(np.hstack([own, own * times]), counts, 300)
    rise, test = deviance(counts, 300, one) - deviance(counts, 300, each), fit.constant_rate
    assert list(fit.starts.values()) == pytest.approx(expit(shared[:3]), rel=1e-4)
    assert fit.estimates["alpha"].value == pytest.approx(0.1 * math.exp(shared[3] / 4), rel=1e-5)
    assert [test.shared, *test.separate.values()] == pytest.approx([shared[3], *separate[3:]])
    assert (test.statistic, test.freedom, test.p_value) == pytest.approx(
        (rise, 2, chi2.sf(rise, 2))
    )
    some = nm.fit(an.Variational(beta=0.1), data, generation=25, only="a,b", years="1000..1150")
    assert some.data.left_out == {"other contexts": 8, "other years": 2}
    assert list(some.estimates) == ["alpha", "start[a]", "start[b]"]


def test_overdispersed_counts_widen_the_intervals():
    rng, times = np.random.default_rng(2), np.arange(15.0)
    counts = rng.binomial(200, expit(0.4 * times - 3 + rng.normal(0, 0.5, 15)))
    fit = fitted(an.Map("x*s/(x*s + 1 - x)", s="0..inf"), counts)
    shares = regression(np.column_stack([times * 0 + 1, times]), counts, 200)[1]
    dispersion = ((counts - 200 * shares) ** 2 / (200 * shares * (1 - shares))).sum() / 13
    assert fit.overdispersed
    assert fit.dispersion == pytest.approx(dispersion, rel=1e-5)
    for end in fit.estimates["s"][4:]:
        own = regression(np.ones((15, 1)), counts, 200, times * math.log(end))[1]
        rise = deviance(counts, 200, own) - fit.deviance
        assert rise == pytest.approx(dispersion * fisher.ppf(0.95, 1, 13), rel=1e-3)


def least_over_starts(image, counts):
    def own(x):
        shares = [x]
        for _ in counts[1:]:
            shares.append(image(shares[-1]))
        return deviance(counts, 200, np.array(shares))

    return minimize_scalar(own, bounds=(0, 0.3), method="bounded", options={"xatol": 1e-9}).fun


def test_an_estimate_on_a_boundary_is_marked():
    fit = fitted(an.TLA(K=10), GROWTH)
    a = fit.estimates["a"]
    assert (a.value, a.low, a.at_boundary, fit.estimates["b"].at_boundary) == (0, 0, True, False)

    def own(b):
        def image(x):
            up, down = (1 - a.high) * x, (1 - b) * (1 - x)
            return up / (up + down) + (0.5 - up / (up + down)) * (1 - up - down) ** 10

        return least_over_starts(image, GROWTH)

    there = minimize_scalar(own, bounds=(0.5, 0.9), method="bounded").fun
    assert there - fit.deviance == pytest.approx(RISE, abs=5e-3)


@pytest.mark.slow
def test_the_edge_of_the_values_that_give_a_map_is_a_boundary():
    counts = [10, 38, 110, 183, 200, 200]
    fit = fitted(an.Map("x + s*x*(1 - x)"), counts)
    assert fit.estimates["s"].at_boundary
    assert fit.estimates["s"].value == pytest.approx(1, abs=1e-5)
    assert fit.deviance == pytest.approx(least_over_starts(lambda x: x * (2 - x), counts), abs=1e-3)


def test_a_first_share_may_be_zero_and_an_estimate_unbounded():
    start = fitted(an.TLA(K=3, a=0.3, b=0.8), [0, 45, 95, 140, 165]).estimates["start"]
    assert (start.value, start.low, start.at_boundary) == (0, 0, True)
    s = fitted(an.Map("x*s/(x*s + 1 - x)", s="0..inf"), [0, 0, 20, 20], 20).estimates["s"]
    assert (s.high, s.at_boundary) == (math.inf, True)


def test_a_stray_token_after_the_share_has_underflowed_counts_in_full():
    counts = [100, 30, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]

    def own(x):
        logs = np.log(x) * 2.0 ** np.arange(12)
        some = np.array(counts)
        best = xlogy(some, some / 200) + xlogy(200 - some, 1 - some / 200)
        return 2 * (best - some * logs - (200 - some) * np.log1p(-np.exp(logs))).sum()

    least = minimize(lambda x: own(x[0]), [0.5], method="Nelder-Mead", bounds=[(0.1, 0.99)]).fun
    assert fitted(an.Map("x^2"), counts).deviance == pytest.approx(least, rel=1e-6)
    lowest = fitted(an.Map("x^2"), [100_000, 50_000, 12_500, *counts[3:]], 200_000)
    assert lowest.deviance > 2 * 2**11 * -math.log(0.51)


@pytest.mark.slow
def test_a_parameter_that_moves_a_cut_gets_its_whole_stair():
    fit = fitted(an.Cue(K=10), FALL)
    assert fit.estimates["threshold"][1:3] == pytest.approx((0.5, 0.6), abs=1e-5)
    assert fit.estimates["p"][:3] == pytest.approx((0.75857, 0.75519, 0.76434), abs=1.5e-5)
    assert (fit.unknowns, fit.unidentified) == (3, ())


def test_a_range_of_K_is_the_best_of_its_values_and_rivals_are_ranked():
    model = an.TLA(a=0.3)
    each = {K: fitted(model.subs(K=K), GROWTH) for K in (4, 5, 6, 7)}
    fit = fitted(model, GROWTH, K="4..7", compare=[an.Variational(beta=0.5)])
    best = min(each, key=lambda K: each[K].deviance)
    inside = [K for K in each if each[K].deviance <= each[best].deviance + RISE]
    assert fit.estimates["K"][:3] == (best, min(inside), max(inside))
    assert fit.model == each[best].model
    assert fit.aic == pytest.approx(each[best].aic + 2)
    names = ["variational beta=0.5", "logistic", "tla a=0.3 K=4..7"]
    assert [line.name for line in fit.comparison] == names


def test_a_population_is_fitted_through_its_overall_share():
    learners = {"north": an.TLA(K=6, a=0.3), "south": an.TLA(K=6, a=0.5, b=0.5)}
    model = an.Population(learners, mixing=0.1, sizes=[3, 1])
    shares = nm.orbit(model.subs(b=0.7), 0.05, 8) @ [0.75, 0.25]
    fit = fitted(model, np.rint(shares * 10**6), 10**6)
    assert (fit.estimates["b"].value, fit.starts[""]) == pytest.approx((0.7, 0.05), abs=1e-5)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (CUE, {"generation": 0}, "generation=0 is no length"),
        (CUE, {"generation": 0.01}, "past the limit"),
        (CUE, {"years": "1000..1010"}, "two or more dates"),
        (CUE, {"years": "1010"}, "not a range"),
        (CUE, {"only": "a"}, "no context 'a'"),
        (CUE, {"K": "2..5"}, "no K that is left open"),
        (CUE.subs(K="inf"), {}, "loses a form"),
        (an.TLA(), {}, "has no K"),
        (an.TLA(), {"K": "1..5000"}, "the limit"),
        (an.Nowak(n=3), {}, "does not apply"),
    ],
)
def test_bad_input_is_refused(model, options, message):
    with pytest.raises(nm.LangdynError, match=message):
        nm.fit(model, nm.Counts.of(YEARS, FALL, 200), **{"generation": 25} | options)


def test_a_count_above_its_total_is_refused():
    with pytest.raises(nm.InputError, match="row 2 has 30 of 20"):
        nm.Counts.of([1, 2], [3, 30], 20)
