import math
import subprocess
import sys
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import analytic as an
import numeric as nm
from analytic.systems.line.curves import curve_of
from tests.enumeration import brute_force
from tests.float_cases import CONFORMIST, FOUR_TYPES, SMALL, THREE_TYPES, hesitant, tally


def relatively(expected, error=1e-13):
    return pytest.approx(expected, rel=error, abs=1e-300)


@pytest.mark.parametrize("model", SMALL, ids=str)
def test_values_and_slopes_are_those_of_every_sequence_of_utterances(model):
    shares, h = [0, 0.3, 1], Fraction(1, 10**30)
    values = [brute_force(model, str(x)) for x in shares]
    assert nm.step(model, shares) == relatively([float(value) for value in values])
    slope = (brute_force(model, Fraction(3, 10) + h) - values[1]) / h
    assert nm.slope(model, 0.3) == pytest.approx(float(slope), abs=1e-13)


LARGE = [
    (an.TLA(a="0.99991234567891", b="0.99985"), 0.5),
    (an.TLA(a="0.95", b="0.94"), 0.0),
    (an.Batch(a="0.333333333333333", b="1/2", ties="0.3"), 3 / 7),
    (an.Batch(a=0, b=0), 0.5),
    (an.Batch(a="0.99", b="0.123456789"), 0.9887),
    (an.Cue(p="0.912345678901234", threshold="0.6"), 0.6577),
    (an.Cue(p="0.999999", threshold="0.999"), 0.999),
    (an.Bayes(prior="0.6", noise="0.05"), 0.5),
    (an.Bayes(prior="0.999", noise="0.47", select=3), 0.5),
    (an.Bayes(prior="0.6", noise="0.3", assumed_noise="0.8", select="map"), 0.5),
]


@pytest.mark.parametrize(
    ("K", "error"),
    [(300, 1e-11), (10**4, 1e-11), pytest.param(10**6, 1e-9, marks=pytest.mark.slow)],
)
@pytest.mark.parametrize(("model", "steepest"), LARGE, ids=str)
def test_the_promised_accuracy_holds_far_into_the_tails(model, steepest, K, error):
    model = model.subs(K=K)
    near = steepest + np.array([-27, -19.3, -18.2, -14, -3, 0, 1, 18.2]) / math.sqrt(K)
    shares = [0.0, 1e-200, 1e-9, 0.999999999, 1.0, *near[(near > 0) & (near < 1)].tolist()]
    curve = curve_of(model)
    exact = [float(curve.enclose(Fraction(repr(x)), 60).value) for x in shares]
    assert nm.step(model, shares) == pytest.approx(exact, rel=error, abs=1e-305)


def test_a_tail_next_to_underflow_keeps_its_digits():
    with mpmath.workdps(40):
        q = mpmath.mpf("0.9") * mpmath.mpf("0.46367")
        terms = (
            mpmath.binomial(10**4, k) * q**k * (1 - q) ** (10**4 - k) for k in range(6000, 6100)
        )
        expected = float(mpmath.fsum(terms))
    assert 1e-300 < expected < 1e-290
    assert nm.step(an.Cue(p=0.9, threshold=0.6, K=10**4), 0.46367) == relatively(expected, 1e-11)


@pytest.mark.parametrize(
    "model",
    [
        an.Bayes(prior="0.6", noise="0.45", K=2000, teachers=20),
        pytest.param(an.Batch(a=0.9, b=0.8, K=10**4, teachers=20), marks=pytest.mark.slow),
        an.TLA(a="0.999", b="0.99", K=10**4, teachers=20),
        hesitant(K=10**4, teachers=20),
        tally(THREE_TYPES, [1, 0, -1], an.Logistic("2/3", 3), K=1500),
        pytest.param(
            tally(THREE_TYPES, [1, 0, -1], an.Logistic("2/3", "1.01"), K=25_000),
            marks=pytest.mark.slow,
        ),
        tally(THREE_TYPES, [3, 1, -2], an.Step(cut="K/2"), K=150),
        tally(FOUR_TYPES, [2, 1, 0, -3], an.Step(cut=0), K=100),
        an.Map("(2*x - 1)**40"),
        an.Map("(1 - x)**30/(1 + 1000*(x - 1/3)**2)"),
    ],
    ids=str,
)
def test_other_shapes_agree_with_certified_values(model):
    shares, curve = [0.0, 1e-20, 0.2, 0.4999, 0.6, 0.999999, 1.0], curve_of(model)
    jets = [curve.enclose(Fraction(repr(x)), 60) for x in shares]
    assert nm.step(model, shares) == relatively([float(jet.value) for jet in jets], 1e-11)
    assert nm.slope(model, shares) == pytest.approx([float(jet.slope) for jet in jets], 1e-9, 1e-10)


@pytest.mark.parametrize(("K", "error"), [(10**4, 1e-11), (10**6, 1e-9)])
def test_a_slow_learner_with_three_states_at_large_K(K, error):
    rate = Fraction(300, K)
    forward = [[1 - rate, rate, 0], [0, 1 - rate, rate], [0, 0, 1]]
    learner = an.OnlineLearner([1, 0, 0], [forward, np.eye(3, dtype=int)], speaks=[0, 0, 1])
    with mpmath.workdps(40):
        q = mpmath.mpf(300) / K * mpmath.mpf("0.7")
        expected = float((1 - q) ** K + K * q * (1 - q) ** (K - 1))
    assert nm.step(an.Model([[1, 0], [0, 1]], learner, K=K), 0.7) == relatively(expected, error)


def test_parameters_broadcast_and_each_point_is_its_own_model():
    a, K, x = np.array([0, 0.4, 0.999999])[:, None, None], np.array([[1], [2], [4]]), [0.2, 1]
    values = nm.step(an.Batch(b="1/2"), x, a=a, K=K)
    assert type(values) is np.ndarray and values.shape == (3, 3, 2)
    for i, j, k in np.ndindex(values.shape):
        model = an.Batch(a=a[i, 0, 0], b="1/2", K=K[j, 0])
        assert values[i, j, k] == relatively(float(brute_force(model, str(x[k]))))


def test_arrays_replace_values_and_reach_the_parameters_that_depend_on_them():
    values = nm.step(an.TLA(a=0.1, b="a", K=2), 0.3, a=[0.2, 0.7])
    assert values == relatively(
        [float(brute_force(an.TLA(a=a, b=a, K=2), "0.3")) for a in (0.2, 0.7)]
    )
    assert nm.step(CONFORMIST, 0.25, D=[-2, 1]) == relatively([0.25 + 3 / 16, 0.25 - 3 / 32])
    assert nm.step(an.Map("x**n"), 0.5, n=[1, 3]) == relatively([0.5, 0.125])
    assert nm.step(an.TLA(a=0.1, b=0.2, K=2), [], a=[]).shape == (0,)


def test_cuts_and_ties_are_those_of_the_decimals():
    # 0.07*100 is just above 7 in floats, and 1/3 is a whole count only as a fraction.
    tails = [
        sum(math.comb(100, k) * 19 ** (100 - k) for k in range(n, 101)) / 20**100 for n in (7, 8)
    ]
    assert nm.step(an.Cue(p=1, K=100), 0.05, threshold=[0.07, 0.0700000000000002]) == relatively(
        tails
    )
    thirds = [Fraction(1, 3), "0.3333333333333333", 1 / 3]
    assert nm.step(an.Cue(p=1, K=3, strict=True), 0.5, threshold=thirds) == relatively(
        [0.5, 0.875, 0.5]
    )
    priors = [0.9, 0.900000000000002, 0.899999999999998, 0.5, 0, 1]
    model = an.Bayes(noise=0.25, select="map", K=4)
    expected = [float(brute_force(model.subs(prior=prior), "0.3")) for prior in priors]
    assert len(set(expected[:3])) == 3
    assert nm.step(model, 0.3, prior=priors) == relatively(expected)


def test_complements_are_those_of_the_decimals():
    model = an.Cue(threshold=0, strict=True, K=1)
    assert nm.step(model.subs(p="1 - q"), 1, q=[0.999999999999]) == relatively([1e-12])
    assert nm.step(an.Map("1 - x"), 0.999999999999) == relatively(1e-12)
    assert nm.step(model, 1, p=np.array([0.1], np.float32)) == relatively([0.1])


def test_irrational_values():
    golden = an.fixed_points(an.Map("1 - x**2"))[0].value
    expected = (math.sqrt(5) - 1) / 2
    assert nm.step(an.Cue(p=golden, threshold=1, K=2), 1) == relatively(expected**2)
    # t + t² is exactly 1, so this cut is a whole count.
    on_cut = an.Cue(p=1, threshold="(t + t**2)/2", t=golden, K=2)
    assert [nm.step(on_cut.subs(strict=s), 0.5) for s in (False, True)] == relatively([0.75, 0.25])


@pytest.mark.parametrize(
    ("model", "values"),
    [
        (an.Cue(p=0.7, threshold=0.07), {0.0999999999999998: 0, 0.1: 0.5, 0.1000000000000002: 1}),
        (an.Cue(p=1, threshold=1), {0.999: 0, 1: 1}),
        (an.Cue(p=1, threshold=1, strict=True), {1: 0}),
        (an.Cue(p=0.5, threshold=0, strict=True), {0: 0, 1e-300: 1}),
        (an.Batch(a=1, b=0.5, ties=0.3), {0.9: 0, 1: 0.3}),
        (an.Batch(a=0.25, b=0.75), {0.2: 0, 0.25: 0.5, 0.3: 1}),
        (an.Batch(a=0, b=0, ties=0.3, teachers=2), {0.5: 0.25 + 0.5 * 0.3}),
        (an.Bayes(prior=0.9, noise=0.1), {0.4: 0, 0.5: 0.5, 0.6: 1}),
        (an.Bayes(prior=0.9, noise=0.1, assumed_noise=0.8), {0.4: 1, 0.6: 0}),
        (an.Bayes(prior=0.9, noise=0.5), {0.2: 0.9}),
        (an.Bayes(prior=1, noise=0.1), {0: 1}),
        (an.TLA(a=0.5, b=0.75), {0: 0, 0.5: 2 / 3, 1: 1}),
        (an.TLA(a=1, b=0.5), {0.99: 0, 1: 0.5}),
        (an.TLA(a=0.5, b=0.75, teachers=3), {0.3: 0.3}),
    ],
    ids=str,
)
def test_infinite_K_has_its_true_value_at_each_jump(model, values):
    assert nm.step(model, list(values), K="inf") == relatively(list(values.values()))


@pytest.mark.parametrize(
    ("model", "x", "parameters", "message"),
    [
        (an.TLA(a=0.1, b=0.2, K=2), [0.5, 1.5], {}, "share 1.5 is outside"),
        (an.TLA(a=0.1, b=0.2, K=2), math.nan, {}, "share nan is outside"),
        (an.TLA(a=0.1, b=0.2, K=2), "half", {}, "not a share"),
        (
            an.TLA(b=0.2, K=2),
            0.5,
            {"a": [0.5, 1.000000000000004]},
            "a=1.000000000000004 is outside",
        ),
        (an.TLA(b=0.2, K=2), 0.5, {"a": [0.5, math.nan]}, "nan is not a finite"),
        (an.TLA(b="2*a", K=2), 0.5, {"a": [0.5, 0.6]}, "outside"),
        (an.TLA(b=0.2, K=2), 0.5, {}, "needs a number for a"),
        (an.TLA(a=0.1, b=0.2), 0.5, {}, "needs a number for K"),
        (an.TLA(a=0.1, b=0.2), 0.5, {"K": [2, 2.5]}, "K=2.5 is not a whole"),
        (an.TLA(a=0.1, b=0.2, teachers=2), 0.5, {"K": [2, 3]}, "does not divide"),
        (an.TLA(a=0.1, b=0.2, K=2), 0.5, {"c": [0.1]}, "no parameter 'c'"),
        (an.TLA(b=0.2, K=2), [0.1, 0.2], {"a": [0.1, 0.2, 0.3]}, "do not broadcast"),
        (an.Bayes(prior=0.6, K=2), 0.5, {"noise": [0.1, 0]}, "undefined"),
        (an.Map("r*x*(1 - x)"), 0.1, {"r": [4, 4.00000000000002]}, "leaves"),
        (an.Map("r*x*(1 - x)"), 0.1, {"r": [-1]}, "leaves"),
        (an.Map("(x - r)**2/(x - r)**2/2"), 0.1, {"r": [2, 0.3]}, "pole"),
        (hesitant(K="inf"), 0.1, {}, "K=inf is not available"),
        ("tla", 0.5, {}, "not a model"),
    ],
)
def test_bad_values_are_refused(model, x, parameters, message):
    with pytest.raises(nm.InputError, match=message):
        nm.step(model, x, **parameters)


@pytest.mark.slow
def test_one_off_work_does_not_load_the_compiler():
    script = """
import sys, analytic as an, numeric as nm
for model in an.Batch(a=0.3, b=0.5, K=50), an.TLA(a=0.3, b=0.5, K=50), an.Map("3*x*(1-x)/2"):
    nm.orbit(model, [0.2, 0.7], 100), nm.limit(model, 0.5), an.crosscheck(model)
sys.exit("numba" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 0
