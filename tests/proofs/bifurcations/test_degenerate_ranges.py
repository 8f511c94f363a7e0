"""Ranges in one variable that hold, or end at, a point at which the plain equations are singular.
Expected values are worked out by hand, or come from elimination."""

import math
import random
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest

import analytic as an
from analytic.algebra.intervals import open_interval
from analytic.proofs.bifurcations.elimination import by_elimination
from analytic.proofs.bifurcations.findings import signature
from analytic.proofs.bifurcations.rectangles import by_rectangles
from analytic.systems.families.choosing import enclosure_of
from analytic.systems.families.family import Family
from tests.proofs.bifurcations.test_rectangles import UNIT, escapes, placed

t = an.Parameter("t")
LOGISTIC = "x + x*(1 - x)*"


@pytest.mark.parametrize(
    ("f", "ends", "expected"),
    [
        ("tanh(r*x)", "1/2..2", [(1, "pitchfork", 0)]),
        ("tanh(r*x)", "1..2", []),
        ("1 - exp(-r*x)", "1..3", []),
        ("x*exp(r*(1 - 4*x))", "0..2", []),
        ("x*exp(r*(1 - 4*x))", "0..5/2", [(2, "flip", 0.25)]),
        ("1/3 + tanh(r*(x - 1/3))/3", "1..6", [(3, "pitchfork", 1 / 3)]),
        (LOGISTIC + "tanh(x - 1/3)*(x - r)", "0..1", [(1 / 3, "transcritical", 1 / 3)]),
        (
            LOGISTIC + "(x - r)*(tanh(x) - 3/10)",
            "0..1",
            [(math.atanh(0.3), "transcritical", math.atanh(0.3))],
        ),
        (
            LOGISTIC + "(x - 1/2)*(exp(x) - r)/3",
            "1/2..3",
            [(math.exp(x), "transcritical", x) for x in (0, 0.5, 1)],
        ),
    ],
)
def test_a_map_with_functions_leaves_no_gap(f, ends, expected):
    found = an.bifurcations(an.Map(f), f"r={ends}")
    assert found.complete and [b.kind for b in found] == [kind for _, kind, _ in expected]
    for own, (value, _, at) in zip(found, expected, strict=True):
        assert (float(own), float(own.at)) == pytest.approx((value, at), abs=1e-14)


def test_selection_that_changes_its_sign_fixes_every_share_once():
    found = an.bifurcations(an.Map("x*exp(s)/(x*exp(s) + 1 - x)"), "s=-1..1")
    assert found.complete and [(b.rational, b.kind, b.at) for b in found] == [
        (0, "degenerate", None)
    ]
    assert not an.bifurcations(an.Map("x*exp(s)/exp(s)"), "s=-1..1").points


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        an.Map("x + x*(1 - x)*r*(r - 1/10^7)*exp(-x)"),
        an.Map("tanh((r + 1 - 1/10^7)*x)"),
        an.Population(an.Map("tanh((r + 1 - 1/10^7)*x)"), turnover="r"),
    ],
    ids=str,
)
def test_a_change_just_inside_an_end_is_not_cleared(model):
    found, value = an.bifurcations(model, "r=0..1/2"), Fraction(1, 10**7)
    is_listed = any(float(own) == pytest.approx(value, rel=1e-12) for own in found)
    assert is_listed or any(value in doubt for doubt in found.unresolved)


def test_a_turnover_that_starts_from_zero():
    learner = an.Cue(p=1, threshold=1, strict=False, teachers=1, K=30)
    model = an.Population(learner, turnover="t", fitness=[[3, "1 + t"], [0, "1/2"]])
    (phase,) = (found := an.bifurcations(model, "t=0..1")).phases
    assert found.complete and [point.stability for point in phase.portrait] == [
        "unstable",
        "stable",
    ]


def test_an_online_learner_that_copies_at_one_end():
    # At t = 0 it speaks as the last utterance did, so every share is fixed.
    moves = [[[1, 0, 0], [1, 0, 0], [1 - t, t, 0]], [[0, 0, 1], [0, 0, 1], [0, 0, 1]]]
    learner = an.OnlineLearner([0, 1, 0], moves, [0, 1, 1])
    model = an.Model([[1, 0], [0, 1]], learner, K=12)
    found = by_rectangles(Family(model, 0), enclosure_of(model, span := open_interval(0, 0.5)))
    assert not found.unresolved
    assert placed(found.events) == placed(by_elimination(Family(model).exact, span).events)


def test_a_fraction_is_recognised_without_elimination():
    # One cue is enough, and its speakers teach half as often, so f'(0) = 30·t.
    model = an.Population(an.Cue(p=t, threshold="1/60", K=60, strict=False), fitness=[1, 2])
    found = by_rectangles(Family(model, 0), enclosure_of(model, UNIT))
    assert [own.rational for own in found.events if own.kind != "fold"] == [Fraction(1, 30)]


def three_weights(rule, K, weights=(3, 1, -2)):
    rows = [[t, (1 - t) / 2, (1 - t) / 2], ["1/20", "1/4", "7/10"]]
    return an.Model(rows, an.TallyLearner(weights, rule), K=K)


def summed(rule, K):
    def f(x, s):
        law = np.zeros(6, object)
        law[[5, 3, 0]] = x * np.array([s, (1 - s) / 2, (1 - s) / 2])
        law[[5, 3, 0]] += (1 - x) * np.array([mp.mpf(1), 5, 14]) / 20
        masses = np.polynomial.polynomial.polypow(law, K)
        return sum(mass * rule(place - 2 * K, s) for place, mass in enumerate(masses))

    return f


@pytest.mark.parametrize(
    ("rule", "chance"),
    [
        (an.Step(1, t), lambda total, s: s if total == 1 else total > 1),
        (an.Logistic(3**t, 1 + t / 25), lambda total, s: 1 / (1 + 3**-s * (1 + s / 25) ** -total)),
    ],
    ids=["step", "logistic"],
)
def test_the_bounds_of_uneven_weights_hold_the_derivatives(rule, chance):
    assert not escapes(three_weights(rule, 9), summed(chance, 9))


@pytest.mark.parametrize("seeds", [range(1), pytest.param(range(1, 8), marks=pytest.mark.slow)])
def test_uneven_weights_agree_with_elimination(seeds):
    events = 0
    for rng in map(random.Random, seeds):
        rule = rng.choice([an.Step(rng.randint(-2, 4), "1/3"), an.Logistic("1/2", 4)])
        model = three_weights(rule, rng.choice([5, 7]), (rng.randint(2, 4), rng.randint(0, 1), -3))
        exact = by_elimination(Family(model).exact, UNIT).events
        found = by_rectangles(Family(model, 0), enclosure_of(model, UNIT))
        assert placed(found.events) == placed(exact) and not found.unresolved
        events += len(exact)
    assert events


@pytest.mark.slow
def test_uneven_weights_past_any_expansion():
    model = three_weights(an.Step(0), 200)
    (fold,) = found = an.bifurcations(model, "t=0..1")
    assert found.complete and fold.kind == "fold"
    for phase, side in zip(found.phases, (-1, 1), strict=True):
        value = Fraction(round(float(fold) * 10**6) + 2 * side, 10**6)
        assert signature(an.fixed_points(model.subs(t=value))) == signature(phase.portrait)
