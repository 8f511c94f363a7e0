import math
import pickle
from fractions import Fraction

import pytest

import analytic as an


def logistic(r):
    return an.Map("r*x*(1 - x)", r=r)


def contrarian(K, noise):
    rows = [[1 - noise, noise], [noise, 1 - noise]]
    return an.Model(rows, an.TallyLearner([0, 1], an.Step(an.K / 2, "1/2")), K=K)


@pytest.mark.parametrize(("period", "count"), [(1, 2), (2, 1), (3, 2), (4, 3), (6, 9), (7, 18)])
def test_the_full_logistic_map_has_the_cycles_of_angle_doubling(period, count):
    found = an.cycles(logistic(4), period)
    assert (len(found), found.complete) == (count, True)
    for cycle in found:
        points = list(map(float, cycle.points))
        assert [4 * x * (1 - x) for x in points] == pytest.approx([*points[1:], points[0]])
        turn = math.asin(math.sqrt(points[0])) / math.pi
        turns = [turn * (2**period + side) for side in (-1, 1)]
        assert any(abs(t - round(t)) < 1e-9 for t in turns)
        assert abs(float(cycle.multiplier)) == pytest.approx(2**period if points[0] else 4)


def test_the_two_cycle_has_its_closed_form():
    r = Fraction(16, 5)
    (cycle,) = pickle.loads(pickle.dumps(an.cycles(logistic(r), 2, digits=40)))
    assert cycle.points[0].minimal_polynomial() == (105, -336, 256)
    assert cycle.multiplier == 4 + 2 * r - r * r and cycle.stability == "stable"


@pytest.mark.parametrize(("r", "period"), [(3, 2), (3, 12), ("3.5", 3), ("3.5", 8), ("3.5", 64)])
def test_absent_periods_are_proved_absent(r, period):
    found = an.cycles(logistic(r), period)
    assert found.complete and not found


def test_the_period_three_window_opens_at_one_plus_root_eight():
    assert not an.cycles(logistic("3.8284"), 3)
    assert sorted(c.stability for c in an.cycles(logistic("3.8285"), 3)) == ["stable", "unstable"]


def test_an_involution_is_a_continuum():
    assert an.cycles(an.Map("1 - x"), 2).continuum
    four = an.cycles(an.Map("1 - x"), 4)
    assert not four and not four.continuum


@pytest.mark.parametrize("K", [3, 301, "inf"])
def test_a_contrarian_without_noise_swaps_the_ends(K):
    found = an.cycles(contrarian(K, 0), 2)
    assert [(c.points, c.stability) for c in found] == [((0, 1), "stable")] and found.complete


def test_a_symmetric_cycle_is_made_of_the_conformists_fixed_points():
    (cycle,) = an.cycles(contrarian(201, Fraction(1, 10)), 2)
    low, _, high = an.fixed_points(an.Bayes(prior="1/2", noise="0.1", select="map", K=201))
    assert [str(point) for point in cycle.points] == [str(low.value), str(high.value)]


def test_a_rising_map_has_no_cycles_at_any_K():
    found = an.cycles(an.Cue(p="0.9", threshold="0.6", K=10**6), 5)
    assert found.complete and not found


@pytest.mark.parametrize("period", [0, 65, 2.5, "2"])
def test_a_bad_period_is_refused(period):
    with pytest.raises(an.LangdynError, match="period"):
        an.cycles(logistic(3), period)


def test_a_long_period_of_a_chaotic_map_is_refused():
    # The iterate has 2^20 fixed points.
    with pytest.raises(an.LimitError, match="shorter period"):
        an.cycles(logistic(4), 20)
