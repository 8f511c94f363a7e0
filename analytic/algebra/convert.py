"""The one place where Python's numbers and FLINT's meet."""

import copyreg
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import fields
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from flint import acb, arb, fmpq, fmpq_mat, fmpq_mpoly, fmpq_poly, fmpz, fmpz_mpoly, fmpz_poly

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
    """The coefficients, the constant first, in a form that can be a key."""
    return tuple(map(int, polynomial.coeffs()))


def height_bits(value: Rational) -> int:
    """The length of the longer of numerator and denominator."""
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def rational_text(value: Rational) -> str:
    """`27/32`. Python's own `str` refuses integers of more than 4,300 digits."""
    return str(to_fmpq(value))


class FieldsOnly:
    """Makes a dataclass pickle without its caches."""

    def __getstate__(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self)}  # type: ignore[arg-type]


def _ball_parts(ball: arb) -> tuple[Any, ...]:
    """The midpoint is kept exactly, and the radius is rounded upwards."""
    return arb, (ball.mid().man_exp(), ball.rad().man_exp()) if ball.is_finite() else ("nan",)


def _polynomial_parts(polynomial: Any) -> tuple[Any, ...]:
    ring = polynomial.context()
    return _polynomial, (type(ring), ring.names(), ring.ordering().value, polynomial.to_dict())


def _polynomial(kind: Any, names: tuple[str, ...], ordering: str, terms: Any) -> Any:
    return kind.get(names, ordering).from_dict(terms)


# Of FLINT's own objects, only whole numbers and fractions know how to be pickled.
copyreg.pickle(fmpz_poly, lambda p: (fmpz_poly, (p.coeffs(),)))
copyreg.pickle(fmpq_poly, lambda p: (fmpq_poly, (p.numer(), p.denom())))
copyreg.pickle(fmpq_mat, lambda m: (fmpq_mat, (m.nrows(), m.ncols(), m.entries())))
copyreg.pickle(acb, lambda z: (acb, (z.real, z.imag)))
copyreg.pickle(arb, _ball_parts)
copyreg.pickle(fmpq_mpoly, _polynomial_parts)
copyreg.pickle(fmpz_mpoly, _polynomial_parts)
