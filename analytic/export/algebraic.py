"""An algebraic number in full: a fraction, radicals, or the root of a polynomial in an interval.

None of this uses SymPy, so that a table of fixed points does not wait for it.
"""

import itertools
import math
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from flint import fmpz, fmpz_poly

from analytic.algebra.convert import rational_text
from analytic.algebra.real import Real, number_latex
from analytic.algebra.roots import real_roots
from analytic.document import Notation
from analytic.errors import LimitError

#: Radicals are used where the polynomial's coefficients are no longer than this.
_RADICAL_BITS = 100
_MOST_PLACES = 3_000


def in_full(number: Real) -> Notation:
    """`number` exactly, or its digits where it has no equation that can be factored.

    >>> in_full(real_roots(fmpz_poly([-1, 1, 1]))[1][0]).text
    '(sqrt(5) - 1)/2'
    >>> in_full(real_roots(fmpz_poly([-1, 1, 0, 2]))[0][0]).text
    'the root of 2*z**3 + z - 1 in [0.5, 0.6]'
    """
    try:
        coefficients = number.minimal_polynomial()
    except LimitError:
        return Notation(number.text(), number_latex(number.text()))
    if len(coefficients) == 2:
        return fraction(Fraction(-coefficients[0], coefficients[1]))
    if max(map(abs, coefficients)).bit_length() <= _RADICAL_BITS:
        if len(coefficients) == 3:
            return _surd(number, *coefficients)
        if not any(coefficients[1:-1]):
            return _pure_root(number, coefficients)
    return _root(number, coefficients)


def root_in_words(root: Any) -> Notation:
    """SymPy's `CRootOf`, whose real roots come first and ascend."""
    coefficients = [int(c) for c in reversed(root.poly.all_coeffs())]
    roots = real_roots(fmpz_poly(coefficients))
    if root.index < len(roots):
        return in_full(roots[root.index][0])
    polynomial, words = _polynomial(coefficients), f"complex root {root.index - len(roots) + 1} of "
    return Notation(words + polynomial.text, rf"\text{{{words}}} {polynomial.latex}")


def fraction(value: Fraction) -> Notation:
    top = rational_text(abs(value.numerator))
    return _over(Notation(top, top), value.denominator, negative=value < 0)


def _over(top: Notation, bottom: int, *, negative: bool = False) -> Notation:
    """A quotient. `top` has brackets in its text if it needs them."""
    sign, below = "-" * negative, rational_text(bottom)
    if bottom == 1:
        return Notation(sign + top.text, sign + top.latex)
    return Notation(f"{sign}{top.text}/{below}", rf"{sign}\frac{{{top.latex}}}{{{below}}}")


def _surd(number: Real, c: int, b: int, a: int) -> Notation:
    """A root of a·z² + b·z + c with a > 0."""
    outside, inside = 1, 1
    for factor, power in fmpz(b * b - 4 * a * c).factor_smooth(20):
        outside, inside = outside * int(factor) ** (power // 2), inside * int(factor) ** (power % 2)
    common = math.gcd(b, outside, 2 * a)
    whole, outside, bottom = -b // common, outside // common, 2 * a // common
    is_lower = number < Fraction(-b, 2 * a)
    text = f"{outside}*" * (outside > 1) + f"sqrt({inside})"
    latex = f"{outside}" * (outside > 1) + rf"\sqrt{{{inside}}}"
    if whole == 0:
        return _over(Notation(text, latex), bottom, negative=is_lower)
    if is_lower:
        pattern = f"{whole} - {{}}"
    else:
        pattern = f"{whole} + {{}}" if whole > 0 else f"{{}} - {-whole}"
    bracketed = pattern if bottom == 1 else f"({pattern})"
    return _over(Notation(bracketed.format(text), pattern.format(latex)), bottom)


def _pure_root(number: Real, coefficients: Sequence[int]) -> Notation:
    degree, sign = len(coefficients) - 1, "-" * (number < 0)
    power = fraction(abs(Fraction(coefficients[0], coefficients[-1])))
    base = power.text if power.text.isdigit() else f"({power.text})"
    return Notation(f"{sign}{base}**(1/{degree})", rf"{sign}\sqrt[{degree}]{{{power.latex}}}")


def _root(number: Real, coefficients: Sequence[int]) -> Notation:
    polynomial = _polynomial(coefficients)
    place = _place(number, fmpz_poly(list(coefficients)))
    word, _, where = place.partition(" ")
    return Notation(
        f"the root of {polynomial.text} {place}",
        rf"\text{{the root of }} {polynomial.latex} \text{{ {word} }} {number_latex(where)}",
    )


def _place(number: Real, polynomial: fmpz_poly) -> str:
    """Words that give short decimals between which `number` is the polynomial's only root."""
    for places in itertools.takewhile(_MOST_PLACES.__gt__, (2**n for n in itertools.count())):
        scale = 10**places
        low, high = number.refine(places + 10).bounds
        below, above = math.floor(low * scale), math.ceil(high * scale)
        if len(real_roots(polynomial, Fraction(below, scale), Fraction(above, scale))) == 1:
            return f"in [{_decimal(below, places)}, {_decimal(above, places)}]"
    return f"near {number.text()}"


def _decimal(scaled: int, places: int) -> str:
    digits = rational_text(abs(scaled)).rjust(places + 1, "0")
    return "-" * (scaled < 0) + f"{digits[:-places]}.{digits[-places:]}".rstrip("0").rstrip(".")


def _polynomial(coefficients: Sequence[int]) -> Notation:
    """A polynomial in z, from whole coefficients. The constant is first, and the last positive."""
    flint = fmpz_poly(list(coefficients)).str(var="z")  # Such as 2*z^3 + (-1)*z + (-5).
    text = re.sub(r"\+ \(-(\d+)\)", r"- \1", flint).replace(" 1*", " ")
    return Notation(text.replace("^", "**"), re.sub(r"\^(\d+)", r"^{\1}", text).replace("*", " "))
