"""Cuts that pass many totals, against every jump taken alone and against sums in floats."""

import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom

import analytic as an
from analytic.proofs.bifurcations import jumps
from analytic.proofs.bifurcations.findings import signature

t = an.Parameter("t")
NOISY = [["9/10", "1/10"], ["1/5", "4/5"]]


def tally(emissions, weights, rule, **settings):
    return an.Model(emissions, an.TallyLearner(weights, rule), **settings)


def told(found):
    events = [(b.value.decimal(20), b.kind) for b in found]
    phases = [
        (p.interval.low.decimal(20), p.interval.includes_low, signature(p.portrait))
        for p in found.phases
    ]
    return found.complete, events, phases


QUICK = [
    an.Cue(p="9/10", threshold=t, K=40),
    an.Cue(p=1, threshold=t, K=12, strict=True),
    an.Cue(p="9/10", threshold=t, K=40, teachers=2),
    an.Cue(p=1, threshold=t, K=12, teachers=1),
    an.Bayes(noise="1/5", prior=t, K=30, select="map"),
    tally(NOISY, [0, 1], an.Step("K*t^2", "1/3"), K=30),
]
SLOW = [
    an.Cue(p="9/10", threshold=t, K=60, teachers=5),
    an.Bayes(noise="4/5", assumed_noise="1/5", prior=t, K=24, select="map", teachers=3),
    an.Bayes(prior="3/5", noise=t, K=9, select="map"),
    an.Bayes(prior="9/10", noise=t, K=14, select="map"),
    an.Bayes(prior="3/5", noise="1/5", assumed_noise=t, K=16, select="map"),
    an.Population(an.Cue(p="9/10", threshold=t, K=20), turnover="1/2", fitness=[2, 1]),
    tally([[t, 1 - t], [0, 1]], [1, 0], an.Step("K*t/2", t), K=12),
    tally(NOISY, [1, -1], an.Logistic(t / (1 - t), 1, "map"), K=12),
    tally([["1/2", "1/2", 0], [0, "1/3", "2/3"]], [1, 0, -1], an.Step("K*(2*t - 1)"), K=12),
    tally([["1/2", "1/2", 0], [0, "1/3", "2/3"]], [2, 0, -1], an.Step("K*t"), K=12, teachers=3),
]


@pytest.mark.parametrize(
    "model", [*QUICK, *(pytest.param(model, marks=pytest.mark.slow) for model in SLOW)], ids=str
)
def test_clearing_many_jumps_at_once_changes_nothing(model, monkeypatch):
    lists = []
    for few in (0, 1000):
        monkeypatch.setattr(jumps, "_FEW_JUMPS", few)
        monkeypatch.setattr(jumps, "_FEW_FAMILIES", few)
        lists.append(told(an.bifurcations(model, "t=0..1")))
    assert lists[0] == lists[1] and lists[0][0]


def test_the_highest_threshold_at_which_a_cue_lasts():
    K, x = 3000, np.linspace(0.9, 1, 20_001)
    last = next(m for m in range(2700, 0, -1) if (binom.sf(m - 1, K, 0.9 * x) > x).any())
    found = an.bifurcations(an.Cue(p="0.9", K=K), "threshold")
    assert found.complete and [b.rational for b in found] == [Fraction(1, K), Fraction(last, K)]


@pytest.mark.slow
def test_a_map_learner_up_to_a_noise_of_one_half():
    K, x = 400, np.linspace(0, 1, 20_001)

    def count(noise):
        lead = np.log(1.5) + np.arange(-K, K + 1, 2) * np.log(1 / noise - 1)
        f = binom.sf(K - (lead > 0).sum(), K, noise + (1 - 2 * noise) * x)
        return np.diff(np.r_[True, (f > x)[1:-1], False]).sum()

    found = an.bifurcations(an.Bayes(prior="3/5", K=K, select="map"), "noise=0..1/2")
    beside = [float(b) + step for b in found for step in (-1e-6, 1e-6)]
    assert found.complete and beside
    for noise in [*np.linspace(0.4, 0.499, 40), *beside]:
        (phase,) = (phase for phase in found.phases if Fraction(noise) in phase.interval)
        assert len(phase.portrait) == count(noise), noise


def test_a_jump_of_high_degree_has_its_digits():
    """The odds 3/2·((1 - t)/t)^n are even where t = 1/(1 + (2/3)^(1/n))."""
    import mpmath

    model = an.Bayes(prior="3/5", noise="1/5", K=200, select="map")
    found = an.bifurcations(model, "assumed_noise=0..1/2")
    (jump,), x = found, np.linspace(0, 1, 20_001)
    needed = next(k for k in range(101) if (binom.sf(k - 1, 200, 0.2 + 0.6 * x) < x)[:-99].any())
    with mpmath.workdps(40):
        value = 1 / (1 + (mpmath.mpf(2) / 3) ** (mpmath.mpf(1) / (2 * (needed - 1) - 200)))
        assert found.complete and abs(jump.value.to_mpmath() - value) < 1e-29


def test_a_small_question_does_not_load_numpy():
    code = (
        "import sys, analytic as an; an.bifurcations(an.Batch(a='1/2', K=3), 'b');"
        "an.bifurcations(an.Cue(p='0.9', K=5), 'threshold'); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
