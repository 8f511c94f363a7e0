"""`Map`: a typed formula with no learner behind it."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any, ClassVar

from flint import fmpq_poly

from analytic.algebra.convert import to_fmpq
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between, real_roots
from analytic.errors import InputError, quoted
from analytic.models.description import Description
from analytic.models.expression import Expr, Power
from analytic.models.parse import expression
from analytic.models.polynomials import univariate


class Map(Description):
    """Any polynomial or rational function `f` of x that takes [0, 1] into itself.

    Its other symbols are its parameters. One that is left symbolic ranges over [0, 1] unless it
    is given a range, as in `Map("r*x*(1 - x)", r="0..4")`.
    """

    name = "map"
    notation: Mapping[str, str] = {}
    options: ClassVar[Mapping[str, Any]] = {"f": None}

    f: Expr

    def __init__(self, f: Any = None, **settings: Any) -> None:
        self._apply({"f": f, **settings})

    def entries(self) -> Iterable[Expr]:
        return (self.f,)

    def _is_bound(self, name: str, entry: Expr) -> bool:
        return name == "x"

    def _configure(self, options: Mapping[str, Any]) -> dict[str, Expr]:
        if options["f"] is None:
            raise InputError("map needs a formula. Give one, as in f='3*x*(1 - x)'.")
        self._set(f=expression(options["f"]))
        return {}

    def _check(self) -> None:
        if self.free or not self.is_rational:
            return
        f, typed = self.resolve(self.f), f"f={quoted(self.settings['f'])}"
        for divisor in divisors(f):
            top = univariate(divisor, "x")[0]
            zeros = [Real.of(0)] if top.is_zero() else [root for root, _ in real_roots(top, 0, 1)]
            if zeros:
                raise InputError(
                    f"{typed} has a pole or is undefined at x = {zeros[0].text(6)}. "
                    "Use a formula whose denominators have no zero in [0, 1]."
                )
        top, bottom = univariate(f, "x")
        for side, margin in (("below 0", top), ("above 1", bottom - top)):
            witness = _where_negative(margin if bottom(0) > 0 else -margin)
            if witness is not None:
                raise InputError(
                    f"{typed} leaves [0, 1]: it is {side} at x = {Real.of(witness).text(6)}. "
                    "Use a formula and values that keep every share in [0, 1]."
                )


def divisors(entry: Expr) -> list[Expr]:
    """Everything that `entry` divides by, the innermost first. It is undefined at their zeros."""
    powers = (node for node in entry.nodes() if isinstance(node, Power))
    return [node.base for node in powers if str(node.exponent).startswith("-")][::-1]


def _where_negative(polynomial: fmpq_poly) -> Fraction | None:
    if polynomial.is_zero():
        return None
    cuts = [root for root, _ in real_roots(polynomial, 0, 1)]
    samples = [Fraction(0), Fraction(1), *(fraction_between(*pair) for pair in pairwise(cuts))]
    return next((point for point in samples if polynomial(to_fmpq(point)) < 0), None)
