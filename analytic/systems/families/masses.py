"""Bounds on the chance of each place after n moves, for all laws of one move within given bounds.

A batch has a row for each rectangle. Only a *window* of places is summed. By Bernstein's
inequality, a binomial count is further than 34 + 10σ from its mean with a chance below `MISSING`.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from flint import arb
from numpy.typing import NDArray

from analytic.algebra.balls import precision
from analytic.algebra.float_intervals import Floats, Intervals, convolved_below, down, rounding, up
from analytic.systems.families.enclosures import FAR, UNIT

Places: TypeAlias = NDArray[np.intp]

MISSING = 1e-21
#: What the places outside a window add to the mean of anything between -1 and 1.
OUTSIDE = Intervals(np.array(-MISSING), np.array(MISSING))


def window(n: Places | int, chance: Intervals) -> Places:
    """For each row, a run of counts outside which the binomial law has less than `MISSING`."""
    variance = n * np.minimum(np.minimum(chance.high, 1 - chance.low), 0.25)
    reach = 36 + 10 * np.sqrt(variance)
    first = np.maximum(n * chance.low - reach, 0).astype(np.intp)
    last = np.minimum(n * chance.high + reach, n).astype(np.intp)
    return np.asarray(first[:, None] + np.arange((last - first).max() + 1), np.intp)


def binomial(n: Places | int, k: Places, chance: Intervals) -> Intervals:
    """The chance of k successes in n trials. It has one peak, where the chance of one is k/n."""
    factorials, powers = _logarithms(1 << int(np.max(n)).bit_length())
    is_possible, k = (k >= 0) & (k <= n), np.clip(k, 0, n)
    ways, size = factorials[n] - factorials[k] - factorials[n - k], 2 * (factorials[n] + powers[n])

    first, last = (
        k * _logs(end, False) + (n - k) * _logs(end, True) for end in (chance.low, chance.high)
    )
    is_inside = (k >= n * chance.low[:, None] - 1e-6) & (k <= n * chance.high[:, None] + 1e-6)
    least = np.minimum(first, last)
    most = np.where(is_inside, powers[k] + powers[n - k] - powers[n], np.maximum(first, last))
    # With its error taken off or added, a log-likelihood still rises with its computed value.
    below, above = (rounding(10) * (size + np.abs(own)) for own in (least, most))
    masses = Intervals(down(ways + least - below), up(ways + most + above)).exp()
    return masses.arranged(lambda end: end * is_possible)


def _logs(chances: Floats, of_rest: bool) -> Floats:
    """A column of log q or log(1 - q). Any multiple of -`FAR` has the exponential of log 0."""
    return _remembered_logs(chances.tobytes(), of_rest)


@lru_cache(maxsize=32)
def _remembered_logs(data: bytes, of_rest: bool) -> Floats:
    """A walk asks for the same logarithms at each lead."""
    chances = np.frombuffer(data)
    with precision(80):
        logs = [float(arb(-q).log1p() if of_rest else arb(q).log()) for q in chances.tolist()]
    return np.where(chances == of_rest, -FAR, logs)[:, None]


@lru_cache(maxsize=32)
def _logarithms(size: int) -> tuple[Floats, Floats]:
    """log k! and k·log k for each k below `size`, each rounded once."""
    with precision(100):
        logs, total, factorials = [arb(max(k, 1)).log() for k in range(size)], arb(0), []
        for log in logs:
            total += log
            factorials.append(float(total))
        return np.array(factorials), np.array([float(k * log) for k, log in enumerate(logs)])


class Walk:
    """n moves of 0, 1 or 2 places. Given the number m of those that are not 1, the number of
    those that are 2 is binomial. The walk's *lead* is its place less n."""

    def __init__(self, n: int, law: list[Intervals]) -> None:
        back, stay, ahead = law
        moving = (1.0 - stay).meet(UNIT)
        least, most = (
            Intervals.of(a) / (Intervals.of(a) + b)
            for a, b in ((ahead.low, back.high), (ahead.high, back.low))
        )
        self._ahead = Intervals(least.low, most.high).meet(UNIT)
        self._counts = window(n, moving)
        self._weights = binomial(n, self._counts, moving)
        self._known: dict[bytes, Intervals] = {}

    def _given_count(self, lead: Places | int) -> Intervals:
        if (key := np.asarray(lead).tobytes()) not in self._known:
            doubled = self._counts + lead
            twos = np.where(doubled % 2, -1, doubled // 2)
            self._known[key] = binomial(self._counts, twos, self._ahead)
        return self._known[key]

    def at(self, lead: int) -> Intervals:
        """The chance of this lead."""
        return ((self._weights * self._given_count(lead)).sum() + OUTSIDE).meet(UNIT)

    def among(self, least: Places, most: Places) -> Intervals:
        """The chance of any one of the leads `least`, `least` + 2, ..., `most`, which are columns.

        A binomial law rises up to its mean and then falls. Where the mean may be the count itself,
        the greatest chance of that count is convex in it. So only a few counts can be extreme."""
        counts, ahead = self._counts, self._ahead[:, None]
        first, last = (counts + least) // 2, (counts + most) // 2
        low, high = (counts * ahead.low).astype(np.intp), (counts * ahead.high).astype(np.intp)
        twos = [first, last, *(np.clip(k, first, last) for k in (low, low + 1, high, high + 1))]
        masses = binomial(np.tile(counts, len(twos)), np.hstack(twos), self._ahead)
        masses, is_even = masses.reshaped(len(counts), len(twos), -1), (counts + least) % 2 == 0
        given = Intervals(masses.low.min(1) * is_even, masses.high.max(1) * is_even)
        return ((self._weights * given).sum() + OUTSIDE).meet(UNIT)

    def above(self, lead: Places | int) -> Intervals:
        """The chance of a greater lead, which may be a column. One more move changes it only from
        the two next leads."""
        first, ahead = self._counts[:, :1], self._ahead[:, None]
        twos = window(first[:, 0], self._ahead)
        start = (
            binomial(first, twos, self._ahead) * np.where(2 * twos - first > lead, 1.0, 0.0)
        ).sum()
        steps = self._given_count(lead) * ahead - self._given_count(lead + 1) * (1.0 - ahead)
        tails = Intervals.joined([(start + OUTSIDE)[:, None], steps[:, :-1]], 1).running_sums()
        return ((self._weights * tails).sum() + OUTSIDE).meet(UNIT)


class Floor(NamedTuple):
    """Lower bounds on the chances of the places from `start` on. What they lack of 1 may be
    anywhere, so tiny chances can be left out."""

    start: int
    masses: Floats

    def then(self, other: "Floor") -> "Floor":
        """The law of the sum."""
        masses = convolved_below(self.masses, other.masses)
        kept = np.flatnonzero(masses > 1e-17)
        first, last = (int(kept[0]), int(kept[-1])) if len(kept) else (0, 0)
        return Floor(self.start + other.start + first, masses[first : last + 1])


def means(floors: Sequence[Floor], values: Intervals, anywhere: Intervals) -> Intervals:
    """Under each law, the mean of a function with `values` at the places, all in `anywhere`."""
    masses = np.zeros((len(floors), max(len(floor.masses) for floor in floors)))
    for row, floor in zip(masses, floors, strict=True):
        row[: len(floor.masses)] = floor.masses
    places = np.array([[floor.start] for floor in floors]) + np.arange(masses.shape[1])
    lack = (1.0 - Intervals.of(masses).sum()).meet(UNIT)
    own = values[np.minimum(places, len(values) - 1)]
    return (own[:, None] @ masses[..., None])[:, 0, 0] + lack * anywhere


@lru_cache(maxsize=16)
def blocks(law: tuple[float, ...], size: int, less: int, most: int) -> list[Floor]:
    """From 0 to `most` blocks of `size` moves, of which the first is short by `less` moves."""
    run = [repeated(law, 0), repeated(law, size - less)]
    while len(run) <= most:
        run.append(run[-1].then(repeated(law, size)))
    return run


@lru_cache(maxsize=256)
def repeated(law: tuple[float, ...], n: int) -> Floor:
    """n moves, each of whose chances is at least that in `law`."""
    if n < 2:
        return Floor(0, np.array(law if n else [1.0]))
    half = repeated(law, n // 2)
    return half.then(half).then(repeated(law, 1)) if n % 2 else half.then(half)
