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
        (TLA, {"b": 0.9999999, "a": 0.0}),
        (an.Batch(K=5), {"a": 0.3, "b": 0.4}),
        (an.Bayes(K=5, prior=0.6), {"noise": 0.1}),
    ],
)
def test_single_values_give_what_arrays_give(model, settings):
    arrays = {name: [value] for name, value in settings.items()}
    expected = nm.orbit(model, 0.7, 12, **arrays)[:, 0]
    assert nm.orbit(model, 0.7, 12, **settings) == pytest.approx(expected, rel=1e-9, abs=1e-300)


def test_a_sketch_declines_a_start_by_a_watershed_and_values_that_give_no_model():
    assert an.Cue(K=3, threshold="2/3").sketch("p").orbit([0.99], 0.7, 5)
    assert an.Cue(K=3, threshold="2/3").sketch("p").orbit([1 / 1.125], 0.84375, 5) is None
    for p in (1.5, -0.1, float("nan"), float("inf")):
        with pytest.raises(nm.InputError):
            nm.orbit(CUE, 0.7, 5, p=p)


def test_what_a_model_remembers_goes_to_no_other_model():
    before = nm.orbit(TLA, 0.7, 1, a=0.3, b=0.4)[1]
    assert nm.orbit(TLA.subs(K=1), 0.7, 1, a=0.3, b=0.4)[1] == pytest.approx(0.655)
    assert nm.orbit(pickle.loads(pickle.dumps(TLA)), 0.7, 1, a=0.3, b=0.4)[1] == before
