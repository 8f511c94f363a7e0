"""`bifurcations` along a continuous parameter, in several variables or for cycles."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import islice, pairwise, product
from typing import Any

import numpy as np

from analytic.algebra import balls
from analytic.algebra.convert import in_one_variable, to_fraction
from analytic.algebra.float_intervals import Floats
from analytic.algebra.intervals import Interval, open_interval, roots_in, sample_between, united
from analytic.algebra.real import Real
from analytic.errors import InputError, LimitError, NotApplicable, Undecided
from analytic.forms.reading import form_of
from analytic.guides.branches import BranchFollower, entries_of, guesses_beside, guesses_in
from analytic.models.description import Description
from analytic.models.kept_states import KeepsStates
from analytic.models.model import Model
from analytic.models.ranges import Domain, is_bounded
from analytic.proofs.branches.events import BITS, certified
from analytic.proofs.branches.survey import MAX_DIMENSION, Survey
from analytic.results.bifurcations import Phase, StateBifurcation, StateBifurcations
from analytic.results.shares import Shares
from analytic.systems.families.domain import Domain as Region
from analytic.systems.families.several import StateFamily
from analytic.verbs.bifurcations.varied import with_free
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


def state_bifurcations(
    model: Description,
    name: str,
    ends: Domain | None,
    period: int,
    digits: int,
    traced: Callable[[], Iterable[Turn]] | None = None,
) -> StateBifurcations:
    """The search is tried in few variables, and branches are followed wherever it leaves much.

    A caller that has `traced` the branches in floats gets a shorter search, and no portraits for
    what that leaves."""
    general = _checked(model, name, ends, period)
    low, high = general.box[name]
    whole = open_interval(Real(low).refine(digits), Real(high).refine(digits))
    family = StateFamily(general, low + (high - low) * Fraction(37, 97), period)
    survey = Survey(family, (low, high), guesses_in, _DIAGRAM_EFFORT if traced else np.inf)
    is_typed = not all(isinstance(learner, Model) for learner in _learners(general))
    typed = [own for own in general.conditions() if isinstance(own, KeepsStates)]
    borders = [p for own in typed for p in own.poles(name)]
    marks = roots_in(whole, map(in_one_variable, [*borders, *Region(general).borders()]))
    # A description that is no model on a part of the range is refused here.
    samples = [sample_between(*pair) for pair in pairwise([whole.low, *marks, whole.high])]
    samples += [low + (high - low) * Fraction(k, 64) for k in (1, 16, 48, 63)]
    for value in samples:
        if value not in marks:
            general.subs(**{name: value})
    survey.doubts += [Interval(mark, mark) for mark in marks]
    for condition, stretch in product(typed, pairwise([whole.low, *marks, whole.high])):
        survey.doubts += _unproved(general, name, condition, *stretch)

    @cache
    def portrait(value: Fraction) -> Any:
        own = general.subs(**{name: value})
        return (
            cycles(own, period, digits=digits) if period > 1 else fixed_points(own, digits=digits)
        )

    with np.errstate(all="ignore"):
        is_searched = False
        if len(survey.family.whole.axes) <= MAX_DIMENSION:
            with suppress(LimitError):
                survey.search_all()
                if is_typed:
                    survey.check_border()
                is_searched = True
        survey.doubts += [whole] * (not is_searched)
        seeds: list[Fraction] = []
        missed: list[float] = []
        if general.dimension > 1 and any(
            float(d.high) - float(d.low) > (high - low) / 32 for d in survey.doubts
        ):
            seeds, missed = (
                ([], _confirm(survey, traced())) if traced else _follow(survey, portrait)
            )
    points = _listed(survey, whole, digits)
    doubts = list(_inside(survey.doubts, whole, digits))
    phases = _phases(whole, points, doubts, portrait, seeds, digits)
    return StateBifurcations(
        general, name, whole, tuple(points), phases, (), tuple(doubts), period, tuple(missed)
    )


def _learners(model: Description) -> Sequence[Description]:
    return getattr(model, "kinds", [model])


def _unproved(
    model: Description, name: str, condition: KeepsStates, start: Real, stop: Real
) -> list[Interval]:
    """The parts of an open stretch on which typed formulas are not proved to keep their domain.

    Where the proof fails, as it may for a function that has a pole at an end, less is tried."""
    low, high = start.bounds[1], stop.bounds[0]
    for gap in (Fraction(0), (high - low) / (1 << 20), (high - low) / (1 << 8)):
        verdict = condition.holds_between(name, low + gap, high - gap)
        if verdict is True:
            left = (start, Real(low + gap)), (Real(high - gap), stop)
            return [Interval(a, b) for a, b in left if a < b]
        if verdict is not False:
            model.subs(**{name: verdict})
            break
    return [Interval(start, stop)]


def _checked(model: Description, name: str, ends: Domain | None, period: int) -> Description:
    """The model in which only this parameter is free, if its map is smooth and small enough."""
    job = "bifurcations of cycles" if period > 1 else "bifurcations in several variables"
    if model.dimension > 1 and not is_bounded(
        ends or model.free.get(name) or model.parameters[name].domain
    ):
        raise InputError(f"{name} needs a range with two ends here. Give one, as in {name}=0..1.")
    general = with_free(model, {name: ends})
    instead = "fixed-points or cycles at single values, or sweep"
    if period > 1 and general.dimension > 1 and isinstance(general, Model):
        raise NotApplicable(
            job, "the cycles of one learner of many grammars are not listed", "sweep"
        )
    if any(own.is_at_limit or form_of(own).moving_cut for own in _learners(general)):
        raise NotApplicable(
            job, f"the map of {general} jumps, and this needs a smooth one", instead
        )
    if not StateFamily(general, Fraction(0)).has_terms:
        general.require_algebraic(job)
    if general.dimension > MAX_FOLLOWED and not isinstance(general, Model):
        raise LimitError(
            f"{general.name} has {general.dimension:,} variables, and bifurcations are followed in "
            f"at most {MAX_FOLLOWED}. Use fewer communities, or sweep."
        )
    return general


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
            [c.points[0] for c in found]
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
        at = shares[0] if general.dimension == 1 else None
        is_clear = survey.family.period == 1 and not any(value in doubt for doubt in survey.doubts)
        copies = survey.copies(event) if is_clear else None
        listed.append(
            StateBifurcation(value, event.kind, at, degree, shares, copies, event.calm_side())
        )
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


def _phases(
    whole: Interval,
    points: Sequence[StateBifurcation],
    doubts: list[Interval],
    portrait: Callable[[Fraction], Any],
    seeds: Sequence[Fraction],
    digits: int,
) -> tuple[Phase, ...]:
    """A phase for each stretch that is cleared. In the others, one for each sample alone."""
    spans = []
    edges = [whole.low, *(end for doubt in doubts for end in (doubt.low, doubt.high)), whole.high]
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        if start < stop:
            cuts = {id(p.value): p.value for p in points if start < p.value < stop}.values()
            spans += [
                (sample_between(a, b), open_interval(a, b))
                for a, b in pairwise([start, *cuts, stop])
            ]
    for seed in seeds:
        if any(doubt.low < seed < doubt.high for doubt in doubts):
            spans.append((seed, Interval(only := Real(seed).refine(digits), only)))
    spans.sort(key=lambda pair: pair[0])
    return tuple(Phase(span, Real(value).refine(digits), portrait(value)) for value, span in spans)
