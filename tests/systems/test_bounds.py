"""The bounds behind a proof, made coarse or sharp enough that a missing term would show."""

import random
from fractions import Fraction
from types import SimpleNamespace

import pytest
from flint import arb, fmpq, fmpq_poly

import analytic as an
from analytic.algebra.balls import precision
from analytic.algebra.dyadic import HALF, Dyadic
from analytic.algebra.roots import real_roots
from analytic.forms.places import Odds
from analytic.systems.line import fresh, walk
from analytic.systems.line.curves import structured_curve

X = fmpq_poly([0, 1])


@pytest.mark.parametrize("place", [90, 150, 200])
def test_a_sum_that_stops_early_still_encloses_the_mass(place, monkeypatch):
    monkeypatch.setattr(walk, "ctx", SimpleNamespace(prec=12))
    exact = (fmpq_poly([3, 2, 5]) ** 200)[place].p
    with precision(1000):
        (mass,) = walk.masses(200, [arb(3), arb(2), arb(5)], place, place)
        assert mass.contains(exact) and 4 < mass.rel_accuracy_bits() < 100


def test_chances_that_are_taken_as_saturated_are_still_enclosed(monkeypatch):
    monkeypatch.setattr(walk, "ctx", SimpleNamespace(prec=4))
    rule, law = Odds(Fraction(1), Fraction(2), -20, 1), (fmpq_poly([1, 1]) / 2) ** 40
    with precision(200):
        (mean,) = walk.expectations(40, [arb(0.5), arb(0.5)], rule, 1)
        assert mean.contains(arb(sum(p * rule.chance(j) for j, p in enumerate(law.coeffs()))))
        assert 4 < mean.rel_accuracy_bits() < 100


def is_settled(excess):
    """The verdict on [1/4, 1/2] for f = x + excess(u), where u runs from -1 to 1 on that piece,
    given the least bounds on |f'| and |f'''|."""
    f = X + excess(8 * X - 3)
    slope = f.derivative()
    bend = slope.derivative()

    def largest(p):
        turns = real_roots(p.derivative(), Fraction(1, 4), Fraction(1, 2)) if p.degree() > 1 else []
        places = [fmpq(1, 4), fmpq(1, 2), *(root.ball(80).mid().fmpq() for root, _ in turns)]
        return arb(max(abs(p(x)) for x in places) * fmpq(1001, 1000))

    def sample(point):
        x = point.exact
        return fresh._Sample(*map(arb, (f(x), 1 - f(x), slope(x), bend(x))), arb.nan(), None)

    curve = SimpleNamespace(
        direction=None,
        _sample=sample,
        _derivative_bounds=lambda *_: (largest(slope), largest(bend.derivative())),
    )
    return fresh.FreshTally.is_settled(curve, Dyadic(1, -2), HALF)


def test_taylors_test_sees_a_dip_that_neither_end_shows():
    rng, verdicts = random.Random(0), set()
    for _ in range(300):
        # At both ends the bump vanishes with its slope, so only |f'''| gives it away.
        bump = (1 - X * X) ** 2 * fmpq(rng.randint(-25, 25), 10)
        slope = rng.choice([1, -1]) + bump + X * fmpq(rng.randint(-9, 9), 10)
        excess = (slope.integral() + fmpq(rng.randint(-9, 9), rng.choice([3, 1000]))) / 100
        roots = sum(times for _, times in real_roots(excess, -1, 1))
        verdicts.add((min(roots, 2), is_settled(excess)))
    assert (2, True) not in verdicts
    assert {(0, True), (1, True), (2, False)} <= verdicts


def test_a_double_root_at_zero_hides_no_neighbour():
    # One long move or two short ones pass the cut, and K times the chance of a long one is 1.
    learner = an.TallyLearner([2, 1, 0], an.Step(2))
    curve = structured_curve(an.Model([["1/40", "13/400", "377/400"], [0, 0, 1]], learner, K=40))
    found, (zero, inner) = curve.crossings(), curve.exact.crossings().points
    assert zero.multiplicity == 2 and inner.value < 0.5 and not found.unresolved
    assert [point.value for point in found.points] == [0, inner.value]


def test_the_jet_on_a_ball_that_reaches_zero():
    curve = structured_curve(an.Cue(p="9/10", threshold="1/10", K=20))
    f = fmpq_poly(curve.exact.top) / curve.exact.bottom[0]
    with precision(100):
        jet = curve.near_zero(arb(0).union(arb(1) / 1024))
        for x in (fmpq(0), fmpq(1, 1024)):
            assert jet.value.contains(arb(f(x))) and jet.slope.contains(arb(f.derivative()(x)))
        assert abs(jet.slope) < 1
