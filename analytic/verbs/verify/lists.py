"""What `fixed_points` and `bifurcations` have proved, in the terms that the prover reads."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from typing import Any, cast

from analytic.algebra.cells_roots import Census
from analytic.algebra.intervals import Interval, open_interval
from analytic.algebra.real import Real
from analytic.errors import Undecided
from analytic.forms.reading import form_of, learners_of
from analytic.models.description import Description
from analytic.models.expression import Number
from analytic.models.states import State
from analytic.proofs.bifurcations.findings import Kind
from analytic.proofs.claims.judge import census_of, holds_at, place_of
from analytic.proofs.claims.premises import Premises
from analytic.proofs.claims.surveyed import PhaseList, Situation, Threshold, has_many_grammars
from analytic.proofs.fixed_points.records import Portrait, Stability
from analytic.signs.families import EXPANDED_K
from analytic.signs.sign_oracle import whole_K
from analytic.signs.syntax import (
    ALWAYS,
    Claim,
    Property,
    StateTerm,
    Undefined,
    Unsettled,
    has_counts,
    shares_in,
)
from analytic.systems.families.domain import Domain
from analytic.systems.families.family import Family


def points_of(model: Description) -> Portrait:
    from analytic.verbs.fixed_points import fixed_points

    return cast(Portrait, fixed_points(model))


def survey_of(model: Description, low: Fraction, high: Fraction, claim: Claim) -> PhaseList:
    """The list between two values. It follows the shares, and those states that the claim names,
    which are always fixed."""
    from analytic.verbs.bifurcations.verb import bifurcations

    states = {term for term in shares_in(claim) if isinstance(term, StateTerm)}
    if has_many_grammars(model) and not has_counts(claim):
        if summed := _of_symmetric_state(model, states, low, high):
            return summed
        if (whole_K(model) or 0) <= EXPANDED_K:
            raise Unsettled("the list of bifurcations is not the quickest route")
    (name,), phases = model.free, []
    narrowed = model if model.free[name] == (low, high) else model.subs(**{name: (low, high)})
    found: Any = bifurcations(narrowed, name)
    followed = dict(_fixed_states(model, states, low, high))
    lines: dict[object, object] = {term: state for term, state in followed.items() if state}
    is_asked = shares_in(claim) or any(event.kind != Kind.FOLD for event in found.points)
    if is_asked and model.simplices == (2,) and not model.is_at_limit:
        lines = {share: share for share in Family(model, budget=-1).lines}
    for phase in found.phases:
        with suppress(Undecided):
            points = phase.outline()
            kinds: dict[object, Stability] = {place_of(p): p.stability for p in points if lines}
            held = tuple((key, kinds[place]) for key, place in lines.items() if place in kinds)
            for term in followed.keys() - lines.keys():
                held += tuple((term, kind) for kind in _kinds_at(model, term, phase.sample))
            phases.append((phase.interval, Situation(census_of(points), held)))
    doubts = found.unresolved or ([] if found.complete else [open_interval(low, high)])
    return PhaseList(list(map(_threshold, found.points)), phases, found.excluded, doubts)


def _kinds_at(model: Description, term: StateTerm, value: Real) -> Iterator[Stability]:
    """Whether a state that moves with the parameter is stable or unstable at a rational value."""
    for kind in (Stability.STABLE, Stability.UNSTABLE) if value.rational is not None else ():
        with suppress(Undefined, Unsettled):
            values = dict.fromkeys(model.free, cast(Fraction, value.rational))
            if holds_at(model, values, Property(term, kind.value), ALWAYS, points_of):
                yield kind
                return


def _of_symmetric_state(
    model: Description, states: set[StateTerm], low: Fraction, high: Fraction
) -> PhaseList | None:
    """Where the symmetric state of a large learner is stable. The phases hold no counts."""
    from analytic.proofs.claims.symmetric import stretches, symmetric_sums

    (name,), size = model.free, len(model.grammars)
    sums = None if _has_borders(model, low, high) else symmetric_sums(model)
    equal = (Number(Fraction(1, size)),) * size
    if not sums or states not in ({StateTerm(equal, (0,) * own)} for own in (sums.is_next, True)):
        return None
    model.subs(**{name: (low + high) / 2})  # With no borders, this one model speaks for all.
    (state,), phases = states, []
    for start, stop, is_stable in stretches(sums.eigenvalues, (low, high)):
        held = state, Stability.STABLE if is_stable else Stability.UNSTABLE
        span = Interval(Real(start), Real(high if stop is None else stop))
        phases.append((span, Situation(Census(0, 0), (held,))))
    return PhaseList((), phases)


def _has_borders(model: Description, low: Fraction, high: Fraction) -> bool:
    """Whether a chance may reach 0 or 1 between these values."""
    return bool(Domain(model).borders_in(open_interval(low, high)))


def _threshold(event: Any) -> Threshold:
    if getattr(event, "certificate", None) is None:
        return Threshold(event.value, event.kind, None if event.at is None else event.at.rational)
    from analytic.proofs.claims.arms import arms_of

    arms = cache(partial(arms_of, *event.certificate))
    return Threshold(event.value, event.kind, None, event.copies, arms, lambda: event.polynomial)


def _fixed_states(
    model: Description, terms: set[StateTerm], low: Fraction, high: Fraction
) -> Iterator[tuple[StateTerm, State | None]]:
    """Those of the states that are always fixed, each with its shares unless they move. Across a
    jump, or where a chance reaches 0, a phase keeps only its counts, and so says nothing of any one
    state."""
    if not terms or any(m.is_at_limit or form_of(m).moving_cut for m in learners_of(model)):
        return
    if _has_borders(model, low, high):
        return
    from analytic.proofs.claims.arms import is_always_fixed

    premises = Premises(model, ALWAYS, dict.fromkeys(model.free, (low, high)))
    for term in terms:
        shares = list(map(model.resolve, term.parts))
        state = tuple(share.value for share in shares if isinstance(share, Number))
        if term.is_next or len(state) < len(shares):
            if premises.known(Property(term, "fixed")):
                yield term, None
        elif is_always_fixed(model, (low + high) / 2, state):
            yield term, state
