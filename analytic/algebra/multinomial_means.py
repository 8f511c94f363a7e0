"""The mean of a table over multinomial counts, bounded on boxes without being multiplied out.

The chances q = origin + z·axes sum to 1, and P(z) = Σ_n K!/n!·q^n·b[n] over the count vectors n.
Around a centre c, the Taylor terms of P(c + h) up to a low order are summed in plain floats.

The higher terms have two bounds. Let u_1, ..., u_K be drawn by the chances q at the centre, let d =
h·axes, and put Y_i = d[u_i]/q[u_i]. Then P(c + h) is the mean of b·Π(1 + Y_i). The Y_i are
independent, with the mean 0 and the variance χ² = Σ d²/q. So their products over different sets are
orthogonal, and by Cauchy and Schwarz the terms of some orders k > 0 sum to at most σ·√Σ C(K,
k)·χ^2k, where σ² is the variance of b. With every sign made positive, each is also at most
max|b|·C(K, k)·(Σ|d|)^k·s^K, where s = Σ|q|. In both, a derivative along an axis puts that axis in
the place of one of the k factors d, in k ways. With the mean of b² for σ², both hold for k = 0 too,
and so bound all of P.

The second bound also pays for rounding, and for moving the chances by δ in all, which moves a mean
by at most K·δ·max|b|·s^K.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property, reduce
from operator import add, mul
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq

from analytic.algebra.float_intervals import Floats, Intervals, rounding, up
from analytic.algebra.taylor_forms import Ints, distinct_rows, levels_of

#: How often each coordinate is differentiated.
Order = tuple[int, ...]
#: The most bits in the number of sequences of K draws. Below it, underflow loses less than 2^-500.
MAX_BITS = 450
#: It covers the rounding of a bound that is made of positive numbers.
_SPARE = 1.001
#: About how many weights are held at once, as a rule and at most, and how many classes are joined.
_CHUNK, _LARGE_CHUNK, _RUN = 1 << 20, 1 << 23, 1 << 10


class _Classes(NamedTuple):
    """The count vectors of one total, in *classes* on which the table is the same."""

    counts: Ints
    classes: Ints
    #: One count vector of each class.
    examples: Ints


class Draws:
    """K draws from some types. Count vectors are of one class if their products with `keys`, which
    has a row for each type, are equal. A table has a row for each class."""

    def __init__(self, K: int, keys: Ints) -> None:
        self.K, self.types, self._keys = K, len(keys), np.unique(keys, axis=1)
        self.level, self._sources = cache(self._level), cache(self._sources_of)
        self._orderings = cache(self._orderings_of)

    def _level(self, total: int) -> _Classes:
        counts = levels_of(self.K, self.types)[total].counts
        examples, classes = distinct_rows(counts @ self._keys)
        return _Classes(counts, classes, examples)

    def following(self, total: int) -> Ints:
        """For each class of this total and each type, the class after one more draw of it."""
        raised = levels_of(self.K, self.types)[total + 1].raised
        return self.level(total + 1).classes[raised[self.level(total).examples]]

    def _sources_of(self, total: int) -> Ints:
        """For each type and each class of this total, the class before it, or -1 if it has none."""
        after = self.following(total - 1)
        sources = np.full((self.types, len(self.level(total).examples) + 1), -1)
        sources[np.arange(self.types), after] = np.arange(len(after))[:, None]
        return sources

    def _orderings_of(self, total: int, kind: Any) -> tuple[Ints, Any, Ints]:
        """The count vectors by class, their multinomials, and where each class starts."""
        counts, classes, _ = self.level(total)
        counts = counts[np.argsort(classes)]
        factorials = np.array([math.factorial(n) for n in range(total + 1)], object)
        ways = (factorials[-1] // factorials[counts].prod(-1)).astype(kind)
        return counts, ways[:, None], np.flatnonzero(np.diff(np.sort(classes), prepend=-1))

    def chances(self, total: int, q: Any) -> Any:
        """The chance of each class of this total, at each column of chances in `q`."""
        counts, ways, starts = self._orderings(total, q.dtype)
        powers, found = np.cumprod([q * 0 + 1, *[q] * total], 0), []
        for start in range(0, len(counts), step := _CHUNK // 16 // q.shape[1] + 1):
            own = enumerate(counts[start : start + step].T)
            found.append(reduce(mul, (powers[n, u] for u, n in own), ways[start : start + step]))
        terms = np.concatenate(found)
        return terms if len(starts) == len(terms) else np.add.reduceat(terms, starts)

    def split(self, last: int) -> tuple["Draws", Ints]:
        """The last few draws, and for each class of those and of the others, the class of all."""
        own, (counts, classes, _) = Draws(last, self._keys), self.level(self.K)
        later, earlier = (
            n[examples] for n, _, examples in (own.level(last), self.level(self.K - last))
        )
        # Count vectors are listed in the order of the numbers whose digits they are.
        digits = np.array([(self.K + 1) ** u for u in reversed(range(self.types))], object)
        digits = digits.astype(np.int64) if digits[0] * (self.K + 1) < 1 << 62 else digits
        sums = (later @ digits)[:, None] + earlier @ digits
        return own, classes[np.searchsorted(counts @ digits, sums)]

    def weights(self, q: Any, axes: Any, first: int) -> Callable[[Order], Any]:
        """From an order a to the weight of each class in ∂^a P/(K·(K - 1)·...), at each column of
        chances in `q`. They are floats or balls. Past `first` draws, each is added in turn."""

        @cache
        def after(total: int, order: Order) -> Any:
            """The last row is 0, and stands for a class that does not exist."""
            if any(order) or total > first:
                i = int(np.argmax(order))
                lower = (*order[:i], order[i] - 1, *order[i + 1 :]) if any(order) else order
                earlier, sources = after(total - 1, lower), self._sources(total)
                if not any(order):
                    return reduce(add, map(mul, earlier[sources], q))
                return reduce(add, (earlier[sources[u]] * c for u, c in enumerate(axes[i]) if c))
            return np.concatenate([self.chances(total, q), q[:1] * 0])

        return lambda order: after(self.K, order)[:-1]


class Outcomes:
    """Columns of intervals, with a row for each class. A column with a `nan` says nothing."""

    def __init__(self, entries: Intervals) -> None:
        middle, radius = entries.centred()
        #: The greatest size of a middle, and the greatest radius, in each column.
        self.sizes = np.abs(middle).max(0), radius.max(0)
        self.middle, self.squares = middle.T.copy(), np.hstack([middle, radius]).T ** 2
        #: The sums that have been taken with this table, by the chances at their centres.
        self.sums: dict[bytes, tuple[Floats, Floats]] = {}


class Means:
    """P in the coordinates z, for any table."""

    def __init__(
        self, draws: Draws, origin: Sequence[fmpq], axes: Sequence[Sequence[fmpq]], inner: Floats
    ) -> None:
        """`inner` is a point at which the chances are well above 0. It only guides the centres."""
        self.draws, self._inner = draws, inner
        self._exact = np.array(origin, object), np.array(axes, object)
        self.rough_axes = self._exact[1].astype(float)
        #: The types whose chances move. No other has a negative one.
        self.moving = self._exact[1].astype(bool).any(0)
        assert (self._exact[0][~self.moving] >= 0).all()
        self.origin, self.axes = Intervals.of(origin), Intervals.of(axes)
        #: The highest order that is summed, and the exponents of all the terms up to it.
        self.top = min(draws.K, 8 if len(axes) == 1 else 5)
        self.exponents = np.concatenate([own.counts for own in levels_of(self.top, len(axes))])
        self.lengths = up(self.axes.magnitude.sum(-1)) * _SPARE

    @cached_property
    def size(self) -> int:
        """How many weights one box needs."""
        return len(self.exponents) * len(self.draws.level(self.draws.K).examples)

    @cached_property
    def split(self) -> tuple[Draws, Ints]:
        return self.draws.split(self.top)

    def at(self, point: Sequence[arb]) -> Callable[[Order, Any], Any]:
        """From an order and a table of balls to that derivative of each column's mean."""
        origin, axes = self._exact
        q, K = (np.array(point, object) @ axes + origin)[:, None], self.draws.K
        weights = cache(self.draws.weights(q, axes, K))

        def derivative(order: Order, table: Any) -> Any:
            if sum(order) > K:
                return table[0] * 0
            return weights(order)[:, 0] @ table * math.perm(K, sum(order))

        return derivative

    def centres(self, boxes: Intervals) -> Floats:
        """The middles, moved inwards where a chance there is 0 or less."""
        axes, origin = self.axes.middle, self.origin.middle
        q, inner = boxes.middle @ axes + origin, self._inner @ axes + origin
        reach = boxes.width @ np.abs(axes) / 2
        least = np.minimum(reach, inner) / 2
        moves = np.where((q < least) & (q > -reach), (least - q) / (inner - q), 0).max(-1)
        return np.asarray(boxes.middle + moves[:, None] * (self._inner - boxes.middle))


class Expansions:
    """The Taylor terms of P about some centres. Centre i has the table `tables[chosen[i]]`."""

    def __init__(
        self,
        means: Means,
        centres: Floats,
        tables: Sequence[Outcomes],
        chosen: Ints,
        is_shared: bool = False,
    ) -> None:
        """Centres that are shared will come again, and so their sums are kept."""
        self._means, self._centres, K = means, centres, means.draws.K
        self._chances = Intervals.of(centres) @ means.axes + means.origin
        q, moved = self._chances.centred()
        terms, squares = (self._recalled if is_shared else self._summed)(q, tables, chosen)
        self._size, self._doubt = np.array([own.sizes for own in tables])[chosen].swapaxes(0, 1)
        self._growth = np.maximum(self._chances.magnitude.sum(-1), 1)[:, None] ** K * _SPARE
        steps = 2 * len(means.draws.level(K).counts) + (K + 8) * (2 * means.draws.types + 4)
        error = (rounding(steps) + K * moved.sum(-1, keepdims=True)) * self._growth
        first, second = np.split(squares, 2, -1)
        self._deviation = np.sqrt(up(first - terms[:, 0] ** 2 + 4 * error * self._size**2))
        self._mean_doubt = np.sqrt(up(second + error * self._doubt**2))
        factors = Intervals.of(
            [
                fmpq(math.perm(K, sum(a)), math.prod(map(math.factorial, a)))
                for a in means.exponents.tolist()
            ]
        )
        lengths = (means.lengths**means.exponents).prod(-1)[:, None]
        slack = (error * self._size)[:, None] * lengths
        #: Indexed by centre, term and column.
        self.terms = Intervals.around(terms, slack) * factors[:, None]

    def _recalled(
        self, q: Floats, tables: Sequence[Outcomes], chosen: Ints
    ) -> tuple[Floats, Floats]:
        """The same as `_summed`, with far less work for each centre and more for each table. The
        first K - top draws are summed first, for each class of the others."""
        keys = [(tables[k].sums, own.tobytes()) for k, own in zip(chosen.tolist(), q, strict=True)]
        wanted: dict[bytes, set[int]] = {}
        for k, (known, key) in zip(chosen.tolist(), keys, strict=True):
            if key not in known:
                wanted.setdefault(key, set()).add(k)
        means, (last, joins) = self._means, self._means.split
        centres, step = (
            sorted(wanted, key=lambda key: min(wanted[key])),
            _LARGE_CHUNK // len(joins.T) + 1,
        )
        for own in (centres[start : start + step] for start in range(0, len(centres), step)):
            chances, K = np.array(list(map(np.frombuffer, own))), means.draws.K
            earlier, whole = (means.draws.chances(n, chances.T.copy()) for n in (K - last.K, K))
            later = self._weights(last, chances)
            for k in set().union(*map(wanted.__getitem__, own)):
                rows = [row for row, key in enumerate(own) if k in wanted[key]]
                table, picks = tables[k], slice(None) if len(rows) == len(own) else rows
                runs = (slice(start, start + _RUN) for start in range(0, len(earlier), _RUN))
                parts = (_joined(table, joins[:, run]) @ earlier[run, picks] for run in runs)
                reduced = reduce(add, parts).reshape(-1, len(joins), len(rows))
                terms = later[..., picks].transpose(2, 0, 1) @ reduced.transpose(2, 1, 0)
                sums = zip(terms, (table.squares @ whole[:, picks]).T, strict=True)
                table.sums.update(zip((own[row] for row in rows), sums, strict=True))
        terms, squares = zip(*(known[key] for known, key in keys), strict=True)
        return np.array(terms), np.array(squares)

    def _weights(self, draws: Draws, q: Floats) -> Floats:
        """Indexed by term, class and centre."""
        means = self._means
        own = draws.weights(q.T.copy(), means.rough_axes, draws.K - means.top)
        return np.stack([own(tuple(order)) for order in means.exponents.tolist()])

    def _summed(self, q: Floats, tables: Sequence[Outcomes], chosen: Ints) -> tuple[Floats, Floats]:
        means, columns = self._means, len(tables[0].middle)
        terms = np.empty((len(q), len(means.exponents), columns))
        squares = np.empty((len(q), 2 * columns))
        ranked, step = np.argsort(chosen), max(16, _CHUNK // means.size)
        for rows in np.split(ranked, range(step, len(q), step)):
            weights = self._weights(means.draws, q[rows])
            numbers, starts = np.unique(chosen[rows], return_index=True)
            for k, part in zip(numbers, map(slice, starts, [*starts[1:], None]), strict=True):
                terms[rows[part]] = (tables[k].middle @ weights[..., part]).transpose(2, 0, 1)
                squares[rows[part]] = (tables[k].squares @ weights[0, :, part]).T
        return terms, squares

    def on(self, boxes: Intervals) -> Callable[[Sequence[Order]], tuple[Intervals, Floats]]:
        """From some orders to factors and rests. Throughout each box, such a derivative of a
        column is within the rest of the sum of its `terms` times the factors."""
        means, K, steps = self._means, self._means.draws.K, boxes - self._centres
        powers = powers_of(steps, means.top)
        axes, chances = means.axes.magnitude[:, means.moving], self._chances.low[:, means.moving]
        inverse = np.where(chances > 0, 1 / chances, np.nan)
        spread = np.sqrt((up((steps.magnitude @ axes) ** 2) * inverse).sum(-1)) * _SPARE
        spreads = np.sqrt(inverse @ axes.T**2)
        length, k = steps.magnitude @ means.lengths, np.arange(K + 1)
        ways = np.array([float(math.comb(K, n)) for n in range(K + 1)])

        @cache
        def sums(m: int) -> list[Floats]:
            """Both bounds on the terms past those that are summed, and then on all of them."""
            falls = np.array([float(math.perm(n, m)) for n in range(m, K + 1)])
            near = spread[:, None] ** (2 * (k[m:] - m)) * (ways[m:] * falls**2)
            far = length[:, None] ** (k[m:] - m) * (ways[m:] * falls)
            return [
                own
                for first in (max(means.top + 1 - m, 0), 0)
                for own in (np.sqrt(up(near[:, first:].sum(-1))), up(far[:, first:].sum(-1)))
            ]

        def derivatives(orders: Sequence[Order]) -> tuple[Intervals, Floats]:
            picks, exponents = np.array(orders), means.exponents.tolist()
            left = np.maximum(means.exponents - picks[:, None], 0).transpose(2, 0, 1)
            falls = [
                [float(math.prod(map(math.perm, a, own))) for a in exponents] for own in orders
            ]
            factors = reduce(mul, (powers[:, i, own] for i, own in enumerate(left)))
            near = (spreads[:, None] ** picks).prod(-1)
            far = (means.lengths**picks).prod(-1) * self._growth
            tail, crude_tail, whole, crude_whole = np.stack([sums(sum(own)) for own in orders], -1)

            def least(spread: Floats, first: Floats, size: Floats, second: Floats) -> Any:
                return np.fmin(
                    spread[:, None] * (near * first)[..., None],
                    size[:, None] * (far * second)[..., None],
                )

            rest = least(self._deviation, tail, self._size, crude_tail)
            rest += least(self._mean_doubt, whole, self._doubt, crude_whole)
            return factors * np.array(falls), up(rest * _SPARE)

        return derivatives


def _joined(table: Outcomes, classes: Ints) -> Floats:
    return np.take(table.middle, classes, 1).reshape(-1, classes.shape[1])


def powers_of(values: Intervals, highest: int) -> Intervals:
    """The powers from 0 on, along a new last axis."""
    return Intervals.stacked([values**n for n in range(highest + 1)])
