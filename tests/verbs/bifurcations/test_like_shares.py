"""Bifurcations beside a symmetry-breaking point, and from a turnover of 0. Expected values come
from mpmath, from algebra by hand, or from the fixed points on either side."""

from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest

import analytic as an
from analytic.algebra.float_intervals import Intervals
from analytic.models.expression import Symbol, parse
from analytic.systems.families import several
from analytic.systems.families.divided import divided, divisible
from analytic.systems.families.enclosures import constant
from analytic.systems.families.learned import formula_of
from tests.verbs.bifurcations.test_several_unexpanded import BAYES, bayes

NODES = {"x": 0.47, "y": 0.53, "z": 0.41, "noise": 0.2}


def second_difference(f, x, y, z):
    return ((f(x) - f(y)) / (x - y) - (f(z) - f(y)) / (z - y)) / (x - z)


def twice_divided(entry):
    return divided(divided(entry, "x", Symbol("y")), "x", Symbol("z"))


def bounds(entry, width):
    with np.errstate(all="ignore"):
        ranges = {name: Intervals.around(np.array([v]), width) for name, v in NODES.items()}
        return entry.evaluate(ranges, constant)[0]


@pytest.mark.parametrize("way", [None, "x", "y", "noise"])
def test_the_divided_differences_of_a_learner_close_in(way):
    F = formula_of(an.Bayes(prior="3/5", noise=(0, "1/2"), K=30), "noise")
    entry = twice_divided(divisible(NODES, F / (1 + F)))

    def true(x, y, z, noise):
        return second_difference(lambda u: 1 - 1 / (1 + bayes(30, u, noise)), x, y, z)

    with mp.workdps(40):
        value = mp.diff(true, [*map(mp.mpf, NODES.values())], [int(n == way) for n in NODES])
    for width in (1e-2, 1e-12):
        own = bounds(entry.derivative(way) if way else entry, width)
        assert own.low <= value <= own.high
    assert own.width < 1e-5 * abs(value)


def test_other_functions_are_not_divided():
    with pytest.raises(an.LimitError, match="cannot be divided"):
        twice_divided(divisible(NODES, parse("x*exp(x)")))


def test_four_like_grammars_leave_no_gap():
    found = an.bifurcations(model := an.Nowak(n=4, a="0.37"), "q")
    assert found.complete and [b.kind for b in found] == ["fold", "symmetry-breaking"]
    assert float(found[0]) == pytest.approx((10 * 58**0.5 - 65) / 14)
    assert found[1].rational == Fraction(907, 1096) and [b.copies for b in found] == [4, 1]
    beside = (model.subs(q=found[1].rational + Fraction(side, 10**4)) for side in (-1, 1))
    assert [len(an.fixed_points(own)) for own in beside] == [
        len(p.portrait) for p in found.phases[1:]
    ]


def test_terms_and_polynomials_agree_beside_a_multiple_eigenvalue(monkeypatch):
    model = an.Population(BAYES.subs(K=3), communities=3)
    expanded = an.bifurcations(model, "mixing=9/100..1/5")
    monkeypatch.setattr(several, "_MAX_DEGREES", (0, 0))
    found = an.bifurcations(model, "mixing=9/100..1/5")
    assert found.complete and expanded.complete and len(found) == 3
    assert [(b.kind, b.value.decimal(25), b.copies) for b in found] == [
        (b.kind, b.value.decimal(25), b.copies) for b in expanded
    ]


@pytest.mark.slow
def test_a_fold_six_millionths_from_a_symmetry_breaking_point():
    found = an.bifurcations(an.Population(BAYES.subs(K=20), communities=3), "mixing=2/5..1/2")
    assert found.complete and [b.kind for b in found] == ["pitchfork", "symmetry-breaking", "fold"]
    with mp.workdps(40):

        def F(x, order=0):
            return mp.diff(lambda x: bayes(20, x, mp.mpf(1) / 20), x, order)

        def fixed(u, v, m):
            """Two communities hear u, and the third hears v."""
            return (1 - m / 2) * F(u) + m / 2 * F(v) - u, (1 - m) * F(v) + m * F(u) - v

        def fold(u, v, m):
            a, b = F(u, 1), F(v, 1)
            return *fixed(u, v, m), ((1 - m / 2) * a - 1) * ((1 - m) * b - 1) - m * m * a * b / 2

        def split(u, v, m):
            return *fixed(u, v, m), (1 - 3 * m / 2) * F(u, 1) - 1

        centre = mp.findroot(lambda x: F(x) - x, 0.49)
        values = (
            mp.findroot(split, (0.449, 0.585, 0.4436))[2],
            2 * (1 - 1 / F(centre, 1)) / 3,
            mp.findroot(fold, (0.49071, 0.49372, 0.456458))[2],
        )
        for own, value in zip(found, values, strict=True):
            assert abs(mp.mpf(own.value.decimal()) - value) < 1e-25


def test_a_typed_rate_that_starts_from_zero():
    # At the corner the Jacobian is (1 - r)·I + r·[[0, 2], [1, 0]].
    model = an.Map({"p": "p + r*(tanh(2*q) - p)", "q": "q + r*(tanh(p) - q)"})
    found = an.bifurcations(model, "r=0..1")
    assert found.complete and list(map(float, found)) == pytest.approx([2 / (1 + 2**0.5)])


@pytest.mark.slow
def test_three_communities_with_a_fitness():
    learner = an.Bayes(prior="3/5", K=20)
    model = an.Population(learner, communities=3, mixing="1/20", fitness=[1, "11/10"])
    found = an.bifurcations(model, "noise=0.315..1/2")
    assert found.complete and [b.kind for b in found] == ["symmetry-breaking", "fold", "fold"]
    with mp.workdps(40):

        def heard(x, noise):
            F = bayes(20, x, noise)
            return F / (F + (1 - F) * 11 / 10)

        def split(x, noise):
            return heard(x, noise) - x, mp.diff(heard, (x, noise), (1, 0)) * 37 / 40 - 1

        assert abs(mp.mpf(found[0].value.decimal()) - mp.findroot(split, (0.36, 0.319))[1]) < 1e-25


@pytest.mark.slow
def test_three_communities_that_hear_a_hundred_utterances_leave_no_gap():
    found = an.bifurcations(an.Population(BAYES.subs(K=100), communities=3), "mixing")
    kinds = ["fold", "fold", "pitchfork", "symmetry-breaking", "fold", "flip"]
    assert found.complete and [b.kind for b in found] == kinds
    with mp.workdps(40):

        def F(x):
            return bayes(100, x, mp.mpf(1) / 20)

        slope = mp.diff(F, mp.findroot(lambda x: F(x) - x, 0.4987))
        assert abs(mp.mpf(found[3].value.decimal()) - 2 * (1 - 1 / slope) / 3) < 1e-25
