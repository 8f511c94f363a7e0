"""`Real`, the one number type of every result."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import total_ordering
from typing import Any

from flint import arb, arb_poly, ctx, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.apart import factors_of
from analytic.algebra.convert import (
    Polynomial,
    Rational,
    height_bits,
    integer_multiple,
    rational_text,
    to_ball,
    to_fmpq,
    to_fraction,
)
from analytic.algebra.sources import Root, Source
from analytic.errors import LimitError, Undecided
from analytic.inputs import compared_value
from analytic.size_limits import check_digits

#: The highest degree of an equation that is factored for a minimal polynomial.
MAX_FACTORED_DEGREE = 500
_COMPARISON_BITS = (32, 128, 512, 2048)
_MAX_BOUND_EXPONENT = 1 << 32


@total_ordering
@dataclass(frozen=True, eq=False, repr=False)
class Real:
    """A real number: a fraction, or a definition that yields any number of correct digits.

    Comparisons are exact. They raise `Undecided` where two numbers have no affordable equation
    and agree to hundreds of digits.

    >>> Real.of(Fraction(1, 3)).decimal(5)
    '0.33333'
    """

    #: The value, where it is known to be rational.
    rational: Fraction | None = None
    source: Source | None = None
    #: The significant digits that are shown by default.
    digits: int = 30

    @classmethod
    def of(cls, value: Real | Source | Rational) -> Real:
        if isinstance(value, Real):
            return value
        return cls(source=value) if isinstance(value, Source) else cls(Fraction(value))

    def refine(self, digits: int) -> Real:
        """The same number, shown and bounded to `digits` significant digits."""
        return Real(self.rational, self.source, check_digits(digits))

    def ball(self, bits: int) -> arb:
        """An enclosure with relative error under 2^-bits."""
        if self.source is not None:
            return self.source.ball(bits)
        with balls.precision(bits + 4):
            return to_ball(self._fraction)

    @property
    def complement(self) -> Real:
        """One minus this number, with significant digits of its own."""
        if self.source is None:
            return Real(1 - self._fraction, None, self.digits)
        if isinstance(self.source, _Complement):
            return Real(None, self.source.of, self.digits)
        return Real(None, _Complement(self.source), self.digits)

    @property
    def _fraction(self) -> Fraction:
        assert self.rational is not None
        return self.rational

    def decimal(self, digits: int | None = None) -> str:
        """Significant digits, correct to one unit in the last place."""
        digits = self.digits if digits is None else check_digits(digits)
        return balls.decimal(self.ball(balls.bits_for(digits)), digits)

    @property
    def bounds(self) -> tuple[Fraction, Fraction]:
        """Fractions below and above. For a root, its equation has no other root between them."""
        if self.source is None:
            return self._fraction, self._fraction
        bits = balls.bits_for(self.digits)
        if isinstance(self.source, Root):
            self.source.distance(bits)
            ends = [end.ball for end in self.source.bracket[:2]]
            origin, direction = self.source.origin, self.source.direction
        else:
            origin, direction = (1, -1) if self.is_near_one else (0, 1)
            ball = (self.complement if origin else self).ball(bits)
            with balls.precision(bits + 8):
                ends = [ball.lower(), ball.upper()]
        if any(abs(end.man_exp()[1]) > _MAX_BOUND_EXPONENT for end in ends):
            raise LimitError("this number is too small to bound by fractions. Use decimal().")
        low, high = sorted(origin + direction * to_fraction(end.fmpq()) for end in ends)
        return low, high

    @property
    def is_near_one(self) -> bool:
        """Whether it reads best as 1 - complement: it is within 1e-5, or its digits round to 1."""
        return 0 < self.complement.ball(16) < max(1e-5, 0.6 * 10.0 ** -min(self.digits, 6))

    def as_root(self) -> Root | None:
        """An irrational value as the root of an integer polynomial, where that is affordable."""
        return None if self.source is None else self.source.as_root()

    def minimal_polynomial(self) -> tuple[int, ...]:
        """The whole coefficients of the least polynomial with this root, the constant first."""
        if self.source is None:
            return -self._fraction.numerator, self._fraction.denominator
        root = self.as_root()
        if root is None or root.polynomial.degree() > MAX_FACTORED_DEGREE:
            raise LimitError(
                f"{self.decimal(10)} has no equation of degree {MAX_FACTORED_DEGREE} or less that "
                "is small enough to factor. Use its digits or its bounds."
            )
        (factor,) = filter(root.is_root_of, factors_of(root.polynomial))
        coefficients = root.in_number(factor).coeffs()
        return tuple(int(c if coefficients[-1] > 0 else -c) for c in coefficients)

    def sign_of(self, polynomial: Polynomial) -> int:
        """The exact sign of `polynomial` at this number."""
        whole = integer_multiple(polynomial)
        if self.source is None:
            value = whole(to_fmpq(self._fraction))
            return (value > 0) - (value < 0)
        for attempt, bits in enumerate(balls.rising(32, 1 << 24)):
            if side := balls.sign(self.value_of(whole, bits)):
                return side
            if attempt == 1:
                root = self.as_root()
                if root is None:
                    break
                if root.is_root_of(root.polynomial.gcd(root.in_distance(whole))):
                    return 0
        raise Undecided(f"the sign of a polynomial at {self.decimal(10)} could not be settled.")

    def value_of(self, polynomial: fmpz_poly, bits: int) -> arb:
        """An enclosure of `polynomial` at this number, which tightens as `bits` grows."""
        with balls.precision(bits):
            if isinstance(self.source, Root):
                return arb_poly(self.source.in_distance(polynomial))(self.source.distance(bits))
            return arb_poly(polynomial)(self.ball(bits))

    def compare(self, other: Real | Rational) -> int:
        """-1, 0 or 1 as this number is below, equal to or above `other`."""
        other = Real.of(other)
        if self.source is None and other.source is None:
            return (self._fraction > other._fraction) - (self._fraction < other._fraction)
        if self.source is other.source or (
            isinstance(self.source, Root) and self.source.coincides(other.source)
        ):
            return 0
        for bits in self._comparison_bits(other):
            if side := self._side(other, bits):
                return side
            if self.ball(bits) == other.ball(bits):  # Only exact balls are equal.
                return 0
            if side := self._side_of_bracket(other) or -other._side_of_bracket(self):
                return side
            if bits == _COMPARISON_BITS[1] and (equal := self._equals(other)) is not None:
                if equal:
                    return 0
                return next(s for b in balls.rising(bits, 1 << 40) if (s := self._side(other, b)))
        raise Undecided(f"two numbers near {self.decimal(10)} could not be told apart.")

    def _comparison_bits(self, other: Real) -> Iterator[int]:
        yield from _COMPARISON_BITS
        if close := max(own.source.close_bits for own in (self, other) if own.source):
            yield _COMPARISON_BITS[-1] + close

    def _side(self, other: Real, bits: int) -> int | None:
        with balls.precision(bits + 8):
            return balls.sign(self.ball(bits) - other.ball(bits)) or balls.sign(
                other.complement.ball(bits) - self.complement.ball(bits)
            )

    def _side_of_bracket(self, other: Real) -> int:
        """The side of a fraction that a root is on, if its open bracket shows that, and else 0."""
        root = self.source
        if not isinstance(root, Root) or other.rational is None:
            return 0
        with balls.precision(_COMPARISON_BITS[-1]):
            distance = to_ball((other.rational - root.origin) * root.direction)
        low, high, _ = root.bracket
        return root.direction * ((distance <= low.ball) - (distance >= high.ball))

    def _equals(self, other: Real) -> bool | None:
        """Equality by algebra, or None without an equation."""
        if self.source is None:
            return other._equals(self)
        root = self.as_root()
        if root is None or (other.source is not None and other.as_root() is None):
            return None
        if other.sign_of(root.in_number(root.polynomial)):
            return False
        # `other` solves this number's equation, which has one root in the bracket.
        low, high = (root.origin + root.direction * end.exact for end in root.bracket[:2])
        return other.sign_of(fmpz_poly([-low.p, low.q])) != other.sign_of(
            fmpz_poly([-high.p, high.q])
        )

    def __eq__(self, other: object) -> bool:
        comparable = _comparable(other)
        return NotImplemented if comparable is None else self.compare(comparable) == 0

    def __lt__(self, other: object) -> bool:
        comparable = _comparable(other)
        return NotImplemented if comparable is None else self.compare(comparable) < 0

    def __hash__(self) -> int:
        return hash(self.decimal(12) if self.source is not None else self.rational)

    def __bool__(self) -> bool:
        return self != 0

    def __float__(self) -> float:
        return float(self.ball(64))

    def to_mpmath(self, digits: int | None = None) -> Any:
        """An `mpmath.mpf` with these digits, whatever `mp.dps` is."""
        import mpmath

        bits = balls.bits_for(self.digits if digits is None else check_digits(digits))
        mantissa, exponent = self.ball(bits).mid().man_exp()
        return mpmath.mp.make_mpf(mpmath.libmp.from_man_exp(int(mantissa), int(exponent)))

    def _mpmath_(self, bits: int, rounding: str) -> Any:
        return self.to_mpmath(bits * 302 // 1000 + 2)

    def to_sympy(self) -> Any:
        """An exact SymPy number: a fraction, radicals where they are short, else `CRootOf`."""
        import sympy

        coefficients = self.minimal_polynomial()
        if len(coefficients) == 2:
            return sympy.Rational(-coefficients[0], coefficients[1])
        root = self.as_root()
        assert root is not None
        index = root.roots_below(fmpz_poly(list(coefficients)))
        if len(coefficients) == 3:
            c, b, a = map(sympy.Integer, coefficients)
            return (-b + (2 * index - 1) * sympy.sqrt(b * b - 4 * a * c)) / (2 * a)
        return sympy.CRootOf(sympy.Poly(coefficients[::-1], sympy.Symbol("x")), index)

    def text(self, digits: int | None = None) -> str:
        """A short fraction, or digits. A share next to 1 reads `1 - 3.2e-478`."""
        if self.source is None and height_bits(self._fraction) <= 40:
            return rational_text(self._fraction)
        if (self if digits is None else self.refine(digits)).is_near_one:
            return f"1 - {self.complement.decimal(digits)}"
        return self.decimal(digits)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"Real({self.text()})"

    def _repr_latex_(self) -> str:
        return f"${number_latex(self.text())}$"

    def __format__(self, spec: str) -> str:
        """A float's formats, with certified digits where a float has too few."""
        if spec[-1:] not in tuple("eEfFgG%"):
            return format(str(self), spec)
        rough, asked = float(self), re.search(r"\.(\d+)", spec)
        places, size = int(asked[1]) if asked else 6, self.ball(16).abs_upper()
        digits = (
            places
            + 3
            + (math.ceil(float(size.log_base(10))) if size > 1 and spec[-1] in "fF%" else 0)
        )
        if size.is_zero() or (digits <= 15 and 1e-300 < size < 1e300):
            return format(rough, spec)
        try:
            return format(Decimal(self.decimal(digits + 5)), spec)
        except InvalidOperation:  # The exponent is too long even for a Decimal.
            return format(rough, spec) if spec[-1] in "fF%" else self.decimal(places + 1)


@dataclass(frozen=True)
class _Complement(Source):
    of: Source

    def ball(self, bits: int) -> arb:
        return self.of.complement(bits)

    def complement(self, bits: int) -> arb:
        return self.of.ball(bits)

    def as_root(self) -> Root | None:
        root = self.of.as_root()
        return root and replace(root, origin=1 - root.origin, direction=-root.direction)


def working_ball(number: Real | Rational) -> arb:
    """A ball around either kind of number, at the working precision."""
    return number.ball(ctx.prec) if isinstance(number, Real) else to_ball(number)


def number_latex(text: str) -> str:
    r"""A number as `Real.text` or `repr` writes it, for math mode.

    >>> print(number_latex("1 - 3.2e-478"))
    1 - 3.2 \times 10^{-478}
    """
    text = text.replace("inf", r"\infty").replace("nan", r"\text{undefined}")
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", text)


def _comparable(other: object) -> Real | Rational | None:
    return other if isinstance(other, Real | Fraction | int) else compared_value(other)
