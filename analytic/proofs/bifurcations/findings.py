"""The records of what has been proved about a range of one parameter."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.proofs.fixed_points.records import Portrait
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

    def _as_number_(self) -> Real:
        return self.value


class Findings(NamedTuple):
    """What one method shows about a range: bifurcations, and the stretches that may hide more."""

    events: Sequence[Bifurcation] = ()
    unresolved: Sequence[Interval] = ()


@dataclass(frozen=True)
class Stretch:
    """A range of the parameter with one portrait, which was found at the value `sample`."""

    interval: Interval
    sample: Real
    portrait: Portrait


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


def signature(portrait: Portrait) -> tuple[object, ...]:
    """What two portraits share if they are the same: the stabilities, from left to right."""
    return portrait.continuum, *(point.stability for point in portrait)
