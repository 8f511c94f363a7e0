"""The deviance of counts under a model, with its slopes, for many candidates at once.

A *candidate* gives each parameter a value, and each context a pivot and its share there.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from scipy.special import log_expit, xlogy

from numeric.curves.compiled import compiled
from numeric.errors import LimitError
from numeric.family import Family, Lowerable
from numeric.fitting.coordinates import END, NUDGE, SOFTNESS, Ranges, shares, softened, unpacked
from numeric.fitting.counts import Counts
from numeric.fitting.paths import Code, carry_on, paths, sketched_paths
from numeric.protocols import Floats, Ints, Mask

MAX_GENERATIONS = 2_000
#: The most times that candidates are moved, for the estimates at one K or for one band.
MAX_STEPS = 5_000
#: A value that counts as on its way to infinity, and the steps for which it is followed there.
_VAST, _ESCAPES = 1e4, 3


class Fittable(Lowerable, Protocol):
    """This is what a fit asks of a model."""

    @property
    def free(self) -> Mapping[str, tuple[Any, Any]]: ...

    @property
    def has_open_K(self) -> bool: ...

    def subs(self, /, **changes: Any) -> Self: ...


def _saturated(data: Counts) -> Floats:
    some, others = data.counts, data.totals - data.counts
    return np.asarray(xlogy(some, some / data.totals) + xlogy(others, others / data.totals))


def row_deviances(data: Counts, odds: Floats) -> Floats:
    """The deviance of each row of the counts, if its share has these log-odds."""
    some, others = data.counts, data.totals - data.counts
    return np.asarray(2 * (_saturated(data) - some * log_expit(odds) - others * log_expit(-odds)))


class Observed(NamedTuple):
    """Counts as compiled code takes them. Each lies `part` of a generation after `before`."""

    contexts: Ints
    before: Ints
    part: Floats
    some: Floats
    others: Floats
    saturated: Floats


class Candidates(NamedTuple):
    """Each has *variants*: itself, then with each parameter nudged, then with all shares nudged."""

    #: [candidate, variant, parameter], and [candidate, variant, context, generation].
    values: Floats
    paths: Floats
    pivots: Ints
    coordinates: Floats
    nudges: Floats
    #: Infinite where there is no such orbit.
    deviance: Floats
    #: A step s changes the deviance by about 2·s·score + s·information·s.
    score: Floats
    information: Floats

    def take(self, rows: Any) -> Self:
        return type(self)(*[column[rows] for column in self])

    def put(self, rows: Any, others: Self) -> None:
        for column, other in zip(self, others, strict=True):
            column[rows] = other

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Likelihood:
    """The likelihood of pooled counts under a model whose K has a value."""

    def __init__(self, model: Fittable, data: Counts, origin: float, generation: float) -> None:
        self.model, self.data, self.origin, self.generation = model, data, origin, generation
        self.names, self.length = tuple(model.free), self.generations(data.dates)
        self.ranges, self.rows = Ranges.of(model.free.values(), len(data.names)), self.rows_of(data)
        # A formula as it was typed loses the digits of a share that is near to 1.
        sketch = model.sketch(*self.names)
        self.code = Code.of(sketch) if sketch and sketch.is_map is None else None
        #: Whether the deviance may jump. Without a sketch, the search finds that out.
        self.has_jumps = bool(sketch and sketch.has_jumps)
        self._latest: tuple[Floats, Family] | None = None
        self.steps = self._escapes = 0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": None}

    def unconverged(self) -> LimitError:
        return LimitError(
            f"the fit of {self.model} did not converge within its limit of work, so it has no "
            "result. Give some parameters values or narrower ranges."
        )

    def check_escape(self, values: Floats) -> None:
        """Refuse best values that keep growing inside functions, where each step is dear."""
        is_vast = (abs(values) > _VAST) & ~self.ranges.is_bounded
        if is_vast.any() and not getattr(self.model, "is_algebraic", True):
            self._escapes += 1
            if self._escapes > _ESCAPES:
                name, sign = self.names[is_vast.argmax()], values[is_vast.argmax()] > 0
                raise LimitError(
                    f"the fit of {self.model} is still improving where the size of {name} is past "
                    f"{_VAST:,.0f}. Give it a range, as in {name}={'0..10' if sign else '-10..0'}."
                )

    def generations(self, dates: Floats) -> int:
        """How many generations a path needs, with generation 0, to reach these dates."""
        count = (dates.max(initial=self.origin) - self.origin) / self.generation
        if count > MAX_GENERATIONS:
            raise LimitError(
                f"the dates span {count:,.0f} generations of {self.generation:g} years, past the "
                f"limit of {MAX_GENERATIONS:,}. Use longer generations or fewer years."
            )
        return max(math.ceil(count), 1) + 1

    def family(self, values: Floats) -> Family:
        if self._latest is None or not np.array_equal(self._latest[0], values):
            self._latest = values, self.model.lower(**dict(zip(self.names, values.T, strict=True)))
        return self._latest[1]

    def placed(self, dates: Any, length: int) -> tuple[Any, Any]:
        """The generation before each date, and the part of the way to the next."""
        times = (dates - self.origin) / self.generation
        before = np.minimum(np.asarray(times, int), length - 2)
        return before, times - before

    def rows_of(self, data: Counts) -> Observed:
        places, others = self.placed(data.dates, self.length), data.totals - data.counts
        return Observed(data.contexts, *places, data.counts, others, _saturated(data))

    def at(self, paths: Floats, dates: Floats, contexts: Any) -> Floats:
        """The log-odds at these dates. They are linear between generations."""
        before, part = self.placed(dates, paths.shape[-1])
        early, late = paths[..., contexts, before], paths[..., contexts, before + 1]
        return np.asarray((1 - part) * early + part * late)

    def odds(self, paths: Floats) -> Floats:
        return np.ascontiguousarray(self.at(paths, self.data.dates, self.data.contexts))

    def followed(
        self, values: Floats, pivots: Ints, anchors: Floats, guesses: Floats, slack: float = 1e-7
    ) -> Floats:
        """[candidate, context, generation]: the paths with these log-odds at their pivots."""
        if self.code is None:
            found = paths(self.family(values), pivots, anchors, guesses, slack)
        else:
            # Arrays of another layout would have the loop compiled again.
            values, pivots = np.ascontiguousarray(values), np.ascontiguousarray(pivots)
            anchors, guesses = np.ascontiguousarray(anchors), np.ascontiguousarray(guesses)
            found, is_doubtful = sketched_paths(self.code, values, pivots, anchors, guesses, slack)
            if len(rows := is_doubtful.nonzero()[0]):
                family = self.family(values[rows])
                found[rows] = paths(family, pivots[rows], anchors[rows], guesses[rows], slack)
        carry_on(found)
        return found

    def invalid(self, values: Floats) -> Mask:
        """The rows of values at which there is no model."""
        zero = np.zeros((len(values), 1))
        found = self.followed(values, zero.astype(int), zero, zero[..., None])
        return np.asarray(np.isnan(found[:, 0, 0]))

    def moved(self, old: Candidates, rows: Ints, steps: Floats) -> Candidates:
        """The candidates to which these rows are led by these steps in the coordinates."""
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise self.unconverged()
        coordinates, guesses = _stepped(self.ranges, old, rows, steps)
        return self.candidates(coordinates, old.pivots[rows], guesses)

    def candidates(self, coordinates: Floats, pivots: Ints, guesses: Floats) -> Candidates:
        """These candidates, each with its pivots where its share is about the most sensitive."""
        found = self._measured(coordinates, pivots, guesses)
        same, better, has_changed = _pivoted(found)
        if len(rows := has_changed.nonzero()[0]):
            again = self._measured(same[rows], better[rows], found.paths[rows, 0])
            is_kept = again.deviance < found.deviance[rows] * (1 + 1e-6) + 1e-6
            found.put(rows[is_kept], again.take(is_kept))
        return found

    def _measured(self, coordinates: Floats, pivots: Ints, guesses: Floats) -> Candidates:
        (rows, count), each = (len(pivots), len(self.names)), len(self.names) + 2
        nudges, variants = _varied(self.ranges, coordinates)
        values, anchors = unpacked(self.ranges, variants)
        found = self.followed(values, pivots.repeat(each, 0), anchors, guesses.repeat(each, 0))
        found = found.reshape(rows, each, *guesses.shape[1:])
        values, fit = values.reshape(rows, each, count), _fit(self.rows, found, nudges)
        return Candidates(values, found, pivots, coordinates, nudges, *fit)


@compiled
def _term(saturated: float, some: float, others: float, odds: float) -> float:
    """`row_deviances` for one row."""
    shared = (some + others) * math.log1p(math.exp(-abs(odds)))
    return 2 * (saturated + shared + (others * odds if odds > 0 else -some * odds))


@compiled
def deviances(rows: Observed, found: Floats) -> Floats:
    """The deviance of each [candidate, context, generation] of paths, or infinity."""
    (contexts, before, part, some, others, saturated), sums = rows, np.zeros(len(found))
    for own in range(len(found)):
        for i in range(len(part)):
            early, late = found[own, contexts[i], before[i]], found[own, contexts[i], before[i] + 1]
            odds = (1 - part[i]) * early + part[i] * late
            sums[own] += _term(saturated[i], some[i], others[i], odds)
        if math.isnan(sums[own]):
            sums[own] = math.inf
    return sums


@compiled
def _varied(ranges: Ranges, coordinates: Floats) -> tuple[Floats, Floats]:
    """The nudge of each coordinate towards the middle of its range, and the variants in rows."""
    (rows, size), count = coordinates.shape, len(ranges.low)
    nudges, variants = np.zeros((rows, size)), np.zeros((rows * (count + 2), size))
    for row in range(rows):
        for i in range(size):
            is_low = coordinates[row, i] < (ranges.least[i] + ranges.most[i]) / 2
            nudges[row, i] = NUDGE if is_low else -NUDGE
            for variant in range(count + 2):
                nudge = nudges[row, i] if variant == min(i, count) + 1 else 0.0
                variants[row * (count + 2) + variant, i] = coordinates[row, i] + nudge
    return nudges, variants


@compiled
def _stepped(ranges: Ranges, old: Candidates, rows: Ints, steps: Floats) -> tuple[Floats, Floats]:
    """The coordinates after these steps, and a guess at the paths there."""
    (_, each, contexts, length), count = old.paths.shape, len(ranges.low)
    coordinates, guesses = np.zeros(steps.shape), np.zeros((len(rows), contexts, length))
    for own in range(len(rows)):
        row = rows[own]
        for i in range(steps.shape[1]):
            there = old.coordinates[row, i] + steps[own, i]
            coordinates[own, i] = min(max(there, ranges.least[i]), ranges.most[i])
        for context in range(contexts):
            for now in range(length):
                odds, change = old.paths[row, 0, context, now], 0.0
                for variant in range(1, each):
                    i = variant - 1 if variant <= count else count + context
                    rise = old.paths[row, variant, context, now] - odds
                    change += rise * steps[own, i] / old.nudges[row, i]
                guesses[own, context, now] = odds + min(max(change, -1.0), 1.0)
    return coordinates, guesses


@compiled
def _pivoted(found: Candidates) -> tuple[Floats, Ints, Mask]:
    """The same candidates with better pivots, and which of them have any."""
    (rows, each, contexts, length), pivots = found.paths.shape, found.pivots.copy()
    coordinates, has_changed = found.coordinates.copy(), np.zeros(rows, np.bool_)
    for row in range(rows):
        for context in range(contexts):
            most = 8 * NUDGE
            for now in range(length):
                odds, nudged = found.paths[row, 0, context, now], found.paths[row, -1, context, now]
                if abs(odds) < END and abs(nudged - odds) > most:
                    soft = softened(odds, SOFTNESS)
                    gain = abs(softened(nudged, SOFTNESS) - soft)
                    if gain > most:
                        most, pivots[row, context] = gain, now
                        coordinates[row, each - 2 + context] = soft
            has_changed[row] |= pivots[row, context] != found.pivots[row, context]
    return coordinates, pivots, has_changed


@compiled
def _fit(rows: Observed, found: Floats, nudges: Floats) -> tuple[Floats, Floats, Floats]:
    """The deviance, the score and the information."""
    contexts, before, part, some, others, saturated = rows
    (total, size), each = nudges.shape, found.shape[1]
    deviance, score = np.zeros(total), np.zeros((total, size))
    information, odds, slopes = np.zeros((total, size, size)), np.zeros(each), np.zeros(each)
    for own in range(total):
        for i in range(len(part)):
            context, is_lost = contexts[i], False
            for v in range(each):
                early = found[own, v, context, before[i]]
                late = found[own, v, context, before[i] + 1]
                odds[v] = (1 - part[i]) * early + part[i] * late
                is_lost |= math.isnan(odds[v])
            if is_lost:
                deviance[own] = math.inf
                break
            term, (share, rest) = _term(saturated[i], some[i], others[i], odds[0]), shares(odds[0])
            excess = others[i] * share - some[i] * rest
            # Fisher's weight vanishes far from the counts, where that of Gauss and Newton does not.
            weight = max((some[i] + others[i]) * share * rest, excess * excess / max(term, 1e-3))
            deviance[own] += term
            for v in range(1, each):
                j, change = v - 1 + context * (v == each - 1), odds[v] - odds[0]
                rise = excess * change
                if abs(change) > 1e-2:  # A share that leaves 0 or 1 leaps in log-odds.
                    rise = (_term(saturated[i], some[i], others[i], odds[v]) - term) / 2
                    change = 0.0
                score[own, j] += rise / nudges[own, j]
                slopes[v] = change / nudges[own, j]
                for w in range(1, v + 1):
                    k = j if w == v else w - 1
                    information[own, j, k] += weight * slopes[v] * slopes[w]
                    information[own, k, j] = information[own, j, k]
    return deviance, score, information
