"""Typed maps in several variables: how they are written, and where they are maps at all."""

import itertools
import pickle
import random
import re
from fractions import Fraction

import pytest

import analytic as an
from analytic.models.expression import parse


def typed(f, simplex=False, **settings):
    return an.Map(f, variables=",".join("pqrs"[: f.count(",") + 1]), simplex=simplex, **settings)


def test_every_way_to_write_a_map_gives_one_map():
    model = typed("q, a*p*q", a="1/2")
    assert model == an.Map({"p": "q", "q": "a*p*q"}, a=0.5) == pickle.loads(pickle.dumps(model))
    assert model == an.Map(["q", "a*p*q"], variables=["p", "q"]).subs(a="1/2")
    assert model == an.Map({"q": "a*p*q", "p": "q"}, variables="p,q", a="1/2")
    assert (model.simplices, model.dimension) == ((2, 2), 2)
    assert model.share_names == ("p", "1 - p", "q", "1 - q")


def test_a_simplex_of_two_has_one_variable():
    model = typed("p^2/(p^2 + q^2), q^2/(p^2 + q^2)", simplex=True)
    assert [point.rational for point in an.fixed_points(model)] == [0, Fraction(1, 2), 1]
    assert an.orbit(model, "q=1/3", 1)[1] == Fraction(4, 5)


@pytest.mark.parametrize(
    ("f", "settings", "words"),
    [
        ("p, q", {"variables": "p,q,r"}, "has 2 formulas, but variables=p,q,r names 3"),
        ("p, q", {}, "has 2 formulas, but variables is not set"),
        ("p", {"variables": "p,q"}, "has 1 formula, but"),
        ("p, p", {"variables": "p,p"}, "names p twice"),
        ("p*x, q", {"variables": "p,q"}, "x cannot be a parameter"),
        ("a*p, q", {"variables": "p,q", "a": "q"}, "cannot depend on q"),
        ("p, q", {"variables": "p,q", "q": 1}, "takes no setting"),
        ("p, q, q", {"variables": "p,q,r", "simplex": True}, "do not sum to 1"),
        ("x", {"simplex": True}, "two or more variables"),
        ("p, q*p/p", {"variables": "p,q", "simplex": True}, "undefined at p = 0"),
    ],
)
def test_formulas_that_do_not_fit_their_variables_are_refused(f, settings, words):
    with pytest.raises(an.InputError, match=re.escape(words)):
        an.Map(f, **settings)


@pytest.mark.parametrize(
    ("f", "simplex"),
    [
        ("4*p*(1 - p)*q, p", False),
        ("27/4*p^2*(1 - p)*q, p", False),  # It touches 1 at p = 2/3 on an edge.
        ("((p - 1/3)^2 + (q^2 - 1/2)^2)/2, p", False),  # It touches 0 at an irrational place.
        ("(p - q)^2, 1 - (p - q)^2*p", False),
        ("p*q/(p*q + (1 - p)*(1 - q) + 1/1000), q, r*s, 1 - p*s", False),
        ("p*exp(q)/(p*exp(q) + 1 - p), tanh(3*p*q)", False),
        ("tanh(2*p)/tanh(2), sqrt(p*q)", False),
        ("p - q*tanh(p), 1 - exp(-p*q)", False),
        ("p^1.5/(p^1.5 + (1 - p)^1.5), q^(1 + p)", False),
        ("log(1 + p*q)/log(2), p", False),
        ("(1 + tanh(3*(2*p - 1))/tanh(3))/2, p*q", False),  # It reaches both 0 and 1.
        ("q, r, 1 - q - r", True),
        ("p*(1 + q - r), q*(1 + r - p), r*(1 + p - q)", True),
        ("27*p*q*r, 1 - 27*p*q*r, 0", True),  # It touches 1 at the centre.
        (", ".join(f"{v}^2/(p^2 + q^2 + r^2)" for v in "pqr"), True),
        (", ".join(f"{v}^1.3/(p^1.3 + q^1.3 + r^1.3)" for v in "pqr"), True),
    ],
)
def test_a_map_that_touches_the_boundary_is_proved_to_keep_its_domain(f, simplex):
    assert typed(f, simplex).dimension > 1


def place_in(error):
    return {name: Fraction(text) for name, text in re.findall(r"(\w) = ([-\d/.e]*\d)", str(error))}


@pytest.mark.parametrize(
    ("f", "simplex", "fault"),
    [
        ("p + q, q", False, "above 1"),
        ("p - q, q", False, "below 0"),
        ("(27/4 + 1e-20)*p^2*(1 - p)*q, p", False, "above 1"),
        ("((p - 1/3)^2 + (q - 1/7)^2)/2 - 1e-12, p", False, "below 0"),
        ("p/(p + q), q", False, "undefined"),
        ("1/(3*p - 1)/100 + 1/2, q", False, "undefined"),
        ("(p - 1/3)^2/((p - 1/3)^2 + (q - 1/5)^2), q", False, "undefined"),
        ("(p - 1/3)^2/((p - 1/3)^2 + q), q", False, "undefined"),
        ("27.001*p*q*r, 1 - 27.001*p*q*r, 0", True, "below 0"),
        ("p/(p + q), q/(p + q), 0", True, "undefined"),
    ],
)
def test_a_map_that_fails_is_refused_with_a_place_where_it_does(f, simplex, fault):
    with pytest.raises(an.InputError, match=f"is {fault} at") as refusal:
        typed(f, simplex)
    place = place_in(refusal.value)
    formula = parse(f.split(",")["pqrs".index(str(refusal.value).split()[3])])
    assert all(0 <= x <= 1 for x in place.values()) and (not simplex or sum(place.values()) == 1)
    if fault == "undefined":
        assert abs(formula.ratio()[1].evaluate(place, Fraction)) < 1e-8
    else:
        assert not 0 <= formula.evaluate(place, Fraction) <= 1


@pytest.mark.parametrize(
    ("f", "words"),
    [
        ("exp(p*q)/2, q", "above 1 at p = 1, q = 1"),
        ("p, -q*log(q)", "undefined at p = 0, q = 0"),
        ("sqrt(p - q), q", "undefined at p = 0, q = 1"),
        ("tanh(2*p)/tanh(1.999), q", "above 1 at p = 1"),
        ("(1 + tanh(3*(2*p - 1))/tanh(2.999))/2, q", "below 0 at p = 0"),
        ("p - 1.001*q*tanh(p), q", "below 0"),
    ],
)
def test_a_map_with_functions_that_fails_is_refused(f, words):
    with pytest.raises(an.InputError, match=words):
        typed(f)


def test_the_values_of_parameters_decide():
    model = typed("a*p*(1 - p)*q, p")
    assert model.may_fail() and not model.subs(a=4).may_fail()
    with pytest.raises(an.InputError, match="above 1"):
        model.subs(a=4.001)


def test_random_polynomials_are_judged_as_a_grid_judges_them():
    draw, verdicts = random.Random(5), set()
    grid = [Fraction(k, 12) for k in range(13)]
    for _ in range(60):
        terms = [f"{draw.randint(-3, 3)}/8*p^{i}*q^{j}" for i in range(3) for j in range(2)]
        formula = parse(" + ".join(["1/2", *terms]))
        try:
            typed(f"{formula}, p")
        except an.InputError as refusal:
            verdicts.add("refused")
            assert not 0 <= formula.evaluate(place_in(refusal), Fraction) <= 1
        else:
            verdicts.add("kept")
            places = itertools.product(grid, grid)
            assert all(0 <= formula.evaluate({"p": p, "q": q}, Fraction) <= 1 for p, q in places)
    assert len(verdicts) == 2
