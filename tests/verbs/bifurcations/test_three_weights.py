"""Communities of a tally with three weights, along a parameter of the learner. Expected values come
from a sum over all counts in mpmath, and from the fixed points inside each phase."""

import math
from fractions import Fraction
from itertools import pairwise, product

import mpmath as mp
import numpy as np
import pytest

import analytic as an
from analytic.algebra.float_intervals import Intervals
from analytic.systems.families import near_share
from analytic.systems.families.divided import divisible
from analytic.systems.families.enclosures import constant
from analytic.systems.families.learned import Tallied, formula_of
from tests.verbs.bifurcations.test_like_shares import second_difference, twice_divided

LEARNER = an.Batch(b="2/5", K=6)


def batch(x, a):
    """The chance that no fewer sentences speak for language 1 than against it."""
    up, down = x * (1 - a), (1 - x) * 3 / 5
    return sum(
        math.comb(6, i) * math.comb(6 - i, j) * up**i * down**j * (1 - up - down) ** (6 - i - j)
        for i in range(7)
        for j in range(min(i, 6 - i) + 1)
    )


@pytest.mark.parametrize("order", [(0, 0), (1, 0), (2, 0), (3, 0), (0, 1), (1, 1)])
@pytest.mark.parametrize(("x", "a"), [(0.0, 0.3), (0.4, 0.0), (0.83, 0.7), (1.0, 1.0), (1.1, 0.6)])
def test_the_bounds_hold_the_derivatives(order, x, a):
    """Past a share of 1, the map goes on along its Taylor polynomial of degree 2."""
    with mp.workdps(40):
        more = range(3 - order[0] if x > 1 else 1)
        slopes = (mp.diff(batch, (min(x, 1), a), (order[0] + j, order[1])) for j in more)
        true = sum(own * (mp.mpf(x) - 1) ** j / math.factorial(j) for j, own in enumerate(slopes))
    for width in (0.2, 1e-9):
        ranges = (Intervals(np.array([own]), np.array([own + width])) for own in (x, a))
        found = Tallied(LEARNER, "a").in_floats(order, *ranges)[0]
        assert found.low <= true <= found.high
    assert found.width < 1e-4 or (order[0] == 3 and x >= 1)


@pytest.mark.parametrize("way", [None, "x", "z", "a"])
def test_the_divided_differences_close_in(way):
    nodes = {"x": 0.87, "y": 0.93, "z": 0.71, "a": 0.7}
    entry = twice_divided(divisible({"x": 0.8, "a": 0.75}, formula_of(LEARNER, "a")))
    with mp.workdps(40):
        true = mp.diff(
            lambda x, y, z, a: second_difference(lambda u: batch(u, a), x, y, z),
            [*map(mp.mpf, nodes.values())],
            [int(name == way) for name in nodes],
        )
    for width in (1e-2, 1e-12):
        ranges = {name: Intervals.around(np.array([v]), width) for name, v in nodes.items()}
        found = (entry.derivative(way) if way else entry).evaluate(ranges, constant)[0]
        assert found.low <= true <= found.high
    assert found.width < 1e-8


def long_batch(x, a, K=60):
    up, down = x * (1 - a), (1 - x) * 3 / 5
    ups, downs, rests = ([own**i for i in range(K + 1)] for own in (up, down, 1 - up - down))
    return sum(
        math.comb(K, i) * math.comb(K - i, j) * ups[i] * downs[j] * rests[K - i - j]
        for i in range(K + 1)
        for j in range(min(i, K - i) + 1)
    )


@pytest.mark.parametrize("way", [None, "z", "a"])
@pytest.mark.parametrize("terms", [6, 24])
@pytest.mark.parametrize(("x", "a"), [(1.0, 0.93), (0.6, 0.6)])
def test_the_rest_of_a_long_series_is_bounded(x, a, terms, way, monkeypatch):
    """With six terms the rest is large, so that leaving it out would show."""
    monkeypatch.setattr(near_share, "_TERMS", terms)
    nodes = {"x": x - 0.004, "y": x - 0.011, "z": x + 0.003, "a": a + 0.006}
    F = formula_of(an.Batch(b="2/5", K=60), "a")
    entry = twice_divided(divisible({"x": x - terms / 10**5, "a": a}, F))
    with mp.workdps(60):

        def at(step):
            *shares, t = (mp.mpf(v) + step * (name == way) for name, v in nodes.items())
            return second_difference(lambda u: long_batch(u, t), *shares)

        true = (at(step := mp.mpf(10) ** -25) - at(0)) / step if way else at(0)
    ranges = {name: Intervals.of(np.array([v])) for name, v in nodes.items()}
    with np.errstate(all="ignore"):
        found = (entry.derivative(way) if way else entry).evaluate(ranges, constant)[0]
    assert found.low <= true <= found.high
    assert terms < 24 or found.width < 1e-7 * abs(true)


@pytest.mark.parametrize(("x", "a"), [(0.1, 0.3), (0.45, 0.3), (0.6, 0.6), (0.9, 0.3), (0.97, 0.9)])
def test_the_bounds_hold_at_both_ends_of_a_range_of_shares(x, a):
    """There the rest of Taylor's polynomial is greatest."""
    learner, t = Tallied(an.Batch(b="2/5", K=60), "a"), Intervals.of(np.array([a]))
    for width, order in product((2.0**-5, 2.0**-10), (2, 3)):
        share = round(x / width) * width - width
        with np.errstate(all="ignore"):
            shares = Intervals(np.array([share]), np.array([share + width]))
            found = learner.in_floats((order, 0), shares, t)[0]
        with mp.workdps(30):
            for end in (share, share + width):
                true = mp.diff(lambda u: long_batch(u, mp.mpf(a)), end, order)
                assert found.low <= true <= found.high


def test_a_line_of_three_has_a_pitchfork_whose_arms_leave_the_corner():
    """The middle moves against the ends, with the eigenvalue 9/10 of the slope at the corner."""
    model = an.Population(an.Batch(b="2/5", K=20), communities=3, network="line", mixing="1/20")
    found = an.bifurcations(model, "a=0.881..0.9")
    assert found.complete and [b.kind for b in found] == ["pitchfork"]
    assert float(found[0]) == pytest.approx((12 * 9 / 10) ** (-1 / 19), abs=1e-14)


@pytest.mark.slow
def test_the_corner_is_cleared_where_the_map_is_not_expanded():
    model = an.Population(an.Batch(b="2/5", K=40), communities=3, mixing="1/20")
    found = an.bifurcations(model, "a=0.923..0.93")
    assert found.complete and [b.kind for b in found] == ["symmetry-breaking"]
    # At the corner the slope is K·(1 - b)·a^(K - 1), and the double eigenvalue is 37/40 of that.
    assert float(found[0]) == pytest.approx((24 * 37 / 40) ** (-1 / 39), abs=1e-14)


def test_three_communities_leave_no_gap():
    model = an.Population(LEARNER, communities=3, mixing="1/10")
    found = an.bifurcations(model, "a")
    assert found.complete and len(found) == 10
    # Where all are equal, the eigenvalues are the slope of the map and, twice, 17/20 of it.
    with mp.workdps(40):

        def excess(x, a, twentieths):
            return mp.diff(batch, (x, a), (1, 0)) * twentieths / 20 - 1

        inside = mp.findroot(lambda x, a: (batch(x, a) - x, excess(x, a, 17)), (0.88, 0.74))[1]
        corner = [mp.findroot(lambda a, k=k: excess(1, a, k), 0.79) for k in (20, 17)]
        for k, value in zip((6, 8, 9), (inside, *corner), strict=True):
            assert abs(mp.mpf(found[k].value.decimal()) - value) < 1e-25
    for phase, (low, high) in zip(found.phases, pairwise([0, *map(float, found), 1]), strict=True):
        for a in (low + (high - low) * part for part in (0.02, 0.98)):
            points = an.fixed_points(model.subs(a=Fraction(a).limit_denominator(10**6)))
            assert len(points) == len(phase.portrait)
