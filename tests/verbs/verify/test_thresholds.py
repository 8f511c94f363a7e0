"""Claims that turn on a bifurcation's own value, or on a state of which the list says nothing."""

from fractions import Fraction

import pytest

import analytic as an
from analytic.proofs.claims.moving import is_never_fixed


def verify(model, claim, assume=None):
    return an.verify(model, claim, assume=assume, timeout=30)


def test_branches_that_leave_a_corner_in_both_ways_add_no_arms():
    # For b <= 2/3, f(x) < x inside [0, 1], so the greatest share falls unless all are 0 or all 1.
    learner = an.Batch(a=1, K=3, b="t**2", t="1/2..4/5")
    model = an.Population(learner, communities=3, mixing="1/10")
    (event,) = an.bifurcations(model, "t")
    assert (event.kind, event.rational) == ("symmetry-breaking", None)
    assert verify(model, "count == 2 and stable_count == 1").verdict == "proved"


@pytest.mark.slow
def test_symmetry_breaks_in_a_map_that_is_not_algebraic():
    # Three saddles pass through the centre at 4t = 3, and three stable points lie further out.
    weights = {name: f"exp(4*t*{name})" for name in "pqr"}
    whole = " + ".join(weights.values())
    model = an.Map({n: f"{w}/({whole})" for n, w in weights.items()}, simplex=True, t="0.7..0.8")
    claim = "(count == 4 iff t == 3/4) and (count == 4 or count == 7)"
    assert verify(model, f"{claim} and (stable_count == 3 iff t >= 3/4)").verdict == "proved"
    assert verify(model, "count == 7").counterexample == {"t": Fraction(3, 4)}


def test_branches_meet_on_an_edge_of_the_face_that_holds_the_first():
    # x is 1/3 + y/2 and z is y², and y is 0 or 1 - 1/(3t²).
    formulas = {"x": "x/2 + 1/6 + y/4", "y": "3*t**2*y*(1 - y)", "z": "z/2 + y**2/2"}
    model = an.Map(formulas, t="1/2..2/3")
    claim = "(count == 1 iff 3*t**2 <= 1) and (stable_count == 0 iff 3*t**2 == 1)"
    assert verify(model, claim).verdict == "proved"


def test_a_bifurcation_that_refutes_a_claim_is_not_counted_again_by_cells():
    model = an.Regularity(meanings=2, classes=2, concentration=5, select="map", K=4)
    noise = verify(model, "stable_count >= 1", "0 < noise < 1/2").counterexample["noise"].rational
    sides = (an.fixed_points(model.subs(noise=noise + Fraction(k, 10**4))) for k in (-1, 1))
    assert list(map(len, sides)) == [3, 1]


def test_a_state_that_is_fixed_at_one_value_is_asked_of_the_expanded_map():
    learner = an.Cue(threshold="1/2", K=15, p="0.9..1")
    model = an.Population(learner, communities=2, mixing="0.45")
    # The majority of an odd number of cues is as likely as not just if a cue is.
    assert verify(model, "(fixed(uniform) iff p == 1) and count == 3").verdict == "proved"


@pytest.mark.slow
def test_bounds_show_that_a_state_is_never_fixed():
    model = an.Map({"p": "tanh(t*p + q/4)", "q": "1/4 + q/2"}, t="0..1/2")
    assert verify(model, "count == 1 and not stable(uniform)").verdict == "proved"
    # tanh(t/2 + 1/8) = 1/2 at t = log(3) - 1/4, which is 0.8486.
    halves, wider = [Fraction(1, 2)] * 4, model.subs(t="0..1")
    assert is_never_fixed(wider, halves, Fraction(0), Fraction("0.848"))
    assert not is_never_fixed(wider, halves, Fraction(0), Fraction("0.849"))
    assert verify(wider, "count == 1 and not stable(uniform)").verdict != "proved"


@pytest.mark.parametrize("share", ["1/3", "3/4"])
def test_a_share_that_is_never_fixed_at_a_large_K(share):
    model = an.Bayes(prior="0.6", K=400, noise="0.1..0.3")
    assert verify(model, f"count == 3 and not fixed({share})").verdict == "proved"


@pytest.mark.slow
def test_cells_count_where_two_arms_may_lie_outside_the_domain():
    # At t² = 1/2, each of z = 0 and z = 1 has (0, 0), (0, 1), (3/4, 1) and (1, 1). The other
    # solution for y is -x²/(1 - x²), which is no share on the branch that meets x = 0.
    x = "x + x*(1 - x)*(t**2 - 1/2 - x)*(3/4 - x)"
    model = an.Map({"x": x, "y": "1 - (1 - y)**2*(1 - x**2)", "z": "z**2"}, t="1/2..1")
    assert verify(model, "count == 8 iff t**2 <= 1/2").verdict == "proved"
    value = verify(model, "count == 8 iff t**2 < 1/2").counterexample["t"]
    assert value.minimal_polynomial() == (-1, 0, 2)


@pytest.mark.slow
def test_the_list_follows_smiths_symmetric_state():
    model = an.Regularity(meanings=2, classes=2, concentration=1, noise="0.01..1/2", K=6)
    assert verify(model, "unstable(uniform) iff count > 1").verdict == "proved"
    noise = float(verify(model, "not marginal(uniform) or count > 1").counterexample["noise"])
    sides = (an.fixed_points(model.subs(noise=round(noise + step, 6))) for step in (-1e-5, 1e-5))
    assert list(map(len, sides)) == [3, 1]
    condition = an.stability(model, "uniform").condition
    assert [bool(condition.subs("noise", noise + step)) for step in (-1e-5, 1e-5)] == [False, True]
