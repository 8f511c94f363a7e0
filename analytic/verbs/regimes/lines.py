"""The bifurcations on a line of a parameter plane."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from analytic.algebra.real import Real
from analytic.errors import InputError, NoModel
from analytic.models.description import Description
from analytic.proofs.bifurcations.findings import Bifurcation
from analytic.results.bifurcations import Phase
from analytic.verbs.bifurcations.stretches import along


class Line(NamedTuple):
    events: Sequence[Bifurcation] = ()
    #: The values of the events, and the ends of the stretches on which there is no model.
    dividers: Sequence[Real] = ()
    phases: Sequence[Phase] = ()
    complete: bool = True


def events_on_line(
    model: Description, held: int, value: Fraction, digits: int, effort: float = 1
) -> Line:
    """The free parameter number `held` has this value, and the other one varies."""
    names = list(model.free)
    try:
        line = model.subs(**{names[held]: value})
    except InputError:
        return Line()
    try:
        found = along(line, names[1 - held], digits, effort=effort)
    except NoModel:
        return Line()
    ends = [end for gap in found.excluded for end in (gap.low, gap.high)]
    return Line(found.points, [*(e.value for e in found), *ends], found.phases, found.complete)
