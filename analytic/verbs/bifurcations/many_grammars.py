"""`bifurcations` in K with more than two grammars: where the symmetric state gives way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from analytic.algebra.real import Real
from analytic.document import Block, Document, Grid, Inline, Paragraph, Verbatim
from analytic.errors import LimitError
from analytic.guides.simplex import dynamics_of
from analytic.models.description import Description
from analytic.models.model import Model
from analytic.proofs.bifurcations.findings import Bifurcation, Kind
from analytic.proofs.fixed_points.affine import Affine
from analytic.proofs.fixed_points.records import Stability
from analytic.proofs.fixed_points.spectrum import spectrum
from analytic.proofs.words import Word
from analytic.results.bifurcations import bifurcation_fields, symbol
from analytic.results.domains import domain_fields
from analytic.results.result import Listing
from analytic.results.shares import Shares
from analytic.results.simplex_points import SimplexPoint, brief
from analytic.systems.simplex.building import map_of, with_learner
from analytic.verbs.simplex_fixed_points import (
    Located,
    candidates,
    locate,
    symmetric_point,
    work_of,
)
from numeric.simplex.search import APART

MAX_VALUES = 200
#: The limit on the multiplications over all values.
MAX_WORK = 5e9
_DIGITS = 30


class Change(Word):
    LOSES = "the symmetric state loses stability"
    GAINS = "the symmetric state becomes stable"
    ANOTHER = "another stable state is first certified"


@dataclass(frozen=True)
class Critical(Bifurcation):
    """The first value at which `change` holds."""

    change: Change = Change.LOSES

    def fields(self) -> dict[str, Any]:
        return bifurcation_fields(self) | {"change": self.change.value}


class Stage(NamedTuple):
    value: int
    #: The symmetric state. In a model without symmetry, the point that equal shares lead to.
    central: SimplexPoint | None
    #: A stable state besides it. It is looked for only up to the first value that has one.
    other: SimplexPoint | None


@dataclass(frozen=True, repr=False)
class CriticalValues(Listing[Critical]):
    """The stability of the symmetric state is certified at every value. Other states come from a
    search, which may miss some, so the list is never `complete`."""

    model: Description
    parameter: str
    stages: tuple[Stage, ...]
    is_symmetric: bool
    complete = False

    @property
    def items(self) -> Sequence[Critical]:
        found = [(stage.value, Change.ANOTHER) for stage in self.stages if stage.other]
        verdicts = [(stage.value, _stability(stage)) for stage in self.stages if self.is_symmetric]
        for (_, before), (value, after) in pairwise(verdicts):
            if Stability.UNDECIDED not in (before, after) and Stability.STABLE in {before} ^ {
                after
            }:
                found.append((value, Change.LOSES if before == Stability.STABLE else Change.GAINS))
        return [Critical(Real.of(value), Kind.JUMP, change=what) for value, what in sorted(found)]

    def _first(self, change: Change) -> int | None:
        return next((int(float(event)) for event in self if event.change == change), None)

    @property
    def loses_stability(self) -> int | None:
        """The first value at which the symmetric state, stable at the one before, is not."""
        return self._first(Change.LOSES)

    @property
    def first_other_stable(self) -> int | None:
        """The first value at which another stable state was certified."""
        return self._first(Change.ANOTHER)

    @property
    def exit_status(self) -> int:
        return 3 if Stability.UNDECIDED in map(_stability, self.stages) else 0

    def fields(self) -> dict[str, Any]:
        central = "symmetric" if self.is_symmetric else "central"
        return {
            "model": str(self.model),
            "parameter": self.parameter,
            "domain": domain_fields(
                {self.parameter: (Fraction(self.stages[0].value), Fraction(self.stages[-1].value))}
            ),
            "complete": self.complete,
            "bifurcations": [event.fields() for event in self],
            "loses_stability": self.loses_stability,
            "first_other_stable": self.first_other_stable,
            "grammars": list(self.model.grammars),
            "stages": [
                {
                    self.parameter: value,
                    central: own and own.fields(),
                    "other": other and other.fields(),
                }
                for value, own, other in self.stages
            ],
        }

    def records(self) -> list[dict[str, Any]]:
        empty = dict.fromkeys(Critical(Real.of(0), Kind.JUMP).fields())
        status = {"parameter": self.parameter, "complete": self.complete}
        return [row | status for row in [event.fields() for event in self] or [empty]]

    def document(self) -> Document:
        name, first, last = symbol(self.parameter), self.stages[0].value, self.stages[-1].value
        headline = (Verbatim(str(self.model)), ": ", name, f" from {first} to {last}.")
        blocks: list[Block] = [Paragraph(headline)]
        blocks += [
            Paragraph(("At ", name, " = ", event.value, f" {event.change}.")) for event in self
        ]
        if not self.is_symmetric:
            blocks.append(
                Paragraph("With no symmetry, this follows the point that equal shares lead to.")
            )
        rows: list[list[Inline]] = []
        for stage in self.stages:
            radius = stage.central.spectral_radius if stage.central else None
            rows.append(
                [stage.value, _stability(stage).value, None if radius is None else brief(radius)]
            )
        state = "symmetric state" if self.is_symmetric else "stability"
        blocks.append(Grid((name, state, "spectral radius"), rows))
        caveat = "earlier" if self.first_other_stable else "in this range"
        blocks.append(Paragraph(f"No other stable state was found {caveat}, but one may exist."))
        return Document(blocks, self.model.latex_names())


def _stability(stage: Stage) -> Stability:
    return stage.central.stability if stage.central else Stability.UNDECIDED


def simplex_bifurcations(
    model: Description, parameter: str, values: Sequence[int], digits: int = _DIGITS
) -> CriticalValues:
    """The changes along ascending whole `values` of K."""
    if len(values) > MAX_VALUES:
        raise LimitError(
            f"{parameter} has {len(values):,} values, past the limit of {MAX_VALUES} for many "
            "grammars. Use a narrower range."
        )
    # The last is the likeliest to be refused, so it goes first.
    models: list[Model] = []
    work = 0.0
    for value in reversed(values):
        models.insert(0, with_learner(model.subs(**{parameter: value})))
        if (work := work + work_of(models[0], digits)) > MAX_WORK:
            raise LimitError(
                f"{parameter}={values[0]}..{values[-1]} with {len(model.grammars):,} grammars is "
                "past the limit on certified work. Use a narrower range, or fewer grammars."
            )
    stages: list[Stage] = []
    is_symmetric = all(dynamics_of(each).structure.symmetries() for each in models[-2:])
    for value, each in zip(values, models, strict=True):
        central = _central(each)
        point = central and _described(each, central, digits)
        is_sought = not any(stage.other for stage in stages) and not map_of(each).is_affine
        other = _other(each, central, digits) if central and is_sought else None
        if point and point.spectral_radius is not None:
            # Now, while this model's tables are still at hand.
            point.fields()
        stages.append(Stage(value, point, other))
    return CriticalValues(model.subs(**{parameter: None}), parameter, tuple(stages), is_symmetric)


def _central(model: Model) -> Located | None:
    if map_of(model).is_affine and len((chain := Affine(model)).classes) == 1:
        law = chain.stationary(chain.classes[0])
        return None if law is None else Located(law, ())
    return symmetric_point(model)


def _described(model: Model, point: Located, digits: int) -> SimplexPoint:
    shares = Shares.of(model, point.state, digits, point.cells)
    return SimplexPoint.of(shares, spectrum(model, point.state), family=1)


def _other(model: Model, central: Located, digits: int) -> SimplexPoint | None:
    def is_other(shares: Any) -> bool:
        return bool(np.abs(shares - central.floats()).max() > APART)

    for kind in candidates(model, stable_only=True):
        point = locate(model, kind.shares) if is_other(kind.shares) else None
        if point and is_other(point.floats()):
            found = _described(model, point, digits)
            if found.stability == Stability.STABLE:
                return found
    return None
