"""Bounds on the family of an online learner, by squaring its matrix of moves.

The matrices and their derivatives are multiplied by Leibniz's rule. Each row of a matrix of chances
sums to 1, and each row of a derivative to 0. So any constant row can be taken out of the second
factor, which keeps the bounds from growing with K once the learner has forgotten its first state.
"""

import math
from collections.abc import Sequence
from itertools import product
from operator import add
from typing import TypeAlias

import numpy as np

from analytic.algebra.float_intervals import Intervals
from analytic.algebra.real import Real
from analytic.forms.form import AutomatonForm
from analytic.models.expression import Expr, total
from analytic.systems.families.enclosures import (
    UNIT,
    FamilyBounds,
    FamilyJet,
    Values,
    Varied,
    zeros_of,
)

#: How often to differentiate in each variable: here in the share, and in the position.
Order: TypeAlias = tuple[int, ...]
#: The derivatives of a batch of matrices of chances. Those that are left out are zero.
Derivatives: TypeAlias = dict[Order, Intervals]

MAX_STATES = 12
_VALUE = (0, 0)


class AutomatonFamily(FamilyBounds):
    """The first guess, times a power of the matrix for one teacher, summed over grammar 1."""

    def __init__(self, form: AutomatonForm, parameter: Varied) -> None:
        K, states = form.model.finite_K(), range(len(form.speaks))
        # A product of small matrices costs more than its terms.
        self.parameter, self.terms = parameter, 2 * len(states) ** 3 + 48
        self.rounds = K.bit_length()
        self._form, self._teachers = form, form.teachers or K
        self._block = K // self._teachers

        def chance(emission: Sequence[Expr], start: int, end: int) -> Expr:
            return total(c * m[start][end] for c, m in zip(emission, form.moves, strict=True))

        self._steps = [[[chance(e, i, j) for j in states] for i in states] for e in form.emissions]

    def _derivatives(self, x: Intervals, values: Values, *orders: Order) -> list[Intervals]:
        """These derivatives of f. With each, those of lower order must be asked for too."""

        def bounded(rows: Sequence[Sequence[Expr]]) -> Derivatives:
            ways = {_VALUE: lambda entry: values.tight(entry).meet(UNIT), (0, 1): values.slope}
            return {
                order: Intervals.stacked([Intervals.stacked([*map(way, row)]) for row in rows], 1)
                for order, way in ways.items()
                if order in orders
            }

        one, two = (matrix_power(bounded(rows), self._block, orders) for rows in self._steps)
        mixed: Derivatives = {}
        for order in one:
            ends = (Intervals.of(end)[:, None, None] for end in x.ends)
            mixed[order] = Intervals.hull(*(e * one[order] + (1.0 - e) * two[order] for e in ends))
            mixed[1, order[1]] = one[order] - two[order]
        guess = bounded([self._form.first_guess])
        last = matrix_product(guess, matrix_power(mixed, self._teachers, orders), orders)
        first = [state for state, grammar in enumerate(self._form.speaks) if grammar == 0]
        return [last[order][:, 0, first].sum() if order in last else x * 0.0 for order in orders]

    def derivatives(self, x: Intervals, values: Values, most: int) -> list[Intervals]:
        return self._derivatives(x, values, *((order, 0) for order in range(most + 1)))

    def jet(self, x: Intervals, positions: Intervals) -> FamilyJet:
        values = Values(self.parameter, positions)
        return FamilyJet(*self._derivatives(x, values, _VALUE, (1, 0), (0, 1), (2, 0), (1, 1)))

    def touches(self) -> list[Real] | None:
        """f(0) and 1 - f(1) are sums of products of these chances. Where one of them vanishes, a
        search can tell more."""
        chances = [
            *self._form.first_guess,
            *(c for step in self._steps for row in step for c in row),
        ]
        return [] if zeros_of(chances, self.parameter) == [] else None


def matrix_power(matrix: Derivatives, n: int, orders: Sequence[Order]) -> Derivatives:
    found = matrix
    for digit in f"{n:b}"[1:]:
        found = matrix_product(found, found, orders)
        if digit == "1":
            found = matrix_product(found, matrix, orders)
    return found


def matrix_product(first: Derivatives, second: Derivatives, orders: Sequence[Order]) -> Derivatives:
    """The plain product keeps a small entry small, and the sum of its row passes that on."""
    found: Derivatives = {}
    for (own, left), (other, right) in product(first.items(), second.items()):
        if (order := tuple(map(add, own, other))) not in orders:
            continue
        common = right.middle.mean(1, keepdims=True)
        both = Intervals.stacked([right - common, right], 0)
        term, plain = (sums := (left[:, :, :, None] * both[:, :, None]).sum(3))[0], sums[1]
        if not any(own):
            among = Intervals(right.low.min(1, keepdims=True), right.high.max(1, keepdims=True))
            term = (term + common).meet(among)
        term = term.meet(plain)
        if (ways := math.prod(map(math.comb, order, own))) > 1:
            term *= float(ways)
        found[order] = found[order] + term if order in found else term
    return {order: _summing_to(float(not any(order)), own) for order, own in found.items()}


def _summing_to(whole: float, rows: Intervals) -> Intervals:
    return rows.meet(whole - rows.weighted(1 - np.eye(rows.low.shape[-1])))
