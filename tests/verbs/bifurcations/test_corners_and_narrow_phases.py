"""Communities whose thresholds lie in a corner, very near each other, or where a formula is 0/0."""

from fractions import Fraction

import numpy as np
import pytest
import sympy

import analytic as an
from analytic.algebra.float_intervals import Intervals
from analytic.models.expression import Symbol, parse
from analytic.models.kept_states import is_plainly_kept
from analytic.models.positivity import Margin
from analytic.systems.families.enclosures import constant
from analytic.systems.families.learned import Geometric, formula_of


def pair(learner):
    return an.Population(learner, communities=2, mixing="1/10")


@pytest.mark.parametrize("K", [4, pytest.param(12, marks=pytest.mark.slow)])
def test_both_eigenvalues_of_a_corner_are_listed(K):
    # With everyone speaking language 1 they are K·(1 - b)·a^(K - 1), and 4/5 of that.
    found = an.bifurcations(pair(an.Batch(b="11/20", K=K)), "a=0.8..1")
    corner = [b for b in found if b.state.rational == (1, 0, 1, 0)]
    assert found.complete and [b.kind for b in corner] == ["transcritical", "pitchfork"]
    expected = [(K * 0.45 * part) ** (-1 / (K - 1)) for part in (1, 0.8)]
    assert list(map(float, corner)) == pytest.approx(expected, rel=1e-12)


def test_a_pitchfork_in_a_corner_changes_no_count():
    # One cue in 12 is enough, so the eigenvalues at 0 are 12·p and 4/5 of that.
    model = pair(an.Cue(threshold="1/12", K=12))
    found = an.bifurcations(model, "p=9/100..1/8")
    assert found.complete and [(b.rational, b.kind) for b in found] == [
        (Fraction(5, 48), "pitchfork")
    ]
    assert an.verify(model, "count == 2", assume="9/100 < p < 1/8").verdict == "proved"


def test_a_state_that_is_only_near_a_corner_is_not_put_there():
    # A trigger learner may keep its first guess, so the pitchfork near b = 13/25 is at about
    # -10^-36, and not in the corner.
    found = an.bifurcations(pair(an.TLA(a="2/5", K=128)), "b=1/2..3/5")
    assert found.complete and not found.points


def test_trigger_learners_up_to_where_they_never_switch():
    found = an.bifurcations(pair(an.TLA(a="2/5", K=12)), "b")
    assert found.complete and not found.points
    assert [point.stability for point in found.phases[0].portrait] == ["stable"]


@pytest.mark.parametrize("K", [1, 2, 13, 100])
def test_the_formula_of_a_trigger_learner_follows_its_steps(K):
    x, b, share = Fraction(2, 7), Fraction(3, 5), Fraction(1, 2)
    for _ in range(K):
        share += (1 - share) * x * Fraction(3, 4) - share * (1 - x) * (1 - b)
    formula = formula_of(an.TLA(a="1/4", K=K), "b")
    assert formula.evaluate({"x": x, "b": b}, Fraction) == share


@pytest.mark.parametrize("n", [1, 2, 7, 12])
@pytest.mark.parametrize("r", [Fraction(-3, 4), Fraction(0), Fraction(1), Fraction(9, 8)])
def test_a_geometric_sum_and_its_derivatives(n, r):
    own, z = Geometric(n, 0, Symbol("r")), sympy.Symbol("z")
    for order in range(4):
        exact = Fraction(str(sum(z**k for k in range(n)).diff(z, order).subs(z, r)))
        assert own.evaluate({"r": r}, Fraction) == exact
        bounds = own.evaluate({"r": Intervals.around(np.array([float(r)]), 1e-9)}, constant)
        assert bounds.low <= exact <= bounds.high and bounds.width < 1e-2
        own = own.derivative("r")


def test_the_portrait_in_a_phase_a_ten_millionth_wide():
    # Between a symmetry-breaking point and a fold: three states with equal communities, and the
    # two arms of the fold in three copies each.
    learner = an.Bayes(prior="3/5", noise="1/20", K=100)
    found = an.fixed_points(an.Population(learner, communities=3, mixing="0.57359375"))
    assert found.complete and sorted(map(len, found.families)) == [1, 1, 1, 3, 3]


def test_a_mixture_with_a_function_is_plainly_a_model():
    found = an.bifurcations(an.Map("(1 - t)*x + t*tanh(3*t*x)"), "t=0..1")
    assert found.complete and [(float(b), b.kind) for b in found] == [(1 / 3, "pitchfork")]
    room = Margin(parse("1 - (1 - t)*x - t*tanh(3*t*x)"), False)
    assert is_plainly_kept(room, {"t": (Fraction(0), Fraction(1))})
    assert not is_plainly_kept(room._replace(strict=True), {"t": (Fraction(0), Fraction(1))})
    assert not is_plainly_kept(room, {"t": (Fraction(-1, 100), Fraction(1))})
