"""Where floats expect the fixed points and attractors of many grammars, and in which charts.

They are then certified. Only the symmetries are trusted, and those are checked exactly.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from itertools import repeat

import numpy as np
from flint import arb

from analytic.algebra import balls
from analytic.algebra.convert import height_bits, to_fmpq, to_fraction
from analytic.algebra.float_intervals import Intervals
from analytic.guides.drift import drifted
from analytic.guides.orbits import adapted_basis
from analytic.lowering.simplex import lower_simplex
from analytic.models.model import Model
from analytic.models.states import State
from analytic.proofs.fixed_points.isolation import Located, fixed_exactly, fixed_point_near
from analytic.proofs.fixed_points.search import Found
from analytic.proofs.fixed_points.several import joined_regions
from analytic.proofs.orbits.limits import BITS, Trap, confirmed
from analytic.proofs.orbits.tracks import MAX_WORK, follow
from analytic.systems.charts import Cells, chart_of
from analytic.systems.rings import times
from analytic.systems.simplex.bounds import places_of
from analytic.systems.simplex.building import map_of
from analytic.systems.simplex.maps import cells_from, invariant
from analytic.systems.system import Point, enclosure
from numeric.protocols import Floats
from numeric.simplex import limits as floats
from numeric.simplex.dynamics import Dynamics, alike
from numeric.simplex.search import MAX_SHARES, Kind, copies_of, search

#: Shares below this are first taken to be zero, and shares this close to be equal.
_FAINT = 1e-8


@lru_cache(maxsize=4)
def dynamics_of(model: Model) -> Dynamics:
    return lower_simplex(model, {}).at(0)


def cells_near(model: Model, shares: Floats, period: int = 1) -> Cells:
    """The smallest chart in which a fixed point near these shares seems to lie."""
    marks = alike(dynamics_of(model).map.heard(shares) + 1, _FAINT).tolist()
    seed = np.flatnonzero(shares > _FAINT).tolist()
    return invariant(map_of(model), marks, seed, shrink=len(seed) < len(shares), period=period)


def _is_blurred(model: Model, start: State) -> bool:
    """Whether floats would take different chances of utterances or teachers to be the same."""
    exact = {to_fraction(v) for v in times(list(map(to_fmpq, start)), map_of(model).signal)} | {0}
    return len(set(alike(np.array(list(exact), float), 1e-12).tolist())) < len(exact)


def locate(model: Model, guess: Floats, period: int = 1) -> Located | None:
    """A certified fixed point of `period` generations, looked for near `guess`."""
    chart = chart_of(map_of(model), cells_near(model, guess, period), period)
    return fixed_point_near(chart, guess.tolist())


def points_in(model: Model, found: Found) -> Iterator[Located]:
    """A certified point for each zero of a search, unless it seems to be a renaming of another.
    Then any in simple fractions where the search is in doubt, which may be degenerate."""
    rule = map_of(model)
    chart, places = chart_of(rule), np.array(places_of(rule).tolist(), float)
    known = np.empty((0, chart.dimension))
    for i, middle in enumerate(found.zeros.middle.tolist()):
        if Intervals.of(known).is_inside(found.homes[i]).any():
            continue
        with balls.precision(128):
            heard = np.array([chart.heard(list(map(arb, middle)))], float)
        (guess,) = dynamics_of(model).map.image(heard.clip(0))
        # A share may be tiny and not zero, or two may be close and not equal.
        for each in (chart_of(rule, cells_near(model, guess), 1), chart):
            point = fixed_point_near(each, guess.tolist())
            if point and Intervals.of(point.floats() @ places).is_inside(found.homes[i]):
                known = np.vstack([known, _copies(model, point) @ places])
                yield point
                break
    for middle in joined_regions(found.unresolved).middle.tolist():
        simple = [to_fmpq(Fraction(z).limit_denominator(24)) for z in middle]
        if state := fixed_exactly(chart, simple):
            yield Located(state, chart.cells)


def _copies(model: Model, point: Located) -> Floats:
    """The images of a point under the symmetries, unless they are too many to list."""
    shares = np.array(point.floats())
    copies = copies_of(map_of(model).symmetries(), shares, MAX_SHARES // len(shares))
    return shares[None] if copies is None else shares[copies]


def is_among(model: Model, shares: Floats, points: Sequence[Located]) -> bool:
    """Whether these shares seem to be one of the points, or a renaming of one."""
    near = (p for p in points if np.allclose(np.sort(p.floats()), np.sort(shares), 0, _FAINT))
    return any((abs(_copies(model, point) - shares).max(1) < _FAINT).any() for point in near)


def symmetric_point(model: Model) -> Located | None:
    """The limit of equal shares, which has all the model's symmetries. Where that orbit does not
    settle, the fixed point that Newton's method reaches from them."""
    dynamics = dynamics_of(model)
    start = np.full((1, dynamics.map.size), 1 / dynamics.map.size)
    cells = dynamics.cells(start)
    fates = floats.follow(dynamics, start, cells)
    if fates.periods[0] == 1:
        return locate(model, fates.states[0])
    (guess,) = dynamics.solved(dynamics.step(start, cells), cells)
    return None if np.isnan(guess[0]) else locate(model, guess)


def candidates(model: Model, stable_only: bool = False) -> list[Kind]:
    """What floats find. Those that seem stable come first, and then the most symmetric."""
    found = search(dynamics_of(model), saddles=not stable_only)
    kinds = [kind for kind in found if kind.spectral_radius < 1 + 1e-6 or not stable_only]
    return sorted(kinds, key=lambda kind: (kind.spectral_radius >= 1, len(kind.copies)))


#: How far an orbit is followed in balls towards a trap that floats have seen it enter.
MAX_STEPS = 100_000
#: Past this many generations it is quicker to check a drift as a whole.
_FEW_STEPS = 2_000


def forecast_attractor(model: Model, start: State) -> tuple[Sequence[Point], Cells]:
    """The attractor, which is empty if none is proved, and the cells of its first state."""
    system = map_of(model)
    cells = cells_from(system, start)
    for head_start, shares in _float_starts(model, start):
        fates = floats.follow(dynamics_of(model), shares, np.array([cells]))
        period = int(fates.periods[0]) or 1
        if point := locate(model, fates.states[0], period):
            arrival = partial(_expected_steps, model, shares, cells, head_start)
            follows = partial(confirmed, system, start, point, period, basis=adapted_basis)
            if cycle := (
                follows(partial(arrival, _FEW_STEPS))
                or (period == 1 and drifted(system, dynamics_of(model).map, start, point))
                or follows(partial(arrival, MAX_STEPS))
            ):
                return cycle, point.cells
    return (), ()


def _float_starts(model: Model, start: State) -> Iterator[tuple[int, Floats]]:
    """Generations from which floats may go on. Where they would blur the start, later ones too."""
    yield 0, np.array([start], float)
    rule = map_of(model)
    for steps in (64, 512, 4096) if _is_blurred(model, start) else ():
        bits = BITS + steps * rule.degree.bit_length() + max(map(height_bits, start))
        if steps * rule.work(bits) < MAX_WORK / 8:
            with balls.precision(bits):
                *_, last = follow(repeat(rule, steps), enclosure(start, bits), adapted_basis)
            yield steps, np.array([list(map(float, last))])


def _expected_steps(
    model: Model, shares: Floats, cells: Cells, head_start: int, most: float, around: Trap
) -> int | None:
    """When floats see the orbit in the trap, unless that is too late to follow in balls."""
    dynamics, given = dynamics_of(model), np.array([cells])
    most, step = min(most, MAX_WORK / 2 / map_of(model).work(2 * BITS)), 0
    radius, distance = float(around.radius), math.inf
    while step < most:
        for _ in range(stride := 1 + step // 8):
            before, shares = shares, dynamics.step(shares, given)
        step += stride
        earlier, distance = distance, float(around.distance(list(map(arb, shares[0]))))
        if distance < radius:
            return head_start + step
        # This near, the approach is geometric, and rounding may keep floats out of a small trap.
        if step > 4096 and distance < earlier < 1e-2:
            step += int(stride * math.log(distance / radius) / math.log(earlier / distance))
            return head_start + step if step < most else None
        if step > 1024 and distance - radius > 100 * most * np.abs(shares - before).max():
            break
    return None
