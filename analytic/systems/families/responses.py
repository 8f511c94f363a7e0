"""Bounds on a tally learner's rule, while a parameter runs over each of a batch of ranges.

A *response* is the chance of grammar 1 at each place of the tally. `tallies.py` takes its means.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals
from analytic.forms.form import TallyForm
from analytic.forms.places import step_cut
from analytic.models.expression import Expr, Number, total
from analytic.models.polynomials import is_zero
from analytic.systems.families.enclosures import UNIT, Values, constant, logistic
from analytic.systems.families.masses import Floor, Places, blocks, means

_HALF = Fraction(1, 2)
#: The logarithm of 0. It outweighs that of anything that only tends to 0.
_NEVER = -1e200
#: A logistic rule rises gently if one place adds less than this to its log-odds.
_GENTLE = 0.1
#: Past log-odds of this size, a chance is below the second number or above the third.
_SURE, _RARE, _ALMOST = 70, 2.0**-100, 1 - 2.0**-53


class Response(ABC):
    """The chance of grammar 1 at places, with a row for each range of the parameter."""

    #: Whether it moves one way only from place to place, at each value of the parameter.
    is_monotone = True

    @abstractmethod
    def chances(self, values: Values, places: Places) -> Intervals: ...

    @abstractmethod
    def changes(self, values: Values, places: Places) -> tuple[Intervals, Floats]:
        """The derivative in the position, and a bound on its size at any place."""

    def differences(self, values: Values, chances: Intervals, order: int) -> Intervals | None:
        """The differences of this order in a run of `chances`, if the rule rises so gently that
        it has better bounds on them than subtraction gives."""
        return None

    def change_steps(self, values: Values, places: Places) -> Intervals | None:
        """Likewise, how much greater `changes` is one place further on."""
        return None

    def anywhere(self, values: Values, order: int) -> Intervals:
        """A column of bounds on the differences of an order from 1 to 4, at all places."""
        size = np.full((len(values.t), 1), 2.0 ** (order - 1))
        return Intervals(-size, size)

    def travel(self, values: Values) -> Floats:
        """About how many places its rise moves by in each range. No proof rests on this."""
        return np.full(len(values.t), np.inf)


class StepResponse(Response):
    def __init__(self, totals: range, cut: Fraction, tie: Expr) -> None:
        found = step_cut(totals, cut, _HALF)
        self.place, self.tie = found.place, tie if found.tie == _HALF else Number(found.tie)

    def chances(self, values: Values, places: Places) -> Intervals:
        tie = values.of(self.tie).meet(UNIT)[:, None]
        return tie.arranged(lambda end: np.where(places == self.place, end, places > self.place))

    def changes(self, values: Values, places: Places) -> tuple[Intervals, Floats]:
        slope = values.slope(self.tie)
        return slope[:, None] * (1.0 * (places == self.place)), slope.magnitude

    def anywhere(self, values: Values, order: int) -> Intervals:
        found = super().anywhere(values, order)
        return found.meet(UNIT) if order == 1 else found

    def travel(self, values: Values) -> Floats:
        return np.zeros(len(values.t))


class LogisticResponse(Response):
    def __init__(
        self, totals: range, sides: Sequence[tuple[Expr, Expr]], exponent: Fraction
    ) -> None:
        self.totals, self.exponent = totals, constant(exponent)
        self._odds = [(is_zero(a) - is_zero(b) or a / b) for a, b in sides]
        self._lines = lru_cache(maxsize=1)(self._read_lines)

    def _read_lines(self, values: Values) -> list[tuple[Intervals, Intervals]]:
        """The log-odds at a total of 0, and what each unit adds, each with its derivative."""
        power, zeros, lines = self.exponent, np.zeros(len(values.t)), []
        for odds in self._odds:
            if isinstance(odds, int):
                lines.append((Intervals.of(zeros + odds * _NEVER), Intervals.of(zeros)))
            else:
                log, slope = values.logarithm(odds)
                lines.append((log * power, slope * power))
        return lines

    def _at(self, first: Intervals, unit: Intervals, places: Places) -> Intervals:
        return (
            unit[:, None] * (1.0 * self.totals.step * places + self.totals.start) + first[:, None]
        )

    def _lead(self, values: Values) -> tuple[Intervals, Intervals]:
        """Grammar 1 is favoured where the first, plus the total times the second, is positive."""
        (first, _), (unit, _) = self._lines(values)
        return first, unit

    def chances(self, values: Values, places: Places) -> Intervals:
        lead = self._at(*self._lead(values), places)
        found = Intervals(np.where(lead.low > 0, _ALMOST, 0.0), np.where(lead.high < 0, _RARE, 1.0))
        is_open = ~((np.abs(lead.low) > _SURE) & (np.abs(lead.high) > _SURE))
        found[is_open] = logistic(lead[is_open])
        return found

    def travel(self, values: Values) -> Floats:
        first, unit = self._lead(values)
        return (first / unit).width / self.totals.step

    def changes(self, values: Values, places: Places) -> tuple[Intervals, Floats]:
        (_, first), (_, unit) = self._lines(values)
        spread = 0.25 - (self.chances(values, places) - 0.5) ** 2
        extremes = self._at(first, unit, np.array([[0, len(self.totals) - 1]]))
        return spread * self._at(first, unit, places), extremes.magnitude.max(-1)

    def _pace(self, values: Values) -> Intervals | None:
        """What one place adds to the log-odds, if that is little in some row."""
        pace = self._lines(values)[1][0][:, None] * float(self.totals.step)
        return pace if (pace.magnitude < _GENTLE).any() else None

    def differences(self, values: Values, chances: Intervals, order: int) -> Intervals | None:
        """A difference of any order is the derivative of that order at some place in between."""
        if order > 3 or (pace := self._pace(values)) is None:
            return None
        r = chances[:, :-order].hull(chances[:, order:])
        spread = 0.25 - (r - 0.5) ** 2
        rest = 1.0 if order == 1 else 1.0 - (r * 2.0 if order == 2 else spread * 6.0)
        return spread * rest * pace**order

    def anywhere(self, values: Values, order: int) -> Intervals:
        """The logistic function's slope is in [0, 1/4], and its next three derivatives are below
        1/7 in size."""
        pace = self._lines(values)[1][0][:, None] * float(self.totals.step)
        slopes = (0.0, 0.25) if order == 1 else (-0.143, 0.143)
        return super().anywhere(values, order).meet(pace**order * Intervals(*np.array(slopes)))

    def change_steps(self, values: Values, places: Places) -> Intervals | None:
        if (pace := self._pace(values)) is None:
            return None
        (_, first), (_, unit) = self._lines(values)
        r, drift = (
            own[:, :-1].hull(own[:, 1:])
            for own in (self.chances(values, places), self._at(first, unit, places))
        )
        turn = (1.0 - r * 2.0) * pace * drift + unit[:, None] * float(self.totals.step)
        return (0.25 - (r - 0.5) ** 2) * turn


class TableResponse(Response):
    """Any chances, each of which is evaluated once however often it is listed."""

    is_monotone = False

    def __init__(self, chances: Sequence[Expr]) -> None:
        self._fixed = Intervals.of([e.value if isinstance(e, Number) else 0 for e in chances])
        self._others: dict[Expr, list[int]] = {}
        for place, entry in enumerate(chances):
            if not isinstance(entry, Number):
                self._others.setdefault(entry, []).append(place)

    def _rows(self, fixed: Intervals, size: int, bound: Callable[[Expr], Intervals]) -> Intervals:
        rows = fixed.arranged(lambda ends: np.tile(ends, (size, 1)))
        for entry, places in self._others.items():
            rows[:, places] = bound(entry)[:, None]
        return rows

    def chances(self, values: Values, places: Places) -> Intervals:
        return _picked(self._rows(self._fixed, len(values.t), values.of).meet(UNIT), places)

    def changes(self, values: Values, places: Places) -> tuple[Intervals, Floats]:
        rows = self._rows(self._fixed * 0.0, len(values.t), values.slope)
        return _picked(rows, places), rows.magnitude.max(-1)


def _picked(rows: Intervals, places: Places) -> Intervals:
    """The entries of each row at its places. Past the last place, that is repeated."""
    return rows[np.arange(len(rows))[:, None], np.minimum(places, rows.low.shape[1] - 1)]


class Sliding(LogisticResponse):
    """A step whose cut moves with the parameter, as that of a MAP learner does.

    At a total that the cut may pass, the chance is anything from 0 to 1. So the bounds on f and
    its slope in x also hold while a choice is turned by degrees. No slope in t is bounded.
    """

    def __init__(self, form: TallyForm) -> None:
        super().__init__(form.totals, form.rule.prior_and_evidence, Fraction(1))
        self._cut = None if self._odds else form.rule.deciding[0]

    def _pace(self, values: Values) -> None:
        return None

    def _lead(self, values: Values) -> tuple[Intervals, Intervals]:
        if self._cut is None:
            return super()._lead(values)
        return -values.tight(self._cut), Intervals.of(np.ones(len(values.t)))

    def chances(self, values: Values, places: Places) -> Intervals:
        lead = self._at(*self._lead(values), places)
        return Intervals(np.where(lead.low > 0, 1.0, 0.0), np.where(lead.high < 0, 0.0, 1.0))

    def cuts(self, values: Values, rises: bool) -> tuple[Places, Places]:
        """If the rule `rises` with the place, or else if it falls: columns between which lies the
        first place past its step. They are the wrong way round where it cannot go that way."""
        size, rows = len(self.totals), len(values.t)
        first, last = np.zeros((rows, 1), np.intp), np.full((rows, 1), size, np.intp)
        # Any places at which the choice is sure will do, so a few are tried in each round.
        for _ in range(size.bit_length() // 3 + 1):
            places = np.clip(first + (last - first) * np.arange(33) // 32, 0, size - 1)
            chances = self.chances(values, places)
            is_before, is_past = (chances.high == 0, chances.low == 1)[:: 1 if rises else -1]
            first = np.maximum(first, np.where(is_before, places + 1, 0).max(1, keepdims=True))
            last = np.minimum(last, np.where(is_past, places, size).min(1, keepdims=True))
        return first, last

    def passed(self, values: Values) -> list[int]:
        """The totals that the cut may pass in one range of the parameter."""
        chances = self.chances(values, np.arange(len(self.totals))[None])[0]
        return [self.totals[place] for place in np.flatnonzero(chances.low < chances.high)]


class TaughtResponse(Response):
    """The mean of a monotone rule when j teachers speak grammar 1, for each j.

    It lies between its values for the longest and the shortest moves that the range allows.
    """

    def __init__(self, rule: Response, laws: list[list[Expr]], K: int, teachers: int) -> None:
        self._rule, self._teachers, self._block = rule, teachers, K // teachers
        self._tails = list(map(tails_of, laws))
        self._places = np.arange(K * (len(laws[0]) - 1) + 1)[None]
        self.is_monotone = len(laws[0]) == 2
        self._known: dict[tuple[float, ...], Intervals] = {}

    def chances(self, values: Values, places: Places) -> Intervals:
        return _picked(self._rows(values, False), places)

    def changes(self, values: Values, places: Places) -> tuple[Intervals, Floats]:
        rows = self._rows(values, True)
        return _picked(rows, places), rows.magnitude.max(-1)

    def _rows(self, values: Values, changes: bool) -> Intervals:
        keys = [(changes, *ends) for ends in np.column_stack(values.positions.ends).tolist()]
        for row, key in enumerate(keys):
            if key not in self._known:
                own = values.row(row)
                self._known[key] = self._changes(own) if changes else self._means(own)
        return Intervals.stacked([self._known[key] for key in keys], 0)

    def _mixed(self, laws: Sequence[Intervals], fewer: Sequence[int]) -> list[Floor]:
        """The law of the total for each j, with `fewer` utterances of either grammar. Where that
        would be less than none, it is the law for the next j."""
        runs = []
        for law, less in zip(laws, fewer, strict=True):
            floor = tuple(law.meet(UNIT).low[:, 0].tolist())
            runs.append(blocks(floor, self._block, less, self._teachers))
        mixed = [one.then(two) for one, two in zip(runs[0], runs[1][::-1], strict=True)]
        return (
            mixed[1 : 1 + fewer[0]]
            + mixed[fewer[0] : len(mixed) - fewer[1]]
            + mixed[-2:][: fewer[1]]
        )

    def _extremes(self, values: Values, fewer: Sequence[int]) -> list[list[Floor]]:
        """`_mixed` for the shortest moves, and for the longest."""
        tails, found = [[values.of(tail).meet(UNIT) for tail in own] for own in self._tails], []
        for side in (0, 1):
            ends = (np.minimum.accumulate([(t.low, t.high)[side] for t in own]) for own in tails)
            steps = (Intervals.of(np.concatenate([[[1.0]], own, [[0.0]]])) for own in ends)
            found.append(self._mixed([own[:-1] - own[1:] for own in steps], fewer))
        return found

    def _means(self, values: Values) -> Intervals:
        return _between(self._extremes(values, (0, 0)), self._rule.chances(values, self._places)[0])

    def _changes(self, values: Values) -> Intervals:
        own = self._rule.changes(values, self._places)[0][0]
        shortest, longest = self._extremes(values, (0, 0))
        found = Intervals(
            -_greatest(shortest, longest, -own.low), _greatest(shortest, longest, own.high)
        )
        chances = self._rule.chances(values, self._places)[0]
        counts = self._block * np.arange(self._teachers + 1.0)
        for tails, fewer in zip(self._tails, ((1, 0), (0, 1)), strict=True):
            if any(tail.names for tail in tails):
                floors, heard = self._extremes(values, fewer), counts if fewer[0] else counts[::-1]
                ahead = [_between(floors, chances[s:]) for s in range(len(tails) + 1)]
                for s, tail in enumerate(tails):
                    found += (ahead[s + 1] - ahead[s]) * heard * values.slope(tail)
        return found


def _between(extremes: Sequence[Sequence[Floor]], chances: Intervals) -> Intervals:
    shortest, longest = (means(floors, chances, UNIT) for floors in extremes)
    return shortest.hull(longest).meet(UNIT)


def _greatest(shortest: Sequence[Floor], longest: Sequence[Floor], h: Floats) -> Floats:
    """Upper bounds on the means of any function h. It is a part that rises and a part that falls,
    whose means are greatest for the longest moves and for the shortest."""
    steps = (Intervals.of(h) - np.r_[0, h[:-1]]).high
    rises, falls = (
        Intervals.of(part(steps, 0)).running_sums() for part in (np.maximum, np.minimum)
    )
    whole = Intervals(falls.low[-1], rises.high[-1])
    return (means(longest, rises, whole) + means(shortest, falls, whole)).high


def tails_of(law: Sequence[Expr]) -> list[Expr]:
    return [total(law[s:]) for s in range(1, len(law))]
