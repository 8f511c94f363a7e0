"""Faults that random models have shown, each at its smallest."""

import json
import math

import pytest
import sympy

import analytic as an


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
