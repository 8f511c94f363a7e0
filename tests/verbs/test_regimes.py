import pickle
from fractions import Fraction
from itertools import product

import pytest
from flint import fmpq_mpoly_ctx

import analytic as an
from analytic.algebra.cells_projection import resultant
from analytic.algebra.convert import in_one_variable
from analytic.models.parse import expression
from analytic.models.polynomials import is_zero

a, b = an.Parameter("a"), an.Parameter("b")


def stabilities(portrait):
    return "".join(point.stability[0] for point in portrait)


def portraits(chart):
    return sorted("none" if r.portrait is None else stabilities(r.portrait) for r in chart)


def curve(chart, kind):
    (found,) = (boundary for boundary in chart.boundaries if kind in boundary.kinds)
    return found


def is_multiple(polynomial, expected):
    at = {"a": expression(7), "b": expression(3)}
    return is_zero(polynomial * expected.substitute(at) - expected * polynomial.substitute(at))


@pytest.mark.parametrize("K", [3, 4, *(pytest.param(K, marks=pytest.mark.slow) for K in (5, 6))])
def test_the_batch_plane(K):
    chart = pickle.loads(pickle.dumps(an.regimes(an.Batch(K=K), "a", "b")))
    assert chart.complete and portraits(chart) == ["s", "su", "sus"]
    assert is_multiple(curve(chart, "transcritical").polynomial, K * (1 - b) * a ** (K - 1) - 1)
    (cusp,) = chart.cusps
    first, second = map(float, cusp.values)
    assert cusp.at == 1 and K * (1 - second) * first ** (K - 1) == pytest.approx(1)
    for line in curve(chart, "fold").polylines:
        first, second = line[len(line) // 2]
        if first < float(cusp.values[0]) - 0.01:
            sides = (an.Batch(K=K, a=first, b=second + step) for step in (-1e-7, 1e-7))
            assert [len(an.fixed_points(side)) for side in sides] == [3, 1]


def test_a_cusp_put_back_is_a_triple_root():
    (cusp,) = an.regimes(an.Batch(K=3), "b", "a").cusps
    (point,) = an.fixed_points(an.Batch(K=3, b=cusp.values[0], a=cusp.values[1]))
    assert (point.rational, point.multiplicity) == (1, 3)


def test_like_regions_that_do_not_touch_are_kept_apart():
    chart = an.regimes(an.Bayes(K=3), "prior", "noise")
    assert portraits(chart) == ["s", "sus", "sus"]
    assert [(str(c.values[0]), c.values[1].decimal(20), str(c.at)) for c in chart.cusps] == [
        ("1/2", "0.12008215717420372633", "1/2"),
        ("1/2", "0.87991784282579627367", "1/2"),
    ]


def test_a_cusp_with_irrational_coordinates():
    # The normal form p + q·u - u³, where p and q vanish at a² = 1/2 and b² = 1/3, and u at x = a.
    model = an.Map("x + x*(1 - x)*(a^2 - 1/2 + (b^2 - 1/3)*(x - a) - (x - a)^3)/4")
    (cusp,) = an.regimes(model, "a=0.6..0.8", "b=0.5..0.6").cusps
    assert [value.minimal_polynomial() for value in cusp.values] == [(-1, 0, 2), (-1, 0, 3)]
    assert cusp.at.decimal() == cusp.values[0].decimal()


@pytest.mark.parametrize(
    ("sign", "count"),
    [
        ("(a - b)*(a + b - 1)", 4),
        ("(a - 1/2)*(b - 1/2)", 4),
        ("(a^2 - 1/2)*(b - a)", 4),
        ("(a - 1/2)^2 + (b - 1/2)^2 - 1/9", 2),
        ("(a - 1/2)^2 + (b - 1/2)^2 - 1/4", 5),
        ("(b - 1/2)^2 - (a^2 - 1/2)^4", 4),
        ("(a - 1/2)^2 + (b - 1/3)^2", 1),
    ],
)
def test_regions_are_the_connected_pieces(sign, count):
    assert len(an.regimes(an.Map(f"x + x*(1 - x)*({sign})", a="0..1", b="0..1"), "a", "b")) == count


def test_curves_that_bound_nothing_are_dropped():
    chart = an.regimes(an.TLA(K=4), "a", "b")
    assert portraits(chart) == ["s"] and not chart.boundaries
    limit = an.regimes(an.TLA(K="inf"), "a", "b")
    assert portraits(limit) == ["su", "us"]
    assert is_multiple(curve(limit, "degenerate").polynomial, a - b)


def test_a_moving_cut_gives_jumps_and_every_portrait():
    chart = an.regimes(an.Cue(K=4), "p", "threshold")
    grid = product([Fraction(k, 11) for k in range(1, 11)], repeat=2)
    seen = {stabilities(an.fixed_points(an.Cue(K=4, p=p, threshold=t))) for p, t in grid}
    assert portraits(chart) == sorted(seen)
    assert {kind for c in chart.boundaries for kind in c.kinds} == {"jump", "fold", "transcritical"}


def test_flips_and_places_with_no_model():
    chart = an.regimes(an.Map("4*(a + b)*x*(1 - x)", a="0..1", b="0..1"), "a", "b")
    assert portraits(chart) == ["none", "s", "us", "uu"]
    assert is_multiple(curve(chart, "flip").polynomial, 4 * a + 4 * b - 3)


@pytest.mark.parametrize("K", [12, pytest.param(1000, marks=pytest.mark.slow)])
def test_past_exact_curves_the_boundary_points_are_certified(K):
    chart = an.regimes(an.Batch(K=K), "a", "b", lines=3)
    assert (chart.complete, chart.method) == (False, "certified points")
    folds = [point for point in chart.points if point.kind == "fold"]
    assert [str(fold.values[0]) for fold in folds] == ["1/4", "1/2", "3/4"]
    for fold in folds:
        sides = (an.Batch(K=K, a=fold.values[0], b=end) for end in fold.values[1].refine(12).bounds)
        assert [len(an.fixed_points(side)) for side in sides] == [3, 1]


def test_lines_avoid_a_cut_that_jumps_too_often():
    chart = an.regimes(an.Cue(K=1000), "p", "threshold=0.5..0.7", lines=3)
    assert [value.text(12) for value in chart.points[1].values] == ["0.641463085876", "3/5"]
    with pytest.raises(an.LimitError, match="fewer lines"):
        an.regimes(an.Bayes(K=1000, select="map"), "prior", "noise")


def test_a_resultant_is_right_though_leading_coefficients_vanish():
    _, s, t = fmpq_mpoly_ctx.get(("x", "s", "t")).gens()
    first, second = (s - 3) * t**7 + s**2 * t / 2 - 7, s * t**6 + t - s**3
    ours, theirs = (
        in_one_variable(resultant(first, second, 2)),
        in_one_variable(first.resultant(second, "t")),
    )
    assert ours * theirs.leading_coefficient() == theirs * ours.leading_coefficient() != 0


@pytest.mark.parametrize(
    ("names", "message"),
    [(("a", "a"), "twice"), (("a", "K=1..4"), "whole"), (("a", "ties"), "for b")],
)
def test_refusals(names, message):
    with pytest.raises(an.InputError, match=message):
        an.regimes(an.Batch(K=3), *names)


@pytest.mark.parametrize("factor", ["a - 1/2 + (b - 1/2)*x", "(a - 1/2)*(1 + x**3) + (b - 1/2)*x"])
def test_a_point_at_which_every_share_is_fixed_is_no_cusp(factor):
    # The factor is zero at a = b = 1/2. Elsewhere no root is triple, or double at an end.
    chart = an.regimes(an.Map(f"x + x*(1 - x)*({factor})/2"), "a", "b")
    assert chart.complete and not chart.cusps


def test_a_whole_line_may_be_no_model():
    chart = an.regimes(an.Batch(a="s + t", b="1/2", K=2), "s=0..2", "t=0..1")
    assert [(sum(region.sample) < 1, region.portrait is None) for region in chart] == [
        (True, False),
        (False, True),
    ]


def test_a_line_along_a_boundary_gives_no_region():
    # With one cue enough, f'(0) = K·p, and the first of 19 lines is p = 1/K.
    chart = an.regimes(an.Cue(K=20), "p", "threshold")
    portraits = {"".join(point.stability[0] for point in region.portrait) for region in chart}
    assert portraits == {"s", "us", "sus"}


def test_lines_run_along_the_parameter_that_moves_only_the_cut():
    model = an.Bayes(select="map", teachers=3, K=60)
    chart = an.regimes(model, "prior", "noise", lines=4)
    # At a noise of 2/5 or 3/5 the slope peaks near 0.96, so only two of the lines are bistable.
    assert {5 * point.values[1].rational for point in chart.points} == {1, 4}
    with pytest.raises(an.LimitError, match="1,200"):
        an.regimes(model.subs(K=600), "prior", "noise")
