"""Exact shares in several variables, against SymPy's own algebra."""

import json
import pickle
from fractions import Fraction

import pytest
import sympy
from flint import fmpq_poly

import analytic as an
from analytic.cli.app import run
from analytic.proofs.fixed_points.algebraic import proved_values
from analytic.systems.choosing import system_of

p, q = sympy.symbols("p q")


def test_two_dialects_have_the_factors_of_a_resultant():
    model = an.Population(an.Cue(p=1, threshold="2/3", K=3), communities=2, mixing="1/20")
    found = pickle.loads(pickle.dumps(an.fixed_points(model, exact=True)))
    first, second = (19 * p + q) / 20, (p + 19 * q) / 20
    gaps = (3 * h**2 - 2 * h**3 - x for h, x in ((first, p), (second, q)))
    factors = sympy.factor_list(sympy.resultant(*map(sympy.expand, gaps), q))[1]
    wanted = {tuple(sympy.Poly(f, p).all_coeffs()[::-1]) for f, _ in factors}
    assert {point.shares[0].minimal_polynomial() for point in found} == wanted
    plain = an.fixed_points(model)
    assert [x.decimal(25) for s in found for x in s.shares] == [
        x.decimal(25) for s in plain for x in s.shares
    ]


def test_a_cycle_in_two_variables_returns_exactly():
    (cycle,) = an.cycles(an.Map({"p": "16/5*p*(1 - p)", "q": "(p + q)/2"}), 2, exact=True)
    (p0, q0), (p1, q1) = ([state[name].to_sympy() for name in "pq"] for state in cycle.points)
    assert p0 == (21 - sympy.sqrt(21)) / 32
    gaps = 16 * p0 * (1 - p0) / 5 - p1, (p0 + q0) / 2 - q1, (p1 + q1) / 2 - q0
    assert [sympy.expand(gap) for gap in gaps] == [0, 0, 0]


def test_independent_roots_and_a_fraction_share_one_field():
    model = an.Map({"p": "1/(2 + p)", "q": "1/(1 + q)", "r": "(1 + r)/4"})
    (point,) = an.fixed_points(model, exact=True)
    wanted = [sympy.sqrt(2) - 1, (sympy.sqrt(5) - 1) / 2, sympy.Rational(1, 3)]
    assert [sympy.expand(point.shares[name].to_sympy()) for name in "pqr"] == [
        sympy.expand(x) for x in wanted
    ]


def test_many_grammars_solve_their_formula():
    model = an.Regularity(meanings=2, classes=2, concentration=1, noise="1/20", K=4)
    formula = an.formula(model)
    for point in an.fixed_points(model, exact=True):
        at = dict(zip(formula.shares, (x.to_sympy() for x in point.shares), strict=True))
        for x, after in zip(formula.shares, formula.components, strict=True):
            assert sympy.expand((after.doit() - x).xreplace(at)) == 0


def test_a_point_that_is_next_to_a_short_one_is_not_taken_for_it():
    model = an.Map({"p": "(1 + 10^-90)/(2 + p)", "q": "p"})
    (point,) = an.fixed_points(model, exact=True)
    assert point.shares["p"].minimal_polynomial() == (-(10**90) - 1, 2 * 10**90, 10**90)


def test_another_fixed_point_is_no_proof():
    # 1/2 and 1/2 + 10^-100 are both fixed, and closer than the balls that compare them.
    model = an.Map({"p": "p + p*(1 - p)*(p - 1/2)*(p - 1/2 - 10^-100)", "q": "q/2"})
    near = Fraction(1, 2) + Fraction(1, 10**100)
    state = [an.Real(Fraction(x)) for x in (near, 1 - near, 0, 1)]
    guess = an.Real(Fraction(0)), [fmpq_poly([n]) for n in (1, 1, 0, 2)], fmpq_poly([2])
    assert proved_values(model, system_of(model), state, *guess) is None
    simple = an.Map({"p": "1/4 + p/2", "q": "q/2"})
    state[:2] = [an.Real(Fraction(1, 2))] * 2
    assert proved_values(simple, system_of(simple), state, *guess) == state


@pytest.mark.parametrize("command", [["fixed-points"], ["cycles", "--period", "1"]])
def test_a_share_without_an_equation_says_so(command, capsys):
    words = [*command, "map", "f=exp(-p),(p+q)/2", "variables=p,q", "--exact"]
    assert run(words) == 0
    assert "0.567143 has no known equation" in capsys.readouterr().out
    run([*words, "--format", "json"])
    assert '"exact": {"p": null, "q": null}' in json.dumps(json.loads(capsys.readouterr().out))


def test_many_shares_without_an_equation_take_one_sentence():
    model = an.Map({f"p{k}": f"exp(-p{k})/{k}" for k in range(1, 8)})
    text = repr(an.fixed_points(model, exact=True))
    assert text.count("no known equation") == 1 and "7 of the shares" in text
