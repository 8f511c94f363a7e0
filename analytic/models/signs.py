"""Sources of signs. The conditions on a model learn about their point only by asking one.

A source stands for one point, or for a set of points on which all its answers hold. So one
statement of the conditions serves numbers, ranges of symbols, and cells on which K is a symbol.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Protocol

from flint import arb, fmpq

from analytic.algebra import balls
from analytic.algebra.balls import precision
from analytic.algebra.convert import to_fmpq
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between, real_roots
from analytic.models.constants import ball_of, sign_of
from analytic.models.expression import Algebraic, Expr, Number
from analytic.models.polynomials import rationalised, univariate
from analytic.models.ranges import REAL, Domain
from analytic.models.spans import Span, span

_CHECKED_BITS = 256
#: Each sign that a function of x takes on [0, 1], with a place where it does if one is known.
Places = Mapping[int, Real | None]


class Signs(Protocol):
    """Terms hold the free parameters, and K if that is a symbol. No term divides by zero."""

    def sign(self, term: Expr) -> int | None:
        """-1, 0 or 1. It is None where the source cannot tell."""

    def places(self, term: Expr) -> Places:
        """The signs of a rational function of x. They are none where the source cannot tell."""


@dataclass(frozen=True)
class Throughout:
    """The signs that are evident on the whole of these ranges. Numbers have theirs."""

    free: Mapping[str, Domain]

    def sign(self, term: Expr) -> int | None:
        if isinstance(term, Number):
            return _side(term.value.numerator)
        if not (names := term.names):
            return sign_of(term)
        with precision(_CHECKED_BITS):
            ranges = {name: Span.of(*map(_end, self.free.get(name, REAL))) for name in names}
            side = balls.sign(ball_of(term, **{name: own.ball for name, own in ranges.items()}))
            if side is None and names <= self.free.keys() and not term.is_algebraic(names):
                # A ball around a power that runs over many orders of magnitude reaches below 0.
                return span(term, ranges).sign or None
        return side

    def places(self, term: Expr) -> Places:
        if term.names - {"x"}:
            return {}
        if any(isinstance(node, Algebraic) for node in term.nodes()):
            return self._confirmed(term)
        top, bottom = univariate(term, "x")
        if top.is_zero():
            return {0: Real.of(0)}
        roots = (root for root, _ in real_roots(top, 0, 1))
        return places_among(roots, lambda x: _side(top(to_fmpq(x)) * bottom(0)))

    def _confirmed(self, term: Expr) -> Places:
        """With irrational constants: the signs found at the places that close fractions suggest."""
        guessed = self.places(rationalised(term)).values()
        shares = {Fraction(0), Fraction(1), *(x.rational for x in guessed if x is not None)}
        found: dict[int, Real | None] = {}
        for x in sorted(x for x in shares if x is not None):
            if (side := self.sign(term.substitute({"x": Number(x)}))) is not None:
                found.setdefault(side, Real.of(x))
        return {0: None} | found if {-1, 1} <= found.keys() else found


def places_among(roots: Iterable[Real], sign_at: Callable[[Fraction], int]) -> Places:
    """The signs of a continuous function, from all its zeros in [0, 1] in ascending order."""
    roots = list(roots)
    samples = [Fraction(0), Fraction(1), *(fraction_between(*pair) for pair in pairwise(roots))]
    found = {sign_at(x): Real.of(x) for x in reversed(samples)}
    return found | {0: roots[0]} if roots else found


def _end(end: Fraction | float) -> Fraction | arb:
    return arb(end) if isinstance(end, float) else end


def _side(value: int | fmpq) -> int:
    return int(value > 0) - int(value < 0)
