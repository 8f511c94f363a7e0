"""`same` accepts no false identity, and the true ones that derivations need."""

import itertools
import random
from fractions import Fraction

import pytest
import sympy as sp

import analytic as an
from analytic.reports.identities import same

x, a, K, i = sp.symbols("x a K i")
C = sp.binomial


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((x - 1) ** K * (-1) ** K, (1 - x) ** K),
        ((4 * x / a) ** (K + 1), 2 ** (2 * K + 2) * x**K * x * a ** (-K) / a),
        (C(K, i) + C(K, i + 1), C(K + 1, i + 1)),
        (i * C(K, i), K * C(K - 1, i - 1)),
        (sp.gamma(x + 2), x * (x + 1) * sp.gamma(x)),
        (sp.Sum(x**i, (i, 0, 2)), (1 - x**3) / (1 - x)),
        (sp.Symbol("K", integer=True), K),
        (sp.Matrix([[x, 1]]), ((x, Fraction(1)),)),
        (an.Real.of(Fraction(1, 3)), Fraction(1, 3)),
        (["stable"], ("stable",)),
    ],
)
def test_true(left, right):
    assert same(left, right)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((x - 1) ** K, (1 - x) ** K),
        (x**K, x**i),
        (x ** (K**2), x ** (2 * K)),
        ((x**2) ** (K / 2), x**K),
        (sp.sqrt(x**2), x),
        (C(K, i), C(K, i + 1)),
        (sp.Sum(x**i, (i, 0, K)), sp.Sum(x**i, (i, 1, K))),
        (sp.nan, sp.nan),
        (sp.zoo, sp.zoo),
        (1 / (x * (x + 1) - x**2 - x), 1 / (x * (x + 1) - x**2 - x)),
        ([1, 2], [1]),
        ([1], 1),
        (None, 0),
        (Fraction(1, 3) + Fraction(1, 10**50), sp.Rational(1, 3)),
    ],
)
def test_false_or_undefined(left, right):
    assert not same(left, right)


def test_floats_are_refused():
    with pytest.raises(an.InputError, match="not exact"):
        same(x / 2, 0.5 * x)


def test_what_is_accepted_holds_at_numbers():
    rng = random.Random(1)
    bases, exponents = [x, -x, 2 * x, 1 - x, x - 1, x * (1 - x), -1, 2], [K, -K, K + 1, 2 * K]
    formulas = {
        sp.Mul(*(sp.Pow(rng.choice(bases), rng.choice(exponents)) for _ in range(2)))
        for _ in range(14)
    } | {(x * (1 - x)) ** K, (-x) ** K * (x - 1) ** K, x**K * (x - 1) ** K}
    points = [{x: sp.Rational(3, 7), K: n} for n in (1, 2, 3)]
    outcomes = {
        (same(u, v), all(u.subs(point) == v.subs(point) for point in points))
        for u, v in itertools.combinations(formulas, 2)
    }
    assert outcomes == {(True, True), (False, False)}
