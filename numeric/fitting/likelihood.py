"""The deviance of counts under a model, with its slopes, for many candidates at once.

A *candidate* gives each parameter a value, and each context a pivot and its share there. It moves
in *coordinates*: first one for each parameter, and then one for each context's share.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from scipy.special import expit, log_expit, xlogy

from numeric.errors import LimitError
from numeric.family import Family, Lowerable
from numeric.fitting.counts import Counts
from numeric.fitting.paths import END, paths
from numeric.protocols import Floats, Ints

MAX_GENERATIONS = 2_000
#: The most times that candidates are moved, for the estimates at one K or for one band.
MAX_STEPS = 5_000
#: A coordinate is like log-odds until it is this near to an end, which it then reaches linearly.
SOFTNESS = 1e-3
#: The coordinate of a share of 1, and that which stands for an infinite value.
_FULL, _HUGE = math.log1p(1 / SOFTNESS), math.asinh(1e9 / SOFTNESS)
#: The width of a bounded range, in its coordinate.
_WIDTH = 8.0
#: The step of a difference quotient.
_NUDGE = 1e-7


class Fittable(Lowerable, Protocol):
    """This is what a fit asks of a model."""

    @property
    def free(self) -> Mapping[str, tuple[Any, Any]]: ...

    @property
    def has_open_K(self) -> bool: ...

    def subs(self, /, **changes: Any) -> Self: ...


def softened(odds: Any, softness: Any = SOFTNESS) -> Floats:
    """log((x + softness)/(1 - x + softness)), for the share x with these log-odds."""
    return np.asarray(np.log((expit(odds) + softness) / (expit(-odds) + softness)))


def sharpened(coordinate: Any, softness: Any = SOFTNESS) -> Floats:
    """The log-odds that `softened` takes to this coordinate."""
    full = np.log1p(1 / softness)
    room = np.maximum(full - abs(coordinate), 0)
    with np.errstate(divide="ignore"):
        size = np.log(-np.expm1(-full - abs(coordinate)) / -np.expm1(-room)) + abs(coordinate)
    return np.asarray(np.sign(coordinate) * np.where(room > 1e-12, size, END))


def row_deviances(data: Counts, odds: Floats) -> Floats:
    """The deviance of each row of the counts, if its share has these log-odds."""
    some, others = data.counts, data.totals - data.counts
    best = xlogy(some, some / data.totals) + xlogy(others, others / data.totals)
    return np.asarray(2 * (best - some * log_expit(odds) - others * log_expit(-odds)))


class Scales:
    """These take the values of the parameters, along a last axis, to coordinates and back.

    A coordinate is linear in a bounded range, which keeps a ridge such as a fixed ratio straight.
    In any other range it is like a logarithm.
    """

    def __init__(self, ranges: Iterable[tuple[Any, Any]]) -> None:
        self.low, self.high = np.array(list(ranges), float).reshape(-1, 2).T
        has_low, has_high = np.isfinite(self.low), np.isfinite(self.high)
        self.is_bounded = has_low & has_high
        self._zero = np.where(has_low, self.low, np.where(has_high, self.high, 0))
        self._unit = np.where(self.is_bounded, (self.high - self.low) / _WIDTH, SOFTNESS)
        self.least = np.where(has_low, 0, -_HUGE)
        self.most = np.where(self.is_bounded, _WIDTH, np.where(has_high, 0, _HUGE))

    def coordinates(self, values: Floats) -> Floats:
        part = (values - self._zero) / self._unit
        return np.asarray(np.where(self.is_bounded, part, np.arcsinh(part)))

    def values(self, coordinates: Floats) -> Floats:
        part = np.where(self.is_bounded, coordinates, np.sinh(coordinates))
        values = self._zero + self._unit * np.where(abs(part) > 1e-12, part, 0)
        is_top = self.is_bounded & (part > _WIDTH - 1e-12)
        return np.asarray(np.where(is_top, self.high, values.clip(self.low, self.high)))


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
        return type(self)(*(column[rows] for column in self))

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
        self.names, self.scales = tuple(model.free), Scales(model.free.values())
        self.length = self.generations(data.dates)
        full = np.full(len(data.names), _FULL)
        self.least = np.concatenate([self.scales.least, -full])
        self.most = np.concatenate([self.scales.most, full])
        self._firsts = np.searchsorted(data.contexts, np.arange(len(data.names)))
        self.steps = 0

    def unconverged(self) -> LimitError:
        return LimitError(
            f"the fit of {self.model} did not converge within its limit of work, so it has no "
            "result. Give some parameters values or narrower ranges."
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
        return self.model.lower(**dict(zip(self.names, values.T, strict=True)))

    def at(self, paths: Floats, dates: Floats, contexts: Any) -> Floats:
        """The log-odds at these dates. They are linear between generations."""
        times = (dates - self.origin) / self.generation
        before = np.minimum(times.astype(int), paths.shape[-1] - 2)
        part = times - before
        early, late = paths[..., contexts, before], paths[..., contexts, before + 1]
        return np.asarray((1 - part) * early + part * late)

    def by_context(self, terms: Floats) -> Floats:
        """The sums of terms that have a last axis of the rows of the counts."""
        return np.add.reduceat(terms, self._firsts, axis=-1)

    def odds(self, paths: Floats) -> Floats:
        return self.at(paths, self.data.dates, self.data.contexts)

    def followed(self, values: Floats, pivots: Ints, anchors: Floats, guesses: Floats) -> Floats:
        """[candidate, context, generation]: the paths with these log-odds at their pivots."""
        points = np.arange(len(values)).repeat(pivots.shape[1]) * bool(self.names)
        rough = guesses.reshape(len(points), -1)
        found = paths(self.family(values), points, pivots.ravel(), anchors.ravel(), rough, 1e-7)
        return found.reshape(guesses.shape)

    def deviances(self, paths: Floats) -> Floats:
        sums = row_deviances(self.data, self.odds(paths)).sum(axis=-1)
        return np.where(np.isnan(sums), np.inf, sums)

    def moved(self, old: Candidates, steps: Floats) -> Candidates:
        """The candidates that these steps in the coordinates lead to."""
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise self.unconverged()
        count = len(self.names)
        slopes = (old.paths[:, 1:] - old.paths[:, :1]) / _NUDGE
        scaled = steps * np.sign(old.nudges)
        change = np.einsum("rp,rpct->rct", scaled[:, :count], slopes[:, :-1])
        change += scaled[:, count:, None] * slopes[:, -1]
        coordinates = (old.coordinates + steps).clip(self.least, self.most)
        return self.candidates(coordinates, old.pivots, old.paths[:, 0] + change.clip(-1, 1))

    def candidates(self, coordinates: Floats, pivots: Ints, guesses: Floats) -> Candidates:
        """These candidates, each with its pivots where its share is about the most sensitive."""
        found = self._measured(coordinates, pivots, guesses)
        soft = softened(found.paths[:, [0, -1]])
        gains = np.where(abs(found.paths[:, 0]) < END, abs(soft[:, 1] - soft[:, 0]), 0) / _NUDGE
        better = np.where(gains.max(axis=2) > 8, gains.argmax(axis=2), pivots)
        if len(rows := np.flatnonzero((better != pivots).any(axis=1))):
            anchors = np.take_along_axis(soft[rows, 0], better[rows, :, None], axis=2)[..., 0]
            same = np.hstack([coordinates[rows, : len(self.names)], anchors])
            again = self._measured(same, better[rows], found.paths[rows, 0])
            is_kept = again.deviance < found.deviance[rows] * (1 + 1e-6) + 1e-6
            found.put(rows[is_kept], again.take(is_kept))
        return found

    def _measured(self, coordinates: Floats, pivots: Ints, guesses: Floats) -> Candidates:
        count, (rows, size) = len(self.names), coordinates.shape
        nudges = np.where(coordinates < (self.least + self.most) / 2, _NUDGE, -_NUDGE)
        pattern = np.minimum(np.arange(size), count) == np.arange(-1, count + 1)[:, None]
        variants = (coordinates[:, None] + pattern * nudges[:, None]).reshape(-1, size)
        values, anchors = self.scales.values(variants[:, :count]), sharpened(variants[:, count:])
        found = self.followed(
            values, pivots.repeat(count + 2, axis=0), anchors, guesses.repeat(count + 2, axis=0)
        ).reshape(rows, count + 2, *guesses.shape[1:])
        values = values.reshape(rows, count + 2, count)
        return Candidates(
            values, found, pivots.copy(), coordinates, nudges, *self._fit(found, nudges)
        )

    def _fit(self, found: Floats, nudges: Floats) -> tuple[Floats, Floats, Floats]:
        """The deviance, the score and the information."""
        count, (rows, size), totals = len(self.names), nudges.shape, self.data.totals
        odds = self.odds(found)
        is_lost = np.isnan(odds).any(axis=(1, 2))
        odds[is_lost] = 0
        own, change = odds[:, 0], odds[:, 1:] - odds[:, :1]
        terms, share, rest = row_deviances(self.data, own), expit(own), expit(-own)
        excess = (totals - self.data.counts) * share - self.data.counts * rest
        # Fisher's weight vanishes far from the counts, where that of Gauss and Newton does not.
        weight = np.maximum(totals * share * rest, excess**2 / np.maximum(terms, 1e-3))
        rises = excess[:, None] * change
        # A share that leaves 0 or 1 leaps in log-odds.
        if (leaps := abs(change) > 1e-2).any():
            exact = (row_deviances(self.data, odds[:, 1:]) - terms[:, None]) / 2
            rises, change = np.where(leaps, exact, rises), np.where(leaps, 0, change)
        score = np.hstack([rises[:, :-1].sum(axis=2), self.by_context(rises[:, -1])])
        weighted, information = weight[:, None] * change, np.zeros((rows, size, size))
        information[:, :count, :count] = weighted[:, :-1] @ change[:, :-1].swapaxes(1, 2)
        mixed, shares = self.by_context(weighted * change[:, -1:]), np.arange(count, size)
        information[:, :count, count:] = mixed[:, :-1]
        information[:, count:, :count] = mixed[:, :-1].swapaxes(1, 2)
        information[:, shares, shares] = mixed[:, -1]
        information /= nudges[:, :, None] * nudges[:, None]
        return np.where(is_lost, np.inf, terms.sum(axis=1)), score / nudges, information
