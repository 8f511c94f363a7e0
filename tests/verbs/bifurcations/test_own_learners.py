"""Bifurcations and regimes of learners that users write themselves."""

from fractions import Fraction

import pytest

import analytic as an
from analytic.proofs.bifurcations.findings import signature

S, T = an.Parameter("s"), an.Parameter("t")
PURE = [[1, 0], [0, 1]]
UNEVEN = [["9/10", "1/10"], ["3/10", "7/10"]]


def counting(emissions, *beliefs, **settings):
    return an.Model(emissions, an.CountLearner(an.Posterior(*beliefs, select="map")), **settings)


def assert_phases_hold(model, found):
    assert found.complete
    for value in (Fraction(k, 41) for k in range(1, 41, 3)):
        (phase,) = (p for p in found.phases if an.Real.of(value) in p.interval)
        assert signature(an.fixed_points(model.subs(t=value))) == signature(phase.portrait)


@pytest.mark.parametrize("K", [1, 3, 10**4, "inf"])
def test_a_learner_that_copies_the_last_utterance(K):
    learner = an.OnlineLearner([T, 1 - T], [[[1, 0], [1, 0]], [[0, 1], [0, 1]]])
    found = an.bifurcations(an.Model(PURE, learner, K=K), "t")
    (phase,) = found.phases
    assert found.complete and not len(found) and phase.portrait.continuum


def test_a_map_learner_whose_likelihood_ratios_are_no_powers_of_each_other():
    """With n utterances of the first type in 3, the odds are t/(1 - t)·3^n/7^(3 - n)."""
    model = counting(PURE, [T, 1 - T], UNEVEN, K=3)
    ties = [1 / (1 + Fraction(3**n, 7 ** (3 - n))) for n in (3, 2, 1, 0)]
    found = an.bifurcations(model, "t")
    assert [(event.rational, event.kind) for event in found] == [(tie, "jump") for tie in ties]
    assert_phases_hold(model, found)


@pytest.mark.parametrize(
    "model",
    [
        counting([[T, 1 - T], [0, 1]], ["1/3", "2/3"], [[T, 1 - T], ["1/10", "9/10"]], K=3),
        counting([[T, 1 - T], ["1/20", "19/20"]], [T**2, 1 - T**2], K=4, teachers=2),
        counting(
            [["1/2", "1/2", 0], [0, "1/10", "9/10"]],
            [T, 1 - T],
            [["1/2", "1/3", "1/6"], ["1/10", "1/5", "7/10"]],
            K=3,
        ),
    ],
)
def test_the_phases_of_map_learners_hold_throughout(model):
    assert_phases_hold(model, an.bifurcations(model, "t"))


def test_regimes_of_a_map_learner():
    """At K = 1 the learner copies where t is between 1/4 and 7/8, and ignores the data outside."""
    chart = an.regimes(counting([[S, 1 - S], [0, 1]], [T, 1 - T], UNEVEN, K=1), "s", "t")
    assert chart.complete
    for region in chart:
        assert [p.rational for p in region.portrait] == [region.sample[1] > Fraction(7, 8)]


@pytest.mark.parametrize("K", [3, "inf"])
def test_a_prior_that_rules_out_a_grammar(K):
    emissions = [[T, 1 - T], [1, 0]]
    (phase,) = an.bifurcations(counting(emissions, [0, 1], UNEVEN, K=K), "t").phases
    assert [point.rational for point in phase.portrait] == [0]
    # Believing the emissions, the learner can hear what only the forbidden grammar says.
    with pytest.raises(an.InputError, match=r"undefined|no model"):
        an.bifurcations(counting(emissions, [0, 1], K=K), "t")


def test_a_cut_that_stays_at_one_cue_however_many_utterances():
    found = an.bifurcations(an.Cue(threshold="1/K", K="inf"), "p")
    (phase,) = found.phases
    assert found.complete and [point.rational for point in phase.portrait] == [0, 1]
    chart = an.regimes(an.Cue(threshold="a/K", K="inf"), "p", "a=0..1")
    assert [[point.rational for point in region.portrait] for region in chart] == [[0, 1]]


@pytest.mark.slow
def test_the_work_on_an_online_learner_has_a_budget_that_counts_its_squarings(monkeypatch):
    from analytic.proofs.bifurcations.rectangles import _Sweep

    sizes, examine = [], _Sweep._examine
    monkeypatch.setattr(_Sweep, "_examine", lambda s, b: sizes.append(len(b)) or examine(s, b))
    first = [["1 - t/3", "t/3"], ["(3*t - 1)^2/4", "1 - (3*t - 1)^2/4"]]
    learner = an.OnlineLearner(["1/3", "2/3"], [first, [["1/3", "2/3"], [0, 1]]])
    found = an.bifurcations(an.Model([["9/10", "1/10"], [0, 1]], learner, K=600), "t=0..1")
    assert sum(sizes) < 100_000 and found.phases[0].interval.high > 0.9
