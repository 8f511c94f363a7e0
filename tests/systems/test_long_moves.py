"""Tallies whose moves are long. Expected values come from the whole law of the total, by
convolution in mpmath or in floats."""

from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest
from scipy.signal import fftconvolve
from scipy.special import expit

import analytic as an
from analytic.algebra.float_intervals import Intervals
from analytic.algebra.intervals import open_interval
from analytic.proofs.bifurcations.elimination import by_elimination
from analytic.proofs.bifurcations.rectangles import by_rectangles
from analytic.systems.families import long_moves
from analytic.systems.families.choosing import enclosure_of
from analytic.systems.families.family import Family
from analytic.systems.line.curves import structured_curve
from analytic.systems.line.fresh import FreshTally

t = an.Parameter("t")
UNIT = open_interval(Fraction(0), Fraction(1))
EMISSIONS = [[t * 3 / 4, "1/4", (1 - t) * 3 / 4], ["1/10", "3/10", "3/5"]]
#: Each rule, and its chance at the totals z for the parameter s.
RULES = {
    "step": (an.Step(1, t), lambda z, s: (z > 1) + s * (z == 1)),
    "sharp": (an.Logistic(t / (1 - t), 2), lambda z, s: 1 / (1 + (1 - s) / s * 2.0**-z)),
    "gentle": (an.Logistic(2, 1 + t / 50), lambda z, s: 1 / (1 + (1 + s / 50) ** -z / 2)),
    "falling": (an.Logistic(2, t), lambda z, s: 1 / (1 + s**-z / 2)),
    "table": (an.Table("t/(1 + total^2)"), lambda z, s: s / (1 + z**2)),
}


def tally(weights, rule, K):
    return an.Model(EMISSIONS, an.TallyLearner(weights, rule), K=K)


def move(weights, x, s):
    law = np.zeros(
        max(weights) - min(weights) + 1, object if isinstance(x, mp.mpf) else type(x * s)
    )
    for weight, a, b in zip(weights, (s * 3, 1, 3 - s * 3), (1, 3, 6), strict=True):
        law[weight - min(weights)] += x * a / 4 + (1 - x) * b / 10
    return law


def true_jet(weights, chance, K, x, z):
    """f, f_x, f_z, f_xx, f_xz and f_xxx at the position z. An imaginary step differentiates."""
    s = 1 / (1 + np.exp(-z - 1e-30j))
    law, push = move(weights, x, s), move(weights, 1, s) - move(weights, 0, s)
    rule, found = chance(np.arange(K * min(weights), K * max(weights) + 1.0), s), []
    for order in range(4):
        total = np.ones(1)
        for k in range(K):
            total = np.convolve(total, push * (K - k) if k < order else law)
        found.append(total @ rule)
    f, slope, bend, third = found
    return f.real, slope.real, f.imag * 1e30, bend.real, slope.imag * 1e30, third.real


def escapes(weights, name, K):
    (rule, chance), rng, count = RULES[name], np.random.default_rng(K), 0
    widths = np.repeat([0.3, 0.1, 0.03, 1e-2, 1e-3, 1e-8], 3)[:, None]
    low = np.stack([rng.uniform(0.2, 0.7, len(widths)), rng.uniform(0, 2, len(widths))], -1)
    boxes = Intervals(low, low + widths)
    bounds = enclosure_of(tally(weights, rule, K), UNIT)
    with np.errstate(all="ignore"):
        found = [*bounds.jet(boxes[:, 0], boxes[:, 1]), bounds.third(boxes[:, 0], boxes[:, 1])]
    assert all(part.width[-1] < 0.1 for part in found)
    for row, corner in enumerate(np.where(rng.random(low.shape) < 0.5, boxes.low, boxes.high)):
        for part, true in zip(found, true_jet(weights, chance, K, *corner), strict=True):
            count += not part.low[row] - 1e-11 <= true <= part.high[row] + 1e-11
    return count


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize(("weights", "K"), [([3, 1, -2], 4), ([2, 0, -1], 9), ([3, 1, -2], 70)])
def test_the_bounds_hold_the_derivatives(weights, name, K):
    assert not escapes(weights, name, K)


def test_leaving_out_the_higher_orders_is_seen(monkeypatch):
    monkeypatch.setattr(long_moves, "_smoothed_terms", lambda *_: [0.0] * 11)
    assert escapes([3, 1, -2], "step", 70)


@pytest.mark.parametrize("x", ["1/1000000", "1/5", "1/2", "9/10"])
@pytest.mark.parametrize("name", ["step", "sharp", "gentle"])
def test_the_curve_keeps_the_digits_of_a_tiny_chance(name, x):
    weights, K, (rule, chance) = [3, 1, -2], 48, RULES[name]
    curve = structured_curve(tally(weights, rule, K).subs(t="7/8"))
    assert isinstance(curve, FreshTally)
    with mp.workdps(60):
        share, s, total = mp.mpf(x), mp.mpf(7) / 8, np.ones(1, object)
        for _ in range(K):
            total = np.convolve(total, move(weights, share, s))
        true = sum(p * chance(mp.mpf(z), s) for z, p in enumerate(total, K * min(weights)))
        found = curve.enclose(Fraction(x), 150).value
        assert abs(mp.mpf(found.mid().str(50, radius=False)) / true - 1) < 1e-40


@pytest.mark.parametrize(
    ("weights", "rule", "K"),
    [
        ([3, 1, -2], an.Step(0), 7),
        ([1, 0, -1], an.Logistic("3/2", 9), 6),
        ([-2, 0, 1], an.Step(0), 8),
        ([1, 0, -1], an.Table([0] * 8 + ["1/3", 1, "9/10"] + [1] * 6), 8),
    ],
)
def test_rectangles_agree_with_elimination(weights, rule, K):
    emissions = [[t * 19 / 20, "1/20", (1 - t) * 19 / 20], ["1/20", "1/20", "9/10"]]
    family = Family(an.Model(emissions, an.TallyLearner(weights, rule), K=K))
    found = by_rectangles(family, enclosure_of(family.model, UNIT))
    exact, bounded = (
        sorted((e.kind, e.value.text(20), e.at.text(20)) for e in own.events)
        for own in (by_elimination(family.exact, UNIT), found)
    )
    assert exact and bounded == exact and not found.unresolved


@pytest.mark.slow
def test_a_fold_at_a_large_K_matches_floats():
    weights, K = [3, 1, -2], 4096
    found = an.bifurcations(tally(weights, an.Logistic("3/2", 2), K), "t=0..1")
    (fold,) = found
    assert found.complete and [len(phase.portrait) for phase in found.phases] == [1, 3]

    def excess(x, s):
        total = move(weights, x, s)
        for _ in range(12):
            total = fftconvolve(total, total)
        return total @ expit(np.log(1.5) + np.log(2) * (np.arange(len(total)) - 2 * K)) - x

    shares = float(fold.at) + np.linspace(-2e-3, 2e-3, 41)
    below, above = (max(excess(x, float(fold) + d) for x in shares) for d in (-1e-7, 1e-7))
    assert below < 0 < above


def test_weights_that_are_all_equal_have_no_moves():
    """Every learner has the total K, so f is the constant t·2^K/(1 + t·2^K)."""
    found = an.bifurcations(tally([1, 1, 1], an.Logistic(t, 2), 40), "t=0..1")
    ((point,),) = (phase.portrait for phase in found.phases)
    odds = found.phases[0].sample.rational * 2**40
    assert found.complete and point.value.rational == odds / (1 + odds)
