"""Proving when a share first reaches a level, or that it never does.

Let s be the share and r = 1 - s the rest, each a weighted sum of a state's entries. The *gap*
(1 - level)·s - level·r equals s - level, and keeps its digits where the level is 0 or 1. An orbit
has *arrived* once its gap is zero, or has another sign than at the start.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from flint import arb

from analytic.algebra import balls
from analytic.algebra.convert import to_ball
from analytic.errors import Undecided
from analytic.proofs.orbits.limits import BITS, MAX_PERIOD, Periods, caught
from analytic.proofs.orbits.tracks import Basis
from analytic.systems.system import Enclosed, Point, System, enclosure

#: The weight of some entries of a state in the gap.
Gap = Mapping[int, Fraction]


def _sign(gap: Gap, shares: Sequence[arb]) -> int | None:
    total = sum((to_ball(weight) * shares[g] for g, weight in gap.items() if weight), arb(0))
    return 0 if total.is_zero() else balls.sign(total) or None


def side_of(gap: Gap, point: Point) -> int:
    """-1, 0 or 1 as the share is below, at or above the level."""
    if not isinstance(point, Enclosed):
        total = sum(weight * point[g] for g, weight in gap.items())
        return (total > 0) - (total < 0)
    for bits in (64, 256, 2048):
        shares = point.balls(bits)
        with balls.precision(bits + 8):
            if (side := _sign(gap, shares)) is not None:
                return side
    raise Undecided(
        "the orbit comes so close to the level that its side could not be settled. "
        "Use a level a little further from the limit."
    )


def stays(
    system: System, gap: Gap, points: Sequence[Point], periods: Periods, basis: Basis
) -> bool:
    """Whether an orbit that has not arrived at any of these `points` is proved never to arrive.

    That holds if it has returned exactly, or is in a trap. There it never gets further from the
    trap's centre than it is now, so the images of that one box hold all its later states.
    """
    recent, side = points[-MAX_PERIOD - 1 :], side_of(gap, points[0])
    if not isinstance(recent[-1], Enclosed) and recent[-1] in recent[:-1]:
        return True
    history = [enclosure(point, BITS) for point in recent]
    with balls.precision(2 * BITS):
        if (found := caught(system, history, periods, basis)) is None:
            return False
        chart, _, trap = found
        box = []
        if trap is not None:
            sides = zip(trap.centre, trap.norm.around(trap.distance(history[-1])), strict=True)
            box = [z + reach for z, reach in sides]
        states = [system.image(chart.heard(box))]
        while len(states) < chart.period:
            states.append(system.step(states[-1]))
        return all(_sign(gap, shares) == side for shares in states)


def stops_short(gap: Gap, start: Point, limit: Point, is_strict: bool) -> bool:
    """Whether the orbit of a map of [0, 1] that never falls is proved never to arrive.

    Such an orbit moves one way, and does not pass its limit. If the map rises strictly, it does not
    land on its limit either.
    """
    side = side_of(gap, limit)
    return side == side_of(gap, start) or (side == 0 and is_strict)
