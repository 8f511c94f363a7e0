"""Bounds on the map of any learner that only counts or adds up what it hears, on a batch of boxes.

The learner's last choices are carried back through its utterances, one mean at a time. The order
of its teachers does not matter. So the derivative in a share is the number of teachers times the
same mean, with one teacher replaced by a difference between two grammars, and so on for higher
derivatives. The work grows with K², or faster, so `tallies.py` is preferred where it applies.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from analytic.algebra.float_intervals import Intervals, rounding
from analytic.errors import LangdynError
from analytic.forms.form import CountForm, Form, TallyForm
from analytic.forms.machine import counting
from analytic.models.count_vectors import data_sets
from analytic.models.expression import Expr, total
from analytic.models.polynomials import is_zero
from analytic.systems.families.box_values import Expressions, InBox, all_shares
from analytic.systems.families.enclosures import UNIT
from analytic.systems.families.responses import LogisticResponse, Sliding

#: The most arrows in all, and about how many numbers one array may hold.
_MAX_ARROWS, _BATCH = 400_000, 30_000


#: Gives the chances of the last choices, with a row for each box of parameters.
Choices = Callable[[InBox], Intervals]


def mixture(weights: Sequence[Intervals], terms: Sequence[Intervals]) -> Intervals:
    """The sum of the terms times weights that sum to 1. The last axis runs over the boxes.

    One term is taken out of all the others, so that the width of a weight meets only a difference.
    Where no weight is negative, the sum is extreme where all the terms are. Each end passes through
    four operations for each term, and `size` bounds it with every sign made positive."""
    base, axes = terms[len(terms) // 2], tuple(range(terms[0].low.ndim - 1))
    (low, high), size = base.ends, np.ones(1)
    for place, (weight, term) in enumerate(zip(weights, terms, strict=True)):
        middle, radius = weight.centred()
        size = size + 4 * (np.abs(middle) + radius)
        if place != len(terms) // 2:
            below, above = term.low - base.low, term.high - base.high
            low = low + (middle * below - radius * np.abs(below))
            high = high + (middle * above + radius * np.abs(above))
        if not (weight.low >= 0).all():
            spread = np.maximum(-weight.low, 0) * (term.high - term.low)
            low, high = low - spread, high + spread
    largest = np.max([np.maximum(own.high.max(axes), -own.low.min(axes)) for own in terms], 0)
    slack = size * (largest + 2.0**-400) * rounding(4 * len(terms) + 4)
    return Intervals(low - slack, high + slack)


class Summed:
    """`arrows[n][u][s]` is the state after an utterance of type u, from state s after n others.
    `ends` gives, state by state, the chance of each grammar but the last."""

    def __init__(
        self,
        form: TallyForm | CountForm,
        emissions: Sequence[Sequence[Expr]],
        arrows: Sequence[NDArray[np.intp]],
        ends: Choices,
    ) -> None:
        self._emissions, self._arrows, self._ends = Expressions(chain(*emissions)), arrows, ends
        self._teachers, self._size = form.teachers or len(arrows), len(emissions) - 1

    @classmethod
    def of(cls, form: Form) -> "Summed | None":
        """The bounds for a form with a whole K, if it is such a learner and is not too large."""
        try:
            if form.tally:
                return cls._of_tally(form.tally)
            return cls._of_counts(form.counts) if form.counts else None
        except LangdynError:  # Its choices jump with a parameter, or it has no whole K.
            return None

    @classmethod
    def _of_tally(cls, form: TallyForm) -> "Summed | None":
        K, steps, rule = form.model.finite_K(), sorted(set(form.steps)), form.rule
        if K * len(form.totals) * len(steps) > _MAX_ARROWS:
            return None
        laws = [
            [total(c for s, c in zip(form.steps, row, strict=True) if s == step) for step in steps]
            for row in form.emissions
        ]
        arrows = [np.add.outer(steps, np.arange(n * steps[-1] + 1)) for n in range(K)]
        sides, places = rule.prior_and_evidence, np.arange(len(form.totals))[None]
        is_defined = not any(is_zero(side) for pair in sides for side in pair)
        if is_defined and rule.jumps_with:
            return cls(form, laws, arrows, partial(Sliding(form).chances, places=places))
        if is_defined and rule.exponent is not None:
            response = LogisticResponse(form.totals, sides, Fraction(rule.exponent))
            return cls(form, laws, arrows, partial(response.chances, places=places))
        return cls(form, laws, arrows, Expressions(form.chances()))

    @classmethod
    def _of_counts(cls, form: CountForm) -> "Summed | None":
        K, types = form.model.finite_K(), len(form.emissions[0])
        if data_sets(K, types + 1) * types * len(form.emissions) > _MAX_ARROWS or form.moving_cut:
            return None
        arrows = [np.array(counting(types, n))[..., 1].T for n in range(K)]
        ends = Expressions(chain(*(line[:-1] for line in form.choices().values())))
        return cls(form, form.emissions, arrows, ends)

    def derivatives(self, states: Intervals, values: InBox, most: int) -> list[Intervals]:
        """The next shares but the last, and their derivatives up to the order `most`. A state has
        all shares but the last too. Each answer has a row for each box, which runs over the shares
        that are varied and then over those that follow."""
        ends, rows = np.unique(np.stack(values.positions.ends, 1), axis=0, return_inverse=True)
        distinct, size = InBox(values.names, Intervals(ends[:, 0], ends[:, 1])), self._size
        choices = _turned(self._ends(distinct).meet(UNIT)).reshaped(-1, size, len(ends))
        spoken = _turned(self._emissions(distinct).meet(UNIT)).reshaped(size + 1, -1, len(ends))
        shares = _turned(all_shares(states))
        shares = shares.meet(UNIT) if size == 1 else shares
        step = max(8, _BATCH // (len(choices) * size * (1 + most * size)))
        parts = [
            self._means(choices[..., rows[run]], spoken[..., rows[run]], shares[:, run], most)
            for run in (slice(start, start + step) for start in range(0, len(states), step))
        ]
        return [_turned(Intervals.joined(own, 1)) for own in zip(*parts, strict=True)]

    def _means(
        self, ends: Intervals, spoken: Intervals, shares: Intervals, most: int
    ) -> list[Intervals]:
        each, laws = len(self._arrows) // self._teachers, _rows(spoken)
        mixed = mixture(_rows(shares), laws)
        mixed = mixed.meet(UNIT) if self._size == 1 else mixed

        def heard(later: Intervals, law: Intervals, teacher: int) -> Intervals:
            for arrows in self._arrows[teacher * each : (teacher + 1) * each][::-1]:
                later = mixture(_rows(law), [later[to] for to in arrows])
            return later

        # `means` has columns for each order in turn. `fresh` holds the order that comes next.
        means, fresh, starts = ends[:, :0], ends, [0]
        for teacher in reversed(range(self._teachers)):
            if len(starts) <= most + 1:
                means = Intervals.joined([means, fresh], 1)
                starts.append(means.low.shape[1])
            if len(starts) <= most + 1:
                *own, last = (heard(fresh, law, teacher) for law in laws)
                fresh = Intervals.joined([first - last for first in own], 1)
            if each == 1:
                means = heard(means, mixed, teacher)
            else:
                means = mixture(_rows(shares), [heard(means, law, teacher) for law in laws])
        found = [means[0, start:stop] for start, stop in pairwise(starts)]
        found += [fresh[0]] * (most + 1 - len(found))
        return [own * float(math.perm(self._teachers, k)) for k, own in enumerate(found)]


def _turned(table: Intervals) -> Intervals:
    return table.arranged(lambda ends: np.ascontiguousarray(ends.T))


def _rows(table: Intervals) -> list[Intervals]:
    return [table[k] for k in range(len(table))]
