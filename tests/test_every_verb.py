"""Faults that random models have shown, each at its smallest."""

import math

import sympy

import analytic as an


def test_a_symbolic_chain_whose_entries_jump():
    model = an.Cue(p="(1 + t)/2", threshold="1/2", K=math.inf)
    chain = an.population_chain(model, 2)
    assert "t" in str(chain)
    at_zero = sympy.Matrix(chain.matrix).subs("t", 0)
    assert at_zero == sympy.Matrix([[4, 0, 0], [4, 0, 0], [1, 2, 1]]) / 4
