"""Maps and rules with exp, log, sqrt, tanh and real exponents, against mpmath."""

import itertools
import math
import random
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest
import sympy
from flint import arb

import analytic as an
import numeric
from analytic.algebra.balls import precision
from analytic.errors import NoModel
from analytic.models.constants import fraction_of
from analytic.models.expression import parse
from analytic.models.germs import Beside
from analytic.models.polynomials import tidied
from analytic.models.spans import Span, span

HILL = "x**a/(x**a + (1 - x)**a)"
EMISSIONS = [["4/5", "1/5"], ["3/10", "7/10"]]


@pytest.fixture(autouse=True)
def _digits():
    with mp.workdps(60):
        yield


def in_mpmath(text, **values):
    formula = sympy.sympify(text, rational=True).subs(values)
    return sympy.lambdify(sympy.Symbol("x"), formula, "mpmath")


def assert_fixed(points, f):
    """The points inside (0, 1) are where f - x changes sign on a grid, with f's slopes."""
    grid = [mp.mpf(k) / 211 for k in range(1, 211)]
    changes = sum((f(a) - a) * (f(b) - b) < 0 for a, b in itertools.pairwise(grid))
    inside = [p for p in points if grid[0] < p.value.to_mpmath() < grid[-1]]
    assert points.complete and len(inside) == changes > 0
    for point in inside:
        x = point.value.to_mpmath(50)
        assert abs(f(x) - x) < 1e-45
        assert abs(point.multiplier.to_mpmath(30) - mp.diff(f, x)) < 1e-25
        assert point.stability == ("stable" if abs(mp.diff(f, x)) < 1 else "unstable")


@pytest.mark.parametrize(
    "text",
    [
        "1 - exp(-2*x)",
        "x*exp(3*(1 - 2*x))/2",
        "x**2.5/(x**2.5 + 2*(1 - x)**2.5)",
        "1/2 + 0.45*tanh(5*x - 2.4)",
        "2.5*sqrt(x)*(1 - x)",
        "log(1 + 9*x**2)/log(11)",
        "(1/3)**x",
    ],
)
def test_fixed_points_and_floats_of_formulas(text):
    model, f = an.Map(text), in_mpmath(text)
    assert_fixed(an.fixed_points(model), f)
    shares = [1e-20, 1e-9, 0.3, 0.75, 1]
    expected = [float(f(mp.mpf(repr(x)))) for x in shares]
    assert numeric.step(model, shares) == pytest.approx(expected, rel=1e-12, abs=0)
    assert an.crosscheck(model).exit_status == 0
    assert abs(an.orbit(model, "1/3", 2)[2].to_mpmath() - f(f(mp.mpf(1) / 3))) < 1e-28


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sqrt(x)", [(0, None, "unstable"), (1, "1/2", "stable")]),
        (HILL.replace("a", "1.5"), [(0, 0, "stable"), (0.5, 1.5, "unstable"), (1, 0, "stable")]),
        (
            HILL.replace("a", "0.25"),
            [(0, None, "unstable"), (0.5, 0.25, "stable"), (1, None, "unstable")],
        ),
        ("tanh(x)", [(0, 1, "marginal, attracts from the right")]),
        ("1/2 + tanh(2*x - 1)/2", [(0.5, 1, "marginal, attracts from both sides")]),
        ("4*sqrt(x)*(1 - sqrt(x))", [(0, None, "unstable"), ("16/25", -1.5, "unstable")]),
    ],
)
def test_exact_points(text, expected):
    points = an.fixed_points(an.Map(text))
    found = [
        (p.rational, p.multiplier is None or p.multiplier.rational, p.behaviour) for p in points
    ]
    assert points.complete
    assert found == [(Fraction(x), m is None or Fraction(m), word) for x, m, word in expected]


@pytest.mark.parametrize(
    ("gap", "attracts_from"),
    [
        ("tanh(x**sqrt(2))", ()),
        ("-log(1 + x**sqrt(2))", ("right",)),
        ("x**sqrt(2) - x**sqrt(3)", ()),
        ("x**sqrt(2.0001) - x**sqrt(2)", ("right",)),
    ],
)
def test_an_irrational_order_decides_a_marginal_point(gap, attracts_from):
    points = an.fixed_points(an.Map(f"x + x*(1 - x)*({gap})"))
    assert points.complete and [point.rational for point in points] == [0, 1]
    assert (points[0].stability, points[0].attracts_from) == ("marginal", attracts_from)


def test_a_tangency_is_unresolved_and_a_near_one_is_split():
    points = an.fixed_points(an.Map("x - x*(exp(x) - 3/2)**2/9"))
    (doubt,) = points.unresolved
    assert abs(doubt.low.to_mpmath() - mp.log(1.5)) < 1e-25 and not points.complete
    points = an.fixed_points(an.Map("x - x*((exp(x) - 3/2)**2 - 1e-24)/9"))
    assert points.complete and len(points) == 3


def test_floats_survive_underflow_and_cancellation():
    for text, x in ((HILL.replace("a", "1060.5"), 0.4999), ("1 - exp(-x)", 1e-40)):
        with mp.workdps(90):
            expected = float(in_mpmath(text)(mp.mpf(repr(x))))
        assert numeric.step(an.Map(text), x) == pytest.approx(expected, rel=1e-11, abs=0)


def test_a_kink_has_no_multiplier():
    (point,) = an.fixed_points(an.Map("1/2 + sqrt((x - 1/2)**2)/3"))
    assert point.rational == Fraction(1, 2) and point.multiplier is None


def test_cycles_and_limits_beside_an_infinite_slope():
    text = "2.5*sqrt(x)*(1 - x)"
    cycles, f = an.cycles(an.Map(text), 2), in_mpmath(text)
    ((low, high),) = ([x.to_mpmath() for x in cycle.points] for cycle in cycles)
    assert cycles.complete and abs(f(low) - high) + abs(f(high) - low) < 1e-27
    assert an.limit(an.Map("2*x**1.5*(1 - x)"), "1/2").value == 0
    assert numeric.slope(an.Map(HILL, a=0.5), [0, 0.5, 1]).tolist() == [math.inf, 0.5, math.inf]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x + 0*log(x)", "undefined at x = 0"),
        ("x*(1/x)**0", "undefined at x = 0"),
        ("sqrt(1/2 - x)", "undefined at x = 1"),
        ("x**-0.5/9", "undefined at x = 0"),
        ("1/(100*(exp(x) - 2))", "undefined at x = 0.693147"),
        ("exp(x)/2", "above 1 at x = 1"),
        ("tanh((x - 0.37)**2 - 1e-12)", "below 0 at x = 37/100"),
        ("tanh(x) - x", "below 0"),
    ],
)
def test_a_formula_that_is_no_map_is_refused_with_a_point(text, words):
    with pytest.raises(NoModel, match=words):
        an.Map(text)


def test_a_sweep_marks_the_values_that_give_no_map():
    rates = np.linspace(2.5, 2.7, 11)
    swept = numeric.sweep(an.Map("r*sqrt(x)*(1 - x)"), {"r": rates})
    assert ((swept.status == numeric.Status.INVALID) == (rates > 1.5 * math.sqrt(3))).all()


def random_formula(rng, depth):
    if not depth:
        return rng.choice(["x", "x", "(1 - x)", "(1/3)", "2", "(-1)"])
    shapes = ["({}+{})", "({}-{})", "({}*{})", "({}/{})", "exp({})", "log({})", "sqrt({})"]
    shapes += ["tanh({})", "({})**1.5", "({})**-2", "({})**3", "({})**sqrt(2)", "({})**({})"]
    return rng.choice(shapes).format(*(random_formula(rng, rng.randrange(depth)) for _ in "ab"))


def test_spans_germs_and_tidied_forms_hold_the_true_values():
    rng, checked = random.Random(3), 0
    for _ in range(400):
        text, width = random_formula(rng, 4), rng.choice([2**-1, 2**-5])
        x = width * rng.choice([1, 0.375, 2**-12])
        try:
            with precision(300):
                entry = parse(text)
                true = entry.evaluate({"x": arb(x)}, lambda n: arb(n.numerator) / n.denominator)
        except (NoModel, an.LimitError):
            continue
        parts = (n.evaluate({"x": arb(x)}, lambda n: arb(float(n))) for n in entry.nodes())
        if not all(part.is_finite() for part in parts):
            continue
        with precision(100):
            beside = Beside(arb(width), {})
            start, order, factor = beside.germ(tidied(entry))
            local = span(start, {}) + Span.of(arb(x)).power(span(order, {})) * factor
            for bounds in (local, span(entry, {"x": Span.of(arb(0), arb(width))})):
                assert not (true < bounds.low or true > bounds.high), text
        checked += 1
    assert checked > 200


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("sqrt(8)*2**-1.5", 1),
        ("1/(1 + exp(3)) + 1/(1 + exp(-3))", 1),
        ("tanh(2) + tanh(-2)", 0),
        ("log(8)/log(4)", Fraction(3, 2)),
        ("1 + exp(-400)", None),
        ("sqrt(1 + 1e-100)", None),
    ],
)
def test_constants_are_rational_only_by_proof(text, value):
    assert fraction_of(parse(text)) == value


def test_sympy_gives_the_same_map():
    x = sympy.Symbol("x")
    model = an.Map(sympy.tanh(2 * x) / sympy.E + x ** sympy.Rational(1, 3) / 2)
    assert_fixed(an.fixed_points(model), in_mpmath("tanh(2*x)/exp(1) + x**(1/3)/2"))


def binomial_map(K, chance, first="0.8", second="0.3"):
    def f(x):
        q = mp.mpf(first) * x + mp.mpf(second) * (1 - x)
        return sum(math.comb(K, k) * q**k * (1 - q) ** (K - k) * chance[k] for k in range(K + 1))

    return f


@pytest.mark.parametrize(
    ("rule", "chance"),
    [
        (an.Table("(total/K)**0.7"), lambda k: (mp.mpf(k) / 9) ** mp.mpf("0.7")),
        (an.Table("(1/2)**((K - total)/2)"), lambda k: mp.sqrt(2) ** (k - 9)),
        (an.Logistic("exp(-5)", "exp(1)", 1.5), lambda k: 1 / (1 + mp.exp(1.5 * (5 - k)))),
        (an.Logistic(40, "1/2", 0.5), lambda k: 1 / (1 + mp.sqrt(mp.mpf(2) ** k / 40))),
        (an.Logistic("exp(-5)", "exp(1)", "map"), lambda k: (k > 5) + (k == 5) / 2),
        (an.Step("log(7**5)/log(7)", 0), lambda k: k > 5),
        (an.Step("sqrt(3*K)"), lambda k: k > 5),
        (an.Step("2*sqrt(K)", "exp(-1)"), lambda k: (k > 6) + (k == 6) / mp.e),
    ],
)
def test_rules(rule, chance):
    model = an.Model(EMISSIONS, an.TallyLearner([1, 0], rule), K=9)
    f = binomial_map(9, list(map(chance, range(10))))
    assert not model.is_algebraic
    assert_fixed(an.fixed_points(model), f)
    assert numeric.step(model, 0.25) == pytest.approx(float(f(0.25)), rel=1e-12)


def test_a_real_select_at_small_and_large_K():
    odds = [(1.5 * mp.mpf(19) ** (2 * k - 5)) ** 1.5 for k in range(6)]
    f = binomial_map(5, [z / (1 + z) for z in odds], "0.95", "0.05")
    model = an.Bayes(prior=0.6, noise=0.05, K=5, select=1.5)
    assert_fixed(an.fixed_points(model), f)
    written = an.formula(model).expression.subs("x", sympy.Rational(1, 4)).doit()
    assert float(written) == pytest.approx(float(f(0.25)))
    points = an.fixed_points(model.subs(prior=0.5, K=10**6))
    assert points.complete and len(points) == 3 and points[1].rational == Fraction(1, 2)


def test_many_grammars_with_a_real_select():
    rows = [["0.8", "0.1", "0.1"], ["0.1", "0.7", "0.2"], ["0.2", "0.2", "0.6"]]
    prior = ["0.5", "0.3", "0.2"]
    model = an.Model(rows, an.CountLearner(an.Posterior(prior, select=1.5)), K=2)
    table, expected = [list(map(mp.mpf, row)) for row in rows], 0
    for u, v in itertools.product(range(3), repeat=2):
        weights = [(mp.mpf(p) * r[u] * r[v]) ** 1.5 for p, r in zip(prior, table, strict=True)]
        expected += table[0][u] * table[0][v] * weights[1] / sum(weights)
    assert abs(an.orbit(model, [1, 0, 0], 1)[1]["L2"].to_mpmath() - expected) < 1e-28
    assert an.crosscheck(model).exit_status == 0


@pytest.mark.parametrize(
    "model",
    [
        an.Map("tanh(k*x)", k="0..3"),
        an.Map(HILL, a="1..3"),
        an.Bayes(prior=0.6, K=3, select=1.5),
    ],
)
def test_verbs_that_need_polynomials_refuse(model):
    for verb in (
        lambda: an.stability(model, 0),
        lambda: an.fixed_points(model),
        lambda: an.formula(model, form="expanded"),
    ):
        with pytest.raises(an.NotApplicable, match="needs polynomials"):
            verb()
    (name,) = model.free
    box = "1 <= a <= 2" if name == "a" else f"0.1 <= {name} <= 0.4"
    assert an.verify(model, "f(0) >= 0", assume=box).verdict == "proved"


def test_folding_hides_no_undefined_part_of_a_claim():
    with pytest.raises(an.InputError, match="outside"):
        an.verify(an.TLA(K=2), "0*f(2) == 0")
    assert "Left out" in str(an.verify(an.TLA(K=2), "f(2*b)**0 == 1"))


def test_a_span_is_written_in_short_fractions_that_hold_it():
    tiny = arb(-(10**10)).exp()
    low, high = Span.of(tiny).fractions()
    assert low == 0 < high and high.height_bits() < 20_000
    assert Span.of(-tiny).fractions() == (-high, 0)
    assert Span.of(arb(-3), arb(5)).fractions() == (-3, 5)
    assert Span.of(1 / tiny).fractions() is Span.of(arb.nan()).fractions() is None
