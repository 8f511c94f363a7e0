import re
from dataclasses import replace
from fractions import Fraction

import pytest
import sympy
from flint import fmpz_poly

import analytic as an
from analytic.algebra.roots import real_roots
from analytic.document import (
    Document,
    Equation,
    Exact,
    Grid,
    Heading,
    Math,
    Notation,
    Paragraph,
    Verbatim,
)
from analytic.export.algebraic import in_full

x, a, b = sympy.symbols("x a b")
AWKWARD = '[x] *50% & $5 #1 _ ^ ~ \\input{x} <|> "q" -- !` Zoë Łódź ß α 中文 😀\n\nend'
LONG = sympy.Add(*(sympy.binomial(40, k) * a**k * x ** (40 - k) for k in range(41)))
NOISY = [["a", "1 - a"], ["b", "1 - b"]]
CYCLE, STAY = [[0, 1, 0], [0, 0, 1], [1, 0, 0]], [[1, 0, 0], [0, 1, 0], [0, 0, 1]]


def formulas():
    for teachers in (None, 1, 2):
        for kind in (an.TLA, an.Batch, an.Cue, an.Bayes):
            yield an.formula(kind(teachers=teachers))
            yield an.formula(kind(teachers=teachers, K="inf"))
        learner = an.OnlineLearner([1, 0, 0], [CYCLE, STAY], [0, 0, 1])
        yield an.formula(an.Model(NOISY, learner, teachers=teachers))
    yield an.formula(an.Bayes(select="map", assumed_noise="eta"))
    for form in ("expanded", "bernstein"):
        yield an.formula(an.TLA(K=2), form=form)
        yield an.formula(an.Batch(K=5), form=form)
        yield an.formula(an.Bayes(K=3), form=form)
        yield an.formula(an.Bayes(prior="0.6", noise="0.05", K=12), form=form)
        yield an.formula(an.Cue(p="0.9", threshold="0.6", K=40), form=form)


def expressions():
    yield LONG
    yield LONG / (LONG + 1) * sympy.sqrt(LONG + 2)
    yield sympy.Mul(*(x + k * a for k in range(1, 30)))
    yield sympy.Rational(7**6000, 3**300) * x + 1
    yield a**LONG
    yield sympy.Or(*(sympy.And(a > k * b**k, x < a**k + 1) for k in range(1, 12)), LONG > 0)
    yield sympy.Piecewise((LONG, a > b), (1, LONG > 3), (0, True))
    yield sympy.Piecewise(*((a / k, sympy.Eq(x, k)) for k in range(1, 60)), (0, True))
    yield sympy.Matrix(4, 4, lambda i, j: a**i / (j + 2))
    yield sympy.Matrix(14, 14, lambda i, j: (i + j) % 3 * (1 - a) ** i / (j + 2))
    yield sympy.Matrix(70, 1, lambda i, j: i)
    yield sympy.CRootOf(x**5 - 3 * x + 1, 1) ** 2 + 1
    yield sympy.Abs(LONG) + sympy.ceiling(LONG) + sympy.Max(a, b, LONG)
    yield sum(s**2 * x for s in sympy.symbols("error_rate λ größe 中 lambda a1 a_1 x_y_z"))


def results():
    bayes = an.Bayes(prior="0.6", noise="0.05", K=3)
    yield an.fixed_points(bayes)
    yield an.fixed_points(bayes, digits=200)
    yield an.fixed_points(bayes, digits=4000)
    yield replace(an.fixed_points(bayes.subs(K=8)), is_spelt_out=True).document()
    yield an.fixed_points(bayes.subs(K=2000))
    yield an.fixed_points(an.Cue(p="0.9", threshold="0.6", K="inf"))
    yield an.orbit(an.Cue(p="0.9", threshold="0.6", K=10), "0.3", 90)
    yield an.limit(bayes, "1/2", digits=300)
    yield an.fixed_points(bayes)[0].value


def documents():
    typed = Verbatim(AWKWARD + "x" * 200)
    yield Document([Heading(AWKWARD), Paragraph((AWKWARD * 5, typed, "W" * 90, Math(LONG)))])
    yield Document([Grid([AWKWARD, "b"], [[AWKWARD, typed], [None, Math(LONG)], [1.5e-300, True]])])
    yield Document([Grid(list(map(str, range(30))), [[Fraction(k, 977) for k in range(30)]] * 50)])
    yield Document([Equation(Math(LONG), Notation("", " + ".join([r"\tfrac12 f(<x>_t)"] * 30)))])


@pytest.mark.parametrize(
    "things", [formulas, expressions, pytest.param(results, marks=pytest.mark.slow), documents]
)
def test_fragments_compile_and_fit_the_page(things, pdflatex):
    fragments = [an.latex(thing) for thing in things()]
    assert not any("CRootOf" in fragment or not fragment.isascii() for fragment in fragments)
    pdflatex("\n\n".join(fragments))


def test_standalone_is_a_whole_document(pdflatex):
    source = an.latex(an.fixed_points(an.TLA(a="1/3", b="1/2", K=2)), standalone=True)
    assert source.startswith(r"\documentclass") and r"\toprule" in source and r"\sqrt" in source
    pdflatex(source)


def test_the_check_fails_on_an_overfull_line(pdflatex):
    with pytest.raises(AssertionError, match="Overfull"):
        pdflatex(f"\\[ {sympy.latex(LONG)} \\]")


def test_breaking_loses_no_digit():
    body = an.latex(sympy.Integer(3) ** 2000).partition("\n")[2]
    assert "".join(re.findall(r"\d", body)) == str(3**2000)


def test_a_broken_product_shows_its_multiplications():
    rows = an.latex(sympy.Mul(*(x + k * a for k in range(1, 30)))).split("&")[2:]
    assert rows and all(row.startswith(r" \times (") for row in rows)


def test_notation_of_the_sources():
    assert r"f(\alpha)" in an.latex(an.TLA())
    assert all(mark in an.latex(an.Bayes()) for mark in ("f(p)", r"\varepsilon", r"\binom{b}{k}"))
    assert r"\binom{n}{k}" in an.latex(an.Bayes(), symbols={"K": "n"})


def test_two_symbols_never_look_alike():
    source = an.latex(an.Bayes(prior="p", noise="b"))
    assert "f(x)" in source and r"\binom{K}{k}" in source
    with pytest.raises(an.InputError, match="both be written"):
        an.latex(an.TLA(), symbols={"a": "b"})


@pytest.mark.parametrize("latex", ["{", "a%", "x^", "", "a$b"])
def test_a_symbol_that_would_not_compile_is_refused(latex):
    with pytest.raises(an.InputError, match="balanced braces"):
        an.latex(x, symbols={"x": latex})


@pytest.mark.parametrize(
    "coefficients", [[-1, 1, 1], [-2, 0, 9], [1, -8, 4], [-7, 2, 1], [2, 0, 0, 3], [1, 6, 3]]
)
def test_radicals_are_the_root(coefficients):
    for root, _ in real_roots(fmpz_poly(coefficients)):
        assert float(sympy.sympify(in_full(root).text)) == pytest.approx(float(root), rel=1e-14)


def test_the_interval_of_a_root_holds_no_other():
    polynomial = x**7 - 2 * (50 * x - 1) ** 2
    for root, _ in real_roots(fmpz_poly([-2, 200, -5000, 0, 0, 0, 0, 1])):
        source = an.latex(Document([Equation(None, Exact(root))]))
        low, high = map(sympy.Rational, re.search(r"\[([\d.]+), ([\d.]+)\]", source).groups())
        assert sympy.Poly(polynomial).count_roots(low, high) == 1
        assert low <= float(root) <= high
