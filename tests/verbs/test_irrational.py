import pickle

import pytest
from flint import fmpz_poly

import analytic as an
from analytic.algebra.roots import real_roots


def root(*coefficients):
    return real_roots(fmpz_poly(list(coefficients)), 0)[0][0]


HALF_ROOT, THIRD_ROOT = root(-1, 0, 2), root(-1, 0, 3)


@pytest.mark.parametrize("K", [3, 10, 20])
def test_the_cue_fold_put_back_shows_a_double_root(K):
    model = an.Cue(threshold="3/5", K=K)
    (fold,) = an.bifurcations(model, "p")
    origin, double = pickle.loads(pickle.dumps(an.fixed_points(model.subs(p=fold))))
    assert (origin.rational, origin.stability) == (0, "stable")
    assert (double.multiplicity, double.stability) == (2, "marginal")
    assert double.attracts_from == ("right",) and double.basin.high == 1
    assert double.value.decimal() == fold.at.decimal()


def test_a_pitchfork_put_back_shows_a_triple_root():
    model = an.Bayes(prior="1/2", K=3)
    (point,) = an.fixed_points(model.subs(noise=an.bifurcations(model, "noise")[0].value))
    assert (str(point.value), point.multiplicity) == ("1/2", 3)
    assert point.attracts_from == ("left", "right")


def test_an_irrational_flip_attracts():
    # r = 2 + s² is 3 at s = 1, and s² + s = 1 at the golden section.
    model = an.Map("(2 + s^2 + s)*x*(1 - x)")
    _, point = an.fixed_points(model.subs(s=an.bifurcations(model, "s")[0]))
    assert (str(point.value), point.multiplier) == ("2/3", -1)
    assert point.attracts_from == ("left", "right")


@pytest.mark.parametrize(
    ("model", "values"),
    [
        (an.Batch(K=4, b="1/3"), {"a": THIRD_ROOT}),
        (an.TLA(K=3), {"a": HALF_ROOT, "b": THIRD_ROOT}),
        (an.TLA(K=2, a="s/2", b="1/2"), {"s": HALF_ROOT}),
        (an.TLA(K="inf", b="1/2"), {"a": HALF_ROOT}),
        (an.Cue(K=6, p="0.95"), {"threshold": THIRD_ROOT}),
        (an.Bayes(K=4, select="map", prior="0.9"), {"noise": HALF_ROOT}),
        (an.Bayes(K=4, noise="0.05", teachers=2), {"prior": HALF_ROOT}),
    ],
    ids=str,
)
def test_irrational_values_agree_with_close_fractions(model, values):
    close = {name: value.refine(40).bounds[0] for name, value in values.items()}
    exact, near = (an.fixed_points(model.subs(**v), digits=20) for v in (values, close))
    assert [(p.value.decimal(), p.stability) for p in exact] == [
        (p.value.decimal(), p.stability) for p in near
    ]


def test_refusals():
    with pytest.raises(an.InputError, match=r"leaves \[0, 1\]"):
        an.fixed_points(an.Map("r*x*(1 - x)", r=root(-17, 0, 1)))
    with pytest.raises(an.LimitError, match=r"K=500 p=0\.7071.* too large"):
        an.fixed_points(an.Cue(threshold="3/5", K=500, p=HALF_ROOT))
    model = an.Cue(threshold="3/5", K=1000)
    with pytest.raises(an.LimitError, match="no equation"):
        an.fixed_points(model.subs(p=an.bifurcations(model, "p")[0]))


def test_a_value_may_pass_through_another_setting():
    (point,) = an.fixed_points(an.Map("r*x*(1 - x)/4 + 1/4", r="2*s", s=root(-2, 0, 1)))
    # With c = r/4 = 1/√2, the equation is c·x² + (1 - c)·x - 1/4 = 0.
    c = 0.5**0.5
    assert float(point.value) == pytest.approx((c - 1 + ((1 - c) ** 2 + c) ** 0.5) / (2 * c))
    (fold,) = an.bifurcations(an.Cue(threshold="3/5", K=10, p="s/2"), "s=0..2")
    back = an.fixed_points(an.Cue(threshold="3/5", K=10, p="s/2").subs(s=fold))
    assert [point.multiplicity for point in back] == [1, 2]


def test_cycles_ask_for_a_decimal():
    with pytest.raises(an.InputError, match="irrational value"):
        an.cycles(an.Map("r*x*(1 - x)", r=root(-7, -2, 1)), 3)
