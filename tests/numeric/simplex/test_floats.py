from fractions import Fraction

import numpy as np
import pytest

import analytic as an
import numeric as nm
from analytic.algebra.balls import precision
from analytic.algebra.convert import to_ball
from analytic.lowering.simplex import lower_simplex
from analytic.systems.simplex.building import map_of
from numeric.protocols import Status
from tests.many_grammar_cases import (
    CASES,
    PURE,
    counted,
    enumerated,
    interior,
    next_state,
    smith,
    stubborn,
)
from tests.many_grammar_reference import BOOSTED, SMITH, WORD_ORDER

ONE = np.zeros(1, int)


def floats(values):
    return np.array([float(Fraction(value)) for value in values])


@pytest.mark.parametrize("name", CASES)
def test_a_step_and_its_jacobian(name):
    model = CASES[name]()
    kernel, shares = lower_simplex(model, {}), interior(model)
    (after,) = kernel.step(ONE, floats(shares)[None])
    assert after == pytest.approx(floats(enumerated(model, shares)), rel=1e-11, abs=0)
    vertex, tiny = [Fraction(g == 0) for g in range(len(shares))], Fraction(1, 10**20)
    for here in (shares, vertex):
        moved = [here[0] - tiny, *here[1:-1], here[-1] + tiny]
        pairs = zip(next_state(model, moved), next_state(model, here), strict=True)
        (jacobian,) = kernel.slopes(ONE, floats(here)[None])
        expected = floats((a - b) / tiny for a, b in pairs)
        assert jacobian[:, -1] - jacobian[:, 0] == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("name", CASES)
def test_real_learners_choose_as_the_map_says(name):
    model, rng = CASES[name](), np.random.default_rng(1)
    kernel = lower_simplex(model, {})
    spoken = kernel.learners.emissions(0)[1]
    heard = rng.choice(len(spoken), (model.K, 20_000), p=spoken)
    found = (
        np.bincount(kernel.learners.learn(0, heard, rng), minlength=len(model.grammars)) / 20_000
    )
    vertex = [g == 1 for g in range(len(found))]
    assert found == pytest.approx(floats(next_state(model, vertex)), abs=0.015)


@pytest.mark.parametrize(
    "model", [stubborn(K=10**6), stubborn(K=600, teachers=30), smith(1, 3, K=150)], ids=str
)
def test_long_childhoods(model):
    shares = interior(model)
    with precision(200):
        expected = [float(ball) for ball in map_of(model).step(list(map(to_ball, shares)))]
    assert nm.step(model, floats(shares)) == pytest.approx(expected, rel=1e-11, abs=0)


@pytest.mark.parametrize(("concentration", "K"), SMITH)
def test_smiths_limits(concentration, K):
    symmetric, _, boosted, vertex = SMITH[concentration, K]
    starts = np.array([np.full(27, 1 / 27), floats(BOOSTED), np.eye(27)[0]])
    ends = nm.limit(smith(concentration=concentration, K=K), starts).values
    assert ends[:, 0] == pytest.approx([symmetric, boosted, vertex], abs=1e-9)


def test_word_orders_drift_to_verb_second():
    ends = nm.orbit(an.GibsonWexler(K=128), np.eye(8), 30)[-1]
    for start, grammar, share in WORD_ORDER:
        assert ends[start, grammar] == pytest.approx(share, abs=1e-7)


def test_rounding_does_not_break_a_symmetry():
    end = nm.orbit(smith(K=10), np.full(27, 1 / 27), 200)[-1]
    assert end[[0, 13, 26]] == pytest.approx([SMITH[1, 10][0]] * 3, abs=1e-9)


def test_map_ties_are_exact_at_every_point_of_a_grid():
    """At noise 1/3 one utterance exactly makes up for the prior, and next to it it does not."""
    noises = [Fraction(1, 3) + shift for shift in (-Fraction(1, 10**30), 0, Fraction(1, 10**30))]
    model = smith(2, 2, K=3, select="map")
    found = nm.step(model, floats(interior(model)), noise=noises)
    expected = [floats(enumerated(model.subs(noise=noise), interior(model))) for noise in noises]
    assert found == pytest.approx(np.array(expected), rel=1e-12)
    assert len({row.round(6).tobytes() for row in expected}) == 3


def test_points_without_a_posterior_are_invalid():
    arrays = {"noise": np.array([0, 0.1, 0.1, 1]), "concentration": np.array([1.0, 1, 0, 1])}
    (piece,) = an.Regularity(meanings=2, classes=2, K=2).lower(**arrays).pieces
    assert piece.points.tolist() == [1]


def test_a_very_slow_chain_still_reaches_the_prior():
    ends = nm.limit(smith(2, 2, K=80, teachers=1), [1, 0, 0, 0]).values
    assert ends == pytest.approx([1 / 3, 1 / 6, 1 / 6, 1 / 3], rel=1e-9)


@pytest.mark.parametrize("K", [1, 2])
def test_a_rotation_is_a_cycle(K):
    model = counted(lambda n: [Fraction(n[g - 1], K) for g in range(3)], PURE, K=K)
    status = lower_simplex(model, {}).limits(ONE, np.array([[0.5, 0.3, 0.2]]), None).status
    assert status == Status.CYCLE


@pytest.mark.parametrize("K", [1, 2])
def test_limits_and_basins_give_the_rotation(K):
    model = counted(lambda n: [Fraction(n[g - 1], K) for g in range(3)], PURE, K=K)
    limit, basins = nm.limit(model, [0.5, 0.3, 0.2]), nm.basins(model, [[0.5, 0.3, 0.2]])
    assert limit.periods == 3 and sorted(limit.cycle_points) == pytest.approx([0.2, 0.3, 0.5])
    assert basins.periods.tolist() == [3] and basins.attractors[0] == pytest.approx([0.2, 0.5, 0.3])


def test_a_saved_limit_keeps_its_cycle(tmp_path):
    nm.limit(an.Map("r*x*(1 - x)"), 0.3, r=[2.5, 3.2]).save(tmp_path / "limits.npz")
    found = nm.load(tmp_path / "limits.npz")
    assert found.periods.tolist() == [0, 2] and np.isnan(found.cycle_points[0])
    assert abs(found.cycle_points[1] - 21 / 32) == pytest.approx(21**0.5 / 32)


def test_too_large_a_table_is_refused_with_its_size():
    with pytest.raises(
        an.LimitError, match=r"256 grammars.*3,247,943,160 count vectors.*smaller K"
    ):
        nm.step(smith(4, 4, K=20), np.full(256, 1 / 256))


def test_a_seed_gives_trigger_learners_the_draws_of_the_first_release():
    """A paper may cite a seeded run. The shares are those that version 0.1.0 gave."""
    run = nm.simulate(
        an.GibsonWexler(K=4), start=[1 / 8] * 8, generations=3, size=50, seed=1, agents=True
    )
    assert run.values.ravel()[-4:].tolist() == pytest.approx([0.12, 0.24, 0.02, 0.06])
