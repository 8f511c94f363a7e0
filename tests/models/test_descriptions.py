import copy
import pickle
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy

import analytic as an
from analytic.models.expression import parse
from analytic.models.parse import expression


@pytest.mark.parametrize(
    "value",
    [0.1, "0.1", "1/10", "1e-1", " .1 ", "10^-1", Fraction(1, 10), Decimal("0.1"), np.float64(0.1),
     np.float32(0.1), sympy.Rational(1, 10), sympy.Float("0.1")],
)  # fmt: skip
def test_numbers_are_exact(value):
    assert expression(value).value == Fraction(1, 10)


def test_precedence_and_names_that_other_parsers_misread():
    assert [parse(text).value for text in ("-2**2", "2**3**2", "1-2-3", "8/4/2", "0**0")] == [
        -4,
        512,
        -4,
        1,
        1,
    ]
    assert parse("beta*N + E - lambda").names == {"beta", "N", "E", "lambda"}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: an.TLA(a=1.5), r"a=1.5 is outside \[0, 1\]"),
        (lambda: an.TLA(a="b + 1", b="1/2"), r"a=b \+ 1 is outside"),
        (lambda: an.TLA(K=0), "K=0 is not a whole number"),
        (lambda: an.TLA(K="2.5"), "K=2.5 is not a whole number"),
        (lambda: an.TLA(K=True), "not a number"),
        (lambda: an.TLA(K="1e9"), "past the limit"),
        (lambda: an.TLA(a=float("nan")), "not a finite number"),
        (lambda: an.TLA(a="b", b="a"), "refer back"),
        (lambda: an.Cue(treshold=1), "Did you mean threshold"),
        (lambda: an.Cue(k=3), "Did you mean K"),
        (lambda: an.Cue(strict="maybe"), "neither true nor false"),
        (lambda: an.Bayes(b=3), "Smith's b"),
        (lambda: an.Bayes(select="best"), "sample, map"),
        (lambda: an.TLA(a="0,5"), "Write '0.5'"),
        (lambda: an.TLA(a="1/0"), "divides by zero"),
        (lambda: an.TLA(a="9**9**9"), "limit"),
        (lambda: an.TLA(a="1e-999999999"), "limit"),
        (lambda: an.TLA(a='__import__("os")'), "not a function"),
        (lambda: an.TLA(a="(" * 500 + "1" + ")" * 500), "nested"),
        (lambda: an.TLA(K=10, teachers=4), "teachers=1, 2, 5 or 10"),
        (lambda: an.Bayes(prior=0.6, noise=0, K=3), "undefined"),
        (lambda: an.Bayes(prior=0.6, noise=0.1, assumed_noise=1, K=2, teachers=1), "undefined"),
        (lambda: an.Bayes(prior=1, noise=0, K=1), "undefined"),
        (lambda: an.Map("2*x"), "above 1"),
        (lambda: an.Map("(x - 1/3)**2 - 1e-40"), "below 0"),
        (lambda: an.Map("1/(2*x - 1)"), "pole .* x = 1/2"),
        (lambda: an.Map("(x - 1)**(1/2)"), "undefined at x = 0"),
        (lambda: an.Map("x**100000"), "degree"),
        (lambda: an.Map("2x"), "operator"),
        (lambda: an.orbit(an.TLA(a="half", b=1, K=2), 0), "a=half is a symbol"),
        (lambda: an.orbit(an.TLA(a=1, b=1), 0), "needs a number for K"),
        (
            lambda: an.Model([[1, 0], [0.5, 0.4]], an.TallyLearner([1, 0], an.Step(1))),
            "sums to 9/10",
        ),
        (
            lambda: an.Model([[1, 0], [0, 1]], an.TallyLearner([1, 0], [0, 2, 1]), K=2),
            "total 1 is 2",
        ),
        (lambda: an.Model([[1, 0], [0, 1]], an.TallyLearner([1, 0], [0, 1]), K=2), "2 entries"),
        (lambda: an.Parameter("K"), "another name"),
    ],
)
def test_bad_input_gets_one_line(make, message):
    with pytest.raises(an.LangdynError, match=message) as caught:
        make()
    assert "\n" not in str(caught.value)


def test_random_text_is_read_as_python_would_or_refused():
    rng, read = random.Random(1), 0
    words = [
        "1",
        "23",
        "0.5",
        "x",
        "+",
        "-",
        "*",
        "/",
        "**",
        "(",
        ")",
        " ",
        ",",
        ".",
        "e",
        "'",
        "é",
        "\0",
    ]
    for _ in range(6000):
        text = "".join(rng.choices(words, weights=[4] * 11 + [1] * 7, k=rng.randint(1, 7)))
        try:
            result = parse(text)
        except an.LangdynError:
            continue
        read += 1
        assert parse(str(result)) == result or result.names
        if result.names == {"x"} and "**" not in text:
            at_three = parse(text.replace("x", "(3)"))
            assert parse(str(result)).substitute({"x": parse("3")}) == at_three
    assert read > 300


def test_models_are_immutable_values():
    model = an.Bayes(prior="0.6", K=3)
    other = model.subs(noise="1/20", select="map")
    assert (list(model.free), list(other.free)) == (["noise"], [])
    assert other == an.Bayes(prior=0.6, noise=0.05, K=3, select="map") != other.subs(select=2)
    assert pickle.loads(pickle.dumps(other)) == other
    with pytest.raises(AttributeError, match="subs"):
        model.K = 4


def test_values_may_be_expressions_or_ranges():
    assert list(an.TLA(b="a").free) == ["a"]
    assert an.Batch(a=1, b="1 - 1/K", K=4).values["b"].value == Fraction(3, 4)
    assert an.Map("r*x*(1 - x)", r="0..4").free == {"r": (0, 4)}
    assert list(an.Batch(a=1, b=0, K=2).freed("ties", "a").free) == ["a", "ties"]


def test_a_function_is_tabulated_so_that_the_model_pickles():
    D = an.Parameter("D", domain=(-2, 1))
    rule = an.Table(lambda total, K: [0, (1 - D) / 3, (2 + D) / 3, 1][total * 3 // K])
    model = an.Model([[1, 0], [0, 1]], an.TallyLearner([1, 0], rule)).subs(K=3)
    again = pickle.loads(pickle.dumps(model)).subs(D="1/2")
    x = Fraction(1, 5)
    assert an.orbit(again, x, 1)[1].rational == x + x * (1 - x) * (2 * x - 1) / 2


def counting(rule, K=3, emissions=((1, 0), (0, 1)), **settings):
    """A learner whose total is the number of utterances of the first type."""
    return an.Model(emissions, an.TallyLearner([1, 0], rule), K=K, **settings)


@pytest.mark.parametrize("rule", [lambda t, K: t / K, lambda t, K=10: t / K, lambda t: t / 3])
def test_probability_matching_is_the_identity(rule):
    assert an.fixed_points(counting(rule)).continuum


@pytest.mark.parametrize(
    "rule",
    [
        lambda t, cut=2: int(t >= cut),
        lambda t, *, cut=2: t >= cut,
        lambda t: [0.0, 0.0, 1.0, 1.0][t],
        np.arange(4) > 1,
    ],
)
def test_ways_to_write_the_majority_of_three(rule):
    assert [p.rational for p in an.fixed_points(counting(rule))] == [0, Fraction(1, 2), 1]


def test_a_table_made_for_one_K_serves_no_other():
    model = counting(lambda t, K: Fraction(t, K), K=6)
    assert an.fixed_points(copy.deepcopy(model).subs(K=3)).continuum
    again = pickle.loads(pickle.dumps(model))
    assert an.fixed_points(again).continuum
    with pytest.raises(an.InputError, match="no values for K=3"):
        again.subs(K=3)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: counting(lambda t: 1 / t), "fails at the total 0"),
        (lambda: counting({0, 1}, K=1), "is a set"),
        (lambda: counting(an.Step(1), emissions=[{0: 0.3, 1: 0.7}] * 2), "must be a list"),
        (
            lambda: counting(an.Step(1), emissions=[["2 + s", "-1 - s"], [0, 1]], s="0..1"),
            "outside",
        ),
        (lambda: counting(an.Step(1, "s"), s=sympy.sqrt(2)), "outside"),
        (lambda: counting(an.Logistic(1, "1 - s"), s=sympy.sqrt(2)), "negative"),
        (lambda: counting(an.Step("total")), "total has a meaning"),
        (lambda: counting(an.Table(an.Parameter("total") / 3)), "total has a meaning"),
        (lambda: counting(an.Step("name"), name=2), "name has a meaning"),
        (lambda: an.Map("f*x"), "f has a meaning"),
        (lambda: an.TLA(a=sympy.pi / 4), "pi in"),
        (lambda: an.TLA(a=sympy.Symbol("s") / sympy.EulerGamma), "EulerGamma in"),
    ],
)
def test_what_would_be_misread_is_refused(build, message):
    with pytest.raises(an.InputError, match=message):
        build()


def test_sympys_algebraic_numbers_stay_exact():
    x = sympy.Symbol("x")
    for number in (-sympy.sqrt(2) / 2, sympy.CRootOf(x**3 - 3 * x + 1, 1), sympy.GoldenRatio):
        assert abs(expression(number).value.to_mpmath() - number.evalf(30)) < 1e-25


def test_a_freed_parameter_is_named_only_where_that_overrides_a_default():
    model = an.Batch(a="1/3", b="1/2", K=3).freed("a", "ties")
    assert str(model) == "batch b=1/2 K=3 ties=ties"


def test_a_table_function_keeps_its_branch_at_a_decimal_threshold():
    rule = an.Table(lambda t, K: t / K if t / K >= 0.4 else 0)
    model = an.Model([[1, 0], [0, 1]], an.TallyLearner([1, 0], rule), K=5)
    assert model.learner.rule.values[2].value == Fraction(2, 5)


@pytest.mark.parametrize(
    ("value", "K"), [(an.Real.of(3), 3), (np.inf, np.inf), (sympy.oo, np.inf), ("Inf", np.inf)]
)
def test_K_from_any_kind_of_number(value, K):
    assert an.TLA(K=value).K == K
