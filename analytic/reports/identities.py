"""Equality of two formulas, where exponents and binomials may hold symbols such as K.

Such symbols stand for whole numbers. Every power and factorial is rewritten in terms of a few
basic ones, say s^K and (K - i)!, and these are then treated as independent unknowns. What cancels
for all values of the unknowns cancels for every K at which both sides are defined. The converse
fails, so a true identity may be missed, but a false one is never accepted.
"""

import itertools
from collections import defaultdict
from typing import Any

import sympy

from analytic.algebra.real import Real
from analytic.errors import InputError, quoted


def same(left: Any, right: Any) -> bool:
    """Whether two numbers, formulas, words, or matrices or lists of them are shown to be equal.

    >>> s, K = sympy.symbols("s K")
    >>> same((s**2 - s) ** (K + 1), s ** (K + 1) * (s - 1) ** K * (s - 1)), same(s**K, s**2)
    (True, False)
    """
    left, right = _listed(left), _listed(right)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    if any(side is None or isinstance(side, list | str | Real) for side in (left, right)):
        return bool(left == right)
    left, right = _formula(left), _formula(right)
    if not (isinstance(left, sympy.Expr) and isinstance(right, sympy.Expr)):
        return bool(left == right)
    if sympy.Tuple(left, right).has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo):
        return False
    unknowns: dict[Any, Any] = defaultdict(sympy.Dummy)
    sides = sympy.Tuple(_rational(left, unknowns), _rational(right, unknowns))
    functions, *_ = sympy.field(sorted(sides.free_symbols, key=str), sympy.ZZ)
    # (-1)^K is no free unknown: it is 1 or -1.
    signs = [
        u for key, u in unknowns.items() if isinstance(key, tuple) and key[:2] == (sympy.Pow, -1)
    ]
    cases = (
        sides.xreplace(dict(zip(signs, values, strict=True)))
        for values in itertools.product((sympy.S.One, -sympy.S.One), repeat=len(signs))
    )
    try:
        return all(
            not case.has(sympy.zoo, sympy.nan)
            and not functions.from_expr(case[0]) - functions.from_expr(case[1])
            for case in cases
        )
    except ZeroDivisionError:
        return False


def whole_symbols(thing: Any) -> set[str]:
    """The names that stand in an exponent or a factorial, anywhere in `thing`."""
    thing = _listed(thing)
    if isinstance(thing, list):
        return {name for entry in thing for name in whole_symbols(entry)}
    if not isinstance(thing, sympy.Basic):
        return set()
    places = [power.exp for power in thing.atoms(sympy.Pow)]
    places += thing.atoms(sympy.binomial, sympy.factorial)
    return {symbol.name for place in places for symbol in place.free_symbols}


def _listed(thing: Any) -> Any:
    if hasattr(thing, "tolist"):
        return thing.tolist()
    return list(thing) if isinstance(thing, tuple) else thing


def _formula(thing: Any) -> Any:
    try:
        formula = sympy.sympify(thing, strict=True)
    except sympy.SympifyError:
        raise InputError(
            f"{quoted(thing)} cannot be compared exactly. Give a number or a SymPy expression."
        ) from None
    if formula.has(sympy.Float):
        raise InputError(f"{quoted(thing)} holds a float, which is not exact. Use a fraction.")
    return by_name(formula)


def by_name(formula: Any) -> Any:
    """`formula` on plain symbols. A reader knows a symbol by its name, whatever SymPy assumes."""
    return formula.xreplace({s: sympy.Symbol(s.name) for s in formula.atoms(sympy.Symbol)})


def _rational(formula: Any, unknowns: dict[Any, Any]) -> Any:
    """`formula` as a rational function of its symbols and of `unknowns`."""
    if formula.is_Symbol or formula.is_Rational:
        return formula
    if formula.is_Add or formula.is_Mul or (formula.is_Pow and formula.exp.is_Integer):
        return formula.func(*(_rational(part, unknowns) for part in formula.args))
    if isinstance(formula, sympy.binomial | sympy.factorial):
        return _rational(formula.rewrite(sympy.gamma), unknowns)
    if isinstance(formula, sympy.Sum) and formula.limits[-1][2].is_Integer:
        written_out = formula.doit()
        if not written_out.has(sympy.Sum):
            return _rational(written_out, unknowns)
    if isinstance(formula, sympy.gamma):
        shift, rest = sympy.expand(formula.args[0]).as_coeff_Add()
        if shift.is_Integer and rest != 0:
            return sympy.rf(rest, shift) * unknowns[sympy.gamma, rest]
    if formula.is_Pow:
        terms = sympy.expand(formula.exp).as_coefficients_dict()
        if all(n.is_Integer and (symbol == 1 or symbol.is_Symbol) for symbol, n in terms.items()):
            base = _rational(formula.base, unknowns)
            return sympy.Mul(*(_power(base, s, unknowns) ** n for s, n in terms.items()))
    return unknowns[formula]


def _power(base: Any, exponent: Any, unknowns: dict[Any, Any]) -> Any:
    """base^exponent as a product over the irreducible factors of the base."""
    if exponent == 1:
        return base
    power = sympy.Integer(1)
    for side, direction in zip(sympy.fraction(sympy.cancel(base)), (1, -1), strict=True):
        content, factors = sympy.factor_list(side)
        for factor, count in [*sympy.factorrat(content).items(), *factors]:
            power *= unknowns[sympy.Pow, factor, exponent] ** (direction * count)
    return power
