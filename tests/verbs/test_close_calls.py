"""Fixed points that are a hair from a face, from each other, or from losing stability."""

from fractions import Fraction

import pytest

import analytic as an


def on_box(f):
    return an.Map(f, variables="p,q")


@pytest.mark.parametrize("f", ["1 - p, (q**2 + 1/2)/2", "sqrt((p - 1/2)**2), q/2"])
def test_a_radius_that_balls_cannot_tell_from_one_is_left_out(f):
    points = an.fixed_points(on_box(f))
    (point,) = points
    assert points.complete and point.stability == "undecided" and point.spectral_radius is None
    low, high = point.spectral_bounds
    assert low <= 1 <= high < low + Fraction(1, 10**30)
    assert "undecided" in str(points) and points.exit_status == 3


def test_a_solution_just_outside_a_face_is_no_point():
    points = an.fixed_points(on_box("p + (p + 10**-200)*(1 - p)/2, (p + q)/2"))
    assert points.complete and [point.rational for point in points] == [(1, 0, 1, 0)]


@pytest.mark.parametrize("digits", [6, 12, 40])
def test_two_close_points_are_both_listed_or_left_open(digits):
    third, gap = Fraction(1, 3), Fraction(1, 10**digits)
    points = an.fixed_points(on_box(f"p + (p - 1/3)*(p - {third + gap})*(1/2 - p), q/2 + p/4"))
    listed = [float(point.shares[0]) for point in points]
    if points.complete:
        assert listed == pytest.approx([third, third + gap, 0.5], abs=1e-15)
    else:
        assert any(region[0].low <= third + gap <= region[0].high for region in points.unresolved)
    assert points.complete or digits > 6
