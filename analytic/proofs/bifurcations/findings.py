"""The records of what has been proved about a range of one parameter."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.errors import Undecided
from analytic.models.description import Description
from analytic.proofs.fixed_points.portrait import portrait_of, rough_portrait
from analytic.proofs.fixed_points.records import Portrait, Stability
from analytic.proofs.words import Word

#: The highest degree at which the equation of a bifurcation's value is worked out.
_LISTED_DEGREE = 60


class Kind(Word):
    """The normal form of the map on the real line, or `jump` where the map itself jumps."""

    FOLD = "fold"
    TRANSCRITICAL = "transcritical"
    PITCHFORK = "pitchfork"
    FLIP = "flip"
    NEIMARK_SACKER = "neimark-sacker"
    SYMMETRY_BREAKING = "symmetry-breaking"
    DEGENERATE = "degenerate"
    JUMP = "jump"


@dataclass(frozen=True)
class Bifurcation:
    """A change in the fixed points. It can be given to a model as the parameter's value."""

    value: Real
    kind: Kind
    #: The share at which it happens. None for a jump, and where every point is fixed.
    at: Real | None = None
    #: A bound on the degree of the value's equation, where it has one.
    degree: int | None = None

    @property
    def rational(self) -> Fraction | None:
        return self.value.rational

    @property
    def polynomial(self) -> tuple[int, ...] | None:
        """The value's minimal polynomial, the constant first, where its degree is modest."""
        is_modest = self.rational is not None or 0 < (self.degree or 0) <= _LISTED_DEGREE
        return self.value.minimal_polynomial() if is_modest else None

    def __float__(self) -> float:
        return float(self.value)

    def __str__(self) -> str:
        return str(self.value)

    def _repr_markdown_(self) -> str:
        share = "" if self.at is None else f", where the share is {self.at._repr_latex_()}"
        return f"Bifurcation ({self.kind}) at {self.value._repr_latex_()}{share}."

    def _as_number_(self) -> Real:
        return self.value


class Findings(NamedTuple):
    """What one method shows about a range: bifurcations, and the stretches that may hide more."""

    events: Sequence[Bifurcation] = ()
    unresolved: Sequence[Interval] = ()
    #: The values in those stretches whose portraits are to be shown, if the method chooses them.
    samples: Sequence[Fraction] | None = None


@dataclass(frozen=True)
class Postponed:
    """The portrait at one value of a model's parameter, which is found when it is called for."""

    model: Description
    name: str
    value: Real

    def __call__(self, is_rough: bool = False) -> Portrait:
        model = self.model.subs(**{self.name: self.value})
        portrait = rough_portrait(model) if is_rough else portrait_of(model, self.value.digits)
        if is_in_doubt(portrait):
            raise Undecided(f"the fixed points of {model} could not be listed. Use a smaller K.")
        return portrait


@dataclass(frozen=True)
class Stretch:
    """A range of the parameter with one portrait, which was found at the value `sample`."""

    interval: Interval
    sample: Real
    found: Portrait | Postponed

    @cached_property
    def portrait(self) -> Portrait:
        return self.found() if isinstance(self.found, Postponed) else self.found


class SimpleFindings(Findings):
    """Findings about a family so simple that its portraits will leave no doubt, and so can wait."""


class RangeSurvey(NamedTuple):
    """All that is known about a range: its bifurcations in ascending order, and what is between."""

    events: Sequence[Bifurcation] = ()
    stretches: Sequence[Stretch] = ()
    #: The values and stretches at which the description is no model.
    excluded: Sequence[Interval] = ()
    #: The only places where further bifurcations could be.
    unresolved: Sequence[Interval] = ()

    @property
    def dividers(self) -> list[Real]:
        """The values of the bifurcations, and the ends of what is excluded."""
        ends = (end for gap in self.excluded for end in (gap.low, gap.high))
        return [*(event.value for event in self.events), *ends]


def is_in_doubt(portrait: Portrait) -> bool:
    return not portrait.complete or any(p.stability == Stability.UNDECIDED for p in portrait)


def signature(portrait: Portrait) -> tuple[object, ...]:
    """What two portraits share if they are the same: the stabilities, from left to right."""
    return portrait.continuum, *(point.stability for point in portrait)
