"""Following an orbit in ball arithmetic."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from flint import arb

from analytic.algebra import balls
from analytic.algebra.convert import FieldsOnly, to_ball
from analytic.algebra.real import Real
from analytic.algebra.sources import Source
from analytic.errors import InputError, LimitError
from analytic.models.expression import Algebraic, Number
from analytic.models.parse import expression, shown
from analytic.progress import report
from analytic.systems.line.curve import Curve
from analytic.systems.line.infinite import Jump

#: The limit on generations × working bits^1.5.
MAX_WORK = 2e11


def share(value: object, name: str = "start") -> Real:
    """A share of language 1, as the user gave it."""
    number = expression(value)
    if not isinstance(number, Number | Algebraic) or not 0 <= number.value <= 1:
        raise InputError(
            f"{name}={shown(value)} is not a share. Use a number from 0 to 1, such as {name}=1/2."
        )
    return Real.of(number.value)


class State(NamedTuple):
    """A share, as its distance from the nearer end, 0 or 1."""

    distance: arb
    end: int

    @classmethod
    def of(cls, value: arb, rest: arb) -> State:
        return cls(rest, 1) if value > 0.5 else cls(value, 0)

    @classmethod
    def at(cls, number: Real, bits: int) -> State:
        return cls.of(number.ball(bits), number.complement.ball(bits))

    def seen_from(self, end: int) -> arb:
        return self.distance if end == self.end else 1 - self.distance


def advance(curve: Curve | Jump, state: State) -> tuple[State, arb]:
    """The next state, and the map's slope over this one.

    The mean value theorem keeps the ball from growing faster than the map stretches it.
    """
    if isinstance(curve, Jump):
        side = balls.sign(state.seen_from(0) - to_ball(curve.at))
        side = 1 - 2 * state.end if curve.at == state.end and state.distance > 0 else side
        value = None if side is None else (curve.value, curve.right, curve.left)[side]
        if value is None:
            return State(arb.nan(), 0), arb.nan()
        return State.of(to_ball(value), to_ball(1 - value)), arb(0)
    half, y = curve.mirrored if state.end else curve, state.distance
    near, far, slope = half.near_zero(y.mid())
    if not y.is_exact():
        slope = half.near_zero(y).slope
        error = slope * y.rad() * arb(0, 1)
        near, far = near + error, far + error
    return State.of(far, near) if state.end else State.of(near, far), slope


def follow(curves: Iterable[Curve | Jump], state: State) -> Iterator[State]:
    """The states after `state`, at the working precision."""
    trapped_by = None
    for curve in curves:
        if curve is not trapped_by:
            after = advance(curve, state)[0]
            # A ball that the map takes into itself holds the rest of the orbit.
            is_inside = after.end == state.end and state.distance.contains(after.distance)
            trapped_by, state = curve if is_inside else None, after
        yield state


@dataclass(frozen=True, eq=False)
class Track(FieldsOnly):
    """An orbit through these curves. Its enclosures are computed together, and kept."""

    start: Real
    curves: tuple[Curve | Jump, ...]

    @cached_property
    def _best(self) -> dict[int, list[State]]:
        return {}

    def states(self, bits: int) -> list[State]:
        """The states after the start, each with relative error under 2^-bits."""
        with balls.precision(bits):
            have = max(self._best, default=0)
            if have < bits:
                have, states = bits + 8, self._compute(bits + 8)
                self._best.clear()
                self._best[have] = states
            return self._best[have]

    def _compute(self, bits: int) -> list[State]:
        guard, length = 64, len(self.curves)
        while True:
            states = []
            with balls.precision(bits + guard):
                for state in follow(self.curves, State.at(self.start, bits + guard)):
                    if not balls.is_accurate(state.distance, bits + 2):
                        break
                    states.append(state)
                    report("following the orbit", len(states), length)
            if len(states) == length:
                report("")
                return states
            # Bits are lost at a steady rate where the map stretches, or squeezes towards an end.
            rate = 1.25 * guard / (len(states) + 1)
            most = int(min((MAX_WORK / rate**1.5) ** 0.4, balls.MAX_EXTRA_BITS / rate))
            if length > most and guard >= 4096:
                raise LimitError(
                    "this orbit loses digits with every step, and certifying so many generations "
                    f"is past the limit. Use {max(len(states), 9 * most // 10):,} or fewer, "
                    "or the float backend."
                )
            guard = max(3 * guard // 2, min(8 * guard, int(rate * length)))


@dataclass(frozen=True)
class Visit(Source):
    """The share after `index + 1` steps along a track."""

    track: Track
    index: int

    def _seen_from(self, end: int, bits: int) -> arb:
        state = self.track.states(bits + 2)[self.index]
        with balls.precision(bits + 32):
            return state.seen_from(end)

    def ball(self, bits: int) -> arb:
        return self._seen_from(0, bits)

    def complement(self, bits: int) -> arb:
        return self._seen_from(1, bits)
