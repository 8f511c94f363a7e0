"""The float bounds on polynomials hold their exact values."""

import random
from itertools import product

import numpy as np
import pytest
from flint import fmpq, fmpq_mpoly_ctx

from analytic.algebra.boxed_polynomials import BoxedPolynomials
from analytic.algebra.float_intervals import Intervals

ORDERS = [order for order in product(range(3), repeat=3) if sum(order) <= 2]


def exact(value):
    return fmpq(*float(value).as_integer_ratio())


@pytest.mark.parametrize("seed", range(4))
def test_the_bounds_hold_the_exact_derivatives(seed):
    draw, rng = random.Random(seed), np.random.default_rng(seed)
    x, y, t = fmpq_mpoly_ctx.get(("x", "y", "t")).gens()

    def line():
        return sum(fmpq(draw.randint(-9, 9), 7) * own for own in (x, y, t, x**0))

    polynomials = [line() ** 9 * line() - line() ** 3, (x - fmpq(1, 3)) ** 12 * t, x * 0]
    first = Intervals(np.array([0, 0.3, -2.0]), np.array([1, 0.3 + 10.0**-seed, 5.0]))
    boxed = BoxedPolynomials(polynomials, first)
    for width in (0.3, 1e-3, 1e-9, 0):
        low = first.low + rng.random(3) * first.width
        box = Intervals(low[None], (low + width * first.width)[None])
        at_middle, throughout = boxed.on(box, ORDERS)
        assert width > 1e-9 or np.all(throughout.width[0, :, 0] < 1e-5)
        points = [(box.middle[0], at_middle)]
        points += [(own, throughout) for own in product(*zip(low, box.high[0], strict=True))]
        for (k, polynomial), (j, order) in product(enumerate(polynomials), enumerate(ORDERS)):
            for variable in np.repeat(range(3), order).tolist():
                polynomial = polynomial.derivative(variable)
            for point, bounds in points:
                value = polynomial(*map(exact, point)) * boxed.factor
                assert exact(bounds.low[0, k, j]) <= value <= exact(bounds.high[0, k, j])
