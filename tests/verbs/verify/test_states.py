"""Claims about named states, and about the very value at which a bifurcation happens."""

import math
from fractions import Fraction

import pytest

import analytic as an
from analytic.algebra.intervals import Interval, open_interval
from analytic.algebra.real import Real
from analytic.proofs.claims import judge
from analytic.proofs.claims.exclusions import enclosing_words
from analytic.proofs.claims.stability import exact_census

#: With f = 3x² - 2x³ in each, the dialects turn unstable at mixing 1/8, and merge at 1/6.
DIALECTS = an.Population(an.Cue(p=1, threshold="2/3", K=3), communities=2)
#: x = 1/2 is a fold at t² = 1/2, beside each of the three fixed values of y.
TOGETHER = an.Map(
    {"x": "x + x*(1 - x)*((t**2 - 1/2)/4 - (x - 1/2)**2)", "y": "3*y**2 - 2*y**3"}, t="1/2..1"
)
#: Two points are born at x = 1/4 just as two die at x = 3/4. Both ends are fixed.
OPPOSED = "x + x*(1 - x)*((x - 1/4)**2 - (t**2 - 1/2)/99)*((x - 3/4)**2 + (t**2 - 1/2)/99)"
#: f = 2x - x² in each. At (0, 0) the eigenvalues are 2 and 2·(1 - 2·mixing).
CORNER = an.Population(an.Cue(p=1, threshold="1/2", K=2), communities=2)
#: Equal shares have the eigenvalue 1 at q = (4 + 5a)/(6 + 3a), which is 13/15.
THREE = an.Nowak(n=3, a="1/2")
#: Both eigenvalues at (0, 0) are t. Two edges and the diagonal each gain a point past t = 1.
RIVALS = [f"t*{a}*(1 - 3*{a}/5 - {b}*(1 - {a})/5)" for a, b in ("xy", "yx")]
#: The eigenvalues at (1/2, 1/2) are r/4 and r/12.
SMOOTH = [f"1/(1 + exp(-r*(2*{a} + {b} - 3/2)/3))" for a, b in ("xy", "yx")]


def verify(model, claim, assume=None):
    return an.verify(model, claim, assume=assume, timeout=None)


@pytest.mark.parametrize(
    ("model", "value", "count", "stable"),
    [
        (TOGETHER, "2*t**2 == 1", 9, 2),
        (an.Map([OPPOSED, "1/4 + y/2"], variables="x,y", t="0.6..0.8"), "2*t**2 == 1", 4, 1),
        (an.Map(OPPOSED, t="0.6..0.8"), "2*t**2 == 1", 4, 1),
        (CORNER, "4*mixing == 1", 2, 1),
        (DIALECTS, "8*mixing == 1", 5, 2),
        (THREE, "15*q == 13", 4, 3),
        (an.Map(RIVALS, variables="x,y", t="1/2..3/2"), "t == 1", 1, 0),
    ],
    ids=[
        "together",
        "opposed",
        "opposed on a line",
        "corner",
        "pitchforks",
        "symmetry-breaking",
        "edges",
    ],
)
def test_the_counts_at_a_bifurcation(monkeypatch, model, value, count, stable):
    monkeypatch.setattr(judge, "_MOST_SOLUTIONS", 0)
    monkeypatch.setattr("analytic.proofs.claims.prover._QUICK_CELLS", -1)
    result = verify(model, f"count == {count} and stable_count == {stable}", value)
    assert result and "bifurcations" in result.method
    for miss in (f"count != {count}", f"stable_count != {stable}"):
        assert verify(model, miss, value).verdict == "refuted"


@pytest.mark.parametrize(
    ("model", "census"),
    [
        (DIALECTS.subs(mixing="1/8"), (5, 2)),
        (DIALECTS.subs(mixing="1/6"), (3, 2)),
        (THREE.subs(q="13/15"), (4, 3)),
        (an.Map({"x": "x - (x**2 - 1/2)**3/2", "y": "y/2"}), (1, 0)),
        (an.Map({"x": "(x + y)/2", "y": "(x + y)/2"}), (math.inf, 0)),
        (an.Map({"x": "x*(1 - y/2)", "y": "3*y**2 - 2*y**3"}), (math.inf, 1)),
    ],
    ids=str,
)
def test_cells_count_degenerate_points(model, census):
    assert exact_census(model) == census


def test_a_range_may_end_at_a_bifurcation():
    model = DIALECTS.subs(mixing="1/8..1/6")
    assert verify(model, "stable_count == 2 and (count == 5 iff 6*mixing < 1)")
    assert verify(model, "count == 5").counterexample == {"mixing": Fraction(1, 6)}


def test_an_end_may_hold_a_continuum_at_a_large_K():
    # With a = b = 0 a learner copies what it hears, so all equal shares are fixed.
    model = an.Population(an.TLA(a=0, K=30), communities=2, mixing="1/5")
    assert verify(model, "count > 99 and stable_count == 0", "b == 0")


@pytest.mark.parametrize(
    ("model", "claim", "miss"),
    [
        (DIALECTS, "stable(0, 0) and unstable(uniform)", "marginal(uniform)"),
        (DIALECTS, "fixed(L1; L2) iff mixing == 0", "fixed(1, 0) iff mixing < 0"),
        (CORNER, "unstable(0) and attracts(1)", "attracts(0)"),
        (an.Nowak(n=10), "stable(uniform) iff q*(80*a + 20) < 89*a + 11", "not marginal(uniform)"),
        (THREE, "marginal(uniform) iff 15*q == 13", "unstable(uniform) iff 15*q >= 13"),
        (THREE, "stable(uniform) or stable_count == 3", "stable(uniform) iff stable_count == 1"),
        (
            an.Population(an.Batch(a=1), communities=2),
            "stable(1) iff b > 1 - 1/K",
            "stable(1) iff b >= 1 - 1/K",
        ),
        (
            an.Map(SMOOTH, variables="x,y", r="0..8"),
            "(stable(uniform) iff r < 4) and (marginal(x=1/2, y=1/2) iff r == 4)",
            "stable(uniform) iff r <= 4",
        ),
    ],
    ids=lambda own: own if isinstance(own, str) else "",
)
def test_a_named_state(model, claim, miss):
    assert verify(model, claim).verdict == "proved"
    assert verify(model, miss).verdict == "refuted"


def test_uniform_is_the_symmetric_state_where_the_prior_is_not_level():
    model = an.Regularity(meanings=2, classes=2, K=3, concentration=1)
    assert verify(model, "stable(uniform) and not fixed(1/4, 1/4, 1/4, 1/4)", "0.3 < noise < 0.4")


def test_a_state_on_a_jump_is_unstable():
    model = an.Population(an.Bayes(prior=0.5, noise=0.1, K=math.inf), communities=2)
    result = verify(model, "unstable(uniform) and stable(0)")
    assert result and not result.excluded


def test_communities_take_a_range_of_K():
    model = an.Population(an.Batch(a=1), communities=2)
    assert an.verify(model, "stable(1) iff b > 1/2", K="2..3").counterexample["K"] == 3


@pytest.mark.slow
def test_the_symmetric_state_of_27_grammars():
    model = an.Regularity(concentration=1, K=6)
    # The threshold is at a noise of 0.0925652.
    assert verify(model, "stable(uniform)", "0.093 < noise < 1/2")
    assert verify(model, "unstable(uniform)", "0.01 <= noise <= 0.092")
    assert verify(model, "stable(uniform)", "0.092 < noise < 1/2").verdict == "refuted"


def test_a_typed_map_that_may_leave_its_domain_is_not_passed_off_as_a_model():
    model = an.Map({"x": "r*x*(1 - x)", "y": "y/2"}, r="0..inf")
    result = verify(model, "stable(0, 0) iff r < 1")
    assert result and "leaves" in result.excluded[0].reason
    assert not verify(model, "unstable(0, 0)", "r > 5")
    assert not verify(model.subs(r="0..4"), "stable(0, 0) iff r < 1").excluded


@pytest.mark.parametrize(
    ("claim", "message"),
    [("stable(0", "closing bracket"), ("stable(0, 0, 0)", "communities"), ("fixed(2)", "outside")],
)
def test_what_is_no_state_is_refused(claim, message):
    with pytest.raises(an.InputError, match=message):
        verify(DIALECTS, claim)


def test_what_is_left_over_is_rounded_outwards():
    long = open_interval(Fraction(10**20 - 1, 3 * 10**20), Fraction(2 * 10**20 + 1, 5 * 10**20))
    assert enclosing_words("p", long) == "0.333333 < p < 0.400001"
    assert enclosing_words("p", Interval(*[Real.of(Fraction(8, 9))] * 2)) == "p = 8/9"
    tiny = open_interval(Fraction(-1, 3 * 10**12), Fraction(1, 2))
    assert enclosing_words("p", tiny) == "-3.33334e-13 < p < 1/2"


@pytest.mark.parametrize("communities", [1, 2])
def test_uniform_is_not_taken_for_equal_shares_under_teachers(communities):
    smith = an.Regularity(meanings=2, classes=2, concentration=1, K=2, teachers=1)
    model = smith if communities == 1 else an.Population(smith, communities=2, mixing="0.1")
    with pytest.raises(an.InputError, match="because of its teachers"):
        an.verify(model, "stable(uniform)")
    with pytest.raises(an.InputError, match="because of its teachers"):
        an.stability(model, "uniform")
