"""Bounds on a tally of three weights whose cut slides, against the whole law of its total."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.polynomial import Polynomial

import analytic as an
from analytic.algebra.float_intervals import Intervals
from analytic.systems.families.boxes import InBox, derivatives_of

LAWS = [["3/5", "3/10", "1/10"], ["1/5", "1/10", "7/10"]], [["4/5", 0, "1/5"], [0, 0, 1]]


def exact_map(emissions, K, chance):
    """f in powers of x - x0, from the law of the total with polynomials for its chances."""
    first, second = ([float(Fraction(c)) for c in row] for row in emissions)

    def around(x):
        moves = [Polynomial([b + (a - b) * x, a - b]) for a, b in zip(first, second, strict=True)]
        law = {0: Polynomial([1.0])}
        for _ in range(K):
            after = {}
            for total, mass in law.items():
                for weight, move in zip((1, 0, -1), moves, strict=True):
                    after[total + weight] = (mass * move).cutdeg(3) + after.get(total + weight, 0)
            law = after
        return sum(mass * chance(total) for total, mass in law.items())

    return around


@pytest.mark.parametrize("emissions", LAWS)
@pytest.mark.parametrize("falls", [False, True])
def test_the_bounds_hold_at_every_cut(emissions, falls):
    K, draw, t = 8, np.random.default_rng(3), an.Parameter("t", domain="-9..9")
    rule = an.Logistic(2**t, "1/2", "map") if falls else an.Step(t, "1/3")
    bounds = derivatives_of(an.Model(emissions, an.TallyLearner([1, 0, -1], rule), K=K))
    tight = 0
    for _ in range(8):
        x, cut = draw.uniform(0, 0.9), draw.uniform(-9, 5)
        reach, slide = draw.choice([0, 0.1]), draw.choice([0, 1, 4])
        shares = Intervals(np.array([x]), np.array([x + reach]))
        found = bounds(shares, InBox(["t"], Intervals(*np.array([[[cut]], [[cut + slide]]]))), 3)
        tight += found[1].width[0] < 1e-6
        at = cut + slide * draw.random()
        f = exact_map(emissions, K, lambda total, at=at: float((total > at) != falls))
        own = f(x + reach * draw.random())
        for order, bound in enumerate(found):
            assert bound.low[0] - 1e-9 <= own.deriv(order)(0) <= bound.high[0] + 1e-9
    assert tight
