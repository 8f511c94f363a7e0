"""A count learner's expected choice, Σ_n weight(n)·P(h | n) over the count vectors n.

A *series* gives each utterance type a factor for each count from 0 to K, and so gives n the
product of its types' factors as a weight.

A posterior is summed on a *split* of the types into two halves, on each of which many grammars may
agree: in Smith's model, the types of half the meanings. Grammars are of one *kind* in a half if
their likelihoods there are exactly equal. Every split gives the same map, at its own speed.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, chain, cycle, product, repeat, starmap
from operator import add, itemgetter, mul
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from analytic.algebra.convert import to_fmpq
from analytic.errors import InputError
from analytic.models.constants import ball_of
from analytic.models.count_vectors import Counts, count_vectors, data_sets
from analytic.size_limits import NO_POLYNOMIAL
from analytic.systems.rings import Matrix, PerRing, Scalar, Vector, is_zero, matrix_like
from analytic.systems.simplex.symmetry import Ints


class Half(NamedTuple):
    """Some utterance types, and the kinds of grammar that they tell apart."""

    types: tuple[int, ...]
    #: The kind of each grammar.
    kinds: tuple[int, ...]
    #: One grammar of each kind.
    examples: tuple[int, ...]


class Split(NamedTuple):
    """All the utterance types, in two halves."""

    first: Half
    second: Half

    def cost(self, K: int) -> int:
        """The multiplications in one generation."""
        return _cost(K, *((len(half.types), len(half.examples)) for half in self))


def split(labels: Ints, K: int) -> Split:
    """The cheapest split found. Equal entries of `labels[grammar, type]` mean equal likelihoods."""
    order: list[int] = []
    rest, kinds, ahead = list(range(labels.shape[1])), np.zeros(len(labels), int), [1]
    # Each next type is the one that tells the fewest further grammars apart.
    while len(rest) > 1 and ahead[-1] < len(labels):
        pairs = np.sort(kinds[:, None] * (labels.max() + 1) + labels[:, rest], axis=0)
        order.append(rest.pop(int((np.diff(pairs, axis=0) != 0).sum(axis=0).argmin())))
        kinds = _refined(kinds, labels[:, order[-1]])
        ahead.append(int(kinds.max()) + 1)
    order += rest
    kinds = np.zeros(len(labels), int)
    behind: list[int] = []
    for column in reversed(order):
        kinds = _refined(kinds, labels[:, column])
        behind.insert(0, int(kinds.max()) + 1)
    costs = [_cost(K, (n, ahead[n]), (len(order) - n, behind[n])) for n in range(len(ahead))]
    cut = costs.index(min(costs))
    return Split(_half(labels, order[:cut]), _half(labels, order[cut:]))


def _cost(K: int, first: tuple[int, int], second: tuple[int, int]) -> int:
    whole = math.comb(K + first[0] + second[0] - 1, K)
    tails = math.comb(K + second[0], K) if first[0] else whole
    return first[1] * (whole + tails * (second[1] + 8))


def _refined(kinds: Ints, column: Ints) -> Ints:
    return np.unique(kinds * (column.max() + 1) + column, return_inverse=True)[1]


def _half(labels: Ints, types: list[int]) -> Half:
    kinds: Ints = np.zeros(len(labels), int)
    for column in types:
        kinds = _refined(kinds, labels[:, column])
    examples = np.unique(kinds, return_index=True)[1]
    return Half(tuple(types), tuple(kinds.tolist()), tuple(examples.tolist()))


Series = Sequence[Vector]


def powers(value: Scalar, K: int, one: Scalar) -> list[Scalar]:
    return list(accumulate(repeat(value, K), mul, initial=one))


def products(series: Series, totals: Iterable[int], one: Scalar) -> list[list[Scalar]]:
    """For each total, the weights of its `count_vectors`."""
    if not series:
        return [[one] * (total == 0) for total in totals]
    if len(series) == 1:
        return [[series[0][total]] for total in totals]
    first, rest = series[0], products(series[1:], range(len(series[0])), one)
    return [[first[n] * w for n in range(total + 1) for w in rest[total - n]] for total in totals]


class Choice(ABC):
    """A count learner's chance of each grammar at each count vector, held ready for summing."""

    #: About how many multiplications one expectation takes.
    cost: int

    @abstractmethod
    def order(self) -> Iterable[Counts]:
        """The count vectors, in the order in which `of_weights` takes their weights."""

    @abstractmethod
    def of_weights(self, weights: Vector) -> list[Scalar]:
        """The expectation when each count vector has its own weight."""

    @abstractmethod
    def of_series(self, many: Sequence[Series]) -> list[list[Scalar]]:
        """The expectation under each series."""

    @abstractmethod
    def means(self, values: Matrix) -> list[list[Scalar]]:
        """For each column of `values`, which has a row for each grammar, its mean under the choice
        at each count vector, in `order`."""

    @abstractmethod
    def bits(self) -> int:
        """About the length of a common denominator of all the choices."""


class Listed(Choice):
    """Any choices, as a table. Count vectors with the same choice are added up first."""

    def __init__(self, K: int, types: int, choices: Iterable[tuple[Any, ...]]) -> None:
        self.K, self.types = K, types
        self.members: dict[tuple[Any, ...], list[int]] = {}
        for place, choice in enumerate(choices):
            self.members.setdefault(choice, []).append(place)
        self._table = PerRing(self._build)
        self.cost = 8 * data_sets(K, types) + sum(map(len, self.members))

    def _build(self, one: Scalar) -> Matrix:
        lines = ((line, to_fmpq(sum(line))) for line in self.members)
        return matrix_like(one, [[to_fmpq(c) / whole for c in line] for line, whole in lines])

    def order(self) -> Iterable[Counts]:
        return count_vectors(self.K, self.types)

    def of_weights(self, weights: Vector) -> list[Scalar]:
        sums = [sum(map(weights.__getitem__, places)) for places in self.members.values()]
        return list((matrix_like(sums[0], [sums]) * self._table(sums[0])).entries())

    def of_series(self, many: Sequence[Series]) -> list[list[Scalar]]:
        return [self.of_weights(products(series, [self.K], 1)[0]) for series in many]

    def means(self, values: Matrix) -> list[list[Scalar]]:
        rows = {place: k for k, own in enumerate(self.members.values()) for place in own}
        columns = (self._table(values[0, 0]) * values).transpose().tolist()
        return [[column[rows[place]] for place in range(len(rows))] for column in columns]

    def bits(self) -> int:
        return _bits(self._table(fmpq()).entries())

    def is_linear(self) -> bool:
        """Whether each choice is the mean of those for K utterances of one type."""
        lines = self._table(fmpq()).tolist()
        rows = {p: lines[k] for k, own in enumerate(self.members.values()) for p in own}
        pure = [rows[place] for place, n in enumerate(self.order()) if max(n) == self.K][::-1]
        return all(
            sum(map(mul, counts, column)) == self.K * chance
            for place, counts in enumerate(self.order())
            for chance, column in zip(rows[place], zip(*pure, strict=True), strict=True)
        )


class RealListed(Listed):
    """A table of constants that are not all rational. Each of its lines sums to 1."""

    def _build(self, one: Scalar) -> Matrix:
        return matrix_like(_ball(one), [list(map(ball_of, line)) for line in self.members])

    def bits(self) -> int:
        return NO_POLYNOMIAL

    def is_linear(self) -> bool:
        return False


def _ball(one: Scalar) -> Scalar:
    """The number 1 of a ring, which must be that of balls."""
    if isinstance(one, fmpq):
        raise InputError(
            "the learner's chances are irrational, and this needs fractions. Use orbit or sweep."
        )
    return one


def most_probable(
    prior: Sequence[Fraction], likelihood: Sequence[Sequence[Fraction]], K: int
) -> Iterable[tuple[bool, ...]]:
    """For each count vector, which grammars have the highest posterior. All in whole numbers."""
    (weights,), lines = _whole([prior]), _whole(likelihood)
    columns = [products([powers(v, K, 1) for v in line], [K], 1)[0] for line in lines]
    for chances in zip(*columns, strict=True):
        scores = list(map(mul, weights, chances))
        yield tuple(map(max(scores).__eq__, scores))


class Factored(Choice):
    """A posterior with an exponent, on a split of the types. For n = (a, b),

        P(h | n) = prior[h] · first[a, kind of h] · second[b, other kind of h] / Z[a, b],

    so only 1/Z has an entry for each n. It is kept in one block for each total of a.
    """

    def __init__(
        self,
        prior: Sequence[Fraction],
        likelihood: Sequence[Sequence[Fraction]],
        exponent: int | Fraction,
        K: int,
        halves: Split,
    ) -> None:
        def effort(own: Split) -> int:
            """Here the first half's weights are also multiplied in one at a time."""
            types, kinds = len(own.first.types), len(own.first.examples)
            return own.cost(K) + 8 * kinds * math.comb(K + types, K)

        either = (halves, Split(halves.second, halves.first))
        self.K, self.cost = K, halves.cost(K)
        self.halves = min(either, key=effort) if halves.first.types else halves
        self._given, self._exponent = (prior, likelihood), exponent
        self._totals = range(K + 1 if halves.first.types else 1)
        self._rests = [K - total for total in self._totals]
        self._tables = PerRing(self._build)

    def _build(self, one: Scalar) -> tuple[Vector, list[tuple[list[Vector], Matrix, Matrix]]]:
        def raised(value: Fraction) -> Scalar:
            if isinstance(self._exponent, int):
                return (one * to_fmpq(value)) ** self._exponent
            return (_ball(one) * to_fmpq(value)) ** to_fmpq(self._exponent) if value else 0 * one

        def likelihoods(half: Half, totals: Sequence[int]) -> Iterable[Any]:
            lines = (self._given[1][grammar] for grammar in half.examples)
            series = ([powers(raised(line[u]), self.K, one) for u in half.types] for line in lines)
            return zip(*(products(each, totals, one) for each in series), strict=True)

        first, second = self.halves
        prior = [raised(weight) for weight in self._given[0]]
        joint, blocks = self._joint(prior), []
        tails = likelihoods(second, self._rests)
        for head, tail in zip(likelihoods(first, self._totals), tails, strict=True):
            right = matrix_like(one, list(tail))
            sums = matrix_like(one, list(head)).transpose() * joint * right
            # Z is 0 only for data that cannot occur, or the model would have been refused.
            inverse = [z if is_zero(z) else 1 / z for z in sums.entries()]
            blocks.append((head, _shaped_as(sums, inverse), right.transpose()))
        return prior, blocks

    def _joint(self, weights: Vector) -> Matrix:
        """The total weight of the grammars of each pair of kinds."""
        first, second = self.halves
        joint = [[0 * weights[0]] * len(second.examples) for _ in first.examples]
        for weight, row, column in zip(weights, first.kinds, second.kinds, strict=True):
            joint[row][column] = joint[row][column] + weight
        return matrix_like(weights[0], joint)

    def means(self, values: Matrix) -> list[list[Scalar]]:
        prior, blocks = self._tables(values[0, 0])
        joints = list(map(self._joint, _scaled(values.transpose().tolist(), prior).tolist()))
        columns: list[list[Scalar]] = [[] for _ in joints]
        for head, inverse, right in blocks:
            left, weights = matrix_like(prior[0], list(head)).transpose(), inverse.entries()
            for column, joint in zip(columns, joints, strict=True):
                column += map(mul, (left * joint * right.transpose()).entries(), weights)
        return columns

    def order(self) -> Iterable[Counts]:
        first, second = (half.types for half in self.halves)
        places = sorted(range(len(first + second)), key=(first + second).__getitem__)
        halves = (
            product(count_vectors(total, len(first)), count_vectors(self.K - total, len(second)))
            for total in self._totals
        )
        joined = starmap(add, chain.from_iterable(halves))
        return map(itemgetter(*places), joined) if len(places) > 1 else joined

    def of_weights(self, weights: Vector) -> list[Scalar]:
        prior, blocks = self._tables(weights[0])
        rest, parts = iter(weights), []
        for head, inverse, right in blocks:
            block = _shaped_as(inverse, list(map(mul, inverse.entries(), rest)))
            parts.append(matrix_like(weights[0], list(head)) * block * right)
        return self._gathered(prior, parts)

    def of_series(self, many: Sequence[Series]) -> list[list[Scalar]]:
        one = type(many[0][0][0])(1)
        prior, blocks = self._tables(one)
        first, second = self.halves
        # Series that differ only in the second half share the costly first contraction.
        contracted: dict[tuple[int, ...], list[list[Vector]]] = {}
        results = []
        for series in many:
            front = [series[u] for u in first.types]
            key = tuple(map(id, front))
            if key not in contracted:
                contracted[key] = [
                    (_scaled(head, weights) * inverse).tolist()
                    for (head, inverse, _), weights in zip(
                        blocks, products(front, self._totals, one), strict=True
                    )
                ]
            tails = products([series[u] for u in second.types], self._rests, one)
            parts = [
                _scaled(rows, weights) * right
                for rows, weights, (_, _, right) in zip(contracted[key], tails, blocks, strict=True)
            ]
            results.append(self._gathered(prior, parts))
        return results

    def _gathered(self, prior: Vector, parts: Sequence[Matrix]) -> list[Scalar]:
        summed: Matrix = sum(parts[1:], parts[0])
        kinds = zip(*(half.kinds for half in self.halves), strict=True)
        return [weight * summed[place] for weight, place in zip(prior, kinds, strict=True)]

    @cached_property
    def _length(self) -> int:
        return _bits(z for _, inverse, _ in self._tables(fmpq())[1] for z in inverse.entries())

    def bits(self) -> int:
        if not isinstance(self._exponent, int):
            return NO_POLYNOMIAL
        longest = max(c.denominator.bit_length() for line in self._given[1] for c in line)
        each = longest * self.K * self._exponent
        # Counting the distinct denominators means building the exact table.
        return self._length if self.cost * each < 2e8 else self.cost * each


def _shaped_as(matrix: Matrix, entries: Vector) -> Matrix:
    return type(matrix)(matrix.nrows(), matrix.ncols(), entries)


def _scaled(rows: Sequence[Vector], weights: Vector) -> Matrix:
    """The matrix of these rows, with each column times its weight."""
    entries = list(map(mul, chain.from_iterable(rows), cycle(weights)))
    return (arb_mat if isinstance(entries[0], arb) else fmpq_mat)(len(rows), len(weights), entries)


def _whole(rows: Sequence[Sequence[Fraction]]) -> list[list[int]]:
    scale = math.lcm(*{value.denominator for line in rows for value in line})
    return [[int(value * scale) for value in line] for line in rows]


def _bits(values: Iterable[fmpq]) -> int:
    return sum(int(below.bit_length()) for below in {value.q for value in values})
