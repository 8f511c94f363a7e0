import pickle
import random
from fractions import Fraction

import pytest
from flint import fmpq, fmpq_mpoly_ctx, fmpq_poly, fmpz_poly

from analytic.algebra.field_roots import field_roots, ratio_at, sign_at
from analytic.algebra.fields import Field
from analytic.algebra.real import Real
from analytic.algebra.roots import order_at, real_roots

X, T = fmpq_mpoly_ctx.get(("x", "t")).gens()


def root_of_two(degree):
    return Field(real_roots(fmpz_poly([-2, *[0] * (degree - 1), 1]), 0)[0][0])


@pytest.mark.parametrize("degree", [1, 2, 3, 7])
def test_roots_of_a_product_are_those_of_its_factors(degree):
    field, alpha, rng = root_of_two(degree), 2 ** (1 / degree), random.Random(degree)
    for _ in range(8):
        product, expected = X * X + T, {}
        for _ in range(3):
            a, b, times = rng.randint(-3, 3), rng.randint(-2, 2), rng.randint(1, 3)
            # The last term is zero at α, so the factors repeat only there.
            for _ in range(times):
                product *= 4 * X - a - b * T + rng.randint(0, 2) * (T**degree - 2)
            value = round((a + b * alpha) / 4, 9)
            expected[value] = expected.get(value, 0) + times
        found = field_roots(field.specialise(product))
        assert [(round(float(r), 9), times) for r, times in found] == sorted(expected.items())


def test_rational_roots_are_recognised_and_bounds_are_kept():
    polynomial = root_of_two(2).specialise((3 * X - 1) ** 2 * (X - T) * (X - T + 1) * X)
    roots = field_roots(polynomial, 0, 1)
    assert [(root.rational, times) for root, times in roots] == [
        (0, 1),
        (Fraction(1, 3), 2),
        (None, 1),
    ]
    assert roots[2][0].minimal_polynomial() == (-1, 2, 1)


def test_a_leading_coefficient_that_vanishes_lowers_the_degree():
    assert root_of_two(2).specialise((T * T - 2) * X**3 + X - T).degree() == 1


def test_signs_and_ratios_are_exact():
    field = root_of_two(2)
    root = field_roots(field.specialise(X * X - T), 0)[0][0]
    assert sign_at(field.specialise(X**4 - 2), root) == 0
    assert sign_at(field.specialise(X**4 - 2 + fmpq(1, 10**90)), root) == 1
    assert sign_at(field.specialise(X - T), field.generator) == 0
    assert order_at(field.specialise((T - X * X) ** 3), root, sign_at) == (3, -1)
    top, bottom = field.specialise(X * X), field.specialise(3 * T)
    assert ratio_at(top, bottom, root).rational == Fraction(1, 3)
    assert float(ratio_at(top, bottom, Real.of(1))) == pytest.approx(1 / (3 * 2**0.5))
    assert root == real_roots(fmpz_poly([-2, 0, 0, 0, 1]), 0)[0][0]


def test_elements():
    field, element = root_of_two(3), fmpq_poly([1, -1, 3])
    assert field.reduce(element * field.inverse(element)) == 1
    assert field.reduce(fmpq_poly([0, 0, 0, 1])) == 2
    assert [field.sign(fmpq_poly([-k, 0, 0, 1])) for k in (1, 2, 3)] == [1, 0, -1]


def test_close_roots_near_one_keep_their_digits_and_pickle():
    tiny = fmpq(1, 10**60)
    polynomial = root_of_two(2).specialise((1 - X - tiny * T) * (1 - X - tiny * (T + tiny)))
    roots = pickle.loads(pickle.dumps(field_roots(polynomial)))
    assert [root.complement.decimal(6) for root, _ in roots] == ["1.41421e-60"] * 2
    assert roots[0][0] < roots[1][0]
