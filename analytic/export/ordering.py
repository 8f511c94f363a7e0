"""Puts the terms and factors of a SymPy expression in the order in which a person writes them."""

import re
from typing import Any

import sympy

_X = sympy.Symbol("x")
#: A coefficient that varies along a sum, such as w_k.
_INDEXED = re.compile(r"[a-z]_[j-m]+$")


def is_negative(term: Any) -> bool:
    """Whether `term` is written with a minus sign in front."""
    return bool(term.as_coeff_Mul()[0].is_negative)


def ordered_terms(total: Any) -> list[Any]:
    """Falling powers of x, but `1 - a - b` and `b - a` rather than a leading minus sign.

    >>> a, b, x = sympy.symbols("a b x")
    >>> ordered_terms(1 - a - b), ordered_terms(a + x - b * x**2)
    ([1, -a, -b], [-b*x**2, x, a])
    """
    terms = sorted(total.args, key=_term_key)
    if _power_of_x(terms[0]) > 1 and len(terms) > 2:
        return terms
    constant = next((term for term in terms if term.is_Number and term > 0), None)
    negative = [is_negative(term) for term in terms]
    if constant is not None and (negative[0] or total.is_number or _has_brackets(terms)):
        first = constant
        terms.sort(key=lambda term: (_power_of_x(term), _size(term.as_coeff_Mul()[1])))
    else:
        first = terms[negative.index(False)] if False in negative else terms[0]
    return [first, *(term for term in terms if term is not first)]


def ordered_factors(factors: list[Any]) -> list[Any]:
    """Numbers, binomials, parameters, then what holds x; sums and case distinctions last."""
    return sorted(factors, key=_factor_key)


def _has_brackets(terms: list[Any]) -> bool:
    return any(term.has(sympy.Add) for term in terms)


def _power_of_x(term: Any) -> int:
    powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(term))
    return sum(int(exponent) for base, exponent in powers if base == _X and exponent.is_Integer)


def _term_key(term: Any) -> Any:
    factors = [f for f in sympy.Mul.make_args(term) if not f.is_Number]
    is_monomial = all(_is_plain_power(factor) for factor in factors)
    if is_monomial:
        powers = sorted((f.as_base_exp()[0].name, -int(f.as_base_exp()[1])) for f in factors)
        return -_power_of_x(term), not factors, 0, sum(e for _, e in powers), powers
    return -_power_of_x(term), False, 1 + term.has(sympy.Sum), _size(term), _spelling(term)


def _is_plain_power(factor: Any) -> bool:
    base, exponent = factor.as_base_exp()
    return bool(base.is_Symbol and exponent.is_Integer)


def _factor_key(factor: Any) -> Any:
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


def split_fraction(product: Any) -> tuple[list[Any], list[Any]]:
    """The factors above and below the fraction bar, without the sign that `is_negative` finds."""
    coefficient, rest = product.as_coeff_Mul()
    top, bottom = [], []
    for factor in (abs(coefficient), *sympy.Mul.make_args(rest)):
        if factor.is_Rational:
            top.append(sympy.Integer(factor.p))
            bottom.append(sympy.Integer(factor.q))
        elif factor.is_Pow and factor.exp.is_Number and factor.exp < 0:
            is_plain = factor.exp == -1
            bottom.append(factor.base if is_plain else sympy.Pow(factor.base, -factor.exp, False))
        else:
            top.append(factor)
    return [f for f in top if f != 1], [f for f in bottom if f != 1]


def ordered_conditions(condition: Any) -> list[Any]:
    """The parts of a conjunction or disjunction, the shortest first."""
    return sorted(condition.args, key=lambda part: (_size(part), _spelling(part)))
