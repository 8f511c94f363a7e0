import math
from fractions import Fraction
from itertools import product

import pytest
import sympy

import analytic as an

GRID = [Fraction(0), Fraction(1, 4), Fraction(1, 2), Fraction(8, 9), Fraction(1)]
a, b, x = sympy.symbols("a b x")


def shares(result, known):
    for solution in result:
        if solution.condition.xreplace(known):
            if solution.value is not None:
                yield solution.value.xreplace(known)
            else:
                roots = sympy.Poly(solution.polynomial.xreplace(known), x).real_roots()
                yield from (root for root in roots if 0 <= root <= 1)


@pytest.mark.parametrize(
    "model",
    [
        an.TLA(K=2),
        an.TLA(K=3, b="1/2"),
        an.TLA(K=math.inf),
        an.Cue(K=3, threshold="2/3"),
        an.Map("c*(1 - x)**2 + x*x/4"),
        an.Map("c*(1 - x)**2 + 2*d*x*(1 - x) + x*x*(1 - c*d)"),
        *(
            pytest.param(model, marks=pytest.mark.slow)
            for model in (
                an.Batch(K=2),
                an.Batch(K=2, ties="1/3"),
                an.Batch(K=3, ties=0),
                an.Cue(K=2),
                an.Cue(K=math.inf),
                an.Bayes(K=2),
                an.TLA(teachers=1),
            )
        ),
    ],
    ids=str,
)
def test_the_forms_give_exactly_the_fixed_points_on_a_grid(model):
    result, compared = an.fixed_points(model), 0
    size = {"K": 3} if getattr(model, "K", 0) is None else {}
    for point in product(GRID, repeat=len(model.free)):
        values = dict(zip(model.free, point, strict=True)) | size
        known = {sympy.Symbol(name): sympy.Rational(value) for name, value in values.items()}
        try:
            expected = an.fixed_points(model.subs(**values))
        except an.InputError:
            assert result.excluded
            continue
        assert bool(result.continuum_when.xreplace(known)) == expected.continuum, values
        if not expected.continuum:
            found = sorted({round(float(share.evalf(30)), 12) for share in shares(result, known)})
            assert found == pytest.approx([float(p) for p in expected], abs=1e-11), values
            compared += 1
    assert compared


def test_one_form_serves_tla_at_two_utterances_also_where_a_equals_b():
    (solution,) = an.fixed_points(an.TLA(K=2))
    positive = sympy.Symbol("c", positive=True)
    assert sympy.simplify(solution.value.subs({a: positive, b: positive})) == sympy.Rational(1, 2)


def test_with_K_left_out_it_gives_the_equation():
    (solution,) = an.fixed_points(an.Batch(a=1))
    known = {b: sympy.Rational(1, 3), sympy.Symbol("K"): 2}
    expected = (1 - (1 - x) * sympy.Rational(2, 3)) ** 2 - x
    assert solution.value is None
    assert sympy.expand(solution.polynomial.subs(known).doit() - expected) == 0


def test_a_power_of_zero_is_one_where_its_exponent_is_zero():
    model = an.Batch(b="0**(K-1)/2", teachers=1)
    when = an.fixed_points(model).continuum_when
    for K, expected in ((1, False), (2, True)):
        assert an.fixed_points(model.subs(a="1/2", K=K)).continuum == expected
        assert bool(when.subs({"a": sympy.Rational(1, 2), "K": K})) == expected
