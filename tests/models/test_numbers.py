"""Floats, and numbers as people write them, in every place that takes one."""

import json
import math
import pickle
import re
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
import sympy

import analytic as an
import numeric as nm
from analytic.models.expression import parse
from analytic.models.parse import commas, expression

NOISY = [["9/10", "1/10"], ["1/5", "4/5"]]


@pytest.mark.parametrize("kind", [float, np.float32, np.longdouble, sympy.Float, mpmath.mpf])
def test_a_float_near_a_fraction_is_that_fraction(kind):
    (found,) = an.bifurcations(an.Cue(threshold=kind(5 / 6), K=6), "p")
    assert found.value == F(1953125, 1990656)


def test_text_stays_exact_and_floats_in_sympy_do_not():
    assert expression("0.7000000000000001").value == F(7000000000000001, 10**16)
    assert expression(sympy.Symbol("a") * (5 / 6)) == parse("5/6*a")
    assert an.Real.of(F(7, 10)) == 0.1 * 7


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize(("K", "ends"), [(10, (0, 1)), (12, (0, 1)), (30, (1, 0))])
def test_a_grid_of_floats_has_the_cuts_of_its_fractions(kind, K, ends):
    thresholds = np.linspace(*ends, K + 1).astype(kind)
    found = nm.sweep(an.Cue(p=0.9, K=K), {"threshold": thresholds}, start=1, generations=1)
    chances = [math.comb(K, n) * 0.9**n * 0.1 ** (K - n) for n in range(K + 1)]
    tails = [sum(chances[least:]) for least in range(K + 1)]
    assert found.values.ravel() == pytest.approx(tails[:: ends[1] - ends[0]], rel=1e-12)


@pytest.mark.parametrize("start", [3 / 7, np.float32(3 / 7), math.nextafter(3 / 7, 1)])
def test_a_start_is_read_alike_in_both_backends(start):
    model = an.Batch(a="1/3", b="1/2", K="inf")
    assert an.orbit(model, start, 1)[1] == F(1, 2) == nm.step(model, start)


def sharpened(total, K, power=1.5):
    return total**power / (total**power + (K - total) ** power)


RULES = [
    an.TallyLearner([1, 0], sharpened),
    an.CountLearner(lambda n: [sharpened(count, sum(n)) for count in n]),
]


@pytest.mark.parametrize("learner", RULES)
def test_a_rounded_rule_gives_only_digits_that_are_right(learner):
    (point,) = an.fixed_points(an.Model(NOISY, learner, K=5))

    def gap(x):
        q = (2 + 7 * x) / 10
        terms = (math.comb(5, n) * q**n * (1 - q) ** (5 - n) for n in range(6))
        return sum(term * sharpened(mpmath.mpf(n), 5) for n, term in enumerate(terms)) - x

    with mpmath.workdps(40):
        assert str(point.value) == mpmath.nstr(mpmath.findroot(gap, 0.8), 12, strip_zeros=False)


@pytest.mark.parametrize(
    "verb",
    [
        an.fixed_points,
        an.formula,
        an.transmission_chain,
        lambda model: an.population_chain(model, 3),
        lambda model: an.orbit(model, "1/3", 2),
        lambda model: an.limit(model, "1/3"),
        lambda model: an.limit_table(model.subs(K=None), "1/3", {"K": [3, 4]}, digits=30),
        lambda model: an.cycles(model, 2),
        lambda model: an.stability(model, 0),
        lambda model: an.verify(model.subs(K=None), "count == 1", K="3,4"),
        lambda model: an.bifurcations(model, "K", over="3..4"),
    ],
)
def test_every_verb_and_format_tells_of_a_rounded_rule(verb):
    result = verb(an.Model([["9/10", "1/10"], [0, 1]], RULES[0], K=3))
    for write in (repr, an.to_json, an.to_csv, an.latex, type(result)._repr_markdown_):
        assert "rounded floats" in " ".join(write(result).split())
    assert not re.search(r"\.0*[1-9]\d{12}", repr(result) + an.to_json(result))


def test_a_rule_that_needs_no_rounding_says_nothing_of_it():
    model = an.Model(NOISY, an.TallyLearner([1, 0], lambda total, K: (total / K) ** 7), K=11)
    assert model.learner.rule.values[3].value == F(3, 11) ** 7
    assert "rounding" not in json.loads(an.to_json(an.fixed_points(model)))


def test_rounding_survives_parameters_and_pickles():
    weight = an.Parameter("weight")
    learner = an.TallyLearner([1, 0], lambda total, K: weight * math.sqrt(total / K))
    model = pickle.loads(pickle.dumps(an.Model(NOISY, learner, K=3, weight="1/2")))
    assert an.fixed_points(model).rounding


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_rows_of_floats_are_scaled_everywhere(kind):
    weights = np.random.default_rng(3).random((20, 3, 3)).astype(kind)
    for rows in weights / weights.sum(axis=2, keepdims=True):
        chain = an.MarkovChain(rows)
        assert [sum(row) for row in chain.matrix] == [1, 1, 1]
        assert np.array(chain.matrix, float) == pytest.approx(
            rows, rel=9 * float(np.finfo(kind).eps)
        )
        an.Model(rows, an.OnlineLearner(rows[0], [rows] * 3), K=2)
        model = an.Model(rows, an.CountLearner(an.Posterior(rows[1], rows)), K=2)
    assert len(an.orbit(model, rows[2], 1)) == 2


def test_a_tiny_chance_is_kept_and_a_negative_rounding_is_not():
    chain = an.MarkovChain([[1 - 1e-17, 1e-17, 0], [0.9, 0.1, 1 - 0.9 - 0.1], [1 - 0.9, 0, 0.9]])
    assert chain.matrix[0][1] / chain.matrix[0][0] == F(1, 10**17)
    assert chain.matrix[1:] == ((F(9, 10), F(1, 10), 0), (F(1, 10), 0, F(9, 10)))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[0.9, 0.2], [0.1, 0.8]], "each column sums to 1"),
        ([[0.5, 0.499], [0.3, 0.7]], "sums to 999/1000"),
        ([["0.5", "0.50000000000000001"], [0, 1]], "sums to"),
    ],
)
def test_other_rows_are_refused(rows, message):
    for build in (an.MarkovChain, lambda r: an.Model(r, an.TallyLearner([1, 0], an.Step(1)))):
        with pytest.raises(an.InputError, match=message):
            build(rows)


@pytest.mark.parametrize("text", ["1,000", "1 000", "1_000", "1'000", "1\u202f000", "1.000"])
def test_advice_on_thousands_leads_to_what_was_meant(text):
    with pytest.raises(an.InputError, match=r"['=]1000'?\.$"):
        an.TLA(K=text)


def test_a_comma_may_mark_decimals_or_thousands_or_a_list():
    with pytest.raises(an.InputError, match=r"Write '0\.125\*0\.5'"):
        parse("0,125*0,5")
    with pytest.raises(an.InputError, match=r"'1/2500', or '1/2\.500'"):
        parse("1/2,500")
    with pytest.raises(an.InputError, match="Write '5,10000'"):
        commas("5,10,000", "K")
    assert commas("1,100,0.001,0", "K") == ["1", "100", "0.001", "0"]


def test_a_sum_of_powers_of_one_denominator_has_the_degree_of_the_highest():
    text = "+".join(f"1/100/(1 + x)^{t}" for t in range(1, 81))
    assert parse(text).degree() == 80
    x = float(an.fixed_points(an.Map(text))[0])
    assert (1 - (1 + x) ** -80) / (100 * x) == pytest.approx(x, rel=1e-13)


def test_irrational_chances_sum_exactly():
    r, a, learner = sympy.sqrt(2), sympy.Symbol("a"), an.TallyLearner([1, 0], an.Step(1))
    for first in (r / 2, a * r / 2):
        model = an.Model([[first, 1 - first], [0, 1]], learner, K=1)
        assert nm.step(model, 1, **dict.fromkeys(model.free, 1)) == pytest.approx(0.5**0.5)
    with pytest.raises(an.InputError, match="sums to"):
        an.Model([[r / 2, 1 - r / 2 + sympy.Rational(1, 10**200)], [0, 1]], learner, K=1)


def test_a_model_is_named_by_text_that_means_the_same():
    assert str(an.Cue(threshold=5 / 6, p=0.9)) == "cue threshold=5/6 p=0.9"


ROOT = sympy.sqrt(2) / 2


@pytest.mark.parametrize(
    "learner",
    [
        lambda r: an.CountLearner(an.Posterior([r, 1 - r])),
        lambda r: an.CountLearner(lambda n: [r, 1 - r] if n[0] else [0, 1]),
        lambda r: an.TallyLearner([1, 0], lambda total: r * total / 2),
        lambda r: an.OnlineLearner([r, 1 - r], [[[1, 0], [0.5, 0.5]], [[0.5, 0.5], [0, 1]]]),
    ],
)
def test_irrational_entries_have_the_fixed_points_of_their_decimals(learner):
    exact, near = (
        an.fixed_points(an.Model([[r, 1 - r], ["1/5", "4/5"]], learner(r), K=2))
        for r in (ROOT, F(math.isqrt(5 * 10**79), 10**40))
    )
    assert [str(point.value) for point in exact] == [str(point.value) for point in near] != []
