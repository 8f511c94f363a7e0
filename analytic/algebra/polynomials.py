"""Taking apart a polynomial in several variables, which are known by their numbers in its ring."""

from collections.abc import Iterable, Mapping, Sequence

from flint import arb, arb_poly, fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from analytic.algebra.apart import factors_of
from analytic.algebra.convert import in_one_variable


def variables(polynomial: fmpq_mpoly) -> list[int]:
    """The variables that occur."""
    return [index for index, degree in enumerate(polynomial.degrees()) if degree > 0]


def coefficients(polynomial: fmpq_mpoly, variable: int) -> list[fmpq_mpoly]:
    """The polynomial as one in `variable`, the constant first."""
    rows: list[dict[tuple[int, ...], fmpq]] = [
        {} for _ in range(polynomial.degrees()[variable] + 1)
    ]
    for powers, coefficient in polynomial.terms():
        rows[powers[variable]][(*powers[:variable], 0, *powers[variable + 1 :])] = coefficient
    return [polynomial.context().from_dict(row) for row in rows]


def coefficients_in(polynomial: fmpq_mpoly, variable: int, parameter: int) -> list[fmpq_poly]:
    """A polynomial in two symbols as one in `variable`, the constant first."""
    degrees = polynomial.degrees()
    table = [[fmpq(0)] * (degrees[parameter] + 1) for _ in range(degrees[variable] + 1)]
    for powers, coefficient in polynomial.terms():
        if sum(powers) != powers[variable] + powers[parameter]:
            raise ValueError("the polynomial has a third symbol")
        table[powers[variable]][powers[parameter]] = coefficient
    return [fmpq_poly(row) for row in table]


def from_rows(rows: Sequence[fmpq_poly]) -> fmpq_mpoly:
    """The sum of x^i·rows[i](z), a polynomial in two variables."""
    return fmpq_mpoly_ctx.get(("x", "z")).from_dict(
        {(i, j): c for i, row in enumerate(rows) for j, c in enumerate(row.coeffs())}
    )


def irreducible_factors(polynomials: Iterable[fmpq_mpoly]) -> list[fmpq_mpoly]:
    """The distinct factors that are not constant."""
    found = {str(f): f for p in polynomials if not p.is_constant() for f in factors_of(p)}
    return list(found.values())


def on_balls(polynomial: fmpq_mpoly, values: Sequence[arb] | Mapping[int, arb]) -> arb:
    """A ball that holds the polynomial wherever each variable is within its own ball."""
    used = variables(polynomial)
    if len(used) < 2:
        return arb_poly(in_one_variable(polynomial))(values[used[0]] if used else arb(0))
    inner = [on_balls(c, values) for c in coefficients(polynomial, used[0])]
    return arb_poly(inner)(values[used[0]])
