"""Complete lists for learners of many grammars. They are checked against the search for fixed
points, and against sums in mpmath."""

import pickle
import random
from collections import Counter
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import arb

import analytic as an
from analytic.algebra.float_intervals import Intervals
from analytic.proofs.branches.ends import Lens
from analytic.systems.families.learned import Tallied
from analytic.systems.families.several import StateFamily
from tests.systems.test_chosen import bayesian, counted, noisy, posterior, smith


def regularity(**values):
    return an.Regularity(meanings=2, classes=2, **values)


def complete(model, varied):
    """The list, once each phase is seen to have its portrait at a random value too."""
    found, rng = an.bifurcations(model, varied), random.Random(0)
    assert found.complete
    for phase in found.phases:
        low, high = phase.interval.low.bounds[1], phase.interval.high.bounds[0]
        value = Fraction(f"{float(low + (high - low) * rng.uniform(0.02, 0.98)):.8g}")
        lists = an.fixed_points(model.subs(**{found.parameter: value}), digits=8), phase.portrait
        here, there = (Counter(point.stability for point in own) for own in lists)
        assert here == there
    return found


def spread(K, noise, concentration, select):
    """The eigenvalue of the uniform state along which both meanings gain the same class."""
    prior = [concentration + 1, concentration, concentration, concentration + 1]
    after = counted(smith, posterior(smith, prior, select), K)

    def heard(p):
        aa, ab, _, _ = after([p, 0.5 - p] * 2, noise)
        return (aa + ab) * (1 - 2 * noise) / 2

    return mpmath.diff(heard, 0.25)


def test_both_ends_of_the_noise_are_cleared():
    found = complete(regularity(concentration="7/10", select=2, K=4), "noise=0..1/2")
    (point,) = pickle.loads(pickle.dumps(found))
    with mpmath.workdps(30):
        value = mpmath.mpf(point.value.decimal())
        assert abs(spread(4, value, mpmath.mpf(7) / 10, 2) - 1) < 1e-25


def test_the_exponent_is_a_continuous_parameter():
    (point,) = complete(regularity(concentration="7/10", noise="1/10", K=5), "select=0..3")
    with mpmath.workdps(30):
        tenth = mpmath.mpf(1) / 10
        assert abs(spread(5, tenth, 7 * tenth, mpmath.mpf(point.value.decimal())) - 1) < 1e-25


@pytest.mark.slow
def test_thresholds_very_near_an_end_are_found():
    found = complete(regularity(noise="1/100", K=12), "concentration=0..10")
    assert float(found[0]) < 1e-3 and [b.kind for b in found][-1] == "pitchfork"


@pytest.mark.slow
def test_a_few_teachers():
    model = regularity(concentration="7/10", select=2, K=6, teachers=3)
    assert [b.kind for b in complete(model, "noise=0..1/2")] == ["pitchfork"]


@pytest.mark.slow
def test_the_folds_of_three_unlike_grammars():
    found = complete(bayesian(noisy, 5, 2), "t=1/10..2/5")
    after = counted(noisy, posterior(noisy, [5, 3, 2], 2), 5)
    assert [b.kind for b in found] == ["fold"] * 3
    for point in found:
        with mpmath.workdps(30):
            t = mpmath.mpf(point.value.decimal())

            def excess(a, b, g, t=t):
                heard = mpmath.matrix([[a, b, 1 - a - b]]) * mpmath.matrix(noisy(t))
                return after(list(heard), t)[g] - (a, b)[g]

            x = [mpmath.mpf(share.decimal()) for share in point.state.values[:2]]
            rows = [
                [mpmath.diff(lambda a, b, g=g: excess(a, b, g), x, o) for o in ((1, 0), (0, 1))]
                for g in (0, 1)
            ]
            assert max(map(abs, [excess(*x, 0), excess(*x, 1), mpmath.det(rows)])) < 1e-24


@pytest.mark.parametrize(
    "learner",
    [
        an.Bayes(prior="3/5", noise="1/20", K=30),
        an.Batch(a="1/5", b="1/3", K=12),
        an.Cue(p="9/10", threshold="1/2", K=5),
    ],
)
def test_the_pieces_of_a_fixed_learner_hold_its_derivatives(learner):
    f, own = an.formula(learner).expression.doit().as_poly(), Tallied(learner, "t")
    rng = np.random.default_rng(0)
    x, width = rng.beta(0.4, 0.4, 60), 10 ** rng.uniform(-9, -0.3, 60)
    low = x - width * rng.random(60)
    for a in range(4):
        exact = np.array([float(f.eval(Fraction(value))) for value in x])
        with np.errstate(all="ignore"):
            found = own.in_floats((a, 0), Intervals(low, low + width), Intervals.of(x * 0))
        assert ((found.low <= exact) & (exact <= found.high)).all()
        assert (found.width[width < 1e-8] < 1e-4 * (1 + abs(exact).max())).all()
        f = f.diff()


def test_a_learner_has_a_slope_in_the_parameter_just_outside_the_shares():
    # With one cue in 12, F = 1 - (1 - p·x)^12 goes on below 0 as 12·p·x - 66·(p·x)².
    own, p = Tallied(an.Cue(threshold="1/12", K=12), "p"), 0.17
    x = np.array([-1e-9, -1e-4, -0.02])
    for a, exact in enumerate([12 * x - 132 * p * x**2, 12 - 264 * p * x]):
        with np.errstate(all="ignore"):
            found = own.in_floats((a, 1), Intervals.of(x), Intervals.of(x * 0 + p))
        assert ((found.low <= exact) & (exact <= found.high)).all() and found.width[0] < 1e-2
        assert float(own.in_balls((a, 1), arb(x[2]), arb(p))) == pytest.approx(exact[2], rel=1e-9)


def test_a_prior_that_settles_only_near_its_end_gets_a_lens():
    t = an.Parameter("t", domain=(0, 1))
    rule = an.Posterior([t, 2 * (1 - t) / 3, (1 - t) / 3], select=2)
    model = an.Model(noisy(Fraction(1, 5)), an.CountLearner(rule), K=3)
    assert Lens.at(StateFamily(model, Fraction(1, 3)), Fraction(0), Fraction(1))


def test_one_teacher_never_bifurcates():
    # Without noise every state is fixed, and that end is no part of the range.
    assert not complete(bayesian(noisy, 6, 2, teachers=1), "t").points


@pytest.mark.parametrize("K", [5, 1100])
def test_one_teacher_with_two_classes_of_grammars_never_bifurcates(K):
    t = an.Parameter("t", domain=(0, 1))
    rows = [t, 1 - t, 0, 0], [t / 2, 1 - t / 2, 0, 0], [0, 0, "1/3", "2/3"], [0, 0, t, 1 - t]
    learner = an.OnlineLearner(moves=[[row] * 4 for row in rows], first_guess=["1/4"] * 4)
    found = complete(an.Model(np.eye(4, dtype=int).tolist(), learner, K=K, teachers=1), "t")
    assert not found.points and found.phases[0].portrait.continuum


def test_one_teacher_keeps_every_state_where_the_noise_vanishes():
    model = bayesian(lambda t: noisy((t - Fraction(1, 4)) ** 2), 6, 1, teachers=1)
    found = an.bifurcations(model, "t")
    assert [b.rational for b in found] == [Fraction(1, 4)] and found.phases[1].portrait.continuum
