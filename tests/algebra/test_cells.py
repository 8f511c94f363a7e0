import random
from fractions import Fraction

import pytest
from flint import fmpq_mpoly_ctx

from analytic.algebra.cells import samples, walls
from analytic.algebra.cells_points import Point
from analytic.algebra.cells_projection import evident_sign, resultant
from analytic.algebra.cells_roots import census, possible_censuses
from analytic.algebra.real import Real

RING = fmpq_mpoly_ctx.get(("t", "u", "v"))
t, u, v = RING.gens()
UNIT = (Fraction(0), Fraction(1))


def patterns(polynomials, variables):
    points = samples(polynomials, dict.fromkeys(variables, UNIT))
    return {tuple(map(point.sign, polynomials)) for point in points}


def test_two_crossing_curves_make_nine_patterns():
    assert len(patterns([u**2 + v**2 - 1, v - u**2], [1, 2])) == 9


def test_three_crossing_surfaces_make_all_patterns():
    assert len(patterns([2 * t**2 - 1, u - t**2, v**2 - t * u], [0, 1, 2])) == 27


def test_tangent_curves_meet_in_one_point():
    low = v - u**2
    found = patterns([low, low - (2 * u**2 - 1) ** 2], [1, 2])
    assert found == {(-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 0)}


@pytest.mark.parametrize(
    ("polynomial", "box", "signs"),
    [
        ((2 * u - 1) * v - 1, {1: UNIT, 2: (Fraction(1), None)}, {-1, 0, 1}),
        (v - 8 * u + 7, {1: UNIT, 2: UNIT}, {-1, 0, 1}),
        (sum((7 * y - 1) ** 2 for y in (t, u, v)), dict.fromkeys(range(3), UNIT), {0, 1}),
        ((2 * u**4 - 1) ** 2 + (3 * v**4 - 1) ** 2, {1: UNIT, 2: UNIT}, {0, 1}),
    ],
    ids=["root from infinity", "root from an end", "point in space", "point of high degree"],
)
def test_every_sign_is_met(polynomial, box, signs):
    assert {point.sign(polynomial) for point in samples([polynomial], box)} == signs


def test_a_line_on_which_a_polynomial_vanishes_is_cut_by_its_residue():
    middle = Point(dict.fromkeys((0, 1), Real(Fraction(1, 2))))
    (wall,) = walls([(2 * u - 1) * (3 * v - 1) + 2 * t - 1], 2, middle, UNIT)
    assert wall.value == Fraction(1, 3)


@pytest.mark.parametrize("seed", range(4))
def test_interpolated_resultants_are_flint_s(seed):
    draw = random.Random(seed)
    first, second = (
        sum(draw.randint(-5, 5) * u**i * v**j / 3 for i in range(4) for j in range(7)) + u * v**7
        for _ in range(2)
    )
    assert resultant(first, second, 2) == first.resultant(second, 2)


def test_an_evident_sign_is_for_the_open_box():
    box = {1: UNIT, 2: (Fraction(2), None)}
    assert [evident_sign(p, box) for p in (u - 1, v - 2 * u, v - 3 * u)] == [-1, 1, None]


def test_balls_bound_the_exact_census():
    cubic, weight = (2 * t - 1) ** 3 - u * (2 * t - 1) + (2 * v - 1) / 2, 3 * t - 1
    curves = [cubic.discriminant(0), cubic.subs({0: 0}), cubic.subs({0: 1})]
    points = [p for p in samples(curves, {1: UNIT, 2: UNIT}) if not p.is_rational]
    exact = [census(cubic, weight, 0, point) for point in points]
    assert 2 in {roots for roots, _ in exact}
    assert all(
        c in possible_censuses(cubic, weight, 0, p) for c, p in zip(exact, points, strict=True)
    )


@pytest.mark.parametrize("lines", [0, 20])
def test_resultants_of_curves_that_cross_many_times_at_a_corner(lines):
    a, b = fmpq_mpoly_ctx.get(("a", "b")).gens()
    first = ((a - 1) ** 3 - 2 * (b - 1) ** 3 + (a - 1) * (b - 1) ** 6) * (a + 3 * b) * a**lines
    second = ((a - 1) ** 2 + 5 * (b - 1) ** 2 + (b - 1) ** 7) * (a * a - b) * a**lines
    for variable in (0, 1):
        if not (lines and variable == 0):
            assert resultant(first, second, variable) == first.resultant(second, variable)
