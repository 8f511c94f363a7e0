"""SymPy expressions as LaTeX, written as a person would write them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter

from analytic.algebra.convert import rational_text
from analytic.export.algebraic import root_in_words
from analytic.export.notation import symbol_latex
from analytic.export.ordering import (
    is_negative,
    ordered_conditions,
    ordered_factors,
    ordered_terms,
    split_fraction,
)

_TALL = re.compile(r"\\(frac|sum|prod|binom|begin|left)")
_RELATIONS = {"==": "=", "!=": r"\ne", "<": "<", ">": ">", "<=": r"\le", ">=": r"\ge"}
_X = sympy.Symbol("x")


def sympy_latex(expression: Any, table: Mapping[str, str]) -> str:
    r"""`expression` on one line, for math mode.

    >>> a, x = sympy.symbols("a x")
    >>> print(sympy_latex((1 - a) * x**2 / 2, {"x": r"\alpha"}))
    \frac{1}{2} (1 - a) \alpha^{2}
    """
    return str(_Printer(table)._print(expression))


def _bracketed(latex: str) -> str:
    if _TALL.search(latex):
        return rf"\left({latex}\right)"
    return rf"\bigl({latex}\bigr)" if "(" in latex else f"({latex})"


class _Printer(LatexPrinter):  # type: ignore[misc]
    def __init__(self, table: Mapping[str, str]) -> None:
        super().__init__()
        self.table = table

    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        return symbol_latex(symbol.name, self.table)

    _print_Dummy = _print_Symbol

    def _print_Rational(self, number: Any) -> str:
        sign, top = "-" * (number.p < 0), rational_text(abs(number.p))
        unsigned = top if number.q == 1 else rf"\frac{{{top}}}{{{rational_text(number.q)}}}"
        return f"{sign}{unsigned}"

    def _print_Add(self, total: Any, order: Any = None) -> str:
        terms: list[str] = [
            _bracketed(self._print(term)) if term.is_Add else self._print(term)
            for term in ordered_terms(total)
        ]
        return terms[0] + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in terms[1:])

    def _print_Mul(self, product: Any) -> str:
        top, bottom = map(ordered_factors, split_fraction(product))
        sign = "-" * is_negative(product)
        if not bottom:
            return sign + self._product(top)
        # Only what belongs to the fraction goes above the bar: 3/2 x², and not (3x²)/2.
        if all(factor.is_Integer for factor in bottom):
            is_short = all(not f.has(_X, sympy.Add, sympy.Function, sympy.Sum) for f in top)
            after = [] if is_short else [factor for factor in top if not factor.is_Integer]
        else:
            after = [factor for factor in top if isinstance(factor, sympy.Sum | sympy.Piecewise)]
            if not any(factor.has(_X) for factor in bottom):
                after = [f for f in top if f.has(_X) or f in after]
        above, below = (
            self._print(factors[0]) if len(factors) == 1 else self._product(factors)
            for factors in ([factor for factor in top if factor not in after], bottom)
        )
        fraction = rf"{sign}\frac{{{above}}}{{{below}}}"
        return f"{fraction} {self._product(after)}" if after else fraction

    def _product(self, factors: list[Any]) -> str:
        latex = ""
        for place, factor in enumerate(factors, 1):
            written = self._print(factor)
            is_open = isinstance(factor, sympy.Sum | sympy.Piecewise) and place < len(factors)
            if factor.is_Add or is_open or written.startswith("-"):
                written = _bracketed(written)
            elif factor.is_Symbol:
                written = _as_operand(written)
            needs_dot = written[0].isdigit() or r"\textit" in written[:7] + latex[-30:]
            latex += ((r" \cdot " if needs_dot else " ") if latex else "") + written
        return latex or "1"

    def _print_Pow(self, power: Any) -> str:
        base, exponent = power.args
        if exponent.is_Number and exponent < 0:
            return self._print_Mul(power)
        written = self._print(base)
        if exponent.is_Rational and exponent.p == 1 and exponent.q > 1:
            return rf"\sqrt{f'[{exponent.q}]' * (exponent.q > 2)}{{{written}}}"
        if base.is_Symbol:
            written = _as_operand(written)
            written = f"{{{written}}}" if re.search("['^]", written) else written
        elif not (base.is_Integer and base >= 0):
            written = _bracketed(written)
        return f"{written}^{{{self._small(exponent)}}}"

    def _small(self, expression: Any) -> str:
        """LaTeX for an exponent or a limit, where a slash reads better than a fraction bar."""
        return re.sub(r"^\\frac\{(\w+)\}\{(\w+)\}$", r"\1/\2", self._print(expression))

    def _print_Sum(self, total: Any) -> str:
        signs = (
            rf"\sum_{{{self._print(index)}={self._small(low)}}}^{{{self._small(high)}}}"
            for index, low, high in reversed(total.limits)
        )
        summand = self._print(total.function)
        needs_brackets = total.function.is_Add or summand.startswith("-")
        return " ".join([*signs, _bracketed(summand) if needs_brackets else summand])

    def _print_binomial(self, ways: Any) -> str:
        return r"\binom{{{}}}{{{}}}".format(*map(self._print, ways.args))

    def _print_Relational(self, relation: Any) -> str:
        left, right = self._print(relation.lhs), self._print(relation.rhs)
        return f"{left} {_RELATIONS[relation.rel_op]} {right}"

    def _joined(self, word: str, parts: Iterable[Any]) -> str:
        written = (
            _bracketed(self._print(p)) if isinstance(p, sympy.And | sympy.Or) else self._print(p)
            for p in parts
        )
        return rf" \text{{ {word} }} ".join(written)

    def _print_And(self, condition: Any) -> str:
        return self._joined("and", ordered_conditions(condition))

    def _print_Or(self, condition: Any) -> str:
        return self._joined("or", ordered_conditions(condition))

    def _print_Not(self, condition: Any) -> str:
        return rf"\text{{not }} {_bracketed(self._print(condition.args[0]))}"

    def _print_BooleanTrue(self, truth: Any) -> str:
        return rf"\text{{{'true' if truth else 'false'}}}"

    _print_BooleanFalse = _print_bool = _print_BooleanTrue

    def _print_Piecewise(self, cases: Any) -> str:
        rows = [
            [
                self._print(value),
                r"\text{otherwise}" if when is sympy.true else rf"\text{{if }} {self._print(when)}",
            ]
            for value, when in cases.args
        ]
        return rf"\begin{{cases}} {_rows(rows)} \end{{cases}}"

    def _print_MatrixBase(self, matrix: Any) -> str:
        rows = _rows([[self._print(entry) for entry in row] for row in matrix.tolist()])
        return rf"\left(\begin{{array}}{{{'c' * matrix.cols}}} {rows} \end{{array}}\right)"

    def _print_ComplexRootOf(self, root: Any) -> str:
        return _bracketed(root_in_words(root).latex)


def _as_operand(symbol: str) -> str:
    """The symbol, in brackets if it was renamed to something like `1 - q`."""
    return _bracketed(symbol) if re.search(r"[-+/]", re.sub(r"\{.*\}", "", symbol)) else symbol


def _rows(rows: list[list[str]]) -> str:
    """The body of an array, with fractions and sums at full size and room between them."""
    is_tall = any(_TALL.search(cell) for row in rows for cell in row)
    lines = (" & ".join(r"\displaystyle " * bool(_TALL.search(c)) + c for c in row) for row in rows)
    return (r" \\[2ex] " if is_tall else r" \\ ").join(lines)
