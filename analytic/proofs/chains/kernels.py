"""Transition matrices with numbers in them, which are called *kernels* here.

A kernel always gives its entries as balls, and as fractions too where those are short enough.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise, repeat
from operator import mul, sub
from typing import Self

from flint import arb, fmpq_mat, fmpz, fmpz_poly

from analytic.algebra import balls
from analytic.algebra.convert import FieldsOnly, height_bits, to_fmpq, to_fraction
from analytic.algebra.real import Real, working_ball
from analytic.errors import LimitError, Undecided
from analytic.proofs.chains.fundamental_matrix import Rows
from analytic.proofs.chains.graph import mask_of

MAX_STATES = 1_501

#: A fraction, or digits on demand. A zero is always a fraction.
Chance = Fraction | Real
#: A population's matrix is exact while its rows' denominators together are no longer than this.
_EXACT_BITS = 60_000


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

    def dual(self) -> tuple[Rows, list[arb]]:
        """The rates and exits of a chain that leaks. It exists only where there is a `direction`.

        Its eigenvalues, times the direction, are the kernel's own, but for one 1 and perhaps zeros.
        """
        raise NotImplementedError


@dataclass(frozen=True)
class Entries(Kernel):
    """A matrix that is written out."""

    rows: tuple[tuple[Chance, ...], ...]

    @classmethod
    def of(cls, matrix: fmpq_mat) -> Self:
        kernel = cls(fractions(matrix))
        vars(kernel)["exact"] = matrix
        return kernel

    def balls(self) -> Rows:
        return [[working_ball(chance) for chance in row] for row in self.rows]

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


def complement(chance: Chance) -> Chance:
    return chance.complement if isinstance(chance, Real) else 1 - chance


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


@dataclass(frozen=True)
class Binomials(Kernel):
    """The matrix of a population of N speakers of two grammars (a Wright-Fisher chain).

    From i speakers of grammar 1, the number in the next generation is Binomial(N, f(i/N)).
    """

    #: f(i/N) for i from 0 to N. The values 0 and 1 are fractions.
    chances: tuple[Chance, ...]

    @cached_property
    def _ways(self) -> list[fmpz]:
        return list((fmpz_poly([1, 1]) ** (len(self.chances) - 1)).coeffs())

    def _row(self, chance: Chance) -> list[arb]:
        ups, downs = (
            list(accumulate(repeat(working_ball(part), len(self.chances) - 1), mul, initial=arb(1)))
            for part in (chance, complement(chance))
        )
        return list(map(mul, map(mul, ups, reversed(downs)), self._ways))

    def balls(self) -> Rows:
        return [self._row(chance) for chance in self.chances]

    @cached_property
    def exact(self) -> fmpq_mat | None:
        size, rational = len(self.chances) - 1, [c for c in self.chances if isinstance(c, Fraction)]
        if len(rational) <= size or size * sum(map(height_bits, rational)) > _EXACT_BITS:
            return None
        rows = [
            [ways * p**count * (1 - p) ** (size - count) for count, ways in enumerate(self._ways)]
            for p in map(to_fmpq, rational)
        ]
        return fmpq_mat(rows)

    @cached_property
    def support(self) -> tuple[int, ...]:
        size = len(self.chances) - 1
        anywhere, certain = (2 << size) - 1, {Fraction(0): 1, Fraction(1): 1 << size}
        return tuple(
            certain.get(c, anywhere) if isinstance(c, Fraction) else anywhere for c in self.chances
        )

    @cached_property
    def _rises(self) -> list[int]:
        return [Real.of(after).compare(before) for before, after in pairwise(self.chances)]

    @cached_property
    def direction(self) -> int | None:
        try:
            signs = set(self._rises) - {0} or {1}
        except Undecided:
            return None
        return signs.pop() if len(signs) == 1 else None

    def dual(self) -> tuple[Rows, list[arb]]:
        """Siegmund's dual: how much a step from i to i + 1 changes the chance of ending above j.

        Neighbours with the same chance have the same row, and count as one state.
        """
        cuts = [place for place, rise in enumerate(self._rises) if rise]
        if not cuts:
            return [], []
        sides = []
        for place in (0, *(cut + 1 for cut in cuts)):
            row = self._row(self.chances[place])
            below, above = list(accumulate(row)), list(accumulate(reversed(row)))[::-1]
            # The smaller of the two tails keeps its digits in a difference.
            middle = sum(below[cut] < 0.5 for cut in cuts)
            sides.append(([below[cut] for cut in cuts], [above[cut + 1] for cut in cuts], middle))
        changes = []
        for pair in pairwise(sides):
            (low_below, low_above, middle), (high_below, high_above, _) = pair[:: self.direction]
            early = map(sub, low_below[:middle], high_below[:middle])
            changes.append([*early, *map(sub, high_above[middle:], low_above[middle:])])
        lowest, highest = (sides[0], sides[-1])[:: self.direction]
        exits = [above + below for above, below in zip(lowest[1], highest[0], strict=True)]
        return list(zip(*changes, strict=True)), exits
