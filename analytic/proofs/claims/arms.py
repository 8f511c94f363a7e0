"""The half-branches, or *arms*, that end in a bifurcation of several variables.

The first branch runs through the critical point, or at a fold turns there, and so gives two arms.
Its critical eigenvalue crosses the unit circle. So one of them is stable if the point is *calm*,
which means that no other eigenvalue repels, and otherwise no arm is. Where branches meet, each
further branch is a regular zero of the blown-up equations of `branches/events.py`, followed along
r. That gives an arm for r > 0 and one for r < 0, which count if they stay in the domain.

An arm may set out along a face that the map does not keep. The shares that the face lacks then
solve a contraction that keeps them from being negative, if the point is calm. Otherwise the arm may
lie on either side of the face.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, arb_poly, fmpq

from analytic.algebra import balls
from analytic.algebra.cells_roots import Census
from analytic.algebra.convert import to_fmpq
from analytic.algebra.float_intervals import Intervals
from analytic.algebra.ratio import Ratio
from analytic.errors import LangdynError, Undecided
from analytic.models.description import Description
from analytic.proofs.bifurcations.findings import Kind
from analytic.proofs.branches.critical import (
    CriticalBounds,
    CriticalEquations,
    Test,
    excesses,
    value_at,
)
from analytic.proofs.branches.events import (
    BITS,
    Across,
    Candidate,
    Event,
    across,
    certified,
    second_branch,
)
from analytic.proofs.fixed_points.search import narrowed, search
from analytic.systems.families.several import Flat, StateFamily
from analytic.systems.families.terms import Term
from analytic.systems.rings import radius_bounds, times

#: The boxes that a search for directions may examine, and its reach in the other unknowns.
_BUDGET, _NEAR = 3_000, 2.0**-20
#: A direction belongs to the entry that is largest after weighting. A symmetry makes no tie then.
_WEIGHT = 1.1328125
_NEAR_BORDER = "the point may or may not be on the border."


class _Branch(NamedTuple):
    """A further branch: its direction d, and whether it attracts within the critical directions
    for r > 0 and for r < 0."""

    direction: Sequence[Any]
    attracts: tuple[bool, bool]


def arms_of(family: StateFamily, event: Event) -> list[Census]:
    """How many arms end in this one point, on both sides together, and how many of them are
    stable. One of the answers is right, and there are none if nothing is known. The point must be
    the only one near it with an eigenvalue on the unit circle."""
    for bits in (BITS, 4 * BITS):
        try:
            with balls.precision(bits):
                return _arms(family, event, bits)
        except Undecided:
            continue
    return []


def is_always_fixed(model: Description, sample: Fraction, state: Sequence[Fraction]) -> bool:
    """True only if a smooth map fixes this state at every value of its only free parameter."""
    family, shares = StateFamily(model, sample), list(map(to_fmpq, state))
    with suppress(LangdynError):
        # Any entries will do that the map keeps, and from which learners come to this state.
        is_spoken = len(family.whole.origin) != len(shares)
        flat = Flat.spanned(
            times(shares, family.system(sample).signal) if is_spoken else shares, []
        )
        after = family.following(flat)[0]
        misses = (g.top - g.bottom * share for g, share in zip(after, shares, strict=True))
        return not any(misses) and family.on(flat) is not None
    return False


def _arms(family: StateFamily, event: Event, bits: int) -> list[Census]:
    point, entries, kind = event.point(bits), event.entries(bits), event.kind
    outer, many = event.outer, 1
    if kind in (Kind.SYMMETRY_BREAKING, Kind.FLIP) and outer != event.flat:
        whole = across(family, event.flat, family.whole)
        if whole and whole.is_scalar:
            outer, many = family.whole, len(whole.h) - whole.kept
    place = [*(entries[u] for u in family.whole.pivots), point[-1]]
    is_calm = _is_calm(family.on(family.whole) or (), place, event.critical.test, many)
    absent = [u for u, entry in enumerate(entries) if not balls.sign(entry)]
    # The inner flat may reach past the border that holds the point, as a diagonal does a corner.
    loose = [u for u in absent if _moves(event.flat, u)]
    if loose and kind == Kind.TRANSCRITICAL:
        return _arms(family, _on_face(family, event, absent, bits), bits)
    if loose and event.corner is None:
        raise Undecided(_NEAR_BORDER)
    if kind in (Kind.FOLD, Kind.FLIP, Kind.NEIMARK_SACKER):
        return [Census(2, int(is_calm))]
    if kind == Kind.DEGENERATE or not (sides := across(family, event.flat, outer)):
        return []
    branches = _scalar(sides, point) if many > 1 else [_simple(sides, event, point)]
    stable, doubtful = [True, False], 0
    for direction, attracts in branches:
        change, holder = _change(outer, sides, direction), outer
        if many > 1 and any(balls.sign(arb(change[u])) is None for u in absent):
            # Balls cannot show that an entry stays 0. But if the map keeps the flat that a simple
            # direction adds to the inner one, a branch lies in that flat.
            short = [to_fmpq(Fraction(float(d)).limit_denominator(100)) for d in direction]
            exact = _change(outer, sides, short)
            line = Flat.spanned(event.flat.origin, [*event.flat.axes, exact])
            if all(map(arb.contains, direction, short)) and across(family, event.flat, line):
                change, holder = exact, line
        # A mirrored branch moves along the inner flat only with r², so the step across decides.
        if loose and not sides.is_mirrored:
            change = _change(outer, sides, direction, _along_inner(sides, point, direction))
        # Shares that set out in both ways leave the domain, whatever the others do.
        if {1, -1} <= {balls.sign(arb(change[u])) for u in absent}:
            continue
        if not all(_sign(arb(change[u])) for u in loose):
            return []
        moves = {_sign(arb(change[u])) for u in absent if _moves(holder, u)}
        arms = [own for way, own in zip((1, -1), attracts, strict=True) if -way not in moves]
        stable += arms
        doubtful += len(arms) * (0 in moves and not is_calm)
    return [Census(len(stable) - out, is_calm * sum(stable)) for out in range(doubtful + 1)]


def _moves(flat: Flat, entry: int) -> bool:
    return any(axis[entry] for axis in flat.axes)


def _on_face(family: StateFamily, event: Event, absent: list[int], bits: int) -> Event:
    """The same meeting, with its first branch in the face of the inner flat that lacks these
    entries. The map must keep that face.

    A critical point on that face is a zero of the event's own equations, if the slopes within the
    inner flat are regular there. Those equations have only one zero in their home."""
    entries = event.entries(bits)
    face = event.flat.where([-1 if u in absent else u for u in range(len(entries))])
    if not face or family.on(face) is None:
        raise Undecided(_NEAR_BORDER)
    start = [*(entries[u] for u in face.pivots), event.point(bits)[-1]]
    if own := certified(family, Candidate(Test.ONE, face, event.outer, list(map(float, start)))):
        there = [*(own.entries(bits)[u] for u in event.flat.pivots), own.point(bits)[-1]]
        is_held = all(map(arb.contains, event.zero.home, there))
        if is_held and _sign(_slopes(family.on(event.flat) or (), there).det()):
            return own
    raise Undecided(_NEAR_BORDER)


def _sign(ball: arb) -> int:
    if (sign := balls.sign(ball)) is None:
        raise Undecided("a sign at a bifurcation could not be told.")
    return sign


def _is_inside(matrix: arb_mat) -> bool:
    """Whether the spectral radius is below 1, and not above."""
    low, high = radius_bounds(matrix, 40)
    if not (high < 1 or low > 1):
        raise Undecided("a spectral radius could not be told from 1.")
    return bool(high < 1)


def _slopes(ratios: Sequence[Ratio], point: Sequence[arb]) -> arb_mat:
    """The Jacobian less the identity, at a fixed point."""
    return arb_mat(
        [
            [value_at(h.derivative(k), point) / bottom for k in range(len(ratios))]
            for h, bottom in zip(excesses(ratios), (value_at(g.bottom, point) for g in ratios))  # noqa: B905
        ]
    )


def _is_calm(ratios: Sequence[Ratio], point: Sequence[arb], test: Test, many: int) -> bool:
    """Whether the other eigenvalues are inside the circle. None of them may be on it."""
    slopes, places = _slopes(ratios, point), range(len(ratios))
    jacobian = slopes + arb_mat([[int(i == j) for j in places] for i in places])
    if test == Test.PAIR:
        # The product of the pair is 1, so a third eigenvalue is the determinant.
        rest = arb_poly([-jacobian.det(), 1]) ** (len(ratios) - 2)
    else:
        rest = jacobian.charpoly() // arb_poly([-test.value, 1]) ** many
    # Jury's conditions for a degree of at most 2. None is needed after one that fails.
    margins = [_sign(rest(1)), _sign(rest(-1)) * (-1) ** rest.degree()]
    if rest.degree() == 2 and min(margins) > 0:
        margins.append(_sign(1 - rest[0]))
    if len(ratios) > 3 or 0 in margins:
        raise Undecided("another eigenvalue may be on the unit circle.")
    return min(margins) > 0


def _simple(sides: Across, event: Event, point: Sequence[arb]) -> _Branch:
    """On the second branch the determinant of h' is r times the test of the blown-up equations, or
    r² times it if they are even. That gives the sign of the one small eigenvalue."""
    if event.kind == Kind.SYMMETRY_BREAKING:
        raise Undecided("the eigenvalue is neither simple nor that of every direction across.")
    direction, sign = second_branch(sides, event.critical, point)
    there = [*point[:-1], *[arb(0)] * len(direction), point[-1]]
    sign *= _sign(reduce(mul, (-value_at(g.bottom, there) for g in sides.ratios)))
    return _Branch(direction, (sign > 0, (sign > 0) == sides.is_mirrored))


def _scalar(sides: Across, point: Sequence[arb]) -> Iterator[_Branch]:
    """Every further branch where the Jacobian across the inner flat is the identity.

    A search at r = 0 finds their directions. On a branch, the small eigenvalues of the Jacobian
    less the identity are about r times those of a Schur complement A."""
    kept, n = sides.kept, len(sides.h)
    centre = Intervals.of([*point[:-1], *[0] * (n - kept), point[-1]])
    for held in range(kept, n):
        blown, others = sides.blown_twice(held, Test.ONE), [k for k in range(kept, n) if k != held]
        reach = np.full(n + 1, _NEAR)
        reach[others] = [_WEIGHT ** (k - held) for k in others]
        r = blown.fixed[0].context().gen(held)
        at_start = [own.at_zero(held) if isinstance(own, Term) else own for own in blown.fixed]
        box = centre + Intervals(-reach, reach)
        bounds = CriticalBounds(CriticalEquations(at_start, Test.PLAIN, [[r]]), box)
        bounds.sides = np.ones(n + 1)
        with np.errstate(all="ignore"):
            found = search(bounds, _BUDGET, "Searching for branches")
            zeros = narrowed(bounds, found.zeros, 6) if len(found.zeros) else found.zeros
        is_met, places = ~zeros.meet(box).is_empty(), [*range(kept), n]
        is_own = zeros.is_inside(box) & centre[places].is_inside(found.homes[:, places])
        if len(found.unresolved) or (is_met != is_own).any():
            raise Undecided("the branches that meet could not be told apart.")
        for zero in (zeros[k].balls() for k in np.flatnonzero(is_own)):
            there = [*point[:-1], *zero[kept:held], arb(0), *zero[held + 1 : n], point[-1]]
            origin = [*point[:-1], *[arb(0)] * (n - kept), point[-1]]
            rows = [
                [value_at(entry, there) / value_at(g.bottom, origin) for entry in row]
                for row, g in zip(blown.M, sides.ratios, strict=True)
            ]
            for _ in range(kept):
                (pivot, *first), *rest = rows
                rows = [[b - a[0] * c / pivot for b, c in zip(a[1:], first)] for a in rest]  # noqa: B905
            small = arb_mat(rows) / max(abs(entry).upper() for row in rows for entry in row)
            direction = [*zero[kept:held], arb(1), *zero[held + 1 : n]]
            yield _Branch(direction, (_is_inside(small.exp()), _is_inside((-small).exp())))


def _along_inner(sides: Across, point: Sequence[arb], direction: Sequence[Any]) -> list[arb]:
    """The step along the inner flat that goes with this one across it, at a point that is always
    fixed. Together they are tangent to a branch, and so the Jacobian keeps them."""
    kept = sides.kept
    there = [*point[:-1], *[arb(0)] * len(direction), point[-1]]
    rows = _slopes(sides.ratios, there).tolist()[:kept]
    right = arb_mat([[-sum(map(mul, row[kept:], direction), arb(0))] for row in rows])
    return list(arb_mat([row[:kept] for row in rows]).solve(right, nonstop=True).entries())


def _change(
    outer: Flat, sides: Across, direction: Sequence[Any], along: Sequence[arb] = ()
) -> list[Any]:
    """How much each entry gains from a step in this direction across the inner flat, and from one
    `along` it."""
    axes, steps = sides.inverse.inv().tolist()[0 if along else sides.kept :], [*along, *direction]
    z = [sum(map(mul, steps, column), fmpq()) for column in zip(*axes, strict=True)]
    return Flat((fmpq(),) * len(outer.origin), outer.axes, outer.pivots).at(z)
