"""Bounds on the map of a learner of many grammars, and on communities of such learners."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from flint import fmpq_mat

from analytic.algebra.float_intervals import Floats, Intervals
from analytic.algebra.krawczyk_batch import rough_inverses
from analytic.algebra.taylor_forms import TaylorForms, narrowed
from analytic.systems.batches.communities import CommunityBounds
from analytic.systems.batches.maps import MapBounds
from analytic.systems.simplex.bounds import effort_of, once_small, places_of, polynomials_of, roomy
from analytic.systems.simplex.maps import SimplexMap


class LearnerBounds(MapBounds):
    """F is bounded on the signal of the shares. It needs `can_expand(rule, rule.size)`."""

    def __init__(self, rule: SimplexMap) -> None:
        self._rule, self.simplices, size = rule, rule.simplices, rule.size - 1
        picks = fmpq_mat([[int(g == h) for h in range(size)] for g in range(rule.size)])
        self._map = polynomials_of(rule, picks)
        self.cost, self._batch = effort_of(rule, size)
        places = Intervals.of(places_of(rule).tolist())
        self._last, self._edges = places[-1], places[:-1] - places[-1]
        self._range = Intervals(places.low.min(0), places.high.max(0))

    def symmetries(self) -> Sequence[Any]:
        return self._rule.symmetries()

    def _signal(self, boxes: Intervals) -> Intervals:
        return boxes @ self._edges + self._last

    def _forms(self, heard: Intervals) -> Iterator[TaylorForms]:
        for start in range(0, max(len(heard), 1), self._batch):
            yield self._map.on(heard[start : start + self._batch])

    def image(self, boxes: Intervals) -> Intervals:
        return Intervals.joined([forms.values() for forms in self._forms(self._signal(boxes))])

    def jacobian(self, boxes: Intervals) -> Intervals:
        each = self._forms(self._signal(boxes))
        return Intervals.joined([self._edges @ forms.slopes() for forms in each])

    def linear(self, boxes: Intervals) -> Intervals:
        """For each box, a matrix M for which g(z) lies in (z, 1)·M at each of its states."""
        parts = []
        for forms in self._forms(self._signal(boxes).meet(self._range)):
            rest, rows = forms.linear()
            slopes = rows.swapaxes(1, 2)
            constant = rest[:, None] + (self._last - forms.centre)[:, None] @ slopes
            parts.append(Intervals.joined([self._edges @ slopes, constant], 1))
        return Intervals.joined(parts)


class LinkedBounds(CommunityBounds):
    """Communities that all have `LearnerBounds`, and no fitness."""

    def contract(self, boxes: Intervals) -> Intervals:
        """The linear parts of all the communities are solved together."""
        boxes = super().contract(boxes)
        count, size = self._shape
        own = Intervals(*(np.empty((len(boxes), count, size + 1, size)) for _ in range(2)))
        for learner, places, heard in self._heard(boxes):
            assert isinstance(learner, LearnerBounds)
            shape = len(boxes), len(places), size + 1, size
            own[:, places] = learner.linear(heard).reshaped(*shape)
        # The axes are the box, the community that is heard, the one that learns, and their shares.
        blocks = own[:, None, :, :-1] * self._contact.arranged(np.transpose)[:, :, None, None]
        whole = blocks.arranged(lambda ends: ends.swapaxes(2, 3))
        slopes = whole.reshaped(len(boxes), count * size, count * size) - np.eye(count * size)
        inverse = rough_inverses(slopes.middle)
        targets = -(own[:, :, -1].reshaped(len(boxes), 1, count * size) @ inverse)[:, 0]
        rows = (slopes @ inverse).arranged(lambda ends: ends.swapaxes(1, 2))
        after = narrowed(boxes, rows, targets)
        is_left = ~after.is_empty()
        return roomy(after[is_left], self.first).meet(boxes[is_left])

    def newton(self, boxes: Intervals) -> tuple[Intervals, Floats]:
        return once_small(super().newton, boxes, self.first)
