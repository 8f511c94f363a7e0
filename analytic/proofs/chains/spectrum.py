"""The second eigenvalue: the greatest in modulus once one eigenvalue 1 is set aside.

The eigenvalues of a chain are those of its classes. A transient class contributes its Perron root,
and a recurrent one of period d has the d-th roots of unity.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, cmp_to_key, reduce
from typing import Any

from flint import acb, acb_mat, arb, ctx, fmpq_mat, fmpq_poly, fmpz_mpoly_ctx, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.apart import apart, factors_of
from analytic.algebra.convert import to_fmpq, to_integers
from analytic.algebra.real import Real
from analytic.algebra.roots import image, real_roots, root_equal_to
from analytic.errors import LimitError
from analytic.proofs.chains.enclosed import Enclosure, check_work, elimination_guard
from analytic.proofs.chains.fundamental_matrix import Rows, guard_bits, restricted
from analytic.proofs.chains.graph import Classes, States
from analytic.proofs.chains.kernels import Kernel, block, denominator_bits
from analytic.proofs.chains.perron import perron

#: Up to this degree and coefficient length, the parts of a complex root get equations of their own.
_EQUATIONS = (12, 400)
#: Bounds on states × denominator bits: where the characteristic polynomial is the quickest route,
#: and where it can be had at all. The second falls as the states grow.
_CHEAP_BITS, _AFFORDABLE_BITS = 4_000, 100_000
MAX_EXACT_STATES = 300
#: The most states of a recurrent class that has neither short fractions nor a monotone order.
MAX_GENERAL_STATES = 101
#: The most states whose eigenvalues are found without a wait.
_QUICK_STATES = 20
#: Past this period no sine or cosine of 2π/period is rational.
_NAMED_PERIODS = 12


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

    def _compare(self, other: Eigenvalue) -> int:
        return self.modulus.compare(other.modulus) or self.real.compare(other.real)

    def __complex__(self) -> complex:
        return complex(float(self.real), float(self.imaginary or 0))

    def __str__(self) -> str:
        return f"{self.real} + {self.imaginary}*i" if self.imaginary else str(self.real)

    def __repr__(self) -> str:
        return f"Eigenvalue({self})"


def _outermost(factors: Iterable[fmpz_poly]) -> list[Eigenvalue]:
    """Some roots of distinct irreducible polynomials, with all of greatest modulus among them."""
    found = []
    with balls.precision(96):
        for spectrum in (_Factor(to_integers(factor)) for factor in factors):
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
class _Factor:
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

    spectrum: _Factor
    #: Each corner coordinate of a box that holds this one of the centred roots, and no other.
    box: tuple[tuple[int, int], ...]

    def compute(self) -> Rows:
        left, right, low, high = (arb(corner) for corner in self.box)
        roots = self.spectrum.centred_roots()
        between = (z for z in roots if not (z.real < left or z.real > right))
        inside = [z for z in between if not (z.imag < low or z.imag > high)]
        if len(inside) != 1:
            return [[arb.nan()]]
        root = self.spectrum.moved_back(inside[0])
        # The roots of an even polynomial are symmetric about the imaginary axis.
        is_even = not any(self.spectrum.coefficients[1::2])
        mirrored = [z for z in roots if z.overlaps(-inside[0].conjugate())]
        is_imaginary = is_even and len(mirrored) == 1 and mirrored[0] is inside[0]
        real = arb(0) if is_imaginary else root.real
        return [[real, 1 - real], [abs(root), 1 - abs(root)], [root.imag]]


def _complex(spectrum: _Factor, centred: acb) -> Eigenvalue:
    with balls.precision(max(96, centred.real.bits(), centred.imag.bits()) * 2 + 128):
        ends = [
            end for part in (centred.real, centred.imag) for end in (part.lower(), part.upper())
        ]
    box = tuple((int(m), int(e)) for m, e in (end.man_exp() for end in ends))
    found = _eigenvalue(_RootParts(spectrum, box), 20)
    polynomial = spectrum.polynomial
    if polynomial.degree() > _EQUATIONS[0] or polynomial.height_bits() > _EQUATIONS[1]:
        return found
    parts = zip(vars(found).values(), _equations(spectrum.coefficients), strict=True)
    return Eigenvalue(*(n if n.source is None else root_equal_to(n.source, p) for n, p in parts))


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


def second_eigenvalue(kernel: Kernel, classes: Classes, period: int, digits: int) -> Eigenvalue:
    if len(classes.recurrent) > 1:
        return Eigenvalue.of(Real.of(1))
    if period > 1:
        return _root_of_unity(period)
    size, exact = len(kernel.support), kernel.exact
    is_cheap = exact is not None and size * denominator_bits(exact) <= _CHEAP_BITS
    if not is_cheap and kernel.direction is not None:
        return _eigenvalue(_OfDual(kernel), digits)
    factors: dict[tuple[int, ...], fmpz_poly] = {}
    candidates, leaking = [], []
    for members in (*classes.recurrent, *classes.transient):
        if exact is not None and _is_affordable(inner := block(exact, members, members)):
            found = factors_of(apart(inner.charpoly, len(members) > _QUICK_STATES).numer())
            factors |= {to_integers(factor): factor for factor in found if factor(1) != 0}
        elif members in classes.transient:
            leaking.append(members)
        elif len(members) > 1:
            candidates.append(_eigenvalue(_OfRecurrent(kernel, members), digits))
    if leaking:
        candidates.append(_eigenvalue(_OfTransient(kernel, tuple(leaking)), digits))
    candidates += _outermost(factors.values()) if factors else []
    return max(candidates, key=cmp_to_key(Eigenvalue._compare))


def _is_affordable(matrix: fmpq_mat) -> bool:
    size, bits = matrix.nrows(), denominator_bits(matrix)
    most = _AFFORDABLE_BITS / max(1, size / 64) ** 1.5
    return size <= 2 or (size <= MAX_EXACT_STATES and size * bits <= most)


def _eigenvalue(table: Enclosure, digits: int) -> Eigenvalue:
    """From the rows [real part, 1 - that], [modulus, 1 - that] and [imaginary part]."""
    real, modulus = (Real.of(table.law(row, digits)[0]) for row in (0, 1))
    is_unknown = table.rows(balls.bits_for(digits))[2][0] < 0
    return Eigenvalue(real, None if is_unknown else Real.of(table.number(2, 0, digits)), modulus)


def _wanted_bits(size: int) -> int:
    """What an iteration can reach at the working precision."""
    return int(ctx.prec) - guard_bits(size) - 24


@dataclass(frozen=True)
class _OfDual(Enclosure):
    """The second eigenvalue of a monotone chain, which is the largest one of its dual."""

    kernel: Kernel

    def guard(self, bits: int) -> int:
        return elimination_guard(len(self.kernel.support), bits)

    def compute(self) -> Rows:
        rates, exits = self.kernel.dual()
        bits = _wanted_bits(len(self.kernel.support))
        radius, gap = perron(rates, exits, bits) if exits else (arb(0), arb(1))
        real = [radius, gap] if self.kernel.direction == 1 else [-radius, 1 + radius]
        return [real, [radius, gap], [arb(0)]]


@dataclass(frozen=True)
class _OfTransient(Enclosure):
    """The largest eigenvalue of some transient classes."""

    kernel: Kernel
    classes: tuple[States, ...]

    def guard(self, bits: int) -> int:
        return elimination_guard(max(map(len, self.classes)), bits)

    def compute(self) -> Rows:
        rows, bits = self.kernel.balls(), _wanted_bits(max(map(len, self.classes)))
        found = [perron(*restricted(rows, members), bits) for members in self.classes]
        radii, gaps = zip(*found, strict=True)
        pair = [reduce(arb.max, radii), reduce(arb.min, gaps)]
        return [pair, pair, [arb(0)]]


@dataclass(frozen=True)
class _OfRecurrent(Enclosure):
    """The second eigenvalue of any recurrent class, from a ball around every eigenvalue."""

    kernel: Kernel
    members: States

    def guard(self, bits: int) -> int:
        size = len(self.members)
        if size > MAX_GENERAL_STATES:
            raise LimitError(
                f"the second eigenvalue of {size:,} recurrent states needs short fractions and at "
                f"most {MAX_EXACT_STATES} states, or a monotone map. Otherwise use at most "
                f"{MAX_GENERAL_STATES} states."
            )
        check_work(200 * size**3, bits, f"the spectrum of {size} states", "Use fewer digits.")
        return 2 * size

    def compute(self) -> Rows:
        rates, _ = restricted(self.kernel.balls(), self.members)
        values = apart(lambda: _all_eigenvalues(acb_mat(rates)), len(self.members) > _QUICK_STATES)
        others = [value for value in values if not value.contains(1)]
        if len(others) != len(values) - 1 or not all(map(acb.is_finite, others)):
            return [[arb.nan()]]
        floor = max(abs(value).lower() for value in others)
        top = [value for value in others if not (abs(value) < floor or value.imag < 0)]
        value = reduce(acb.union, top)
        if value.imag > 0:
            imaginary = value.imag
        else:
            # An eigenvalue that is alone with its own mirror image is real.
            is_real = sum(other.overlaps(value.conjugate()) for other in values) == 1
            imaginary = arb(0 if is_real and len(top) == 1 else -1)
            if not balls.is_accurate(value.real + value.imag, value.real.rel_accuracy_bits() - 8):
                return [[arb.nan()]]
        return [[value.real, 1 - value.real], [abs(value), 1 - abs(value)], [imaginary]]


def _all_eigenvalues(matrix: acb_mat) -> list[acb]:
    """One ball for each eigenvalue, repeated ones included, on which FLINT's own method fails.

    In a basis of approximate eigenvectors the Gershgorin discs are tiny. A connected group of k
    discs holds k eigenvalues, so each is within 2k radii of a centre of its own.
    """
    size = matrix.nrows()
    basis = matrix.eig(right=True, algorithm="approx")[1].mid()
    rows = basis.solve(matrix * basis, nonstop=True).tolist()
    centres = [row[i].mid() for i, row in enumerate(rows)]
    radii = (
        sum((abs(entry - centres[i] if i == j else entry) for j, entry in enumerate(row)), arb(0))
        for i, row in enumerate(rows)
    )
    blur = 2 * size * sum(radii, arb(0)) * arb(0, 1)
    return [centre + acb(blur, blur) for centre in centres]


@dataclass(frozen=True)
class _Turn(Enclosure):
    """The sine of 2π·fraction."""

    numerator: int
    denominator: int

    def compute(self) -> Rows:
        return [[(arb(2 * self.numerator) / self.denominator).sin_pi()]]


def _root_of_unity(period: int) -> Eigenvalue:
    """exp(2πi/period). Its cosine and its sine are both cosines of multiples of π/(2·period)."""

    def sine(numerator: int) -> Real:
        if numerator % (2 * period) == 0:
            return Real.of(0)
        if numerator % period == 0:
            return Real.of(1 if numerator % (4 * period) == period else -1)
        number = Real.of(_Turn(numerator, 4 * period).number(0, 0, 20))
        if number.source is None or period > _NAMED_PERIODS:
            return number
        return root_equal_to(number.source, fmpz_poly.chebyshev_u(2 * period - 1))

    return Eigenvalue(sine(period - 4), sine(4), Real.of(1))
