"""Bounds on the family of a tally with fresh teachers, whatever its weights are.

The law of the total is found by squaring, for three laws of one move: the shortest that a rectangle
allows, the longest, and one at its centre, q. Any other is q + d. Let χ² = Σ d²/q. The mean of a
function h after N moves is a sum of terms of each order j in d: C(N, j) times the mean after j
moves from d and N - j from q. The terms of order 0 and 1 are summed, and the rest are bounded:

- A term is the mean under q of h times a sum of products of d/q over the sets of j moves. Those
  products are orthogonal. So by Cauchy and Schwarz, the terms past any order J come to at most
  √(Σ C(N, j)·χ^2j) times the root of the mean of h².
- Set aside all but m of the moves from q, and let them smooth h. The term is C(N, j)/C(m, j) times
  that for m moves of the smoothed function, so it is at most C(N, j)·χ^j/√C(m, j) times the
  greatest size of that function. A smoothed difference of the rule is small, however sharp that is.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache, partial, reduce
from itertools import accumulate, pairwise
from operator import add
from typing import NamedTuple

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals, Mask, rounding, up
from analytic.forms.form import TallyForm
from analytic.models.expression import ZERO
from analytic.systems.families.enclosures import UNIT, Values, Varied
from analytic.systems.families.masses import Floor, Places, repeated
from analytic.systems.families.responses import Response
from analytic.systems.families.tallies import TallyFamily, TallySums

#: The most places by which one move may go, and the limit on K times the square of that.
_MAX_SPAN, _MAX_SPREAD = 24, 6e6
#: Sums are needed with up to so many moves left out.
_FEWER = 4
#: The orders in d that are bounded one by one.
_ORDERS = 12
#: Above the second value of n·χ² the centre says nothing. Below the first, it alone is enough.
_THIN, _WIDE = 1e-9, 1.5
_GRAIN = 2.0**-52
_UNKNOWN = Floor(0, np.zeros(1))


def _within(size: Floats) -> Intervals:
    return Intervals(-size, size)


class _Laws:
    """A `Floor` for each row, on a window that starts at the place `starts` of that row."""

    def __init__(self, floors: Sequence[Floor], starts: Sequence[int], width: int) -> None:
        self.masses = np.zeros((len(floors), width))
        for row, (start, own), first in zip(self.masses, floors, starts, strict=True):
            row[start - first : start - first + len(own)] = own
        sums = Intervals.of(self.masses.sum(1, keepdims=True))
        #: A column of bounds on what each lacks of 1, with room for the rounding of differences.
        self.lack = (1.0 - sums + rounding(width + 2 * _FEWER)).high

    def falls(self, order: int) -> Floats:
        """The weights on a function that give the mean of its differences of this order."""
        padded = np.pad(self.masses, ((0, 0), (order, order)))
        return np.asarray(np.diff(padded, order) * (-1.0) ** order)

    def means(self, h: Intervals, size: Floats | float, order: int, shifts: int) -> Intervals:
        """The means of the differences of this order, 0, 1, ... places on. The function is `h`
        from the start of the window, and is nowhere greater than `size`."""
        width = self.masses.shape[1] + order + shifts - 1
        assert width <= h.low.shape[1]
        return h[:, :width].correlated(self.falls(order)) + _within(self.lack * 2.0**order) * size

    def roughness(self, order: int) -> Floats:
        """A column of bounds on the sum of the sizes of the law's differences of this order."""
        total = Intervals.of(np.abs(self.falls(order))).sum()[:, None]
        return (total + self.lack * 2.0**order).high


class _Walks:
    """For each row of chances that `is_needed`, the law of the total after n moves or a few less.
    Nothing is known of the others."""

    def __init__(self, n: int, chances: Floats, is_needed: Mask) -> None:
        runs, room = [], _FEWER * (chances.shape[1] - 1)
        for row, needed in zip(map(tuple, chances.tolist()), is_needed, strict=True):
            half, first, one = (repeated(row, k) if needed else _UNKNOWN for k in _sizes(n))
            runs.append((half, *accumulate([first, *[one] * _FEWER * int(needed)], Floor.then)))
        self._halves, self._runs = [run[0] for run in runs], [run[1:] for run in runs]
        self._starts = [run[0].start for run in self._runs]
        self._width = max(len(run[0].masses) for run in self._runs) + room
        #: The window, with room for the moves that are left out.
        self.places: Places = np.array(self._starts)[:, None] + np.arange(self._width + room)
        self._laws: dict[int, _Laws] = {}

    def law(self, fewer: int) -> _Laws:
        assert fewer <= _FEWER
        if fewer not in self._laws:
            floors = [run[max(len(run) - 1 - fewer, 0)] for run in self._runs]
            self._laws[fewer] = _Laws(floors, self._starts, self._width)
        return self._laws[fewer]

    @cached_property
    def half(self) -> _Laws:
        """The law after the moves that are set aside."""
        width = max(len(floor.masses) for floor in self._halves)
        return _Laws(self._halves, [floor.start for floor in self._halves], width)


def _sizes(n: int) -> tuple[int, int, int]:
    """How many moves are set aside, how many are never left out, and one."""
    return (n - _FEWER) // 2, n - _FEWER, 1


class _Function(NamedTuple):
    """A function of the place, for each row."""

    #: Its values in the window of the centre, and a column of bounds on its size anywhere.
    values: Intervals
    size: Floats
    #: For an order: its differences in the window if it has close bounds on those, and anywhere.
    differences: Callable[[int], Intervals | None]
    anywhere: Callable[[int], Intervals]


@lru_cache(maxsize=64)
def _smoothed_terms(n: int, N: int, m: int) -> list[float]:
    """From j = 2, bounds on C(N, j)/√(C(m, j)·n^j)."""
    orders = range(2, min(m, _ORDERS) + 1)
    squares = [Fraction(math.comb(N, j) ** 2, math.comb(m, j) * n**j) for j in orders]
    return list(Intervals.of(squares).root_bound()) if squares else []


class _LongSums(TallySums):
    @cached_property
    def _steps(self) -> list[int]:
        return [step for step, chance in enumerate(self.tally.law) if chance != ZERO]

    @cached_property
    def _tails(self) -> Intervals:
        return Intervals.stacked([self.linear(tail).meet(UNIT) for tail in self.tally.tails])

    @cached_property
    def _centre(self) -> Floats:
        """Chances that sum to 1 exactly, and are 0 only for moves that never occur."""
        middle = np.zeros((len(self.x), len(self.law)))
        middle[:, self._steps] = Intervals.stacked(self.law).middle[:, self._steps] + _GRAIN
        chances = np.ceil(middle / middle.sum(1, keepdims=True) / _GRAIN) * _GRAIN
        chances[np.arange(len(chances)), chances.argmax(1)] += 1 - chances.sum(1)
        return np.asarray(chances)

    @cached_property
    def _distance(self) -> Intervals:
        """A column of upper bounds on n·χ²."""
        squares = (Intervals.stacked(self.law) - self._centre) ** 2 / self._centre
        return Intervals.of((squares[:, self._steps].sum() * float(self.tally.n)).high[:, None])

    @cached_property
    def _central(self) -> _Walks:
        return _Walks(self.tally.n, self._centre, self._distance.high[:, 0] < _WIDE)

    @cached_property
    def _extremes(self) -> list[tuple[_Walks, Intervals]]:
        """The walks of the shortest moves and the longest, each with the rule in its window."""
        found = []
        for end in self._tails.ends:
            tails = np.pad(np.minimum.accumulate(end, 1), ((0, 0), (1, 1)), constant_values=(1, 0))
            chances = (Intervals.of(tails[:, :-1]) - tails[:, 1:]).meet(UNIT).low
            walks = _Walks(self.tally.n, chances, ~(self._distance.high[:, 0] < _THIN))
            found.append((walks, self.tally.rule.chances(self.values, walks.places)))
        return found

    def _between(self, fewer: int) -> Intervals:
        """The rule's mean after n - `fewer` moves, at each place that the rest can add. It keeps
        the digits of a small chance, which the terms in d do not."""
        shifts = fewer * len(self.push) + 1
        if not self.tally.rule.is_monotone:
            return Intervals(np.zeros((1, shifts)), np.ones((1, shifts)))
        shortest, longest = (w.law(fewer).means(rule, 1.0, 0, shifts) for w, rule in self._extremes)
        return shortest.hull(longest).meet(UNIT)

    @cached_property
    def _rule(self) -> _Function:
        """The rule less 1/2."""
        rule, values = self.tally.rule, self.values
        chances, size = rule.chances(values, self._central.places), np.full((len(self.x), 1), 0.5)
        return _Function(
            chances - 0.5,
            size,
            lambda order: rule.differences(values, chances, order) if order else None,
            lambda order: rule.anywhere(values, order) if order else _within(size),
        )

    def _at_centre(self, h: _Function, order: int, fewer: int, shifts: int) -> Intervals:
        laws, anywhere = self._central.law(fewer), h.anywhere(order)
        found = laws.means(h.values, h.size, order, shifts)
        if (steps := h.differences(order)) is not None:
            found = found.meet(laws.means(steps, anywhere.magnitude, 0, shifts))
        return found.meet(anywhere)

    def _means(
        self, h: _Function, order: int, fewer: int, shifts: int, typical: Intervals | None = None
    ) -> Intervals:
        """The means of the differences of this order after n - `fewer` moves, 0, 1, ... places on.
        The root of the mean of their squares at the centre may be given as `typical`."""
        n, y = self.tally.n, self._distance
        found = self._at_centre(h, order, fewer, shifts)
        gains = self._at_centre(h, order + 1, fewer + 1, shifts + len(self.push) - 1)
        for short, long in pairwise(self._steps):
            change = self._tails[:, short] - self._centre[:, long:].sum(1)
            gain = reduce(add, (gains[:, s : s + shifts] for s in range(short, long)))
            found += gain * (change * float(n - fewer))[:, None]
        anywhere, root, growth = h.anywhere(order), _root(y), y.exp()
        size = Intervals.of(anywhere.magnitude)
        typical = size if typical is None else Intervals.of(np.fmin(size.high, typical.high))
        smooth = np.fmin(size.high, up(self._central.half.roughness(order) * h.size))
        terms = _smoothed_terms(n, n - fewer, n - fewer - _sizes(n)[0])
        early = reduce(lambda rest, term: rest * root + float(term), terms[::-1], y * 0.0) * y
        late = y ** (len(terms) + 2) * growth / float(math.factorial(len(terms) + 2))
        plain, smoothed = y * _root(growth * 0.5) * typical, early * smooth + _root(late) * typical
        return (found + _within(np.fmin(plain.high, smoothed.high))).meet(anywhere)

    def gradient(self, order: int) -> list[Intervals]:
        found = self._between(order)
        for _ in range(order):
            found = found[:, 1:] - found[:, :-1]
        found = found.meet(self._means(self._rule, order, order, found.low.shape[1]))
        return _columns(found * float(math.perm(self.tally.n, order)))

    def value(self, gradient: list[Intervals]) -> Intervals:
        return (self._means(self._rule, 0, 0, 1) + 0.5).meet(self._between(0))[:, 0]

    def changes(self) -> tuple[list[Intervals], list[Intervals]]:
        rule, places, span = self.tally.rule, self._central.places, len(self.push)
        changes, size = rule.changes(self.values, places)
        size, steps = size[:, None], partial(rule.change_steps, self.values, places)
        h = _Function(
            changes,
            size,
            lambda order: steps() if order == 1 else None,
            lambda order: _within(size * 2.0**order),
        )
        squares = self._central.law(1).means(changes**2, up(size * size), 0, span + 1)
        typical = _root(Intervals.of(squares.high.max(1, keepdims=True)))
        rises = self._means(h, 1, 1, span, typical * 2.0) * float(self.tally.n)
        return _columns(self._means(h, 0, 1, span + 1, typical)), _columns(rises)


def _root(bound: Intervals) -> Intervals:
    """An upper bound on the square root."""
    return Intervals.of(bound.root_bound())


def _columns(table: Intervals) -> list[Intervals]:
    return [table[:, k] for k in range(table.low.shape[1])]


class LongTally(TallyFamily):
    def __init__(self, form: TallyForm, rule: Response, parameter: Varied) -> None:
        super().__init__(form, rule, parameter)
        self.terms = min(self.n, 10 * math.isqrt(self.n))

    def batch(self, x: Intervals, values: Values) -> TallySums:
        return _LongSums(self, x, values)

    @staticmethod
    def fits(form: TallyForm) -> bool:
        span, K = max(form.steps), form.model.finite_K()
        return span <= _MAX_SPAN and K >= _FEWER and K * span**2 <= _MAX_SPREAD
