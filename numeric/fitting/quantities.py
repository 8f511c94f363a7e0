"""The quantities that a fit reports, and which of them the counts can identify."""

import math
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from numeric.fitting.likelihood import SOFTNESS, Candidates, Likelihood, sharpened, softened
from numeric.fitting.paths import END
from numeric.fitting.profiles import Quantity
from numeric.protocols import Floats

#: A combination past e^_VAST counts as infinite.
_VAST = 18.0
#: A direction in which the curve moves less than this part of the usual does not move it.
_FLAT = 1e-6


def parameter(problem: Likelihood, index: int) -> Quantity:
    scales = problem.scales
    least, most = scales.least[index], scales.most[index]

    def shown(coordinate: float) -> float:
        if not least < coordinate < most:
            return float((scales.low if coordinate <= least else scales.high)[index])
        return float(scales.values(np.full(len(scales.low), coordinate))[index])

    return Quantity(lambda values, _: scales.coordinates(values)[..., index], least, most, shown)


def share(problem: Likelihood, date: float, context: int, fitted: float) -> Quantity:
    """The share at a date, where the best candidate has the log-odds `fitted`."""
    softness = float(expit(-abs(fitted))) / 100 if abs(fitted) < END / 2 else SOFTNESS
    most = math.log1p(1 / softness)

    def of(_: Floats, paths: Floats) -> Floats:
        return softened(problem.at(paths, np.array([date]), context)[..., 0], softness)

    return Quantity(of, -most, most, lambda soft: as_share(sharpened(soft, softness)), context)


def as_share(odds: float | Floats) -> float:
    return float(expit(odds)) if odds > -END else 0.0


class _Combination(NamedTuple):
    name: str
    of: Callable[[Floats, Floats], Floats]
    #: Its slopes in the two parameters, up to a common factor.
    slopes: Callable[[float, float], tuple[float, float]]


_COMBINATIONS = (
    _Combination("{}/{}", lambda a, b: a / b, lambda a, b: (b, -a)),
    _Combination("{}*{}", lambda a, b: a * b, lambda a, b: (b, a)),
    _Combination("{}-{}", lambda a, b: a - b, lambda a, b: (1, -1)),
    _Combination("{}+{}", lambda a, b: a + b, lambda a, b: (1, 1)),
    _Combination("(1-{})/(1-{})", lambda a, b: (1 - a) / (1 - b), lambda a, b: (b - 1, 1 - a)),
)


def _combined(combination: _Combination, pair: list[int]) -> Quantity:
    def of(values: Floats, _: Floats) -> Floats:
        with np.errstate(all="ignore"):
            value = combination.of(values[..., pair[0]], values[..., pair[1]])
            return np.asarray(np.arcsinh(value / SOFTNESS).clip(-_VAST, _VAST))

    def shown(soft: float) -> float:
        return SOFTNESS * math.sinh(soft) if abs(soft) < _VAST else math.copysign(math.inf, soft)

    return Quantity(of, -_VAST, _VAST, shown)


class Identification(NamedTuple):
    """What a small change of the best candidate can do without moving the curve at any count."""

    #: How many directions do move it.
    rank: int
    #: The parameters that have no effect just here, as on a stair, and those that others offset.
    idle: tuple[str, ...]
    offset: tuple[str, ...]
    #: Combinations of two of the latter that cannot change.
    combinations: dict[str, Quantity]


def identification(problem: Likelihood, best: Candidates) -> Identification:
    count, names = len(problem.names), problem.names
    # Differences of the second order, on the side of the range that has room.
    centre, size = best.coordinates[0], best.coordinates.shape[1]
    steps = np.diag(np.sign(best.nudges[0]) * 2e-5)
    near = centre + np.vstack([0 * centre, steps, 2 * steps])
    values, same = problem.scales.values(near[:, :count]), np.zeros(len(near), int)
    paths = problem.followed(
        values, best.pivots[same], sharpened(near[:, count:]), best.paths[same, 0]
    )
    curves, moves = (a[1:] - a[0] for a in (softened(problem.odds(paths)), values))
    first, second = curves[:size], curves[size:]
    columns = 4 * first - second
    # Where these cross a jump or an edge, the candidate's own smaller nudge has to serve.
    is_smooth = abs(second - 2 * first).max(axis=1) <= abs(first).max(axis=1) / 2
    own = softened(problem.odds(best.paths[0]))
    nudged = (own[1:] - own[0])[np.minimum(np.arange(size), count)] * 400
    nudged[count:] *= problem.data.contexts == np.arange(size - count)[:, None]
    columns = np.where(is_smooth[:, None], columns, nudged)
    lengths = np.linalg.norm(columns, axis=1)
    moving = np.flatnonzero(lengths > 1e-12)
    unit = columns[moving] / lengths[moving, None]
    directions, sizes, _ = np.linalg.svd(np.hstack([unit, 0 * np.eye(len(moving))]), False)
    flat = np.zeros((size, np.count_nonzero(sizes <= _FLAT)))
    flat[moving] = directions[:, sizes <= _FLAT]
    offset = np.flatnonzero(np.linalg.norm(flat[:count], axis=1) > 1e-3).tolist()
    units = np.diag(4 * moves[:count] - moves[size : size + count]) / lengths[:count].clip(1e-12)
    shifts, found = flat[:count] * units[:, None], {}
    for pair in map(list, combinations(offset, 2)):
        for combination in _COMBINATIONS:
            terms = np.array(combination.slopes(*values[0, pair]))[:, None] * shifts[pair]
            if abs(terms.sum(axis=0)).max() < 1e-5 * abs(terms).max():
                found[combination.name.format(*(names[i] for i in pair))] = _combined(
                    combination, pair
                )
                break
    idle = tuple(name for index, name in enumerate(names) if index not in moving)
    return Identification(len(moving) - flat.shape[1], idle, tuple(names[i] for i in offset), found)
