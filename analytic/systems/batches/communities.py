"""Bounds on a population's map, composed from bounds on its learners and on who teaches."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals
from analytic.systems.batches.maps import MapBounds
from analytic.systems.simplex.symmetry import Relation, Structure


class CommunityBounds(MapBounds):
    """Equal `learners` are one object. `teaching` is None where all grammars are equally fit."""

    def __init__(
        self,
        learners: Sequence[MapBounds],
        contact: Sequence[Sequence[Fraction]],
        teaching: MapBounds | None,
        turnover: Fraction,
    ) -> None:
        self.simplices = learners[0].simplices * len(learners)
        self.cost = sum(learner.cost for learner in learners) + (teaching.cost if teaching else 0)
        self.slabs = 64 if self.simplices[0] == 2 else 0
        self.few = 128 if self.cost < 20 else 1
        self._shape = len(learners), len(learners[0].places)
        self._exact, self._contact = contact, Intervals.of(contact)
        self._teaching, self._turnover = teaching, turnover
        self._kinds: dict[MapBounds, list[int]] = {}
        for place, learner in enumerate(learners):
            self._kinds.setdefault(learner, []).append(place)

    def _each(self, boxes: Intervals) -> Intervals:
        """A row for each community of each box."""
        return boxes.reshaped(-1, self._shape[1])

    def _heard(self, boxes: Intervals) -> Iterator[tuple[MapBounds, list[int], Intervals]]:
        """Each kind of learner, its communities, and what they hear."""
        taught = self._teaching.image(self._each(boxes)) if self._teaching else boxes
        count, size = self._shape
        columns = taught.reshaped(-1, count, size).arranged(lambda ends: ends.swapaxes(1, 2))
        mixed = columns.reshaped(-1, count) @ self._contact.arranged(np.transpose)
        heard = mixed.reshaped(-1, size, count).arranged(lambda ends: ends.swapaxes(1, 2))
        for learner, places in self._kinds.items():
            yield learner, places, self._each(heard[:, places])

    def sharpen(self, boxes: Intervals, sizes: Floats) -> None:
        if self._teaching:
            self._teaching.sharpen(self._each(boxes), sizes.repeat(self._shape[0]))
        for learner, places, heard in self._heard(boxes):
            learner.sharpen(heard, sizes.repeat(len(places)))

    def image(self, boxes: Intervals) -> Intervals:
        after = _blank(len(boxes), *self._shape)
        for learner, places, heard in self._heard(boxes):
            after[:, places] = learner.image(heard).reshaped(-1, len(places), self._shape[1])
        return self._renewed(boxes, after.reshaped(*boxes.low.shape))

    def jacobian(self, boxes: Intervals) -> Intervals:
        count, size = self._shape
        # The axes are the box, the community that is heard, the one that learns, and their shares.
        blocks = _blank(len(boxes), 1, count, size, size)
        for learner, places, heard in self._heard(boxes):
            blocks[:, 0, places] = learner.jacobian(heard).reshaped(-1, len(places), size, size)
        if self._teaching:
            taught = self._teaching.jacobian(self._each(boxes)).reshaped(-1, count, 1, size, size)
            blocks = taught @ blocks if size > 1 else taught * blocks
        blocks = blocks * self._contact.arranged(np.transpose)[:, :, None, None]
        whole = blocks.arranged(lambda ends: ends.swapaxes(2, 3)).reshaped(-1, *[count * size] * 2)
        return self._renewed(Intervals.of(np.eye(count * size)), whole)

    def _renewed(self, old: Intervals, new: Intervals) -> Intervals:
        return new if self._turnover == 1 else old * (1 - self._turnover) + new * self._turnover

    def symmetries(self) -> Sequence[Any]:
        """The renamings of communities that keep every learner and every chance of contact, and
        the renamings of grammars that every learner and the fitness allow."""
        count, size = self._shape[0], self.simplices[0]
        kind = {j: n for n, places in enumerate(self._kinds.values()) for j in places}
        facts = {
            (j, k): (kind[j], chance, j == k)
            for j, row in enumerate(self._exact)
            for k, chance in enumerate(row)
            if chance or j == k
        }
        labels = {fact: n for n, fact in enumerate(dict.fromkeys(facts.values()))}
        links = Relation(np.array([labels[f] for f in facts.values()]), np.array(list(facts)).T)
        orders = Structure(count, count, (), [links], 0).symmetries()
        parts = [*self._kinds, *([self._teaching] if self._teaching else ())]
        shared = set.intersection(*({tuple(own) for own in part.symmetries()} for part in parts))
        pairs = [(order, np.arange(size)) for order in orders]
        pairs += [(np.arange(count), np.array(own)) for own in sorted(shared)]
        return [(order[:, None] * size + own).ravel() for order, own in pairs]


def _blank(*shape: int) -> Intervals:
    return Intervals(np.empty(shape), np.empty(shape))
