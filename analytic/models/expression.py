"""Expressions in parameters: plain data that can be evaluated in any ring.

Descriptions use these and not SymPy's, so that a numeric question never waits for SymPy to load.
Rational constants fold as soon as they meet, unless that would hide a part that may have no value.
Nothing else is simplified.

Arithmetic takes any value that `expression` can read, text included, so the grammar of typed
formulas is here too. Reading a formula builds an `Expr` and never runs anything.
"""

from __future__ import annotations

import math
import numbers
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from itertools import chain
from typing import Any, NoReturn

from flint import arb, fmpq, fmpz

from analytic.algebra import balls
from analytic.algebra.convert import height_bits, rational_text
from analytic.algebra.real import Real
from analytic.errors import InputError, LangdynError, LimitError, NoModel, quoted
from analytic.models.tokens import Token, Tokens
from analytic.size_limits import MAX_NUMBER_BITS
from numeric.reading import read

_PLAIN_NUMBER = re.compile(r"[0-9]{1,99}(\.[0-9]{1,99}|/[1-9][0-9]{0,99})?")
_MAX_ROOT = 100
_NOT_FINITE = {"inf", "infinity", "nan", "oo"}
#: The functions that may be typed, each with its one rational argument and value, if it has one.
FUNCTIONS = {"exp": (0, 1), "log": (1, 0), "sqrt": None, "tanh": (0, 0)}


class Expr:
    """An expression. Arithmetic with numbers and other expressions builds larger ones."""

    __array_ufunc__ = None  # NumPy scalars then leave the arithmetic to us.

    @property
    def parts(self) -> tuple[Expr, ...]:
        return ()

    def nodes(self) -> Iterator[Expr]:
        yield self
        for part in self.parts:
            yield from part.nodes()

    @property
    def names(self) -> frozenset[str]:
        """The symbols that occur."""
        return frozenset(node.name for node in self.nodes() if isinstance(node, Symbol))

    @property
    def is_total(self) -> bool:
        """Whether it plainly has a value, whatever its symbols are."""
        return all(part.is_total for part in self.parts)

    @property
    def is_linear(self) -> bool:
        """Whether it plainly has degree 1 in its symbols, with no power and no function."""
        return not any(isinstance(n, Power | Call) for n in self.nodes()) and self.degree() == 1

    def is_algebraic(self, shares: Iterable[str] = ("x",)) -> bool:
        """Whether it holds no function and no exponent that is known not to be whole.

        An exponent that holds one of the `shares` is not. Other symbols may yet make it whole.
        """
        return not any(is_function(node, shares) for node in self.nodes())

    def substitute(self, values: Mapping[str, Expr]) -> Expr:
        return self

    def derivative(self, name: str) -> Expr:
        """The derivative in one symbol, which holds wherever both have a value.

        >>> parse("x**2 + log(x)").derivative("x")
        2*x + 1/x
        """
        if isinstance(self, Symbol):
            return ONE if self.name == name else ZERO
        slopes = enumerate(part.derivative(name) for part in self.parts)
        return total(self.partial(place) * slope for place, slope in slopes if slope != ZERO)

    def partial(self, place: int) -> Expr:
        """The derivative in one of `parts`."""
        raise NotImplementedError

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        """The value in the ring of `values`, into which `number` takes a Fraction or a `Real`."""
        raise NotImplementedError

    def ratio(self) -> tuple[Expr, Expr]:
        """A numerator and a denominator that hold no division by a symbol."""
        return self, ONE

    def degree(self) -> int:
        """A bound on the total degree of numerator and denominator. Symbolic powers count once."""
        return sum(part.degree() for part in self.parts)

    def to_sympy(self) -> Any:
        """The same in SymPy, on plain symbols of the same names."""
        import sympy

        def number(value: Any) -> Any:
            return sympy.Rational(value) if isinstance(value, Fraction) else value.to_sympy()

        return self.evaluate({name: sympy.Symbol(name) for name in self.names}, number)

    def __add__(self, other: Any) -> Expr:
        return total([self, expression(other)])

    def __radd__(self, other: Any) -> Expr:
        return expression(other) + self

    def __neg__(self) -> Expr:
        return product([Number(Fraction(-1)), self])

    def __sub__(self, other: Any) -> Expr:
        return self + -expression(other)

    def __rsub__(self, other: Any) -> Expr:
        return expression(other) - self

    def __mul__(self, other: Any) -> Expr:
        return product([self, expression(other)])

    def __rmul__(self, other: Any) -> Expr:
        return expression(other) * self

    def __truediv__(self, other: Any) -> Expr:
        return self * expression(other) ** -1

    def __rtruediv__(self, other: Any) -> Expr:
        return expression(other) / self

    def __pow__(self, other: Any) -> Expr:
        return power(self, expression(other))

    def __rpow__(self, other: Any) -> Expr:
        return expression(other) ** self

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True, repr=False)
class Number(Expr):
    value: Fraction
    #: The significant digits to trust, if it rests on a float that looks rounded.
    trusted: int | None = field(default=None, compare=False)
    names = frozenset[str]()

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        return number(self.value)

    def __neg__(self) -> Expr:
        return Number(-self.value, self.trusted)

    def __str__(self) -> str:
        return rational_text(self.value)


@dataclass(frozen=True, repr=False)
class Algebraic(Expr):
    """An irrational constant, such as a threshold that is put back into its model."""

    value: Real

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        return number(self.value)

    def __str__(self) -> str:
        return f"{self.value.decimal(15)}..."


@dataclass(frozen=True, repr=False)
class Symbol(Expr):
    name: str

    def substitute(self, values: Mapping[str, Expr]) -> Expr:
        return values.get(self.name, self)

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        return values[self.name]

    def degree(self) -> int:
        return 1

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, repr=False)
class Sum(Expr):
    terms: tuple[Expr, ...]

    @property
    def parts(self) -> tuple[Expr, ...]:
        return self.terms

    def substitute(self, values: Mapping[str, Expr]) -> Expr:
        return total(term.substitute(values) for term in self.terms)

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        return reduce(operator.add, (term.evaluate(values, number) for term in self.terms))

    def partial(self, place: int) -> Expr:
        return ONE

    def ratio(self) -> tuple[Expr, Expr]:
        tops, bottoms = zip(*(term.ratio() for term in self.terms), strict=True)
        if all(bottom == ONE for bottom in bottoms):
            return total(tops), ONE
        over: dict[Expr, list[Expr]] = {}
        for top, bottom in zip(tops, bottoms, strict=True):
            over.setdefault(bottom, []).append(top)
        # Each factor of the denominators is needed only to the highest power that it has in one.
        powers = [factors_in(bottom) for bottom in over]
        common = reduce(operator.or_, powers)
        widened = (
            product([total(group), *(base**n for base, n in (common - own).items())])
            for group, own in zip(over.values(), powers, strict=True)
        )
        return total(widened), product(base**n for base, n in common.items())

    def degree(self) -> int:
        top, bottom = self.ratio()
        return max(part.degree() for part in (self.terms if bottom == ONE else (top, bottom)))

    def __str__(self) -> str:
        return " + ".join(map(str, self.terms)).replace("+ -", "- ")


@dataclass(frozen=True, repr=False)
class Product(Expr):
    factors: tuple[Expr, ...]

    @property
    def parts(self) -> tuple[Expr, ...]:
        return self.factors

    def substitute(self, values: Mapping[str, Expr]) -> Expr:
        return product(factor.substitute(values) for factor in self.factors)

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        return reduce(operator.mul, (factor.evaluate(values, number) for factor in self.factors))

    def partial(self, place: int) -> Expr:
        return product(self.factors[:place] + self.factors[place + 1 :])

    def ratio(self) -> tuple[Expr, Expr]:
        tops, bottoms = zip(*(factor.ratio() for factor in self.factors), strict=True)
        return product(tops), product(bottoms)

    def __str__(self) -> str:
        shown = (
            f"({factor})" if isinstance(factor, Sum) else str(factor) for factor in self.factors
        )
        text = "*".join(shown).replace("*1/", "/")
        return "-" + text[3:] if text.startswith("-1*") else text


@dataclass(frozen=True, repr=False)
class Power(Expr):
    """A negative base has a value only with a whole exponent, and zero none with a negative one."""

    base: Expr
    exponent: Expr

    @property
    def parts(self) -> tuple[Expr, ...]:
        return self.base, self.exponent

    @property
    def whole(self) -> int | None:
        """The exponent, if it is a whole number."""
        if isinstance(self.exponent, Number) and self.exponent.value.denominator == 1:
            return self.exponent.value.numerator
        return None

    @property
    def is_total(self) -> bool:
        is_positive = isinstance(self.base, Number) and self.base.value > 0
        counts = str(self.exponent) == "K" if self.whole is None else self.whole >= 0
        return (is_positive or counts) and super().is_total

    def partial(self, place: int) -> Expr:
        if place:
            return self * call("log", self.base)
        return ZERO if self.whole == 0 else self.exponent * self.base ** (self.exponent - 1)

    def substitute(self, values: Mapping[str, Expr]) -> Expr:
        return power(self.base.substitute(values), self.exponent.substitute(values))

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        base, whole = self.base.evaluate(values, number), self.whole
        if isinstance(base, arb) and not base.is_finite():
            return arb.nan()
        if whole is None:
            exponent = self.exponent.evaluate(values, number)
            if isinstance(exponent, Fraction | fmpq) and exponent.denominator != 1:
                _refuse_fractions(self)
            if hasattr(base, "as_coeff_Mul") and getattr(exponent, "q", 1) > _MAX_ROOT:
                import sympy

                # SymPy would raise the primes of a number to powers as long as the denominator.
                if abs(base.as_coeff_Mul()[0]) != 1:
                    exponent = sympy.UnevaluatedExpr(exponent)
            return base**exponent
        if isinstance(base, arb) and whole >= 0:
            return balls.power(base, whole)
        return base**whole if whole >= 0 else number(Fraction(1)) / base**-whole

    def ratio(self) -> tuple[Expr, Expr]:
        if is_function(self):
            return self, ONE
        (top, bottom), whole = self.base.ratio(), self.whole
        if whole is not None and whole < 0:
            return bottom**-whole, top**-whole
        return top**self.exponent, ONE if bottom == ONE else bottom**self.exponent

    def degree(self) -> int:
        return self.base.degree() * abs(self.whole or 1)

    def __str__(self) -> str:
        base, exponent = (str(part) if str(part).isalnum() else f"({part})" for part in self.parts)
        return f"1/{base}" if self.whole == -1 else f"{base}**{exponent}"


@dataclass(frozen=True, repr=False)
class Call(Expr):
    """One of `FUNCTIONS`, applied. The logarithm is the natural one."""

    function: str
    argument: Expr

    @property
    def parts(self) -> tuple[Expr, ...]:
        return (self.argument,)

    @property
    def is_total(self) -> bool:
        is_positive = isinstance(self.argument, Number) and self.argument.value > 0
        return is_positive or (self.function in ("exp", "tanh") and self.argument.is_total)

    def substitute(self, values: Mapping[str, Expr]) -> Expr:
        return call(self.function, self.argument.substitute(values))

    def evaluate(self, values: Mapping[str, Any], number: Callable[[Any], Any]) -> Any:
        argument = self.argument.evaluate(values, number)
        if isinstance(argument, arb):
            # Arb would bound the tanh of what has no value by 1.
            return getattr(argument, self.function)() if argument.is_finite() else arb.nan()
        if hasattr(argument, "free_symbols"):
            import sympy

            return getattr(sympy, self.function)(argument)
        if isinstance(argument, float) or hasattr(argument, "dtype"):
            import numpy as np

            return getattr(np, self.function)(argument)
        if not hasattr(argument, "tanh") and not hasattr(argument, "exp"):
            _refuse_fractions(self)
        return getattr(argument, self.function)()

    def partial(self, place: int) -> Expr:
        if self.function == "tanh":
            # Unlike 1 - tanh(u)**2, this keeps its digits and its sign where u is large.
            return 4 * (call("exp", self.argument) + call("exp", -self.argument)) ** -2
        if self.function == "log":
            return self.argument**-1
        return self if self.function == "exp" else self**-1 / 2

    def __str__(self) -> str:
        return f"{self.function}({self.argument})"


ZERO, ONE = Number(Fraction(0)), Number(Fraction(1))


def is_function(node: Expr, shares: Iterable[str] = ("x",)) -> bool:
    """Whether it is a `Call`, or a power whose exponent is not whole or holds one of `shares`."""
    if isinstance(node, Power) and node.whole is None:
        names = node.exponent.names
        return not names or not names.isdisjoint(shares)
    return isinstance(node, Call)


def may_be_function(node: Expr) -> bool:
    """Whether it is a `Call`, or a power whose exponent is not yet a whole number."""
    return isinstance(node, Call) or (isinstance(node, Power) and node.whole is None)


def _refuse_fractions(node: Expr) -> NoReturn:
    raise InputError(
        f"{quoted(node)} has no exact value as a fraction, which this needs. "
        "Use whole powers only, and no exp, log, sqrt or tanh."
    )


def total(terms: Iterable[Expr]) -> Expr:
    return _combine(Sum, operator.add, ZERO, terms)


def product(factors: Iterable[Expr]) -> Expr:
    return _combine(Product, operator.mul, ONE, factors)


def _combine(
    kind: type[Sum | Product],
    fold: Callable[[Fraction, Fraction], Fraction],
    identity: Number,
    operands: Iterable[Expr],
) -> Expr:
    number, rest = identity, []
    for operand in operands:
        for part in operand.parts if isinstance(operand, kind) else (operand,):
            if not isinstance(part, Number):
                rest.append(part)
            elif number is identity:
                number = part
            elif part.value != identity.value.numerator:
                number = Number(fold(number.value, part.value), number.trusted or part.trusted)
                _check_size(height_bits(number.value))
    if not rest:
        return number
    if kind is Product and not number.value and all(part.is_total for part in rest):
        return ZERO
    if number != identity:
        rest.insert(0, number)
    return rest[0] if len(rest) == 1 else kind(tuple(rest))


def power(base: Expr, exponent: Expr) -> Expr:
    """0^0 is 1."""
    if not isinstance(exponent, Number):
        return ONE if base == ONE and exponent.is_total else Power(base, exponent)
    if exponent.value.denominator != 1:
        root = _root(base, exponent.value.denominator, Power(base, exponent))
        return Power(base, exponent) if root is None else root**exponent.value.numerator
    whole = int(exponent.value)
    if not isinstance(base, Number):
        _check_size(abs(whole) // 1000)
        if whole == 0 and base.is_total:
            return ONE
        return base if whole == 1 else Power(base, exponent)
    if base.value == 0 and whole < 0:
        raise NoModel("an expression divides by zero. Use values at which it is defined.")
    _check_size((height_bits(base.value) - 1) * abs(whole))
    return Number(base.value**whole, base.trusted)


def call(function: str, argument: Expr) -> Expr:
    """One of `FUNCTIONS` of `argument`, as a number where that is rational."""
    applied, known = Call(function, argument), FUNCTIONS[function]
    if known is None:
        return _root(argument, 2, applied) or applied
    if function == "log" and isinstance(argument, Call) and argument.function == "exp":
        return argument.argument
    if not isinstance(argument, Number):
        return applied
    if function == "log" and argument.value <= 0:
        raise NoModel(f"{applied} is undefined. Use values at which its argument is positive.")
    return Number(Fraction(known[1]), argument.trusted) if argument.value == known[0] else applied


def _root(base: Expr, order: int, within: Expr) -> Expr | None:
    """The root of this order, if it is a rational number."""
    if not isinstance(base, Number):
        return None
    if base.value < 0:
        raise NoModel(f"{within} is not a real number. Use values that take no root of a negative.")
    if base.value in (0, 1):
        return base
    if order > height_bits(base.value):
        return None
    root = Fraction(*(int(fmpz(side).root(order)) for side in base.value.as_integer_ratio()))
    return Number(root, base.trusted) if root**order == base.value else None


def rebuilt(entry: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """`entry` with `change` applied to each of its parts."""
    parts = list(map(change, entry.parts))
    if isinstance(entry, Power):
        return power(*parts)
    if isinstance(entry, Call):
        return call(entry.function, *parts)
    return (total if isinstance(entry, Sum) else product)(parts) if parts else entry


def factors_in(entry: Expr) -> Counter[Expr]:
    """The factors of an expression that does not divide, as it is written, with their powers."""
    if isinstance(entry, Product):
        return sum(map(factors_in, entry.factors), Counter())
    if isinstance(entry, Power) and (times := entry.whole):
        return Counter({base: n * times for base, n in factors_in(entry.base).items()})
    return Counter([] if entry == ONE else [entry])


def divisors(entry: Expr) -> list[Expr]:
    """Everything that `entry` divides by, the innermost first. It is undefined at their zeros."""
    powers = (node for node in entry.nodes() if isinstance(node, Power))
    return [node.base for node in powers if str(node.exponent).startswith("-")][::-1]


def distinct(entries: Iterable[Expr]) -> list[Expr]:
    """Each object once. A large description holds a few expressions many times over."""
    return list({id(entry): entry for entry in entries}.values())


def mapped(function: Callable[[Expr], Any], rows: Sequence[Sequence[Expr]]) -> list[list[Any]]:
    """`function` of each entry, called once for each distinct object."""
    rows = list(rows)  # Rows that are built on demand must stay alive while their ids are used.
    values = {id(entry): function(entry) for entry in distinct(chain(*rows))}
    return [[values[id(entry)] for entry in line] for line in rows]


def trusted_digits(entries: Iterable[Expr]) -> int | None:
    """The fewest digits that any rounded float in these entries holds. None if there is none."""
    nodes = (node for entry in entries for node in entry.nodes() if isinstance(node, Number))
    return min((node.trusted for node in nodes if node.trusted), default=None)


def _check_size(bits: int) -> None:
    if bits > MAX_NUMBER_BITS:
        raise LimitError(
            f"an expression needs a number of more than {MAX_NUMBER_BITS * 3 // 10:,} digits, "
            "which is the limit. Use a smaller power."
        )


class Parser(Tokens):
    """This reads numbers, names, `FUNCTIONS`, + - * / ** ^ and brackets. Subclasses extend it."""

    def sum(self) -> Expr:
        terms = [self.product()]
        while mark := self.take("+", "-"):
            terms.append(self.product() if mark == "+" else -self.product())
        return total(terms)

    def product(self) -> Expr:
        factors = [self.signed()]
        while mark := self.take("*", "/"):
            factors.append(self.signed() if mark == "*" else self.signed() ** -1)
        return product(factors)

    def signed(self) -> Expr:
        with self.nested():
            if mark := self.take("+", "-"):
                return self.signed() if mark == "+" else -self.signed()
            base = self.atom()
            return base ** self.signed() if self.take("**", "^") else base

    def atom(self) -> Expr:
        token = self.next
        if self.take("("):
            inside = self.sum()
            if not self.take(")"):
                self.unexpected("an operator or a closing bracket")
            return inside
        if token.kind not in ("number", "name"):
            self.unexpected("a number, a name or a bracket")
        self.index += 1
        return _decimal(token.text) if token.kind == "number" else self.name(token)

    def name(self, token: Token) -> Expr:
        if self.next.text == "(":
            if token.text in FUNCTIONS:
                return call(token.text, self.atom())
            self.fail(
                f"{quoted(token.text)} is not a function. Use exp, log, sqrt or tanh, "
                "numbers, names, + - * / ** and brackets, with * for every product.",
                token,
            )
        if token.text.lower() in _NOT_FINITE:
            self.fail(f"{token.text} is not a finite number. Only K may be inf.", token)
        return Symbol(token.text)


def _decimal(text: str) -> Expr:
    digits, _, exponent = text.lower().partition("e")
    whole, _, decimals = digits.partition(".")
    shift = int(fmpz(exponent.lstrip("+") or "0")) - len(decimals)
    return Number(Fraction(int(fmpz(whole + decimals)))) * Number(Fraction(10)) ** shift


def parse(text: str) -> Expr:
    """The expression that `text` spells.

    >>> parse("5e-2"), parse("2*x^2 - x/3")
    (1/20, 2*x**2 - 1/3*x)
    """
    if _PLAIN_NUMBER.fullmatch(text):
        return Number(Fraction(text))
    parser = Parser(text)
    try:
        result = parser.sum()
    except LangdynError as error:
        if quoted(text) in str(error):
            raise
        raise error.within(f"in {quoted(text)},") from None
    parser.finish()
    return result


def expression(value: Any) -> Expr:
    """Any exact value as an expression. A float is read as `numeric.reading` says."""
    if isinstance(value, Expr):
        return value
    if isinstance(value, str):
        return parse(value)
    if type(value) in (int, Fraction):
        return ZERO if value == 0 else ONE if value == 1 else Number(Fraction(value))
    if hasattr(value, "_as_number_"):
        value = value._as_number_()
    if isinstance(value, Real):
        return Algebraic(value) if value.rational is None else Number(value.rational)
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return Number(Fraction(int(value.numerator), int(value.denominator)))
    if is_float(value):
        return Number(*read(value))
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool):
        return parse(str(value))
    if hasattr(value, "free_symbols"):
        return _from_sympy(value)
    raise InputError(
        f"{quoted(value)} is not a number or an expression. Use one such as 0.25 or '1/4'."
    )


def is_float(value: Any) -> bool:
    """Whether it is a finite float, or SymPy's or mpmath's copy of one."""
    is_inexact = isinstance(value, numbers.Real) and not isinstance(value, numbers.Rational)
    is_inexact = is_inexact or getattr(value, "is_Float", False) is True
    return is_inexact and math.isfinite(value) and not value - float(value)


def _is_algebraic(value: Any) -> bool:
    return all(getattr(value, fact, None) for fact in ("is_number", "is_algebraic", "is_real"))


def _from_sympy(value: Any) -> Expr:
    import sympy

    floats = [number for number in value.atoms(sympy.Float) if is_float(number)]
    if not floats and _is_algebraic(value):
        from analytic.algebra.roots import from_sympy

        return expression(from_sympy(value))
    # Printing would round a float, and would give a root in a form that is not read.
    roots = filter(_is_algebraic, value.atoms(sympy.Pow, sympy.CRootOf))
    if constants := {c: sympy.Symbol(f"constant_{n}_") for n, c in enumerate([*floats, *roots])}:
        general = _from_sympy(value.xreplace(constants))
        return general.substitute({name.name: expression(c) for c, name in constants.items()})
    if value.has(sympy.E):
        e = sympy.Symbol("constant_e_")
        return _from_sympy(value.xreplace({sympy.E: e})).substitute({e.name: call("exp", ONE)})
    result = parse(str(value))
    # Constants such as pi print as symbols do.
    if strays := result.names - {str(symbol) for symbol in value.free_symbols}:
        raise InputError(
            f"{min(strays)} in {quoted(value)} is neither an algebraic real number nor a symbol. "
            "Use a decimal in its place."
        )
    return result
