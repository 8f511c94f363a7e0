"""Chooses the values of a parameter at which a bifurcation diagram finds the fixed points."""

from __future__ import annotations

from bisect import bisect
from itertools import pairwise
from typing import Any

import numpy as np

import numeric
from analytic.models.description import Description
from analytic.plot.data.portraits import Sketch, certified_portrait, float_sketches, sketch_of
from analytic.plot.data.ranges import Axis
from analytic.results.bifurcations import Bifurcations

#: The first steps across the range, and those for a search among many grammars.
STEPS, _SIMPLEX_STEPS = 300, 25
#: A step is cut in four until no fixed point moves further than this, or it counts as a jump.
GAP = 0.004
_ROUNDS, _MAX_COLUMNS = 8, 20_000
#: How near floats go to a threshold or an end, as a part of the range.
_MARGIN = 1e-7
#: The most doubtful portraits that are certified, at a small K and at a large one.
_REPAIRS, _DEAR_REPAIRS, _LARGE_K = 400, 20, 2_000


class Survey:
    """The fixed points at values that crowd wherever the picture changes fast."""

    def __init__(self, model: Description, axis: Axis, found: Bifurcations | None) -> None:
        self.model, self.axis = model, axis
        self.grid = axis.values(STEPS if len(model.grammars) == 2 else _SIMPLEX_STEPS)
        self.sketches: dict[Any, Sketch] = {}
        self._marks = sorted({float(event) for event in found or ()})
        self._phases = [
            (float(p.interval.low), float(p.interval.high), sketch_of(p.portrait))
            for p in (found.phases if found is not None and found.complete else ())
        ]
        K = axis.high if axis.name == "K" else getattr(model, "K", None) or 1
        self._repairs = _DEAR_REPAIRS if _LARGE_K < K < np.inf else _REPAIRS

    def columns(self) -> list[tuple[float, Sketch]]:
        if len(self.model.grammars) > 2 and self.axis.name == "K":
            # The largest is the likeliest to be refused, and the searches before it are long.
            numeric.step(self.model, "uniform", K=self.grid[-1])
        self._add(self.grid.tolist())
        if not self.axis.listed and len(self.model.grammars) == 2:
            self._refine()
        return [(float(value), self.sketches[value]) for value in sorted(self.sketches)]

    def _refine(self) -> None:
        low, high, margin = float(self.axis.low), float(self.axis.high), _MARGIN * self.axis.width
        beside = [mark + side * margin for mark in self._marks for side in (-1, 1)]
        self._add([v for v in (low + margin, high - margin, *beside) if low < v < high])
        tried: set[tuple[float, float]] = set()
        for _ in range(_ROUNDS):
            coarse = [
                (left, right)
                for left, right in pairwise(sorted(self.sketches))
                if right - left > 3 * margin
                and (left, right) not in tried
                and _differ(self.sketches[left], self.sketches[right])
            ]
            if not coarse or len(self.sketches) + 3 * len(coarse) > _MAX_COLUMNS:
                return
            tried.update(coarse)
            self._add([a + (b - a) * quarter / 4 for a, b in coarse for quarter in (1, 2, 3)])

    def _add(self, values: list[Any]) -> None:
        array = np.array(values, object if self.axis.listed else float)
        floats = float_sketches(self.model, **{self.axis.name: array})
        for value, sketch in zip(values, floats, strict=True):
            if (checked := self._checked(value, sketch)) is not None:
                self.sketches[value] = checked

    def _checked(self, value: Any, sketch: Sketch) -> Sketch | None:
        """What floats found, put right where more is known. None leaves the value out."""
        if sketch.kind == "invalid" or len(self.model.grammars) > 2:
            return sketch
        place = bisect(self._marks, value)
        near = self._marks[max(place - 1, 0) : place + 1]
        distance = min((abs(mark - value) for mark in near), default=np.inf)
        if not self.axis.listed and distance < _MARGIN * self.axis.width / 2:
            return None
        known = next((s for low, high, s in self._phases if low <= value <= high), None)
        if known is None and not sketch.is_doubtful:
            return sketch
        if known is not None and (sketch.kind, len(sketch.shares)) == (
            known.kind,
            len(known.shares),
        ):
            return known._replace(shares=sketch.shares)
        if self._repairs:
            self._repairs -= 1
            portrait = certified_portrait(self.model.subs(**{self.axis.name: value}))
            if portrait is not None:
                return sketch_of(portrait)
        if not self.axis.listed and distance < self.axis.width / STEPS / 10:
            return None
        return sketch if known is None else sketch._replace(kind="unresolved")


def _differ(left: Sketch, right: Sketch) -> bool:
    if left.is_doubtful and right.is_doubtful:
        return False
    return left.signature != right.signature or any(
        abs(x - y) > GAP for x, y in zip(left.shares, right.shares, strict=True)
    )
