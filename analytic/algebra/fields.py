"""Exact arithmetic in Q(α) for a real algebraic α, and polynomials over it.

An element is an `fmpq_poly` in α. It need not be reduced: reducing by a minimal polynomial that is
not monic lengthens the coefficients, so it is put off for as long as possible.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import zip_longest
from typing import Any

from flint import arb, arb_poly, ctx, fmpq, fmpq_mpoly, fmpq_poly, fmpz, fmpz_poly, nmod_poly

from analytic.algebra import balls
from analytic.algebra.convert import FieldsOnly, Rational, to_fmpq, to_polynomial
from analytic.algebra.polynomials import coefficients_in
from analytic.algebra.real import Real
from analytic.algebra.sources import Function

Element = fmpq_poly

#: Up to this degree of α, Euclid's algorithm in the field beats pseudo-remainders in Z[α].
_SMALL_DEGREE = 4
_RESIDUE_FIELDS = 2


@dataclass(frozen=True, eq=False)
class Field(FieldsOnly):
    """Q(generator). The generator may be rational."""

    generator: Real

    @cached_property
    def modulus(self) -> fmpq_poly:
        return to_polynomial(self.generator.minimal_polynomial())

    def reduce(self, element: Element) -> Element:
        return element % self.modulus

    def is_zero(self, element: Element) -> bool:
        if element.degree() < self.modulus.degree():
            return element.is_zero()
        prime, root = self.residues[0]
        return not _residue(element.numer(), prime, root) and self.reduce(element).is_zero()

    def sign(self, element: Element) -> int:
        return 1 if (ball := self.ball(element, 2)) > 0 else -1 if ball < 0 else 0

    def inverse(self, element: Element) -> Element:
        if self.is_zero(element):
            raise ZeroDivisionError("zero has no inverse")
        inverse: Element = element.xgcd(self.modulus)[1]
        return inverse

    def ball(self, element: Element, bits: int) -> arb:
        """An enclosure with relative error under 2^-bits. That of zero is exact."""
        if self.is_zero(element):
            return arb(0)
        top, bottom = element.numer(), element.denom()
        return balls.accurately(lambda b: self.generator.value_of(top, b) / bottom, bits, 1 << 26)

    def polynomial(self, coefficients: Iterable[Any]) -> FieldPolynomial:
        """From elements or FLINT numbers, the constant first."""
        elements = [c if isinstance(c, fmpq_poly) else fmpq_poly([c]) for c in coefficients]
        while elements and self.is_zero(elements[-1]):
            elements.pop()
        return FieldPolynomial(self, tuple(elements))

    def specialise(
        self, polynomial: fmpq_mpoly, variable: int = 0, parameter: int = 1
    ) -> FieldPolynomial:
        """A polynomial in the symbol number `variable`, with α for the number `parameter`.

        No other symbol may occur.
        """
        return self.polynomial(coefficients_in(polynomial, variable, parameter))

    @cached_property
    def residues(self) -> list[tuple[int, int]]:
        """Primes, each with a simple root of the modulus. α -> root then maps a discrete valuation
        ring of the field onto the integers modulo the prime."""
        found: list[tuple[int, int]] = []
        whole, prime = self.modulus.numer(), (1 << 30) + 1
        while len(found) < _RESIDUE_FIELDS:
            prime += 2
            if fmpz(prime).is_prime() and whole.leading_coefficient() % prime:
                roots = nmod_poly(whole, prime).roots()
                found += [(prime, int(root)) for root, times in roots if times == 1][:1]
        return found


@dataclass(frozen=True, eq=False)
class FieldPolynomial(FieldsOnly, Function):
    """Made by a `Field`. The constant comes first, and the last coefficient is not zero."""

    field: Field
    coefficients: tuple[Element, ...]

    def degree(self) -> int:
        """-1 for the zero polynomial."""
        return len(self.coefficients) - 1

    def is_zero(self) -> bool:
        return not self.coefficients

    def __add__(self, other: FieldPolynomial) -> FieldPolynomial:
        pairs = zip_longest(self.coefficients, other.coefficients, fillvalue=fmpq_poly())
        return self.field.polynomial(a + b for a, b in pairs)

    def __sub__(self, other: FieldPolynomial) -> FieldPolynomial:
        return self + other * -1

    def __mul__(self, scale: fmpq | int) -> FieldPolynomial:
        return self.field.polynomial(c * scale for c in self.coefficients)

    def __divmod__(self, divisor: FieldPolynomial) -> tuple[FieldPolynomial, FieldPolynomial]:
        field, rest, quotient = self.field, list(self.coefficients), []
        *lower, leading = divisor.coefficients
        inverse = field.inverse(leading)
        while len(rest) > len(lower):
            quotient.append(field.reduce(rest.pop() * inverse))
            for k, c in enumerate(lower, len(rest) - len(lower)):
                rest[k] = rest[k] - c * quotient[-1]
        return field.polynomial(quotient[::-1]), field.polynomial(map(field.reduce, rest))

    def __floordiv__(self, divisor: FieldPolynomial) -> FieldPolynomial:
        return divmod(self, divisor)[0]

    def __call__(self, point: Rational) -> Element:
        at = to_fmpq(point)
        return reduce(lambda value, c: value * at + c, self.coefficients[::-1], fmpq_poly())

    def derivative(self) -> FieldPolynomial:
        return FieldPolynomial(
            self.field, tuple(c * k for k, c in enumerate(self.coefficients))[1:]
        )

    def shifted(self, origin: int, direction: int) -> FieldPolynomial:
        """y -> self(origin + direction·y)."""
        values = list(self.coefficients)
        for start in range(self.degree() if origin else 0):
            for k in range(self.degree() - 1, start - 1, -1):
                values[k] = values[k] + values[k + 1] * origin
        return FieldPolynomial(self.field, tuple(c * direction**k for k, c in enumerate(values)))

    def monic(self) -> FieldPolynomial:
        if self.degree() < 1:
            return self.field.polynomial([1] * len(self.coefficients))
        inverse = self.field.inverse(self.coefficients[-1])
        lower = (self.field.reduce(c * inverse) for c in self.coefficients[:-1])
        return self.field.polynomial([*lower, 1])

    def gcd_degree_bound(self, other: FieldPolynomial) -> int:
        """At least the degree of the gcd, and almost always equal to it. It costs little.

        By Gauss's lemma, a common factor keeps its degree in a residue field if `self` does.
        """
        bound = self.degree()
        for prime, root in self.field.residues:
            first, second = self._modulo(prime, root), other._modulo(prime, root)
            if first.degree() == self.degree():
                bound = min(bound, first.gcd(second).degree())
        return bound

    def _modulo(self, prime: int, root: int) -> nmod_poly:
        return nmod_poly([_residue(c, prime, root) for c in self._whole], prime)

    @cached_property
    def _whole(self) -> list[fmpz_poly]:
        scale = reduce(fmpz.lcm, (c.denom() for c in self.coefficients), fmpz(1))
        return [(c * scale).numer() for c in self.coefficients]

    def gcd(self, other: FieldPolynomial) -> FieldPolynomial:
        """The monic greatest common divisor."""
        return self.common_divisor(other).monic()

    def common_divisor(self, other: FieldPolynomial) -> FieldPolynomial:
        """The gcd times a constant, which spares an inverse. It serves the conjugates of α too."""
        first, second = sorted((self, other), key=FieldPolynomial.degree, reverse=True)
        if second.degree() > 0 and first.gcd_degree_bound(second) == 0:
            return self.field.polynomial([1])
        while second.degree() > 0:
            is_monic_line = second.degree() == 1 and second.coefficients[1].is_one()
            if is_monic_line or self.field.modulus.degree() <= _SMALL_DEGREE:
                first, second = second, divmod(first, second)[1].monic()
            else:
                first, second = second, _pseudo_remainder(first, second)
        return first if second.is_zero() else second

    def square_free_parts(self) -> Iterator[tuple[FieldPolynomial, int]]:
        """Coprime square-free factors, each with its multiplicity."""
        zeros = next(k for k, c in enumerate(self.coefficients) if not self.field.is_zero(c))
        if zeros:
            yield self.field.polynomial([0, 1]), zeros
        rest, times = FieldPolynomial(self.field, self.coefficients[zeros:]), 1
        repeated = rest.gcd(rest.derivative())
        distinct = rest // repeated if repeated.degree() else rest
        while repeated.degree() > 0:
            again = distinct.gcd(repeated)
            if again.degree() < distinct.degree():
                yield distinct // again, times
            distinct, repeated, times = again, repeated // again, times + 1
        if distinct.degree() > 0:
            yield distinct, times

    def rational_factor(self) -> fmpq_poly:
        """The greatest divisor with rational coefficients."""
        reduced = [self.field.reduce(c) for c in self.coefficients]
        common = fmpq_poly()
        for power in range(self.field.modulus.degree()):
            if common.degree():
                common = common.gcd(fmpq_poly([c[power] for c in reduced]))
        return common

    def enclosure(self, bits: int) -> arb_poly:
        """Each coefficient with relative error under 2^-bits."""
        have = min((have for have in self._enclosures if have >= bits), default=None)
        if have is None:
            have = max(2 * bits, 256)
            self._enclosures[have] = arb_poly([self.field.ball(c, have) for c in self.coefficients])
        return self._enclosures[have]

    def residual(self, y: arb) -> tuple[arb, arb]:
        """The value and the slope, at the working precision."""
        enclosure = self.enclosure(ctx.prec)
        return enclosure(y), enclosure.derivative()(y)

    @cached_property
    def _enclosures(self) -> dict[int, arb_poly]:
        return {}


def _residue(element: fmpz_poly, prime: int, root: int) -> int:
    return int(nmod_poly(element, prime)(root))


def _pseudo_remainder(first: FieldPolynomial, second: FieldPolynomial) -> FieldPolynomial:
    """The remainder times a constant, in Z[α] and without the content of its coefficients."""
    rest, (*lower, leading) = list(first._whole), second._whole
    while len(rest) > len(lower):
        top = rest.pop()
        rest = [c * leading for c in rest]
        for k, c in enumerate(lower, len(rest) - len(lower)):
            rest[k] = rest[k] - c * top
    while rest and first.field.is_zero(fmpq_poly(rest[-1])):
        rest.pop()
    # The content divides the leading coefficient, and so is not zero in the field.
    content = reduce(fmpz_poly.gcd, rest, fmpz_poly())
    return FieldPolynomial(first.field, tuple(fmpq_poly(c // content) for c in rest))
