"""A formula with an absolute value has a corner, at which it has no slope."""

from fractions import Fraction

from flint import arb

import analytic as an
from analytic.proofs.fixed_points.spectrum import spectrum
from analytic.systems.choosing import system_of
from analytic.systems.line.curves import curve_of

# The slope is 1/2 left of the fixed point 1/2, and 3/2 right of it, so orbits on the right leave.
CORNER = an.Map("1/2 + (sqrt((x - 1/2)^2) + 2*(x - 1/2))*2*x*(1 - x)")


def test_no_slope_is_given_at_a_corner():
    curve = curve_of(CORNER)
    for slope in (curve.near_zero(arb(0.5)).slope, curve.slopes(arb(0.5), arb(0.5))):
        assert not slope.is_finite() or (slope.contains(0.5) and slope.contains(1.5))


def test_communities_are_not_called_stable_at_a_corner():
    system = system_of(an.Population(CORNER, communities=2, mixing="1/4"))
    assert spectrum(system, (Fraction(1, 2),) * 4).stability != "stable"


def test_one_community_with_fitness_is_not_called_stable_at_a_corner():
    # The fitness doubles the learner's slopes of 1/4 and 3/4.
    learner = an.Map("1/2 + (sqrt((x - 1/2)^2) + 2*(x - 1/2))/4")
    even = an.fixed_points(an.Population(learner, fitness=[[1, 0], [0, 1]]))[0]
    assert (even.rational, even.multiplier, even.stability) == (0.5, None, "undecided")


def test_a_ball_whose_middle_is_below_zero_keeps_its_image():
    share = arb(-0.009, 0.01)
    after, _ = curve_of(an.Map("sqrt(x^2) - x/2")).step([share, 1 - share])
    assert not after.is_finite() or (after.contains(0) and after.contains(0.0004))


def test_a_falling_map_lists_its_fixed_point_at_a_corner():
    # At x = 1/4 the learners hear 3x/(3x + 1 - x) = 1/2, from which they learn 1/4.
    learner = an.Map("1/4 - (sqrt((x - 1/2)^2) + 2*(x - 1/2))/8")
    found = an.fixed_points(an.Population(learner, fitness=[3, 1]))
    assert [(point.rational, point.multiplier) for point in found] == [(0.25, None)]
    assert found.complete and "undecided" in str(found)
