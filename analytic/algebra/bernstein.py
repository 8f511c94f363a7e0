"""Bernstein forms, and Descartes' rule of signs.

The *Bernstein coefficients* of degree n of a polynomial p are the numbers b[j] for which

    p(x) = Σ b[j]·C(n, j)·x^j·(1 - x)^(n - j).

On [0, 1] the polynomial lies between the least and the greatest of them. By Descartes' rule, their
changes of sign exceed the number of roots in (0, 1) by an even number. So no change means no root,
and one change means exactly one. Any other interval is first stretched onto [0, 1].

With t = (1 - x)/x the sum is x^n times a polynomial in t, which is p reversed and taken at 1 + t.
Each conversion here is therefore one shift of a polynomial, which FLINT does quickly.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import mul
from typing import Any

from flint import arb, arb_poly, fmpq, fmpq_mpoly, fmpq_poly, fmpz, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.convert import over_one_denominator


@lru_cache(maxsize=8)
def _binomials(n: int) -> list[fmpz]:
    return (fmpz_poly([1, 1]) ** n).coeffs()


def bernstein_basis(n: int, x: Any) -> list[Any]:
    """C(n, j)·x^j·(1 - x)^(n - j) for each j, where x is a number or a polynomial."""
    return [times * x**j * (1 - x) ** (n - j) for j, times in enumerate(_binomials(n))]


def from_bernstein(coefficients: Sequence[fmpq]) -> fmpq_poly:
    """The polynomial with these Bernstein coefficients."""
    n = len(coefficients) - 1
    weighted, denominator = over_one_denominator(list(map(mul, coefficients[::-1], _binomials(n))))
    shifted = fmpz_poly(weighted)(fmpz_poly([-1, 1]))
    return fmpq_poly(_reversed(shifted, n)) / denominator


def to_bernstein(polynomial: fmpq_poly, n: int) -> list[fmpq]:
    """The Bernstein coefficients of degree n, which is no less than the polynomial's own."""
    shifted, denominator = _reversed(polynomial.numer(), n)(fmpz_poly([1, 1])), polynomial.denom()
    return [fmpq(shifted[n - j], times * denominator) for j, times in enumerate(_binomials(n))]


def to_bernstein_in_first(polynomial: fmpq_mpoly, n: int) -> list[fmpq_mpoly]:
    """The Bernstein coefficients of degree n in the first variable, as polynomials in the others.

    Terms of a higher degree in the first variable are left out.
    """
    parts: dict[tuple[int, ...], fmpq_poly] = defaultdict(fmpq_poly)
    for (power, *others), coefficient in polynomial.terms():
        if power <= n:
            parts[0, *others][int(power)] = coefficient
    columns = {powers: to_bernstein(part, n) for powers, part in parts.items()}
    return [
        polynomial.context().from_dict({powers: b[j] for powers, b in columns.items() if b[j]})
        for j in range(n + 1)
    ]


def _reversed(polynomial: fmpz_poly, n: int) -> fmpz_poly:
    """x^n·p(1/x)."""
    return fmpz_poly(polynomial.coeffs()[::-1]).left_shift(n - polynomial.degree())


def bernstein_signs(polynomial: arb_poly, low: arb, high: arb) -> list[int | None]:
    """The signs of the Bernstein coefficients on [low, high], with None where a ball has none.

    The first is the polynomial's sign at `low`, and the last is its sign at `high`.
    """
    unit, powers = polynomial(arb_poly([low, high - low])), range(polynomial.degree(), -1, -1)
    shifted = arb_poly([unit[k] for k in powers])(arb_poly([1, 1]))
    return [balls.sign(shifted[k]) for k in powers]


def most_changes(signs: Iterable[int | None]) -> int:
    """The most changes of sign that there can be, whatever each None stands for. Zeros are skipped.

    >>> most_changes([1, None, -1]), most_changes([1, None, 1]), most_changes([0, 1, 0, 1])
    (1, 2, 0)
    """
    # The lengths of the longest alternating selections that end above and below zero.
    above = below = 0
    for sign in signs:
        above, below = (
            below + 1 if sign in (1, None) else above,
            above + 1 if sign in (-1, None) else below,
        )
    return max(above, below, 1) - 1


def at_ratio(coefficients: Sequence[Any], top: Any, bottom: Any) -> Any:
    """bottom^n·p(top/bottom), for the polynomial p with these n + 1 coefficients, constant first.

    Where top/bottom is (low + high·y)/(1 + y), the coefficients in y are positive multiples of
    the Bernstein coefficients on [low, high].
    """
    *lower, value = coefficients
    scale = bottom**0
    for coefficient in reversed(lower):
        scale = scale * bottom
        value = value * top + coefficient * scale
    return value * bottom**0
