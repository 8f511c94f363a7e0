"""The records of what has been proved about a range of one parameter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.proofs.words import Word

#: The highest degree at which the equation of a bifurcation's value is worked out.
_LISTED_DEGREE = 60


class Kind(Word):
    """The normal form of the map on the real line, or `jump` where the map itself jumps."""

    FOLD = "fold"
    TRANSCRITICAL = "transcritical"
    PITCHFORK = "pitchfork"
    FLIP = "flip"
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
