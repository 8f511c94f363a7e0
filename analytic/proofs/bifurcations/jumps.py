"""Cutting a range into pieces, at those jumps of a moving cut that can change the portrait.

A cut may pass thousands of totals. Think of each jump as made by degrees, with the chance at that
total sliding from one choice to the other. Then the map moves without jumps. Where no fixed point
has a slope of 1 or -1 on the way, and none comes or goes at an end, the portrait stays the same.
Bounds on rectangles show the first for many jumps at once. The second can only happen where the cut
passes the least or the greatest total that one grammar can give, or where an utterance ceases to
be possible, so the range is cut there first. The few jumps that are left are taken one by one.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, pairwise
from typing import NamedTuple

from flint import arb, arb_poly, fmpq_poly

from analytic.algebra.brackets import Bracket
from analytic.algebra.convert import in_one_variable, to_ball, to_fmpq, to_polynomial
from analytic.algebra.dyadic import ONE, ZERO
from analytic.algebra.intervals import Interval, open_interval, roots_in
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.algebra.sources import Computed, Function, Root
from analytic.errors import LimitError
from analytic.forms.form import PopulationForm, TallyForm
from analytic.forms.moving_cut import MAX_FAMILIES, MovingCut, MovingTally
from analytic.forms.reading import community_of, form_of, learners_of
from analytic.models.description import Description
from analytic.models.learners import TallyLearner
from analytic.models.model import Model
from analytic.models.polynomials import is_zero, univariate
from analytic.models.population import Population
from analytic.models.rules import Step
from analytic.systems.families.domain import point_at
from analytic.systems.families.family import Family

#: So few jumps are quicker one by one: where nothing but the cut moves, and where more does.
_FEW_JUMPS, _FEW_FAMILIES = 64, 10
#: The most communities for which bounds clear many jumps at once.
_MAX_COMMUNITIES = 3
#: Up to this degree the value of a jump is the root of a polynomial.
_EXACT_DEGREE = 60


class RangePiece(NamedTuple):
    """An open range in which the map does not jump, unless the portrait is known to be steady."""

    span: Interval
    is_steady: bool = False
    #: Whether the steady portrait of this piece, or of the one before, holds at the low end too.
    is_joined: bool = False
    #: The total that is on the cut at the low end, if that is all that happens there.
    tied: int | None = None

    def cut_at(self, marks: Sequence[Real]) -> list["RangePiece"]:
        """The parts between those of these ascending values that are in it."""
        ends = [self.span.low, *(mark for mark in marks if mark in self.span), self.span.high]
        first, *others = (open_interval(*pair) for pair in pairwise(ends))
        return [self._replace(span=first), *map(RangePiece, others)]


def cut_at(span: Interval, borders: Iterable[fmpq_poly]) -> list[RangePiece]:
    """The pieces between the roots of these polynomials."""
    return RangePiece(span).cut_at(roots_in(span, borders))


def pieces_of(model: Description, cut: MovingCut, run: Interval, period: int) -> list[RangePiece]:
    """The pieces of an open range of the only free parameter, ascending. Where cycles of a longer
    `period` are sought, no piece is known to be steady."""
    if (own := cut.tally) is None:
        return _between_choices(model, cut, run)
    form = form_of(own.model).tally
    assert form is not None
    is_alone, reach = not cut.emitting, own.within_reach()
    is_few = len(reach) <= (_FEW_JUMPS if is_alone else _FEW_FAMILIES)
    can_slide = not is_few and period == 1 and model.is_algebraic
    if not can_slide or model.dimension > 1:
        is_screened = can_slide and is_alone and _has_only_learners(model)
        parts = [
            (part, _in_communities(model, form, own, part.span) if is_screened else reach)
            for part in cut_at(run, map(in_one_variable, own.turning_borders()))
        ]
        own.check_count(list({total for _, totals in parts for total in totals}))
        return [piece for part, totals in parts for piece in _at_totals(own, part, totals)]
    (name,) = model.free
    borders = [*map(in_one_variable, own.turning_borders())]
    borders += [univariate(chance, name)[0] for chance in chain(*form.emissions) if chance.names]
    screened = [
        found
        for whole in cut_at(run, borders)
        for part in _at_totals(own, whole, _extreme_totals(form))
        for found in _screened(model, form, part, is_alone, reach)
    ]
    own.check_count(list({total for _, totals in screened for total in totals}))
    return [piece for part, totals in screened for piece in _at_totals(own, part, totals)]


def _between_choices(model: Description, cut: MovingCut, run: Interval) -> list[RangePiece]:
    """The pieces between those borders at which some choice does change."""
    pieces: list[RangePiece] = []
    before = None
    for piece in cut_at(run, map(in_one_variable, cut.borders())):
        span = piece.span
        choices = cut.choices(point_at(fraction_between(span.low, span.high)))
        if pieces and before == choices == cut.choices(point_at(span.low)):
            piece = RangePiece(replace(span, low=pieces.pop().span.low))
        pieces.append(piece)
        before = choices
    if cut.emitting and len(pieces) > MAX_FAMILIES + 1:
        raise LimitError(
            f"the choices of {model} change at {len(pieces) - 1:,} values, and the limit is "
            f"{MAX_FAMILIES}. Use a narrower range or a smaller K."
        )
    return pieces


def _has_only_learners(model: Description) -> bool:
    """Whether no community has a typed map or K = inf, and the communities are few."""
    is_learned = all(isinstance(own, Model) and not own.is_at_limit for own in learners_of(model))
    return is_learned and model.dimension <= _MAX_COMMUNITIES


def _in_communities(
    model: Description, form: TallyForm, cut: MovingTally, span: Interval
) -> list[int]:
    """The totals that matter where only the cut moves, in a span that holds no turning border.

    A learner's map is a mean of chances, so it gives a share of 0 or 1 only if it is constant or
    hears just one grammar. Unless the cut passes an extreme total, a fixed point with such shares
    thus lies in a face that the map keeps, and goes on within that face."""
    # This loads NumPy, which a small question does not wait for.
    from analytic.proofs.bifurcations.screening import doubtful_totals

    assert isinstance(model, Population)
    frozen = form_of(cut.frozen(point_at(fraction_between(span.low, span.high)))).tally
    if frozen is None or not any(frozen.weights):
        return []
    side, reach = 1 if frozen.weights == form.weights else -1, cut.within_reach()
    low, high = sorted([side * reach[0], side * reach[-1]])
    place = model.new_parameter("cut", (Fraction(low - 1), Fraction(high + 1)))
    sliding = cut.model.with_learner(TallyLearner(frozen.weights, Step(place)))
    general = PopulationForm(model, model.values).with_learners({cut.model: sliding})
    totals = doubtful_totals(
        general, place.name, range(low, high + 1, form.totals.step), len(form.totals)
    )
    return sorted({*(side * total for total in totals), *_extreme_totals(form, every=True)})


def _extreme_totals(form: TallyForm, every: bool = False) -> list[int]:
    """The least and the greatest total from `every` grammar, or else from each that cannot give
    them all. In one variable those are enough, as a flat map loses no fixed point."""
    heard = [[w for w, chance in law.items() if not is_zero(chance)] for law in form.laws]
    ends = {(min(own), max(own)) for own in heard}
    ends -= set() if every else {(min(form.weights), max(form.weights))}
    return sorted({form.model.finite_K() * weight for weight in chain(*ends)})


def _screened(
    model: Description, form: TallyForm, part: RangePiece, is_alone: bool, reach: Sequence[int]
) -> Iterator[tuple[RangePiece, Sequence[int]]]:
    """The steady pieces of a part, and those between them with the totals that they may pass."""
    # These load NumPy, which a small question does not wait for.
    from analytic.proofs.bifurcations.rectangles import doubtful_ranges
    from analytic.systems.families.choosing import enclosure_of
    from analytic.systems.families.responses import Sliding

    rule, span = Sliding(form), part.span
    if (enclosure := enclosure_of(model, span, rule)) is None:
        yield part, reach
        return
    # Two teachers give a quadratic. If it moves both ends, it crosses the diagonal once, downwards.
    community, doubts = community_of(model), []
    is_quadratic = form.teachers == 2 and (community is None or community.is_neutral)
    if not enclosure.is_linear:
        may_fold = not is_quadratic or bool(_extreme_totals(form))
        doubts = doubtful_ranges(Family(model), enclosure, rule, is_alone, may_fold)
    start = span.low
    for low, high, totals in doubts:
        if start < low:
            yield _within(part, start, Real(low), is_steady=True), ()
            start = Real(low)
        yield _within(part, start, start := Real(high), is_steady=False), totals
    if start < span.high:
        yield _within(part, start, span.high, is_steady=True), ()


def _within(part: RangePiece, low: Real, high: Real, is_steady: bool) -> RangePiece:
    is_first = low is part.span.low
    return RangePiece(
        open_interval(low, high), is_steady, not is_first, part.tied if is_first else None
    )


def _at_totals(cut: MovingTally, part: RangePiece, totals: Sequence[int]) -> list[RangePiece]:
    """A part that holds no turning border, cut wherever one of these totals is on the cut."""
    marks = sorted((value, n) for n in totals for value in _passings(cut, part.span, n))
    highs = [*(value for value, _ in marks), part.span.high]
    rest = (
        RangePiece(open_interval(a, b), tied=n) for (a, n), b in zip(marks, highs[1:], strict=True)
    )
    return [part._replace(span=replace(part.span, high=highs[0])), *rest]


def _passings(cut: MovingTally, span: Interval, total: int) -> list[Real]:
    """The values at which this total is on the cut. Large powers are left in logarithms, if the
    logarithm of the odds moves one way, and the grammars are not level at either end."""
    low, high = span.low.rational, span.high.rational
    sides = [in_one_variable(side) for side in chain(*cut.pairs)]
    degree = abs(total) * max((side.degree() for side in sides[2:]), default=0)
    if low is not None and high is not None and degree > _EXACT_DEGREE:
        odds = _LogOdds([side(to_polynomial([low, high - low])) for side in sides], total)
        first, last = odds.sign_at(0), odds.sign_at(1)
        if first and last and odds.is_monotone():
            root = Root(odds, Bracket(ZERO, ONE, rising=last > 0))
            return [Real(source=_Along(root, low, high))] * (first != last)
    return roots_in(span, [in_one_variable(cut.margin(total))])


@dataclass(frozen=True)
class _LogOdds(Function):
    """The log-odds at one total, from the four sides of a rule. None has a zero in (0, 1)."""

    sides: Sequence[fmpq_poly]
    total: int

    @property
    def _powers(self) -> list[tuple[fmpq_poly, int]]:
        return list(zip(self.sides, (1, -1, self.total, -self.total), strict=True))

    def sign_at(self, end: int) -> int:
        """The sign of the limit at 0 or 1, or 0 where that is not evident."""
        weights = [to_fmpq(Fraction(1))] * 2
        for side, power in self._powers:
            weights[power < 0] *= abs(side(end)) ** abs(power)
        return int(weights[0] > weights[1]) - int(weights[0] < weights[1])

    def is_monotone(self) -> bool:
        whole = self.sides[0] * self.sides[1] * self.sides[2] * self.sides[3]
        terms = (power * side.derivative() * (whole // side) for side, power in self._powers)
        return not roots_in(open_interval(Fraction(0), Fraction(1)), [sum(terms, fmpq_poly())])

    def residual(self, y: arb) -> tuple[arb, arb]:
        value, slope = arb(0), arb(0)
        for side, power in self._powers:
            size = arb_poly(side)(y)
            value += power * abs(size).log()
            slope += power * arb_poly(side.derivative())(y) / size
        return value, slope


@dataclass(frozen=True)
class _Along(Computed):
    """The value that lies this share of the way from `low` to `high`."""

    share: Root
    low: Fraction
    high: Fraction

    def compute(self, complement: bool, working: int) -> arb:
        step = self.share.ball(working) * to_ball(self.high - self.low)
        return to_ball(1 - self.low) - step if complement else to_ball(self.low) + step
