"""Every reader of the limit at K = inf gives the values that are worked out by hand here."""

from fractions import Fraction

import pytest
import sympy

import analytic as an
import numeric as nm

HALF, THIRD = Fraction(1, 2), Fraction(1, 3)
APART, STILL = [["t", 0, "1 - t"], ["1 - t", 0, "t"]], [[0, 1, 0], ["t/2", "1 - t", "t/2"]]
STAY, ENTER, FLIP = [[1, 0], [0, 1]], [[1, 0], [1, 0]], [[0, 1], [1, 0]]


def tally(rule):
    return an.TallyLearner([1, 0, -1], rule)


#: Emissions, learner, teachers, and f at x = 0, 1/2 and 1 where t = 3/4.
CASES = [
    (APART, tally(an.Step(0)), None, [0, HALF, 1]),
    (APART, tally(an.Step("K/2")), None, [0, 0, HALF]),
    (APART, tally(an.Step("K/2")), 2, [0, Fraction(1, 8), HALF]),
    # Grammar 1 never moves the tally, so alone it ties, or stays on one side of the cut.
    (STILL, tally(an.Step(0, "1/3")), None, [HALF, HALF, THIRD]),
    (STILL, tally(an.Step("t - 1", 0)), 1, [HALF, Fraction(3, 4), 1]),
    (STILL, tally(an.Logistic("t/(1 - t)", 2, 2)), None, [HALF, HALF, Fraction(9, 10)]),
    (APART, tally(an.Logistic(1, "(1 - t)/t")), None, [1, HALF, 0]),
    (APART, tally(an.Logistic("1/2", "(t + 1/4)/(4*t - 2)")), None, [THIRD] * 3),
    # Both sides of these ratios are negative at t = 3/4, and positive at small t.
    (APART, tally(an.Logistic(1, "(1 - 3*t)/(1 - 2*t)")), None, [0, HALF, 1]),
    (STILL, tally(an.Logistic("(1 - 3*t)/(1 - 2*t)", 2, "map")), None, [HALF, HALF, 1]),
    (STILL, an.OnlineLearner(["1/3", "2/3"], [ENTER, STAY, STAY]), None, [1, 1, THIRD]),
    (STILL, an.OnlineLearner(["1/3", "2/3"], [ENTER, STAY, STAY]), 1, [1, 2 * THIRD, THIRD]),
    (APART, an.OnlineLearner(["1/2", "1/2"], [FLIP] * 3), None, [HALF] * 3),
]


@pytest.mark.parametrize(("emissions", "learner", "teachers", "expected"), CASES)
def test_numbers_floats_formulas_and_claims_agree(emissions, learner, teachers, expected):
    general = an.Model(emissions, learner, K="inf", teachers=teachers, t="0..1")
    model, formula = general.subs(t="3/4"), an.formula(general).expression
    for x, value in zip((0, HALF, 1), expected, strict=True):
        assert an.orbit(model, x, 1)[1] == value
        assert nm.step(general, float(x), t=[0.75])[0] == pytest.approx(float(value), abs=1e-14)
        assert formula.subs({"x": sympy.Rational(x), "t": sympy.Rational(3, 4)}).doit() == value
    claim = "f(0) == {} and f(1/2) == {} and f(1) == {}".format(*expected)
    assert an.verify(general, claim, assume="t == 3/4", timeout=None).verdict == "proved"


@pytest.mark.parametrize(
    ("learner", "reason"),
    [
        (tally(an.Step("K**2")), "its cut is not linear in K"),
        (tally(an.Step(0, "1/K")), "its chances change with K"),
        (tally("1/2"), "neither a step nor logistic"),
        (an.OnlineLearner([1, 0], [FLIP] * 3), "switches on every utterance"),
    ],
)
def test_a_missing_limit_is_refused_in_the_same_words(learner, reason):
    general = an.Model(APART, learner, K="inf")
    for ask in (an.formula, lambda model: an.fixed_points(model.subs(t="3/4"))):
        with pytest.raises(an.InputError, match=f"K=inf is not available .*{reason}"):
            ask(general)
