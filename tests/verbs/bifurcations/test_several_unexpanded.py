"""Bifurcations in several variables where the map is never expanded, and where a symmetry makes an
eigenvalue multiple. Expected values come from algebra by hand, mpmath, or the polynomials."""

import math
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb

import analytic as an
from analytic.algebra.balls import precision
from analytic.algebra.float_intervals import Intervals
from analytic.errors import NoModel
from analytic.models.expression import parse
from analytic.systems.families import several
from analytic.systems.families.learned import Tallied
from analytic.systems.families.terms import Term, Terms

BAYES = an.Bayes(prior="3/5", noise="1/20")


def bayes(K, x, noise):
    q, odds = noise + (1 - 2 * noise) * x, (1 - noise) / noise
    chances = (1 / (1 + odds ** (K - 2 * k) * 2 / 3) for k in range(K + 1))
    return sum(math.comb(K, k) * q**k * (1 - q) ** (K - k) * c for k, c in enumerate(chances))


def test_the_bounds_on_a_learner_hold_its_derivatives():
    learner = Tallied(an.Bayes(prior="3/5", noise=(0, "1/2"), K=30), "noise")
    x, t = np.array([0.02, 0.31, 0.47, 0.5, 0.83]), np.array([0.4, 0.01, 0.2, 0.45, 0.1])
    for order in [(0, 0), (1, 0), (2, 0), (3, 0), (0, 1), (1, 1)]:
        with mpmath.workdps(40):
            truth = [
                mpmath.diff(lambda x, t: bayes(30, x, t), point, order)
                for point in zip(x.tolist(), t.tolist(), strict=True)
            ]
        floats = np.array(truth, float)
        for width in (1e-7, 1e-3, 1e-2):
            with np.errstate(all="ignore"):
                own = learner.in_floats(order, Intervals(x - width, x), Intervals(t, t + width))
            assert ((own.low <= floats) & (floats <= own.high)).all()
            assert width > 1e-7 or (own.width < 1e-2 * (1 + abs(floats))).all()
        with precision(160):
            ball = learner.in_balls(order, arb(x[2]), arb(t[2]))
            assert abs(ball - arb(mpmath.nstr(truth[2], 40))) < 1e-25


@pytest.mark.parametrize(
    ("text", "is_zero"),
    [
        ("1/(1 + exp(r*(p - 1/2))) + 1/(1 + exp(r/2 - p*r)) - 1", True),
        ("1/(1 + exp(r*(p - 1/2))) + 1/(1 + exp(r/3 - p*r)) - 1", False),
        ("tanh(p - r) + tanh(r - p)", True),
        ("tanh(p - r) - tanh(r - p)", False),
        ("(1 - p)^100 - (1 - r)^100", False),
    ],
)
def test_a_term_is_zero_only_by_an_identity(text, is_zero):
    assert Term(parse(text), Terms(("p", "r"))).is_zero() == is_zero


def test_terms_and_polynomials_give_one_list(monkeypatch):
    pair = an.Population(an.Cue(p="9/10", threshold="3/5", K=6), communities=2, turnover="9/10")
    expanded = an.bifurcations(pair, "mixing")
    monkeypatch.setattr(several, "_MAX_DEGREES", (0, 0))
    found = pickle.loads(pickle.dumps(an.bifurcations(pair, "mixing")))
    assert found.complete and expanded.complete and len(found) >= 2
    for own, other in zip(found, expanded, strict=True):
        assert (own.kind, own.copies) == (other.kind, other.copies)
        assert own.value.decimal(28) == other.value.decimal(28)
        assert list(map(float, own.state.values)) == pytest.approx(
            list(map(float, other.state.values))
        )


@pytest.mark.slow
def test_two_communities_that_hear_a_hundred_utterances():
    found = an.bifurcations(an.Population(BAYES.subs(K=100), communities=2), "mixing")
    assert found.complete and [b.kind for b in found] == ["fold", "pitchfork", "flip"]
    with mpmath.workdps(40):

        def F(x, order=0):
            return mpmath.diff(lambda x: bayes(100, x, mpmath.mpf(1) / 20), x, order)

        def fold(u, v, m):
            a, b = F(u, 1), F(v, 1)
            turn = ((1 - m) * a - 1) * ((1 - m) * b - 1) - m * m * a * b
            return (1 - m) * F(u) + m * F(v) - u, (1 - m) * F(v) + m * F(u) - v, turn

        slope = F(mpmath.findroot(lambda x: F(x) - x, 0.4987), 1)
        values = mpmath.findroot(fold, (0.624, 0.397, 0.381))[2], 0.5 - 0.5 / slope
        for own, value in zip(found, values, strict=False):
            assert abs(mpmath.mpf(own.value.decimal()) - value) < 1e-28


def test_a_logit_map_branches_at_its_centre():
    # There the Jacobian is b/4 times the contact matrix, whose eigenvalues are 1 and 4/5.
    own = "1/(1 + exp(-b*((9*{} + {})/10 - 1/2)))"
    logit = an.Map({"p": own.format("p", "q"), "q": own.format("q", "p")})
    found = an.bifurcations(logit, "b=1..11/2")
    assert found.complete
    assert [(b.rational, b.kind) for b in found] == [(4, "pitchfork"), (5, "pitchfork")]
    assert [len(phase.portrait) for phase in found.phases] == [1, 3, 5]


def test_a_tanh_map_leaves_its_corner():
    # At the corner the Jacobian is r·[[1/2, 1/2], [1/5, 3/5]], so r² - 11r/2 + 5 = 0.
    found = an.bifurcations(
        an.Map({"p": "tanh(r*(p + q)/2)", "q": "tanh(r*(p + 3*q)/5)"}), "r=0..4"
    )
    assert found.complete and list(map(float, found)) == pytest.approx([(11 - 41**0.5) / 4])


def test_a_point_that_touches_the_border_is_seen_through_a_function():
    touching = an.Map({"p": "tanh(2*p + (r - 1/2)^2)", "q": "p/2"})
    found = an.bifurcations(touching, "r=0..1")
    assert not any(Fraction(1, 2) in phase.interval for phase in found.phases)


def test_a_pole_on_an_end_leaves_the_list_complete():
    found = an.bifurcations(an.Map({"p": "p/(p + r)", "q": "p/2"}), "r=0..2")
    assert found.complete and [(b.rational, b.kind) for b in found] == [(1, "transcritical")]


def test_a_fault_too_short_for_any_sample_is_found():
    rate = "(4 + 1/10^16 - (r - 29/97)^2)"
    with pytest.raises(NoModel, match="above 1"):
        an.bifurcations(an.Map({"p": f"{rate}*p*(1 - p)", "q": "p/2"}), "r=0..1")


def test_three_like_grammars_leave_no_gap():
    found = an.bifurcations(an.Nowak(n=3, a="1/2"), "q")
    assert found.complete and [b.kind for b in found] == ["fold", "symmetry-breaking"]
    assert sympy.simplify(found[0].value.to_sympy() - (8 * sympy.sqrt(3) - 13)) == 0
    assert found[1].rational == Fraction(13, 15) and [b.copies for b in found] == [3, 1]


def test_three_like_communities_leave_no_gap():
    model = an.Population(BAYES.subs(K=3), communities=3)
    found = an.bifurcations(model, "mixing=3/25..1/5")
    assert found.complete and [b.kind for b in found] == ["symmetry-breaking", "fold"]
    # Across the states of equal communities, the eigenvalue is F'·(1 - 3·mixing/2).
    x = mpmath.findroot(lambda x: bayes(3, x, 0.05) - x, 0.45)
    slope = mpmath.diff(lambda x: bayes(3, x, 0.05), x)
    assert float(found[0]) == pytest.approx(float(2 * (1 - 1 / slope) / 3))


def test_a_branch_just_outside_the_domain_leaves_no_doubt():
    # The repelling corner of the limit is a fixed point only at about -10^-100.
    pair = an.Population(an.TLA(a="1/10", b="3/20", K=100), communities=2)
    found = an.bifurcations(pair, "mixing")
    assert found.complete and not found.points


def test_three_like_grammars_with_a_logit_choice():
    # At the centre the Jacobian is b/3. Where two shares are equal, b = log(p/q)/(p - q).
    whole = "(exp(b*p) + exp(b*q) + exp(b*r))"
    found = an.bifurcations(
        an.Map({own: f"exp(b*{own})/{whole}" for own in "pqr"}, simplex=True), "b=1..4"
    )
    p = np.linspace(0.5, 0.7, 200_001)
    fold = (np.log(2 * p / (1 - p)) / (1.5 * p - 0.5)).min()
    assert found.complete and [b.kind for b in found] == ["fold", "symmetry-breaking"]
    assert list(map(float, found)) == pytest.approx([fold, 3], rel=1e-9)


def test_a_share_that_a_learner_never_acquires_is_exactly_zero():
    # One cue in 12 is enough, so at the corner the eigenvalues are 12·p and 12·p/2.
    pair = an.Population(an.Cue(threshold="1/12", K=12), contact=[["1/2", "1/2"], [0, 1]])
    found = an.bifurcations(pair, "p=1/10..1/5")
    (point,) = found
    assert point.rational == Fraction(1, 6) and "transcritical" in str(found)
    assert [share.rational for share in point.state.values] == [0, 1, 0, 1]


@pytest.mark.parametrize("order", [(0, 0), (2, 0), (0, 1), (1, 1)])
def test_a_learner_has_slopes_up_to_the_ends_of_a_narrow_range(order):
    learner = Tallied(an.Bayes(prior="3/5", noise=("1/4", "3/8"), K=30), "noise")
    x, step = Intervals(np.full(3, 0.4), np.full(3, 0.4 + 1e-6)), 2.0**-20
    starts = np.array([0.25, 0.375 - step, 0.375 - step / 2])
    with np.errstate(all="ignore"):
        found = learner.in_floats(order, x, Intervals(starts, starts + step))
    for row, end in enumerate((0.25, 0.375)):
        with mpmath.workdps(40):
            true = mpmath.diff(lambda x, noise: bayes(30, x, noise), (0.4, end), order)
        assert found.low[row] <= true <= found.high[row] and found.width[row] < 0.01
    # The last range passes the end, where the description need not be a model.
    assert np.isnan(found.width[2]) == bool(order[1])


@pytest.mark.parametrize(("slip", "inner", "end"), [("t**2", 0.1, 1.0), ("(1 - t)**2", 0.9, 0.0)])
def test_a_long_range_that_reaches_an_end_holds_the_map(slip, inner, end):
    """The odds are 0 or infinite at each end of t, so the range's positions have no end there."""
    rule = an.Logistic(odds="t/(1 - t)" if end else "(1 - t)/t", ratio=2)
    emissions = [["2/3", "1/3"], [slip, f"1 - {slip}"]]
    model = an.Model(emissions, an.TallyLearner([1, 0], rule), K=5).subs(t=(0, 1))
    x, t = Intervals.of(np.zeros(1)), Intervals(*np.sort([[inner], [end]], 0))
    with np.errstate(all="ignore"):
        found = Tallied(model, "t").in_floats((0, 0), x, t)[0]
    q = Fraction(1, 100)
    true = sum(math.comb(5, k) * q**k * (1 - q) ** (5 - k) * 2**k / (9 + 2**k) for k in range(6))
    assert true - 1e-9 < found.low <= true
