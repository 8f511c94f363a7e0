"""Between a `Real` and an exact SymPy number."""

from fractions import Fraction
from typing import Any

import sympy
from flint import fmpz_poly

from analytic.algebra.real import Real
from analytic.algebra.roots import real_roots


def sympy_number(number: Real) -> Any:
    """A fraction, a quadratic surd, or SymPy's `CRootOf`."""
    coefficients = number.minimal_polynomial()
    if len(coefficients) == 2:
        return sympy.Rational(-coefficients[0], coefficients[1])
    index = [root for root, _ in real_roots(fmpz_poly(list(coefficients)))].index(number)
    if len(coefficients) == 3:
        c, b, a = map(sympy.Integer, coefficients)
        return (-b + (2 * index - 1) * sympy.sqrt(b * b - 4 * a * c)) / (2 * a)
    return sympy.CRootOf(sympy.Poly(coefficients[::-1], sympy.Symbol("x")), index)


def from_sympy(value: Any) -> Real:
    """A real algebraic number: the root of its minimal polynomial that its digits single out."""
    coefficients = sympy.minimal_polynomial(value, polys=True).all_coeffs()
    roots = [root for root, _ in real_roots(fmpz_poly([*map(int, coefficients[::-1])]))]
    digits = 30
    while len(roots) > 1:
        near = sympy.Rational(sympy.re(value.evalf(digits + 10, maxn=100 * digits, strict=True)))
        middle = Fraction(near.p, near.q)
        error = abs(middle) / 10**digits
        roots = [root for root in roots if middle - error < root < middle + error]
        digits *= 2
    (root,) = roots
    return root
