"""Claims that turn on the border of a domain, or on whether a point is a model at all."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import analytic as an

#: x = 0 meets x = u at u = 0. The other fixed values of x are 3/4 and 1.
CROSSING = "x + x*(1 - x)*({u} - x)*(3/4 - x)"
#: y = 1 is always fixed. The other solution is y = -x²/(1 - x²), which is a share only at x = 0.
REPELLING = "1 - (1 - y)**2*(1 - x**2)"
ROOT = "t**2 - 1/2"


def verdict(model, claim, assume=None):
    return an.verify(model, claim, assume=assume, timeout=None).verdict


@pytest.mark.parametrize("z", ["z*(1 + z)/2", "z**2"])
def test_a_branch_that_touches_the_domain_from_outside_adds_no_arm(z):
    # Each of z = 0 and z = 1 has (0, 0), (0, 1), (3/4, 1) and (1, 1).
    model = an.Map({"x": CROSSING.format(u="t - 1"), "y": REPELLING, "z": z}, t="9/10..11/10")
    assert verdict(model, "count == 7", "t == 1") == "refuted"
    assert verdict(model, "count == 8", "t == 1") == "proved"


def test_the_phases_tell_whether_a_lone_arm_is_in_the_domain(monkeypatch):
    monkeypatch.setattr("analytic.proofs.claims.judge._MOST_SOLUTIONS", 0)
    model = an.Map({"x": CROSSING.format(u="t - 1"), "y": REPELLING}, t="9/10..11/10")
    assert verdict(model, "count == 4 and stable_count == 1", "t == 1") == "proved"


@pytest.mark.parametrize(
    ("others", "count", "stable"),
    [
        ({"y": "y/2 + x**2/4"}, 3, 1),
        ({"y": "y/2 + x/4"}, 3, 1),
        # At (0, 0, 0) the other two eigenvalues are both 0.
        ({"y": "y**2", "z": "z**2"}, 12, 1),
    ],
    ids=str,
)
def test_a_branch_along_the_border_at_an_irrational_value(others, count, stable):
    model = an.Map({"x": CROSSING.format(u=ROOT), **others}, t="0.6..0.8")
    claim = f"count == {count} and stable_count == {stable}"
    assert verdict(model, claim, "2*t**2 == 1") == "proved"


@pytest.mark.slow
def test_an_irrational_counterexample_must_be_a_model():
    # The origin is marginal only at r² = 50. From about r = 4.6 on, x leaves [0, 1].
    formulas = {"x": "x/2 + r*x**2*(1 - x)", "y": "r**2/50*y*(1 - y)"}
    assert verdict(an.Map(formulas, r="0..inf"), "not marginal(0, 0)") != "refuted"
    formulas["y"] = "r**2/2*y*(1 - y)"
    assert verdict(an.Map(formulas, r="0..inf"), "not marginal(0, 0)", "r < 2") == "refuted"


def test_uniform_is_the_symmetric_state_where_few_values_make_a_model():
    noise = "(2*a**2 - 1/2)"
    rows = [[f"1 - {noise}" if g == u else f"{noise}/2" for u in range(3)] for g in range(3)]
    learner = an.CountLearner(an.Posterior(["1/5", "1/5", "1/5", "2/5"]))
    model = an.Model([*rows, ["1/3"] * 3], learner, K=2)
    assert verdict(model, "fixed(uniform) and not fixed(1/4, 1/4, 1/4, 1/4)") == "proved"


@pytest.mark.parametrize("noise", [0.01, 0.3])
def test_uniform_is_the_symmetric_state_where_that_is_irrational(noise):
    model = an.Regularity(meanings=2, classes=2, K=4, concentration=1, noise=noise, select=1.5)
    (point,) = (p for p in an.fixed_points(model) if len({str(x) for x in p.shares.values}) == 2)
    assert verdict(model, f"{point.stability.value}(uniform)") == "proved"
    assert verdict(model, "not fixed(uniform)") == "refuted"


def test_without_a_symmetry_irrational_learners_do_not_keep_equal_shares():
    rows = [["1/2", "1/4", "1/4"], ["1/5", "3/5", "1/5"], ["1/9", "1/9", "7/9"]]
    model = an.Model(rows, an.CountLearner(an.Posterior(["1/5", "1/5", "3/5"], select=1.5)), K=2)
    assert verdict(model, "fixed(uniform)") == "refuted"


def test_an_infinite_slope_is_left_undecided():
    assert verdict(an.Map("sqrt(x)"), "df(0) > 0") == "undecided"


def test_a_named_state_where_choices_among_many_grammars_jump():
    # One utterance names its grammar if (1 - c)/3 · 1/2 > c/3, and otherwise gives the fourth.
    rows = [["1/2" if g == u else "1/4" for u in range(3)] for g in range(3)]
    learner = an.CountLearner(an.Posterior([*["(1 - c)/3"] * 3, "c"], select="map"))
    model = an.Model([*rows, ["1/3"] * 3], learner, K=1)
    assert verdict(model, "stable(uniform) and (stable(0, 0, 0, 1) iff c > 1/3)") == "proved"
    assert verdict(model, "stable(0, 0, 0, 1) iff c >= 1/3") == "refuted"


def _taught_by(first, second):
    learners = {"A": an.Batch(a=1, teachers=first), "B": an.Batch(a=1, teachers=second)}
    return an.Population(learners, mixing="1/10")


@pytest.mark.parametrize(("first", "second", "step"), [(2, 3, 6), (None, 2, 2), (4, 2, 4)])
def test_K_is_a_multiple_of_the_teachers_of_every_community(first, second, step):
    model = _taught_by(first, second)
    for K in ("1..12", None):
        found = an.verify(model, f"K >= {step} and fixed(1, 1)", K=K)
        assert (found.verdict, found.excluded) == ("proved", ())
        assert an.verify(model, f"K != {2 * step}", K=K).counterexample["K"] == 2 * step


def test_the_condition_in_K_for_communities_with_unlike_teachers():
    condition = an.stability(_taught_by(2, 3), 1).condition
    for K, b in product((6, 12), (Fraction(n, 20) for n in range(10, 20))):
        # One teacher in t who speaks the rival converts a learner, unless all is ambiguous.
        slopes = np.array([[t * float(1 - b ** (K // t))] for t in (2, 3)])
        radius = max(abs(np.linalg.eigvals(slopes * [[0.9, 0.1], [0.1, 0.9]])))
        assert bool(condition.subs({"K": K, "b": b})) == (radius < 1)


def test_a_claim_cannot_name_K_where_the_communities_differ_in_it():
    model = an.Population({"A": an.Batch(a=1, K=2), "B": an.Batch(a=1, K=3)}, mixing="1/10")
    with pytest.raises(an.InputError, match="there is no 'K' here"):
        an.verify(model, "K >= 2")


def _radius_at_one(*slopes):
    """Of two communities with a mixing of 1/10, whose learners have these slopes."""
    return max(abs(np.linalg.eigvals(np.diag(slopes) @ [[0.9, 0.1], [0.1, 0.9]])))


@pytest.mark.parametrize("given", [None, 5])
def test_a_community_keeps_its_own_K_while_that_of_another_varies(given):
    learners = {"A": an.Batch(a=1, b="0.9"), "B": an.Batch(a=1, b="0.9", K=3)}
    model = an.Population(learners, mixing="1/10", K=given)
    # A learner's slope at 1 is K(1 - b).
    first = next(K for K in range(1, 21) if _radius_at_one(K / 10, 3 / 10) >= 1)
    assert an.verify(model, "stable(1, 1)", K="1..20").counterexample == {"K": first}
    assert an.verify(model, "stable(1, 1)", K=f"1..{first - 1}").verdict == "proved"
    assert [event.rational for event in an.bifurcations(model, "K=1..14")] == [first]


def test_a_community_keeps_its_own_value_while_a_given_one_of_another_varies():
    learners = {"A": an.Batch(a=1, K=2), "B": an.Batch(a=1, K=2, b="3/4")}
    model = an.Population(learners, mixing="1/10", b="1/2")
    (event,) = an.bifurcations(model, "b")
    assert _radius_at_one(2 * (1 - float(event.value)), 1 / 2) == pytest.approx(1)
