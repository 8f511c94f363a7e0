"""Every route to the map against brute force, and the large-K routes against the exact one."""

import itertools
import math
import random
from fractions import Fraction

import pytest
from flint import arb, fmpq, fmpq_poly

import analytic as an
from analytic.algebra.balls import precision
from analytic.algebra.convert import to_ball, to_fmpq
from analytic.algebra.dyadic import Dyadic
from analytic.forms.places import Cut, Odds
from analytic.proofs.fixed_points.classify import curve_portrait
from analytic.results.fixed_points import FixedPoints
from analytic.systems.expansion import rational_map
from analytic.systems.line import walk
from analytic.systems.line.curves import curve_of, structured_curve
from analytic.systems.line.fresh import FreshTally
from tests.enumeration import brute_force
from tests.random_models import random_model


@pytest.mark.parametrize("seed", range(150))
def test_every_route_agrees_with_enumeration(seed):
    rng = random.Random(seed)
    model = random_model(rng, range(1, 6))
    curve, symbolic = structured_curve(model), rational_map(model)
    for x in (Fraction(0), Fraction(rng.randint(1, 30), 31), Fraction(1)):
        expected = brute_force(model, x)
        assert curve.exact.known_value(x) == expected
        assert curve.known_value(x) in (None, expected)
        assert symbolic.top(to_fmpq(x)) / symbolic.bottom(to_fmpq(x)) == to_fmpq(expected)
        jet = curve.enclose(x, 80)
        with precision(300):
            assert jet.value.overlaps(to_ball(expected)) and jet.value.rad() < 1e-20
            assert jet.rest.overlaps(to_ball(1 - expected))


@pytest.mark.parametrize("seed", range(120))
def test_unexpanded_routes_find_the_exact_fixed_points(seed):
    model = random_model(random.Random(seed), [3, 4, 7, 12, 30, 45])
    curve = structured_curve(model)
    if curve.exact.excess.is_zero():
        assert an.fixed_points(model).continuum
        return
    found, expected = curve.crossings(), curve.exact.crossings().points
    if found.unresolved:
        # Balls cannot see a double root, or a root at 1/2 that no symmetry explains.
        assert any(point.multiplicity > 1 or point.value.rational == 0.5 for point in expected)
        return
    assert len(found.points) == len(expected)
    for ours, exact in zip(found.points, expected, strict=True):
        assert ours.value.ball(100).overlaps(exact.value.ball(100))
        assert ours.value.complement.ball(100).overlaps(exact.value.complement.ball(100))
        if ours.multiplicity is not None:
            assert (ours.multiplicity, ours.left, ours.right) == (
                exact.multiplicity,
                exact.left,
                exact.right,
            )
            assert curve.enclose(ours.value, 60).slope.overlaps(exact.multiplier.ball(60))


@pytest.mark.parametrize(
    "model",
    [
        an.TLA(a="0.37", b="0.62", K=300),
        an.Batch(a="0.71", b="0.2", ties="0.3", K=140),
        an.Cue(p="0.83", threshold="0.31", K=400),
        an.Bayes(prior="0.2", noise="0.3", K=60),
        an.Bayes(prior="0.2", noise="0.3", K=60, select=2, teachers=6),
        an.Bayes(prior="0.7", noise="0.9", K=250, select="map"),
    ],
    ids=str,
)
def test_truncated_sums_give_the_digits_of_the_polynomial(model):
    curve = structured_curve(model)
    ours, exact = (
        FixedPoints.of(model, curve_portrait(route, 40)).fields() for route in (curve, curve.exact)
    )
    assert ours == exact


@pytest.mark.parametrize("seed", range(40))
def test_tail_bounds_hold(seed):
    rng = random.Random(seed)
    weights = [rng.randint(1, 20) for _ in range(rng.choice([2, 3]))]
    n = rng.randint(1, 40)
    exact = (fmpq_poly(weights) ** n).coeffs()
    with precision(100):
        balls = [arb(weight) for weight in weights]
        for place in range(len(exact)):
            assert not walk.beyond(n, balls, place) < sum(exact[place + 1 :])
            assert not walk.before(n, balls, place) < sum(exact[:place])
        low = rng.randrange(len(exact))
        masses = walk.masses(n, balls, low, len(exact) - 1)
        assert all(m.contains(e.p) for m, e in zip(masses, exact[low:], strict=True))


@pytest.mark.parametrize(
    "rule", [Cut(50, Fraction(1, 3)), Odds(Fraction(2), Fraction(5, 4), -50, 1)]
)
@pytest.mark.parametrize("places", [range(46, 53), range(30, 45), range(40, 58), range(55, 70)])
def test_a_poor_window_still_encloses_the_expectation(rule, places, monkeypatch):
    monkeypatch.setattr(walk, "window", lambda *_: places)
    law = (fmpq_poly([fmpq(3, 5), fmpq(2, 5)]) ** 100).coeffs()
    with precision(200):
        found = walk.expectations(100, [arb(3) / 5, arb(2) / 5], rule, 3)
        for shift, ball in enumerate(found):
            assert ball.overlaps(arb(sum(p * rule.chance(j + shift) for j, p in enumerate(law))))


@pytest.mark.parametrize("seed", range(60))
def test_derivative_bounds_hold_between_samples(seed):
    rng = random.Random(seed)
    while not isinstance(curve := structured_curve(random_model(rng, [3, 8, 25])), FreshTally):
        pass
    low, high = (Dyadic(m, -7) for m in sorted(rng.sample(range(1, 64, 2), 2)))
    f = fmpq_poly(curve.exact.top) / curve.exact.bottom[0]
    with precision(100):
        first, third = curve._derivative_bounds(curve._sample(low), curve._sample(high))
        for k in range(9):
            x = low.exact + (high.exact - low.exact) * k / 8
            assert not first < abs(f.derivative()(x))
            assert not third < abs(f.derivative().derivative().derivative()(x))


@pytest.mark.parametrize("seed", range(60))
def test_infinite_K_is_the_pointwise_limit(seed):
    rng = random.Random(seed)
    while (model := random_model(rng, [12])).name == "model":
        pass
    K = 2400 if model.teachers else 1_200_000
    limit, large = curve_of(model.subs(K=math.inf)), curve_of(model.subs(K=K))
    for x in (Fraction(0), Fraction(1, 2), Fraction(1), getattr(limit, "at", Fraction(2, 7))):
        assert float(large.enclose(x, 20).value) == pytest.approx(limit.known_value(x), abs=0.06)


@pytest.mark.parametrize("teachers", [None, 2])
def test_a_count_learner_that_is_no_tally(teachers):
    # Eight utterance types are too many to pack into one total.
    def majority_of_evens(counts):
        share = Fraction(max(counts[::2]), max(counts[::2]) + max(counts[1::2]))
        return [share, 1 - share]

    emissions = [[Fraction(k + 1, 36) for k in range(8)], ["1/2", "1/4", "1/4", 0, 0, 0, 0, 0]]
    model = an.Model(emissions, an.CountLearner(majority_of_evens), K=4, teachers=teachers)
    x, each = Fraction(2, 7), 4 // (teachers or 4)
    laws = [[model.number(entry) for entry in line] for line in model.emissions]
    expected = 0
    for heard in itertools.product(range(8), repeat=4):
        blocks = [heard[start : start + each] for start in range(0, 4, each)]
        chances = [[math.prod(law[u] for u in block) for law in laws] for block in blocks]
        weight = math.prod(x * first + (1 - x) * second for first, second in chances)
        expected += weight * majority_of_evens([heard.count(u) for u in range(8)])[0]
    assert curve_of(model).known_value(x) == expected
