"""Conditions at a state of several variables, against certified fixed points at seeded values."""

import random
from fractions import Fraction

import numpy as np
import pytest
import sympy

import analytic as an
from analytic.models.polynomials import ring
from analytic.proofs.claims.linear import margins

HEARD = "((1 - s)*p + s*q)"
KAUHANEN = an.Map(
    [f"a1*{HEARD}/({d} + a2 + (a1 - a2)*{HEARD})" for d in ("0", "d")],
    variables="p,q",
    s="0..1",
    **dict.fromkeys(("a1", "a2", "d"), "0..inf"),
)
DELAYED = an.Map("a*p*(1 - p)*4/3 + b*r*(1 - p), p, q", variables="p,q,r", a="0..1", b="0..1/2")
HALF, THIRD = Fraction(1, 2), Fraction(1, 3)
SYMMETRIC = an.Bayes(prior="1/2", K=3)


def holds(condition, values):
    return bool(condition.subs({sympy.Symbol(n): sympy.Rational(v) for n, v in values.items()}))


@pytest.mark.parametrize(
    ("model", "at", "first", "name"),
    [
        (KAUHANEN, "p=0,q=0", [0, 1, 0, 1], "s"),
        (DELAYED, 0, [0, 1] * 3, "b"),
        (an.Nowak(n=3), "uniform", [THIRD] * 3, "q"),
        (an.Population(SYMMETRIC, communities=2), "uniform", [HALF] * 4, "mixing"),
        (an.Population(an.Batch(a=1, K=2), communities=2, fitness=[1, "2*w"]), 1, [1, 0] * 2, "b"),
        (an.Population({"x": an.Batch(a=1, K=2), "y": an.Batch(a=1, K=3)}), 1, [1, 0] * 2, "b"),
        (an.Batch(K=3), 1, None, "a"),
        (SYMMETRIC, "uniform", None, "noise"),
    ],
    ids=["kauhanen", "delay", "nowak", "dialects", "fitness", "unlike", "quadratic", "roots"],
)
def test_conditions_agree_with_certified_points(model, at, first, name):
    results, rng, seen = [an.stability(model, at, s) for s in (None, name)], random.Random(3), set()
    assert all(result.fixed_when is sympy.true for result in results) and results[1].is_solved
    for _ in range(60):
        values = {
            n: Fraction(rng.randrange(1, 97), 97) * min(high, 1)
            for n, (_, high) in model.free.items()
        }
        answer, solved = (holds(result.condition, values) for result in results)
        assert answer == solved
        if sum(own == answer for own, _ in seen) < 3:
            points = an.fixed_points(model.subs(**values), digits=10)
            if first is None:
                (point,) = (p for p in points if p.value == (HALF if at == "uniform" else at))
            else:
                (point,) = (p for p in points if [x.rational for x in p.shares.values] == first)
            assert answer == (point.stability == "stable")
            seen.add((answer, str(values)))
    assert {answer for answer, _ in seen} == {False, True}


def test_kauhanens_share_is_written_as_in_the_paper():
    s, a1, a2, d = sympy.symbols("s a1 a2 d")
    result = an.stability(KAUHANEN, {"p": 0, "q": 0}, solve_for="s")
    assert result.condition == (s > (a1 - a2) * (a2 + d) / (a1 * d))
    assert (result.except_when, result.condition_there) == (sympy.Eq(d, 0), a1 < a2)
    assert [e.where for e in result.excluded] == ["a1 = 0", "a1 > 0 and a2 = 0"]


def test_nowaks_even_state_at_many_grammars():
    # The eigenvalue is (q - (1 - q)/(n - 1))·(n + 2)/(n + 1) at a = 1/2.
    q, n = sympy.Symbol("q"), 30
    (bound,) = sympy.solve((q - (1 - q) / (n - 1)) * (n + 2) / (n + 1) - 1)
    assert an.stability(an.Nowak(n=n, a=HALF), "uniform", "q").condition == (q < bound)


def test_smiths_symmetric_state_turns_stable_where_the_certified_radius_passes_1():
    model = an.Regularity(meanings=2, classes=2, concentration="1/10", K=3, noise="0..1/2")
    result = an.stability(model, "uniform", solve_for="noise")
    assert result.is_next and "symmetric state" in str(result)
    bound = Fraction(float(result.condition.rhs)).limit_denominator(10_000)
    for side in (-1, 1):
        points = an.fixed_points(model.subs(noise=bound + Fraction(side, 500)), digits=10)
        (even,) = (p for p in points if abs(float(p.shares[0]) - float(p.shares[3])) < 1e-9)
        assert (even.stability == "stable") == (side > 0)


def test_a_state_may_hold_parameters():
    linear = an.Map("c + a*(q - c)/2, c", variables="p,q", a="0..1", c="0..1")
    result = an.stability(linear, "p=c,q=c")
    assert (result.condition, result.fixed_when) == (sympy.true, sympy.true)
    assert an.stability(linear, "1/2,1/2").fixed_when == sympy.Eq(sympy.Symbol("c"), HALF)


def test_margins_agree_with_the_roots():
    rng, (x,) = random.Random(1), ring("x").gens()
    seen = set()
    for _ in range(1_500):
        row = [rng.choice([-23, 23]), *(rng.randint(-26, 26) for _ in range(rng.randint(1, 5)))]
        radius = np.abs(np.roots(row)).max()
        polynomial = sum(c * x**k for k, c in enumerate(row[::-1]))
        is_inside = all(margin.constant > 0 for margin in margins(polynomial))
        assert is_inside == (radius < 1 - 1e-9)
        seen.add((len(row), is_inside))
    assert len(seen) == 10


def test_K_is_solved_for_in_one_variable():
    K, b = sympy.symbols("K b")
    result = an.stability(an.Batch(a=1), 1, solve_for="K")
    assert (result.condition, result.condition_there) == (sympy.Lt(K, 1 / (1 - b)), sympy.true)


def test_what_cannot_be_solved_for_is_said():
    result = an.stability(an.Batch(), 1, solve_for="a")
    assert not result.is_solved and "No closed form" in str(result)


@pytest.mark.parametrize(
    ("model", "at", "name", "words"),
    [
        (KAUHANEN, "0,0,0", None, "Give a share for each"),
        (KAUHANEN, "s,s,s", None, "is no state"),
        (KAUHANEN, "0,0", "z", "no symbolic parameter"),
        (an.Nowak(n=3, a=HALF), "uniform", "a", "Leave its value out"),
        (an.Nowak(n=3), "a,a,a", None, "sum to 1"),
        (an.Regularity(), "uniform", None, "whole K"),
        (an.Regularity(K=20), "uniform", None, "past the limit"),
    ],
)
def test_bad_input_is_refused(model, at, name, words):
    with pytest.raises((an.InputError, an.LimitError), match=words):
        an.stability(model, at, name)
