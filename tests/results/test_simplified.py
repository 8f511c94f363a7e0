"""A simplified formula equals the one that it replaces."""

import itertools
import json
import math
from fractions import Fraction

import pytest
import sympy as sp

import analytic as an
from analytic.formulas.writing import collected
from analytic.proofs.claims.solutions import Solution, _specialised

x, a, noise, prior = sp.symbols("x a noise prior")
R = sp.Rational


def eigenvalue(cli, line):
    answer = json.loads(cli(f"chain {line} --format json").out)
    names = {name: sp.Symbol(name) for name in ("alpha", "noise", "prior", "s")}
    return sp.sympify(answer["second_eigenvalue"], names), sp.Matrix(
        [[sp.sympify(entry, names) for entry in row] for row in answer["matrix"]]
    )


@pytest.mark.parametrize(
    ("line", "short", "values"),
    [
        ("f=(4*x+alpha/2)/(4+alpha) alpha=0..5 --size 4", "4/(alpha + 4)", [R(1, 9), 5]),
        ("f=1/2+s*(x-1/2) s=-1..1 --size 3", "s", [R(-9, 10), 0, R(1, 3)]),
    ],
)
def test_the_second_eigenvalue_of_a_linear_map_is_its_slope(cli, line, short, values):
    found, matrix = eigenvalue(cli, f"map {line} --of population")
    assert str(found) == short
    (symbol,) = found.free_symbols
    for value in values:
        spectrum = matrix.subs(symbol, value).eigenvals(multiple=True)
        assert sorted(spectrum, key=abs)[-2] == found.subs(symbol, value)


def test_like_fractions_are_joined(cli):
    found, matrix = eigenvalue(cli, "bayes K=2 teachers=1 --of transmission")
    assert found.is_Mul
    assert sp.cancel(found - matrix.trace() + 1) == 0
    assert sp.cancel(matrix[0, 0] + matrix[0, 1]) == 1


@pytest.mark.parametrize("kind", [an.Batch, an.Bayes, an.TLA])
@pytest.mark.parametrize("K", [1, 2])
def test_short_texts_agree_with_the_formula_for_any_K(kind, K):
    short, general = an.formula(kind(K=K)), an.formula(kind()).expression
    assert K == 2 or "Sum" not in str(short)
    names = sorted(general.free_symbols - {sp.Symbol("K")}, key=str)
    for values in [(R(1, 3), R(2, 7), R(3, 5)), (R(9, 10), R(1, 2), 0), (R(1, 5), R(1, 5), 1)]:
        at = dict(zip(names, values, strict=True))
        assert short.expression.subs(at).doit() == general.subs(at | {"K": K}).doit()


def test_odds_are_in_whole_numbers():
    short = an.formula(an.Bayes(prior="3/5", noise="1/20", K=3))
    assert "w_k = 3*19**k/(3*19**k + 2*19**(3 - k))" in str(short)
    general = an.formula(an.Bayes(K=3)).expression.subs({prior: R(3, 5), noise: R(1, 20)})
    assert sp.expand(short.expression.doit() - general.doit()) == 0


@pytest.mark.parametrize(
    "typed", ["x/(40*(x/20 + 11/5))", "(x/3 + a/6)/(1/2 + x/4)", "x/(1 + a*x)"]
)
def test_a_quotient_has_no_fractions_inside(typed):
    found = an.formula(an.Map(typed))
    assert str(found).splitlines()[0].count("/") == 1
    assert sp.cancel(found.expression - sp.sympify(typed)) == 0


def test_like_terms_are_collected():
    long = a * (1 - x) - a * x + (1 - a) * x - (1 - a) * (1 - x)
    assert sp.count_ops(collected(long)) < sp.count_ops(long)
    assert sp.expand(collected(long) - long) == 0


@pytest.mark.parametrize("teachers", [None, 1, 2])
def test_smiths_sum_as_it_is_printed_is_the_map(teachers):
    """Follows the printed words for 4 meanings, 2 classes and short texts."""
    m, k, wrong, assumed = 4, 2, 0.05, 0.1
    K = 4 if teachers == 2 else 2
    model = an.Regularity(
        meanings=m, classes=k, K=K, concentration=2, noise=wrong, assumed_noise=assumed
    ).subs(teachers=teachers)
    page = str(an.formula(model))
    heard = {
        None: "prod_(u in d) sum_g x_g",
        1: "sum_g x_g prod_(u in d)",
        2: "prod_(r in d) sum_g",
    }
    assert f"f_h = sum_d P(h|d) * {heard[teachers]}" in page
    assert f"m = 4, k = 2, K = {K}, concentration = 2, noise = 1/20, assumed_noise = 1/10" in page
    assert len(an.latex(model)) < 2_000

    def says(g, u, error):
        return (1 - error) / m if g[u[0]] == u[1] else error / (m * (k - 1))

    grammars = list(itertools.product(range(k), repeat=m))
    shares = [Fraction(n, 136) for n in range(1, 17)]
    speakers, image = list(zip(map(float, shares), grammars, strict=True)), [0] * 16
    for d in itertools.product(itertools.product(range(m), range(k)), repeat=K):
        runs = [d] if teachers == 1 else [d[: K // 2], d[K // 2 :]]
        chance = math.prod(
            sum(s * math.prod(says(g, u, wrong) for u in r) for s, g in speakers) for r in runs
        )
        weights = [
            math.prod(math.factorial(h.count(i) + 1) for i in range(k))
            * math.prod(says(h, u, assumed) for u in d)
            for h in grammars
        ]
        image = [f + chance * w / sum(weights) for f, w in zip(image, weights, strict=True)]
    assert list(map(float, an.orbit(model, shares, 1)[1])) == pytest.approx(image, rel=1e-11)


def test_an_equation_without_roots_is_not_listed():
    # f(x) - x is (1 - 2x)(x³ + ax + 1)/9, and the cubic is at least 1.
    found = an.fixed_points(an.Map("x + (1 - 2*x)*(x**3 + a*x + 1)/9", a="0..1"))
    assert [s.value for s in found] == [R(1, 2)]
    assert an.fixed_points(an.Map("(x**3 + a)/3", a="0..1"))[0].value is None


def test_a_value_that_the_condition_gives_is_put_in():
    long = (a * (1 - noise) + noise * prior) / (1 + noise * a)
    assert _specialised(Solution(long, sp.Eq(noise, 0) & (a > 0), x - long)).value == a
    assert _specialised(Solution(long, sp.Eq(noise, 0) | (a > 0), x - long)).value == long


@pytest.mark.slow
def test_a_report_states_its_ranges_once(cli, tmp_path):
    assert cli("report tla K=1 -o", str(tmp_path / "r.md")).status == 0
    assert (tmp_path / "r.md").read_text(encoding="utf-8").count("Ranges: ") == 1
