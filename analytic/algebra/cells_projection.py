"""Eliminating a variable from polynomials on an open box, by Lazard's projection.

The *projection* of some polynomials is a set of polynomials in one variable fewer. A polynomial is
*invariant* on a set if it vanishes to the same orders at every point of it, and so, if the set is
connected, keeps its sign. Above a connected set where the projection is invariant, each of the
first polynomials either vanishes identically, or has roots that never meet, leave the box or change
their multiplicity.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import combinations, count, islice, product
from math import gcd, inf, prod

from flint import fmpq, fmpq_mpoly, fmpq_poly

from analytic.algebra.apart import eliminated
from analytic.algebra.bernstein import at_ratio
from analytic.algebra.convert import in_one_variable, to_fmpq
from analytic.algebra.intervals import Box, finite_ends
from analytic.algebra.polynomials import coefficients, irreducible_factors, variables
from analytic.progress import counted

_INTERPOLATED_DEGREE = 6


def evident_sign(polynomial: fmpq_mpoly, box: Box) -> int | None:
    """The sign throughout the open box, if all Bernstein coefficients but zeros share it."""
    used = variables(polynomial)
    for variable in (v for v in used if finite_ends(box[v]) == (None, None)):
        # The whole line is 0 and the two rays from it.
        sign = evident_sign(polynomial.subs({variable: 0}), box)
        rays = ({**box, variable: ray} for ray in ((-inf, Fraction(0)), (Fraction(0), inf)))
        return sign if sign and all(evident_sign(polynomial, r) == sign for r in rays) else None
    for variable in used:
        (low, high), y = finite_ends(box[variable]), polynomial.context().gen(variable)
        # As y runs over the positive numbers, top/bottom runs over the range.
        if low is None:
            assert high is not None
            top, bottom = to_fmpq(high) - y, y**0
        elif high is None:
            top, bottom = to_fmpq(low) + y, y**0
        else:
            top, bottom = to_fmpq(low) + to_fmpq(high) * y, 1 + y
        polynomial = at_ratio(coefficients(polynomial, variable), top, bottom)
    signs = {1 if c > 0 else -1 for c in polynomial.coeffs()}
    return signs.pop() if len(signs) == 1 else None


def may_vanish(polynomials: Iterable[fmpq_mpoly], box: Box) -> list[fmpq_mpoly]:
    """The irreducible factors, less some that have no zero in the open box."""
    return [
        factor
        for factor in irreducible_factors(polynomials)
        # In one variable, isolating the roots is no more work than the test.
        if (len(variables(factor)) == 1 and factor.total_degree() > 1)
        or evident_sign(factor, box) is None
    ]


def at_ends(polynomial: fmpq_mpoly, variable: int, box: Box) -> list[fmpq_mpoly]:
    """Its values at the finite ends of the variable's range, or at 0 if there are none."""
    ends = [end for end in finite_ends(box[variable]) if end is not None] or [Fraction(0)]
    return [polynomial.subs({variable: to_fmpq(end)}) for end in ends]


def resultant(first: fmpq_mpoly, second: fmpq_mpoly, variable: int) -> fmpq_mpoly:
    """Up to a constant factor. With one other variable, interpolation is many times as fast as
    FLINT's remainder sequence."""
    others = {*variables(first), *variables(second)} - {variable}
    m, n = (p.degrees()[variable] for p in (first, second))
    if len(others) != 1 or min(m, n) < _INTERPOLATED_DEGREE:
        return eliminated(first, second, variable)
    (other,) = others
    rows = [[in_one_variable(c) for c in coefficients(p, variable)] for p in (first, second)]
    degree = min(
        n * first.degrees()[other] + m * second.degrees()[other],
        first.total_degree() * second.total_degree(),
    )
    known = _known_factor(first, second, variable, other)
    # Values specialise wherever neither leading coefficient vanishes.
    usable = (t for t in _short_fractions() if rows[0][-1](t) and rows[1][-1](t) and known(t))
    places = list(islice(usable, max(0, degree - known.degree()) + 1))
    values = (
        fmpq_poly([c(t) for c in rows[0]]).resultant(fmpq_poly([c(t) for c in rows[1]])) / known(t)
        for t in counted("eliminating a variable", places)
    )
    whole = prod((fmpq_poly([-t, 1]) for t in places), start=fmpq_poly([1]))
    slope = whole.derivative()
    parts = [
        (fmpq_poly([v / slope(t)]), fmpq_poly([-t, 1])) for t, v in zip(places, values, strict=True)
    ]
    while len(parts) > 1:
        (a, b), (c, d), *parts = parts
        parts.append((a * d + c * b, b * d))
    unit = [int(index == other) for index in range(first.context().nvars())]
    terms = enumerate((parts[0][0] * known).coeffs())
    return first.context().from_dict({tuple(k * u for u in unit): c for k, c in terms})


def _short_fractions() -> Iterator[fmpq]:
    """Every fraction but 0 and ±1, shortest first. The cost of a value grows with their length."""
    pairs = ((p, q) for q in count(2) for p in range(1, q) if gcd(p, q) == 1)
    return (t for p, q in pairs for t in (fmpq(p, q), fmpq(-p, q), fmpq(q, p), fmpq(-q, p)))


def _known_factor(first: fmpq_mpoly, second: fmpq_mpoly, variable: int, other: int) -> fmpq_poly:
    """A factor of the resultant, from the corners of the unit square, where models degenerate.

    Curves that pass m and n times through a point meet there at least m·n times. The resultant
    counts these meetings, unless both curves hold the whole line along which it looks.
    """
    known = fmpq_poly([1])
    for corner in product((0, 1), repeat=2):
        if first.subs({other: corner[0]}).is_zero():
            continue
        moved = list(first.context().gens())
        moved[other], moved[variable] = moved[other] + corner[0], moved[variable] + corner[1]
        m, n = (min(map(sum, p.compose(*moved).monoms())) for p in (first, second))
        known *= fmpq_poly([-corner[0], 1]) ** int(m * n)
    return known


def meetings(
    factors: Iterable[fmpq_mpoly], variable: int
) -> Iterator[tuple[tuple[fmpq_mpoly, ...], fmpq_mpoly]]:
    """Each factor with its discriminant, and each pair with its resultant."""
    factors = list(factors)
    for factor in factors:
        if factor.degrees()[variable] > 1:
            yield (factor,), _discriminant(factor, variable)
    for first, second in combinations(factors, 2):
        yield (first, second), resultant(first, second, variable)


def _discriminant(polynomial: fmpq_mpoly, variable: int) -> fmpq_mpoly:
    leading = coefficients(polynomial, variable)[-1]
    return resultant(polynomial, polynomial.derivative(variable), variable) / leading


def _rescaled(polynomial: fmpq_mpoly, variable: int) -> fmpq_mpoly:
    """q·p(y/q), for each factor q of the leading coefficient at which that is a polynomial.

    Its discriminant lacks a high power of q, and is otherwise the same. A map that depends on its
    argument through a mixture of two emissions has their difference as such a factor.
    """
    row = coefficients(polynomial, variable)
    for q in irreducible_factors([row[-1]]):
        divided = [divmod(c * q, q**k) for k, c in enumerate(row)]
        if not any(rest for _, rest in divided):
            row = [c for c, _ in divided]
    y = polynomial.context().gen(variable)
    return sum((c * y**k for k, c in enumerate(row)), 0 * y)


def edges(factors: Iterable[fmpq_mpoly], variable: int, box: Box) -> Iterator[fmpq_mpoly]:
    """What vanishes where a root leaves the range or goes to infinity.

    Any value of `at_ends` is Lazard's trailing coefficient, in a shifted variable.
    """
    for factor in factors:
        yield coefficients(factor, variable)[-1]
        yield from at_ends(factor, variable, box)


def project(factors: Iterable[fmpq_mpoly], variable: int, box: Box) -> list[fmpq_mpoly]:
    """The projection of distinct irreducible factors along `variable`, as such factors."""
    factors = list(factors)
    moving = [factor for factor in factors if factor.degrees()[variable] > 0]
    still = [factor for factor in factors if factor.degrees()[variable] <= 0]
    curved = (_rescaled(f, variable) for f in moving if f.degrees()[variable] > 1)
    crossings = [_discriminant(factor, variable) for factor in curved]
    crossings += [resultant(*pair, variable) for pair in combinations(moving, 2)]
    return may_vanish([*still, *edges(moving, variable, box), *crossings], box)
