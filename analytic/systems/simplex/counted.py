"""The maps of count learners: Smith's equation 8, and his equation 7 for any number of teachers.

Each is the mean of the learner's choice P(h | n) over the count vectors n. They differ in the
chance that they give to n. `systems.simplex.maps` defines F, the signal, and what is `heard`.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from operator import mul

from flint import fmpq, fmpq_mat

from analytic.models.count_vectors import Counts, count_vectors, data_sets
from analytic.systems.rings import Matrix, PerRing, Scalar, Vector, matrix_like, times
from analytic.systems.simplex.choices import Choice, Listed, powers, products
from analytic.systems.simplex.maps import Coefficients, MatrixMap, SimplexMap
from analytic.systems.simplex.symmetry import Equivariance


def _exponential(value: Scalar, K: int) -> list[Scalar]:
    """value^n / n!, for n from 0 to K."""
    terms = [type(value)(1)]
    for n in range(1, K + 1):
        terms.append(terms[-1] * value / n)
    return terms


class FreshMap(SimplexMap):
    """Every utterance has a teacher of its own, and is of type u with chance q[u]. So

    F(q) = K! Σ_n Π_u q[u]^n[u] / n[u]! · P(h | n).
    """

    def __init__(self, emissions: fmpq_mat, choice: Choice, K: int, symmetry: Equivariance) -> None:
        self.signal, self.choice, self.symmetry = emissions, choice, symmetry
        self.size, self.degree, self.cost = emissions.nrows(), K, choice.cost

    def _expected(self, many: Sequence[Sequence[Vector]]) -> list[list[Scalar]]:
        orders = math.factorial(self.degree)
        return [[orders * value for value in line] for line in self.choice.of_series(many)]

    def image(self, heard: Vector) -> list[Scalar]:
        return self._expected([[_exponential(chance, self.degree) for chance in heard]])[0]

    def partials(self, heard: Vector) -> list[list[Scalar]]:
        return self.symmetry.partials(self._derivatives, heard, self.cost)

    def _derivatives(self, heard: Vector, types: Sequence[int]) -> list[list[Scalar]]:
        series = [_exponential(chance, self.degree) for chance in heard]
        return self._expected(
            [[*series[:u], [0 * series[u][0], *series[u][:-1]], *series[u + 1 :]] for u in types]
        )

    def coefficients(self, values: Matrix) -> Coefficients:
        means = zip(*self.choice.means(values), strict=True)
        return dict(zip(self.choice.order(), means, strict=True))

    def expansion_cost(self) -> int:
        return self.cost * self.signal.ncols()

    def bits(self) -> int:
        return self.choice.bits() + self.degree * int(self.signal.numer_denom()[1].bit_length())

    @cached_property
    def is_affine(self) -> bool:
        """f is affine if there is one utterance, if all grammars sound alike, or if the learner
        acts on one of its utterances, picked at random."""
        if self.degree == 1 or self.signal.rank() == 1:
            return True
        return isinstance(self.choice, Listed) and self.choice.is_linear()


class OneTeacherMap(MatrixMap):
    """A learner with one teacher hears fresh utterances of one grammar."""

    def __init__(self, fresh: FreshMap) -> None:
        super().__init__(fresh.size, fresh.cost)
        self._fresh = fresh

    def row(self, grammar: int, one: Scalar) -> list[Scalar]:
        signal = self._fresh.signal
        return self._fresh.image([one * signal[grammar, u] for u in range(signal.ncols())])

    def bits(self) -> int:
        return self._fresh.bits()


class TaughtMap(SimplexMap):
    """The counts are a sum of independent blocks, one from each teacher.

    A count vector is keyed by the number with the counts as digits, so that keys add.
    """

    def __init__(self, fresh: FreshMap, teachers: int) -> None:
        self.size, self.degree, self._fresh = fresh.size, teachers, fresh
        K, self._types = fresh.degree, fresh.signal.ncols()
        self._each, self.cost = K // teachers, self.cost_of(K, self._types, teachers)
        self._digits = powers(K + 1, self._types - 1, 1)
        self._keys = self._keyed(count_vectors(self._each, self._types))
        self._order = self._keyed(fresh.choice.order())
        self._blocks = PerRing(self._build)

    @staticmethod
    def cost_of(K: int, types: int, teachers: int) -> int:
        each = K // teachers
        earlier = min((teachers - 1) * data_sets(K - each, types), data_sets(K - each, types + 1))
        return 8 * data_sets(each, types) * earlier

    def _keyed(self, vectors: Iterable[Counts]) -> list[int]:
        return [sum(map(mul, counts, self._digits)) for counts in vectors]

    def _build(self, one: Scalar) -> Matrix:
        """The chance of each block, from each grammar."""
        lines = self._fresh.signal.tolist()
        series = ([_exponential(one * chance, self._each) for chance in line] for line in lines)
        rows = [products(each, [self._each], one)[0] for each in series]
        return matrix_like(one, rows) * fmpq(math.factorial(self._each))

    def _extended(self, earlier: dict[int, Scalar], block: Vector) -> dict[int, Scalar]:
        later: dict[int, Scalar] = {}
        for shift, chance in zip(self._keys, block, strict=True):
            for key, weight in earlier.items():
                later[key + shift] = later.get(key + shift, 0) + weight * chance
        return later

    def _ending_with(self, heard: Vector, last: Iterable[Vector] | None) -> list[list[Scalar]]:
        mixed = times(heard, self._blocks(heard[0]))
        earlier: dict[int, Scalar] = {0: 1}
        for _ in range(self.degree - 1):
            earlier = self._extended(earlier, mixed)
        laws = (self._extended(earlier, block) for block in last or [mixed])
        return [self._fresh.choice.of_weights([law[key] for key in self._order]) for law in laws]

    def image(self, heard: Vector) -> list[Scalar]:
        return self._ending_with(heard, None)[0]

    def partials(self, heard: Vector) -> list[list[Scalar]]:
        return self._fresh.symmetry.partials(self._derivatives, heard, self.cost)

    def _derivatives(self, heard: Vector, grammars: Sequence[int]) -> list[list[Scalar]]:
        blocks = self._blocks(heard[0]).tolist()
        lines = self._ending_with(heard, [blocks[grammar] for grammar in grammars])
        return [[self.degree * value for value in line] for line in lines]

    def coefficients(self, values: Matrix) -> Coefficients:
        """b[n] is the choice of a learner with n[g] teachers of each grammar g."""
        blocks, found = self._blocks(values[0, 0]).tolist(), Coefficients()
        for counts in count_vectors(self.degree, self.size):
            teachers = (block for block, n in zip(blocks, counts, strict=True) for _ in range(n))
            law = reduce(self._extended, teachers, {0: 1})
            choice = self._fresh.choice.of_weights([law[key] for key in self._order])
            found[counts] = times(choice, values)
        return found

    @property
    def is_affine(self) -> bool:
        """One utterance picked at random has the same law for any number of teachers."""
        return self._fresh.is_affine

    def bits(self) -> int:
        return self._fresh.bits()
