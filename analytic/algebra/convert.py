"""The one place where Python's numbers and FLINT's meet."""

import numbers
from collections.abc import Iterable, Sequence
from dataclasses import fields
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from flint import arb, fmpq, fmpq_mpoly, fmpq_poly, fmpz, fmpz_poly

Rational = Fraction | int
Polynomial = fmpz_poly | fmpq_poly


def to_fmpq(value: Rational) -> fmpq:
    return fmpq(value.numerator, value.denominator)


@numbers.Rational.register
class _LowestTerms(NamedTuple):
    """`Fraction` copies a `Rational` as it is, and so skips a gcd that takes quadratic time."""

    numerator: int
    denominator: int


def to_fraction(value: fmpq | fmpz) -> Fraction:
    terms: Any = _LowestTerms(int(value.numerator), int(value.denominator))
    return Fraction(terms)


def to_ball(value: Rational) -> arb:
    """A ball around `value`, at the working precision."""
    return arb(to_fmpq(value))


def to_polynomial(coefficients: Iterable[Rational]) -> fmpq_poly:
    """From coefficients, the constant first."""
    return fmpq_poly([to_fmpq(c) for c in coefficients])


def over_one_denominator(values: Sequence[fmpq]) -> tuple[list[fmpz], fmpz]:
    """Numerators and their denominator. `fmpq_poly` would rescale them all for each new value."""
    common = reduce(fmpz.lcm, (value.q for value in values), fmpz(1))
    return [value.p * (common // value.q) for value in values], common


def in_one_variable(polynomial: fmpq_mpoly) -> fmpq_poly:
    """A polynomial in which at most one variable occurs."""
    by_power = {sum(powers): c for powers, c in polynomial.terms()}
    return fmpq_poly([by_power.get(k, 0) for k in range(polynomial.total_degree() + 1)])


def integer_multiple(polynomial: Polynomial) -> fmpz_poly:
    """A positive multiple of `polynomial` with whole coefficients."""
    return polynomial if isinstance(polynomial, fmpz_poly) else polynomial.numer()


def to_integers(polynomial: fmpz_poly) -> tuple[int, ...]:
    """Coefficients that pickle, the constant first."""
    return tuple(map(int, polynomial.coeffs()))


def height_bits(value: Rational) -> int:
    """The length of the longer of numerator and denominator."""
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def rational_text(value: Rational) -> str:
    """`27/32`. Python's own `str` refuses integers of more than 4,300 digits."""
    return str(to_fmpq(value))


class FieldsOnly:
    """Makes a dataclass pickle: without its caches, and with its polynomials as integers."""

    def __getstate__(self) -> dict[str, Any]:
        values = {f.name: getattr(self, f.name) for f in fields(self)}  # type: ignore[arg-type]
        return {k: _Pickled(v) if isinstance(v, fmpz_poly) else v for k, v in values.items()}


class _Pickled(NamedTuple):
    polynomial: fmpz_poly

    def __reduce__(self) -> tuple[Any, ...]:
        return fmpz_poly, (list(to_integers(self.polynomial)),)
