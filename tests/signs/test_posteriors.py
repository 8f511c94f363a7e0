"""Bayes' rule on counts, where some data have no chance at the edge of the domain."""

import math
from fractions import Fraction
from itertools import product

import pytest

import analytic as an
from analytic.models.expression import Number
from analytic.signs.families import Shapes
from analytic.signs.sign_oracle import Face
from analytic.signs.syntax import Undefined, Unsettled

X = Fraction(2, 7)
TALKATIVE = [["a*b", "a*(1 - b)", "1 - a"], ["a*(1 - b)", "a*b", "1 - a"]]
OVERLAPPING = [["1 - a", "a", 0], [0, "b", "1 - b"]]
PLAIN = [["a", "1 - a"], ["b", "1 - b"]]
#: Each likelihood ratio is a power of the first, which is 0:0 at a = 0 where the others are not.
GRADED = [["a*b", "a*(1 - b)", "(1 - a)*b", "(1 - a)*(1 - b)"]]
GRADED += [["a*(1 - b)", "a*b", "(1 - a)*(1 - b)", "(1 - a)*b"]]


def bayes(emissions, select="sample", prior=("1/3", "2/3"), **settings):
    return an.Model(emissions, an.CountLearner(an.Posterior(prior, select=select)), **settings)


def enumerated(model, values, K):
    """f(X) from every sequence of utterances, or None if one that can occur is unexplained."""

    def number(entry):
        return entry.evaluate(values, Fraction)

    rule, emissions = model.learner.rule, [list(map(number, line)) for line in model.emissions]
    each, total = K // (model.teachers or K), 0
    for heard in product(range(len(emissions[0])), repeat=K):
        chance = math.prod(
            sum(
                share * math.prod(line[u] for u in heard[start : start + each])
                for share, line in zip((X, 1 - X), emissions, strict=True)
            )
            for start in range(0, K, each)
        )
        first, second = (
            (number(prior) * math.prod(line[u] for u in heard)) ** (rule.exponent or 1)
            for prior, line in zip(rule.prior, emissions, strict=True)
        )
        if chance and not first + second:
            return None
        if chance and (rule.exponent or first == second):
            total += chance * first / (first + second)
        elif first > second:
            total += chance
    return total


@pytest.mark.parametrize("select", [2, "map"])
@pytest.mark.parametrize(
    ("emissions", "K", "teachers"),
    [(rows, K, 1) for rows in (TALKATIVE, OVERLAPPING, PLAIN, GRADED) for K in (1, 2)]
    + [(rows, 2, None) for rows in (TALKATIVE, PLAIN, GRADED)],
)
def test_the_map_and_where_it_is_undefined_agree_with_enumeration(emissions, select, K, teachers):
    for size in (K, None):
        model = bayes(emissions, select, K=size, teachers=teachers)
        family = Shapes(model)
        for point in product([Fraction(0), Fraction(1, 3), Fraction(1)], repeat=2):
            values = dict(zip("ab", point, strict=True))
            probe = next(Face(model, values | {"K": Fraction(K)}, {}).probes())
            try:
                found = probe.value(family.shape(probe).value(probe, Number(X)))
            except Undefined:
                assert enumerated(model, values, K) is None, values
            except Unsettled:
                assert size is None
            else:
                if size or found.constant is not None:
                    assert found.constant == enumerated(model, values, K) is not None, values


@pytest.mark.parametrize(
    ("model", "a"),
    [(bayes(TALKATIVE, K=2), 0), (bayes(OVERLAPPING, K=2, teachers=1), 1)],
    ids=["logistic", "table"],
)
def test_data_that_cannot_occur_hide_no_counterexample(model, a):
    verdict = an.verify(model, f"a != {a} or b != 1/7")
    assert verdict.counterexample == {"a": a, "b": Fraction(1, 7)}


def test_a_prior_outside_the_unit_interval_is_left_out():
    verdict = an.verify(
        bayes(PLAIN, prior=("2*c", "1 - 2*c"), K=1, a=0.2, b=0.6, c="0..1"), "c <= 1/2"
    )
    assert verdict and [exclusion.where for exclusion in verdict.excluded] == [
        "c = 1",
        "1/2 < c < 1",
    ]
