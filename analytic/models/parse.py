"""The one reader of what users type. It builds an `Expr` and never runs anything."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn

from flint import fmpz

from analytic.algebra.real import Real
from analytic.errors import InputError, LangdynError, LimitError, quoted
from analytic.models.expression import ONE, ZERO, Algebraic, Expr, Number, Symbol, product, total
from analytic.size_limits import MAX_NESTING, MAX_TEXT_LENGTH
from numeric.reading import read

_TOKEN = re.compile(
    r"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      |(?P<name>[^\W\d]\w*)
      |(?P<mark>\*\*|<=|>=|==|!=|\S))""",
    re.VERBOSE,
)
_PLAIN_NUMBER = re.compile(r"[0-9]{1,99}(\.[0-9]{1,99}|/[1-9][0-9]{0,99})?")
#: Digits with marks between them, as prose and spreadsheets write numbers.
_MARKED_NUMBER = re.compile(r"[0-9]+(?:[,._'’\s][0-9]+)+")
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?P<mark>[^0-9])(?:[0-9]{2,3}(?P=mark))*[0-9]{3})"
    r"(?:(?!(?P=mark))[.,](?P<decimals>[0-9]+))?"
)
TYPOGRAPHY = str.maketrans({"−": "-", "×": "*", "·": "*"})
_NOT_FINITE = {"inf", "infinity", "nan", "oo"}


class Token(NamedTuple):
    kind: str  # "number", "name", "mark" or "end"
    text: str
    position: int


class Parser:
    """Numbers, names, + - * / ** ^ and brackets. Subclasses extend the grammar."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_TEXT_LENGTH:
            raise LimitError(
                f"{quoted(text)} is past the limit of {MAX_TEXT_LENGTH:,} characters. Shorten it."
            )
        self.text = text
        self.tokens = [
            Token(kind, match[kind], match.start(kind))
            for match in _TOKEN.finditer(text.translate(TYPOGRAPHY).rstrip())
            if (kind := match.lastgroup)
        ]
        self.tokens.append(Token("end", "", len(text)))
        self.index = self.depth = 0

    @property
    def next(self) -> Token:
        return self.tokens[self.index]

    def take(self, *texts: str) -> str | None:
        """Consume the next token if it is one of `texts`."""
        if self.next.text not in texts:
            return None
        self.index += 1
        return self.tokens[self.index - 1].text

    def fail(self, problem: str, token: Token | None = None) -> NoReturn:
        token = token or self.next
        place = "the end" if token.kind == "end" else f"character {token.position + 1}"
        raise InputError(f"cannot read {quoted(self.text)} at {place}: {problem}")

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.next
        for match in _MARKED_NUMBER.finditer(self.text):
            if match.start() < token.position < match.end() and (advice := _unmarked(match)):
                self.fail(advice)
        if token.text == "%":
            self.fail("percentages are not read. Write 5% as 0.05.")
        self.fail(f"expected {wanted}" + (f", not {quoted(token.text)}." if token.text else "."))

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self.depth >= MAX_NESTING:
            self.fail(f"it is nested more than {MAX_NESTING} deep. Use fewer brackets.")
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    def finish(self) -> None:
        if self.next.kind != "end":
            self.unexpected("an operator such as * or +")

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
            self.fail(
                f"{quoted(token.text)} is not a function. "
                "Use numbers, names, + - * / ** and brackets, with * for every product.",
                token,
            )
        if token.text.lower() in _NOT_FINITE:
            self.fail(f"{token.text} is not a finite number. Only K may be inf.", token)
        return Symbol(token.text)


def _unmarked(match: re.Match[str]) -> str | None:
    """How to write a number that has a decimal comma, or marks between its thousands."""

    def written(number: str) -> str:
        return quoted(match.string[: match.start()] + number + match.string[match.end() :])

    has_one_comma = re.fullmatch("[0-9]+,[0-9]+", match[0])
    pointed = quoted(re.sub("(?<=[0-9]),(?=[0-9])", ".", match.string))
    if not (groups := _GROUPED.fullmatch(match[0])):
        return f"decimals take a point. Write {pointed}." if has_one_comma else None
    plain = groups["whole"].replace(groups["mark"], "")
    plain += f".{groups['decimals']}" if groups["decimals"] else ""
    advice = f"thousands take no mark. Write {written(plain)}"
    may_be_decimal = has_one_comma and not match[0].endswith(",000")
    return advice + (f", or {pointed} if the comma is a decimal mark." if may_be_decimal else ".")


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
        raise type(error)(f"in {quoted(text)}, {error}") from None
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
        from analytic.algebra.radicals import from_sympy

        return expression(from_sympy(value))
    # Printing would round a float, and would give a root in a form that is not read.
    roots = filter(_is_algebraic, value.atoms(sympy.Pow, sympy.CRootOf))
    if constants := {c: sympy.Symbol(f"constant_{n}_") for n, c in enumerate([*floats, *roots])}:
        general = _from_sympy(value.xreplace(constants))
        return general.substitute({name.name: expression(c) for c, name in constants.items()})
    result = parse(str(value))
    # Constants such as pi print as symbols do.
    if strays := result.names - {str(symbol) for symbol in value.free_symbols}:
        raise InputError(
            f"{min(strays)} in {quoted(value)} is neither an algebraic real number nor a symbol. "
            "Use a decimal in its place."
        )
    return result


def exact(value: Any, name: str) -> Fraction:
    """`value` as a fraction, for the setting called `name`."""
    result = expression(value)
    if not isinstance(result, Number):
        raise InputError(f"{name}={result} is not a rational number. Use one such as {name}=1/2.")
    return result.value


def whole(value: Any, name: str, least: int = 1) -> int:
    """`value` as a whole number of at least `least`."""
    result = expression(value)
    if isinstance(value, str) and re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", text := value.strip()):
        raise InputError(
            f"{name}={text} may have a point between its thousands. Write a whole number with no "
            f"mark, as in {name}={text.replace('.', '')}."
        )
    if not isinstance(result, Number) or result.value.denominator != 1 or result.value < least:
        raise InputError(
            f"{name}={shown(value)} is not a whole number of at least {least}. "
            f"Use one such as {name}={least + 2}."
        )
    return int(result.value)


def flag(value: Any, name: str) -> bool:
    """`value` as true or false."""
    word = str(value).strip().lower()
    if word not in ("true", "yes", "1", "false", "no", "0"):
        raise InputError(f"{name}={shown(value)} is neither true nor false. Use {name}=true.")
    return word in ("true", "yes", "1")


def commas(text: str, name: str) -> list[str]:
    """The items of a list. `1,000` is not the list of 1 and 0."""
    if re.search(r"(?<![0-9.])[1-9][0-9]{0,2},0[0-9]{2}(?![0-9])", text):
        plain = re.sub(r"(?<=[0-9]),(?=0[0-9]{2}(?![0-9]))", "", text)
        raise InputError(
            f"commas separate the values of {name}, and thousands take no mark. "
            f"Write {quoted(plain)}."
        )
    return text.split(",")


def is_infinite(value: Any) -> bool:
    if isinstance(value, numbers.Rational):
        return False
    return str(value).strip().lower() in ("inf", "infinity", "oo", "∞")


def shown(value: Any) -> str:
    """A setting as the user gave it, for a message."""
    return quoted(typed(value))[1:-1]


def typed(value: Any) -> str:
    """A value as text that means the same when it is typed."""
    is_rational = isinstance(value, Fraction | int) and not isinstance(value, bool)
    if is_rational or (is_float(value) and expression(value) != parse(str(value))):
        return str(expression(value))
    return str(value)
