"""The quantities that a fit reports, and which of them the counts can identify."""

import math
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from numeric.curves.compiled import compiled
from numeric.fitting.coordinates import (
    END,
    SOFTNESS,
    Ranges,
    all_softened,
    coordinate_of,
    sharpened,
    softened,
    unpacked,
    value_at,
)
from numeric.fitting.likelihood import Candidates, Likelihood
from numeric.protocols import Floats, Ints

#: A combination past e^_VAST counts as infinite.
_VAST = 18.0
#: A direction in which the curve moves less than this part of the usual does not move it.
_FLAT = 1e-6
#: The kinds of quantity. The first five combine two parameters.
_RATIO, _PRODUCT, _DIFFERENCE, _SUM, _RESTS, _PARAMETER, _SHARE = range(7)
#: The name of each combination, and its slopes in the two parameters up to a common factor.
_COMBINATIONS: dict[int, tuple[str, Callable[[float, float], tuple[float, float]]]] = {
    _RATIO: ("{}/{}", lambda a, b: (b, -a)),
    _PRODUCT: ("{}*{}", lambda a, b: (b, a)),
    _DIFFERENCE: ("{}-{}", lambda a, b: (1, -1)),
    _SUM: ("{}+{}", lambda a, b: (1, 1)),
    _RESTS: ("(1-{})/(1-{})", lambda a, b: (b - 1, 1 - a)),
}


class Recipe(NamedTuple):
    """What compiled code needs to work out a quantity. It takes these as a row of floats."""

    kind: int
    #: The parameters that it combines, or for a share the generation before its date.
    first: int
    second: int = 0
    context: int = 0
    part: float = 0
    softness: float = SOFTNESS
    sign: float = 1


class Quantity(NamedTuple):
    """A function of a candidate, on a scale that suits the search."""

    recipe: Recipe
    least: float
    most: float
    #: From that scale to the user's.
    shown: Callable[[float], float]


@compiled
def worked_out(ranges: Ranges, recipe: Floats, values: Floats, paths: Floats) -> float:
    """The quantity for these values of the parameters and [context, generation] of log-odds."""
    kind, first, context, part = int(recipe[0]), int(recipe[1]), int(recipe[3]), recipe[4]
    if kind == _SHARE:
        odds = (1 - part) * paths[context, first] + part * paths[context, first + 1]
        found = softened(odds, recipe[5])
    elif kind == _PARAMETER:
        found = coordinate_of(ranges, first, values[first])
    else:
        a, b = values[first], values[int(recipe[2])]
        found = math.asinh((a / b, a * b, a - b, a + b, (1 - a) / (1 - b))[kind] / SOFTNESS)
        found = _VAST if found > _VAST else -_VAST if found < -_VAST else found
    return 0.0 if math.isnan(found) else float(recipe[6] * found)


@compiled
def measured(
    ranges: Ranges, recipes: Floats, some: Candidates, rows: Ints
) -> tuple[Floats, Floats]:
    """One quantity for each of these rows, and its gradient."""
    count, (values, paths, _, _, nudges) = len(ranges.low), some[:5]
    found, slopes = np.zeros(len(rows)), np.zeros((len(rows), nudges.shape[1]))
    for own in range(len(rows)):
        row = rows[own]
        for v in range(count + 2):
            value = worked_out(ranges, recipes[own], values[row, v], paths[row, v])
            if v:
                i = v - 1 + int(recipes[own, 3]) * (v > count)
                slopes[own, i] = (value - found[own]) / nudges[row, i]
            else:
                found[own] = value
    return found, slopes


def parameter(ranges: Ranges, index: int) -> Quantity:
    least, most = ranges.least[index], ranges.most[index]

    def shown(coordinate: float) -> float:
        if not least < coordinate < most:
            return float((ranges.low if coordinate <= least else ranges.high)[index])
        return value_at(ranges, index, coordinate)

    return Quantity(Recipe(_PARAMETER, index), least, most, shown)


def share(problem: Likelihood, date: float, context: int, fitted: float) -> Quantity:
    """The share at a date, where the best candidate has the log-odds `fitted`."""
    softness = float(expit(-abs(fitted))) / 100 if abs(fitted) < END / 2 else SOFTNESS
    most, (before, part) = math.log1p(1 / softness), problem.placed(date, problem.length)
    recipe = Recipe(_SHARE, before, 0, context, part, softness)
    return Quantity(recipe, -most, most, lambda soft: as_share(sharpened(soft, softness)))


def as_share(odds: float | Floats) -> float:
    return float(expit(odds)) if odds > -END else 0.0


def _combined(kind: int, pair: list[int]) -> Quantity:
    def shown(soft: float) -> float:
        return SOFTNESS * math.sinh(soft) if abs(soft) < _VAST else math.copysign(math.inf, soft)

    return Quantity(Recipe(kind, pair[0], pair[1]), -_VAST, _VAST, shown)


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
    (values, anchors), same = unpacked(problem.ranges, near), np.zeros(len(near), int)
    paths = problem.followed(values, best.pivots[same], anchors, best.paths[same, 0])
    curves, moves = (a[1:] - a[0] for a in (all_softened(problem.odds(paths)), values))
    first, second = curves[:size], curves[size:]
    columns = 4 * first - second
    # Where these cross a jump or an edge, the candidate's own smaller nudge has to serve.
    is_smooth = abs(second - 2 * first).max(axis=1) <= abs(first).max(axis=1) / 2
    own = all_softened(problem.odds(best.paths[0]))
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
        for kind, (name, slopes) in _COMBINATIONS.items():
            terms = np.array(slopes(*values[0, pair]))[:, None] * shifts[pair]
            if abs(terms.sum(axis=0)).max() < 1e-5 * abs(terms).max():
                found[name.format(*(names[i] for i in pair))] = _combined(kind, pair)
                break
    idle = tuple(name for index, name in enumerate(names) if index not in moving)
    return Identification(len(moving) - flat.shape[1], idle, tuple(names[i] for i in offset), found)
