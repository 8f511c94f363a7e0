"""Sweeps that skip orbits which have met, and commands that do without the compiler."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.special import betainc

import analytic as an
import numeric as nm
from analytic.cli.app import run
from numeric.curves import sparing
from numeric.sweeps import squeezed

STARTS = np.random.default_rng(0).permutation(
    [0, 1, 0.5, 0.5, 1e-200, *np.linspace(0.01, 0.99, 35)]
)
VALUES = np.linspace(0.005, 0.995, 60)


def iterated(step, generations):
    path = [np.tile(STARTS, (len(VALUES), 1))]
    for _ in range(generations):
        path.append(step(VALUES[:, None], path[-1]))
    return np.stack(path, axis=-1)


def cue(p, x):
    return betainc(6, 5, p * x)


@pytest.mark.parametrize("K", [1, 2, 3, 6, 8, 13, 16, 21, 37, 90])
def test_a_squeezed_sweep_is_the_plain_loop(K):
    # Both shares are kept, since 1 - x would lose the digits that decide how an orbit leaves 1.
    x, b, path = np.tile(STARTS, (len(VALUES), 1)), VALUES[:, None], []
    y = 1 - x
    for _ in range(300):
        one = other = 0.5
        up, down, stay_up, stay_down = 0.38 * x, (1 - b) * y, x + b * y, y + 0.62 * x
        for _ in range(K):
            one, other = one * stay_up + other * up, one * down + other * stay_down
        x, y = one / (one + other), other / (one + other)
        path.append(x)
    found = nm.sweep(an.TLA(a=0.62, K=K), {"b": VALUES}, STARTS, 300, keep=2)
    assert found.counts().keys() == {"ok"}
    np.testing.assert_allclose(found.values, np.stack(path[-2:], axis=-1), rtol=1e-11)


@pytest.mark.parametrize("generations", [4, 100])
def test_two_basins_stay_apart_and_invalid_places_stay_marked(generations):
    model = an.Cue(threshold="3/5", K=10)
    found = nm.sweep(model, {"p": [*VALUES, 2]}, [*STARTS, 7], generations)
    expected = iterated(cue, generations)[..., -1]
    np.testing.assert_allclose(found.values[:-1, :-1], expected, rtol=1e-9, atol=1e-290)
    assert found.counts() == {"ok": expected.size, "invalid": len(VALUES) + len(STARTS) + 1}


def test_only_sound_ends_of_a_rising_map_stand_for_the_orbits_between():
    """The outer orbits agree at all three points. The second's map may fall, and the third's
    lowest orbit is in doubt."""
    starts = np.column_stack([np.linspace(0, 1, 10), np.linspace(1, 0, 10)])

    def follow(points, states):
        is_doubtful = (points == 2) & (states[:, 0] == 0)
        return 1 + states[:, :1] * states[:, 1:], is_doubtful * nm.Status.UNRESOLVED

    values, _ = squeezed(follow, np.array([True, False, True]), starts)
    assert (values[0] == 1).all()
    assert (values[1:, 1:3] > 1).all()


LINE = "sweep cue threshold=3/5 K=10 --vary p=0.005..0.995:60 --start 0..1:41 --generations 2000"


def test_a_small_sweep_command_does_not_load_the_compiler(tmp_path):
    code = (
        "import sys; from analytic.cli.app import run; "
        "sys.exit(run(sys.argv[1:]) or 'numba' in sys.modules)"
    )
    words = [*LINE.split(), "-o", str(tmp_path / "a.npz")]
    subprocess.run([sys.executable, "-c", code, *words], check=True)


@pytest.mark.parametrize("allowance", [0, 10**5, 10**9])
def test_a_command_gives_the_same_whether_or_not_it_gives_up(monkeypatch, tmp_path, allowance):
    monkeypatch.setattr(sparing, "_ALLOWANCE", allowance)
    assert not run([*LINE.split(), "-o", str(tmp_path / "a.npz")])
    expected = np.tile(np.linspace(0, 1, 41), (len(VALUES), 1))
    for _ in range(300):
        expected = cue(VALUES[:, None], expected)
    np.testing.assert_allclose(nm.load(tmp_path / "a.npz").values, expected, atol=1e-9)
    assert not sparing.is_sparing()
