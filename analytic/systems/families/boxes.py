"""Bounds on a map of two grammars and its derivatives in x, while parameters run over a box.

A batch has a row for each box. The bounds hold at every point of a box that is a model, provided
that all the points inside it are.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from operator import add

import numpy as np

from analytic.algebra.float_intervals import Intervals
from analytic.forms.community import CommunityForm
from analytic.forms.reading import community_of, form_of
from analytic.models.description import Description
from analytic.models.expression import Expr, Symbol
from analytic.models.population import Population
from analytic.systems.families.choosing import family_bounds
from analytic.systems.families.enclosures import FAR, UNIT, Values, Varied, constant, taught_share
from analytic.systems.families.family import derivative
from analytic.systems.families.responses import Sliding

#: The bounds are asked with values of our own, so no single varied parameter is ever read.
_UNREAD = Varied("", Fraction(0), Fraction(1))


class InBox(Values):
    """Named quantities, each with a column of `positions`. No derivative in them can be had."""

    def __init__(self, names: Sequence[str], boxes: Intervals) -> None:
        self.names, self.positions, self.t = names, boxes, boxes[:, 0]
        self.ranges = {name: boxes[:, k] for k, name in enumerate(names)}

    @cached_property
    def centre(self) -> Values:
        return InBox(self.names, Intervals.of(self.positions.middle))

    def row(self, row: int) -> Values:
        return InBox(self.names, self.positions[row : row + 1])

    def of(self, entry: Expr, x: Intervals | None = None) -> Intervals:
        known = self.ranges if x is None else {**self.ranges, "x": x}
        value: Intervals = entry.evaluate(known, constant)
        return value.arranged(lambda ends: np.broadcast_to(ends, self.t.low.shape))

    def tight(self, entry: Expr, x: Intervals | None = None) -> Intervals:
        """As `of`, with the mean value theorem for terms that cancel."""
        centre = self.centre
        assert isinstance(centre, InBox)
        moves = (
            self.of(derivative(entry, name), x) * (self.ranges[name] - centre.ranges[name])
            for name in sorted(entry.names - {"x"})
        )
        return self.of(entry, x).meet(reduce(add, moves, centre.of(entry, x)))

    def formula(self, entry: Expr, x: Intervals) -> Intervals:
        return self.tight(entry, x)

    def logarithm(self, entry: Expr) -> tuple[Intervals, Intervals]:
        top, bottom = (self._log_size(part) for part in entry.ratio())
        return top - bottom, self.t * np.nan

    def _log_size(self, entry: Expr) -> Intervals:
        """-`FAR` stands for the logarithm of 0."""
        value = self.of(entry)
        least = np.maximum(value.low, -value.high)
        logs = Intervals(np.where(least > 0, least, value.magnitude), value.magnitude).log()
        return Intervals(np.where(least > 0, logs.low, -FAR), logs.high)


#: From shares, boxes and an order from 1 to 3, to f and its derivatives in x up to that order.
Derivatives = Callable[[Intervals, InBox, int], list[Intervals]]


def derivatives_of(model: Description) -> Derivatives | None:
    """The bounds on a map of one variable, if its form has them."""
    community = community_of(model)
    form = community.learner if community else form_of(model)
    if form.typed is None and not isinstance(getattr(form, "K", None), int):
        return None
    # A posterior that is written as a table divides by zero at data that cannot occur.
    if (tally := form.tally) and tally.beliefs and not tally.rule.is_monotone:
        return None
    found = family_bounds(
        model, _UNREAD, Sliding(tally) if tally and tally.rule.jumps_with else None
    )
    return found.derivatives if found else None


class Communities:
    """Communities of two grammars. A state has the share of grammar 1 in each, and is fixed exactly
    if the learners give it back, whatever the turnover."""

    def __init__(self, model: Population, learners: Sequence[Derivatives]) -> None:
        self._form = CommunityForm(model, model.values, form_of(model.learners[0]))
        self._learners = learners

    @classmethod
    def of(cls, model: Population) -> "Communities | None":
        if len(model.grammars) != 2:
            return None
        found = [own for each in model.learners if (own := derivatives_of(each))]
        return cls(model, found) if len(found) == len(model.learners) else None

    def learned(self, states: Intervals, values: InBox) -> tuple[Intervals, Intervals]:
        """What the learners give, and its derivatives by box, share and community that learns."""
        form, count = self._form, len(self._learners)
        taught = [taught_share(form, states[:, k], values) for k in range(count)]
        rises = [values.tight(form.heard_slope(Symbol("x")), states[:, k]) for k in range(count)]
        images, slopes = [], Intervals(*np.zeros((2, len(states), count, count)))
        for j, (learner, row) in enumerate(zip(self._learners, form.contact, strict=True)):
            chances = [(k, values.of(chance)) for k, chance in row]
            # The chances sum to 1, and what is heard rises with every share.
            low, high = (
                reduce(add, (c * (own[k] - own[j]) for k, c in chances if k != j), own[j])
                for own in ([Intervals.of(t.ends[side]) for t in taught] for side in (0, 1))
            )
            image, slope = learner(low.hull(high).meet(UNIT), values, 1)
            images.append(image.meet(UNIT))
            for k, chance in chances:
                slopes[:, k, j] = slopes[:, k, j] + slope * chance * rises[k]
        return Intervals.stacked(images), slopes

    def jacobians(self, slopes: Intervals, values: InBox) -> Intervals:
        """Those of the whole map, from the derivatives of what is learned."""
        unit = np.eye(len(self._learners))
        return (slopes - unit) * values.of(self._form.turnover)[:, None, None] + unit
