"""The global search: a fixed spread of candidates, the best of which are taken downhill."""

import numpy as np

from numeric.curves.rules import Cut
from numeric.curves.tally import Jump
from numeric.errors import InputError
from numeric.family import Family
from numeric.fitting.counts import Counts
from numeric.fitting.descent import descended
from numeric.fitting.likelihood import Candidates, Likelihood, row_deviances, softened
from numeric.fitting.paths import paths
from numeric.iteration import blocks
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
    coordinates = _coordinates(problem, spread)
    family = problem.family(problem.scales.values(coordinates))
    if family.invalid.all():
        raise InputError(family.fault(0))
    deviance, pivots, guesses = _anchored(problem, family)
    has_jumps = _has_moving_cut(family) or bool(family.layout.parts)
    order = np.argsort(deviance, kind="stable")
    strata = (spread[order].T * _STRATA * (4 if has_jumps else 1)).astype(int)
    firsts = [np.arange(min(3, len(order))), *(np.unique(s, return_index=True)[1] for s in strata)]
    rows = order[np.unique(np.concatenate(firsts))]
    anchors = np.take_along_axis(guesses[rows], pivots[rows, :, None], axis=2)[..., 0]
    starts = np.hstack([coordinates[rows], softened(np.nan_to_num(anchors))])
    found = _ranked(problem, problem.candidates(starts, pivots[rows], guesses[rows]))
    if not np.isfinite(found.deviance[0]):
        raise InputError(f"{problem.model} has no orbit to fit. Use other ranges or values.")
    # The deviance has no slope that leads across a jump, so the best candidate is thrown across.
    count, size, best = len(problem.names), len(problem.least), np.inf
    while has_jumps and count and found.deviance[0] < best - 1e-4:
        best, hops = found.deviance[0], np.concatenate([-_HOPS, _HOPS])
        steps = np.kron(np.eye(count, size), hops[:, None])
        thrown = problem.moved(found.take(np.zeros(len(steps), int)), steps)
        found = _ranked(problem, Candidates.joined([found, thrown]))
    return found


def _ranked(problem: Likelihood, candidates: Candidates) -> Candidates:
    found = descended(problem, candidates, TOLERANCE)
    return found.take(np.argsort(found.deviance, kind="stable"))


def _has_moving_cut(family: Family) -> bool:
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


def _coordinates(problem: Likelihood, spread: Floats) -> Floats:
    """A bounded range is covered a little more densely at its ends, and any other by powers."""
    scales = problem.scales
    bounded = scales.most * np.sin(spread * np.pi / 2) ** 2
    least, most = np.maximum(scales.least, -13), np.minimum(scales.most, 13)
    return np.asarray(np.where(scales.is_bounded, bounded, least + (most - least) * spread))


def _anchored(problem: Likelihood, family: Family) -> tuple[Floats, Ints, Floats]:
    """For each point of the family: the least deviance found, with its pivots and its paths.

    Orbits are tried from a few first shares, and through some of the observed shares.
    """
    data, total = problem.data, len(family.invalid)
    times = (data.dates - problem.origin) / problem.generation
    deviance, pivots, found = np.zeros(total), [], []
    for context in range(len(data.names)):
        own = data.contexts == context
        columns = times[own], data.counts[own], data.totals[own]
        tried, anchors = _anchors(*columns)
        points, rough = np.arange(total).repeat(len(tried)), np.full(problem.length, np.nan)
        guesses = np.broadcast_to(rough, (len(points), len(rough)))
        path = paths(family, points, np.tile(tried, total), np.tile(anchors, total), guesses, 1e-3)
        coarse = _binned(*columns, 1 / 8)
        dates = problem.origin + coarse.dates * problem.generation
        sums = [
            row_deviances(coarse, problem.at(path[rows, None], dates, 0)).sum(axis=1)
            for rows in blocks(len(path), len(dates))
        ]
        table = np.nan_to_num(np.concatenate(sums), nan=np.inf, posinf=np.inf).reshape(total, -1)
        best = table.argmin(axis=1)
        deviance += table.min(axis=1)
        pivots.append(tried[best])
        found.append(path[np.arange(total) * len(tried) + best])
    return deviance, np.column_stack(pivots), np.stack(found, axis=1)


def _binned(times: Floats, counts: Floats, totals: Floats, width: float) -> Counts:
    """The counts in bins of this many generations, each at the mean time of its tokens."""
    bins = np.unique(np.rint(times / width), return_inverse=True)[1]
    when, some, every = (np.bincount(bins, c) for c in (times * totals, counts, totals))
    return Counts.of(when / every, some, every)


def _anchors(times: Floats, counts: Floats, totals: Floats) -> tuple[Ints, Floats]:
    """Pivots and log-odds to try: the first observed, the last two with both forms, and the one
    that is midway through the change."""
    data = _binned(times, counts, totals, max(1, np.ptp(times) / 24))
    shares = (data.counts + 0.5) / (data.totals + 1)
    mixed = np.flatnonzero((data.counts > 0) & (data.counts < data.totals))
    midway = abs(shares - (shares.min() + shares.max()) / 2).argmin()
    rows = np.unique([0, midway, *mixed[-2:]])
    odds = np.log(shares / (1 - shares))
    pivots = np.rint(data.dates[rows]).astype(int)
    later = np.interp(pivots, data.dates, odds)
    return np.concatenate([[0] * (len(_STARTS) + 1), pivots]), np.hstack([_STARTS, odds[0], later])
