"""The roots of greatest modulus of a characteristic polynomial, as exact numbers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import acb, arb, fmpq_poly, fmpz_mpoly_ctx, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.apart import apart
from analytic.algebra.convert import to_fmpq, to_integers
from analytic.algebra.real import Real
from analytic.algebra.roots import image, real_roots, root_equal_to
from analytic.proofs.chains.enclosed import Enclosure
from analytic.proofs.chains.fundamental_matrix import Rows

#: Up to this degree and coefficient length, the parts of a complex root get equations of their own.
_EQUATIONS = (12, 400)


@dataclass(frozen=True)
class Eigenvalue:
    """real + i·imaginary. Of two conjugates it is the one above the axis."""

    real: Real
    #: None for a cluster of eigenvalues whose imaginary parts are too small to show in the digits
    #: of `real`, but were not proved to be 0.
    imaginary: Real | None
    modulus: Real

    @classmethod
    def of(cls, value: Real) -> Eigenvalue:
        modulus = value if value >= 0 else image(value, fmpz_poly([0, -1]))
        return cls(value, Real.of(0), modulus)

    def refine(self, digits: int) -> Eigenvalue:
        imaginary = None if self.imaginary is None else self.imaginary.refine(digits)
        return Eigenvalue(self.real.refine(digits), imaginary, self.modulus.refine(digits))

    def __complex__(self) -> complex:
        return complex(float(self.real), float(self.imaginary or 0))

    def __str__(self) -> str:
        return f"{self.real} + {self.imaginary}*i" if self.imaginary else str(self.real)

    def __repr__(self) -> str:
        return f"Eigenvalue({self})"


def dominant(candidates: Iterable[Eigenvalue]) -> Eigenvalue:
    """The one of greatest modulus, and among several the one of greatest real part."""
    best, *others = candidates
    for other in others:
        if (other.modulus.compare(best.modulus) or other.real.compare(best.real)) > 0:
            best = other
    return best


def outermost(factors: Iterable[fmpz_poly]) -> list[Eigenvalue]:
    """Some roots of distinct irreducible polynomials, with all of greatest modulus among them."""
    found = []
    with balls.precision(96):
        for spectrum in (_Spectrum(to_integers(factor)) for factor in factors):
            found += [(spectrum, z, abs(spectrum.moved_back(z))) for z in spectrum.centred_roots()]
        floor = max(size.lower() for *_, size in found)
        near = [(spectrum, z) for spectrum, z, size in found if not size < floor]
    # FLINT gives a real root an imaginary part of exactly 0, and any other one a sign.
    values = [_complex(spectrum, z) for spectrum, z in near if z.imag > 0]
    for spectrum in dict.fromkeys(spectrum for spectrum, z in near if z.imag.is_zero()):
        roots = [root for root, _ in real_roots(spectrum.polynomial)]
        values += map(Eigenvalue.of, roots[:1] + roots[1:][-1:])
    return values


@dataclass(frozen=True)
class _Spectrum:
    """An irreducible polynomial. Its roots are found many times faster about their own mean."""

    coefficients: tuple[int, ...]

    @property
    def polynomial(self) -> fmpz_poly:
        return fmpz_poly(list(self.coefficients))

    @cached_property
    def _frame(self) -> tuple[Fraction, Fraction]:
        """A centre near the roots' mean, and a unit near their spread."""
        *_, third, second, first = (0, *self.coefficients)
        degree = len(self.coefficients) - 1
        mean = Fraction(-second, first * degree)
        variance = abs(Fraction(second**2 - 2 * third * first, first**2 * degree) - mean**2)
        halvings = (variance.denominator.bit_length() - variance.numerator.bit_length()) // 2
        unit = Fraction(1, 2 ** max(0, halvings))
        return round(mean / unit * 16) * unit / 16, unit

    def centred_roots(self) -> list[acb]:
        centred = fmpq_poly(self.polynomial)(fmpq_poly(list(map(to_fmpq, self._frame))))
        found: Any = apart(centred.numer().complex_roots, centred.degree() > 30)
        return [root for root, _ in found]

    def moved_back(self, root: acb) -> acb:
        centre, unit = map(to_fmpq, self._frame)
        return root * arb(unit) + arb(centre)


@dataclass(frozen=True)
class _RootParts(Enclosure):
    """The real part and the modulus, each with its complement, and the imaginary part."""

    spectrum: _Spectrum
    #: Each corner coordinate of a box that holds this one of the centred roots, and no other.
    box: tuple[tuple[int, int], ...]

    def guard(self, bits: int) -> int:
        return 0

    def compute(self) -> Rows:
        left, right, low, high = (arb(corner) for corner in self.box)
        roots = self.spectrum.centred_roots()
        inside = [
            z
            for z in roots
            if not (z.real < left or z.real > right or z.imag < low or z.imag > high)
        ]
        if len(inside) != 1:
            return [[arb.nan()]]
        root = self.spectrum.moved_back(inside[0])
        # The roots of an even polynomial are symmetric about the imaginary axis.
        is_even = not any(self.spectrum.coefficients[1::2])
        mirrored = [z for z in roots if z.overlaps(-inside[0].conjugate())]
        is_imaginary = is_even and len(mirrored) == 1 and mirrored[0] is inside[0]
        real = arb(0) if is_imaginary else root.real
        return [[real, 1 - real], [abs(root), 1 - abs(root)], [root.imag]]


def _complex(spectrum: _Spectrum, centred: acb) -> Eigenvalue:
    with balls.precision(max(96, centred.real.bits(), centred.imag.bits()) * 2 + 128):
        ends = [
            end for part in (centred.real, centred.imag) for end in (part.lower(), part.upper())
        ]
    parts = _RootParts(
        spectrum, tuple((int(m), int(e)) for m, e in (end.man_exp() for end in ends))
    )
    real, modulus = (Real.of(parts.law(row, 20)[0]) for row in (0, 1))
    numbers = [real, Real.of(parts.number(2, 0, 20)), modulus]
    polynomial = spectrum.polynomial
    if polynomial.degree() <= _EQUATIONS[0] and polynomial.height_bits() <= _EQUATIONS[1]:
        numbers = [
            number if number.source is None else root_equal_to(number.source, equation)
            for number, equation in zip(numbers, _equations(spectrum.coefficients), strict=True)
        ]
    return Eigenvalue(*numbers)


def _equations(coefficients: tuple[int, ...]) -> list[fmpz_poly]:
    """Polynomials that vanish at Re z, Im z and |z|, since the conjugate is a root as well."""
    z, t = fmpz_mpoly_ctx.get(("z", "t")).gens()
    degree = len(coefficients) - 1

    def eliminated(top: object, bottom: object) -> fmpz_poly:
        own, other = (
            sum((c * a**k * b ** (degree - k) for k, c in enumerate(coefficients)), 0 * z)  # type: ignore[operator]
            for a, b in ((z, 1), (top, bottom))
        )
        norm = own.resultant(other, "z")
        return fmpz_poly([norm[0, power] for power in range(norm.degrees()[1] + 1)])

    # The halved differences of two roots are symmetric about 0, and i·Im z is one of them.
    differences = eliminated(z - 2 * t, 1).right_shift(degree).coeffs()
    turned = fmpz_poly([c * (-1) ** (power // 2) for power, c in enumerate(differences)])
    return [eliminated(2 * t - z, 1), turned, eliminated(t * t, z)]
