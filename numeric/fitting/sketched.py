"""The orbits of `paths` in compiled code, for a learner that has a `Sketch`."""

import math
from typing import NamedTuple, Self

import numpy as np

from numeric.curves.compiled import compiled
from numeric.fitting.coordinates import END, NUDGE, shares
from numeric.line import tape
from numeric.line.sketch import Sketch
from numeric.line.tape import ABS, DOT, EXP, IS_POSITIVE, LOG, OVER, PARAMETERS, SQRT, TANH, X, Y
from numeric.protocols import Floats, Ints, Mask

#: The most steps of Newton's method for one generation back.
PATIENCE = 16


class Code(NamedTuple):
    """A row of instructions has the place of the result, what is done, and the four operands."""

    #: The instructions for new values of the parameters, and those for each generation.
    fixed: Ints
    moving: Ints
    constants: Floats
    margins: Ints
    f: int
    g: int

    @classmethod
    def of(cls, sketch: Sketch) -> Self:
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
        if does == DOT:
            a = a * b + held[code[i, 4]] * held[code[i, 5]]
        elif does == ABS:
            a = abs(a)
        elif does == OVER:
            a /= b
        elif does == IS_POSITIVE:
            a = 1.0 if a > 0 else 0.0
        elif does in (EXP, LOG):
            a = math.exp(a) if does == EXP else math.log(a)
        else:
            a = math.sqrt(a) if does == SQRT else math.tanh(a) if does == TANH else a**b
        held[code[i, 0]] = a


@compiled
def _image(moving: Ints, f: int, g: int, held: Floats, odds: float) -> float:
    held[X], held[Y] = shares(odds)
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
def followed(
    code: Code, values: Floats, pivots: Ints, anchors: Floats, guesses: Floats, slack: float
) -> tuple[Floats, Mask]:
    """What `paths` gives, and the rows of `values` for which the sketch does not hold."""
    fixed, moving, constants, margins, f, g = code
    found, is_doubtful = np.zeros(guesses.shape), np.zeros(len(values), np.bool_)
    held, length = constants.copy(), guesses.shape[2]
    for row in range(len(values)):
        for i in range(values.shape[1]):
            held[PARAMETERS + i] = values[row, i]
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
