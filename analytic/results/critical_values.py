"""The result of `bifurcations` in K, for a model with more than two grammars."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from analytic.algebra.real import Real
from analytic.document import Block, Grid, Inline, Paragraph
from analytic.models.description import Description
from analytic.proofs.bifurcations.findings import Bifurcation, Kind
from analytic.proofs.fixed_points.records import Stability
from analytic.proofs.words import Word
from analytic.results.bifurcations import bifurcation_fields
from analytic.results.domains import domain_fields
from analytic.results.result import Listing, brief, status_rows, symbol
from analytic.results.simplex_points import SimplexPoint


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
    """What was found at one value of K."""

    value: int
    #: The symmetric state. In a model without symmetry, the point that equal shares lead to.
    central: SimplexPoint | None
    #: A stable state besides it. It is looked for only up to the first value that has one.
    other: SimplexPoint | None


@dataclass(frozen=True, repr=False)
class CriticalValues(Listing[Critical]):
    """The values of K at which the stable states of a model with many grammars change.

    The stability of the symmetric state is certified at every value. Other states come from a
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
            is_decided = Stability.UNDECIDED not in (before, after)
            if is_decided and (before == Stability.STABLE) != (after == Stability.STABLE):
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
        columns = Critical(Real.of(0), Kind.JUMP).fields()
        status = {"parameter": self.parameter, "complete": self.complete}
        return status_rows((event.fields() for event in self), status, columns)

    def blocks(self, whole: bool) -> Iterator[Block]:
        name, first, last = symbol(self.parameter), self.stages[0].value, self.stages[-1].value
        yield self.headline(name, f" from {first} to {last}.")
        for event in self:
            yield Paragraph(("At ", name, " = ", event.value, f" {event.change}."))
        if not self.is_symmetric:
            yield Paragraph("With no symmetry, this follows the point that equal shares lead to.")
        rows: list[list[Inline]] = []
        for stage in self.stages:
            radius = stage.central.spectral_radius if stage.central else None
            rows.append(
                [stage.value, _stability(stage).value, None if radius is None else brief(radius)]
            )
        state = "symmetric state" if self.is_symmetric else "stability"
        yield Grid((name, state, "spectral radius"), rows, ("The stability by ", name, "."))
        caveat = "earlier" if self.first_other_stable else "in this range"
        yield Paragraph(f"No other stable state was found {caveat}, but one may exist.")


def _stability(stage: Stage) -> Stability:
    return stage.central.stability if stage.central else Stability.UNDECIDED
