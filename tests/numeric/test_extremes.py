"""Where floats run out: rates that underflow, and orbits on a schedule that rounding decides."""

import warnings
from fractions import Fraction

import numpy as np
import pytest

import analytic as an
import numeric as nm


def switcher(ups, downs, **settings):
    """Each grammar has an utterance of its own, on which the learner switches at these rates."""
    moves = [[[1 - down, down], [up, 1 - up]] for up, down in zip(ups, downs, strict=True)]
    learner = an.OnlineLearner(["1/2", "1/2"], moves)
    return an.Model([[1, 0], [0, 1]], learner, K="inf", **settings)


@pytest.mark.parametrize("power", [20, 170, 315, 322, 400])
def test_at_infinite_K_only_the_ratios_of_the_rates_matter(power):
    unit = Fraction(1, 10**power)
    model = switcher([7 * unit, unit], [unit, 3 * unit])
    # f = (1 + 6x)/(4 + 4x), which fixes the root of 4x² - 2x - 1.
    root = (1 + 5**0.5) / 4
    assert nm.step(model, [0, 0.5, 1]) == pytest.approx([1 / 4, 2 / 3, 7 / 8], rel=1e-13)
    assert float(nm.limit(model, 0.1)) == pytest.approx(root, rel=1e-12)
    found = nm.fixed_points(model)
    assert found.values == pytest.approx([root], rel=1e-9)
    assert found.multipliers == pytest.approx([20 / (4 + 4 * root) ** 2], rel=1e-9)


@pytest.mark.parametrize("teachers", [1, 3])
def test_a_teacher_is_followed_however_faint_its_rates(teachers):
    unit = Fraction(1, 10**400)
    model = switcher([Fraction(3, 4), unit], [Fraction(1, 4), 9 * unit], teachers=teachers)
    # The last teacher alone decides, so f = 3x/4 + (1 - x)/10.
    assert nm.step(model, [0, 1]) == pytest.approx([1 / 10, 3 / 4], rel=1e-13)
    assert float(nm.limit(model, 0.5)) == pytest.approx(2 / 7, rel=1e-12)


def test_rates_that_no_scale_can_hold_are_refused():
    r = an.Parameter("r")
    model = switcher([Fraction(3, 4), r**2], [Fraction(1, 4), 9 * r**2])
    with pytest.raises(nm.LimitError, match="floats cannot hold"):
        nm.step(model, 0, r=1e-200)
    with pytest.raises(nm.InputError, match="floats cannot hold"):
        nm.step(model, 0, r=[0.1, 1e-200])
    swept = nm.sweep(model, {"r": [0.1, 1e-100, 1e-200]}, start=0, generations=1)
    assert swept.status.tolist() == [nm.Status.OK, nm.Status.OK, nm.Status.INVALID]
    assert swept.values[:2] == pytest.approx([0.1, 0.1], rel=1e-13)


@pytest.mark.parametrize("teachers", [None, 1, 2])
@pytest.mark.parametrize("power", [300, 315, 322, 400])
def test_a_limit_that_faint_rates_decide_is_right_or_unresolved(power, teachers):
    unit, half = Fraction(1, 10**power), Fraction(1, 2)
    model = switcher([half, unit], [4 * unit, half], teachers=teachers)
    # The drift is (1 - x)² - 4x² with fresh teachers, and otherwise (1 - x) - 4x to first order.
    found, true = nm.limit(model, [0, 0.1, 0.9]), 1 / 5 if teachers else 1 / 3
    assert set(found.status.tolist()) <= {nm.Status.OK, nm.Status.UNRESOLVED}
    assert found.values[found.ok] == pytest.approx([true] * found.ok.sum(), rel=1e-6)


def majority():
    """Three grammars, whose even state attracts under much noise and repels under little."""
    return an.Regularity(meanings=1, classes=3, concentration=1, select="map", K=3)


def test_a_schedule_that_rounding_decides_gives_a_warning():
    """The lead of grammar 1 shrinks far below what floats can see, and then grows again."""
    schedule = {"noise": [0.6] * 40 + [0.01] * 400}
    with pytest.warns(RuntimeWarning, match="rounding decides the ends of 1 of"):
        nm.orbit(majority(), [[0.5, 0.3, 0.2], [1 / 3] * 3], schedule=schedule)


@pytest.mark.parametrize("start", [["1/2", "3/10", "1/5"], ["1/5", "2/5", "2/5"]])
def test_a_schedule_that_floats_can_follow_gives_none(start):
    schedule = {"noise": ["0.5"] * 2 + ["0.01"] * 150}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        path = nm.orbit(majority(), start, schedule=schedule)
    state = np.array([Fraction(share) for share in start], float)
    for noise in map(float, schedule["noise"]):
        heard = (1 - noise) * state + noise / 2 * (1 - state)
        state = heard**3 + 3 * heard**2 * (1 - heard) + 2 * heard.prod()
        state /= state.sum()
    assert path[-1] == pytest.approx(state, rel=1e-9)


def test_a_count_learner_whose_prior_holds_K_is_refused_at_infinite_K():
    emissions = [["1/2", "2/5", "1/10"], ["t", "0", "1 - t"]]
    model = an.Model(emissions, an.CountLearner(an.Posterior(["1 - 1/K", "1/K"])), K="inf")
    with pytest.raises(an.InputError, match="K=inf"):
        nm.step(model, 0.5, t=[0.1, 0.3])
