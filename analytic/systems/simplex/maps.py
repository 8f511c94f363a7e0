"""The map of a model with any number of grammars, in fractions or in balls.

It is f(x) = F(x·signal), where each row of `signal` is a distribution, and F is a homogeneous
polynomial with no negative coefficient. For a count learner with fresh teachers, x·signal is the
distribution of utterances, which may have far fewer entries than x. Otherwise it is x itself.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from flint import arb, fmpq

from analytic.algebra import balls
from analytic.algebra.convert import to_fmpq
from analytic.errors import LimitError, Undecided
from analytic.models.count_vectors import Counts, count_vectors, data_sets
from analytic.models.model import Model
from analytic.models.states import State
from analytic.systems.charts import Cells
from analytic.systems.rings import Matrix, PerRing, Scalar, Vector, is_zero, matrix_like, times
from analytic.systems.system import System

if TYPE_CHECKING:
    from analytic.systems.simplex.symmetry import Structure

#: The most multiplications in one exact or certified generation.
MAX_COST = 30_000_000

Coefficients = dict[Counts, Vector]


class SimplexMap(System):
    """`image` and `partials` take fractions as well as balls."""

    #: The number of grammars.
    size: int
    #: The degree of F. No step stretches a distance in total variation by more than this.
    degree: int
    #: About how many multiplications `image` takes.
    cost: int
    #: `map_of` gives the map these two functions, which know its model.
    rebuild: Callable[[], SimplexMap]
    structure: Callable[[], Structure]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.rebuild, ()

    @abstractmethod
    def bits(self) -> int:
        """About the length of a common denominator of F's coefficients."""

    @abstractmethod
    def coefficients(self, values: Matrix) -> Coefficients:
        """F·values in Bernstein form: the vector b[n] for each count vector n, where

        F(q)·values = Σ_n multinomial(n)·q^n·b[n].
        """

    def expansion_cost(self) -> int:
        """About how many multiplications `coefficients` takes."""
        return data_sets(self.degree, self.signal.ncols()) * self.cost

    @property
    def simplices(self) -> tuple[int, ...]:
        return (self.size,)

    @property
    def distributions(self) -> tuple[int, ...]:
        return (self.signal.ncols(),)

    @property
    def is_affine(self) -> bool:
        return self.degree == 1

    def symmetries(self) -> Sequence[Any]:
        return self.structure().symmetries()

    @property
    def spread(self) -> int:
        return self.degree

    def work(self, bits: int) -> float:
        return super().work(bits) * (1 + self.cost / 3_000)

    def is_short(self, argument: Sequence[Fraction], most: int) -> bool:
        common = math.lcm(*(value.denominator for value in argument))
        if (bits := self.degree * (common.bit_length() - 1)) > most:
            return False
        bits += self.bits()
        return bits <= most and bits * self.cost <= 1e5 * most


class MatrixMap(SimplexMap):
    """With one teacher the map is a matrix. Row g is the next state if all speak grammar g."""

    def __init__(self, size: int, row_cost: int) -> None:
        self.size, self.degree, self.cost = size, 1, size**2
        #: About how many multiplications one row takes.
        self.row_cost = row_cost
        self._rows = PerRing(lambda one: dict[int, list[Scalar]]())

    @abstractmethod
    def row(self, grammar: int, one: Scalar) -> list[Scalar]:
        """A row, in the ring whose 1 is given. No term is negative, so its zeros are exact."""

    def exact_row(self, grammar: int, most: int) -> list[fmpq] | None:
        """A row in fractions, unless they would be longer than about `most` bits."""
        return self._row(grammar, fmpq(1)) if self.bits() <= most else None

    def _row(self, grammar: int, example: Scalar) -> list[Scalar]:
        if grammar not in (rows := self._rows(example)):
            rows[grammar] = self.row(grammar, type(example)(1))
        return rows[grammar]

    def image(self, heard: Vector) -> list[Scalar]:
        present = [g for g, share in enumerate(heard) if not is_zero(share)]
        rows = matrix_like(heard[0], [self._row(g, heard[0]) for g in present])
        return times([heard[g] for g in present], rows)

    def partials(self, heard: Vector) -> list[list[Scalar]]:
        return [self._row(grammar, heard[0]) for grammar in range(self.size)]

    def coefficients(self, values: Matrix) -> Coefficients:
        rows = (self._row(counts.index(1), values[0, 0]) for counts in count_vectors(1, self.size))
        return dict(zip(count_vectors(1, self.size), (times(r, values) for r in rows), strict=True))


def check_cost(model: Model, cost: int, size: str) -> None:
    if cost > MAX_COST:
        raise LimitError(
            f"{model} has {len(model.grammars):,} grammars and {size}, which is past the limit on "
            "certified work. Use a smaller K or fewer grammars, or the float backend (sweep, "
            "simulate)."
        )


def reached(rule: SimplexMap, face: Iterable[int], period: int = 1) -> frozenset[int]:
    """The grammars that can follow those of `face` in `period` generations. No coefficient is
    negative, so a share that is zero at one point inside the face is zero on all of it."""
    members = set(face)
    for bits in balls.rising(32, 1 << 14):
        with balls.precision(bits):
            after = [arb(g in members) / len(members) for g in range(rule.size)]
            for _ in range(period):
                after = rule.step(after)
        if None not in (signs := list(map(balls.sign, after))):
            return frozenset(g for g, side in enumerate(signs) if side)
    raise Undecided("the chance of learning a grammar could not be told from zero.")


def invariant(
    rule: SimplexMap, marks: Sequence[int], seed: Iterable[int], shrink: bool, period: int = 1
) -> Cells:
    """The cells of the least invariant face that holds `seed`. With `shrink`, grammars that die
    out for good after some generations are left out.

    The cells are those of the symmetries that keep `marks`, a number for each entry of the signal.
    The marks and the seed may be any guess. That the map keeps the cells and the face are
    identities between polynomials, so they hold on the whole affine space that the chart spans.
    """
    orbits: list[int] = rule.structure().cells(marks).tolist()

    def whole(face: Iterable[int]) -> frozenset[int]:
        cells = {orbits[g] for g in face}
        return frozenset(g for g, cell in enumerate(orbits) if cell in cells)

    if len(face := whole(seed)) == rule.size and not shrink:
        return tuple(orbits)
    while not (after := whole(reached(rule, face, period))) <= face:
        face |= after
    while shrink and after < face:
        face, after = after, whole(reached(rule, after, period))
    return tuple(int(cell) if g in face else -1 for g, cell in enumerate(orbits))


@lru_cache(maxsize=4)
def cells_from(rule: SimplexMap, start: State) -> Cells:
    """A chart that holds the whole orbit of `start` from its second state on."""
    heard = times(list(map(to_fmpq, start)), rule.signal)
    firsts: dict[object, int] = {}
    marks = [firsts.setdefault(v, u) for u, v in enumerate(heard)]
    return invariant(rule, marks, (g for g, share in enumerate(start) if share), shrink=False)
