"""Sizes at which the search once fell back on a huge polynomial, or gave up."""

from fractions import Fraction
from math import comb

import mpmath
import pytest

import analytic as an
from analytic.systems.line.tallied import TallyCurve


@pytest.fixture
def never_expanded(monkeypatch):
    monkeypatch.setattr(TallyCurve, "_expand", lambda curve: pytest.fail("it was expanded"))


@pytest.mark.parametrize("K", [255, 600, 1000])
@pytest.mark.parametrize(("prior", "noise"), [("3/5", "1/20"), ("2/7", "0.8")])
def test_a_sampler_with_one_teacher_keeps_its_prior(never_expanded, prior, noise, K):
    (point,) = an.fixed_points(an.Bayes(prior=prior, noise=noise, K=K, teachers=1))
    assert point.rational == Fraction(prior) and point.stability == "stable"


@pytest.mark.parametrize("other", [{"assumed_noise": "0.46"}, {"select": 2}, {"teachers": 2}])
def test_no_other_learner_is_taken_to_keep_it(other):
    model = an.Bayes(**{"prior": "3/5", "noise": "0.45", "K": 300, "teachers": 1} | other)
    assert abs(float(an.orbit(model, "3/5", 1)[1]) - 0.6) > 1e-4


@pytest.mark.parametrize(("prior", "K"), [("0.6", 360), ("0.4", 360), ("0.6", 600)])
def test_a_root_next_to_one_half_is_found_on_its_side(never_expanded, prior, K):
    def heard(size, chance):
        return [comb(size, n) * chance**n * (1 - chance) ** (size - n) for n in range(size + 1)]

    with mpmath.workdps(700):
        noise, odds = mpmath.mpf("0.001"), 1 / (1 / mpmath.mpf(prior) - 1)
        rule = [1 - 1 / (1 + odds * mpmath.mpf(999) ** (2 * n - K)) for n in range(K + 1)]
        excess = mpmath.mpf(-0.5)
        for j in range(4):
            ones, others = heard(j * K // 3, 1 - noise), heard(K - j * K // 3, noise)
            mean = sum(p * mpmath.fdot(others, rule[n:]) for n, p in enumerate(ones))
            excess += comb(3, j) * mean / 8
    assert 1e-300 < abs(excess) * 1e100 < 1e-10
    model = an.Bayes(prior=prior, noise="0.001", K=K, teachers=3)
    points = an.fixed_points(model)
    assert points.complete and len(points) == 3
    assert (points[1].value < Fraction(1, 2)) == (excess > 0)
    assert round(float(an.limit(model, "1/2"))) == (excess > 0)


@pytest.mark.parametrize(
    ("model", "at"),
    [
        (an.Batch(a="1/2", b="2/3"), "1/2"),
        (an.Cue(p="0.9", threshold="0.6"), "0.3"),
        (an.Bayes(prior="0.6", noise="0.05", teachers=10), "0.3"),
    ],
)
def test_a_forgotten_K_is_named(model, at):
    with pytest.raises(an.InputError, match=r"no closed form in K there\. Give K a value"):
        an.stability(model, at)
