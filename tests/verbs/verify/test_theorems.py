"""Claims about every K that follow from a learner's shape, and near misses that must not."""

from fractions import Fraction

import pytest

import analytic as an

PURE, NOISY = [[1, 0], [0, 1]], [["u", "1 - u"], ["v", "1 - v"]]
SQUARE, UV = "0 < a < 1 and 0 < b < 1", "0 < u < 1 and 0 < v < 1"
ONE_STABLE = "count == 1 and stable_count == 1"
MIRRORED = [["u", "1 - u"], ["1 - u", "u"]]
THREE_TYPES = [["1/2", "1/3", "1/6"], ["1/5", "1/5", "3/5"]]


def tally(emissions, weights, rule, **settings):
    return an.Model(emissions, an.TallyLearner(weights, rule), **settings)


def switcher(emissions, stays, guess):
    """Utterance type 0 moves it to grammar 1 unless it `stays`, and type 2 moves it away."""
    moves = [[[1, 0], [1 - stays, stays]], [[1, 0], [0, 1]], [[0, 1], [0, 1]]]
    return an.Model(emissions, an.OnlineLearner(first_guess=[guess, 1 - guess], moves=moves))


OVERLAP, THIRD = [["1 - a", "a", 0], [0, "b", "1 - b"]], Fraction(1, 3)
PROVED = [
    (an.Bayes(), "count <= 3", "0 < noise < 1 and 0 < prior < 1", "one-peak"),
    (an.Bayes(select="map"), "count <= 3", "0 < noise < 1/2", "one-peak"),
    (an.Bayes(prior=0.6, K=10_000), "count <= 3", "0 < noise < 1/2", "one-peak"),
    (an.Cue(), "1 <= count <= 3 and stable_count <= 2", "p < 1", "one-peak"),
    (an.Cue(), "count <= 3", "K > 2", "one-peak"),
    (tally(NOISY, [3, -2], an.Logistic(5, 3, 2)), "count < 4", UV, "one-peak"),
    (an.Population(an.Cue(), turnover="1/3"), "count <= 3", "p < 1", "one-peak"),
    (an.TLA(), ONE_STABLE, SQUARE, "trigger"),
    (an.TLA(teachers=20), ONE_STABLE, SQUARE, "trigger"),
    (switcher(OVERLAP, THIRD, THIRD), ONE_STABLE, SQUARE, "trigger"),
    (an.Batch(), "df(x) >= 0", None, "dominance"),
    (an.Cue(), "df(x) >= 0", None, "dominance"),
    (an.TLA(), "not -1 >= 2*df(x)", None, "dominance"),
    (tally(THREE_TYPES, [4, 1, 0], an.Step("K", "1/3")), "0 <= df(x)", None, "dominance"),
    (an.Bayes(), "df(x) >= 0", "0 < noise < 1", "dominance"),
    (an.Bayes(prior="1/2"), "fixed(1/2)", None, "mirror"),
    (an.Batch(ties="1/2"), "a == b implies f(1/2) == 1/2", None, "mirror"),
    (an.TLA(teachers=2), "fixed(1/2)", "a == b", "mirror"),
    (tally(MIRRORED, [1, 0], an.Step("K/2", "1/2")), "fixed(1/2)", None, "mirror"),
    (an.Bayes(teachers=1), "fixed(prior)", None, "prior"),
    (an.Model(THREE_TYPES, an.CountLearner(an.Posterior(["w", "1 - w"])), teachers=1),
     "fixed(w)", "0 < w < 1", "prior"),
    (tally(PURE, [1, 0], an.Table("total/K")), "f(x) == x", None, "matching"),
    (tally(PURE, [1, -1], an.Table("(total/K + 1)/2"), teachers=15), "fixed(x)", None, "matching"),
]  # fmt: skip
#: Its cut is in the middle only at K = 1 and 2.
LATE = an.Step("K/2 + (K - 1)*(K - 2)/100", "1/2")
RARE, HIGHER_MEAN = [[0.08, 0.92, 0], [0, 0, 1]], [["1/2", 0, "1/2"], [0, 1, 0]]
NEAR_MISSES = [
    (tally(PURE, [1, 0], an.Step("K/2", "1/2")), "count <= 3", "K > 1"),
    (an.Cue(), "count <= 3", None),
    (tally(RARE, [10, 1, 0], an.Step(18, "t"), K=20), "count <= 3", "t > 0.9"),
    (an.Cue(p="9/10", threshold="1/2"), "count <= 2", None),
    (an.TLA(), ONE_STABLE, "K > 1"),
    (switcher(OVERLAP, 0, 0), ONE_STABLE, f"{SQUARE} and K > 1"),
    (tally(HIGHER_MEAN, [0, 1, 10], an.Step("K - 1/2", 0)), "df(x) >= 0", "K > 1"),
    (an.Bayes(prior=0.5, noise=0.1, assumed_noise=0.9), "df(x) >= 0", "K > 1"),
    (an.Cue(p=0.9, threshold=0.5), "df(x) > 0", "K > 2"),
    (an.Batch(a=0.5, b=0.5), "fixed(1/2)", "K > 1"),
    (tally([[0.9, 0.1], [0.1, 0.9]], [1, 0], LATE), "fixed(1/2)", None),
    (tally([[0.9, 0.1], [0.1, 0.9]], [1, 0], an.Logistic(1, 2)), "fixed(1/2)", "K > 1"),
    (an.Bayes(prior=0.6, noise=0.1), "fixed(prior)", None),
    (an.Bayes(prior=0.6, noise=0.1, teachers=1, select=2), "fixed(prior)", "K > 1"),
    (an.Bayes(prior=0.6, noise=0.1, assumed_noise=0.2, teachers=1), "fixed(prior)", "K > 1"),
    (an.Population(an.Bayes(prior=0.5, noise=0.1), fitness=[1, 2]), "fixed(1/2)", "K > 1"),
    (tally(PURE, [1, 0], an.Table("(total/K)**2")), "f(x) == x", None),
    (tally([[0.9, 0.1], [0, 1]], [1, 0], an.Table("total/K")), "f(x) == x", "K > 1"),
]  # fmt: skip


@pytest.mark.parametrize(("model", "claim", "assume", "theorem"), PROVED)
def test_a_theorem_proves_it_and_is_named(model, claim, assume, theorem):
    result = an.verify(model, claim, assume=assume, timeout=None)
    assert result.verdict == "proved", result
    assert f"the {theorem} theorem" in result.method


@pytest.mark.parametrize(("model", "claim", "assume"), NEAR_MISSES)
def test_a_near_miss_is_refuted(model, claim, assume):
    assert an.verify(model, claim, assume=assume, timeout=None).verdict == "refuted"
