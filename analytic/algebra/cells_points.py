"""Points with algebraic coordinates, and the exact signs of polynomials at them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import count

from flint import arb, fmpq, fmpq_mpoly, fmpq_poly

from analytic.algebra import balls
from analytic.algebra.convert import in_one_variable, to_fmpq
from analytic.algebra.field_roots import sign_at
from analytic.algebra.fields import Element, Field, FieldPolynomial
from analytic.algebra.polynomials import coefficients, from_rows, on_balls, variables
from analytic.algebra.real import Real
from analytic.algebra.roots import real_roots, single_out

_BALL_BITS = (128, 1024)


@dataclass(frozen=True, eq=False)
class Point:
    """A point gives values to some variables of a ring, and grows by one variable at a time.

    A sign at the point is sought with balls first, and exactly in a number field where they fail.
    `curves` are polynomials that may vanish here, which keep that field small. `parent` is the
    point without its last coordinate, and a point that has none is rational.
    """

    values: Mapping[int, Real] = field(default_factory=dict)
    parent: Point | None = None
    curves: Sequence[fmpq_mpoly] = ()

    def extended(self, variable: int, value: Real, curves: Sequence[fmpq_mpoly] = ()) -> Point:
        return Point({**self.values, variable: value}, self, curves)

    @cached_property
    def _known(self) -> dict[int, fmpq]:
        return {i: to_fmpq(v.rational) for i, v in self.values.items() if v.rational is not None}

    @property
    def is_rational(self) -> bool:
        return len(self._known) == len(self.values)

    def reduced(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """With the rational coordinates put in."""
        known = {i: self._known[i] for i in variables(polynomial) if i in self._known}
        return polynomial.subs(known) if known else polynomial  # type: ignore[arg-type]

    def ball(self, polynomial: fmpq_mpoly, bits: int) -> arb:
        """An enclosure that tightens as `bits` grows."""
        with balls.precision(bits):
            at = {index: self.values[index].ball(bits) for index in variables(polynomial)}
            return on_balls(polynomial, at)

    def sign(self, polynomial: fmpq_mpoly) -> int:
        polynomial = self.reduced(polynomial)
        used = variables(polynomial)
        if len(used) < 2:
            value = self.values[used[0]] if used else Real.of(0)
            return value.sign_of(in_one_variable(polynomial))
        for bits in _BALL_BITS:
            if side := balls.sign(self.ball(polynomial, bits)):
                return side
        return self.field.sign(self.element(polynomial))

    def fibre(self, polynomial: fmpq_mpoly, variable: int) -> FieldPolynomial:
        """A polynomial in the coordinates and one more variable, as one in that variable."""
        rows = coefficients(self.reduced(polynomial), variable)
        return self.field.polynomial(map(self.element, rows))

    def element(self, polynomial: fmpq_mpoly) -> Element:
        """The value in `field`."""
        field, elements = self._presentation
        if polynomial.is_constant():
            return in_one_variable(polynomial)
        variable, value = variables(polynomial)[0], fmpq_poly()
        for coefficient in reversed(coefficients(polynomial, variable)):
            value = value * elements[variable] + self.element(coefficient)
        return field.reduce(value)

    @property
    def field(self) -> Field:
        """A field that holds every coordinate."""
        return self._presentation[0]

    @cached_property
    def _presentation(self) -> tuple[Field, dict[int, Element]]:
        if self.parent is None:
            return Field(Real.of(0)), {i: fmpq_poly([v]) for i, v in self._known.items()}
        below, elements = self.parent._presentation
        variable, value = list(self.values.items())[-1]
        if value.rational is not None:
            return below, {**elements, variable: fmpq_poly([to_fmpq(value.rational)])}
        if below.generator.rational is not None:
            return Field(value), {**elements, variable: fmpq_poly([0, 1])}
        equation = below.polynomial([])
        for curve in sorted(self.curves, key=lambda curve: curve.degrees()[variable]):
            fibre = self.parent.fibre(curve, variable)
            if equation.degree() != 1 and not fibre.is_zero() and not sign_at(fibre, value):
                equation = fibre if equation.is_zero() else equation.gcd(fibre)
        if equation.is_zero():
            equation = below.polynomial(value.minimal_polynomial())
        (equation,) = (f for f, _ in equation.square_free_parts() if not sign_at(f, value))
        field, generator, new = _adjoin(value, equation)
        return field, {i: field.reduce(e(generator)) for i, e in elements.items()} | {variable: new}


def _adjoin(value: Real, equation: FieldPolynomial) -> tuple[Field, Element, Element]:
    """A field that holds α, which generates the equation's field, and `value`, which solves it.

    All but finitely many of value + shift·α generate such a field. In it, α is the common root of
    its own modulus and of equation(generator - shift·z).
    """
    below = equation.field
    if equation.degree() == 1:
        return below, fmpq_poly([0, 1]), -equation.monic().coefficients[0]
    modulus, lifted = from_rows([below.modulus]), from_rows(equation.coefficients)
    generator, z = modulus.context().gens()
    for shift in count():
        moved = lifted.compose(generator - shift * z, z)
        norm = in_one_variable(moved.resultant(modulus, "z")).numer()
        if norm.is_zero():
            continue
        roots = [root for root, _ in real_roots(norm)]
        field = Field(single_out(roots, partial(_shifted, value, shift, below.generator)))
        common = field.specialise(modulus, 1, 0).gcd(field.specialise(moved, 1, 0))
        if common.degree() == 1:
            old = -common.coefficients[0]
            return field, old, field.reduce(fmpq_poly([0, 1]) - shift * old)
    raise AssertionError


def _shifted(value: Real, shift: int, by: Real, bits: int) -> tuple[arb, arb]:
    """Balls around value + shift·by, and around one minus that."""
    with balls.precision(bits + 32):
        ball = value.ball(bits) + shift * by.ball(bits)
        return ball, 1 - ball
