"""The result of `fixed_points`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

from analytic.algebra.convert import rational_text
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.algebra.sources import Coefficients, Root
from analytic.document import Block, Exact, Grid, Inline, Paragraph, joined
from analytic.models.description import Description
from analytic.proofs.fixed_points.records import FixedPoint, Portrait, Stability
from analytic.results.result import (
    Equilibria,
    brief,
    decimal,
    exactly,
    interval_fields,
    is_hidden_fraction,
    number_fields,
    share_symbol,
    status_rows,
)
from analytic.results.shares import exact_forms
from analytic.systems.line.interval import Jump

#: The longest equation, in bits of all its coefficients, that is written out beside a table.
_READABLE_BITS = 200


@dataclass(frozen=True, repr=False)
class FixedPoints(Equilibria[FixedPoint]):
    """Fixed points in ascending order. If `complete`, it is proved that there are no others.

    If `continuum`, every point is fixed and none is listed.
    """

    points: tuple[FixedPoint, ...]
    jumps: tuple[Jump, ...] = ()
    #: The only places where further fixed points could be.
    unresolved: tuple[Interval, ...] = ()

    @classmethod
    def of(cls, model: Description, found: Portrait) -> Self:
        return cls(model, found.points, found.jumps, found.unresolved, continuum=found.continuum)

    def _entries(self) -> dict[str, Any]:
        return {"fixed_points": [_point_fields(point) | self._exact(point) for point in self]}

    def fields(self) -> dict[str, Any]:
        return {
            **self._status(),
            "jumps": [_jump_fields(jump) for jump in self.jumps],
            "unresolved": [interval_fields(interval) for interval in self.unresolved],
        } | self._entries()

    def records(self) -> list[dict[str, Any]]:
        empty = _point_fields(FixedPoint(Real.of(0), None, None, Stability.UNDECIDED, None, None))
        rows = (_point_fields(point) | self._status() | self._exact(point) for point in self)
        return status_rows(rows, self._status(), empty)

    def _exact(self, point: FixedPoint) -> dict[str, Exact]:
        return {"exact": Exact(point.value)} if self.is_spelt_out else {}

    def summary(self) -> Inline:
        if self.continuum or not self.points:
            return "every point" if self.continuum else self._doubt()
        points = joined((brief(point.value), f" {point.stability}") for point in self)
        return (*points, self._doubt())

    def blocks(self, whole: bool) -> Iterator[Block]:
        if self.continuum:
            yield self.headline("every point of [0, 1] is fixed (a continuum).")
        else:
            status = "certified and complete" if self.complete else "not complete"
            yield self.headline(f"{len(self)} fixed point{'s' * (len(self) != 1)}, {status}.")
        if self.points:
            header = (share_symbol(self.model), "multiplicity", "multiplier", "stability", "basin")
            yield Grid(header, list(map(_row, self.points)), "The fixed points.")
        values = [point.value for point in self.points]
        if self.is_spelt_out:
            yield from exact_forms(values)
        for value in () if self.is_spelt_out else values:
            if (value.rational is None and _is_readable(value)) or is_hidden_fraction(
                value, values
            ):
                yield exactly(value)
        for point in self.points if not self.jumps else ():
            if point.multiplier is None and point.stability == Stability.UNSTABLE:
                yield Paragraph(("The slope is infinite at ", point.value, "."))
            if point.multiplier is None and point.stability == Stability.STABLE:
                yield Paragraph(("The slope at ", point.value, " is too near 0 to have digits."))
        for jump in self.jumps:
            left, value, right = (_plain(height) for height in jump.heights)
            sides = (("left", left), ("right", right))
            words: list[Inline] = ["The map jumps at ", jump.at, ": it is ", value, " there"]
            words += [(", and ", v, f" to the {name}") for name, v in sides if v is not None]
            yield Paragraph((*words, "."))
        for interval in self.unresolved:
            yield Paragraph(("Undecided: there may be fixed points in ", interval, "."))


def _point_fields(point: FixedPoint) -> dict[str, Any]:
    basin = point.basin
    return number_fields(point.value) | {
        "multiplicity": point.multiplicity,
        "multiplier": decimal(point.multiplier),
        "stability": point.stability.value,
        "attracts_from": None if point.attracts_from is None else list(point.attracts_from),
        "basin": basin and interval_fields(basin) | {"whole": basin.whole},
    }


def _row(point: FixedPoint) -> list[Inline]:
    basin: Inline = None
    if point.basin is not None:
        low, high = point.basin.low, point.basin.high
        span = replace(point.basin, low=brief(low), high=brief(high))
        shown = "itself" if low is high else span
        basin = shown if point.basin.whole else ("at least ", shown)
    multiplier = None if point.multiplier is None else brief(point.multiplier)
    return [point.value, point.multiplicity, multiplier, point.behaviour, basin]


def _is_readable(number: Real) -> bool:
    equation = number.source.equation if isinstance(number.source, Root) else None
    if not isinstance(equation, Coefficients):
        return False
    own = equation.polynomial
    return own.degree() <= 4 and own.length() * own.height_bits() <= _READABLE_BITS


def _plain(height: Real | None) -> Any:
    return height if height is None or height.rational is None else height.rational


def _jump_fields(jump: Jump) -> dict[str, Any]:
    sides = zip(("left", "image", "right"), map(_plain, jump.heights), strict=True)
    texts = {
        name: v.decimal() if isinstance(v, Real) else None if v is None else rational_text(v)
        for name, v in sides
    }
    return number_fields(Real.of(jump.at)) | texts | {"fixed": jump.value == jump.at}
