import pickle
import random
from fractions import Fraction

import pytest
import sympy

import analytic as an
from analytic.formulas.closed import closed_form
from analytic.systems.line.curves import limit_map
from tests.enumeration import brute_force

x, a, b, p, K = sympy.symbols("x a b p K")
A, B, D = (an.Parameter(name) for name in "abD")
VALUES = [Fraction(v) for v in ("0", "1", "0", "1", "1/2", "1/3", "3/4")]
OVERLAP = [[1 - A, A, 0], [0, B, 1 - B]]
NOISY = [[A, 1 - A], [B, 1 - B]]
UP, DOWN = [[1, 0, 0], [D, 1 - D, 0], [0, 1, 0]], [[0, 1, 0], [0, 0, 1], [0, 0, 1]]

MODELS = {
    "tla": an.TLA(),
    "batch": an.Batch(),
    "batch with ties": an.Batch(ties="D"),
    "batch a=1": an.Batch(a=1, ties="D"),
    "batch b=1": an.Batch(b=1, ties="1/3"),
    "cue": an.Cue(),
    "strict cue": an.Cue(strict=True),
    "cue at a half": an.Cue(threshold="1/2"),
    "bayes": an.Bayes(),
    "bayes squared": an.Bayes(select=2, assumed_noise="1/5"),
    "map learner": an.Bayes(select="map"),
    "numeric map learner": an.Bayes(select="map", prior="1/4", assumed_noise="3/4"),
    "any cut": an.Model(NOISY, an.TallyLearner([2, -1], an.Step(20 * D - 9, "1/3"))),
    "uneven posterior": an.Model(OVERLAP, an.TallyLearner([2, 0, -1], an.Logistic(2, 1 + D))),
    "rule in the total": an.Model(NOISY, an.TallyLearner([1, 0], "D*(total/K)**2")),
    "lazy switcher": an.Model(
        NOISY, an.OnlineLearner([D, 1 - D], [[[0, 1], [0, 1]], [[1, 0], [D, 1 - D]]], [1, 0])
    ),
    "three states": an.Model(NOISY, an.OnlineLearner([0, 1, 0], [UP, DOWN], [0, 0, 1])),
}


def value(expression, point):
    return expression.subs({sympy.Symbol(n): sympy.Rational(v) for n, v in point.items()}).doit()


def valid_points(model, seed, count, **shape):
    """Settings at which the model is defined, many of them at the ends of their ranges."""
    rng = random.Random(seed)
    while count:
        point = {name: rng.choice(VALUES) for name in model.free}
        try:
            yield point, model.subs(**point, **shape), rng.choice(VALUES)
            count -= 1
        except an.InputError:
            continue


@pytest.mark.parametrize(
    "teachers", [None, *(pytest.param(c, marks=pytest.mark.slow) for c in (1, 2))]
)
@pytest.mark.parametrize("name", MODELS)
def test_closed_form_for_every_K_agrees_with_enumeration(name, teachers):
    model = MODELS[name].subs(teachers=teachers)
    f = an.formula(model).expression
    for size in (2,) if teachers == 2 else (1, 3):
        for point, settled, share in valid_points(model, size, 2, K=size):
            assert value(f, point | {"K": size, "x": share}) == brute_force(settled, share), point


@pytest.mark.parametrize(
    "form", [pytest.param("closed", marks=pytest.mark.slow), "expanded", "bernstein"]
)
@pytest.mark.parametrize("name", MODELS)
def test_every_form_with_numbers_agrees_with_enumeration(name, form):
    for shape in ({"K": 3}, {"K": 4, "teachers": 2}):
        for point, settled, share in valid_points(MODELS[name], name, 1, **shape):
            f = an.formula(settled, form=form).expression
            assert value(f, {"x": share}) == brute_force(settled, share), point


@pytest.mark.parametrize("form", ["closed", "expanded", "bernstein"])
@pytest.mark.parametrize(
    "model",
    [
        an.TLA(K=3),
        an.Batch(K=3, ties="D"),
        an.Bayes(K=4, teachers=2),
        an.Cue(K=4, threshold="1/2", strict=True),
        an.Model(NOISY, an.TallyLearner([1, 0], [0, D, "1/2", 1]), K=3),
        an.Model(OVERLAP, an.TallyLearner([1, 0, -1], [0, D, "1/2", 1, 1 - D]), K=2),
    ],
    ids=str,
)
def test_every_form_with_symbols_agrees_with_enumeration(model, form):
    f = an.formula(model, form=form).expression
    point = dict(zip(model.free, map(Fraction, ("2/7", "3/5", "1/9")), strict=False))
    assert value(f, point | {"x": "1/3"}) == brute_force(model.subs(**point), "1/3")


@pytest.mark.parametrize("teachers", [None, 2])
@pytest.mark.parametrize("name", ["tla", "batch with ties", "cue", "bayes", "map learner"])
def test_symbolic_limit_agrees_with_the_numeric_limit(name, teachers):
    model = MODELS[name].subs(K="inf", teachers=teachers)
    f = an.formula(model).expression
    for point, settled, share in valid_points(model, name, 12):
        expected = limit_map(settled).known_value(share)
        assert value(f, point | {"x": share}) == expected, (point, share)
        assert value(an.formula(settled).expression, {"x": share}) == expected


def test_limit_has_its_true_value_at_the_jump():
    f = an.formula(an.Batch(a="1/2", b="3/4", K="inf")).expression
    assert [value(f, {"x": share}) for share in ("1/4", "1/3", "1/2")] == [0, Fraction(1, 2), 1]


def test_tla_at_two_utterances_has_the_slides_coefficients():
    f = an.formula(an.TLA(K=2), form="expanded").expression
    expected = [((1 - b) ** 2 - (1 - a) ** 2) / 2, b * (1 - b) + 1 - a, b**2 / 2]
    assert [sympy.expand(f.coeff(x, 2 - i) - c) for i, c in enumerate(expected)] == [0, 0, 0]


def test_tla_is_right_where_the_slides_divide_by_zero():
    point = {"a": 1, "b": "1/3", "K": 4, "x": 1}
    assert value(closed_form(an.TLA()), point) == Fraction(1, 2)
    # With a = 1, f = (1 - (1 - x)(1 - b))^K / 2.
    expanded = an.formula(an.TLA(K=4), form="expanded").expression
    assert value(expanded.diff(x), point) == Fraction(4, 3)


def test_sums_collapse_where_the_structure_allows():
    assert closed_form(an.Batch(a=1)) == (1 - (1 - x) * (1 - b)) ** K
    assert closed_form(an.Batch(b=1)) == 1
    assert closed_form(an.Cue(threshold="1/K")) == 1 - (1 - p * x) ** K
    assert closed_form(an.Cue(threshold=1)) == (p * x) ** K


def test_bernstein_coefficients_are_the_table_of_a_noiseless_learner():
    model = an.Model([[1, 0], [0, 1]], an.TallyLearner([1, 0], [0, "1/3", "2/3", 1]), K=3)
    assert an.formula(model, form="bernstein").coefficients == tuple(
        Fraction(k, 3) for k in range(4)
    )


@pytest.mark.parametrize(
    "model",
    [
        an.TLA(a="1/3", b="1/2"),
        an.TLA(a="1/3", b="1/3"),
        an.TLA(a="1/3", b="1/2", teachers=2),
        an.Batch(a=1, b="1/3", ties="1/2"),
        an.Batch(a="1/3", b=0, teachers=1),
        an.Cue(p="9/10", threshold=1),
        an.Cue(p="9/10", threshold="3/5", teachers=1),
        an.Bayes(prior="1/2", noise="1/20", select="map"),
        an.Bayes(prior="3/5", noise=0, assumed_noise="1/9", teachers=1),
    ],
    ids=str,
)
def test_a_huge_K_is_not_multiplied_out(model):
    assert len(repr(an.formula(model.subs(K=10**8)))) < 1000


def test_abbreviations_avoid_the_names_of_parameters():
    model = an.Batch(a="k_1", b="q_1", K=2)
    point = {"k_1": "1/3", "q_1": "1/5"}
    expected = brute_force(model.subs(**point), "1/2")
    assert value(closed_form(model), point | {"x": "1/2"}) == expected


def test_typed_rational_map_in_every_form():
    for form in ("closed", "expanded", "bernstein"):
        f = an.formula(an.Map("a*x**2/(1 + x)"), form=form).expression
        assert sympy.cancel(f - a * x**2 / (1 + x)) == 0


def test_irrational_value_is_given_below_the_formula():
    point = an.fixed_points(an.Map("1 - x**2"))[0].value
    result = an.formula(an.Cue(p=point, threshold=1, K=2), form="expanded")
    assert sympy.expand(result.expression - (3 - sympy.sqrt(5)) / 2 * x**2) == 0
    assert repr(result).endswith("p = (sqrt(5) - 1)/2")


def test_formula_pickles():
    result = an.formula(an.TLA(K=3), form="bernstein")
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


@pytest.mark.parametrize(
    ("model", "form", "message"),
    [
        (an.TLA(), "expanded", "whole K"),
        (an.TLA(K=2), "expand", "Did you mean expanded"),
        (an.TLA(K=500), "expanded", "past the limit"),
        (an.Bayes(K=60), "bernstein", "past the limit"),
        (an.Cue(p=1, threshold="1/2", K=10**6), "expanded", "past the limit"),
        (an.Cue(K=3), "expanded", "jumps with threshold"),
        (an.Cue(p=1, threshold="1/2", K="inf"), "bernstein", "jumps"),
        ("tla", "closed", "not a model"),
    ],
)
def test_refusals(model, form, message):
    with pytest.raises(an.LangdynError, match=message):
        an.formula(model, form=form)


@pytest.mark.parametrize(
    ("f", "ends", "written"),
    [
        ("sqrt(p**2*x)", "0..1", "p*sqrt(x)"),
        ("x/(1 + sqrt(p**2))", "0..inf", "x/(1 + p)"),
        ("sqrt((p - 1)**2*x)", "0..1", "(1 - p)*sqrt(x)"),
        ("sqrt(p**2*x**2)", "-1..1", "Abs(p)*x"),
    ],
)
def test_the_root_of_a_square_has_no_bars_where_its_range_shows_the_sign(f, ends, written):
    shown = str(an.formula(an.Map(f, p=ends))).splitlines()[0].partition(" = ")[2]
    assert sympy.sympify(shown) == sympy.sympify(written)


def test_a_chain_has_no_bars_round_a_chance():
    moves = [[1 - A, A, 0], [A * B, 1 - A, A * (1 - B)], [0, A / 2, 1 - A / 2]]
    model = an.Model([[1], [1]], an.OnlineLearner([1, 0, 0], [moves], speaks=[0, 1, 1]), K=1)
    chain, at = an.learner_chain(model, "1/2"), {a: sympy.Rational(1, 2), b: sympy.Rational(3, 8)}
    assert "Abs" not in str(chain.showing(power="n"))
    matrix = sympy.Matrix(chain.matrix).subs(at)
    assert chain.second_eigenvalue.subs(at) == sorted(matrix.eigenvals())[-2]
    assert sympy.Matrix(chain.power("n")).subs(at).subs("n", 3) == matrix**3
