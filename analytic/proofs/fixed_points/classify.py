"""From the places where a map crosses the diagonal to their stability and basins."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache

from analytic.algebra.real import Real
from analytic.algebra.roots import order_at, real_roots, single_out
from analytic.errors import Undecided
from analytic.proofs.fixed_points.records import Basin, FixedPoint, Portrait, Stability
from analytic.systems.line.curve import Crossing, Curve, Quotient
from analytic.systems.line.interval import Jump

_ZERO, _ONE = Real.of(0), Real.of(1)
#: Bounds on the degree and size of a map whose second iterate is solved, whose second iterate is
#: differentiated, and whose slope is compared with 1 everywhere.
ITERATED = (16, 20_000)
_FLIPPED = (64, 500_000)
_CONTRACTED = (400, 4_000_000)


def curve_portrait(curve: Curve | Jump, digits: int = 30) -> Portrait:
    """The fixed points of a curve, or of a map that is linear on each side of a jump."""
    if isinstance(curve, Jump):
        if isinstance(curve.at, Real):
            curve = replace(curve, at=curve.at.refine(digits))
        return Portrait(tuple(with_digits(p, digits) for p in _of_jump(curve)), jumps=(curve,))
    if isinstance(curve, Quotient) and curve.excess.is_zero():
        return Portrait((), continuum=True)
    crossings, unresolved = curve.crossings()
    is_doubtful = unresolved or any(crossing.multiplicity is None for crossing in crossings)
    if is_doubtful and curve.exact is not None:
        return curve_portrait(curve.exact, digits)
    points = classify(crossings, not unresolved and curve.direction == 1, curve)
    return Portrait(tuple(with_digits(p, digits) for p in points), unresolved=unresolved)


def classify(
    crossings: Sequence[Crossing], rising: bool, curve: Curve | None = None
) -> list[FixedPoint]:
    """The crossings as fixed points. `rising` says that none is missing and the map never falls."""
    points = [_local(crossing, curve) for crossing in crossings]
    if rising:
        return [replace(p, basin=_monotone_basin(points, i)) for i, p in enumerate(points)]
    barriers = cache(_barriers)
    return [replace(p, basin=_immediate_basin(curve, p, barriers)) for p in points]


def with_digits(point: FixedPoint, digits: int) -> FixedPoint:
    basin = point.basin
    if basin is not None:
        low = basin.low.refine(digits)
        high = low if basin.low is basin.high else basin.high.refine(digits)
        basin = replace(basin, low=low, high=high)
    multiplier = None if point.multiplier is None else point.multiplier.refine(digits)
    return replace(point, value=point.value.refine(digits), multiplier=multiplier, basin=basin)


def _sides(point: Real, left: bool, right: bool) -> tuple[str, ...]:
    return ("left",) * (left and point.rational != 0) + ("right",) * (right and point.rational != 1)


def _local(crossing: Crossing, curve: Curve | None) -> FixedPoint:
    point, multiplicity, multiplier, left, right = crossing
    stability, sides = _stability(crossing, curve), None
    is_open = stability == Stability.UNDECIDED and multiplier is not None
    if is_open and curve is not None and abs(curve.jet(point, 256).slope) < 1e-30:
        # Terms that cancel exactly leave a slope with no digits, but one that is plainly small.
        stability, multiplier = Stability.STABLE, None
    if stability in (Stability.STABLE, Stability.UNSTABLE):
        sides = _sides(point, *[stability == Stability.STABLE] * 2)
    elif multiplier is not None and multiplier.rational == 1 and right:
        sides = _sides(point, left > 0, right < 0)
    elif stability == Stability.MARGINAL and multiplicity == 1:
        sides = _sides_at_flip(point, curve)
    return FixedPoint(point, multiplicity, multiplier, stability, sides, None)


def _stability(crossing: Crossing, curve: Curve | None) -> Stability:
    multiplier = crossing.multiplier
    if multiplier is None:
        # Only a point at which the slope is infinite has its sides and no multiplier.
        return Stability.UNSTABLE if crossing.left < 0 < crossing.right else Stability.UNDECIDED
    if multiplier.rational in (1, -1):
        return Stability.MARGINAL
    # At a simple root, f - x rises exactly when f' > 1.
    if crossing.right > 0:
        return Stability.UNSTABLE
    try:
        is_above = (curve is not None and curve.direction == 1) or multiplier.compare(-1)
    except Undecided:
        return Stability.UNDECIDED
    return (Stability.MARGINAL, Stability.STABLE, Stability.UNSTABLE)[is_above]


def _sides_at_flip(point: Real, curve: Curve | None) -> tuple[str, ...] | None:
    """Where f' = -1 an orbit changes sides, and the second iterate decides for both."""
    exact = curve.exact if curve is not None and curve.fits(_FLIPPED) else None
    if exact is None:
        return None
    excess = exact.after(exact).excess
    attracts = not excess.is_zero() and order_at(excess, point)[1] < 0
    return _sides(point, attracts, attracts)


def _monotone_basin(points: Sequence[FixedPoint], index: int) -> Basin | None:
    """An orbit of a rising map moves one way, up to the next fixed point."""
    point = points[index]
    if point.attracts_from is None:
        return None
    low = high = (point.value, True)
    if "left" in point.attracts_from:
        low = (points[index - 1].value, False) if index else (_ZERO, True)
    if "right" in point.attracts_from:
        high = (points[index + 1].value, False) if index + 1 < len(points) else (_ONE, True)
    return Basin(low[0], high[0], low[1], high[1])


def _immediate_basin(
    curve: Curve | None, point: FixedPoint, barriers: Callable[[Quotient], list[tuple[Real, Real]]]
) -> Basin | None:
    """The map takes the ends of an attracting point's immediate basin to ends. So each is a fixed
    point, goes to another fixed point or has period 2, and no such point is inside the basin."""
    value = point.value
    if point.attracts_from == ():
        return Basin(value, value, whole=curve is not None and curve.direction is not None)
    if curve is None or point.attracts_from != _sides(value, True, True):
        return None
    curve = curve.exact if curve.fits(_CONTRACTED) else None
    if curve is not None and _is_contraction(curve):
        return Basin(_ZERO, _ONE)
    if curve is None or not curve.fits(ITERATED):
        return None
    ends = [start for start, fate in barriers(curve) if fate != value]
    low = max((end for end in ends if end < value), default=None)
    high = min((end for end in ends if end > value), default=None)
    whole = curve.direction is not None or all(
        end is None or end.rational in (0, 1) for end in (low, high)
    )
    span = _ZERO if low is None else low, _ONE if high is None else high
    return Basin(*span, low is None, high is None, whole)


def _is_contraction(curve: Quotient) -> bool:
    rise, run = curve.slope
    return abs(rise(0)) < run(0) and not any(real_roots(run + s * rise, 0, 1) for s in (1, -1))


def _barriers(curve: Quotient) -> list[tuple[Real, Real]]:
    """Each point of period 1 or 2 with itself, and each that goes to a fixed point with that."""
    twice = curve.after(curve)
    found = [(root, root) for root, _ in real_roots(twice.excess, 0, 1)]
    lands = twice.top * curve.bottom - curve.top * twice.bottom
    if not lands.is_zero():
        fixed = [crossing.value for crossing in curve.crossings().points]
        found += [(root, _image_among(curve, root, fixed)) for root, _ in real_roots(lands, 0, 1)]
    return found


def _image_among(curve: Curve, start: Real, candidates: list[Real]) -> Real:
    return single_out(candidates, lambda bits: curve.jet(start, bits)[:2])


def _of_jump(jump: Jump) -> list[FixedPoint]:
    """The fixed points of a map that is linear on each side of a jump."""
    at = Real.of(jump.at)
    pieces = [
        (jump.left, _ZERO, at, True, False),
        (jump.value, at, at, True, True),
        (jump.right, at, _ONE, False, True),
    ]
    points = []
    for share in sorted({v for v, *_ in pieces if v is not None and jump.known_value(v) == v}):
        reach = [
            v is not None and _settles(jump, k - 1) == share for k, (v, *_) in enumerate(pieces)
        ]
        own = 1 + jump.side(share)
        first = next(i for i in range(own + 1) if all(reach[i : own + 1]))
        last = next(i for i in range(2, own - 1, -1) if all(reach[own : i + 1]))
        whole = sum(reach) == last - first + 1 and (jump.rises or not jump.kept)
        basin = Basin(pieces[first][1], pieces[last][2], pieces[first][3], pieces[last][4], whole)
        point = Real(share)
        if own == 1:
            # There is no slope at a jump. Its neighbours are thrown a fixed distance away.
            sides = _sides(point, jump.left == share, jump.right == share)
            points.append(FixedPoint(point, None, None, Stability.UNSTABLE, sides, basin))
        else:
            sides = _sides(point, True, True)
            points.append(FixedPoint(point, 1, Real(jump.kept), Stability.STABLE, sides, basin))
    return points


def _settles(jump: Jump, side: int) -> Fraction | None:
    """The level to which all the orbits from one side of the jump are shown to tend."""
    for _ in range(4):
        level = jump.level(side)
        own = jump.side(level)
        # Where speakers remain, an orbit only comes ever closer to its level.
        if own == side or (jump.kept and not own):
            return level
        if jump.kept and not jump.rises:
            return None
        side = own
    return None
