"""The means of writing a formula: symbols, abbreviations, and what is known of their ranges."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import sympy
from sympy.core.parameters import distribute

from analytic.document import Notation
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.models.ranges import REAL, UNIT, Domain, is_bounded
from analytic.models.typed_map import Map

X, K = sympy.symbols("x K")
HALF = sympy.Rational(1, 2)
#: A higher power of a number is left as a power.
_HIGHEST_EVALUATED = 200
_MOST_CORNER_SYMBOLS = 8
#: The most operations in a polynomial that is factored in the hope of a shorter form.
_MOST_FACTORED = 30
#: Letters for when the usual one is taken, small and capital.
_SPARE = ("vurs", "UVWR")


@dataclass(frozen=True)
class Written:
    """A map in SymPy, and how a reader is shown it."""

    expression: Any
    shown: Any | Notation
    #: The abbreviations in `shown`, each with its meaning.
    where: Sequence[tuple[Any, Any]] = ()
    #: In a polynomial form, from the constant up.
    coefficients: Sequence[Any] = ()


@dataclass
class Draft:
    """One formula in the making. Abbreviations get names that the model does not use."""

    model: Description
    where: dict[Any, Any] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)

    def read(self, entry: Expr) -> Any:
        """An entry in SymPy, with the model's values put in."""
        entry = self.model.resolve(entry)
        return entry.to_sympy() if entry.is_algebraic() else unrooted(entry.to_sympy(), self.ranges)

    @property
    def ranges(self) -> dict[str, Domain]:
        shares = ("x", *getattr(self.model, "variables", ()))
        return dict.fromkeys(shares, UNIT) | self.model.ranges()

    def symbol(self, name: str) -> Any:
        model = self.model
        notation = model.latex_names()
        used = {*self.taken, model.variable, *model.parameters, *notation, *notation.values()}
        letter, mark, below = name.partition("_")
        others = (f"{other}{mark}{below}" for other in _SPARE[letter.isupper()])
        numbered = (f"{name}_{i}" for i in itertools.count())
        name = next(n for n in itertools.chain([name], others, numbered) if n not in used)
        self.taken.add(name)
        return sympy.Symbol(name)

    def named(self, name: str, value: Any) -> Any:
        """A new symbol for `value`, unless that is as short as a symbol."""
        if value.is_Atom:
            return value
        known = (symbol for symbol, meaning in self.where.items() if meaning == value)
        symbol = next(known, None) or self.symbol(name)
        self.where[symbol] = value
        return symbol

    def spelt_out(self, value: Any) -> Any:
        for symbol, meaning in reversed(self.where.items()):
            value = value.xreplace({symbol: meaning})
        return value

    def written(self, value: Any) -> Written:
        where: list[tuple[Any, Any]] = []
        for symbol, meaning in reversed(self.where.items()):
            if any(part.has(symbol) for part in (value, *(later for _, later in where))):
                where.insert(0, (symbol, meaning))
        return Written(self.spelt_out(value), value, tuple(where))

    def extremes(self, value: Any) -> tuple[Any, Any]:
        """Bounds on `value` over the parameters and shares."""
        return _extremes(self.spelt_out(sympy.sympify(value, strict=True)), self.ranges)


def _extremes(value: Any, ranges: Mapping[str, Domain]) -> tuple[Any, Any]:
    """A polynomial of degree one in each symbol is extreme at corners. Others get no bounds, and
    nor does one with a symbol whose range has no end."""
    symbols = sorted(value.free_symbols, key=str)
    if len(symbols) <= _MOST_CORNER_SYMBOLS and all(
        is_bounded(ranges.get(s.name, REAL)) and value.is_polynomial(s) and value.diff(s, 2) == 0
        for s in symbols
    ):
        ends = [[(s, sympy.Rational(end)) for end in ranges[s.name]] for s in symbols]
        corners = [value.xreplace(dict(corner)) for corner in itertools.product(*ends)]
        return min(corners), max(corners)
    return -sympy.oo, sympy.oo


def unrooted(value: Any, ranges: Mapping[str, Domain]) -> Any:
    """`value` with sqrt(p**2*q) as p*sqrt(q), wherever the ranges show the sign of such a p."""
    names = (name for name, (low, _) in ranges.items() if low >= 0)
    known = {sympy.Symbol(name): sympy.Dummy(nonnegative=True) for name in names}

    def size(base: Any) -> Any:
        low, high = _extremes(base, ranges)
        if low >= 0 or base.xreplace(known).is_nonnegative:
            return base
        return -base if high <= 0 else None

    def opened(root: Any) -> Any:
        outside, inside = [], []
        for factor in sympy.Mul.make_args(root.base):
            base, times = factor.as_base_exp()
            if times.is_even and (own := size(base)):
                outside.append(own ** (times * root.exp))
            else:
                inside.append(factor)
        return sympy.Mul(*outside, sympy.Mul(*inside) ** root.exp)

    return value.replace(lambda node: node.is_Pow and node.exp in (HALF, -HALF), opened)


def as_written(model: Description, formula: Expr) -> Any:
    """A typed formula with its brackets kept, but with no fractions inside a quotient's sums.

    Where the formula is ours and not the user's, like terms are also collected.
    """
    with distribute(False):
        value = Draft(model).read(formula)
        if type(model) is not Map:
            value = value.replace(lambda node: node.is_Add, collected)
        return value.replace(lambda node: node.is_Mul or node.is_Pow, _cleared)


def collected(value: Any) -> Any:
    """A short polynomial with like terms joined, or in factors if that is much shorter."""
    size = sympy.count_ops(value)
    if size > _MOST_FACTORED or value.has(sympy.Pow, sympy.Function) or not value.free_symbols:
        return value
    with distribute(True):
        if len(value.free_symbols) == 1 and sympy.degree(value) < 2:
            return sympy.expand(value)
        factored = sympy.factor(value)
    return factored if 3 * sympy.count_ops(factored) <= 2 * size else value


def _cleared(product: Any) -> Any:
    """x/(10*(x/20 + 1/20)) as 2*x/(x + 1). Only numbers move, so no value is gained or lost."""
    factors = [factor.as_base_exp() for factor in sympy.Mul.make_args(product)]
    if not any(base.is_Add and exponent == -1 for base, exponent in factors):
        return product
    parts = []
    for base, exponent in factors:
        content, rest = base.primitive() if base.is_Add and exponent in (1, -1) else (1, base)
        is_fraction = sympy.S(content).q > 1
        parts += [content**exponent, rest**exponent] if is_fraction else [base**exponent]
    return sympy.Mul(*parts)


def mixture(first: Any, second: Any, share: Any = X) -> Any:
    """What is heard from a population in which `share` speak the first grammar."""
    return first if first == second else share * first + (1 - share) * second


def power(base: Any, exponent: Any) -> Any:
    """A power whose exponent is at least 0, with 0^0 = 1. A huge number is not multiplied out."""
    base, exponent = sympy.S(base), sympy.S(exponent)
    has_number = abs(base.as_coeff_Mul()[0]) not in (0, 1)
    # Any other base may turn into a number when its abbreviations are spelt out.
    highest = _HIGHEST_EVALUATED if has_number else 50 * _HIGHEST_EVALUATED
    if exponent.is_Integer and exponent > highest and base not in (0, 1):
        return base ** sympy.UnevaluatedExpr(exponent)
    return base**exponent


def positive_power(base: Any, exponent: Any) -> Any:
    """The same for an exponent that is at least 1."""
    return base if base == 0 else power(base, exponent)


def over_teachers(draft: Draft, teachers: int) -> tuple[Any, Any]:
    """The index that counts the teachers who speak the first grammar, and the chance of it."""
    j = draft.symbol("j")
    return j, sympy.binomial(teachers, j) * X**j * (1 - X) ** (teachers - j)


def real_power(base: Any, exponent: Fraction) -> Any:
    """A power whose exponent is not whole, left whole: SymPy would take a root of each factor."""
    return base if base in (0, 1) else base ** sympy.UnevaluatedExpr(sympy.Rational(exponent))
