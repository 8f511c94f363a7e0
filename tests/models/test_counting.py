import math
import pickle
import random
from fractions import Fraction
from itertools import product

import pytest

import analytic as an
from analytic.forms.form import CountForm
from analytic.forms.reading import form_of
from analytic.models.count_vectors import unexplained
from tests.enumeration import brute_force
from tests.many_grammar_cases import (
    PURE,
    copying,
    counted,
    enumerated,
    next_state,
    noisy,
    plurality,
    smith,
)

X = Fraction(2, 7)
THREE_TYPES = [["1/2", "1/3", "1/6"], ["1/7", "2/7", "4/7"]]


def test_the_prior_is_smiths_equation_5():
    for alpha in (Fraction(1, 3), 1, 40):
        model = smith(concentration=alpha)
        for grammar, weight in zip(
            product(range(3), repeat=3), model.learner.rule.prior, strict=True
        ):
            logs = [math.lgamma(grammar.count(j) + alpha) - math.lgamma(alpha) for j in range(3)]
            expected = math.exp(sum(logs) + math.lgamma(3 * alpha) - math.lgamma(3 + 3 * alpha))
            assert float(model.number(weight)) == pytest.approx(expected, rel=1e-11)


def test_grammars_are_in_product_order_and_grouped_by_regularity():
    model = smith()
    assert model.grammars[:4] == ("aaa", "aab", "aac", "aba")
    assert {name: len(members) for name, members in model.groups.items()} == {
        "H": 3,
        "M": 18,
        "L": 6,
    }
    assert list(smith(4, 4).groups) == ["H", "M(3+1)", "M(2+2)", "M(2+1+1)", "L"]
    right, wrong = Fraction(19, 60), Fraction(1, 120)
    assert list(map(model.number, model.emissions[1])) == [right, wrong, wrong] * 2 + [
        wrong,
        right,
        wrong,
    ]


def as_tally(model):
    return model.with_learner(form_of(model).learner)


@pytest.mark.parametrize("select", ["sample", "map", 3])
@pytest.mark.parametrize("teachers", [None, 1, 2])
def test_one_meaning_and_two_classes_is_bayes_at_an_even_prior(select, teachers):
    settings = {"K": 4, "select": select, "teachers": teachers, "assumed_noise": "1/5"}
    model, bayes = smith(1, 2, **settings), an.Bayes(prior="1/2", noise="1/20", **settings)
    assert next_state(model, [X, 1 - X])[0] == brute_force(bayes, X)
    ours, theirs = (an.fixed_points(m).fields()["fixed_points"] for m in (as_tally(model), bayes))
    assert ours == theirs


@pytest.mark.parametrize(
    ("rule", "emissions", "form"),
    [
        (an.Posterior(["1/3", "2/3"]), [["4/7", "2/7", "1/7"], ["1/7", "2/7", "4/7"]], an.Logistic),
        (an.Posterior(["1/3", "2/3"], select="map"), [["2/3", "1/3"], ["1/3", "2/3"]], an.Logistic),
        (an.Posterior([1, 0]), noisy("1/4", 2), an.Logistic),
        (an.Posterior(["1/3", "2/3"]), [["1/2", "1/2"]] * 2, an.Logistic),
        (an.Posterior(["1/3", "2/3"]), [["1/2", "1/2"], [0, 1]], an.Table),
        (an.Posterior(["1/3", "2/3"], select=2), THREE_TYPES, an.Table),
        (an.Posterior(["1/3", "2/3"], select="map"), THREE_TYPES, an.Table),
        (lambda a, b, c: [Fraction(a * b, 4), 1 - Fraction(a * b, 4)], THREE_TYPES, an.Table),
    ],
)
def test_two_grammars_become_a_tally_with_the_same_map(rule, emissions, form):
    model = counted(rule, emissions, K=4)
    tally = as_tally(model)
    assert isinstance(tally.learner.rule, form)
    assert brute_force(tally, X) == enumerated(model, [X, 1 - X])[0]


def test_a_tally_keeps_the_symbols_and_settings():
    model = an.Regularity(meanings=1, classes=2, concentration=1, select=2)
    tally = as_tally(model)
    assert (str(form_of(model).model), tally.free, tally.K) == (str(model), model.free, None)
    values = {"noise": "1/9", "K": 3}
    assert brute_force(tally.subs(**values), X) == enumerated(model.subs(**values), [X, 1 - X])[0]
    assert isinstance(form_of(smith(K=2)), CountForm)


def test_a_function_is_called_once_for_each_count_vector_and_the_model_pickles():
    seen = []
    model = counted(lambda n: seen.append(n) or plurality(n), noisy("1/10"), K=3)
    copy = pickle.loads(pickle.dumps(model.subs(teachers=1)))
    assert len(seen) == len(set(seen)) == 10
    assert copy == model.subs(teachers=1)
    assert len(model.subs(K=4).learner.choices(model.subs(K=4))) == 15


def test_a_mapping_is_a_rule():
    bias = an.Parameter("bias")
    rule = {(1, 0, 0): [1, 0, 0], (0, 1, 0): [bias, 1 - bias, 0], (0, 0, 1): [0, 0, 1]}
    assert next_state(counted(rule, K=1, bias="1/4"), [0, 1, 0]) == (0.25, 0.75, 0)
    with pytest.raises(an.InputError, match=r"no entry for the counts \(0, 0, 2\)"):
        counted(rule, K=2)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda n: [c / 2 if c != 1 else 0.4 for c in n], r"counts \(0, 1, 1\) sums to 4/5"),
        (lambda n: [n[0], 1 - n[0], 0], r"counts \(2, 0, 0\) is 2, which is outside"),
        (lambda n: [1, 0], r"counts \(0, 0, 2\) gives 2 chances"),
        (lambda n: [1 / n[0], 0, 0], r"fails at the counts \(0, 0, 2\)"),
        (lambda n: None, r"fails at the counts \(0, 0, 2\)"),
        (lambda n: [math.nan, 0, 0], r"fails at the counts \(0, 0, 2\)"),
        (lambda n: ["p", "p", 0], r"counts \(0, 0, 2\) sums to"),
        (an.Posterior([0.5, 0.6, 0]), "prior sums to 11/10"),
        (an.Posterior([0.5, 0.5]), "prior has 2 entries"),
        (an.Posterior(["1/3"] * 3, [[1, 0]] * 3), "2 columns"),
        (an.Posterior(["1/3"] * 3), "posterior .* is undefined"),
        ("majority", "not a rule"),
    ],
)
def test_a_rule_that_is_no_distribution_is_refused(rule, message):
    with pytest.raises(an.InputError, match=message):
        counted(rule, PURE, K=2)


def test_a_posterior_is_refused_only_where_unexplained_data_can_occur():
    for settings in ({"K": 1}, {"K": 4, "teachers": 1}, {"K": 4, "assumed_noise": "1/10"}):
        assert sum(next_state(smith(2, 2, noise=0, **settings), [X, 0, 0, 1 - X])) == 1
    for settings in ({"K": 2}, {"K": 4, "teachers": 2}):
        with pytest.raises(an.InputError, match="undefined"):
            smith(2, 2, noise=0, **settings)


def test_unexplained_data_are_found_exactly_when_they_exist():
    rng = random.Random(4)
    for _ in range(300):
        spoken, explained = (
            [frozenset(rng.sample(range(5), rng.randint(1, most))) for _ in range(count)]
            for count, most in ((3, 3), (6, 4))
        )
        teachers, each = rng.randint(1, 2), rng.randint(1, 2)
        blocks = [set(block) for source in spoken for block in product(source, repeat=each)]
        heard = [set().union(*parts) for parts in product(blocks, repeat=teachers)]
        bad = [types for types in heard if not any(types <= known for known in explained)]
        found = unexplained(spoken, explained, teachers, each)
        assert any(found <= types for types in bad) if bad else found is None


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"meanings": 8, "classes": 8}, an.LimitError, "16,777,216 grammars.*fewer meanings"),
        ({"meanings": 10**9}, an.LimitError, r"3\^1000000000 grammars"),
        ({"classes": 1}, an.InputError, "classes=1"),
        ({"concentration": 0}, an.InputError, "not positive"),
        ({"noise": 2}, an.InputError, "outside"),
        ({"alpha": 1}, an.InputError, "alpha is concentration"),
    ],
)
def test_bad_settings_are_refused(settings, error, message):
    with pytest.raises(error, match=message):
        an.Regularity(**settings)


def test_a_rule_may_compute_in_floats():
    assert counted(lambda n: [c / 3 for c in n], K=3) == counted(copying, K=3)
    model = counted(lambda n: [math.exp(c) / sum(map(math.exp, n)) for c in n], K=3)
    after = next_state(model, [1, 0, 0])
    assert sum(after) == 1 and float(after[0]) == pytest.approx(1 / (1 + 2 * math.exp(-3)))


def test_a_ratio_of_counts_is_not_rounded():
    model = counted(lambda n: [1 - (n[1] + n[2]) / 61, n[1] / 61, n[2] / 61], K=61)
    assert an.fixed_points(model).continuum
    weight = an.Parameter("weight")
    mixed = counted(lambda n: [weight * (c / 3) + (1 - weight) / 3 for c in n], K=3, weight=1)
    assert next_state(mixed, [X, 1 - X, 0]) == (X, 1 - X, 0)
