"""A `Real` as an exact SymPy number."""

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
