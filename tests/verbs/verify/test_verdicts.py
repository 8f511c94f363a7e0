import math
import pickle
from fractions import Fraction

import pytest
import sympy

import analytic as an
from analytic.models.parse import expression

INSIDE = "0 < a < 1 and 0 < b < 1"
LOGISTIC = an.Map("r*x*(1 - x)", r="0..4")
D = an.Parameter("D", domain=(-2, 1))
CONFORMIST = an.Model(
    [[1, 0], [0, 1]], an.TallyLearner([1, 0], [0, (1 - D) / 3, (2 + D) / 3, 1]), K=3
)


@pytest.mark.parametrize(
    ("model", "claim", "options"),
    [
        (an.Batch(a=1), "stable(1) iff b > 1 - 1/K", {}),
        (an.Batch(a=1), "attracts(1) iff b >= 1 - 1/K", {"K": "2..20"}),
        (an.Batch(a=1), "attracts(1) iff b >= 1 - 1/K", {"assume": "K >= 2"}),
        (an.Batch(a=1), "f(x) == (1 - (1 - x)*(1 - b))**K", {}),
        (an.Batch(), "df(1) == K*(1 - b)*a**(K - 1)", {}),
        (an.Batch(K=10**6), "stable(1) iff K*(1 - b)*a**(K - 1) < 1", {}),
        (an.Batch(K=3), "count <= 3", {}),
        (an.Batch(b=0, K=1), "count > 1000000 and stable_count == 0 and not attracts(x)", {}),
        (an.TLA(K=6), "count == 1 and stable_count == 1", {"assume": INSIDE}),
        (an.TLA(K=2), "fixed(x) implies stable(x)", {"assume": INSIDE}),
        (an.Batch(K=2), "stable(1) iff abs(df(1)) < 1", {}),
        (an.TLA(K=1), "abs(a - b) == a - b iff a >= b", {}),
        (an.Batch(a=1, b="2/K"), "stable(1) iff K == 2", {"assume": "K >= 2"}),
        (an.TLA(a=0, b=0), "K < 4 or K == 7", {"K": "1..3,7"}),
        (an.TLA(), "f(1) == 1 - a**K/2", {}),
        (an.TLA(K=math.inf), "stable(0) iff a > b", {}),
        (an.Cue(K=4), "stable(0) iff threshold > 1/4 or threshold > 0 and p < 1/4", {}),
        (an.Cue(K=3, threshold="2/3"), "count == 2 iff p == 8/9", {}),
        (an.Cue(K=math.inf, threshold="1/2"), "unstable(1/2) iff p == 1", {}),
        (an.Cue(K=10**4, p="9/10", threshold="3/5"), "count == 3 and 0 < f(0.3) < 1e-999", {}),
        (an.Bayes(teachers=1), "fixed(prior)", {"K": range(1, 4)}),
        (LOGISTIC, "stable(1 - 1/r) iff 1 < r < 3", {}),
        (LOGISTIC, "attracts(1 - 1/r) iff 1 <= r <= 3", {}),
        (an.Map("x + c*x*(1 - x)*(2*x - 1)**2"), "marginal(1/2) and not attracts(1/2)", {}),
        (an.Cue(K=math.inf, threshold="1/2"), "stable_count == count iff p < 1", {}),
        (CONFORMIST, "stable(1/2) iff -2 <= D < 0", {}),
        (an.Map("(1 - c)*x + c*x*x", c="0..1"), "not fixed(2) and f(f(x)) <= x", {}),
    ],
    ids=str,
)
def test_proved(model, claim, options):
    verdict = an.verify(model, claim, **options)
    assert (verdict.verdict, verdict.exit_status, verdict.counterexample) == ("proved", 0, None)
    assert verdict


@pytest.mark.parametrize(
    ("model", "claim", "point"),
    [
        (an.TLA(K=6), "count == 1 and stable_count == 1", {"a": 0, "b": 0}),
        (an.Cue(K=3, threshold="2/3"), "count != 2", {"p": Fraction(8, 9)}),
        (an.Batch(a=1, K=7), "stable(1) iff b >= 1 - 1/K", {"b": Fraction(6, 7)}),
        (an.Batch(a=1), "attracts(1) iff b >= 1 - 1/K", {"b": 0, "K": 1}),
        (an.Batch(a=1, b="99/100"), "not marginal(1)", {"K": 100}),
        (
            an.TLA(K=2),
            "(7*a - 1)**2 + (7*b - 2)**2 > 0",
            {"a": Fraction(1, 7), "b": Fraction(2, 7)},
        ),
        (
            an.Map("(3 - (7*c - 3)**2/20)*x*(1 - x)", c="0..1"),
            "stable_count == 1",
            {"c": Fraction(3, 7)},
        ),
        (an.TLA(K=1), "a < 1 or b != 1/7", {"a": 1, "b": Fraction(1, 7)}),
        (an.TLA(a=0, b=0), "(-1)**K < 0", {"K": 2}),
        (an.TLA(a=0, b=0), "K != 2", {"K": 2}),
        (an.TLA(a=0, b=0), "K < 3 or a**(K - 3) == 0", {"K": 3}),
        (an.TLA(a="3/4", b=0), "a**(K - 1)*(1 + 2*(K - 1)*(1 - a)) <= 1", {"K": 2}),
        (an.Map("x*x"), "f(x) != 1/49", {"x": Fraction(1, 7)}),
        (an.TLA(a=0, b=0, K=2), "count == 1", {}),
        (an.TLA(K=1, b=0), "a > 0 and 1/a >= 1", {"a": 0}),
    ],
    ids=str,
)
def test_refuted_at_the_only_place(model, claim, point):
    verdict = an.verify(model, claim)
    assert (verdict.verdict, verdict.exit_status, verdict.counterexample) == ("refuted", 1, point)
    assert not verdict


def test_the_reversed_claim_about_the_limit_is_refuted():
    point = an.verify(an.TLA(K=math.inf), "a > b implies unstable(0) and stable(1)").counterexample
    assert point["a"] > point["b"]


def test_an_irrational_counterexample_is_the_fold():
    model = an.Cue(K=10, threshold="3/5")
    verdict = pickle.loads(pickle.dumps(an.verify(model, "count != 2")))
    p = verdict.counterexample["p"]
    assert p.rational is None
    assert [len(an.fixed_points(model.subs(p=end))) for end in p.bounds] == [1, 3]
    assert an.verify(model.subs(p=p), "count == 2 and stable_count == 1").verdict == "proved"
    assert an.verify(model.subs(p=p), "count == 3").counterexample == {}


@pytest.mark.parametrize(
    ("claim", "squares"),
    [
        ("(2*a**2 - 1)**2 + (3*b**2 - 1)**2 > 0", {"a": 2, "b": 3}),
        ("2*a**2 != 1 or 3*b**2 != 1 or 6*x**2 != 1 or x != a*b", {"a": 2, "b": 3, "x": 6}),
        ("2*a**2 != 1 or b != a or (2*a**2 - 1)*x != b - a or 5*x**2 != 1", {"a": 2, "x": 5}),
        ("(2*a**2 - 1)**2*(1 + b**8) + (3*b**2 - 1)**2 > 0", {"a": 2, "b": 3}),
    ],
)
def test_a_single_irrational_point_is_found(claim, squares):
    point = an.verify(an.TLA(K=1), claim).counterexample
    assert {n: point[n].minimal_polynomial() for n in squares} == {
        n: (-1, 0, square) for n, square in squares.items()
    }


@pytest.mark.parametrize(
    ("model", "claim"),
    [
        (an.Batch(a=1), "K != 12345"),
        (an.Batch(a="1/2", b="1/2"), "(999/1000)**K > 1/1000000"),
        (an.Batch(a="1/2", b="1/2"), "K < 9 or (-1)**K == 1"),
    ],
)
def test_what_fails_only_at_a_large_K_is_not_proved(model, claim):
    assert an.verify(model, claim, timeout=5).verdict != "proved"


def test_every_K_is_not_proved_by_a_few():
    verdict = an.verify(an.Batch(a="1/3", b="1/2"), "count <= 3", timeout=5)
    assert (verdict.verdict, verdict.exit_status) == ("undecided", 3)
    assert "K >" in verdict.left_over[0]


@pytest.mark.parametrize(
    ("model", "claim", "where"),
    [
        (an.Bayes(K=2, prior="1/2"), "fixed(1/2)", ["noise = 0 or noise = 1"]),
        (LOGISTIC.subs(r="0..5"), "fixed(0)", ["r = 5", "4 < r < 5"]),
        (an.TLA(K=1), "1/a >= 1", ["a = 0"]),
        (an.TLA(K=1, b=0), "1/(3*a - 1)**2 > 0", ["a = 1/3"]),
        (an.TLA(K=1, b="2*a"), "a <= 1/2", ["a = 1", "1/2 < a < 1"]),
        (an.Cue(K=math.inf, p=1, threshold="1/3"), "df(x) == 0", ["x = 1/3"]),
    ],
)
def test_undefined_points_are_left_out_and_listed(model, claim, where):
    verdict = an.verify(model, claim)
    assert verdict.verdict == "proved"
    assert [exclusion.where for exclusion in verdict.excluded] == where


def test_a_K_at_which_a_value_is_no_chance_is_left_out():
    verdict = an.verify(an.Batch(a=1, b="2/K"), "stable(1) iff K == 2", K="1..4")
    assert verdict and [exclusion.where for exclusion in verdict.excluded] == ["K = 1"]


def test_a_range_keeps_the_multiples_of_teachers():
    verdict = an.verify(an.TLA(teachers=2, a=0, b=0), "K != 3 and K != 6", K="1..9")
    assert verdict.counterexample == {"K": 6}


def test_an_assumption_that_needs_a_broken_K_holds_nowhere():
    with pytest.raises(an.InputError, match="holds at no point"):
        an.verify(an.Batch(a=1), "b <= 1", assume="2*K == 5")
    assert an.verify(an.Batch(a=1), "stable(1)", assume="K == 77 and b > 0.99")


@pytest.mark.parametrize("K", ["1..3", None])
@pytest.mark.parametrize("claim", ["f(2) > 0 or a**(1/K) <= a", "K == 1 or a**(1/(K - 1)) <= a"])
def test_a_root_is_not_left_out(claim, K):
    verdict = an.verify(an.TLA(b=0), claim, K=K, timeout=4)
    assert (verdict.verdict, verdict.excluded) == ("undecided", ())
    assert "not a whole number" in verdict.left_over[0]


def test_an_irrational_value_is_told_from_a_close_conjugate():
    above = expression(sympy.Rational(1, 2) - sympy.sqrt(2) / 10**40).value.complement
    assert an.verify(an.TLA(a=above, b=0, K=1), "a > 1/2").verdict == "proved"
    assert an.verify(an.TLA(a=above, b=0, K=1), "a < 1/2").verdict == "refuted"


def test_a_moving_cut_keeps_the_domains_of_the_parameters():
    model = an.Model(
        [[D + 1, -D], [0, 1]], an.TallyLearner([1, 0], an.Step("t")), K=1, D="-1..-0.5", t="0..1"
    )
    assert an.verify(model, "t > 0 implies f(x) == (D + 1)*x").verdict == "proved"


@pytest.mark.parametrize("default", [None, "1/2"])
def test_a_parameter_that_a_function_uses_at_some_K_only(default):
    mixed = an.Parameter("mixed", default=default)
    rule = an.TallyLearner([1, 0], lambda total, K: mixed if 0 < total < K else int(total > 0))
    model = an.Model([[1, 0], [0, 1]], rule)
    assert an.verify(model, "f(x) == x", K="1..3").counterexample["K"] > 1
    assert an.verify(model, "f(x) == x", timeout=5).verdict != "proved"


def test_a_K_at_which_the_rule_is_irrational_is_not_left_out():
    rule = an.TallyLearner([1, 0], lambda total, K: sympy.sqrt(sympy.Rational(total, K)))
    verdict = an.verify(an.Model([[1, 0], [0, 1]], rule), "f(1/2) == 1/2", K="1..2")
    assert (verdict.verdict, verdict.excluded) == ("undecided", ())


def test_a_count_learner():
    rule = an.CountLearner(lambda counts: [int(counts[0] >= 2), int(counts[0] < 2)])
    model = an.Model([["p", "1 - p"], [0, 1]], rule, K=3)
    assert an.verify(model, "count != 2").counterexample == {"p": Fraction(8, 9)}


@pytest.mark.parametrize(
    ("claim", "options", "words"),
    [
        ("a < 1", {"assume": "a > 1"}, "holds at no point"),
        ("f(2) > 0", {}, "no point is left"),
        ("a**b < 1", {}, "exponent"),
        ("a < 1", {"timeout": 0}, "timeout=0"),
        ("a < 1", {"K": "5..2"}, "K=5..2"),
        ("a < 1", {"K": "1..1e9"}, "limit"),
        ("a < 1", {"K": "1..inf"}, "Leave K out"),
        ("a < 1", {"K": range(3)}, "K=0"),
    ],
)
def test_refusals(claim, options, words):
    with pytest.raises(an.LangdynError, match=words):
        an.verify(an.TLA(K=2), claim, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "claim", "assume"),
    [
        (an.TLA(K=8), "count == 1 and stable_count == 1", INSIDE),
        (an.Batch(K=5), "count <= 3", None),
    ],
)
def test_the_largest_promised_sizes(model, claim, assume):
    assert an.verify(model, claim, assume=assume, timeout=None).verdict == "proved"
