"""The bifurcations of fixed points in several variables, and those of cycles."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import islice, pairwise, product
from typing import Any, cast

import numpy as np

from analytic.algebra import balls
from analytic.algebra.convert import in_one_variable, to_fraction
from analytic.algebra.float_intervals import Floats
from analytic.algebra.intervals import (
    Interval,
    hull,
    inner_ends,
    open_interval,
    roots_in,
    sample_between,
    united,
)
from analytic.algebra.real import Real
from analytic.algebra.roots import fraction_between
from analytic.errors import LimitError, NotApplicable, Undecided
from analytic.forms.reading import learners_of
from analytic.guides.branches import BranchFollower, entries_of, guesses_beside, guesses_in
from analytic.models.description import Description
from analytic.models.kept_states import KeepsStates
from analytic.models.model import Model
from analytic.proofs.bifurcations.findings import Findings, RangeSurvey
from analytic.proofs.bifurcations.stretches import Explorer
from analytic.proofs.branches.events import BITS, certified
from analytic.proofs.branches.survey import MAX_DIMENSION, Survey
from analytic.results.bifurcations import Bifurcations, Phase, StateBifurcation, StateBifurcations
from analytic.results.critical_values import CriticalValues
from analytic.results.shares import Shares
from analytic.systems.families.domain import Domain, is_inside
from analytic.systems.families.infinite import typed_limit
from analytic.systems.families.several import StateFamily
from analytic.verbs.bifurcations.many_grammars import MAX_VALUES, simplex_bifurcations
from analytic.verbs.bifurcations.route import Route
from analytic.verbs.cycles import cycles
from analytic.verbs.fixed_points import fixed_points

#: The most variables in which branches are followed.
MAX_FOLLOWED = 32
#: Where branches are first picked up, as parts of the range, and how many later places there are.
_SEEDS, _MAX_SEEDS = (Fraction(1, 16), Fraction(1, 2), Fraction(15, 16)), 12
#: The microseconds that the searches for a diagram may take.
_DIAGRAM_EFFORT = 3e6
#: The most guesses that are taken from branches, and the most turns of a diagram that are tried.
_MAX_GUESSES, _MAX_TURNS = 160, 60
#: A value and a state at which a branch ends, if the flag is set, or changes its stability.
Turn = tuple[float, Floats, bool]


@dataclass
class SeveralVariables(Route):
    """The search is tried in few variables, and branches are followed wherever it leaves much."""

    period: int = 1
    #: A caller that has traced the branches in floats gets a shorter search, and no portraits for
    #: what that leaves.
    traced: Callable[[], Iterable[Turn]] | None = None
    #: The values near which floats saw a change that is not certified.
    _missed: list[float] = field(default_factory=list)

    @cached_property
    def explorer(self) -> Explorer:
        # The branches are followed from portraits that are then shown.
        return Explorer(
            self._findings, lru_cache(2 * _MAX_SEEDS)(self._portrait), _census, self.period
        )

    @property
    def _job(self) -> str:
        return "bifurcations of cycles" if self.period > 1 else "bifurcations in several variables"

    def check(self, general: Description) -> None:
        if general.dimension > MAX_FOLLOWED and not isinstance(general, Model):
            raise LimitError(
                f"{general.name} has {general.dimension:,} variables, and bifurcations are "
                f"followed in at most {MAX_FOLLOWED}. Use fewer communities, or sweep."
            )

    def along_values(
        self, model: Description, name: str, values: Sequence[int]
    ) -> Bifurcations | CriticalValues:
        if name == "K" and self.period == 1 and isinstance(model, Model):
            return simplex_bifurcations(model, name, values, self.digits)
        if len(values) > MAX_VALUES:
            raise LimitError(
                f"{name} has {len(values):,} values, past the limit of {MAX_VALUES} for several "
                "variables or cycles. Use a narrower range."
            )
        return super().along_values(model, name, values)

    def result(
        self, model: Description, name: str, whole: Interval, found: RangeSurvey
    ) -> StateBifurcations:
        """States and portraits that were found for a frozen learner are given to the model."""
        points = tuple(
            replace(event, state=Shares(model, event.state.values))
            if isinstance(event, StateBifurcation) and event.state
            else StateBifurcation(event.value, event.kind, None, event.degree)
            for event in found.events
        )
        portraits = [cast(Any, own.portrait) for own in found.stretches]
        phases = tuple(
            Phase(own.interval, own.sample, replace(listed, model=model.subs(**{name: own.sample})))
            for own, listed in zip(found.stretches, portraits, strict=True)
        )
        gaps, missed = (tuple(found.excluded), tuple(found.unresolved)), tuple(self._missed)
        return StateBifurcations(model, name, whole, points, phases, *gaps, self.period, missed)

    def _portrait(self, model: Description, digits: int) -> Any:
        if self.period > 1:
            return cycles(model, self.period, digits=digits)
        return fixed_points(model, digits=digits)

    def _findings(self, model: Description, span: Interval, effort: float) -> Findings:
        digits, (low, high) = self.digits, _searched_ends(model, span)
        if model.is_at_limit:
            typed = typed_limit(model, fraction_between(span.low, span.high))
            if typed is None and self.period > 1:
                reason = f"the map of {model} jumps from one share to the next"
                raise NotApplicable(
                    self._job, reason, "a large whole K, or cycles at single values"
                )
            if typed is None or not typed.free:
                return Findings()
            model = typed
        (name,) = model.free
        family = StateFamily(model, low + (high - low) * Fraction(37, 97), self.period)
        if self.period > 1 and not (family.has_terms or model.is_algebraic):
            raise NotApplicable(
                self._job,
                "with one share they are followed only where the map is a ratio of polynomials, "
                "and a function or an exponent that varies or is not whole, such as select, "
                "gives none",
                "cycles at single values",
            )
        if not family.has_terms:
            model.require_algebraic(self._job)
        budget = _DIAGRAM_EFFORT * effort if self.traced else np.inf
        survey = Survey(family, (low, high), guesses_in, budget)
        survey.doubts += _outside(span, low, high)
        survey.doubts += _doubted_as_model(model, open_interval(low, high))

        def portrait(value: Fraction) -> Any:
            return self.explorer.portrait(model.subs(**{name: value}), digits)

        seeds: list[Fraction] = []
        with np.errstate(all="ignore"):
            survey.doubts += [span] * (not _search(survey))
            widths = (float(doubt.high) - float(doubt.low) for doubt in survey.doubts)
            if max(widths, default=0) > (high - low) / 32:
                seeds, missed = (
                    ([], _confirm(survey, self.traced()))
                    if self.traced
                    else _follow(survey, portrait)
                )
                self._missed += missed
        points = _listed(survey, span, digits)
        return Findings(points, list(_inside(survey.doubts, span, digits)), seeds)


def _census(portrait: Any) -> tuple[object, ...]:
    """States have no order, so two portraits are the same if they have as many of each kind."""
    return portrait.continuum, *sorted(item.stability.value for item in portrait)


def _search(survey: Survey) -> bool:
    """Search all states and values, if the variables are few. The answer is whether that ran.
    A map that contracts has nothing to search for."""
    if survey.family.contracts:
        return True
    if len(survey.family.whole.axes) <= MAX_DIMENSION:
        with suppress(LimitError):
            survey.search_all()
            if not all(isinstance(own, Model) for own in learners_of(survey.family.model)):
                survey.check_border()
            return True
    return False


def _searched_ends(model: Description, span: Interval) -> tuple[Fraction, Fraction]:
    """The search needs rational ends. A learner that is frozen is still a model a little past an
    irrational jump, so the range is widened there. At any other irrational end it is narrowed."""
    inner, ends = inner_ends(span), []
    if span.low.rational is not None and span.high.rational is not None:
        return inner
    for side, end in enumerate((span.low, span.high)):
        below, above = end.refine(12).bounds
        near = Interval(Real(below), Real(above))
        is_safe = not model.is_at_limit and is_inside(model, near)
        ends.append(hull(near)[side] if is_safe else inner[side])
    return ends[0], ends[1]


def _outside(span: Interval, low: Fraction, high: Fraction) -> list[Interval]:
    """The parts of a span before `low` and after `high`."""
    return [Interval(a, b) for a, b in ((span.low, Real(low)), (Real(high), span.high)) if a < b]


def _doubted_as_model(model: Description, span: Interval) -> list[Interval]:
    """Where a chance may reach 0 or 1, and where typed formulas are not proved to be a map.
    Formulas that are seen to be none are refused."""
    (name,), (low, high) = model.free, hull(span)
    typed = [own for own in model.conditions() if isinstance(own, KeepsStates)]
    borders = [p for own in typed for p in own.poles(name)]
    marks = roots_in(span, map(in_one_variable, [*borders, *Domain(model).borders()]))
    stretches = list(pairwise([span.low, *marks, span.high]))
    samples = [sample_between(*pair) for pair in stretches]
    for value in (*samples, *(low + (high - low) * Fraction(k, 64) for k in (1, 16, 48, 63))):
        if value not in marks:
            model.subs(**{name: value})
    doubts = [Interval(mark, mark) for mark in marks]
    for condition, stretch in product(typed, stretches):
        doubts += _unproved(model, name, condition, *stretch)
    return doubts


def _unproved(
    model: Description, name: str, condition: KeepsStates, start: Real, stop: Real
) -> list[Interval]:
    """The parts of an open stretch on which typed formulas are not proved to keep their domain.

    Where the proof fails, as it may for a function that has a pole at an end, less is tried."""
    low, high = start.bounds[1], stop.bounds[0]
    for gap in (Fraction(0), (high - low) / (1 << 20), (high - low) / (1 << 8)):
        verdict = condition.holds_between(name, low + gap, high - gap)
        if verdict is True:
            return _outside(Interval(start, stop), low + gap, high - gap)
        if verdict is not False:
            model.subs(**{name: verdict})
            break
    return [Interval(start, stop)]


def _follow(
    survey: Survey, portrait: Callable[[Fraction], Any]
) -> tuple[list[Fraction], list[float]]:
    """Follow every branch from a few samples, and then from one between each two bifurcations.

    The answer is the samples, and the values near which floats saw a change that is not certified.
    """
    family, (low, high), seen = survey.family, survey.ends, list[float]()
    follower, seeds = BranchFollower(family), [low + (high - low) * part for part in _SEEDS]
    for value in seeds:
        found = portrait(value)
        states = (
            [(x, x.complement) if isinstance(x := c.points[0], Real) else x for c in found]
            if family.period > 1
            else [f[0].shares for f in found.families]
        )
        guesses = follower.guesses(value, [np.array(list(map(float, s))) for s in states])
        for guess in islice(guesses, _MAX_GUESSES - len(seen)):
            seen.append(guess.start[-1])
            with suppress(LimitError, Undecided):
                if event := certified(family, guess):
                    survey.offer(event)
        if value == seeds[-1] and len(seen) < _MAX_GUESSES:
            cuts = sorted({Fraction(float(e.point()[-1])) for e in survey.events})
            for a, b in pairwise([low, *(cut for cut in cuts if low < cut < high), high]):
                if len(seeds) < _MAX_SEEDS and not any(a < seed < b for seed in seeds):
                    seeds.append(sample_between(Real(a), Real(b)))
    known = [float(low), float(high), *(float(e.point()[-1]) for e in survey.events)]
    missed: list[float] = []
    for t in sorted(seen):
        if all(abs(t - own) > (high - low) / 1000 for own in (*known, *missed)):
            missed.append(t)
    return sorted(seeds), missed


def _confirm(survey: Survey, turns: Iterable[Turn]) -> list[float]:
    """Certify a bifurcation beside each turn. The answer is the values where that failed."""
    family, (low, high), missed = survey.family, survey.ends, []

    def is_listed(value: float, entries: Floats) -> bool:
        near = (e for e in survey.events if abs(float(e.point()[-1]) - value) < (high - low) / 2000)
        others = (np.sort(np.array(event.entries(), float)) for event in near)
        return any(np.abs(own - np.sort(entries)).max() < 0.03 for own in others)

    fresh = (
        (value, t, entries, is_end)
        for value, shares, is_end in turns
        for t in [Fraction(value).limit_denominator(1 << 20)]
        if not is_listed(value, entries := entries_of(family, t, shares))
    )
    for value, t, entries, is_end in islice(fresh, _MAX_TURNS):
        for guess in guesses_beside(family, t, entries, is_end):
            with suppress(LimitError, Undecided):
                if event := certified(family, guess):
                    survey.offer(event)
            if is_listed(value, entries):
                break
        missed += [value] * (not is_listed(value, entries))
    return missed


def _listed(survey: Survey, whole: Interval, digits: int) -> list[StateBifurcation]:
    """The events in the range and the domain, ascending. The others of which that is not known,
    and those whose order is not known, add to the doubts."""
    general = survey.family.model
    listed: list[StateBifurcation] = []
    for event in sorted(survey.events, key=lambda own: own.point()[-1].mid()):
        if event.kind is None:
            continue
        value, state = event.exactly()
        signs = [(x > 0) - (x < 0) for x in state] if isinstance(state, tuple) else event.signs()
        if -1 in signs:
            continue
        t = event.point()[-1]
        with balls.precision(BITS):
            ends = [Real(to_fraction(end.fmpq())) for end in (t.lower(), t.upper())]
        near = Interval(ends[0], ends[1])
        is_exact = value.rational is not None or value.as_root() is not None
        if None in signs or not (is_exact or balls.sign(t)):
            survey.doubts.append(near)
            continue
        try:
            if not whole.low < value < whole.high:
                continue
        except Undecided:
            survey.doubts.append(near)
            continue
        cells = event.cells if len(general.simplices) == 1 else ()
        value, shares = value.refine(digits), Shares.of(general, state, digits, cells)
        degree = root.polynomial.degree() if (root := value.as_root()) else None
        if listed and listed[-1].value.ball(BITS).overlaps(value.ball(BITS)):
            if (
                is_exact
                and (listed[-1].degree or listed[-1].rational is not None)
                and listed[-1].value == value
            ):
                value = listed[-1].value
            else:
                survey.doubts.append(near)
        at = shares[0] if len(shares) == 2 else None
        is_clear = survey.family.period == 1 and not any(value in doubt for doubt in survey.doubts)
        copies = survey.copies(event) if is_clear else None
        proof = survey.family, event
        listed.append(StateBifurcation(value, event.kind, at, degree, shares, copies, proof))
    return listed


def _inside(doubts: Sequence[Interval], whole: Interval, digits: int) -> Iterator[Interval]:
    """The doubts, joined and cut to the open range. The ends of a stretch are made short."""
    unit = Fraction(1, 10**12)
    rounded = (
        d
        if d.low is d.high
        else Interval(
            Real(d.low.bounds[0] // unit * unit), Real(-(-d.high.bounds[1] // unit) * unit)
        )
        for d in doubts
    )
    for doubt in united(rounded):
        if doubt.low < whole.high and whole.low < doubt.high:
            low, high = max(whole.low, doubt.low), min(whole.high, doubt.high)
            first = low.refine(digits)
            yield Interval(
                first,
                first if low is high else high.refine(digits),
                low is not whole.low,
                high is not whole.high,
            )
