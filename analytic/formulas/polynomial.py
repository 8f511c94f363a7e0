"""The map multiplied out: in powers of x, or in the Bernstein basis."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import sympy
from flint import fmpq_mpoly

from analytic.algebra.bernstein import to_bernstein_in_first
from analytic.algebra.convert import to_fraction
from analytic.algebra.polynomials import coefficients as by_power
from analytic.document import Notation
from analytic.errors import InputError, LimitError
from analytic.forms.reading import form_of, written_form
from analytic.formulas.writing import Draft, Written, X
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.models.polynomials import ring
from analytic.systems.expansion import rational_map
from analytic.systems.line.curves import structured_curve
from analytic.systems.line.interval import Jump

MAX_DEGREE = 1_000
#: With symbolic parameters, K + 1 to the power of one more than their number.
MAX_SIZE = 30_000
MAX_SYMBOLIC_K = 100
MAX_TERMS = 50_000
MAX_DIGITS = 3_000_000
_MOST_FACTORED_TERMS = 200


def expanded_form(model: Description) -> Written:
    """In powers of x, each with its coefficient in the parameters."""
    names, *sides = _multiplied_out(model)
    top, bottom = (by_power(side, 0) or [side] for side in sides)
    if len(bottom) > 1:
        above, below = (_in_powers(quotients(p, p[0] ** 0, names)) for p in (top, bottom))
        return Written(above / below, above / below)
    coefficients = quotients(top, bottom[0], names)
    polynomial = _in_powers(coefficients)
    return Written(polynomial, polynomial, coefficients=coefficients)


def bernstein_form(model: Description) -> Written:
    """As the sum of β_k·C(n, k)·x^k·(1 - x)^(n - k). For a learner, β_k is the chance of
    grammar 1 when k of its n teachers speak it."""
    names, *sides = _multiplied_out(model)
    (top, bottom), degrees = sides, [int(side.degrees()[0]) for side in sides]
    if degrees[1]:
        parts = (to_bernstein_in_first(side, max(degrees)) for side in sides)
        above, below = (_in_basis(quotients(part, bottom**0, names)) for part in parts)
        return Written(above / below, above / below)
    n = max(degrees[0], _teachers(model))
    coefficients = quotients(to_bernstein_in_first(top, n), bottom, names)
    used = {name.partition("_")[0] for name in (*model.free, model.variable) if "_" in name}
    letter = next(c for c in ("beta", "gamma", "kappa", "omega") if c not in used)
    k, x = Draft(model).symbol("k"), model.variable
    shown = Notation(
        f"Sum({letter}_{k}*binomial({n}, {k})*{x}**{k}*(1 - {x})**({n} - {k}), ({k}, 0, {n}))",
        rf"\sum_{{<{k}>=0}}^{{{n}}} \{letter}_{{<{k}>}} \binom{{{n}}}{{<{k}>}} "
        f"<{x}>^{{<{k}>}} (1 - <{x}>)^{{{n} - <{k}>}}",
    )
    where = tuple((sympy.Symbol(f"{letter}_{i}"), c) for i, c in enumerate(coefficients))
    return Written(_in_basis(coefficients), shown, where, coefficients)


def _teachers(model: Description) -> int:
    """How many speakers a learner samples, or 0 where that is not a number."""
    if not isinstance(model, Model):
        return 0
    return model.teachers or (model.K if isinstance(model.K, int) else 0)


def _multiplied_out(model: Description) -> tuple[Sequence[str], fmpq_mpoly, fmpq_mpoly]:
    """The names of the ring, and the numerator and the denominator of the map."""
    model.require_algebraic("an expanded formula")
    if isinstance(learner := model.sole_learner, Model):
        _check_size(model, learner)
    if model.free:
        exact, names = rational_map(model), ("x", *model.free)
        top, bottom = exact.top, exact.bottom
    else:
        curve, names = structured_curve(model), ("x",)
        if isinstance(curve, Jump):
            raise InputError(f"{model} jumps, so it is no polynomial. Use the closed form.")
        if curve.exact is None:
            raise _too_long(model, "more digits than can be multiplied out")
        pair = (enumerate(side.coeffs()) for side in (curve.exact.top, curve.exact.bottom))
        top, bottom = (ring(names).from_dict({(k,): c for k, c in side}) for side in pair)
    numbers = top.coeffs() + bottom.coeffs()
    if len(numbers) > MAX_TERMS:
        raise _too_long(model, f"more than {MAX_TERMS:,} terms")
    if sum(number.height_bits() for number in numbers) * 3 // 10 > MAX_DIGITS:
        raise _too_long(model, f"more than {MAX_DIGITS:,} digits")
    return names, top, bottom


def _check_size(model: Description, learner: Model) -> None:
    if learner.K is None or (learner.K == math.inf and model.free):
        raise InputError(
            f"{model} is a polynomial only for a whole K. Add one such as K=3, or use the "
            "closed form."
        )
    if _teachers(learner) > MAX_DEGREE:
        raise _too_long(model, f"a degree above {MAX_DEGREE:,}")
    if model.free:
        # These symbols have a degree that grows with K. A table's entries and a tie do not.
        form = written_form(model) if learner is model else form_of(learner)
        entries = list(chain(*learner.emissions, *getattr(model, "payoffs", ())))
        is_divided = bool(form.tally and form.tally.rule.exponent)
        if form.tally and is_divided:
            entries += form.tally.rule.entries
        elif form.automaton:
            entries += learner.learner.entries()
        names = {name for entry in entries for name in model.resolve(entry).names}
        # A posterior's common denominator has a degree that grows with the square of K,
        # and coefficients that grow with it.
        growing = 1 + min(len(names), 3) + 2 * is_divided
        if learner.K > MAX_SYMBOLIC_K or (learner.K + 1) ** growing > MAX_SIZE:
            raise _too_long(model, "too many terms in its symbolic parameters")


def _too_long(model: Description, what: str) -> LimitError:
    return LimitError(
        f"multiplied out, {model} has {what}, which is past the limit. "
        "Use the closed form, a smaller K, or fewer symbols."
    )


def _in_powers(coefficients: Sequence[Any]) -> Any:
    return sympy.Add(*(c * X**k for k, c in enumerate(coefficients)))


def _in_basis(coefficients: Sequence[Any]) -> Any:
    n = len(coefficients) - 1
    terms = ((math.comb(n, k), c, X**k, (1 - X) ** (n - k)) for k, c in enumerate(coefficients))
    return sympy.Add(*(sympy.Mul(*factors) for factors in terms))


def quotients(tops: list[fmpq_mpoly], bottom: fmpq_mpoly, names: Sequence[str]) -> tuple[Any, ...]:
    """Each of `tops` over `bottom`, in lowest terms."""
    symbols = [sympy.Symbol(name) for name in names]

    def quotient(top: fmpq_mpoly) -> Any:
        common = top.gcd(bottom)
        (above, ups), (below, downs) = (_factors(p / common, symbols) for p in (top, bottom))
        number, factors = above / below, [*ups, *(1 / factor for factor in downs)]
        if len(factors) == 1 and factors[0].is_Add and number != 1:
            return sympy.Mul(number, factors[0], evaluate=abs(number) == 1)
        return sympy.Mul(number, *factors)

    return tuple(sympy.S.Zero if top.is_zero() else quotient(top) for top in tops)


def _factors(polynomial: fmpq_mpoly, symbols: Sequence[Any]) -> tuple[Any, list[Any]]:
    """A number and some factors, if those are no longer. They read 1 - a, and not a - 1."""
    number, factors = polynomial.leading_coefficient(), []
    if not polynomial.is_constant():
        number, factors = number**0, [(polynomial, 1)]
        if len(polynomial) <= _MOST_FACTORED_TERMS:
            content, found = polynomial.factor()
            if sum(len(factor) for factor, _ in found) <= len(polynomial) + len(found):
                number, factors = content, found
    written = []
    for factor, times in factors:
        if factor(*[0] * len(symbols)) < 0:
            number, factor = number * (-1) ** times, -factor
        terms = (term(sympy.Rational(to_fraction(c)), symbols, n) for n, c in factor.terms())
        written.append(sympy.Add(*terms) ** int(times))
    return sympy.Rational(to_fraction(number)), written


def term(coefficient: Any, bases: Iterable[Any], powers: Iterable[int]) -> Any:
    """The coefficient times each base to its power."""
    return sympy.Mul(coefficient, *(b ** int(n) for b, n in zip(bases, powers, strict=True) if n))
