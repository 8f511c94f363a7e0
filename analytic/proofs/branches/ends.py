"""A closer look at an end of the range, where a learner's map may change at ever smaller scales.

A posterior with a prior of 10^-20 still yields to enough evidence, so thresholds can lie that near
an end. A *lens* puts t = end + reach·s^m for s in (0, 1). That is smooth and has a smooth inverse,
so the bifurcations in s are those in t, and are of the same kinds.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb

from analytic.algebra import balls
from analytic.algebra.convert import to_fmpq
from analytic.algebra.float_intervals import Intervals
from analytic.algebra.intervals import Interval
from analytic.algebra.krawczyk import correct_bits
from analytic.algebra.real import Real
from analytic.models.ranges import UNIT
from analytic.proofs.branches.events import Candidate, Event, certified
from analytic.systems.families.enclosures import constant
from analytic.systems.families.several import StateFamily

#: The part of the range that a lens covers, and the powers m that are tried.
_PART, _POWERS = Fraction(7, 443), (4, 8, 16, 32, 64)
#: A map has *settled* near an end if no entry of it moves by more than this.
_SETTLED = 1 / 32


@dataclass(frozen=True)
class Lens:
    outer: StateFamily
    end: Fraction
    #: It is negative at the upper end.
    reach: Fraction
    power: int

    @classmethod
    def at(cls, family: StateFamily, end: Fraction, other: Fraction) -> "Lens | None":
        """A lens in which the map settles near this end, if it does not without one."""
        if not family.has_moving_learner or family.searched.is_expanded:
            return None
        reach = (other - end) * _PART
        # With many grammars, a box costs so much that a lens pays for a milder change.
        near = end + reach / (4 if family.has_many_grammars else 64)
        if _has_settled(family.searched, sorted([end, near])):
            return None
        lenses = (cls(family, end, reach, power) for power in _POWERS)
        alike = (own for own in lenses if own.family.whole == family.whole)
        return next((own for own in alike if _has_settled(own.family, [0, Fraction(1, 8)])), None)

    @cached_property
    def family(self) -> StateFamily:
        t = self.end + self.reach * self.outer.model.new_parameter("depth", UNIT) ** self.power
        model = self.outer.model.subs(**{self.outer.name: t})
        return replace(self.outer, model=model, sample=Fraction(9, 10), prefers_terms=True)

    def value(self, s: Any) -> Any:
        """t, for a ball."""
        return s**self.power * to_fmpq(self.reach) + to_fmpq(self.end)

    def stretch(self, own: Interval) -> Interval:
        """A range of t that holds this range of s."""
        ends = (
            min(max(s, Fraction(0)), Fraction(1)) for s in (own.low.bounds[0], own.high.bounds[1])
        )
        low, high = sorted(Real(self.end + self.reach * s**self.power) for s in ends)
        return Interval(low, high)

    def event(self, own: Event) -> Event | None:
        """The same bifurcation in t. It solves the same equations, and so is their only zero in a
        box that holds it."""

        def moved(bits: int) -> list[arb]:
            *v, s = own.point(bits)
            with balls.precision(2 * bits + 1024):
                return [*v, self.value(s)]

        start: Any = moved(256)
        event = certified(self.outer, Candidate(own.critical.test, own.flat, own.outer, start))
        if event is None:
            return None
        home = event.zero.home
        is_same = all(map(arb.contains, home, moved(correct_bits(home) + 16)))
        return replace(event, kind=own.kind) if is_same else None


def _has_settled(family: StateFamily, span: list[Any]) -> bool:
    """Whether the map seems to have, throughout a range of t. No proof rests on this."""
    flat = family.whole
    axes, origin = np.array(flat.axes, float), np.array(flat.origin, float)
    points = np.random.default_rng(0).random((4096, len(axes))) ** 2
    points = points[(points @ axes + origin >= 0).all(-1)][:16]
    low, high = (
        np.full((len(points), 1), end)
        for end in (constant(Fraction(span[0])).low, constant(Fraction(span[1])).high)
    )
    boxes = Intervals(np.hstack([points, low]), np.hstack([points, high]))
    after: list[Any] = [family.following(flat)[1][u].top for u in flat.pivots]
    named = {name: boxes[:, k] for k, name in enumerate(after[0].context().names())}
    with np.errstate(all="ignore"):
        return all((own.entry.evaluate(named, constant).width < _SETTLED).all() for own in after)
