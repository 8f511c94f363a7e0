"""The real roots of a polynomial over Q(α), and exact signs and values at them.

Q(α) is the set of numbers that arithmetic can make from fractions and one algebraic number α.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from flint import arb

from analytic.algebra import balls
from analytic.algebra.apart import eliminated, factors_of
from analytic.algebra.bernstein import bernstein_signs, most_changes
from analytic.algebra.brackets import Bracket, by_descartes
from analytic.algebra.convert import FieldsOnly, Rational, in_one_variable, to_fmpq, to_fraction
from analytic.algebra.dyadic import HALF, ZERO, Dyadic
from analytic.algebra.fields import FieldPolynomial
from analytic.algebra.polynomials import from_rows
from analytic.algebra.real import Real
from analytic.algebra.roots import pieces_of_line, real_roots, root_equal_to
from analytic.algebra.sources import Computed, Root, Source
from analytic.errors import Undecided

#: The highest degree of a norm that is computed to give a root an integer equation.
_MAX_NORM_DEGREE = 500
_MAX_EXTRA_BITS = 1 << 24


def field_roots(
    polynomial: FieldPolynomial, low: Rational | None = None, high: Rational | None = None
) -> list[tuple[Real, int]]:
    """Every real root in [low, high] with its multiplicity, ascending. None is unbounded.

    A rational root is always known to be rational.
    """
    if polynomial.is_zero():
        raise ValueError("every number is a root of the zero polynomial")
    roots = [
        (root, times)
        for part, times in polynomial.square_free_parts()
        for root in _simple_roots(part, low, high)
    ]
    return sorted(roots, key=lambda pair: pair[0])


def sign_at(polynomial: FieldPolynomial, point: Real) -> int:
    """The exact sign at an algebraic point. It is quickest at a root from the same field."""
    field = polynomial.field
    if point.rational is not None:
        return field.sign(polynomial(point.rational))
    for attempt, bits in enumerate(balls.rising(32, _MAX_EXTRA_BITS)):
        if (side := balls.sign(value_at(polynomial, point, bits))) is not None:
            return side
        if attempt == 1 and _vanishes(polynomial, point):
            return 0
    raise Undecided(f"the sign of a polynomial at {point.decimal(10)} could not be settled.")


def value_at(polynomial: FieldPolynomial, point: Real, bits: int) -> arb:
    """An enclosure that tightens as `bits` grows."""
    with balls.precision(bits):
        return polynomial.enclosure(bits)(point.ball(bits))


def ratio_at(top: FieldPolynomial, bottom: FieldPolynomial, point: Real) -> Real:
    """top / bottom at a point where `bottom` is not zero. 0, 1 and -1 are always recognised."""
    for value in (0, 1, -1):
        if sign_at(top - bottom * value, point) == 0:
            return Real.of(value)
    ratio = _Ratio(top, bottom, point)
    ball = ratio.ball(128)
    if 1e-9 < abs(ball) < 1e9:
        guess = to_fraction(ball.mid().fmpq()).limit_denominator(1 << 32)
        if not sign_at(top - bottom * to_fmpq(guess), point):
            return Real(guess)
    return Real(source=ratio)


def _simple_roots(
    part: FieldPolynomial, low: Rational | None, high: Rational | None
) -> Iterator[Real]:
    rational = part.rational_factor()
    if rational.degree() > 0:
        for factor in factors_of(rational):
            yield from (root for root, _ in real_roots(factor, low, high))
        part //= part.field.polynomial(rational.coeffs())
    if part.degree() < 1:
        return
    for origin, direction, inside in pieces_of_line(low, high):
        local = part.shifted(origin, direction)
        limit = HALF if inside else _root_bound(local)
        for bracket in by_descartes(partial(_changes_on, local), lambda _: False, ZERO, limit):
            assert isinstance(bracket, Bracket)
            root = Real(source=_FieldRoot(part, Root(local, bracket, origin, direction)))
            if (low is None or root > low) and (high is None or root < high):
                yield root


def _root_bound(polynomial: FieldPolynomial) -> Dyadic:
    """A power of two above Cauchy's bound."""
    *lower, leading = polynomial.enclosure(32).coeffs()
    with balls.precision(32):
        bound = sum((abs(c / leading) for c in lower), arb(1)).upper()
    return Dyadic(1, Dyadic.of(bound).magnitude)


def _changes_on(polynomial: FieldPolynomial, low: Dyadic, high: Dyadic) -> tuple[int, bool]:
    """Descartes' rule on balls, for a square-free polynomial with no rational root."""
    least = 2 * polynomial.degree() + 2 * max(low.mantissa, high.mantissa).bit_length()
    for bits in balls.rising(least + 32, _MAX_EXTRA_BITS):
        with balls.precision(bits):
            signs = bernstein_signs(polynomial.enclosure(bits), low.ball, high.ball)
        changes = most_changes(signs)
        if signs[0] and signs[-1] and changes == most_changes(filter(None, signs)):
            return changes, signs[-1] > 0
    raise Undecided("two roots of a polynomial could not be told apart.")


def _vanishes(polynomial: FieldPolynomial, point: Real) -> bool:
    """A divisor of the point's square-free equation vanishes there if it changes sign around it."""
    field, source = polynomial.field, point.source
    if isinstance(source, _FieldRoot) and source.polynomial.field.generator is field.generator:
        root, equation = source.root, source.polynomial
    elif (whole := point.as_root()) is not None:
        root, equation = whole, field.polynomial(whole.in_number(whole.polynomial).coeffs())
    else:
        raise Undecided(f"{point.decimal(10)} has no equation that is small enough to work with.")
    common = equation.common_divisor(polynomial)
    ends = (root.origin + root.direction * to_fraction(end.exact) for end in root.bracket[:2])
    return len({field.sign(common(end)) for end in ends}) == 2


@dataclass(frozen=True, eq=False)
class _FieldRoot(FieldsOnly, Source):
    """An irrational root of a square-free polynomial."""

    polynomial: FieldPolynomial
    root: Root

    def ball(self, bits: int) -> arb:
        return self.root.ball(bits)

    def complement(self, bits: int) -> arb:
        return self.root.complement(bits)

    def as_root(self) -> Root | None:
        return self._of_norm

    @cached_property
    def _of_norm(self) -> Root | None:
        modulus, coefficients = self.polynomial.field.modulus, self.polynomial.coefficients
        if modulus.degree() * self.polynomial.degree() > _MAX_NORM_DEGREE:
            return None
        norm = eliminated(from_rows(coefficients), from_rows([modulus]), 1)
        whole = in_one_variable(norm).numer()
        return root_equal_to(self, whole).as_root()


@dataclass(frozen=True, eq=False)
class _Ratio(Computed):
    """A value that is none of 0, 1 and -1."""

    top: FieldPolynomial
    bottom: FieldPolynomial
    point: Real

    extra_bits = _MAX_EXTRA_BITS

    def compute(self, complement: bool, working: int) -> arb:
        top, bottom = (value_at(p, self.point, working) for p in (self.top, self.bottom))
        return 1 - top / bottom if complement else top / bottom
