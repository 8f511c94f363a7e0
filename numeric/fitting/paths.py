"""Orbits in log-odds, each fixed by its share in one generation, which is called its *pivot*.

An orbit that lingers by a watershed depends so steeply on its first share that no search would
find it. It depends gently on a later share. So an orbit is followed forwards from its pivot, and
backwards by solving f(x) = x' for x.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from numeric.curves.compiled import compiled
from numeric.family import Family
from numeric.fitting.coordinates import END, NUDGE, shares
from numeric.line import sketch as tape
from numeric.protocols import Floats, Ints, Mask

_FARTHEST = 1e12
#: The most steps of Newton's method for one generation back.
PATIENCE = 16


def paths(family: Family, pivots: Ints, anchors: Floats, guesses: Floats, slack: float) -> Floats:
    """[point, orbit, generation]: the log-odds of orbits that have their anchors at their pivots.

    `guesses` are rough orbits, or nan. A step back may miss by the square of `slack`. An orbit
    holds nan if there is no model at its point, or no share from which its anchor is reached.
    """
    points = np.arange(len(pivots)).repeat(pivots.shape[1]) * bool(family.shape)
    anchors, rough = np.where(family.invalid[points], np.nan, anchors.ravel()), guesses.shape[2]
    follow = _of_communities if family.layout.parts else _of_one_share
    with np.errstate(all="ignore"):
        found = follow(family, points, pivots.ravel(), anchors, guesses.reshape(-1, rough), slack)
    return found.reshape(guesses.shape)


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
    def image(rows: Ints, odds: Floats) -> Floats:
        return _odds(_stepped(family, points[rows], _shares(odds)))

    path = np.full(guesses.shape, np.nan)
    path[np.arange(len(path)), pivots] = anchors
    for now in range(pivots.max(), 0, -1):
        rows = np.flatnonzero((pivots >= now) & ~np.isnan(path[:, now]))
        later, guess = path[rows, now], guesses[rows, now - 1]
        path[rows, now - 1] = _solved(
            image, rows, later, np.where(abs(guess) < END, guess, later), slack, PATIENCE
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
    odds, under, over = odds.copy(), found.copy(), found.copy()
    for _ in range(patience):
        if not (count := len(places)):
            break
        nudge = np.fmin(NUDGE, abs(over - under) / 64)
        both = image(np.concatenate([rows, rows]), np.concatenate([odds, odds + nudge]))
        miss, slope = both[:count] - wanted, (both[count:] - both[:count]) / nudge
        is_over = _advanced(odds, miss, slope, under, over, slack)
        found[places[is_over]] = odds[is_over]
        places, rows = places[~is_over], rows[~is_over]
        wanted, odds, under, over = (column[~is_over] for column in (wanted, odds, under, over))
    return found


@compiled
def _advanced(
    odds: Floats, miss: Floats, slope: Floats, under: Floats, over: Floats, slack: float
) -> Mask:
    is_over = np.zeros(len(odds), np.bool_)
    for i in range(len(odds)):
        after = newton(odds[i], miss[i], slope[i], under[i], over[i], slack)
        odds[i], under[i], over[i], is_over[i] = after
    return is_over


@compiled
def carry_on(found: Floats) -> None:
    """Carry the log-odds of these orbits on where the share has underflowed.

    So near an end the map is a power of the share. It is then linear in log-odds, and each step is
    the same multiple of the step before.
    """
    for row in range(found.shape[0]):
        for orbit in range(found.shape[1]):
            path = found[row, orbit]
            for now in range(3, len(path)):
                if abs(path[now]) >= END:
                    first, second, third = path[now - 3], path[now - 2], path[now - 1]
                    side = math.copysign(1.0, path[now])
                    further = side * (third + (third - second) ** 2 / (second - first))
                    if side * third >= _FARTHEST or further > _FARTHEST:
                        further = _FARTHEST
                    path[now] = side * (further if further > END else END)


class Code(NamedTuple):
    """This is a `Sketch` as compiled code takes it.

    A row of instructions has the place of the result, what is done, and the four operands.
    """

    #: The instructions for new values of the parameters, and those for each generation.
    fixed: Ints
    moving: Ints
    constants: Floats
    margins: Ints
    f: int
    g: int

    @classmethod
    def of(cls, sketch: tape.Sketch) -> Self:
        every = sketch.tape.instructions
        places = sketch.tape.needed([*sketch.image, *(p for m in sketch.margins for p in m[:2])])
        rows = (
            [(p, *every[p][:5]) for p in own if every[p].does != tape.CONSTANT] for own in places
        )
        fixed, moving = (np.array(own, np.uint32).reshape(-1, 6) for own in rows)
        margins = np.array(sketch.margins, int).reshape(-1, 4)
        return cls(fixed, moving, np.array([own.constant for own in every]), margins, *sketch.image)


@compiled
def _run(code: Ints, held: Floats) -> None:
    for i in range(len(code)):
        does, a, b = code[i, 1], held[code[i, 2]], held[code[i, 3]]
        if does == tape.DOT:
            a = a * b + held[code[i, 4]] * held[code[i, 5]]
        elif does == tape.ABS:
            a = abs(a)
        elif does == tape.OVER:
            a /= b
        elif does == tape.IS_POSITIVE:
            a = 1.0 if a > 0 else 0.0
        elif does in (tape.EXP, tape.LOG):
            a = math.exp(a) if does == tape.EXP else math.log(a)
        else:
            a = math.sqrt(a) if does == tape.SQRT else math.tanh(a) if does == tape.TANH else a**b
        held[code[i, 0]] = a


@compiled
def _image(moving: Ints, f: int, g: int, held: Floats, odds: float) -> float:
    held[tape.X], held[tape.Y] = shares(odds)
    _run(moving, held)
    after = math.log(held[f] / held[g])
    return END if after > END else -END if after < -END else after


@compiled
def newton(
    odds: float, miss: float, slope: float, under: float, over: float, slack: float
) -> tuple[float, float, float, bool]:
    """One step towards a zero of `miss`, within a bracket whose ends are nan until they are known.

    It gives the next log-odds or nan, the new bracket, and whether the search is over.
    """
    move, reach = -miss / (slope if abs(slope) > 1e-7 else 1e-7), 2 + abs(odds)
    if abs(miss) + abs(move) < slack:
        return odds + move, under, over, True
    under, over = odds if miss < 0 else under, odds if miss > 0 else over
    after = odds + (reach if move > reach else -reach if move < -reach else move)
    if (after - under) * (after - over) >= 0:
        after = (under + over) / 2
    is_hopeless = math.isnan(under + over) and abs(slope) <= 1e-7 and reach > 20
    is_lost = is_hopeless or not abs(after) < END
    return math.nan if is_lost else after, under, over, is_lost


@compiled
def sketched_paths(
    code: Code, values: Floats, pivots: Ints, anchors: Floats, guesses: Floats, slack: float
) -> tuple[Floats, Mask]:
    """What `paths` gives, and the rows of `values` for which the sketch does not hold."""
    fixed, moving, constants, margins, f, g = code
    found, is_doubtful = np.zeros(guesses.shape), np.zeros(len(values), np.bool_)
    held, length = constants.copy(), guesses.shape[2]
    for row in range(len(values)):
        for i in range(values.shape[1]):
            held[tape.PARAMETERS + i] = values[row, i]
        _run(fixed, held)
        is_void = False
        for i in range(len(margins)):
            value = held[margins[i, 0]]
            error = 1e-13 * held[margins[i, 1]]
            may_vanish = margins[i, 2]
            if not (value > error or (value == 0 and may_vanish)):
                is_doubtful[row] = True
                is_void |= margins[i, 3] > 0 and (value < -error if may_vanish else value == 0)
        if is_void or is_doubtful[row] or math.isnan(_image(moving, f, g, held, 0.0)):
            found[row], is_doubtful[row] = math.nan, not is_void
            continue
        for orbit in range(pivots.shape[1]):
            pivot = pivots[row, orbit]
            later = found[row, orbit, pivot] = anchors[row, orbit]
            for now in range(pivot - 1, -1, -1):
                odds, under, over, is_over = guesses[row, orbit, now], math.nan, math.nan, False
                odds = odds if abs(odds) < END else later
                for _ in range(0 if math.isnan(later) else PATIENCE):
                    nudge = abs(over - under) / 64 if abs(over - under) < 64 * NUDGE else NUDGE
                    here = _image(moving, f, g, held, odds)
                    slope = (_image(moving, f, g, held, odds + nudge) - here) / nudge
                    odds, under, over, is_over = newton(
                        odds, here - later, slope, under, over, slack
                    )
                    if is_over:
                        break
                later = found[row, orbit, now] = odds if is_over else math.nan
            before, odds = math.nan, math.nan if math.isnan(later) else anchors[row, orbit]
            for now in range(pivot + 1, length):
                if odds != before and not math.isnan(odds):
                    before, odds = odds, _image(moving, f, g, held, odds)
                    is_doubtful[row] |= math.isnan(odds)
                found[row, orbit, now] = odds
    return found, is_doubtful
