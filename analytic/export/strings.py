"""SymPy expressions as text: for a reader, or for SymPy to read back."""

import keyword
import unicodedata
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import sympy
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from analytic.algebra.convert import rational_text
from analytic.export.algebraic import root_in_words
from analytic.export.ordering import (
    is_negative,
    ordered_conditions,
    ordered_factors,
    ordered_terms,
    split_fraction,
)

#: Python reads at most 4,300 decimal digits, but any number of hexadecimal ones.
_LONGEST_DECIMAL_BITS = 14_000
#: Python's compiler recurses once for each + in a row.
_LONGEST_CHAIN = 200
#: The names in our text, or in SymPy's reading of it, which a symbol must not hide.
_OUR_WORDS = frozenset(
    {"Abs", "Add", "CRootOf", "Eq", "Float", "Integer", "ITE", "Matrix", "Max", "Min", "Ne"}
    | {"Piecewise", "Rational", "Sum", "Symbol", "binomial", "ceiling", "exp", "factorial"}
    | {"MatAdd", "MatMul", "MatPow", "Trace", "floor", "log", "sign", "sqrt"}
)


def readable(expression: Any) -> str:
    """Text for a terminal, with conditions in words.

    >>> a, b = sympy.symbols("a b")
    >>> readable((a > 1 - b) & sympy.Ne(a, 1))
    'a != 1 and a > 1 - b'
    """
    return str(_Readable().doprint(expression))


def parsable(expression: Any) -> str:
    """Text that `sympify` reads back, given a plain symbol for each of `symbol_names`."""
    return str(_Parsable().doprint(expression))


def symbol_names(expressions: Iterable[Any]) -> list[str]:
    """The names that `parsable` leaves for its reader to define."""
    names = {s.name for e in expressions for s in getattr(e, "free_symbols", ())}
    return sorted(names - _OUR_WORDS)


class _Arithmetic(StrPrinter):  # type: ignore[misc]
    def _print_Rational(self, number: Any) -> str:
        return rational_text(Fraction(number.p, number.q))

    def _print_Integer(self, number: Any) -> str:
        return self._print_Rational(number)

    def _print_Add(self, total: Any, order: Any = None) -> str:
        terms: list[str] = [
            self.parenthesize(t, PRECEDENCE["Add"], strict=True) for t in ordered_terms(total)
        ]
        return terms[0] + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in terms[1:])

    def _print_Mul(self, product: Any) -> str:
        top, bottom = (
            [self.parenthesize(factor, PRECEDENCE["Mul"]) for factor in ordered_factors(factors)]
            for factors in split_fraction(product)
        )
        text = "-" * is_negative(product) + ("*".join(top) or "1")
        if len(bottom) > 1:
            return f"{text}/({'*'.join(bottom)})"
        return "/".join([text, *bottom])

    def _print_MatrixBase(self, matrix: Any) -> str:
        return f"Matrix({self._print(matrix.tolist())})"


class _Readable(_Arithmetic):
    def _print_Relational(self, relation: Any) -> str:
        mark = "=" if relation.rel_op == "==" else relation.rel_op
        return f"{self._print(relation.lhs)} {mark} {self._print(relation.rhs)}"

    def _joined(self, word: str, parts: Iterable[Any]) -> str:
        texts = (
            f"({self._print(p)})" if isinstance(p, sympy.And | sympy.Or) else self._print(p)
            for p in parts
        )
        return f" {word} ".join(texts)

    def _print_And(self, condition: Any) -> str:
        return self._joined("and", ordered_conditions(condition))

    def _print_Or(self, condition: Any) -> str:
        return self._joined("or", ordered_conditions(condition))

    def _print_Not(self, condition: Any) -> str:
        return f"not ({self._print(condition.args[0])})"

    def _print_Dummy(self, symbol: Any) -> str:
        return str(symbol.name)

    def _print_ComplexRootOf(self, root: Any) -> str:
        return f"({root_in_words(root).text})"


class _Parsable(_Arithmetic):
    def _print_Rational(self, number: Any) -> str:
        parts = (number.p,) if number.q == 1 else (number.p, number.q)
        return "/".join(hex(n) if n.bit_length() > _LONGEST_DECIMAL_BITS else str(n) for n in parts)

    def _print_Add(self, total: Any, order: Any = None) -> str:
        if len(total.args) > _LONGEST_CHAIN:
            return f"Add({', '.join(map(self._print, ordered_terms(total)))})"
        return super()._print_Add(total)

    def _print_Symbol(self, symbol: Any) -> str:
        name: str = symbol.name
        is_plain = name.isidentifier() and unicodedata.is_normalized("NFKC", name)
        if is_plain and not keyword.iskeyword(name) and name not in _OUR_WORDS:
            return name
        return f"Symbol({name!r})"

    _print_Dummy = _print_Symbol

    def _print_MatMul(self, product: Any) -> str:
        # With operators, SymPy would try to raise the matrix to a symbolic power as it reads.
        return f"{type(product).__name__}({', '.join(map(self._print, product.args))})"

    _print_MatAdd = _print_MatPow = _print_MatMul

    def _print_Exp1(self, constant: Any) -> str:
        return "exp(1)"
