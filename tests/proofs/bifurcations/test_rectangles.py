"""The search on rectangles, against elimination, plain sums in mpmath, and float sweeps."""

import random
from fractions import Fraction
from itertools import product

import mpmath as mp
import numpy as np
import pytest
from scipy.stats import binom

import analytic as an
from analytic.algebra.float_intervals import Intervals
from analytic.algebra.intervals import open_interval
from analytic.models.parse import expression
from analytic.proofs.bifurcations.elimination import by_elimination
from analytic.proofs.bifurcations.powers import by_powers
from analytic.proofs.bifurcations.rectangles import by_rectangles
from analytic.systems.families import masses, tallies
from analytic.systems.families.choosing import enclosure_of
from analytic.systems.families.enclosures import Values
from analytic.systems.families.family import Family

UNIT = open_interval(Fraction(0), Fraction(1))
t = an.Parameter("t")


def placed(events):
    return sorted((e.value.decimal(20), e.kind, e.at.decimal(20)) for e in events)


@pytest.mark.parametrize(
    ("K", "value"),
    [(100, "0.413157836784580886932150888468"), (1000, "0.472425661073865600075830825789")],
)
def test_the_bayesian_fold_is_the_only_one(K, value):
    found = an.bifurcations(an.Bayes(prior="3/5", K=K), "noise=0..1/2")
    assert ([(str(e), e.kind) for e in found], found.complete) == ([(value, "fold")], True)


def random_learner(rng):
    def chance():
        a, b = (Fraction(rng.choice([0, 1, 2, 9, 10, 11, 12]), 12) for _ in "ab")
        return a + (b - a) * t

    kind, K, e = rng.randrange(3), rng.choice([4, 6]), Fraction(rng.randint(0, 3), 12)
    teachers = rng.choice([None, None, K // 2])
    if kind == 0:
        p, rule = chance(), an.Step(rng.randint(-2, 2), rng.choice([0, 1, "1/3", t]))
        rows, weights = [[1 - e, e, 0], [0, p, 1 - p]], rng.choice([[1, 0, -1], [-1, 0, 1]])
        return an.Model(rows, an.TallyLearner(weights, rule), K=K, teachers=teachers)
    rule = an.Step(rng.randint(-2, 2), rng.choice([0, 1, "1/3"]))
    if kind == 1:
        rule = an.Logistic(rng.choice([2, "1/3"]), rng.choice([5, 9, "1/7"]))
    rows = [[1 - e * t, e * t], [t, 1 - t]]
    return an.Model(rows, an.TallyLearner([1, -1], rule), K=K, teachers=teachers)


@pytest.mark.parametrize("seeds", [range(6), pytest.param(range(6, 40), marks=pytest.mark.slow)])
def test_rectangles_agree_with_elimination(seeds):
    complete = events = 0
    for seed in seeds:
        model = random_learner(random.Random(seed))
        if not model.free:
            continue
        exact = by_elimination(Family(model).exact, UNIT).events
        found = by_rectangles(Family(model, 0), enclosure_of(model, UNIT), 0)
        listed = placed(found.events)
        assert set(listed) <= set(placed(e for e in exact if e.at is not None)), seed
        missed = [e for e in exact if e.at is None or placed([e])[0] not in listed]
        assert all(any(e.value in doubt for doubt in found.unresolved) for e in missed), seed
        assert len(set(listed)) == len(listed)
        complete, events = complete + (not found.unresolved), events + len(listed)
    assert complete > 0.7 * len(seeds) and events > len(seeds) / 4


def bayes(x, noise, K=30):
    q, ratio = x * (1 - noise) + (1 - x) * noise, noise / (1 - noise)
    masses = (mp.binomial(K, k) * q**k * (1 - q) ** (K - k) for k in range(K + 1))
    return sum(mass / (1 + ratio ** (2 * k - K) / 2) for k, mass in enumerate(masses))


def batch(x, b, K=12):
    one, two = x / 3, (1 - x) * (1 - b)
    return sum(
        mp.binomial(K, i)
        * mp.binomial(K - i, j)
        * one**i
        * two**j
        * (1 - one - two) ** (K - i - j)
        * (b if i == j else 1)
        for i in range(K + 1)
        for j in range(min(i, K - i) + 1)
    )


def taught(x, noise):
    """Three teachers, with two utterances each."""
    right, wrong = ([(1 - q) ** 2, 2 * q * (1 - q), q**2] for q in (1 - noise, noise))
    block = np.array([x * a + (1 - x) * b for a, b in zip(right, wrong, strict=True)])
    law = np.convolve(np.convolve(block, block), block)
    return sum(p / (1 + (noise / (1 - noise)) ** (2 * k - 6) / 2) for k, p in enumerate(law))


def selected(x, s):
    return (1 - s) * x + s * bayes(x * s / (x * s + 1 - x), s, 8)


def gentle(x, s, K=30):
    q = 0.2 + 0.6 * x
    masses = (mp.binomial(K, k) * q**k * (1 - q) ** (K - k) for k in range(K + 1))
    return sum(m / (1 + 3**-s * (1 + s / 25) ** (K - 2 * k)) for k, m in enumerate(masses))


def doubting(x, s, teachers=13, block=1):
    first = mp.matrix([[1, 0, 0], [1, 0, 0], [0, 1, 0]])
    second = mp.matrix([[1 - s, s, 0], [0, 0, 1], [0, 0, 1]])
    one, two = (
        (first * 0.75 + second * 0.25) ** block,
        (first * s / 4 + second * (1 - s / 4)) ** block,
    )
    last = mp.matrix([[s, 1 - s, 0]]) * (x * one + (1 - x) * two) ** teachers
    return last[0] + last[1]


def tabled(x, s, K=9):
    q = s + x * (1 - 2 * s)
    masses = (mp.binomial(K, k) * q**k * (1 - q) ** (K - k) for k in range(K + 1))
    return sum(m * [s, 0.25, 1 - s * s][k % 3] for k, m in enumerate(masses))


MOVES = [[[1, 0, 0], [1, 0, 0], [0, 1, 0]], [[1 - t, t, 0], [0, 0, 1], [0, 0, 1]]]
DOUBTING = an.Model(
    [["3/4", "1/4"], [t / 4, 1 - t / 4]], an.OnlineLearner([t, 1 - t, 0], MOVES, [0, 0, 1]), K=13
)
TABLED = an.TallyLearner([1, 0], an.Table([[t, "1/4", 1 - t * t][k % 3] for k in range(10)]))
GENTLE = an.TallyLearner([1, -1], an.Logistic(3**t, 1 + t / 25))
FAMILIES = [
    (an.Bayes(prior="2/3", noise=t, K=30), bayes),
    (an.Batch(a="2/3", b=t, ties=t, K=12), batch),
    (an.Bayes(prior="2/3", noise=t, K=6, teachers=3), taught),
    (an.Population(an.Bayes(prior="2/3", noise=t, K=8), turnover=t, fitness=[t, 1]), selected),
    (an.Model([["4/5", "1/5"], ["1/5", "4/5"]], GENTLE, K=30), gentle),
    (DOUBTING, doubting),
    (DOUBTING.subs(K=15, teachers=5), lambda x, s: doubting(x, s, 5, 3)),
    (an.Model([[1 - t, t], [t, 1 - t]], TABLED, K=9), tabled),
]


def escapes(model, f):
    """How many true derivatives lie outside their bounds, on rectangles of several sizes."""
    rng, count = np.random.default_rng(1), 0
    low = np.stack([rng.uniform(0, 0.7, 4), rng.uniform(-2, 2, 4)], -1)
    boxes = Intervals(low, low + np.array([[0.3], [1e-2], [1e-5], [1e-8]]))
    bounds = enclosure_of(model, UNIT)
    with np.errstate(all="ignore"):
        found = [*bounds.jet(boxes[:, 0], boxes[:, 1]), bounds.third(boxes[:, 0], boxes[:, 1])]
    assert all(part.width[-1] < 1e-2 for part in found)
    with mp.workdps(20):
        for row, corner in enumerate(np.where(rng.random((4, 2)) < 0.5, boxes.low, boxes.high)):
            for part, n in zip(
                found, [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (3, 0)], strict=True
            ):
                true = mp.diff(lambda x, z: f(x, 1 / (1 + mp.exp(-z))), corner.tolist(), n)
                count += not part.low[row] <= true <= part.high[row]
    return count


@pytest.mark.parametrize(("model", "f"), FAMILIES, ids=lambda each: getattr(each, "__name__", ""))
def test_the_bounds_hold_the_derivatives(model, f):
    assert not escapes(model, f)


@pytest.mark.parametrize("family", FAMILIES[:2], ids=["bayes", "batch"])
def test_a_planted_fault_in_the_bounds_is_seen(family, monkeypatch):
    def at_one_end(n, k, chance, true=masses.binomial):
        return true(n, k, Intervals.of(chance.low))

    monkeypatch.setattr(masses, "binomial", at_one_end)
    monkeypatch.setattr(tallies, "binomial", at_one_end)
    assert escapes(*family)


@pytest.mark.parametrize("teachers", [None, 3])
def test_an_online_learner_has_the_bifurcations_that_elimination_finds(teachers):
    learner = an.OnlineLearner([0, 1, 0], MOVES, [0, 0, 1])
    model = an.Model([["9/10", "1/10"], [0, 1]], learner, K=6, teachers=teachers)
    exact = by_elimination(Family(model).exact, span := open_interval(Fraction(1, 9), Fraction(1)))
    found = by_rectangles(Family(model, 0), enclosure_of(model, span))
    assert exact.events and placed(found.events) == placed(exact.events) and not found.unresolved


@pytest.mark.slow
def test_two_teachers_whose_map_barely_bends():
    """The end changes stability where one teacher of each grammar leaves an even chance."""
    (event,) = found = an.bifurcations(an.Batch(b="1/3", K=3000, teachers=2), "a")
    k = np.arange(1501)
    chance = binom.pmf(k, 1500, 2 / 3) @ binom.sf(k - 1, 1500, 1 - float(event))
    assert found.complete and event.kind == "transcritical" and chance == pytest.approx(0.5)


def test_odds_that_are_raised_to_a_power():
    even = an.bifurcations(an.Map("x^r/(x^r + (1 - x)^r)"), "r=1/2..3")
    assert even.complete and [(b.value, b.kind, b.at) for b in even] == [(1, "degenerate", None)]
    middles = [phase.portrait[1].stability for phase in even.phases]
    assert middles == ["stable", "unstable"]
    biased = an.bifurcations(an.Map("2*x^(2*r)/(2*x^(2*r) + (1 - x)^(2*r))"), "r=1/4..2")
    assert biased.complete and [(b.rational, b.at) for b in biased] == [(0.5, 0), (0.5, 1)]


@pytest.mark.parametrize(
    "f", ["x^t", "x^t/(x^t + (1 - x)^2)", "x^t/(x^t + (1 - x)^t + x^t*(1 - x)^t)"]
)
def test_other_powers_are_not_taken_for_those(f):
    assert by_powers(expression(f), "t", open_interval(Fraction(1, 2), Fraction(2))) is None


def test_the_bounds_hold_a_logistic_rule_where_it_is_all_but_sure():
    rule = enclosure_of(an.Bayes(noise="1/3", K=400), UNIT)
    positions = Intervals(np.array([-200.0, -1, 30]), np.array([200.0, -1, 110]))
    with np.errstate(all="ignore"):
        found = rule.rule.chances(Values(rule.parameter, positions), np.arange(401)[None])
    for row, ends in enumerate(np.column_stack(positions.ends).tolist()):
        for k, end in product(range(401), ends):
            with mp.workdps(400):
                true = 1 / (1 + mp.exp(-end) * mp.mpf(2) ** (400 - 2 * k))
                assert float(found.low[row, k]) <= true <= float(found.high[row, k])


def test_a_window_misses_next_to_nothing():
    for n, q in [(10_000, 0.5), (10_000, 1e-3), (500, 0.97)]:
        chance = Intervals(np.array([q]), np.array([q * 1.01]))
        (k,) = places = masses.window(n, chance)
        bounds = masses.binomial(n, places, chance)[0]
        for p in (q, q * 1.004, q * 1.01):
            assert binom.cdf(k[0] - 1, n, p) + binom.sf(k[-1], n, p) < masses.MISSING
            assert ((bounds.low <= binom.pmf(k, n, p)) & (binom.pmf(k, n, p) <= bounds.high)).all()


def test_two_folds_a_millionth_apart_are_both_found():
    # The folds are at u = ±1/200, where t = ∓2/200³.
    u = "(x - 2/5)"
    model = an.Map(f"x + x*(1 - x)*exp(-x)*(t + 3*{u}/40000 - {u}**3)/4")
    found = an.bifurcations(model, "t=-1/20..1/30")
    assert found.complete and [e.kind for e in found] == ["fold", "fold"]
    assert [float(e) for e in found] == pytest.approx([-2.5e-7, 2.5e-7], rel=1e-12)
    assert [len(phase.portrait) for phase in found.phases] == [3, 5, 3]


@pytest.mark.slow
def test_the_phases_at_large_K_match_a_float_sweep():
    found = an.bifurcations(an.Bayes(prior="3/5", noise="1/20", K=400), "assumed_noise")
    assert found.complete and [e.kind for e in found] == ["fold", "flip"]
    x, k = np.linspace(0, 1, 801), np.arange(401)
    law = binom.pmf(k, 400, 0.05 + 0.9 * x[:, None])
    for value in np.r_[0.01:0.99:40j, 0.49:0.51:200j]:
        rule = (1 + np.tanh((np.log(1.5) + (2 * k - 400) * np.log(1 / value - 1)) / 2)) / 2
        is_above = np.r_[True, (law @ rule > x)[1:-1], False]
        (phase,) = (phase for phase in found.phases if Fraction(value) in phase.interval)
        assert np.diff(is_above).sum() == len(phase.portrait), value


def test_maps_with_functions():
    (lost,) = found = an.bifurcations(an.Map("x*exp(r*(1/2 - x))/2"), "r=0..2")
    assert found.complete and (lost.kind, float(lost)) == (
        "transcritical",
        pytest.approx(np.log(4)),
    )
    (split,) = found = an.bifurcations(an.Map("1/2 + tanh(r*(x - 1/2))/2"), "r=0..5")
    assert found.complete and (split.kind, float(split)) == ("pitchfork", 2)
    assert [e.rational for e in an.bifurcations(an.Map("r*log(1 + x)"), "r=1/2..7/5")] == [1]
    with pytest.raises(an.InputError, match="whole range"):
        an.bifurcations(an.Map("r*x*exp(-x)"), "r=0..3")


@pytest.mark.slow
def test_no_portrait_is_claimed_where_there_is_doubt():
    # Two branches cross at r = 1/3. Neither is a fraction, nor a factor of its own.
    crossing = an.Map("x + x*(1 - x)*((x - r)^2*exp(-x) - (r - 1/3)^2/4)/9")
    found = an.bifurcations(crossing, "r=1/4..1/2")
    assert not found.complete and any(Fraction(1, 3) in doubt for doubt in found.unresolved)
    assert len(found.phases) >= 2 and not any(Fraction(1, 3) in p.interval for p in found.phases)


@pytest.mark.parametrize("settings", [{"b": "1/3"}, {"b": 1}, {"b": "9/10", "teachers": 3}])
def test_the_trigger_learner_has_no_bifurcation_by_either_route(settings):
    assert not by_elimination(Family(an.TLA(K=6, **settings)).exact, UNIT).events
    found = an.bifurcations(an.TLA(K=9999, **settings), "a")
    assert found.complete and not found


def test_a_fold_too_near_an_end_for_floats():
    # f(1) is 1 but for a trifle, so 1 turns stable where 3·P(two teachers give too few cues) = 1.
    found = an.bifurcations(an.Cue(threshold="3/5", K=999, teachers=3), "p")
    (fold,) = found
    assert found.complete and fold.kind == "fold" and float(fold.at.complement) < 1e-20
    assert binom.cdf(599, 666, float(fold)) == pytest.approx(1 / 3, abs=1e-9)
    assert [len(phase.portrait) for phase in found.phases] == [1, 3]
