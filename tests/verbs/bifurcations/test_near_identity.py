"""Communities whose learners' maps are lines or nearly so, with a slope too near 1 for floats."""

from fractions import Fraction

import pytest

import analytic as an
from analytic.systems.families.several import StateFamily

HALF = Fraction(1, 2)


@pytest.mark.parametrize(("K", "communities"), [(14, 2), (14, 3), (100, 2), (1000, 3), (100, 5)])
def test_trigger_learners_with_equal_ambiguity_have_no_bifurcation(K, communities):
    model = an.Population(an.TLA(a="3/10", b="3/10", K=K), communities=communities)
    found = an.bifurcations(model, "mixing")
    assert found.complete and not found.points
    portrait = an.fixed_points(model.subs(mixing="1/7", turnover="1/3"))
    (point,) = portrait
    assert portrait.complete and point.stability == "stable"
    assert point.shares.rational == (HALF,) * 2 * communities
    assert point.spectral_radius.rational == 1 - Fraction(3, 10) ** K / 3


def test_a_sampler_with_one_teacher_keeps_its_prior():
    learner = an.Bayes(prior="3/5", noise="1/20", K=100, teachers=1)
    found = an.bifurcations(an.Population(learner, communities=2, mixing="1/10"), "noise=1/50..1/5")
    assert found.complete and not found.points
    (point,) = portrait = found.phases[0].portrait
    assert portrait.complete and point.shares.rational == (Fraction(3, 5), Fraction(2, 5)) * 2


def test_unlike_lines_meet_at_a_point_that_both_keep():
    learners = {
        "north": an.Bayes(prior="3/5", noise="1/20", K=100, teachers=1),
        "south": an.Bayes(prior="1/3", noise="1/20", K=1, teachers=1),
    }
    (point,) = found = an.fixed_points(an.Population(learners, contact=[[1, 0], ["1/4", "3/4"]]))
    assert found.complete and point.stability == "stable"
    # The north hears only itself, and keeps its prior. The south has the posteriors 19/21 and 1/39.
    x, _, y, _ = point.shares.rational
    heard = Fraction(1, 20) + Fraction(9, 10) * (x + 3 * y) / 4
    assert x == Fraction(3, 5) and y == heard * Fraction(19, 21) + (1 - heard) / 39


def test_a_value_at_which_the_line_is_the_identity_is_not_passed_over():
    learner = an.TLA(a="(2*t - 1)**2/2", b="(2*t - 1)**2/2", K=14)
    model = an.Population(learner, communities=2, mixing="1/10")
    assert len(an.fixed_points(model.subs(t=HALF))) > 1
    found = an.bifurcations(model, "t=0..1")
    assert not found.complete
    assert [(own.low.rational, own.high.rational) for own in found.unresolved] == [(HALF, HALF)]


@pytest.mark.parametrize(
    ("settings", "contracts"),
    [
        ({"a": "3/10", "b": "3/10"}, True),
        ({"a": "3/10", "b": "0.3000000000000000000001"}, True),
        ({"a": "1/2", "b": "mixing"}, True),
        ({"a": "3/10", "b": "3/10", "fitness": [1, "1/2 + mixing"]}, False),
        # The first two keep an end, and the last is the identity.
        ({"a": 1, "b": 1 - Fraction(1, 10**9)}, False),
        ({"a": 0, "b": "mixing"}, False),
        ({"a": 0, "b": 0}, False),
    ],
)
def test_trigger_learners_contract_unless_a_chance_is_0_or_there_is_a_fitness(settings, contracts):
    model = an.Population(an.TLA(K=14), communities=2, **settings).subs(mixing="0..1")
    assert StateFamily(model, HALF).contracts == contracts


@pytest.mark.parametrize(("K", "teachers"), [(100, None), (12, 3)])
def test_trigger_learners_have_no_bifurcation_as_b_passes_a(K, teachers):
    learner = an.TLA(a="3/10", K=K, **({"teachers": teachers} if teachers else {}))
    model = an.Population(learner, communities=3, network="line", mixing="1/20")
    found = an.bifurcations(model, "b")
    assert found.complete and not found.points
    for b in ("1/20", "0.2434", "0.31", "0.3523", "19/20"):
        points = an.fixed_points(model.subs(b=b))
        assert points.complete and [own.stability for own in points] == ["stable"]


def test_trigger_learners_that_favour_different_grammars_are_searched():
    learners = {"north": an.TLA(a="3/10", b="1/2", K=14), "south": an.TLA(a="1/2", b="3/10", K=14)}
    assert not StateFamily(an.Population(learners).subs(mixing="0..1"), HALF).contracts


def switcher(guess, enter, leave, K):
    """Each pair has the chance of that switch on an utterance of grammar 1, and of grammar 2."""
    pairs = zip(map(Fraction, enter), map(Fraction, leave), strict=True)
    moves = [[[1 - down, down], [up, 1 - up]] for up, down in pairs]
    guess = Fraction(guess)
    return an.Model([[1, 0], [0, 1]], an.OnlineLearner([guess, 1 - guess], moves), K=K)


@pytest.mark.parametrize(
    "learners",
    [
        [switcher(0, ["1/2", 0], [0, "1/4"], K=3)] * 2,
        [switcher(1, ["1/4", 0], [0, "1/2"], K=3)] * 2,
        [switcher("1/2", [1, 0], [0, 1], K=3)] * 2,
        [switcher("1/100", ["1/100", "9/10"], [0, "1/100"], K=2)] * 2,
        [switcher("99/100", ["1/100", 0], ["9/10", "1/100"], K=2)] * 2,
        [an.TLA(a="3/10", b="1/2", K="inf")] * 2,
    ],
    ids=["guess 0", "guess 1", "sure", "drifts", "strays", "endless"],
)
def test_learners_that_break_a_premise_have_several_fixed_points(learners):
    model = an.Population(dict(zip(("north", "south"), learners, strict=True)))
    assert len(an.fixed_points(model.subs(mixing="199/200"))) > 1
    assert not StateFamily(model.subs(mixing="0..1"), HALF).contracts


def test_unlike_learners_with_one_gap_have_one_fixed_point():
    learners = {
        "north": an.TLA(a="t/2", b="1/4", K=3),
        "south": an.TLA(a="t/2 + 1/4", b="1/2", K=6, teachers=2),
    }
    model = an.Population(learners, mixing=1, turnover="2/3").subs(t="0..1")
    assert StateFamily(model, HALF).contracts
    for t in ("1/100", "1/2", "99/100"):
        points = an.fixed_points(model.subs(t=t))
        assert points.complete and [own.stability for own in points] == ["stable"]
