"""Finding a bracket around each real root of an integer polynomial, and narrowing a bracket.

The sign changes among the coefficients of (1 + t)^n p((high + low·t) / (1 + t)) exceed the number
of roots in (low, high) by an even number (Descartes' rule). So none means no root, and one means
exactly one. In narrowing, Newton's method only proposes points. An end of the bracket moves only to
a point where ball arithmetic shows the sign, so the root never leaves it.
"""

from collections.abc import Callable
from functools import partial
from operator import ne
from typing import NamedTuple

from flint import arb, fmpq_poly, fmpz, fmpz_poly

from analytic.algebra.apart import apart, is_large
from analytic.algebra.balls import MAX_EXTRA_BITS, precision, sign
from analytic.algebra.convert import integer_multiple
from analytic.algebra.dyadic import ZERO, Dyadic, between
from analytic.algebra.subdivide import subdivide
from analytic.errors import Undecided

#: An open interval, or a root if both ends are the same.
Piece = tuple[Dyadic, Dyadic]

_NOUGHT = fmpz(0)
#: Each halving lengthens the coefficients by as many bits as the degree.
_LONG_DEGREE = 1_000
#: The value and the slope of a function at a point, at the working precision.
Residual = Callable[[arb], tuple[arb, arb]]


class Bracket(NamedTuple):
    """An open interval with one root, across which the function changes sign."""

    low: Dyadic
    high: Dyadic
    rising: bool

    def is_narrow(self, bits: int) -> bool:
        low = self.low.ball
        return (self.high.ball - low) * (1 << bits) < low

    def cut(self, point: arb, side: int | None) -> "Bracket":
        """The part that holds the root, given the function's sign at `point`."""
        if not side or not self.holds(point):
            return self
        if (side > 0) == self.rising:
            return Bracket(self.low, Dyadic.of(point), self.rising)
        return Bracket(Dyadic.of(point), self.high, self.rising)

    def holds(self, point: arb) -> bool:
        return self.low.ball < point < self.high.ball


def isolate(square_free: fmpz_poly, low: Dyadic, high: Dyadic) -> list[Bracket | Dyadic]:
    """The roots in the open interval, ascending: a bracket each, or the root itself."""
    changes_on = partial(sign_changes, square_free)
    return apart(
        lambda: by_descartes(changes_on, lambda at: square_free(at.exact) == 0, low, high),
        is_large(square_free) or square_free.degree() > _LONG_DEGREE,
    )


def sign_changes(polynomial: fmpz_poly, low: Dyadic, high: Dyadic) -> tuple[int, bool | None]:
    """Descartes' count, and whether the polynomial is positive at `high`. That is None if an end
    is a root."""
    moved = polynomial if low == ZERO else fmpq_poly(polynomial)(fmpq_poly([low.exact, 1])).numer()
    scale, reverse = 1 / (high.exact - low.exact), fmpz_poly(moved.coeffs()[::-1])
    line = fmpz_poly([scale.p] * 2) if scale.q == 1 else fmpq_poly([scale] * 2)
    coefficients = integer_multiple(reverse(line)).coeffs()
    # Exact signs are counted without a loop in Python, which would show at degree 100.
    positive = list(map(_NOUGHT.__lt__, filter(None, coefficients)))
    # An end that is itself a root shows as a missing outer coefficient.
    has_signs = len(coefficients) == moved.length() and coefficients[0] != 0
    return sum(map(ne, positive, positive[1:])), positive[0] if has_signs else None


def by_descartes(
    changes_on: Callable[[Dyadic, Dyadic], tuple[int, bool | None]],
    is_root: Callable[[Dyadic], bool],
    low: Dyadic,
    high: Dyadic,
) -> list[Bracket | Dyadic]:
    """The same for coefficients of any kind. `changes_on` answers as `sign_changes` does."""
    found: list[Bracket | Dyadic] = []

    def prune(piece: Piece) -> Piece | None:
        if piece[0] == piece[1]:
            found.append(piece[0])
            return None
        changes, rising = changes_on(*piece)
        if changes == 1 and rising is not None:
            found.append(Bracket(*piece, rising))
            return None
        return piece if changes else None

    def cut(piece: Piece) -> list[Piece]:
        (low, high), middle = piece, between(*piece)
        return [(low, middle), *[(middle, middle)] * is_root(middle), (middle, high)]

    subdivide([(low, high)], prune, cut)
    return found


def root_bound(polynomial: fmpz_poly) -> Dyadic:
    """A power of two above the size of every root, from Fujiwara's bound."""
    top, *rest = (c.bit_length() for c in polynomial.coeffs()[::-1])
    return Dyadic(1, 2 + max([0, *((bits - top + k) // k for k, bits in enumerate(rest, 1))]))


def refine(residual: Residual, bracket: Bracket, bits: int) -> Bracket:
    """Narrow the bracket until its width is under 2^-bits of its lower end."""
    point = (ZERO if bracket.low == ZERO else between(bracket.low, bracket.high)).ball
    guard, wanted, last_step = 40, 24, arb.pos_inf()
    while True:
        with precision(wanted + guard):
            if bracket.is_narrow(bits):
                return bracket
            value, slope = residual(point)
            bracket = bracket.cut(point, sign(value))
            step = value / slope
            size, proposal = step.abs_upper(), (point - step.mid()).mid()
            settled = size * (1 << wanted) < point
            blurred = sign(value) is None and not settled and not point.is_zero()
            trusted = bracket.holds(proposal) and size < last_step * 0.6
            agreed = _agreement(point, size)
        if blurred:
            guard = _more(guard, bits)
        elif wanted > bits and (settled or (trusted and 2 * agreed > bits + 24)):
            point = proposal
            bracket, clear = _straddle(residual, bracket, point, bits, guard)
            if not clear:
                guard = _more(guard, bits)
            if not bracket.holds(point):
                point = between(bracket.low, bracket.high).ball
        elif trusted or settled:
            point, last_step = proposal, arb.pos_inf() if point.is_zero() else size
            wanted = min(bits + 4, max(wanted + 8, 4 * min(agreed, wanted) + 8))
        else:
            point, last_step = between(bracket.low, bracket.high).ball, arb.pos_inf()


def _agreement(point: arb, step: arb) -> int:
    """About how many leading bits of `point` a step of this size leaves alone."""
    if not step.is_finite() or point.is_zero():
        return 0
    mantissa, exponent = (step / point).mid().man_exp()
    return -int(exponent) - mantissa.bit_length() if mantissa else 1 << 30


def _straddle(
    residual: Residual, bracket: Bracket, point: arb, bits: int, guard: int
) -> tuple[Bracket, bool]:
    """Cut just below and just above `point`, and say whether both signs were clear."""
    clear = True
    with precision(bits + guard):
        margin = point / (4 << bits)
        for probe in ((point - margin).mid(), (point + margin).mid()):
            if bracket.holds(probe):
                side = sign(residual(probe)[0])
                bracket, clear = bracket.cut(probe, side), clear and bool(side)
    return bracket, clear


def _more(guard: int, bits: int) -> int:
    if guard > max(bits, MAX_EXTRA_BITS):
        raise Undecided(f"a root could not be refined at {guard + bits:,} bits of precision.")
    return 3 * guard
