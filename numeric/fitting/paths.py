"""Orbits in log-odds, each fixed by its share in one generation, which is called its *pivot*.

An orbit that lingers by a watershed depends so steeply on its first share that no search would
find it. It depends gently on a later share. So an orbit is followed forwards from its pivot, and
backwards by solving f(x) = x' for x.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from numeric.curves.polynomial import bernstein
from numeric.curves.tally import Tally
from numeric.family import Family
from numeric.protocols import Floats, Ints

#: These log-odds stand for a share of 0 or 1. Floats hold no share much nearer to those.
END = 700.0
_FARTHEST = 1e12
_NUDGE = 1e-7


def paths(
    family: Family, points: Ints, pivots: Ints, anchors: Floats, guesses: Floats, slack: float
) -> Floats:
    """A row of log-odds for each orbit, which has `anchors[i]` in generation `pivots[i]`.

    `guesses` are rough rows, or nan. A step back may miss by the square of `slack`. A row holds
    nan if there is no model at its point, or no share from which its anchor is reached.
    """
    anchors = np.where(family.invalid[points], np.nan, anchors)
    follow = _of_communities if family.layout.parts else _of_one_share
    with np.errstate(all="ignore"):
        return _continued(follow(family, points, pivots, anchors, guesses, slack))


def _stepped(family: Family, points: Ints, states: Floats) -> Floats:
    if len(family.pieces) == 1:
        return family.pieces[0].kernel.step(family.directory[1][points], states)
    after = np.empty(states.shape)
    for kernel, rows, at in family.split(points):
        after[rows] = kernel.step(at, states[rows])
    return after


def _shares(odds: Floats) -> Floats:
    return np.asarray(expit(odds[:, None] * (1.0, -1.0)))


def _odds(shares: Floats) -> Floats:
    return np.asarray(np.minimum(np.maximum(np.log(shares[:, 0] / shares[:, 1]), -END), END))


def _of_one_share(
    family: Family, points: Ints, pivots: Ints, anchors: Floats, guesses: Floats, slack: float
) -> Floats:
    tally = getattr(family.pieces[0].kernel, "curve", None) if len(family.pieces) == 1 else None
    # Many small calls are quicker if every term is added than if each finds its own tails.
    is_small = type(tally) is Tally and len(tally.steps) == 2 and tally.K <= 40
    table = tally.table() if tally and is_small else None

    def image(rows: Ints, odds: Floats) -> Floats:
        if tally is None or table is None:
            return _odds(_stepped(family, points[rows], _shares(odds)))
        at = family.directory[1][points[rows]]
        stay, move = tally.mixed(at, expit(odds), expit(-odds)).T
        return _odds(bernstein(table, at, move, stay).T)

    path = np.full(guesses.shape, np.nan)
    path[np.arange(len(path)), pivots] = anchors
    for now in range(pivots.max(), 0, -1):
        rows = np.flatnonzero((pivots >= now) & ~np.isnan(path[:, now]))
        later, guess = path[rows, now], guesses[rows, now - 1]
        path[rows, now - 1] = _solved(
            image, rows, later, np.where(abs(guess) < END, guess, later), slack, 16
        )
    exists = ~np.isnan(path[:, 0])
    for now in range(pivots.min(), guesses.shape[1] - 1):
        if len(rows := np.flatnonzero(exists & (pivots <= now))):
            path[rows, now + 1] = image(rows, path[rows, now])
    return path


def _of_communities(
    family: Family, points: Ints, pivots: Ints, anchors: Floats, guesses: Floats, slack: float
) -> Floats:
    """All communities have one first share, which is solved for. The path is the overall share."""
    layout = family.layout
    sizes = np.array(layout.sizes or [1] * len(layout.parts), float)

    def followed(rows: Ints, first: Floats, length: int) -> Floats:
        states, path = np.tile(_shares(first), len(sizes)), [first]
        for _ in range(length if len(rows) else 0):
            states = _stepped(family, points[rows], states)
            path.append(_odds(sizes @ layout.split(states)))
        return np.column_stack(path)

    def image(rows: Ints, first: Floats) -> Floats:
        return followed(rows, first, pivots[rows].max())[np.arange(len(rows)), pivots[rows]]

    first, path = anchors.copy(), np.full(guesses.shape, np.nan)
    rows = np.flatnonzero((pivots > 0) & ~np.isnan(anchors))
    guess = np.where(abs(guesses[rows, 0]) < END, guesses[rows, 0], anchors[rows])
    first[rows] = _solved(image, rows, anchors[rows], guess, slack, 70)
    rows = np.flatnonzero(~np.isnan(first))
    path[rows] = followed(rows, first[rows], guesses.shape[1] - 1)
    return path


def _solved(
    image: Callable[[Ints, Floats], Floats],
    rows: Ints,
    wanted: Floats,
    odds: Floats,
    slack: float,
    patience: int,
) -> Floats:
    """The log-odds with the `wanted` image, or nan. Newton's steps are kept within a bracket."""
    found, places = np.full(len(rows), np.nan), np.arange(len(rows))
    under = over = found.copy()
    for _ in range(patience):
        if not (count := len(places)):
            break
        nudge = np.fmin(_NUDGE, abs(over - under) / 64)
        both = image(np.concatenate([rows, rows]), np.concatenate([odds, odds + nudge]))
        miss, slope = both[:count] - wanted, (both[count:] - both[:count]) / nudge
        move = -miss / np.where(abs(slope) > 1e-7, slope, 1e-7)
        is_found = abs(miss) + abs(move) < slack
        found[places[is_found]] = (odds + move)[is_found]
        if is_found.all():
            break
        under, over = np.where(miss < 0, odds, under), np.where(miss > 0, odds, over)
        reach = 2 + abs(odds)
        after = odds + np.minimum(np.maximum(move, -reach), reach)
        after = np.where((after - under) * (after - over) >= 0, (under + over) / 2, after)
        is_hopeless = np.isnan(under + over) & (abs(slope) <= 1e-7) & (reach > 20)
        going = ~(is_found | is_hopeless) & (abs(after) < END)
        places, rows, wanted, odds, under, over = (
            column[going] for column in (places, rows, wanted, after, under, over)
        )
    return found


def _continued(path: Floats) -> Floats:
    """Carry the log-odds on where the share has underflowed.

    So near an end the map is a power of the share. It is then linear in log-odds, and each step is
    the same multiple of the step before.
    """
    is_lost = abs(path) >= END
    for now in np.flatnonzero(is_lost[:, 3:].any(axis=0)) + 3:
        rows = np.flatnonzero(is_lost[:, now])
        first, second, third, end = path[rows, now - 3 : now + 1].T
        side = np.sign(end)
        further = side * (third + (third - second) ** 2 / (second - first))
        further = np.where(side * third >= _FARTHEST, _FARTHEST, further)
        path[rows, now] = side * np.fmin(np.fmax(further, END), _FARTHEST)
    return path
