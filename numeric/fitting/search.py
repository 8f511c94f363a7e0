"""The global search: a fixed spread of candidates, the best of which are taken downhill."""

import numpy as np

from numeric.curves.rules import Cut
from numeric.curves.tally import Jump
from numeric.errors import InputError
from numeric.family import Family
from numeric.fitting.coordinates import Ranges, all_softened, unpacked
from numeric.fitting.counts import Counts
from numeric.fitting.descent import descended
from numeric.fitting.likelihood import Candidates, Likelihood, deviances
from numeric.protocols import Floats, Ints
from numeric.simplex.kernel import Counted

#: Deviances that differ by less than this count as equal.
TOLERANCE = 1e-9
#: The first shares that are tried beside the observed ones, as log-odds.
_STARTS = (-6.0, -2.0, 0.0, 2.0, 6.0)
#: The parts of each range that give a candidate each.
_STRATA = 6
_HOPS = np.geomspace(0.004, 2, 14)


def optima(problem: Likelihood) -> Candidates:
    """The local optima that the search finds, the best first."""
    spread = _spread(len(problem.names))
    coordinates = _coordinates(problem.ranges, spread)
    values = unpacked(problem.ranges, coordinates)[0]
    deviance, pivots, guesses = _anchored(problem, values)
    if np.isinf(deviance).all() and (family := problem.family(values)).invalid.all():
        raise InputError(family.fault(0))
    if problem.code is None:
        problem.has_jumps = _has_jumps(problem.family(values))
    is_rough = problem.has_jumps or bool(problem.model.layout.parts)
    order = np.argsort(deviance, kind="stable")
    strata = (spread[order].T * _STRATA * (4 if is_rough else 1)).astype(int)
    firsts = [np.arange(min(3, len(order))), *(np.unique(s, return_index=True)[1] for s in strata)]
    rows = order[np.unique(np.concatenate(firsts))]
    anchors = np.take_along_axis(guesses[rows], pivots[rows, :, None], axis=2)[..., 0]
    starts = np.hstack([coordinates[rows], all_softened(np.nan_to_num(anchors))])
    found = _ranked(problem, problem.candidates(starts, pivots[rows], guesses[rows]))
    if not np.isfinite(found.deviance[0]):
        raise InputError(f"{problem.model} has no orbit to fit. Use other ranges or values.")
    # The deviance has no slope that leads across a jump, so the best candidate is thrown across.
    count, size, best = len(problem.names), len(problem.ranges.least), np.inf
    while is_rough and count and found.deviance[0] < best - 1e-4:
        best, hops = found.deviance[0], np.concatenate([-_HOPS, _HOPS])
        steps = np.kron(np.eye(count, size), hops[:, None])
        thrown = problem.moved(found, np.zeros(len(steps), int), steps)
        found = _ranked(problem, Candidates.joined([found, thrown]))
    return found


def _ranked(problem: Likelihood, candidates: Candidates) -> Candidates:
    found = descended(problem, candidates, TOLERANCE)
    return found.take(np.argsort(found.deviance, kind="stable"))


def _has_jumps(family: Family) -> bool:
    curves = [getattr(piece.kernel, "curve", None) for piece in family.pieces]
    rules = [getattr(curve, "rule", None) for curve in curves]
    places = [place for rule in rules if isinstance(rule, Cut) for place in rule.place.tolist()]
    return len(set(places)) > 1 or any(isinstance(curve, Jump | Counted) for curve in curves)


def _spread(count: int) -> Floats:
    """Points that fill the unit cube evenly, by the additive sequence of a generalised golden
    ratio."""
    ratio = 2.0
    for _ in range(60):
        ratio = (1 + ratio) ** (1 / (count + 1))
    total = (1, 64, 256, 768)[count] if count < 4 else 512 * count
    return np.asarray((0.5 + np.outer(np.arange(total), ratio ** -np.arange(1.0, count + 1))) % 1)


def _coordinates(ranges: Ranges, spread: Floats) -> Floats:
    """A bounded range is covered a little more densely at its ends, and any other by powers."""
    least = ranges.least[: len(ranges.low)].clip(-13)
    most = ranges.most[: len(ranges.low)].clip(max=13)
    bounded = most * np.sin(spread * np.pi / 2) ** 2
    return np.asarray(np.where(ranges.is_bounded, bounded, least + (most - least) * spread))


def _anchored(problem: Likelihood, values: Floats) -> tuple[Floats, Ints, Floats]:
    """For each row of values: the least deviance found, with its pivots and its paths.

    Orbits are tried from a few first shares, and through some of the observed shares.
    """
    data, total, length = problem.data, len(values), problem.length
    times = (data.dates - problem.origin) / problem.generation
    deviance, pivots, found = np.zeros(total), [], []
    for context in range(len(data.names)):
        own = data.contexts == context
        columns = times[own], data.counts[own], data.totals[own]
        tried, anchors = _anchors(*columns)
        each = tried[None].repeat(total, 0), anchors[None].repeat(total, 0)
        guesses = np.full((total, len(tried), length), np.nan)
        path = problem.followed(values, *each, guesses, slack=1e-3)
        when, some, every = _binned(*columns, 1 / 8)
        coarse = Counts(
            problem.origin + when * problem.generation, some, every, np.zeros(len(when), int)
        )
        table = deviances(problem.rows_of(coarse), path.reshape(-1, 1, length)).reshape(total, -1)
        best = table.argmin(axis=1)
        deviance += table.min(axis=1)
        pivots.append(tried[best])
        found.append(path[np.arange(total), best])
    return deviance, np.column_stack(pivots), np.stack(found, axis=1)


def _binned(times: Floats, counts: Floats, totals: Floats, width: float) -> list[Floats]:
    """The same in bins of this many generations, each at the mean time of its tokens."""
    bins = np.rint(times / width).astype(int)
    when, some, every = (np.bincount(bins, c) for c in (times * totals, counts, totals))
    kept = every > 0
    return [when[kept] / every[kept], some[kept].astype(float), every[kept].astype(float)]


def _anchors(times: Floats, counts: Floats, totals: Floats) -> tuple[Ints, Floats]:
    """Pivots and log-odds to try: the first observed, the last two with both forms, and the one
    that is midway through the change."""
    when, some, every = _binned(times, counts, totals, max(1, np.ptp(times) / 24))
    shares, mixed = (some + 0.5) / (every + 1), np.flatnonzero((some > 0) & (some < every))
    midway = abs(shares - (shares.min() + shares.max()) / 2).argmin()
    odds = np.log(shares / (1 - shares))
    pivots = np.rint(when[sorted({0, midway, *mixed[-2:]})]).astype(int)
    later = np.interp(pivots, when, odds)
    return np.concatenate([[0] * (len(_STARTS) + 1), pivots]), np.hstack([_STARTS, odds[0], later])
