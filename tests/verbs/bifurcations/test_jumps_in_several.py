"""Maps of several variables that jump, against their fixed points at single values."""

import json
import random
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

import analytic as an
from analytic.errors import LimitError
from analytic.proofs.bifurcations import jumps
from analytic.verbs.bifurcations import several

t = an.Parameter("t")
THREE = [["9/10", "1/20", "1/20"], ["1/30", "14/15", "1/30"], ["1/20", "1/20", "9/10"]]


def pair(learner, **settings):
    return an.Population(learner, **{"communities": 2, "mixing": "1/10"} | settings)


def census(model, name, value, period=1):
    own = model.subs(**{name: value})
    found = an.cycles(own, period, digits=8) if period > 1 else an.fixed_points(own, digits=8)
    assert found.complete, own
    return Counter(item.stability for item in found)


def check(model, parameter, period=1, tries=3):
    """Every value that is tried lies in one phase, and has the fixed points of that phase."""
    found, draw = an.bifurcations(model, parameter, period=period, digits=12), random.Random(1)
    assert found.complete, found.unresolved
    values, step = [], Fraction(1, 10**9)
    for phase in found.phases:
        low, high = phase.interval.low.bounds[1], phase.interval.high.bounds[0]
        values += [low + (high - low) * Fraction(draw.randint(1, 999), 1000) for _ in range(tries)]
    for event in (event for event in found if event.kind == "jump"):
        near = event.rational or Fraction(round(event.value.bounds[0] / step)) * step
        values += [near - step, near + step, *[near] * (event.rational is not None)]
    for value in values:
        (phase,) = (own for own in found.phases if value in own.interval)
        expected = census(model, found.parameter, value, period)
        assert Counter(item.stability for item in phase.portrait) == expected, value
    return found


QUICK = [
    (pair(an.Cue(p="0.9", K=6)), "threshold"),
    (pair(an.Bayes(noise="1/10", K=5, select="map"), mixing="1/20"), "prior"),
    (
        an.Population(
            {"a": an.Cue(p=1, threshold=t, K=3), "b": an.Cue(p=1, threshold=1 - t, K=4)},
            mixing="1/20",
        ),
        "t",
    ),
    (an.Model(THREE, an.CountLearner(an.Posterior([t / 2, t / 2, 1 - t], select="map")), K=3), "t"),
    (pair(an.Batch(a="0.3", b="0.2", K="inf", teachers=3), mixing=None), "mixing"),
    (pair(an.TLA(a="0.3", b="0.2", K="inf"), mixing=None), "mixing"),
    (pair(an.Cue(p="0.9", K="inf", teachers=3)), "threshold"),
    (pair(an.Cue(p="0.9", K="inf"), fitness=[1, "6/5"]), "threshold"),
]
SLOW = [
    (pair(an.Bayes(prior="0.8", K=5, select="map"), mixing="1/20"), "noise=0..1/2"),
    (pair(an.Bayes(prior="0.7", noise="0.1", K=6, select="map")), "assumed_noise"),
    (an.Regularity(noise="1/10", K=3, select="map"), "concentration"),
    (
        an.Population(an.Cue(p="0.9", K=4), communities=3, network="line", mixing="1/20"),
        "threshold",
    ),
    (pair(an.Batch(b="0.2", K="inf"), turnover="1/2"), "a"),
    (pair(an.Bayes(prior="0.6", noise="0.2", K=7)), "select=1..1.3"),
]


@pytest.mark.parametrize(
    ("model", "parameter"),
    [*QUICK, *(pytest.param(*case, marks=pytest.mark.slow) for case in SLOW)],
    ids=str,
)
def test_each_phase_has_the_fixed_points_of_its_values(model, parameter):
    assert len(check(model, parameter)) > 0


def counted_in_floats(K, cues, p=0.9, mixing=0.1):
    """The fixed points of two communities of cue learners. If the first hears h, then the second
    must have the share that makes it so, and must in turn be taught that share."""

    def learned(heard):
        return binom.sf(cues - 1, K, p * np.clip(heard, 0, 1))

    heard = np.append(np.geomspace(1e-9, 0.01, 500), np.linspace(0.0101, 1.0001, 3001))
    second = (heard - (1 - mixing) * learned(heard)) / mixing
    gap = learned(mixing * learned(heard) + (1 - mixing) * second) - second
    return 1 + np.count_nonzero(np.diff(np.sign(gap)))


def test_dialects_whose_learner_is_a_long_polynomial_lose_no_point_to_rounding():
    found = an.fixed_points(pair(an.Cue(p="0.9", K=120, threshold="29/120")))
    assert found.complete and len(found) == counted_in_floats(120, 29)


@pytest.mark.parametrize("K", [10, pytest.param(120, marks=pytest.mark.slow)])
def test_the_jumps_of_two_dialects_are_where_floats_count_another_number(K):
    found = an.bifurcations(pair(an.Cue(p="0.9", K=K)), "threshold", digits=8)
    counts = [counted_in_floats(K, cues) for cues in range(1, K + 1)]
    changes = [Fraction(n, K) for n in range(1, K) if counts[n - 1] != counts[n]]
    assert found.complete and [event.rational for event in found] == changes
    assert all(phase.interval.includes_high for phase in found.phases[:-1])


@pytest.mark.parametrize(
    "model",
    [
        pair(an.Cue(p=1, threshold=t, K=8), turnover="1/2"),
        pair(an.Bayes(noise="1/20", assumed_noise="1/4", prior=t, K=6, select="map")),
        pair(an.Bayes(noise="19/20", prior=t, K=7, select="map"), fitness=[1, 2]),
    ],
    ids=str,
)
def test_clearing_many_jumps_at_once_changes_nothing(model, monkeypatch):
    lists = []
    for few in (0, 1000):
        monkeypatch.setattr(jumps, "_FEW_JUMPS", few)
        found = an.bifurcations(model, "t", digits=8)
        phases = [(p.interval, Counter(x.stability for x in p.portrait)) for p in found.phases]
        lists.append((found.complete, [event.value for event in found], phases))
    assert lists[0] == lists[1] and lists[0][0] and lists[0][1]


@pytest.mark.parametrize(
    ("model", "name", "values"),
    [
        (pair(an.Bayes(prior="0.6", noise="0.05")), "K=1..6", range(1, 7)),
        (pair(an.Bayes(prior="0.6", noise="0.05", K=6)), "teachers", [1, 2, 3, 6]),
    ],
    ids=["K", "teachers"],
)
def test_communities_along_whole_values(model, name, values):
    found = an.bifurcations(model, name, digits=8)
    own = [census(model, found.parameter, value) for value in values]
    changes = [value for value, a, b in zip(values[1:], own, own[1:], strict=False) if a != b]
    assert found.complete and changes and [event.rational for event in found] == changes


def test_cycles_along_a_cut_that_moves():
    contrary = an.Model([[1, 0], [0, 1]], an.TallyLearner([0, 1], an.Step("K*t")), K=3, t="0..1")
    assert len(check(pair(contrary, mixing="1/7"), "t", period=2, tries=1)) > 0


@pytest.mark.parametrize("threshold", ["9/20", "81/200", "9/100", "1/2"])
def test_every_fixed_point_of_step_learners_is_listed(threshold):
    cut, heard = Fraction(threshold) / Fraction(9, 10), [(9, 1), (1, 9)]

    def learned(state):
        gaps = (Fraction(a * state[0] + b * state[1], 10) - cut for a, b in heard)
        return tuple(Fraction(1 + (gap > 0) - (gap < 0), 2) for gap in gaps)

    states = product([Fraction(k, 4) for k in range(5)], repeat=2)
    found = an.fixed_points(pair(an.Cue(p="0.9", threshold=threshold, K="inf")))
    assert found.complete
    assert [point.rational[::2] for point in found] == [x for x in states if learned(x) == x]
    assert all((Fraction(1, 2) in p.rational) == (p.stability == "unstable") for p in found)


def test_a_constant_learner_has_one_level():
    found = an.fixed_points(pair(an.Bayes(K=3, prior="1/2", noise="1/2")))
    assert [point.rational for point in found] == [(Fraction(1, 2),) * 4]


def test_a_saddle_beside_the_border_is_certified():
    found = an.fixed_points(pair(an.Cue(p="0.9", threshold="0.42", K=100)), digits=8)
    assert found.complete and len(found) == counted_in_floats(100, 42)


def test_a_jump_has_no_state_in_any_format(cli):
    command = "bifurcations cue p=0.9 K=4 communities=2 mixing=0.1 --vary threshold"
    events = json.loads(cli(f"{command} --format json").out)["bifurcations"]
    assert events and all(own["kind"] == "jump" and own["state"] is None for own in events)
    assert len(cli(f"{command} --format csv").out.splitlines()) == len(events) + 1


def test_too_many_families_are_refused_at_once():
    with pytest.raises(LimitError, match="limit is 64"):
        an.bifurcations(pair(an.Bayes(prior="0.6", K=400, select="map")), "noise")


def test_cycles_of_one_variable_are_followed_where_the_search_gives_out(monkeypatch):
    monkeypatch.setattr(several, "_search", lambda survey: False)
    found = an.bifurcations(an.Map("r*x*(1 - x)"), "r=3.2..3.6", period=2, digits=10)
    assert not found.complete
    assert [(float(b), b.kind) for b in found] == [(pytest.approx(1 + 6**0.5), "flip")]
