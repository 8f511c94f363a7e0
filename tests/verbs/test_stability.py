import math
import pickle
from fractions import Fraction
from itertools import product

import pytest
import sympy

import analytic as an

GRID = [Fraction(n, 12) for n in (0, 3, 4, 6, 8, 12)]
D = an.Parameter("D", domain=(-2, 1))
CONFORMIST = an.Model(
    [[1, 0], [0, 1]], an.TallyLearner([1, 0], [0, (1 - D) / 3, (2 + D) / 3, 1]), K=3
)


@pytest.mark.parametrize(
    ("model", "at", "condition", "fixed_when"),
    [
        (an.Batch(a=1), 1, "b > 1 - 1/K", "True"),
        (an.Batch(), 1, "K*(1 - b)*a**(K - 1) < 1", "True"),
        (an.TLA(K=math.inf), 0, "a > b", "b < 1"),
        (CONFORMIST, 0, "D > 0", "True"),
        (an.Map("r*x*(1 - x)", r="0..4"), 0, "r < 1", "True"),
    ],
    ids=str,
)
def test_it_is_written_as_a_person_would(model, at, condition, fixed_when):
    result = pickle.loads(pickle.dumps(an.stability(model, at)))
    assert (str(result).splitlines()[0], str(result.fixed_when)) == (condition, fixed_when)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("model", "at"),
    [
        (an.Batch(), "0"),
        (an.Cue(K=4), "0"),
        (an.Map("r*x*(1 - x)", r="0..4"), "1 - 1/r"),
        (an.Map("(1 - x)**2*c + (1 - c)*x", c="0..1"), "1"),
        (CONFORMIST, "1/2"),
        slow(an.Batch(), "1"),
        slow(an.Batch(ties="ties", a=0), "1"),
        slow(an.Batch(a=1, teachers=2), "1"),
        slow(an.Batch(K=math.inf), "1"),
        slow(an.Cue(), "0"),
        slow(an.Cue(strict=True), "1"),
        slow(an.TLA(), "1"),
        slow(an.TLA(b="a"), "1/2"),
        slow(an.Bayes(K=3), "1/2"),
        slow(an.Bayes(K=2, select="map"), "0"),
    ],
    ids=str,
)
def test_it_agrees_with_the_fixed_points_on_a_grid(model, at):
    result, compared = an.stability(model, at), 0
    each = getattr(model, "teachers", None) or 1
    sizes = [{"K": n * each} for n in (1, 2, 3, 4)] if getattr(model, "K", 0) is None else [{}]
    for size, shares in product(sizes, product(GRID, repeat=len(model.free))):
        spans = zip(model.free.items(), shares, strict=True)
        values = {name: low + (high - low) * s for (name, (low, high)), s in spans} | size
        known = {sympy.Symbol(name): sympy.Rational(value) for name, value in values.items()}
        x = result.at.to_sympy().xreplace(known)
        try:
            points = an.fixed_points(model.subs(**values))
        except an.InputError:
            assert result.excluded
            continue
        if x.is_finite:
            found = [p for p in points if p.value == Fraction(x.p, x.q)]
            is_fixed = bool(found) or (points.continuum and 0 <= x <= 1)
            assert bool(result.fixed_when.xreplace(known)) == bool(is_fixed), values
            if is_fixed:
                is_stable = any(p.stability == "stable" for p in found)
                assert bool(result.condition.xreplace(known)) == is_stable, values
            compared += 1
    assert compared


def test_with_numbers_it_is_true_or_false():
    answers = [an.stability(an.Batch(a=1, b=b, K=4), 1).condition for b in ("3/4", "4/5")]
    assert answers == [sympy.false, sympy.true]


@pytest.mark.parametrize(("at", "words"), [(2, "outside"), ("c", "no parameter"), ("1/3", "K a")])
def test_refusals(at, words):
    with pytest.raises(an.InputError, match=words):
        an.stability(an.Bayes(prior="1/2", noise="1/10"), at)


def test_an_irrational_share_must_lie_in_the_unit_interval():
    assert an.stability(an.Map("x"), sympy.sqrt(2) / 2).fixed_when is sympy.true
    with pytest.raises(an.InputError, match="outside"):
        an.stability(an.Map("x"), sympy.sqrt(2))


@pytest.mark.slow
def test_a_map_learner_with_one_teacher_at_every_K():
    model = an.Bayes(prior="2/3", noise="3/10", assumed_noise="t", select="map", teachers=1)
    found = an.stability(model, 1)
    for K in (1, 2, 5, 30):
        for t in (sympy.Rational(n, 100) for n in (10, 34, 45, 49, 50, 51, 55, 66, 90)):
            # Everyone learns grammar 1 only if no K utterances can outweigh the odds of 2.
            is_fixed = max((1 - t) / t, t / (1 - t)) ** K < 2
            assert found.fixed_when.subs({"t": t, "K": K}) == is_fixed
    assert found.condition is sympy.true


@pytest.mark.slow
def test_too_many_cases_at_every_K_are_refused():
    with pytest.raises(an.InputError, match=r"1,000 cases\. Give K a value"):
        an.stability(an.Bayes(select="map", assumed_noise="t"), 1)
