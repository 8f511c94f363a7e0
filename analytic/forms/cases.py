"""Values that are given in cases, by the signs of expressions.

Cases are plain data. They can be evaluated at a point, on a region or on a whole grid, and they
can be printed, so the reasoning behind them is written only once.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from analytic.models.expression import ZERO, Expr

#: Gives -1, 0 or 1 for an expression, at one point or throughout a region.
Sign = Callable[[Expr], int]


@dataclass(frozen=True)
class Compared:
    """The test that `left` is below `right` (side -1), equal to it (0) or above it (1).

    Both are first multiplied by each of `factors`.
    """

    left: Expr
    side: int
    right: Expr = ZERO
    factors: tuple[Expr, ...] = ()

    def holds(self, sign: Callable[[Expr], Any]) -> Any:
        """`sign` may give arrays of signs, and the answer is then an array too."""
        gap = self.left if self.right == ZERO else self.left - self.right
        return math.prod(map(sign, (gap, *self.factors))) == self.side


@dataclass(frozen=True)
class Steady:
    """The test that a tally keeps pace with its cut exactly, with no drift and no variance.

    `share` of the utterances come from grammar 1. `spreads[g]` is what grammar g adds to the
    variance, as a sum of products. No product is negative, so each must have a zero factor.
    """

    drift: Expr
    share: Expr
    spreads: Sequence[Sequence[Sequence[Expr]]]
    #: False where the spreads can vanish only if the drift does, which then goes without saying.
    needs_drift: bool

    def holds(self, sign: Callable[[Expr], Any]) -> Any:
        """`sign` may give arrays of signs, and the answer is then an array too."""
        holds = sign(self.drift) == 0
        for part, spread in zip((self.share, 1 - self.share), self.spreads, strict=True):
            for factors in spread:
                if holds is False:
                    return False
                holds = holds & (math.prod(map(sign, (part, *factors))) == 0)
        return holds


Test = Compared | Steady


@dataclass(frozen=True)
class SignCases:
    """The first value of which any test holds, and `otherwise` if there is none."""

    cases: Sequence[tuple[Expr | SignCases, Sequence[Test]]]
    otherwise: Expr

    def at(self, sign: Sign) -> Expr:
        for value, tests in self.cases:
            if any(test.holds(sign) for test in tests):
                return value.at(sign) if isinstance(value, SignCases) else value
        return self.otherwise
