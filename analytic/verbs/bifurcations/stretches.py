"""Cutting the range of one parameter where the map jumps or is undefined, and joining what is
found on the stretches between."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from analytic.algebra.convert import in_one_variable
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
from analytic.forms.reading import form_of
from analytic.models.conditions import Explained
from analytic.models.description import Description
from analytic.models.expression import Expr
from analytic.models.model import Model
from analytic.models.polynomials import univariate
from analytic.proofs.bifurcations.findings import Bifurcation, Kind
from analytic.results.bifurcations import Bifurcations, Phase, signature
from analytic.results.fixed_points import FixedPoints
from analytic.systems.families.domain import Domain, point_at
from analytic.systems.families.infinite import limit_borders
from analytic.verbs.bifurcations.methods import smooth_findings
from analytic.verbs.fixed_points import fixed_points


def along(
    model: Description, name: str, digits: int, is_given: bool = False, effort: float = 1
) -> Bifurcations:
    """The bifurcations in the only free parameter. `is_given` says that the user set its range."""
    whole = open_interval(*(Real(end).refine(digits) for end in model.box[name]))
    domain = Domain.of(model)
    runs, excluded = _runs(domain, whole)
    if not runs or (is_given and any(gap.low is not gap.high for gap in excluded)):
        raise _no_model(model, domain, runs, excluded)
    survey = _Survey(model, name, digits, effort)
    for run in runs:
        survey.add_run(run)
    events = sorted(survey.events, key=lambda event: (event.value, event.at or Real.of(0)))
    return Bifurcations(
        model,
        name,
        whole,
        tuple(
            replace(
                e, value=e.value.refine(digits), at=None if e.at is None else e.at.refine(digits)
            )
            for e in events
        ),
        tuple(replace(p, interval=_with_digits(p.interval, digits)) for p in survey.phases),
        tuple(_with_digits(gap, digits) for gap in excluded),
        tuple(_with_digits(doubt, digits) for doubt in united(survey.unresolved)),
    )


def _with_digits(interval: Interval, digits: int) -> Interval:
    low = interval.low.refine(digits)
    high = low if interval.low is interval.high else interval.high.refine(digits)
    return replace(interval, low=low, high=high)


def _runs(domain: Domain, whole: Interval) -> tuple[list[Interval], list[Interval]]:
    """Where the description is a model, and the gaps where it is none.

    A run is a longest open interval, or a single point with a gap on both sides. A gap includes
    those of its ends that lie inside `whole` and are no model.
    """
    marks = roots_in(whole, map(in_one_variable, domain.borders()))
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


@dataclass
class _Survey:
    model: Description
    name: str
    digits: int
    effort: float
    events: list[Bifurcation] = field(default_factory=list)
    phases: list[Phase] = field(default_factory=list)
    unresolved: list[Interval] = field(default_factory=list)

    def add_run(self, run: Interval) -> None:
        if run.low is run.high:
            self._add_point(run.low)
            return
        model, cut = self.model, form_of(self.model).moving_cut
        if cut is not None:
            borders = list(map(in_one_variable, cut.borders()))
        elif isinstance(model, Model) and model.K == math.inf:
            borders = [univariate(border, self.name)[0] for border in limit_borders(model)]
        else:
            borders = [univariate(side, self.name)[0] for side in self._sides_of_odds()]
        marks = roots_in(run, borders)
        before = None
        for low, high in pairwise([run.low, *marks, run.high]):
            smooth = cut.frozen(point_at(fraction_between(low, high))) if cut else model
            phases = self._stretch(smooth, open_interval(low, high), len(marks) + 1)
            if low is run.low:
                self.phases += phases
            else:
                # Where only the cut moves, the map on a mark is mostly that of one side.
                own = cut.frozen(point_at(low)) if cut and not smooth.free else None
                sides = ((before, self.phases[-1]), (smooth, phases[0]))
                self._join(low, phases[0], next((p for m, p in sides if m == own), None))
                self.phases += phases[1:]
            before = smooth

    def _add_point(self, value: Real) -> None:
        """A value at which alone the description is a model."""
        span = Interval(value, value)
        try:
            self.phases.append(Phase(span, value.refine(self.digits), self._portrait(value)))
        except (InputError, LimitError):
            self.unresolved.append(span)

    def _sides_of_odds(self) -> Iterator[Expr]:
        """Where one of these vanishes a posterior is certain, and its formula may be 0/0."""
        for condition in self.model.conditions():
            if isinstance(condition, Explained):
                yield from (e for line in (condition.prior, *condition.believed) for e in line)

    def _portrait(self, value: Real) -> FixedPoints:
        portrait: FixedPoints = fixed_points(
            self.model.subs(**{self.name: value}), digits=self.digits
        )
        if portrait.exit_status:
            self.unresolved.append(Interval(value, value))
        return portrait

    def _stretch(self, smooth: Description, span: Interval, among: int) -> list[Phase]:
        events, unresolved = (
            smooth_findings(smooth, span, self.effort / among) if smooth.free else ((), ())
        )
        self.events += events
        self.unresolved += unresolved
        phases = []
        for low, high in pairwise([span.low, *ascending(e.value for e in events), span.high]):
            sample = Real(sample_between(low, high)).refine(self.digits)
            phases.append(Phase(open_interval(low, high), sample, self._portrait(sample)))
        return phases

    def _join(self, value: Real, after: Phase, same: Phase | None) -> None:
        """A jump is listed if the portraits before it, at it and after it are not all the same."""
        before = self.phases[-1]
        left, right = signature(before.portrait), signature(after.portrait)
        try:
            own = self._portrait(value) if same is None else same.portrait
        except (InputError, LimitError):
            own = None
            self.unresolved.append(Interval(value, value))
        at = None if own is None else signature(own)
        if left == right and at in (left, None):
            self.phases[-1] = replace(
                before, interval=replace(before.interval, high=after.interval.high)
            )
            return
        root = None if value.rational is not None else value.as_root()
        degree = None if root is None else root.polynomial.degree()
        self.events.append(Bifurcation(value, Kind.JUMP, None, degree))
        if at == left:
            self.phases[-1] = replace(before, interval=replace(before.interval, includes_high=True))
        elif at == right:
            after = replace(after, interval=replace(after.interval, includes_low=True))
        elif own is not None:
            self.phases.append(Phase(Interval(value, value), value.refine(self.digits), own))
        self.phases.append(after)
