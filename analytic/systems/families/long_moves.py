"""Bounds on the family of a tally with fresh teachers, whatever its weights are.

The law of the total is found by squaring, for three laws of one move: the shortest that a rectangle
allows, the longest, and one at its centre. Let another law have the chances q + d, where q are
those at the centre, and let χ² = Σ d²/q. Its chance of a place is a sum of terms of each order in
d. They are means of products over different sets of moves, which are orthogonal. So by Cauchy and
Schwarz, those past the first order come to at most √(m·(e^y - 1 - y)), where y = n·χ², and m is the
chance of that place at the centre.
"""

from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals, up
from analytic.forms.form import TallyForm
from analytic.models.expression import ZERO
from analytic.systems.families.enclosures import UNIT, Values, Varied
from analytic.systems.families.masses import Floor, Places, repeated
from analytic.systems.families.responses import Response, StepResponse
from analytic.systems.families.tallies import TallyFamily, TallySums
from analytic.systems.line.curve import AFFORDABLE

#: The most places by which one move may go.
_MAX_SPAN = 24
#: Sums are needed with up to so many moves left out.
_FEWER = 4
_GRAIN = 2.0**-52


class _Laws:
    """For each row of chances, the law of the total after n moves and after a few less."""

    def __init__(self, n: int, chances: Floats) -> None:
        self._size = n * (chances.shape[1] - 1) + 1
        rows = (tuple(row) for row in chances.tolist())
        steps = ([repeated(row, n - _FEWER), *[repeated(row, 1)] * _FEWER] for row in rows)
        self._floors = [list(accumulate(own, Floor.then)) for own in steps]

    def below(self, fewer: int) -> tuple[Floats, Intervals]:
        """Lower bounds on the chance of each place, and a column of what they lack of 1."""
        masses = np.zeros((len(self._floors), self._size))
        for row, floors in zip(masses, self._floors, strict=True):
            start, own = floors[-1 - fewer]
            row[start : start + len(own)] = own
        lack = (1.0 - Intervals.of(masses).sum()).hull(Intervals.of(0.0))
        return masses, lack.meet(UNIT)[:, None]

    def at(self, fewer: int, places: Places) -> Intervals:
        masses, lack = self.below(fewer)
        is_place = (places >= 0) & (places < self._size)
        return lack + Intervals.of(masses[:, np.where(is_place, places, 0)] * is_place)

    def at_most(self, fewer: int, places: Places, side: int) -> Floats:
        """A bound on the chance of each place or a later one, or with a side of -1 an earlier."""
        masses = self.below(fewer)[0][:, ::side]
        before = (Intervals.of(masses).running_sums() - masses)[:, ::side]
        return (1.0 - before[:, places.clip(0, self._size - 1)]).high


class _LongSums(TallySums):
    @cached_property
    def _steps(self) -> list[int]:
        return [step for step, chance in enumerate(self.tally.law) if chance != ZERO]

    @cached_property
    def _tails(self) -> Intervals:
        return Intervals.stacked([self.linear(tail).meet(UNIT) for tail in self.tally.tails])

    @cached_property
    def _extremes(self) -> list[_Laws]:
        ends = (np.minimum.accumulate(end, 1) for end in self._tails.ends)
        padded = (
            Intervals.of(np.pad(own, ((0, 0), (1, 1)), constant_values=(1, 0))) for own in ends
        )
        return [_Laws(self.tally.n, (t[:, :-1] - t[:, 1:]).meet(UNIT).low) for t in padded]

    @cached_property
    def _centre(self) -> tuple[Floats, _Laws]:
        """Chances that sum to 1 exactly, and are 0 only for moves that never occur. Their laws."""
        middle = np.zeros((len(self.x), len(self.law)))
        middle[:, self._steps] = Intervals.stacked(self.law).middle[:, self._steps] + _GRAIN
        chances = np.ceil(middle / middle.sum(1, keepdims=True) / _GRAIN) * _GRAIN
        chances[np.arange(len(chances)), chances.argmax(1)] += 1 - chances.sum(1)
        return chances, _Laws(self.tally.n, chances)

    def masses(self, order: int) -> tuple[Places, Intervals]:
        tally, (chances, centre), (shortest, longest) = self.tally, self._centre, self._extremes
        n, span = tally.n - order, len(self.push)
        places = np.arange(n * span + 1)
        if isinstance(tally.rule, StepResponse):
            places = np.arange(tally.rule.place - span * order, tally.rule.place + 1)
        found, moves = centre.at(order, places), Intervals.stacked(self.law) - chances
        y = Intervals.of(((moves**2 / chances)[:, self._steps].sum() * float(n)).high)[:, None]
        rest = up(np.sqrt((found * y**2 * y.exp() * 0.5).high))
        found += Intervals(-rest, rest)
        for short, long in pairwise(self._steps):
            change = self._tails[:, short] - chances[:, long:].sum(1)
            gain = centre.at(order + 1, places - long) - centre.at(order + 1, places - short)
            found += gain * (change * float(n))[:, None]
        most = np.minimum(longest.at_most(order, places, 1), shortest.at_most(order, places, -1))
        return places[None], found.meet(Intervals(most * 0, most))

    def value(self, gradient: list[Intervals]) -> Intervals:
        rule = self.tally.rule.chances(
            self.values, np.arange(self.tally.n * len(self.push) + 1)[None]
        )
        laws = (own.below(0) for own in self._extremes)
        shortest, longest = ((rule * masses).sum() + lack[:, 0] for masses, lack in laws)
        return shortest.hull(longest).meet(UNIT)


class LongTally(TallyFamily):
    def __init__(self, form: TallyForm, rule: Response, parameter: Varied) -> None:
        super().__init__(form, rule, parameter)
        self.terms = self.n * max(form.steps)

    def batch(self, x: Intervals, values: Values) -> TallySums:
        return _LongSums(self, x, values)

    @staticmethod
    def fits(form: TallyForm) -> bool:
        return max(form.steps) <= _MAX_SPAN and _FEWER <= form.model.finite_K() <= AFFORDABLE[0]
