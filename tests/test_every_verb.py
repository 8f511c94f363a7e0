"""Random models through every verb, and then the faults that they have shown, each made small."""

import json
import math
from collections import Counter
from fractions import Fraction

import pytest
import sympy

import analytic as an
import numeric as nm
from tests import every_verb
from tests.random_models import KINDS

#: The comparisons that each check must get to make, so that refusals alone cannot pass it.
COMPARED = {
    "orbits": ["float orbit"],
    "limits": ["float limit"],
    "fixed_points": ["float fixed points", "float stability"],
    "sweeps": ["invalid and subs", "float limit"],
    "other_verbs": ["crosscheck"],
    "formulas": ["formula"],
    "claims": ["proof", "counterexample", "every K and one K", "exclusion and subs"],
    "conditions": ["condition", "exclusion and subs"],
    "solutions": ["closed forms"],
    "phases": ["phase", "exclusion and subs"],
    "presentations": ["analytic.cobweb"],
}
#: A seed picks its kind of model in turn, so the quick sample has one of each.
QUICK, MORE = range(len(KINDS)), range(len(KINDS), 4 * len(KINDS))


def run(name, seeds):
    tally, check = Counter(), getattr(every_verb, name)
    faults = [fault for seed in seeds for fault in every_verb.faults(seed, tally, [check])]
    return faults, [what for what in COMPARED[name] if not tally[what]]


@pytest.mark.parametrize("name", [name for name in COMPARED if name != "presentations"])
def test_one_model_of_each_kind(name):
    assert run(name, QUICK) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize("name", [check.__name__ for check in every_verb.CHECKS])
def test_more_models(name):
    assert run(name, MORE) == ([], [])


def test_a_wrong_float_is_noticed(monkeypatch):
    step = nm.step
    monkeypatch.setattr(nm, "step", lambda *arguments: step(*arguments) + 1e-6)
    (fault,), _ = run("orbits", [0])
    assert "seed 0" in fault and "float orbit" in fault


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("(K = 1..3, 7 or K > 9) and 1/3 < t <= 1", True),
        ("K = 1..3, 8 and t = 1/2", False),
        ("t = 0 or t = 1", False),
        ("points such as t = 1/3, K = 2", None),
        ("those points, if any, with 0 < t < 1 and K > 3", None),
    ],
)
def test_the_words_of_an_exclusion_are_read(where, expected):
    assert every_verb.lies_in(where, {"K": 7, "t": Fraction(1, 2)}) is expected


def test_a_symbolic_chain_whose_entries_jump():
    model = an.Cue(p="(1 + t)/2", threshold="1/2", K=math.inf)
    chain = an.population_chain(model, 2)
    assert "t" in str(chain)
    at_zero = sympy.Matrix(chain.matrix).subs("t", 0)
    assert at_zero == sympy.Matrix([[4, 0, 0], [4, 0, 0], [1, 2, 1]]) / 4


@pytest.mark.parametrize("teachers", [None, 1, 2])
def test_a_power_of_a_matrix_is_exported_without_being_worked_out(teachers, monkeypatch):
    monkeypatch.setattr(sympy.MatPow, "doit", lambda *_, **__: pytest.fail("it was worked out"))
    moves = [[["1/2", "1/3", "1/6"], ["1/5", 0, "4/5"], [0, "1/7", "6/7"]], [[0, 0, 1]] * 3]
    learner = an.OnlineLearner([1, 0, 0], moves, [0, 0, 1])
    model = an.Model([["u", "1 - u"], ["1/2", "1/2"]], learner, teachers=teachers)
    assert json.loads(an.to_json(an.formula(model)))["expression"].startswith("Trace(MatMul(")


def test_a_chain_whose_cut_moves_over_all_real_numbers():
    model = an.Model([["2/3", "1/3"], [0, 1]], an.TallyLearner([1, 0], an.Step("K*u")), K=2)
    with pytest.raises(an.InputError, match="jump with u"):
        an.transmission_chain(model)


def test_a_function_on_a_range_with_no_ends_asks_for_one():
    with pytest.raises(an.InputError, match="range"):
        an.plot.bifurcations(an.Map("t*sqrt(x)", t="1/2"), "t")


def test_a_point_with_no_derivative_fails_no_crosscheck():
    assert an.crosscheck(an.Map({"p": "sqrt(p)", "q": "p**2*(3 - 2*p)"}), workers=1).passed
