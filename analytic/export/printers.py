"""Writes SymPy expressions as LaTeX, as text for a reader, or as text for SymPy to read back.

All three put terms and factors in the order in which a person writes them.
"""

import keyword
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.printer import Printer
from sympy.printing.str import StrPrinter

from analytic.algebra.convert import rational_text
from analytic.export.algebraic import fraction, root_in_words
from analytic.export.notation import symbol_latex

_X = sympy.Symbol("x")
#: A coefficient that varies along a sum, such as w_k.
_INDEXED = re.compile(r"[a-z]_[j-m]+$")
_TALL = re.compile(r"\\(frac|sum|prod|binom|begin|left)")
_RELATIONS = {"==": "=", "!=": r"\ne", "<": "<", ">": ">", "<=": r"\le", ">=": r"\ge"}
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


def _is_negative(term: Any) -> bool:
    """Whether `term` is written with a minus sign in front."""
    coefficient = term.as_coeff_Mul()[0]
    return bool(coefficient.p < 0 if coefficient.is_Rational else coefficient.is_negative)


def _ordered_terms(total: Any) -> list[Any]:
    """Falling powers of x, but `1 - a - b` and `b - a` rather than a leading minus sign.

    >>> a, b, x = sympy.symbols("a b x")
    >>> _ordered_terms(1 - a - b), _ordered_terms(a + x - b * x**2)
    ([1, -a, -b], [-b*x**2, x, a])
    """
    terms = sorted(total.args, key=_term_key)
    if _power_of_x(terms[0]) > 1 and len(terms) > 2:
        return terms
    constant = next((term for term in terms if term.is_Number and term > 0), None)
    negative = [_is_negative(term) for term in terms]
    has_brackets = any(term.has(sympy.Add) for term in terms)
    if constant is not None and (negative[0] or total.is_number or has_brackets):
        first = constant
        terms.sort(key=lambda term: (_power_of_x(term), _size(term.as_coeff_Mul()[1])))
    else:
        first = terms[negative.index(False)] if False in negative else terms[0]
    return [first, *(term for term in terms if term is not first)]


def _power_of_x(term: Any) -> int:
    powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(term))
    return sum(int(exponent) for base, exponent in powers if base == _X and exponent.is_Integer)


def _term_key(term: Any) -> Any:
    factors = [f for f in sympy.Mul.make_args(term) if not f.is_Number]
    pairs = [factor.as_base_exp() for factor in factors]
    if all(base.is_Symbol and exponent.is_Integer for base, exponent in pairs):
        powers = sorted((base.name, -int(exponent)) for base, exponent in pairs)
        return -_power_of_x(term), not factors, 0, sum(e for _, e in powers), powers
    return -_power_of_x(term), False, 1 + term.has(sympy.Sum), _size(term), _spelling(term)


def _factor_key(factor: Any) -> Any:
    return (0, False, 1, []) if factor.is_Rational else _rank(factor)


@lru_cache(maxsize=1 << 12)
def _rank(factor: Any) -> Any:
    """Numbers, binomials, parameters, then what holds x; sums and case distinctions last."""
    base = factor.base if factor.is_Pow else factor
    if factor.has(sympy.Sum, sympy.Piecewise) or (factor.is_Symbol and _INDEXED.match(factor.name)):
        rank = 5
    elif isinstance(base, sympy.binomial | sympy.factorial):
        rank = 1
    elif base.is_number:
        rank = 0 if factor.is_Number else 2
    else:
        rank = 3 + base.has(_X)
    return rank, factor.is_Pow and not factor.exp.is_Number, _size(base), _spelling(base)


def _size(expression: Any) -> int:
    return sum(1 for _ in sympy.preorder_traversal(expression))


def _spelling(expression: Any) -> list[str]:
    return [node.name for node in sympy.preorder_traversal(expression) if node.is_Symbol]


def _unrooted(factor: Any) -> list[Any]:
    """The factors of a square root once its squares are taken out. Every symbol is real."""
    if not (factor.is_Pow and factor.exp in (sympy.S.Half, -sympy.S.Half)):
        return [factor]
    outside, inside = [], []
    for part in sympy.Mul.make_args(factor.base):
        base, times = part.as_base_exp()
        is_real = base.free_symbols and base.is_rational_function()
        if is_real and times.is_Integer and times % 2 == 0:
            size = base if times % 4 == 0 else sympy.Abs(base, evaluate=False)
            exponent = times * factor.exp
            outside.append(size if exponent == 1 else sympy.Pow(size, exponent, False))
        else:
            inside.append(part)
    root = [sympy.Pow(sympy.Mul(*inside), factor.exp, False)] if inside else []
    return [*outside, *root] if outside else [factor]


def _is_product(power: Any) -> bool:
    """Whether a power is written as a product or a quotient, as b**-2 is."""
    return bool(power.exp.is_Number and _is_negative(power.exp)) or _unrooted(power) != [power]


def _split_fraction(product: Any, *, tidy: bool = True) -> list[list[Any]]:
    """The factors above and below the fraction bar, without the sign that `is_negative` finds."""
    coefficient, rest = product.as_coeff_Mul()
    top, bottom = [], []
    factors = sympy.Mul.make_args(rest)
    if tidy:
        factors = [part for whole in factors for part in _unrooted(whole)]
    for factor in (-coefficient if _is_negative(coefficient) else coefficient, *factors):
        if factor.is_Rational:
            top.append(sympy.Integer(factor.p))
            bottom.append(sympy.Integer(factor.q))
        elif factor.is_Pow and factor.exp.is_Number and _is_negative(factor.exp):
            is_plain = factor.exp == -1
            bottom.append(factor.base if is_plain else sympy.Pow(factor.base, -factor.exp, False))
        else:
            top.append(factor)
    kept = ([f for f in side if f is not sympy.S.One] for side in (top, bottom))
    return [sorted(side, key=_factor_key) for side in kept]


def _sum(terms: list[str]) -> str:
    return terms[0] + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in terms[1:])


class _Remembering(Printer):  # type: ignore[misc]
    """Writes each power once. A long polynomial has the same few in thousands of terms."""

    def _print(self, expression: Any, **options: Any) -> Any:
        if options or not isinstance(expression, sympy.Pow):
            return super()._print(expression, **options)
        if expression not in self._powers:
            self._powers[expression] = super()._print(expression)
        return self._powers[expression]

    @cached_property
    def _powers(self) -> dict[Any, Any]:
        return {}


class _Conditions(Printer):  # type: ignore[misc]
    """Writes conditions in words, with the shortest part first."""

    #: The pattern for "and" or "or" between two parts, and the word that negates a part.
    joint, negation = " {} ", "not "
    bracketed: Callable[[str], str]

    def _print_And(self, condition: Any) -> str:
        parts = sorted(condition.args, key=lambda part: (_size(part), _spelling(part)))
        written = {
            part: (self.bracketed if isinstance(part, sympy.And | sympy.Or) else str)(
                self._print(part)
            )
            for part in parts
        }
        is_and = isinstance(condition, sympy.And)
        # Two bounds on one symbol are written as one, as in 0 < a < 1.
        above = {p.lhs: p for p in parts if isinstance(p, sympy.Lt | sympy.Le) and p.lhs.is_Symbol}
        for low in parts if is_and else ():
            if isinstance(low, sympy.Gt | sympy.Ge) and low.lhs in above:
                end = written.pop(above.pop(low.lhs)).removeprefix(self._print(low.lhs))
                written[low] = self._print(low.reversed) + end
        return self.joint.format("and" if is_and else "or").join(written.values())

    _print_Or = _print_And

    def _print_Not(self, condition: Any) -> str:
        return self.negation + self.bracketed(self._print(condition.args[0]))


def sympy_latex(expression: Any, table: Mapping[str, str]) -> str:
    r"""`expression` on one line, for math mode.

    >>> a, x = sympy.symbols("a x")
    >>> print(sympy_latex((1 - a) * x**2 / 2, {"x": r"\alpha"}))
    \frac{1}{2} (1 - a) \alpha^{2}
    """
    return str(_Latex(table)._print(expression))


def _bracketed(latex: str) -> str:
    if _TALL.search(latex):
        return rf"\left({latex}\right)"
    return rf"\bigl({latex}\bigr)" if "(" in latex else f"({latex})"


class _Latex(_Remembering, _Conditions, LatexPrinter):  # type: ignore[misc]
    joint, negation = r" \text{{ {} }} ", r"\text{not } "
    bracketed = staticmethod(_bracketed)

    def __init__(self, table: Mapping[str, str]) -> None:
        super().__init__()
        self.table = table

    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        return symbol_latex(symbol.name, self.table)

    _print_Dummy = _print_Symbol

    def _print_Rational(self, number: Any) -> str:
        return fraction(Fraction(number.p, number.q)).latex

    def _print_Add(self, total: Any, order: Any = None) -> str:
        terms = _ordered_terms(total)
        return _sum([_bracketed(self._print(t)) if t.is_Add else self._print(t) for t in terms])

    def _print_Mul(self, product: Any) -> str:
        top, bottom = _split_fraction(product)
        sign = "-" * _is_negative(product)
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
        quotient = rf"{sign}\frac{{{above}}}{{{below}}}"
        return f"{quotient} {self._product(after)}" if after else quotient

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
        if _is_product(power):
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
        return f" {_RELATIONS[relation.rel_op]} ".join(map(self._print, relation.args))

    def _print_BooleanTrue(self, truth: Any) -> str:
        return r"\text{true}" if truth else r"\text{false}"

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


class _Arithmetic(_Remembering, StrPrinter):  # type: ignore[misc]
    def _print_Rational(self, number: Any) -> str:
        return rational_text(Fraction(number.p, number.q))

    def _print_Integer(self, number: Any) -> str:
        return self._print_Rational(number)

    def _print_Add(self, total: Any, order: Any = None) -> str:
        terms = _ordered_terms(total)
        return _sum([self.parenthesize(term, PRECEDENCE["Add"], strict=True) for term in terms])

    def _print_Mul(self, product: Any) -> str:
        top, bottom = (
            [self.parenthesize(factor, PRECEDENCE["Mul"]) for factor in factors]
            for factors in _split_fraction(product, tidy=isinstance(self, _Readable))
        )
        text = "-" * _is_negative(product) + ("*".join(top) or "1")
        if len(bottom) > 1:
            return f"{text}/({'*'.join(bottom)})"
        return "/".join([text, *bottom])

    def _print_MatrixBase(self, matrix: Any) -> str:
        return f"Matrix({self._print(matrix.tolist())})"


class _Readable(_Conditions, _Arithmetic):
    bracketed = staticmethod("({})".format)

    def _print_Pow(self, power: Any, rational: bool = False) -> str:
        return self._print_Mul(power) if _is_product(power) else str(super()._print_Pow(power))

    def _print_Relational(self, relation: Any) -> str:
        mark = "=" if relation.rel_op == "==" else relation.rel_op
        return f"{self._print(relation.lhs)} {mark} {self._print(relation.rhs)}"

    def _print_Piecewise(self, cases: Any) -> str:
        words = (
            self._print(value)
            + (" otherwise" if when is sympy.true else f" if {self._print(when)}")
            for value, when in cases.args
        )
        return f"({'; '.join(words)})"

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
            return f"Add({', '.join(map(self._print, _ordered_terms(total)))})"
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
