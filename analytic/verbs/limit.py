"""`limit`."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import repeat
from typing import Any

from analytic.algebra import balls
from analytic.algebra.real import Real
from analytic.algebra.roots import image
from analytic.document import Block, Document, Grid, Paragraph, Verbatim
from analytic.errors import Undecided
from analytic.models.description import Description, checked_model
from analytic.models.rounding import held_digits
from analytic.proofs.fixed_points.classify import ITERATED, curve_portrait
from analytic.proofs.fixed_points.records import FixedPoint
from analytic.proofs.orbits.track import State, follow, share
from analytic.proofs.orbits.trapping import likely_periods, trapped
from analytic.proofs.words import Word
from analytic.results.fixed_points import FixedPoints, share_symbol
from analytic.results.result import Result, number_fields
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.curves import check_work, curve_of
from analytic.systems.line.infinite import Jump
from analytic.verbs.fixed_points import fixed_points
from analytic.verbs.orbit import exact_step

#: How far an orbit of a map that is not monotone is followed, and the longest cycle sought.
MAX_STEPS = 20_000
MAX_PERIOD = 256
_EXACT_STEPS = 64


class Outcome(Word):
    CONVERGED = "converged"
    CYCLE = "cycle"
    UNDECIDED = "undecided"


@dataclass(frozen=True, repr=False)
class Limit(Result):
    """Where an orbit goes: to `value`, round the points of `cycle`, or it is undecided."""

    model: Description
    start: Real
    #: One point for a limit, several in the order of their visits for a cycle.
    points: tuple[Real, ...]

    @property
    def status(self) -> Outcome:
        return (Outcome.UNDECIDED, Outcome.CONVERGED, Outcome.CYCLE)[min(len(self.points), 2)]

    @property
    def value(self) -> Real | None:
        return self.points[0] if len(self.points) == 1 else None

    @property
    def rational(self) -> Fraction | None:
        return None if self.value is None else self.value.rational

    @property
    def complement(self) -> Real | None:
        return None if self.value is None else self.value.complement

    @property
    def cycle(self) -> tuple[Real, ...]:
        return self.points if len(self.points) > 1 else ()

    def __float__(self) -> float:
        if self.value is None:
            raise Undecided(f"this orbit has no known limit: its status is {self.status}.")
        return float(self.value)

    @property
    def exit_status(self) -> int:
        return 0 if self.points else 3

    def fields(self) -> dict[str, Any]:
        return {
            "model": str(self.model),
            "start": self.start.decimal(),
            "status": self.status.value,
            **number_fields(self.value),
            "period": len(self.points) or None,
            "cycle": [number_fields(point) for point in self.cycle],
        }

    def records(self) -> list[dict[str, Any]]:
        shared = {name: value for name, value in self.fields().items() if name != "cycle"}
        return [shared | number_fields(point) for point in self.cycle] or [shared]

    def document(self) -> Document:
        opening = (Verbatim(str(self.model)), ": the orbit from ", self.start)
        blocks: list[Block]
        if self.value is not None:
            blocks = [Paragraph((*opening, " converges to ", self.value, "."))]
        elif self.cycle:
            ending = f" does not settle. It tends to a cycle of period {len(self.cycle)}."
            blocks = [
                Paragraph((*opening, ending)),
                Grid([share_symbol(self.model)], [[p] for p in self.cycle]),
            ]
        else:
            ending = " is undecided: no fixed point or cycle was shown to catch it."
            blocks = [Paragraph((*opening, ending))]
        return Document(blocks, self.model.latex_names())


def limit(model: Description, start: Any, *, digits: int = 30) -> Any:
    """Where the orbit from `start` goes. It is solved for, however slowly the orbit gets there.

    >>> from analytic import Bayes
    >>> limit(Bayes(prior=0.6, noise=0.05, K=12, teachers=1), start=0).value
    Real(3/5)
    """
    digits = held_digits(checked_model(model), digits)
    check_work(model, digits)
    if len(model.grammars) > 2:
        from analytic.verbs.simplex_verbs import simplex_limit

        return simplex_limit(model, start, digits=digits)
    model.require_numbers()
    first = share(start)
    curve = curve_of(model) if model.is_rational else None
    fixed = fixed_points(model) if curve is None else FixedPoints.of(model, curve_portrait(curve))
    points = _from_portrait(fixed, first)
    if points is None and curve is not None:
        points = _by_following(curve, fixed, first)
    return Limit(model, first.refine(digits), tuple(p.refine(digits) for p in points or ()))


def _from_portrait(fixed: FixedPoints, start: Real) -> Sequence[Real] | None:
    if fixed.continuum:
        return [start]
    for point in fixed:
        try:
            if start == point.value if point.basin is None else start in point.basin:
                return [point.value]
        except Undecided:
            continue
    return None


def _by_following(curve: Curve | Jump, fixed: FixedPoints, start: Real) -> Sequence[Real] | None:
    if start.rational is None and (pair := _two_cycle(curve, start)):
        return _from_lowest(pair)
    visited = [start]
    while len(visited) < _EXACT_STEPS and (after := exact_step(curve, visited[-1])) is not None:
        if after in (exact := [value.rational for value in visited]):
            return _from_lowest(visited[exact.index(after) :])
        visited.append(Real(after))
    if isinstance(curve, Jump) or (curve.direction == 1 and fixed.complete):
        return None
    for bits in (256, 4096):
        with balls.precision(bits):
            points, is_blurred = _in_balls(curve, fixed, State.at(visited[-1], bits))
        if not is_blurred:
            break
    return points


def _two_cycle(curve: Curve | Jump, start: Real) -> Sequence[Real] | None:
    """The cycle of period 2 that an algebraic start lies on. It need not attract."""
    if not isinstance(curve, Quotient) or not curve.fits(ITERATED) or start.as_root() is None:
        return None
    if start.sign_of(curve.after(curve).excess) or not start.sign_of(curve.excess):
        return None
    return [start, image(start, curve.top, curve.bottom)]


def _as_listed(cycle: Sequence[Real], fixed: FixedPoints) -> Sequence[Real]:
    """A cycle of one point as the fixed point that it is, which has the better equation."""
    if len(cycle) > 1 or not fixed.complete:
        return cycle
    near = [point.value for point in fixed if point.value.ball(64).overlaps(cycle[0].ball(64))]
    return near if len(near) == 1 else cycle


def _in_balls(curve: Curve, fixed: FixedPoints, start: State) -> tuple[Sequence[Real] | None, bool]:
    """The attractor if one is shown, and whether the search stopped for lack of precision."""
    history = deque([start], maxlen=MAX_PERIOD + 1)
    for step, state in enumerate(follow(repeat(curve, MAX_STEPS), start), 1):
        if not (state.distance.is_finite() and state.distance.rad() < 1e-20):
            return None, True
        history.append(state)
        if step % 256 and step & (step - 1):
            continue
        for point in fixed:
            if _is_inside(state, point):
                return [point.value], False
        for period in likely_periods(list(history), MAX_PERIOD):
            if cycle := trapped(curve, state, period):
                return _from_lowest(_as_listed(cycle, fixed)), False
    return None, False


def _is_inside(state: State, point: FixedPoint) -> bool:
    basin = point.basin
    if state.distance.is_zero() and point.rational == state.end:
        return True
    if basin is None:
        return False
    low, high = (State.at(end, 128).seen_from(state.end) for end in (basin.low, basin.high))
    return low < state.distance < high or high < state.distance < low


def _from_lowest(cycle: Sequence[Real]) -> Sequence[Real]:
    first = min(range(len(cycle)), key=lambda index: float(cycle[index]))
    return [*cycle[first:], *cycle[:first]]
