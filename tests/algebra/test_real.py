import math
import random
from fractions import Fraction

import mpmath
import pytest
import sympy
from flint import arb, fmpq, fmpq_poly, fmpz_poly

from analytic import Real
from analytic.algebra import balls
from analytic.algebra.brackets import isolate
from analytic.algebra.dyadic import HALF, ONE, ZERO
from analytic.algebra.roots import fraction_between, image, real_roots


def root_of_two():
    return real_roots(fmpz_poly([-2, 0, 1]))[1][0]


@pytest.mark.parametrize("seed", range(60))
def test_planted_roots_are_found_with_their_multiplicities(seed):
    rng, planted, polynomial = random.Random(seed), {}, fmpq_poly([1, 0, 10 ** (7 * seed)])
    for _ in range(rng.randint(1, 6)):
        near = rng.choice([0, 1, Fraction(1, 2), Fraction(1, 4), Fraction(rng.randint(-30, 30), 7)])
        root = near + rng.choice([0, 1, -1]) * Fraction(1, 3 ** rng.choice([2, 40, 200]))
        times = rng.choice([1, 1, 1, 2, 3])
        planted[root] = planted.get(root, 0) + times
        polynomial *= fmpq_poly([-fmpq(root.numerator, root.denominator), 1]) ** times
    assert real_roots(polynomial) == sorted(planted.items())
    assert real_roots(polynomial, 0, 1) == sorted((r, m) for r, m in planted.items() if 0 <= r <= 1)


def test_the_roots_of_a_chebyshev_polynomial():
    roots = [float(root) for root, _ in real_roots(fmpz_poly.chebyshev_t(150))]
    assert roots == pytest.approx([-math.cos((k + 0.5) * math.pi / 150) for k in range(150)])


def test_digits_bounds_and_conversions():
    root = root_of_two()
    assert root.decimal(50) == "1.4142135623730950488016887242096980785696718753769"
    low, high = root.bounds
    assert low**2 < 2 < high**2 and high - low < 1e-30
    assert (float(root), root.minimal_polynomial()) == (math.sqrt(2), (-2, 0, 1))
    assert root.to_sympy() == sympy.sqrt(2)
    assert root.complement.to_sympy() == 1 - sympy.sqrt(2)
    with mpmath.workdps(100):
        assert abs(mpmath.mpf(root.to_mpmath(100)) - mpmath.sqrt(2)) < 1e-99


def test_equal_numbers_with_different_equations_are_equal():
    other = real_roots(fmpz_poly([-2, 0, 1]) * fmpz_poly([10**900, 1, 0, 3]), 1, 2)[0][0]
    nearly = real_roots(fmpz_poly([-2 * 10**900 - 1, 0, 10**900]), 1, 2)[0][0]
    assert root_of_two() == other < nearly
    assert other < fraction_between(other, nearly) < nearly
    assert image(other, fmpz_poly([1, 0, 3])) == 7
    assert image(other, fmpz_poly([1]), fmpz_poly([0, 1])).minimal_polynomial() == (-1, 0, 2)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Fraction(27, 32), "27/32"),
        (1 - Fraction(4 * 10**20 + 1, 10**24), "1 - 0.000400"),
        (Fraction(32, 10**479), "3.20e-478"),
        (1 - Fraction(32, 10**479), "1 - 3.20e-478"),
        (Fraction(10**5000 + 1, 3 * 10**5000), "0.333"),
        (Fraction(-9996, 10**20), "-1.00e-16"),
    ],
)
def test_text(value, text):
    assert Real.of(value).text(3) == text


def test_a_ball_around_zero_has_no_sign_and_a_finite_power():
    assert [balls.sign(ball) for ball in (arb(0), arb(0, 1), arb(-2, 1), arb.nan())] == [
        0,
        None,
        -1,
        None,
    ]
    assert balls.power(arb(0, 2), 2).contains(4)


def test_formats_show_true_digits_past_a_floats():
    assert f"{root_of_two():.30f}" == "1.414213562373095048801688724210"
    assert f"{root_of_two():8.3f}|{Real.of(0):.2e}" == "   1.414|0.00e+00"
    assert f"{Real.of(Fraction(1, 3 * 10**400)):.3e}" == "3.333e-401"
    assert f"{Real.of(Fraction(10**22, 3)):.1f}" == "3" * 22 + ".3"


def test_other_libraries_fractions_compare_exactly():
    third = Real.of(Fraction(1, 3))
    assert third == sympy.Rational(1, 3)
    assert third < sympy.Rational(1, 3) + sympy.Rational(1, 10**40)


def test_no_bracket_ends_on_a_root():
    # The first cut, at 1/2, is a root, and each half holds one more.
    low, middle, high = isolate(
        fmpz_poly([-1, 3]) * fmpz_poly([-1, 2]) * fmpz_poly([-2, 3]), ZERO, ONE
    )
    assert middle == HALF
    assert low.low.exact < fmpq(1, 3) < low.high.exact < fmpq(1, 2) and low.rising
    assert fmpq(1, 2) < high.low.exact < fmpq(2, 3) < high.high.exact and high.rising
