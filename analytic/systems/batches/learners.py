"""Bounds on the map of a learner of many grammars, for the communities that have it."""

from collections.abc import Iterator, Sequence
from typing import Any

from flint import fmpq_mat

from analytic.algebra.float_intervals import Intervals
from analytic.algebra.taylor_forms import TaylorForms
from analytic.systems.batches.maps import MapBounds
from analytic.systems.simplex.bounds import effort_of, places_of, polynomials_of
from analytic.systems.simplex.maps import SimplexMap


class LearnerBounds(MapBounds):
    """F is bounded on the signal of the shares. It needs `can_expand(rule, rule.size)`."""

    def __init__(self, rule: SimplexMap) -> None:
        self.simplices, size = rule.simplices, rule.size - 1
        picks = fmpq_mat([[int(g == h) for h in range(size)] for g in range(rule.size)])
        self._rule, self._map = rule, polynomials_of(rule, picks)
        self.cost, self._batch = effort_of(rule, size)
        *others, last = places_of(rule).tolist()
        self._last = Intervals.of(last)
        self._edges = Intervals.of(
            [[a - b for a, b in zip(own, last, strict=True)] for own in others]
        )

    def symmetries(self) -> Sequence[Any]:
        return self._rule.symmetries()

    def _forms(self, boxes: Intervals) -> Iterator[TaylorForms]:
        heard = boxes @ self._edges + self._last
        for start in range(0, max(len(boxes), 1), self._batch):
            yield self._map.on(heard[start : start + self._batch])

    def image(self, boxes: Intervals) -> Intervals:
        return Intervals.joined([forms.values() for forms in self._forms(boxes)])

    def jacobian(self, boxes: Intervals) -> Intervals:
        return Intervals.joined([self._edges @ forms.slopes() for forms in self._forms(boxes)])
