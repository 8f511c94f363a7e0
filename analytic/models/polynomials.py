"""Expressions as FLINT polynomials."""

import math
import operator
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, reduce

from flint import fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly, fmpz

from analytic.algebra.balls import precision
from analytic.algebra.convert import height_bits, to_fmpq, to_fraction
from analytic.algebra.real import working_ball
from analytic.errors import InputError, LimitError, quoted
from analytic.models.expression import (
    ONE,
    ZERO,
    Algebraic,
    Call,
    Expr,
    Number,
    Power,
    Sum,
    Symbol,
    call,
    factors_in,
    is_function,
    may_be_function,
    product,
    rebuilt,
    total,
)
from analytic.size_limits import MAX_MAP_DEGREE

_MAX_TERMS = 2_000_000
_MAX_TIDIED = 20_000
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
    plain = rational_part(_canonical(entry), opaque)
    if isinstance(plain, Number):
        return plain.value == 0
    roots = {str(name): node for node, name in opaque.items() if isinstance(node, Algebraic)}
    names = [*roots, *sorted(plain.names - roots.keys())]
    top = quotient(plain, names)[0]
    if top.is_zero() or not roots:
        atoms = {str(name): _primitive(node) for node, name in opaque.items()}
        return top.is_zero() or (any(atoms.values()) and _cancels(top, names, atoms))
    coefficients: dict[tuple[int, ...], Expr] = defaultdict(lambda: ZERO)
    for powers, scale in top.terms():
        raised = (root ** int(n) for root, n in zip(roots.values(), powers, strict=False))
        monomial = powers[len(roots) :]
        coefficients[monomial] += to_fraction(scale) * product(raised)
    return all(map(_vanishes, coefficients.values()))


def _canonical(entry: Expr) -> Expr:
    """The same value, with the arguments of its functions written in one way."""
    if not any(map(is_function, entry.nodes())):
        return entry
    entry = rebuilt(entry, tidied if is_function(entry) else _canonical)
    if isinstance(entry, Call) and isinstance(entry.argument, Number):
        return _spelt_out(entry, entry.argument.value)
    return ONE if isinstance(entry, Power) and entry.base == ONE else entry


def _spelt_out(node: Call, argument: Fraction) -> Expr:
    """A tanh in terms of exp, and a logarithm in terms of those of primes."""
    if node.function == "tanh":
        return 1 - 2 / (call("exp", 2 * node.argument) + 1)
    if node.function != "log" or len(primes := _primes(argument)) == 0:
        return node
    return total(n * Call("log", Number(Fraction(p))) for p, n in primes.items())


def _primes(number: Fraction) -> dict[int, int]:
    """The power of each prime in a positive fraction, or nothing if it is too long to factor."""
    if number <= 0 or height_bits(number) > 64:
        return {}
    sides = zip(number.as_integer_ratio(), (1, -1), strict=True)
    return {int(p): side * n for whole, side in sides for p, n in fmpz(whole).factor()}


def _primitive(node: Expr) -> dict[int | str, Fraction]:
    """A constant as a product of rational powers of e and of primes, if it plainly is one."""
    values = [part.value for part in node.parts if isinstance(part, Number)]
    function = node.function if isinstance(node, Call) else "power"
    if not values or len(values) < len(node.parts) or function in ("log", "tanh"):
        return {}
    if function == "exp":
        return {"#e": values[0]}
    exponent = Fraction(1, 2) if function == "sqrt" else values[1]
    return {p: n * exponent for p, n in _primes(values[0]).items()} if abs(exponent) < 1e4 else {}


def _cancels(
    top: fmpq_mpoly, names: Sequence[str], atoms: Mapping[str, Mapping[int | str, Fraction]]
) -> bool:
    """Whether the terms cancel once the powers of e and of each prime in them are combined."""
    sums: dict[frozenset[tuple[int | str, Fraction]], Fraction] = defaultdict(Fraction)
    for powers, coefficient in top.terms():
        scale, combined = to_fraction(coefficient), defaultdict[int | str, Fraction](Fraction)
        for name, times in zip(names, powers, strict=True):
            for base, exponent in (atoms.get(name) or {name: Fraction(1)}).items():
                combined[base] += int(times) * exponent
        for prime in (base for base in combined if isinstance(base, int)):
            whole, combined[prime] = divmod(combined[prime], 1)
            scale *= Fraction(prime) ** whole
        sums[frozenset(item for item in combined.items() if item[1])] += scale
    return not any(sums.values())


@lru_cache(maxsize=512)
def tidied(entry: Expr) -> Expr:
    """The same value wherever `entry` has one, over one denominator and with like terms cancelled.

    So 1 - u/(u + v) becomes v/(u + v), which keeps its digits where v is small. Functions and high
    powers are left whole, with their own parts tidied.
    """
    opaque: dict[Expr, Expr] = {}

    def hidden(node: Expr) -> Expr:
        is_high = isinstance(node, Power) and not isinstance(node.base, Symbol)
        if isinstance(node, Algebraic) or may_be_function(node) or (is_high and _is_high(node)):
            return opaque.setdefault(rebuilt(node, tidied), Symbol(f"#{len(opaque)}"))
        return rebuilt(node, hidden)

    if not entry.parts:
        return entry
    top, bottom = hidden(entry).ratio()
    top, powers = _multiplied_out(top), factors_in(bottom)
    # A factor of every term of the numerator is cancelled.
    terms = top.terms if isinstance(top, Sum) else (top,)
    if common := reduce(operator.and_, map(factors_in, terms), powers):
        parts = ((factors_in(term) - common).items() for term in terms)
        top = total(product(base**times for base, times in part) for part in parts)
    below = (_multiplied_out(base) ** -times for base, times in (powers - common).items())
    whole = ZERO if top == ZERO else product([top, *below])
    return whole.substitute({str(name): node for node, name in opaque.items()})


def _multiplied_out(polynomial: Expr) -> Expr:
    names = sorted(polynomial.names)
    if not names or _terms(polynomial) > _MAX_TIDIED or polynomial.degree() > MAX_MAP_DEGREE:
        return polynomial
    return as_expression(quotient(polynomial, names)[0], names)


def _is_high(node: Expr) -> bool:
    return isinstance(node, Power) and (node.whole or 0) > 2


@lru_cache(maxsize=512)
def slope_of(entry: Expr) -> Expr:
    """The derivative in x, tidied."""
    return tidied(entry.derivative("x"))


def _vanishes(constant: Expr) -> bool:
    """Whether a polynomial in irrational numbers is exactly zero."""
    with precision(_BITS):
        if not constant.evaluate({}, working_ball).contains(0):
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
