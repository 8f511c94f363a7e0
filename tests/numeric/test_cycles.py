"""Limits and basins give the period and the states of each cycle that they find."""

import csv
import json
import math
from fractions import Fraction

import numpy as np
import pytest

import analytic as an
import numeric as nm
from analytic.cli.app import run

LOGISTIC = an.Map("r*x*(1 - x)")
#: The cycle at r = 3.2 solves r²x² - r(r + 1)x + r + 1 = 0.
SWING = [(21 - math.sqrt(21)) / 32, (21 + math.sqrt(21)) / 32]
#: The values of r at which 1/2 is on a cycle of 128 generations, and on one of 256.
SUPERSTABLE = {128: 3.5699134654, 256: 3.5699387742}


def logistic_orbit(r, x, generations):
    return [x, *(x := r * x * (1 - x) for _ in range(generations))]


@pytest.mark.parametrize("period", SUPERSTABLE)
def test_a_long_cycle_of_one_share(period):
    late = logistic_orbit(r := SUPERSTABLE[period], 0.3, 20_000)[-period:]
    expected = np.roll(late, -np.argmin(late))
    found, basins = nm.limit(LOGISTIC, 0.3, r=r), nm.basins(LOGISTIC.subs(r=r), [0.3, 0.7])
    assert found.periods == period and basins.periods.tolist() == [period]
    assert found.cycle() == pytest.approx(expected, abs=1e-9)
    assert basins.cycle(0) == pytest.approx(expected, abs=1e-9)


def test_an_orbit_that_still_swings_about_its_cycle_is_given_the_least_period():
    late = logistic_orbit(r := 3.6180367591897973, 0.3, 200_000)[-21:]
    assert late[20] == pytest.approx(late[0], abs=1e-12)
    assert sorted(nm.limit(LOGISTIC, 0.3, r=r).cycle()) == pytest.approx(
        sorted(late[1:]), abs=1e-11
    )


def test_a_long_cycle_of_two_variables():
    r = SUPERSTABLE[128]
    found = nm.limit(an.Map({"x": f"{r}*x*(1 - x)", "y": "x"}), [0.3, 0.5])
    late = logistic_orbit(r, 0.3, 20_000)[-128:]
    assert found.periods == 128
    assert np.sort(found.cycle()[:, 0]) == pytest.approx(sorted(late), abs=1e-9)
    assert found.cycle()[1:, 1] == pytest.approx(found.cycle()[:-1, 0])


def test_rotations_of_many_grammars_come_round_together():
    lengths, size = (3, 7, 13), 23
    runs = np.split(np.arange(size), np.cumsum(lengths)[:-1])
    source = np.concatenate([np.roll(run, 1) for run in runs]).tolist()
    learner = an.CountLearner(lambda heard: [Fraction(heard[g]) for g in source])
    model = an.Model(np.eye(size, dtype=int).tolist(), learner, K=1)
    starts = np.zeros((3, size))
    starts[0, [0, 3, 10]], starts[1, 3], starts[2, [0, 1, 2, 3]] = 1 / 3, 1, 1 / 4
    found = nm.limit(model, starts)
    assert found.periods.tolist() == [273, 7, 7]
    assert found.cycle(0)[1:] == pytest.approx(found.cycle(0)[:-1, source])
    assert np.abs(found.cycle(0) - starts[0]).max(axis=1).min() < 1e-12


def test_a_map_with_a_jump_swings_between_its_levels():
    contrarian = an.Bayes(prior=0.5, noise=0.1, assumed_noise=0.9, K="inf")
    assert nm.limit(contrarian, 0.2).cycle().tolist() == [0, 1]


def test_a_sweep_has_each_cycle_at_its_own_index_and_keeps_it(tmp_path):
    nm.sweep(LOGISTIC, {"r": [3.5, 2.5, 3.2, 5]}, [0.3, 7, 0.6]).save(tmp_path / "a.npz")
    found = nm.load(tmp_path / "a.npz")
    assert found.periods.tolist() == [[4, 0, 4], [0, 0, 0], [2, 0, 2], [0, 0, 0]]
    assert found.cycle(2, -1) == pytest.approx(SWING) and found.cycle(1, 0).shape == (0,)
    assert found.cycle_points[2, 0] == pytest.approx(SWING[0])
    with pytest.raises(nm.InputError, match="one whole number for each axis"):
        found.cycle(2)


def test_a_sweep_over_communities_pads_its_cycles():
    model = an.Population(LOGISTIC, communities=2, mixing=0.1)
    found = nm.sweep(model, {"r": [3.2, 2.5, 3.5], "communities": [1, 3]}, 0.3)
    assert found.periods.tolist() == [[2, 2], [0, 0], [4, 4]]
    assert found.cycle(0, 1) == pytest.approx(np.transpose([SWING] * 3))
    assert found.cycle(2, 0)[:, 0] == pytest.approx(found.cycle(2, 1)[:, 2])
    assert np.isnan(found.cycle(2, 0)[:, 1:]).all()


@pytest.mark.parametrize("verb", ["sweep", "basins", "limit"])
def test_every_format_of_a_command_has_the_cycle(verb, capsys):
    def printed(form):
        words = [verb, "map", "f=r*x*(1 - x)", "--vary", "r=2.5,3.2", "--start", "0.3"]
        assert not run([*words, "--format", form])
        return capsys.readouterr().out

    rests, swings = csv.DictReader(printed("csv").splitlines())
    assert rests["cycle"] == "" and swings["period"] == "2"
    assert sorted(json.loads(swings["cycle"])) == pytest.approx(SWING, rel=1e-5)
    row = json.loads(printed("json"))["limits" if verb == "limit" else "rows"][1]
    states = [float(x["value"] if verb == "limit" else x) for x in row["cycle"]]
    assert row["period"] == 2 and sorted(states) == pytest.approx(SWING, rel=1e-5)
    for form in ("table", "latex"):
        assert all(text in printed(form) for text in ("period", "0.51304", "0.79945"))
