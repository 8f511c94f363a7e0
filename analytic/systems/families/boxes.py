"""Bounds on a map of two grammars and its derivatives in x, while parameters run over a box.

A batch has a row for each box. The bounds hold at every point of a box that is a model, provided
that all the points inside it are.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property, partial, reduce
from operator import add

import numpy as np

from analytic.algebra.float_intervals import Floats, Intervals
from analytic.forms.community import CommunityForm
from analytic.forms.form import AutomatonForm, TallyForm
from analytic.forms.reading import community_of, form_of
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Expr, Symbol, total
from analytic.models.population import Population
from analytic.systems.families.enclosures import FAR, UNIT, Values, Varied, constant, derivative
from analytic.systems.families.masses import Places
from analytic.systems.families.tallies import Response, TallyFamily, tally_enclosure

#: The most states of an automaton, and the most chances in a table, that are bounded.
_MAX_STATES, _MAX_TABLE = 16, 1_001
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
    if community := community_of(model):
        own = derivatives_of(community.learner.model)
        return own and partial(_of_community, community, own)
    form = form_of(model)
    if form.typed is not None:
        return partial(_of_formula, form.typed)
    if not isinstance(getattr(form, "K", None), int):
        return None
    if form.automaton and len(form.automaton.speaks) <= _MAX_STATES:
        return _Automaton(form.automaton)
    if form.tally is None:
        return None
    family = tally_enclosure(form.tally, _UNREAD) or _other_tally(form.tally)
    return family.derivatives if family else None


def _of_formula(f: Expr, x: Intervals, values: InBox, most: int) -> list[Intervals]:
    slopes = [f]
    for _ in range(most):
        slopes.append(derivative(slopes[-1], "x"))
    return [values.tight(slope, x) for slope in slopes]


def _taught(form: CommunityForm, x: Intervals, values: InBox) -> Intervals:
    """The share among teachers. It rises with x, so it is extreme at the ends."""
    low, high = (values.tight(form.heard(Symbol("x")), Intervals.of(end)) for end in x.ends)
    return low.hull(high).meet(UNIT)


def _of_community(
    form: CommunityForm, learner: Derivatives, x: Intervals, values: InBox, most: int
) -> list[Intervals]:
    """x + turnover·(F(h) - x), by the chain rule."""
    F, new = learner(_taught(form, x, values), values, most), values.of(form.turnover)
    h = _of_formula(form.heard(Symbol("x")), x, values, most)
    found = [
        ((1.0 - new) * x + new * F[0]).meet(x + new * (F[0] - x)).meet(UNIT),
        new * (F[1] * h[1] - 1.0) + 1.0,
    ]
    if most > 1:
        found.append(new * (F[2] * h[1] ** 2 + F[1] * h[2]))
    if most > 2:
        found.append(new * (F[3] * h[1] ** 3 + F[2] * h[1] * h[2] * 3.0 + F[1] * h[3]))
    return found


class _Automaton:
    """The chances of all states but the last, and then a 1, are a row. Each utterance multiplies it
    by a matrix. It lacks the eigenvalue 1 on the states, which would make errors grow."""

    def __init__(self, form: AutomatonForm) -> None:
        K, states = form.model.finite_K(), range(len(form.speaks))
        self._teachers = form.teachers or K
        self._each = K // self._teachers

        def reduced(rows: Sequence[Sequence[Expr]]) -> list[list[Expr]]:
            *others, last = rows
            return [*([a - b for a, b in zip(o, last, strict=True)] for o in others), list(last)]

        def step(emission: Sequence[Expr]) -> list[list[Expr]]:
            pairs = list(zip(emission, form.moves, strict=True))
            rows = [[total(c * move[i][j] for c, move in pairs) for j in states] for i in states]
            return reduced([[*row[:-1], ONE] for row in rows])

        self._steps = list(map(step, form.emissions))
        self._start = [[*form.first_guess[:-1], ONE]]
        self._end = reduced([[ZERO if grammar else ONE] for grammar in form.speaks])

    def __call__(self, x: Intervals, values: InBox, most: int) -> list[Intervals]:
        def matrix(rows: Sequence[Sequence[Expr]]) -> Intervals:
            lines = ([values.tight(entry, x) for entry in row] for row in rows)
            return Intervals.stacked(list(map(Intervals.stacked, lines)), 1)

        one, two = (_raised([matrix(step)], self._each, 0)[0] for step in self._steps)
        ends = (end[:, None, None] for end in x.ends)
        low, high = (one * end + two * (1.0 - Intervals.of(end)) for end in ends)
        series = _raised([low.hull(high), one - two], self._teachers, most)
        start, end = matrix(self._start), matrix(self._end)
        found = [(start @ c @ end)[:, 0, 0] * math.factorial(k) for k, c in enumerate(series)]
        return [found[0].meet(UNIT), *found[1:], *[values.t * 0.0] * most][: most + 1]


def _raised(series: list[Intervals], n: int, most: int) -> list[Intervals]:
    """A power of a Taylor series of matrices, up to the order `most`."""

    def times(left: list[Intervals], right: list[Intervals]) -> list[Intervals]:
        return [
            reduce(add, (a @ right[k - i] for i, a in enumerate(left) if 0 <= k - i < len(right)))
            for k in range(min(len(left) + len(right) - 2, most) + 1)
        ]

    if n == 1:
        return series
    half = _raised(series, n // 2, most)
    return times(times(half, half), series) if n % 2 else times(half, half)


class _Unvaried(Response):
    def changes(self, values: Values, places: Places) -> tuple[Intervals, Floats]:
        """No bound is known."""
        return self.chances(values, places) * np.nan, values.t.low * np.nan


class _MovingStep(_Unvaried):
    """A step whose cut holds a parameter. A total that the cut may reach has any chance."""

    def __init__(self, form: TallyForm, cut: Expr | None) -> None:
        """With no `cut`, the step is where the rule's odds pass 1."""
        self._totals, self._cut, self._odds = form.totals, cut, form.rule.prior_and_evidence

    def chances(self, values: Values, places: Places) -> Intervals:
        totals = 1.0 * self._totals.step * places + self._totals.start
        if self._cut is None:
            logs = ([values.logarithm(side)[0][:, None] for side in pair] for pair in self._odds)
            first, unit = (top - bottom for top, bottom in logs)
            lead = unit * totals + first
        else:
            lead = totals - values.of(self._cut)[:, None]
        return Intervals(np.where(lead.low > 0, 1.0, 0.0), np.where(lead.high < 0, 0.0, 1.0))


class _Table(_Unvaried):
    is_monotone = False

    def __init__(self, chances: Sequence[Expr]) -> None:
        self._chances = chances

    def chances(self, values: Values, places: Places) -> Intervals:
        rows = Intervals.stacked([values.of(chance) for chance in self._chances]).meet(UNIT)
        return rows[np.arange(len(rows))[:, None], np.minimum(places, len(self._chances) - 1)]


def _other_tally(form: TallyForm) -> TallyFamily | None:
    """Rules that have no derivative in a parameter, or no known shape."""
    is_binomial = max(form.steps) == 1 and not form.teachers
    if (stepped := form.threshold()) is not None and any(stepped[0].steps):
        form, step = stepped
        if is_binomial or form.teachers:
            return TallyFamily(form, _MovingStep(form, step.cut), _UNREAD)
    if (
        form.rule.prior_and_evidence
        and form.rule.exponent is None
        and (is_binomial or form.teachers)
    ):
        return TallyFamily(form, _MovingStep(form, None), _UNREAD)
    is_table = not (form.beliefs or form.rule.is_monotone or form.rule.jumps_with)
    if is_table and is_binomial and len(form.totals) <= _MAX_TABLE:
        return TallyFamily(form, _Table(form.chances()), _UNREAD)
    return None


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
        taught = [_taught(form, states[:, k], values) for k in range(count)]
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
