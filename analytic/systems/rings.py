"""The maps are written once, for fractions and for balls. Their argument chooses which."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from analytic.algebra.balls import precision

#: An `fmpq` or an `arb`, and a matrix of them.
Scalar = Any
Matrix = Any
Vector = Sequence[Scalar]
Built = TypeVar("Built")


def matrix_like(example: Scalar, rows: Any) -> Matrix:
    return (arb_mat if isinstance(example, arb) else fmpq_mat)(rows)


def times(vector: Vector, matrix: Matrix) -> list[Scalar]:
    """A row vector times a matrix."""
    return list((matrix_like(vector[0], [list(vector)]) * matrix).entries())


def identity(size: int) -> fmpq_mat:
    return fmpq_mat(size, size, [int(i == j) for i in range(size) for j in range(size)])


def is_zero(value: Scalar) -> bool:
    """Whether it is exactly 0. A ball that only contains 0 is not."""
    return bool(value == 0)


class PerRing(Generic[Built]):
    """A table that is built for fractions, or for a precision, when it is first needed there.

    `build` takes the number 1 of the ring.
    """

    def __init__(self, build: Callable[[Scalar], Built]) -> None:
        self._build = build
        self._built: dict[int, Built] = {}

    def __call__(self, example: Scalar) -> Built:
        bits = 1 << (ctx.prec - 1).bit_length() if isinstance(example, arb) else 0
        if bits not in self._built:
            with precision(bits or ctx.prec):
                self._built[bits] = self._build(arb(1) if bits else fmpq(1))
        return self._built[bits]
