"""The search for the fixed points of two-grammar maps, at many parameter points at once.

f - x is sampled along t = log(x/(1 - x)), and sampled more finely wherever it changes sign, sinks
into its own noise, or dips towards zero. A dip is how a close pair of roots shows.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numeric.curves.curve import Curve, Pair
from numeric.curves.tally import Jump
from numeric.iteration import blocks
from numeric.protocols import Floats, Ints, Mask

#: The values of t that are sampled next to x = 1, and their negatives next to x = 0.
_TOWARDS_AN_END = 10, 12, 14, 17, 20, 24, 28, 33, 40, 50, 65, 85, 110, 150, 200, 280, 380, 500, 690
#: Widths in t below which cells are not split: beside a crossing, across one, and at a dip.
_BESIDE, _ACROSS, _DIP = 1e-5, 1e-9, 1e-12
#: A root is resolved if it is placed more closely than this.
RESOLVED = 1e-6


class Roots(NamedTuple):
    """Roots in order of their points, and ascending within each."""

    at: Ints
    x: Floats
    y: Floats
    #: The nearest t on each side at which the sign of f - x is known, and those signs. The sign
    #: is 0 at an end that is fixed.
    low: Floats
    high: Floats
    left: Floats
    right: Floats

    @property
    def width(self) -> Floats:
        (left, rest), (right, less) = shares_at(self.low), shares_at(self.high)
        return np.where(self.low < 0, right - left, rest - less)

    @property
    def is_flat(self) -> Mask:
        """Where f cannot be told from x anywhere."""
        return np.isinf(self.low) & np.isinf(self.high)

    @property
    def is_resolved(self) -> Mask:
        """Where there is surely a root, and its place is known."""
        return np.asarray((self.left != self.right) & (self.width < RESOLVED))

    def take(self, rows: Any) -> Roots:
        return Roots(*(column[rows] for column in self))


def shares_at(t: Floats) -> Pair:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-t)), 1 / (1 + np.exp(t))


def log_odds(x: Floats, y: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(x) - np.log(y))


def find_roots(curve: Curve, points: Ints) -> Roots:
    """`points` are ascending, and there is at least one."""
    if isinstance(curve, Jump):
        return _of_jump(curve, points)
    half = 32 + 8 * curve.turns
    inner = -2 * np.log(np.tan(np.arange(half - 1, 0, -1) * np.pi / (4 * half)))
    outward = np.array([*inner, *(t for t in _TOWARDS_AN_END if t > inner[-1]), np.inf])
    nodes = np.concatenate([-outward[::-1], [0], outward])
    found = [_scan(curve, points[rows], nodes) for rows in blocks(len(points), 2 * len(nodes))]
    return _completed(curve, points, _joined(found))


def _joined(parts: Sequence[Roots]) -> Roots:
    return Roots(*map(np.concatenate, zip(*parts, strict=True)))


def _completed(curve: Curve, points: Ints, roots: Roots) -> Roots:
    """A typed map can cross the diagonal between any two samples. Where it might have more roots
    than were found, they are found exactly."""
    counts = np.bincount(np.searchsorted(points, roots.at), minlength=len(points))
    short, exact = curve.most_roots(points) > counts, {}
    for point, count in zip(points[short].tolist(), counts[short].tolist(), strict=True):
        if curve.referee and len(crossings := curve.referee.crossings(point)) > count:
            exact[point] = _of_crossings(point, *np.array(crossings).T)
    if not exact:
        return roots
    roots = _joined([roots.take(~np.isin(roots.at, list(exact))), *exact.values()])
    return roots.take(np.argsort(roots.at, kind="stable"))


def _of_crossings(point: int, t: Floats, left: Floats, right: Floats) -> Roots:
    """Roots that floats cannot tell apart become one that is not resolved."""
    near = t.clip(-700, 700)
    crowded = np.diff(near) < 4 * _DIP
    right = np.where(np.append(crowded, False), left, right)
    low, high = (np.where(t == side * np.inf, t, near + side * _DIP) for side in (-1, 1))
    roots = Roots(np.full(len(t), point), *shares_at(t), low, high, left, right)
    return roots.take(~np.insert(crowded, 0, False))


def _scan(curve: Curve, points: Ints, nodes: Floats) -> Roots:
    at, t = np.repeat(points, len(nodes)), np.tile(nodes, len(points))
    drift, signal = _sample(curve, at, t)
    signal[t == -np.inf] = np.where(curve.leaks(points, 0), np.inf, 0)
    signal[t == np.inf] = np.where(curve.leaks(points, 1), -np.inf, 0)
    for _ in range(40):
        cells = np.flatnonzero(_needs_splitting(t, drift, signal))
        if not len(cells):
            break
        fresh = (t[cells, None] + np.outer(t[cells + 1] - t[cells], [0.25, 0.5, 0.75])).ravel()
        places = np.repeat(cells + 1, 3)
        new = (at[places], fresh, *_sample(curve, at[places], fresh))
        at, t, drift, signal = (
            np.insert(old, places, more)
            for old, more in zip((at, t, drift, signal), new, strict=True)
        )
    return _read_off(at, t, drift, _signs(signal))


def _sample(curve: Curve, at: Ints, t: Floats) -> Pair:
    """f - x, and the same in units of its noise."""
    drift, noise = curve.drift(at, *shares_at(t))
    return drift, drift / noise


def _signs(signal: Floats) -> Floats:
    """0 in the noise. A run that barely clears it is noise too, or its edge would flicker."""
    sign = np.sign(signal) * (np.abs(signal) > 1)
    starts = np.flatnonzero(np.diff(sign, prepend=2))
    clear = np.maximum.reduceat(np.abs(signal), starts) > 2
    return np.asarray(sign * np.repeat(clear, np.diff(starts, append=len(sign))))


def _needs_splitting(t: Floats, drift: Floats, signal: Floats) -> Mask:
    """For the cell after each node. The infinite ends keep one point's cells from the next's."""
    sign = _signs(signal)
    with np.errstate(all="ignore"):
        width = np.nan_to_num(np.diff(t), posinf=0, neginf=0)
        sizes = np.abs(drift), np.abs(drift) * np.cosh(t)
        dips = np.zeros(len(t), bool)
        for size in sizes:
            before, own, after = size[:-2], size[1:-1], size[2:]
            dips[1:-1] |= (own < before) & (own <= after) & (np.fmax(before, after) > 1.125 * own)
    level = (sign[:-1] == sign[1:]) & (width > 0)
    dips[1:-1] &= level[:-1] & level[1:] & (sign[1:-1] != 0)
    is_clear = np.abs(signal) > 4
    crosses = (sign[:-1] != sign[1:]) & (width > 0) & (is_clear[:-1] | is_clear[1:])
    beside = np.convolve(crosses, [1, 0, 1], "same") > 0
    # The edge of a stretch of noise is worth no more than a part of that stretch's own length.
    known = (sign != 0) | np.isinf(t)
    index = np.flatnonzero(known)
    first, last = t[index[:-1] + 1], t[index[1:] - 1]
    with np.errstate(invalid="ignore"):
        stretch = np.where(np.diff(index) > 1, np.minimum(last - first, 1), 0)
    worthwhile = width > stretch[np.cumsum(known)[:-1] - 1] / 8
    return np.asarray(
        crosses & (width > _ACROSS) & worthwhile
        | beside & level & (sign[1:] != 0) & (width > _BESIDE)
        | (dips[:-1] | dips[1:]) & (width > _DIP)
    )


def _read_off(at: Ints, t: Floats, drift: Floats, sign: Floats) -> Roots:
    known = np.flatnonzero((sign != 0) | np.isinf(t))
    i, j = known[:-1], known[1:]
    same, at_end = sign[i] == sign[j], np.isinf(t[i]) | np.isinf(t[j])
    with np.errstate(all="ignore"):
        deep = (t[j] < -400) | (t[i] > 400)
        # Right next to an end, a value may only have underflowed, or the map may jump.
        jumps = (j == i + 1) & (np.fmin(np.abs(drift[i]), np.abs(drift[j])) > 1e-200) & at_end
        jumps &= sign[i] * sign[j] < 0
        keep = (t[i] < t[j]) & np.where(same, (j > i + 1) & ~deep, ~jumps)
        i, j, same = i[keep], j[keep], same[keep]
        place = t[i] + (t[j] - t[i]) * np.where(same, 0.5, drift[i] / (drift[i] - drift[j]))
    place = np.where((j == i + 2) & (drift[i + 1] == 0), t[i + 1], place)
    place = np.where(np.isinf(t[i]), t[i], np.where(np.isinf(t[j]), t[j], place))
    x, y = shares_at(place)
    # An end that is not fixed has its root next to it, at about the end's own image.
    x, y = np.where(x == 0, np.abs(drift[i]), x), np.where(y == 0, np.abs(drift[j]), y)
    return Roots(at[i], x, y, t[i], t[j], sign[i], sign[j])


def _of_jump(curve: Jump, points: Ints) -> Roots:
    """A fixed point is one of the map's few values."""
    levels = curve.levels[points]
    levels = np.take_along_axis(levels, np.argsort(levels[:, :, :1], axis=1), axis=1)
    at, (x, y) = np.repeat(points, levels.shape[1]), levels.reshape(-1, 2).T
    is_new = (np.diff(levels[:, :, 0], axis=1, prepend=-1) > 0).ravel()
    t, ones = log_odds(x, y), np.ones(len(at))
    roots = Roots(at, x, y, t.clip(max=800), t.clip(min=-800), ones, -ones)
    return roots.take(is_new & (curve.values(at, x, y)[0] == x))


def classify(curve: Curve, roots: Roots) -> tuple[Floats, Any]:
    """The multipliers, and the stability as far as floats show it."""
    slope = curve.slope(roots.at, roots.x, roots.y)
    stability = np.where(np.abs(slope) < 1, "stable", "unstable").astype("U9")
    close = (np.abs(np.abs(slope) - 1) < 1e-6) | ~roots.is_resolved
    stability[close] = "undecided"
    # The multiplier cannot be told from 1, but f - x may still show a slope of its own.
    rows = np.flatnonzero(close & roots.is_resolved & (slope > 0))
    near = roots.take(rows)
    attracts = (near.left > 0) | (near.right < 0)
    linear = _is_linear(curve, near)
    stability[rows[linear]] = np.where(attracts[linear], "stable", "unstable")
    return slope, stability


def _is_linear(curve: Curve, roots: Roots) -> Mask:
    """Whether f - x doubles with the distance from the root."""
    t, steps = log_odds(roots.x, roots.y), np.array([[-2e-4], [-1e-4], [1e-4], [2e-4]])
    beside_end = np.where(t < 0, -1, 1) * (230 - np.log([[1], [2], [3], [4]]))
    where = np.where(np.isinf(t), beside_end, t + steps)
    drift, noise = (
        part.reshape(4, -1) for part in curve.drift(np.tile(roots.at, 4), *shares_at(where.ravel()))
    )
    with np.errstate(all="ignore"):
        ratio = np.where(
            np.isinf(t), drift[1] / drift[0], (drift[3] - drift[0]) / (drift[2] - drift[1])
        )
    return np.asarray((np.abs(ratio - 2) < 0.1) & (np.abs(drift) > 4 * noise).all(axis=0))
