from fractions import Fraction

import pytest
import sympy

import analytic as an
from tests.many_grammar_cases import CASES, enumerated, interior, smith


def value_of(formula, model, **values):
    point = dict(zip(formula.shares, map(sympy.Rational, interior(model)), strict=True))
    point |= {sympy.Symbol(name): sympy.Rational(value) for name, value in values.items()}
    return [Fraction(str(part.xreplace(point).doit().doit())) for part in formula.components]


@pytest.mark.parametrize("form", ["closed", "expanded"])
@pytest.mark.parametrize(
    "name", ["map", "two teachers", "three meanings", "table", "online", "triggers"]
)
def test_polynomials_are_the_map(name, form):
    model = CASES[name]()
    assert value_of(an.formula(model, form=form), model) == list(enumerated(model, interior(model)))


@pytest.mark.slow
def test_parameters_stay_symbols(cli):
    fields = cli("formula regularity meanings=2 classes=2 K=2 --format json").json
    symbols = {name: sympy.Symbol(name) for name in fields["symbols"]}
    model = smith(2, 2, K=2, noise="1/7", concentration=3)
    point = dict(zip(fields["shares"], interior(model), strict=True))
    point |= {"noise": Fraction(1, 7), "concentration": 3}
    column = sympy.sympify(fields["expression"], symbols).subs(
        {symbols[n]: v for n, v in point.items()}
    )
    assert list(column) == list(enumerated(model, interior(model)))


@pytest.mark.parametrize("teachers", [None, 1])
@pytest.mark.slow
def test_the_sum_for_a_symbolic_K(teachers):
    model = smith(1, 3, teachers=teachers, select=2)
    expected = enumerated(model.subs(K=2), interior(model))
    assert value_of(an.formula(model), model, K=2) == list(expected)


def test_large_maps_are_written_as_sums_and_not_expanded(cli):
    for model in (smith(4, 4, K=12), an.GibsonWexler(K=128)):
        assert r"\sum" in an.latex(an.formula(model))
        with pytest.raises(an.LimitError, match="closed form"):
            an.formula(model, form="expanded")
    first = cli("formula gibson-wexler K=128 --format json").json["tables"]["T_4"][0]
    assert first == ["1/2", "1/6", "0", "0", "1/3", "0", "0", "0"]
