"""Expressions as FLINT polynomials."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction

from flint import fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from analytic.algebra.balls import precision
from analytic.algebra.convert import to_fmpq, to_fraction
from analytic.algebra.real import Real
from analytic.errors import InputError, LimitError, quoted
from analytic.models.expression import (
    ZERO,
    Algebraic,
    Expr,
    Number,
    Power,
    Sum,
    Symbol,
    may_be_function,
    product,
    rebuilt,
    total,
)
from analytic.size_limits import MAX_MAP_DEGREE

_MAX_TERMS = 2_000_000
_BITS = 256
_IRRATIONAL_BITS = 512
#: What is left of an identity between irrationals, such as t·t = 1/2, once they are rounded.
_RESIDUE = Fraction(1, 1 << 400)


def ring(names: Iterable[str]) -> fmpq_mpoly_ctx:
    """Polynomials in these symbols, in this order. FLINT's own names for them are ASCII."""
    return fmpq_mpoly_ctx.get(
        tuple(name.encode("ascii", "backslashreplace").decode() for name in names)
    )


def quotient(entry: Expr, names: Sequence[str]) -> tuple[fmpq_mpoly, fmpq_mpoly]:
    """The numerator and denominator of `entry` in `ring(names)`, with nothing cancelled."""
    _check(entry)
    context = ring(names)
    values = dict(zip(names, context.gens(), strict=True))
    top, bottom = (
        part.evaluate(values, lambda number: context.constant(to_fmpq(number)))
        for part in entry.ratio()
    )
    return top, bottom


def univariate(entry: Expr, name: str) -> tuple[fmpq_poly, fmpq_poly]:
    """The numerator and denominator of an `entry` whose only symbol is `name`."""
    _check(entry)
    top, bottom = (
        part.evaluate({name: fmpq_poly([0, 1])}, lambda number: fmpq_poly([to_fmpq(number)]))
        for part in entry.ratio()
    )
    return top, bottom


def as_expression(polynomial: fmpq_mpoly, names: Sequence[str]) -> Expr:
    """The polynomial as an expression, with these names for its variables."""
    return total(
        product(
            [
                Number(to_fraction(c)),
                *(Symbol(n) ** int(k) for n, k in zip(names, powers, strict=True)),
            ]
        )
        for powers, c in polynomial.terms()
    )


def rational_part(entry: Expr, opaque: dict[Expr, Expr]) -> Expr:
    """`entry` with a new symbol, noted in `opaque`, for each function and irrational constant."""
    if isinstance(entry, Algebraic) or may_be_function(entry):
        return opaque.setdefault(entry, Symbol(f"#{len(opaque)}"))
    return rebuilt(entry, lambda part: rational_part(part, opaque))


def is_zero(entry: Expr) -> bool:
    """Whether `entry` vanishes identically. Functions, and powers not whole, are opaque."""
    opaque: dict[Expr, Expr] = {}
    plain = rational_part(entry, opaque)
    if isinstance(plain, Number):
        return plain.value == 0
    roots = {str(name): node for node, name in opaque.items() if isinstance(node, Algebraic)}
    names = [*roots, *sorted(plain.names - roots.keys())]
    top = quotient(plain, names)[0]
    if not roots:
        return top.is_zero()
    coefficients: dict[tuple[int, ...], Expr] = defaultdict(lambda: ZERO)
    for powers, scale in top.terms():
        factors = (root ** int(n) for root, n in zip(roots.values(), powers, strict=False))
        monomial = powers[len(roots) :]
        coefficients[monomial] += to_fraction(scale) * product(factors)
    return all(map(_vanishes, coefficients.values()))


def _vanishes(constant: Expr) -> bool:
    """Whether a polynomial in irrational numbers is exactly zero."""
    with precision(_BITS):
        if not constant.evaluate({}, lambda number: Real.of(number).ball(_BITS)).contains(0):
            return False
    import sympy

    return bool(sympy.minimal_polynomial(constant.to_sympy(), polys=True).TC() == 0)


def _check(entry: Expr) -> None:
    """Refuse what is no rational function, or one too large to expand."""
    for node in entry.nodes():
        if may_be_function(node) or isinstance(node, Algebraic):
            raise InputError(
                f"{quoted(node)} is not a polynomial with rational coefficients. "
                "Use a whole number for each exponent, rational values, and no functions."
            )
    degree = entry.degree()
    if degree > MAX_MAP_DEGREE or _terms(entry) > _MAX_TERMS < math.comb(
        degree + len(entry.names), degree
    ):
        raise LimitError(
            f"{quoted(entry)} is too large to expand: the limits are degree {MAX_MAP_DEGREE:,} and "
            f"{_MAX_TERMS:,} terms. Use lower powers."
        )


def _terms(entry: Expr) -> int:
    """A bound on the number of terms of `entry` when it is multiplied out."""
    if isinstance(entry, Power) and entry.whole is not None:
        times = abs(entry.whole)
        return math.comb(min(_terms(entry.base), _MAX_TERMS) + times - 1, times)
    counts = [_terms(part) for part in entry.parts]
    return sum(counts) if isinstance(entry, Sum) else math.prod(counts)


def rationalised(entry: Expr) -> Expr:
    """`entry` with each irrational constant replaced by a very close fraction."""
    if isinstance(entry, Algebraic):
        return Number(to_fraction(entry.value.ball(_IRRATIONAL_BITS).mid().fmpq()))
    if not any(isinstance(node, Algebraic) for node in entry.nodes()):
        return entry
    folded = rebuilt(entry, rationalised).substitute({})
    if isinstance(folded, Number):
        simple = folded.value.limit_denominator(1 << 64)
        scale = 1 if isinstance(entry, Sum) else abs(folded.value)
        return Number(simple) if abs(simple - folded.value) < _RESIDUE * scale else folded
    return folded
