"""The formulas of populations and of maps in several variables."""

import json
from fractions import Fraction as Q

import pytest
import sympy as sp

import analytic as an
from analytic.export.data import to_csv, to_json

BAYES = an.Bayes(prior="3/5", noise="1/20", K=3)
ROTATION = an.Map({"a": "b", "b": "c", "c": "a"}, simplex=True)
TWO_KINDS = an.Population(
    {"children": an.Map("x^2"), "adults": an.Map("x/2")},
    contact=[["1 - s", "s"], ["1/4", "3/4"]],
    turnover="1/3",
    fitness=[[1, 2], [3, "w"]],
)
MODELS = [
    an.Population(BAYES, communities=2),
    an.Population(an.Cue(), turnover="1/4", fitness=[1, "q"]),
    an.Population(an.TLA(), communities=500, network="ring", mixing="1/20"),
    an.Population(an.Batch(), network=[("a&b", "#1"), ("#1", "c_$"), ("c_$", "d"), ("d", "e")]),
    an.Population(an.Regularity(meanings=2, classes=2), communities=3, fitness=[1, 2, 1, 1]),
    an.Population(ROTATION, communities=2, fitness=[[1, 2, 3], [1, 1, 1], [2, 1, 1]]),
    TWO_KINDS,
    an.Map({"p": "q*r", "q": "p*(1 - q)/2"}),
    an.Variational(),
    an.Variational(advantages=[[0, "a", "b"], ["a", 0, "b"], ["b", "a", 0]]),
    an.Nowak(n=3),
]


def test_the_json_gives_the_map_of_a_population():
    found = json.loads(to_json(an.formula(TWO_KINDS)))
    x, names = sp.Symbol("x"), {name: sp.Symbol(name) for name in found["symbols"]}
    for name, learner in found["learners"].items():
        names[name] = sp.Lambda(x, sp.sympify(learner["expression"]))
    at = {"x_1": Q(1, 2), "x_2": Q(1, 5), "s": Q(1, 10), "w": 4}
    after = [sp.sympify(part, names).subs(at) for part in found["components"]]
    # The fitnesses are (3/2, 7/2) at 1/2, and (9/5, 19/5) at 1/5.
    first, second = Q(3, 10), Q(9, 9 + 76)
    learned = (first * Q(9, 10) + second / 10) ** 2, (first / 4 + second * Q(3, 4)) / 2
    assert after == [Q(1, 3) + learned[0] / 3, Q(2, 15) + learned[1] / 3]
    assert found["communities"][1] == {
        "name": "adults",
        "learner": "F_2",
        "contact": {"children": "1/4", "adults": "3/4"},
    }
    assert found["domain"]["s"] == {"low": "0", "high": "1"}


def test_one_community_has_its_whole_map():
    model = an.Population(an.Map("x^2"), turnover="1/4", fitness=[3, 1])
    assert an.formula(model).expression.subs("x", Q(1, 2)) == Q(3, 8) + Q(9, 64)


def test_a_large_network_is_written_by_its_rule():
    text = repr(an.formula(MODELS[2]))
    assert "C[i,j] = mixing/d_i" in text and "a ring" in text and len(text) < 900


def test_a_learners_abbreviation_is_not_a_parameter_of_the_population():
    assert "\nq = " in repr(an.formula(BAYES))
    assert "\nq = " not in repr(an.formula(an.Population(BAYES, fitness=[1, "q"])))


def test_a_renamed_share_reaches_the_numbered_ones():
    copier = an.Model([[1, 0, 0], [0, 1, 0], [0, 0, 1]], an.CountLearner(lambda *n: n), K=1)
    assert r"\xi_{2}" in an.latex(copier, symbols={"x": r"\xi"})


def test_every_formula_has_every_format_and_states_its_ranges(pdflatex):
    formulas = list(map(an.formula, MODELS))
    for model, formula in zip(MODELS, formulas, strict=True):
        assert json.loads(to_json(formula))["domain"].keys() == model.ranges().keys()
        assert "Range" in an.latex(formula) and to_csv(formula).count("\n") > 1
    pdflatex("\n\n".join(map(an.latex, formulas)))


def test_a_named_map_has_one_formula_for_all_its_grammars():
    assert len(repr(an.formula(an.Nowak(n=20)))) < 600
    text = repr(an.formula(an.Variational(advantages=[[0, "c", 1], [1, 0, 1], [1, 1, 0]])))
    assert "v_i = sum_j A[i,j]*x_j" in text


def test_typed_formulas_have_one_form():
    with pytest.raises(an.NotApplicable, match="form=closed"):
        an.formula(ROTATION, form="bernstein")
