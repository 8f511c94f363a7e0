"""The result of `fixed_points`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from analytic.algebra.convert import rational_text
from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.algebra.sources import Coefficients, Root
from analytic.document import Block, Document, Exact, Grid, Inline, Notation, Paragraph, Verbatim
from analytic.models.description import Description
from analytic.results.result import Search, Word, interval_fields, number_fields
from analytic.systems.line.infinite import Jump


def share_symbol(model: Description) -> Notation:
    """The share, under the user's name for it."""
    return Notation(model.variable, f"<{model.variable}>")


#: The longest equation, in bits of all its coefficients, that is written out beside a table.
_READABLE_BITS = 200


class Stability(Word):
    """|f'| is below 1, above 1, exactly 1, or could not be compared with 1."""

    STABLE = "stable"
    UNSTABLE = "unstable"
    MARGINAL = "marginal"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Basin(Interval):
    """The largest interval around a fixed point from which every orbit tends to it.

    Unless `whole`, orbits from elsewhere may tend to it too.
    """

    whole: bool = True


@dataclass(frozen=True)
class FixedPoint:
    """A solution of f(x) = x. A field is None where it is undefined or could not be shown."""

    value: Real
    multiplicity: int | None
    multiplier: Real | None
    stability: Stability
    #: "left", "right", both or neither: where in [0, 1] neighbouring orbits come in from.
    attracts_from: tuple[str, ...] | None
    basin: Basin | None

    @property
    def rational(self) -> Fraction | None:
        return self.value.rational

    @property
    def complement(self) -> Real:
        return self.value.complement

    def __float__(self) -> float:
        return float(self.value)

    def _as_number_(self) -> Real:
        return self.value

    def fields(self) -> dict[str, Any]:
        basin = self.basin
        return number_fields(self.value) | {
            "multiplicity": self.multiplicity,
            "multiplier": None if self.multiplier is None else self.multiplier.decimal(),
            "stability": self.stability.value,
            "attracts_from": None if self.attracts_from is None else list(self.attracts_from),
            "basin": basin and interval_fields(basin) | {"whole": basin.whole},
        }

    @property
    def behaviour(self) -> str:
        """The stability in words, with the sides from which a marginal point attracts."""
        if self.stability != Stability.MARGINAL or self.attracts_from is None:
            return self.stability.value
        sides = ["neither side", f"the {''.join(self.attracts_from)}", "both sides"]
        return f"marginal, attracts from {sides[len(self.attracts_from)]}"


@dataclass(frozen=True, repr=False)
class FixedPoints(Search[FixedPoint]):
    """Fixed points in ascending order. If `complete`, it is proved that there are no others.

    If `continuum`, every point is fixed and none is listed.
    """

    model: Description
    points: tuple[FixedPoint, ...]
    continuum: bool = False
    jumps: tuple[Jump, ...] = ()
    #: The only places where further fixed points could be.
    unresolved: tuple[Interval, ...] = ()

    @property
    def items(self) -> Sequence[FixedPoint]:
        return self.points

    @property
    def exit_status(self) -> int:
        decided = all(point.stability != Stability.UNDECIDED for point in self.points)
        return 0 if self.complete and decided else 3

    def fields(self) -> dict[str, Any]:
        return {
            "model": str(self.model),
            "complete": self.complete,
            "continuum": self.continuum,
            "jumps": [_jump_fields(jump) for jump in self.jumps],
            "unresolved": [interval_fields(interval) for interval in self.unresolved],
            "fixed_points": [point.fields() for point in self.points],
        }

    def records(self) -> list[dict[str, Any]]:
        status = {"complete": self.complete, "continuum": self.continuum}
        empty = FixedPoint(Real.of(0), None, None, Stability.UNDECIDED, None, None).fields()
        return [row | status for row in [p.fields() for p in self] or [dict.fromkeys(empty)]]

    def document(self, exact: bool = False) -> Document:
        """With `exact`, every point is also given by its equation. Short ones always are."""
        blocks: list[Block] = [Paragraph((Verbatim(str(self.model)), self._headline()))]
        if self.points:
            header = (share_symbol(self.model), "multiplicity", "multiplier", "stability", "basin")
            blocks.append(Grid(header, [_row(point) for point in self.points]))
        for point in self.points:
            if point.rational is None and (exact or _is_readable(point.value)):
                blocks.append(Paragraph((_brief(point.value), " is ", Exact(point.value), ".")))
        for jump in self.jumps:
            sides = (("left", jump.left), ("right", jump.right))
            near = [
                p for name, v in sides if v is not None for p in (", and ", v, f" to the {name}")
            ]
            blocks.append(
                Paragraph(
                    ("The map jumps at ", jump.at, ": it is ", jump.value, " there", *near, ".")
                )
            )
        for interval in self.unresolved:
            blocks.append(Paragraph(("Undecided: there may be fixed points in ", interval, ".")))
        return Document(blocks, self.model.latex_names())

    def _headline(self) -> str:
        if self.continuum:
            return ": every point of [0, 1] is fixed (a continuum)."
        count = f"{len(self)} fixed point{'' if len(self) == 1 else 's'}"
        return f": {count}, " + ("certified and complete." if self.complete else "not complete.")


def _brief(number: Real) -> Real:
    return number.refine(min(number.digits, 6))


def _row(point: FixedPoint) -> list[Inline]:
    basin: Inline = None
    if point.basin is not None:
        low, high = point.basin.low, point.basin.high
        span = Interval(
            _brief(low), _brief(high), point.basin.includes_low, point.basin.includes_high
        )
        shown = "itself" if low is high else span
        basin = shown if point.basin.whole else ("at least ", shown)
    multiplier = point.multiplier
    # Six digits must not make a multiplier that differs from 1 or -1 look like it.
    if multiplier is not None and (
        multiplier.is_near_one or abs(abs(float(multiplier)) - 1) > 1e-4
    ):
        multiplier = _brief(multiplier)
    return [point.value, point.multiplicity, multiplier, point.behaviour, basin]


def _is_readable(number: Real) -> bool:
    equation = number.source.equation if isinstance(number.source, Root) else None
    if not isinstance(equation, Coefficients):
        return False
    polynomial = equation.polynomial
    return (
        polynomial.degree() <= 4
        and polynomial.length() * polynomial.height_bits() <= _READABLE_BITS
    )


def _jump_fields(jump: Jump) -> dict[str, Any]:
    sides = {"left": jump.left, "image": jump.value, "right": jump.right}
    texts = {name: None if v is None else rational_text(v) for name, v in sides.items()}
    return number_fields(Real(jump.at)) | texts | {"fixed": jump.value == jump.at}
