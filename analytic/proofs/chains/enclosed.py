"""Stationary laws, absorption and powers as certified digits, where fractions would be enormous.

Nothing here subtracts, so a ball is an exact zero just where the true value is zero.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from typing import TYPE_CHECKING

from flint import arb, arb_mat, ctx

from analytic.algebra import balls
from analytic.algebra.convert import FieldsOnly
from analytic.algebra.real import Real
from analytic.algebra.sources import Source
from analytic.errors import LimitError, Undecided
from analytic.proofs.chains.exact import Absorption
from analytic.proofs.chains.fundamental_matrix import Green, Rows, guard_bits, restricted
from analytic.proofs.chains.graph import States
from analytic.proofs.chains.kernels import Chance, Kernel

if TYPE_CHECKING:
    from analytic.proofs.chains.refinement import RefinedGreen

#: The most products of two balls that one answer may take, counted at 256 bits.
_MAX_PRODUCTS = 3_000_000_000
_MAX_EXTRA_BITS = 2_048
#: Elimination costs about as much as refining one column for every so many states, at 256 bits.
_STATES_A_COLUMN = 32


def check_work(products: float, bits: int, what: str, remedy: str) -> None:
    if products * max(1, bits / 256) ** 1.5 > _MAX_PRODUCTS:
        raise LimitError(
            f"{what} takes about {products:.0e} products of {bits:,}-bit numbers, which is past "
            f"the limit. {remedy}"
        )


class Enclosure(FieldsOnly, ABC):
    """A table of numbers that are computed together, and again if more digits are wanted.

    Subclasses are frozen dataclasses.
    """

    @abstractmethod
    def compute(self) -> Rows:
        """The table at the working precision."""

    def guard(self, bits: int) -> int:
        """The bits that `compute` is expected to lose. Refuses work that is past the limit."""
        return 0

    def rows(self, bits: int) -> Rows:
        have, rows = vars(self).get("_best", (-1, ()))
        if have >= bits:
            return rows  # type: ignore[no-any-return]
        for working in balls.rising(bits + self.guard(bits), _MAX_EXTRA_BITS):
            with balls.precision(working):
                rows = self.compute()
            # Two spare bits cover the sum that makes a complement.
            have = min(map(arb.rel_accuracy_bits, chain(*rows))) - 2
            if have >= bits and all(map(arb.is_finite, chain(*rows))):
                vars(self)["_best"] = have, rows
                return rows
        raise Undecided(f"a value of the chain was not settled at {working:,} bits of precision.")

    def number(self, row: int, column: int, digits: int) -> Chance:
        if self.rows(balls.bits_for(digits))[row][column].is_zero():
            return Fraction(0)
        return Real(source=_Cell(self, row, column), digits=digits)

    def law(self, row: int, digits: int) -> tuple[Chance, ...]:
        """A row that sums to 1."""
        possible = [not ball.is_zero() for ball in self.rows(balls.bits_for(digits))[row]]
        is_certain, zero = sum(possible) == 1, Fraction(0)
        return tuple(
            (Fraction(1) if is_certain else Real(None, _Share(self, row, j), digits)) if p else zero
            for j, p in enumerate(possible)
        )


@dataclass(frozen=True)
class _Cell(Source):
    table: Enclosure
    row: int
    column: int

    def ball(self, bits: int) -> arb:
        return self.table.rows(bits)[self.row][self.column]


class _Share(_Cell):
    def complement(self, bits: int) -> arb:
        row = self.table.rows(bits)[self.row]
        with balls.precision(bits + 32):
            if balls.is_accurate(rest := 1 - row[self.column], bits):
                return rest
            return sum((*row[: self.column], *row[self.column + 1 :]), arb(0))


@dataclass(frozen=True)
class MatrixPower(Enclosure):
    kernel: Kernel
    steps: int

    def guard(self, bits: int) -> int:
        size, squarings = len(self.kernel.support), self.steps.bit_length() - 1
        products = size**3 * (squarings + self.steps.bit_count() - 1)
        check_work(products, bits, f"a power of {size:,} states", "Use a smaller power or chain.")
        return squarings + size.bit_length()

    def compute(self) -> Rows:
        rows = self.kernel.balls()
        return rows if self.steps == 1 else (arb_mat(rows) ** self.steps).tolist()

    def matrix(self, digits: int) -> tuple[tuple[Chance, ...], ...]:
        return tuple(self.law(row, digits) for row in range(len(self.kernel.support)))


def elimination_guard(size: int, bits: int) -> int:
    check_work(size**3 / 3, bits, f"solving for {size:,} states", "Use fewer digits or states.")
    return guard_bits(size)


def refined_green(rates: Rows, exits: Sequence[arb], columns: int = 1) -> RefinedGreen | None:
    """The Green matrix by way of floats, if that is cheaper for so many columns."""
    if len(exits) < _STATES_A_COLUMN * (columns + 3) * max(1, ctx.prec / 256):
        return None
    # This brings in NumPy, which small chains do without.
    from analytic.proofs.chains.refinement import RefinedGreen

    return RefinedGreen(rates, exits)


@dataclass(frozen=True)
class Stationary(Enclosure):
    """The law on a recurrent class is in proportion to the visits between returns to one state."""

    kernel: Kernel
    members: States

    def guard(self, bits: int) -> int:
        return elimination_guard(len(self.members), bits)

    def compute(self) -> Rows:
        rows, (home, *others) = self.kernel.balls(), self.members
        leaking = restricted(rows, others)
        green = refined_green(*leaking) or Green(*leaking)
        visits = [arb(1), *green.visits([rows[home][j] for j in others])]
        total = sum(visits, arb(0))
        return [[count / total for count in visits]]


@dataclass(frozen=True)
class _Absorbed(Enclosure):
    """For each transient state a row of chances, and a row [t, 1 - t] for each of its times."""

    kernel: Kernel
    transient: States
    classes: tuple[States, ...]

    def guard(self, bits: int) -> int:
        return elimination_guard(len(self.transient), bits)

    def compute(self) -> Rows:
        rows = self.kernel.balls()
        rates, exits = restricted(rows, self.transient)
        green = refined_green(rates, exits, 2 * len(self.classes)) or Green(rates, exits)
        entering = [
            [sum((rows[i][j] for j in members), arb(0)) for members in self.classes]
            for i in self.transient
        ]
        ends = green.times(arb_mat(entering))
        weighted = green.times(ends)
        # What a time has beyond its first step, so that 1 + 1e-400 is told from 1.
        later = arb_mat(rates) * weighted
        table = []
        for chances, *steps in zip(ends.tolist(), weighted.tolist(), later.tolist(), strict=True):
            table += [chances, [sum(steps[0], arb(0)), -sum(steps[1], arb(0))]]
            for h, time, excess in zip(chances, *steps, strict=True):
                table.append([h, h] if h.is_zero() else [time / h, -excess / h])
        return table


def absorption(
    kernel: Kernel, transient: States, classes: tuple[States, ...], digits: int
) -> Absorption:
    table, each = _Absorbed(kernel, transient, classes), len(classes) + 2
    found = [
        [table.law(row, digits) for row in range(first, first + each)]
        for first in range(0, each * len(transient), each)
    ]
    return Absorption(
        [rows[0] for rows in found],
        [rows[1][0] for rows in found],
        [[t if isinstance(t, Real) or t else None for t, _ in rows[2:]] for rows in found],
    )
