"""Transition matrices with numbers in them, which are called *kernels* here.

A kernel always gives its entries as balls, and as fractions too where those are short enough.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from flint import arb, ctx, fmpq_mat

from analytic.algebra import balls
from analytic.algebra.convert import FieldsOnly, to_ball, to_fmpq, to_fraction
from analytic.algebra.real import Real
from analytic.errors import LimitError
from analytic.proofs.chains.fundamental_matrix import Rows
from analytic.proofs.chains.graph import mask_of

MAX_STATES = 1_501

#: A fraction, or digits on demand. A zero is always a fraction.
Chance = Fraction | Real


class Dual(NamedTuple):
    """A second chain whose eigenvalues, times the kernel's `direction`, are the kernel's own.

    The eigenvalue 1 is left out once, and zeros may be. This chain has positive `rates` between
    its states, and it *leaks*: from each state it ends for good with the chance in `exits`.
    """

    rates: Rows
    exits: list[arb]


class Kernel(FieldsOnly, ABC):
    """A transition matrix. Subclasses are frozen dataclasses of plain numbers."""

    @abstractmethod
    def balls(self) -> Rows:
        """The rows at the working precision, with relative accuracy and exact zeros."""

    @cached_property
    def exact(self) -> fmpq_mat | None:
        return None

    @cached_property
    def support(self) -> tuple[int, ...]:
        """For each state, the set that it can move to."""
        with balls.precision(128):
            return tuple(mask_of(not ball.is_zero() for ball in row) for row in self.balls())

    @cached_property
    def direction(self) -> int | None:
        """1 or -1 if a higher state is known to lead to a higher or a lower one."""
        return None

    def dual(self) -> Dual:
        """The dual chain, which exists only where there is a `direction`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Entries(Kernel):
    """A matrix that is written out."""

    rows: tuple[tuple[Chance, ...], ...]

    @classmethod
    def of(cls, matrix: fmpq_mat) -> Entries:
        kernel = cls(fractions(matrix))
        vars(kernel)["exact"] = matrix
        return kernel

    def balls(self) -> Rows:
        return [[ball_of(chance) for chance in row] for row in self.rows]

    @cached_property
    def exact(self) -> fmpq_mat | None:
        rational = [to_fmpq(c) for row in self.rows for c in row if isinstance(c, Fraction)]
        size = len(self.rows)
        return fmpq_mat(size, size, rational) if len(rational) == size * size else None

    @cached_property
    def support(self) -> tuple[int, ...]:
        return tuple(mask_of(isinstance(c, Real) or c for c in row) for row in self.rows)


@dataclass(frozen=True)
class Stopped(Kernel):
    """Another kernel, with some states made absorbing."""

    moving: Kernel
    stops: tuple[int, ...]

    def balls(self) -> Rows:
        rows = list(self.moving.balls())
        for stop in self.stops:
            rows[stop] = [arb(int(state == stop)) for state in range(len(rows))]
        return rows

    @cached_property
    def exact(self) -> fmpq_mat | None:
        if self.moving.exact is None:
            return None
        matrix = fmpq_mat(self.moving.exact)
        for stop in self.stops:
            for state in range(matrix.ncols()):
                matrix[stop, state] = int(state == stop)
        return matrix

    @cached_property
    def support(self) -> tuple[int, ...]:
        return tuple(1 << i if i in self.stops else m for i, m in enumerate(self.moving.support))


def ball_of(chance: Chance) -> arb:
    return chance.ball(ctx.prec) if isinstance(chance, Real) else to_ball(chance)


def fractions(matrix: fmpq_mat) -> tuple[tuple[Fraction, ...], ...]:
    zero = Fraction(0)
    return tuple(tuple(to_fraction(e) if e else zero for e in row) for row in matrix.tolist())


def block(matrix: fmpq_mat, rows: Sequence[int], columns: Sequence[int]) -> fmpq_mat:
    return fmpq_mat(len(rows), len(columns), [matrix[i, j] for i in rows for j in columns])


def denominator_bits(matrix: fmpq_mat) -> int:
    """The length of the entries' common denominator."""
    return int(matrix.numer_denom()[1].bit_length())


def check_states(count: int, what: str, remedy: str) -> None:
    if count > MAX_STATES:
        raise LimitError(
            f"{what} has {count:,} states, so its matrix has {count**2:,} entries. "
            f"The limit is {MAX_STATES:,} states. {remedy}"
        )
