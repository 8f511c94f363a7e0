"""The numbers behind orbits over time, and behind a map's graph with its cobwebs."""

import contextlib
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

import numeric
from analytic.errors import InputError, LimitError, Undecided
from analytic.models.description import Description, checked_model
from analytic.models.states import State, first_share, state
from analytic.plot.data.portraits import Sketch, certified_portrait, float_sketches, sketch_of
from analytic.plot.data.shown import communities, in_floats, is_one_simplex, require_two_grammars
from analytic.results.fixed_points import FixedPoints
from analytic.results.orbits import Orbit
from analytic.size_limits import MAX_GENERATIONS, check_count
from analytic.systems.line.interval import Jump
from analytic.verbs import orbit as certified
from numeric.protocols import Floats
from numeric.results import Simulation

MAX_ORBITS = 1_000
#: Floats are not trusted with an orbit that visibly moves when its start is nudged by this much.
_NUDGE, _VISIBLE = 1e-12, 1e-4
#: The most steps, over all orbits, that are then taken in ball arithmetic.
_CERTIFIED_STEPS = 3_000
#: Samples are added until f moves by less than this between neighbours.
_RISE = 0.004
_ROUNDS, _MAX_SAMPLES = 14, 50_000


@dataclass(frozen=True, eq=False)
class Paths:
    """`values[generation, orbit]` is the share of grammar 1.

    With several communities there is a further axis of those, and with more than two grammars a
    last axis of grammars. The variables of a typed map count as its `grammars`.
    """

    #: None for a simulation, which knows only its model's name.
    model: Description | None
    grammars: tuple[str, ...]
    values: Floats
    #: Whether rounding errors may have grown enough to be seen.
    rough: bool = False
    #: The names of the communities, if there are several.
    communities: tuple[str, ...] = ()


def orbits(
    model: Any,
    start: Any = None,
    generations: int | None = None,
    *,
    schedule: Mapping[str, Iterable[Any]] | None = None,
) -> Paths:
    """The orbits from one start or several, or those in a result of `orbit` or `simulate`.

    They are computed in floats, but in ball arithmetic where rounding errors would show.

    >>> from analytic import TLA
    >>> orbits(TLA(a="1/2", b="1/2", K=1), [0, 1], 2).values.round(9).tolist()
    [[0.0, 1.0], [0.25, 0.75], [0.375, 0.625]]
    """
    if isinstance(model, Paths):
        return model
    if isinstance(model, Orbit):
        return _paths(model.model, _of_orbit(model)[:, None])
    if isinstance(model, Simulation):
        if model.status.ndim != 2:
            raise InputError("this simulation covers a grid. Simulate one model from one start.")
        return Paths(None, model.grammars, model.values.swapaxes(0, 1), False, model.layout.parts)
    starts = _starts(checked_model(model), start)
    if generations is not None:
        check_count("generations", generations, 0, MAX_GENERATIONS)
    plan = {
        name: values if isinstance(values, str) or not np.iterable(values) else list(values)
        for name, values in (schedule or {}).items()
    }
    first = np.array(starts, float) if model.dimension == 1 else in_floats(model, starts)
    values = _in_rough(model, first, generations, schedule=plan)
    steps, errors = len(values) - 1, np.zeros(len(starts))
    for nudged in _nudged(first, max(model.simplices)):
        gaps = np.abs(_in_rough(model, nudged, steps, schedule=plan) - values)
        errors = np.maximum(errors, gaps.reshape(steps + 1, len(starts), -1).max(axis=(0, 2)))
    doubtful = set(np.flatnonzero(~(errors <= _VISIBLE)).tolist())
    for index in sorted(doubtful)[: _CERTIFIED_STEPS // max(steps * len(model.simplices), 1)]:
        with contextlib.suppress(LimitError, Undecided):
            sure = certified.orbit(model, starts[index], steps, digits=8, schedule=plan)
            values[:, index] = _of_orbit(sure)
            doubtful.remove(index)
    return _paths(model, values, bool(doubtful))


def _paths(model: Description, values: Floats, rough: bool = False) -> Paths:
    several = () if is_one_simplex(model) else communities(model)
    return Paths(model, model.grammars, values, rough, several)


def _of_orbit(orbit: Orbit[Any]) -> Floats:
    values = np.array(orbit.values, float)
    return values if orbit.model.dimension == 1 else in_floats(orbit.model, values)


def _in_rough(model: Description, starts: Any, generations: int | None, schedule: Any) -> Any:
    """Orbits in floats. The figure itself says where rounding has led them astray."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "rounding decides")
        return numeric.orbit(model, starts, generations, schedule=schedule)


def boosted(model: Description) -> State:
    """Smith's start: all grammars are equally common, but the first is a tenth ahead."""
    count = len(model.grammars)
    return tuple(Fraction(10 + (g == 0), 10 * count + 1) for g in range(count))


def usual_start(model: Description) -> State:
    """A start for several variables that hides no difference between them.

    The first community speaks the first grammar, and the others the second. A typed map's variables
    fall evenly from high to low.
    """
    count, size = len(model.simplices), model.simplices[0]
    if count == 1:
        return boosted(model)
    if communities(model):
        return tuple(Fraction(g == min(c, 1)) for c in range(count) for g in range(size))
    highs = (Fraction(count - n, count + 1) for n in range(count))
    return tuple(part for high in highs for part in (high, 1 - high))


def _starts(model: Description, start: Any) -> list[Any]:
    if model.dimension > 1:
        return [usual_start(model) if start is None else state(model, start)]
    if start is None:
        return [Fraction(tenths, 10) for tenths in range(11)]
    is_list = np.iterable(start) and not isinstance(start, str | Mapping)
    given = list(start) if is_list else [start]
    if not given:
        raise InputError("the list of starts is empty. Give one or more, as in start=[0.2, 0.8].")
    check_count("the number of starts", len(given), 1, MAX_ORBITS)
    return [first_share(model, each) for each in given]


def _nudged(starts: Floats, grammars: int) -> list[Floats]:
    """Starts that are off by a little more than rounding. A share of 0 or 1 is exact."""
    # Unequal nudges also break a symmetry between communities.
    nudges = _NUDGE * np.linspace(1, -1, starts[0].size).reshape(starts.shape[1:])
    if grammars == 2:
        return [starts + sign * nudges * starts * (1 - starts) for sign in (1, -1)]
    uneven = starts * (1 - nudges)
    return [uneven / uneven.sum(axis=-1, keepdims=True)]


@dataclass(frozen=True, eq=False)
class Cobweb:
    model: Description
    #: Rows (x, f(x)), in one array for each stretch on which f is continuous.
    pieces: tuple[Floats, ...]
    jumps: tuple[Jump, ...]
    fixed_points: Sketch
    #: Whether the fixed points are certified. Otherwise they come from floats.
    certified: bool
    orbits: Paths | None

    @property
    def webs(self) -> list[Floats]:
        """The corners of each orbit's staircase, from the x axis on."""
        webs = []
        for orbit in () if self.orbits is None else self.orbits.values.T:
            twice = np.repeat(orbit, 2)
            webs.append(np.column_stack([twice[:-1], [0, *twice[2:]]]))
        return webs


def cobweb(model: Any, start: Any = None, generations: int | None = None) -> Cobweb:
    """The graph of a model, or of the model in a result of `fixed_points` or `orbit`.

    >>> from analytic import Cue
    >>> cobweb(Cue(p=1, threshold="2/3", K=3), "1/4", 1).webs[0].round(9).tolist()
    [[0.25, 0.0], [0.25, 0.15625], [0.15625, 0.15625]]
    """
    if isinstance(model, Cobweb):
        return model
    given, model = model, model.model if isinstance(model, FixedPoints | Orbit) else model
    require_two_grammars(model, "a cobweb", "the pictures shares, orbits, basins or chain")
    model.require_numbers()
    paths = None
    if isinstance(given, Orbit):
        if given.schedule:
            raise InputError("this orbit has a schedule, and so no one map. Draw it as orbits.")
        paths = orbits(given)
    elif start is not None or generations is not None:
        paths = orbits(model, "1/2" if start is None else start, generations)
    portrait = given if isinstance(given, FixedPoints) else certified_portrait(model)
    if portrait is None:
        sketch, jumps = next(float_sketches(model)), ()
        return Cobweb(model, (_sampled(model, sketch.shares),), jumps, sketch, False, paths)
    sketch = sketch_of(portrait)
    pieces = _level(*portrait.jumps) if portrait.jumps else (_sampled(model, sketch.shares),)
    return Cobweb(model, pieces, portrait.jumps, sketch, True, paths)


def _level(jump: Jump) -> tuple[Floats, ...]:
    sides = zip(
        pairwise(map(Fraction, (0, float(jump.at), 1))), (jump.left, jump.right), strict=True
    )
    return tuple(
        np.array([[x, jump.towards(level, x)] for x in ends], float)
        for ends, level in sides
        if level is not None
    )


def _sampled(model: Description, fixed: tuple[float, ...]) -> Floats:
    x = np.union1d(np.linspace(0, 1, 513), fixed)
    y = numeric.step(model, x)
    for _ in range(_ROUNDS):
        steep = np.flatnonzero(np.abs(np.diff(y)) > _RISE)
        if not len(steep) or len(x) > _MAX_SAMPLES:
            break
        more = np.linspace(x[steep], x[steep + 1], 5)[1:-1].ravel()
        x, order = np.unique(np.concatenate([x, more]), return_index=True)
        y = np.concatenate([y, numeric.step(model, more)])[order]
    return np.column_stack([x, y])
