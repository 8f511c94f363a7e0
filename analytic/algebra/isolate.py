"""Isolating the real roots of an integer polynomial by Descartes' rule of signs.

The sign changes among the coefficients of (1 + t)^n p((high + low·t) / (1 + t)) exceed the number
of roots in (low, high) by an even number. So none means no root, and one means exactly one.
"""

from operator import ne

from flint import fmpq_poly, fmpz, fmpz_poly

from analytic.algebra.apart import apart, is_large
from analytic.algebra.convert import integer_multiple
from analytic.algebra.dyadic import ZERO, Dyadic, between
from analytic.algebra.refine import Bracket
from analytic.algebra.subdivide import subdivide

#: An open interval, or a root if both ends are the same.
Piece = tuple[Dyadic, Dyadic]

_NOUGHT = fmpz(0)
#: Each halving lengthens the coefficients by as many bits as the degree.
_LONG_DEGREE = 1_000


def isolate(square_free: fmpz_poly, low: Dyadic, high: Dyadic) -> list[Bracket | Dyadic]:
    """The roots in the open interval, ascending: a bracket each, or the root itself."""
    return apart(
        lambda: _isolate(square_free, low, high),
        is_large(square_free) or square_free.degree() > _LONG_DEGREE,
    )


def _isolate(square_free: fmpz_poly, low: Dyadic, high: Dyadic) -> list[Bracket | Dyadic]:
    polynomial = fmpq_poly(square_free)
    found: list[Bracket | Dyadic] = []

    def prune(piece: Piece) -> Piece | None:
        low, high = piece
        if low == high:
            found.append(low)
            return None
        moved = square_free if low == ZERO else polynomial(fmpq_poly([low.exact, 1])).numer()
        scale, reverse = 1 / (high.exact - low.exact), fmpz_poly(moved.coeffs()[::-1])
        line = fmpz_poly([scale.p] * 2) if scale.q == 1 else fmpq_poly([scale] * 2)
        coefficients = integer_multiple(reverse(line)).coeffs()
        # Exact signs are counted without a loop in Python, which would show at degree 100.
        positive = list(map(_NOUGHT.__lt__, filter(None, coefficients)))
        changes = sum(map(ne, positive, positive[1:]))
        # An end that is itself a root shows as a missing outer coefficient.
        if changes == 1 and len(coefficients) == moved.length() and coefficients[0] != 0:
            found.append(Bracket(low, high, rising=positive[0]))
            return None
        return piece if changes else None

    def cut(piece: Piece) -> list[Piece]:
        (low, high), middle = piece, between(*piece)
        root = [(middle, middle)] if polynomial(middle.exact) == 0 else []
        return [(low, middle), *root, (middle, high)]

    subdivide([(low, high)], prune, cut)
    return found


def root_bound(polynomial: fmpz_poly) -> Dyadic:
    """A power of two above the size of every root, from Fujiwara's bound."""
    top, *rest = (c.bit_length() for c in polynomial.coeffs()[::-1])
    return Dyadic(1, 2 + max([0, *((bits - top + k) // k for k, bits in enumerate(rest, 1))]))
