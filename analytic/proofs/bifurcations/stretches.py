"""The bifurcations over the whole range of one parameter.

The range is cut where the description stops being a model and where the map jumps. On each piece
the family is smooth, and a `Method` lists its bifurcations. Between neighbouring bifurcations the
portrait cannot change, so it is found at one sample. None is claimed for a stretch that is in
doubt. At a jump, three portraits are compared: those before it, at it and after it.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from analytic.algebra.intervals import (
    Interval,
    ascending,
    open_interval,
    roots_in,
    sample_between,
    united,
)
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.errors import InputError, LimitError, NoModel
from analytic.forms.moving_cut import MovingCut
from analytic.forms.reading import moving_cut_of
from analytic.models.conditions import Explained
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.models.polynomials import univariate
from analytic.progress import counted
from analytic.proofs.bifurcations.findings import (
    Bifurcation,
    Findings,
    Kind,
    Postponed,
    RangeSurvey,
    SimpleFindings,
    Stretch,
    is_in_doubt,
    signature,
)
from analytic.proofs.bifurcations.jumps import RangePiece, pieces_of
from analytic.proofs.fixed_points.portrait import portrait_of
from analytic.proofs.fixed_points.records import Portrait
from analytic.systems.families.domain import Domain, point_at
from analytic.systems.families.infinite import limit_borders

#: Proves what it can about a smooth family on an open interval, and lists the bifurcations in
#: ascending order. The number is the share of the usual limits on work that it may use.
Method = Callable[[Description, Interval, float], Findings]


class Explorer(NamedTuple):
    """All that a survey asks about a model. The defaults are for fixed points in one variable."""

    method: Method
    #: Lists the fixed points or the cycles, to so many digits, once every parameter has a value.
    portrait: Callable[[Description, int], Any] = portrait_of
    #: What two such lists share if they count as the same.
    signature: Callable[[Any], tuple[object, ...]] = signature
    #: Above 1, the portraits are of cycles.
    period: int = 1


def along(
    model: Description,
    digits: int,
    explorer: Explorer,
    *,
    is_given: bool = False,
    effort: float = 1,
) -> RangeSurvey:
    """The survey of the only free parameter. If its range `is_given` by the user, a stretch on
    which the description is no model is refused, and otherwise it is left out."""
    ((name, ends),), domain = model.box.items(), Domain(model)
    runs, excluded = _runs(domain, open_interval(*(Real(end).refine(digits) for end in ends)))
    if not runs or (is_given and any(gap.low is not gap.high for gap in excluded)):
        raise _no_model(model, domain, runs, excluded)
    walk = _Walk(model, name, digits, explorer, effort)
    for run in runs:
        walk.add_run(run)
    return RangeSurvey(
        [
            replace(
                e, value=e.value.refine(digits), at=None if e.at is None else e.at.refine(digits)
            )
            for e in walk.events
        ],
        [replace(s, interval=_with_digits(s.interval, digits)) for s in walk.stretches],
        [_with_digits(gap, digits) for gap in excluded],
        [_with_digits(doubt, digits) for doubt in united(walk.unresolved)],
    )


def along_line(
    model: Description, held: int, value: Fraction, digits: int, method: Method, effort: float = 1
) -> RangeSurvey:
    """The survey of one of two free parameters, while the other, number `held`, has this value.
    It is empty if the description is no model anywhere on that line."""
    try:
        line = model.subs(**{list(model.free)[held]: value})
    except InputError:
        return RangeSurvey()
    try:
        return along(line, digits, Explorer(method), effort=effort)
    except NoModel:
        return RangeSurvey()


def unchanging(model: Description, whole: Interval, digits: int, explorer: Explorer) -> RangeSurvey:
    """The survey of a parameter that makes no difference, so that the model no longer has it."""
    sample = Real(sample_between(whole.low, whole.high)).refine(digits)
    return RangeSurvey((), [Stretch(whole, sample, explorer.portrait(model, digits))])


def along_whole_numbers(
    model: Description, name: str, values: Sequence[int], digits: int, explorer: Explorer
) -> RangeSurvey:
    """The survey of ascending values. A jump is listed at the first that has the new portrait."""
    models = [model.subs(**{name: value}) for value in values]
    models[0].require_numbers()
    # The last is the likeliest to be refused, so it goes first.
    backwards = counted(f"trying each {name}", models[::-1])
    portraits = [explorer.portrait(each, digits) for each in backwards][::-1]
    pairs = list(zip((Real.of(value).refine(digits) for value in values), portraits, strict=True))
    stretches = []
    for _, group in groupby(pairs, lambda pair: explorer.signature(pair[1])):
        (first, portrait), *_, (last, _) = [*group] * 2
        stretches.append(Stretch(Interval(first, last), first, portrait))
    jumps = [Bifurcation(stretch.sample, Kind.JUMP) for stretch in stretches[1:]]
    return RangeSurvey(jumps, stretches, (), [Interval(n, n) for n, p in pairs if is_in_doubt(p)])


def _with_digits(interval: Interval, digits: int) -> Interval:
    low = interval.low.refine(digits)
    high = low if interval.low is interval.high else interval.high.refine(digits)
    return replace(interval, low=low, high=high)


def _runs(domain: Domain, whole: Interval) -> tuple[list[Interval], list[Interval]]:
    """Where the description is a model, and the gaps where it is none.

    A run is a longest open interval, or a single point with a gap on both sides. A gap includes
    those of its ends that lie inside `whole` and are no model.
    """
    marks = domain.borders_in(whole)
    cells = [
        cell
        for low, high in pairwise([whole.low, *marks, whole.high])
        for cell in (Interval(low, low), open_interval(low, high))
    ][1:]

    def is_model(cell: Interval) -> bool:
        is_point = cell.low is cell.high
        return domain.holds(
            point_at(cell.low if is_point else fraction_between(cell.low, cell.high))
        )

    runs, gaps = [], []
    for holds, group in groupby(cells, key=is_model):
        first, *_, last = [*group] * 2
        joined = replace(first, high=last.high, includes_high=last.includes_high)
        if not holds:
            gaps.append(joined)
        else:
            runs.append(joined if first.low is last.high else open_interval(first.low, last.high))
    return runs, gaps


def _no_model(
    model: Description, domain: Domain, runs: list[Interval], gaps: list[Interval]
) -> NoModel:
    (name,), gap = model.free, next(gap for gap in gaps if gap.low is not gap.high)
    remedy = "Use other values."
    if run := next((run for run in runs if run.low is not run.high), None):
        remedy = f"Use a range within {name}={run.low.text(6)}..{run.high.text(6)}."
    return NoModel(
        f"{model} is no model for {name} between {gap.low.text(6)} and {gap.high.text(6)}, where "
        f"{domain.fault(point_at(fraction_between(gap.low, gap.high)))}. {remedy}"
    )


class _Mark(NamedTuple):
    """A value between two pieces, at which the map may jump."""

    value: Real
    #: The model that is frozen on each side. A piece that is known to be steady has none.
    sides: tuple[Description | None, Description | None]
    #: Whether the portrait of a steady side holds at the value too.
    is_joined: bool
    #: Gives the model that is frozen at the value, if that is simpler than putting the value in.
    freeze: Callable[[], Description] | None


@dataclass
class _Walk:
    """What has been found so far, going through the range from left to right."""

    model: Description
    name: str
    digits: int
    explorer: Explorer
    effort: float
    events: list[Bifurcation] = field(default_factory=list)
    stretches: list[Stretch] = field(default_factory=list)
    unresolved: list[Interval] = field(default_factory=list)

    def add_run(self, run: Interval) -> None:
        """Survey an interval throughout which the description is a model."""
        if run.low is run.high:
            self._add_point(run.low)
            return
        cut = moving_cut_of(self.model)
        pieces, before = self._pieces(cut, run), None
        effort = self.effort / max(sum(not piece.is_steady for piece in pieces), 1)
        for piece in counted("Passing jumps", pieces) if cut else pieces:
            low, smooth = piece.span.low, None
            inside = point_at(fraction_between(low, piece.span.high))
            if not piece.is_steady:
                smooth = cut.frozen(inside) if cut else self.model
            events, stretches = self._smooth(smooth, piece.span, effort)
            if piece is not pieces[0]:
                freeze, is_known = None, smooth is not None or piece.tied is not None
                if cut and is_known and not self.model.is_at_limit:
                    at = point_at(low) if piece.tied is None else inside
                    is_simpler = low.rational is None or not cut.emitting
                    freeze = partial(cut.frozen, at, piece.tied) if is_simpler else None
                self._join(_Mark(low, (before, smooth), piece.is_joined, freeze), stretches, run)
            self.events += events
            self.stretches += stretches
            before = smooth

    def _pieces(self, cut: MovingCut | None, run: Interval) -> list[RangePiece]:
        model = self.model
        pieces = pieces_of(model, cut, run, self.explorer.period) if cut else [RangePiece(run)]
        if model.is_at_limit:
            borders: Iterable[Expr] = limit_borders(model)
        else:
            # A side with a function is left to the method, which cannot clear a 0/0.
            borders = (s for s in self._sides_of_odds() if s.names and s.is_algebraic(s.names))
        marks = roots_in(
            run, (univariate(border, self.name)[0] for border in dict.fromkeys(borders))
        )
        return [part for piece in pieces for part in piece.cut_at(marks)]

    def _add_point(self, value: Real) -> None:
        """A value at which alone the description is a model."""
        span = Interval(value, value)
        try:
            self.stretches.append(Stretch(span, value.refine(self.digits), self._portrait(value)))
        except (InputError, LimitError):
            self.unresolved.append(span)

    def _sides_of_odds(self) -> Iterator[Expr]:
        """Where one of these vanishes a posterior is certain, and its formula may be 0/0."""
        for condition in self.model.conditions():
            if isinstance(condition, Explained):
                yield from (e for line in (condition.prior, *condition.believed) for e in line)

    def _portrait(self, value: Real) -> Portrait:
        own = self.model.subs(**{self.name: value})
        portrait: Portrait = self.explorer.portrait(own, self.digits)
        if is_in_doubt(portrait):
            self.unresolved.append(Interval(value, value))
        return portrait

    def _smooth(
        self, smooth: Description | None, span: Interval, effort: float
    ) -> tuple[Sequence[Bifurcation], list[Stretch]]:
        """What a piece without jumps holds. A steady piece needs no `smooth` family."""
        found = self.explorer.method(smooth, span, effort) if smooth and smooth.free else Findings()
        events, unresolved, chosen = found
        self.unresolved += unresolved

        def is_cleared(value: Real) -> bool:
            return not any(value in doubt for doubt in unresolved)

        doubts = (end for doubt in unresolved for end in (doubt.low, doubt.high) if end in span)
        cuts = (event.value for event in events if chosen is None or is_cleared(event.value))
        marks = ascending([*cuts, *doubts])
        parts = [
            (open_interval(low, high), Real(sample_between(low, high)).refine(self.digits))
            for low, high in pairwise([span.low, *marks, span.high])
        ]
        shown = [(own, at) for own, at in parts if is_cleared(at)]
        if isinstance(found, SimpleFindings):
            return events, [
                Stretch(own, at, Postponed(self.model, self.name, at)) for own, at in shown
            ]
        # In a stretch that is not cleared, a portrait is known at its sample alone.
        lone = [Real(value).refine(self.digits) for value in chosen or ()]
        if chosen is None and not shown:
            lone = [at for _, at in parts]
        shown += [(Interval(at, at), at) for at in lone if not is_cleared(at)]
        shown.sort(key=lambda pair: pair[1])
        return events, [Stretch(own, at, self._portrait(at)) for own, at in shown]

    def _beside(self, value: Real, own: Description, run: Interval) -> Portrait | None:
        """A portrait like the one at an irrational jump, from the learner that is frozen there. It
        is that of a fraction nearby, if no bifurcation of that learner is as near."""
        near = open_interval(*value.refine(12).bounds)
        if near.low not in run or near.high not in run:
            return None
        if any(self.explorer.method(own, near, self.effort / 8)):
            return None
        beside = own.subs(**{self.name: sample_between(near.low, near.high)})
        portrait: Portrait = self.explorer.portrait(beside, 10)
        return portrait

    def _on(
        self, mark: _Mark, sides: Sequence[Portrait], run: Interval
    ) -> tuple[Portrait | None, Portrait | None]:
        """The portrait on a mark, and one with the same signature. Either may not be known."""
        value, like = mark.value, None
        if mark.is_joined and None in mark.sides:
            return (own := sides[mark.sides.index(None)]), own
        with suppress(InputError, LimitError):
            if mark.freeze:
                # The map on a mark is mostly that of one side, if only the cut moves.
                if (frozen := mark.freeze()) in mark.sides and not frozen.free:
                    return (own := sides[mark.sides.index(frozen)]), own
                if not frozen.free:
                    return (own := self.explorer.portrait(frozen, self.digits)), own
                like = self._beside(value, frozen, run) if value.rational is None else None
                if like is not None and is_in_doubt(like):
                    like = None
                signature = self.explorer.signature
                if like is not None and signature(like) in map(signature, sides):
                    return None, like
            own = self.explorer.portrait(self.model.subs(**{self.name: value}), self.digits)
            return own, own
        return None, like

    def _join(self, mark: _Mark, following: list[Stretch], run: Interval) -> None:
        """List a jump if the portraits before it, on it and after it are not all the same. The
        last stretch and the first that is `following` are made to hold it, or are made one."""
        value, signature = mark.value, self.explorer.signature
        pair = [*self.stretches[-1:], *following[:1]]
        is_cleared = len(pair) == 2 and pair[0].interval.high == value == pair[1].interval.low
        if not is_cleared or any(is_in_doubt(side.portrait) for side in pair):
            self.unresolved.append(Interval(value, value))
            if mark.sides[0] != mark.sides[1] and self._differs_across(value):
                self._list_jump(value)
            return
        (before, after), sides = pair, [side.portrait for side in pair]
        (own, like), (left, right) = self._on(mark, sides, run), map(signature, sides)
        at = None if like is None or is_in_doubt(like) else signature(like)
        if at is None and left == right:
            self.unresolved.append(Interval(value, value))
        if left == right and at in (left, None):
            whole = replace(before.interval, high=following.pop(0).interval.high)
            self.stretches[-1] = replace(before, interval=whole)
            return
        self._list_jump(value)
        if at == left:
            closed = replace(before.interval, includes_high=True)
            self.stretches[-1] = replace(before, interval=closed)
        elif at == right:
            following[0] = replace(after, interval=replace(after.interval, includes_low=True))
        elif own is not None:
            self.stretches.append(Stretch(Interval(value, value), value.refine(self.digits), own))

    def _differs_across(self, value: Real) -> bool:
        """Whether the portrait is shown to differ at two fractions, one on each side of a value,
        that agree with it to 30 digits, or to all that are shown. A fold may be as near as that."""
        digits = max(self.digits, 30) + 2
        low, high = value.refine(digits).bounds
        step = Fraction(10) ** (math.floor(math.log10(abs(low) or 1)) - digits)
        ends = (math.ceil(low / step) - 1) * step, (math.floor(high / step) + 1) * step
        with suppress(InputError, LimitError):
            pair = [self.explorer.portrait(self.model.subs(**{self.name: t}), 10) for t in ends]
            left, right = map(self.explorer.signature, pair)
            return left != right and not any(map(is_in_doubt, pair))
        return False

    def _list_jump(self, value: Real) -> None:
        root = None if value.rational is not None else value.as_root()
        degree = None if root is None else root.polynomial.degree()
        self.events.append(Bifurcation(value, Kind.JUMP, None, degree))
