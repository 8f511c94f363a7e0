"""A new kind of map gets orbits, limits and stability by implementing `System` alone."""

import math
import pickle
from dataclasses import dataclass
from fractions import Fraction

import mpmath
import pytest
from flint import arb

import analytic as an
from analytic.algebra.convert import to_ball
from analytic.guides.orbits import adapted_basis, likely_periods
from analytic.proofs.fixed_points.isolation import fixed_point_near
from analytic.proofs.fixed_points.spectrum import spectrum
from analytic.proofs.orbits.limits import attractor
from analytic.systems.charts import chart_of
from analytic.systems.choosing import system_of
from analytic.systems.system import Enclosed, System, are_distinct, separated

START = ["9/10", "1/10", "3/5", "2/5"]


@dataclass(frozen=True)
class Villages(System):
    """Two villages with two grammars each. Children hear their own village 3/4 of the time."""

    gain: int
    simplices = (2, 2)

    def _leanings(self, shares):
        x, y = shares[0], shares[2]
        return [(self.gain * ((3 * a + b) / 4 - 0.5)).tanh() for a, b in ((x, y), (y, x))]

    def image(self, heard):
        return [(1 + side * t) / 2 for t in self._leanings(heard) for side in (1, -1)]

    def partials(self, heard):
        p, q = (self.gain * (1 - t * t) / 8 for t in self._leanings(heard))
        return [[3 * p, -3 * p, q, -q], [arb(0)] * 4, [p, -p, 3 * q, -3 * q], [arb(0)] * 4]


def by_mpmath(gain, generations):
    with mpmath.workdps(120):
        x, y = mpmath.mpf(9) / 10, mpmath.mpf(3) / 5
        for _ in range(generations):
            heard = (3 * x + y) / 4, (3 * y + x) / 4
            x, y = (1 / (1 + mpmath.exp(gain * (1 - 2 * h))) for h in heard)
        return [x, 1 - x, y, 1 - y]


def agree(shares, expected):
    with mpmath.workdps(120):
        pairs = zip(shares, expected, strict=True)
        return all(
            abs(mpmath.mpf(a.decimal()) / b - 1) < 1e-28
            and abs(mpmath.mpf(a.complement.decimal()) / (1 - b) - 1) < 1e-28
            for a, b in pairs
        )


@pytest.fixture
def villages(monkeypatch):
    """A model of two variables, for which the verbs are given `Villages` as its system."""

    def model(gain):
        for verb in ("orbit", "limit"):
            monkeypatch.setattr(f"analytic.verbs.{verb}.system_of", lambda _: Villages(gain))
        return an.Map({"x": "x", "y": "y"})

    return model


@pytest.mark.parametrize("gain", [3, -3, 60])
def test_it_gets_orbits_in_which_every_share_keeps_its_digits(villages, gain):
    found = pickle.loads(pickle.dumps(an.orbit(villages(gain), START, 200)))
    assert all(agree(found[t], by_mpmath(gain, t)) for t in (1, 17, 60, 200))


def test_it_gets_limits(villages):
    found = pickle.loads(pickle.dumps(an.limit(villages(3), START)))
    assert found.status == "converged" and agree(found.shares, by_mpmath(3, 400))


def test_it_gets_cycles(villages):
    low, high = an.limit(villages(-3), START).cycle
    assert agree(low, by_mpmath(-3, 401)) and agree(high, by_mpmath(-3, 400))


def test_each_simplex_of_a_start_must_sum_to_one(villages):
    with pytest.raises(an.InputError, match="sum to 1/2"):
        an.orbit(villages(3), ["1/4"] * 4)


@pytest.mark.parametrize(("gain", "stability"), [(1, "stable"), (3, "unstable"), (-3, "unstable")])
def test_it_gets_certified_stability(gain, stability):
    """At equal shares the eigenvalues are gain/2 and gain/4."""
    system = Villages(gain)
    point = fixed_point_near(chart_of(system), [0.51, 0.49, 0.5, 0.5])
    found = spectrum(system, point.state)
    assert point.floats() == pytest.approx([0.5] * 4, abs=1e-15)
    assert found.stability == stability
    assert float(found.radius) == pytest.approx(abs(gain) / 2, abs=1e-15)


def test_the_general_route_also_serves_a_curve():
    system, start = system_of(an.Map("7/2*x*(1 - x)*9/10")), (Fraction(1, 5), Fraction(4, 5))
    cycle = attractor(system, start, likely_periods, adapted_basis)
    r = 3.15
    expected = [(r + 1 + s * ((r - 3) * (r + 1)) ** 0.5) / (2 * r) for s in (-1, 1)]
    assert sorted(float(point.balls(64)[0]) for point in cycle) == pytest.approx(expected)


def test_balls_decide_that_states_differ():
    class Blurred(Enclosed):
        def balls(self, bits):
            return [to_ball(third) + arb(0, 1e-20), to_ball(1 - third) + arb(0, 1e-20)]

    third, nudge = Fraction(1, 3), Fraction(1, 10**30)
    here, near = (third, 1 - third), (third + nudge, 1 - third - nudge)
    assert are_distinct(here, near) and not are_distinct(here, here)
    # A wide ball may be either of two states, so none of the three is labelled apart.
    assert separated([here, Blurred(), near]) == [[0, 1]] * 3


def test_a_cycle_of_one_variable_next_to_both_ends_keeps_its_digits():
    low, high = an.limit(an.Map("exp(-300*x)"), "1/10").cycle
    with mpmath.workdps(200):
        x = mpmath.mpf(1)
        for _ in range(4):
            x = mpmath.exp(-300 * mpmath.exp(-300 * x))
        assert abs(mpmath.mpf(high.complement.decimal()) / (1 - x) - 1) < 1e-28
        assert abs(mpmath.mpf(low.decimal()) / mpmath.exp(-300 * x) - 1) < 1e-28


@pytest.mark.parametrize("f", ["(1 - x)**1.5", "1 - x**1.5"])
def test_a_trap_may_reach_past_an_end_where_the_formula_has_no_value(f):
    assert [x.rational for x in an.limit(an.Map(f), "3/10").cycle] == [0, 1]


def test_a_community_with_fitness_whose_map_is_a_long_ratio_has_its_cycle():
    learner = an.TallyLearner([-1, 1], an.Step(cut=0, tie="1/2"))
    contrary = an.Model([["9/10", "1/10"], ["1/10", "9/10"]], learner, K=100)
    found = an.limit(an.Population(contrary, turnover="1/2", fitness=[1, 2]), "3/10")
    x, visited = 0.3, []
    for _ in range(1000):
        q = 0.1 + 0.8 * x / (2 - x)
        chances = [math.comb(100, k) * q**k * (1 - q) ** (100 - k) for k in range(51)]
        visited.append(x := (x + sum(chances) - chances[50] / 2) / 2)
    assert list(map(float, found.cycle)) == pytest.approx(sorted(visited[-2:]))
