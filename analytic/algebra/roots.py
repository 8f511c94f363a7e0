"""The real roots of a polynomial, and the values of rational functions at them, as `Real`s."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import arb, arb_poly, fmpq, fmpq_poly, fmpz, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.apart import apart, is_large
from analytic.algebra.brackets import Bracket, isolate, root_bound, sign_changes
from analytic.algebra.convert import (
    FieldsOnly,
    Polynomial,
    Rational,
    in_one_variable,
    integer_multiple,
    to_fmpq,
    to_fraction,
)
from analytic.algebra.dyadic import HALF, ONE, ZERO, Dyadic
from analytic.algebra.polynomials import from_rows
from analytic.algebra.real import Real
from analytic.algebra.sources import Coefficients, Computed, Root, Source

#: Up to this degree × coefficient bits, factoring finds every rational root at little cost.
_FACTORED_SIZE = 4_000
_QUICK_IMAGE_DEGREE, _MAX_IMAGE_DEGREE = 20, 120
_GUESSED_BITS = 192


def real_roots(
    polynomial: Polynomial, low: Rational | None = None, high: Rational | None = None
) -> list[tuple[Real, int]]:
    """Every real root in [low, high] with its multiplicity, ascending. None is unbounded.

    >>> [(root.text(5), times) for root, times in real_roots(fmpz_poly([0, 0, -2, 0, 1]))]
    [('-1.4142', 1), ('0', 2), ('1.4142', 1)]
    """
    whole = integer_multiple(polynomial)
    if whole.is_zero():
        raise ValueError("every number is a root of the zero polynomial")
    small = whole.degree() * whole.height_bits() <= _FACTORED_SIZE
    _, factors = whole.factor() if small else apart(whole.factor_squarefree, is_large(whole))
    roots = [
        (root, times)
        for factor, times in factors
        for root in _simple_roots(factor, low, high, irreducible=small)
    ]
    return sorted(roots, key=lambda pair: pair[0])


def _simple_roots(
    factor: fmpz_poly, low: Rational | None, high: Rational | None, irreducible: bool
) -> Iterator[Real]:
    def is_wanted(root: Real | Fraction) -> bool:
        return (low is None or root >= low) and (high is None or root <= high)

    rational = []
    for end in (fmpz(0), fmpz(1), fmpq(1, 2)):
        if factor.degree() > 1 and factor(end) == 0:
            rational.append(to_fraction(end))
            factor //= fmpz_poly([-end.numerator, end.denominator])
    if factor.degree() == 1:
        rational.append(to_fraction(fmpq(-factor[0], factor[1])))
    yield from map(Real, filter(is_wanted, rational))
    if factor.degree() <= 1:
        return
    sole = _end_next_to_sole_root(factor)
    for origin, direction, inside in pieces_of_line(low, high):
        if inside and sole not in (None, origin):
            continue
        local = _composed(factor, fmpz_poly([origin, direction]))
        found: list[Bracket | Dyadic] = [Bracket(ZERO, HALF, rising=local[0] < 0)]
        if sole is None or not inside:
            found = isolate(local, ZERO, HALF if inside else root_bound(local))
        equation = Coefficients(local)
        for item in found:
            if isinstance(item, Dyadic):
                root = Real(origin + direction * to_fraction(item.exact))
            else:
                source = Root(equation, item, origin, direction)
                guess = None if irreducible else simple_fraction(source)
                exact = guess is not None and local(to_fmpq(guess)) == 0
                root = Real(origin + direction * guess) if guess and exact else Real(source=source)
            if (inside and (low, high) == (0, 1)) or is_wanted(root):
                yield root


def _end_next_to_sole_root(factor: fmpz_poly) -> int | None:
    """0 or 1, if one count shows that (0, 1) holds just one root. That spares a count on each half.
    None of 0, 1/2 and 1 may be a root."""
    is_odd = (factor[0] > 0) != (factor(1) > 0)
    if not is_odd or is_large(factor) or sign_changes(factor, ZERO, ONE)[0] > 1:
        return None
    return int((factor[0] > 0) == (factor(fmpq(1, 2)) > 0))


def _composed(outer: fmpz_poly, inner: fmpz_poly) -> fmpz_poly:
    return apart(lambda: outer(inner), is_large(outer))


def pieces_of_line(low: Rational | None, high: Rational | None) -> Iterator[tuple[int, int, bool]]:
    """Where to look for roots: from 0 or 1, in which direction, and whether only as far as 1/2."""
    yield from ((0, 1, True), (1, -1, True))
    if low is None or low < 0:
        yield 0, -1, False
    if high is None or high > 1:
        yield 1, 1, False


def simple_fraction(root: Root) -> Fraction | None:
    """A fraction in the bracket of y that is too simple to be there by chance."""
    distance = root.distance(_GUESSED_BITS)
    if not 1e-25 < distance < 1e25:
        return None
    guess = to_fraction(distance.mid().fmpq()).limit_denominator(1 << _GUESSED_BITS * 7 // 16)
    return guess if root.bracket.low.exact < to_fmpq(guess) < root.bracket.high.exact else None


def order_at(
    polynomial: Any, point: Real, sign_at: Callable[[Any, Real], int] = lambda p, at: at.sign_of(p)
) -> tuple[int, int]:
    """How often a polynomial other than 0 vanishes at `point`, and its sign just to the right."""
    if isinstance(polynomial, fmpz_poly) and point.rational == 0:
        order = next(k for k in range(polynomial.length()) if polynomial[k])
        return order, 1 if polynomial[order] > 0 else -1
    order = 0
    while not (side := sign_at(polynomial, point)):
        polynomial, order = polynomial.derivative(), order + 1
    return order, side


def image(number: Real, numerator: Polynomial, denominator: Polynomial | None = None) -> Real:
    """numerator / denominator at an algebraic `number`, where the denominator is not zero."""
    top, bottom = fmpq_poly(numerator), fmpq_poly([1] if denominator is None else denominator)
    if number.rational is not None:
        point = to_fmpq(number.rational)
        return Real(to_fraction(top(point) / bottom(point)))
    upper, lower = top.numer() * bottom.denom(), bottom.numer() * top.denom()
    with balls.precision(_GUESSED_BITS):
        near = number.ball(_GUESSED_BITS - 2)
        rough = arb_poly(upper)(near) / arb_poly(lower)(near)
    for value in (0, 1, -1):
        if not (rough < value or rough > value) and number.sign_of(upper - value * lower) == 0:
            return Real(Fraction(value))
    return Real(source=_Image(number, upper, lower))


def root_equal_to(source: Source, polynomial: fmpz_poly) -> Real:
    """The number that `source` encloses, given a polynomial that vanishes at it."""
    roots = [root for root, _ in real_roots(polynomial)]
    return single_out(roots, lambda bits: (source.ball(bits), source.complement(bits)))


def from_sympy(value: Any) -> Real:
    """A real algebraic number: the root of its minimal polynomial that its digits single out."""
    import sympy

    coefficients = sympy.minimal_polynomial(value, polys=True).all_coeffs()
    roots = [root for root, _ in real_roots(fmpz_poly([*map(int, coefficients[::-1])]))]
    digits = 30
    while len(roots) > 1:
        near = sympy.Rational(sympy.re(value.evalf(digits + 10, maxn=100 * digits, strict=True)))
        middle = Fraction(near.p, near.q)
        error = abs(middle) / 10**digits
        roots = [root for root in roots if middle - error < root < middle + error]
        digits *= 2
    (root,) = roots
    return root


def single_out(candidates: list[Real], enclose: Callable[[int], tuple[arb, arb]]) -> Real:
    """The candidate that a number is known to be, from balls around it and its complement."""
    for bits in balls.rising(0, 1 << 40):
        value, rest = enclose(bits)
        candidates = [
            each
            for each in candidates
            if each.ball(bits).overlaps(value) and each.complement.ball(bits).overlaps(rest)
        ]
        if len(candidates) <= 1:
            break
    (found,) = candidates
    return found


@dataclass(frozen=True, eq=False)
class _Image(FieldsOnly, Computed):
    """A rational function's value, which is none of 0, 1 and -1."""

    number: Real
    top: fmpz_poly
    bottom: fmpz_poly

    extra_bits = 1 << 24

    def compute(self, complement: bool, working: int) -> arb:
        top, at = self.bottom - self.top if complement else self.top, self.number.value_of
        return at(top, working) / at(self.bottom, working)

    def as_root(self) -> Root | None:
        return self._root

    @cached_property
    def _root(self) -> Root | None:
        root = self.number.as_root()
        if root is None or root.polynomial.degree() > _MAX_IMAGE_DEGREE:
            return None
        # The value z solves z·bottom(x) - top(x) = 0, from which x is eliminated.
        powers = range(max(self.top.length(), self.bottom.length()))
        equation = from_rows([fmpq_poly([-self.top[k], self.bottom[k]]) for k in powers])
        defining = from_rows([fmpq_poly([c]) for c in self.number.minimal_polynomial()])
        is_long = root.polynomial.degree() > _QUICK_IMAGE_DEGREE
        norm = apart(lambda: defining.resultant(equation, "x"), is_long)
        return nonzero_root(root_equal_to(self, in_one_variable(norm).numer()))


def nonzero_root(number: Real) -> Root | None:
    """Any number but 0 as a root, a rational one included."""
    if number.rational is None:
        return number.as_root()
    size = abs(number.rational)
    with balls.precision(64):
        low, high = (Dyadic.of(arb(to_fmpq(size * factor))) for factor in (Fraction(1, 2), 2))
    equation = Coefficients(fmpz_poly([-size.numerator, size.denominator]))
    return Root(equation, Bracket(low, high, True), 0, 1 if number.rational > 0 else -1)


def fraction_between(low: Real, high: Real) -> Fraction:
    """A short fraction strictly between two numbers, of which `low` is the smaller."""
    for bits in balls.rising(0, 1 << 40):
        with balls.precision(bits):
            for one, (left, right) in enumerate([(low, high), (high.complement, low.complement)]):
                above, below = left.ball(bits).upper(), right.ball(bits).lower()
                if above < below:
                    inside = _simplest(above.fmpq(), below.fmpq())
                    return to_fraction(1 - inside if one else inside)
    raise ValueError("the numbers are not in ascending order")


def _simplest(low: fmpq, high: fmpq) -> fmpq:
    """The fraction of least denominator in the open interval, by continued fractions."""
    if low < 0:
        return fmpq(0) if high > 0 else -_simplest(-high, -low)
    p, q, previous_p, previous_q = fmpz(1), fmpz(0), fmpz(0), fmpz(1)
    while True:
        whole = low.floor()
        last = whole + 1 < high or low == whole
        if last:
            rest = fmpq(1) if whole + 1 < high else fmpq(1, (1 / (high - whole)).floor() + 1)
            return (p * (whole + rest) + previous_p) / (q * (whole + rest) + previous_q)
        p, q, previous_p, previous_q = p * whole + previous_p, q * whole + previous_q, p, q
        low, high = 1 / (high - whole), 1 / (low - whole)
