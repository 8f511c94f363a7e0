"""What `fixed_points` and `bifurcations` have proved, in the terms that the prover reads."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from typing import Any, cast

from analytic.algebra.convert import in_one_variable
from analytic.algebra.intervals import open_interval, roots_in
from analytic.errors import Undecided
from analytic.forms.reading import form_of, learners_of
from analytic.models.description import Description
from analytic.models.expression import Expr, Number
from analytic.models.states import State
from analytic.proofs.claims.judge import census_of
from analytic.proofs.claims.surveyed import PhaseList, Situation, Threshold
from analytic.proofs.fixed_points.records import Portrait
from analytic.systems.families.domain import Domain
from analytic.systems.families.family import Family


def points_of(model: Description) -> Portrait:
    from analytic.verbs.fixed_points import fixed_points

    return cast(Portrait, fixed_points(model))


def survey_of(
    model: Description, low: Fraction, high: Fraction, states: Sequence[Expr] = ()
) -> PhaseList:
    """The list between two values. It follows those of the `states` that are always fixed."""
    from analytic.verbs.bifurcations.verb import bifurcations

    (name,), phases = model.free, []
    narrowed = model if model.free[name] == (low, high) else model.subs(**{name: (low, high)})
    found: Any = bifurcations(narrowed, name)
    is_line = model.simplices == (2,) and not model.is_at_limit
    lines = (
        Family(model, budget=-1).lines if is_line else [*_fixed_states(model, states, low, high)]
    )
    for phase in found.phases:
        with suppress(Undecided):
            points = phase.outline()
            places = ((getattr(p, "shares", p).rational, p.stability) for p in points if lines)
            held = tuple(pair for pair in places if pair[0] in lines)
            phases.append((phase.interval, Situation(census_of(points), held)))
    doubts = found.unresolved or ([] if found.complete else [open_interval(low, high)])
    return PhaseList(list(map(_threshold, found.points)), phases, found.excluded, doubts)


def _threshold(event: Any) -> Threshold:
    if getattr(event, "certificate", None) is None:
        return Threshold(event.value, event.kind, None if event.at is None else event.at.rational)
    from analytic.proofs.claims.arms import arms_of

    arms = cache(partial(arms_of, *event.certificate))
    return Threshold(event.value, event.kind, None, event.copies, arms)


def _fixed_states(
    model: Description, terms: Sequence[Expr], low: Fraction, high: Fraction
) -> Iterator[State]:
    """The same among the states that a claim names. Across a jump, or where a chance reaches 0, a
    phase keeps only its counts, and so says nothing of any one state."""
    if not terms or any(m.is_at_limit or form_of(m).moving_cut for m in learners_of(model)):
        return
    if roots_in(open_interval(low, high), map(in_one_variable, Domain(model).borders())):
        return
    from analytic.proofs.claims.arms import is_always_fixed

    for term in terms:
        shares = list(map(model.resolve, term.parts))
        state = tuple(share.value for share in shares if isinstance(share, Number))
        if len(state) == len(shares) and is_always_fixed(model, (low + high) / 2, state):
            yield state
