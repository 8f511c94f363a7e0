"""Chains with symbols in a cut, and with K left open."""

import pickle
from fractions import Fraction as F

import pytest
import sympy

import analytic as an

T = an.Parameter("t")
THREE = [[1 - T, T / 2, T / 2], [T / 2, 1 - T, T / 2], [T / 2, T / 2, 1 - T]]
MAP = an.CountLearner(an.Posterior(["1/2", "3/10", "1/5"], select="map"))
BY_PRIOR = an.CountLearner(an.Posterior([T, 1 - T], select="map"))


@pytest.mark.parametrize(
    "model",
    [
        an.Bayes(prior="3/5", noise="1/100..1/5", K=3, select="map"),
        an.Bayes(prior="1/2..9/10", noise="1/20", K=2, select="map"),
        an.Bayes(prior="11/20..3/5", noise="1/100..1/5", K=4, select="map"),
        an.Bayes(prior="1/2", noise="0..1/2", K=3, select="map"),
        an.Bayes(prior="9/10", noise="2/5..3/5", K=1, select="map"),
        an.Cue(threshold="1/3..2/3", K=3),
        an.Model(THREE, MAP, K=2, t="1/10..1/5"),
        an.Model([["1/2", "1/3", "1/6"], ["1/7", "2/7", "4/7"]], BY_PRIOR, K=1, t="1/2..3/4"),
    ],
    ids=str,
)
def test_a_cut_may_hold_symbols_on_a_range_with_no_jump(model):
    chain = an.transmission_chain(model)
    assert repr(chain) and an.to_json(chain) and an.to_csv(chain)
    checked = 0
    for share in (0, F(1, 7), F(1, 2), F(5, 6), 1):
        values = {name: low + share * (high - low) for name, (low, high) in model.free.items()}
        if chain.origin.given is None or chain.origin.given.subs(values):
            expected = an.transmission_chain(model.subs(**values)).matrix
            assert sympy.Matrix(chain.matrix).subs(values) == sympy.Matrix(expected)
            checked += 1
        else:
            assert not chain.holds_when.subs(values)
    assert checked >= 3


@pytest.mark.parametrize(
    "model",
    [
        an.Bayes(prior="2/5..3/5", noise="1/20", K=2, select="map"),
        an.Bayes(prior="3/5", K=3, select="map"),
        an.Cue(threshold="1/4..1/2", K=3),
        an.Model(THREE, MAP, K=2, t="1/10..3/5"),
    ],
    ids=str,
)
def test_a_range_with_a_jump_is_refused(model):
    with pytest.raises(an.InputError, match="jump with"):
        an.transmission_chain(model)


def test_a_symbolic_eigenvalue_has_the_parts_of_a_number():
    flipping = an.MarkovChain([["1 - a", "a"], ["a", "1 - a"]]).second_eigenvalue
    turning = an.MarkovChain([["1 - a", "a", 0], [0, "1 - a", "a"], ["a", 0, "1 - a"]])
    for value, parts in (
        (flipping, (-1, 0, 1)),
        (pickle.loads(pickle.dumps(turning.second_eigenvalue)), (-0.5, 0.75**0.5, 1)),
    ):
        found = [float(part.subs("a", 1)) for part in (value.real, value.imaginary, value.modulus)]
        assert found == pytest.approx(parts)
    assert flipping == 1 - 2 * sympy.Symbol("a") == sympy.simplify(flipping)
    assert sympy.latex(flipping) == "1 - 2 a"


def test_a_population_with_K_forgotten_names_K():
    chain = an.population_chain(an.Batch(a="1/3", b="1/4"), 2)
    assert "K=10" in chain.summary.omitted["second_eigenvalue"]
