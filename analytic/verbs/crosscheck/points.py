"""The fixed points of the two backends, side by side."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

import numeric
from analytic.proofs.fixed_points.records import FixedPoint, Stability
from analytic.results.crosscheck import Comparison
from analytic.results.fixed_points import FixedPoints
from numeric.line.roots import RESOLVED
from numeric.protocols import Floats, Status

#: Floats promise nothing about smaller values.
SMALLEST = 1e-300
POINT = "fixed point"


def compare_fixed_points(
    exact: FixedPoints, floats: numeric.FixedPoints, tolerance: float
) -> Iterator[Comparison]:
    """Each exact point must be found unless floats cannot see it, and none may be invented."""
    share = exact.model.variable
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
            yield _stability(point, where, str(floats.stability[nearest]))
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


def _stability(point: FixedPoint, where: str, found: str) -> Comparison:
    is_open = Stability.UNDECIDED in (found, point.stability)
    word = point.stability.value
    return Comparison("stability", where, word, None if is_open else found, float(word != found), 0)
