"""Exact answers for a tally's float kernel, where it cannot tell f(x) from x."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from flint import fmpq

from analytic.algebra.convert import to_fraction, to_polynomial
from analytic.models.grid import Grid
from analytic.models.model import Model
from analytic.models.tally import Cut, Tally, settle
from numeric.protocols import Ints

#: The longest tallies that are multiplied out: to find one value, and to refute the identity.
_VALUE_PLACES, _IDENTITY_PLACES = 200, 2_000


@dataclass(frozen=True)
class ExactTally:
    """The kernel knows the grid's `points[i]` as i."""

    grid: Grid[Model]
    points: Ints

    def image(self, at: int, share: Fraction) -> Fraction | None:
        if (tally := self._tally(at)) is None:
            return None
        if 2 * share == 1 and _is_symmetric(tally):
            return share
        if tally.last > _VALUE_PLACES:
            return None
        n = tally.teachers or tally.K
        terms = (math.comb(n, k) * share**k * (1 - share) ** (n - k) for k in range(n + 1))
        return Fraction(sum(t * c for t, c in zip(terms, _coefficients(tally), strict=True)))

    def is_identity(self, at: int) -> bool:
        if (tally := self._tally(at)) is None or tally.last > _IDENTITY_PLACES:
            return False
        n = tally.teachers or tally.K
        return all(c == Fraction(k, n) for k, c in enumerate(_coefficients(tally)))

    def _tally(self, at: int) -> Tally | None:
        model = self.grid.at(int(self.points[at]))
        return settle(model) if model.is_rational else None


def _is_symmetric(tally: Tally) -> bool:
    mirrored = tally.mirrored()
    if not (isinstance(tally.rule, Cut) and isinstance(mirrored.rule, Cut)):
        return tally == mirrored
    # A cut between two places can be written at either.
    ends = (rule.place + 1 - rule.tie for rule in (tally.rule, mirrored.rule))
    return tally.first == mirrored.first and len(set(ends)) == 1


def _coefficients(tally: Tally) -> Iterator[Fraction]:
    """The chance of grammar 1 when 0, 1, 2, ... of the teachers speak it."""
    n = tally.teachers or tally.K
    first, second = (to_polynomial(law) ** (tally.K // n) for law in (tally.first, tally.second))
    for k in range(n + 1):
        law = enumerate((first**k * second ** (n - k)).coeffs())
        terms = (chance * tally.rule.chance(place) for place, chance in law if chance)
        yield to_fraction(sum(terms, fmpq()))
