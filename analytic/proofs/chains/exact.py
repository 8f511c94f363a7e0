"""Stationary laws, absorption and powers in exact rationals. None means that they are too long."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from operator import add
from typing import Any, NamedTuple, Self

from flint import fmpq, fmpq_mat, fmpz, fmpz_mat

from analytic.algebra.convert import to_fraction
from analytic.proofs.chains.graph import States
from analytic.proofs.chains.kernels import block
from analytic.systems.rings import identity

#: Bounds on the length of one answer, and on that length × the entries that are worked on.
MAX_BITS = 400_000
_MAX_WORK = 2_000_000_000
_MAX_POWER_WORK = 100_000_000


class Absorption(NamedTuple):
    """For each transient state: the chance of each recurrent class, the expected steps to any of
    them, and the expected steps given the class (None where it is never reached)."""

    chances: Sequence[Sequence[Any]]
    times: Sequence[Any]
    conditional_times: Sequence[Sequence[Any]]

    @classmethod
    def solved(cls, ends: Any, weighted: Any, write: Callable[[Any], Any]) -> Self:
        """From the rows of chances, and the rows of each chance times its conditional time."""
        pairs = (zip(*rows, strict=True) for rows in zip(weighted, ends, strict=True))
        return cls(
            [list(map(write, row)) for row in ends],
            [write(reduce(add, row)) for row in weighted],
            [[write(w / h) if h else None for w, h in row] for row in pairs],
        )


def _is_affordable(denominators: Sequence[fmpz]) -> bool:
    """Whether the answer stays short. It is about as long as the rows' denominators together."""
    bits = sum(int(denominator.bit_length()) for denominator in denominators)
    return bits <= MAX_BITS and bits * len(denominators) ** 2 <= _MAX_WORK


def stationary(matrix: fmpq_mat, members: States) -> list[Fraction] | None:
    """The law on one recurrent class."""
    size = len(members)
    inner = matrix if size == matrix.nrows() else block(matrix, members, members)
    # Each row is scaled to whole numbers first. A column mixes the denominators of all rows.
    cleared = [fmpq_mat([row]).numer_denom() for row in (identity(size) - inner).tolist()]
    if not _is_affordable([scale for _, scale in cleared]):
        return None
    system = fmpz_mat([[*row.entries()[:-1], scale] for row, scale in cleared]).transpose()
    solution = system.solve(fmpz_mat(size, 1, [0] * (size - 1) + [1])).entries()
    return [to_fraction(part * scale) for part, (_, scale) in zip(solution, cleared, strict=True)]


def absorption(matrix: fmpq_mat, transient: States, classes: Sequence[States]) -> Absorption | None:
    inner = block(matrix, transient, transient)
    entering = [[sum((matrix[i, j] for j in c), fmpq()) for c in classes] for i in transient]
    rows = (fmpq_mat([a + b]) for a, b in zip(inner.tolist(), entering, strict=True))
    if not _is_affordable([row.numer_denom()[1] for row in rows]):
        return None
    leak = identity(len(transient)) - inner
    ends = leak.solve(fmpq_mat(entering))
    # FLINT would multiply each row of the system by the long denominator of its right side.
    whole, scale = ends.numer_denom()
    weighted = leak.solve(fmpq_mat(whole)) / scale
    return Absorption.solved(ends.tolist(), weighted.tolist(), to_fraction)


def power(matrix: fmpq_mat, steps: int) -> fmpq_mat | None:
    whole, scale = matrix.numer_denom()
    bits = steps * int((scale - 1).bit_length())
    if bits > MAX_BITS or bits * matrix.nrows() ** 2 > _MAX_POWER_WORK:
        return None
    return fmpq_mat(whole**steps) / scale**steps
