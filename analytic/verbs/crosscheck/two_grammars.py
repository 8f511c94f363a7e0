"""The two backends side by side, for two grammars."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import numeric
from analytic.algebra.balls import decimal
from analytic.models.description import Description
from analytic.models.polynomials import rationalised
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.proofs.fixed_points.records import FixedPoint, Portrait
from analytic.results.crosscheck import POINT, SMALLEST, Comparison
from analytic.systems.line.curve import Curve
from analytic.systems.line.curves import curve_of
from analytic.systems.line.interval import Jump
from numeric.line.roots import RESOLVED
from numeric.protocols import Floats, Status
from numeric.reading import meant

_SHARES = (
    0,
    1e-100,
    1e-12,
    1e-3,
    *(k / 10 for k in range(1, 10)),
    0.123456789012345,
    0.999,
    0.999999999,
    1,
)
#: In units of 1/sqrt(K) from where f is steepest: from its middle far into both tails.
_OFFSETS = (-15, -5, -1, -0.25, 0, 0.25, 1, 5, 15)


def side_by_side(model: Description) -> tuple[Any, Floats, Iterator[Comparison]]:
    """States for agents to learn from, the map at those, and the comparisons, made on demand."""
    curve, tolerance, steep = _curve(model), _tolerance(model), _steep_shares(model)

    def comparisons() -> Iterator[Comparison]:
        exact = portrait_of(model, 20)
        shares = sorted({*_SHARES, *steep, *_landmarks(exact)})
        yield from _compare_map(model, curve, shares, tolerance)
        yield from _compare_points(model.variable, exact, numeric.fixed_points(model), tolerance)

    states = sorted({0, 0.25, 0.5, 0.75, 1, *steep[3:6]})
    return states, np.array([_enclosed(curve, share)[0] for share in states], float), comparisons()


def _curve(model: Description) -> Curve | Jump:
    if model.is_rational:
        return curve_of(model)
    values = {n: rationalised(v) for n, v in model.values.items() if n in model.parameters}
    return curve_of(model.subs(**values))


def _size(model: Description) -> int:
    K = getattr(model, "K", 1)
    return K if isinstance(K, int) else 1


def _tolerance(model: Description) -> float:
    """The relative error that the float backend promises."""
    return 1e-11 if _size(model) <= 10**4 else 1e-9 if _size(model) <= 10**6 else 1e-7


def _steep_shares(model: Description) -> list[float]:
    """Shares around the one at which f is halfway between its ends."""
    low, high = 0.0, 1.0
    middle = numeric.step(model, [low, high]).mean()
    for _ in range(4):
        shares = np.linspace(low, high, 17)
        above = numeric.step(model, shares) > middle
        cell = int((above[1:] != above[0]).argmax())
        low, high = shares[cell : cell + 2].tolist()
    unit = min(0.03, _size(model) ** -0.5)
    return [min(max(round(low + unit * offset, 12), 0), 1) for offset in _OFFSETS]


def _landmarks(exact: Portrait) -> list[float]:
    jumps = [float(jump.at) for jump in exact.jumps]
    beside = [math.nextafter(jump, end) for jump in jumps for end in (0, 1)]
    return [*(float(point) for point in exact.points[:20]), *jumps, *beside]


def _enclosed(curve: Curve | Jump, share: float) -> tuple[Any, Any]:
    """f and f' at the number that `share` means. There is no f' on a jump."""
    x = meant(share)
    if isinstance(curve, Jump):
        return curve.known_value(x), None if x == curve.at else 0
    jet = curve.enclose(x, 64)
    return jet.value, jet.slope


def _compare_map(
    model: Description, curve: Curve | Jump, shares: list[float], tolerance: float
) -> Iterator[Comparison]:
    values, slopes = (verb(model, shares).tolist() for verb in (numeric.step, numeric.slope))
    for share, value, slope in zip(shares, values, slopes, strict=True):
        where, (f, df) = f"{model.variable} = {share:.15g}", _enclosed(curve, share)
        if float(f) >= SMALLEST or not 0 <= value < 2 * SMALLEST or not f > 0:
            error = abs(value - float(f)) / max(float(f), SMALLEST)
            yield Comparison("map", where, float(f), value, error, tolerance)
        else:
            yield Comparison("map", where, decimal(f, 3), None, 0, tolerance)
        if df is not None:
            error = abs(slope - float(df)) / max(abs(float(df)), 1)
            yield Comparison("slope", where, float(df), slope, error, 100 * tolerance)


def _compare_points(
    share: str, exact: Portrait, floats: numeric.FixedPoints, tolerance: float
) -> Iterator[Comparison]:
    """Each exact point must be found unless floats cannot see it, and none may be invented."""
    is_flat = floats.status == Status.UNRESOLVED and not len(floats)
    if exact.continuum or floats.continuum:
        ours, theirs = (
            "a continuum" if c else "no continuum" for c in (exact.continuum, floats.continuum)
        )
        yield Comparison(
            POINT, f"every {share}", ours, None if is_flat else theirs, float(ours != theirs), 0
        )
        return
    gaps = np.array([_gaps(point, floats) for point in exact]).reshape(len(exact), len(floats))
    explained = set()
    for index, point in enumerate(exact):
        where, scale = (
            f"{share} = {point.value.text(12)}",
            min(float(point), float(point.complement)),
        )
        # An error in f moves a fixed point by 1/|f' - 1| times as much.
        steepness = 1.0 if point.multiplier is None else abs(float(point.multiplier) - 1)
        allowed = min(10 * tolerance / min(max(steepness, 1e-20), 1), RESOLVED)
        is_faint = steepness < 1e-6 or point.multiplicity not in (1, None) or is_flat
        is_tiny = scale < 1e10 * SMALLEST and point.rational not in (0, 1)
        unseen = Comparison(POINT, where, point.value.text(17), None, 0, allowed)
        if not len(floats):
            yield unseen if is_faint or is_tiny else _missing(point, where)
            continue
        nearest = int(gaps[index].argmin())
        gap, width = float(gaps[index, nearest]), floats.widths[nearest]
        rivals = gaps[:, nearest] <= width + allowed * scale + SMALLEST
        error, found = gap / max(scale, SMALLEST), float(floats.values[nearest])
        if rivals[index]:
            explained.add(nearest)
        if rivals[index] and (
            rivals.sum() > 1 or is_tiny or (steepness < 1e-3 and error > allowed)
        ):
            yield unseen
        elif rivals[index]:
            yield Comparison(POINT, where, float(point), found, error, allowed)
            yield Comparison.of_stability(where, point.stability, floats.stability[nearest])
        else:
            yield unseen if is_faint or is_tiny else _missing(point, where)
    for index in sorted(set(range(len(floats))) - explained):
        found = float(floats.values[index])
        is_claimed = exact.complete and floats.stability[index] != "undecided"
        yield Comparison(
            POINT, f"{share} = {found:.12g}", "absent", found if is_claimed else None, math.inf, 0
        )


def _gaps(point: FixedPoint, floats: numeric.FixedPoints) -> Floats:
    if float(point) <= 0.5:
        return np.abs(floats.values - float(point))
    return np.abs(floats.complements - float(point.complement))


def _missing(point: FixedPoint, where: str) -> Comparison:
    return Comparison(POINT, where, float(point), "absent", math.inf, 0)
