import math
import random

import numpy as np
import pytest

import analytic as an
import numeric as nm
from numeric import Status
from tests.float_cases import CONFORMIST, SMALL

CUBIC = an.Cue(threshold="2/3", K=3)


def roots_of_cubic(p):
    """3p²x² - 2p³x³ = x, by the quadratic formula."""
    return [0, *((3 + sign * math.sqrt(9 - 8 / p)) / (4 * p) for sign in (-1, 1))]


def test_fixed_points_over_a_grid_are_padded_with_nan():
    found = nm.fixed_points(CUBIC, p=[0.5, 0.95])
    assert np.asarray(found)[1] == pytest.approx(roots_of_cubic(0.95), rel=1e-13)
    assert found.values[0, 0] == 0 and np.isnan(found.values[0, 1:]).all()
    assert found.stability.tolist() == [["stable", "", ""], ["stable", "unstable", "stable"]]
    x = found.values[1] * 0.95
    assert found.multipliers[1] == pytest.approx(0.95 * 6 * x * (1 - x))


def test_a_pair_just_past_its_fold_is_found_and_a_double_root_is_not_claimed():
    p = 8 / 9 + 1e-11
    assert nm.fixed_points(CUBIC, p=p).values == pytest.approx(roots_of_cubic(p), abs=1e-9)
    assert len(nm.fixed_points(CUBIC, p=8 / 9 - 1e-11)) == 1
    double = nm.fixed_points(CUBIC, p="8/9")
    assert double.status == Status.UNRESOLVED
    assert double.stability.tolist() == ["stable", "undecided"]
    assert double.values[1] == pytest.approx(27 / 32, abs=1e-6)


def test_points_next_to_an_end_keep_their_digits():
    model = an.Bayes(prior=0.6, noise=0.05, K=600)
    found, exact = nm.fixed_points(model), an.fixed_points(model)
    assert found.values[0] == pytest.approx(float(exact[0]), rel=1e-11, abs=0)
    assert found.complements[2] == pytest.approx(float(exact[2].complement), rel=1e-11, abs=0)
    assert 0 < found.values[0] < 1e-200


@pytest.mark.parametrize(
    "model",
    [
        an.TLA(a=0, b=0, K=5),
        an.TLA(a=0.3, b=0.3, K="inf"),
        an.Batch(a="1/2", b=0, K=2),
        an.Bayes(prior=0.6, noise=0, K=5000, teachers=1),
        an.Map("x"),
        CONFORMIST.subs(D=0),
    ],
    ids=str,
)
def test_on_a_continuum_every_start_is_its_own_limit(model):
    assert nm.fixed_points(model).continuum and not len(nm.fixed_points(model))
    assert nm.limit(model, [0, 0.123456789]).values.tolist() == [0, 0.123456789]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (an.TLA(a=0.5, b=0.5, K=60), 0.5),
        (an.TLA(a=0.5, b=0.5, K=10**6), 0.5),
        (an.TLA(a=0.5, b=0.5, K=60, teachers=3), 0.5),
        (an.Bayes(prior=0.6, noise=0.05, K=12, teachers=1), 0.6),
        (an.Bayes(prior=0.6, noise=0.05, K=300, teachers=1), 0.6),
        (an.Bayes(prior=0.6, noise=1e-12, K=1), 0.6),
    ],
    ids=str,
)
def test_maps_that_hug_the_diagonal_are_solved(model, expected):
    assert nm.limit(model, [0, 0.2, 1]).values == pytest.approx([expected] * 3, rel=1e-11)
    assert nm.fixed_points(model).stability.tolist() == ["stable"]


def test_what_floats_cannot_see_is_unresolved():
    model = an.Bayes(prior=0.6, noise=0.05, K=10**4, teachers=1)
    found = nm.limit(model, [0, 0.3])
    assert (found.status == Status.UNRESOLVED).all() and np.isnan(found).all()
    assert nm.fixed_points(model).status == Status.UNRESOLVED


def test_an_end_that_leaks_by_less_than_a_float_is_left():
    model = an.TLA(a=0.3, b=0.5, K=10**4)
    assert nm.step(model, 0) == 0
    assert float(nm.limit(model, 0)) == 1
    assert nm.fixed_points(model).values.tolist() == [1]


def test_a_slow_passage_is_not_a_limit():
    model = CUBIC.subs(p=8 / 9 - 1e-11)
    assert nm.orbit(model, 1, 20_000)[-1] == pytest.approx(27 / 32, abs=1e-3)
    assert float(nm.limit(model, 1)) == 0
    p = 8 / 9 + 1e-11
    assert float(nm.limit(CUBIC, 1, p=p)) == pytest.approx(roots_of_cubic(p)[2], abs=1e-9)


def test_a_start_on_the_watershed_stays_only_if_it_is_exactly_there():
    assert float(nm.limit(an.Bayes(prior=0.5, noise=0.1, K=1001), 0.5)) == 0.5
    assert float(nm.limit(an.Cue(p=1, threshold="2/3", K=3), 0.5)) == 0.5
    nearly = an.Bayes(prior="0.50000000000000000001", noise=0.1, K=5)
    assert float(nm.limit(nearly, 0.5)) == pytest.approx(float(an.limit(nearly, 0.5)), rel=1e-12)


def test_marginal_ends_attract():
    assert float(nm.limit(an.Batch(a=1, b=0.75, K=4), 0.9)) == 1
    assert float(nm.limit(an.Batch(a=0.75, b=1, ties=0, K=4), 0.9)) == 0


def test_cycles_and_chaos_are_marked():
    r = np.array([0.5, 1, 2, 2.999, 3.2, 3.5, 3.835, 3.9, 4])
    found = nm.limit(an.Map("r*x*(1 - x)"), 0.123, r=r)
    assert found.status.tolist() == [0] * 4 + [Status.CYCLE] * 3 + [Status.UNSETTLED] * 2
    assert found.values[:4] == pytest.approx(np.maximum(1 - 1 / r[:4], 0), abs=1e-12)
    assert np.isnan(found.values[4:]).all()
    assert nm.limit(an.Map("4*x*(1 - x)"), [0.25, 0.5]).values.tolist() == [0.75, 0]


def test_decreasing_maps():
    assert nm.limit(an.Map("1 - x"), [0.2, 0.5]).status.tolist() == [Status.CYCLE, Status.OK]
    contrarian = an.Bayes(prior=0.5, noise=0.1, assumed_noise=0.9)
    found = nm.limit(contrarian, 0.2, K=[1, 9, math.inf])
    assert found.status.tolist() == [Status.OK, Status.CYCLE, Status.CYCLE]
    assert found[0] == pytest.approx(0.5)


@pytest.mark.slow
def test_limits_are_the_certified_ones():
    rng, compared = random.Random(5), 0
    for model in rng.sample(SMALL, 30):
        starts = [0, rng.randrange(1, 100) / 100, 1]
        found = nm.limit(model, starts)
        for start, value in zip(starts, found, strict=True):
            if (exact := an.limit(model, start).value) is not None:
                assert value == pytest.approx(float(exact), rel=1e-10, abs=1e-300), (model, start)
                compared += 1
    assert compared > 80


def test_a_result_acts_as_its_values():
    found = nm.limit(CUBIC, [0.1, 1], p=1)
    assert (found + 1).tolist() == [1, 2] and np.allclose(found, [0, 1]) and list(found) == [0, 1]
    assert "2 ok" in repr(found)
