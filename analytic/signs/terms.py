"""Turning expressions into ratios of polynomials, whose signs can be decided exactly."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from analytic.algebra.convert import Rational, to_fmpq, to_fraction
from analytic.algebra.polynomials import coefficients, variables
from analytic.algebra.ratio import Ratio
from analytic.errors import InputError, LimitError, quoted
from analytic.models.expression import Expr, Number, Power, Product, Sum, Symbol

#: The most terms that one power in a claim may have, and its highest degree.
MAX_TERMS = 1_000_000
MAX_EXPONENT = 20_000
_MAX_BITS = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Applied(Expr):
    """A polynomial, with an expression for each of its variables."""

    polynomial: fmpq_mpoly
    arguments: tuple[Expr, ...]

    @cached_property
    def used(self) -> list[int]:
        return variables(self.polynomial)

    @cached_property
    def parts(self) -> tuple[Expr, ...]:
        return tuple(self.arguments[index] for index in self.used)

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        import sympy

        used = {i: self.arguments[i].evaluate(values, number) for i in self.used}
        return sympy.Add(
            *(
                sympy.Mul(number(to_fraction(c)), *(v ** int(powers[i]) for i, v in used.items()))
                for powers, c in self.polynomial.terms()
            )
        )

    @cached_property
    def _hash(self) -> int:
        return hash((len(self.polynomial), self.parts))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Applied)
            and (self.polynomial is other.polynomial or self.polynomial == other.polynomial)
            and self.parts == other.parts
        )

    def __str__(self) -> str:
        return str(self.to_sympy())


@dataclass(frozen=True, repr=False)
class Unknown(Expr):
    """A chance strictly between 0 and 1 that has no short form. Equal keys mean equal chances."""

    key: Hashable

    def __str__(self) -> str:
        return "a chance"


def raised(base: Ratio, exponent: int) -> Ratio:
    """A whole power, which is refused if it would be too long to work with."""
    times = abs(exponent)
    for part in (base.top, base.bottom):
        size = reduce(operator.mul, (max(d, 0) * times + 1 for d in part.degrees()))
        is_long = len(part) > 1 and times > 1 and size > MAX_TERMS < len(part) ** min(times, 64)
        bits = max((c.height_bits() - 1 for c in part.coeffs()), default=0) * times
        if is_long or part.total_degree() * times > MAX_EXPONENT or bits > _MAX_BITS:
            raise LimitError(
                f"a power with exponent {exponent} is past the limit of degree "
                f"{MAX_EXPONENT:,} and {MAX_TERMS:,} terms. Use lower powers."
            )
    top, bottom = base.top**times, base.bottom**times
    return Ratio(top, bottom) if exponent >= 0 else Ratio.of(bottom, top)


class Evaluator(ABC):
    """Writes an expression as a ratio of polynomials in the variables of `ring`.

    A subclass says which variable or number a symbol stands for, and what becomes of a power.
    """

    ring: fmpq_mpoly_ctx
    #: The parameters that have values, in terms of those that have none.
    definitions: Mapping[str, Expr]
    #: The value of each `Applied` that has been met, which is costly to find again.
    compositions: dict[Hashable, tuple[fmpq_mpoly, Ratio]]

    @abstractmethod
    def leaf(self, term: Symbol | Unknown) -> Ratio: ...

    @abstractmethod
    def power(self, term: Power) -> Ratio: ...

    def number(self, value: Rational) -> Ratio:
        return Ratio.of(self.ring.constant(to_fmpq(value)))

    def value(self, term: Expr) -> Ratio:
        match term:
            case Number():
                return self.number(term.value)
            case Symbol() if term.name in self.definitions:
                return self.value(self.definitions[term.name])
            case Symbol() | Unknown():
                return self.leaf(term)
            case Sum() | Product():
                combine = operator.add if isinstance(term, Sum) else operator.mul
                combined: Ratio = reduce(combine, map(self.value, term.parts))
                return combined
            case Power():
                return self.power(term)
            case Applied():
                arguments = {i: self.value(term.arguments[i]) for i in term.used}
                key = id(term.polynomial), *(f"{a.top}/{a.bottom}" for a in arguments.values())
                if key not in self.compositions:
                    # Keeping the polynomial keeps its id from being used again.
                    composed = self._composed(term.polynomial, arguments)
                    self.compositions[key] = term.polynomial, composed
                return self.compositions[key][1]
        raise InputError(
            f"{quoted(term)} is irrational, and this needs rational values. Use a decimal."
        )

    def _composed(self, polynomial: fmpq_mpoly, arguments: Mapping[int, Ratio]) -> Ratio:
        for index in variables(polynomial):
            if not arguments[index].bottom.is_constant():
                rows = (self._composed(c, arguments) for c in coefficients(polynomial, index)[::-1])
                return reduce(lambda value, row: value * arguments[index] + row, rows)
        values = [self.ring.constant(0)] * polynomial.context().nvars()
        for index, argument in arguments.items():
            values[index] = argument.top
        return Ratio.of(polynomial.compose(*values, ctx=self.ring))
