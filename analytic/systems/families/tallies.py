"""Bounds on the family of a tally learner with a step or logistic rule, at any K.

The map is the mean of the rule r after n independent moves. Let T[s] be the chance that one move
is longer than s places. The derivative of the mean in T[s] is n times the mean of Δr, s places on,
after n - 1 moves, and so on for higher derivatives. With a few teachers, a move is a teacher of
grammar 1, and the rule at j is the chance of grammar 1 from j such teachers.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from itertools import chain, pairwise, product
from operator import add, mul

import numpy as np

from analytic.algebra.convert import to_fmpq
from analytic.algebra.float_intervals import Floats, Intervals, Mask
from analytic.algebra.intervals import open_interval, roots_in
from analytic.algebra.real import Real
from analytic.forms.form import TallyForm
from analytic.models.expression import ONE, Expr, Number, Symbol, total
from analytic.models.polynomials import is_zero, univariate
from analytic.systems.families.enclosures import (
    UNIT,
    FamilyBounds,
    FamilyJet,
    Values,
    Varied,
    zeros_of,
)
from analytic.systems.families.family import derivative
from analytic.systems.families.masses import OUTSIDE, Places, Walk, binomial, window
from analytic.systems.families.responses import (
    LogisticResponse,
    Response,
    Sliding,
    StepResponse,
    TableResponse,
    TaughtResponse,
    tails_of,
)
from analytic.systems.line.curve import AFFORDABLE

_MAX_K = 100_000


def _sum(terms: Sequence[Intervals]) -> Intervals:
    return reduce(add, terms)


def _fall(weights: Intervals) -> Intervals:
    """The weights on r that come to these weights on Δr."""
    padded = weights.arranged(lambda ends: np.pad(ends, ((0, 0), (1, 1))))
    return padded[:, :-1] - padded[:, 1:]


def _mean(masses: Intervals, terms: Intervals, size: Floats | float) -> Intervals:
    """The mean of what has these `terms` in the window, and is nowhere greater than `size`. As the
    chances sum to 1, it is among the terms, and any constant can be taken out of them."""
    middle: Floats = terms.middle[np.arange(len(terms)), masses.high.argmax(-1)]
    among = Intervals(terms.low.min(-1), terms.high.max(-1))
    centred: Intervals = (masses * (terms - middle[:, None])).sum() + middle
    return centred.meet(among) + OUTSIDE * (among.magnitude + 2 * size)


class TallySums:
    """The sums of a tally on one batch of rectangles."""

    def __init__(self, tally: "TallyFamily", x: Intervals, values: Values) -> None:
        self.tally, self.x, self.values = tally, x, values
        self.law = [self.linear(chance).meet(UNIT) for chance in tally.law]
        self.push = [self.values.of(derivative(tail, "x")) for tail in tally.tails]

    def linear(self, entry: Expr) -> Intervals:
        low, high = (self.values.tight(entry, Intervals.of(x)) for x in (self.x.low, self.x.high))
        return low.hull(high)

    def masses(self, order: int) -> tuple[Places, Intervals]:
        """The places that matter after n - `order` moves, and their chances."""
        n, cut = self.tally.n - order, self.tally.cut
        if cut is None:
            places = window(max(n, 0), self.law[1])
            return places, binomial(max(n, 0), places, self.law[1])
        walk, places = Walk(n, self.law), np.arange(cut - 2 * order, cut + 1)
        return places[None], Intervals.stacked([walk.at(p - n) for p in places.tolist()])

    @cached_property
    def first(self) -> tuple[Places, Intervals]:
        return self.masses(1)

    def gradient(self, order: int) -> list[Intervals]:
        """The derivatives of this order in the T[s], by the sum of their s."""
        (places, weights), tally = self.first if order == 1 else self.masses(order), self.tally
        masses = weights
        for _ in range(order - 1):
            weights = _fall(weights)
        width, shifts = weights.low.shape[1] + 1, order * (len(self.push) - 1) + 1
        chances = tally.rule.chances(self.values, places[:, :1] + np.arange(width + shifts - 1))
        found = []
        for own in (chances[:, shift : shift + width] for shift in range(shifts)):
            if tally.rule.is_monotone:
                # Δr has one sign, so the sum is extreme where all weights are.
                low, high = (
                    (own * _fall(Intervals.of(w))).sum() for w in (weights.low, weights.high)
                )
                mean = low.hull(high)
            else:
                mean = (weights * (own[:, 1:] - own[:, :-1])).sum()
            mean += OUTSIDE * 2.0**order
            if (steps := tally.rule.differences(self.values, own, order)) is not None:
                mean = mean.meet(_mean(masses, steps, 2.0**order))
            found.append(mean * float(math.perm(tally.n, order)))
        return found

    def along(self, gradient: list[Intervals], *ways: list[Intervals]) -> Intervals:
        """The derivative as the T[s] move in each of these ways."""
        picks = product(*(enumerate(way) for way in ways))
        return _sum([reduce(mul, (v for _, v in p), gradient[sum(s for s, _ in p)]) for p in picks])

    def value(self, gradient: list[Intervals]) -> Intervals:
        """The mean of a monotone rule lies between those for the shortest moves and the longest.
        That of any other is taken at the centre, and the mean value theorem gives the rest."""
        if not self.tally.rule.is_monotone:
            centre = self.values.centre.of(self.tally.law[1], Intervals.of(self.x.middle))
            centre = centre.meet(UNIT)
            return (self._at([centre]) + gradient[0] * (self.law[1] - centre)).meet(UNIT)
        shortest, longest = map(self._at, self.extreme_laws())
        return shortest.hull(longest).meet(UNIT)

    def extreme_laws(self) -> Iterator[list[Intervals]]:
        """The laws with the shortest moves that the rectangles allow, and with the longest."""
        tails = self.law[1:] if len(self.law) == 2 else [1.0 - self.law[0], self.law[2]]
        for ends in zip(*(tail.meet(UNIT).ends for tail in tails), strict=True):
            own = [Intervals.of(tail) for tail in np.minimum.accumulate(ends)]
            between = [(a - b).meet(UNIT) for a, b in pairwise(own)]
            yield [(1.0 - own[0]).meet(UNIT), *between, own[-1]]

    def _at(self, law: Sequence[Intervals]) -> Intervals:
        """f, for this law of one move. Of two chances, only the last is needed."""
        n, cut, rule = self.tally.n, self.tally.cut, self.tally.rule
        if cut is None:
            places = window(n, law[-1])
            terms = binomial(n, places, law[-1]) * rule.chances(self.values, places)
            return terms.sum() + OUTSIDE
        walk, tie = Walk(n, list(law)), rule.chances(self.values, np.array([[cut]]))[:, 0]
        return walk.above(cut - n) + walk.at(cut - n) * tie

    def changes(self) -> tuple[list[Intervals], list[Intervals]]:
        """The mean of the rule's derivative in the position after n - 1 moves and then one of each
        length, and n times the differences of those means."""
        tally, values, (places, masses), span = self.tally, self.values, self.first, len(self.push)
        width = places.shape[1]
        places = places[:, :1] + np.arange(width + span)
        changes, size = tally.rule.changes(values, places)
        own = [(masses * changes[:, s : s + width]).sum() + OUTSIDE * size for s in range(span + 1)]
        rises = [(own[s + 1] - own[s]) * float(tally.n) for s in range(span)]
        if (steps := tally.rule.change_steps(values, places)) is not None:
            own = [
                m.meet(_mean(masses, changes[:, s : s + width], size)) for s, m in enumerate(own)
            ]
            rises = [
                rise.meet(_mean(masses, steps[:, s : s + width], 2 * size) * float(tally.n))
                for s, rise in enumerate(rises)
            ]
        return own, rises

    def jet(self) -> FamilyJet:
        tally, values, first, second = self.tally, self.values, self.gradient(1), self.gradient(2)
        drift = [values.slope(tail, self.x) for tail in tally.tails]
        turn = [values.slope(derivative(tail, "x")) for tail in tally.tails]
        (own, rises), along, push = self.changes(), self.along, self.push
        return FamilyJet(
            f=self.value(first),
            x=along(first, push),
            t=along(first, drift) + along(own, self.law),
            xx=along(second, push, push),
            xt=along(second, push, drift) + along(first, turn) + along(rises, push),
        )


class TallyFamily(FamilyBounds):
    """Fresh teachers need moves of 1 place at most, or of 2 with a step rule."""

    def __init__(self, form: TallyForm, rule: Response, parameter: Varied) -> None:
        self.parameter, self._form, x = parameter, form, Symbol("x")
        K, span = form.model.finite_K(), max(form.steps)
        laws = [
            [
                total(c for s, c in zip(form.steps, row, strict=True) if s == step)
                for step in range(span + 1)
            ]
            for row in form.emissions
        ]
        if form.teachers:
            self.n, self.law = form.teachers, [1 - x, x]
            self.rule: Response = TaughtResponse(rule, laws, K, form.teachers)
        else:
            self.n, self.rule = K, rule
            self.law = [x * one + (1 - x) * two for one, two in zip(*laws, strict=True)]
        self.tails = tails_of(self.law)
        self.law_slopes = [derivative(chance, "x") for chance in self.law]
        #: The place of the step, where moves are of up to 2 places.
        self.cut = rule.place if isinstance(rule, StepResponse) and len(self.law) == 3 else None
        self.terms = min(K, 70 + 10 * math.isqrt(K)) * span + 4 * (form.teachers or 0)

    def batch(self, x: Intervals, values: Values) -> TallySums:
        return TallySums(self, x, values)

    def jet(self, x: Intervals, positions: Intervals) -> FamilyJet:
        return self.batch(x, Values(self.parameter, positions)).jet()

    def third(self, x: Intervals, positions: Intervals) -> Intervals:
        batch = self.batch(x, Values(self.parameter, positions))
        return batch.along(batch.gradient(3), *[batch.push] * 3)

    def is_long_in_x(self, x: Intervals, positions: Intervals) -> Mask:
        values, middle = Values(self.parameter, positions), Intervals.of(x.middle)
        total_moves = total(self.tails)
        across = self.n * values.of(derivative(total_moves, "x")).magnitude * x.width
        along = self.n * values.of(total_moves, middle).width + self.rule.travel(values)
        return across > np.maximum(along, math.sqrt(self.n))

    def derivatives(self, x: Intervals, values: Values, most: int = 3) -> list[Intervals]:
        batch = self.batch(x, values)
        gradients = [batch.gradient(order) for order in range(1, most + 1)]
        slopes = (batch.along(own, *[batch.push] * k) for k, own in enumerate(gradients, 1))
        return [batch.value(gradients[0]), *slopes]

    @property
    def is_linear(self) -> bool:
        return self._form.teachers == 1

    def is_one_way(self) -> bool:
        """Either a fixed rule sees moves that all lengthen or all shorten, or only odds move."""
        form, (name, low, high) = self._form, self.parameter
        if not form.rule.is_monotone:
            return False
        moving = [entry for entry in form.rule.entries if entry.names]
        entries = [tail for law in form.laws for tail in tails_of(list(law.values())) if tail.names]
        if moving:
            (favour, against), *evidence = form.rule.prior_and_evidence or [(moving[0], ONE)]
            if entries or any(side.names for pair in evidence for side in pair):
                return False
            entries = [favour / against] if not is_zero(against) else []
        if not all(entry.is_algebraic([name]) for entry in entries):
            return False
        every = (mul(*univariate(derivative(entry, name), name)) for entry in entries)
        slopes = [slope for slope in every if not slope.is_zero()]
        signs = {slope(to_fmpq((low + high) / 2)) > 0 for slope in slopes}
        return len(signs) == 1 and not roots_in(open_interval(low, high), slopes)

    def touches(self) -> list[Real] | None:
        """f(0) and 1 - f(1) are sums of products of these entries, none of which is negative."""
        form = self._form
        entries = [chance for row in form.emissions for chance in row]
        if not form.rule.is_monotone:
            # Under Bayes' rule, which of the table's chances are 0 or 1 turns on the beliefs alone.
            if not (beliefs := form.counted and form.counted.beliefs) or beliefs.exponent is None:
                return None
            entries += chain(beliefs.prior, *beliefs.likelihood)
            return [] if zeros_of(entries, self.parameter) == [] else None
        entries += [side for pair in form.rule.prior_and_evidence for side in pair] or [
            side for tie in form.rule.entries[1:] for side in (tie, ONE - tie)
        ]
        return zeros_of(entries, self.parameter)

    def most_fixed_points(self) -> int | None:
        """With moves of one place Δr has one peak, so the Bernstein coefficients of f' - 1 change
        sign twice at most. A map of degree 2 or less that moves an end is not the identity."""
        form = self._form
        if not form.teachers:
            return 3 if len(self.law) == 2 and self.rule.is_monotone else None
        if form.teachers > 2:
            return 3 if form.teachers == 3 else None
        if form.threshold() and not form.rule.jumps_with and form.model.is_rational:
            # Unless a grammar is always learnt, its worst total has some chance, however slight.
            return 3 if form.always_learns(0) and form.always_learns(1) else 2
        middle = Values(self.parameter, Intervals.of(np.zeros(1)))
        # A logistic rule whose odds are finite leaves every grammar some chance.
        sides = [middle.of(side) for pair in form.rule.prior_and_evidence for side in pair]
        is_open = bool(sides) and all((side.low > 0) | (side.high < 0) for side in sides)
        ends = self.rule.chances(middle, np.array([[0, self.n]]))[0]
        moved = is_open or ends.low[0] > 0, is_open or ends.high[1] < 1
        is_known = all(moved[end] or form.always_learns(1 - end) for end in (0, 1))
        return 2 if any(moved) and is_known else 3


class SlidingWalk(TallyFamily):
    """Moves of up to 2 places, under a cut that slides. The rule is then a mixture of sharp steps,
    so f and its derivatives in x lie among theirs."""

    rule: Sliding
    rounds = 2

    def derivatives(self, x: Intervals, values: Values, most: int = 3) -> list[Intervals]:
        batch, last_place = self.batch(x, values), 2 * self.n
        first, last = self.rule.cuts(values, rises=True)
        found = self._of_steps(batch, np.minimum(first, last), last, most)
        low, high = self.rule.cuts(values, rises=False)
        # A rule that is the same at every place counts as one that rises.
        if (may_fall := ((low <= high) & (high > 0) & (low <= last_place))[:, 0]).any():
            f, *slopes = self._of_steps(batch, np.minimum(low, high), high, most)
            must_fall = may_fall & (first > last)[:, 0]
            for bounds, own in zip(found, [1.0 - f, *(-slope for slope in slopes)], strict=True):
                bounds[may_fall], bounds[must_fall] = bounds.hull(own)[may_fall], own[must_fall]
        return found

    def _of_steps(
        self, batch: TallySums, first: Places, last: Places, most: int
    ) -> list[Intervals]:
        """The same for all rules that step from 0 to 1 at a place from `first` to `last`."""
        n, (shortest, longest) = self.n, batch.extreme_laws()
        f = Walk(n, shortest).above(last - n - 1).hull(Walk(n, longest).above(first - n - 1))
        # A walk may seldom stay in place, so the even steps are bounded apart from the odd ones.
        starts = first, np.minimum(first + 1, last)
        runs = [(start, last - (last - start) % 2) for start in starts]
        found = [f.meet(UNIT)]
        for order in range(1, most + 1):
            walk, slopes = Walk(n - order, batch.law), []
            for start, stop in runs:
                leads = (order - n - back for back in range(1, 2 * order + 1))
                masses = [walk.among(start + lead, stop + lead) for lead in leads]
                for _ in range(order - 1):
                    masses = [further - nearer for nearer, further in pairwise(masses)]
                slopes.append(batch.along(masses, *[batch.push] * order))
            found.append(slopes[0].hull(slopes[1]) * float(math.perm(n, order)))
        return found


def table_enclosure(
    form: TallyForm, parameter: Varied, long: type[TallyFamily] | None = None
) -> TallyFamily | None:
    """The bounds of a tally with a table for its rule, if it has fresh teachers. One with more than
    two weights has them only from the class `long`."""
    kind = {0: None, 1: TallyFamily}.get(max(form.steps), long)
    if not kind or form.teachers or not 3 <= form.model.finite_K() <= AFFORDABLE[0]:
        return None
    return kind(form, TableResponse(form.chances()), parameter)


def tally_enclosure(
    form: TallyForm,
    parameter: Varied,
    sliding: Sliding | None = None,
    long: type[TallyFamily] | None = None,
) -> TallyFamily | None:
    """The bounds of this tally, if it is of a kind that has them. One whose cut moves has them
    only with its rule as `sliding`, and one with long moves only from the class `long`."""
    span, sides = max(form.steps), form.rule.prior_and_evidence
    if not span or not 3 <= form.model.finite_K() <= _MAX_K:
        return None
    if sliding is not None:
        if any(is_zero(side) for pair in sides for side in pair):
            return None
        if span == 1 or form.teachers:
            return TallyFamily(form, sliding, parameter)
        return SlidingWalk(form, sliding, parameter) if span == 2 else None
    rule: Response
    if (stepped := form.threshold()) is not None and any(stepped[0].steps):
        (form, step), most = stepped, 2
        if not isinstance(step.cut, Number):
            return None
        rule = StepResponse(form.totals, step.cut.value, step.tie)
    elif form.rule.exponent is None or sum(is_zero(side) for pair in sides for side in pair) > 1:
        return None
    else:
        rule, most = LogisticResponse(form.totals, sides, Fraction(form.rule.exponent)), 1
    kind = TallyFamily if form.teachers or span <= most else long
    return kind(form, rule, parameter) if kind else None
