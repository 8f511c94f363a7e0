"""Proving where an orbit of one variable ends. The basins of the fixed points usually tell.

Where they do not, the orbit is caught like that of any system, by `traps`.
"""

from collections.abc import Sequence

from flint import arb

from analytic.algebra.real import Real
from analytic.algebra.roots import image
from analytic.errors import Undecided
from analytic.proofs.fixed_points.classify import ITERATED
from analytic.proofs.fixed_points.records import FixedPoint, Portrait
from analytic.proofs.orbits.tracks import exact_cycle
from analytic.proofs.orbits.traps import Periods, followed, trapped_cycle
from analytic.systems.line.curve import Curve, Quotient
from analytic.systems.line.interval import IntervalMap, point_at, share_at
from analytic.systems.system import Point


def attractor_on_line(
    curve: IntervalMap | None, fixed: Portrait, start: Real, periods: Periods
) -> Sequence[Point]:
    """The attractor with one variable, where the basins in `fixed` usually settle the question.

    Without a `curve`, as for irrational values, only the basins are used.
    """

    def catch(history: Sequence[Sequence[arb]]) -> Sequence[Point]:
        assert curve is not None
        for point in fixed:
            if _is_in_basin(history[-1], point):
                return [point_at(point.value)]
        return _as_listed(trapped_cycle(curve, history, periods, _unit_basis), fixed)

    known = _from_portrait(fixed, start) or _two_cycle(curve, start)
    if known or curve is None:
        return list(map(point_at, known))
    visited, cycle = exact_cycle(curve, point_at(start), curve.exact_bits[0])
    if cycle or (isinstance(curve, Curve) and curve.direction == 1 and fixed.complete):
        return cycle
    return followed(curve, visited[-1], catch)


def _unit_basis(jacobian: list[list[float]]) -> list[list[float]]:
    """With one variable every norm is as good as any other."""
    return [[1.0]]


def _from_portrait(fixed: Portrait, start: Real) -> Sequence[Real]:
    if fixed.continuum:
        return [start]
    for point in fixed:
        try:
            if start == point.value if point.basin is None else start in point.basin:
                return [point.value]
        except Undecided:
            continue
    return ()


def _two_cycle(curve: IntervalMap | None, start: Real) -> Sequence[Real]:
    """The cycle of period 2 that an algebraic start lies on. It need not attract."""
    if start.rational is not None or not isinstance(curve, Quotient):
        return ()
    if not curve.fits(ITERATED) or start.as_root() is None:
        return ()
    if start.sign_of(curve.after(curve).excess) or not start.sign_of(curve.excess):
        return ()
    return [start, image(start, curve.top, curve.bottom)]


def _as_listed(cycle: Sequence[Point], fixed: Portrait) -> Sequence[Point]:
    """A cycle of one point as the fixed point that it is, which has the better equation."""
    if len(cycle) != 1 or not fixed.complete:
        return cycle
    ball = share_at(cycle[0]).ball(64)
    near = [point_at(point.value) for point in fixed if point.value.ball(64).overlaps(ball)]
    return near if len(near) == 1 else cycle


def _is_in_basin(shares: Sequence[arb], point: FixedPoint) -> bool:
    end = int(shares[0] > 0.5)
    if shares[end].is_zero() and point.rational == end:
        return True
    if point.basin is None:
        return False
    low, high = (
        (x.complement if end else x).ball(128) for x in (point.basin.low, point.basin.high)
    )
    return low < shares[end] < high or high < shares[end] < low
