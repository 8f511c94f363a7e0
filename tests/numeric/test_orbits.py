import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import analytic as an
import numeric as nm
from tests.enumeration import brute_force
from tests.float_cases import SHAPES


def test_an_orbit_applies_the_map_along_a_first_axis():
    model, x = an.Bayes(prior="0.6", noise="0.05", K=3), Fraction(1, 2)
    expected = [x, x := brute_force(model, x), brute_force(model, x)]
    assert nm.orbit(model, "1/2", 2) == pytest.approx([float(x) for x in expected], rel=1e-14)
    assert nm.orbit(model, [0.1, 0.5], 2, noise=[[0.1], [0.05], [0.2]])[:, 1, 1] == pytest.approx(
        [float(x) for x in expected], rel=1e-14
    )
    assert nm.orbit(model, 0.25, 0).tolist() == [0.25]


def test_a_schedule_gives_each_generation_its_own_values():
    model, schedule = an.Cue(threshold="0.6"), {"p": [0.95, "2/3", 0.95], "K": [10, 5, 20]}
    exact = an.orbit(model, 1, schedule=schedule)
    assert nm.orbit(model, 1, schedule=schedule) == pytest.approx([float(x) for x in exact], 1e-12)
    both = nm.orbit(model, 1, schedule=schedule, threshold=[0.2, 0.6])
    assert both[:, 1] == pytest.approx([float(x) for x in exact], 1e-12)
    with pytest.raises(nm.InputError, match="for 4 generations"):
        nm.orbit(model, 1, 4, schedule=schedule)


def test_a_share_that_rounds_to_one_can_still_come_back():
    model, schedule = an.TLA(b=0.5, K=400), {"a": [0.1] * 40 + [0.7] * 120}
    path, exact = (
        nm.orbit(model, 0.9999999, schedule=schedule),
        an.orbit(model, 0.9999999, schedule=schedule),
    )
    assert path[40] == 1 and path[-1] < 0.01
    assert path[-1] == pytest.approx(float(exact[-1]), rel=1e-10)


@pytest.mark.parametrize(
    "model",
    [
        *SHAPES[:14:2],
        *(pytest.param(m, marks=pytest.mark.slow) for m in (*SHAPES[1:14:2], *SHAPES[14:])),
        an.Batch(a=0.3, b=0.5, K=51),
        an.Batch(a=0.3, b=0.5, K=50, teachers=5),
        an.Cue(p=0.9, threshold=0.6, K=400),
        an.Bayes(prior=0.6, noise=0.45, K=13),
        an.TLA(a=0.9, b=0.8, K=1),
        an.TLA(a=0.9, b=0.8, K=77, teachers=7),
        an.Map("2.9*x*(1 - x)"),
        an.Map("x**2/(x**2 + (1 - x)**3)"),
    ],
    ids=str,
)
def test_many_orbits_at_once_are_the_same_as_a_few(model):
    """Only the larger call is compiled."""
    starts, few = np.arange(1001) / 1000, slice(None, None, 333)
    many = nm.orbit(model, starts, 130)[:12, few]
    assert many == pytest.approx(nm.orbit(model, starts[few], 11), rel=1e-8, abs=1e-290)
    assert nm.orbit(model, starts[333], 800)[:12] == pytest.approx(many[:, 1], rel=1e-8, abs=1e-290)


@pytest.mark.slow
def test_compiled_coefficients_are_those_of_each_model():
    a = np.arange(600) / 600
    for teachers in (None, 2):
        model = an.Batch(b="1/2", ties="1/3", K=4, teachers=teachers)
        second = nm.orbit(model, 0.3, 200, a=a)[1]
        expected = [float(brute_force(model.subs(a=value), "0.3")) for value in a[::150]]
        assert second[::150] == pytest.approx(expected, rel=1e-13)


@pytest.mark.slow
def test_kernels_are_cached_and_run_where_they_cannot_be(tmp_path):
    script = """
import analytic as an, numeric as nm
assert abs(nm.orbit(an.Map("2*x*(1 - x)"), 0.1, 5000)[-1] - 0.5) < 1e-15
from numeric.curves.compiled import follow
print(sum(follow.stats.cache_hits.values()))
"""

    def hits(**environment):
        command = [sys.executable, "-c", script]
        return int(subprocess.check_output(command, env=os.environ | environment, timeout=120))

    assert [hits(NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)] == [0, 1]
    # The only place that Numba may use is under a file, and so cannot be made.
    (tmp_path / "file").touch()
    nowhere = str(tmp_path / "file" / "cache")
    assert (
        hits(NUMBA_CACHE_DIR=nowhere, NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator") == 0
    )
