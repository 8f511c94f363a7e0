"""One short orbit with new parameter values, against exact fractions and the kernels."""

import pickle
from fractions import Fraction
from math import comb

import numpy as np
import pytest

import analytic as an
import numeric as nm

CUE, TLA = an.Cue(K=4, threshold="1/2"), an.TLA(K=3)


def cue(x, p):
    return sum(comb(4, k) * (p * x) ** k * (1 - p * x) ** (4 - k) for k in (2, 3, 4))


def tla(x, a, b):
    share = Fraction(1, 2)
    for _ in range(3):
        share += (1 - share) * (1 - a) * x - share * (1 - b) * (1 - x)
    return share


@pytest.mark.parametrize(("model", "image", "names"), [(CUE, cue, "p"), (TLA, tla, "ab")])
def test_a_sketch_follows_the_exact_orbit(model, image, names):
    for x, *values in np.random.default_rng(0).integers(1, 100, (10, 1 + len(names))).tolist():
        path = [Fraction(x, 100)]
        for _ in range(4):
            path.append(image(path[-1], *(Fraction(value, 100) for value in values)))
        sketched = model.sketch(*names).orbit([value / 100 for value in values], x / 100, 4)
        assert sketched == pytest.approx(list(map(float, path)), rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (an.Cue(K=10), {"p": 0.8, "threshold": 0.6}),
        (an.Cue(K=10, threshold=0.6, strict=True), {"p": 0.9}),
        (an.Cue(K=10, threshold=0.6, teachers=2), {"p": 0.9}),
        (an.Cue(K=100, threshold=0.5, p=0.1), {"p": 0.7}),
        (an.TLA(K=5, b="a/2"), {"a": 0.4}),
        (an.TLA(a=0.2, b=0.3), {"K": 3.0}),
        (an.TLA(), {"a": 0.2, "b": 1, "K": 3}),
        (TLA, {"b": 0.9999999, "a": 0.0}),
        (an.Batch(K=5), {"a": 0.3, "b": 0.4}),
        (an.Bayes(K=5, prior=0.6), {"noise": 0.1}),
    ],
)
def test_single_values_give_what_arrays_give(model, settings):
    arrays = {name: [value] for name, value in settings.items()}
    expected = nm.orbit(model, 0.7, 12, **arrays)[:, 0]
    assert nm.orbit(model, 0.7, 12, **settings) == pytest.approx(expected, rel=1e-9, abs=1e-300)


NOISY = [["1 - e", "e"], ["1/5", "4/5"]]
THREE = [["a", "1 - a", 0], [0, "b", "1 - b"]]
STEPS = [[[1, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 0], [0, 0, 1], [0, 0, 1]]]


@pytest.mark.parametrize(
    "model",
    [
        an.Batch(K=7),
        an.Batch(K=6, teachers=3),
        an.Bayes(K=5),
        an.Bayes(K=6, select="map"),
        an.Bayes(K=4, select=1.5),
        an.Cue(K=10),
        an.Cue(K="inf"),
        an.Batch(K="inf"),
        an.Cue(K=300, threshold=0.3),
        an.TLA(K=1000),
        an.TLA(K=6, teachers=2),
        an.TLA(K="inf"),
        an.Variational(),
        an.Map("x*s/(x*s + 1 - x)"),
        an.Map("x + s*x*(1 - x)"),
        an.Map("1/(1 + exp(-8*s*(x - c)))"),
        an.Model(NOISY, an.TallyLearner([1, 0], an.Table("total^2/(total^2 + 3*t)")), K=5),
        an.Model(THREE, an.TallyLearner([2, 0, -1], an.Step(1, "t")), K=4),
        an.Model(THREE, an.CountLearner(lambda n: [1, 0] if n[0] >= n[1] else [0, 1]), K=4),
        an.Model(NOISY, an.OnlineLearner([0, 1, 0], STEPS, [0, 0, 1]), K=8),
    ],
    ids=str,
)
def test_every_kind_of_learner_has_a_sketch_that_agrees_with_its_kernel(model):
    names = list(model.free)
    values = np.random.default_rng(0).uniform(0.05, 0.95, (8, len(names)))
    expected = nm.orbit(model, 0.6, 15, **dict(zip(names, values.T, strict=True))).T
    for own, path in zip(values.tolist(), expected, strict=True):
        assert model.sketch(*names).orbit(own, 0.6, 15) == pytest.approx(path, rel=1e-8, abs=1e-290)


def test_a_sketch_declines_a_tie_chaos_and_a_formula_that_leaves_the_shares():
    assert an.Cue(K=10).sketch("p", "threshold").orbit([0.9, 0.7], 0.9, 5) is None
    assert an.Cue(K="inf").sketch("p", "threshold").orbit([0.8, 0.6], 0.75, 5) is None
    logistic = an.Map("r*x*(1 - x)").sketch("r")
    assert logistic.orbit([3.9], 0.3, 5)
    assert logistic.orbit([3.9], 0.3, 100) is None
    assert logistic.orbit([4.001], 0.01, 1) is None
    assert an.Map("1 - exp(-s*x)").sketch("s").orbit([0.1], 0.5, 15) is None


def test_a_sketch_declines_a_start_by_a_watershed_and_values_that_give_no_model():
    assert an.Cue(K=3, threshold="2/3").sketch("p").orbit([0.99], 0.7, 5)
    assert an.Cue(K=3, threshold="2/3").sketch("p").orbit([1.0], 0.5, 100) is None
    for p in (1.5, -0.1, float("nan"), float("inf")):
        with pytest.raises(nm.InputError):
            nm.orbit(CUE, 0.7, 5, p=p)


def test_what_a_model_remembers_goes_to_no_other_model():
    before = nm.orbit(TLA, 0.7, 1, a=0.3, b=0.4)[1]
    assert nm.orbit(TLA.subs(K=1), 0.7, 1, a=0.3, b=0.4)[1] == pytest.approx(0.655)
    assert nm.orbit(TLA, 0.7, 1, a=0.3, b=0.4, K=1)[1] == pytest.approx(0.655)
    assert nm.orbit(pickle.loads(pickle.dumps(TLA)), 0.7, 1, a=0.3, b=0.4)[1] == before
